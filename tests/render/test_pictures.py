import struct
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import fastsupply as fs
from fastsupply import civilwar
from fastsupply.render import png
from tests.civilwar.test_rules import HQ, theatre

NASTY = "</script><img src=x onerror='document.title=1'>&$data"


def layers(path):
    return {group.get("data-layer"): group for group in ElementTree.parse(path).getroot().findall("{*}g")}


def legend_of(path):
    return [text.text for text in layers(path)["legend"].findall("{*}text")]


def values_in(path):
    """An overlay's words, by the flat index of the hex whose number is nearest above them. No hex may be missing."""
    groups = layers(path)
    numbers = np.array([complex(float(text.get("x")), float(text.get("y"))) for text in groups["hex numbers"]])
    return {
        int(abs(numbers + 28j - complex(float(text.get("x")), float(text.get("y")))).argmin()): text.text
        for text in groups["overlay"].findall("{*}text")
    }


def copies(group, colour):
    return sum(shape.get("d").count("M") for shape in group.findall("{*}path") if shape.get("fill") == colour)


@pytest.mark.parametrize(("name", "side"), [("spearhead", "axis"), ("civil-war", "union"), ("colonial", "empire")])
def test_a_picture_shows_the_solved_position(cli, tmp_path, name, side):
    scenario = fs.example(name)
    supply = scenario.solve(side)
    for ending in ("svg", "html", "png"):
        unit = scenario.units.id[0]
        assert (
            cli("render", f"example:{name}", "--side", side, "--unit", unit, "--output", tmp_path / f"a.{ending}").code
            == 0
        )
    groups, land = layers(tmp_path / "a.svg"), scenario.map.terrain & fs.Terrain.WATER.value == 0
    fed = np.isin(np.arange(land.size), scenario.units.hex[supply.supplied]).reshape(land.shape)
    assert copies(groups["supply"], "#3b3f46") == (~supply.layers.any(axis=0) & land & ~fed).sum()
    assert copies(groups["units"], "#ffb000") == len(
        set(scenario.units.hex[(scenario.units.side == side) & ~supply.supplied & land.take(scenario.units.hex)])
    )
    assert [text.text for text in groups["hex numbers"]] == [
        *map(scenario.map.grid.label, range(scenario.map.grid.size))
    ]
    assert len(Image.open(tmp_path / "a.png").getcolors(10**6)) > 50


def test_overlays(cli, tmp_path):
    arguments = ["render", "example:spearhead", "--side", "axis", "--output", tmp_path / "a.svg"]
    threats = fs.example("spearhead").solver("axis").search().threats()
    cli(*arguments, "--threats")
    assert values_in(tmp_path / "a.svg") == {hex: str(threats.item(hex)) for hex in np.flatnonzero(threats)}
    assert cli(*arguments[:-1], tmp_path / "a.gif").code == 2


@pytest.mark.parametrize("layout", ["odd-q", "even-r"])
def test_a_large_map_gets_an_overview(tmp_path, layout):
    scenario = fs.eastfront.generate(150, 420, seed=1, layout=layout)
    supply = scenario.solve("axis")
    fs.draw(supply, tmp_path / "a.png")
    orange = (np.array(Image.open(tmp_path / "a.png"))[: 150 * 8 + 120] == (255, 122, 0)).all(axis=2).sum()
    assert orange == 64 * len(set(scenario.units.hex[(scenario.units.side == "axis") & ~supply.supplied]))


def test_a_notebook_gets_a_small_picture_or_a_few_lines():
    picture = fs.eastfront.generate(150, 190).solve("axis")._repr_mimebundle_()["image/png"]
    assert len(picture) < 1_000_000 and max(struct.unpack(">II", picture[16:24])) == 1000
    scenario, shown = fs.example("spearhead"), []
    search = scenario.solver("axis").search()
    outcome = fs.whatif.run(scenario, "axis", worlds=100, turns=2)
    for each in (
        search.best_cut(1),
        search.best_repair(1, "converted"),
        scenario.solve("axis").explain("3 Pz"),
        outcome,
    ):
        shown.append(each._repr_mimebundle_()["text/plain"])
    assert [text.split()[0] for text in shown] == ["Enemies", "There", "3", "On"]
    assert "ever_cut_off" in shown[-1] and shown[-1].count("\n") == 17


def test_notebooks_and_a_missing_extra(monkeypatch, tmp_path):
    scenario = fs.example("colonial")
    for subject in (scenario, scenario.solve("empire"), fs.example("pocket").solve("axis")):
        assert ElementTree.fromstring(subject._repr_mimebundle_()["image/svg+xml"]).tag.endswith("svg")
    monkeypatch.setattr(png, "MOST_DETAILED_HEXES", 0)
    assert fs.eastfront.generate(110, 110)._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    with pytest.raises(fs.ScenarioError, match=r"\[plot\]"):
        fs.draw(scenario, tmp_path / "a.png")


def nasty_supply():
    scenario = fs.example("diagram-1-blocked-road")
    names = [*scenario.units.id[:2], NASTY, *scenario.units.id[3:]]
    return scenario.replace(title=NASTY + "\0", units=scenario.units.replace(id=names)).solve("axis")


def test_names_stay_text_in_svg(tmp_path):
    fs.draw(nasty_supply(), tmp_path / "a.svg", unit=NASTY)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert {element.tag.split("}")[1] for element in root.iter()} == {"svg", "title", "rect", "g", "path", "text"}
    assert root[0].text == NASTY + " "


def test_troops_on_a_roster_are_counted_and_have_zones(tmp_path):
    units = [
        ("hq", "0102", HQ),
        ("men", None, {"carrier": "hq"}),
        ("c-hq", "0120", HQ),
        ("c-men", None, {"carrier": "c-hq"}),
    ]
    fs.draw(theatre(*units, rules=civilwar.Rules(zoc_blocks=True)).solve("union"), tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "2 of 2 units trace" in picture and "enemy ZOC" in picture


def test_a_png_tells_letters_beyond_ascii_apart(tmp_path, monkeypatch):
    """A font that lacks them draws the same box for each."""

    def picture(letter):
        hexmap = fs.Map.from_features(fs.Grid(2, 2, "odd-q"))
        fs.draw(fs.eastfront.Scenario(hexmap, fs.Units(["axis"], [0], id=[letter])), tmp_path / "a.png")
        return (tmp_path / "a.png").read_bytes()

    with monkeypatch.context() as bare:
        bare.setattr(png, "_SYSTEM_FONTS", ("no such font.ttf",))
        assert picture("ß") == picture("Ж") != picture("B")
    if png._font(9, is_ascii=False).getname() == png._font(9, is_ascii=True).getname():
        pytest.skip("needs Arial, Liberation Sans or DejaVu Sans")
    assert len(set(map(picture, "ßöłЖ"))) == 4
