"""Turn each unit and its route into a column for the marching kernel."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from fastsupply.board.step_costs import MAX_COST
from fastsupply.colonial import marches
from fastsupply.colonial.accounts import Account
from fastsupply.colonial.detachments import near_parent
from fastsupply.colonial.dice import Allotment
from fastsupply.colonial.marches import ENTRY, STATE, Column, March, Side
from fastsupply.colonial.orders import hand_over_ranks
from fastsupply.colonial.preparation import Prepared
from fastsupply.colonial.records import MAX_ROUTE, Force, Order
from fastsupply.colonial.tables import DETACHMENT, FLYING, WEEK
from fastsupply.errors import ScenarioError

MAX_DAYS = 1000
_MOST_ENTRIES_A_DAY = 12
_EVERYTHING = 2**63 - 1


class Columns:
    """`units` are the indices of the units on the map, in the order in which they march, and `routes` their hexes."""

    def __init__(self, prepared: Prepared) -> None:
        self.scenario = scenario = prepared.scenario
        self._prepared, self._ground = prepared, prepared.ground
        self._orders = {name: Order(unit=name) for name in prepared.forces} | {
            order.unit: order for order in scenario.orders
        }
        # A side with no base and no stores lives off the land; the referee is not tracking its supply.
        self._tracked = {side for side in scenario.sides if scenario.sources[side].any() or side in scenario.stores}
        ranks, index = hand_over_ranks(scenario.orders), scenario.units.index
        self.forces = sorted(
            prepared.forces.values(),
            key=lambda force: (force.formation == DETACHMENT, ranks.get(force.id, 0), index(force.id)),
        )
        self.units = [index(force.id) for force in self.forces]
        self.routes = [prepared.routes[force.id] for force in self.forces]
        self._numbers = {force.id: number for number, force in enumerate(self.forces)}
        self._givers: dict[str | None, list[int]] = defaultdict(list)
        by_side: dict[str, list[Force]] = {side: [] for side in scenario.sides}
        for name, force in prepared.forces.items():
            by_side[self._ground.side_of(force)].append(force)
            self._givers[self._orders[name].give_to].append(self._numbers[name])
        allotments = Allotment.by_side(scenario)
        self.accounts = {side: self._account(forces, allotments.get(side)) for side, forces in by_side.items()}
        self._sides = [self._side(side, forces) for side, forces in by_side.items()]
        self.warnings = list(prepared.warnings)
        self._columns = [self._column(number) for number in range(len(self.units))]

    def account_of(self, number: int) -> Account:
        return self.accounts[self._ground.side_of(self.forces[number])]

    def march(self, logged_days: int = 0, own_rolls: list[int] | None = None) -> March:
        rules = self.scenario.rules
        return March(
            columns=self._columns,
            sides=self._sides,
            stocks=np.zeros(len(self._sides), np.int64),
            own_rolls=np.array([] if own_rolls is None else [*own_rolls, 1], np.int64),
            recovery=rules.recovery_percent,
            loss_chance=rules.loss_percent,
            rest_days=rules.rest_days,
            states=np.zeros(STATE * len(self.units), np.int64),
            log=np.zeros(ENTRY * _MOST_ENTRIES_A_DAY * logged_days * len(self.units), np.int64),
            logged=0,
            key=0,
            rolls=0,
        )

    def _account(self, forces: list[Force], allotment: Allotment | None) -> Account:
        amounts = [
            amount
            for force in forces
            for amount in (force.ration, force.carried, self._orders[force.id].give or Fraction(0))
        ]
        most = Fraction(0)
        if allotment is not None:
            amounts += [abs(self._prepared.stocks[allotment.side]), allotment.fixed]
            most = allotment.most * (MAX_DAYS // WEEK + 1)
        return Account.of(amounts, most + WEEK * sum(int(amount) + 1 for amount in amounts))

    def _side(self, side: str, forces: list[Force]) -> Side:
        account = self.accounts[side]
        return Side(
            columns=np.array([self._numbers[force.id] for force in forces], np.int64),
            stock=account.whole(self._prepared.stocks.get(side, 0)),
            demand=WEEK * sum(account.ration(force.ration) for force in forces),
            limitless=side not in self.scenario.stores,
        )

    def _paces(self, force: Force) -> list[tuple[str, Mapping[str, Any]]]:
        """The arm and the row of the table that a unit moves by, first at its own pace and then once it is slowed."""
        return [(force.arm, force.row), ("infantry", self.scenario._tables["formations"]["infantry"]["light-march"])]

    def _too_far(self, force: Force, route: list[int]) -> list[np.ndarray]:
        """For each pace, the places on its route that a unit may enter only if it carries supplies.

        A flying column has no line, so it measures from its side's first stage.
        """
        scenario, stages, found = self.scenario, max(self._prepared.stages[force.id], 1), []
        for arm, row in self._paces(force)[: 1 + (force.slowed or force.formation == FLYING)]:
            most = scenario._steps(arm).within(scenario.rules.stray_days * row["movement"])
            distances = self._ground.from_line(force, arm, stages, route)
            # A unit that is too far out already may always come closer.
            found.append(np.append(False, (distances[1:] > most) & (distances[1:] >= distances[:-1])))
            found[-1] &= self._ground.is_open(force, route)
        if found[force.slowed][-1] and not force.stocked and not self._givers[force.id]:
            beyond = f"more than {scenario.rules.stray_days} days' march from its line"
            load = "less than a day's supply" if force.carried else "nothing"
            end = scenario.map.grid.label(route[-1])
            raise ScenarioError(f"{force.id!r} cannot march to {end}: it is {beyond}, and it carries {load}")
        return found

    def _places(self, force: Force, side: str, route: list[int]) -> np.ndarray:
        scenario, ground = self.scenario, self._ground
        flags = {
            marches.FED: ground.fed(force, route, self._prepared.stages[force.id]) | (side not in self._tracked),
            marches.HOME: ground.at_base(force, route),
            marches.BLOCKED: ~ground.is_open(force, route),
            marches.DRY: scenario.waterless.take(route),
            marches.HOSTILE: scenario.hostile.take(route),
        }
        if force.formation != DETACHMENT and side in self._tracked and len(route) > 1:
            flags |= zip((marches.TOO_FAR, marches.TOO_FAR_IF_SLOWED), self._too_far(force, route), strict=False)
        if force.formation == FLYING and len(route) > 1 and not flags[marches.HOME][-1]:
            self.warnings.append(f"{force.id} is a flying column whose route does not end at a base")
        return np.sum([bit * where for bit, where in flags.items()], axis=0).astype(np.uint8)

    def _leader(self, force: Force) -> int:
        parent = self.scenario.units.id[self.scenario.units.index(force.parent or "")]
        if parent not in self._numbers:
            raise ScenarioError(f"the detachment {force.id!r} has no parent on the map")
        return self._numbers[parent]

    def _start(self, force: Force, account: Account) -> np.ndarray:
        start, order = np.zeros(STATE, np.int64), self._orders[force.id]
        start[[marches.STRAGGLERS, marches.LOST]] = int(100 * force.stragglers), int(100 * force.lost)
        start[[marches.LOAD, marches.SLOWED, marches.REST]] = account.whole(force.carried), force.slowed, force.rest
        if order.give_to is not None:
            start[marches.TO_GIVE] = _EVERYTHING if order.give is None else account.whole(order.give)
        return start

    def _column(self, number: int) -> Column:
        scenario, force, route = self.scenario, self.forces[number], self.routes[number]
        side, order = self._ground.side_of(force), self._orders[force.id]
        costs, movement = [], []
        for arm, row in self._paces(force):
            points = (row["movement"] + order.forced * scenario._tables["forced_march"][arm]) / scenario._steps(
                arm
            ).unit
            points = min(points, Fraction(MAX_COST * MAX_ROUTE)).limit_denominator(10**9)  # within an int64
            costs.append([0, *(scenario._route_costs(arm, route).astype(np.int64) * points.denominator)])
            movement.append(points.numerator)
        leader, near = -1, np.zeros(0, bool)
        if force.formation == DETACHMENT:
            leader = self._leader(force)
            near = near_parent(self._ground, force, route, self.routes[leader])
        return Column(
            places=self._places(force, side, route),
            hexes=np.array(route, np.int64),
            costs=np.array(costs, np.int64),
            movement=np.array(movement, np.int64),
            forced=order.forced,
            losses=np.array(force.row["stragglers"], np.int64),
            modifier=force.morale + force.fieldcraft,
            strength=force.strength,
            flying=force.formation == FLYING,
            leader=leader,
            near_leader=near.astype(np.uint8, order="C"),
            side=scenario.sides.index(side),
            ration=self.accounts[side].ration(force.ration),
            friend=-1 if order.give_to is None else self._numbers[order.give_to],
            givers=np.array(self._givers[force.id], np.int64),
            start=self._start(force, self.accounts[side]),
        )
