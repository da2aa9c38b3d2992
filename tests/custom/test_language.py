"""Readings of the language, on one column of hexes."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom, whatif
from fastsupply.custom import Leg, Rules
from tests.custom.files import leg, scenario_file

GRID = fs.Grid(10, 1, "odd-q", first="0100")


def column(rules, **properties):
    """A blue unit in each hex, which is so many steps from the source as its index."""
    hexmap = fs.Map.from_features(GRID, terrain={"woods": "0102", "Far End": "0109"})
    units = fs.Units(["blue"] * 10, range(10), **{name: [value] * 10 for name, value in properties.items()})
    return custom.Scenario(hexmap, units, rules=rules, sides=["blue"], sources={"blue": "0100"})


@pytest.mark.parametrize(
    ("test", "supplied"),
    [
        ("cost(line) > 4", "56789"),
        ("2 < cost(line) <= 4", "34"),
        ("cost(line) != 3", "012456789"),
        ("cost(line) * 0 == 0", "0123456"),
        ("1 / (cost(line) + 1) == 0", "789"),
        ("cost(line) == cost(back)", ""),
        ("cost(line) + cost(back) == 9", "0123456"),
        ("cost(back) - cost(line) < 0", "56789"),
        ("cost(line) * cost(line) < 10", "0123"),
        ("cost(line) / 10 <= 0.1 + 0.2", "0123"),
        ("cost(line) <= unit.third * 9", "0123"),
        ("cost(line) <= unit.tenth * 30", "0123"),
        ("cost(line) <= (1 if woods else 3)", "013"),
        ("cost(line) not in (0, unit.lacking, 2)", "13456789"),
        ("cost(line) >= unit.lacking + 1", ""),
        ("not cost(line) < unit.lacking", "0123456789"),
        ("unit.lacking == unit.lacking or unit.lacking == false", ""),
        ("unit.zero == 0 or 1 / unit.zero > 1", "0123456789"),
        ("unit.zero or unit.elite or FAR_END", "9"),
        ("unit.elite == false and unit.elite == 'NO' and unit.text and woods", "2"),
        ("unit.Text == 'a-b c' and unit.text in ('A B_C') and WOODS and True", "2"),
        ("unit.zero == '0' and woods", "2"),
        ("near(\n  woods,\n  n=2,\n)", "01234"),
        ("near(woods, 1e30)", "0123456789"),
        ("1 + 2 * 3 - -1 == 8 and 8 / 4 / 2 == 1 and not woods or far_end and false", "013456789"),
    ],
)
def test_tests(test, supplied):
    rules = Rules([Leg("line", limit=6), Leg("back", from_="far_end")], supplied=test)
    supply = column(rules, third=Fraction(1, 3), tenth=0.1, zero=0, elite="no", text="a_b-c").solve("blue")
    assert "".join(map(str, np.flatnonzero(supply.supplied))) == supplied


@pytest.mark.parametrize(
    ("test", "via"),
    [
        (None, "cccccccccc"),
        ("b or a", "bbbbb-----"),
        ("a or b", "aaabb-----"),
        ("near(a or b)", "aaaabb----"),
        ("b and not a", "---bb-----"),
        ("a if woods else c", "ccaccccccc"),
        ("far_end or cost(b) < 1", "bbb-------"),
        ("unit.combat or a", "----------"),
    ],
)
def test_via_is_the_first_leg_that_supplies_a_unit(test, via):
    supply = column(Rules([Leg("a", limit=2), Leg("b", limit=2), Leg("c")], supplied=test)).solve("blue")
    assert "".join(leg or "-" for leg in supply.via) == via


def test_a_relays_cost_is_counted_from_itself():
    rules = Rules([Leg("throw", from_=True, relay="unit.range", limit="unit.range")])
    units = fs.Units(["blue"] * 2, [0, 5], range=[7, 1])
    supply = column(Rules([Leg("line")])).replace(rules=rules, units=units).solve("blue")
    assert supply.cost("Throw").ravel().tolist() == [0, 1, 2, 3, 1, 0, 1, 7, math.inf, math.inf]
    with pytest.raises(fs.ScenarioError, match="did you mean 'throw'"):
        supply.cost("thorw")


def test_keywords_are_names_and_a_key_may_be_spelt_as_the_map_spells_it(tmp_path):
    costs = 'costs.class.enter = { "mountain pass" = 2, "pass" = "barred if lambda else 3", salt-marsh = 9 }'
    supply = f"{leg('''costs = 'Class', blocked = false''')}\ndefine.lambda = false\n{costs}"
    assert fs.load(scenario_file(tmp_path, supply)).solve("blue").cost("line")[3:7, 0].tolist() == [3, 5, 8, 9]


def test_rules_as_large_as_the_limits_allow():
    define = {"d0": "line", **{f"d{n + 1}": f"woods or d{n}" for n in range(73)}}
    legs = [Leg("line", limit=1), *(Leg(f"l{n}", limit=0, blocked="(" * 98 + "woods" + ")" * 98) for n in range(255))]
    supply = column(Rules(legs, define=define, supplied="d73")).solve("blue")
    assert supply.via[:4] == ("line", "line", None, None) and supply.supplied.sum() == 3


def test_a_scenario_follows_each_change():
    scenario = column(Rules([Leg("line", limit="2 if weather == 'mud' else 4")], weathers=["dry", "mud"]), range=1)
    assert [each.solve("blue").supplied.sum() for each in (scenario, scenario.replace(weather="Mud"))] == [5, 3]
    scenario = scenario.replace(rules=scenario.rules.replace(supplied="cost(line) <= unit.range"))
    longer = scenario.replace(units=scenario.units.replace(range=[3] * 10))
    assert [each.solve("blue").supplied.sum() for each in (scenario, longer)] == [2, 4]
    assert scenario.replace(title="again").solve("blue").supplied.sum() == 2
    with pytest.raises(fs.ScenarioError, match="true is not a number"):
        scenario.replace(units=scenario.units.replace(range=[True] * 10))
    assert pickle.loads(pickle.dumps(longer)) == longer
    assert pickle.loads(pickle.dumps(longer.solve("blue"))).via == longer.solve("blue").via


def test_a_what_if_goes_by_supplied():
    scenario = column(Rules([Leg("line", limit="2 if weather == 'mud' else 4")], weathers=["dry", "mud"]))
    events = [whatif.Event("lose-source", hexes="0100", chance=0.5)]
    scenario = scenario.replace(what_if=whatif.WhatIf(weather={"dry": 1, "mud": 1}, events=events))
    found = whatif.run(scenario, "blue", worlds=4000, seed=1).probability
    np.testing.assert_allclose(found, [0.5] * 3 + [0.25] * 2 + [0] * 5, atol=0.04)
