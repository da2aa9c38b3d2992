"""Sending points from the pool to depots, trains and army headquarters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsupply.civilwar.ledger import Books, Step
from fastsupply.civilwar.rules import STORES
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.stores import room
from fastsupply.engine.optimise import Programme
from fastsupply.errors import ScenarioError

STEP = "broadcast"


def _most(books: Books, unit: int) -> tuple[int, str]:
    """What a store may take this turn, and what sets that limit."""
    space, limit = room(books, unit), books.scenario.rules.depot_limit
    if books.scenario._kinds[unit] == "depot" and limit < space:
        return limit, f"a depot takes at most {limit} a turn"
    return space, f"it has room for {space}"


def broadcast(scenario: Scenario, side: str, orders: Mapping[str, int] | None = None) -> Step:
    """Carry out a side's orders, which map a unit's id to its points; by default those in `scenario.broadcasts`."""
    books = Books(scenario, side, STEP)
    units, supply = scenario.units, scenario.solve(side)
    own = {name: points for name, points in scenario.broadcasts.items() if units.side[units.index(name)] == books.side}
    for name, points in (own if orders is None else scenario.replace(broadcasts=orders).broadcasts).items():
        unit = units.index(name)
        hex, refusal = int(units.hex[unit]), f"broadcast of {points} to {name!r}"
        if units.side[unit] != books.side or scenario._kinds[unit] not in STORES:
            raise ScenarioError(f"{refusal}: only a friendly depot, supply train or army HQ can take points")
        if hex < 0 or not supply.rail.item(hex):
            raise ScenarioError(f"{refusal}: no chain of rail and water alone reaches it")
        rail = 0 if supply.water.item(hex) else points
        limits = [_most(books, unit), (books.balances[books.pool], f"the pool has {books.balances[books.pool]} left")]
        limits += [(books.rail_left(), f"{books.rail_left()} rail points are left")] if rail else []
        for _, reason in (limit for limit in limits if points > limit[0]):
            raise ScenarioError(f"{refusal}: {reason}")
        books.post(books.pool, -points, rail=rail, note=f"to {name} by {'rail' if rail else 'water'}")
        books.post(("unit", unit), points, hex=hex)
    step = books.close()
    others = {name: points for name, points in scenario.broadcasts.items() if name not in own}
    return Step(step.scenario.replace(broadcasts=others), step.ledger)


def propose_broadcasts(scenario: Scenario, side: str) -> dict[str, int]:
    """Orders that send the most points; then the most to trains and army headquarters; then use the least rail."""
    books = Books(scenario, side, STEP)
    units, supply, programme = scenario.units, scenario.solve(side), Programme()
    reached = (
        np.isin(scenario._kinds, STORES) & (units.side == books.side) & (units.hex >= 0) & supply.rail.take(units.hex)
    )
    stores = np.flatnonzero(reached).tolist()
    everything: dict[Any, int] = {programme.variable(unit, _most(books, unit)[0]): 1 for unit in stores}
    by_rail: dict[Any, int] = {unit: 1 for unit in stores if not supply.water.item(units.hex[unit])}
    programme.require(everything, most=books.balances[books.pool])
    if by_rail:
        programme.require(by_rail, most=books.rail_left())
    mobile: dict[Any, int] = {unit: 1 for unit in stores if scenario._kinds[unit] != "depot"}
    values = programme.maximise([everything, mobile, dict.fromkeys(by_rail, -1)])
    return {units.id[unit]: values[unit] for unit in stores if values[unit]}
