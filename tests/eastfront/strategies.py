"""Random East Front scenarios, dense with every feature."""

import numpy as np
from hypothesis import strategies as st

import fastsupply as fs
from fastsupply import eastfront
from tests.geometry import neighbour_table

LAYOUTS = ["odd-q", "even-q", "odd-r", "even-r"]
WEATHERS = ["dry", "lingering-mud", "mud", "frost", "snow", "arctic"]
# Either side of one word, and of two and three strips at the usual halos.
LONG = [1, 2, 63, 64, 65, 66, 113, 114, 115, 118, 119, 128, 129, 164, 165]
SMALL_SHAPES = st.tuples(st.integers(1, 20), st.integers(1, 20))
SHAPES = st.one_of(
    SMALL_SHAPES,
    st.tuples(st.sampled_from(LONG), st.integers(1, 9)),
    st.tuples(st.integers(1, 9), st.sampled_from(LONG)),
)


def random_rules(rng):
    options = [
        "frozen_rivers_open",
        "swamp_exit_needs_route",
        "routes_keep_full_loc",
        "strongpoints_bar_entry",
    ]
    fields = {name: bool(rng.random() < 0.3) for name in options}
    if rng.random() < 0.4:
        for name in [
            "road_limit",
            "bad_weather_road_limit",
            "loc_limit",
            "bad_weather_loc_limit",
            "shortened_loc_limit",
        ]:
            fields[name] = int(rng.choice([0, 1, 2, 3, 4, 6, 9, 16, 17, 40]))
        fields["rail_limit"] = [None, None, 0, 9][rng.integers(4)]
    return eastfront.Rules(**fields)


def random_map(grid, rng):
    table = neighbour_table(grid)
    terrain = np.zeros(grid.shape, np.uint16)
    for kind in fs.Terrain:
        share = rng.choice([0, 0.005, 0.02] if kind in (fs.Terrain.WATER, fs.Terrain.MAJOR_CITY) else [0, 0.03, 0.15])
        terrain[rng.random(grid.shape) < share] |= kind.value
    hexsides = np.zeros((grid.size, 6), np.uint8)
    for kind in fs.Hexside:
        hexsides[rng.random(hexsides.shape) < rng.choice([0, 0.01, 0.06, 0.2], p=[0.3, 0.3, 0.3, 0.1])] |= kind.value
    for kind in (fs.Hexside.RAIL, fs.Hexside.MAIN_ROAD):
        for _ in range(rng.integers(2 + grid.size // 60)):
            hex, heading = rng.integers(grid.size), rng.integers(6)
            for _ in range(rng.integers(150)):
                heading = (heading + rng.choice([-1, 0, 0, 0, 1])) % 6
                if table[hex][heading] is not None:
                    hexsides[hex, heading] |= kind.value
                    hex = table[hex][heading]
    return fs.Map(grid, terrain, hexsides.reshape(*grid.shape, 6))


def random_position(rng, grid, count):
    return np.where(rng.random(count) < 0.05, -1, rng.integers(grid.size, size=count))


def random_scenario(shape, seed, layout=None, weather=None):
    rng = np.random.default_rng(seed)
    first = ["0000", "0101", "0102", "1201", "3.4"][rng.integers(5)]
    grid = fs.Grid(*shape, layout or LAYOUTS[rng.integers(4)], first=first)
    hexmap = random_map(grid, rng)
    pairs = np.array([(a, b) for a, row in enumerate(neighbour_table(grid)) for b in row if b is not None], int)

    def hexes(*shares):
        return rng.random(shape) < rng.choice(shares)

    def hexsides():
        return pairs[rng.random(len(pairs)) < rng.choice([0, 0.02, 0.1])]

    count = int(rng.integers(3 + grid.size * rng.choice([0.02, 0.06, 0.2])))
    units = fs.Units(
        side=rng.choice(["axis", "soviet"], count),
        hex=random_position(rng, grid, count),
        combat=rng.random(count) < 0.8,
        zoc=rng.random(count) < 0.8,
    )
    on_rail = np.flatnonzero((hexmap.hexsides & fs.Hexside.RAIL.value).any(axis=2))
    candidates = on_rail if len(on_rail) and rng.random() < 0.8 else np.arange(grid.size)
    return eastfront.Scenario(
        hexmap,
        units,
        sources={side: rng.choice(candidates, rng.integers(1, 3 + grid.size // 300)) for side in ("axis", "soviet")},
        strongpoints={side: hexes(0, 0.01, 0.05) for side in ("axis", "soviet")},
        converted=hexes(0, 0.03, 0.97, 1),
        rail_cuts=hexes(0, 0.02),
        captured=hexes(0, 0.5, 1),
        breaches=hexsides(),
        blown_bridges=hexsides(),
        weather=weather or WEATHERS[rng.integers(6)],
        frozen=bool(rng.random() < 0.3),
        rules=random_rules(rng),
    )


def scenarios(shapes=SHAPES):
    seeds = st.integers(0, 2**32)
    return st.builds(random_scenario, shapes, seeds, st.sampled_from(LAYOUTS), st.sampled_from(WEATHERS))


sides = st.sampled_from(["axis", "soviet"])
