"""Seeded random scenarios, with rosters, passengers, seas and every option."""

import numpy as np

import fastsupply as fs
from fastsupply import civilwar
from tests.civilwar.reference import RIVER, ROAD

SIDES = ("union", "confederate")
LAYOUTS = ("odd-q", "even-q", "odd-r", "even-r")
OPTIONS = ("overland_anywhere", "coast_needs_transport", "either_bank_cuts", "zoc_blocks")
CARRIERS = ("army-hq", "headquarters", "river-transport", "naval-transport")
KINDS = (*["combat"] * 6, "leader", "depot", "naval", *CARRIERS, "naval-transport")
FLEET = ["naval-transport", "naval-transport", "army-hq", "combat"]
WATER = fs.Terrain.WATER.value


def random_map(rng, most):
    rows, columns = rng.integers(1, most + 1, 2).tolist()
    grid = fs.Grid(rows, columns, str(rng.choice(LAYOUTS)), first=str(rng.choice(["0101", "0202"])))
    terrain, hexsides = np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int)
    for name, share in {"WOODS": 0.3, "ROUGH": 0.3, "COAST": 0.6, "WATER": 0.3}.items():
        terrain[rng.random(grid.shape) < share * rng.random()] |= fs.Terrain[name].value
    shares = {"RAIL": 0.35, "MAIN_ROAD": 0.15, "MINOR_ROAD": 0.15, "MAJOR_RIVER": 0.2, "LAKE": 0.2}
    for name, share in (shares | {"NAVIGABLE_RIVER": 0.4, "TIDAL_RIVER": 0.25}).items():
        hexsides[rng.random(hexsides.shape) < share * rng.random()] |= fs.Hexside[name].value
    return fs.Map(grid, terrain, hexsides)


def random_units(rng, hexmap, with_fleet):
    grid, count = hexmap.grid, int(rng.integers(2, 18))
    kinds, sides = rng.choice(KINDS, count).tolist(), rng.choice(SIDES, count)
    if with_fleet:
        kinds[:4], sides[:4] = FLEET[:count], "union"
    hexes = np.where(rng.random(count) < 0.05, -1, rng.integers(grid.size, size=count))
    berths, carriers, sea = [None] * count, [None] * count, np.flatnonzero(hexmap.terrain & WATER)
    for unit in (unit for unit, kind in enumerate(kinds) if kind.endswith("transport")):
        water = RIVER if kinds[unit] == "river-transport" else fs.Hexside.TIDAL_RIVER
        places, hexes[unit] = np.argwhere(hexmap.hexsides.reshape(-1, 6) & water.value), -1
        if kinds[unit] == "naval-transport" and len(sea) and rng.random() < 0.7:
            hexes[unit] = rng.choice(sea)
        elif len(places):
            hexes[unit], way = rng.choice(places)
            berths[unit] = (hexes[unit], grid.neighbours(hexes[unit])[way]) if rng.random() < 0.7 else None
    # Any headquarters may carry any other, so there are long lines of them, and rings.
    share, able = rng.choice([0, 0.4, 0.7]), np.isin(kinds, CARRIERS) & (rng.random(count) < 0.7)
    for unit in (unit for unit, kind in enumerate(kinds) if not kind.endswith("transport") and rng.random() < share):
        if len(choices := np.flatnonzero(able & (sides == sides[unit]))):
            carrier = rng.choice(choices)
            carriers[unit], hexes[unit] = str(carrier), rng.choice([-1, -1, -1, hexes[carrier], hexes[unit]])
    if with_fleet and count >= len(FLEET):
        carriers[2:4], hexes[2:4] = ["1", str(rng.choice([1, 2]))], -1
    points = [1 if kind.endswith("transport") and rng.random() < 0.2 else None for kind in kinds]
    zoc = rng.random(count) < 0.8
    return fs.Units(sides, hexes, zoc=zoc, kind=kinds, hexside=berths, points=points, carrier=carriers)


def random_scenario(seed, most):
    """At most `most` hexes each way."""
    rng = np.random.default_rng(seed)
    hexmap = random_map(rng, most)
    grid, keys = hexmap.grid, ("woods", "rough", "road", "river", "lake")
    owner = rng.choice(3, grid.shape, p=rng.dirichlet([1, 1, 0.3]))
    costs = {key: [1, 2, 3, "1/2", "barred"][rng.integers(5)] for key in keys if rng.random() < 0.7}
    return civilwar.Scenario(
        hexmap,
        random_units(rng, hexmap, with_fleet=seed % 3 == 1),
        sources={side: rng.integers(grid.size, size=2) for side in SIDES},
        control={side: owner == number for number, side in enumerate(SIDES)},
        rail_cuts=rng.random(grid.shape) < 0.05,
        tables={"infantry_costs": {"clear": 1, **costs}},
        rules=civilwar.Rules(
            overland_limit=int(rng.choice([0, 1, 3, 3])), **{name: bool(rng.random() < 0.3) for name in OPTIONS}
        ),
    )


def scattered(scenario, rng, worlds):
    """Positions in which each unit stays, goes anywhere, or has no hex."""
    shape = (worlds, len(scenario.units))
    anywhere = rng.integers(scenario.map.grid.size, size=shape)
    return np.choose(rng.choice(3, shape, p=[0.4, 0.45, 0.15]), [scenario.units.hex, anywhere, -1])


def without_routes(hexmap, pairs):
    """The map, with no rail or road over the hexside between each pair of hexes."""
    hexsides = hexmap.hexsides.reshape(-1, 6).copy()
    for pair in pairs:
        for here, there in (pair, pair[::-1]):
            hexsides[here, hexmap.grid.neighbours(here) == there] &= 255 - (ROAD | fs.Hexside.RAIL).value
    return fs.Map(hexmap.grid, hexmap.terrain, hexsides.reshape(*hexmap.grid.shape, 6))
