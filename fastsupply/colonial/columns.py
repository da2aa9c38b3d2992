"""Turn each unit and its route into a column for the marching kernel."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fastsupply.board.step_costs import MAX_COST
from fastsupply.colonial import marches
from fastsupply.colonial.detachments import near_parent
from fastsupply.colonial.dice import Allotment
from fastsupply.colonial.marches import ENTRY, STATE, Column, March, Side
from fastsupply.colonial.orders import hand_over_ranks
from fastsupply.colonial.preparation import Prepared
from fastsupply.colonial.records import MAX_ROUTE, MAX_STOCK, Force, Order
from fastsupply.colonial.tables import DETACHMENT, FLYING, WEEK
from fastsupply.colonial.transport import load_transport
from fastsupply.errors import ScenarioError
from fastsupply.wording import days_of

MAX_DAYS = 1000
_MOST_ENTRIES_A_DAY = 12
_EVERYTHING = 2**63 - 1
_MOST_PARTS = 10**18 - 1  # fits an int64, and a fraction in a file
_FINEST = 10**16


@dataclass(frozen=True)
class Account:
    """A side's supply points as the whole numbers that the marching kernel counts in.

    A point is so many `parts`. Every amount is a whole number of them, unless that takes too many digits.
    """

    parts: int

    @classmethod
    def of(cls, amounts: Iterable[Fraction], most: Fraction) -> "Account":
        """Choose parts that can count sums of these amounts, if no sum is above `most`."""
        room, parts = min(_MOST_PARTS // (math.ceil(most) + 1), _FINEST), 1
        for denominator in {amount.denominator for amount in amounts}:
            if (parts := math.lcm(parts, denominator)) > room:
                return cls(WEEK * 10 ** (len(str(room // WEEK)) - 1))
        return cls(parts)

    def whole(self, points: Fraction | int) -> int:
        """Count points in parts, rounding up. Stocks round up and rations down, so that rounding starves nobody."""
        return math.ceil(points * self.parts)

    def ration(self, points: Fraction) -> int:
        return max(math.floor(points * self.parts), points > 0)

    def points(self, parts: int, was: Fraction | None = None) -> Fraction:
        """Turn parts back into points. An amount that has not changed stays exactly what it `was`."""
        return was if was is not None and self.whole(was) == parts else Fraction(parts, self.parts)


class Columns:
    """`units` are the indices of the units on the map, in the order in which they march, and `routes` their hexes."""

    def __init__(self, prepared: Prepared, first: "Columns | None" = None) -> None:
        """In a later week of `odds`, the columns keep the order and the accounts of the `first`."""
        self.scenario = scenario = prepared.scenario
        self.prepared, self._ground = prepared, prepared.ground
        self._is_first = first is None
        sides = scenario.sides
        self._orders = {name: Order(unit=name) for name in prepared.forces}
        self._orders |= {order.unit: order for order in prepared.orders}
        # A side with no base and no stores lives off the land; the referee is not tracking its supply.
        self.tracked = {side for side in scenario.sides if side in scenario.stores or scenario.sources[side].any()}
        self.forces: list[Force] = [prepared.forces[force.id] for force in first.forces] if first else self._in_order()
        self.units = [scenario.units.index(force.id) for force in self.forces]
        self.routes = [prepared.routes[force.id] for force in self.forces]
        self._numbers = {force.id: number for number, force in enumerate(self.forces)}
        self._givers: dict[str | None, list[int]] = defaultdict(list)
        for name in prepared.forces:
            self._givers[self._orders[name].give_to].append(self._numbers[name])
        self.accounts: dict[str, Account] = first.accounts if first else {side: self._account(side) for side in sides}
        self.sides: list[Side] = first.sides if first else [self._side(side) for side in sides]
        self.warnings = list(prepared.warnings)
        self._columns = [self._column(number) for number in range(len(self.units))]

    def _in_order(self) -> list[Force]:
        ranks, index = hand_over_ranks(self.prepared.orders), self.scenario.units.index
        return sorted(
            self.prepared.forces.values(),
            key=lambda force: (force.formation == DETACHMENT, ranks.get(force.id, 0), index(force.id)),
        )

    def account_of(self, number: int) -> Account:
        return self.accounts[self.forces[number].side]

    def march(self, logged_days: int = 0, own_rolls: list[int] | None = None) -> March:
        rules = self.scenario.rules
        return March(
            columns=self._columns,
            sides=self.sides,
            stocks=np.zeros(len(self.sides), np.int64),
            own_rolls=np.array([] if own_rolls is None else [*own_rolls, 1], np.int64),
            recovery=rules.recovery_percent,
            loss_chance=marches.NOT_GIVEN if rules.loss_percent is None else rules.loss_percent,
            rest_days=rules.rest_days,
            states=np.zeros(STATE * len(self.units), np.int64),
            log=np.zeros(ENTRY * _MOST_ENTRIES_A_DAY * logged_days * len(self.units), np.int64),
            logged=0,
            key=0,
            rolls=0,
            at_risk=-1,
            at_risk_in=-1,
        )

    def starts(self, runs: int) -> tuple[np.ndarray, np.ndarray]:
        """The states [run, column, STATE] and the stocks [run, side] before the first day."""
        states = [self._start(force, self.account_of(number)) for number, force in enumerate(self.forces)]
        stocks = [self.accounts[side].whole(self.prepared.stocks.get(side, 0)) for side in self.scenario.sides]
        return (
            np.tile(np.array(states, np.int64).reshape(-1, STATE), (runs, 1, 1)),
            np.tile(np.array(stocks, np.int64), (runs, 1)),
        )

    def check_losses(self, march: March) -> None:
        """Refuse a march in which men fell out in hostile country, if the referee has given no chance of losing them."""
        if march.at_risk >= 0:
            name, place = self.forces[march.at_risk].id, self.scenario.map.grid.label(march.at_risk_in)
            raise ScenarioError(
                f"{name!r} has stragglers in hostile country at {place}; give the chance that they are lost for good "
                "as loss_percent in [options], which may be 0"
            )

    def force_after(self, number: int, state: list[int]) -> Force:
        """A column's unit as the week leaves it."""
        force, account = self.forces[number], self.account_of(number)
        after = replace(
            force,
            hex=self.routes[number][state[marches.AT]],
            carried=account.points(state[marches.LOAD], was=force.carried),
            load_transport=Fraction(0),
            stragglers=Fraction(state[marches.STRAGGLERS], 100),
            lost=Fraction(state[marches.LOST], 100),
            slowed=bool(state[marches.SLOWED]),
            rest=state[marches.REST],
        )
        heaviest = replace(
            force,
            carried=account.points(state[marches.MOST_LOAD], was=force.carried),
            load_transport=Fraction(0) if state[marches.WAS_HOME] else force.load_transport,
        )
        transport = min(load_transport(heaviest), Fraction(MAX_STOCK))
        if transport <= load_transport(after) or self._ground.at_base(force, [after.hex])[0]:
            return after
        return replace(after, load_transport=transport)

    def orders_left(self, states: list[list[int]]) -> Iterator[Order]:
        for order in self.prepared.orders:
            state = states[self._numbers[order.unit]]
            at, reached_at = state[marches.AT], self.prepared.stops[order.unit]
            to = tuple(hex for hex, place in zip(order.to, reached_at, strict=True) if place > at)
            left = Order(unit=order.unit, route=order.route[at:], forced=order.forced, to=to)
            if state[marches.TO_GIVE]:
                left = replace(left, give_to=order.give_to, give=order.give)
            if left.route or left.to or left.give_to:
                yield left

    def _account(self, side: str) -> Account:
        forces = self.prepared.forces_of(side)
        amounts = [force.ration for force in forces] + [force.carried for force in forces]
        amounts += [self._orders[force.id].give or Fraction(0) for force in forces]
        most = Fraction(0)
        if allotment := Allotment.by_side(self.scenario).get(side):
            amounts += [abs(self.prepared.stocks[allotment.side]), allotment.fixed]
            most = allotment.most * (MAX_DAYS // WEEK + 1)
        return Account.of(amounts, most + WEEK * sum(int(amount) + 1 for amount in amounts))

    def _side(self, side: str) -> Side:
        account, forces = self.accounts[side], self.prepared.forces_of(side)
        return Side(
            columns=np.array([self._numbers[force.id] for force in forces], np.int64),
            demand=WEEK * sum(account.ration(force.ration) for force in forces),
            limitless=side not in self.scenario.stores,
        )

    def _paces(self, force: Force) -> list[tuple[str, Fraction]]:
        return [force.pace(self.scenario.full_tables, slowed=slowed) for slowed in (False, True)]

    def _too_far(self, force: Force, route: list[int]) -> list[np.ndarray]:
        """For each pace, the places on its route that a unit may enter only if it carries supplies.

        A flying column has no line, so it measures from its side's first stage.
        """
        scenario, stages, found = self.scenario, max(self.prepared.stages[force.id], 1), []
        for arm, movement in self._paces(force)[: 1 + (force.slowed or force.formation == FLYING)]:
            most = scenario.step_costs(arm).within(scenario.rules.stray_days * movement)
            distances = self._ground.from_line(force, arm, stages, route)
            # A unit that is too far out already may always come closer.
            found.append(np.append(False, (distances[1:] > most) & (distances[1:] >= distances[:-1])))
            found[-1] &= self._ground.is_open(force, route)
        if self._is_first and found[force.slowed][-1] and not force.stocked and not self._givers[force.id]:
            beyond = f"more than {days_of(scenario.rules.stray_days, 'march')} from its line"
            load = "less than a day's supply" if force.carried else "nothing"
            end = scenario.map.grid.label(route[-1])
            raise ScenarioError(f"{force.id!r} cannot march to {end}: it is {beyond}, and it carries {load}")
        return found

    def _places(self, force: Force, route: list[int]) -> np.ndarray:
        scenario, ground = self.scenario, self._ground
        flags = {
            marches.FED: ground.fed(force, route, self.prepared.stages[force.id]) | (force.side not in self.tracked),
            marches.HOME: ground.at_base(force, route),
            marches.BLOCKED: ~ground.is_open(force, route),
            marches.DRY: scenario.waterless.take(route),
            marches.HOSTILE: scenario.hostile.take(route),
        }
        if force.formation != DETACHMENT and force.side in self.tracked and len(route) > 1:
            flags |= zip((marches.TOO_FAR, marches.TOO_FAR_IF_SLOWED), self._too_far(force, route), strict=False)
        if force.formation == FLYING and len(route) > 1 and not flags[marches.HOME][-1]:
            self.warnings.append(f"{force.id} is a flying column whose route does not end at a base")
        return np.sum([bit * where for bit, where in flags.items()], axis=0).astype(np.uint8)

    def _start(self, force: Force, account: Account) -> np.ndarray:
        start, order = np.zeros(STATE, np.int64), self._orders[force.id]
        start[[marches.STRAGGLERS, marches.LOST]] = int(100 * force.stragglers), int(100 * force.lost)
        start[[marches.LOAD, marches.SLOWED, marches.REST]] = account.whole(force.carried), force.slowed, force.rest
        start[marches.MOST_LOAD] = start[marches.LOAD]
        if order.give_to is not None:
            start[marches.TO_GIVE] = _EVERYTHING if order.give is None else account.whole(order.give)
        return start

    def _column(self, number: int) -> Column:
        scenario, force, route = self.scenario, self.forces[number], self.routes[number]
        order = self._orders[force.id]
        costs, movement = [], []
        for arm, pace in self._paces(force):
            points = (pace + order.forced * scenario.full_tables["forced_march"][arm]) / scenario.step_costs(arm).unit
            points = min(points, Fraction(MAX_COST * MAX_ROUTE)).limit_denominator(10**9)  # within an int64
            costs.append([0, *(scenario.route_costs(arm, route).astype(np.int64) * points.denominator)])
            movement.append(points.numerator)
        leader, near = -1, np.zeros(0, bool)
        if force.formation == DETACHMENT:
            leader = self._numbers[scenario.units.id[scenario.units.index(force.parent or "")]]
            near = near_parent(self._ground, force, route, self.routes[leader])
        return Column(
            places=self._places(force, route),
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
            side=scenario.sides.index(force.side),
            ration=self.account_of(number).ration(force.ration),
            friend=-1 if order.give_to is None else self._numbers[order.give_to],
            givers=np.array(self._givers[force.id], np.int64),
        )
