"""Why a test fails as things stand: what is too far, which relay is cut off, and where a leg ends."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import And, AnyOf, Described, Or, Sources, Unknown, in_order
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.blame import MOST_RELAYS
from fastsupply.explain.chart import is_leg
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import idle_starts
from fastsupply.explain.phrases import Writer
from fastsupply.explain.situation import Situation
from fastsupply.wording import enumerated, in_figures

_MOST_QUESTIONS = 300  # about a leg and a hex
_MOST_NEAR = 400  # hexes round a unit that a `near` is judged by
_MOST_STARTS = 256


class _Overrun(NamedTuple):
    """The cheapest path on a leg without its limit. `cost` and `bound` are in units of the leg's way."""

    leg: Reached
    hexes: list[int]
    cost: int
    bound: int


class Shortfalls:
    """For one unit, whose `test` fails. Dead ends are left out if its obstacles are `known`.

    `meetings` collects the hexes in supply that it could move to along its paths, nearest first on each.
    """

    def __init__(self, now: Situation, writer: Writer, test: Area, *, known: bool) -> None:
        self._now, self._chart, self._fact = now, now.chart, writer.fact
        self._ids, self._test, self._known = writer.ids, test, known
        self._asked: set[tuple[Area, int]] = set()
        self.meetings: list[int] = []

    def of(self, area: Area, hex: int, behind: tuple[int, ...] = ()) -> list[Fact]:
        """`behind` are the hexes that wait on this one."""
        facts, legs = list[Fact](), dict[str, list[tuple[Area, list[int]]]]()
        for part, hexes in self._failing(area, [hex]):
            if not (is_leg(part) or isinstance(part, AnyOf)):
                facts.append(self._denial(part, hexes[0]))
            elif (part, hex) not in self._asked and len(self._asked) < _MOST_QUESTIONS:
                self._asked.add((part, hex))
                legs.setdefault(part.name, []).append((part, hexes))
        facts += [fact for twins in legs.values() for fact in self._of_legs(twins, hex, behind)]
        return [fact for fact in facts if fact.kind != "no-start"] or facts

    def _failing(self, area: Area, hexes: list[int]) -> Iterator[tuple[Area, list[int]]]:
        """The legs and named tests that hold in none of some hexes. It would do if they held in any one."""
        now, chart = self._now, self._chart
        if isinstance(area, Sources) or any(now.holds(area, hex) for hex in hexes):
            return
        has_legs = bool(chart.last_legs.get(area))
        is_quoted = isinstance(area, Described) and (area.whole or not has_legs)
        if is_quoted or is_leg(area) or (has_legs and isinstance(area, AnyOf)):
            yield area, hexes
        elif isinstance(area, Reached):
            yield from self._failing(area.starts[0][1], self._near(area, hexes))
        elif isinstance(area, And):
            parts = chart.parts(area)
            for part in (part for part in parts if part not in chart.last_legs):
                if fitting := [hex for hex in hexes if now.holds(part, hex)]:
                    hexes = fitting
                elif not isinstance(part, Described):  # it picks another branch of an `if`, or another relay
                    return
            for part in parts:
                yield from self._failing(part, hexes)
        elif isinstance(area, Or | Described | Unknown):
            for part in [area.value] if isinstance(area, Unknown) else chart.parts(area):
                yield from self._failing(part, hexes)

    def _near(self, near: Reached, hexes: list[int]) -> list[int]:
        """The hexes from which a `near` reaches any of these, nearest first."""
        now, found, ring = self._now, dict.fromkeys(hexes), hexes
        for _ in range(near.bound or 0):
            steps = ((origin, hex) for hex in ring for origin in now.around(hex) if origin not in found)
            ring = list(dict.fromkeys(origin for origin, hex in steps if now.may_step(near, origin, hex)))
            found |= dict.fromkeys(ring)
            if not ring or len(found) > _MOST_NEAR:
                break
        return list(found)

    def _denial(self, area: Area, hex: int) -> Fact:
        if isinstance(area, Reached):
            distance = self._now.costs_of(area, unlimited=True).points_at(hex)
            if distance is not None:
                return self._fact("too-far", "near", name=area.about.origin, cost=distance, limit=area.points)
            return self._fact("fails", name=f"near({area.about.origin})", places=[(hex,)])
        legs = {leg.name: leg for leg in in_order([area]) if isinstance(leg, Reached) and is_leg(leg)}
        named = {name: leg for name, leg in legs.items() if f"cost({name})" in area.name}
        costs = {name: self._now.costs_of(leg).points_at(hex) for name, leg in named.items()}
        words = [
            f"{name} does not reach" if cost is None else f"{name} costs {in_figures(cost)}"
            for name, cost in costs.items()
        ]
        return self._fact("fails", "costs" if words else None, name=area.name, places=[(hex,)], costs=enumerated(words))

    def _of_legs(self, twins: list[tuple[Area, list[int]]], hex: int, behind: tuple[int, ...]) -> list[Fact]:
        """Legs with one name are one leg of the rules, whose limit depends on the way that it takes."""
        legs = [(leg, hexes) for leg, hexes in twins if isinstance(leg, Reached)]
        facts = []
        if overruns := [overrun for leg, hexes in legs if (overrun := self._overrun(leg, hexes))]:
            longest = max((leg for leg, _ in legs), key=lambda leg: leg.bound or 0)
            facts = list(self._too_far(overruns, longest, is_own=not behind))
        facts += self._idle_start(*twins[0], (*behind, hex))
        return facts if facts or self._known or not legs else [self._dead_end(legs[-1][0], hex)]

    def _overrun(self, leg: Reached, hexes: list[int]) -> _Overrun | None:
        if leg.bound is None:
            return None
        costs = self._now.costs_of(leg, unlimited=True)
        cost, end = min(((cost, hex) for hex in hexes if (cost := costs.by_hex.item(hex)) >= 0), default=(0, -1))
        return _Overrun(leg, costs.hexes_to(end), cost, leg.bound) if end >= 0 else None

    def _too_far(self, overruns: list[_Overrun], longest: Reached, *, is_own: bool) -> Iterator[Fact]:
        """`longest` is the twin with the highest limit. Terrain is blamed if that limit would have been enough."""
        now, full = self._now, longest.bound or 0
        leg, hexes, *_ = min(overruns, key=lambda each: (each.cost > full, each.cost - each.bound, -each.bound))
        limit, relay = now.allowance(leg, hexes[0])
        limit, under = leg.asked if leg.asked and (limit is None or leg.asked[0] <= limit) else (limit, False)
        if len(hexes) > 1:
            yield from self._spent(leg, *hexes[:2])
        for origin, hex in pairwise(hexes if leg.way is not longest.way else ()):
            if bar := now.bar(longest, origin, hex):
                yield self._fact("shortened", name=bar, places=[(hex,)], limit=limit, leg=leg.name)
                break
        met = []
        if is_own:
            met = list(islice((hex for hex in hexes[::-1] if now.holds(self._test, hex) and now.has_room(hex)), 3))
            self.meetings += met
        costs = now.costs_of(leg, unlimited=True)
        yield self._fact(
            "too-far",
            "met" if met else "unmet",
            name=leg.name,
            places=[(hex,) for hex in met[:1]],
            units=[] if relay is None else [relay],
            cost=(costs.by_hex.item(hexes[-1]) - costs.by_hex.item(hexes[0])) * costs.unit,
            limit=limit,
            under=under,
            leg=leg.name if relay is None else f"{leg.name} from {self._ids[relay]}",
        )

    def _spent(self, leg: Reached, start: int, second: int) -> Iterator[Fact]:
        """If the leg before this one could take its first step, only that leg's own limit can have stopped it."""
        for earlier in self._chart.last_legs.get(leg.starts[0][1], ()):
            if (
                not isinstance(earlier, Reached)
                or earlier.points is None
                or earlier.about.relays
                or earlier.way is leg.way
            ):
                continue
            is_last = self._now.holds(earlier, start) and not self._now.holds(earlier, second)
            if is_last and self._now.may_step(earlier, start, second):
                yield self._fact("spent", places=[(start,)], limit=earlier.points, leg=earlier.name)

    def _idle_start(self, leg: Area, hexes: list[int], behind: tuple[int, ...]) -> list[Fact]:
        """A relay, or a hex such as a port, that would reach one of these hexes if it had supply itself."""
        now = self._now
        if len(behind) > MOST_RELAYS or not self._chart.has_relays(leg):
            return []
        most = _MOST_STARTS if isinstance(leg, AnyOf) else 2 * MOST_RELAYS
        starts = {
            start: area for hex in hexes[:7] for start, area in idle_starts(now, leg, hex, most) if start not in behind
        }
        if not starts:
            return []
        start, relay = next(iter(starts)), None
        if isinstance(leg, Reached):
            relay = now.relay_at(leg, start)
        else:
            start = list(starts)[now.grid.distance(list(starts), hexes[0]).argmin()]
        variant, units = ("hex", []) if relay is None else (None, [relay])
        fact = self._fact("relay", variant, places=[(start,)], units=units, leg=leg.name or "supply")
        return [fact.because(self.of(starts[start], start, behind))]

    def _dead_end(self, leg: Reached, hex: int) -> Fact:
        now = self._now
        last = next(now.nearest(now.unlimited_reach(leg), hex), None)
        if last is None:
            return self._fact(
                "no-start", leg.about.origin and "named", name=leg.name, leg=leg.name, needs=leg.about.origin
            )
        beyond = list(now.around(last))
        distances = now.grid.distance([last, *beyond], hex).tolist()
        onward = [other for other, distance in zip(beyond, distances[1:], strict=True) if distance < distances[0]]
        bar = now.bar(leg, last, onward[0]) if onward else None
        return self._fact("dead-end", bar and "barred", name=leg.name, places=[(last,)], leg=leg.name, bar=bar)
