import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import fastsupply as fs
from fastsupply.render import html, png, svg
from tests.render.test_pictures import copies, layers, legend_of


@pytest.fixture(scope="module")
def supply():
    return fs.example("spearhead").solve("axis")


@pytest.mark.parametrize("region", ["3814..4317", "4314 3817", ["3814", "4016", "4317"]])
def test_a_region_is_the_rectangle_that_holds_its_hexes(supply, tmp_path, region):
    fs.draw(supply, tmp_path / "a.svg", region=region, unit="4 Pz")
    groups = layers(tmp_path / "a.svg")
    assert {text.text for text in groups["hex numbers"]} == {f"{x}{y}" for x in range(38, 44) for y in range(14, 18)}
    assert [text.text for text in groups["unit names"].findall("{*}text")] == ["4 Pz", "3 Pz"]
    assert "swamp" not in legend_of(tmp_path / "a.svg") and copies(groups["margins"], "#ffffff") == 4
    assert groups["heading"][1].text.endswith("25 of 26 units trace (showing 3814 to 4317)")


@pytest.mark.parametrize("layout", ["odd-q", "even-q", "odd-r", "even-r"])
def test_hexes_keep_their_places_in_a_region(tmp_path, layout):
    scenario = fs.eastfront.generate(12, 12, seed=1, layout=layout)

    def places(**options):
        fs.draw(scenario, tmp_path / "a.svg", **options)
        texts = layers(tmp_path / "a.svg")["hex numbers"]
        return {text.text: complex(float(text.get("x")), float(text.get("y"))) for text in texts}

    whole, part = places(), places(region=np.array([13, 90]))
    shifts = np.array([whole[label] - at for label, at in part.items()])
    assert len(part) == 42 and abs(shifts - shifts[0]).max() < 0.2


@pytest.mark.parametrize("is_overview", [False, True])
@pytest.mark.parametrize(("size", "pixels"), [("640x480", (640, 480)), ("100 X 900", (100, 900)), ("300", None)])
def test_the_size_is_kept(cli, tmp_path, monkeypatch, size, pixels, is_overview):
    monkeypatch.setattr(png, "MOST_DETAILED_HEXES", 0 if is_overview else 1000)
    for name in ("a.png", "a.svg"):
        assert cli("render", "example:pocket", "--side", "axis", "--size", size, "-o", tmp_path / name).code == 0
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    for found in (Image.open(tmp_path / "a.png").size, (int(root.get("width")), int(root.get("height")))):
        assert found == pixels if pixels else max(found) == 300


def test_a_tall_picture_takes_the_size_as_its_height(supply, tmp_path):
    fs.draw(supply, tmp_path / "a.png", region="0101..0330", size=900)
    width, height = Image.open(tmp_path / "a.png").size
    assert width < height == 900


def test_the_legend_does_not_shrink_with_the_map(supply, tmp_path):
    fs.draw(supply, tmp_path / "a.svg", size=(800, 800))
    scales = {
        name: float(re.search(r"scale\((.*)\)", group.get("transform"))[1])
        for name, group in layers(tmp_path / "a.svg").items()
    }
    assert scales["terrain"] < 0.5 and scales["legend"] == scales["heading"] == 1


def test_limits_apply_to_the_region(supply, tmp_path, monkeypatch):
    monkeypatch.setattr(svg, "MAX_HEXES", 24)
    monkeypatch.setattr(html, "MAX_UNITS", 2)
    fs.draw(supply, tmp_path / "a.html", region="3814..4317")
    with pytest.raises(fs.ScenarioError, match="28 hexes is past the limit of 24"):
        fs.draw(supply, tmp_path / "a.svg", region="3714..4317")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.svg", {"region": "0101..9999"}, "region: hex 9999 is off the map"),
        ("a.svg", {"region": ""}, "region: it holds no hex"),
        ("a.png", {"size": "big"}, "size: 'big' is not a number of pixels"),
        ("a.png", {"size": 99}, "must be from 100 to 10,000, not 99"),
        ("a.png", {"size": (500, 10**6)}, "must be from 100 to 10,000"),
        ("a.png", {"size": (500,)}, "one number, or a width and a height"),
        ("a.html", {"size": 500}, "only an SVG or a PNG takes a size"),
    ],
)
def test_a_bad_region_or_size_is_refused(supply, tmp_path, name, options, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.draw(supply, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
