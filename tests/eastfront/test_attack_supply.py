from itertools import chain, combinations, product

import numpy as np
import pytest
from hypothesis import given, settings

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.eastfront import Attack, AttackSupply, Pool, pool
from tests.eastfront.line import held, line
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import SMALL_SHAPES, scenarios, sides


def spent(scenario):
    return [result.spent for result in eastfront.allocate(scenario).attacks]


def subsets(items):
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def test_every_unit_of_an_attack_needs_a_loc_artillery_included():
    units = ("a", 20), ("guns", 28, {"kind": "artillery"})
    (result,) = eastfront.allocate(line(*units, counters=[("m", 20, 1)], attacks=[Attack("x", ["a", "guns"])])).attacks
    assert (result.supplied, result.spent, result.out_of_reach) == (False, (), ("guns",))
    assert spent(line(*units, counters=[("m", 21, 1)], attacks=[Attack("x", ["a", "guns"])])) == [("m",)]


@pytest.mark.parametrize(
    ("change", "farthest"),
    [
        ({}, 27),
        ({"weather": "mud"}, 25),
        ({"terrain": {21: fs.Terrain.MARSH}}, 25),
        ({"hexsides": {22: fs.Hexside.LAKE}}, 22),
    ],
)
def test_the_loc_has_the_current_limits_and_bars(change, farthest):
    assert np.flatnonzero(eastfront.attack_reach(line(counters=[("m", 20, 1)], **change), "axis")).max() == farthest


def test_the_loc_is_traced_from_the_counter():
    def reaches(counter, unit):
        return eastfront.attack_reach(line(counters=[("m", counter, 1)], terrain={20: fs.Terrain.SWAMP}), "axis")[
            unit, 0
        ]

    assert reaches(20, 22) and not reaches(22, 20)


def test_a_point_serves_any_number_of_units_but_one_attack_and_a_dump_has_two():
    units, attacks = (
        [("a", 20), ("b", 21), ("c", 22), ("d", 23)],
        [Attack("x", ["a", "b"], 3), Attack("y", ["c"], 2), Attack("z", ["d"])],
    )
    assert spent(line(*units, counters=[("m", 20, 1)], attacks=attacks)) == [("m",), (), ()]
    assert spent(line(*units, counters=[("m", 20, 2)], attacks=attacks)) == [("m",), ("m",), ()]


def test_scattered_attackers_need_several_counters():
    scenario = line(("a", 10), ("b", 30), counters=[("m", 8, 1), ("n", 32, 1)], attacks=[Attack("x", ["a", "b"])])
    assert spent(scenario) == [("m", "n")]


def test_spending_removes_a_mobile_counter_and_turns_a_dump_mobile():
    scenario = line(("a", 10), ("b", 30), counters=[("m", 8, 1), ("d", 32, 2)], attacks=[Attack("x", ["a", "b"])])
    after = eastfront.allocate(scenario).scenario
    assert (held(after), after.attacks) == ({"d": (32, 1)}, ())


def test_an_unsupplied_attack_has_penalties():
    scenario = line(("a", 10), ("b", 30), counters=[("m", 8, 1)], attacks=[Attack("x", ["a"]), Attack("y", ["b"])])
    found = [result.effects for result in eastfront.allocate(scenario).attacks]
    assert [(e.die_modifier, e.artillery_support, e.extra_loss_on_starred_results) for e in found] == [
        (0, True, False),
        (2, False, True),
    ]


@pytest.mark.parametrize(
    ("odds", "needless"), [("9:1", True), (12, True), ("18-2", True), ("17:2", False), (None, False)]
)
def test_long_odds_are_advice_and_not_a_rule(odds, needless):
    (result,) = eastfront.allocate(
        line(("a", 10), counters=[("m", 8, 1)], attacks=[Attack("x", ["a"], odds=odds)])
    ).attacks
    assert (result.probably_needless, result.supplied) == (needless, True)


def test_counters_are_not_units_and_serve_their_own_side_only():
    scenario = line(("a", 5), counters=[("s1", 3, 2)], attacks=[Attack("x", ["a"])])
    assert scenario.solve("axis").supplied[0] and spent(scenario) == [()]
    assert not eastfront.attack_reach(line(("s", 21), counters=[("m", 20, 2)]), "axis").any()


