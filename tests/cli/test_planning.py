"""`cut`, `repair`, and the options of `threats` that go with them."""

import json

import pytest

import fastsupply as fs

AXIS = ("example:spearhead", "--side", "axis")


def test_cut(cli, tmp_path):
    where = ("--where", "1612 0722 0231 1010 3412", "--time-limit", 60)
    answer = json.loads(cli("cut", *AXIS, *where, "--format", "json", "--draw", tmp_path / "cut.svg").out)
    assert (answer["hexes"], answer["loss"], answer["proven"]) == (["1612", "0722", "0231"], 23, True)
    assert len(answer["units"]) == 23
    assert "would be cut off" in (tmp_path / "cut.svg").read_text(encoding="utf-8")
    assert cli("cut", *AXIS, *where, "--format", "csv").out.splitlines()[0] == "hexes,loss,units,proven"


def test_repair(cli, tmp_path):
    fs.save(fs.example("spearhead").replace(rail_cuts="0111"), path := tmp_path / "cut.toml")
    run = cli("repair", path, "--side", "axis", "--marker", "rail cuts", "--draw", tmp_path / "repair.svg")
    assert run.out.splitlines()[0] == "Clearing rail_cuts in 0111 restores 3 units."
    assert "clear rail_cuts" in (tmp_path / "repair.svg").read_text(encoding="utf-8")


def test_threats(cli):
    listing = json.loads(cli("threats", *AXIS, "--top", 0, "--within", 4, "--stop-in-zones", "--format", "json").out)
    by_hex = {row["hex"]: row["units"] for row in listing["hexes"]}
    assert {hex: group["units"] for group in listing["groups"] for hex in group["hexes"]} == by_hex
    assert len({tuple(units) for units in by_hex.values()}) == len(listing["groups"]) < len(by_hex)
    exposed = cli("threats", *AXIS, "--exposed", "--within", 4, "--stop-in-zones", "--format", "csv").out
    assert set(exposed.splitlines()[1:]) == {unit for units in by_hex.values() for unit in units}


def test_an_empty_answer_says_what_was_tried(cli):
    assert cli("cut", *AXIS, "--where", "4501").out.startswith(
        "No place was found among the hexes allowed where 3 units"
    )
    assert cli("threats", *AXIS, "--where", "4501").out.startswith("No one unit among the hexes allowed can")
    assert cli("repair", *AXIS, "--marker", "converted", "-k", 1).out.startswith("There is no way to restore a unit")
    hurried = cli("repair", *AXIS, "--marker", "converted", "-k", 9, "--weather", "mud", "--time-limit", 0)
    assert hurried.out.startswith("No way was found to restore a unit")


def test_a_repair_that_finds_nothing_says_whether_more_changes_would_help(cli, tmp_path):
    def last_line(file, *options):
        return cli("repair", file, "--side", "red", "-k", 1, "--marker", *options).out.splitlines()[-1]

    hexmap = fs.Map.from_tables([["clear"] * 5], "odd-r", first="0101")
    scenario = fs.custom.Scenario(
        hexmap,
        fs.Units(["red", "red"], [3, 4]),
        rules=fs.custom.Rules([fs.custom.Leg("line", blocked="fire", steps="not wall")]),
        sides=["red"],
        sources={"red": "0101"},
        markers={"fire": "0501"},
        hexside_markers={"wall": "0101/0201 0201/0301"},
    )
    fs.save(scenario, path := tmp_path / "walled.toml")
    assert last_line(path, "wall") == "Clearing it everywhere on the map would restore 1 unit."
    assert last_line(path, "wall", "--set") == "Setting it everywhere on the map would restore none."
    assert last_line(path, "fire") == "Clearing it everywhere on the map would restore none."


def test_a_picture_that_fails_does_not_lose_the_answer(cli, tmp_path):
    run = cli("cut", *AXIS, "-k", 1, "--draw", tmp_path / "no folder" / "cut.svg")
    assert (run.code, "cut off 6 units" in run.out) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-k", 0], "k must be"),
        (["--where", ""], "where: it is empty"),
        (["--costs", "foot"], "need --within"),
        (["--within", 1, "--where", "0101"], "no enemy unit can reach"),
    ],
)
def test_refusals(cli, arguments, words):
    run = cli("cut", *AXIS, *arguments)
    assert (run.code, words in run.err) == (2, True)
