"""The obstacles on an approach, as facts."""

from collections.abc import Sequence
from typing import NamedTuple

from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import Holding, Marked
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.chart import is_leg
from fastsupply.explain.deeds import Deed, deed_for, place_of, removed_by
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Approach, Obstacle, easiest
from fastsupply.explain.phrases import Place, Writer
from fastsupply.explain.situation import Situation

MOST_RELAYS = 6  # that one cause goes back through


class _Culprit(NamedTuple):
    """What a fact says, but for its places."""

    kind: str
    variant: str | None = None
    name: str | None = None
    units: tuple[int, ...] = ()


def enemies_behind(now: Situation, obstacle: Obstacle, *, despite_friend: bool = False) -> set[int]:
    """The enemies that close an obstacle's site, or those that would still close it with a combat unit there."""
    if (key := (obstacle.guard, obstacle.site, despite_friend)) not in now.known:
        efforts = {"remove": 99, "place": 1} if despite_friend else {"remove": 1, "place": 99}
        way = easiest(now, obstacle.guard, obstacle.site, efforts | {"marker": 99})
        now.known[key] = removed_by(deed_for(now, each) for each in (way.obstacles if way else ()))
    return now.known[key]


def causes_on(way: Approach, deeds: Sequence[Deed], now: Situation, writer: Writer, hex: int) -> list[Fact]:
    """The facts about an approach to a hex, from the source outward. What lies behind a relay is nested under it."""
    starts = ((leg, start) for leg, start, _ in way.parts if isinstance(leg, Reached) and start != hex)
    relays = [(leg, start, unit) for leg, start in starts if (unit := now.relay_at(leg, start)) is not None]
    relay_of = {(leg, start): unit for leg, start, unit in relays[-MOST_RELAYS:]}
    done, facts = _Done(way, deeds, now), list[Fact]()
    for leg, start, obstacles in way.parts:
        if facts and (leg, start) in relay_of:
            facts = [writer.fact("relay", places=[(start,)], units=[relay_of[leg, start]]).because(facts)]  # type: ignore[index]
        groups: dict[_Culprit, dict[Place, None]] = {}
        for obstacle in obstacles:
            if culprit := done.culprit(obstacle, leg):
                place = (obstacle.site,) if isinstance(obstacle.area, Holding) else place_of(now, obstacle)
                groups.setdefault(culprit, {})[place] = None
        title = leg.name if leg and is_leg(leg) else "supply"
        for (kind, variant, name, units), places in groups.items():
            facts.append(writer.fact(kind, variant, places=places, units=units, name=name, leg=title))
    return facts


class _Done:
    """The deeds of one remedy, and the enemies that stand on its approach."""

    def __init__(self, way: Approach, deeds: Sequence[Deed], now: Situation) -> None:
        self._now, self._deeds, self._removed = now, dict.fromkeys(deeds), removed_by(deeds)
        on_it = (each for each in way.obstacles if each.site == each.hex and isinstance(each.area, Holding))
        self._standing = removed_by(deed_for(now, each) for each in on_it)

    def culprit(self, obstacle: Obstacle, leg: Area | None) -> _Culprit | None:
        """None is an obstacle that the deeds do without, or the zone of an enemy that itself stands in the way."""
        now, area, deed = self._now, obstacle.area, deed_for(self._now, obstacle)
        if isinstance(area, Links):
            done = (each for each in self._deeds if each.place == deed.place and each.kind in ("bring", "unload"))
            return next((_Culprit("no-transport", each.kind, area.name, each.units) for each in done), None)
        if isinstance(area, Marked):
            name = area.name
            if name in now.chart.build.lifts and len(deed.place) == 2 and isinstance(leg, Reached):
                name = now.bar(leg, *place_of(now, obstacle)) or name
            return _Culprit("lack" if obstacle.value else "marker", None, name) if deed in self._deeds else None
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
