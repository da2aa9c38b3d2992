"""Counters hide no mark in an SVG or a PNG, and say nothing false of the unit on top."""

import inspect

import numpy as np
import pytest
from PIL import Image

import fastsupply as fs
from fastsupply import custom, whatif
from fastsupply.cli.pictures import render
from fastsupply.cli.what_if import what_if
from fastsupply.render import chart
from fastsupply.render.compose import compose, with_focus
from fastsupply.render.figure import Figure
from fastsupply.render.overview import overview
from fastsupply.render.view import View
from tests.render.reader import ALARM, PINK
from tests.render.test_pictures import layers, legend_of
from tests.render.test_truth import marked


def column(*hexes, grades=(), **properties):
    """Units U0, U1 and so on, on a map of one column with its source at the top."""
    hexmap = fs.Map.from_features(fs.Grid(9, 1, "odd-q", first="0101"))
    units = fs.Units(["blue"] * len(hexes), hexes, id=[f"U{number}" for number in range(len(hexes))], **properties)
    rules = custom.Rules(
        [custom.Leg("line")], supplied="cost(line) <= unit.range" if "range" in properties else "line", grades=grades
    )
    return custom.Scenario(hexmap, units, rules=rules, sides=["blue"], sources={"blue": "0101"})


def surrounded():
    """A stack of three stands between a unit and its source."""
    hexmap = fs.Map.from_features(fs.Grid(6, 1, "odd-q", first="0101"))
    units = fs.Units(["axis", *["soviet"] * 3], [4, 2, 2, 2], id=["Lost", "A", "B", "C"])
    return fs.eastfront.Scenario(hexmap, units, sources={"axis": "0101"})


@pytest.mark.parametrize(
    ("scenario", "options", "offset", "colour"),
    [
        (column(1, 2, 3, 4), {"unit": "U3"}, 10j, PINK),
        (surrounded(), {"unit": "Lost"}, 17 + 5j, ALARM),
        (column(2, 2, 2), {"answer": np.ones(3, bool)}, 13.8 + 13.8j, PINK),
    ],
    ids=["path", "blocker", "exposed"],
)
def test_a_mark_lies_over_the_counters_and_under_their_names(tmp_path, scenario, options, offset, colour):
    supply = scenario.solve(str(scenario.units.side[0]))
    for name in ("a.png", "a.svg"):
        fs.draw(supply, tmp_path / name, **options)
    scene = with_focus(compose(View(supply, **options)))
    at = Figure(scene.view, scene.legend, scene.extent, None).corner + scene.point_of((2,)) + offset
    assert Image.open(tmp_path / "a.png").getpixel((int(at.real), int(at.imag))) == pytest.approx(colour, abs=30)
    order = list(layers(tmp_path / "a.svg"))
    assert order.index("units") < order.index("path") < order.index("unit names")


def test_an_overview_marks_blockers():
    pixels, legend = overview(View(surrounded().solve("axis"), unit="Lost"), 2000)
    assert "enemy in its way" in [entry.words for entry in legend] and tuple(pixels[8 * 2 + 4, 4]) == ALARM


def test_the_unit_asked_for_is_on_top_without_the_cross_of_another(tmp_path):
    supply = column(5, 5, range=[1, 9]).solve("blue")
    for unit, has_cross in (("U0", True), ("U1", False)):
        fs.draw(supply, tmp_path / "a.svg", unit=unit)
        names = layers(tmp_path / "a.svg")["unit names"]
        assert [text.text for text in names.findall("{*}text")] == [unit, "+1"]
        assert bool(names.findall("{*}path")) == has_cross and "cut off" in legend_of(tmp_path / "a.svg")


def test_every_what_if_samples_alike_by_default():
    for name in ("worlds", "seed", "turns"):
        assert len({inspect.signature(each).parameters[name].default for each in (render, what_if, whatif.run)}) == 1


def test_a_what_if_picture_states_its_sampling(cli, tmp_path):
    options = ["--what-if", "--worlds", 1024, "--seed", 7, "-o", tmp_path / "a.svg"]
    cli("render", "example:spearhead", "--side", "axis", *options)
    assert "from 1,024 worlds, seed 7" in " ".join(text.text for text in layers(tmp_path / "a.svg")["heading"])


def test_an_interrupted_what_if_is_not_drawn(cli, tmp_path, monkeypatch):
    def interrupt(done):
        raise KeyboardInterrupt

    run = whatif.run
    monkeypatch.setattr(whatif, "run", lambda *arguments, **options: run(*arguments, **options, progress=interrupt))
    assert cli("render", "example:spearhead", "--side", "axis", "--what-if", "-o", tmp_path / "a.svg").code == 130
    assert not (tmp_path / "a.svg").exists()


def test_the_outcome_of_another_side_or_scenario_is_refused(tmp_path):
    scenario = fs.example("spearhead")
    outcome = whatif.run(scenario, "axis", worlds=64)
    with pytest.raises(fs.ScenarioError, match="for axis, and this is soviet"):
        fs.draw(scenario.solve("soviet"), tmp_path / "a.svg", values=outcome)
    with pytest.raises(fs.ScenarioError, match="other units"):
        fs.draw(scenario.added(["axis"], ["0101"]).solve("axis"), tmp_path / "a.svg", values=outcome)


def test_a_unit_that_needs_no_supply_is_neither_exposed_nor_charted(tmp_path):
    scenario = fs.example("civil-war")
    ship = np.array(scenario.units.id) == "River Fleet"
    assert "one enemy could cut it off" not in marked(scenario.solve("union"), answer=ship)
    outcome = whatif.run(scenario, "union", worlds=64)
    chart.plot(outcome, tmp_path / "a.svg")
    assert "River Fleet" not in (tmp_path / "a.svg").read_text()
    chart.plot(outcome, tmp_path / "a.svg", units=["Gulf Squadron", "XV Corps"])
    picture = (tmp_path / "a.svg").read_text()
    assert "Gulf Squadron needs no supply" in picture and picture.count("<polyline") == 1
