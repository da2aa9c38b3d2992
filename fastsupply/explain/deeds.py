"""Things that a player could do, and who would be supplied once they were done."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.stages.lists import SPARE_OPENERS
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import Holding, Marked, Stacked
from fastsupply.engine.solving.probes import Extras, Opener, probe
from fastsupply.engine.solving.variants import Conditions, Keeper
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Obstacle
from fastsupply.explain.phrases import Place
from fastsupply.explain.situation import Situation
from fastsupply.kernels.markers import FIRST_WORD
from fastsupply.kernels.run import TRIAL_UNITS

_MARKING = ("clear-marker", "set-marker")  # by the marker's new value
_ORDER = ("remove", "set-marker", "clear-marker", "place", "unload", "bring", "move")


class Deed(NamedTuple):
    """`kind` is that of its action, and `name` is a marker's."""

    kind: str
    place: Place
    units: tuple[int, ...] = ()
    name: str | None = None


def place_of(now: Situation, obstacle: Obstacle) -> Place:
    area, hex, *_ = obstacle
    if isinstance(area, Links):
        return tuple(now.chart.graphs[area].banks[hex].tolist())
    if isinstance(area, Marked) and area.marker[1] is not None:
        return next(other for other, side in now.around(hex).items() if side == area.marker[1]), hex
    return (hex,)


def deed_for(now: Situation, obstacle: Obstacle) -> Deed:
    return now.known.get(obstacle) or now.known.setdefault(obstacle, _new_deed(now, obstacle))


def _new_deed(now: Situation, obstacle: Obstacle) -> Deed:
    area = obstacle.area
    place = place_of(now, obstacle)
    if isinstance(area, Marked):
        rival = None if obstacle.value else now.chart.rivals.get(area.name)  # setting a rival clears this marker
        return Deed(_MARKING[1 if rival else obstacle.value], tuple(sorted(place)), name=rival or area.name)
    if not isinstance(area, Holding):
        return Deed("bring", place)
    if obstacle.value:
        return Deed("place", place)
    units = now.units_at(obstacle.hex, area.units)
    if isinstance(area, Stacked):  # the lightest may stay, as long as they are not enough
        units.sort(key=area.weights.item)
        totals = accumulate(map(area.weights.item, units))
        units = sorted(unit for unit, total in zip(units, totals, strict=True) if total >= area.at_least)
    return Deed("remove", place, tuple(units))


def removed_by(deeds: Iterable[Deed]) -> set[int]:
    return {unit for deed in deeds if deed.kind == "remove" for unit in deed.units}


def distinct(deeds: Iterable[Deed]) -> list[Deed]:
    """Each deed once, with all the removals from one hex as one."""
    found: dict[Place | Deed, Deed] = {}
    for deed in deeds:
        other = found.setdefault(deed.place if deed.kind == "remove" else deed, deed)
        if other != deed:
            found[deed.place] = deed._replace(units=tuple(sorted({*deed.units, *other.units})))
    return list(found.values())


def actions(now: Situation, deeds: Sequence[Deed]) -> Iterator[Fact]:
    """Deeds of one kind make one action. A program's lift, such as "build", is set like a marker but is its own kind."""
    groups: dict[tuple[str, str | None, Place], list[Deed]] = {}
    for deed in deeds:
        groups.setdefault((deed.kind, deed.name, deed.place if deed.kind == "bring" else ()), []).append(deed)
    for (kind, name, _), group in sorted(groups.items(), key=lambda item: _ORDER.index(item[0][0])):
        if name is not None and name in now.chart.build.lifts:
            kind, name = name, None
        units = [unit for deed in group for unit in deed.units]
        yield now.writer.fact(kind, name, places=[deed.place for deed in group], units=units, name=name)


class Trials(Keeper):
    """Solves a situation again with deeds done. `plain` are its conditions for the solver's own, faster program."""

    def __init__(self, now: Situation, plain: Conditions) -> None:
        super().__init__()
        self._now = now
        self._plain = plain
        markers = now.conditions.variant.markers
        first_bits = 64 * markers.table(markers.names)[:, FIRST_WORD]
        self._first_bits = dict(zip(markers.names, first_bits.tolist(), strict=True))
        self._bits: dict[Deed, list[tuple[int, int]]] = {}

    def are_possible(self, deeds: Sequence[Deed]) -> bool:
        """Whether no marker is both set and cleared, no unit joins an enemy, and a solve has room for the new units."""
        cleared = [deed for deed in deeds if deed.kind == "clear-marker"]
        if cleared and not set(deeds).isdisjoint(Deed("set-marker", *deed[1:]) for deed in cleared):
            return False
        arrivals = [deed.place[0] for deed in deeds if deed.kind in ("place", "move")]
        enemies = {unit for hex in arrivals for unit in self._now.units_at(hex, self._now.enemies)}
        is_free = not enemies or enemies <= removed_by(deeds)
        transports = len([deed for deed in deeds if deed.kind in ("bring", "unload")])
        return is_free and transports <= SPARE_OPENERS and len(arrivals) + transports <= TRIAL_UNITS

    def supplied(self, deeds: Sequence[Deed]) -> NDArray[np.bool_]:
        def solved() -> NDArray[np.bool_]:
            position, extras = self._units_after(deeds)
            is_plain = not (extras.openers or any(deed.kind in _MARKING for deed in deeds))
            with probe(self._plain if is_plain else self._markers_after(deeds), position, None, extras) as (_, result):
                return result

        return self.kept(frozenset(deeds), solved)

    def situation_after(self, deeds: Sequence[Deed]) -> Situation:
        return Situation(self._now.chart, self._now.writer, self._markers_after(deeds), *self._units_after(deeds))

    def _units_after(self, deeds: Sequence[Deed]) -> tuple[NDArray[np.int64], Extras]:
        position = self._now.position.copy()
        openers: list[Opener] = []
        for kind, place, units, _ in deeds:
            if kind == "move":
                position[units[0]] = place[0]
            elif kind == "bring":
                openers.append(Opener(-1, 0, (place[0], place[1])))
            elif kind == "unload":
                links = self._now.chart.links[0]
                assert links.idle is not None
                openers.append(Opener(units[0], links.idle.item(units[0]), tuple(links.preferred[units[0]])))
        gone = list(removed_by(deeds))
        position[gone] = -1
        new_hexes = [deed.place[0] for deed in deeds if deed.kind == "place"]
        return position, Extras(new_hexes, len(position) + 1, openers, gone)  # new units copy the friendly trial unit

    def _markers_after(self, deeds: Sequence[Deed]) -> Conditions:
        flags = bytearray(self._now.conditions.bits)
        for deed in deeds:
            if deed.kind in _MARKING:
                for bit, value in self._bits.get(deed) or self._bits.setdefault(deed, list(self._bits_of(deed))):
                    flags[bit >> 3] = flags[bit >> 3] & ~(1 << (bit & 7)) | value << (bit & 7)
        return self._now.conditions._replace(bits=np.frombuffer(flags, np.int64))

    def _bits_of(self, deed: Deed) -> Iterator[tuple[int, int]]:
        """The bits that a deed gives new values. A hexside is marked both ways, and a marker clears its rival."""
        _, place, _, name = deed
        assert name is not None
        steps = [6 * hex + self._now.around(hex)[other] for hex, other in (place, place[::-1])] if place[1:] else place
        for step in steps:
            yield self._first_bits[name] + step, _MARKING.index(deed.kind)
            if rival := self._now.chart.rivals.get(name):
                yield self._first_bits[rival] + step, 0
