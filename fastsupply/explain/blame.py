"""The obstacles on a route, as facts."""

from collections.abc import Sequence
from typing import NamedTuple

from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import AnyOf, Holding, Marked
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.chart import is_leg
from fastsupply.explain.deeds import Deed, deed_for, place_of, removed_by
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Obstacle, Route, easiest, obstacles_on
from fastsupply.explain.phrases import Place
from fastsupply.explain.situation import Situation

MOST_RELAYS = 6  # the deepest that causes are nested


class _Culprit(NamedTuple):
    """All of a fact but its places. Obstacles with the same culprit make one fact."""

    kind: str
    variant: str | None = None
    name: str | None = None
    units: tuple[int, ...] = ()


def enemies_behind(now: Situation, obstacle: Obstacle, *, despite_friend: bool = False) -> set[int]:
    """The enemies that close an obstacle's site, or those that would still close it with a combat unit there."""
    if (key := (obstacle.guard, obstacle.site, despite_friend)) not in now.known:
        efforts = {"remove": 99, "place": 1} if despite_friend else {"remove": 1, "place": 99}
        route = easiest(now, obstacle.guard, obstacle.site, efforts | {"marker": 99})
        now.known[key] = removed_by(deed_for(now, each) for each in obstacles_on(route or []))
    return now.known[key]


def idle_start(now: Situation, passage: Area, start: int) -> Fact:
    """The fact that a passage could start at a relay, or in a hex such as a port, which is itself cut off."""
    if isinstance(passage, Reached) and (relay := now.relay_at(passage, start)) is not None:
        return now.writer.fact("relay", places=[(start,)], units=[relay], name=passage.name or None)
    return now.writer.fact("relay", "hex", places=[(start,)], leg=passage.name or "supply")


def _is_relayed(now: Situation, passage: Area | None, start: int) -> bool:
    if isinstance(passage, Reached) and now.relay_at(passage, start) is not None:
        return True
    starts = now.chart.special_starts(passage) if passage and (is_leg(passage) or isinstance(passage, AnyOf)) else []
    needs = ([part for part in now.chart.parts(area) if part not in now.chart.last_legs] for area in starts)
    return any(all(now.holds(part, start) for part in parts) for parts in needs)


def causes_on(now: Situation, route: Route, deeds: Sequence[Deed], hex: int) -> list[Fact]:
    """The facts about a route to a hex, from the source outward. What lies behind a relay is nested under it."""
    relayed = [at for at, (leg, start, _) in enumerate(route) if at and start != hex and _is_relayed(now, leg, start)]
    blame = _Blame(now, route, deeds)
    facts: list[Fact] = []
    for at, (leg, start, obstacles) in enumerate(route):
        if facts and leg and at in relayed[-MOST_RELAYS:]:
            facts = [idle_start(now, leg, start).because(facts)]
        groups: dict[_Culprit, dict[Place, None]] = {}
        for obstacle in obstacles:
            if culprit := blame.culprit(obstacle, leg):
                place = (obstacle.site,) if isinstance(obstacle.area, Holding) else place_of(now, obstacle)
                groups.setdefault(culprit, {})[place] = None
        title = leg.name if leg and is_leg(leg) else "supply"
        for (kind, variant, name, units), places in groups.items():
            facts.append(now.writer.fact(kind, variant, places=places, units=units, name=name, leg=title))
    return facts


class _Blame:
    """Says who or what is behind each obstacle of a route, given the deeds that would open it."""

    def __init__(self, now: Situation, route: Route, deeds: Sequence[Deed]) -> None:
        self._now = now
        self._deeds = dict.fromkeys(deeds)
        self._removed = removed_by(deeds)
        on_it = (each for each in obstacles_on(route) if each.site == each.hex and isinstance(each.area, Holding))
        self._standing = removed_by(deed_for(now, each) for each in on_it)  # the enemies on the route itself

    def culprit(self, obstacle: Obstacle, leg: Area | None) -> _Culprit | None:
        """It is None if no deed lifts the obstacle, or if that is the zone of an enemy who stands on the route."""
        now = self._now
        area = obstacle.area
        deed = deed_for(now, obstacle)
        if isinstance(area, Links):
            done = (each for each in self._deeds if each.place == deed.place and each.kind in ("bring", "unload"))
            return next((_Culprit("no-transport", each.kind, area.name, each.units) for each in done), None)
        if isinstance(area, Marked):
            name = area.name
            if name in now.chart.build.lifts and len(deed.place) == 2 and isinstance(leg, Reached):
                name = now.bar(leg, *place_of(now, obstacle)) or name
            return _Culprit("lack" if obstacle.value else "marker", name, name) if deed in self._deeds else None
        if not self._removed.issuperset(deed.units):
            return None
        occupiers = now.units_at(obstacle.site, now.enemies)
        if deed.units and obstacle.site == obstacle.hex:
            return _Culprit("enemy", units=tuple(unit for unit in occupiers if unit in self._standing))
        if not (enemies := enemies_behind(now, obstacle).union(deed.units)):
            return _Culprit("no-friend")
        if not (others := tuple(sorted(enemies - self._standing))):
            return None
        if now.program.zone is None or not (occupiers or now.holds(now.program.zone, obstacle.site)):
            return _Culprit("enemy", units=others)
        is_cancelled = enemies_behind(now, obstacle, despite_friend=True).isdisjoint(others)
        return _Culprit("zone", "cancelled" if is_cancelled else None, units=others)
