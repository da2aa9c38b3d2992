"""Settles all that is known before a position is: the side, the weather, and a unit's properties.

What is left of an expression is a constant, or else hexes or steps that need only the map and the position.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.step_costs import common_measure
from fastsupply.custom.language import arithmetic
from fastsupply.custom.language.comparisons import Comparison, Scale
from fastsupply.custom.language.expressions import Expression, Kind, Op
from fastsupply.custom.language.limits import MAX_CASES, MAX_DEPTH, MAX_STACK, at_most
from fastsupply.custom.language.roster import Indices, Roster
from fastsupply.custom.language.terms import Terms
from fastsupply.errors import ScenarioError, located, shown


class Settler:
    def __init__(self, roster: Roster, side: str, weather: str, scale: Callable[[str], Scale]) -> None:
        self.roster, self.side, self.weather, self._scale, self.terms = roster, side, weather, scale, Terms()
        self._settled: dict[tuple[Expression, tuple[int, ...]], Expression] = {}

    def with_roster(self, roster: Roster) -> "Settler":
        return Settler(roster, self.side, self.weather, self._scale)

    def settle(self, expression: Expression, unit: int = -1) -> Expression:
        """Work out all that is already known. For an expression about a unit, `unit` is its index in the roster."""
        if (key := (expression, self.roster.key(unit, expression.properties))) not in self._settled:
            self._settled[key] = self._afresh(expression, unit)
        return self._settled[key]

    def by_class(self, expression: Expression, among: NDArray[np.bool_]) -> Iterator[tuple[Expression, Indices]]:
        """Settle the expression for each class of the units `among`, and yield it with that class's members."""
        for members in self.roster.classes(among, expression.properties):
            try:
                yield self.settle(expression, members.item(0)), members
            except ScenarioError as error:
                whose = f"for {self.roster.name(members.item(0))}, " if expression.properties else ""
                raise ScenarioError(f"{whose}{error}") from None

    def passing(self, test: Expression, *, friends: bool) -> NDArray[np.bool_]:
        """Whether each unit of the roster passes the test, and is a friend or an enemy as `friends` asks."""
        passed = np.zeros(len(self.roster), bool)
        for outcome, members in self.by_class(test, self.roster.of_side(self.side) == friends):
            passed[members] = outcome.value
        return passed

    def _stack(self, expression: Expression) -> tuple[int, bytes]:
        """How much is enough, and what each unit adds, as whole numbers."""
        test, *sums = expression.parts
        passing = self.passing(test, friends=expression.op is Op.FRIEND)
        if not sums:
            return 1, passing.astype(np.int64).tobytes()
        if (enough := self.settle(sums[0]).value) <= 0:
            raise expression.mistake(f"`at_least` must be above 0, not {self.settle(sums[0]).words}")
        amounts = []
        for settled, members in self.by_class(sums[1], passing):
            with located(f"for {self.roster.name(members.item(0))}, {shown(sums[1].words)}"):
                if (amount := arithmetic.as_number(settled.value) or 0) < 0:
                    raise ScenarioError(f"what a unit adds to a stack may not be negative, and this is {settled.words}")
            amounts.append((Fraction(min(amount, enough)), members))
        measure, weights = (
            common_measure([enough, *(amount for amount, _ in amounts)]),
            np.zeros(len(passing), np.int64),
        )
        if enough > MAX_STACK * measure:
            raise expression.mistake(
                f"`at_least` is past the limit of {MAX_STACK:,} times {measure}, of which all its numbers are multiples"
            )
        for amount, members in amounts:
            weights[members] = int(amount / measure)
        return int(enough / measure), weights.tobytes()

    def _afresh(self, expression: Expression, unit: int) -> Expression:
        terms, op, words, parts = self.terms, expression.op, expression.words, expression.parts
        match op:
            case Op.CONSTANT:
                return terms.constant(expression.value)
            case Op.SIDE | Op.WEATHER:
                return terms.constant(self.side if op is Op.SIDE else self.weather)
            case Op.PROPERTY:
                return terms.constant(self.roster.value(unit, expression.value))
            case Op.FRIEND | Op.ENEMY:
                return terms.made(op, Kind.HEXES, words, value=self._stack(expression))
            case Op.AND | Op.OR:
                return terms.joined(op, words, (self.settle(part, unit) for part in parts))
            case Op.IF if (condition := self.settle(parts[0], unit)).is_constant:
                return self.settle(parts[1 if condition.value else 2], unit)
        settled = [self.settle(part, unit) for part in parts]
        match op:
            case Op.DEFINED if settled[0].is_constant or expression.kind not in (Kind.HEXES, Kind.STEPS):
                return settled[0]
            case Op.NOT:
                return terms.negated(words, *settled)
            case Op.IF:
                return terms.choice(words, *settled)
            case Op.NEAR if (distance := settled[1].value) < 0 or distance.denominator != 1:
                raise expression.mistake(f"a distance must be a whole number of at least 0, not {settled[1].words}")
            case Op.BESIDE if settled[1].value not in range(1, 7):
                raise expression.mistake(f"`at_least` must be a whole number from 1 to 6, not {settled[1].words}")
            case Op.TRUTH | Op.ARITHMETIC | Op.COMPARE:
                return self._by_cases(expression, expression.value, *settled)
            case Op.AMONG:
                equalities = (self._by_cases(expression, "==", settled[0], option) for option in settled[1:])
                return terms.joined(Op.OR, words, equalities)
        return terms.made(op, expression.kind, words, *settled, value=expression.value)

    def _by_cases(self, expression: Expression, sign: str, *given: Expression) -> Expression:
        """A value may depend on the hex, as in `3 if woods else 5`. Each branch is then worked out alone."""
        found: dict[tuple[Expression, ...], Expression] = {}

        def worked_out(*operands: Expression) -> Expression:
            if operands not in found:
                at_most("its number of cases", len(found), MAX_CASES)
                if (at := next((n for n, each in enumerate(operands) if each.op is Op.IF), None)) is None:
                    found[operands] = self._applied(expression, sign, *operands)
                else:
                    self.terms.count_cases(1)
                    condition, *branches = operands[at].parts
                    outcomes = [worked_out(*operands[:at], branch, *operands[at + 1 :]) for branch in branches]
                    found[operands] = self.terms.choice(expression.words, condition, *outcomes)
            return found[operands]

        try:
            at_most("the depth of its cases", sum(each.depth for each in given), MAX_DEPTH)
            return worked_out(*given)
        except ScenarioError as error:
            raise expression.mistake(error) from None

    def _applied(self, expression: Expression, sign: str, *operands: Expression) -> Expression:
        terms, left, right = self.terms, operands[0], operands[-1]
        if expression.op is Op.TRUTH:
            if left.is_constant:
                return terms.constant(arithmetic.as_flag(left.value))
            sign, right = "!=", terms.constant(Fraction(0))
        if left.is_constant and right.is_constant:
            apply = arithmetic.calculate if expression.op is Op.ARITHMETIC else arithmetic.compare
            return terms.constant(apply(sign, left.value, right.value))
        if terms.constant(None) in (left, right):
            return terms.constant(None if expression.op is Op.ARITHMETIC else sign == "!=")
        if expression.op is Op.ARITHMETIC:
            return terms.made(Op.ARITHMETIC, Kind.NUMBER, expression.words, left, right, value=sign)
        return Comparison(terms, self._scale, expression.words, sign, left, right).hexes()
