"""The cost table that a caller gives to `Search.reachable`, in the names of any game's map and markers."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fastsupply.board.map import Hexside, Terrain
from fastsupply.board.masks import as_sides
from fastsupply.checks import choose, fraction, instance, keyed
from fastsupply.engine.program import Builder, Steps
from fastsupply.errors import ScenarioError, fold, located
from fastsupply.game.prices import Price, Priced, Tariff, priced_steps

if TYPE_CHECKING:
    from fastsupply.game.scenario import Scenario

MOST_COST, MOST_DENOMINATOR = 10**6, 10**6


def _price(given: Any) -> Price:
    if isinstance(given, str) and fold(given) == "barred":
        return math.inf
    price = fraction('a cost that is not "barred"', given, MOST_COST)
    near = price.limit_denominator(MOST_DENOMINATOR)  # so that the float 1/3 is a third
    if near != price and not (isinstance(given, float) and float(near) == given):
        raise ScenarioError(f"the denominator of {given} is past the limit of {MOST_DENOMINATOR:,}")
    return near


def movement_costs(scenario: "Scenario[Any]", build: Builder, table: Any) -> Priced:
    """Price the steps by a caller's table. If the game's names are fixed, it may use one that this map does not have."""
    hexmap, markers = scenario.map, scenario.marker_masks()
    own = [*hexmap.terrain_names, *hexmap.route_names, *hexmap.hexside_names, *markers]
    usual = [] if scenario.game.any_name else [str(flag.name).lower() for flag in (*Terrain, *Hexside)]
    known = dict.fromkeys(own + usual)

    def steps_named(name: str) -> Steps:
        if name in markers and markers[name].ndim == 2:
            return build.into(build.marker(name, markers[name]))
        if name in markers:
            return build.step_marker(name, as_sides(markers[name]))
        if name in hexmap.terrain_names:
            return build.into(build.hexes(hexmap.hexes_named(name)))
        steps = build.steps(hexmap.steps_named(name)) if name in own else ~build.every_step
        has_bridges = name in hexmap.route_names and scenario.bridge_marker in markers
        return steps & ~steps_named(scenario.bridge_marker) if has_bridges else steps

    def tariff(given: Any) -> Tariff:
        entries = []
        for name, price in instance("it", given, Mapping).items():
            steps = steps_named(choose("name", name, known))
            with located(name):
                entries.append((steps, _price(price)))
        return entries

    parts = keyed(table, {"default": _price} | dict.fromkeys(("enter", "cross", "along"), tariff))
    enter, cross, along = (parts.get(key, []) for key in ("enter", "cross", "along"))
    return priced_steps(parts.get("default", _price(1)), enter, cross, along, build.every_step)
