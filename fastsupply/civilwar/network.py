"""The chain of supply as a Network."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastsupply.board.grid import ALL_SIDES
from fastsupply.board.map import Hexside, Map, Terrain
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


def infantry_costs(hexmap: Map, table: dict) -> StepCosts:
    """A hex costs its dearest listed terrain, or else `clear`. A road replaces that; an unbridged river adds to it."""
    prices: dict[str, Any] = {key: np.inf if cost == BARRED else cost for key, cost in table.items()}
    mixes, kinds = np.unique(hexmap.terrain, return_inverse=True)
    base = [
        max((prices[key] for key, kind in TERRAINS.items() if mix & kind and key in prices), default=prices["clear"])
        for mix in mixes.tolist()
    ]
    costs: list[Any] = [*base, *(cost + prices.get("river", 0) for cost in base), prices.get("road", prices["clear"])]
    unbridged = (hexmap.hexsides & int(NAVIGABLE | Hexside.MAJOR_RIVER) != 0) & (
        hexmap.hexsides & int(_ROADS | Hexside.RAIL) == 0
    )
    kinds = kinds.reshape(*hexmap.grid.shape, 1).astype(np.uint16) + unbridged * np.uint16(len(base))
    if "road" in prices:
        kinds[hexmap.hexsides & int(_ROADS) != 0] = len(costs) - 1
    return StepCosts.of(kinds, [None if cost == np.inf else cost for cost in costs])


def _within(hexmap: Map, hexes: Hexes) -> Sides:
    """The sides that have one of `hexes` on both hands."""
    return hexes * hexmap.grid._facing(hexes)


def usable_rail(scenario: "Scenario", side: str) -> Sides:
    return scenario.map._sides(Hexside.RAIL) & _within(scenario.map, scenario.control[side] & ~scenario.rail_cuts)


def network(scenario: "Scenario", side: str, carriers: tuple[str, ...] = TRANSPORTS) -> Network:
    """`carriers` are the kinds of transport that count."""
    hexmap, units, rules, kinds = scenario.map, scenario.units, scenario.rules, scenario._kinds
    land, friendly = ~hexmap._hexes(Terrain.WATER), units.side == side
    costs = infantry_costs(hexmap, needed(scenario.tables, "tracing supply", "infantry_costs"))
    coast, limit = hexmap._hexes(Terrain.COAST) & land, costs.within(rules.overland_limit)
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
        zoc=land * ALL_SIDES if rules.zoc_blocks else None,
        covers=scenario._troops(),
        controls=scenario._troops() & units.zoc,
        lines=(("rail", usable_rail(scenario, side)), ("coast", _within(hexmap, coast))),
        channels=Channels(
            mode="river",
            classes=[hexmap._sides(NAVIGABLE), hexmap._sides(Hexside.TIDAL_RIVER)],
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
    )