def test_taking_the_nearest_counter_first_would_fail():
    attacks = [Attack("x", ["a"]), Attack("y", ["b"])]
    assert spent(line(("a", 20), ("b", 27), counters=[("near", 21, 1), ("far", 13, 1)], attacks=attacks)) == [
        ("far",),
        ("near",),
    ]


def test_one_urgent_attack_outranks_any_number_of_others():
    attacks = [Attack("x", ["a"]), Attack("y", ["b"]), Attack("z", ["c", "d"], priority=2)]
    units = ("a", 10), ("b", 30), ("c", 10), ("d", 30)
    assert spent(line(*units, counters=[("m", 10, 1), ("n", 30, 1)], attacks=attacks)) == [(), (), ("m", "n")]


def reach_of(scenario, counter, limit=None):
    reference = Reference(scenario, counter.side)
    if limit is not None:
        reference.limits["loc"] = limit
    return set(reference._spread("loc", {counter.hex} - reference.closed))


@settings(max_examples=80)
@given(scenarios(SMALL_SHAPES), sides)
def test_the_reach_layer_equals_the_reference(scenario, side):
    hexes = np.random.default_rng(0).integers(scenario.map.grid.size, size=2).tolist()
    scenario = scenario.replace(attack_supply=[AttackSupply(str(n), side, hex, 1) for n, hex in enumerate(hexes)])
    for burnt, limit in ((False, None), (True, 5)):
        expected = set().union(*(reach_of(scenario, counter, limit) for counter in scenario.attack_supply))
        assert set(np.flatnonzero(eastfront.attack_reach(scenario, side, burnt=burnt)).tolist()) == expected


@pytest.mark.parametrize("seed", range(60))
def test_allocation_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    rows = [rng.integers(40, size=rng.integers(1, 3)).tolist() for _ in range(4)]
    units = [(f"u{a}-{n}", row) for a, each in enumerate(rows) for n, row in enumerate(each)]
    counters = [(f"c{n}", int(rng.integers(40)), int(rng.integers(1, 3))) for n in range(4)]
    attacks = [Attack(f"a{a}", [f"u{a}-{n}" for n in range(len(rows[a]))], int(rng.integers(3))) for a in range(4)]

    def serves(chosen, hexes):
        return all(any(abs(row - at) <= 7 for _, at, _ in chosen) for row in hexes)

    def score(plan):
        if any(sum(counter in chosen for chosen in plan) > counter[2] for counter in counters):
            return (-1,)
        supplied = [attack.priority for attack, chosen in zip(attacks, plan, strict=True) if chosen]
        return *(supplied.count(priority) for priority in (2, 1, 0)), -sum(map(len, plan))

    options = [[chosen for chosen in subsets(counters) if not chosen or serves(chosen, hexes)] for hexes in rows]
    plan = [
        tuple(c for c in counters if c[0] in names) for names in spent(line(*units, counters=counters, attacks=attacks))
    ]
    assert all(chosen in allowed for chosen, allowed in zip(plan, options, strict=True))
    assert score(plan) == max(map(score, product(*options)))


def test_many_priorities_are_still_served_strictly_in_order():
    units, attacks = [(f"u{n}", 20) for n in range(45)], [Attack(f"a{n}", [f"u{n}"], n * 7 % 45) for n in range(45)]
    results = eastfront.allocate(line(*units, counters=[(f"c{n}", 20, 2) for n in range(11)], attacks=attacks)).attacks
    assert [result.supplied for result in results] == [attack.priority >= 23 for attack in attacks]


def test_a_burnt_point_supplies_every_friendly_unit_within_five_for_one_turn():
    scenario = line(("a", 15), ("b", 25, {"marker": "out-of-supply"}), ("c", 26), counters=[("d", 20, 2)])
    fed = eastfront.supply_phase(scenario, "axis", burn=["d"]).scenario
    assert (fed.units.get("marker"), held(fed)) == ((None, None, "emergency"), {"d": (20, 1)})
    assert eastfront.supply_phase(fed, "axis").scenario.units.get("marker")[0] == "emergency"


