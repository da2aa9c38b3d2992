"""One leg in the engine's terms."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import NamedTuple

from fastsupply.custom.language.side_rules import SideLeg
from fastsupply.engine import program as engine
from fastsupply.engine.program import About, Area, Builder, Way
from fastsupply.engine.program.margins import Within
from fastsupply.errors import located

Limit = Fraction | None
_NOTHING_SPENT = Fraction(0)


class _Part(NamedTuple):
    """One search. Each of its starts has a limit, what has been spent there, and its hexes."""

    spread: engine.Leg
    starts: list[tuple[Limit, Fraction, Area]]


class CompiledLeg:
    """It is made from `fronts`, each of which is some starts and what an explanation says of them.

    A start is a limit and its hexes. A front is one search, unless only its own path may leave a start. Starts that
    differ in what they have left then have a search each. `way_from` gives the way for some starts that are exempt.
    """

    def __init__(
        self,
        build: Builder,
        settled: SideLeg,
        fronts: list[tuple[list[tuple[Limit, Area]], About]],
        way_from: Callable[[Area], Way],
        earlier: "CompiledLeg | None",
    ) -> None:
        self.settled, self.way = settled, way_from(build.everywhere)
        self._fronts = [([(limit, area & self.way.open) for limit, area in starts], about) for starts, about in fronts]
        self.starts = [start for starts, _ in self._fronts for start in starts]
        self._build, self._way_from, self._earlier = build, way_from, earlier
        self._parts: dict[Limit, list[_Part]] = {}
        self.area = reduce(or_, (part.spread.area for part in self._parts_within(None)), build.nowhere)

    def _parts_within(self, points: Limit) -> list[_Part]:
        """An allowance with no limit counts what the earlier leg has cost only as far as some test asks."""
        most = self.settled.limit if self._earlier is None or self.settled.limit is not None else points
        if most not in self._parts:
            self._parts[most] = [part for front in self._fronts for part in self._new_parts(*front, most)]
        return self._parts[most]

    def _new_parts(self, given: list[tuple[Limit, Area]], about: About, most: Limit) -> Iterator[_Part]:
        starts = [(limit, _NOTHING_SPENT, area) for limit, area in given]
        if self._earlier and most is not None:
            with located(f"{self.settled.rule.place}.after"):
                starts = [(most, spent, given[0][1] & area) for spent, area in self._earlier.by_cost(most)]
        for group in [[start] for start in starts] if self.way.exits else filter(None, [starts]):
            relays = about.relays and {limit: about.relays[limit] for limit, _, _ in group}
            yield _Part(self._spread(group, replace(about, relays=relays)), group)

    def _spread(self, starts: list[tuple[Limit, Fraction, Area]], about: About) -> engine.Leg:
        build, (limit, _, area) = self._build, starts[0]
        way = self._way_from(area) if self.way.exits else self.way
        if self.settled.rule.has_ranges:
            return build.relay([(limit or 0, area) for limit, _, area in starts], way, about)
        if self._earlier and limit is not None:
            return build.resume([(spent, area) for _, spent, area in starts], way, self.settled.limit, about)
        return build.spread(area, way, limit, about)

    def within(self, points: Fraction, *, less: bool = False) -> Area:
        return reduce(
            or_, (part.spread.within(points, less=less) for part in self._parts_within(points)), self._build.nowhere
        )

    def by_cost(self, most: Fraction) -> list[tuple[Fraction, Area]]:
        """Each cost that it might have up to `most`, with the hexes that it reaches for that or less."""
        spreads = [part.spread for part in self._parts_within(most)]
        costs = sorted({cost for spread in spreads for cost in spread.spending(most)})
        return [(cost, reduce(or_, (spread.within(cost) for spread in spreads))) for cost in costs]

    def margins(self, points: Limit = None, *, less: bool = False) -> list[Within]:
        """The leg within its own limits, or within fewer points. It holds where any of these does."""
        found = []
        for spread, starts in self._parts_within(points):
            limits = ((limit if points is None else points, spent, area) for limit, spent, area in starts)
            left = [(None if limit is None else limit - spent, area) for limit, spent, area in limits]
            area = spread.area if points is None else spread.within(points, less=less)
            found.append(Within(spread.way, left, area, less))
        return found

    def costs(self) -> list[Within]:
        """The searches of which the least is its cost."""
        if self._earlier:
            return [Within(self.way, self.starts, self.area, earlier=self._earlier.costs()[0])]
        return self.margins() or [Within(self.way, [(None, self.area)], self.area)]
