"""Makes settled expressions. Equal ones are one object, so each is compiled once."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from fastsupply.custom.language.arithmetic import Scalar, in_words
from fastsupply.custom.language.expressions import Expression, Kind, Op
from fastsupply.custom.language.limits import MAX_TOTAL_CASES, at_most


class Terms:
    def __init__(self) -> None:
        self._made: dict[tuple[Any, ...], Expression] = {}
        self._cases = 0
        self.true, self.false = self.constant(True), self.constant(False)
        self.one = self.constant(Fraction(1))

    def made(self, op: Op, kind: Kind, words: str, *parts: Expression, value: Any = None) -> Expression:
        if (key := (op, kind, type(value), value, parts)) not in self._made:
            self._made[key] = Expression(op, kind, words, *parts, value=value)
        return self._made[key]

    def count_cases(self, count: int) -> None:
        self._cases += count
        at_most("the number of cases in all of one side's comparisons", self._cases, MAX_TOTAL_CASES)

    def constant(self, value: Scalar) -> Expression:
        kind = Kind.FLAG if isinstance(value, bool) else Kind.TEXT if isinstance(value, str) else Kind.NUMBER
        known = self._made.get((Op.CONSTANT, kind, type(value), value, ()))
        return known or self.made(Op.CONSTANT, kind, in_words(value), value=value)

    def negated(self, words: str, part: Expression) -> Expression:
        return self.constant(not part.value) if part.is_constant else self.made(Op.NOT, part.kind, words, part)

    def joined(self, op: Op, words: str, parts: Iterable[Expression]) -> Expression:
        """Join parts by `and` or `or`. Nothing is read after a part that decides it, so one part may guard the next."""
        decisive, idle = (self.false, self.true) if op is Op.AND else (self.true, self.false)
        kept: dict[Expression, None] = {}
        for part in parts:
            if part is decisive:
                return decisive
            if part is not idle:
                kept[part] = None
        first = next(iter(kept), idle)
        return first if len(kept) < 2 else self.made(op, first.kind, words, *kept)

    def choice(self, words: str, condition: Expression, first: Expression, second: Expression) -> Expression:
        """Make an `if` whose condition is hexes or steps."""
        return first if first is second else self.made(Op.IF, condition.kind, words, condition, first, second)
