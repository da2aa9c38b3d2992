"""Sets of *arcs*, which are one-way steps between any two hexes. They combine with `&`, `|` and `~`, as steps do."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program.areas import Across, Area
from fastsupply.engine.program.steps import Geometry
from fastsupply.errors import ScenarioError
from fastsupply.lazy import cached

Flags = NDArray[np.bool_]  # by arc
MOST_CASES = 1024


class Bundle(NamedTuple):
    """Some arcs, as rows of two hexes. Each may be taken while its first hex is in `out_of` and its second in `into`."""

    pairs: NDArray[np.int64]
    out_of: Area
    into: Area

    def reversed(self) -> "Bundle":
        return Bundle(self.pairs[:, ::-1], self.into, self.out_of)


class _Case(NamedTuple):
    """Those of some arcs whose first hex is, or is not, in each of the areas `left`. They count if they enter `into`."""

    arcs: Flags
    left: frozenset[tuple[Area, bool]]
    into: Area


class Arcs:
    """Some of a map's arcs. Every arc falls in exactly one of its cases, wherever the units are, so `~` is cheap."""

    def __init__(self, builder: Geometry, pairs: NDArray[np.int64], cases: Iterable[_Case]) -> None:
        self._builder, self._pairs = builder, pairs
        merged: dict[tuple[frozenset[tuple[Area, bool]], Area], Flags] = {}
        for arcs, left, into in cases:
            if arcs.any():
                key = left, builder.everywhere if into.is_all else builder.nowhere if into.is_none else into
                merged[key] = merged[key] | arcs if key in merged else arcs
        if len(merged) > MOST_CASES:
            raise ScenarioError(
                f"its links fall into more than {MOST_CASES:,} cases, which is the limit; use fewer `out_of`"
            )
        self._cases = [_Case(arcs, *key) for key, arcs in merged.items()]

    @classmethod
    def every(cls, builder: Geometry, pairs: NDArray[np.int64]) -> "Arcs":
        """All of these arcs, whose hexes must be on the map. The sets that are made from this one go by their order."""
        return cls(builder, pairs, [_Case(np.ones(len(pairs), bool), frozenset(), builder.everywhere)])

    def _made(self, cases: Iterable[_Case]) -> "Arcs":
        return Arcs(self._builder, self._pairs, cases)

    def keeping_to(self, arcs: Flags) -> "Arcs":
        kept = (case._replace(arcs=case.arcs & arcs) for case in self._cases)
        return self._made([*kept, _Case(~arcs, frozenset(), self._builder.nowhere)])

    def into(self, area: Area) -> "Arcs":
        """Those of these arcs that enter an area."""
        if area.mask is not None:
            return self.keeping_to(area.mask.take(self._pairs[:, 1]))
        return self._made(case._replace(into=case.into & area) for case in self._cases)

    def out_of(self, area: Area) -> "Arcs":
        if area.mask is not None:
            return self.keeping_to(area.mask.take(self._pairs[:, 0]))
        every, ends = np.ones(len(self._pairs), bool), {True: self._builder.everywhere, False: self._builder.nowhere}
        return self & self._made(_Case(every, frozenset([(area, holds)]), into) for holds, into in ends.items())

    @cached
    def mask(self) -> Flags:
        """The arcs that it could ever hold."""
        return np.any(
            [np.zeros(len(self._pairs), bool), *(case.arcs for case in self._cases if not case.into.is_none)], 0
        )

    @property
    def is_fixed(self) -> bool:
        return all(not case.left and case.into.mask is not None for case in self._cases)

    def __invert__(self) -> "Arcs":
        return self._made(case._replace(into=~case.into) for case in self._cases)

    def __and__(self, other: "Arcs") -> "Arcs":
        cases = [case for case in self._cases if case.into.is_none]
        for mine in (case for case in self._cases if not case.into.is_none):
            for theirs in other._cases:
                if not any((area, not holds) in mine.left for area, holds in theirs.left):
                    cases.append(_Case(mine.arcs & theirs.arcs, mine.left | theirs.left, mine.into & theirs.into))
        return self._made(cases)

    def __or__(self, other: "Arcs") -> "Arcs":
        return ~(~self & ~other)

    def bundles(self) -> list[Bundle]:
        found = []
        for arcs, left, into in self._cases:
            out_of = self._builder.everywhere
            for area, holds in sorted(left, key=lambda each: each[0].serial):
                out_of &= area if holds else ~area
            if not (into.is_none or out_of.is_none):
                found.append(Bundle(self._pairs[arcs], out_of, into))
        return found

    def ends(self) -> Area:
        """The hexes that one of these arcs enters or leaves."""
        both_ways = [each for bundle in self.bundles() for each in (bundle, bundle.reversed())]
        return reduce(or_, (self._entered(bundle) & bundle.into for bundle in both_ways), self._builder.nowhere)

    def _entered(self, bundle: Bundle) -> Area:
        if bundle.out_of.mask is None:
            return Across(bundle.out_of, bundle.pairs)
        hexes = np.zeros(self._builder.grid.shape, bool)
        hexes.flat[bundle.pairs[bundle.out_of.mask.take(bundle.pairs[:, 0]), 1]] = True
        return self._builder.hexes(hexes)
