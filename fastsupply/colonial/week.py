"""Play one week, with a log of every roll."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from fastsupply.colonial.columns import Columns, daily_ration, rations
from fastsupply.colonial.preparation import prepare
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import WEEK
from fastsupply.errors import instance, whole_number
from fastsupply.kernels import marches
from fastsupply.kernels.marches import ENTRY, STATE, run_marches

_HALTS = ("the next hex is closed to it", "it would be too far from its line", "it would be too far from its parent")
_ROLLS = (marches.TRIED, marches.STRAGGLED, marches.LOSS_ROLL, marches.SLOW_ROLL)


@dataclass(frozen=True, kw_only=True)
class LogEntry:
    """Day 0 is the week's preparation. `hex` is where the unit stands after that day's move."""

    day: int
    unit: str | None = None
    hex: str | None = None
    roll: int | None = None
    event: str


@dataclass(frozen=True)
class Week:
    scenario: Scenario
    log: tuple[LogEntry, ...]
    warnings: tuple[str, ...]


def _words(kind: int, first: int, second: int, passed: str) -> str:
    men = f"{second / 100:.2f}".rstrip("0").rstrip(".")
    return {
        marches.MOVED: f"marches {passed}",
        marches.TRIED: f"left-over movement needs {second} or less: {'one more hex' if first <= second else 'no hex'}",
        marches.HALTED: f"halts: {_HALTS[first % len(_HALTS)]}",
        marches.STRAGGLED: f"straggler roll: {men if second else 'none'} fall out",
        marches.LOSS_ROLL: f"hostile country, {second} or less: they are {'lost for good' if first <= second else 'safe'}",
        marches.SLOW_ROLL: f"2d6 for a flying column: {'it moves as light-march infantry' if second else 'no effect'}",
        marches.RECOVERED: f"{men} stragglers rejoin",
        marches.RAN_OUT: "eats the last of its load; that transport is now idle",
        marches.HUNGRY: "is out of supply",
        marches.RESTING: f"rests; {first} more days",
        marches.RESTED: "has rested",
        marches.CAME_HOME: f"is back at base, and must rest {first} days",
    }[kind]


def _after(columns: Columns, states: np.ndarray) -> Scenario:
    scenario = columns.scenario
    hexes, left_to_go = scenario.units.hex.copy(), {}
    changes: dict[str, list[Any]] = {
        name: list(scenario.units.get(name)) for name in ("carried", "stragglers", "lost", "slowed", "rest")
    }
    for unit, force, route, state in zip(columns.units, columns.forces, columns.routes, states.tolist(), strict=True):
        hexes[unit], left_to_go[force.id] = route[state[marches.AT]], tuple(route[state[marches.AT] + 1 :])
        values = {
            "carried": max(force.carried - (rations(force) - state[marches.RATIONS]) * daily_ration(force), 0),
            "stragglers": Fraction(state[marches.STRAGGLERS], 100),
            "lost": Fraction(state[marches.LOST], 100),
            "slowed": bool(state[marches.SLOWED]),
            "rest": state[marches.REST],
        }
        for name, value in values.items():
            if value != getattr(force, name):
                changes[name][unit] = value or None
    orders = [replace(order, route=left_to_go[order.unit]) for order in scenario.orders if left_to_go[order.unit]]
    return scenario.replace(units=scenario.units.replace(hex=hexes, **changes), orders=orders, week=scenario.week + 1)


def play_week(scenario: Scenario, *, seed: int = 0) -> Week:
    """Receive the allotment, carry out the orders for seven days, and leave the rest of each route for next week."""
    instance("scenario", scenario, Scenario)
    prepared = prepare(scenario, whole_number("seed", seed, 0, 2**63 - 1))
    columns, label = Columns(prepared), scenario.map.grid.label
    march, states = columns.march(logged_days=WEEK), np.empty((len(columns.units), STATE), np.int64)
    run_marches(march, seed, 0, 1, WEEK, states)
    log = [LogEntry(day=0, event=note) for note in prepared.notes]
    for day, number, kind, place, first, second in march.log[: march.logged].reshape(-1, ENTRY).tolist():
        route = columns.routes[number]
        event = _words(kind, first, second, " ".join(map(label, route[first : place + 1])))
        roll = first if kind in _ROLLS else None
        log.append(LogEntry(day=day, unit=columns.forces[number].id, hex=label(route[place]), roll=roll, event=event))
    return Week(_after(columns, states), tuple(log), tuple(columns.warnings))
