"""The start of a week: changes of formation, loads, routes, and the transport for each line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from fastsupply.colonial.detachments import check_route, detachment_warnings
from fastsupply.colonial.ground import Ground
from fastsupply.colonial.quartermaster import Demand, forces_of
from fastsupply.colonial.records import MAX_ROUTE, MAX_STOCK, Force, Order, rounded
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.sorties import shortages
from fastsupply.colonial.tables import DETACHMENT, FLYING, GARRISON
from fastsupply.colonial.transport import load_transport, working_stages
from fastsupply.errors import ScenarioError
from fastsupply.wording import counted


@dataclass(frozen=True)
class Prepared:
    """The state of `scenario` once its orders have been given, and before anyone marches."""

    scenario: Scenario
    ground: Ground
    orders: Sequence[Order]
    # By unit's id.
    forces: dict[str, Force] = field(default_factory=dict)  # those on the map, with their new formations and loads
    routes: dict[str, list[int]] = field(default_factory=dict)  # from the unit's own hex
    stops: dict[str, list[int]] = field(default_factory=dict)  # the place on its route of each destination
    stages: dict[str, int] = field(default_factory=dict)  # of its line, that have their transport
    # By side.
    changed: dict[str, list[Force]] = field(default_factory=dict)
    stocks: dict[str, Fraction] = field(default_factory=dict)  # less the loads, and before the allotment
    margins: dict[str, Fraction] = field(default_factory=dict)  # how much less allotment would still pay for the orders
    warnings: list[str] = field(default_factory=list)

    def forces_of(self, side: str) -> list[Force]:
        return [force for force in self.forces.values() if force.side == side]


def prepare(scenario: Scenario, received: Mapping[str, Fraction]) -> Prepared:
    """Carry out the start of the week. `received` is the allotment of each side that has stores."""
    prepared = Prepared(scenario, Ground(scenario), scenario.orders)
    for side in scenario.sides:
        forces = {force.id: force for force in forces_of(scenario, side)}
        orders = [order for order in scenario.orders if order.unit in forces]
        prepared.forces.update(forces)
        prepared.routes.update({name: [force.hex] for name, force in forces.items()})
        _change_formations(prepared, side, orders, received.get(side, Fraction(0)))
        for order in orders:
            _plan_route(prepared, order)
        _check_hand_overs(prepared, [order for order in orders if order.give_to is not None])
        _check_sorties(prepared, orders, forces)
        _check_detachments(prepared, prepared.forces_of(side))
        _share_transport(prepared, side)
        prepared.warnings.extend(detachment_warnings(prepared.ground, side, prepared.forces_of(side)))
    return prepared


def resume(first: Prepared, forces: dict[str, Force], orders: Sequence[Order]) -> Prepared:
    """Start a later week, with what is left of the first one's orders. Nothing is refused, since nobody can amend them."""
    units = first.scenario.units
    hexes = units.hex.copy()
    hexes[[units.index(name) for name in forces]] = [force.hex for force in forces.values()]
    prepared = Prepared(first.scenario, first.ground.with_units_at(hexes), orders, forces)
    prepared.routes.update({name: [force.hex] for name, force in forces.items()})
    for order in orders:
        _plan_route(prepared, order)
    for side in first.scenario.sides:
        _share_transport(prepared, side)
    return prepared


def _ordered(ground: Ground, force: Force, order: Order) -> Force:
    at_base = ground.at_base(force, [force.hex])[0]
    changed = replace(force, formation=order.formation or force.formation)
    changed = replace(changed, carried=force.carried + order.load, stages=order.stages or force.stages)
    if changed.formation != force.formation and not at_base:
        changed = replace(changed, load_transport=min(load_transport(force), Fraction(MAX_STOCK)))
    if order.load and not at_base:
        raise ScenarioError(f"{force.id!r} can load supplies only at a base")
    if force.formation == FLYING != changed.formation and (force.rest or not at_base):
        raise ScenarioError(f"{force.id!r} stays a flying column until it is back at base and has rested")
    if changed.formation == FLYING and (order.route or order.to) and at_base and not changed.stocked:
        load = "less than a day's supply" if changed.carried else "nothing"
        raise ScenarioError(f"{force.id!r} is a flying column, and cannot set out with {load}; give the order a load")
    return changed


