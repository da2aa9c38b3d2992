"""Whatever decides the answer is drawn where it is, and nothing drawn contradicts the answer."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fastsupply as fs
from fastsupply import colonial, custom, whatif
from fastsupply.render.compose import compose, with_focus
from fastsupply.render.overlay import chance_in_words, number_in_words
from fastsupply.render.overview import overview
from fastsupply.render.view import View
from fastsupply.wording import counted, days_of
from tests.civilwar.test_rules import theatre
from tests.render.test_pictures import copies, layers, legend_of, values_in

CUSTOM = Path(__file__).parents[1] / "custom" / "cases"


def marked(subject, **options):
    """From each entry of the legend to the labels of the hexes that it is drawn from."""
    scene = with_focus(compose(View(subject, **options)))
    found = {entry.words: set() for entry in scene.legend}
    for item in (item for items in scene.groups.values() for item in items if item.entry):
        found[item.entry.words] |= set(scene.grid.label(item.hexes))
    return found


def labels(scenario, mask):
    return set(scenario.map.grid.label(np.flatnonzero(mask)))


@pytest.mark.parametrize(("now", "then", "words"), [("dry", "mud", "0%"), ("mud", "dry", "100%")])
def test_a_certainty_that_differs_from_the_position_is_written_and_shaded(cli, tmp_path, now, then, words):
    scenario = fs.example("spearhead").replace(weather=now, what_if=whatif.WhatIf(weather={then: 1}))
    fs.save(scenario, tmp_path / "a.toml")
    cli("render", tmp_path / "a.toml", "--side", "axis", "--what-if", "--worlds", 64, "-o", tmp_path / "a.svg")
    before, after = scenario.solve("axis").reach, scenario.replace(weather=then).solve("axis").reach
    assert values_in(tmp_path / "a.svg") == dict.fromkeys(np.flatnonzero(before != after), words) != {}
    shaded = ~after & ~scenario.map.hexes_with(fs.Terrain.WATER)
    assert copies(layers(tmp_path / "a.svg")["supply"], "#3b3f46") == shaded.sum()
    assert "chance of supply: 0%" in legend_of(tmp_path / "a.svg")


def test_turns_draws_the_last_turn(cli, tmp_path):
    arguments = ["render", "example:spearhead", "--side", "axis", "--turns", 3, "-o", tmp_path / "a.svg"]
    assert "--turns needs --what-if" in cli(*arguments).err
    assert cli(*arguments, "--what-if", "--worlds", 256).code == 0
    turns = whatif.run(fs.example("spearhead"), "axis", worlds=256, seed=0, turns=3).turns
    first, last = (
        {hex: f"{chance:.0%}" for hex, chance in enumerate(each.hex_probability.flat)} for each in turns[::2]
    )
    drawn = {hex: words for hex, words in values_in(tmp_path / "a.svg").items() if words[0] not in "<>"}
    assert drawn.items() <= last.items() and not drawn.items() <= first.items()
    assert "chance of supply in turn 3: 0%" in legend_of(tmp_path / "a.svg")


def test_each_stack_shows_its_least_slack_above_its_counter(cli, tmp_path):
    scenario = fs.example("civil-war")
    supply, least = scenario.solve("union"), {}
    for hex, slack in zip(supply.stations.tolist(), supply.slack.tolist(), strict=True):
        if not np.isnan(slack):
            least[hex] = min(least.get(hex, np.inf), slack)
    cli("render", "example:civil-war", "--side", "union", "--slack", "--unit", "XV Corps", "-o", tmp_path / "a.svg")
    assert values_in(tmp_path / "a.svg") == {hex: f"{slack:g}" for hex, slack in least.items()}
    order = list(layers(tmp_path / "a.svg"))
    assert order.index("units") < order.index("path") < order.index("markers") < order.index("overlay")


def test_numbers_by_unit_are_never_taken_for_chances(tmp_path):
    scenario = fs.example("pocket")
    fs.draw(scenario, tmp_path / "a.svg", values=np.full(len(scenario.units), 0.5))
    assert set(values_in(tmp_path / "a.svg").values()) == {"0.5"}


def test_infinite_slack_has_a_sign_and_infinite_costs_are_left_blank(tmp_path):
    supply = (scenario := fs.example("any-length")).solve("blue")
    found = marked(supply, values=supply.slack, caption="slack")
    assert found["slack: infinite"] == set(scenario.map.grid.label(scenario.units.hex[supply.supplied])) != set()
    costs = (supply := fs.example("relays").solve("north")).cost("draw")
    fs.draw(supply, tmp_path / "a.svg", values=costs)
    assert values_in(tmp_path / "a.svg") == {hex: f"{cost:g}" for hex, cost in enumerate(costs.flat) if cost < np.inf}


def test_rounding_never_claims_a_certainty():
    assert list(map(chance_in_words, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
    assert list(map(number_in_words, (1234.0, 2.5, 1 / 3, -0.0))) == ["1234", "2.5", "0.333", "0"]


def test_east_front_markers_are_drawn():
    scenario = fs.example("spearhead")
    railway = min(labels(scenario, scenario.map.sides_with(fs.Hexside.RAIL)))
    markers = ["emergency", "out-of-supply", *[None] * (len(scenario.units) - 2)]
    scenario = scenario.replace(
        units=scenario.units.replace(marker=markers),
        converted=f"{railway} 0707",
        rail_cuts="0505",
        captured="3809",
        blown_bridges="1010/1011",
        breaches="1212/1213",
        strongpoints={"axis": "0909", "soviet": "3030"},
        frozen=True,
    )
    expected = {"converted rail": railway, "rail cut": "0505", "captured": "3809", "blown bridge": "1011"}
    expected |= {"breach": "1213", "axis strongpoint": "0909", "soviet strongpoint": "3030"}
    first, second = scenario.map.grid.label(scenario.units.hex[:2])
    expected |= {"emergency supply marker": first, "out-of-supply marker": second}
    for subject in (scenario, scenario.solve("axis")):
        assert {words: {label} for words, label in expected.items()}.items() <= marked(subject).items()
        assert "dry, frozen" in View(subject).subtitle


def test_a_marker_shows_in_a_png_even_under_a_counter(tmp_path):
    hexmap = fs.Map.from_features(fs.Grid(3, 3, "odd-q"))

    def reds(cuts):
        fs.draw(fs.eastfront.Scenario(hexmap, fs.Units(["axis"], [4]), rail_cuts=cuts), tmp_path / "a.png")
        above_the_legend = np.array(Image.open(tmp_path / "a.png"), int)[:190]
        return (abs(above_the_legend - (179, 38, 30)).sum(axis=2) < 60).sum()

    assert reds("") == 0 and reds("0101") > 5


def test_an_overview_shows_markers_and_chances():
    scenario = fs.example("spearhead").replace(rail_cuts="0505")
    chances = np.full(scenario.map.grid.shape, 0.5)
    pixels, legend = overview(View(scenario.solve("axis"), values=chances, caption="chance"), 2000)
    colours = {entry.words: entry.sample[0].fill for entry in legend}
    assert "#" + bytes(pixels[8 * 4 + 6, 8 * 4 + 4]).hex() == colours["rail cut"]
    assert "#" + bytes(pixels[8 * 6 + 6, 8 * 6 + 4]).hex() == colours["chance: 50% to 74%"]


def test_civil_war_control_and_ships():
    scenario = fs.example("civil-war")
    found = marked(supply := scenario.solve("union"))
    for side in scenario.sides:
        assert found[f"{side} control"] == labels(scenario, scenario.control[side])
    assert found["blockaded"] == labels(scenario, scenario.blockaded) and "1420" in found["empty transport"]
    assert View(supply).subtitle == "union supply: 7 of 8 units trace, 2 need no supply" and len(found["cut off"]) == 1


def test_a_ship_in_port_is_not_cut_off_and_a_unit_in_the_water_is():
    supply = theatre(("monitor", "0120", {"kind": "naval"})).solve("union")
    assert not supply.supplied.any() and "cut off" not in marked(supply)
    scenario = fs.example("spearhead")
    lake = min(labels(scenario, scenario.map.hexes_with(fs.Terrain.WATER)))
    assert lake in marked(scenario.moved({"4 Pz": lake}).solve("axis"))["cut off"]


def test_a_colonial_unit_in_supply_never_stands_in_the_shade():
    scenario = fs.example("colonial")
    found = marked(supply := scenario.solve("empire"))
    fed = set(scenario.map.grid.label(scenario.units.hex[supply.supplied]))
    assert not fed & found["beyond one stage"] and "out of reach" not in found
    assert found["a unit here is in supply all the same"] == fed - labels(scenario, supply.line) == {"1506"}
    assert "1506" in found["carries its own supply"]
    assert found["within 2 stages"] == labels(scenario, np.isin(supply.stages, (1, 2)))
    assert found["waterless"] == labels(scenario, scenario.waterless)


def test_legs_markers_and_relays_of_custom_rules():
    scenario = fs.example("relays")
    found = marked(supply := scenario.solve("north"))
    assert {leg: labels(scenario, supply.layer(leg)) for leg in supply.layer_names}.items() <= found.items()
    assert found["wrecked"] == {"0608"} and found["relay for extend"] == {"0804", "1404"}
    entries = compose(View(supply)).legend
    assert len({entry.sample for entry in entries}) == len(entries)


def test_grades_and_one_way_markers():
    scenario = fs.load(CUSTOM / "grades.toml")
    first, second = scenario.map.grid.label([0, int(scenario.map.grid.neighbours(0).max())])
    scenario = scenario.replace(hexside_markers={"ford": f"{first}>{second}"})
    found = marked(supply := scenario.solve(scenario.sides[0]))
    grades = set(supply.grade) - {None}
    assert len(grades) > 1 and found["ford, one way"] == {second}
    for grade in grades:
        assert found[f"grade {grade}"] == set(
            scenario.map.grid.label(scenario.units.hex[np.equal(supply.grade, grade)])
        )


def test_hexes_that_the_enemy_closes_without_a_zone_of_control():
    hexmap, rules = (
        fs.Map.from_features(fs.Grid(9, 1, "odd-q", first="0101")),
        [custom.Leg("line", blocked="near(enemy, 2)")],
    )
    units, sources = fs.Units(["red"], [5]), {"blue": "0101"}
    scenario = custom.Scenario(hexmap, units, rules=custom.Rules(rules), sides=["blue", "red"], sources=sources)
    assert marked(scenario.solve("blue"))["line blocked by the enemy"] == {"0104", "0105", "0107", "0108"}
    assert "Convoy blocked by the enemy" in marked(scenario.replace(looks={"LINE": {"label": "Convoy"}}).solve("blue"))


def test_a_stack_is_called_weak_only_on_the_map_and_by_its_own_sides_units():
    hexmap = fs.Map.from_features(fs.Grid(9, 1, "odd-q", first="0101"))
    units = fs.Units(["axis", "soviet"] * 3, [-1, -1, 2, 2, 5, 5], combat=[True, True, False, True, True, False])
    supply = fs.eastfront.Scenario(hexmap, units).solve("axis")
    signs = {sign.words: np.flatnonzero(sign.where).tolist() for sign in View(supply).signs}
    assert (signs["no combat unit"], signs["no zone of control"]) == ([2], [5])


def test_a_unit_that_is_cut_off_shows_what_its_explanation_names():
    supply = fs.example("spearhead").solve("axis")
    found, text = marked(supply, unit="3 Pz"), str(supply.explain("3 Pz")).partition("\n")[2]
    assert found["named in its explanation"] == set(re.findall(r"\d{4}", text)) != set()
    assert found["enemy in its way"] == {"3711"}


def test_a_best_cut_marks_its_hexes_and_its_victims():
    solver = (scenario := fs.example("spearhead")).solver("axis")
    cut, label = solver.search().best_cut(1), scenario.map.grid.label
    found = marked(solver.solve(scenario.units.hex), answer=cut)
    assert found["new enemy"] == set(label(cut.hexes)) != set()
    assert found["would be cut off"] == set(label(scenario.units.hex[cut.victims]))


def test_a_relay_that_is_named_like_a_hex_is_not_marked_as_one():
    hexmap = fs.Map.from_features(fs.Grid(12, 1, "odd-q", first="0101"))
    rules = custom.Rules([custom.Leg("draw", limit=2), custom.Leg("throw", relay="unit.hq", limit=2)])
    units = fs.Units(["blue"] * 3, [2, 6, 7], id=["0111", "0112", "Foot"], hq=[True, True, False])
    supply = custom.Scenario(hexmap, units, rules=rules, sides=["blue"], sources={"blue": "0101"}).solve("blue")
    text = str(supply.explain("Foot"))
    assert "from 0111 would cost" in text and "0112 is in range" in text
    assert marked(supply, unit="Foot")["named in its explanation"] == {"0105", "0107"}


def test_one_of_anything_is_singular():
    assert [counted(1, "day"), counted("1.5", "day"), days_of(2, "march")] == ["1 day", "1.5 days", "2 days' march"]
    hexmap = fs.Map.from_features(fs.Grid(40, 1, "odd-q", first="0101"))
    units = fs.Units(["empire"] * 40, range(40), formation=["heavy-march"] * 40)
    supply = colonial.Scenario(hexmap, units, sources={"empire": "0101"}).solve("empire")
    text = "\n".join(str(supply.explain(unit)) for unit in range(40))
    assert " 1 day's march" in text and " 2 days' march" in text and " 1 days" not in text


def test_exposed_units_are_marked_and_another_sides_answer_is_refused(cli, tmp_path):
    scenario = fs.example("spearhead")
    exposed = scenario.solver("axis").search().exposed()
    found = marked(scenario.solve("axis"), answer=exposed)["one enemy could cut it off"]
    assert found == set(scenario.map.grid.label(scenario.units.hex[exposed])) != set()
    cli("render", "example:spearhead", "--side", "axis", "--exposed", "-o", tmp_path / "a.svg")
    assert "one enemy could cut it off" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    with pytest.raises(fs.ScenarioError, match="for another side"):
        fs.draw(scenario.solve("soviet"), tmp_path / "b.svg", answer=exposed)
