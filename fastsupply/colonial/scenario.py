"""A colonial campaign at the start of a week."""

from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import directions
from fastsupply.board.map import Hexside, Map, Terrain
from fastsupply.board.masks import Hexes
from fastsupply.board.names import check_name
from fastsupply.board.step_costs import StepCosts
from fastsupply.board.units import Units
from fastsupply.checks import choose, instance, optional_table, whole_number
from fastsupply.colonial.lines import Program, lines
from fastsupply.colonial.orders import checked_orders
from fastsupply.colonial.records import MAX_STOCK, UNIT_PROPERTIES, Force, Order, Stores, checked_stores
from fastsupply.colonial.supply import Supply
from fastsupply.colonial.tables import BARRED, DETACHMENT, GOING, Rules, checked_changes, merged
from fastsupply.engine.program import Live
from fastsupply.errors import ScenarioError, fold, located, nearest
from fastsupply.game.events import NOTHING_HAPPENS, Event, WhatIf
from fastsupply.game.hazards import Hazard
from fastsupply.game.prices import Priced
from fastsupply.game.scenario import Scenario as BaseScenario
from fastsupply.game.scenario import by_side

HEX_MARKERS = ("waterless", "hostile")
MAX_SIDES = 100
_STANDARD_RULES = Rules()


def _named_sides(sources: Any, units: Units) -> tuple[str, ...]:
    """The sides that have an entry in `sources`, followed by any others that have units."""
    sources = optional_table("sources", sources)
    for name in sources:
        check_name("a side", name)
    listed = {fold(name): name for name in sources}
    sides = dict(listed)
    for name in dict.fromkeys(units.side.tolist()):
        if fold(name) not in listed and (near := nearest(name, listed.values(), 0.8)):
            advice = f'if it is a side of its own, add {name} = "" to [sources]'
            raise ScenarioError(f"unknown side {name!r}; did you mean {near!r}? ({advice})")
        sides.setdefault(fold(name), name)
        whole_number("the number of sides", len(sides), 0, MAX_SIDES)
    return tuple(sides.values())


