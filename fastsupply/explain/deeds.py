"""Things that a player could do, and who would be supplied once they were done."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import TRIAL_UNITS
from fastsupply.engine.planning.stages.lists import SPARE_OPENERS
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import Holding, Marked
from fastsupply.engine.solving.probes import Extras, Opener, probe
from fastsupply.engine.solving.variants import Conditions, Keeper
from fastsupply.explain.facts import Fact
from fastsupply.explain.hunts import Obstacle
from fastsupply.explain.phrases import Place, Writer
from fastsupply.explain.scene import Scene
from fastsupply.kernels.markers import FIRST_WORD

MARKING = ("clear-marker", "set-marker")
_ORDER = ("remove", *MARKING[::-1], "place", "unload", "bring", "move")


class Deed(NamedTuple):
    """`kind` is that of its action, and `name` is a marker's."""

    kind: str
    place: Place
    units: tuple[int, ...] = ()
    name: str | None = None


def place_of(scene: Scene, obstacle: Obstacle) -> Place:
    area, hex = obstacle.area, obstacle.hex
    if isinstance(area, Links):
        return tuple(scene.chart.banks(area)[hex].tolist())
    if isinstance(area, Marked) and area.marker[1] is not None:
        return next(other for other, side in scene.around(hex).items() if side == area.marker[1]), hex
    return (hex,)


def deed_for(scene: Scene, obstacle: Obstacle) -> Deed:
    area, place = obstacle.area, place_of(scene, obstacle)
    if isinstance(area, Marked):
        rival = None if obstacle.value else scene.chart.rivals.get(area.name)  # to set that clears this one
        return Deed(MARKING[1 if rival else obstacle.value], tuple(sorted(place)), name=rival or area.name)
    if not isinstance(area, Holding):
        return Deed("bring", place)
    if obstacle.value:
        return Deed("place", place)
    return Deed("remove", place, tuple(scene.units_at(obstacle.hex, area.units)))


def removed_by(deeds: Iterable[Deed]) -> set[int]:
    return {unit for deed in deeds if deed.kind == "remove" for unit in deed.units}


def distinct(deeds: Iterable[Deed]) -> list[Deed]:
    """Each deed once, with all the removals from one hex as one."""
    units: dict[Deed, set[int]] = {}
    for deed in deeds:
        units.setdefault(deed._replace(units=()) if deed.kind == "remove" else deed, set()).update(deed.units)
    return [deed._replace(units=tuple(sorted(members))) for deed, members in units.items()]


def actions(deeds: Sequence[Deed], writer: Writer, lifts: Collection[str]) -> Iterator[Fact]:
    """Deeds of one kind make one action. Each of a program's `lifts` is a kind of its own."""
    groups: dict[tuple[str, str | None, Place], list[Deed]] = {}
    for deed in sorted(deeds, key=lambda deed: _ORDER.index(deed.kind)):
        groups.setdefault((deed.kind, deed.name, deed.place if deed.kind == "bring" else ()), []).append(deed)
    for (kind, name, _), group in groups.items():
        if name is not None and name in lifts:
            kind, name = name, None
        units = [unit for deed in group for unit in deed.units]
        yield writer.fact(kind, places=[deed.place for deed in group], units=units, name=name)


class Trials(Keeper):
    """Solves a scene again with deeds done. `plain` are its conditions for the solver's own, faster program."""

    def __init__(self, scene: Scene, plain: Conditions) -> None:
        super().__init__()
        self._scene, self._plain = scene, plain
        self._markers = scene.conditions.variant.markers
        self._first_bits = 64 * self._markers.table(scene.conditions.live)[:, FIRST_WORD]

    def are_possible(self, deeds: Sequence[Deed]) -> bool:
        """Whether each new unit has a hex without enemies, and a solve has room for them all."""
        scene, removed = self._scene, removed_by(deeds)
        arrivals = [deed.place[0] for deed in deeds if deed.kind in ("place", "move")]
        is_free = all(removed.issuperset(scene.units_at(hex, scene.enemies)) for hex in arrivals)
        transports = sum(deed.kind in ("bring", "unload") for deed in deeds)
        return is_free and transports <= SPARE_OPENERS and len(arrivals) + transports <= TRIAL_UNITS

    def supplied(self, deeds: Sequence[Deed]) -> NDArray[np.bool_]:
        def solved() -> NDArray[np.bool_]:
            position, extras = self._units_after(deeds)
            needs_lifts = extras.openers or any(deed.kind in MARKING for deed in deeds)
            with probe(self._markers_after(deeds) if needs_lifts else self._plain, position, None, extras) as (
                _,
                result,
            ):
                return result

        return self.kept(frozenset(deeds), solved)

    def scene_after(self, deeds: Sequence[Deed]) -> Scene:
        return Scene(self._scene.chart, self._markers_after(deeds), *self._units_after(deeds))

    def _units_after(self, deeds: Sequence[Deed]) -> tuple[NDArray[np.int64], Extras]:
        position = self._scene.position.copy()
        new_hexes, openers, gone = list[int](), list[Opener](), list[int]()
        for kind, place, units, _ in deeds:
            if kind == "remove":
                gone += units
            elif kind == "move":
                position[units[0]] = place[0]
            elif kind == "place":
                new_hexes.append(place[0])
            elif kind == "bring":
                openers.append(Opener(-1, 0, (place[0], place[1])))
            elif kind == "unload":
                links = self._scene.chart.links[0]
                assert links.idle is not None
                openers.append(Opener(units[0], links.idle.item(units[0]), tuple(links.preferred[units[0]])))
        position[gone] = -1
        return position, Extras(new_hexes, len(position) + 1, openers, gone)  # the model is a search's new friend

    def _markers_after(self, deeds: Sequence[Deed]) -> Conditions:
        scene = self._scene
        bits = scene.conditions.bits.copy()
        flags = bits.view(np.uint8)

        def write(name: str, place: int, value: int) -> None:
            byte, bit = divmod(self._first_bits.item(self._markers.numbers[name]) + place, 8)
            flags[byte] = flags.item(byte) & ~(1 << bit) | value << bit

        for kind, place, _, name in (deed for deed in deeds if deed.kind in MARKING):
            assert name is not None
            steps = [6 * hex + scene.around(hex)[other] for hex, other in (place, place[::-1])] if place[1:] else place
            for step in steps:
                write(name, step, MARKING.index(kind))
                if name in scene.chart.rivals:
                    write(scene.chart.rivals[name], step, 0)
        return scene.conditions._replace(bits=bits)
