"""Settled tests as the engine's margins, by which slack and shortfall are counted."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.legs import CompiledLeg
from fastsupply.custom.language.nearest_relays import NearestRelays
from fastsupply.custom.language.own_legs import OwnLegs
from fastsupply.custom.language.rolls import RollWriter
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.language.side_rules import SideLeg, SideRules
from fastsupply.engine.program import Arcs, Area, Builder, Steps, Way
from fastsupply.engine.program.margins import (
    Beside,
    ByUnit,
    Elsewhere,
    Inside,
    Joined,
    Margin,
    Places,
    Test,
    Unless,
    Within,
)
from fastsupply.engine.solving.slack import Amounts, Margins
from fastsupply.kernels import patterns


class Compiled(Protocol):
    rules: SideRules
    build: Builder
    own: OwnLegs
    rolls: RollWriter | None
    in_circles: set[str]

    def hexes(self, settled: Expression) -> Area: ...

    def steps(self, settled: Expression) -> Steps: ...

    def arcs(self, settled: Expression) -> Arcs: ...

    def leg(self, name: str) -> CompiledLeg: ...

    def way(self, leg: SideLeg, exempt: Area) -> Way: ...


class _NoTestError(Exception):
    """What a relay has without its own leg cannot be written as a test."""


class MarginWriter:
    def __init__(self, compiler: Compiled) -> None:
        self._compiler, self._own, self._tests = compiler, compiler.own, dict[Expression, Test]()
        self._units, self._relays = len(compiler.rules.roster.units), dict[str, NDArray[np.bool_]]()
        self.tests = [each for test, units in compiler.rules.supplied.items() for each in self._apart(test, units)]
        self.margins = list(self._margins())

    def _apart(self, test: Expression, units: Indices) -> Iterator[tuple[Expression, Indices]]:
        """Units are measured by their own branches if there are few of those, or if a unit helps to feed its own."""
        tied = [units[:0]]
        for branches, members in self._own.by_keys(test, units):
            has_own = self._compiler.rolls is None or not self._own.are_in(test)
            apart = np.full(len(members), has_own) if has_own else self.feeding(branches, members)
            if apart.any() or has_own:
                yield branches, members[apart]
            tied.append(members[~apart])
        if len(rest := np.concatenate(tied)):
            yield test, rest

    def relays(self, name: str) -> NDArray[np.bool_]:
        """By unit, whether it is a relay of a leg."""
        if name not in self._relays:
            flags = (self._own.leg(name).relays or {}).values()
            self._relays[name] = np.any([np.zeros(self._units, bool), *(each[: self._units] for each in flags)], axis=0)
        return self._relays[name]

    def relay_legs(self, test: Expression) -> list[str]:
        """The legs with relays on which a test depends. One that is measured by unit has none."""
        return (
            []
            if self._own.are_in(test)
            else sorted(name for name in self._own.behind(test.legs) if self._own.leg(name).relays)
        )

    def feeding(self, test: Expression, units: Indices) -> NDArray[np.bool_]:
        flags = (each[units] for name in self.relay_legs(test) for each in (self._own.leg(name).relays or {}).values())
        return np.any([np.zeros(len(units), bool), *flags], axis=0)

    def _margins(self) -> Iterator[Margin]:
        for test, units in self.tests:
            feeds, legs = self.feeding(test, units), self.relay_legs(test)
            yield Margin(units[~feeds], self.test(test))
            relays = units[feeds]
            owned = np.array([self.relays(name)[relays] for name in legs]).T
            for flags in np.unique(owned, axis=0) if len(relays) else ():
                try:
                    unaided = self._unaided(test, {name for name, owns in zip(legs, flags, strict=True) if owns}, {})
                except _NoTestError:
                    unaided = None
                yield Margin(relays[(owned == flags).all(axis=1)], self.test(test), True, unaided)

    def test(self, settled: Expression) -> Test:
        if settled not in self._tests:
            parts = [*map(self.test, settled.parts)] if _is_logic(settled) else None
            self._tests[settled] = self._joined(settled, parts) if parts else self._term(settled)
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
            return Inside(compiler.hexes(term), origin=term)
        if self._own.are_in(term):
            return ByUnit(partial(self._by_unit, term))
        if term.op is Op.NEAR:
            return self._near(term, self.test(term.parts[0]))
        if term.op is Op.ANY:
            return Elsewhere(self.test(term.parts[0]))
        if term.op in (Op.BESIDE, Op.BETWEEN):
            return self._ringed(term)
        name, points, less = term.value if term.op is Op.WITHIN else (term.value, None, False)
        leg, limit = compiler.leg(name), self._own.leg(name).limit
        if points is None or (limit is not None and limit < points):
            points, less = None, False
        if points is None and any(limit is None for limit, _ in leg.starts):
            return Inside(leg.area, origin=term)
        parts = [replace(each, origin=term) for each in leg.margins(points, less=less)]
        return Joined(parts) if parts[1:] else parts[0] if parts else Inside(compiler.build.nowhere)

    def _near(self, near: Expression, part: Test) -> Beside:
        _, distance, across, links = near.parts
        return Beside(
            part, self._compiler.steps(across), int(distance.value), self._compiler.arcs(links).bundles(), origin=near
        )

    def _ringed(self, term: Expression) -> Test:
        build, part = self._compiler.build, self.test(term.parts[0])
        sides = [
            Beside(part, build.steps(build.every_step.mask & np.uint8(1 << side)), 1, itself=False) for side in range(6)
        ]
        pattern = (patterns.AT_LEAST, int(term.parts[1].value)) if term.op is Op.BESIDE else (patterns.OPPOSITE, 0)
        return Joined([Joined([sides[side] for side in group], True) for group in patterns.groups_of_sides(*pattern)])

    def _by_unit(self, term: Expression, margins: Margins, units: Places, places: Places) -> Amounts:
        """Measure a unit's own leg, or a `near` of it."""
        compiler, reading, (name,) = self._compiler, margins.reading, term.legs
        assert compiler.rolls is not None
        leg, (leads, follows) = compiler.rules.legs[name], self._own.ties[name]
        if term.op is Op.NEAR:
            near, inner = self._near(term, Inside(compiler.build.nowhere)), self._term(_leg_in(term))
            return margins.best_near(near, places, lambda askers, hexes: margins.of_term(inner, hexes, units[askers]))
        way = compiler.way(leg, compiler.build.everywhere)
        points, less = term.value[1:] if term.op is Op.WITHIN else (None, False)
        if points is None or (leg.limit is not None and leg.limit < points):
            points, less = None, False
        if less and margins.short:
            points = Within(way, [], way.open, True).most_spent(points)  # type: ignore[arg-type]
        started, limits = (
            reading.units_in(compiler.rolls.started(name)) & reading.units_in(way.open),
            dict[int, dict[int, Any]](),
        )
        for limit, flags in (leg.relays or {}).items():
            for relay in np.flatnonzero(flags[: self._units] & started).tolist():
                limits.setdefault(leads.item(relay), {})[relay] = limit if points is None else points
        nearest, left = NearestRelays(reading, way), np.full(len(units), -np.inf)
        order = follows[units].argsort(kind="stable")
        for some in np.split(order, np.flatnonzero(np.diff(follows[units[order]])) + 1) if len(units) else ():
            own = limits.get(follows.item(units[some[0]]), {})
            left[some] = nearest.left(own, units[some], places[some], overruns=margins.short)
        if margins.short:
            return np.where(left < 0, -left, 0.0)
        return np.where(left > 0 if less else left >= 0, left, -np.inf)

    def _unaided(self, settled: Expression, own: set[str], done: dict[Expression, Test]) -> Test:
        """The test for a relay of the legs in `own`. It has what another relay leaves it, or the slack with which it draws."""
        if own.isdisjoint(self.relay_legs(settled)):
            return self.test(settled)
        if settled not in done and _is_logic(settled):
            done[settled] = self._joined(settled, [self._unaided(part, own, done) for part in settled.parts])
        elif settled not in done:
            name, test = next(iter(settled.legs)), self.test(settled)
            leg = self._own.leg(name)
            if not isinstance(test, Within) or name not in own or name in self._compiler.in_circles:
                raise _NoTestError
            if len({start.hexes for start in leg.starts}) > 1:
                raise _NoTestError
            others = replace(test, relays=[*(leg.relays or {}).values()])
            is_start = Inside(reduce(or_, (area for _, area in test.starts)))
            drawn = Joined([is_start, self._unaided(leg.starts[0].hexes, own, done)], needs_all=True)
            done[settled] = Joined([Inside(test.area), Joined([drawn, others])], needs_all=True)
        return done[settled]


def _leg_in(near: Expression) -> Expression:
    return next(each for each in near.parts[0].walk() if each.op is Op.LEG)


def _is_logic(settled: Expression) -> bool:
    return bool(settled.legs) and settled.op in (Op.NOT, Op.AND, Op.OR, Op.IF, Op.DEFINED)
