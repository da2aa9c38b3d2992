"""What lasts from one week to the next: sorties, idle transport, detachments left behind, and long odds."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import colonial
from fastsupply.colonial import Order, Rules, Stores
from tests.colonial.test_feeding import FAULTS, hungry, random_campaign
from tests.colonial.test_orders import SCOUTS
from tests.colonial.test_weeks import FLYING, HEAVY, LIGHT, WET, stores, to, track, week


def after_weeks(scenario, count):
    for _ in range(count):
        scenario = colonial.play_week(scenario).scenario
    return scenario


def as_turns(scenario, weeks):
    """The slow reference for odds: each unit's day of arrival, and those that went hungry, by playing week after week."""
    arrivals, starved = {}, set()
    for number in range(weeks):
        played = colonial.play_week(scenario)
        scenario = played.scenario
        marching = {order.unit for order in scenario.orders if order.route or order.to}
        for entry in played.log:
            if entry.event.startswith("marches") and entry.unit not in marching:
                arrivals[entry.unit] = 7 * number + entry.day
        starved |= set(hungry(played))
    return arrivals, starved


def test_odds_see_the_enemy_leave():
    scenario = fs.load(FAULTS / "odds-past-a-week.toml")
    assert colonial.simulate(scenario, runs=20, days=21)[0].arrival == {11: 1}
    assert as_turns(scenario, 2)[0]["Foot"] == 11


def campaign_without_dice(rng):
    """Heavy infantry on open ground has no left-over movement, and with high morale nobody falls out."""
    grid, sides = fs.Grid(14, 2, "odd-q", first="0101"), ["ours"] * 4 + ["theirs"] * 3
    units = fs.Units(
        sides,
        [0, *rng.integers(grid.size, size=6)],
        formation=["heavy-march"] * 7,
        morale=[5] * 7,
        stages=rng.integers(2, 4, 7).tolist(),
        carried=[[None, "3/7", 1, 2][each] for each in rng.integers(4, size=7)],
    )
    orders = [
        Order(unit=name, to=rng.integers(grid.size, size=2).tolist(), give_to="2" if name == "1" else None)
        for name in units.id
        if rng.random() < 0.7
    ]
    held = Stores(supply=int(rng.choice([3, 40])), transport=int(rng.choice([15, 18, 99])), allotment=2)
    hexmap = fs.Map(grid, np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int))
    return colonial.Scenario(hexmap, units, sources={"ours": "0101"}, stores={"ours": held}, orders=orders)


@pytest.mark.parametrize("seed", range(3))
def test_long_odds_equal_turn_after_turn(seed):
    rng, compared = np.random.default_rng(seed), 0
    while compared < 12:
        scenario = campaign_without_dice(rng)
        try:
            expected = as_turns(scenario, 4)
        except fs.ScenarioError:  # some week's orders would need amending
            continue
        found = colonial.simulate(scenario, runs=3, days=28)
        arrivals = {each.id: day for each in found for day in each.arrival if day}
        assert (arrivals, {each.id for each in found if each.runs_out}) == expected
        compared += 1


def test_each_run_meets_the_enemy_where_its_own_dice_left_him():
    """He gains 7 hexes in a week, and 7 more on even chances. Half the time, that clears the way as far as 0118."""
    orders = [Order(unit="a", to="0118"), Order(unit="x", to="0150")]
    quick = {"formations": {"infantry": {"heavy-march": {"movement": 48}}}}
    scenario = track(("a", 7, HEAVY | {"carried": 9}), ("x", 8, LIGHT), orders=orders, tables=quick)
    found = colonial.simulate(scenario, runs=20_000, days=21)[0]
    assert found.arrival == pytest.approx({8: 1 / 2, 15: 1 / 2}, abs=0.015)


