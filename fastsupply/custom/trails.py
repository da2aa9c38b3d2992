"""The way back from a unit through every leg and relay."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.findings import Findings, spent
from fastsupply.custom.language.compiler import Circle
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.engine.program import Area
from fastsupply.engine.solving.rounds import rounds_of


class Link(NamedTuple):
    """A leg's part of a trail; or, with the expression as `hop`, that of a `near` or an `any`."""

    name: str
    hexes: list[int]
    cost: Fraction
    limit: Fraction | None = None
    relay: int | None = None
    hop: Expression | None = None


class _Moment(NamedTuple):
    """The legs of a circle hold only what they had reached after so many rounds."""

    circle: Circle
    rounds: int


class _Anchor(NamedTuple):
    """Why an expression holds: `source`, a leg or a leg's cost holds at `hex`, and `hops` lead on from there."""

    term: Expression
    hex: int
    hops: tuple[Link, ...] = ()


class Trails:
    def __init__(self, findings: Findings) -> None:
        self._found, self._compiler = findings, findings.compiler
        self._rounds, self._heads = cache(self._new_rounds), cache(self._new_heads)
        self._links: dict[tuple[Expression, int], tuple[Link, _Anchor | None]] = {}

    def to(self, test: Expression, hex: int, via: str | None) -> list[Link] | None:
        """From the far end to a hex where the test holds. It is None if that owes nothing to a leg or a source."""
        anchor, links = self._anchor(test, hex, None, via), list[Link]()
        if anchor is None:
            return None
        while anchor is not None:
            links += reversed(anchor.hops)
            if anchor.term.op is Op.SOURCE:
                break
            if (key := (anchor.term, anchor.hex)) not in self._links:
                self._links[key] = self._last_link(*key)
            link, anchor = self._links[key]
            links.append(link)
        return links[::-1]

    def _last_link(self, term: Expression, hex: int) -> tuple[Link, _Anchor | None]:
        """In a circle, a path must start where supply had come sooner, or two relays would vouch for each other."""
        (name,), found, moment = term.legs, self._found, None
        leg, circle = self._compiler.legs[name], self._compiler.circles.get(name)
        if circle and term.op is Op.LEG:
            moment = _Moment(circle, self._rounds(circle)[leg.spread.area].item(hex))
            since, tracer = self._since(leg.settled.start, circle), found.supply.costs_of(leg.spread)
            hexes, cost = tracer.way_back(hex, self._heads(name), since, moment.rounds)
        else:
            costs = found.costs(name, found.hexes(leg.settled.start))
            hexes = costs.hexes_to(hex)
            cost = spent(costs, hexes)
        link = Link(name, hexes, cost, *found.allowance(name, hexes[0]))
        return link, self._anchor(leg.settled.start, hexes[0], moment)

    def _new_rounds(self, circle: Circle) -> dict[Area, NDArray[np.int32]]:
        legs = [self._compiler.legs[name] for name in circle.legs]
        starts = [self._area(leg.settled.start, circle) for leg in legs]
        return rounds_of(self._found.supply, [*(leg.spread.area for leg in legs), *starts, *circle.areas.values()])

    def _new_heads(self, leg: str | None) -> NDArray[np.int64]:
        """By hex, what a leg has spent if it starts there, or -1 if it cannot. A `near` may start anywhere."""
        heads = np.full(self._found.grid.size, 0 if leg is None else -1, np.int64)
        for head, hexes in [] if leg is None else reversed(self._found.heads(leg)):
            heads[hexes.ravel()] = head
        return heads

    def _area(self, settled: Expression, circle: Circle) -> Area:
        return circle.areas.get(settled) or self._compiler.hexes(settled)

    def _since(self, settled: Expression, circle: Circle) -> NDArray[np.int32]:
        return self._rounds(circle)[self._area(settled, circle)]

    def _holds(self, settled: Expression, hex: int, moment: _Moment | None) -> bool:
        if moment and settled in moment.circle.areas:
            return self._since(settled, moment.circle).item(hex) <= moment.rounds
        return self._found.holds(settled, hex)

    def _anchor(self, settled: Expression, hex: int, moment: _Moment | None, via: str | None = None) -> _Anchor | None:
        """The most direct, of those on the leg `via` if it is given."""
        anchors = self._anchors(settled, hex, moment, via)
        return min(anchors, key=lambda each: (len(each.hops), each.term.op is not Op.SOURCE), default=None)

    def _anchors(self, settled: Expression, hex: int, moment: _Moment | None, via: str | None) -> Iterator[_Anchor]:
        op, parts = settled.op, settled.parts
        if (via is not None and via not in settled.legs) or not self._holds(settled, hex, moment):
            return
        if op in (Op.SOURCE, Op.LEG, Op.WITHIN):
            yield _Anchor(settled, hex)
        elif op in (Op.NEAR, Op.ANY):
            yield from self._hopping(settled, hex, moment, via)
        elif op in (Op.AND, Op.OR, Op.DEFINED, Op.IF):
            if op is Op.IF:
                parts = (parts[1], parts[0]) if self._found.holds(parts[0], hex) else parts[2:]
            for part in parts:
                yield from self._anchors(part, hex, moment, via)

    def _hopping(self, hop: Expression, hex: int, moment: _Moment | None, via: str | None) -> Iterator[_Anchor]:
        inner, hexes = hop.parts[0], self._hexes_of_hop(hop, hex, moment, via)
        if hop.op is Op.NEAR:
            link = Link("near", hexes, Fraction(len(hexes) - 1), hop.parts[1].value, hop=hop)
        else:
            link = Link("any", hexes, Fraction(0), hop=hop)
        for anchor in self._anchors(inner, link.hexes[0], moment, via) if link.hexes else ():
            yield anchor if link.hexes[0] == hex else anchor._replace(hops=(*anchor.hops, link))

    def _hexes_of_hop(self, hop: Expression, hex: int, moment: _Moment | None, via: str | None) -> list[int]:
        found, inner = self._found, hop.parts[0]
        if moment and inner in moment.circle.areas:
            since = self._since(inner, moment.circle)
            if hop.op is Op.NEAR:
                tracer = found.supply.tracer(self._compiler.way_across(hop.parts[2])).costs([], None)
                return tracer.way_back(hex, self._heads(None), since, moment.rounds)[0]
            origins = since <= moment.rounds
        elif via is None:
            origins = found.hexes(inner)
        else:
            origins = found.supply.hexes_in(self._compiler.endings(inner).get(via, self._compiler.build.nowhere))
        if hop.op is Op.NEAR:
            return found.near(hop, origins).hexes_to(hex)
        origin = found.nearest(origins, hex)
        return [] if origin is None else [origin, hex]
