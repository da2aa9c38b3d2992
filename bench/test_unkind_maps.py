"""Maps that defeat one shortcut or another. None should be slower than the queue baseline."""

from itertools import cycle

import numpy as np
import pytest

import fastsupply as fs
from bench.baselines import QueueBaseline
from bench.shapes import spiral_line
from bench.workloads import SEED, SIZES, Workload
from fastsupply import eastfront
from fastsupply.benchmark.rates import best_seconds, random_moves

TABLE = "Unkind maps (against the queue)"
SHAPE = SIZES["campaign"]


def campaign(terrain=None, hexsides=None, **changes):
    scenario = eastfront.generate(*SHAPE, seed=SEED)
    hexmap = scenario.map
    terrain = hexmap.terrain if terrain is None else np.full(SHAPE, terrain)
    hexsides = hexmap.hexsides if hexsides is None else hexsides(hexmap.hexsides)
    return scenario.replace(map=fs.Map(hexmap.grid, terrain, hexsides), **changes)


def spiral(enemies):
    grid = fs.Grid(*SHAPE, "odd-q")
    line = spiral_line(grid)
    hexsides = np.zeros((grid.size, 6), np.uint8)
    hexsides[line[:-1], (grid.neighbours(line[:-1]) == line[1:, None]).argmax(axis=1)] = fs.Hexside.RAIL
    scenario = campaign(0, lambda _: hexsides.reshape(*SHAPE, 6), sources={"axis": line[:1]}, converted=line)
    units = scenario.units
    return scenario if enemies else scenario.replace(units=units.replace(side=["axis"] * len(units)))


def crowded():
    hexes = np.arange(0, SHAPE[0] * SHAPE[1], 3)
    return campaign(units=fs.Units(np.where(hexes % SHAPE[1] < SHAPE[1] // 2, "axis", "soviet"), hexes))


MAPS = {
    "one spiral railway, cut": lambda: spiral(enemies=True),
    "one spiral railway, whole": lambda: spiral(enemies=False),
    "roads everywhere": lambda: campaign(hexsides=lambda sides: sides | fs.Hexside.MAIN_ROAD.value),
    "rail and roads everywhere": lambda: campaign(hexsides=lambda sides: sides | 3, converted=np.ones(SHAPE, bool)),
    "no routes": lambda: campaign(hexsides=lambda sides: sides & fs.Hexside.MAJOR_RIVER.value),
    "every hex a source": lambda: campaign(sources={"axis": np.ones(SHAPE, bool)}),
    "all marsh": lambda: campaign(fs.Terrain.MARSH.value),
    "a unit in every third hex": crowded,
    "one row": lambda: eastfront.generate(1, 60_000, seed=SEED),
    "one column": lambda: eastfront.generate(60_000, 1, seed=SEED),
}


@pytest.mark.parametrize("name", MAPS)
def test_unkind_map(note, name):
    work = Workload(name, MAPS[name]())
    baseline, positions = QueueBaseline(work.solver.program), cycle(work.positions)
    worlds, search, moves = np.array(work.positions), work.solver.search(), random_moves(work.scenario, 2000)
    assert np.array_equal(baseline.supplied(worlds[1]), work.solver.solve(worlds[1]).supplied)
    assert np.array_equal(baseline.supplied(worlds[1]), work.solver.solve_many(worlds)[1])
    queue = best_seconds(lambda: baseline.supplied(next(positions)))
    times = {
        "`solve`": best_seconds(lambda: work.solver.solve(next(positions)).supplied),
        "`solve_many`": best_seconds(lambda: work.solver.solve_many(worlds)) / len(worlds),
        "`evaluate`": best_seconds(lambda: search.evaluate(*moves)) / len(moves[0]),
    }
    note(TABLE, name, "queue", queue)
    for column, seconds in times.items():
        note(TABLE, name, column, seconds, queue)