def test_solve_says_who_goes_unfed(cli):
    path = FAULTS / "no-stores.toml"
    supply = fs.load(path).solve("empire")
    assert (supply.via, supply.unfed) == (("line",), ("no transport",))
    assert "goes unfed" in str(supply.explain("Foot")) and "no transport" in cli("solve", path).out
    units = ("a", 0), ("b", 3), ("c", 0), ("laden", 3, {"carried": 1}), ("far", 30)
    found = track(*units, **stores(0, 0, "d2")).solve("ours").unfed
    assert found == (None, "no points on a low roll", "no points", None, None)
    assert track(*units).solve("ours").unfed == (None,) * 5


@pytest.mark.parametrize("seed", range(60))
def test_the_unfed_are_those_in_supply_that_a_week_without_orders_leaves_hungry(seed):
    scenario = random_campaign(np.random.default_rng(seed))
    held = scenario.stores["ours"]
    scenario = scenario.replace(orders=(), **stores(held.supply, held.transport))
    supply, days = scenario.solve("ours"), hungry(colonial.play_week(scenario))
    for name, via, unfed, force in zip(scenario.units.id, supply.via, supply.unfed, scenario.forces, strict=True):
        assert bool(unfed) == (bool(via) and not force.stocked and days[name] > 0)


def test_a_detachment_that_was_left_behind_may_always_move_closer():
    assert after_weeks(fs.load(FAULTS / "detachment-rejoins.toml"), 2).units.hex.tolist() == [1, 1]
    assert week(("a", 20, SCOUTS), ("p", 0), orders=to(15, 20)).scenario.units.hex[0] == 15
    assert week(("a", 20, SCOUTS), ("p", 0, HEAVY), orders=to(3, 0, "p")).scenario.units.hex[1] == 3
    assert week(("a", 20, SCOUTS), ("p", 0), ("x", 14), orders=to(1, 20)).scenario.units.hex[0] == 15
    with pytest.raises(fs.ScenarioError, match="would end its route more than 3 days"):
        week(("a", 20, SCOUTS), ("p", 0), orders=to(21, 20))


def sortie(destinations, load, *others, **order):
    orders = [Order(unit="a", formation="flying-column", load=load, to=destinations, **order)]
    return week(("a", 0, {"morale": 5}), *others, orders=orders)


def test_a_flying_column_needs_food_until_it_is_back():
    scenario = fs.load(FAULTS / "column-starves.toml")
    for play in (colonial.play_week, colonial.simulate):
        with pytest.raises(fs.ScenarioError, match=r"20 days' march .* 7 days' food"):
            play(scenario)
    assert sortie("0107 0100", 1).scenario.units.hex[0] == 0
    assert not hungry(sortie("0108 0100", 1, forced=True))
    assert not hungry(sortie("0107 0100", 2, ("fort", 7, {"carried": 1}), give_to="fort", give=1))


@pytest.mark.parametrize(
    ("destinations", "load", "order", "figures"),
    [
        ("0108 0100", 1, {}, "8 days' march .* 7 days' food"),
        ("0108", 1, {}, "8 days' march .* 7 days' food"),
        ("0107 0100", 2, {"give_to": "fort", "give": "8/7"}, "7 days' march .* 6 days' food besides"),
        ("0107 0100", 9, {"give_to": "fort"}, "7 days' march .* 3 days' food besides"),
    ],
)
def test_the_way_home_and_what_is_handed_over_both_count(destinations, load, order, figures):
    with pytest.raises(fs.ScenarioError, match=figures):
        sortie(destinations, load, ("fort", 7), **order)


def test_a_flying_column_that_is_out_already_may_still_march_home():
    played = week(("a", 10, FLYING | {"carried": "2/7", "morale": 5}), orders=to(0, 10))
    assert "5 days' march" in played.warnings[0] and "2 days' food" in played.warnings[0]
    assert played.scenario.units.hex[0] < 10


def test_a_flying_column_stops_at_a_base_to_rest():
    after = after_weeks(fs.load(FAULTS / "column-skips-rest.toml"), 1)
    assert (after.units.hex[0], after.units.get("rest"), after.orders) == (0, (1,), (Order(unit="u0", to=(4,)),))
    assert after_weeks(after, 1).units.hex[0] == 4
    out_and_in = sortie("0101 0100 0103 0100", 1).scenario.units
    assert (out_and_in.hex[0], out_and_in.get("rest")) == (0, (1,))


