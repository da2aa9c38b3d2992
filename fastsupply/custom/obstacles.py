"""The enemies and markers in a unit's way.

They are found by tracing it in a kinder position, and seeing where that trail fails in the real one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.findings import Findings, Place
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.side_rules import SideLeg
from fastsupply.custom.leanings import marker_leanings
from fastsupply.custom.trails import Link, Trails
from fastsupply.custom.wording import CUT_OFF, listed
from fastsupply.errors import fold
from fastsupply.game.route_explanation import enemies_in_the_way
from fastsupply.lazy import cached

_MOST_WORK = 2 * 10**7  # enemies times the size of a position, for trying each enemy's removal alone
_KEPT_POSITIONS = 16
_MARKERS = (Op.MARKER, Op.HEXSIDE_MARKER)


class _Culprit(NamedTuple):
    """An enemy's index or a marker's name, with its place, and the definition by which it acts from a distance."""

    who: int | str
    place: Place
    through: str


class Opening(NamedTuple):
    """`actions` together restore supply. `relays` are those that `causes` name."""

    causes: list[str]
    actions: tuple[str, ...]
    enemies: tuple[int, ...]
    relays: list[int]


class _World:
    """The real position, perhaps with other markers."""

    def __init__(self, supply: Any) -> None:
        self.supply = supply
        self.without = lru_cache(_KEPT_POSITIONS)(self._without)

    def _without(self, enemies: tuple[int, ...]) -> tuple[Findings, Trails]:
        position = self.supply.position.copy()
        position[list(enemies)] = -1
        findings = Findings(self.supply.solver.solve(position))
        return findings, Trails(findings)

    @cached
    def _alone(self) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The enemies, and who is supplied when each alone has gone."""
        supply = self.supply
        enemies = np.flatnonzero(~supply.program.friendly & (supply.stations >= 0))
        if len(enemies) * (supply.program.land.size + len(supply.position)) > _MOST_WORK:
            enemies = enemies[:0]
        positions = np.tile(supply.position.astype(np.int32), (len(enemies), 1))
        positions[np.arange(len(enemies)), enemies] = -1
        return enemies, supply.solver.solve_many(positions)

    def blockers(self, unit: int) -> tuple[int, ...] | None:
        """Some enemies whose removal is enough, or None if there are no such."""
        supply = self.supply
        if supply.supplied[unit]:
            return ()
        enemies, supplied = self._alone
        if len(enough := enemies[supplied[:, unit]]):
            distances = supply.program.builder.grid.distance(supply.stations[enough], supply.stations[unit])
            return (enough.item(distances.argmin()),)
        return tuple(enemies_in_the_way(supply, unit)) or None


