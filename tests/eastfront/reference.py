"""The East Front rules of general supply, one step at a time. It shares no logic with the package."""

from collections import deque

from fastsupply import Hexside, Terrain
from tests.geometry import neighbour_table


class Reference:
    def __init__(self, scenario, side, hexes=None):
        self.scenario, self.side, self.rules, self.weather = scenario, side, scenario.rules, scenario.weather
        self.neighbours = neighbour_table(scenario.map.grid)
        self.terrain = scenario.map.terrain.ravel().tolist()
        self.hexsides = scenario.map.hexsides.reshape(-1, 6).tolist()
        self.hexes = [int(hex) for hex in (scenario.units.hex if hexes is None else hexes)]
        self.blown = {frozenset(pair) for pair in scenario.blown_bridges.tolist()}
        self.breached = {frozenset(pair) for pair in scenario.breaches.tolist()}
        self.strongpoints = scenario.strongpoints["soviet" if side == "axis" else "axis"].ravel().tolist()
        bad = self.weather in ("mud", "snow", "arctic")
        self.limits = {
            "rail": self.rules.rail_limit,
            "road": self.rules.bad_weather_road_limit if bad else self.rules.road_limit,
            "loc": self.rules.bad_weather_loc_limit if bad else self.rules.loc_limit,
        }
        self.closed = self._closed()
        self.source = {hex for hex in range(len(self.terrain)) if self._is_source(hex) and hex not in self.closed}
        self.rail = set(self._spread("rail", self.source))
        self.road = set(self._spread("road", self.rail))
        self.loc = self._spread("loc", self.road)
        own = [hex if owner == side else None for owner, hex in zip(scenario.units.side, self.hexes, strict=True)]
        self.supplied = [hex in self.loc for hex in own]
        self.loc_length = [self.loc.get(hex, -1) for hex in own]
        layers = ("source", "rail", "road", "loc")
        self.via = [next((name for name in layers if hex in getattr(self, name)), None) for hex in own]

    def has(self, hex, terrain):
        return bool(self.terrain[hex] & terrain.value)

    def crosses(self, start, end, feature):
        is_route = feature in (Hexside.RAIL, Hexside.MAIN_ROAD, Hexside.MINOR_ROAD)
        if is_route and frozenset((start, end)) in self.blown:
            return False
        return bool(self.hexsides[start][self.neighbours[start].index(end)] & feature.value)

    def on_route(self, start, end):
        return any(self.crosses(start, end, kind) for kind in (Hexside.RAIL, Hexside.MAIN_ROAD, Hexside.MINOR_ROAD))

    def _is_source(self, hex):
        city = self.side == "soviet" and self.has(hex, Terrain.MAJOR_CITY) and not self.scenario.captured.flat[hex]
        return city or self.scenario.sources[self.side].flat[hex]

    def _closed(self):
        units = self.scenario.units
        enemy, zone, covered = set(), set(), set()
        for unit, hex in enumerate(self.hexes):
            if hex < 0:
                continue
            if units.side[unit] == self.side:
                if units.combat[unit]:
                    covered.add(hex)
                continue
            enemy.add(hex)
            for other in self.neighbours[hex] if units.combat[unit] and units.zoc[unit] else ():
                if other is None or self.has(other, Terrain.MAJOR_CITY):
                    continue
                wet = self.crosses(hex, other, Hexside.MAJOR_RIVER) or self.crosses(hex, other, Hexside.LAKE)
                if not wet or self.weather in ("snow", "arctic"):
                    zone.add(other)
        water = {hex for hex in range(len(self.terrain)) if self.has(hex, Terrain.WATER)}
        return water | enemy | (zone - covered)

    def _usable_rail(self, hex):
        return self.scenario.converted.flat[hex] == (self.side == "axis") and not self.scenario.rail_cuts.flat[hex]

    def may_step(self, leg, start, end):
        if end in self.closed or self.strongpoints[start]:
            return False
        if self.strongpoints[end] and self.rules.strongpoints_bar_entry:
            return False
        fortified = self.crosses(start, end, Hexside.FORTIFIED_LINE) and frozenset((start, end)) not in self.breached
        if fortified and self.side == "axis":
            return False
        if leg == "rail":
            return self.crosses(start, end, Hexside.RAIL) and self._usable_rail(start) and self._usable_rail(end)
        if leg == "road":
            return self.crosses(start, end, Hexside.MAIN_ROAD)
        if self.on_route(start, end):
            return True
        frozen = self.scenario.frozen
        if self.crosses(start, end, Hexside.MAJOR_RIVER) and not (frozen and self.rules.frozen_rivers_open):
            return False
        if self.crosses(start, end, Hexside.LAKE) and not frozen:
            return False
        swampy = self.has(end, Terrain.SWAMP) or (self.rules.swamp_exit_needs_route and self.has(start, Terrain.SWAMP))
        return not (swampy and self.weather in ("dry", "lingering-mud", "mud"))

    def shortens(self, start, end):
        if self.weather not in ("dry", "lingering-mud"):
            return False
        lenient = self.rules.routes_keep_full_loc
        if self.has(end, Terrain.MARSH) and not (lenient and self.on_route(start, end)):
            return True
        if self.has(end, Terrain.SWAMP) and not (lenient and self.crosses(start, end, Hexside.MAIN_ROAD)):
            return True
        return self.weather == "lingering-mud" and self.has(end, Terrain.WOODS) and not self.on_route(start, end)

    def fits(self, leg, length, shortened):
        limit = self.limits[leg]
        return (limit is None or length <= limit) and not (shortened and length > self.rules.shortened_loc_limit)

    def _spread(self, leg, starts):
        """The least legal length to each hex, searching over (hex, whether the path has been shortened)."""
        seen = {(hex, False) for hex in starts}
        queue = deque((hex, False, 0) for hex in starts)
        lengths = {}
        while queue:
            hex, shortened, length = queue.popleft()
            lengths.setdefault(hex, length)
            for other in self.neighbours[hex]:
                if other is None or not self.may_step(leg, hex, other):
                    continue
                now_short = shortened or (leg == "loc" and self.shortens(hex, other))
                if self.fits(leg, length + 1, now_short) and (other, now_short) not in seen:
                    seen.add((other, now_short))
                    queue.append((other, now_short, length + 1))
        return lengths
