"""A Civil War result: which kind of chain reaches each hex."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Hexside
from fastsupply.civilwar.network import ALL_MODES, WATER_MODES
from fastsupply.civilwar.rules import TRANSPORTS
from fastsupply.engine.chain import Hexes
from fastsupply.engine.routes.explanation import RouteExplanation, enemies_in_the_way, hopeless
from fastsupply.engine.routes.network import UNLIMITED
from fastsupply.engine.routes.supply import RouteSupply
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
    def via(self) -> tuple[str | None, ...]:
        """Each unit's kind of chain: "water" if it can do without rail, "rail", or None."""
        free = self.water_chain.take(self.position).tolist()
        return tuple(
            ("water" if is_free else "rail") if ok else None for ok, is_free in zip(self.supplied, free, strict=True)
        )

    @cached
    def overland(self) -> NDArray[np.float64]:
        """The movement points in each unit's chain, infinite if it has none."""
        by_water, by_any = (self._points(costs).take(self.position) for costs in self._costs)
        return read_only(np.where(self.supplied, np.where(np.isfinite(by_water), by_water, by_any), np.inf))

    def explain(self, unit: str | int) -> RouteExplanation:
        """The unit's chain, all-water if it has one, or why it has none."""
        units = self._solver._scenario.units
        unit = units.index(unit)
        hex, via = int(self.position[unit]), self.via[unit]
        result = RouteExplanation(
            unit=units.id[unit], hex=self._name(hex) if hex >= 0 else None, supplied=bool(via), via=via
        )
        if via is None:
            cause = hopeless(self, unit)
            if hex < 0 and (carrier := units.get("carrier")[unit]):
                cause = f"it has no hex of its own, so it traces nothing; it is fed wherever {carrier} is"
            return replace(
                result, causes=(cause,) if cause else tuple(self._causes(unit, hex)) or ("no way leads to it",)
            )
        which = _BY_WATER if via == "water" else _BY_ANY
        kind = "no rail, so it is free" if via == "water" else "rail, so each point costs a rail point"
        note = f"its chain uses {kind}; {self.overland[unit]:g} movement points overland"
        return replace(result, legs=self._path(self._costs[which], (WATER_MODES, ALL_MODES)[which], hex), notes=(note,))

    def _causes(self, unit: int, hex: int) -> Iterator[str]:
        """Each line, or all of those about enemies together, would mend it."""
        scenario, side = self._solver._scenario, self._solver._side
        unlimited = self._spread(np.flatnonzero(self._network.sources), UNLIMITED, ALL_MODES)
        if np.isfinite(points := self._points(unlimited).item(hex)):
            way = [place for _, places in self._path(unlimited, ALL_MODES, hex) for place in places if "/" not in place]
            last = next(place for place in reversed(way) if self.chain.item(scenario.map.grid.index(place)))
            limit = scenario.rules.overland_limit
            yield f"overland would be {points:g} movement points, limit {limit}; in supply at {last}"
        yield from enemies_in_the_way(self, unit)

        def mended(**changes: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
            other = scenario.replace(**changes).solver(side).solve(self.position)
            return other.explain(unit).legs if other.supplied[unit] else ()

        railway = scenario.map._sides(Hexside.RAIL) != 0
        control = {name: held | railway if name == side else held & ~railway for name, held in scenario.control.items()}
        usable = scenario.control[side] & ~scenario.rail_cuts
        rail = [place for mode, places in mended(control=control, rail_cuts=()) if mode == "rail" for place in places]
        if broken := [place for place in rail if not usable.item(scenario.map.grid.index(place))]:
            yield f"rail at {' '.join(broken[:8])}{' and more' * (len(broken) > 8)} is cut or not held"
        loaded = np.isin(scenario._kinds, TRANSPORTS) & ~scenario._empty() & self._network.friendly
        if loaded.any():
            nothing = [None] * len(loaded)
            if mended(units=scenario.units.replace(points=nothing, carrier=nothing)):
                names = ", ".join(scenario.units.id[each] for each in np.flatnonzero(loaded))
                yield f"the water route needs an empty transport; loaded: {names}"
