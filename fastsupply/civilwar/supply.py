"""A Civil War result: which kind of chain reaches each hex."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastsupply.civilwar.diagnosis import Diagnosis
from fastsupply.civilwar.network import ALL_MODES, WATER_MODES
from fastsupply.civilwar.rules import AFLOAT, UNION
from fastsupply.engine.chain import Hexes
from fastsupply.engine.routes.supply import RouteSupply
from fastsupply.game.explanation import joined
from fastsupply.game.route_explanation import Exemption, RouteExplanation, hopeless
from fastsupply.lazy import cached
from fastsupply.values import read_only

_BY_WATER, _BY_ANY = 0, 1


class Supply(RouteSupply):
    """The layers are bool [rows, columns]. `water` and `rail` use no movement points; the chains may."""

    _layer_names = ("water", "rail", "water_chain", "chain")

    @cached
    def water(self) -> Hexes:
        return self._within(self._costs[_BY_WATER], 0)

    @cached
    def rail(self) -> Hexes:
        """By rail, water or any mixture."""
        return self._within(self._costs[_BY_ANY], 0)

    @cached
    def water_chain(self) -> Hexes:
        """By a chain that uses no rail, and so no rail points."""
        return self._within(self._costs[_BY_WATER], self._network.limit)

    @cached
    def chain(self) -> Hexes:
        return self._within(self._costs[_BY_ANY], self._network.limit)

    @cached
    def _unit_points(self) -> NDArray[np.float64]:
        """[2, units]: the movement points of each unit's chain without rail, and of its shortest; or infinity."""
        costs, unit = self._costs[:, self._nodes], self._network.costs.unit
        reached = self.supplied & (costs >= 0) & (costs <= self._network.limit)
        return np.where(reached, costs * float(unit.numerator) / unit.denominator, np.inf)

    @cached
    def via(self) -> tuple[str | None, ...]:
        """Each unit's kind of chain: "water" if it can do without rail, "rail", or None."""
        by_water, by_any = np.isfinite(self._unit_points).tolist()
        return tuple("water" if free else "rail" if ok else None for free, ok in zip(by_water, by_any, strict=True))

    @cached
    def overland(self) -> NDArray[np.float64]:
        """The movement points in each unit's chain, infinite if it has none."""
        by_water, by_any = self._unit_points
        return read_only(np.where(np.isfinite(by_water), by_water, by_any))

    @cached
    def _diagnosis(self) -> Diagnosis:
        return Diagnosis(self)

    def explain(self, unit: str | int) -> RouteExplanation:
        """The unit's chain, all-water if it has one; or why it has none, and what would give it one."""
        units = self._solver._scenario.units
        unit = units.index(unit)
        hex, via = int(self._stations[unit]), self.via[unit]
        at_sea, is_carried = self._nodes[unit] != hex, self.position[unit] != hex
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
            causes, remedies, blockers = self._diagnosis.remedies(None if at_sea else hex)
            return replace(result, causes=causes, remedies=tuple(remedies), blockers=blockers)
        which = _BY_WATER if via == "water" else _BY_ANY
        kind = "no rail, so it is free" if via == "water" else "rail, so each point costs a rail point"
        note = f"its chain uses {kind}; {self.overland[unit]:g} movement points overland"
        legs = self._path(self._costs[which], (WATER_MODES, ALL_MODES)[which], int(self._nodes[unit]))
        if at_sea:
            legs = (*legs[:-1], ("sea", (*legs[-1][1], self._name(hex))))
        path = joined(places for _, places in legs) or (self._name(hex),)
        return replace(result, legs=legs, path=path, notes=(*result.notes, note))

    def _plain_cause(self, unit: int, at_sea: bool) -> str | None:
        """The cause, if it needs no search to find."""
        if at_sea:
            return None if self._solver._side == UNION else "it is at sea, where only the Union has a chain"
        if self._network.friendly[unit] and self._solver._scenario._kinds[unit] in AFLOAT:
            return Exemption("it is a ship, and needs no supply")
        return hopeless(self, unit)
