"""Settled tests as the engine's margins, by which slack and shortfall are counted."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.circles import upstream
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.side_rules import SideRules
from fastsupply.engine.program import Area, Builder, Steps
from fastsupply.engine.program.margins import Beside, Elsewhere, Inside, Joined, Margin, Test, Unless, Within


class Compiled(Protocol):
    rules: SideRules
    build: Builder
    legs: dict[str, Any]
    circles: dict[str, Any]

    def hexes(self, settled: Expression) -> Area: ...
    def steps(self, settled: Expression) -> Steps: ...


class _NoTestError(Exception):
    """What a relay has without its own leg cannot be written as a test."""


class MarginWriter:
    def __init__(self, compiler: Compiled) -> None:
        self._compiler, self._tests, legs = compiler, dict[Expression, Test](), compiler.rules.legs
        self._behind = upstream({name: leg.needs for name, leg in legs.items()})
        self._units = len(compiler.rules.roster.units)
        self.relays = {  # by leg
            name: np.any([*leg.relays.values()], axis=0)[: self._units] for name, leg in legs.items() if leg.relays
        }
        self.margins = list(self._margins())

    def relay_legs(self, test: Expression) -> list[str]:
        """The legs with relays on which a test depends."""
        legs = test.legs.union(*(self._behind[leg] for leg in test.legs))
        return [name for name in self.relays if name in legs]

    def feeding(self, test: Expression) -> NDArray[np.bool_]:
        """By unit, whether it is a relay of one of those."""
        return np.any([np.zeros(self._units, bool), *(self.relays[name] for name in self.relay_legs(test))], axis=0)

    def _margins(self) -> Iterator[Margin]:
        for test, units in self._compiler.rules.supplied.items():
            feeds, legs = self.feeding(test)[units], self.relay_legs(test)
            yield Margin(units[~feeds], self.test(test))
            relays = units[feeds]
            owned = np.array([self.relays[name][relays] for name in legs]).T
            for flags in np.unique(owned, axis=0) if len(relays) else ():
                try:
                    unaided = self._unaided(test, {name for name, owns in zip(legs, flags, strict=True) if owns}, {})
                except _NoTestError:
                    unaided = None
                yield Margin(relays[(owned == flags).all(axis=1)], self.test(test), True, unaided)

    def leg(self, name: str) -> Within:
        leg = self._compiler.legs[name]
        return Within(leg.spread.way, leg.starts, leg.spread.area)

    def test(self, settled: Expression) -> Test:
        if settled not in self._tests:
            test = (
                self._joined(settled, [*map(self.test, settled.parts)]) if _is_logic(settled) else self._term(settled)
            )
            self._tests[settled] = test if _is_logic(settled) else replace(test, origin=settled)
        return self._tests[settled]

    def _joined(self, settled: Expression, parts: list[Test]) -> Test:
        if settled.op is Op.NOT:
            return Unless(parts[0])
        if settled.op is not Op.IF:
            return parts[0] if len(parts) == 1 else Joined(parts, needs_all=settled.op is Op.AND)
        condition, first, second = parts
        is_fixed = isinstance(condition, Inside) and not settled.parts[0].legs
        otherwise = Inside(~self._compiler.hexes(settled.parts[0])) if is_fixed else Unless(condition)
        return Joined([Joined([condition, first], needs_all=True), Joined([otherwise, second], needs_all=True)])

    def _term(self, term: Expression) -> Test:
        compiler = self._compiler
        if not term.legs:
            return Inside(compiler.hexes(term))
        if term.op is Op.NEAR:
            return Beside(self.test(term.parts[0]), compiler.steps(term.parts[2]), int(term.parts[1].value))
        if term.op is Op.ANY:
            return Elsewhere(self.test(term.parts[0]))
        name, points, less = term.value if term.op is Op.WITHIN else (term.value, None, False)
        leg, limit = self.leg(name), compiler.rules.legs[name].limit
        if points is None or (limit is not None and limit < points):
            return Inside(leg.area) if any(limit is None for limit, _ in leg.starts) else leg
        return Within(leg.way, [(Fraction(points), area) for _, area in leg.starts], compiler.hexes(term), less)

    def _unaided(self, settled: Expression, own: set[str], done: dict[Expression, Test]) -> Test:
        """The test for a relay of the legs in `own`. It has what another relay leaves it, or the slack with which it draws."""
        if own.isdisjoint(self.relay_legs(settled)):
            return self.test(settled)
        if settled not in done and _is_logic(settled):
            done[settled] = self._joined(settled, [self._unaided(part, own, done) for part in settled.parts])
        elif settled not in done:
            name, test = next(iter(settled.legs)), self.test(settled)
            if not isinstance(test, Within) or name not in own or name in self._compiler.circles:
                raise _NoTestError
            leg = self._compiler.rules.legs[name]
            others = replace(test, relays=[*(leg.relays or {}).values()])
            is_start = Inside(reduce(or_, (area for _, area in test.starts)))
            drawn = Joined([is_start, self._unaided(leg.start, own, done)], needs_all=True)
            done[settled] = Joined([Inside(test.area), Joined([drawn, others])], needs_all=True)
        return done[settled]


def _is_logic(settled: Expression) -> bool:
    return bool(settled.legs) and settled.op in (Op.NOT, Op.AND, Op.OR, Op.IF, Op.DEFINED)
