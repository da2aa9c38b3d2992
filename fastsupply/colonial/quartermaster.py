"""What a side's units need, and what it can afford."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fastsupply.board.hexsets import one_hex
from fastsupply.colonial.records import Force
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import DETACHMENT, FLYING, GARRISON, WEEK
from fastsupply.errors import ScenarioError, choose, instance, whole_number


@dataclass(frozen=True, kw_only=True)
class Needs:
    """`supply` is points a week. `transport` is assets, and `animals` the same as each kind of beast or vehicle alone."""

    id: str
    formation: str | None
    supply: Fraction
    transport: Fraction
    animals: Mapping[str, Fraction]


@dataclass(frozen=True, kw_only=True)
class Activation:
    """What one unit would lack if it alone left garrison in this formation."""

    id: str
    formation: str
    possible: bool
    supply_short: Fraction
    transport_short: Fraction


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """`activations` is empty for a side with no stores, whose means are not tracked."""

    units: tuple[Needs, ...]
    total: Needs
    activations: tuple[Activation, ...]
    warnings: tuple[str, ...]


def transport_of(force: Force) -> Fraction:
    """Weekly transport shuttles one week's supply, so it is needed again for each stage, or for each week carried."""
    supply = force.needs("supply")
    loads = force.carried / supply if force.carried and supply else force.stages
    return force.needs("integral") + force.needs("weekly") * (max(loads, 1) if force.formation == FLYING else loads)


def weekly_draw(force: Force) -> Fraction:
    """The points that a unit takes from its side's stores this week: what it does not carry."""
    return max(force.needs("supply") - force.carried, Fraction(0))


def forces_of(scenario: Scenario, side: str) -> list[Force]:
    return [
        scenario._forces[unit] for unit in np.flatnonzero((scenario.units.side == side) & (scenario.units.hex >= 0))
    ]


def in_formation(scenario: Scenario, force: Force, formation: str) -> Force:
    return replace(force, formation=formation, row=scenario._tables["formations"][force.arm][formation])


def shortfall(forces: list[Force], supply: Fraction, transport: Fraction) -> tuple[Fraction, Fraction]:
    lacking = sum(map(weekly_draw, forces)) - supply, sum(map(transport_of, forces)) - transport
    return max(lacking[0], Fraction(0)), max(lacking[1], Fraction(0))


def detachment_warnings(scenario: Scenario, side: str) -> list[str]:
    forces, warnings = forces_of(scenario, side), []
    for arm, each in (("infantry", 1), ("cavalry", 2)):
        out = sum(force.formation == DETACHMENT for force in forces if force.arm == arm)
        advised = math.floor(
            sum(force.size for force in forces if force.arm == arm and force.formation != DETACHMENT) / each
        )
        if out > advised:
            warnings.append(f"{side} has {out} {arm} detachments out, and the advised limit is {advised}")
    return warnings


def _needs(scenario: Scenario, name: str, formation: str | None, supply: Fraction, transport: Fraction) -> Needs:
    animals = {kind: each * transport for kind, each in scenario._tables["transport_asset"].items()}
    return Needs(id=name, formation=formation, supply=supply, transport=transport, animals=animals)


def sheet(scenario: Scenario, side: str) -> Sheet:
    """The needs of a side's units on the map, and who could leave garrison with what is on hand."""
    instance("scenario", scenario, Scenario)
    side = scenario._side(side)
    forces, stores = forces_of(scenario, side), scenario.stores.get(side)
    rows = [_needs(scenario, force.id, force.formation, force.needs("supply"), transport_of(force)) for force in forces]
    totals = (sum((getattr(row, name) for row in rows), Fraction(0)) for name in ("supply", "transport"))
    activations = []
    for force in (force for force in forces if force.formation == GARRISON):
        for formation in scenario._tables["formations"][force.arm]:
            if stores is not None and formation not in (GARRISON, DETACHMENT):
                changed = [in_formation(scenario, each, formation) if each is force else each for each in forces]
                supply, transport = shortfall(changed, stores.supply, stores.transport)
                short = {"supply_short": supply, "transport_short": transport}
                activations.append(
                    Activation(id=force.id, formation=formation, possible=not (supply or transport), **short)
                )
    total, warnings = _needs(scenario, "total", None, *totals), tuple(detachment_warnings(scenario, side))
    if stores is not None and any(lacking := shortfall(forces, stores.supply, stores.transport)):
        warnings += (f"before its allotment, {side} is short of {lacking[0]} points and {lacking[1]} transport assets",)
    return Sheet(units=tuple(rows), total=total, activations=tuple(activations), warnings=warnings)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Two ways to feed one march of `days`. `line_transport` is None if no line can feed the unit there."""

    id: str
    days: int
    supply: Fraction
    stages: int | None
    line_transport: Fraction | None
    carrying_transport: Fraction


def compare_march(
    scenario: Scenario,
    unit: str | int,
    to: str | int,
    *,
    formation: str | None = None,
    stay: int = 0,
    and_back: bool = False,
) -> Comparison:
    """A supply line against carrying everything, for the quickest march to a hex, a `stay` of days, and perhaps back."""
    instance("scenario", scenario, Scenario)
    unit, grid = scenario.units.index(unit), scenario.map.grid
    force, goal = scenario._forces[unit], one_hex(grid, to)
    rows = scenario._tables["formations"][force.arm]
    force = in_formation(scenario, force, choose(f"{force.arm} formation", formation or force.formation, rows))
    if force.hex < 0 or not force.row["movement"]:
        raise ScenarioError(
            f"{force.id!r} cannot march: it is {'off the map' if force.hex < 0 else 'in garrison; name a formation'}"
        )
    supply, steps = scenario.solve(scenario.units.side[unit]), scenario._steps(force.arm)
    days = whole_number("stay", stay, 0, 10_000)
    for start, end in [(force.hex, goal), (goal, force.hex)][: 1 + and_back]:
        costs = supply._spread([start], supply._network.limit, steps=steps)
        if not supply._within(costs, supply._network.limit).item(end):
            raise ScenarioError(f"{force.arm} has no open way from {grid.label(start)} to {grid.label(end)}")
        days += math.ceil(int(costs[end]) * steps.unit / force.row["movement"])
    eaten, stages = force.needs("supply") * Fraction(days, WEEK), supply.stages.item(goal) if force.has_line else 0
    return Comparison(
        id=force.id,
        days=days,
        supply=eaten,
        stages=stages or None,
        line_transport=transport_of(replace(force, carried=Fraction(0), stages=stages)) if stages else None,
        carrying_transport=transport_of(replace(force, carried=eaten, stages=0)),
    )
