"""Deeds that together put a unit back in supply. Each set is checked by solving again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastsupply.engine.program import Area
from fastsupply.engine.program.legs import Reached
from fastsupply.explain.blame import causes_on, enemies_behind
from fastsupply.explain.deeds import Deed, Trials, deed_for, distinct, removed_by
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import SMALL_SEARCH, Route, easiest, obstacles_on, relay_moves
from fastsupply.explain.phrases import ONE_DEED, Efforts, Phrases
from fastsupply.explain.situation import Situation

_KEYS = {"bring": "transport", "unload": "transport"}  # the keys of `Efforts` that differ from a deed's kind
_MORE_DEEDS = 2  # a later remedy may be this much longer than the first
_MOST_ROUNDS = 3  # searches for one remedy, where a test needs several legs at once
_MOST_PRUNED = 12  # at most this many of a remedy's deeds are checked for being needless
_SHORT = 6  # a remedy with more deeds is not pruned, and gets no alternative by other means
_MOST_TRIES = 3  # hexes that are tried for a move
_MOST_RELAYS = 24  # only the nearest relays may be moved
_RELAY_HEXES = 256  # hexes that are considered for them


class Opening(NamedTuple):
    """The deeds of a remedy, and the facts about the blocked route that led to it."""

    deeds: list[Deed]
    causes: list[Fact]


def _shared_route(now: Situation, test: Area, hex: int, efforts: Efforts, options: dict[str, int]) -> Route | None:
    if (shared := now.stand_in(test, hex)) == hex:
        return easiest(now, test, hex, efforts, **options)
    if (key := (test, shared, *efforts.items(), *options.items())) not in now.known:
        now.known[key] = easiest(now, test, shared, efforts, **options)
    return now.known[key]


def _deeds_on(now: Situation, route: Route) -> Iterator[Deed]:
    """The search may have cancelled the zone of an enemy that it went on to remove. Such deeds are left out."""
    obstacles = obstacles_on(route)
    deeds = [deed_for(now, each) for each in obstacles]
    removed = removed_by(deeds)
    for obstacle, deed in zip(obstacles, deeds, strict=True):
        enemies = enemies_behind(now, obstacle) if removed and deed.kind == "place" else None
        if not (enemies and enemies <= removed):
            yield deed


def _effort_keys(found: Iterable[Opening]) -> list[str]:
    deeds = [deed for opening in found for deed in opening.deeds]
    return [f"marker:{deed.name}" if deed.name else _KEYS.get(deed.kind, deed.kind) for deed in deeds]


def _allowing(efforts: Efforts, found: Iterable[Opening]) -> Efforts:
    """A table that also allows every kind of deed that has proved necessary."""
    return {**efforts, **{key: ONE_DEED for key in _effort_keys(found) if efforts.get(key, 0) < 0}}


@dataclass
class Remedies:
    """The remedies for one unit, whose `test` fails in the `hex` where it stands."""

    now: Situation
    trials: Trials
    phrases: Phrases
    unit: int
    hex: int
    test: Area

    def _works(self, deeds: Sequence[Deed]) -> bool:
        return self.trials.are_possible(deeds) and self.trials.supplied(deeds).item(self.unit)

    def openings(self) -> list[Opening]:
        """Ways to bring supply to where the unit stands: one for each table of efforts, and one by other means."""
        found: list[Opening] = []
        for efforts in self._tables(found):
            if found and len(found[0].deeds) > 4 * _SHORT and not self.phrases.shortest_first:
                break
            most = {"most_effort": (len(found[0].deeds) + _MORE_DEEDS + 1) * ONE_DEED - 4} if found else {}
            opening = self._opening(efforts, found, **most)
            if opening and not any(set(other.deeds) <= set(opening.deeds) for other in found):
                found.append(opening)
        return found

    def _tables(self, found: list[Opening]) -> Iterator[Efforts]:
        """The game's tables, and then one that bars every kind of deed in `found`, which grows meanwhile."""
        yield from (_allowing(efforts, found) for efforts in self.phrases.efforts)
        if len(found) == 1 and len(found[0].deeds) <= _SHORT:
            yield {**self.phrases.efforts[-1], **dict.fromkeys(_effort_keys(found), -1)}

    def _opening(self, efforts: Efforts, known: Sequence[Opening], **options: int) -> Opening | None:
        """If a test needs several legs that fail, each round of searching opens one more of them."""
        now = self.now
        hex = self.hex
        deeds: list[Deed] = []
        rounds: list[tuple[Situation, Route]] = []
        while len(rounds) < _MOST_ROUNDS and (route := _shared_route(now, self.test, hex, efforts, options)):
            rounds.append((now, route))
            deeds = distinct([*deeds, *_deeds_on(now, route)])
            choices = [deeds]
            if options.pop("walker", None) is not None:
                # The last passage is the unit's own walk. What is in its way is named, but may stay.
                hex = route[-2].start
                deeds.append(Deed("move", (hex,), (self.unit,)))
                choices.insert(0, [*distinct(_deeds_on(now, route[:-2])), deeds[-1]])
            if not self.trials.are_possible(deeds) or any(deeds == other.deeds for other in known):
                break
            if enough := next(filter(self._works, choices), None):
                if hex == self.hex:
                    enough = deeds = self._pruned(deeds)
                return Opening(enough, [fact for each in rounds for fact in causes_on(*each, deeds, hex)])
            now = self.trials.situation_after(deeds)
        return None

    def _pruned(self, deeds: list[Deed]) -> list[Deed]:
        """One removal may make another needless. A river may need no new transport, and only one of its banks."""
        by_river = any(deed.kind == "bring" for deed in deeds)
        if not by_river and len(deeds) > _SHORT:
            return deeds
        doubtful = [deed for deed in deeds if by_river or deed.kind == "remove"]
        for deed in sorted(doubtful, key=lambda deed: deed.kind != "bring")[:_MOST_PRUNED]:
            rest = [each for each in deeds if each != deed]
            unloadings = ([*rest, Deed("unload", deed.place, (unit,))] for unit in self._loaded(deed))
            deeds = next(filter(self._works, [rest, *unloadings] if rest else unloadings), deeds)
        return deeds

    def _loaded(self, deed: Deed) -> list[int]:
        """The nearest transports that might do a new one's work, if they were unloaded."""
        now = self.now
        if deed.kind != "bring" or (idle := now.chart.links[0].idle) is None:
            return []
        units = np.flatnonzero((idle >= 0) & (now.stations >= 0) & now.program.land.take(now.stations))
        return units[now.grid.distance(now.stations[units], deed.place[0]).argsort()[:_MOST_PRUNED]].tolist()

    def walks(self) -> list[Opening]:
        """For a unit that is both blocked and too far away: the obstacles, and how far it must come to meet supply.

        If the game lists the shortest remedy first, there may be a second one, with fewer deeds and a longer walk.
        """
        tables = self.phrases.efforts
        last_legs = self.now.chart.last_legs.get(self.test, ())
        limited = [leg for leg in last_legs if isinstance(leg, Reached) and leg.bound is not None]
        for walker in map(self.now.chart.passages.index, limited[::-1][:2]):
            if first := self._walk(tables[0], walker=walker, toll=tables[0]["remove"] * 3 // 5):
                is_long = self.phrases.shortest_first and len(first.deeds) > 2  # the move, and two or more
                second = self._walk(_allowing(tables[-1], [first]), walker=walker, toll=0) if is_long else None
                return [first, second] if second and len(second.deeds) < len(first.deeds) else [first]
        return []

    def _walk(self, efforts: Efforts, **walk: int) -> Opening | None:
        """If the search for a line to meet is too large, the unit must walk to where supply is already."""
        found = self._opening(efforts, [], room=SMALL_SEARCH, **walk)
        found = found or self._opening(efforts, [], only_walks=1, **walk)
        if not (found and found.causes):
            return None
        place = next(deed.place for deed in found.deeds if deed.kind == "move")
        return Opening(found.deeds, [*found.causes, self.now.writer.fact("still-too-far", places=[place])])

    def own_move(self, hexes: Iterable[int]) -> list[Deed]:
        """A move to the first of these hexes that will do, if any. A unit may change the supply lines by moving."""
        moves = ([Deed("move", (hex,), (self.unit,))] for hex in hexes)
        return next(filter(self._works, islice(moves, _MOST_TRIES)), [])

    def relay_move(self, supplied: np.ndarray) -> list[Deed]:
        """The shortest move of another unit that supplies this one, and cuts off none of those `supplied` now."""
        now = self.now
        relays = now.chart.relays
        if not len(relays := relays[(relays != self.unit) & (now.stations[relays] >= 0)]):
            return []
        nearest = now.grid.distance(now.stations[relays], self.hex).argsort(kind="stable")[:_MOST_RELAYS]
        found = relay_moves(now, self.test, self.hex, relays[nearest], _RELAY_HEXES)
        moves = ([Deed("move", (hex,), (unit,))] for unit, hex in found if now.has_room(hex))
        working = filter(self._works, islice(moves, _MOST_TRIES))
        return next((deeds for deeds in working if self.trials.supplied(deeds)[supplied].all()), [])