def test_idle_transport_stays_with_its_unit(tmp_path):
    scenario = after_weeks(fs.load(FAULTS / "animals-return.toml"), 3)
    for name in ("a.toml", "a.npz"):
        fs.save(scenario, tmp_path / name)
        assert fs.load(tmp_path / name) == scenario
    assert (scenario.units.hex[0], scenario.units.get("load_transport")[0]) == (21, 6)
    assert colonial.sheet(scenario, "a").total.transport == 8
    with pytest.raises(fs.ScenarioError, match="short of 3 transport"):
        colonial.play_week(scenario.replace(orders=[Order(unit="u1", formation="heavy-march")]))
    in_garrison = after_weeks(scenario.replace(orders=[Order(unit="u0", formation="garrison")]), 1)
    assert colonial.sheet(in_garrison, "a").total.transport == 6


@pytest.mark.parametrize(
    ("destinations", "kept"), [("0103", 5), ("0100", None), ("0100 0103", Fraction(13, 7)), ("0101", 5)]
)
def test_idle_transport_is_given_up_at_a_base_even_in_passing(destinations, kept):
    unit = HEAVY | {"carried": 2, "load_transport": 5}
    after = week(("a", 2, unit), orders=[Order(unit="a", to=destinations)]).scenario
    assert after.units.get("load_transport") == (kept,)


def test_transport_that_carried_a_gift_stays_with_the_giver():
    after = week(("a", 3, HEAVY | {"carried": 4}), ("b", 3), orders=[Order(unit="a", give_to="b")]).scenario
    assert after.units.get("load_transport") == (4, None)


def test_straggling_in_hostile_country_needs_a_chance_of_loss(tmp_path):
    scenario = track(("a", 30, HEAVY | {"morale": -5}), hostile="0130")
    for play in (colonial.play_week, colonial.simulate, lambda each: colonial.play_week(each, rolls=[1, 50])):
        with pytest.raises(fs.ScenarioError, match=r"'a' has stragglers in hostile country at 0130.*loss_percent"):
            play(scenario)
    fs.save(scenario.replace(rules=Rules(loss_percent=0)), tmp_path / "a.toml")
    assert after_weeks(fs.load(tmp_path / "a.toml"), 1).units.get("stragglers") == (560,)
    steady = track(("a", 30, HEAVY), hostile="0130")
    assert colonial.play_week(steady, rolls=[6] * 7).scenario.week == 2
    with pytest.raises(fs.ScenarioError, match="too few"):
        colonial.play_week(steady, rolls=[6])


def test_no_straggler_rejoins_in_a_waterless_hex():
    played = week(("a", 0, HEAVY | {"stragglers": 400, "morale": 5}), **WET)
    assert played.scenario.units.get("stragglers") == (400,)
    assert Counter(entry.event for entry in played.log) == {"straggler roll: none fall out": 7}


@pytest.mark.parametrize("destination", [(), "0100", "0111"])
@pytest.mark.parametrize(("carried", "food"), [(0, "0 days"), ("1/14", "0 days"), ("2/7", "2 days")])
def test_a_unit_that_becomes_a_flying_column_in_the_field_needs_food_until_it_is_back(destination, carried, food):
    orders = [Order(unit="a", formation="flying-column", to=destination)]
    with pytest.raises(fs.ScenarioError, match=f"cannot set out .* days' march .* {food}' food"):
        week(("a", 10, HEAVY | {"carried": carried}), orders=orders)
    played = week(("a", 10, HEAVY | {"carried": 1}), orders=orders)
    assert played.scenario.units.get("formation") == ("flying-column",)


def test_a_hand_over_at_the_end_of_the_route_leaves_food_for_the_way_home():
    with pytest.raises(fs.ScenarioError, match=r"7 days' march .* 3 days' food besides"):
        sortie("0107", 9, ("fort", 7), give_to="fort")
