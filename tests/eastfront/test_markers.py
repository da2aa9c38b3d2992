from dataclasses import replace

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from tests.eastfront.line import line

OUT, EMERGENCY = {"marker": "out-of-supply"}, {"marker": "emergency"}


def markers_after(scenario, side="axis"):
    return eastfront.supply_phase(scenario, side).scenario.units.get("marker")


def effects(*units, **arguments):
    return eastfront.unit_effects(line(*units, **arguments))


def test_a_unit_that_traces_loses_its_marker():
    assert markers_after(line(("a", 3, OUT), ("b", 7, EMERGENCY), ("c", 1))) == (None, None, None)


def test_a_unit_that_fails_goes_one_step_down():
    scenario = line(("a", 8), ("b", 9, EMERGENCY), ("c", 10, OUT))
    assert markers_after(scenario) == ("emergency", "out-of-supply", "out-of-supply")
    changes = eastfront.supply_phase(scenario, "axis").changes
    assert [(each.id, each.hex, each.before, each.after) for each in changes] == [
        ("a", "0108", None, "emergency"),
        ("b", "0109", "emergency", "out-of-supply"),
    ]


def test_the_other_side_and_units_off_the_map_are_left_alone():
    assert markers_after(line(("s", 20), ("s2", 38, OUT), ("a", -1), ("b", -1, EMERGENCY))) == (
        None,
        OUT["marker"],
        None,
        "emergency",
    )


def test_a_marker_does_not_change_whether_a_unit_traces():
    assert line(("a", 3, OUT), ("b", 9)).solve("axis").supplied.tolist() == [True, False]


def test_an_emergency_unit_still_counts_as_supplied():
    plain, marked = effects(("a", 9, {"movement": 5}), ("b", 9, EMERGENCY | {"movement": 5}))
    assert replace(marked, id="a", marker=None) == plain
    assert (marked.counts_as_supplied, marked.movement, marked.phrases()) == (True, 5, [])


def test_strongpoints_are_marked_and_then_removed():
    scenario = line(strongpoints={"soviet": "0120 0135", "axis": "0115"}, emergency_strongpoints={"soviet": "0135"})
    first = eastfront.supply_phase(scenario, "soviet")
    assert np.flatnonzero(first.scenario.emergency_strongpoints["soviet"]).tolist() == [20]
    assert [(each.hex, each.after) for each in first.changes] == [("0120", "emergency"), ("0135", None)]
    second = eastfront.supply_phase(first.scenario, "soviet").scenario
    assert second == line(strongpoints={"soviet": "0135", "axis": "0115"})


def test_a_marker_with_no_strongpoint_is_refused():
    with pytest.raises(fs.ScenarioError, match="no strongpoint in 0121"):
        line(strongpoints={"soviet": "0120"}, emergency_strongpoints={"soviet": "0121"})


def test_out_of_supply_costs_two_movement_points_but_never_below_zero_and_never_for_cavalry():
    units = [
        ("a", 9, OUT | {"movement": 5}),
        ("b", 9, OUT | {"movement": 1}),
        ("c", 9, OUT | {"movement": 6, "kind": "Cavalry"}),
    ]
    assert [(each.movement, each.movement_loss) for each in effects(*units, ("d", 9, OUT))] == [
        (3, 2),
        (0, 2),
        (6, 0),
        (None, 2),
    ]


def test_an_out_of_supply_unit_cannot_react_infiltrate_or_overrun():
    found = effects(("a", 9, OUT | {"kind": "cavalry"}), ("b", 9))
    assert [(each.may_react, each.may_infiltrate, each.may_overrun) for each in found] == [(False,) * 3, (True,) * 3]


def test_out_of_supply_artillery_fires_only_in_a_supplied_attack():
    units = ("a", 9, OUT | {"kind": "artillery"}), ("b", 9, {"kind": "artillery"}), ("c", 9, OUT)
    found = [(each.may_fire_in_defence, each.fires_only_with_attack_supply) for each in effects(*units)]
    assert found == [(False, True), (True, False), (True, False)]
    assert eastfront.attack_effects(line(*units), ["a", "c"], True).silent_artillery == ()
    assert eastfront.attack_effects(line(*units), ["a", "c"], False).silent_artillery == ("a",)


def test_a_defending_stack_gives_minus_one_once():
    scenario = line(("a", 9, OUT), ("b", 9, OUT), ("c", 9), ("d", 11, EMERGENCY), ("e", -1, OUT), ("s", 20, OUT))
    assert eastfront.defence_modifiers(scenario, "axis").ravel().tolist() == [0] * 9 + [-1] + [0] * 30


def test_an_out_of_supply_unit_denies_its_mobile_division_the_integrity_bonus():
    scenario = line(
        ("tanks", 9, {"kind": "panzer", "division": "7 Pz"}),
        ("guns", 9, OUT | {"kind": "artillery", "division": "7 Pz"}),
        ("foot", 9, OUT | {"division": "5 Inf"}),
        ("soviet", 20, OUT | {"kind": "motorized", "division": "1 Mot"}),
    )

    def denied(units, supplied=False):
        return eastfront.attack_effects(scenario, units, supplied).no_integrity_bonus

    assert denied(["tanks", "guns", "foot"]) == ("7 Pz",)
    assert denied(["tanks", "guns"], supplied=True) == denied(["tanks", "foot"]) == denied(["soviet"]) == ()


def test_a_marked_soviet_unit_in_an_enemy_zone_takes_a_surrender_modifier():
    units = [("s1", 11, EMERGENCY), ("s2", 9, OUT), ("s3", 11), ("s4", 12, OUT), ("s5", -1, OUT), ("a", 10, OUT)]
    assert [each.surrender_modifier_applies for each in effects(*units)] == [True, True] + [False] * 4
    assert not effects(*units, hexsides={10: fs.Hexside.MAJOR_RIVER})[0].surrender_modifier_applies
    assert not effects(*units[:5], ("a", 10, {"zoc": False}))[0].surrender_modifier_applies


def test_the_marker_step_on_arrays():
    supplied = np.array([[True] * 3, [False] * 3])
    assert eastfront.advance_markers([0, 1, 2], supplied).tolist() == [[0, 0, 0], [1, 2, 2]]
    assert eastfront.advance_markers([0, 1, 2], supplied, where=[False, True, False]).tolist() == [[0, 0, 2], [0, 2, 2]]
    assert eastfront.marker_codes(line(("a", 1), ("b", 1, EMERGENCY), ("c", 1, OUT))).tolist() == [0, 1, 2]
    for markers, flags in (([3], [True]), ([0.0], [True]), ([0], [1]), ([0, 0], [True] * 3)):
        with pytest.raises(fs.ScenarioError):
            eastfront.advance_markers(markers, flags)


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"marker": "emergancy"}, "unit 'a': unknown marker 'emergancy'; did you mean 'emergency'"),
        ({"kind": "cavalier"}, "did you mean 'cavalry'"),
        ({"movement": -1}, "movement must be from 0"),
        ({"markr": "emergency"}, "did you mean 'marker'"),
    ],
)
def test_bad_properties(properties, message):
    with pytest.raises(fs.ScenarioError, match=message):
        line(("a", 1, properties))
