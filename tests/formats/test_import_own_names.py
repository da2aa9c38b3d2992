from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.formats.imports import TEMPLATE
from fastsupply.game import registry
from tests.board.test_named_features import entered

RULES = "any-name"
MAPPER = "0101 dark-green Forest\n0102 forest\n0201 river\n0404 7\n0101-0103 trail\n0201-0203 river\n"


@pytest.fixture(autouse=True)
def registered(monkeypatch, tmp_path):
    monkeypatch.setitem(registry.PACKAGES, "any-name", "tests.game.anyname")
    monkeypatch.chdir(tmp_path)


def imported(name, text, rules=RULES, **options):
    Path(name).write_text(text, encoding="utf-8")
    return fs.import_map(name, rules=rules, readings={"river-ends": "open"}, **options)


def names(hexmap):
    return hexmap.terrain_names, hexmap.route_names, hexmap.hexside_names


def test_tiled_keeps_its_names_and_sides(cli):
    text = TEMPLATE.read_text(encoding="utf-8")
    renamed = {"woods": "Palm Grove", "main_road": "via", "rail": "pipe", "axis": "Rome", "soviet": "Carthage"}
    for ours, theirs in renamed.items():
        text = text.replace(f'"{ours}"', f'"{theirs}"')
    text = text.replace(' type="marsh"', "").replace("major_river", "wadi").replace('x="296" y="0"', 'x="256" y="28"')
    Path("a.tmx").write_text(text.replace("0,0 0,308", "0,0 -16,28 0,56"), encoding="utf-8")
    assert cli("import", "a.tmx", "--rules", RULES, "-o", "a.toml").code == 0
    scenario, plain = fs.load("a.toml"), fs.import_map(TEMPLATE).map
    assert names(scenario.map) == (("clear", "Palm Grove", "type_3", "water", "town"), ("via", "pipe"), ("wadi",))
    assert scenario.sides == ("Rome", "Carthage")
    assert np.array_equal(scenario.map.hexes_named("palm_grove"), plain.hexes_named("woods"))
    assert np.array_equal(scenario.map.steps_named("via"), plain.steps_named("main_road"))
    sides = {frozenset(map(plain.grid.label, step)) for step in entered(scenario.map, "wadi")}
    assert sides == {frozenset(("0400", "0500")), frozenset(("0401", "0500"))}


def test_text_mapper_keeps_its_names(caplog):
    hexmap = imported("a.txt", MAPPER, units=units()).map
    assert names(hexmap) == (("dark-green", "Forest", "river", "type_7"), ("trail",), ("river_hexside",))
    assert hexmap.hexes_named("forest").sum() == 2 and "the hexside is 'river_hexside'" in caplog.text
    ours = imported(
        "a.txt",
        MAPPER.replace("0201 river", ""),
        "east-front",
        unknown="clear",
        unlisted="clear",
        legend={"river": "lake"},
    ).map
    assert np.array_equal(hexmap.steps_named("river_hexside"), ours.steps_named("lake"))


def units():
    Path("units.csv").write_text("id,side,hex\na,Blue,0101\nb,red,0102\nc,BLUE,0102\n")
    return "units.csv"


def test_csv_keeps_its_names_one_way_steps_and_sides():
    Path("lines.csv").write_text("hexside,from,to,feature\n0101>0102,,,cliff\n0101/0201,,,cliff\n,0201,0202,road\n")
    scenario = imported(
        "a.csv", "hex,terrain\n0101,salt marsh\n0102,\n0202,lake\n", layout="odd-q", hexsides="lines.csv", units=units()
    )
    assert names(scenario.map) == (("salt marsh", "lake"), ("road",), ("cliff",))
    assert entered(scenario.map, "cliff") == {(0, 2), (0, 1), (1, 0)} and entered(scenario.map, "road") == {
        (1, 3),
        (3, 1),
    }
    assert scenario.sides == ("Blue", "red")


def test_a_legend_still_renames_and_drops():
    legend = {"dark-green": "ignore", "forest": "trees cover", "7": "missing", "trail": "hexside.hedge"}
    hexmap = imported("a.txt", MAPPER, legend=legend, unknown="clear", unlisted="clear", units=units()).map
    assert names(hexmap) == (("trees", "cover"), (), ("hedge",))
    assert np.flatnonzero(hexmap.missing).tolist() == [15]
    assert entered(imported("a.txt", MAPPER, legend={"forest": "route.path"}).map, "path") == {(0, 4), (4, 0)}


@pytest.mark.parametrize("rules", [RULES, "east-front"])
def test_a_legend_marks_missing_hexes(rules):
    hexmap = imported("a.txt", "0101 woods\n0102 black\n", rules, legend={"black": "missing"}).map
    assert hexmap.missing.tolist() == [[False], [True]]
    with pytest.raises(fs.ScenarioError, match="is a line, so it cannot be missing"):
        imported("a.txt", MAPPER, rules, legend={"trail": "missing"}, unknown="clear")
