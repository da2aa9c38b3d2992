"""Sending points from the pool to depots, trains and army headquarters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastsupply.checks import instance
from fastsupply.civilwar.ledger import UNPROVEN, Books, Step
from fastsupply.civilwar.rules import BROADCAST, STORES
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.stores import room
from fastsupply.errors import ScenarioError, warn
from fastsupply.milp.optimise import IntegerModel


def _most(books: Books, unit: int) -> tuple[int, str]:
    """What a store may still take this turn, and what sets that limit."""
    scenario, space = books.scenario, room(books, unit)
    limit, had = scenario.rules.depot_limit, books.received.get(scenario.units.id[unit], 0)
    if scenario.unit_kinds[unit] == "depot" and limit - had < space:
        so_far = f", and it has had {had}" if had else ""
        return max(limit - had, 0), f"a depot takes at most {limit} a turn{so_far}"
    return space, f"it has room for {space}"


def standing_orders(scenario: Scenario, side: str) -> dict[str, int]:
    """The side's part of `scenario.broadcasts`."""
    units = scenario.units
    return {name: points for name, points in scenario.broadcasts.items() if units.side[units.index(name)] == side}


def broadcast(scenario: Scenario, side: str, orders: Mapping[str, int] | None = None) -> Step:
    """Send points from a side's pool to its depots, supply trains and army headquarters.

    `orders` maps a unit's id to the points that it is sent. By default, they come from `scenario.broadcasts`.
    """
    books = Books(scenario, side, BROADCAST)
    if orders is not None:
        instance("orders", orders, Mapping)
    units, own = scenario.units, standing_orders(scenario, books.side)
    by_water, by_any = scenario.solve(side).points_by_unit == 0
    for name, points in (own if orders is None else scenario.replace(broadcasts=orders).broadcasts).items():
        unit, refusal = units.index(name), f"broadcast of {points} to {name!r}"
        if units.side[unit] != books.side or scenario.unit_kinds[unit] not in STORES:
            raise ScenarioError(f"{refusal}: only a friendly depot, supply train or army HQ can take points")
        if not by_any[unit]:
            raise ScenarioError(f"{refusal}: no chain of rail and water alone reaches it")
        rail = 0 if by_water[unit] else points
        limits = [_most(books, unit), (books.balances[books.pool], f"the pool has {books.balances[books.pool]} left")]
        limits += [(books.rail_left(), f"{books.rail_left()} rail points are left")] if rail else []
        if reasons := [reason for most, reason in limits if points > most]:
            raise ScenarioError(f"{refusal}: {reasons[0]}")
        books.post(books.pool, -points, rail=rail, note=f"to {name} by {'rail' if rail else 'water'}")
        books.post(("unit", unit), points, hex=int(books.stations[unit]))
        if scenario.unit_kinds[unit] == "depot":
            books.received[name] = books.received.get(name, 0) + points
    step = books.close()
    others = {name: points for name, points in scenario.broadcasts.items() if name not in own}
    return replace(step, scenario=step.scenario.replace(broadcasts=others))


def best_orders(scenario: Scenario, side: str, time_limit: float | None) -> tuple[dict[str, int], bool]:
    """The orders of `propose_broadcasts`, and whether they are proven best."""
    books, model = Books(scenario, side, BROADCAST), IntegerModel(time_limit=time_limit)
    by_water, by_any = scenario.solve(side).points_by_unit == 0
    stores = np.flatnonzero(np.isin(scenario.unit_kinds, STORES) & by_any).tolist()
    most = {unit: _most(books, unit)[0] for unit in stores}
    everything: dict[Any, int] = {model.variable(unit, points): 1 for unit, points in most.items()}
    by_rail: dict[Any, int] = {unit: 1 for unit in most if not by_water[unit]}
    mobile: dict[Any, int] = {unit: 1 for unit in most if scenario.unit_kinds[unit] != "depot"}
    pool, rail = books.balances[books.pool], books.rail_left() if by_rail else 0
    model.require(everything, most=pool)
    model.require(by_rail, most=rail)
    greedy = {}
    for unit in sorted(most, key=lambda unit: (unit not in mobile, unit in by_rail)):
        greedy[unit] = min(most[unit], pool, rail if unit in by_rail else pool)
        pool, rail = pool - greedy[unit], rail - greedy[unit] * (unit in by_rail)
    values = model.maximise([everything, mobile, dict.fromkeys(by_rail, -1)], fallback=greedy)
    return {scenario.units.id[unit]: values[unit] for unit in most if values[unit]}, model.proven


def propose_broadcasts(scenario: Scenario, side: str, *, time_limit: float | None = None) -> dict[str, int]:
    """Find the orders for `broadcast` that send the most points.

    Among those, it prefers the orders that send the most to trains and army headquarters, and then those that use the
    least rail. If `time_limit` seconds run out first, it returns the best found and logs a warning.
    """
    orders, proven = best_orders(scenario, side, time_limit)
    if not proven:
        warn(f"the {side} broadcasts are {UNPROVEN}")
    return orders
