"""Separate bodies of water, of which each joins only its own coasts."""

from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import civilwar, whatif
from fastsupply.civilwar.seas import Seas
from fastsupply.whatif import Event, WhatIf
from tests.civilwar.reference import Reference
from tests.civilwar.test_explain import carried_out
from tests.civilwar.test_rules import SHIP, theatre
from tests.civilwar.theatres import LAYOUTS, scattered

INPUTS = Path(__file__).parent / "inputs"


def lakeland(seed, rows=9, columns=12):
    """Many lakes and few coasts, with enemies to stand on them, and troops aboard ships."""
    rng = np.random.default_rng(seed)
    grid = fs.Grid(rows, columns, LAYOUTS[seed % 4], first="0101")
    kinds = [0, fs.Terrain.COAST.value, fs.Terrain.WATER.value]
    terrain = rng.choice(kinds, grid.shape, p=[0.42, 0.2, 0.38])
    land, coast, water = (np.flatnonzero(terrain == kind) for kind in kinds)
    units = fs.Units(
        ["union"] * 10 + ["confederate"] * 4,
        [*rng.choice(water, 4), -1, -1, -1, *rng.choice(coast, 2), rng.choice(land), *rng.choice(coast, 4)],
        kind=["naval-transport"] * 4 + [None] * 10,
        carrier=[None] * 4 + ["1", "2", "3"] + [None] * 7,
    )
    return civilwar.Scenario(
        fs.Map(grid, terrain, np.zeros((*grid.shape, 6), int)),
        units,
        sources={"union": rng.choice(coast, 2)},
        tables={"infantry_costs": {"clear": 1}},
        rules=civilwar.Rules(overland_limit=seed % 3, overland_anywhere=seed % 5 < 2),
    )


def test_no_chain_crosses_from_one_sea_to_another():
    assert not fs.load(INPUTS / "two-seas.toml").solve("union").supplied[0]


def test_a_coast_that_touches_no_water_is_not_on_the_open_sea():
    scenario = theatre(("a", "0120"), ("s", "0201", SHIP), terrain={"coast": "0101 0120", "water": "0201"})
    assert not scenario.solve("union").supplied[0]


@pytest.mark.parametrize("seed", range(24))
def test_the_bodies_of_water_equal_the_reference(seed):
    scenario = lakeland(seed, 20, 30)
    seas, names = Seas(scenario.map), Reference(scenario.replace(sources={}), "union").sea_of
    pairs = set(zip(seas.at(np.array(list(names))).tolist(), names.values(), strict=True))
    assert len(pairs) == len(set(names.values())) == len(dict(pairs)) == seas.count


@pytest.mark.parametrize("seed", range(30))
def test_many_seas_equal_the_reference_in_solves_searches_batches_and_remedies(seed):
    scenario, rng = lakeland(seed), np.random.default_rng(seed)
    supply, reference = scenario.solve("union"), Reference(scenario, "union")
    assert (list(supply.via), supply.overland.tolist()) == (reference.via, reference.overland)
    for unit in range(4, 10):
        for actions in supply.explain(unit).remedies:
            assert Reference(carried_out(scenario, unit, actions), "union").supplied[unit]
    solver, positions = scenario.solver("union"), scattered(scenario, rng, 3)
    assert solver.solve_many(positions).tolist() == [Reference(scenario, "union", each).supplied for each in positions]
    search = solver.search()
    for unit in rng.choice([0, 1, 2, 10, 11, 12], 6).tolist():
        places = scenario.map.hexes_with(fs.Terrain.WATER if unit < 4 else fs.Terrain.COAST)
        search.push(unit, rng.choice(np.flatnonzero(places)))
        assert search.supplied.tolist() == Reference(scenario, "union", search.position).supplied


def isthmus(raider="0303"):
    """Only the coast hex 0203 touches both the northern sea and the southern."""
    grid = fs.Grid(4, 3, "odd-q", first="0101")
    terrain = np.zeros(grid.shape, int)
    for kind, labels in ((fs.Terrain.WATER, "0201 0202 0204"), (fs.Terrain.COAST, "0101 0203")):
        terrain.flat[[grid.index(label) for label in labels.split()]] = kind
    units = fs.Units(
        ["union"] * 3 + ["confederate"],
        [grid.index("0201"), grid.index("0204"), -1, grid.index(raider)],
        id=["Empty", "Laden", "Troops", "Raider"],
        kind=["naval-transport", "naval-transport", None, None],
        carrier=[None, None, "Laden", None],
    )
    hexmap = fs.Map(grid, terrain, np.zeros((*grid.shape, 6), int))
    return civilwar.Scenario(hexmap, units, sources={"union": "0101"}, tables={"infantry_costs": {"clear": 1}})


def test_troops_at_sea_trace_through_a_coast_of_their_own_sea():
    assert isthmus().solve("union").explain("Troops").legs == (("sea", ("0101", "0203", "0204")),)
    assert isthmus("0203").solve("union").explain("Troops").remedies[0] == ("clear 0203 of Raider",)
    assert isthmus().solver("union").search().victims("0203").tolist() == [2]


def test_a_what_if_closes_the_hex_between_two_seas():
    raid = WhatIf(events=[Event("move", unit="Raider", to={"0203": 1, "0303": 3})])
    outcome = whatif.run(isthmus().replace(what_if=raid), "union", worlds=4000)
    assert outcome.probability[2] == pytest.approx(0.75, abs=0.03)
