"""The rules of one side in one weather, settled for its units. Making them finds the mistakes that need values."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.step_costs import common_measure
from fastsupply.custom.language.arithmetic import as_number
from fastsupply.custom.language.circles import opposing
from fastsupply.custom.language.comparisons import Scale
from fastsupply.custom.language.expressions import Expression, Kind
from fastsupply.custom.language.limits import MAX_DENOMINATOR, at_most
from fastsupply.custom.language.roster import Indices, Roster
from fastsupply.custom.language.rulebook import CostTable, LegRule, Prices, Rulebook
from fastsupply.custom.language.rules import COST_PARTS, place_of
from fastsupply.custom.language.settling import Settler
from fastsupply.engine.program.builder import DEAREST
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.game.prices import MAX_PRICES, Price
from fastsupply.lazy import cached
from fastsupply.ordering import in_groups

Tariff = list[tuple[Expression, Price]]
Tests = dict[Expression, Indices]  # hexes, and the units that pass by standing in them


@dataclass(frozen=True, eq=False)
class SideTable:
    default: Price
    enter: Tariff
    cross: Tariff
    along: Tariff

    def _numbers(self, *tariffs: Tariff) -> list[Fraction]:
        return [price for tariff in tariffs for _, price in tariff if isinstance(price, Fraction)]

    @property
    def entries(self) -> list[Fraction]:
        return self._numbers(self.enter) + ([self.default] if isinstance(self.default, Fraction) else [])

    @property
    def step(self) -> Fraction:
        """A number of which every cost is a whole multiple."""
        return common_measure(self.entries + self._numbers(self.cross, self.along))

    def check(self) -> None:
        step = self.step
        at_most("the common denominator of its costs", min(step.denominator, 10**18), MAX_DENOMINATOR)
        dearest = max([max(self.entries, default=0) + sum(self._numbers(self.cross)), *self._numbers(self.along)])
        if dearest > DEAREST * step:
            raise ScenarioError(f"a step could cost {dearest}, which is past the limit of {DEAREST:,} times {step}")

    def may_have_too_many_prices(self) -> bool:
        """Whether this table could give the steps of some map more than `MAX_PRICES` different prices."""
        prices = set(self.entries)
        for extra in self._numbers(self.cross):
            if len(prices := prices | {price + extra for price in prices}) > MAX_PRICES:
                break
        return len(prices | set(self._numbers(self.along))) > MAX_PRICES


class Start(NamedTuple):
    """A leg starts in these hexes with this limit. If it has `relays`, one of those units of the roster must stand there."""

    hexes: Expression
    limit: Fraction | None
    relays: NDArray[np.bool_] | None = None


class Ties(NamedTuple):
    """For each unit of the roster, the key that it serves as a relay and the one that it draws on, or -1."""

    leads: Indices
    follows: Indices


@dataclass(frozen=True, eq=False)
class SideLeg:
    """A leg as it is settled for one side. If each relay has a limit of its own, `limit` is None."""

    rule: LegRule
    starts: list[Start]
    steps: Expression
    links: Expression
    costs: SideTable | None
    limit: Fraction | None
    blocked: Expression
    stops: Expression
    ties: Ties | None

    @cached
    def needs(self) -> frozenset[str]:
        named = (each.legs for each in (self.blocked, self.stops, *(start.hexes for start in self.starts)))
        return frozenset(filter(None, [self.rule.after])).union(*named)

    @cached
    def relays(self) -> dict[Fraction | None, NDArray[np.bool_]] | None:
        """For each limit, the units of the roster that have it."""
        found: dict[Fraction | None, NDArray[np.bool_]] = {}
        for _, limit, units in self.starts:
            if units is not None:
                found[limit] = found[limit] | units if limit in found else units
        return None if self.rule.relay is None else found


def _not_negative(what: str, given: Expression, settled: Expression) -> Fraction:
    try:
        number = as_number(settled.value)
    except ScenarioError as error:
        raise given.mistake(error) from None
    assert isinstance(number, Fraction)
    if number < 0:
        raise given.mistake(f"a {what} may not be negative, and this is {settled.words}")
    return number


class SideRules:
    def __init__(self, book: Rulebook, roster: Roster, side: str, weather: str) -> None:
        self.book, self.roster, self.side = book, roster, side
        self.settler = Settler(roster, side, weather, self._scale)
        for key, division in book.divisions:
            with located(key):
                if not (divisor := division.parts[1]).uses and self.settler.settle(divisor).value == 0:
                    raise division.mistake("division by zero")
        self.tables = {name: self._table(table) for name, table in book.tables.items()}
        self._limits = {name: self._limit(leg) for name, leg in book.legs.items()}
        self.legs = {name: self._leg(leg) for name, leg in book.legs.items()}
        self._check_circles()
        used = dict.fromkeys(leg.costs for leg in book.legs.values() if leg.costs is not None)
        # Only the map can tell whether these are within the limit.
        self.doubtful_tables = [name for name in used if self.tables[name].may_have_too_many_prices()]
        self.stand = self._settled("supply.define.stand", book.stand)
        with located("supply.needs"):
            self.needy = self.settler.passing(book.needs, friends=True)[: len(roster.units)]
        self.supplied = self._tests("supply.supplied", book.supplied)
        self.grades = {
            name: self._tests(f"{place_of('grades', number, name)}.when", when)
            for number, (name, when) in enumerate(book.grades.items(), 1)
        }

    def _scale(self, name: str) -> Scale:
        leg = self.book.legs[name]
        steps = [
            self.tables[leg.costs].step if leg.costs else Fraction(1),
            *([self._scale(leg.after).step] if leg.after else []),
        ]
        return Scale(common_measure(steps), self._limits[name])

    def _check_circles(self) -> None:
        """A comparison of costs shows only now whether more supply could make it fail."""
        for circle in in_groups({name: leg.needs for name, leg in self.legs.items()}):
            for leg in map(self.legs.__getitem__, circle):
                if any(opposing(start.hexes, set(circle)) for start in leg.starts):
                    cause = f"{leg.rule.name} depends on itself, so a cost here may only have to be below something"
                    raise ScenarioError(f"{leg.rule.place}.from: {leg.rule.start.mistake(cause)}")

    def _settled(self, key: str, expression: Expression) -> Expression:
        with located(key):
            return self.settler.settle(expression)

    def _price(self, key: str, price: Expression) -> Price:
        with located(key):
            settled = self.settler.settle(price)
            return math.inf if settled.kind is Kind.TEXT else _not_negative("cost", price, settled)

    def _table(self, table: CostTable) -> SideTable:
        def tariff(part: str, prices: Prices) -> Tariff:
            keyed = [(f"{place}.{part}.{shown(steps.words)}", steps, price) for steps, price in prices]
            return [(self._settled(key, steps), self._price(key, price)) for key, steps, price in keyed]

        place = f"supply.costs.{table.name}"
        default = self._price(f"{place}.default", table.default)
        result = SideTable(default, *(tariff(part, getattr(table, part)) for part in COST_PARTS))
        with located(place):
            result.check()
        return result

    def _ranges(self, limit: Expression, relays: NDArray[np.bool_]) -> dict[Fraction | None, NDArray[np.bool_]]:
        ranges = defaultdict[Fraction | None, NDArray[np.bool_]](lambda: np.zeros(len(relays), bool))
        for settled, members in self.settler.by_class(limit, relays):
            unit = members.item(0)
            if settled.value is not None:
                with located(f"for {self.roster.name(unit)}"):
                    ranges[_not_negative("limit", limit, settled)][members] = True
            elif unit < len(self.roster.units):
                lacking = sorted(name for name in limit.properties if self.roster.value(unit, name) is None)
                words = " and ".join(shown(name.replace("-", "_")) for name in lacking)
                raise limit.mistake(f"{self.roster.name(unit)} is a relay, but lacks {words}")
        return dict(ranges)

    def _limit(self, leg: LegRule) -> Fraction | None:
        with located(f"{leg.place}.limit"):
            is_constant = leg.limit is not None and not leg.has_ranges
            return (
                _not_negative("limit", leg.limit, self.settler.settle(leg.limit)) if leg.limit and is_constant else None
            )

    def _starts(self, leg: LegRule) -> list[Start]:
        limit = self._limits[leg.name]
        if leg.relay is None:
            return [Start(self._settled(f"{leg.place}.from", leg.start), limit)]
        with located(f"{leg.place}.relay"):
            passing = self.settler.passing(leg.relay, friends=True)
        if leg.serves:
            passing &= self.roster.matches(leg.serves[1].value)[0] >= 0
        with located(f"{leg.place}.limit"):
            ranges = self._ranges(leg.limit, passing) if leg.limit and leg.has_ranges else {limit: passing}
        if not leg.start.properties:
            return [Start(self._settled(f"{leg.place}.from", leg.start), *each) for each in ranges.items()]
        starts = defaultdict[tuple[Expression, Fraction | None], NDArray[np.bool_]](
            lambda: np.zeros(len(passing), bool)
        )
        with located(f"{leg.place}.from"):
            for own, relays in ranges.items():
                for hexes, members in self.settler.by_class(leg.start, relays):
                    starts[hexes, own][members] = True
        return [Start(*key, relays) for key, relays in starts.items()]

    def _ties(self, leg: LegRule, starts: list[Start]) -> Ties | None:
        if leg.serves is None:
            return None
        with located(f"{leg.place}.serves"):
            follows, leads = self.roster.matches(*(each.value for each in leg.serves))
        leads = np.where(np.any([leads < -1, *(start.relays for start in starts)], axis=0), leads, -1)  # type: ignore[arg-type]
        follows = np.where(self.roster.of_side(self.side) & np.isin(follows, leads), follows, -1)
        ids: dict[int, object] = {}
        for relay in np.flatnonzero((leads >= 0) & np.isin(leads, follows) & (leg.serves[1].value == "id")).tolist():
            if (other := ids.setdefault(leads.item(relay), id := self.roster.value(relay, "id"))) != id:
                raise ScenarioError(
                    f"{leg.place}.serves: to the rules, {shown(other)} and {shown(id)} are the same id; rename one"
                )
        return Ties(leads, follows)

    def _leg(self, leg: LegRule) -> SideLeg:
        return SideLeg(
            rule=leg,
            starts=(starts := self._starts(leg)),
            ties=self._ties(leg, starts),
            links=self._settled(f"{leg.place}.links", leg.links),
            steps=self._settled(f"{leg.place}.steps", leg.steps),
            costs=None if leg.costs is None else self.tables[leg.costs],
            limit=self._limits[leg.name],
            blocked=self._settled(f"{leg.place}.blocked", leg.blocked),
            stops=self._settled(f"{leg.place}.stops", leg.stops),
        )

    def _tests(self, key: str, test: Expression) -> Tests:
        found = defaultdict[Expression, list[Indices]](list)
        with located(key):
            if not test.properties:
                found[self.settler.settle(test)].append(np.empty(0, np.int64))  # even if the side has no units
            for hexes, members in self.settler.by_class(test, self.needy):
                found[hexes].append(members)
        return {hexes: np.concatenate(classes) for hexes, classes in found.items()}