@pytest.mark.parametrize("seed", range(40))
def test_rescue_burns_the_fewest_that_rescue_the_most(seed):
    rng = np.random.default_rng(seed)
    rows, counters = rng.integers(40, size=7).tolist(), [(f"c{n}", int(rng.integers(40)), 1) for n in range(7)]
    scenario = line(*[(f"u{n}", row) for n, row in enumerate(rows)], counters=counters)
    after = eastfront.supply_phase(scenario, "axis", rescue=True).scenario

    def score(chosen):
        return sum(row <= 7 or any(abs(row - at) <= 5 for _, at, _ in chosen) for row in rows), -len(chosen)

    assert (after.units.get("marker").count(None), len(after.attack_supply) - 7) == max(map(score, subsets(counters)))


def test_two_mobile_counters_become_a_dump_and_free_a_counter():
    scenario = line(counters=[("m", 5, 1), ("n", 5, 1)], pools={"axis": Pool(counters=2, allotment=2)})
    assert held(pool.receive(scenario, "axis")) == held(scenario)
    assert held(pool.receive(pool.merge(scenario, "m", "n"), "axis")) == {"m": (5, 2), "axis-supply-1": (0, 1)}


def test_a_mobile_counter_moves_by_itself_or_by_rail():
    scenario = line(counters=[("m", 2, 1)], hexsides=dict.fromkeys(range(20), fs.Hexside.RAIL), converted="0100..0115")
    assert held(pool.move(scenario, "m", "0118")) == {"m": (18, 1)}
    assert held(pool.move(scenario, "m", "0115", by_rail=True)) == {"m": (15, 1)}
    with pytest.raises(fs.ScenarioError, match="no open, usable line runs from 0102 to 0118"):
        pool.move(scenario, "m", "0118", by_rail=True)


def test_a_dump_made_mobile_loses_a_point_and_can_move():
    assert held(pool.move(pool.mobilise(line(counters=[("d", 2, 2)]), "d"), "d", 4)) == {"d": (4, 1)}


def test_an_overrun_counter_is_destroyed_not_captured():
    scenario = line(("s", 20), ("a", 30), counters=[("d", 20, 2), ("m", 21, 1), ("s1", 30, 1)])
    assert held(eastfront.supply_phase(scenario, "axis").scenario) == {"m": (21, 1)}
    assert "m" not in held(pool.lose(scenario, "m"))


def test_what_the_pool_cannot_take_is_lost_and_the_allotment_stays():
    scenario = line(
        counters=[(f"c{n}", 3, 1) for n in range(5)], pools={"axis": Pool(counters=6, allotment=4, entry="0102")}
    )
    phase = eastfront.supply_phase(scenario, "axis")
    assert [(each.kind, each.hex, each.before, each.after) for each in phase.changes] == [
        ("counter", "0102", 0, 1),
        ("allotment", None, 4, 1),
    ]
    emptied = phase.scenario.replace(attack_supply=[])
    assert len(eastfront.supply_phase(emptied, "axis").scenario.attack_supply) == 4


def test_an_overrun_counter_is_off_the_map_when_the_allotment_comes():
    pools = {"axis": Pool(counters=2, allotment=2, entry="0102")}
    scenario = line(("s", 20), counters=[("lost", 20, 2), ("kept", 3, 1)], pools=pools)
    received = pool.receive(scenario, "axis").attack_supply
    assert [counter.id for counter in received] == ["kept", "axis-supply-1"]
    assert received == eastfront.supply_phase(scenario, "axis").scenario.attack_supply


