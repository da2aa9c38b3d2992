"""An East Front game at one moment."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import hex_mask, hexside_pairs
from fastsupply.board.map import Map
from fastsupply.board.units import Units
from fastsupply.eastfront import hazards
from fastsupply.eastfront.counters import Attack, AttackSupply, Pool, checked_attacks, checked_counters, checked_pools
from fastsupply.eastfront.legs import SideRules
from fastsupply.eastfront.rules import SIDES, UNIT_PROPERTIES, WEATHERS, Rules
from fastsupply.eastfront.supply import Supply
from fastsupply.engine.chain import Hexes
from fastsupply.engine.solver import Solver
from fastsupply.errors import ScenarioError, choose, flag, instance, located
from fastsupply.values import Value, read_only
from fastsupply.whatif.events import WhatIf

HEX_MARKERS = ("converted", "rail_cuts", "captured")
HEXSIDE_MARKERS = ("breaches", "blown_bridges")
_STANDARD_RULES = Rules()
_NOTHING_HAPPENS = WhatIf()


def _hexes_by_side(grid: Grid, what: str, given: Mapping[str, Any] | None) -> Mapping[str, Hexes]:
    given = {} if given is None else given
    instance(what, given, Mapping)
    masks = {}
    for name, hexes in given.items():
        with located(what):
            side = choose("side", name, SIDES)
            if side in masks:
                raise ScenarioError(f"{side} is given twice")
        with located(f"{what}.{side}"):
            masks[side] = hex_mask(grid, hexes)
    return MappingProxyType({side: masks[side] if side in masks else hex_mask(grid, ()) for side in SIDES})


class Scenario(Value):
    """A map, its units and its markers. It never changes: `replace` makes the next one.

    Hex sets read back as bool [rows, columns], and hexside sets as [n, 2] flat indices.
    """

    _fields = (
        *("map", "units", "sources", "strongpoints", "emergency_strongpoints", "attack_supply", "pools", "attacks"),
        *HEX_MARKERS,
        *HEXSIDE_MARKERS,
        *("weather", "frozen", "rules", "title", "what_if"),
    )
    map: Map
    units: Units
    sources: Mapping[str, Hexes]
    strongpoints: Mapping[str, Hexes]
    emergency_strongpoints: Mapping[str, Hexes]
    attack_supply: tuple[AttackSupply, ...]
    pools: Mapping[str, Pool]
    attacks: tuple[Attack, ...]
    converted: Hexes
    rail_cuts: Hexes
    captured: Hexes
    breaches: NDArray[np.int64]
    blown_bridges: NDArray[np.int64]
    weather: str
    frozen: bool
    rules: Rules
    title: str
    what_if: WhatIf
    sides = SIDES

    def __init__(
        self,
        map: Map,
        units: Units,
        *,
        sources: Mapping[str, Any] | None = None,
        strongpoints: Mapping[str, Any] | None = None,
        emergency_strongpoints: Mapping[str, Any] | None = None,
        attack_supply: Iterable[AttackSupply] = (),
        pools: Mapping[str, Pool] | None = None,
        attacks: Iterable[Attack] = (),
        converted: Any = (),
        rail_cuts: Any = (),
        captured: Any = (),
        breaches: Any = (),
        blown_bridges: Any = (),
        weather: str = "dry",
        frozen: bool = False,
        rules: Rules = _STANDARD_RULES,
        title: str = "",
        what_if: WhatIf = _NOTHING_HAPPENS,
    ) -> None:
        instance("map", map, Map)
        instance("units", units, Units)
        instance("rules", rules, Rules)
        instance("title", title, str)
        instance("what_if", what_if, WhatIf)
        self._set(
            map=map,
            units=units._fitted(map.grid, SIDES, UNIT_PROPERTIES),
            sources=_hexes_by_side(map.grid, "sources", sources),
            strongpoints=_hexes_by_side(map.grid, "strongpoints", strongpoints),
            weather=choose("weather", weather, WEATHERS),
            frozen=flag("frozen", frozen),
            rules=rules,
            title=title,
            what_if=what_if._fitted(map.grid, units, WEATHERS),
        )
        marked = _hexes_by_side(map.grid, "emergency_strongpoints", emergency_strongpoints)
        # A marker goes when its strongpoint does.
        marked = {side: read_only(marked[side] & self.strongpoints[side]) for side in SIDES}
        self._set(emergency_strongpoints=MappingProxyType(marked), attacks=checked_attacks(attacks, self.units))
        self._set(attack_supply=checked_counters(attack_supply, map.grid))
        self._set(pools=checked_pools(pools, map.grid, self.attack_supply))
        markers = (converted, rail_cuts, captured, breaches, blown_bridges)
        for name, given in zip(HEX_MARKERS + HEXSIDE_MARKERS, markers, strict=True):
            with located(name):
                self._set(**{name: (hex_mask if name in HEX_MARKERS else hexside_pairs)(map.grid, given)})

    def solver(self, side: str, *, threads: int = 1) -> Solver[Supply]:
        """Pack all that does not move, once, to solve many positions of these units."""
        side = self._side(side)
        return Solver(SideRules(self, side).chain(), Supply, self, side, threads)

    def solve(self, side: str, *, threads: int = 1) -> Supply:
        """One side's supply, with the units where they stand."""
        return self.solver(side, threads=threads).solve(self.units.hex)

    def _side(self, name: str) -> str:
        return choose("side", name, self.sides)

    _places_at_risk = hazards.places_at_risk
    _lost_steps = hazards.lost_steps

    def __repr__(self) -> str:
        rows, columns = self.map.grid.shape
        return f"<East Front scenario {self.title!r}: {rows} x {columns}, {len(self.units)} units, {self.weather}>"
