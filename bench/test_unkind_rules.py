"""Maps and rules that defeat the shortcuts of floods, waves and circles. None should be slower than Dial's search."""

from itertools import cycle

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

import fastsupply as fs
from bench.baselines import DialBaseline, RelayBaseline
from bench.shapes import TRUCK, front, spiral_line
from bench.workloads import SEED, SIZES, Workload, best_in_turns
from fastsupply import custom
from fastsupply.benchmark.rates import random_moves
from fastsupply.custom import Leg

TABLE = "Unkind rules (against the queue)"
GRID = fs.Grid(*SIZES["campaign"], "odd-q")


def scenario(leg, hexmap, sources, units=None, costs=None):
    """The campaign's units. Unless they are given, all are on one side, so that the whole way is open."""
    hexes = front("campaign").units.hex
    rules = custom.Rules([leg], costs=costs or {}, define={"blocked": "enemy or zoc"})
    units = fs.Units(["axis"] * len(hexes), hexes) if units is None else units
    return custom.Scenario(hexmap, units, rules=rules, sides=("axis", "soviet"), sources={"axis": sources})


def with_terrain(names, choices):
    masks = {name: (choices == number).reshape(GRID.rows, GRID.columns) for number, name in enumerate(names)}
    return fs.Map.from_features(GRID, terrain=masks)


def corridor(hexes, source):
    walls = np.ones(GRID.size, int)
    walls[hexes] = 0
    return scenario(Leg("line", steps="floor"), with_terrain(["floor", "wall"], walls), np.array([source]))


def spiral():
    line = spiral_line(GRID)
    return corridor(line, line[0])


def maze():
    """A random spanning tree over every second hex of every second row."""
    cells = np.arange(GRID.size).reshape(GRID.rows, GRID.columns)[::2, ::2]
    pairs = np.hstack([[cells[:-1].ravel(), cells[1:].ravel()], [cells[:, :-1].ravel(), cells[:, 1:].ravel()]])
    weights = 1 + np.random.default_rng(SEED).random(pairs.shape[1])
    ends = minimum_spanning_tree(csr_array((weights, tuple(pairs)), shape=(GRID.size,) * 2)).nonzero()
    return corridor([*cells.ravel(), *(ends[0] + ends[1]) // 2], 0)


def thirty_costs():
    names, base = [f"ground_{cost}" for cost in range(1, 31)], front("campaign")
    hexmap = with_terrain(names, np.random.default_rng(SEED).integers(30, size=GRID.size))
    costs = {"truck": {"enter": {name: cost for cost, name in enumerate(names, 1)}}}
    depots = np.flatnonzero(base.map.terrain == fs.Terrain.MAJOR_CITY)
    return scenario(Leg("draw", costs="truck", limit=300), hexmap, depots, base.units, costs)


def long_limit():
    base = front("campaign")
    return scenario(
        Leg("draw", costs="truck", limit=10_000), base.map, base.sources["axis"], base.units, {"truck": TRUCK}
    )


def relays():
    """Each reaches only the next, along a line that winds through every eighth row."""
    numbers = np.arange(GRID.size).reshape(GRID.rows, GRID.columns)
    rows = [
        [*row[:: (-1) ** turn], *numbers[8 * turn + 1 : 8 * turn + 8, turn % 2 - 1]]
        for turn, row in enumerate(numbers[::8])
    ]
    hexes = np.concatenate(rows)[::5][:1000]
    leg = Leg("pass_on", from_="source or pass_on", relay="unit.combat", limit=6)
    return scenario(leg, with_terrain(["floor"], np.zeros(GRID.size)), hexes[:1], fs.Units(["axis"] * 1000, hexes))


CASES = {
    "a spiral corridor": (spiral, DialBaseline),
    "a maze": (maze, DialBaseline),
    "thirty costs, limit 300": (thirty_costs, DialBaseline),
    "a limit of 10,000": (long_limit, DialBaseline),
    "a chain of 1,000 relays": (relays, RelayBaseline),
}


@pytest.mark.parametrize("name", CASES)
def test_unkind_rules(note, name):
    make, rival = CASES[name]
    work = Workload(name, make())
    baseline, solver = rival(work.solver.program), work.solver
    # Moving every relay would break the chain.
    worlds = np.tile(work.scenario.units.hex, (64, 1)) if make is relays else work.jittered(64)
    positions, search, moves = cycle(list(worlds)), solver.search(), random_moves(work.scenario, 200)
    expected = baseline.supplied(worlds[1])
    assert expected.mean() > 0.1
    assert np.array_equal(expected, solver.solve(worlds[1]).supplied)
    assert np.array_equal(expected, solver.solve_many(worlds)[1])
    times = best_in_turns(
        {
            "queue": (lambda: baseline.supplied(next(positions)), 1),
            "`solve`": (lambda: solver.solve(next(positions)).supplied, 1),
            "`solve_many`": (lambda: solver.solve_many(worlds), len(worlds)),
            "`evaluate`": (lambda: search.evaluate(*moves), len(moves[0])),
        }
    )
    for column, seconds in times.items():
        note(TABLE, name, column, seconds, None if column == "queue" else times["queue"])
