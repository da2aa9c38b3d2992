"""A saved game as a scenario's units and markers."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from tests.formats.vassal import board, box, centre, game, hex_grid, module, piece, zoned

pytestmark = pytest.mark.usefixtures("in_scratch")

SCENARIO = """
format = 1
rules = "east-front"

[vassal]
module = "game.vmod"
off_map = ["offboard", "Turn *"]
pieces = [
    { match = { name = "Turn" }, ignore = true },
    { match = { name = "Cut" }, marker = "rail_cuts" },
    { match = { name = "Blown" }, marker = "blown_bridges" },
    { match = { name = "* HQ" }, unit = { zoc = false } },
    { match = { Nation = ["German", "Italian"] }, unit = { side = "axis", movement = "$Motor$" } },
    { match = { Nation = "Soviet" }, unit = { side = "soviet" } },
]

[map]
layout = "even-q"
first = "0101"
last = "0707"
"""


@pytest.fixture(autouse=True)
def _files(in_scratch):
    module(board(zoned(box("Turn Track", 0, 460, 250, 500), box("Reserve", 250, 460, 500, 500))))
    Path("game.toml").write_text(SCENARIO, encoding="utf-8")


def loaded(*pieces, **options):
    return fs.load("game.toml", units=game(*pieces), **options)


def rows(scenario):
    units = scenario.units
    return list(zip(units.id, units.side.tolist(), scenario.map.grid.label(units.hex).tolist(), strict=True))


def test_pieces_become_units_and_markers():
    between = tuple((np.add(centre("0404"), centre("0504")) // 2).tolist())
    scenario = loaded(
        piece(1, "1 Pz", "0203", Nation="german", Motor="7"),
        piece(2, "Army HQ", "0303", Nation="Italian"),
        piece(3, "Rifles", "0606", Nation="Soviet"),
        piece(4, "Rifles", "0607", Nation="Soviet"),
        piece(5, "Lost", (9, 9), map="Dead", Nation="Soviet"),
        piece(6, "Late", (9, 480), Nation="Soviet"),
        piece(7, "Turn", "0101"),
        piece(8, "Cut", "0202"),
        piece(9, "Blown", between),
    )
    assert rows(scenario) == [
        ("1 Pz", "axis", "0203"),
        ("Army HQ", "axis", "0303"),
        ("Rifles #3", "soviet", "0606"),
        ("Rifles #4", "soviet", "0607"),
    ]
    assert [*scenario.units.properties["movement"]] == [7, None, None, None]
    assert scenario.units.zoc.tolist() == [True, False, True, True]
    assert scenario == scenario.replace(rail_cuts="0202", blown_bridges="0404/0504")


def test_a_marker_that_has_no_piece_is_cleared():
    fs.save(fs.load("game.toml").replace(rail_cuts="0101", converted="0102"), "game.toml")
    scenario = loaded(piece(1, "1 Pz", "0203", Nation="German"))
    assert (scenario.rail_cuts.sum(), scenario.converted.sum()) == (0, 1)


def test_a_unit_keeps_what_the_game_does_not_say_and_may_leave_the_map():
    with Path("game.toml").open("a", encoding="utf-8") as file:
        file.write('[[units]]\nid = "Rifles"\nside = "soviet"\nhex = "0101"\ncombat = false\n')
    scenario = loaded(piece(1, "Rifles", (9, 9), map="Dead", Nation="Soviet"))
    assert (scenario.units.hex.tolist(), scenario.units.combat.tolist()) == ([-1], [False])


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        (piece(2, "Partisans", "0404"), "does not cover 1 piece on the map: 'Partisans' in 0404"),
        (piece(2, "Front HQ", "0404"), "does not cover 1 piece on the map: 'Front HQ' in 0404"),
        (piece(2, "Guards", (400, 480), Nation="Soviet"), "add 'Reserve' to vassal.off_map"),
        (piece(2, "Guards", "0901", Nation="Soviet"), "add 'other hexes' to vassal.off_map"),
        (piece(2, "Guards", "0101", map="Old Field", Nation="Soviet"), "add 'Old Field' to vassal.off_map"),
        (piece(2, "Blown", "0404"), "it is not clearly on one"),
        (piece(2, "2 Pz", "0404", Nation="German", Motor="often"), "the piece '2 Pz'"),
    ],
)
def test_a_piece_in_doubt_is_refused(stray, message):
    with pytest.raises(fs.ScenarioError, match=re.escape(message)):
        loaded(piece(1, "1 Pz", "0203", Nation="German"), stray)


def test_a_map_that_differs_from_the_modules_is_refused():
    module(board(hex_grid(stagger=True)))
    with pytest.raises(fs.ScenarioError, match="check the map's layout"):
        loaded(piece(1, "1 Pz", "0203", Nation="German"))


def test_hidden_pieces(cli, caplog):
    game(
        piece(1, "1 Pz", "0203", Nation="German"),
        piece(2, "Spy", "0505", traits=[("hide;;;", "swordfish")], Nation="Soviet"),
    )
    without, whole = (
        cli("solve", "game.toml", "--units", "game.vsav", "--format", "json", *more) for more in ([], ["--hidden"])
    )
    assert caplog.text.count("without the hidden") == 1
    assert "Spy" not in without.out
    assert [unit["id"] for unit in json.loads(whole.out)["units"]] == ["1 Pz", "Spy"]
    fs.save(fs.load("game.toml", units="game.vsav", hidden=True), "next.toml")
    assert "swordfish" not in Path("next.toml").read_text(encoding="utf-8")
    with pytest.raises(fs.ScenarioError, match="hidden pieces are those of a VASSAL game"):
        fs.load("game.toml", hidden=True)


@pytest.mark.parametrize("name", ["next.toml", "next.json", "next.npz"])
def test_the_table_goes_with_the_scenario(name, monkeypatch):
    scenario = loaded(piece(1, "1 Pz", "0203", Nation="German"))
    Path("later").mkdir()
    fs.save(scenario.replace(weather="mud"), Path("later", name), like="game.toml")
    game(piece(1, "1 Pz", "0204", Nation="German"))
    monkeypatch.chdir("later")
    assert rows(fs.load(name, units="../game.vsav")) == [("1 Pz", "axis", "0204")]
    assert pickle.loads(pickle.dumps(scenario)).vassal == scenario.vassal


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('{ name = "Turn" }, ignore = true', '{ name = "Turn" }', "just one of"),
        ('match = { name = "Turn" }, ', "", "it needs `match`"),
        ('"rail_cuts"', '"rail_cats"', "rail_cuts"),
        ("zoc = false", 'hex = "0101"', "comes from the saved game"),
        ('"game.vmod"', '"gone.vmod"', "gone.vmod"),
        ('"game.vmod"', '"game.vmod"\nmap = "Dead"', "'Dead' has no grid"),
    ],
)
def test_a_bad_table_is_refused(old, new, message):
    Path("game.toml").write_text(SCENARIO.replace(old, new), encoding="utf-8")
    with pytest.raises(fs.ScenarioError, match=message):
        loaded(piece(1, "1 Pz", "0203", Nation="German"))


def test_a_piece_keeps_its_unit_from_turn_to_turn():
    def rifles(id, name="Rifles", **options):
        return piece(id, name, f"0{id}01", Nation="Soviet", **options)

    first = loaded(rifles(1), rifles(2), rifles(3, "Tank 4-6"), rifles(4, "Spy"), rifles(5, "Guards"))
    fs.save(first.replace(units=first.units.replace(combat=[False] * 5)), "game.toml", like="game.toml")
    spy = rifles(4, "Spy", traits=[("hide;;;", "swordfish")])
    later = loaded(rifles(1), rifles(3, "Tank 2-6"), spy, rifles(5, "Guards"), rifles(6, "Guards"))
    assert [(id, hex) for id, _, hex in rows(later)] == [
        ("Rifles #1", "0101"),
        ("Tank 4-6", "0301"),
        ("Guards", "0501"),
        ("Guards #6", "0601"),
        ("Spy", None),
    ]
    assert later.units.combat.tolist() == [False, False, False, True, False]


def test_a_trait_may_be_called_name():
    Path("game.toml").write_text(
        SCENARIO.replace('side = "soviet"', 'side = "soviet", id = "$Name$ $name$"'), encoding="utf-8"
    )
    scenario = loaded(
        piece(1, "Rifles", "0101", Nation="Soviet", Name="1st"), piece(2, "Tanks", "0102", Nation="Soviet")
    )
    assert [*scenario.units.id] == ["1st Rifles", "Tanks"]


def test_a_saved_game_is_no_spreadsheet():
    with pytest.raises(fs.ScenarioError, match="is VASSAL's"):
        fs.load("game.toml", units="game.vmod")
    with pytest.raises(fs.ScenarioError, match="is VASSAL's"):
        fs.import_map("game.vmod", units=game())


def test_a_transport_out_of_play_leaves_its_hexside():
    war = fs.example("civil-war")
    berths = ["0605/0704" if id == "River Fleet" else None for id in war.units.id]
    fs.save(
        war.replace(units=war.units.replace(hexside=berths), what_if=fs.whatif.WhatIf(), broadcasts={}), "game.toml"
    )
    with Path("game.toml").open("a", encoding="utf-8") as file:
        file.write('[vassal]\nmodule = "game.vmod"\npieces = [{ match = { name = "*" }, unit = { side = "union" } }]\n')
    sunk = loaded(piece(1, "River Fleet", (9, 9), map="Dead"))
    assert ([*sunk.units.id], sunk.units.hex.tolist(), sunk.units.get("hexside")[0]) == (["River Fleet"], [-1], None)
