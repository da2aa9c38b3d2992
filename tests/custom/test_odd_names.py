"""Rules can spell the names that a map accepts."""

import pytest

import fastsupply as fs
from fastsupply import custom
from fastsupply.custom import Leg, Rules

GRID = fs.Grid(3, 1, "odd-q", first="0101")


@pytest.mark.parametrize("name", ["7", "2nd line", "Ww^Bw|", "a/b", "st. ives", "a`b", "if", "or", "near", "unit"])
@pytest.mark.parametrize("kind", ["terrain", "routes", "hexsides", "markers"])
def test_a_name_in_an_expression_and_as_the_key_of_a_cost(tmp_path, name, kind):
    place = {"terrain": "0103", "routes": ["0102 0103"], "hexsides": "0102/0103", "markers": "0103"}[kind]
    hexmap = fs.Map.from_features(GRID, **({} if kind == "markers" else {kind: {name: place}}))
    markers = {name: place} if kind == "markers" else {}
    quoted = "`" + name.replace("`", "``") + "`"
    is_hexes = kind in ("terrain", "markers")
    for rules in (
        Rules([Leg("line", blocked=quoted) if is_hexes else Leg("line", steps=f"not {quoted}")]),
        Rules([Leg("line", costs="foot", limit=3)], costs={"foot": {"enter" if is_hexes else "cross": {name: 9}}}),
    ):
        scenario = custom.Scenario(
            hexmap, fs.Units([], []), rules=rules, sides=["blue"], sources={"blue": "0101"}, markers=markers
        )
        fs.save(scenario, tmp_path / "a.toml")
        assert fs.load(tmp_path / "a.toml").solve("blue").reach.ravel().tolist() == [True, True, False]
