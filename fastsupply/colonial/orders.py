"""Check a scenario's orders, and put each in its normal form."""

from collections.abc import Collection, Set
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsupply.board.hexsets import words
from fastsupply.board.map import Map
from fastsupply.board.units import MAX_UNITS
from fastsupply.checks import choose, flag, fraction, in_order, instance, whole_number
from fastsupply.colonial.records import MAX_ROUTE, MAX_STAGES, MAX_STOCK, Force, Order
from fastsupply.colonial.tables import DETACHMENT
from fastsupply.errors import ScenarioError, located, shown

if TYPE_CHECKING:
    from fastsupply.colonial.scenario import Scenario


def checked_orders(scenario: "Scenario", orders: Any) -> tuple[Order, ...]:
    checked: dict[str, Order] = {}
    orders = in_order("orders", list(orders) if isinstance(orders, Set) else orders, MAX_UNITS)
    for number, order in enumerate(orders, 1):
        instance(f"orders #{number}", order, Order)
        with located(f"orders #{number} ({shown(order.unit)})"):
            order = _checked(scenario, order)
            if checked.setdefault(order.unit, order) is not order:
                raise ScenarioError("that unit has an order already")
    hand_over_ranks(checked.values())
    return tuple(checked.values())


def hand_over_ranks(orders: Collection[Order]) -> dict[str, int]:
    """Rank the units that are to receive supplies, so that each ranks above all that are to give to it."""
    givers: dict[str, list[str]] = {}
    for order in orders:
        if order.give_to is not None:
            givers.setdefault(order.give_to, []).append(order.unit)
    try:
        ranked = TopologicalSorter(givers).static_order()
        return {unit: rank for rank, unit in enumerate(ranked, 1) if unit in givers}
    except CycleError as error:
        raise ScenarioError(f"orders: the supplies that {error.args[1][0]!r} hands over come back to it") from None


def _hexes(what: str, hexmap: Map, given: Any) -> list[int]:
    listed = in_order(what, words(given) if isinstance(given, str) else given, MAX_ROUTE)
    with located(what):
        return [hexmap.present_hex(hex) for hex in listed]


def _checked(scenario: "Scenario", order: Order) -> Order:
    force, grid = scenario.forces[scenario.units.index(order.unit)], scenario.map.grid
    rows = force.formations
    formation = None if order.formation is None else choose(f"{force.arm} formation", order.formation, rows)
    if formation is not None and (formation == DETACHMENT) != (force.formation == DETACHMENT):
        raise ScenarioError("a detachment is a unit of its own, with a parent; an order cannot make or end one")
    route = _hexes("route", scenario.map, order.route)
    route = route[1:] if route[:1] == [force.hex] else route
    to = _hexes("to", scenario.map, [order.to] if isinstance(order.to, int | np.integer) else order.to)
    if force.hex < 0:
        raise ScenarioError("the unit is off the map")
    if (route or to) and not rows[formation or force.formation]["movement"]:
        raise ScenarioError(f"a unit in {formation or force.formation} does not move; give the order a formation")
    for step in np.flatnonzero(scenario.route_costs(force.arm, hexes := [force.hex, *route]) == 0):
        start, end = map(grid.label, hexes[step : step + 2])
        raise ScenarioError(f"the route enters {end}, which is barred to {force.arm} coming from {start}")
    if order.give is not None and order.give_to is None:
        raise ScenarioError("give needs give_to, the unit that receives the points")
    return replace(
        order,
        unit=force.id,
        route=tuple(route),
        forced=flag("forced", order.forced),
        formation=formation,
        load=fraction("load", order.load, MAX_STOCK),
        stages=None if order.stages is None else whole_number("stages", order.stages, 1, MAX_STAGES),
        to=tuple(to),
        give_to=None if order.give_to is None else _friend(scenario, force, order.give_to).id,
        give=None if order.give is None else fraction("give", order.give, MAX_STOCK, positive=True),
    )


def _friend(scenario: "Scenario", giver: Force, name: Any) -> Force:
    with located("give_to"):
        friend = scenario.forces[scenario.units.index(name)]
        if friend is giver or friend.side != giver.side:
            raise ScenarioError(f"{friend.id!r} must be another unit of its side")
        if friend.hex < 0:
            raise ScenarioError(f"{friend.id!r} is off the map")
        if friend.formation == DETACHMENT:
            raise ScenarioError(f"{friend.id!r} is a detachment, which takes no supply")
    return friend
