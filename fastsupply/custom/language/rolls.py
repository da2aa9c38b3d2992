"""Tests that name legs with `serves`, as the engine's rolls. Their size does not grow with the number of keys."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.own_legs import OwnLegs
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.language.side_rules import SideLeg, SideRules
from fastsupply.engine.program import Area, Builder, Way
from fastsupply.engine.program.legs import MOST_UNITS
from fastsupply.engine.program.rolls import Choice, Command, Condition, Roll, Served


class Compiled(Protocol):
    rules: SideRules
    build: Builder
    own: OwnLegs

    def hexes(self, settled: Expression) -> Area: ...

    def way(self, leg: SideLeg, exempt: Area) -> Way: ...

    def way_of_near(self, near: Expression) -> Way: ...

    def with_trials(self, by_roster: NDArray[Any], absent: int = 0) -> NDArray[Any]: ...


class RollWriter:
    def __init__(self, compiler: Compiled) -> None:
        self._compiler, self._own = compiler, compiler.own
        self._commands: dict[str, Command] = {}
        self._conditions: dict[tuple[Expression, Condition, Condition, bool], Condition] = {}
        self._started: dict[str, Roll] = {}
        self._is_monotone = True

    def roll(self, tests: Iterable[tuple[Expression, Indices]]) -> Roll:
        """The units that pass their test, where each test is for some units of the roster."""
        conditions = []
        for test, units in tests:
            flags = np.zeros(len(self._compiler.rules.roster), bool)
            flags[units] = True
            conditions.append((self._condition(test, True, False, True), self._compiler.with_trials(flags)))
        return self._compiler.build.roll(conditions, is_monotone=self._is_monotone)

    def outlined(self, roll: Roll, layers: Mapping[str, Area]) -> Roll:
        roll.outlines = {command: layers[name] for name, command in self._commands.items() if command in roll.commands}
        return roll

    def started(self, name: str) -> Roll:
        """The relays of a leg that pass its `from`."""
        if name not in self._started:
            starts = self._compiler.rules.legs[name].starts
            self._started[name] = self.roll((start.hexes, np.flatnonzero(start.relays)) for start in starts)  # type: ignore[arg-type]
        return self._started[name]

    def _command(self, name: str) -> Command:
        if name not in self._commands:
            compiler, leg = self._compiler, self._compiler.rules.legs[name]
            way, limits = compiler.way(leg, compiler.build.everywhere), np.zeros(len(compiler.rules.roster), np.int64)
            for limit, relays in (leg.relays or {}).items():
                limits[relays] = MOST_UNITS if limit is None else way.units(limit)
            leads, follows = (compiler.with_trials(keys, -1) for keys in self._own.ties[name])
            command = self._commands[name] = Command(way, leads, follows, compiler.with_trials(limits))
            for test, _, flags in leg.starts:
                start = self._condition(test, Choice(way.open, True, False), False, True)
                command.starts.append((start, compiler.with_trials(flags)))  # type: ignore[arg-type]
        return self._commands[name]

    def _condition(self, test: Expression, yes: Condition, no: Condition, helps: bool) -> Condition:
        """`helps` says whether passing the test can only put a unit on the roll, and otherwise only take it off."""
        if (key := (test, yes, no, helps)) not in self._conditions:
            self._conditions[key] = self._new_condition(*key)
        return self._conditions[key]

    def _new_condition(self, test: Expression, yes: Condition, no: Condition, helps: bool) -> Condition:
        terms, are_in, parts = self._compiler.rules.settler.terms, self._own.are_in, test.parts
        if test.is_constant:
            return yes if test.value else no
        if not are_in(test):
            area = self._compiler.hexes(test)
            return Choice(area, yes, no) if helps else Choice(~area, no, yes)
        match test.op:
            case Op.DEFINED:
                return self._condition(parts[0], yes, no, helps)
            case Op.NOT:
                return self._condition(parts[0], no, yes, not helps)
            case Op.IF:
                otherwise = terms.joined(Op.AND, test.words, [terms.negated(test.words, parts[0]), parts[2]])
                cases = [terms.joined(Op.AND, test.words, parts[:2]), otherwise]
                return self._condition(terms.joined(Op.OR, test.words, cases), yes, no, helps)
            case Op.AND | Op.OR:  # what the hex decides comes first, since that spares a search
                plain = terms.joined(test.op, test.words, (part for part in parts if not are_in(part)))
                for part in reversed([plain, *filter(are_in, parts)]):
                    if test.op is Op.AND:
                        yes = self._condition(part, yes, no, helps)
                    else:
                        no = self._condition(part, yes, no, helps)
                return yes if test.op is Op.AND else no
        self._is_monotone &= helps
        return Choice(self._served(test), yes, no)

    def _served(self, term: Expression) -> Served:
        command = self._command(min(term.legs))
        if term.op is Op.WITHIN:
            _, points, less = term.value
            return Served(
                command, min(-(-points // command.way.unit) - 1, MOST_UNITS) if less else command.way.units(points)
            )
        if term.op is Op.NEAR and term.parts[1].value:
            return Served(command, None, self._compiler.way_of_near(term), min(int(term.parts[1].value), MOST_UNITS))
        return Served(command)