class Scenario(BaseScenario[Supply]):
    """A map, its units, their orders and each side's stores. It never changes: `replace` makes the next one."""

    rules_key = "colonial"
    result = Supply
    shares_solvers = True
    hex_markers = HEX_MARKERS
    batch_work = 2**15
    max_hexes = 20_000_000
    waterless: Hexes
    hostile: Hexes
    stores: Mapping[str, Stores]
    orders: tuple[Order, ...]
    tables: Mapping[str, Any]
    week: int
    rules: Rules
    full_tables: Mapping[str, Any]
    stage_points: Fraction  # a train's movement points in one stage
    forces: list[Force]
    _steps_by_arm: dict[str, StepCosts]

    def __init__(
        self,
        map: Map,
        units: Units,
        *,
        sources: Mapping[str, Any] | None = None,
        waterless: Any = (),
        hostile: Any = (),
        stores: Mapping[str, Stores] | None = None,
        orders: Iterable[Order] = (),
        tables: Mapping[str, Any] | None = None,
        week: int = 1,
        rules: Rules = _STANDARD_RULES,
        title: str = "",
        what_if: WhatIf = NOTHING_HAPPENS,
    ) -> None:
        self.initialise_board(map, units, title)
        sides, tables = _named_sides(sources, units), checked_changes(tables)
        self.initialise(sides=sides, rules=instance("rules", rules, Rules), tables=tables, full_tables=merged(tables))
        self.initialise_forces(units, UNIT_PROPERTIES, sources, what_if)
        self.initialise(
            stores=MappingProxyType(by_side("stores", stores, sides, checked_stores)),
            week=whole_number("week", week, 1, MAX_STOCK),
            stage_points=self.full_tables["train"]["loaded"] * whole_number("line_days", rules.line_days, 1, 10_000),
            _steps_by_arm={},
        )
        self.initialise_hex_sets(waterless=waterless, hostile=hostile)
        self.initialise(forces=[self._checked_force(unit) for unit in range(len(units))])
        self.initialise(orders=checked_orders(self, orders))

    def follow_units(self, before: Units) -> None:
        forces = list(self.forces)
        for unit in np.flatnonzero(self.units.hex != before.hex).tolist():
            forces[unit] = Force.of(self.units, unit, self.full_tables)
        self.initialise(forces=forces)
        self.initialise(orders=checked_orders(self, self.orders))

    def with_units(self, units: Units) -> Self:
        """An order is dropped if it concerns a unit that has moved or changed."""
        before, after = self.units, units
        columns = [(before.get(name), after.get(name)) for name in self.unit_checks] + [(before.hex, after.hex)]
        changed = {before.id[unit] for old, new in columns for unit in range(len(before)) if old[unit] != new[unit]}
        orders = [order for order in self.orders if changed.isdisjoint((order.unit, order.give_to))]
        return self.replace(units=units, orders=self.orders if len(orders) == len(self.orders) else orders)

    def telling_properties(self, unit: int) -> Collection[str]:
        return self.unit_checks

    def lasting_properties(self, unit: int) -> Collection[str]:
        """Whether a parent is allowed depends on other units, which may have changed too."""
        return ("parent",)

    def _checked_force(self, unit: int) -> Force:
        units = self.units
        with located(f"unit {units.id[unit]!r}"):
            force = Force.of(units, unit, self.full_tables)
            if force.stragglers + force.lost > force.strength:
                raise ScenarioError(f"its stragglers and lost come to more than its strength of {force.strength}")
            if force.formation == DETACHMENT and force.parent is None:
                raise ScenarioError("a detachment needs a parent")
            if force.parent is not None:
                parent = units.index(force.parent)
                is_other_friend = parent != unit and units.side[parent] == units.side[unit]
                if not is_other_friend or units.get("formation")[parent] == DETACHMENT:
                    raise ScenarioError(
                        f"its parent {force.parent!r} must be another unit of its side, and no detachment"
                    )
        return force

    def step_costs(self, arm: str) -> StepCosts:
        """A step along a road is one level easier, and crosses a lake by a causeway. Water is barred to all."""
        if arm not in self._steps_by_arm:
            hexmap, costs = self.map, self.full_tables["costs"][arm]
            going = np.where(hexmap.hexes_with(Terrain.VERY_ROUGH), 2, hexmap.hexes_with(Terrain.ROUGH)).astype(np.int8)
            road = hexmap.hexsides & int(Hexside.MAIN_ROAD | Hexside.MINOR_ROAD) != 0
            kinds = np.maximum(going[..., None] - road, 0)
            prices = [None if costs[name] == BARRED else costs[name] for name in GOING]
            if lake := costs["lake"]:
                kinds[(hexmap.hexsides & int(Hexside.LAKE) != 0) & ~road] += len(GOING)
                prices += [None if price is None or lake == BARRED else price + lake for price in prices]
            kinds[hexmap.hexes_with(Terrain.WATER) | hexmap.missing] = len(prices)
            with located(f"tables.costs.{arm}"):
                self._steps_by_arm[arm] = StepCosts.of(kinds, [*prices, None])
        return self._steps_by_arm[arm]

    def route_costs(self, arm: str, hexes: list[int]) -> NDArray[np.uint8]:
        """Each step's cost, in the arm's `StepCosts.unit`, or 0 if it is barred."""
        if len(hexes) < 2:
            return np.zeros(0, np.uint8)
        steps, grid = np.array(list(pairwise(hexes)), np.int64).reshape(-1, 2), self.map.grid
        sides = (directions(grid, steps) + 3) % 6
        return self.step_costs(arm).entering[*np.divmod(steps[:, 1], grid.columns), sides]

    def program(self, side: str, live: Live | None = None) -> Program:
        """One side's supply lines. Every other side is its enemy."""
        return lines(self, self.side_named(side), live)

    def named_costs(self, program: Program, name: str) -> Priced:
        way = program.march(choose("cost table", name, self.full_tables["costs"]))
        return [(price * way.unit, steps) for price, steps in way.prices]

    def hazard(self, event: Event) -> Hazard:
        if event.marker is None and event.kind != "lose-source":
            raise ScenarioError(f"{event.kind} does nothing under colonial rules")
        return super().hazard(event)
