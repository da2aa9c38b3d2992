"""Relays that supply each other: a move must not leave a ring of them in supply, and a long chain is explained."""

import random
from itertools import pairwise

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom
from fastsupply.custom import Leg
from fastsupply.engine.planning.stages import circles

COSTS = {"truck": {"enter": {"woods": 2}}}
CIRCLES = {
    "one leg": [Leg("a", from_="source or a", relay="unit.hq", limit=5)],
    "ranges": [Leg("a", from_="source or a", relay="unit.hq", costs="truck", limit="unit.range")],
    "after a leg": [Leg("z", limit=9), Leg("a", from_="z or a", relay="unit.hq", limit=4, stops="woods")],
    "two legs": [
        Leg("a", from_="source or b", relay="unit.hq", limit=3),
        Leg("b", from_="a and (port or friend)", limit=3, costs="truck"),
    ],
    "near": [Leg("a", from_="source or (near(a, 2) and near(a or port))", relay="unit.hq", limit=3)],
    "both of two": [
        Leg("a", from_="source or b or a", relay="unit.hq", limit=4),
        Leg("b", from_="a and near(b or friend) and port and not woods and not near(enemy, 2)", limit=7),
    ],
    "no steps": [Leg("a", from_="source or b", relay="unit.hq", limit=6), Leg("b", from_="a or b", limit=0)],
    "no limit": [Leg("a", from_="source or b", steps="not woods"), Leg("b", from_="a", relay="unit.hq", limit=2)],
    "long": [Leg("a", from_="source or a", relay="unit.hq and unit.range > 6", costs="truck", limit=20)],
    "far and near": [
        Leg("a", from_="source or b", relay="unit.hq and unit.range > 4", limit=17, stops="woods"),
        Leg("b", from_="a and port", limit=2),
    ],
    "any": [Leg("a", from_="source or a or (port and any(a and port and woods))", relay="unit.hq", limit=4)],
}


def scenario_with(legs, seed):
    rng = np.random.default_rng(seed)
    grid = fs.Grid(*[(9, 130), (130, 9), (70, 75)][seed % 3], ["odd-q", "even-r"][seed % 2], first="0.0")
    count = grid.size // 11
    terrain = {"woods": rng.random(grid.shape) < 0.45, "port": rng.random(grid.shape) < 0.1}
    units = fs.Units(
        np.where(rng.random(count) < 0.88, "blue", "red"),
        rng.integers(grid.size, size=count),
        hq=(rng.random(count) < 0.55).tolist(),
        range=rng.integers(3, 9, count).tolist(),
    )
    return custom.Scenario(
        fs.Map.from_features(grid, terrain=terrain),
        units,
        rules=custom.Rules(legs, costs=COSTS, supplied="a"),
        sides=("blue", "red"),
        sources={"blue": rng.random(grid.shape) < 0.08},
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", CIRCLES)
def test_moves_equal_fresh_solves(name, seed, monkeypatch):
    monkeypatch.setattr(circles, "LEAST_PATIENCE", 10**6 if seed else 100)
    scenario, rng = scenario_with(CIRCLES[name], seed), random.Random(seed)
    solver, grid = scenario.solver("blue"), scenario.map.grid
    search, counts = solver.search(), set()
    for _ in range(600):
        if search.depth and rng.random() < 0.3:
            search.pop()
        else:
            unit = rng.randrange(len(scenario.units))
            near = grid.neighbours(max(search.hex_of(unit), 0)).tolist()
            search.push(unit, rng.choice([*near, rng.randrange(grid.size)]))
        search._play.states[0].run.stale_repairs += 1000 * (rng.random() < 0.05)
        expected = solver.solve(search.position).supplied
        assert np.array_equal(search.supplied, expected)
        assert search.count == expected.sum()
        counts.add(search.count)
    assert len(counts) > 2


def chain(length):
    grid = fs.Grid(2 * length, 1, "odd-q", first="0.0")
    return custom.Scenario(
        fs.Map.from_features(grid),
        fs.Units(["blue"] * length, np.arange(0, grid.size, 2)),
        rules=custom.Rules([Leg("pass_on", from_="source or pass_on", relay="unit.combat", limit=2)]),
        sides=("blue",),
        sources={"blue": np.array([0])},
    )


def test_relays_that_are_cut_off_do_not_supply_each_other():
    search = chain(6).solver("blue").search()
    search.push(2, -1)
    assert search.supplied.tolist() == [True, True, False, False, False, False]
    search.push(2, 4)
    assert search.count == 6


def test_a_long_chain_is_explained_link_by_link():
    legs = chain(3000).solve("blue").explain(2999).legs
    assert [leg.relay for leg in legs] == list(map(str, range(2999)))
    assert all(one.hexes[-1] == other.hexes[0] and one.cost == 2 for one, other in pairwise(legs))
