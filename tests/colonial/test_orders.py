"""Hand-overs, stages, destinations, own dice, and what the command line shows of them."""

import csv
import json
import re
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import colonial
from fastsupply.colonial import Order, Rules, Stores
from tests.colonial.test_feeding import hungry
from tests.colonial.test_reach import COSTS, cheapest
from tests.colonial.test_weeks import FLYING, GRID, HEAVY, LIGHT, odds, stores, to, track, week
from tests.eastfront.strategies import LAYOUTS, random_map

SCOUTS = {"formation": "detachment", "parent": "p"}


def gifts(played):
    return [(entry.day, entry.unit, entry.hex, entry.points) for entry in played.log if "hands" in entry.event]


def test_a_column_hands_over_in_passing_and_its_friend_eats_that_day():
    played = week(("fort", 23), ("a", 20, FLYING | {"carried": 3}), orders=to(26, 20, give_to="FORT", give="3/2"))
    assert (gifts(played), hungry(played)) == ([(2, "a", "0123", Fraction(3, 2))], {"fort": 1})
    assert played.scenario.units.get("carried") == (Fraction(9, 14), Fraction(1, 2))
    assert played.scenario.orders == ()


def test_a_friend_may_come_for_the_supplies_and_pass_them_on():
    orders = [*to(30, 20, give_to="c", give=1), Order(unit="b", give_to="a")]
    played = week(("c", 24), ("a", 20, HEAVY | {"carried": "1/7"}), ("b", 21, {"carried": 2}), orders=orders)
    assert gifts(played) == [(1, "b", "0121", Fraction(13, 7)), (4, "a", "0124", 1)]


def test_a_hand_over_waits_for_a_later_week(tmp_path):
    orders = [Order(unit="a", to="0130", give_to="fort", give=9)]
    after = week(("a", 20, HEAVY | {"carried": 2}), ("fort", 30), orders=orders).scenario
    assert after.orders == (Order(unit="a", to=(30,), give_to="fort", give=9),)
    for name in ("a.toml", "a.npz"):
        fs.save(after, tmp_path / name)
        assert fs.load(tmp_path / name) == after
    assert gifts(colonial.play_week(after)) == [(3, "a", "0130", Fraction(5, 7))]


def test_a_hand_over_that_cannot_happen_brings_a_warning():
    orders = [Order(unit="a", give_to="b")]
    assert "do not meet" in week(("a", 1, {"carried": 1}), ("b", 2), orders=orders).warnings[0]
    assert "carries nothing" in week(("a", 1), ("b", 1), orders=orders).warnings[0]


def test_the_example_relieves_its_fort():
    assert {each.id: each.runs_out for each in colonial.simulate(fs.example("colonial"), runs=2000)}[
        "Fort Marlow"
    ] < 0.01


def test_an_order_sets_the_stages(tmp_path):
    scenario = track(("a", 7), orders=[Order(unit="a", stages=2)], **stores(1, 1))
    fs.save(scenario, tmp_path / "a.toml")
    played = colonial.play_week(fs.load(tmp_path / "a.toml"))
    assert (hungry(played), played.scenario.units.get("stages"), played.scenario.orders) == ({}, (2,), ())
    fewer = week(("a", 7, HEAVY | {"stages": 9}), orders=[Order(unit="a", stages=2)], **stores(0, 0))
    assert fewer.scenario.units.get("stages") == (2,)


@pytest.mark.parametrize("seed", range(24))
def test_a_destination_is_reached_by_a_cheapest_way(seed):
    rng, grid = np.random.default_rng(seed), fs.Grid(7, 9, LAYOUTS[seed % 4], first="0101")
    hexmap, arm = random_map(grid, rng), list(COSTS)[seed % 3]
    hexmap = hexmap.replace(terrain=hexmap.terrain | rng.choice([0, 0, 0, fs.Terrain.ROUGH], grid.shape))
    start, end, *enemies = rng.choice(np.flatnonzero(hexmap.terrain & fs.Terrain.WATER == 0), 8, replace=False).tolist()
    formation = "heavy-march" if arm == "infantry" else "march"
    units = fs.Units(
        ["ours"] + ["theirs"] * 6, [start, *enemies], arm=[arm] + [None] * 6, formation=[formation] + [None] * 6
    )
    tables = {"formations": {arm: {formation: {"movement": 1000}}}}
    scenario = colonial.Scenario(hexmap, units, orders=[Order(unit="0", to=end)], tables=tables)
    best = cheapest(scenario, units.hex, COSTS[arm], {start})[end]
    if best == np.inf:
        try:
            assert "clear of the enemy" in colonial.play_week(scenario).warnings[0]
        except fs.ScenarioError as refusal:
            assert "has no way" in str(refusal)
        return
    way = [grid.index(label) for label in colonial.play_week(scenario).log[0].event.split()[1:]]
    roads, cost = hexmap.hexsides.reshape(-1, 6) & (fs.Hexside.MAIN_ROAD | fs.Hexside.MINOR_ROAD), 0
    for here, there in pairwise(way):
        kind = hexmap.terrain.item(there)
        level = 2 if kind & fs.Terrain.VERY_ROUGH else bool(kind & fs.Terrain.ROUGH)
        cost += COSTS[arm][max(level - bool(roads[here, grid.neighbours(here).tolist().index(there)]), 0)]
    assert (way[0], way[-1], cost) == (start, end, best)


