"""One side's supply phase."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastsupply.board.masks import Hexes
from fastsupply.checks import flag, instance
from fastsupply.eastfront import pool
from fastsupply.eastfront.counters import AttackSupply, TurnRecord, ids_in
from fastsupply.eastfront.effects import advance_markers, marker_codes
from fastsupply.eastfront.reach import CounterReach
from fastsupply.eastfront.rescue import fewest_sites
from fastsupply.eastfront.rules import EMERGENCY, MARKERS
from fastsupply.eastfront.scenario import Scenario
from fastsupply.errors import ScenarioError
from fastsupply.milp.optimise import checked_time_limit


@dataclass(frozen=True)
class Change:
    """One thing that a supply phase changed. `kind` is "unit", "strongpoint", "counter" or "allotment".

    `before` and `after` are markers for the first two kinds, and numbers for the others.
    """

    kind: str
    id: str | None
    hex: str | None
    before: str | int | None
    after: str | int | None
    note: str


@dataclass(frozen=True)
class Phase:
    """The next `scenario`, and the `changes` that led to it.

    `proven` is false if time ran out before a rescue was shown to burn the fewest points.
    """

    scenario: Scenario
    changes: tuple[Change, ...]
    proven: bool = True


def _check_burnable(counters: list[AttackSupply], side: str, reach: CounterReach) -> None:
    for counter, times in Counter(counters).items():
        if counter.side != side:
            raise ScenarioError(f"{counter.id!r} is {counter.side}, and this is the {side} supply phase")
        if times > 1:
            raise ScenarioError(f"{counter.id!r} is named twice; a second point would reach no further")
        if not reach.is_open(counter.hex):
            raise ScenarioError(f"{counter.id!r} cannot be burnt: its hex is closed")


def _rescuers(
    scenario: Scenario, side: str, reach: CounterReach, supplied: Hexes, seconds: float
) -> tuple[list[AttackSupply], bool]:
    """The fewest counters that together reach every cut-off unit and strongpoint that any counter can reach."""
    units = scenario.units
    own = np.union1d(units.hex[(units.side == side) & (units.hex >= 0)], np.flatnonzero(scenario.strongpoints[side]))
    first_in = {counter.hex: counter for counter in reversed(scenario.attack_supply) if counter.side == side}
    needs = reach.sites_reaching(first_in, own[~supplied.take(own)].tolist())
    sites, proven = fewest_sites(filter(None, needs.values()), seconds)
    return [first_in[site] for site in sorted(sites)], proven


def _counter_changes(before: Scenario, after: Scenario, note: str) -> list[Change]:
    old, new = ({counter.id: counter for counter in each.attack_supply} for each in (before, after))
    return [
        Change("counter", name, before.map.grid.label(counter.hex), points[0], points[1], note)
        for name, counter in (old | new).items()
        if len(set(points := [each[name].points if name in each else 0 for each in (old, new)])) > 1
    ]


def _mark(
    scenario: Scenario, side: str, traced: Hexes, supplied: Hexes, record: TurnRecord
) -> tuple[Scenario, list[Change]]:
    units, label, names = scenario.units, scenario.map.grid.label, (None, *MARKERS)

    def why(hex: int) -> str:
        return "traces supply" if traced.item(hex) else "fed by a burnt point" if supplied.item(hex) else "cannot trace"

    own, old = (units.side == side) & (units.hex >= 0), marker_codes(scenario)
    new = advance_markers(old, supplied.take(units.hex), where=own)
    rescued = own & supplied.take(units.hex) & ~traced.take(units.hex)
    changes = [
        Change("unit", units.id[unit], label(units.hex[unit]), names[old[unit]], names[new[unit]], why(units.hex[unit]))
        for unit in np.flatnonzero((new != old) | rescued)
    ]
    was_marked, failing = scenario.emergency_strongpoints[side], scenario.strongpoints[side] & ~supplied
    for hex in np.flatnonzero(was_marked | scenario.strongpoints[side] & ~traced).tolist():
        before = EMERGENCY if was_marked.item(hex) else None
        after = None if supplied.item(hex) else "removed" if before else EMERGENCY
        changes.append(Change("strongpoint", None, label(hex), before, after, why(hex)))
    return scenario.replace(
        units=units.replace(marker=[names[code] for code in new.tolist()]) if (new != old).any() else units,
        strongpoints={**scenario.strongpoints, side: scenario.strongpoints[side] & ~(failing & was_marked)},
        emergency_strongpoints={**scenario.emergency_strongpoints, side: failing & ~was_marked},
        this_turn={**scenario.this_turn, side: record},
    ), changes


def _allot(scenario: Scenario, side: str, at: str | int | None) -> tuple[Scenario, list[Change]]:
    if side in scenario.pools and scenario.this_turn[side].allotment_received and at is None:
        return scenario, [Change("allotment", None, None, scenario.pools[side].allotment, 0, "already received")]
    after = pool.receive(scenario, side, at=at)
    changes, allotment = _counter_changes(scenario, after, "received"), after.pools[side].allotment
    if len(changes) < allotment:
        full = sum(counter.side == side for counter in after.attack_supply) == after.pools[side].counters
        why = "no counter is free" if full else "no source is open"
        changes.append(Change("allotment", None, None, allotment, len(changes), f"the rest is lost: {why}"))
    return after.replace(this_turn=after.turn_records_with(side, phase_to_come=False)), changes


def supply_phase(
    scenario: Scenario,
    side: str,
    *,
    burn: Iterable[str] = (),
    rescue: bool = False,
    at: str | int | None = None,
    time_limit: float | None = None,
) -> Phase:
    """Play one side's supply phase. If it has already had one this turn, this begins its next turn.

    The phase removes overrun counters, traces supply, burns points, advances the side's markers, and receives its
    allotment. `at` is the hex where the allotment arrives.

    `burn` names counters to spend as general supply. `rescue` then feeds all the other cut-off units that a counter can
    reach, with as few points as it can find in `time_limit` seconds, which is 10 by default.
    """
    instance("scenario", scenario, Scenario)
    side, rescue, seconds = scenario.side_named(side), flag("rescue", rescue), checked_time_limit(time_limit)
    burnt = pool.usable_counters(scenario, *ids_in("burn", burn))
    now = pool.remove_overrun(scenario)
    changes = _counter_changes(scenario, now, "overrun")
    supplied = traced = now.solve(side).loc
    fed, proven = [], True
    if rescue or burnt:
        reach, units = CounterReach(now, side, burnt=True), now.units
        _check_burnable(burnt, side, reach)
        if rescue:
            more, proven = _rescuers(now, side, reach, traced | reach.layer(each.hex for each in burnt), seconds)
            burnt += more
        in_reach = reach.layer(counter.hex for counter in burnt)
        supplied = traced | in_reach
        own = (units.side == side) & (units.hex >= 0)
        fed = [units.id[unit] for unit in np.flatnonzero(own & in_reach.take(units.hex))]
        now, before = pool.spend(now, [counter.id for counter in burnt]), now
        changes += _counter_changes(before, now, "burnt as general supply")
    so_far = now.this_turn[side]
    record = TurnRecord(allotment_received=so_far.allotment_received and so_far.phase_to_come, fed=tuple(fed))
    now, marked = _mark(now, side, traced, supplied, record)
    changes += marked
    if side in now.pools or at is not None:
        now, arrivals = _allot(now, side, at)
        changes += arrivals
    return Phase(now, tuple(changes), proven)


def next_turn(scenario: Scenario) -> Scenario:
    """Begin a new turn, in which neither side has had its allotment and no unit has been fed."""
    instance("scenario", scenario, Scenario)
    return scenario.replace(this_turn=None)
