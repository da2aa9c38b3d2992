"""The way back from a unit through every leg and relay."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.custom.circles import upstream
from fastsupply.custom.expressions import Expression, Op
from fastsupply.custom.findings import Findings, spent

_NEVER = np.iinfo(np.int32).max


class Link(NamedTuple):
    """A leg's part of a trail; or, with the expression as `hop`, that of a `near` or an `any`."""

    name: str
    hexes: list[int]
    cost: Fraction
    limit: Fraction | None = None
    relay: int | None = None
    hop: Expression | None = None


class _Moment(NamedTuple):
    """The legs of a circle hold only what they had reached before this time."""

    circle: frozenset[str] = frozenset()
    time: int = _NEVER


class _Anchor(NamedTuple):
    """Why an expression holds: `source`, a leg or a leg's cost holds at `hex`, and `hops` lead on from there."""

    term: Expression
    hex: int
    hops: tuple[Link, ...] = ()


class Trails:
    def __init__(self, findings: Findings) -> None:
        self._found, self._legs = findings, findings.compiler.rules.legs
        feeds = upstream({name: leg.needs for name, leg in self._legs.items()})
        self._circles = {name: frozenset(each for each in feeds[name] if name in feeds[each]) for name in feeds}
        self._times: dict[str, NDArray[np.int32]] = {}
        self._links: dict[tuple[Expression, int], tuple[Link, _Anchor | None]] = {}

    def to(self, test: Expression, hex: int, via: str | None) -> list[Link] | None:
        """From the far end to a hex where the test holds. It is None if that owes nothing to a leg or a source."""
        anchor, links = self._anchor(test, hex, _Moment(), via), list[Link]()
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
        (name,), moment = term.legs, _Moment()
        if self._circles[name] and term.op is Op.LEG:
            moment = _Moment(self._circles[name], self._times_of(name).item(hex))
        start = self._legs[name].start
        costs = self._found.costs(name, self._hexes(start, moment))
        hexes = costs.hexes_to(hex)
        link = Link(name, hexes, spent(costs, hexes), *self._found.allowance(name, hexes[0]))
        return link, self._anchor(start, hexes[0], moment)

    def _times_of(self, leg: str) -> NDArray[np.int32]:
        """When each hex is first reached, as the leg's circle is traced again from nothing."""
        if leg not in self._times:
            circle, clock, grew = self._circles[leg], count(), True
            times = {name: np.full(self._found.grid.shape, _NEVER, np.int32) for name in self._legs if name in circle}
            while grew:
                grew = False
                for name, first in times.items():
                    starts = self._found.supposing(self._legs[name].start, circle, lambda each: times[each] < _NEVER)
                    new = self._found.costs(name, starts).within() & (first == _NEVER)
                    first[new], grew = next(clock), grew or bool(new.any())
            self._times |= times
        return self._times[leg]

    def _hexes(self, settled: Expression, moment: _Moment) -> Hexes:
        return self._found.supposing(settled, moment.circle, lambda leg: self._times[leg] < moment.time)

    def _anchor(self, settled: Expression, hex: int, moment: _Moment, via: str | None = None) -> _Anchor | None:
        """The most direct, of those on the leg `via` if it is given."""
        anchors = self._anchors(settled, hex, moment, via)
        return min(anchors, key=lambda each: (len(each.hops), each.term.op is not Op.SOURCE), default=None)

    def _anchors(self, settled: Expression, hex: int, moment: _Moment, via: str | None) -> Iterator[_Anchor]:
        op, parts = settled.op, settled.parts
        if (via is not None and via not in settled.legs) or not self._hexes(settled, moment).item(hex):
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

    def _hopping(self, hop: Expression, hex: int, moment: _Moment, via: str | None) -> Iterator[_Anchor]:
        found, inner = self._found, hop.parts[0]
        if via is None:
            origins = self._hexes(inner, moment)
        else:
            origins = found.supply.hexes_in(found.compiler.endings(inner).get(via, found.compiler.build.nowhere))
        if hop.op is Op.NEAR:
            hexes = found.near(hop, origins).hexes_to(hex)
            link = Link("near", hexes, Fraction(len(hexes) - 1), hop.parts[1].value, hop=hop)
        else:
            origin = found.nearest(origins, hex)
            link = Link("any", [] if origin is None else [origin, hex], Fraction(0), hop=hop)
        for anchor in self._anchors(inner, link.hexes[0], moment, via) if link.hexes else ():
            yield anchor if link.hexes[0] == hex else anchor._replace(hops=(*anchor.hops, link))
