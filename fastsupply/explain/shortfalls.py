"""Why a test fails as things stand: what is too far, which relay is cut off, and where a leg ends."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import And, AnyOf, Described, Or, Sources, Unknown, in_order
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.blame import MOST_RELAYS, idle_start
from fastsupply.explain.chart import is_leg
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import idle_starts
from fastsupply.explain.situation import Situation
from fastsupply.wording import enumerated, in_figures

_MOST_QUESTIONS = 300  # pairs of a leg and a hex that are looked into for one unit
_MOST_NEAR = 400  # hexes round a unit that are looked at for one `near`
_MOST_STARTS = 256  # starts of an `any` from which the nearest is picked


class _Overrun(NamedTuple):
    """The cheapest path on a leg without its limit. `cost` and `bound` are in units of the leg's way."""

    leg: Reached
    hexes: list[int]
    cost: int
    bound: int


class Shortfalls:
    """For one unit, whose `test` fails. `meetings` collects the hexes in supply that it could move to along its paths."""

    def __init__(self, now: Situation, test: Area, *, names_dead_ends: bool) -> None:
        self._now = now
        self._fact = now.writer.fact
        self._test = test
        self._names_dead_ends = names_dead_ends
        self._asked: set[tuple[Area, int]] = set()
        self.meetings: list[int] = []

    def of(self, area: Area, hex: int, behind: tuple[int, ...] = ()) -> list[Fact]:
        """Why an area does not hold in a hex. If that is a relay's, `behind` are the hexes that would draw on it."""
        facts: list[Fact] = []
        legs: dict[str, list[tuple[Area, list[int]]]] = {}
        for part, hexes in self._failing(area, [hex]):
            if not (is_leg(part) or isinstance(part, AnyOf)):
                facts.append(self._denial(part, hexes[0]))
            elif (part, hex) not in self._asked and len(self._asked) < _MOST_QUESTIONS:
                self._asked.add((part, hex))
                legs.setdefault(part.name, []).append((part, hexes))
        facts += [fact for twins in legs.values() for fact in self._of_legs(twins, hex, behind)]
        return [fact for fact in facts if fact.kind != "no-start"] or facts

    def _failing(self, area: Area, hexes: list[int]) -> Iterator[tuple[Area, list[int]]]:
        """The legs and named tests that hold in none of some hexes. One of the hexes would be enough."""
        now = self._now
        if isinstance(area, Sources) or any(now.holds(area, hex) for hex in hexes):
            return
        has_legs = bool(now.chart.last_legs.get(area))
        is_quoted = isinstance(area, Described) and (area.whole or not has_legs)
        if is_quoted or is_leg(area) or (has_legs and isinstance(area, AnyOf)):
            yield area, hexes
        elif isinstance(area, Reached):
            yield from self._failing(area.starts[0][1], self._near(area, hexes))
        elif isinstance(area, And):
            parts = now.chart.parts(area)
            for part in (part for part in parts if part not in now.chart.last_legs):
                if fitting := [hex for hex in hexes if now.holds(part, hex)]:
                    hexes = fitting
                elif not isinstance(part, Described):  # this `&` is for another branch of an `if`, or another relay
                    return
            for part in parts:
                yield from self._failing(part, hexes)
        elif isinstance(area, Or | Described | Unknown):
            for part in [area.value] if isinstance(area, Unknown) else now.chart.parts(area):
                yield from self._failing(part, hexes)

    def _near(self, near: Reached, hexes: list[int]) -> list[int]:
        """The hexes from which a `near` reaches any of these, nearest first."""
        found = dict.fromkeys(hexes)
        ring = hexes
        for _ in range(near.bound or 0):
            origins = ((hex, (*self._now.around(hex), *self._now.arcs_into(near.way, hex))) for hex in ring)
            steps = ((origin, hex) for hex, some in origins for origin in some if origin not in found)
            ring = list(dict.fromkeys(origin for origin, hex in steps if self._now.may_step(near, origin, hex)))
            found |= dict.fromkeys(ring)
            if not ring or len(found) > _MOST_NEAR:
                break
        return list(found)

    def _denial(self, area: Area, hex: int) -> Fact:
        if isinstance(area, Reached):
            if (distance := self._now.costs_of(area, unlimited=True).points_at(hex)) is not None:
                return self._fact("too-far", "near", name=area.about.origin, cost=distance, limit=area.points)
            return self._fact("fails", name=f"near({area.about.origin})", places=[(hex,)])
        legs = (leg for leg in in_order([area]) if isinstance(leg, Reached) and f"cost({leg.name})" in area.name)
        costs = {leg.name: self._now.costs_of(leg).points_at(hex) for leg in legs}.items()
        words = [f"{leg} does not reach" if cost is None else f"{leg} costs {in_figures(cost)}" for leg, cost in costs]
        return self._fact("fails", "costs" if words else None, name=area.name, places=[(hex,)], costs=enumerated(words))

    def _of_legs(self, twins: list[tuple[Area, list[int]]], hex: int, behind: tuple[int, ...]) -> list[Fact]:
        """Legs with one name are one leg of the rules, whose limit depends on the way that it takes."""
        legs = [(leg, hexes) for leg, hexes in twins if isinstance(leg, Reached)]
        facts = list(self._too_far(legs, is_own=not behind))
        facts += self._idle_start(*twins[0], (*behind, hex))
        return [self._dead_end(legs[-1][0], hex)] if self._names_dead_ends and legs and not facts else facts

    def _overrun(self, leg: Reached, hexes: list[int]) -> _Overrun | None:
        if leg.bound is None:
            return None
        costs = self._now.costs_of(leg, unlimited=True)
        cost, end = min(((cost, hex) for hex in hexes if (cost := costs.by_hex.item(hex)) >= 0), default=(0, -1))
        return _Overrun(leg, costs.hexes_to(end), cost, leg.bound) if end >= 0 else None

    def _too_far(self, twins: list[tuple[Reached, list[int]]], *, is_own: bool) -> Iterator[Fact]:
        """Terrain is blamed if the highest limit of any twin would have been enough. `is_own` is false for a relay."""
        now = self._now
        if not (overruns := [overrun for twin in twins if (overrun := self._overrun(*twin))]):
            return
        longest = max((leg for leg, _ in twins), key=lambda leg: leg.bound or 0)
        full = longest.bound or 0
        leg, hexes, *_ = min(overruns, key=lambda each: (each.cost > full, each.cost - each.bound, -each.bound))
        limit, relay = now.allowance(leg, hexes[0])
        limit, under = leg.asked if leg.asked and (limit is None or leg.asked[0] <= limit) else (limit, False)
        if len(hexes) > 1:
            yield from self._spent(leg, *hexes[:2])
        for origin, hex in pairwise(hexes if leg.way is not longest.way else ()):
            if bar := now.bar(longest, origin, hex):
                yield self._fact("shortened", name=bar, places=[(hex,)], limit=limit, leg=leg.name)
                break
        supplied = (hex for hex in hexes[::-1] if now.holds(self._test, hex) and now.has_room(hex))
        met = list(islice(supplied, 3)) if is_own else []
        self.meetings += met
        costs = now.costs_of(leg, unlimited=True)
        cost = (costs.by_hex.item(hexes[-1]) - (0 if leg.about.follows else costs.by_hex.item(hexes[0]))) * costs.unit
        title = leg.name if relay is None else f"{leg.name} from {now.writer.ids[relay]}"
        about: dict[str, Any] = {"places": [(hex,) for hex in met[:1]], "units": [] if relay is None else [relay]}
        variant = "met" if met else None
        yield self._fact("too-far", variant, name=leg.name, leg=title, cost=cost, limit=limit, under=under, **about)

    def _spent(self, leg: Reached, start: int, second: int) -> Iterator[Fact]:
        """If the leg before this one could take this one's first step, only its own limit can have stopped it."""
        now = self._now
        for earlier in now.chart.last_legs.get(leg.starts[0][1], ()):
            if isinstance(earlier, Reached) and not (earlier.about.relays or earlier.way is leg.way):
                ends_here = earlier.points is not None and now.holds(earlier, start) and not now.holds(earlier, second)
                if ends_here and now.may_step(earlier, start, second):
                    yield self._fact("spent", places=[(start,)], limit=earlier.points, leg=earlier.name)

    def _idle_start(self, leg: Area, hexes: list[int], behind: tuple[int, ...]) -> list[Fact]:
        """A relay, or a hex such as a port, that would reach one of these hexes if it had supply itself."""
        now = self._now
        if len(behind) > MOST_RELAYS or not now.chart.special_starts(leg):
            return []
        most = _MOST_STARTS if isinstance(leg, AnyOf) else 2 * MOST_RELAYS
        starts = {start: area for hex in hexes[:7] for start, area in idle_starts(now, leg, hex, most)}
        if not (found := [start for start in starts if start not in behind]):
            return []
        start = found[now.grid.distance(found, hexes[0]).argmin() if isinstance(leg, AnyOf) else 0]
        return [idle_start(now, leg, start).because(self.of(starts[start], start, behind))]

    def _dead_end(self, leg: Reached, hex: int) -> Fact:
        now = self._now
        last = next(now.nearest(now.unlimited_reach(leg), hex), None)
        if last is None:
            return self._fact("no-start", leg.about.origin and "named", leg=leg.name, needs=leg.about.origin)
        beyond = list(now.around(last))
        here, *distances = now.grid.distance([last, *beyond], hex).tolist()
        onward = next((other for other, distance in zip(beyond, distances, strict=True) if distance < here), last)
        bar = now.bar(leg, last, onward)
        label = now.writer.titled((onward,))
        return self._fact("dead-end", bar and "barred", places=[(last,)], leg=leg.name, onward=label, bar=bar)
