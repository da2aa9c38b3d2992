"""The best way to spend attack supply on the declared attacks."""

from dataclasses import dataclass

import numpy as np

from fastsupply.eastfront import pool
from fastsupply.eastfront.counters import Attack, AttackSupply, ratio
from fastsupply.eastfront.effects import AttackEffects, attack_effects
from fastsupply.eastfront.reach import CounterReach
from fastsupply.eastfront.scenario import Scenario
from fastsupply.engine.optimise import Programme
from fastsupply.errors import ScenarioError, instance

OVERWHELMING_ODDS = 9


@dataclass(frozen=True, kw_only=True)
class AttackResult:
    """`out_of_reach` are the units that no counter reaches. If there are none, an unsupplied attack lacked points."""

    id: str
    supplied: bool
    spent: tuple[str, ...]
    out_of_reach: tuple[str, ...]
    probably_needless: bool
    effects: AttackEffects


@dataclass(frozen=True)
class Allocation:
    """`scenario` is the next one: the points are spent, and the attacks, being made, are gone."""

    attacks: tuple[AttackResult, ...]
    scenario: Scenario


def _best_spending(attacks: list[Attack], counters: list[AttackSupply], covers: list[np.ndarray]) -> list[list[int]]:
    """The counters spent on each attack. `covers[a]` is bool [counters, units of attack a]."""
    programme, spendings = Programme(), []
    priorities: dict[int, dict] = {priority: {} for priority in sorted({each.priority for each in attacks})[::-1]}
    for number, (attack, cover) in enumerate(zip(attacks, covers, strict=True)):
        if cover.any(axis=0).all():
            priorities[attack.priority][programme.variable(number)] = 1
            spendings += [(number, counter) for counter in np.flatnonzero(cover.any(axis=1)).tolist()]
            for reaching in {tuple(np.flatnonzero(column).tolist()) for column in cover.T}:
                programme.require({(number, counter): 1 for counter in reaching} | {number: -1}, least=0)
    by_counter: dict[int, dict] = {}
    for spending in spendings:
        by_counter.setdefault(spending[1], {})[programme.variable(spending)] = 1
    for counter, uses in by_counter.items():
        programme.require(uses, most=counters[counter].points)
    values = programme.maximise([*priorities.values(), dict.fromkeys(spendings, -1)])
    spent: list[list[int]] = [[] for _ in attacks]
    for number, counter in filter(values.get, spendings):
        spent[number].append(counter)
    return spent


def _allocate_side(scenario: Scenario, side: str, attacks: list[Attack]) -> list[AttackResult]:
    units, counters = scenario.units, [counter for counter in scenario.attack_supply if counter.side == side]
    hexes = np.array([units.hex[units.index(name)] for attack in attacks for name in attack.units])
    for attack in attacks:
        for name in (name for name in attack.units if units.hex[units.index(name)] < 0):
            raise ScenarioError(f"attack {attack.id!r}: {name!r} is off the map")
    ends = np.cumsum([len(attack.units) for attack in attacks])
    covers = np.split(CounterReach(scenario, side).covers(counters, hexes), ends[:-1], axis=1)
    return [
        AttackResult(
            id=attack.id,
            supplied=bool(spent),
            spent=tuple(counters[counter].id for counter in spent),
            out_of_reach=tuple(attack.units[place] for place in np.flatnonzero(~cover.any(axis=0))),
            probably_needless=attack.odds is not None and ratio(attack.odds) >= OVERWHELMING_ODDS,
            effects=attack_effects(scenario, attack.units, bool(spent)),
        )
        for attack, cover, spent in zip(attacks, covers, _best_spending(attacks, counters, covers), strict=True)
    ]


def allocate(scenario: Scenario) -> Allocation:
    """Supply the most attacks of the highest priority, then of the next, and so on, with the fewest points."""
    instance("scenario", scenario, Scenario)
    results: dict[str, AttackResult] = {}
    for side in scenario.sides:
        if attacks := [attack for attack in scenario.attacks if attack.side == side]:
            results |= {result.id: result for result in _allocate_side(scenario, side, attacks)}
    after = pool.spend(scenario, [counter for result in results.values() for counter in result.spent])
    return Allocation(tuple(results[attack.id] for attack in scenario.attacks), after.replace(attacks=()))
