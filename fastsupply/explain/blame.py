"""The obstacles on a trail, as facts."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import Holding, Marked
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.chart import is_leg
from fastsupply.explain.deeds import Deed, deed_for, place_of, removed_by
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Obstacle, Trail, trails
from fastsupply.explain.phrases import Place, Writer
from fastsupply.explain.scene import Scene

MOST_RELAYS = 6  # that one cause goes back through


class _Culprit(NamedTuple):
    """What a fact says, but for its places."""

    kind: str
    variant: str | None = None
    name: str | None = None
    units: tuple[int, ...] = ()


def _deeds_at(scene: Scene, obstacle: Obstacle, kind: str, other: str) -> list[Deed]:
    """What would open an obstacle's site, with as few deeds of the `other` kind as possible."""
    ways = trails(scene, obstacle.guard, obstacle.site, {kind: 1, other: 99, "marker": 99})
    return [deed_for(scene, each) for way in ways for each in way.obstacles]


def enemies_behind(scene: Scene, obstacle: Obstacle) -> set[int]:
    """The enemies that close an obstacle's site, whichever deed the search chose to open it."""
    return removed_by([deed_for(scene, obstacle), *_deeds_at(scene, obstacle, "remove", "place")])


def causes_on(trail: Trail, deeds: Sequence[Deed], scene: Scene, writer: Writer, hex: int) -> list[Fact]:
    """The facts about a trail to a hex, from the source outward. What lies behind a relay is nested under it."""
    exits = [(depth, leg, start) for depth, (leg, start) in enumerate(trail.exits) if isinstance(leg, Reached)]
    found = ((depth, start, scene.relay_at(leg, start)) for depth, leg, start in exits if start != hex)
    relays = {depth: (start, unit) for depth, start, unit in found if unit is not None}
    relays = dict(list(relays.items())[:MOST_RELAYS])
    standing = removed_by(deed_for(scene, each) for each in trail.obstacles if each.site == each.hex)
    by_depth = {depth: list(run) for depth, run in groupby(trail.obstacles, lambda each: each.depth)}
    facts: list[Fact] = []
    for depth in sorted({*by_depth, *relays}, reverse=True):
        if facts and depth in relays:
            start, unit = relays[depth]
            facts = [writer.fact("relay", places=[(start,)], units=[unit]).because(facts)]
        leg, groups = trail.exits[depth][0] if depth >= 0 else None, dict[_Culprit, dict[Place, None]]()
        for obstacle in by_depth.get(depth, ()):
            if culprit := _culprit(obstacle, leg, deeds, scene, standing):
                place = (obstacle.site,) if isinstance(obstacle.area, Holding) else place_of(scene, obstacle)
                groups.setdefault(culprit, {})[place] = None
        title = leg.name if leg and is_leg(leg) else "supply"
        for (kind, variant, name, units), places in groups.items():
            facts.append(writer.fact(kind, variant, places=places, units=units, name=name, leg=title))
    return facts


def _culprit(
    obstacle: Obstacle, leg: Area | None, deeds: Sequence[Deed], scene: Scene, standing: set[int]
) -> _Culprit | None:
    """None is an obstacle that the `deeds` do without, or the zone of an enemy that is itself `standing` in the way."""
    area, place, deed = obstacle.area, place_of(scene, obstacle), deed_for(scene, obstacle)
    if isinstance(area, Links):
        done = (each for each in deeds if each.place == place and each.kind in ("bring", "unload"))
        return next((_Culprit("no-transport", each.kind, area.name, each.units) for each in done), None)
    if isinstance(area, Marked):
        name = area.name
        if name in scene.chart.build.lifts and len(place) == 2 and isinstance(leg, Reached):
            name = scene.bar(leg, *place) or name
        return _Culprit("lack" if obstacle.value else "marker", None, name) if deed in deeds else None
    if deed.kind == "remove" and not removed_by(deeds).issuperset(deed.units):
        return None
    if deed.kind == "remove" and obstacle.site == obstacle.hex:
        return _Culprit(
            "enemy", units=tuple(sorted(standing.intersection(scene.units_at(obstacle.hex, scene.enemies))))
        )
    if not (enemies := enemies_behind(scene, obstacle)):
        return _Culprit("no-friend")
    if not (others := tuple(sorted(enemies - standing))):
        return None
    zone = scene.program.zone
    if zone is None or not (scene.holds(zone, obstacle.site) or scene.units_at(obstacle.site, scene.enemies)):
        return _Culprit("enemy", units=others)
    instead = _deeds_at(scene, obstacle, "place", "remove")
    return _Culprit("zone", "cancelled" if removed_by(instead).isdisjoint(others) else None, units=others)
