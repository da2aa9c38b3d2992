"""Results as columns."""

import json

import numpy as np
import pandas as pd
import pytest

import fastsupply as fs

OWN_COLUMNS = {
    "spearhead": ["loc_length", "marker", "effects", "slack"],
    "civil-war": ["overland", "slack"],
    "colonial": ["points", "stages", "slack", "unfed"],
    "nationalities": ["grade", "slack"],
}


@pytest.mark.parametrize("name", OWN_COLUMNS)
def test_a_supplys_columns_are_those_of_the_command(name, cli):
    scenario = fs.example(name)
    for side in scenario.sides:
        supply, own = scenario.solve(side), scenario.units.side == side
        frame = pd.DataFrame(columns := supply.to_columns())
        assert list(frame) == ["id", "side", "hex", "supplied", "via", *OWN_COLUMNS[name]]
        assert frame.supplied.tolist() == supply.supplied[own].tolist()
        assert scenario.map.grid.index(frame.hex).tolist() == scenario.units.hex[own].tolist()
        rows = json.loads(cli("solve", f"example:{name}", "--side", side, "--format", "json").out)["units"]
        rows = [row | {"slack": row["slack"] and float(row["slack"])} for row in rows]
        assert columns == {key: [row[key] for row in rows] for key in columns}


@pytest.mark.parametrize("name", OWN_COLUMNS)
def test_columns_follow_the_position_that_was_solved(name):
    scenario = fs.example(name)
    side, hexes = scenario.sides[0], scenario.units.hex.copy()
    first, second, *_, last = np.flatnonzero(scenario.units.side == side)[:5]
    hexes[[first, second]] = -1, hexes[last]
    columns = scenario.solver(side).solve(hexes).to_columns()
    free = scenario.replace(orders=()) if name == "colonial" else scenario
    assert columns["hex"][0] is None
    assert columns == free.replace(units=free.units.replace(hex=hexes)).solve(side).to_columns()
    assert scenario == fs.example(name)


def test_effects_follow_the_position_that_was_solved():
    scenario = fs.example("spearhead")
    scenario = scenario.added("soviet", None, id="lost", marker="out-of-supply")
    hexes = scenario.units.hex.copy()
    hexes[-1] = scenario.map.grid.neighbours(hexes[scenario.units.index("4 Pz")])[0]
    assert "surrender modifier" not in scenario.solve("soviet").to_columns()["effects"][-1]
    assert "surrender modifier" in scenario.solver("soviet").solve(hexes).to_columns()["effects"][-1]


@pytest.mark.parametrize("name", OWN_COLUMNS)
def test_an_outcomes_columns(name):
    scenario = fs.example(name)
    side = scenario.sides[1]
    outcome, own = fs.whatif.run(scenario, side.upper(), worlds=20), scenario.units.side == side
    frame = pd.DataFrame(outcome.to_columns())
    assert list(frame) == ["id", "probability", "low", "high", "on_map"]
    assert frame.id.tolist() == np.array(scenario.units.id)[own].tolist()
    for key in frame.columns[1:]:
        assert frame[key].tolist() == getattr(outcome, key)[own].tolist()
