"""Declining supply, the direction of the trace, and choices made with too little time."""

import json
from collections import Counter

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.eastfront import Attack, AttackSupply
from tests.eastfront.line import held, line
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import random_scenario


def test_an_attack_may_decline_supply_and_leave_the_point():
    proud, other = Attack("x", ["a"], priority=9, declines_supply=True), Attack("y", ["b"])
    scenario = line(("a", 20), ("b", 21), counters=[("m", 20, 1)], attacks=[proud, other])
    found = [(each.declined, each.spent, each.effects.die_modifier) for each in eastfront.allocate(scenario).attacks]
    assert found == [(True, (), 2), (False, ("m",), 0)]
    assert held(eastfront.allocate(scenario.replace(attacks=[proud])).scenario) == {"m": (20, 1)}


def test_declining_on_the_command_line(cli):
    found = json.loads(cli("attack", "example:pocket", "--decline", "south", "--format", "json").out)
    assert [(row["id"], row["supplied"]) for row in found["attacks"][:2]] == [("West", True), ("South", False)]
    assert (found["attacks"][1]["notes"], found["proven"]) == (["declines supply"], True)
    assert "--decline: unknown attack 'Suth'" in cli("attack", "example:pocket", "--decline", "Suth").err


@pytest.mark.parametrize(("to_counter", "expected"), [(False, [False, True]), (True, [True, False])])
def test_the_direction_of_the_trace_decides_a_swamp(to_counter, expected):
    scenario = line(
        ("a", 10), ("b", 31), terrain=dict.fromkeys([10, 30], fs.Terrain.SWAMP), counters=[("m", 9, 1), ("n", 30, 1)],
        attacks=[Attack("x", ["a"]), Attack("y", ["b"])], rules=eastfront.Rules(attacks_trace_to_counter=to_counter),
    )  # fmt: skip
    assert [each.supplied for each in eastfront.allocate(scenario).attacks] == expected
    assert eastfront.attack_reach(scenario, "axis", burnt=True)[[10, 31], 0].tolist() == [False, True]


@pytest.mark.parametrize("to_counter", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_a_counter_is_spent_only_where_the_reference_finds_a_loc(seed, to_counter):
    scenario, rng = random_scenario([(12, 12), (5, 40), (40, 5)][seed % 3], seed), np.random.default_rng(seed)
    units, reference = scenario.units, Reference(scenario, "axis")
    attackers = np.flatnonzero((units.side == "axis") & (units.hex >= 0)).tolist()
    sites = rng.integers(scenario.map.grid.size, size=8).tolist()
    scenario = scenario.replace(
        attack_supply=[AttackSupply(str(number), "axis", hex, 2) for number, hex in enumerate(sites)],
        attacks=[Attack(str(unit), [unit]) for unit in attackers],
        rules=scenario.rules.replace(attacks_trace_to_counter=to_counter),
    )

    def linked(site, hex):
        start, end = (hex, site) if to_counter else (site, hex)
        return end in reference._spread("loc", {start} - reference.closed)

    for unit, result in zip(attackers, eastfront.allocate(scenario).attacks, strict=True):
        serving = {str(number) for number, site in enumerate(sites) if linked(site, units.hex[unit])}
        assert bool(result.out_of_reach) != bool(serving)
        assert set(result.spent) <= serving


def crowd(rows, columns, counters, units, seed=0):
    """Open ground with no source."""
    rng, grid = np.random.default_rng(seed), fs.Grid(rows, columns, "odd-q")
    places = rng.integers(grid.size, size=counters).tolist()
    return eastfront.Scenario(
        fs.Map(grid, np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int)),
        fs.Units(["axis"] * units, rng.integers(grid.size, size=units)),
        attack_supply=[AttackSupply(f"c{n}", "axis", hex, int(rng.integers(1, 3))) for n, hex in enumerate(places)],
    )


def within(scenario, counters, hexes, limit):
    """Bool [counters, hexes]."""
    places = held(scenario)
    return scenario.map.grid.distance(np.array([places[name][0] for name in counters], int)[:, None], hexes) <= limit


@pytest.mark.parametrize("time_limit", [0, 0.4])
def test_a_rescue_that_is_out_of_time_still_feeds_all_with_no_point_to_spare(time_limit):
    scenario = crowd(60, 80, 600, 2400)
    phase = eastfront.supply_phase(scenario, "axis", rescue=True, time_limit=time_limit)
    burnt = within(scenario, [each.id for each in phase.changes if each.kind == "counter"], scenario.units.hex, 5)
    assert not phase.proven
    assert (burnt.any(axis=0) == within(scenario, held(scenario), scenario.units.hex, 5).any(axis=0)).all()
    assert (burnt & (burnt.sum(axis=0) == 1)).any(axis=1).all()
    assert len(burnt) < 95


@pytest.mark.parametrize("seed", range(12))
def test_a_rescue_on_open_ground_burns_the_fewest(seed):
    scenario = crowd(16, 16, 12, 80, seed)
    covers = within(scenario, held(scenario), scenario.units.hex, 5)
    choices = np.arange(2**12)[:, None] >> np.arange(12) & 1
    enough = ((choices @ covers > 0) == covers.any(axis=0)).all(axis=1)
    phase = eastfront.supply_phase(scenario, "axis", rescue=True)
    assert phase.proven
    assert len(phase.scenario.this_turn["axis"].fed) == covers.any(axis=0).sum()
    assert sum(each.kind == "counter" for each in phase.changes) == choices[enough].sum(axis=1).min()


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_an_allocation_with_no_time_is_legal(seed, size):
    scenario = crowd(25, 25, 20, 60, seed)
    attacks = [Attack(f"a{n}", range(n, n + size), n * 7 % 5) for n in range(0, 60, size)]
    scenario = scenario.replace(attacks=attacks)
    hasty = eastfront.allocate(scenario, time_limit=0).attacks
    used = Counter(name for result in hasty for name in result.spent)
    assert used and all(times <= held(scenario)[name][1] for name, times in used.items())
    for attack, result in zip(attacks, hasty, strict=True):
        assert within(scenario, result.spent, scenario.units.hex[attack.units], 7).any(axis=0).all() == result.supplied
    if size == 1:  # then it is a matching, for which the greedy way is exact
        best = eastfront.allocate(scenario).attacks
        served = [
            sorted(a.priority for a, r in zip(attacks, each, strict=True) if r.supplied) for each in (hasty, best)
        ]
        assert served[0] == served[1]


def test_the_command_line_says_what_is_not_proven(cli, tmp_path):
    game = tmp_path / "game.npz"
    fs.save(crowd(30, 30, 60, 300).replace(attacks=[Attack(f"a{n}", [n, n + 1]) for n in range(0, 300, 2)]), game)
    for command in (["turn", game, "--side", "axis", "--rescue"], ["attack", game]):
        run = cli(*command, "--time-limit", "0", "--format", "json")
        assert (run.code, json.loads(run.out)["proven"], "not proven best" in run.err) == (0, False, True)
        assert "from 0 to 86,400 seconds" in cli(*command, "--time-limit", "nan").err
    assert "not proven" not in cli("attack", "example:pocket").err
