"""A comparison of costs, solved exactly into hexes.

A comparison that is linear in one cost is solved by algebra. Any other is tried for each value that a cost can have.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from fastsupply.custom.language.arithmetic import Number, as_number, calculate, compare, number_in
from fastsupply.custom.language.expressions import Expression, Kind, Op
from fastsupply.custom.language.limits import MAX_CASES, at_most
from fastsupply.custom.language.terms import Terms
from fastsupply.errors import ScenarioError, shown

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_FLAT = Fraction(0)


class Scale(NamedTuple):
    """A leg's costs are multiples of `step`, up to `limit` if it has one."""

    step: Fraction
    limit: Fraction | None


class _Linear(NamedTuple):
    slope: Number | None
    offset: Number | None

    @property
    def is_finite(self) -> bool:
        return isinstance(self.offset, Fraction)


def _line(number: Expression, known: Mapping[str, Number]) -> _Linear | None:
    """Write a number as a linear function of the one cost that is not `known`, for finite values of that cost.

    It returns None if the function is not linear.
    """
    if number.is_constant:
        return _Linear(_FLAT, as_number(number.value))
    if number.op is Op.COST:
        return _Linear(_FLAT, known[number.value]) if number.value in known else _Linear(Fraction(1), Fraction(0))
    left, right, sign = _line(number.parts[0], known), _line(number.parts[1], known), number.value
    if left is None or right is None:
        return None
    if sign == "*" and right.slope:
        left, right = right, left
    if sign in "*/" and (right.slope or (sign == "*" and left.slope and isinstance(right.offset, float))):
        return None
    line = _Linear(_FLAT, calculate(sign, left.offset, right.offset))
    if not line.is_finite or not right.is_finite:
        return line
    return line._replace(slope=calculate(sign, left.slope, right.slope if sign in "+-" else right.offset))


class Comparison:
    """Compares `left` with `right`. Both are settled numbers, made only of constants, costs and arithmetic."""

    def __init__(
        self, terms: Terms, scale: Callable[[str], Scale], words: str, sign: str, left: Expression, right: Expression
    ) -> None:
        self._terms, self._scale, self._words = terms, scale, words
        self._sign, self._left, self._right = sign, left, right

    def hexes(self) -> Expression:
        for side in (self._left, self._right):
            if self._sign in ("==", "!=") and side.kind is Kind.TEXT and number_in(side.value) is None:
                return self._terms.constant(self._sign == "!=")
        # The cost with the most values comes last, where algebra may spare trying them.
        return self._given({}, sorted(sorted(self._left.legs | self._right.legs), key=self._count), 1)

    def _count(self, leg: str) -> float:
        step, limit = self._scale(leg)
        return math.inf if limit is None else limit // step + 1

    def _given(self, known: Mapping[str, Number], legs: list[str], cases: int) -> Expression:
        terms, words = self._terms, self._words
        left, right = (_line(side, known) if len(legs) < 2 else None for side in (self._left, self._right))
        if left and right and not legs:
            return terms.constant(compare(self._sign, left.offset, right.offset))
        leg, *others = legs
        reached = terms.made(Op.LEG, Kind.HEXES, leg, value=leg)
        if left and right:
            finite = self._solved(leg, reached, left, right)
        else:
            finite, cases = self._tried(known, leg, others, cases)
        infinite = self._given({**known, leg: math.inf}, others, cases)
        return terms.joined(Op.OR, words, [finite, self._both(terms.negated(f"not {leg}", reached), infinite)])

    def _both(self, *parts: Expression) -> Expression:
        return self._terms.joined(Op.AND, self._words, parts)

    def _within(self, leg: str, points: Fraction, *, less: bool = False) -> Expression:
        if points < 0:
            return self._terms.false
        words = f"cost({leg}) {'<' if less else '<='} {points}"
        return self._terms.made(Op.WITHIN, Kind.HEXES, words, value=(leg, points, less))

    def _outside(self, hexes: Expression) -> Expression:
        return self._terms.negated(f"not ({hexes.words})", hexes)

    def _solved(self, leg: str, reached: Expression, left: _Linear, right: _Linear) -> Expression:
        slope, gap = calculate("-", left.slope, right.slope), calculate("-", right.offset, left.offset)
        if not (slope and isinstance(slope, Fraction) and isinstance(gap, Fraction)):
            return reached if compare(self._sign, left.offset, right.offset) else self._terms.false
        below, up_to = self._within(leg, gap / slope, less=True), self._within(leg, gap / slope)
        match sign := self._sign if slope > 0 else _MIRRORED[self._sign]:
            case "<" | "<=":
                return below if sign == "<" else up_to
            case ">" | ">=":
                return self._both(reached, self._outside(up_to if sign == ">" else below))
        equal = self._both(up_to, self._outside(below))
        return equal if sign == "==" else self._both(reached, self._outside(equal))

    def _tried(self, known: Mapping[str, Number], leg: str, others: list[str], cases: int) -> tuple[Expression, int]:
        if math.isinf(count := self._count(leg)):
            raise ScenarioError(
                f"a comparison of several costs, or one that multiplies or divides by a cost, needs a limit on {shown(leg)}"
            )
        cases, step, ranges = cases * (int(count) + 1), self._scale(leg).step, []
        at_most("the number of values that its costs can have together", cases, MAX_CASES)
        self._terms.count_cases(int(count))
        values = (step * number for number in range(int(count)))
        for outcome, run in groupby(values, lambda value: self._given({**known, leg: value}, others, cases)):
            lowest, *higher = run
            between = self._within(leg, max(higher, default=lowest)), self._outside(self._within(leg, lowest - step))
            ranges.append(self._both(*between, outcome))
        return self._terms.joined(Op.OR, self._words, ranges), cases
