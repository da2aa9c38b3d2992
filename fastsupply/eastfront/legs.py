"""The rules of general supply, as a program."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import ROUTES, Hexside, Terrain
from fastsupply.board.steps import side_mask
from fastsupply.eastfront.rules import BAD_WEATHERS, enemy_of
from fastsupply.engine import program
from fastsupply.engine.program import About, Area, Leg, Live, Steps
from fastsupply.engine.program.margins import Joined, Margin, Within

if TYPE_CHECKING:
    from fastsupply.eastfront.scenario import Scenario

Reasons = dict[str, Steps]  # steps that a rule applies to, by the rule's name


def _except(steps: Steps, reasons: Reasons) -> Steps:
    return reduce(lambda left, barred: left & ~barred, reasons.values(), steps)


@dataclass(frozen=True, eq=False, kw_only=True)
class Program(program.Program):
    rules: "LegRules"
    open: Area
    open_sources: Area
    rail: Leg
    road: Leg
    locs: list[Leg]  # the full one, then any that is shortened

    def legs_of(self, layer: str) -> list[Within]:
        return [Within.of(leg) for leg in {"rail": [self.rail], "road": [self.road], "loc": self.locs}[layer]]

    def margins(self) -> list[Margin]:
        """Each path has its own limit, so a longer LOC over dry ground may leave more than the shortest does."""
        return [Margin(np.flatnonzero(self.friendly), Joined(self.legs_of("loc")))]


class LegRules:
    """One side's rules in one scenario. Each bar keeps its name, so that `explain` can quote it."""

    def __init__(self, scenario: "Scenario", side: str, live: Live | None = None) -> None:
        self.scenario, self.side, self.build = scenario, side, scenario.builder(live)
        self.map, self.grid = scenario.map, scenario.map.grid
        self.rules, self.weather = scenario.rules, scenario.weather
        bad_weather = self.weather in BAD_WEATHERS
        self.road_limit = self.rules.bad_weather_road_limit if bad_weather else self.rules.road_limit
        self.loc_limit = self.rules.bad_weather_loc_limit if bad_weather else self.rules.loc_limit
        self.blown = self._hexside_marker("blown_bridges")
        self.off_route = ~(self._across(ROUTES) | self.build.step_lift("build")) | self.blown
        self.common_bars = self._bars_to_every_leg()
        self.friendly: NDArray[np.bool_] = scenario.units.side == side

    def _terrain(self, terrain: Terrain) -> Area:
        return self.build.hexes(self.map.hexes_with(terrain))

    def _across(self, features: Hexside) -> Steps:
        return self.build.steps(self.map.sides_with(features))

    def _marker(self, name: str) -> Area:
        return self.build.marker(name, getattr(self.scenario, name))

    def _hexside_marker(self, name: str) -> Steps:
        return self.build.step_marker(name, side_mask(self.grid, getattr(self.scenario, name)))

    def sources(self) -> Area:
        sources = self.build.hexes(self.scenario.sources[self.side])
        if self.side == "soviet":
            sources |= self._terrain(Terrain.MAJOR_CITY) & ~self._marker("captured")
        return self.scenario.unless_lost(self.build, sources)

    def zoc(self) -> Steps:
        reaches = self.build.into(~self._terrain(Terrain.MAJOR_CITY))
        if self.weather in ("snow", "arctic"):
            return reaches
        return reaches & ~self._across(Hexside.MAJOR_RIVER | Hexside.LAKE)

    def _bars_to_every_leg(self) -> Reasons:
        enemy = enemy_of(self.side)
        strongpoints = self.build.marker(f"{enemy}_strongpoints", self.scenario.strongpoints[enemy])
        bars = {"strongpoint exit": self.build.out_of(strongpoints)}
        if self.rules.strongpoints_bar_entry:
            bars["strongpoint entry"] = self.build.into(strongpoints)
        if self.side == "axis":
            bars["fortified line"] = self._across(Hexside.FORTIFIED_LINE) & ~self._hexside_marker("breaches")
        return bars

    def wrong_gauge(self) -> Area:
        return ~self._marker("converted") if self.side == "axis" else self._marker("converted")

    def rail_bars(self) -> Reasons:
        usable = ~(self.wrong_gauge() | self._marker("rail_cuts"))
        return {"unusable rail": ~(self.build.into(usable) & self.build.out_of(usable)), **self.road_bars()}

    def road_bars(self) -> Reasons:
        return {"blown bridge": self.blown, **self.common_bars}

    def loc_bars(self) -> Reasons:
        bars = {}
        if not (self.scenario.frozen and self.rules.frozen_rivers_open):
            bars["major river"] = self._across(Hexside.MAJOR_RIVER) & self.off_route
        if not self.scenario.frozen:
            bars["lake"] = self._across(Hexside.LAKE) & self.off_route
        if self.weather in ("dry", "lingering-mud", "mud"):
            swamps = self._terrain(Terrain.SWAMP)
            bars["swamp entry"] = self.build.into(swamps) & self.off_route
            if self.rules.swamp_exit_needs_route:
                bars["swamp exit"] = self.build.out_of(swamps) & self.off_route
        return bars | self.common_bars

    def shortening(self) -> Reasons:
        """The steps that hold a whole LOC to the shortened limit."""
        if self.weather not in ("dry", "lingering-mud"):
            return {}
        steps = {
            "marsh": self.build.into(self._terrain(Terrain.MARSH)),
            "swamp": self.build.into(self._terrain(Terrain.SWAMP)),
        }
        if self.rules.routes_keep_full_loc:
            steps["marsh"] &= self.off_route
            steps["swamp"] &= ~self._across(Hexside.MAIN_ROAD) | self.blown
        if self.weather == "lingering-mud":
            steps["woods"] = self.build.into(self._terrain(Terrain.WOODS)) & self.off_route
        return steps

    def locs(self, limit: int) -> list[tuple[Steps, int]]:
        """The steps and the limit of each kind of LOC. A short one may take any legal step, but a full one must stay dry."""
        unbarred, short = _except(self.build.every_step, self.loc_bars()), self.rules.shortened_loc_limit
        shortening = self.shortening() if short < limit else {}
        return [(_except(unbarred, shortening), limit), *[(unbarred, short)] * bool(shortening)]

    def program(self) -> Program:
        build, units, friendly = self.build, self.scenario.units, self.friendly
        enemies = build.holding(~friendly, new_enemy=True).named("enemies")
        exerting = build.holding(~friendly & units.combat & units.zoc, new_enemy=True).named("exerting a zone")
        covering = build.holding(friendly & units.combat, new_friend=True).named("friendly combat units")
        land, sources, zoc = ~self._terrain(Terrain.WATER), self.sources(), self.zoc()
        open = (land & ~enemies & ~build.zone(exerting, across=zoc, cancelled_in=covering)).named("open")
        open_sources = (sources & open).named("open sources")
        by_rail = build.way(_except(self._across(Hexside.RAIL), self.rail_bars()), open=open)
        by_road = build.way(_except(self._across(Hexside.MAIN_ROAD), self.road_bars()), open=open)
        rail = build.spread(open_sources, by_rail, self.rules.rail_limit, About("rail"))
        road = build.spread(rail.area, by_road, self.road_limit, About("road"))
        about = About("LOC", bars=self.loc_bars() | self.shortening() if build.explaining else {})
        ways = [(build.way(steps, open=open), limit) for steps, limit in self.locs(self.loc_limit)]
        locs = [build.spread(road.area, way, limit, about) for way, limit in ways]
        loc = reduce(or_, (leg.area for leg in locs))
        return Program(
            builder=build,
            friendly=friendly,
            layers={"rail": rail.area, "road": road.area, "loc": loc},
            reach=loc,
            land=land.fixed,
            sources=sources & land,
            zone=build.zone(exerting, across=zoc) & ~exerting & land,
            rules=self,
            open=open,
            open_sources=open_sources,
            rail=rail,
            road=road,
            locs=locs,
        )