def test_destinations_follow_the_route_and_each_other():
    after = week(("a", 0, HEAVY), orders=[Order(unit="a", route="0101 0102", to="0106 0101 0103")]).scenario
    assert (after.units.hex[0], after.orders) == (5, (Order(unit="a", to=(1, 3)),))
    after = colonial.play_week(after).scenario
    assert (after.units.hex[0], after.orders) == (3, ())


def test_a_march_on_the_enemy_halts_before_him():
    played = week(("a", 0, HEAVY), ("x", 4), orders=[Order(unit="a", to="0104")])
    assert (played.scenario.units.hex[0], played.warnings) == (3, ("a has no way to 0104 that is clear of the enemy",))


@pytest.mark.parametrize(
    ("lake", "roads", "points"),
    [(None, (), 12), (0, (), 12), ("5/2", (), 14.5), ("Barred", (), np.inf), ("barred", [1], 12)],
)
def test_costs_may_charge_or_bar_a_lake_hexside(lake, roads, points, tmp_path):
    scenario = track(
        ("a", 0, HEAVY), roads=roads, tables={} if lake is None else {"costs": {"infantry": {"lake": lake}}}
    )
    sides = scenario.map.hexsides.copy()
    sides[1, 0, 3] |= int(fs.Hexside.LAKE)
    fs.save(scenario.replace(map=scenario.map.replace(hexsides=sides)), tmp_path / "a.toml")
    scenario = fs.load(tmp_path / "a.toml")
    assert scenario.solve("ours").points[[1, 3], 0].tolist() == [4, points]
    if points == np.inf:
        with pytest.raises(fs.ScenarioError, match="0102, which is barred to infantry coming from 0101"):
            scenario.replace(orders=to(3))


def test_fieldcraft_adds_to_morale():
    assert odds(("a", 30, HEAVY | {"morale": 1, "fieldcraft": 2})).stragglers == {0: 1}
    assert odds(("a", 30, HEAVY | {"fieldcraft": -5})).stragglers == {80: 1}


def test_a_detachment_placed_too_far_away_brings_a_warning():
    for row, expected in ((4, ()), (5, ("the detachment 'a' at 0105 is more than 3 days' movement from 'p'",))):
        scenario = track(("a", row, SCOUTS), ("p", 0))
        assert colonial.sheet(scenario, "ours").warnings == colonial.play_week(scenario).warnings == expected