STOCK = line(
    ("a", 10), ("b", -1), ("s", 20), terrain={6: fs.Terrain.WATER},
    counters=[("m", 5, 1), ("n", 4, 1), ("d", 5, 2), ("s1", 5, 1), ("lost", 20, 1), ("pinned", 21, 1)],
)  # fmt: skip


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: pool.merge(STOCK, "m", "n"), "'m' and 'n' cannot merge: they are in different hexes"),
        (lambda: pool.merge(STOCK, "m", "m"), "one counter"),
        (lambda: pool.merge(STOCK, "m", "d"), "a dump holds no more"),
        (lambda: pool.merge(STOCK, "m", "s1"), "different sides"),
        (lambda: pool.mobilise(STOCK, "m"), "'m' is mobile already"),
        (lambda: pool.move(STOCK, "d", 4), "'d' is a dump, which cannot move"),
        (lambda: pool.move(STOCK, "m", 6), "0106 is water"),
        (lambda: pool.move(STOCK, "m", 20), "enemy unit 's' is in 0120"),
        (lambda: pool.move(STOCK, "lost", 4), "overrun by 's'"),
        (lambda: pool.spend(STOCK, ["m", "m"]), "no point left"),
        (lambda: pool.lose(STOCK, "q"), "unknown counter 'q'"),
        (lambda: pool.receive(STOCK, "axis"), r"no \[pools.axis\]"),
        (lambda: eastfront.supply_phase(STOCK, "axis", burn=["s1"]), "'s1' is soviet"),
        (lambda: eastfront.supply_phase(STOCK, "axis", burn=["pinned"]), "its hex is closed"),
        (lambda: STOCK.replace(attacks=[Attack("x", ["z"])]), r"attacks #1 \('x'\): unknown unit 'z'"),
        (lambda: STOCK.replace(attacks=[Attack("x", ["a", "s"])]), "'s' is soviet, an enemy of this axis attack"),
        (lambda: STOCK.replace(attacks=[Attack("x", ["a"]), Attack("y", ["a"])]), "'a' is already in attack 'x'"),
        (lambda: STOCK.replace(attacks=[Attack("x", [])]), "at least one unit"),
        (lambda: STOCK.replace(attacks=[Attack("x", ["a"], odds="high")]), "odds must be"),
        (lambda: eastfront.allocate(STOCK.replace(attacks=[Attack("x", ["b"])])), "'b' is off the map"),
        (lambda: line(counters=[("big", 1, 3)]), r"\('big'\): points must be from 1 to 2, not 3"),
        (lambda: line(counters=[("m", 1, 1), ("m", 2, 1)]), "duplicate id 'm'"),
        (lambda: STOCK.replace(pools={"axis": Pool(counters=4)}), "5 counters are on the map, and the limit is 4"),
    ],
)
def test_illegal_things_are_refused_by_name(action, message):
    with pytest.raises(fs.ScenarioError, match=message):
        action()


@pytest.mark.parametrize("seed", range(6))
def test_points_are_conserved_over_a_random_game(seed):
    rng = np.random.default_rng(seed)
    scenario = eastfront.generate(14, 30, seed=seed).replace(
        pools={side: Pool(counters=5, allotment=2) for side in ("axis", "soviet")}
    )
    balance, flows = 0, set()
    for turn in range(24):
        side, units = scenario.sides[turn % 2], scenario.units
        phase = eastfront.supply_phase(scenario, side, rescue=bool(rng.integers(2)))
        balance += sum(each.after - each.before for each in phase.changes if each.kind == "counter")
        flows |= {each.note for each in phase.changes}
        scenario, own = phase.scenario, np.flatnonzero(units.side == side)
        for counter in [each for each in scenario.attack_supply if each.side == side]:
            partner = scenario.attack_supply[rng.integers(len(scenario.attack_supply))]
            try:
                if rng.random() < 0.2:
                    scenario, balance = pool.mobilise(scenario, counter.id), balance - 1
                scenario = pool.move(scenario, counter.id, int(rng.choice([partner.hex, units.hex[rng.choice(own)]])))
                scenario = pool.merge(scenario, partner.id, counter.id)
            except fs.ScenarioError:
                continue
        allocation = eastfront.allocate(scenario.replace(attacks=[Attack("x", [units.id[rng.choice(own)]])]))
        scenario, balance = allocation.scenario, balance - len(allocation.attacks[0].spent)
        hexes = units.hex.copy()
        hexes[rng.choice(own)] = rng.choice([each.hex for each in scenario.attack_supply] or [0])
        scenario = scenario.replace(units=scenario.units.replace(hex=hexes))
        assert sum(counter.points for counter in scenario.attack_supply) == balance
    assert {"received", "overrun"} <= flows


def test_a_counter_is_found_in_any_letter_case_unless_that_could_be_two():
    game = line(counters=[("Ab", 1, 1), ("aB", 2, 1), ("Cd", 3, 1)])
    assert [counter.id for counter in pool.lose(game, "cd").attack_supply] == ["Ab", "aB"]
    assert [counter.id for counter in pool.lose(game, "aB").attack_supply] == ["Ab", "Cd"]
    with pytest.raises(fs.ScenarioError, match="could be 'Ab' or 'aB'"):
        pool.lose(game, "ab")
