"""Who is fed, from where, and by what transport."""

from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import colonial
from fastsupply.colonial import Order, Stores
from tests.colonial.test_weeks import FLYING, HEAVY, LIGHT, TABLE, odds, stores, to, track, week

FAULTS = Path(__file__).parent / "faults"
WEEKLY_SUPPLY = {(arm, formation): supply for arm, formation, supply, *_ in TABLE}


def hungry(played):
    return Counter(entry.unit for entry in played.log if entry.event == "is out of supply")


def left(played, side="ours"):
    return played.scenario.stores[side].supply


def test_no_point_is_spent_on_a_unit_that_it_cannot_reach():
    scenario = fs.load(FAULTS / "cut-off-unit-eats.toml")
    played = colonial.play_week(scenario)
    assert (hungry(played), left(played, "e"), played.warnings) == ({"Far": 7}, 0, ())
    assert [each.runs_out for each in colonial.simulate(scenario, runs=50)] == [1, 0]
    assert colonial.sheet(scenario, "e").warnings == ()


def test_a_unit_out_of_reach_does_not_keep_another_in_garrison():
    played = week(("far", 30), ("a", 0), orders=to(2, formation="heavy-march"), **stores(1, 3))
    assert hungry(played) == {"far": 7}


def test_only_days_on_the_line_are_set_aside_and_paid_for():
    leaving = week(("a", 4, HEAVY), ("b", 0), orders=to(9, 4), **stores("9/7", 3))
    assert (hungry(leaving), left(leaving)) == ({"a": 5}, 0)
    returning = week(("a", 10, HEAVY), orders=to(2, 10), **stores("4/7", 3))
    assert (hungry(returning), left(returning)) == ({"a": 3}, 0)


def test_days_back_at_base_are_paid_for():
    after = colonial.play_week(fs.load(FAULTS / "free-food.toml")).scenario
    assert (after.stores["e"].supply, after.units.get("carried")) == (9 - Fraction(5, 7), (Fraction(5, 7),))


def test_a_unit_at_base_eats_its_load_rather_than_starve_itself_or_another():
    played = week(("a", 0, {"carried": 2}), ("b", 0), **stores(1, 0))
    assert (hungry(played), played.scenario.units.get("carried")) == ({}, (1, None))


def test_a_part_of_a_day_feeds_nobody_unless_the_stores_make_it_up():
    units = ("a", 30, {"carried": "1/2"}), ("b", 3, {"carried": "1/2"})
    played = week(*units, **stores("1/2", 0))
    assert (hungry(played), left(played)) == ({"a": 4}, 0)
    assert played.scenario.units.get("carried") == (Fraction(1, 14), None)
    assert played.scenario.solve("ours").via == (None, "line")


def test_an_empty_flying_column_keeps_within_three_days_of_the_line():
    scenario = fs.load(FAULTS / "empty-flying-column.toml")
    already_out = scenario.replace(units=scenario.units.replace(formation=["flying-column"]))
    for play in (colonial.play_week, colonial.simulate):
        with pytest.raises(fs.ScenarioError, match=r"26 days' march .* 0 days' food"):
            play(scenario)
        with pytest.raises(fs.ScenarioError, match="'A' cannot march to 3001: it is more than 3 days"):
            play(already_out)
    for slowed, limit in ((False, 12), (True, 10)):
        unit = FLYING | {"carried": "1/7", "slowed": slowed, "stages": 9}
        assert week(("a", 6, unit), orders=to(40, 6), seed=2).scenario.units.hex[0] == limit


def test_a_line_needs_its_transport():
    scenario = fs.load(FAULTS / "line-without-transport.toml")
    played = colonial.play_week(scenario)
    assert (hungry(played), left(played, "e")) == ({"Fort": 7, "Column": 7}, 9)
    assert [name for name in ("Fort", "Column") if f"the line to {name}" in str(played.warnings)] == ["Fort", "Column"]
    assert [each.runs_out for each in colonial.simulate(scenario, runs=50)] == [1, 1]
    assert [each.transport for each in colonial.sheet(scenario, "e").units] == [8, 12]


@pytest.mark.parametrize(
    ("row", "unit", "needed"),
    [
        (13, {"stages": 3}, 2),
        (7, {"stages": 9, "arm": "cavalry", "size": "1/2"}, 1),
        (7, {"stages": 2, "arm": "artillery"}, 1),
        (6, LIGHT, 6),
        (13, HEAVY | {"stages": 3, "carried": "1/7"}, 5 + Fraction(1, 7)),
    ],
)
def test_each_stage_needs_weekly_transport(row, unit, needed):
    assert not hungry(week(("a", row, unit), **stores(9, needed)))
    assert hungry(week(("a", row, unit), **stores(9, needed - Fraction(1, 100))))


def test_transport_goes_only_to_lines_that_it_completes():
    far, near = {"stages": 5}, {"stages": 2}
    played = week(
        ("a", 30, far), ("b", 7, near | {"carried": 1}), ("c", 7, near), ("d", 6), ("e", 7, near), **stores(9, 1)
    )
    assert hungry(played) == {"a": 7, "e": 7}


