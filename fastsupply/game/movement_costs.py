"""The cost table that a caller gives to `Search.reachable`, in the names of any game's map and markers."""

import math
from collections.abc import Mapping
from typing import Any

from fastsupply.board.map import Hexside, Map, Terrain
from fastsupply.board.masks import as_sides
from fastsupply.checks import choose, fraction, instance, keyed
from fastsupply.engine.program import Builder, Steps
from fastsupply.engine.solving.source import Flags
from fastsupply.errors import ScenarioError, fold, located
from fastsupply.game.prices import Price, Priced, Tariff, priced_steps

MOST_COST, MOST_DENOMINATOR = 10**6, 10**6


def _price(given: Any) -> Price:
    if isinstance(given, str) and fold(given) == "barred":
        return math.inf
    price = fraction('a cost that is not "barred"', given, MOST_COST)
    near = price.limit_denominator(MOST_DENOMINATOR)  # so that the float 1/3 is a third
    if near != price and not (isinstance(given, float) and float(near) == given):
        raise ScenarioError(f"the denominator of {given} is past the limit of {MOST_DENOMINATOR:,}")
    return near


class _CostNames:
    def __init__(
        self, hexmap: Map, markers: Mapping[str, Flags], build: Builder, fixed: bool, bridge_marker: str
    ) -> None:
        self._map = hexmap
        self._markers = markers
        self._build = build
        self._bridge_marker = bridge_marker
        usual = [str(flag.name).lower() for flag in (*Terrain, *Hexside)] if fixed else []
        own = [*hexmap.terrain_names, *hexmap.route_names, *hexmap.hexside_names, *markers]
        self._known, self._own = dict.fromkeys([*own, *usual]), set(own)

    def steps(self, written: Any) -> Steps:
        name, hexmap, build = choose("name", written, self._known), self._map, self._build
        if name in self._markers and self._markers[name].ndim == 2:
            return build.into(build.marker(name, self._markers[name]))
        if name in self._markers:
            return build.step_marker(name, as_sides(self._markers[name]))
        if name in hexmap.terrain_names:
            return build.into(build.hexes(hexmap.hexes_named(name)))
        steps = build.steps(hexmap.steps_named(name)) if name in self._own else ~build.every_step
        is_route = name in hexmap.route_names
        return steps & ~self.steps(self._bridge_marker) if is_route and self._bridge_marker in self._markers else steps

    def tariff(self, given: Any) -> Tariff:
        instance("it", given, Mapping)
        tariff = []
        for name, price in given.items():
            steps = self.steps(name)
            with located(name):
                tariff.append((steps, _price(price)))
        return tariff


def movement_costs(
    hexmap: Map, markers: Mapping[str, Flags], build: Builder, table: Any, fixed_names: bool, bridge_marker: str
) -> Priced:
    """Price the steps by a caller's table.

    With `fixed_names`, it may name any built-in terrain or hexside, even one that this map does not have.
    """
    names = _CostNames(hexmap, markers, build, fixed_names, bridge_marker)
    parts = keyed(table, {"default": _price} | dict.fromkeys(("enter", "cross", "along"), names.tariff))
    enter, cross, along = (parts.get(key, []) for key in ("enter", "cross", "along"))
    return priced_steps(parts.get("default", _price(1)), enter, cross, along, build.every_step)
