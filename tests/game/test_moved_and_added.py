"""Moving and adding units without retyping their columns."""

import numpy as np
import pandas as pd
import pytest

import fastsupply as fs

EXAMPLES = ["spearhead", "civil-war", "colonial", "nationalities"]


def free_to_move(name):
    scenario = fs.example(name)
    return scenario.replace(orders=()) if name == "colonial" else scenario


@pytest.mark.parametrize("name", EXAMPLES)
def test_moved_equals_a_fresh_scenario_and_shares_what_is_packed(name):
    scenario = free_to_move(name)
    units, side, hexes = scenario.units, scenario.sides[0], scenario.units.hex.copy()
    program = scenario.solve(side).program
    moved = scenario.moved({units.id[0].upper(): scenario.map.grid.label(hexes[3]), 1: hexes[0], 2: None, 3: -1})
    hexes[:4] = hexes[3], hexes[0], -1, -1
    fresh = type(scenario)(**scenario.arguments() | {"units": fs.Units(**units.arguments() | {"hex": hexes})})
    assert moved == fresh
    assert moved.solve(side).to_columns() == fresh.solve(side).to_columns()
    assert moved.solve(side).program is program
    assert scenario.moved({}) == scenario == free_to_move(name)


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ([("21 Tank", "3412")], "moves must be a Mapping"),
        ({"21 Tnak": "3412"}, "did you mean '21 Tank'"),
        ({-1: "3412"}, "a unit index must be from 0"),
        ({"21 Tank": "9999"}, "unit '21 Tank': hex 9999 is off the map"),
        ({"21 Tank": -2}, "unit '21 Tank': a hex must be from -1"),
        ({"21 Tank": True}, "not True"),
        ({"21 Tank": ["3412"]}, "whole number"),
        ({"21 Tank": "3412", "21 tank": None}, "unit '21 Tank': it is given twice"),
    ],
)
def test_bad_moves(moves, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.example("spearhead").moved(moves)


def test_a_transport_keeps_its_hexside_only_while_it_fits():
    plain = fs.example("civil-war")
    grid, fleet = plain.map.grid, plain.units.index("River Fleet")
    here, there = plain.units.hex[[fleet, plain.units.index("Steamers")]]
    across = grid.neighbours(here)[plain.map.hexsides.reshape(-1, 6)[here] & int(fs.Hexside.NAVIGABLE_RIVER) != 0][0]
    berths = [(here, across) if unit == fleet else None for unit in range(len(plain.units))]
    moored = plain.replace(units=plain.units.replace(hexside=berths))
    for hex in (across, None):
        assert set(moored.moved({fleet: hex}).units.get("hexside")[fleet]) == {here, across}
    sailed = moored.moved({fleet: there})
    assert sailed == plain.moved({fleet: there})
    assert np.array_equal(sailed.solve("union").layers, moored.solver("union").solve(sailed.units.hex).layers)
    with pytest.raises(fs.ScenarioError, match="off navigable water"):
        moored.moved({fleet: "1610"})


def test_added_fills_the_columns_that_either_part_lacks():
    units = fs.Units(["a", "a"], [1, 2], id=["3", "x"], zoc=[True, False], kind=["hq", None])
    more = units.added("bb", 5, combat=False, hexside=(5, 6)).added("a", pd.Series([7, -1]), points=[1, None], kind="k")
    assert more == fs.Units(
        ["a", "a", "bb", "a", "a"],
        [1, 2, 5, 7, -1],
        id=["3", "x", "2", "4", "5"],
        combat=[True, True, False, True, True],
        zoc=[True, False, True, True, True],
        kind=["hq", None, None, "k", "k"],
        hexside=[None, None, (5, 6), None, None],
        points=[None, None, None, 1, None],
    )
    assert units.added([], []) == units
    assert fs.Units([], []).added("a", 1) == fs.Units(["a"], [1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hex": 1, "id": "x"}, "duplicate id 'x'"),
        ({"hex": [1, 2], "id": "y"}, "duplicate id 'y'"),
        ({"hex": [1, 2], "kind": ["hq"]}, "kind has 1 entries for 2 hexes"),
        ({"hex": "0101"}, "give flat indices"),
        ({"hex": 1, "combat": 1}, "combat must be one bool"),
    ],
)
def test_bad_additions(arguments, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.Units(["a"], [0], id=["x"]).added("a", **arguments)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_scenario_adds_units_by_label(name):
    scenario = fs.example(name)
    units, side = scenario.units, scenario.sides[0]
    like = int(np.argmax(scenario.solve(side).supplied))
    hex, properties = units.hex[like], {key: cells[like] for key, cells in units.properties.items()}
    label = scenario.map.grid.label(hex)
    more = scenario.added(side, label, id="new", **properties).added(side, [hex, label, None], **properties)
    assert more.units.id[: len(units) + 1] == (*units.id, "new")
    assert more.units.hex[-4:].tolist() == [hex, hex, hex, -1]
    assert more.solve(side).supplied[-4:].tolist() == [True, True, True, False]
    with pytest.raises(fs.ScenarioError, match=r"hex\[1\]: hex 9999 is off the map"):
        scenario.added(side, [label, "9999"])
