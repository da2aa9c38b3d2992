"""Three shapes of custom rules, and the other games, on the generated maps."""

import tomllib
from dataclasses import replace

import numpy as np

import fastsupply as fs
from bench.workloads import ROOT, SEED, SIZES
from fastsupply import civilwar, colonial, custom, eastfront
from fastsupply.custom import Leg

TRUCK = {
    "enter": {"woods": 2, "marsh": 3, "swamp": "barred"},
    "cross": {"major_river": 2},
    "along": {"main_road or minor_road": "1/2", "rail": 1},
}
RAIL = Leg("railway", steps="rail and out_of(converted) and into(converted)")
SHAPES = {
    "any length": ([Leg("line", steps="not swamp and (rail or main_road or minor_road or not major_river)")], None),
    "points": ([RAIL, Leg("highway", steps="main_road", limit=20), Leg("draw", costs="truck", limit=6)], None),
    "relays": (
        [RAIL, Leg("draw", costs="truck", limit=5), Leg("throw", relay="unit.hq", costs="truck", limit="unit.range")],
        "draw or throw",
    ),
}


def front(size):
    return eastfront.generate(*SIZES[size], seed=SEED)


def spiral_line(grid):
    """Hexes that wind inward through every second line."""
    numbers, line = np.arange(grid.size).reshape(grid.rows, grid.columns), []
    while numbers.size:
        line += [*numbers[0], *numbers[1:2, -1]]
        numbers = np.rot90(numbers[2:])
    return np.array(line)


def shaped(shape, base):
    """One unit in ten is an HQ, which only the relays use."""
    legs, supplied = SHAPES[shape]
    rules = custom.Rules(legs, supplied=supplied, costs={"truck": TRUCK}, define={"blocked": "water or enemy or zoc"})
    count = len(base.units)
    ranges = np.random.default_rng(SEED).integers(6, 13, count).tolist()
    hq = [unit % 10 == 0 for unit in range(count)]
    units = base.units.replace(hq=hq, range=[each if is_hq else None for each, is_hq in zip(ranges, hq, strict=True)])
    return custom.Scenario(
        base.map, units, rules=rules, sides=base.sides, sources=base.sources, markers={"converted": base.converted}
    )


def with_own_hqs(relays):
    """Each unit is tied to the HQ of its side that is nearest at the start."""
    units, distance = relays.units, relays.map.grid.distance
    hqs = {side: np.flatnonzero(np.array(units.get("hq")) & (units.side == side)) for side in relays.sides}
    parents = [
        units.id[hqs[side][distance(units.hex[hqs[side]], hex).argmin()]]
        for side, hex in zip(units.side, units.hex, strict=True)
    ]
    *others, throw = relays.rules.legs
    rules = relays.rules.replace(legs=[*others, replace(throw, serves="unit.parent == relay.id")])
    return relays.replace(rules=rules, units=units.replace(parent=parents))


def with_bonds(points):
    """No leg enters an empty hex between two enemies, or crosses a hexside between two."""
    legs = [replace(leg, steps=f"({leg.steps}) and not flanked(enemy)") for leg in points.rules.legs]
    define = {"blocked": "water or enemy or zoc or between(enemy) and not friend"}
    return points.replace(rules=points.rules.replace(legs=legs, define=define))


def wrapped(scenario):
    hexmap = scenario.map
    return scenario.replace(map=fs.Map(hexmap.grid.replace(wrap=True), hexmap.terrain, hexmap.hexsides))


def in_play(base):
    """The relays shape as a game is played: rail can be cut, and in mud an HQ draws over 3 points and not 5."""
    rail = Leg("railway", steps=f"{RAIL.steps} and not rail_cuts")
    legs = [rail, Leg("draw", costs="truck", limit="3 if weather == 'mud' else 5"), SHAPES["relays"][0][2]]
    relays = shaped("relays", base)
    rules = relays.rules.replace(legs=legs, weathers=["dry", "mud"])
    return relays.replace(rules=rules, weather="dry", markers={**relays.markers, "rail_cuts": ()})


def east_front_as_data(base):
    table = tomllib.loads((ROOT / "tests/custom/cases/east-front-rules.toml").read_text())
    legs = [Leg(**{key.replace("from", "from_"): value for key, value in leg.items()}) for leg in table.pop("legs")]
    markers = {name: getattr(base, name) for name in ("converted", "rail_cuts", "captured")}
    markers |= {f"{side}_strongpoints": hexes for side, hexes in base.strongpoints.items()}
    return custom.Scenario(
        base.map,
        base.units,
        rules=custom.Rules(legs, **table),
        sides=base.sides,
        sources=base.sources,
        markers=markers,
        hexside_markers=dict.fromkeys(("breaches", "blown_bridges", "lake", "fortified_line"), ""),
    )


def western_theatre(base):
    grid, hexsides, terrain = base.map.grid, base.map.hexsides.copy(), base.map.terrain.copy()
    hexsides[hexsides & fs.Hexside.MAJOR_RIVER.value != 0] |= fs.Hexside.NAVIGABLE_RIVER.value
    terrain[-1] = fs.Terrain.COAST
    banks = np.flatnonzero((hexsides & fs.Hexside.NAVIGABLE_RIVER.value).any(axis=2))
    boats = np.random.default_rng(SEED).choice(banks[banks % grid.columns < 130], 12)
    sides = [*np.where(base.units.side == "axis", "union", "confederate"), *["union"] * 12]
    units = fs.Units(sides, [*base.units.hex, *boats], kind=[None] * len(base.units) + ["river-transport"] * 12)
    west = np.tile(np.arange(grid.columns) < grid.columns // 2, (grid.rows, 1))
    return civilwar.Scenario(
        fs.Map(grid, terrain, hexsides),
        units,
        sources={"union": base.sources["axis"]},
        control={"union": west, "confederate": ~west},
        tables={"infantry_costs": {"clear": 1, "woods": 2, "rough": 2, "marsh": 2, "swamp": 3, "river": 1}},
    )


def frontier(base):
    bases = np.flatnonzero(base.map.terrain == fs.Terrain.MAJOR_CITY)
    return colonial.Scenario(base.map, fs.Units(base.units.side, base.units.hex), sources={"axis": bases})