def _change_formations(prepared: Prepared, side: str, orders: list[Order], received: Fraction) -> None:
    stores, demand = prepared.scenario.stores.get(side), Demand(prepared.ground, prepared.forces_of(side))
    stock, margin, prepared.changed[side] = stores.supply if stores else Fraction(0), received, []
    for order in orders:
        before = prepared.forces[order.unit]
        after = prepared.forces[order.unit] = _ordered(prepared.ground, before, order)
        if after == before:
            continue
        prepared.changed[side].append(after)
        stock -= order.load
        takes_field = order.load or after.formation not in (before.formation, GARRISON)
        if stores is not None and (takes_field or after.stages > before.stages):
            supply, transport = demand.with_change(before, after)
            over = stock + received - supply if takes_field else margin
            short = {"supply points": -over, "transport assets": transport - stores.transport}
            if lacks := " and ".join(f"{amount} {what}" for what, amount in short.items() if amount > 0):
                stages = counted(after.stages, "stage")
                wish = f"take the field as {after.formation}" if takes_field else f"have {stages}"
                raise ScenarioError(f"{after.id!r} cannot {wish}: {side} is short of {lacks}")
            margin = min(margin, over)
        demand.change(before, after)
    if stores is not None:
        prepared.stocks[side], prepared.margins[side] = stock, margin
        if demand.transport > stores.transport:
            lacking = rounded(demand.transport - stores.transport)
            prepared.warnings.append(
                f"{side} is short of {counted(lacking, 'transport asset')} for the units that it has in the field"
            )


def _plan_route(prepared: Prepared, order: Order) -> None:
    force, route, label = prepared.forces[order.unit], prepared.routes[order.unit], prepared.scenario.map.grid.label
    route += order.route
    stops = prepared.stops[order.unit] = []
    for destination in order.to:
        way = prepared.ground.way(force, route[-1], destination)
        if not prepared.ground.is_open(force, way).all():
            prepared.warnings.append(f"{force.id} has no way to {label(destination)} that is clear of the enemy")
        route += way
        stops.append(len(route) - 1)
        if stops[-1] > MAX_ROUTE:
            raise ScenarioError(
                f"the way of {force.id!r} to {label(destination)} is past the limit of {MAX_ROUTE:,} hexes"
            )


def _check_hand_overs(prepared: Prepared, orders: list[Order]) -> None:
    friends = {order.give_to for order in orders}
    for order in orders:
        giver, friend = prepared.forces[order.unit], prepared.forces[order.give_to or ""]
        shared = sorted(set(prepared.routes[giver.id]).intersection(prepared.routes[friend.id]))
        if friend.formation == FLYING and not prepared.ground.at_base(friend, shared).all():
            raise ScenarioError(f"{giver.id!r} cannot hand supplies to {friend.id!r}, a flying column, in the field")
        if not shared:
            prepared.warnings.append(f"{giver.id} is to hand supplies to {friend.id}, but their routes do not meet")
        elif not giver.carried and giver.id not in friends:
            prepared.warnings.append(f"{giver.id} is to hand supplies to {friend.id}, but carries nothing")


def _check_sorties(prepared: Prepared, orders: list[Order], before: dict[str, Force]) -> None:
    """A flying column that is out already has a warning and no refusal, since bad dice may have delayed it."""
    for order in (order for order in orders if prepared.forces[order.unit].formation == FLYING):
        force = prepared.forces[order.unit]
        if not prepared.scenario.sources[force.side].any():
            continue
        givers = (each for each in orders if each.give_to == force.id)
        handed = sum((each.give or prepared.forces[each.unit].carried for each in givers), Fraction(0))
        for from_base, figures in shortages(prepared.ground, force, order, prepared.routes, handed):
            if from_base or before[force.id].formation != FLYING:
                raise ScenarioError(f"{force.id!r} cannot set out as a flying column: {figures}")
            prepared.warnings.append(f"the flying column {force.id} may run out: {figures}")


def _check_detachments(prepared: Prepared, forces: list[Force]) -> None:
    units, routes = prepared.scenario.units, prepared.routes
    for force in (force for force in forces if force.formation == DETACHMENT):
        parent = units.id[units.index(force.parent or "")]
        if parent not in routes:
            raise ScenarioError(f"the detachment {force.id!r} has no parent on the map")
        check_route(prepared.ground, force, routes[force.id], routes[parent])


def _share_transport(prepared: Prepared, side: str) -> None:
    ground, stores, forces = prepared.ground, prepared.scenario.stores.get(side), prepared.forces_of(side)
    prepared.stages.update({force.id: force.stages if force.has_line else 0 for force in forces})
    if stores is None:
        return
    routes = prepared.routes
    passed = {
        force.id: ground.stages(force, routes[force.id])[~ground.at_base(force, routes[force.id])].tolist()
        for force in forces
    }
    for name, stages in working_stages(forces, passed, stores.transport).items():
        force, prepared.stages[name] = prepared.forces[name], stages
        if force.carried < force.needs("supply") and any(stages < stage <= force.stages for stage in passed[name]):
            prepared.warnings.append(f"the line to {name} has transport for {stages} of its {force.stages} stages")