def test_a_march_is_measured_from_the_line_that_has_transport():
    with pytest.raises(fs.ScenarioError, match="more than 3 days"):
        week(("a", 6, HEAVY | {"stages": 2}), orders=to(10, 6), **stores(9, 3))


def test_odds_roll_the_allotment_in_every_run():
    found = colonial.simulate(track(("a", 0, {"size": 3}), ("b", 0, {"size": 4}), **stores(0, 0, "2d6")), runs=40_000)
    assert [each.runs_out for each in found] == pytest.approx([1 / 36, 15 / 36], abs=0.008)


def test_odds_leave_out_rolls_that_do_not_pay_for_the_orders(cli, tmp_path):
    scenario = track(("a", 0), orders=to(1, formation="heavy-march", load=4), **stores(0, 99, "d6"))
    assert all(colonial.simulate(scenario, runs=500, seed=seed)[0].runs_out == 0 for seed in range(6))
    fs.save(scenario, tmp_path / "a.toml")
    assert "too small for its orders 50.0% of the time" in cli("odds", tmp_path / "a.toml", "--runs", 5).err
    with pytest.raises(fs.ScenarioError, match="short of 1 supply"):
        colonial.simulate(scenario.replace(**stores(0, 99, "d3")))


def test_odds_pay_for_every_week():
    assert [odds(("a", 0), days=days, **stores(2, 0)).runs_out for days in (14, 15)] == [0, 1]
    assert odds(("a", 0, {"size": 2}), days=14, **stores(1, 0, "d2")).runs_out == pytest.approx(1 / 4, abs=0.008)


def test_amounts_too_fine_to_count_exactly_starve_nobody_and_still_save(tmp_path):
    units = ("a", 30, {"size": 1 / 3, "carried": 1 / 3}), ("b", 0, {"size": "1/999983"}), ("c", 0, {"size": 1 / 7})
    played = week(*units, **stores(1000, 0))
    assert (hungry(played), float(left(played))) == ({}, pytest.approx(1000 - 1 / 7 - 1 / 999983, abs=1e-9))
    fs.save(played.scenario, tmp_path / "a.toml")
    assert fs.load(tmp_path / "a.toml") == played.scenario


def random_campaign(rng):
    def pick(*options):
        return options[rng.integers(len(options))]

    units, orders, count = [], [], rng.integers(1, 7)
    for number in range(count):
        arm, formation = pick(*(key for key in WEEKLY_SUPPLY if key[1] != "detachment"))
        name, row = f"u{number}", pick(0, 0, 2, 6, 7, 9, 14)
        unit = {"arm": arm, "formation": formation, "size": pick(1, "1/2", "2/3"), "stages": pick(1, 1, 2, 3)}
        units.append((name, row, unit | {"carried": pick(None, None, "1/20", "3/7", "1/2", 2)}))
        route = []
        for _ in range(0 if formation == "garrison" else pick(0, 1, 2)):
            route += to(pick(0, 3, 7, 9), [row, *route][-1])[0].route[1:]
        order = {"route": route, "forced": pick(False, True), "load": pick(0, 0, "3/2") if not row else 0}
        if number + 1 < count and pick(False, True):
            order |= {"give_to": f"u{rng.integers(number + 1, count)}", "give": pick(None, "1/3")}
        orders.append(Order(unit=name, **order))
    held = Stores(supply=pick(0, "1/2", 2, 5, 30), transport=pick(0, 9, 60, 60), allotment=pick(0, "5/3", "d4"))
    return track(*units, ("x", pick(-1, -1, 5, 8)), orders=orders, stores={"ours": held})


def points_of(scenario):
    return scenario.stores["ours"].supply + sum(each or 0 for each in scenario.units.get("carried"))


@pytest.mark.parametrize("seed", range(4))
def test_points_are_conserved_over_any_week_and_odds_agree(seed):
    rng, weeks = np.random.default_rng(seed), 0
    while weeks < 60:
        scenario = random_campaign(rng)
        for _ in range(3):
            try:
                played = colonial.play_week(scenario, seed=weeks)
            except fs.ScenarioError as refusal:
                assert "cannot" in str(refusal)
                break
            after, short, allotment = played.scenario.units, hungry(played), scenario.stores["ours"].allotment
            received = Fraction(played.log[0].event.split()[2]) if allotment == "d4" else allotment
            rows = zip(after.id[:-1], after.get("arm"), after.get("formation"), after.get("size"), strict=False)
            eaten = sum(WEEKLY_SUPPLY[arm, form] * size * (7 - short[name]) / 7 for name, arm, form, size in rows)
            assert points_of(scenario) + received == points_of(played.scenario) + eaten
            for unit, found in enumerate(colonial.simulate(scenario, runs=1, seed=weeks)):
                assert found.runs_out == bool(short[found.id])
                assert found.stragglers == {after.get("stragglers")[unit] or 0: 1}
            scenario, weeks = played.scenario, weeks + 1
