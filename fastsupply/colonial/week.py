"""Play one week, with a log of every roll."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from fastsupply.checks import instance, whole_number
from fastsupply.colonial import marches
from fastsupply.colonial.columns import Columns
from fastsupply.colonial.dice import Allotment, OwnRolls, seeded_die
from fastsupply.colonial.marches import ENTRY, run_week
from fastsupply.colonial.preparation import Prepared, prepare
from fastsupply.colonial.records import rounded
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import WEEK
from fastsupply.wording import counted

_HALTS = ("the next hex is closed to it", "it would be too far from its line", "it would be too far from its parent")
# The faces of each die behind an entry, and what it is rolled for.
_DICE = {
    marches.TRIED: ([100], "left-over movement"),
    marches.STRAGGLED: ([6], "stragglers"),
    marches.LOSS_ROLL: ([100], "losses in hostile country"),
    marches.SLOW_ROLL: ([6, 6], "a flying column's pace"),
}


@dataclass(frozen=True, kw_only=True)
class LogEntry:
    """One line of the week's log. Day 0 is the preparation, and `hex` is where the unit ends that day's move.

    If `event` ends in a rounded figure or tells of a hand-over, `points` gives the exact figure.
    """

    day: int
    unit: str | None = None
    hex: str | None = None
    roll: int | None = None
    event: str
    points: Fraction | None = None


@dataclass(frozen=True)
class Week:
    scenario: Scenario
    log: tuple[LogEntry, ...]
    warnings: tuple[str, ...]


def _words(kind: int, first: int, second: int, passed: str) -> str:
    men = rounded(Fraction(second, 100))
    return {
        marches.MOVED: f"marches {passed}",
        marches.TRIED: f"left-over movement needs {second} or less: {'one more hex' if first <= second else 'no hex'}",
        marches.HALTED: f"halts: {_HALTS[first % len(_HALTS)]}",
        marches.STRAGGLED: f"straggler roll: {men if second else 'none'} {'falls' if men == '1' else 'fall'} out",
        marches.LOSS_ROLL: f"hostile country, {second} or less: they are {'lost for good' if first <= second else 'safe'}",
        marches.SLOW_ROLL: f"2d6 for a flying column: {'it moves as light-march infantry' if second else 'no effect'}",
        marches.RECOVERED: f"{counted(men, 'straggler')} {'rejoins' if men == '1' else 'rejoin'}",
        marches.RAN_OUT: f"eats the last {'whole day ' * bool(first)}of its load; that transport is now idle",
        marches.HUNGRY: "is out of supply",
        marches.RESTING: f"rests; {counted(first, 'more day')}",
        marches.RESTED: "has rested",
        marches.CAME_HOME: f"is back at base, and must rest {counted(first, 'day')}",
    }[kind]


def _entry(columns: Columns, day: int, number: int, kind: int, place: int, first: int, second: int) -> LogEntry:
    route, label, points = columns.routes[number], columns.scenario.map.grid.label, None
    if kind == marches.GAVE:
        points = columns.account_of(number).points(first)
        event = f"hands {counted(rounded(points), 'point')} to {columns.forces[second].id}"
    else:
        passed = route[first : place + 1] if kind == marches.MOVED else ()
        event = _words(kind, first, second, " ".join(map(label, passed)))
    unit, roll = columns.forces[number].id, first if kind in _DICE else None
    return LogEntry(day=day, unit=unit, hex=label(route[place]), roll=roll, event=event, points=points)


def _after(columns: Columns, states: list[list[int]], stocks: dict[str, Fraction]) -> Scenario:
    scenario = columns.scenario
    hexes = scenario.units.hex.copy()
    names = ("formation", "stages", "carried", "load_transport", "stragglers", "lost", "slowed", "rest")
    changes: dict[str, list[Any]] = {name: list(scenario.units.get(name)) for name in names}
    for number, (unit, state) in enumerate(zip(columns.units, states, strict=True)):
        force = columns.force_after(number, state)
        hexes[unit] = force.hex
        for name in names:
            if (value := getattr(force, name)) != getattr(scenario.forces[unit], name):
                changes[name][unit] = value or None
    return scenario.replace(
        units=scenario.units.replace(hex=hexes, **changes),
        stores={side: replace(stores, supply=stocks[side]) for side, stores in scenario.stores.items()},
        orders=columns.orders_left(states),
        week=scenario.week + 1,
    )


def _preparation_log(prepared: Prepared, received: dict[str, tuple[Fraction, str]]) -> Iterable[LogEntry]:
    for side in prepared.scenario.sides:
        if side in received:
            points, rolled = received[side]
            has = prepared.scenario.stores[side].supply + points
            event = f"{side} receives {counted(rounded(points), 'point')}{rolled}, and has {rounded(has)}"
            yield LogEntry(day=0, event=event, points=has)
        for force in prepared.changed[side]:
            line = f", with {force.stages} stages of line" * (force.has_line and force.stages > 1)
            load = f", and carries {counted(rounded(force.carried), 'point')}" * bool(force.carried)
            event = f"{force.id} is in {force.formation} formation{line}{load}"
            yield LogEntry(day=0, event=event, points=force.carried or None)


def play_week(scenario: Scenario, *, seed: int = 0, rolls: Iterable[int] | None = None) -> Week:
    """Receive the allotment, carry out the orders for seven days, and leave the rest of each order for next week.

    To use your own dice in place of `seed`, give `rolls`, with one number for each die in the order of the log.
    """
    instance("scenario", scenario, Scenario)
    seed, own = whole_number("seed", seed, 0, 2**63 - 1), None if rolls is None else OwnRolls(rolls)
    die = seeded_die(seed) if own is None else own.take
    received = {side: allotment.roll(die) for side, allotment in Allotment.by_side(scenario).items()}
    prepared = prepare(scenario, {side: points for side, (points, _) in received.items()})
    columns = Columns(prepared)
    march = columns.march(logged_days=WEEK, own_rolls=None if own is None else own.unused())
    allotments = [columns.accounts[side].whole(received.get(side, [0])[0]) for side in scenario.sides]
    by_run, stocks_by_run = columns.starts(1)
    run_week(march, seed, 0, np.zeros(1, np.int64), 1, WEEK, np.array(allotments, np.int64), by_run, stocks_by_run)
    entries, states = march.log[: march.logged].reshape(-1, ENTRY).tolist(), by_run[0].tolist()
    if own is not None:
        for day, number, kind, *_ in entries:
            for faces in _DICE[kind][0] if kind in _DICE else ():
                own.take(faces, f"{columns.forces[number].id!r} on day {day} ({_DICE[kind][1]})")
    columns.check_losses(march)
    if own is not None:
        own.finish()
    log = [*_preparation_log(prepared, received), *(_entry(columns, *entry) for entry in entries)]
    stocks = {}
    for side, stock in zip(scenario.sides, march.stocks.tolist(), strict=True):
        if side in received:
            left = stocks[side] = columns.accounts[side].points(stock)
            event = f"{side} has paid for the week, and has {counted(rounded(left), 'point')} left"
            log.append(LogEntry(day=WEEK, event=event, points=left))
    warnings = columns.warnings + [
        f"there are no points for {force.id}"
        + (", which is out of supply all week" if state[marches.HUNGRY_DAYS] == WEEK else " this week")
        for force, state in zip(columns.forces, states, strict=True)
        if state[marches.UNFED]
    ]
    return Week(_after(columns, states, stocks), tuple(log), tuple(warnings))
