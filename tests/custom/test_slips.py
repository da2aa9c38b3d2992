"""What people really mistype gets a message that says what to write."""

import pytest

import fastsupply as fs
from fastsupply import custom, whatif
from fastsupply.custom import Leg

GRID = fs.Grid(4, 3, "odd-q", first="0101")
MAP = fs.Map.from_features(GRID, routes={"road": ["0101 0102 0103"]}, hexsides={"wide river": "0101/0102"})


def scenario(leg=None, *, enter=None, **arguments):
    rules = custom.Rules([leg or Leg("line")], weathers=["dry", "mud"], costs={"mp": {"enter": enter or {}}})
    arguments = {"units": fs.Units(["blue"], [2 * GRID.columns])} | arguments
    return custom.Scenario(MAP, rules=rules, sides=["blue"], sources={"blue": "0101"}, **arguments)


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"enter": {"clear": 2}}, "the table's `default`"),
        ({"enter": {"road": "prohibited"}}, 'a number or "barred"'),
        ({"enter": {"road": "1 1/2"}}, "1.5 or 3/2"),
        ({"leg": Leg("line", limit="3 if mud else 2")}, "weather == 'mud'"),
        ({"leg": Leg("line", relay="unit.kind == HQ")}, "in quotes, as in 'HQ'"),
        ({"leg": Leg("line", relay="kind == 'HQ'")}, "unit.kind"),
        ({"leg": Leg("line", steps="road and not line")}, "`blocked`"),
    ],
)
def test_advice(given, advice):
    with pytest.raises(fs.ScenarioError) as error:
        scenario(**given)
    assert advice in str(error.value)


@pytest.mark.parametrize(("typed", "meant"), [("zco", "zoc"), ("ZOC?", "zoc"), ("knd", "kind"), ("kinds", "kind")])
def test_a_misspelt_property_is_a_warning(typed, meant):
    units = fs.Units(["blue"] * 2, [0, 1], kind=["hq", None], colour=["red", "red"], **{typed: [None, "hq"]})
    (warning,) = scenario(Leg("line", relay="unit.kind == 'hq'"), units=units).warnings
    assert warning == f"units: the rules never read the property {typed!r}; did you mean {meant!r}?"


@pytest.mark.parametrize(
    ("name", "value", "warned"),
    [("hx", "0102", True), ("Location", 102, True), ("enters", "0102", False), ("position", "reserve", False)],
)
def test_a_misspelt_hex_is_a_warning(name, value, warned):
    units = fs.Units(["blue"] * 2, [0, -1], id=["Foot", "Marines"], **{name: [value, value]})
    expected = f"units: 'Marines' is off the map, since it has {name!r} but no 'hex'"
    assert scenario(units=units).warnings == (expected,) * warned


@pytest.mark.parametrize(("name", "hint"), [("kind", ""), ("sied", "; did you mean 'side'?")])
def test_a_lacking_property_is_taken_for_one_of_ours_only_if_it_is_very_like(name, hint):
    (warning,) = scenario(Leg("line", relay=f"unit.{name}")).warnings
    assert warning.endswith(f"no unit has the property {name!r}{hint}")


def test_supplied_written_after_the_last_leg(tmp_path):
    (tmp_path / "rules.toml").write_text('[[legs]]\nname = "line"\nsupplied = "line"\n')
    (path := tmp_path / "game.toml").write_text('format = 1\nrules = "custom"\nsides = ["blue"]\nsupply = "rules.toml"')
    with pytest.raises(fs.ScenarioError, match="'supplied' belongs at the top of the rules"):
        fs.load(path)


def test_a_leg_that_starts_only_from_itself_is_a_warning():
    assert "can never start" in scenario(Leg("line", from_="line")).warnings[0]


def test_legs_without_their_prefix(tmp_path):
    (path := tmp_path / "game.toml").write_text('format = 1\nrules = "custom"\n[[legs]]\nname = "line"\n')
    with pytest.raises(fs.ScenarioError, match=r"\[\[supply.legs\]\]"):
        fs.load(path)


@pytest.mark.parametrize("hexsides", ["0101/0102", None])
def test_any_route_has_bridges(hexsides):
    events = whatif.WhatIf(events=[whatif.Event("blow-bridge", hexsides=hexsides, rate=1)])
    bridged = scenario(Leg("line", steps="road and not blown_bridges"), hexside_markers={"blown_bridges": ""})
    assert bridged.solve("blue").supplied[0]
    assert whatif.run(bridged.replace(what_if=events), "blue", worlds=8).probability[0] == 0


def test_a_relay_beside_the_road_is_told_to_move_onto_it():
    rules = custom.Rules([Leg("highway", steps="road"), Leg("draw", relay="unit.hq", limit=2)])
    units = fs.Units(["blue"] * 2, [GRID.index("0202"), GRID.index("0303")], id=["HQ", "Foot"], hq=[True, False])
    assert ("move HQ to 0102",) in scenario(units=units).replace(rules=rules, weather=None).solve("blue").explain(
        "Foot"
    ).remedies


def test_imported_names_can_be_spelt_in_rules(tmp_path, cli):
    (tmp_path / "map.csv").write_text("hex,terrain\n0101,Woods/Hill\n0102,2nd line\n")
    run = cli("import", tmp_path / "map.csv", "--layout", "odd-q", "--rules", "custom", "-o", tmp_path / "map.toml")
    assert run.code == 0, run.err
    imported = fs.load(tmp_path / "map.toml")
    rules = custom.Rules([Leg("line", from_="`woods/hill` or type_2nd_line", limit=0)])
    assert imported.replace(rules=rules).solve("blue").reach.all()


@pytest.mark.parametrize(("tested", "warned"), [("II Corps", False), ("I Crops", True)])
def test_a_units_id_is_no_slip_for_another(tested, warned):
    units = fs.Units(["blue"] * 3, [0, 1, 2], id=["I Corps", "II Corps", "Div"], parent=[None, None, "I Corps"])
    warnings = scenario(Leg("line", relay=f"unit.parent == '{tested}'"), units=units).warnings
    assert ["did you mean 'I Corps'" in warning for warning in warnings] == [True] * warned


def test_a_limit_by_the_supplied_unit_is_offered_as_a_test():
    units = fs.Units(["blue"] * 2, [GRID.index("0103")] * 2, sleds=[2, 1])
    with pytest.raises(fs.ScenarioError, match=r"`cost\(line\) <= unit\.sleds` in `supplied`"):
        scenario(Leg("line", limit="unit.sleds"), units=units)
    rules = custom.Rules([Leg("line")], supplied="cost(line) <= unit.sleds")
    assert scenario(units=units).replace(rules=rules, weather=None).solve("blue").supplied.tolist() == [True, False]
