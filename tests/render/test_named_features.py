from xml.etree import ElementTree

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.game import registry
from fastsupply.render import html, svg
from fastsupply.render.compose import compose
from fastsupply.render.overview import overview
from fastsupply.render.view import View
from tests.game.anyname.game import Scenario
from tests.render.test_pictures import NASTY, layers

GRID = fs.Grid(6, 8, "odd-q", first="0101")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry.PACKAGES, "any-name", "tests.game.anyname")


def scenario(grid=GRID, **features):
    return Scenario(fs.Map.from_features(grid, **features), fs.Units(["red"], [0]), ["red"], {"red": "0101"}, "")


def legend(view):
    """From each entry's words to its marks."""
    return {entry.words: entry.sample for entry in compose(view).legend}


def test_every_name_and_layer_has_a_look_of_its_own():
    terrain = {f"{word} {n}": "0303" for word in ("ground", "sea") for n in range(150)}
    routes = {f"way {n}": "0101 0102" for n in range(256)}
    hexsides = {f"river {n}": "0201/0202" for n in range(256)}
    view = View(scenario(terrain=terrain | {"unused": ""}, routes=routes, hexsides=hexsides))
    view.layers = {f"leg {n}": np.arange(GRID.size).reshape(GRID.shape) == n for n in range(20)}
    entries = legend(view)
    assert entries.keys() == {*terrain, *routes, *hexsides, *view.layers, "out of reach", "source", "red"}
    assert len(set(entries.values())) == len(entries)


def test_a_fixed_name_looks_as_ever_only_in_its_own_kind():
    plain = legend(
        View(scenario(terrain={"woods": "0202"}, routes={"rail": "0101 0102"}, hexsides={"lake": "0101/0102"}))
    )
    own = legend(View(scenario(terrain={"WOODS": "0202"}, routes={"rail": "0101>0102", "lake": "0101 0102"})))
    assert own["WOODS"] == plain["woods"] and own["rail, one way"][:-1] == plain["rail"]
    assert own["lake"] != plain["lake"] and "rail" not in own


@pytest.mark.parametrize("layout", ["odd-q", "even-r"])
@pytest.mark.parametrize("kind", ["routes", "hexsides"])
def test_an_arrow_points_the_way_of_its_step(layout, kind):
    grid = fs.Grid(6, 8, layout, first="0101")
    for end in grid.neighbours(start := grid.index("0404")).tolist():
        scene = compose(View(scenario(grid, **{kind: {"slope": f"0404>{grid.label(end)}"}})))
        arrow = scene.groups["routes and rivers"][-1]
        corners = scene.centres(arrow.hexes).item() + np.array(arrow.symbol[-1].points)
        assert abs(corners - scene.centres(end)).argmin() == 0 == abs(corners - scene.centres(start)).argmax()


def test_missing_hexes_are_left_out(tmp_path):
    holed = scenario(
        terrain={"hill": "0303"}, routes={"rail": "0302 0303 0304", "road": "0303>0304"}, missing="0303 0801"
    )
    fs.draw(holed, tmp_path / "a.svg", values=holed.map.missing * 7)
    groups = layers(tmp_path / "a.svg")
    assert {text.text for text in groups["hex numbers"]} == {*map(GRID.label, range(GRID.size))} - {"0303", "0801"}
    assert [shape.get("d").count("M") for shape in groups["terrain"]] == [46, 46]
    assert not groups.keys() & {"routes and rivers", "overlay"}


def test_names_stay_text(tmp_path):
    named = scenario(terrain={NASTY: "0202", "source": "0203"})
    fs.draw(named, tmp_path / "a.svg")
    fs.draw(named, tmp_path / "a.html")
    words = [text.text for text in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")]
    assert NASTY in words and words.count("source") == 2
    assert "<img" not in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_an_overview_shows_them_too():
    features = {"terrain": {"hill": "0302", "bog": "0502"}, "routes": {"road": "0304 0305"}, "missing": "0702"}
    pixels, _ = overview(View(scenario(**features)), 2000)
    places = ((0, 3), (2, 1), (4, 1), (2, 3), (6, 1))
    colours = [tuple(pixels[8 * row + 6, 8 * column + 4]) for column, row in places]
    assert len(set(colours)) == 5 and colours[-1] == (255, 255, 255)


@pytest.mark.parametrize(("module", "limit", "name"), [(svg, "MAX_HEXES", "a.svg"), (html, "MAX_UNITS", "a.html")])
def test_a_picture_past_a_limit_is_refused_before_solving(cli, tmp_path, monkeypatch, module, limit, name):
    monkeypatch.setattr(module, limit, 2)
    monkeypatch.setattr(fs.eastfront.Scenario, "solver", None)
    result = cli("render", "example:pocket", "--side", "axis", "--threats", "-o", tmp_path / name)
    assert result.code == 2 and f"{name}: " in result.err and "past the limit of 2" in result.err
    with pytest.raises(fs.ScenarioError, match="past the limit of 2"):
        fs.draw(fs.example("pocket"), tmp_path / name)
