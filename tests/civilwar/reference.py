"""The chain of supply, by relaxing every step until nothing changes. It shares no logic with the package."""

from math import inf

from fastsupply import Hexside, Terrain
from tests.geometry import neighbour_table

RIVER = Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER
ROAD = Hexside.MAIN_ROAD | Hexside.MINOR_ROAD
SHIPS = ("naval", "naval-transport", "river-transport")


def line_of_carriers(units, unit):
    """The unit, its carrier, that one's carrier, and so on."""
    line = [unit]
    while (name := units.get("carrier")[line[-1]]) and units.id.index(name) not in line:
        line.append(units.id.index(name))
    return line


def standing(units, hexes, eliminated=()):
    """Each unit's hex, which is its carrier's if it has none."""

    def hex_of(unit):
        for each in line_of_carriers(units, unit):
            if each in eliminated:
                break
            if hexes[each] >= 0:
                return int(hexes[each])
        return -1

    return [hex_of(unit) for unit in range(len(units))]


class Reference:
    """`eliminated` are the units that a what-if has removed."""

    def __init__(self, scenario, side, hexes=None, eliminated=()):
        self.scenario, self.side, self.rules = scenario, side, scenario.rules
        self.neighbours = neighbour_table(scenario.map.grid)
        self.terrain, units = scenario.map.terrain.ravel().tolist(), scenario.units
        # The tests' costs are whole numbers and halves, which floats hold exactly.
        costs = scenario.tables["infantry_costs"]
        self.table = {key: inf if cost == "barred" else float(cost) for key, cost in costs.items()}
        hexsides = scenario.map.hexsides.reshape(-1, 6).tolist()
        self.features = {
            frozenset((a, b)): hexsides[a][way]
            for a, row in enumerate(self.neighbours)
            for way, b in enumerate(row)
            if b is not None
        }
        self.hexes = standing(units, units.hex if hexes is None else hexes, eliminated)
        kinds = [kind or "combat" for kind in units.get("kind")]
        placed = [(unit, hex, kinds[unit], units.side[unit] == side) for unit, hex in enumerate(self.hexes) if hex >= 0]
        self.occupied = {hex for _, hex, kind, own in placed if not own and kind not in SHIPS}
        self.closed = self.occupied | {hex for hex, kind in enumerate(self.terrain) if kind & Terrain.WATER}
        troops = [(unit, hex, own) for unit, hex, kind, own in placed if kind == "combat" and units.combat[unit]]
        if self.rules.zoc_blocks:
            ashore = [each for each in troops if not self.terrain[each[1]] & Terrain.WATER]
            zone = {other for unit, hex, own in ashore if not own and units.zoc[unit] for other in self.neighbours[hex]}
            self.closed |= zone - {hex for _, hex, own in troops if own}
        empty = [
            each
            for each in placed
            if each[3] and not units.get("points")[each[0]] and units.id[each[0]] not in units.get("carrier")
        ]
        self.at_sea = any(kind == "naval-transport" and self.terrain[hex] & Terrain.WATER for _, hex, kind, _ in empty)
        self.sea_of = self._seas()
        self.opened = set().union(*(self._stretch(*each[:3]) for each in empty if each[2].endswith("transport")))
        own = [hex if owner == side else None for owner, hex in zip(units.side, self.hexes, strict=True)]
        for unit, hex, kind, is_own in placed:
            vessels = [each for each in line_of_carriers(units, unit) if kinds[each] == "naval-transport"]
            aboard = kind not in SHIPS and vessels and self.hexes[vessels[0]] == hex
            if is_own and aboard and self.terrain[hex] & Terrain.WATER:
                own[unit] = self.sea_of[hex]
        pairs = [(a, b) for a, row in enumerate(self.neighbours) for b in row if b is not None]
        self.steps = [(a, b, self.step_cost(a, b)) for a, b in pairs]
        by_water, by_any = self._costs(rail=False), self._costs(rail=True)
        self.by_water, self.by_any = (
            {node: cost for node, cost in costs.items() if isinstance(node, int)} for costs in (by_water, by_any)
        )
        self.via = ["water" if place in by_water else "rail" if place in by_any else None for place in own]
        self.overland = [float(by_water.get(place, by_any.get(place, inf))) for place in own]
        self.supplied = [via is not None for via in self.via]

    def _seas(self):
        """A name for each water hex's body of water."""
        water, names = {hex for hex, kind in enumerate(self.terrain) if kind & Terrain.WATER}, {}
        for first in water:
            todo = [first]
            while todo:
                if (hex := todo.pop()) in water and hex not in names:
                    names[hex] = f"sea {first}"
                    todo += self.neighbours[hex]
        return names

    def seas_at(self, hex):
        """The seas that a hex is in, or that it touches if it is a coast."""
        near = [hex, *self.neighbours[hex]] if self.terrain[hex] & Terrain.COAST else [hex]
        return {self.sea_of[other] for other in near if other in self.sea_of}

    def meeting(self, pair):
        """The hexsides that share a corner with this one, which is where three hexes all touch."""
        thirds = set.intersection(*(set(self.neighbours[hex]) for hex in pair)) - {None}
        return {frozenset((hex, third)) for hex in pair for third in thirds}

    def _stretch(self, unit, hex, kind):
        water = Hexside.TIDAL_RIVER if kind == "naval-transport" else RIVER
        enemy = self.scenario.control["union" if self.side == "confederate" else "confederate"]
        fit = {pair for pair, features in self.features.items() if features & water}
        banks = 1 if self.rules.either_bank_cuts else 2
        uncut = {pair for pair in fit if sum(bank in self.occupied or enemy.flat[bank] for bank in pair) < banks}
        berth = frozenset(self.scenario.units.get("hexside")[unit] or ())
        choices = [berth] if hex in berth else [frozenset((hex, other)) for other in self.neighbours[hex]]
        stretch = {next((pair for pair in choices if pair in fit), None)} & uncut
        while more := {other for pair in stretch for other in self.meeting(pair)} & uncut - stretch:
            stretch |= more
        return stretch

    def step_cost(self, start, end):
        table, features = self.table, self.features[frozenset((start, end))]
        if "road" in table and features & ROAD:
            return table["road"]
        listed = [table[kind.name.lower()] for kind in Terrain(self.terrain[end]) if kind.name.lower() in table]
        bridged = features & (Hexside.RAIL | ROAD)
        ford = table.get("river", 0) if features & (RIVER | Hexside.MAJOR_RIVER) and not bridged else 0
        lake = table.get("lake", 0) if features & Hexside.LAKE and not bridged else 0
        return max(listed or [table["clear"]]) + ford + lake

    def links(self, rail):
        held = self.scenario.control[self.side] & ~self.scenario.rail_cuts
        coast = {hex for hex, kind in enumerate(self.terrain) if kind & Terrain.COAST}
        for pair, features in self.features.items():
            if rail and features & Hexside.RAIL and all(held.flat[hex] for hex in pair):
                yield tuple(pair)
            if pair <= coast and (self.at_sea or not self.rules.coast_needs_transport):
                yield tuple(pair)
        for pair in self.opened:
            yield from ((pair, other) for other in (*pair, *(self.meeting(pair) & self.opened)))
        if self.side == "union" and self.at_sea:
            yield from ((sea, hex) for hex in coast for sea in self.seas_at(hex))

    def _costs(self, rail):
        moves = [(a, b, 0) for link in self.links(rail) for a, b in (link, link[::-1])]
        moves += self.steps
        costs = {
            hex: 0
            for hex in range(len(self.terrain))
            if self.scenario.sources[self.side].flat[hex] and hex not in self.closed
        }
        changed = True
        while changed:
            changed = False
            for start, end, cost in moves:
                if (
                    start in costs
                    and end not in self.closed
                    and (cost or not costs[start] or self.rules.overland_anywhere)
                ):
                    total = costs[start] + cost
                    if total <= self.rules.overland_limit and total < costs.get(end, inf):
                        costs[end], changed = total, True
        return costs
