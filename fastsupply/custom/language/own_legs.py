"""Legs with `serves`, written out as ordinary legs. Each key has a *branch*, which is made when it is first named."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.expressions import Expression, Op, reachable
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.language.side_rules import SideLeg, SideRules, Start, Ties
from fastsupply.lazy import cached

_JOINER = "\0"  # of a leg's name and a key, which no name can hold


class OwnLegs:
    def __init__(self, rules: SideRules) -> None:
        self._rules, self._terms, self.names = rules, rules.settler.terms, rules.book.own_legs
        self.ties: dict[str, Ties] = {name: leg.ties for name, leg in rules.legs.items() if leg.ties}
        self._legs: dict[str, SideLeg] = {}
        self._rewritten: dict[tuple[Expression, tuple[int, ...]], Expression] = {}
        self._behind: dict[str, frozenset[str]] = {}

    @cached
    def key_count(self) -> int:
        return sum(len(np.unique(ties.follows[ties.follows >= 0])) for ties in self.ties.values())

    def are_in(self, test: Expression) -> bool:
        return not self.names.isdisjoint(test.legs)

    def for_unit(self, test: Expression, unit: int) -> Expression:
        """A settled test, with each own leg's name replaced by that of this unit's branch."""
        if not self.are_in(test):
            return test
        keys = tuple(self.ties[name].follows.item(unit) for name in sorted(test.legs & self.names))
        if (test, keys) not in self._rewritten:
            self._rewritten[test, keys] = self._with_branches(test, unit, keys[0])
        return self._rewritten[test, keys]

    def _with_branches(self, test: Expression, unit: int, key: int) -> Expression:
        terms = self._terms
        if test.op in (Op.LEG, Op.WITHIN):
            branch = f"{min(test.legs)}{_JOINER}{key}"
            value = branch if test.op is Op.LEG else (branch, *test.value[1:])
            return terms.false if key < 0 else terms.made(test.op, test.kind, test.words, value=value)
        parts = [self.for_unit(part, unit) for part in test.parts]
        match test.op:
            case Op.AND | Op.OR:
                return terms.joined(test.op, test.words, parts)
            case Op.NOT:
                return terms.negated(test.words, *parts)
            case Op.IF if parts[0].is_constant:
                return parts[1 if parts[0].value else 2]
            case Op.DEFINED | Op.NEAR if parts[0].is_constant:
                return parts[0]
        return terms.made(test.op, test.kind, test.words, *parts, value=test.value)

    def by_keys(self, test: Expression, units: Indices) -> Iterator[tuple[Expression, Indices]]:
        """The test for each class of these units that draw on the same keys."""
        if not self.are_in(test):
            yield test, units
        elif len(units):
            keys = np.array([self.ties[name].follows[units] for name in sorted(test.legs & self.names)])
            codes = np.unique(keys, axis=1, return_inverse=True)[1].ravel()
            order = codes.argsort(kind="stable")
            for members in np.split(units[order], np.flatnonzero(np.diff(codes[order])) + 1):
                yield self.for_unit(test, members.item(0)), members

    def leg(self, name: str) -> SideLeg:
        """A branch or a leg of the rules, whose starts name only branches and ordinary legs."""
        if name not in self._legs:
            written, _, key = name.partition(_JOINER)
            leg = self._rules.legs[written]
            among = self.ties[written].leads == int(key) if key else None
            is_plain = among is None and not any(self.are_in(start.hexes) for start in leg.starts)
            self._legs[name] = leg if is_plain else replace(leg, starts=list(self._starts(leg, among)))
        return self._legs[name]

    def _starts(self, leg: SideLeg, among: NDArray[np.bool_] | None) -> Iterator[Start]:
        for test, limit, relays in leg.starts:
            assert relays is not None
            classes = defaultdict[Expression, NDArray[np.bool_]](lambda: np.zeros(len(self._rules.roster), bool))
            for hexes, members in self.by_keys(test, np.flatnonzero(relays if among is None else relays & among)):
                classes[hexes][members] = len(members) > 0
            yield from (Start(hexes, limit, flags) for hexes, flags in classes.items() if flags.any())

    def behind(self, names: Iterable[str]) -> frozenset[str]:
        """These legs and branches, and all that they depend on."""
        for name in (names := list(names)):
            if name not in self._behind:
                self._behind[name] = frozenset(reachable([name], lambda each: self.leg(each).needs))
        return reduce(or_, map(self._behind.__getitem__, names), frozenset())
