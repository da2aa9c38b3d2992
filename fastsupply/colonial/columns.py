"""Turn each unit and its route into a column for the marching kernel."""

import math
from fractions import Fraction

import numpy as np

from fastsupply.colonial.preparation import Prepared
from fastsupply.colonial.records import Force
from fastsupply.colonial.supply import Supply
from fastsupply.colonial.tables import DETACHMENT, FLYING, WEEK
from fastsupply.errors import ScenarioError
from fastsupply.kernels import marches
from fastsupply.kernels.marches import BLOCKED, DRY, ENTRY, FED, HOME, HOSTILE, STATE, TOO_FAR, Column, March

_MOST_ENTRIES_A_DAY = 12


def daily_ration(force: Force) -> Fraction:
    return force.needs("supply") / WEEK


def rations(force: Force) -> int:
    """The days that its load lasts. A part of a day's supply counts as the whole."""
    return math.ceil(force.carried / daily_ration(force)) if daily_ration(force) else 0


class Columns:
    """`units` are the indices of the units on the map, parents before detachments, and `routes` their hexes."""

    def __init__(self, prepared: Prepared) -> None:
        self.scenario = scenario = prepared.scenario
        self._unfed, self._orders = prepared.unfed, {order.unit: order for order in scenario.orders}
        # A side with no base and no stores lives off the land; the referee is not tracking its supply.
        self._tracked = {side for side in scenario.sides if scenario.sources[side].any() or side in scenario.stores}
        on_map = np.flatnonzero(scenario.units.hex >= 0).tolist()
        self.units = sorted(on_map, key=lambda unit: scenario._forces[unit].formation == DETACHMENT)
        self.forces = [scenario._forces[unit] for unit in self.units]
        self.routes = [
            [force.hex, *(self._orders[force.id].route if force.id in self._orders else ())] for force in self.forces
        ]
        self._supplies = {side: scenario.solve(side) for side in set(scenario.units.side[on_map].tolist())}
        self.warnings = list(prepared.warnings)
        self._columns = [self._column(number) for number in range(len(self.units))]

    def march(self, logged_days: int = 0) -> March:
        rules = self.scenario.rules
        return March(
            columns=self._columns,
            recovery=rules.recovery_percent,
            loss_chance=rules.loss_percent,
            rest_days=rules.rest_days,
            states=np.zeros(STATE * len(self.units), np.int64),
            log=np.zeros(ENTRY * _MOST_ENTRIES_A_DAY * logged_days * len(self.units), np.int64),
            logged=0,
            key=0,
            rolls=0,
        )

    def _places(self, force: Force, side: str, route: list[int]) -> np.ndarray:
        scenario, supply, label = self.scenario, self._supplies[side], self.scenario.map.grid.label
        stages, home = supply.stages.take(route), scenario.sources[side].take(route) & supply._open().take(route)
        fed = ((stages > 0) & (stages <= force.stages) if force.has_line else home) & (force.id not in self._unfed)
        too_far = np.zeros(len(route), bool)
        if force.formation == DETACHMENT or side not in self._tracked:
            fed[:] = True
        elif force.has_line and len(route) > 1:
            most = scenario._steps(force.arm).within(scenario.rules.stray_days * force.row["movement"])
            distances = supply._from_line(force.arm, force.stages).view(np.uint32).take(route).astype(np.int64)
            # A unit that is too far out already may always come closer.
            too_far[1:] = (distances[1:] > most) & (distances[1:] >= distances[:-1]) & supply._open().take(route[1:])
            if too_far[-1] and not force.carried:
                beyond = f"more than {scenario.rules.stray_days} days' march from its line"
                raise ScenarioError(
                    f"{force.id!r} cannot march to {label(route[-1])}: it is {beyond}, and it carries nothing"
                )
        if force.formation == FLYING and len(route) > 1 and not home[-1]:
            self.warnings.append(f"{force.id} is a flying column whose route does not end at a base")
        flags = {FED: fed, TOO_FAR: too_far, HOME: home, BLOCKED: ~supply._open().take(route)}
        flags |= {DRY: scenario.waterless.take(route), HOSTILE: scenario.hostile.take(route)}
        return np.sum([bit * where for bit, where in flags.items()], axis=0).astype(np.uint8)

    def _near_parent(self, force: Force, supply: Supply, route: list[int]) -> tuple[int, np.ndarray]:
        scenario, parent = self.scenario, self.scenario.units.index(force.parent or "")
        if parent not in self.units:
            raise ScenarioError(f"the detachment {force.id!r} has no parent on the map")
        leader, steps = self.units.index(parent), scenario._steps(force.arm)
        most = steps.within(scenario.rules.detachment_days * force.row["movement"])
        near = np.array(
            [supply._within(supply._spread([hex], most, steps=steps), most).take(route) for hex in self.routes[leader]]
        )
        if not near[-1, -1] and (len(route) > 1 or len(self.routes[leader]) > 1):
            beyond = f"more than {scenario.rules.detachment_days} days' movement from {force.parent!r}"
            raise ScenarioError(f"the detachment {force.id!r} would end its route {beyond}")
        # One that has fallen behind may catch up with a parent that is ahead of it.
        return leader, np.logical_or.accumulate(near[:, ::-1], axis=1)[:, ::-1] & np.logical_or.accumulate(near, axis=0)

    def _column(self, number: int) -> Column:
        scenario, force, route = self.scenario, self.forces[number], self.routes[number]
        side, tables = str(scenario.units.side[self.units[number]]), scenario._tables
        forced = force.id in self._orders and self._orders[force.id].forced
        paces = [(force.arm, force.row), ("infantry", tables["formations"]["infantry"]["light-march"])]
        costs, movement = [], []
        for arm, row in paces:
            points = (row["movement"] + forced * tables["forced_march"][arm]) / scenario._steps(arm).unit
            costs.append([0, *(scenario._route_costs(arm, route).astype(np.int64) * points.denominator)])
            movement.append(points.numerator)
        leader, near = -1, np.zeros(0, bool)
        if force.formation == DETACHMENT:
            leader, near = self._near_parent(force, self._supplies[side], route)
        start = np.zeros(STATE, np.int64)
        start[[marches.STRAGGLERS, marches.LOST]] = int(100 * force.stragglers), int(100 * force.lost)
        start[[marches.RATIONS, marches.SLOWED, marches.REST]] = rations(force), force.slowed, force.rest
        return Column(
            places=self._places(force, side, route),
            costs=np.array(costs, np.int64),
            movement=np.array(movement, np.int64),
            forced=forced,
            losses=np.array(force.row["stragglers"], np.int64),
            morale=force.morale,
            strength=force.strength,
            flying=force.formation == FLYING,
            leader=leader,
            near_leader=near.astype(np.uint8, order="C"),
            start=start,
        )