def dice_in(log):
    rolls = [int(each) for each in re.findall(r"\d+", log[0].event.partition("rolls")[2].partition(")")[0])]
    for entry in (entry for entry in log if entry.roll):
        rolls += [entry.roll // 2, entry.roll - entry.roll // 2] if "2d6" in entry.event else [entry.roll]
    return rolls


def test_own_dice_replay_a_week(cli, tmp_path):
    for seed in range(5):
        played = colonial.play_week(fs.example("colonial"), seed=seed)
        assert colonial.play_week(fs.example("colonial"), rolls=np.array(dice_in(played.log))) == played
    run = cli("turn", "example:colonial", "--dice", ",".join(map(str, dice_in(played.log))), "-o", tmp_path / "a.toml")
    assert (fs.load(tmp_path / "a.toml"), "--seed" in run.err) == (played.scenario, False)
    assert "not both" in cli("turn", "example:colonial", "--dice", "1", "--seed", 1).err


def test_the_default_seed_is_printed_and_changes_with_the_week(cli, tmp_path):
    first, again = (cli("turn", "example:colonial", "-o", tmp_path / "a.toml") for _ in range(2))
    seeds = [re.search(r"--seed (\d+)", run.err)[1] for run in (first, cli("turn", tmp_path / "a.toml"))]
    assert first == again and seeds[0] != seeds[1]
    assert cli("turn", "example:colonial", "--seed", seeds[0]).out == first.out


def test_tables_round_and_json_and_csv_are_exact(cli, tmp_path):
    fs.save(track(("a", 0, {"size": "2/3"}), **stores("869/42", 0)), path := tmp_path / "a.toml")
    assert "has 20.02 points left" in cli("turn", path).out
    assert json.loads(cli("turn", path, "--format", "json").out)["log"][-1]["points"] == "841/42"
    assert [*csv.DictReader(cli("turn", path, "--format", "csv").out.splitlines())][-1]["points"] == "841/42"
    for command in (
        ["sheet", path, "--side", "ours"],
        ["compare", path, "a", "--to", "0107", "--formation", "heavy-march"],
    ):
        assert "0.67" in cli(*command).out and "2/3" not in cli(*command).out
        assert all("2/3" in cli(*command, "--format", style).out for style in ("json", "csv"))


def test_long_odds_show_progress(cli, monkeypatch):
    monkeypatch.setattr("fastsupply.cli.progress.BETWEEN_LINES", 0)
    lines = re.findall(r"([\d,]+) of 60,000 runs", cli("odds", "example:colonial", "--runs", 60_000).err)
    assert len(lines) > 1 and lines[-1] == "60,000"


def ordered(*units, **order):
    return week(("a", 1, HEAVY | {"carried": 1}), *units, orders=[Order(unit="a", **order)], **stores(9, 9))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ordered(give=1), "give needs give_to"),
        (lambda: ordered(give_to="a"), "another unit of its side"),
        (lambda: ordered(("x", 2), give_to="x"), "another unit of its side"),
        (lambda: ordered(("b", -1), give_to="b"), "'b' is off the map"),
        (lambda: ordered(("b", 1, SCOUTS), ("p", 1), give_to="b"), "takes no supply"),
        (lambda: ordered(("b", 1, FLYING), give_to="b"), "a flying column, in the field"),
        (
            lambda: track(("a", 1), ("b", 1), orders=[Order(unit="a", give_to="b"), Order(unit="b", give_to="a")]),
            "come back",
        ),
        (
            lambda: week(("a", 7), orders=[Order(unit="a", stages=3)], **stores(0, 1)),
            "cannot have 3 stages: ours is short of 1 transport",
        ),
        (lambda: track(("a", 0), orders=[Order(unit="a", to=3)]), "garrison does not move"),
        (lambda: week(("a", 0, HEAVY), terrain={2: "water"}, orders=[Order(unit="a", to=3)]), "no way from 0100"),
        (
            lambda: colonial.play_week(track(("a", 0, LIGHT), orders=to(2)), rolls=[]),
            r"d100 for 'a' on day 1 \(left-over",
        ),
        (lambda: colonial.play_week(track(("a", 30)), rolls=[1, 7]), r"roll #2 is 7, but it is a d6 for 'a' on day 2"),
        (lambda: colonial.play_week(track(**stores(0, 0, "2d4")), rolls=[4]), "d4 for the allotment of ours"),
        (lambda: colonial.play_week(track(("a", 30)), rolls=[1] * 8), "only 7 are needed"),
    ],
)
def test_bad_orders_and_dice_are_refused(action, message):
    with pytest.raises(fs.ScenarioError, match=message):
        action()


def calls():
    """Each public call, with good arguments, and the names of all that it takes."""
    scenario = track(("a", 0, HEAVY), ("b", 0))
    supply = scenario.solve("ours")
    yield (
        colonial.Scenario,
        {"map": scenario.map, "units": scenario.units},
        ("sources waterless hostile stores orders tables week rules title what_if"),
    )
    yield colonial.sheet, {"scenario": scenario, "side": "ours"}, ""
    yield colonial.compare_march, {"scenario": scenario, "unit": "a", "to": 3}, "formation stay and_back"
    yield colonial.play_week, {"scenario": scenario}, "seed rolls"
    yield colonial.simulate, {"scenario": scenario, "runs": 1}, "days seed"
    yield scenario.solve, {"side": "ours"}, "threads"
    yield supply.days, {"arm": "infantry"}, "formation stages"
    yield supply.explain, {"unit": "a"}, ""
    yield Rules, {}, "line_days stray_days loss_percent trains_pay_artillery_costs"
    yield lambda **keys: scenario.replace(stores={"ours": Stores(**keys)}), {}, "supply transport allotment"
    yield (
        lambda **keys: scenario.replace(orders=[Order(**keys)]),
        {"unit": "a", "give_to": "b"},
        ("route forced formation load stages to give"),
    )


@pytest.mark.parametrize(
    "wrong", [-1, float("nan"), b"\x01", {1}, {1: 2}, [None], np.array(-1), np.zeros((2, 2)), GRID]
)
def test_a_wrong_argument_is_refused_by_every_call(wrong):
    for call, good, others in calls():
        for name in (*good, *others.split()):
            with pytest.raises(fs.ScenarioError):
                call(**good | {name: wrong})
                pytest.fail(f"{name} took {wrong!r}")


@pytest.mark.parametrize("doubtful", [None, 0, 3, 2.5, True, "", "no", (), np.int64(1)])
def test_a_doubtful_argument_works_or_is_refused_in_words(doubtful):
    refused = set()
    for call, good, others in calls():
        for name in (*good, *others.split()):
            try:
                call(**good | {name: doubtful})
            except fs.ScenarioError:
                refused.add(name)
    assert {"scenario", "map", "side", "arm"} <= refused
    assert ("and_back" in refused) == (doubtful not in (0, 1))
