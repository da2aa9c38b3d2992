"""The start of a week: the allotment, changes of formation, and who is fed."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction

from fastsupply.colonial.quartermaster import (
    detachment_warnings,
    forces_of,
    in_formation,
    shortfall,
    weekly_draw,
)
from fastsupply.colonial.records import DICE, Force, Order
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import FLYING, GARRISON
from fastsupply.errors import ScenarioError


@dataclass(frozen=True)
class Prepared:
    """`scenario` has the new formations and loads, and the week's supply paid for. `unfed` are the ids left out."""

    scenario: Scenario
    unfed: frozenset[str]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def _allotment(allotment: Fraction | str, dice: random.Random) -> tuple[Fraction, str]:
    if not isinstance(allotment, str) or (match := DICE.fullmatch(allotment)) is None:
        return Fraction(allotment), ""
    rolls = [1 + int(int(match[2]) * dice.random()) for _ in range(int(match[1] or 1))]
    return Fraction(sum(rolls) + int(match[3] or 0)), f" ({allotment} rolls {', '.join(map(str, rolls))})"


def _ordered(scenario: Scenario, side: str, force: Force, order: Order) -> Force:
    at_base = scenario.sources[side].item(force.hex)
    changed = replace(
        in_formation(scenario, force, order.formation or force.formation), carried=force.carried + order.load
    )
    if order.load and not at_base:
        raise ScenarioError(f"{force.id!r} can load supplies only at a base")
    if force.formation == FLYING != changed.formation and (force.rest or not at_base):
        raise ScenarioError(f"{force.id!r} stays a flying column until it is back at base and has rested")
    if changed.formation == FLYING and order.route and at_base and not changed.carried:
        raise ScenarioError(f"{force.id!r} is a flying column, and cannot set out with nothing; give the order a load")
    return changed


def prepare(scenario: Scenario, seed: int) -> Prepared:
    dice, units, orders = random.Random(seed), scenario.units, {order.unit: order for order in scenario.orders}
    stores, unfed, notes, warnings = dict(scenario.stores), set[str](), [], []
    formations, carried = list(units.get("formation")), list(units.get("carried"))
    for side in scenario.sides:
        forces, stock = {force.id: force for force in forces_of(scenario, side)}, stores.get(side)
        supply = Fraction(0)
        if stock is not None:
            received, rolled = _allotment(stock.allotment, dice)
            supply = stock.supply + received
            notes.append(f"{side} receives {received} points{rolled}, and has {supply}")
        for order in (order for name, order in orders.items() if name in forces):
            before, unit = forces[order.unit], units.index(order.unit)
            after = forces[order.unit] = _ordered(scenario, side, before, order)
            if after == before:
                continue
            supply -= order.load
            if stock is not None and (order.load or after.formation != GARRISON):
                short = zip(
                    shortfall(list(forces.values()), supply, stock.transport),
                    ("supply points", "transport assets"),
                    strict=True,
                )
                if lacks := [f"{amount} {what}" for amount, what in short if amount]:
                    raise ScenarioError(
                        f"{after.id!r} cannot take the field as {after.formation}: {side} is short of {' and '.join(lacks)}"
                    )
            formations[unit], carried[unit] = after.formation, after.carried or None
            notes.append(
                f"{after.id} is in {after.formation} formation"
                + f", and carries {after.carried} points" * bool(after.carried)
            )
        if stock is not None:
            supply = _feed(scenario, side, list(forces.values()), supply, unfed)
            stores[side] = replace(stock, supply=supply)
            notes.append(f"{side} pays for the week, and has {supply} points left")
            if lacking := shortfall(list(forces.values()), supply, stock.transport)[1]:
                warnings.append(f"{side} is short of {lacking} transport assets for the units that it has in the field")
        warnings += detachment_warnings(scenario, side)
    warnings += [
        f"there are no points for {name}, which is out of supply all week" for name in units.id if name in unfed
    ]
    after_orders = scenario.replace(
        units=units.replace(formation=formations, carried=carried),
        stores=stores,
        orders=[replace(order, formation=None, load=0) for order in scenario.orders],
    )
    return Prepared(after_orders, frozenset(unfed), tuple(notes), tuple(warnings))


def _feed(scenario: Scenario, side: str, forces: list[Force], supply: Fraction, unfed: set[str]) -> Fraction:
    """Pay for each unit in turn, and return what is left."""
    marching = {order.unit for order in scenario.orders if order.route}
    for force in forces:
        at_base = scenario.sources[side].item(force.hex)
        # A unit that stays at base leaves its load alone, and a flying column in the field can be sent nothing.
        due = force.needs("supply") if at_base and force.id not in marching else weekly_draw(force)
        if force.formation == FLYING and not at_base:
            continue
        if due > supply:
            unfed.add(force.id)
        else:
            supply -= due
    return supply
