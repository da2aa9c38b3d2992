"""A supplied unit's path, found by going back through every leg and relay."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import AnyOf, Circle, Sources, Unknown
from fastsupply.engine.program.legs import Points, Reached
from fastsupply.engine.solving.rounds import rounds_of
from fastsupply.explain.chart import is_leg, starts_of
from fastsupply.explain.facts import Fact, Stretch
from fastsupply.explain.phrases import Place
from fastsupply.explain.situation import Situation
from fastsupply.wording import in_figures

Moment = tuple[Circle, int] | None  # within a circle, only what had been reached after so many rounds counts


class _Part(NamedTuple):
    """A stretch, and how it is printed."""

    stretch: Stretch
    title: str
    shown: tuple[str, ...]  # its places, and the arcs between them
    cost: Points | None  # None if it is free, and shows no figure
    limit: Points | None
    follows: bool = False  # its cost carries on from that of the part before

    @property
    def figures(self) -> str:
        return " of ".join(in_figures(each) for each in (self.cost, self.limit) if each is not None)

    def after(self, earlier: "_Part") -> "_Part":
        if not self.follows:
            return self
        cost = (self.cost or 0) + (earlier.cost or 0)
        return self._replace(stretch=replace(self.stretch, cost=float(cost)), cost=cost)


class Paths:
    """An *anchor* is a leg, a `near`, an `any` or a source. A path is a chain of anchors, each starting from the last."""

    def __init__(self, now: Situation) -> None:
        self._now = now
        self._rounds: dict[Circle, dict[Area, NDArray[np.int32]]] = {}
        self._starts: dict[Area, tuple[NDArray[np.int64], NDArray[np.int32]]] = {}
        self._known: dict[tuple[Area, int], tuple[list[_Part], int, Area | None]] = {}

    def to(self, test: Area, hex: int, via: str | None) -> tuple[tuple[Stretch, ...], list[Fact]]:
        """The stretches from the far end to a hex where the test holds, and the facts that show them."""
        if (anchor := self._anchor([test], hex, None, via)) is None:
            return (), [self._now.writer.fact("no-leg")]
        parts: list[_Part] = []
        while anchor is not None and not isinstance(anchor, Sources):
            if (anchor, hex) not in self._known:
                self._known[anchor, hex] = self._last_parts(anchor, hex)
            more, hex, anchor = self._known[anchor, hex]
            parts += reversed(more)
        parts = list(accumulate(reversed(parts), lambda earlier, part: part.after(earlier)))
        if not parts:
            return (), [self._now.writer.fact("at-source", places=[(hex,)])]
        shown = [part for part in parts if len(part.stretch.hexes) > 1] or parts[-1:]
        wide = max(len(part.title) for part in shown)
        long = max(len(part.figures) for part in shown)
        facts = [_leg_fact(part, f"{part.title:{wide}}  {part.figures:{long}}") for part in shown]
        return tuple(part.stretch for part in parts), facts

    def _since(self, area: Area) -> NDArray[np.int32]:
        """By hex, the round in which an area of a circle gained it."""
        circle = area.circle
        assert circle is not None
        if circle not in self._rounds:
            inner = (each for each in self._now.chart.areas if each.circle is circle)
            self._rounds[circle] = rounds_of(self._now, [each for each in inner if each in self._now.chart.last_legs])
        if area not in self._rounds[circle]:
            self._rounds[circle] |= rounds_of(self._now, [area])
        return self._rounds[circle][area]

    def _anchors(self, area: Area, hex: int, moment: Moment) -> Iterator[Area]:
        """The anchors thanks to which an area holds in a hex."""
        if area not in self._now.chart.last_legs or not self._now.holds(area, hex):
            return
        if moment and area.circle is moment[0] and self._since(area).item(hex) > moment[1]:
            return
        if isinstance(area, Reached | AnyOf | Sources):
            yield area
        elif isinstance(area, Unknown):  # which lags its value by a round
            yield from self._anchors(area.value, hex, (area.circle, self._since(area).item(hex) - 1))
        else:
            for part in self._now.chart.parts(area):
                yield from self._anchors(part, hex, moment)

    def _anchor(self, areas: list[Area], hex: int, moment: Moment, via: str | None = None) -> Area | None:
        """The best anchor ends on the leg `via`, and is a source or else a leg. Of legs with one name, it is the cheapest."""

        def rank(anchor: Area) -> tuple[bool, bool, bool]:
            is_via = any(leg.name == via for leg in self._now.chart.last_legs[anchor])
            return not is_via, not isinstance(anchor, Sources), not is_leg(anchor)

        anchors = [anchor for area in areas for anchor in self._anchors(area, hex, moment)]
        best = min(anchors, key=rank, default=None)
        legs = (each for each in anchors if isinstance(each, Reached) and is_leg(each))
        twins = [leg for leg in legs if best and leg.name == best.name]
        return min(twins, key=lambda leg: self._now.costs_of(leg).points_at(hex) or 0) if len(twins) > 1 else best

    def _last_parts(self, anchor: Area, hex: int) -> tuple[list[_Part], int, Area | None]:
        """The parts of the path that one anchor accounts for, the hex where they begin, and the anchor before them."""
        now = self._now
        starts = [start for _, start in starts_of(anchor)]
        # A path must start where supply had come sooner, or two relays would vouch for each other.
        moment = (anchor.circle, self._since(anchor).item(hex)) if anchor.circle else None
        if not isinstance(anchor, Reached):
            origins = self._since(starts[0]) <= moment[1] if moment else now.hexes_in(starts[0])
            start = next(now.nearest(origins, hex))
            parts = [self._part("any", [(start,), (hex,)], None)]
        elif moment:
            hexes, cost = now.costs_of(anchor).way_back(hex, *self._starts_in_circle(anchor), moment[1])
            start = hexes[0]
            parts = [self._whole(anchor, [(each,) for each in hexes], cost)]
        else:
            places = now.costs_of(anchor).path(hex)
            start = places[0][0]
            parts = self._by_mode(anchor, places)
        before = self._anchor(
            starts, start, moment, anchor.about.follows or None if isinstance(anchor, Reached) else None
        )
        return parts if is_leg(anchor) or start != hex else [], start, before

    def _whole(self, leg: Reached, places: list[Place], cost: Points) -> _Part:
        """A leg's path as one part. An arc is shown by its name between its two hexes."""
        now, part = self._now, self._part(leg.name, places, cost, *self._now.allowance(leg, places[0][0]))
        shown = list(part.shown)
        for at, ((origin,), (hex,)) in enumerate(pairwise(places) if leg.way.arcs else (), 1):
            if now.takes_arc(leg.way, origin, hex):
                shown[at] = f"-{leg.about.link_names(origin, hex) if leg.about.link_names else 'link'}-> {shown[at]}"
        return part._replace(shown=tuple(shown), follows=bool(leg.about.follows))

    def _starts_in_circle(self, leg: Reached) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """By hex, what a leg has spent if it starts there, or else -1, and the round in which it first could."""
        if leg not in self._starts:
            heads = np.full(self._now.grid.size, -1, np.int64)
            since = np.zeros(self._now.grid.size, np.int32)
            for head, start in reversed(leg.starts):
                hexes = np.flatnonzero(self._now.hexes_in(start))
                heads[hexes] = head
                since[hexes] = self._since(start)[hexes] if start.circle else 0
            self._starts[leg] = heads, since
        return self._starts[leg]

    def _by_mode(self, leg: Reached, places: list[Place]) -> list[_Part]:
        """A leg's path, split wherever its mode of travel changes, as from a road to a river."""
        costs = self._now.costs_of(leg)
        limit = self._now.allowance(leg, places[0][0])[0]

        def spent(first: Place, last: Place) -> Fraction:
            return (costs.by_hex.item(last[0]) - costs.by_hex.item(first[0])) * leg.way.unit

        def mode(step: tuple[Place, Place]) -> str:
            origin, end = step
            jump = leg.way.links if origin and end else leg.way.hubs  # a link has two banks, and a hub has no hex
            if jump and (len(origin), len(end)) != (1, 1):
                return jump.name
            modes = leg.about.modes.items()
            return next((name for name, steps in modes if self._now.takes(steps, origin[0], end[0])), leg.name)

        if len(places) == 1 or not (leg.about.modes or leg.way.links or leg.way.hubs):
            return [self._whole(leg, places, spent(places[0], places[-1]))]
        runs = ((name, list(steps)) for name, steps in groupby(pairwise(places), mode))
        routes = ((name, [run[0][0], *(end for _, end in run if end)]) for name, run in runs)
        return [
            self._part(name, run, spent(run[0], run[-1]), limit) if name == leg.name else self._part(name, run, None)
            for name, run in routes
        ]

    def _part(
        self, leg: str, places: list[Place], cost: Points | None, limit: Points | None = None, relay: int | None = None
    ) -> _Part:
        name = None if relay is None else self._now.writer.ids[relay]
        labels = tuple(map(self._now.writer.place, places))
        stretch = Stretch(leg, labels, float(cost or 0), None if limit is None else float(limit), name)
        shown = tuple(map(self._now.writer.titled, places)) if self._now.grid.places else labels
        return _Part(stretch, f"{leg} from {name}" if name else leg, shown, cost, limit)


def _leg_fact(part: _Part, heading: str) -> Fact:
    stretch = part.stretch
    hexes = tuple("/".join(stretch.hexes).split("/"))
    units = (stretch.relay,) if stretch.relay else ()
    details = {"name": stretch.leg, "cost": stretch.cost, "limit": stretch.limit, "places": part.shown}
    return Fact(f"{heading}  {' '.join(part.shown)}", "leg", hexes=hexes, units=units, heading=heading, **details)
