"""Deeds that together put a unit back in supply. Each set is checked by solving again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastsupply.engine.program import Area
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.blame import causes_on, enemies_behind
from fastsupply.explain.deeds import Deed, Trials, deed_for, distinct, removed_by
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Approach, easiest, relay_hexes
from fastsupply.explain.phrases import ONE_DEED, Efforts, Phrases, Writer
from fastsupply.explain.situation import Situation

_KEYS = {"bring": "transport", "unload": "transport"}  # of `Efforts`, where they differ from a deed's kind
_MORE_DEEDS = 2  # than the first remedy has, that another may have
_MOST_ROUNDS = 3  # of searching, where a test needs several legs at once
_MOST_PRUNED = 12  # deeds of one remedy, each of which is tried without
_SHORT = 6  # deeds; a longer remedy is not worth pruning, or matching with others
_MOST_TRIES = 3  # hexes for a move
_RELAY_HEXES, _MOST_RELAYS = 256, 24  # that are considered for a relay's move
_SMALL_SEARCH = 1 << 15  # labels


class Remedy(NamedTuple):
    deeds: list[Deed]
    causes: list[Fact]


def _easiest(now: Situation, test: Area, hex: int, efforts: Efforts, options: dict[str, int]) -> Approach | None:
    if (shared := now.stand_in(test, hex)) == hex:
        return easiest(now, test, hex, efforts, **options)
    if (key := (test, shared, *efforts.items(), *options.items())) not in now.known:
        now.known[key] = easiest(now, test, shared, efforts, **options)
    return now.known[key]


def _deeds_on(way: Approach, now: Situation) -> Iterator[Deed]:
    """The search may have cancelled the zone of an enemy that it went on to remove. Such deeds are left out."""
    deeds = [deed_for(now, each) for each in way.obstacles]
    removed = removed_by(deeds)
    for obstacle, deed in zip(way.obstacles, deeds, strict=True):
        enemies = enemies_behind(now, obstacle) if removed and deed.kind == "place" else None
        if not (enemies and enemies <= removed):
            yield deed


def _keys_of(found: list[Remedy]) -> list[str]:
    return [deed.name or _KEYS.get(deed.kind, deed.kind) for remedy in found for deed in remedy.deeds]


class Remedies:
    """For one unit, whose `test` fails where it stands."""

    def __init__(self, now: Situation, trials: Trials, phrases: Phrases, writer: Writer, unit: int, test: Area) -> None:
        self._now, self._trials, self._efforts, self._writer = now, trials, phrases.efforts, writer
        self._shortest = phrases.shortest_first
        self._unit, self._hex, self._test = unit, now.stations.item(unit), test

    def _works(self, deeds: Sequence[Deed]) -> bool:
        return self._trials.are_possible(deeds) and self._trials.supplied(deeds).item(self._unit)

    def openings(self) -> list[Remedy]:
        """Ways to bring supply to where the unit stands: one for each table of efforts, and one by other means."""
        found: list[Remedy] = []
        for efforts in self._tables(found):
            if found and len(found[0].deeds) > 4 * _SHORT and not self._shortest:
                break
            most = {"most_effort": (len(found[0].deeds) + _MORE_DEEDS + 1) * ONE_DEED - 4} if found else {}
            remedy = self._opening(efforts, found, **most)
            if remedy and not any(set(other.deeds) <= set(remedy.deeds) for other in found):
                found.append(remedy)
        return found

    def _tables(self, found: list[Remedy]) -> Iterator[Efforts]:
        """The game's tables, and then one that bars every kind of deed that has been used."""
        yield self._efforts[0]
        yield from (self._later(efforts, found) for efforts in self._efforts[1:])
        if len(found) == 1 and len(found[0].deeds) <= _SHORT:
            yield {**self._efforts[-1], **dict.fromkeys(_keys_of(found), -1)}

    def _later(self, efforts: Efforts, found: list[Remedy]) -> Efforts:
        """A later table allows at least the kinds of deed that the first has needed."""
        return {**efforts, **{key: ONE_DEED for key in _keys_of(found) if efforts.get(key, 0) < 0}}

    def _opening(self, efforts: Efforts, known: Sequence[Remedy], **options: int) -> Remedy | None:
        """If a test needs several legs that fail, each round of searching opens one more of them."""
        now, deeds, hex, rounds = self._now, list[Deed](), self._hex, list[tuple[Approach, Situation]]()
        for _ in range(_MOST_ROUNDS):
            if not (way := _easiest(now, self._test, hex, efforts, options)):
                return None
            rounds.append((way, now))
            deeds = distinct([*deeds, *_deeds_on(way, now)])
            if options.pop("walker", None) is not None:
                hex = way.parts[-2][1]
                deeds.append(Deed("move", (hex,), (self._unit,)))
            if not self._trials.are_possible(deeds) or any(deeds == other.deeds for other in known):
                return None
            if self._works(deeds):
                deeds = self._pruned(deeds) if hex == self._hex else deeds
                causes = (causes_on(each, deeds, where, self._writer, hex) for each, where in rounds)
                return Remedy(deeds, [fact for facts in causes for fact in facts])
            now = self._trials.situation_after(deeds)
        return None

    def _pruned(self, deeds: list[Deed]) -> list[Deed]:
        """One removal may make another needless. A river may need no new transport, and only one of its banks."""
        by_river = any(deed.kind == "bring" for deed in deeds)
        doubtful = [deed for deed in deeds if by_river or deed.kind == "remove"]
        if not by_river and len(deeds) > _SHORT:
            return deeds
        for deed in sorted(doubtful, key=lambda deed: deed.kind != "bring")[:_MOST_PRUNED]:
            rest = [each for each in deeds if each != deed]
            unloadings = ([*rest, Deed("unload", deed.place, (unit,))] for unit in self._loaded(deed))
            deeds = next(filter(self._works, [rest, *unloadings] if rest else unloadings), deeds)
        return deeds

    def _loaded(self, deed: Deed) -> list[int]:
        """The nearest transports that might do a new one's work, if they were unloaded."""
        now = self._now
        if deed.kind != "bring" or (idle := now.chart.links[0].idle) is None:
            return []
        units = np.flatnonzero((idle >= 0) & (now.stations >= 0) & now.program.land.take(now.stations))
        return units[now.grid.distance(now.stations[units], deed.place[0]).argsort()[:_MOST_PRUNED]].tolist()

    def walks(self) -> list[Remedy]:
        """For a unit that is both blocked and too far away: the obstacles, and how far it must come to meet supply.

        Where the shortest remedy comes first, there may be a second, with fewer deeds and a longer walk.
        """
        chart, efforts = self._now.chart, self._efforts[0]
        legs = [
            leg for leg in chart.last_legs.get(self._test, ()) if isinstance(leg, Reached) and leg.bound is not None
        ]
        for walker in map(chart.passages.index, legs[::-1][:2]):
            if first := self._walk(efforts, walker, efforts["remove"] * 3 // 5):
                second = self._walk(self._later(self._efforts[-1], [first]), walker, 0) if self._shortest else None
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
        now = self._now
        if not len(now.relays) or not len(found := relay_hexes(now, self._test, self._hex, _RELAY_HEXES)):
            return None
        nearest = now.grid.distance(now.stations[now.relays], self._hex).argsort(kind="stable")[:_MOST_RELAYS]
        units, (nodes, hexes) = now.relays[nearest], found.T
        kinds, kind_of = np.unique(nodes, return_inverse=True)
        fits = np.array([now.chart.nodes[node].units[units] & (units != self._unit) for node in kinds])[kind_of]  # type: ignore[union-attr]
        ends, movers = np.nonzero(fits)
        shortest = now.grid.distance(now.stations[units[movers]], hexes[ends]).argsort(kind="stable")
        moves = ((hexes.item(ends[at]), units.item(movers[at])) for at in shortest)
        tried = ([Deed("move", (hex,), (unit,))] for hex, unit in moves if now.has_room(hex))
        for deeds in islice(tried, _MOST_TRIES):
            if self._works(deeds) and self._trials.supplied(deeds)[supplied].all():
                return Remedy(deeds, [])
        return None
