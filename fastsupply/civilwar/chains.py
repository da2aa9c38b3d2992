"""The chain of supply as a program."""

from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsupply.board.map import ROUTES, Hexside, Map, Terrain
from fastsupply.board.step_costs import StepCosts
from fastsupply.civilwar.rules import AFLOAT, SIDES, TRANSPORTS, UNION
from fastsupply.civilwar.seas import Seas
from fastsupply.civilwar.tables import BARRED, TERRAINS, needed
from fastsupply.engine import program
from fastsupply.engine.program import About, Area, Builder, Hubs, Leg, Links, Live, Steps, Way
from fastsupply.engine.program.margins import Elsewhere, Inside, Joined, Margin, Places, Within

if TYPE_CHECKING:
    from fastsupply.civilwar.scenario import Scenario

NAVIGABLE = Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER
_ROADS = Hexside.MAIN_ROAD | Hexside.MINOR_ROAD
_WATERS = {"river": NAVIGABLE | Hexside.MAJOR_RIVER, "lake": Hexside.LAKE}


def infantry_costs(hexmap: Map, table: dict, *, routes: bool = True) -> StepCosts:
    """A hex costs its dearest listed terrain, or else `clear`. A road replaces that, and unbridged water adds to it.

    If `routes` is false, the costs are those of the same map without any routes, counted in the same unit.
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


@dataclass(frozen=True)
class Chain:
    """`net` follows the rail and water links, which are free, and `whole` adds the movement points.

    If those points may be spent anywhere along the chain, `whole` starts at the departments.
    """

    net: Leg
    whole: Leg
    ports: Area  # the coast hexes from which it puts to sea


@dataclass(frozen=True, eq=False, kw_only=True)
class Program(program.Program):
    costs: StepCosts
    overland: Way
    rail: Steps
    rivers: Links | None
    seas: Seas
    by_water: Chain
    by_any: Chain
    harbours: Area  # the coast hexes from which a chain could put to sea, whatever the limit
    passengers: list[tuple[Area, Places]]  # the hex of each friendly naval transport, and the land units aboard it
    troops_zone: Area  # whether or not it blocks supply
    without_rail: Area | None  # for explaining, where a chain by water reaches, at sea too

    def legs_of(self, layer: str) -> list[Within]:
        legs = (self.by_water.net, self.by_any.net, self.by_water.whole, self.by_any.whole)
        return [Within.of(legs[list(self.layers).index(layer)])]

    def margins(self) -> list[Margin]:
        """The shortest chain counts, even if a longer one needs no rail. At sea, that is the chain to the best port."""
        chain, ashore, margins = Within.of(self.by_any.whole), self.friendly.copy(), []

        def shore_of(hex: int) -> Places:
            return np.empty(0, np.int64) if self.land.item(hex) else self.seas.shore_of(hex)

        from_port = Elsewhere(Joined([Inside(self.harbours), chain], needs_all=True), shore_of)
        for vessel, aboard in self.passengers:
            ashore[aboard] = False
            margins.append(Margin(aboard, Joined([chain, Joined([Inside(vessel), from_port], needs_all=True)])))
        return [*margins, Margin(np.flatnonzero(ashore), chain)]

    def by_way_of(self, unit: int, via: str | None) -> Area | None:
        return self.without_rail if via == "water" else None

    def zones(self, usual: Area | None = None) -> Area:
        return super().zones(usual and self.troops_zone)


def _priced(scenario: "Scenario", build: Builder, costs: StepCosts, blown: Steps) -> list[tuple[Fraction, Steps]]:
    priced = [(price, build.steps(sides) & ~blown) for price, sides in costs.by_price()]
    if blown.is_fixed:
        return priced
    unbridged = infantry_costs(scenario.map, scenario.tables["infantry_costs"], routes=False)
    return priced + [(price, build.steps(sides) & blown) for price, sides in unbridged.by_price()]


def _rivers(scenario: "Scenario", build: Builder, transports: np.ndarray, held: Area) -> Links | None:
    hexmap, is_naval, is_empty = scenario.map, scenario.unit_kinds == "naval-transport", scenario.is_empty()
    if not (((transports & is_empty).any() or build.explaining) and hexmap.sides_with(NAVIGABLE).any()):
        return None
    links = Links(
        kinds=[build.steps(hexmap.sides_with(kind)).mask for kind in (NAVIGABLE, Hexside.TIDAL_RIVER)],
        opens=np.where(transports & is_empty, is_naval, -1),
        preferred=np.array([pair or (-1, -1) for pair in scenario.units.get("hexside")], np.int64).reshape(-1, 2),
        cut=held.named("held by the enemy"),
        banks_that_cut=1 if scenario.rules.either_bank_cuts else 2,
        idle=np.where(transports & ~is_empty, is_naval, -1) if build.explaining else None,
    )
    links.name = "river"
    return links


def _seas_beside(build: Builder, ports: Area, water: Area, seas: Seas) -> Area:
    """The water hexes of each sea that one of these coast hexes touches."""
    if seas.count == 1 and not build.explaining:
        return build.any(ports) & water
    return build.spread(ports, build.way(build.into(water)), about=About("sea")).area & water


def chains(
    scenario: "Scenario", side: str, live: Live | None = None, transports: tuple[str, ...] = TRANSPORTS
) -> Program:
    """One side's chains of supply. Only the kinds of unit in `transports` open the water."""
    hexmap, units, rules, build = scenario.map, scenario.units, scenario.rules, scenario.builder(live)
    friendly, troops, limit = units.side == side, scenario.is_troops(), rules.overland_limit
    water = build.hexes(hexmap.hexes_with(Terrain.WATER))
    land, control = ~water, {name: build.marker(f"{name}_control", scenario.control[name]) for name in SIDES}

    def between(area: Area) -> Steps:
        return build.into(area) & build.out_of(area)

    enemies = build.holding(~friendly & ~np.isin(scenario.unit_kinds, AFLOAT), new_enemy=True).named("enemies")
    exerting = build.holding(~friendly & troops & units.zoc, new_enemy=True).named("exerting a zone")
    open, zone = land & ~enemies, build.zone(exerting, across=between(land)) & ~exerting
    if rules.zoc_blocks:
        covering = build.holding(friendly & troops, new_friend=True).named("friendly troops")
        open &= ~build.zone(exerting, across=between(land), cancelled_in=covering)
    sources = scenario.unless_lost(build, build.hexes(scenario.sources[side]))
    departments = (sources & open.named("open")).named("departments")

    afloat = friendly & np.isin(scenario.unit_kinds, transports)
    rivers = _rivers(scenario, build, afloat, control[SIDES[1 - SIDES.index(side)]] | enemies)
    ships = build.holding(afloat & scenario.is_empty() & (scenario.unit_kinds == "naval-transport"))
    sailing = build.any(ships & water).named("a ship at sea") | build.any(build.lift("launch", water))
    coast = build.hexes(hexmap.hexes_with(Terrain.COAST)) & land
    seas = Seas(hexmap)
    shores = np.zeros(hexmap.grid.shape, bool)
    shores.flat[seas.shores[:, 1]] = True
    sea = (build.hexes(shores) & sailing).named("sea") if side == UNION else build.nowhere
    hubs = Hubs(seas.shores, sea, "sea")
    coastwise = between(coast) & build.into(sailing) if rules.coast_needs_transport else between(coast)
    blown = build.step_marker("blown_bridges", np.zeros(hexmap.grid.shape, np.uint8))
    usable = control[side] & ~build.marker("rail_cuts", scenario.rail_cuts)
    rail = build.steps(hexmap.sides_with(Hexside.RAIL)) & between(usable) & ~blown

    costs = infantry_costs(hexmap, needed(scenario.tables, "tracing supply", "infantry_costs"))
    priced = _priced(scenario, build, costs, blown)
    overland = build.way(costs=priced, open=open)

    def chain(**modes: Steps) -> Chain:
        free, about = reduce(or_, modes.values()), About("overland", modes=modes)
        by_links = build.way(costs=[(0, free)], open=open, links=rivers, hubs=hubs)
        net = build.spread(departments, by_links, about=About("the chain", modes=modes))
        whole = build.spread(net.area, overland, limit, About("overland"))
        if rules.overland_anywhere:
            mixed = [(Fraction(0), free), *((price, steps & ~free) for price, steps in priced)]
            whole = build.spread(departments, build.way(costs=mixed, open=open, links=rivers, hubs=hubs), limit, about)
        return Chain(net, whole, sea & (whole if rules.overland_anywhere else net).area)

    by_water, by_any, carriers = chain(coast=coastwise), chain(rail=rail, coast=coastwise), scenario.carriers
    at_sea = _seas_beside(build, by_any.ports, water, seas)
    without_rail = by_water.whole.area | _seas_beside(build, by_water.ports, water, seas) if build.explaining else None
    vessels = (each for each in carriers.passengers() if friendly[each[0]])
    passengers = [(build.holding(units.original == vessel), aboard) for vessel, aboard in vessels]
    return Program(
        builder=build,
        friendly=friendly,
        layers={
            "water": by_water.net.area,
            "rail": by_any.net.area,
            "water_chain": by_water.whole.area,
            "chain": by_any.whole.area,
        },
        reach=by_any.whole.area,
        reads=[(by_any.whole.area | at_sea & vessel, aboard) for vessel, aboard in passengers],
        carrier=carriers.carrier if (carriers.carrier >= 0).any() else None,
        land=land.fixed,
        sources=sources,
        zone=zone if rules.zoc_blocks else None,
        troops_zone=zone,
        open=open,
        costs=costs,
        overland=overland,
        rail=rail,
        rivers=rivers,
        seas=seas,
        by_water=by_water,
        by_any=by_any,
        harbours=sea if rules.overland_anywhere else by_any.ports,
        passengers=passengers,
        without_rail=without_rail,
    )
