"""One side's supply phase."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastsupply.board.records import find
from fastsupply.eastfront import pool
from fastsupply.eastfront.counters import AttackSupply
from fastsupply.eastfront.effects import advance_markers, marker_codes
from fastsupply.eastfront.reach import CounterReach
from fastsupply.eastfront.rules import EMERGENCY, MARKERS
from fastsupply.eastfront.scenario import Scenario
from fastsupply.engine.chain import Hexes
from fastsupply.engine.optimise import Programme
from fastsupply.errors import ScenarioError, flag, instance


@dataclass(frozen=True)
class Change:
    """`kind` is "unit", "strongpoint", "counter" or "allotment". `before` and `after` are markers or points."""

    kind: str
    id: str | None
    hex: str | None
    before: str | int | None
    after: str | int | None
    note: str


@dataclass(frozen=True)
class Phase:
    scenario: Scenario
    changes: tuple[Change, ...]


def _fewest_that_rescue_most(
    reach: CounterReach, counters: list[AttackSupply], hexes: np.ndarray
) -> list[AttackSupply]:
    """Every counter has a point to burn, so all that any can reach is rescued: it is a least cover."""
    programme = Programme()
    needs = {tuple(np.flatnonzero(column).tolist()) for column in reach.covers(counters, hexes).T} - {()}
    for reaching in sorted(needs):
        programme.require({programme.variable(counter): 1 for counter in reaching}, least=1)
    useful = {counter for reaching in needs for counter in reaching}
    values = programme.maximise([dict.fromkeys(useful, -1)], fallback=dict.fromkeys(useful, 1))
    return [counter for number, counter in enumerate(counters) if values.get(number)]


def _burn(
    scenario: Scenario, side: str, names: list[str], rescue: bool, traced: Hexes
) -> tuple[list[AttackSupply], Hexes]:
    """The counters burnt, and the hexes in supply once they are."""
    burnt = [find("counter", name, scenario.attack_supply) for name in names]
    reach = CounterReach(scenario, side, burnt=True)
    for counter in burnt:
        if counter.side != side:
            raise ScenarioError(f"{counter.id!r} is {counter.side}, and this is the {side} supply phase")
        if burnt.count(counter) > 1:
            raise ScenarioError(f"{counter.id!r} is named twice; a second point would reach no further")
        if not reach.layer([counter]).any():
            raise ScenarioError(f"{counter.id!r} cannot be burnt: its hex is closed")
    supplied = traced | reach.layer(burnt)
    if rescue:
        units = scenario.units
        needy = np.union1d(
            units.hex[(units.side == side) & (units.hex >= 0)], np.flatnonzero(scenario.strongpoints[side])
        )
        others = [counter for counter in scenario.attack_supply if counter.side == side and counter not in burnt]
        burnt += _fewest_that_rescue_most(reach, others, needy[~supplied.take(needy)])
    return burnt, traced | reach.layer(burnt)


def _counter_changes(before: Scenario, after: Scenario, note: str) -> list[Change]:
    old, new = ({counter.id: counter for counter in each.attack_supply} for each in (before, after))
    return [
        Change("counter", name, before.map.grid.label(counter.hex), points[0], points[1], note)
        for name, counter in (old | new).items()
        if len(set(points := [each[name].points if name in each else 0 for each in (old, new)])) > 1
    ]


def _mark(scenario: Scenario, side: str, traced: Hexes, supplied: Hexes) -> tuple[Scenario, list[Change]]:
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
    ), changes


def supply_phase(
    scenario: Scenario, side: str, *, burn: Iterable[str] = (), rescue: bool = False, at: str | int | None = None
) -> Phase:
    """Remove overrun counters, trace, burn points, advance the side's markers, and receive its allotment.

    `burn` names counters to spend as general supply. `rescue` adds the fewest more that rescue the most.
    `at` is where the allotment arrives.
    """
    instance("scenario", scenario, Scenario)
    side, names = scenario._side(side), [burn] if isinstance(burn, str) else list(burn)
    pool.spend(scenario, dict.fromkeys(names))  # says so if one is unknown or overrun
    now = pool.remove_overrun(scenario)
    changes = _counter_changes(scenario, now, "overrun")
    supplied = traced = now.solve(side).loc
    if flag("rescue", rescue) or names:
        burnt, supplied = _burn(now, side, names, rescue, traced)
        now, before = pool.spend(now, [counter.id for counter in burnt]), now
        changes += _counter_changes(before, now, "burnt as general supply")
    now, marked = _mark(now, side, traced, supplied)
    changes += marked
    if side in now.pools or at is not None:
        now, before = pool.receive(now, side, at=at), now
        arrivals, allotment = _counter_changes(before, now, "received"), now.pools[side].allotment
        changes += arrivals
        if len(arrivals) < allotment:
            full = sum(counter.side == side for counter in now.attack_supply) == now.pools[side].counters
            why = "no counter is free" if full else "no source is open"
            changes.append(Change("allotment", None, None, allotment, len(arrivals), f"the rest is lost: {why}"))
    return Phase(now, tuple(changes))
