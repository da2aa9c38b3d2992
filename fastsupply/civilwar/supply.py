"""A Civil War result: which kind of chain reaches each hex."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.civilwar.chains import Chain, Program
from fastsupply.civilwar.rules import AFLOAT, SIDES, UNION
from fastsupply.explain.facts import Fact, RouteExplanation
from fastsupply.explain.phrases import ONE_DEED, Phrases
from fastsupply.game import supply
from fastsupply.lazy import cached
from fastsupply.values import read_only
from fastsupply.wording import counted

_PHRASES = Phrases(
    words={
        "too-far": "overland would be {cost} movement points, limit {limit}",
        "too-far:met": "overland would be {cost} movement points, limit {limit}; in supply at {places}",
        "marker:rail_cuts": "rail is cut at {places}",
        "lack": "rail at {places} is not held",
        "marker": "the enemy's hold on {places} cuts the river",
        "lack:launch": "no empty naval transport is at sea",
        "move": "move to {places}",
        "remove": "clear {places} of {units}",
        "clear-marker:rail_cuts": "repair the railway at {places}",
        **{f"set-marker:{side}_control": "take control of {places}" for side in SIDES},
        "bring": "bring an empty river transport to {places}",
        "launch": "put an empty naval transport to sea",
    },
    efforts=({"remove": ONE_DEED, "place": ONE_DEED + 1, "marker": ONE_DEED, "transport": ONE_DEED + 1},),
    shortest_first=True,
)


class Supply(supply.Supply[Program]):
    """One side's chains of supply. Its four layers are bool [rows, columns]."""

    phrases, explanation = _PHRASES, RouteExplanation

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

    def _exemption(self, unit: int) -> str | None:
        return "it is a ship, and needs no supply" if self.scenario.unit_kinds[unit] in AFLOAT else None

    def _with_remarks(self, unit: int, facts: list[Fact]) -> list[Fact]:
        remarks = []
        if self.position[unit] != self.stations[unit]:
            carrier = self.scenario.units.get("carrier")[unit]
            remarks.append(Fact(f"it is with {carrier}", units=(carrier,)))
        if self.supplied[unit]:
            kind = "no rail, so it is free" if self.via[unit] == "water" else "rail, so each point costs a rail point"
            points = sum(fact.cost or 0 for fact in facts if fact.name == "overland")
            remarks.append(Fact(f"its chain uses {kind}; {counted(f'{points:g}', 'movement point')} overland"))
        elif self._at_sea[unit] and self.side != UNION:
            remarks.append(Fact("it is at sea, where only the Union has a chain", "never"))
        return remarks + facts