class Obstacles:
    def __init__(self, findings: Findings) -> None:
        self._found, self._scenario = findings, findings.supply.scenario
        self._markers = {**self._scenario.markers, **self._scenario.hexside_markers}
        self._leanings, self._real = marker_leanings(findings.compiler.rules), _World(findings.supply)
        self._supplied_after = lru_cache(None)(self._flipped)

    def _solved(self, markers: Mapping[str, NDArray[np.bool_]], enemies: tuple[int, ...] = ()) -> Any:
        supply = self._found.supply
        position = supply.position.copy()
        position[list(enemies)] = -1
        return self._scenario.with_markers(markers).solver(supply.side).solve(position)

    def _world_with(self, names: list[str]) -> _World:
        return _World(self._solved({name: np.full_like(self._markers[name], self._leanings[name]) for name in names}))

    @cached
    def _kinder(self) -> list[tuple[list[str], _World]]:
        """With harmful markers cleared, and then also with helpful ones set everywhere."""
        changed = [name for name, helps in self._leanings.items() if (self._markers[name] != helps).any()]
        harmful = [name for name in changed if not self._leanings[name]]
        choices = [harmful] if harmful == changed else [harmful, changed]
        return [(names, self._world_with(names)) for names in choices if names]

    def openings(self, unit: int, test: Expression) -> list[Opening]:
        """At most one by removing enemies alone, and one that changes markers."""
        enemies = self._real.blockers(unit)
        found = [self._opening(self._real, [], enemies, unit, test)] if enemies else []
        for names, world in self._kinder:
            if found and not world.supply.supplied[unit]:
                continue
            if (enemies := world.blockers(unit)) is not None:
                return [*found, self._opening(world, names, enemies, unit, test)]
        return found

    def _opening(
        self, world: _World, names: list[str], enemies: tuple[int, ...], unit: int, test: Expression
    ) -> Opening:
        found, ids = self._found, self._found.units.id
        (kind, trails), hex = world.without(enemies), found.supply.stations.item(unit)
        causes, relays, flips = list[str](), list[int](), defaultdict[str, dict[Place, None]](dict)
        links = trails.to(test, hex, kind.supply.via[unit]) or []
        for link in [*links, Link("supply", [hex], Fraction(0), hop=test)]:
            if causes and link.relay is not None and not found.holds(self._leg(link).start, link.hexes[0]):
                causes, relays = [f"{ids[link.relay]} {CUT_OFF}: {'; '.join(causes)}"], [*relays, link.relay]
            for (who, through), places in self._blamed(kind, link).items():
                causes.append(f"{link.name} is cut at {self._places(places)} by {self._culprit_words(who, through)}")
                if isinstance(who, str):
                    flips[who] |= places
        actions = [f"{self._verb(name)} {name} at {self._places(places)}" for name, places in flips.items()]
        changes = tuple((name, frozenset(places)) for name, places in flips.items())
        if names and not self._supplied_after(changes, enemies)[unit]:  # some marker acts away from the trail
            actions = [f"{self._verb(name)} {name} everywhere" for name in names]
        removals = [f"remove {listed([ids[enemy] for enemy in enemies])}"] if enemies else []
        return Opening(causes, (*removals, *actions), enemies, relays)

    def _leg(self, link: Link) -> SideLeg:
        return self._found.compiler.legs[link.name].settled

    def _blamed(self, kind: Findings, link: Link) -> dict[tuple[int | str, str], dict[Place, None]]:
        """Each culprit's places, in order. The zone of an enemy that itself stands in the way goes without saying."""
        blamed = defaultdict[tuple[int | str, str], dict[Place, None]](dict)
        for settled, place in self._conditions(link):
            for who, at, through in self._culprits(kind, settled, place, ""):
                if isinstance(who, str):
                    blamed[who, ""][at] = None
                else:
                    blamed[who, through if at != place else ""][place] = None
        return {key: places for key, places in blamed.items() if not key[1] or (key[0], "") not in blamed}

    def _flipped(
        self, changes: tuple[tuple[str, frozenset[Place]], ...], enemies: tuple[int, ...]
    ) -> NDArray[np.bool_]:
        markers = {name: self._markers[name].copy() for name, _ in changes}
        for name, places in changes:
            for place in places:
                steps = () if isinstance(place, int) else (place, place[::-1])
                markers[name].flat[[6 * step[1] + self._found.side_entered(step) for step in steps] or place] = (
                    self._leanings[name]
                )
        return self._solved(markers, enemies).supplied

    def _conditions(self, link: Link) -> Iterator[tuple[Expression, Place]]:
        """All that decides whether this part of a trail is legal."""
        if link.hop is not None:
            yield link.hop, link.hexes[-1]
            return
        leg = self._leg(link)
        yield from ((leg.start, link.hexes[0]), (leg.blocked, link.hexes[0]))
        keys = [key for key, _ in leg.costs.along + leg.costs.enter + leg.costs.cross] if leg.costs else []
        reading = [each for each in (leg.steps, *keys) if self._leanings and each.mentions(*_MARKERS)]
        for here, there in pairwise(link.hexes):
            yield from ((leg.stops, here), (leg.blocked, there))
            yield from ((each, (there, here) if leg.rule.inward else (here, there)) for each in reading)

    def _culprits(self, kind: Findings, settled: Expression, place: Place, through: str) -> Iterator[_Culprit]:
        """What makes an expression differ between the two positions. Legs are left to their own parts of the trail."""
        found, op, parts = self._found, settled.op, settled.parts
        if found.holds(settled, place) == kind.holds(settled, place):
            return
        if op in _MARKERS:
            yield _Culprit(settled.value, place if isinstance(place, int) else (min(place), max(place)), through)
        elif isinstance(place, tuple) and op in (Op.INTO, Op.OUT_OF):
            yield from self._culprits(kind, parts[0], place[op is Op.INTO], through)
        elif isinstance(place, int) and op is Op.ENEMY:
            gone = (unit for unit in found.units_at(place) if kind.supply.stations[unit] < 0)
            yield from (_Culprit(unit, place, through) for unit in gone if settled.value[unit])
        elif isinstance(place, int) and op in (Op.NEAR, Op.ANY):
            hexes = np.flatnonzero(found.hexes(parts[0]) != kind.hexes(parts[0]))
            if op is Op.NEAR:
                hexes = hexes[found.grid.distance(hexes, place) <= min(int(parts[1].value), found.grid.size)]
            for hex in [] if parts[0].legs else hexes.tolist():
                yield from self._culprits(kind, parts[0], hex, through or settled.words)
        elif op is not Op.ON:
            if op is Op.DEFINED and fold(settled.value) != "blocked":
                through = settled.value
            for part in parts:
                yield from self._culprits(kind, part, place, through)

    def _culprit_words(self, who: int | str, through: str) -> str:
        if isinstance(who, str):
            return f"the {'lack of the ' * self._leanings[who]}marker {who}"
        name = self._found.units.id[who]
        if fold(through) == "zoc":
            return f"the zone of control of {name}"
        return f"{name} (`{through}`)" if through else name

    def _verb(self, marker: str) -> str:
        return "set" if self._leanings[marker] else "clear"

    def _places(self, places: Mapping[Place, None]) -> str:
        label = self._found.grid.label
        return listed([label(place) if isinstance(place, int) else "/".join(map(label, place)) for place in places])
