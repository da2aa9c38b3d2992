"""A Civil War result: which kind of chain reaches each hex."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.civilwar.chains import Chain, Program
from fastsupply.civilwar.diagnosis import Diagnosis
from fastsupply.civilwar.rules import AFLOAT, UNION
from fastsupply.engine.solving.slack import Slack, left_of
from fastsupply.game import supply
from fastsupply.game.explanation import joined, side_facing
from fastsupply.game.route_explanation import Exemption, RouteExplanation, hopeless
from fastsupply.lazy import cached
from fastsupply.values import read_only
from fastsupply.wording import counted

Place = tuple[int, ...]  # a hex, the banks of a river's hexside, or nothing for the open sea


class Supply(supply.Supply[Program]):
    """One side's chains of supply. Its four layers are bool [rows, columns]."""

    @property
    def water(self) -> Hexes:
        """The hexes that a chain reaches by water alone, with no movement points."""
        return self.layer("water")

    @property
    def rail(self) -> Hexes:
        """The hexes that a chain reaches by any mixture of rail and water, with no movement points."""
        return self.layer("rail")

    @property
    def water_chain(self) -> Hexes:
        """The hexes that a chain reaches by water and movement points. It uses no rail, so it costs no rail points."""
        return self.layer("water_chain")

    @property
    def chain(self) -> Hexes:
        """The hexes that a chain reaches by rail, water and movement points."""
        return self.layer("chain")

    @cached
    def _at_sea(self) -> NDArray[np.bool_]:
        return self.scenario.carriers.at_sea(self.stations, self.program.land) & self.program.friendly

    def _port(self, chain: Chain, water: int) -> int:
        """The coast hex from which a chain puts out most cheaply on a water hex's sea, or -1."""
        shore = self.program.seas.shore_of(water)
        ports = shore[self.hexes_in(chain.ports).take(shore)]
        return int(ports[self.costs_of(chain.whole).by_hex.take(ports).argmin()]) if len(ports) else -1

    def _ends(self, chain: Chain) -> NDArray[np.int64]:
        """The hex in which each unit's chain ends on land, which is a port for troops at sea, or -1."""
        if not self._at_sea.any():
            return self.stations
        ends = self.stations.copy()
        waters, water_of = np.unique(ends[self._at_sea], return_inverse=True)
        ends[self._at_sea] = np.take([self._port(chain, water) for water in waters.tolist()], water_of)
        return ends

    def _unspent(self) -> Slack:
        """Slack goes by the unit's shortest chain, even if it has a longer one that needs no rail."""
        chain = self.program.by_any
        return left_of(self.scenario.rules.overland_limit, self.costs_of(chain.whole), self._ends(chain))

    @cached
    def points_by_unit(self) -> NDArray[np.float64]:
        """Each unit's movement points without rail, and on its shortest chain, as [2, units]. They may be infinite."""
        points = []
        for chain in (self.program.by_water, self.program.by_any):
            ends = self._ends(chain)
            points.append(np.where(self.supplied & (ends >= 0), self.costs_of(chain.whole).points().take(ends), np.inf))
        return np.array(points)

    @cached
    def via(self) -> tuple[str | None, ...]:
        """Each unit's kind of chain. It is "water" if the unit can do without rail, otherwise "rail", or None."""
        by_water, by_any = np.isfinite(self.points_by_unit).tolist()
        return tuple("water" if free else "rail" if ok else None for free, ok in zip(by_water, by_any, strict=True))

    @cached
    def overland(self) -> NDArray[np.float64]:
        """The movement points in each unit's chain. It is infinite if the unit has no chain."""
        by_water, by_any = self.points_by_unit
        return read_only(np.where(np.isfinite(by_water), by_water, by_any))

    @cached
    def _diagnosis(self) -> Diagnosis:
        return Diagnosis(self)

    def explain(self, unit: str | int) -> RouteExplanation:
        """Show the unit's chain, preferring one without rail. If it has none, say why, and what would give it one."""
        units = self.scenario.units
        unit = units.index(unit)
        hex, via = int(self.stations[unit]), self.via[unit]
        at_sea, is_carried = self._at_sea[unit], self.position[unit] != hex
        result = RouteExplanation(
            unit=units.id[unit],
            hex=self._name(hex) if hex >= 0 else None,
            supplied=bool(via),
            via=via,
            notes=(f"it is with {units.get('carrier')[unit]}",) if is_carried else (),
        )
        if via is None:
            if cause := self._plain_cause(unit, at_sea):
                return replace(result, causes=(cause,))
            causes, remedies, blockers = self._diagnosis.remedies(hex, at_sea)
            return replace(result, causes=causes, remedies=tuple(remedies), blockers=blockers)
        chain = self.program.by_water if via == "water" else self.program.by_any
        kind = "no rail, so it is free" if via == "water" else "rail, so each point costs a rail point"
        note = f"its chain uses {kind}; {counted(f'{self.overland[unit]:g}', 'movement point')} overland"
        steps = self._steps_to(chain, self._places_to(chain, hex, at_sea))
        legs = tuple((mode, self._places([*run])) for mode, run in groupby(steps, itemgetter(0)))
        path = joined(places for _, places in legs) or (self._name(hex),)
        return replace(result, legs=legs, path=path, notes=(*result.notes, note))

    @cached
    def _name(self) -> Callable[[int], str]:
        """Chains share most of their hexes."""
        return cache(self.program.builder.grid.label)

    def _places(self, steps: list[tuple[str, Place, Place]]) -> tuple[str, ...]:
        return tuple(
            "/".join(map(self._name, place)) for place in (steps[0][1], *(end for _, _, end in steps)) if place
        )

    def _places_to(self, chain: Chain, hex: int, at_sea: bool) -> list[Place]:
        net = None if self.scenario.rules.overland_anywhere else self.costs_of(chain.net)
        places = self.costs_of(chain.whole).path(self._port(chain, hex) if at_sea else hex, after=net)
        if not at_sea:
            return places
        shore = self.program.seas.shore_of(hex)
        port = next(number for number, place in enumerate(places) if len(place) == 1 and place[0] in shore)
        return [*places[: port + 1], (), (hex,)]

    def _steps_to(self, chain: Chain, places: list[Place]) -> Iterator[tuple[str, Place, Place]]:
        """The mode, origin and end of each step."""
        grid, costs = self.program.builder.grid, self.costs_of(chain.whole)
        for origin, end in pairwise(places):
            if not (origin and end):
                mode = "sea"
            elif len(origin) > 1 or len(end) > 1:
                mode = "river"
            elif costs.by_hex.item(end[0]) > costs.by_hex.item(origin[0]):
                mode = "overland"
            else:
                side = side_facing(grid, end[0], origin[0])
                mode = (
                    "rail"
                    if chain is self.program.by_any and self.program.rail.mask.item(end[0]) >> side & 1
                    else "coast"
                )
            yield mode, origin, end

    def _plain_cause(self, unit: int, at_sea: bool) -> str | None:
        """The cause, if it needs no search to find."""
        if at_sea:
            return None if self.side == UNION else "it is at sea, where only the Union has a chain"
        if self.program.friendly[unit] and self.scenario.unit_kinds[unit] in AFLOAT:
            return Exemption("it is a ship, and needs no supply")
        return hopeless(self, unit)
