"""The looks that a custom scenario sets."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.render.compose import compose
from fastsupply.render.shapes import BADGE_SHAPES, HEX_SHAPES, LINE_SHAPES
from fastsupply.render.symbols import PAPER
from fastsupply.render.view import View
from tests.render.test_pictures import NASTY, legend_of
from tests.test_docs import ROOT, blocks

LOOKS = """
[looks]
FOREST = { color = "#123", Shape = "Star" }
town = "teal"
rail = { colour = "#AA0001", shape = "double", label = "Main line" }
river = { colour = "#aa0002" }
wrecked = { colour = "#aa0003", shape = "cross" }
throw = { colour = "#aa0004", shape = "hatch" }
south = { colour = "#aa0005", label = "Rebels" }
"""


@pytest.fixture
def loaded(tmp_path):
    def load(looks):
        fs.save(fs.example("relays"), path := tmp_path / "game.toml")
        path.write_text(path.read_text(encoding="utf-8") + looks, encoding="utf-8")
        return fs.load(path)

    return load


def samples(scenario):
    return {entry.words: entry.sample for entry in compose(View(scenario.solve("north"))).legend}


def test_each_kind_of_name_takes_its_colour_and_label(loaded):
    found = samples(loaded(LOOKS))
    expected = {"forest": "#112233", "town": "#13908c", "Main line": "#aa0001", "river": "#aa0002"}
    expected |= {"wrecked": "#aa0003", "throw": "#aa0004", "relay for throw": "#aa0004", "Rebels (enemy)": "#aa0005"}
    for words, colour in expected.items():
        assert any(colour in (mark.fill, mark.stroke) for mark in found[words]), words
    assert "rail" not in found


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("forest", HEX_SHAPES),
        ("wrecked", HEX_SHAPES),
        ("draw", HEX_SHAPES),
        ("road", LINE_SHAPES),
        ("ford", BADGE_SHAPES),
    ],
)
def test_every_shape_differs_from_the_others(name, shapes):
    scenario = fs.example("relays").replace(hexside_markers={"ford": "0101/0102"})
    drawn = [samples(scenario.replace(looks={name: {"shape": shape}})).get(name) for shape in shapes]
    assert len(set(drawn)) == len(shapes)


@pytest.mark.parametrize("ending", ["toml", "npz"])
def test_looks_survive_saving(loaded, tmp_path, ending):
    scenario = loaded(LOOKS)
    assert scenario.looks["forest"] == {"colour": "#123", "shape": "star"} and scenario != fs.example("relays")
    fs.save(scenario, tmp_path / f"saved.{ending}")
    assert fs.load(tmp_path / f"saved.{ending}") == scenario == pickle.loads(pickle.dumps(scenario))
    assert scenario.moved({0: None}).with_markers({}).looks == scenario.looks


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('forrest = "red"', "looks: unknown name 'forrest'; did you mean 'forest'"),
        ('forest = "url(#x)"', "looks.forest: 'url\\(#x\\)' is not a colour"),
        ("forest = 7", "looks.forest: 7 is not a colour"),
        ('forest = { colour = "#12345" }', "looks.forest: colour: '#12345' is not a colour"),
        ('forest = { shape = "dashed" }', "looks.forest: shape: unknown shape 'dashed'"),
        ('road = { shape = "star" }', "looks.road: shape: unknown shape 'star'"),
        ('north = { shape = "star" }', "looks.north: shape: a side has only a colour and a label"),
        ("road = { width = 3 }", "looks.road: unknown key 'width'"),
        ('road = { label = " " }', "looks.road: label: a label must be text"),
        ('road = { colour = "red", color = "blue" }', "looks.road: 'colour' is given twice"),
        ('road = "red"\nROAD = "blue"', "looks: 'ROAD' is given twice"),
    ],
)
def test_a_bad_look_is_refused_by_name(loaded, line, message):
    with pytest.raises(fs.ScenarioError, match=f"game.toml: {message}"):
        loaded(f"\n[looks]\n{line}\n")


def test_a_grade_may_share_its_name_with_a_leg():
    scenario = fs.example("relays")
    rules = scenario.rules.replace(grades=[fs.custom.Grade("draw", "draw")])
    found = samples(scenario.replace(rules=rules, looks={"draw": {"colour": "#aa0001", "shape": "hatch"}}))
    assert found["draw"][0].stroke == found["grade draw"][-1].stroke == "#aa0001"


def test_hex_numbers_are_pale_on_dark_terrain():
    scenario = fs.example("relays").replace(looks={"town": "#101010"})
    groups = compose(View(scenario)).groups["hex numbers"]
    pale = [word for labels in groups if labels.colour == PAPER for word in labels.words]
    assert pale == scenario.map.grid.label(np.flatnonzero(scenario.map.hexes_named("town"))).tolist()
    assert sum(len(labels.words) for labels in groups) == np.count_nonzero(~scenario.map.missing)


def test_a_marker_on_a_hexside_leaves_its_arrow_in_sight():
    hexmap = fs.Map.from_features(fs.Grid(1, 2, "odd-r", first="0101"), hexsides={"cliff": "0101>0201"})
    rules, walls = fs.custom.Rules([fs.custom.Leg("line", steps="not cliff and not wall")]), {"wall": "0101/0201"}
    scenario = fs.custom.Scenario(hexmap, fs.Units(["red"], [0]), rules=rules, sides=["red"], hexside_markers=walls)
    groups = compose(View(scenario)).groups
    (line,), (badge,) = groups["routes and rivers"], groups["markers"]
    arrow, box = ([point.imag for point in mark.points] for mark in (line.symbol[-1], badge.symbol[0]))
    assert min(box) > max(arrow) or max(box) < min(arrow)


def test_the_manuals_looks_load(loaded):
    assert len(loaded("\n" + blocks(ROOT / "docs" / "pictures.md", "toml")[0]).looks) == 4


def test_a_label_stays_text(tmp_path):
    supply = (
        fs.example("relays")
        .replace(looks={name: {"label": NASTY} for name in ("road", "draw", "south")})
        .solve("north")
    )
    for ending in ("svg", "html"):
        fs.draw(supply, tmp_path / f"a.{ending}")
    assert legend_of(tmp_path / "a.svg").count(NASTY) == 2 and not ElementTree.parse(tmp_path / "a.svg").findall(
        ".//{*}img"
    )
    assert "<img" not in (tmp_path / "a.html").read_text(encoding="utf-8")
