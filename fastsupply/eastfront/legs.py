"""The rules of general supply, as masks of the sides by which each hex may be entered."""

from functools import reduce
from typing import TYPE_CHECKING

from fastsupply.board.grid import ALL_SIDES
from fastsupply.board.hexsets import side_mask
from fastsupply.board.map import ROUTES, Hexside, Terrain
from fastsupply.eastfront.rules import BAD_WEATHERS, enemy_of
from fastsupply.engine.chain import Chain, Hexes, Leg, Sides

if TYPE_CHECKING:
    from fastsupply.eastfront.scenario import Scenario

Reasons = dict[str, Sides]  # steps that a rule applies to, by the rule's name


def _into(hexes: Hexes) -> Sides:
    return hexes * ALL_SIDES


def _except(steps: Sides, reasons: Reasons) -> Sides:
    return reduce(lambda left, barred: left & ~barred, reasons.values(), steps)


class SideRules:
    """One side's rules in one scenario. Each bar keeps its name, so that `explain` can quote it."""

    def __init__(self, scenario: "Scenario", side: str, *, loc_limit: int | None = None) -> None:
        self.scenario, self.side = scenario, side
        self.map, self.rules, self.weather = scenario.map, scenario.rules, scenario.weather
        self.grid = scenario.map.grid
        bad_weather = self.weather in BAD_WEATHERS
        self.road_limit = self.rules.bad_weather_road_limit if bad_weather else self.rules.road_limit
        self.loc_limit = self.rules.bad_weather_loc_limit if bad_weather else self.rules.loc_limit
        if loc_limit is not None:
            self.loc_limit = loc_limit
        self.shortened_limit = min(self.rules.shortened_loc_limit, self.loc_limit)
        self.blown = side_mask(self.grid, scenario.blown_bridges)
        self.off_route = ~self.map.sides_with(ROUTES) | self.blown
        self.common_bars = self._bars_to_every_leg()

    def sources(self) -> Hexes:
        listed = self.scenario.sources[self.side]
        if self.side == "axis":
            return listed
        return listed | self.map.hexes_with(Terrain.MAJOR_CITY) & ~self.scenario.captured

    def zoc(self) -> Sides:
        reaches = _into(~self.map.hexes_with(Terrain.MAJOR_CITY))
        if self.weather in ("snow", "arctic"):
            return reaches
        return reaches & ~self.map.sides_with(Hexside.MAJOR_RIVER | Hexside.LAKE)

    def _bars_to_every_leg(self) -> Reasons:
        strongpoints = self.scenario.strongpoints[enemy_of(self.side)]
        bars = {"strongpoint exit": self.grid.facing(strongpoints)}
        if self.rules.strongpoints_bar_entry:
            bars["strongpoint entry"] = _into(strongpoints)
        if self.side == "axis":
            breaches = side_mask(self.grid, self.scenario.breaches)
            bars["fortified line"] = self.map.sides_with(Hexside.FORTIFIED_LINE) & ~breaches
        return bars

    def wrong_gauge(self) -> Hexes:
        return ~self.scenario.converted if self.side == "axis" else self.scenario.converted

    def rail_bars(self) -> Reasons:
        unusable = self.wrong_gauge() | self.scenario.rail_cuts
        return {"unusable rail": _into(unusable) | self.grid.facing(unusable), **self.road_bars()}

    def road_bars(self) -> Reasons:
        return {"blown bridge": self.blown, **self.common_bars}

    def loc_bars(self) -> Reasons:
        bars = {}
        if not (self.scenario.frozen and self.rules.frozen_rivers_open):
            bars["major river"] = self.map.sides_with(Hexside.MAJOR_RIVER) & self.off_route
        if not self.scenario.frozen:
            bars["lake"] = self.map.sides_with(Hexside.LAKE) & self.off_route
        if self.weather in ("dry", "lingering-mud", "mud"):
            swamps = self.map.hexes_with(Terrain.SWAMP)
            bars["swamp entry"] = _into(swamps) & self.off_route
            if self.rules.swamp_exit_needs_route:
                bars["swamp exit"] = self.grid.facing(swamps) & self.off_route
        return bars | self.common_bars

    def shortening(self) -> Reasons:
        """The steps that hold a whole LOC to the shortened limit."""
        if self.weather not in ("dry", "lingering-mud"):
            return {}
        steps = {
            "marsh": _into(self.map.hexes_with(Terrain.MARSH)),
            "swamp": _into(self.map.hexes_with(Terrain.SWAMP)),
        }
        if self.rules.routes_keep_full_loc:
            steps["marsh"] &= self.off_route
            steps["swamp"] &= ~self.map.sides_with(Hexside.MAIN_ROAD) | self.blown
        if self.weather == "lingering-mud":
            steps["woods"] = _into(self.map.hexes_with(Terrain.WOODS)) & self.off_route
        return steps

    def loc_legs(self) -> tuple[Leg, ...]:
        """The limit belongs to the path, not the hex: a short LOC may go anywhere, a full one must stay dry."""
        unbarred = _except(self.grid.inner_sides, self.loc_bars())
        shortening = self.shortening() if self.shortened_limit < self.loc_limit else {}
        full = Leg("loc", _except(unbarred, shortening), self.loc_limit)
        return (full, Leg("loc", unbarred, self.shortened_limit)) if shortening else (full,)

    def chain(self) -> Chain:
        units = self.scenario.units
        rail = Leg("rail", _except(self.map.sides_with(Hexside.RAIL), self.rail_bars()), self.rules.rail_limit)
        road = Leg("road", _except(self.map.sides_with(Hexside.MAIN_ROAD), self.road_bars()), self.road_limit)
        return Chain(
            grid=self.grid,
            passable=~self.map.hexes_with(Terrain.WATER),
            sources=self.sources(),
            zoc=self.zoc(),
            nets=(rail, road),
            dense=self.loc_legs(),
            friendly=units.side == self.side,
            covers=units.combat,
            controls=units.combat & units.zoc,
        )
