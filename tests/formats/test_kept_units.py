"""A unit in a CSV file keeps whatever the scenario's unit of that id has, and the file has no column for."""

import csv

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.game.registry import example_files


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def positions(scenario):
    units = scenario.units
    return [("id", "side", "hex"), *zip(units.id, units.side, scenario.map.grid.label(units.hex), strict=True)]


@pytest.fixture(params=["toml", "npz"])
def load(request, tmp_path):
    def load(scenario, rows):
        fs.save(scenario, path := tmp_path / f"game.{request.param}")
        return fs.load(path, units=write_csv(tmp_path / "units.csv", rows))

    return load


@pytest.mark.parametrize("name", example_files())
def test_positions_alone_lose_nothing(load, name):
    scenario = fs.example(name)
    scenario = scenario.replace(units=scenario.units.replace(zoc=np.arange(len(scenario.units)) % 2 == 0))
    assert load(scenario, positions(scenario)) == scenario


def front(ids=("a", "b", "c")):
    units = fs.Units(["axis"] * 3, [0, 1, 2], id=ids, combat=False, marker=["emergency"] * 3, movement=[4, 5, 6])
    return fs.eastfront.generate(5, 5).replace(units=units)


def test_an_empty_cell_is_the_default_and_only_listed_units_remain(load):
    rows = [["ID", "Side", "Hex", "Marker", "combat"], ["c", "axis", "", "", ""], ["new", "axis"], ["A", "axis"]]
    units = load(front(), rows).units
    assert units == fs.Units(["axis"] * 3, [-1] * 3, id=["c", "new", "a"], movement=[6, None, 4])


def test_an_id_in_another_case_is_the_same_unit_unless_that_is_in_doubt(load):
    header = ["id", "side", "hex"]
    assert load(front(), [header, ["A", "axis"], ["a", "axis"]]).units.get("movement") == (None, 4)
    with pytest.raises(fs.ScenarioError, match=r"units\.csv line 2: the unit 'AB' could be 'ab' or 'Ab'"):
        load(front(["ab", "Ab", "c"]), [header, ["AB", "axis"]])


def test_kept_properties_keep_their_types_and_spelling(load):
    scenario = fs.example("relays")
    count = len(scenario.units)
    own = {"Home Land": ["NO"] * count, "version": ["1.50"] * count, "sides": [2] * count, "properties": [True] * count}
    scenario = scenario.replace(units=scenario.units.replace(**own))
    assert load(scenario, positions(scenario)).units.same_but_for_hexes(scenario.units)


@pytest.mark.parametrize(("hex", "keeps"), [("0605", True), ("0705", True), ("", True), ("0607", False)])
def test_a_transport_keeps_its_hexside_until_it_leaves_both_banks(load, hex, keeps):
    scenario = fs.example("civil-war")
    fleet = scenario.units.index("River Fleet")
    sides = ["0605/0705" if unit == fleet else None for unit in range(len(scenario.units))]
    scenario = scenario.replace(units=scenario.units.replace(hexside=sides))
    rows = positions(scenario)
    rows[fleet + 1] = ("River Fleet", "union", hex)
    assert load(scenario, rows).units.get("hexside")[fleet] == (scenario.units.get("hexside")[fleet] if keeps else None)


def test_a_turn_with_units_saves_all_that_one_without_them_does(cli, tmp_path):
    units = write_csv(tmp_path / "units.csv", positions(fs.example("pocket")))
    turn = ["turn", "example:pocket", "--side", "soviet", "--output"]
    assert cli(*turn, tmp_path / "a.toml").code == cli(*turn, tmp_path / "b.toml", "--units", units).code == 0
    assert (tmp_path / "a.toml").read_text() == (tmp_path / "b.toml").read_text()


@pytest.mark.parametrize("rules", ["east-front", "custom"])
def test_a_duplicate_id_is_reported_by_its_lines(load, tmp_path, rules):
    rows = [["My units"], ["id", "side", "hex"], ["a", "axis"], [], ["b", "axis"], ["a", "axis"]]
    message = r"units\.csv line 6: duplicate id 'a'; .*units\.csv line 3 has it too"
    with pytest.raises(fs.ScenarioError, match=message):
        load(front(), rows)
    (tmp_path / "map.txt").write_text("0101 woods\n0102 woods\n")
    with pytest.raises(fs.ScenarioError, match=message):
        fs.import_map(tmp_path / "map.txt", rules=rules, units=tmp_path / "units.csv")


@pytest.mark.parametrize("typed", ["ZÜRICH GUARD", "Zu\u0308rich Guard", "zürich_guard"])
def test_an_id_in_another_spelling_keeps_the_scenarios_spelling_and_comments(tmp_path, typed):
    fs.save(front(["Zürich Guard", "b", "c"]), path := tmp_path / "game.toml")
    path.write_text(path.read_text("utf-8").replace('Guard"', 'Guard"  # veterans'), "utf-8")
    rows = [["id", "side", "hex"], ["b", "axis", "0101"], [typed, "axis", "0202"]]
    moved = fs.load(path, units=write_csv(tmp_path / "units.csv", rows))
    assert moved.units.id == ("b", "Zürich Guard")
    fs.save(moved, path, like=path)
    assert 'id = "Zürich Guard"  # veterans' in path.read_text("utf-8")
