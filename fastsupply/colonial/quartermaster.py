"""What a side's units need, and what it can afford."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fastsupply.checks import choose, flag, instance, whole_number
from fastsupply.colonial.detachments import detachment_warnings
from fastsupply.colonial.ground import Ground
from fastsupply.colonial.records import Force, Stores, rounded
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import DETACHMENT, GARRISON, WEEK, is_nothing
from fastsupply.colonial.transport import transport_of
from fastsupply.errors import ScenarioError
from fastsupply.wording import counted


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a unit needs. `supply` is in points a week, and `transport` is in assets.

    `animals` says how many of each kind of beast or vehicle would make up that transport by itself.
    """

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
class QuartermasterSheet:
    """The quartermaster's sheet. `activations` is empty for a side with no stores, since its means are not tracked."""

    units: tuple[Needs, ...]
    total: Needs
    activations: tuple[Activation, ...]
    warnings: tuple[str, ...]


def forces_of(scenario: Scenario, side: str) -> list[Force]:
    """The side's units on the map. At a base, their idle transport has gone back to the stores."""
    units, bases = scenario.units, scenario.sources[side]
    forces = (scenario.forces[unit] for unit in np.flatnonzero((units.side == side) & (units.hex >= 0)))
    return [replace(force, load_transport=Fraction(0)) if bases.item(force.hex) else force for force in forces]


class Demand:
    """What one side's units ask of its stores this week. It keeps running totals as the units change one by one."""

    def __init__(self, ground: Ground, forces: list[Force]) -> None:
        self._ground = ground
        self.supply = sum(map(self._draw, forces), Fraction(0))
        self.transport = sum((transport_of(force) for force in forces), Fraction(0))

    def _draw(self, force: Force, wherever: bool = False) -> Fraction:
        """The part of its week's supply that a unit does not carry, or 0 if the stores cannot reach it."""
        reached = wherever or self._ground.reached(force)
        return max(force.needs("supply") - force.carried, Fraction(0)) if reached else Fraction(0)

    def with_change(self, before: Force, after: Force) -> tuple[Fraction, Fraction]:
        """The supply and transport that the side must have on hand to make this change to a unit.

        That includes the unit's own supply, even if the stores cannot reach it now.
        """
        return (
            self.supply - self._draw(before) + self._draw(after, wherever=True),
            self.transport - transport_of(before) + transport_of(after),
        )

    def change(self, before: Force, after: Force) -> None:
        self.transport = self.with_change(before, after)[1]
        self.supply += self._draw(after) - self._draw(before)


def _shortfall(stores: Stores, supply: Fraction, transport: Fraction) -> tuple[Fraction, Fraction]:
    return max(supply - stores.supply, Fraction(0)), max(transport - stores.transport, Fraction(0))


def _needs(scenario: Scenario, name: str, formation: str | None, supply: Fraction, transport: Fraction) -> Needs:
    animals = {kind: each * transport for kind, each in scenario.full_tables["transport_asset"].items()}
    return Needs(id=name, formation=formation, supply=supply, transport=transport, animals=animals)


def sheet(scenario: Scenario, side: str) -> QuartermasterSheet:
    """List what a side's units on the map need, and which could leave garrison with what is on hand."""
    instance("scenario", scenario, Scenario)
    side = scenario.side_named(side)
    forces, stores = forces_of(scenario, side), scenario.stores.get(side)
    ground = Ground(scenario)
    demand = Demand(ground, forces)
    rows = [_needs(scenario, force.id, force.formation, force.needs("supply"), transport_of(force)) for force in forces]
    total = _needs(scenario, "total", None, sum((row.supply for row in rows), Fraction(0)), demand.transport)
    activations = []
    for force in (force for force in forces if force.formation == GARRISON):
        for formation in force.formations:
            if stores is not None and formation not in (GARRISON, DETACHMENT):
                supply, transport = _shortfall(stores, *demand.with_change(force, replace(force, formation=formation)))
                short = {"supply_short": supply, "transport_short": transport}
                possible = not (supply or transport)
                activations.append(Activation(id=force.id, formation=formation, possible=possible, **short))
    warnings = tuple(detachment_warnings(ground, side, forces))
    if stores is not None and any(lacking := _shortfall(stores, demand.supply, demand.transport)):
        points, assets = map(counted, map(rounded, lacking), ("point", "transport asset"))
        warnings += (f"before its allotment, {side} is short of {points} and {assets}",)
    return QuartermasterSheet(units=tuple(rows), total=total, activations=tuple(activations), warnings=warnings)


@dataclass(frozen=True, kw_only=True)
class MarchComparison:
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
) -> MarchComparison:
    """Compare the transport needed for a supply line with that needed to carry everything, for one march.

    The unit takes the quickest way to the hex `to`, and remains there for `stay` days. With `and_back`, it then
    returns.
    """
    instance("scenario", scenario, Scenario)
    unit, grid = scenario.units.index(unit), scenario.map.grid
    force, goal = scenario.forces[unit], scenario.map.present_hex(to)
    if not is_nothing(formation):
        force = replace(force, formation=choose(f"{force.arm} formation", formation, force.formations))
    if not (isinstance(and_back, int | np.integer) and and_back in (0, 1)):
        and_back = flag("and_back", and_back)
    if force.hex < 0 or not force.row["movement"]:
        cause = "off the map" if force.hex < 0 else "in garrison; name a formation"
        raise ScenarioError(f"{force.id!r} cannot march: it is {cause}")
    supply = scenario.solve(scenario.units.side[unit])
    days = whole_number("stay", stay, 0, 10_000)
    for start, end in [(force.hex, goal), (goal, force.hex)][: 1 + and_back]:
        if (points := supply.costs_from_hex(force.arm, start).points_at(end)) is None:
            raise ScenarioError(f"{force.arm} has no open way from {grid.label(start)} to {grid.label(end)}")
        days += math.ceil(points / force.row["movement"])
    eaten, stages = force.needs("supply") * Fraction(days, WEEK), supply.stages.item(goal) if force.has_line else 0
    force = replace(force, load_transport=Fraction(0))
    return MarchComparison(
        id=force.id,
        days=days,
        supply=eaten,
        stages=stages or None,
        line_transport=transport_of(replace(force, carried=Fraction(0), stages=stages)) if stages else None,
        carrying_transport=transport_of(replace(force, carried=eaten, stages=0)),
    )
