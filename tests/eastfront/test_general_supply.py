import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import fastsupply as fs
from fastsupply import eastfront
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import LAYOUTS, random_position, random_scenario, scenarios, sides

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())


def assert_equals_reference(supply, reference):
    for layer in ("rail", "road", "loc"):
        assert set(np.flatnonzero(getattr(supply, layer)).tolist()) == set(getattr(reference, layer)), layer
    assert supply.supplied.tolist() == reference.supplied
    assert list(supply.via) == reference.via
    assert supply.loc_length.tolist() == reference.loc_length
    assert supply.position.tolist() == reference.hexes


@pytest.mark.parametrize("name", EXPECTED)
def test_worked_case(cli, name):
    units = json.loads(cli("solve", CASES / f"{name}.toml", "--format", "json").out)["units"]
    assert {unit["id"]: {key: unit[key] for key in ("via", "loc_length")} for unit in units} == EXPECTED[name]
    assert all(unit["supplied"] == (unit["via"] is not None) for unit in units)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_reference_gives_the_worked_answers(name):
    scenario = fs.load(CASES / f"{name}.toml")
    for unit, (unit_id, side) in enumerate(zip(scenario.units.id, scenario.units.side, strict=True)):
        assert Reference(scenario, side).via[unit] == EXPECTED[name][unit_id]["via"]


@settings(max_examples=400)
@given(scenarios(), sides)
def test_every_hex_equals_the_reference(scenario, side):
    solver = scenario.solver(side)
    assert_equals_reference(solver.solve(scenario.units.hex), Reference(scenario, side))
    moved = random_position(np.random.default_rng(1), scenario.map.grid, len(scenario.units))
    assert_equals_reference(solver.solve(moved), Reference(scenario, side, moved))


@pytest.mark.parametrize(
    ("seed", "shape"),
    list(enumerate([(1, 1), (1, 700), (700, 1), (2, 300), (70, 70), (66, 130), (130, 66), (290, 30)] * 2)),
)
def test_extreme_shapes_and_maps_of_several_strips_and_tiles(seed, shape):
    scenario = random_scenario(shape, seed)
    for side in scenario.sides:
        assert_equals_reference(scenario.solve(side), Reference(scenario, side))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_generated_fronts(layout):
    scenario = eastfront.generate(110, 170, seed=3, layout=layout)
    for side in scenario.sides:
        assert_equals_reference(scenario.solve(side), Reference(scenario, side))


@pytest.mark.parametrize("limit", [3, 7, 16])
def test_a_lone_source_anywhere_reaches_its_whole_disc(limit):
    """Tiles are skipped and trimmed round the starts, so move one across their borders."""
    grid = fs.Grid(600, 60, "odd-q")
    blank = fs.Map(grid, np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int))
    scenario = eastfront.Scenario(blank, fs.Units([], []), rules=eastfront.Rules(loc_limit=limit))
    everywhere = np.arange(grid.size)[:, None]
    for row in [*range(235, 280), 599]:
        sources = np.array([0, row * 60 + 30])
        reach = scenario.replace(sources={"axis": sources}).solve("axis").loc
        assert np.array_equal(reach.ravel(), grid.distance(everywhere, sources).min(axis=1) <= limit)


@pytest.mark.parametrize(
    ("case", "changes", "option", "unit", "before"),
    [
        ("frozen-lake", {}, "frozen_rivers_open", "axis-0105", False),
        ("swamp", {}, "swamp_exit_needs_route", "axis-0104", True),
        ("strongpoint", {}, "strongpoints_bar_entry", "axis-0103", True),
    ],
)
def test_an_option_changes_the_answer(case, changes, option, unit, before):
    scenario = fs.load(CASES / f"{case}.toml").replace(**changes)
    index = scenario.units.index(unit)
    assert scenario.solve("axis").supplied[index] == before
    assert scenario.replace(rules=eastfront.Rules(**{option: True})).solve("axis").supplied[index] != before


def test_a_route_through_a_marsh_keeps_the_full_loc_by_option():
    scenario = fs.load(CASES / "marsh.toml")
    hexsides = scenario.map.hexsides.copy()
    hexsides[0, 0, 3] = fs.Hexside.MINOR_ROAD
    scenario = scenario.replace(map=scenario.map.replace(hexsides=hexsides))
    assert scenario.solve("axis").supplied.tolist() == [True, False]
    lenient = scenario.replace(rules=eastfront.Rules(routes_keep_full_loc=True))
    assert lenient.solve("axis").supplied.tolist() == [True, True]
