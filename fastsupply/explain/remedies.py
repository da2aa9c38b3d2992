"""Deeds that together put a unit back in supply. Each set is checked by solving again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import Holding
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.blame import causes_on, enemies_behind
from fastsupply.explain.deeds import Deed, Trials, deed_for, distinct, removed_by
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Trail, trails
from fastsupply.explain.phrases import ONE_DEED, Efforts, Phrases, Writer
from fastsupply.explain.scene import Scene

_KEYS = {"bring": "transport", "unload": "transport"}  # of `Efforts`, where they differ from a deed's kind
_MORE_DEEDS = 2  # than the first remedy has, that another may have
_MOST_ROUNDS = 3  # of searching, where a test needs several legs at once
_MOST_PRUNED = 12  # deeds of one remedy, each of which is tried without
_MOST_TRIES = 3  # hexes for a move
_RELAY_HEXES = 256
_SMALL_SEARCH = 1 << 15  # labels


class Remedy(NamedTuple):
    deeds: list[Deed]
    causes: list[Fact]


def _deeds_on(trail: Trail, scene: Scene) -> Iterator[Deed]:
    """The search may have cancelled the zone of an enemy that it went on to remove. Such deeds are left out."""
    deeds = [deed_for(scene, each) for each in trail.obstacles]
    removed = removed_by(deeds)
    for obstacle, deed in zip(trail.obstacles, deeds, strict=True):
        enemies = enemies_behind(scene, obstacle) if removed and deed.kind == "place" else None
        if not (enemies and enemies <= removed):
            yield deed


class Remedies:
    """For one unit, whose `test` fails where it stands."""

    def __init__(self, scene: Scene, trials: Trials, phrases: Phrases, writer: Writer, unit: int, test: Area) -> None:
        self._scene, self._trials, self._efforts, self._writer = scene, trials, phrases.efforts, writer
        self._unit, self._hex, self._test = unit, scene.stations.item(unit), test

    def _works(self, deeds: Sequence[Deed]) -> bool:
        return self._trials.are_possible(deeds) and self._trials.supplied(deeds).item(self._unit)

    def openings(self) -> list[Remedy]:
        """Ways to bring supply to where the unit stands: one for each table of efforts, and one by other means."""
        found: list[Remedy] = []
        for efforts in self._tables(found):
            most = {"most_effort": (len(found[0].deeds) + _MORE_DEEDS + 1) * ONE_DEED - 4} if found else {}
            remedy = self._opening(efforts, found, **most)
            if remedy and not any(set(other.deeds) <= set(remedy.deeds) for other in found):
                found.append(remedy)
        return found

    def _tables(self, found: list[Remedy]) -> Iterator[Efforts]:
        """The tables after the first allow at least the kinds of deed that it has needed. The last allows only others."""
        yield self._efforts[0]
        used = {deed.name or _KEYS.get(deed.kind, deed.kind) for remedy in found for deed in remedy.deeds}
        for efforts in self._efforts[1:]:
            yield {**efforts, **{key: ONE_DEED for key in used if efforts.get(key, 0) < 0}}
        if len(found) == 1:
            yield {**self._efforts[-1], **dict.fromkeys(used, -1)}

    def _opening(self, efforts: Efforts, known: Sequence[Remedy], **options: int) -> Remedy | None:
        """If a test needs several legs that fail, each round of searching opens one more of them."""
        scene, deeds, hex, rounds = self._scene, list[Deed](), self._hex, list[tuple[Trail, Scene]]()
        for _ in range(_MOST_ROUNDS):
            if not (found := trails(scene, self._test, hex, efforts, **options)):
                return None
            rounds.append((found[0], scene))
            deeds = distinct([*deeds, *_deeds_on(found[0], scene)])
            if options.pop("walker", None) is not None:
                hex = found[0].exits[0][1]
                deeds.append(Deed("move", (hex,), (self._unit,)))
            if not self._trials.are_possible(deeds) or any(deeds == other.deeds for other in known):
                return None
            if self._works(deeds):
                deeds = self._pruned(deeds) if hex == self._hex else deeds
                causes = (causes_on(trail, deeds, where, self._writer, hex) for trail, where in rounds)
                return Remedy(deeds, [fact for facts in causes for fact in facts])
            scene = self._trials.scene_after(deeds)
        return None

    def _pruned(self, deeds: list[Deed]) -> list[Deed]:
        """One removal may make another needless. A river may need no new transport, and only one of its banks."""
        by_river = any(deed.kind == "bring" for deed in deeds)
        doubtful = [deed for deed in deeds if by_river or deed.kind == "remove"]
        for deed in sorted(doubtful, key=lambda deed: deed.kind != "bring")[:_MOST_PRUNED]:
            rest = [each for each in deeds if each != deed]
            unloadings = ([*rest, Deed("unload", deed.place, (unit,))] for unit in self._loaded(deed))
            deeds = next(filter(self._works, [rest, *unloadings] if rest else unloadings), deeds)
        return deeds

    def _loaded(self, deed: Deed) -> list[int]:
        """The nearest transports that might do a new one's work, if they were unloaded."""
        scene = self._scene
        if deed.kind != "bring" or (idle := scene.chart.links[0].idle) is None:
            return []
        units = np.flatnonzero((idle >= 0) & (scene.stations >= 0) & scene.program.land.take(scene.stations))
        return units[scene.grid.distance(scene.stations[units], deed.place[0]).argsort()[:_MOST_PRUNED]].tolist()

    def walks(self, *, shortest: bool) -> list[Remedy]:
        """For a unit that is both blocked and too far away: the obstacles, and how far it must come to meet supply.

        With `shortest`, there may be a second, which has fewer deeds however far the unit must come.
        """
        chart, efforts = self._scene.chart, self._efforts[0]
        legs = [
            leg for leg in chart.last_legs.get(self._test, ()) if isinstance(leg, Reached) and leg.bound is not None
        ]
        for walker in map(chart.passages.index, legs[::-1][:2]):
            if first := self._walk(efforts, walker, efforts["remove"] * 3 // 5):
                second = self._walk(list(self._tables([first]))[-2], walker, 0) if shortest else None
                return [first, second] if second and len(second.deeds) < len(first.deeds) else [first]
        return []

    def _walk(self, efforts: Efforts, walker: int, toll: int) -> Remedy | None:
        """If the search for a line to meet is too large, the unit must walk to where supply is already."""
        walk = {"walker": walker, "toll": toll}
        remedy = self._opening(efforts, [], room=_SMALL_SEARCH, **walk) or self._opening(
            efforts, [], only_walks=1, **walk
        )
        if not (remedy and remedy.causes):
            return None
        place = next(deed.place for deed in remedy.deeds if deed.kind == "move")
        return remedy._replace(causes=[*remedy.causes, self._writer.fact("still-too-far", places=[place])])

    def own_move(self, hexes: Iterable[int]) -> Remedy | None:
        """A move to the first of these hexes that will do. A unit may change the supply lines by moving."""
        moves = ([Deed("move", (hex,), (self._unit,))] for hex in hexes)
        return next((Remedy(deeds, []) for deeds in filter(self._works, islice(moves, _MOST_TRIES))), None)

    def relay_move(self, supplied: np.ndarray) -> Remedy | None:
        """The shortest move of another unit that supplies this one, and cuts off none of those `supplied` now."""
        scene, hexes = self._scene, dict[Holding, list[int]]()
        for trail in trails(scene, self._test, self._hex, {"move": 1}, most=_RELAY_HEXES, most_effort=1):
            for area, hex, *_ in trail.obstacles:
                if isinstance(area, Holding):
                    hexes.setdefault(area, []).append(hex)
        moves: list[tuple[int, int, int]] = []
        for holding, ends in hexes.items():
            units = np.flatnonzero(holding.units[:-2] & (scene.stations >= 0))
            if len(units := units[units != self._unit]):
                distances = scene.grid.distance(scene.stations[units, None], ends)
                moves += zip(
                    distances.min(axis=0).tolist(), ends, units[distances.argmin(axis=0)].tolist(), strict=True
                )
        tried = ([Deed("move", (hex,), (unit,))] for _, hex, unit in sorted(moves) if scene.has_room(hex))
        for deeds in islice(tried, _MOST_TRIES):
            if self._works(deeds) and self._trials.supplied(deeds)[supplied].all():
                return Remedy(deeds, [])
        return None
