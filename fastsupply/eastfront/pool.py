"""What a player may do with attack-supply counters. Each action returns the next scenario."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from fastsupply.board.hexsets import hex_mask, one_hex
from fastsupply.board.map import Terrain
from fastsupply.checks import flag, instance
from fastsupply.eastfront.counters import DUMP, MOBILE, AttackSupply, ids_in
from fastsupply.eastfront.scenario import Scenario
from fastsupply.errors import ScenarioError

__all__ = ["lose", "merge", "mobilise", "move", "receive", "remove_overrun", "spend"]


def _counters(scenario: Scenario, names: list[str]) -> list[AttackSupply]:
    counters = instance("scenario", scenario, Scenario).attack_supply
    return [counters[counters.names.index("counter", name)] for name in names]


def _changed(scenario: Scenario, changes: dict[str, AttackSupply | None]) -> Scenario:
    counters = (changes.get(counter.id, counter) for counter in scenario.attack_supply)
    return scenario.replace(attack_supply=[counter for counter in counters if counter is not None])


def _enemy_in(scenario: Scenario, side: str, hex: int) -> str | None:
    units = scenario.units
    return next((units.id[unit] for unit in np.flatnonzero(units.hex == hex) if units.side[unit] != side), None)


def _bar(scenario: Scenario, side: str, hex: int) -> str | None:
    """Why a counter cannot be in a hex, if it cannot."""
    label = scenario.map.grid.label(hex)
    if scenario.map.missing.item(hex):
        return f"{label} is missing from the map"
    if scenario.map.terrain.item(hex) & Terrain.WATER:
        return f"{label} is water"
    enemy = _enemy_in(scenario, side, hex)
    return enemy and f"the enemy unit {enemy!r} is in {label}"


def _overrun(scenario: Scenario, counters: Sequence[AttackSupply]) -> list[AttackSupply]:
    units, hexes = scenario.units, [counter.hex for counter in counters]
    lost = {side: np.isin(hexes, units.hex[units.side != side]) for side in {counter.side for counter in counters}}
    return [counter for number, counter in enumerate(counters) if lost[counter.side][number]]


def usable_counters(scenario: Scenario, *names: str) -> list[AttackSupply]:
    counters = _counters(scenario, list(names))
    if lost := _overrun(scenario, counters):
        raise ScenarioError(f"{lost[0].id!r} has been overrun by {_enemy_in(scenario, lost[0].side, lost[0].hex)!r}")
    return counters


def merge(scenario: Scenario, first: str, second: str) -> Scenario:
    """Turn two mobile counters in one hex into a dump, which takes the first one's id."""
    kept, freed = usable_counters(scenario, first, second)
    faults = {
        "they are one counter": kept == freed,
        "they belong to different sides": kept.side != freed.side,
        "they are in different hexes": kept.hex != freed.hex,
        "a dump holds no more": DUMP in (kept.points, freed.points),
    }
    if fault := next(filter(faults.get, faults), None):
        raise ScenarioError(f"{kept.id!r} and {freed.id!r} cannot merge: {fault}")
    return _changed(scenario, {kept.id: replace(kept, points=DUMP), freed.id: None})


def mobilise(scenario: Scenario, dump: str) -> Scenario:
    """Turn a dump into a mobile counter. Its second point is lost for good."""
    (counter,) = usable_counters(scenario, dump)
    if counter.points != DUMP:
        raise ScenarioError(f"{counter.id!r} is mobile already")
    return spend(scenario, [counter.id])


