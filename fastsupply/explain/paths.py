"""A supplied unit's path, found by going back through every leg and relay."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import AnyOf, Circle, Sources, Unknown
from fastsupply.engine.program.legs import Points, Reached
from fastsupply.engine.solving.rounds import rounds_of
from fastsupply.explain.chart import is_leg, starts_of
from fastsupply.explain.facts import Fact, Stretch
from fastsupply.explain.phrases import Place, Writer
from fastsupply.explain.situation import Situation
from fastsupply.wording import in_figures

Moment = tuple[Circle, int] | None  # within a circle, only what had been reached after so many rounds counts


class _Part(NamedTuple):
    """A stretch, with the two columns that go before its hexes when it is printed."""

    stretch: Stretch
    title: str
    figures: str


class Paths:
    def __init__(self, now: Situation, writer: Writer) -> None:
        self._now, self._chart, self._writer = now, now.chart, writer
        self._rounds: dict[Circle, dict[Area, NDArray[np.int32]]] = {}
        self._starts: dict[Area, tuple[NDArray[np.int64], NDArray[np.int32]]] = {}
        self._known: dict[tuple[Area, int], tuple[list[_Part], int, Area | None]] = {}

    def to(self, test: Area, hex: int, via: str | None) -> tuple[tuple[Stretch, ...], list[Fact]]:
        """The stretches from the far end to a hex where the test holds, and the facts that show them."""
        anchor, parts = self._anchor([test], hex, None, via), list[_Part]()
        is_traced, end = anchor is not None, hex
        while anchor is not None and not isinstance(anchor, Sources):
            if (anchor, hex) not in self._known:
                self._known[anchor, hex] = self._last_parts(anchor, hex)
            more, hex, anchor = self._known[anchor, hex]
            parts += reversed(more)
        parts.reverse()
        if shown := [part for part in parts if len(part.stretch.hexes) > 1] or parts[-1:]:
            wide, long = (max(len(part[column]) for part in shown) for column in (1, 2))  # type: ignore[arg-type]
            facts = [_leg_fact(part.stretch, f"{part.title:{wide}}  {part.figures:{long}}") for part in shown]
        else:
            facts = [self._writer.fact("at-source", places=[(end,)]) if is_traced else self._writer.fact("no-leg")]
        return tuple(part.stretch for part in parts), facts

    def _since(self, area: Area) -> NDArray[np.int32]:
        """By hex, the round in which an area of a circle gained it."""
        circle = area.circle
        assert circle is not None
        if circle not in self._rounds:
            inner = [each for each in self._chart.areas if each.circle is circle and each in self._chart.last_legs]
            self._rounds[circle] = rounds_of(self._now, inner)
        if area not in self._rounds[circle]:
            self._rounds[circle] |= rounds_of(self._now, [area])
        return self._rounds[circle][area]

    def _anchors(self, area: Area, hex: int, moment: Moment) -> Iterator[Area]:
        """The legs, hops and sources thanks to which an area holds in a hex."""
        if area not in self._chart.last_legs or not self._now.holds(area, hex):
            return
        if moment and area.circle is moment[0] and self._since(area).item(hex) > moment[1]:
            return
        if isinstance(area, Reached | AnyOf | Sources):
            yield area
        else:
            for part in [area.value] if isinstance(area, Unknown) else self._chart.parts(area):
                yield from self._anchors(part, hex, moment)

    def _anchor(self, areas: list[Area], hex: int, moment: Moment, via: str | None = None) -> Area | None:
        """The most direct, of those that end on the leg `via` if there are any. Of legs with one name, the cheapest."""

        def rank(anchor: Area) -> tuple[bool, bool, bool]:
            is_via = any(leg.name == via for leg in self._chart.last_legs[anchor])
            return not is_via, not isinstance(anchor, Sources), not is_leg(anchor)

        anchors = [anchor for area in areas for anchor in self._anchors(area, hex, moment)]
        best = min(anchors, key=rank, default=None)
        twins = [each for each in anchors if isinstance(each, Reached) and is_leg(each) and each.name == best.name]  # type: ignore[union-attr]
        return min(twins, key=lambda leg: self._now.costs_of(leg).points_at(hex) or 0) if len(twins) > 1 else best

    def _last_parts(self, anchor: Area, hex: int) -> tuple[list[_Part], int, Area | None]:
        """The parts of the path that one anchor accounts for, the hex where they begin, and the anchor before them."""
        now, starts = self._now, [start for _, start in starts_of(anchor)]
        # A path must start where supply had come sooner, or two relays would vouch for each other.
        moment = (anchor.circle, self._since(anchor).item(hex)) if anchor.circle else None
        if not isinstance(anchor, Reached):
            origins = self._since(starts[0]) <= moment[1] if moment else now.hexes_in(starts[0])
            start = next(now.nearest(origins, hex))
            parts = [self._part("any", [(start,), (hex,)], None)] if start != hex else []
        elif moment:
            hexes, cost = now.costs_of(anchor).way_back(hex, *self._starts_in_circle(anchor), moment[1])
            start = hexes[0]
            parts = [self._part(anchor.name, [(each,) for each in hexes], cost, *now.allowance(anchor, start))]
        else:
            places = now.costs_of(anchor).path(hex)
            start, parts = places[0][0], self._by_mode(anchor, places)
        if not is_leg(anchor) and start == hex:
            parts = []
        return parts, start, self._anchor(starts, start, moment)

    def _starts_in_circle(self, leg: Reached) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """By hex, what a leg has spent if it starts there, or else -1, and the round in which it first could."""
        if leg not in self._starts:
            heads, since = np.full(self._now.grid.size, -1, np.int64), np.zeros(self._now.grid.size, np.int32)
            for head, start in reversed(leg.starts):
                hexes = np.flatnonzero(self._now.hexes_in(start))
                heads[hexes], since[hexes] = head, self._since(start)[hexes] if start.circle else 0
            self._starts[leg] = heads, since
        return self._starts[leg]

    def _by_mode(self, leg: Reached, places: list[Place]) -> list[_Part]:
        now, way, costs = self._now, leg.way, self._now.costs_of(leg)
        limit, relay = now.allowance(leg, places[0][0])

        def spent(first: Place, last: Place) -> Fraction:
            return (costs.by_hex.item(last[0]) - costs.by_hex.item(first[0])) * way.unit

        def mode(step: tuple[Place, Place]) -> str:
            origin, end = step
            if len(origin) != 1 or len(end) != 1:
                return (way.links if origin and end else way.hubs).name  # type: ignore[union-attr]
            modes = leg.about.modes.items()
            return next((name for name, steps in modes if now.takes(steps, origin[0], end[0])), leg.name)

        if len(places) == 1 or not (leg.about.modes or way.jumps):
            return [self._part(leg.name, places, spent(places[0], places[-1]), limit, relay)]
        runs = ((name, list(steps)) for name, steps in groupby(pairwise(places), mode))
        routes = ((name, [run[0][0], *(end for _, end in run if end)]) for name, run in runs)
        return [
            self._part(name, run, spent(run[0], run[-1]), limit) if name == leg.name else self._part(name, run, None)
            for name, run in routes
        ]

    def _part(
        self, leg: str, places: list[Place], cost: Points | None, limit: Points | None = None, relay: int | None = None
    ) -> _Part:
        """A cost of None is a part that is free, and shows no figure."""
        name = None if relay is None else self._writer.ids[relay]
        labels = tuple(map(self._writer.place, places))
        stretch = Stretch(leg, labels, float(cost or 0), None if limit is None else float(limit), name)
        figures = " of ".join(in_figures(each) for each in (cost, limit) if each is not None)
        return _Part(stretch, f"{leg} from {name}" if name else leg, figures)


def _leg_fact(stretch: Stretch, heading: str) -> Fact:
    hexes = tuple("/".join(stretch.hexes).split("/"))
    details = {
        "name": stretch.leg,
        "cost": stretch.cost,
        "limit": stretch.limit,
        "heading": heading,
        "places": stretch.hexes,
    }
    units = (stretch.relay,) if stretch.relay else ()
    return Fact(f"{heading}  {' '.join(stretch.hexes)}", "leg", hexes=hexes, units=units, **details)
