"""The chain of supply as a Network."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastsupply.board.map import ROUTES, Hexside, Map, Terrain
from fastsupply.civilwar.rules import AFLOAT, SIDES, TRANSPORTS, UNION
from fastsupply.civilwar.tables import BARRED, TERRAINS, needed
from fastsupply.engine.chain import Hexes, Sides
from fastsupply.engine.routes.network import Channels, Network, StepCosts

if TYPE_CHECKING:
    from fastsupply.civilwar.scenario import Scenario

NAVIGABLE = Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER
WATER_MODES = ("river", "coast", "sea")
ALL_MODES = (*WATER_MODES, "rail")
_ROADS = Hexside.MAIN_ROAD | Hexside.MINOR_ROAD
_WATERS = {"river": NAVIGABLE | Hexside.MAJOR_RIVER, "lake": Hexside.LAKE}


def infantry_costs(hexmap: Map, table: dict, *, routes: bool = True) -> StepCosts:
    """A hex costs its dearest listed terrain, or else `clear`. A road replaces that; unbridged water adds to it.

    With no `routes`, the costs are those of the same map without any, in the same measure.
    """
    prices: dict[str, Any] = {key: np.inf if cost == BARRED else cost for key, cost in table.items()}
    mixes, mix_of = np.unique(hexmap.terrain, return_inverse=True)
    costs: list[Any] = [
        max((prices[key] for key, kind in TERRAINS.items() if mix & kind and key in prices), default=prices["clear"])
        for mix in mixes.tolist()
    ]
    hexsides = hexmap.hexsides if routes else hexmap.hexsides & ~np.uint8(ROUTES)
    kinds = mix_of.reshape(*hexmap.grid.shape, 1).astype(np.uint16).repeat(6, axis=2)
    for key in (key for key in _WATERS if key in prices):
        kinds += ((hexsides & int(_WATERS[key]) != 0) & (hexsides & int(ROUTES) == 0)) * np.uint16(len(costs))
        costs += [cost + prices[key] for cost in costs]
    if "road" in prices:
        kinds[hexsides & int(_ROADS) != 0] = len(costs)
    costs.append(prices.get("road", prices["clear"]))
    return StepCosts.of(kinds, [None if cost == np.inf else cost for cost in costs])


def _within(hexmap: Map, hexes: Hexes) -> Sides:
    """The sides that have one of `hexes` on both hands."""
    return hexes * hexmap.grid.facing(hexes)


def usable_rail(scenario: "Scenario", side: str) -> Sides:
    return scenario.map.sides_with(Hexside.RAIL) & _within(scenario.map, scenario.control[side] & ~scenario.rail_cuts)


def network(scenario: "Scenario", side: str, carriers: tuple[str, ...] = TRANSPORTS) -> Network:
    """`carriers` are the kinds of transport that count."""
    hexmap, units, rules, kinds = scenario.map, scenario.units, scenario.rules, scenario._kinds
    land, friendly = ~hexmap.hexes_with(Terrain.WATER), units.side == side
    costs = infantry_costs(hexmap, needed(scenario.tables, "tracing supply", "infantry_costs"))
    coast, limit = hexmap.hexes_with(Terrain.COAST) & land, costs.within(rules.overland_limit)
    working = friendly & scenario._empty() & np.isin(kinds, carriers)
    is_naval = kinds == "naval-transport"
    return Network(
        grid=hexmap.grid,
        passable=land,
        sources=scenario.sources[side],
        costs=costs,
        limit=limit,
        reach=limit,
        friendly=friendly,
        occupies=~np.isin(kinds, AFLOAT),
        allowance=np.full(len(units), limit),
        zoc=_within(hexmap, land) if rules.zoc_blocks else None,
        covers=scenario._troops(),
        controls=scenario._troops() & units.zoc,
        lines=(("rail", usable_rail(scenario, side)), ("coast", _within(hexmap, coast))),
        channels=Channels(
            mode="river",
            classes=[hexmap.sides_with(NAVIGABLE), hexmap.sides_with(Hexside.TIDAL_RIVER)],
            held=scenario.control[SIDES[1 - SIDES.index(side)]],
            banks_that_cut=1 if rules.either_bank_cuts else 2,
            carrier_class=np.where(working, is_naval, -1),
            berth=np.array([pair or (-1, -1) for pair in units.get("hexside")], np.int64).reshape(-1, 2),
        ),
        hub=("sea", coast) if side == UNION else None,
        sea_modes=("sea", "coast") if rules.coast_needs_transport else ("sea",),
        sails=working & is_naval,
        passes=(WATER_MODES, ALL_MODES),
        links_anywhere=rules.overland_anywhere,
        riders=scenario._carriers if (scenario._carriers.carrier >= 0).any() else None,
    )