def move(scenario: Scenario, counter: str, hex: str | int, *, by_rail: bool = False) -> Scenario:
    """Move a mobile counter. The distance is not checked, but `by_rail` needs an open, usable railway."""
    (moving,) = usable_counters(scenario, counter)
    grid, by_rail = scenario.map.grid, flag("by_rail", by_rail)
    hex = one_hex(grid, hex)
    if moving.points == DUMP:
        raise ScenarioError(f"{moving.id!r} is a dump, which cannot move; making it mobile loses a point")
    if bar := _bar(scenario, moving.side, hex):
        raise ScenarioError(f"{moving.id!r} cannot move there: {bar}")
    if by_rail:
        supply, start = scenario.solve(moving.side), hex_mask(grid, np.array([moving.hex]))
        if supply.trace(supply.program.rail.way, start).points_at(hex) is None:
            ends = f"{grid.label(moving.hex)} to {grid.label(hex)}"
            raise ScenarioError(f"{moving.id!r} cannot move by rail: no open, usable line runs from {ends}")
    return _changed(scenario, {moving.id: replace(moving, hex=hex)})


def spend(scenario: Scenario, counters: Iterable[str]) -> Scenario:
    """Spend a point from each counter named. Name a dump twice to spend both of its points."""
    changes: dict[str, AttackSupply | None] = {}
    for whole in usable_counters(scenario, *ids_in("counters", counters)):
        left = changes.get(whole.id, whole)
        if left is None:
            raise ScenarioError(f"{whole.id!r} has no point left to spend")
        changes[whole.id] = replace(left, points=MOBILE) if left.points == DUMP else None
    return _changed(scenario, changes)


def lose(scenario: Scenario, counter: str) -> Scenario:
    """Destroy a counter, as when an enemy unit has passed through its hex."""
    return _changed(scenario, {_counters(scenario, [counter])[0].id: None})


def remove_overrun(scenario: Scenario) -> Scenario:
    """Destroy every counter, of either side, whose hex holds an enemy unit."""
    instance("scenario", scenario, Scenario)
    overrun = [each.id for each in _overrun(scenario, scenario.attack_supply)]
    return _changed(scenario, dict.fromkeys(overrun)) if overrun else scenario


def _default_entry(scenario: Scenario, side: str) -> int | None:
    """The open source nearest to the middle of the side's units."""
    grid, units = scenario.map.grid, scenario.units
    supply = scenario.solve(side)
    sources = np.flatnonzero(supply.hexes_in(supply.program.open_sources))
    own = units.hex[(units.side == side) & (units.hex >= 0)]
    if not len(sources):
        return None
    row, column = np.median(np.divmod(own, grid.columns), axis=1).astype(int) if len(own) else (0, 0)
    return int(sources[grid.distance(sources, row * grid.columns + column).argmin()])


def receive(scenario: Scenario, side: str, *, at: str | int | None = None) -> Scenario:
    """Add the side's allotment as mobile counters. A side may receive it once in a turn.

    If the side has fewer counters than that off the map, it receives only those, and the rest is lost. Overrun
    counters are destroyed first, so they are off the map.
    """
    scenario = remove_overrun(scenario)
    side = scenario.side_named(side)
    if side not in scenario.pools:
        raise ScenarioError(f"there is no [pools.{side}] table to give the {side} allotment")
    if scenario.this_turn[side].allotment_received:
        remedy = "begin the next with `fastsupply pool FILE next-turn`, or eastfront.next_turn"
        raise ScenarioError(f"the {side} side has had this turn's allotment; {remedy}")
    pool = scenario.pools[side]
    hex = pool.entry if at is None else one_hex(scenario.map.grid, at)
    if hex is not None and (bar := _bar(scenario, side, hex)):
        if at is not None:
            raise ScenarioError(f"counters cannot arrive there: {bar}")
        hex = None
    hex = _default_entry(scenario, side) if hex is None else hex
    free = pool.counters - sum(counter.side == side for counter in scenario.attack_supply)
    taken = {counter.id for counter in scenario.attack_supply}
    names = (name for number in count(1) if (name := f"{side}-supply-{number}") not in taken)
    arrivals = [AttackSupply(name, side, hex, MOBILE) for name in islice(names, min(pool.allotment, free))]
    return scenario.replace(
        attack_supply=[*scenario.attack_supply, *(() if hex is None else arrivals)],
        this_turn=scenario.turn_records_with(side, allotment_received=True, phase_to_come=True),
    )
