"""A random East Front scenario of any size."""

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.board.landscape import highest, landscape, noise
from fastsupply.board.map import Hexside, Terrain
from fastsupply.board.units import Units
from fastsupply.checks import whole_number
from fastsupply.eastfront.scenario import Scenario

HEXES_PER_UNIT = 20
RAILHEAD_GAP = 12  # hexes between the Axis railheads and the front


def generate(rows: int, columns: int, *, seed: int = 0, layout: str = "odd-q") -> Scenario:
    """Make a random scenario, in which the Axis attacks from the west across a ragged front with pockets."""
    grid = Grid(rows, columns, layout)
    rng = np.random.default_rng(whole_number("seed", seed, 0, 2**64 - 1))
    hexmap = landscape(grid, rng)
    land = ~hexmap.hexes_with(Terrain.WATER)

    depth = max(3.0, columns / 16)  # of the fighting zone
    front = columns / 2 + 0.6 * depth * noise((rows, 1), 4 * depth, rng) + 2 * noise((rows, 1), 6, rng)
    east_of_front = np.arange(columns, dtype=np.float32) - front
    pockets = highest(noise(grid.shape, 4, rng), 0.115) & (abs(east_of_front) < 1.5 * depth)
    soviet_held = (east_of_front > 0) ^ pockets

    count = min(grid.size, max(grid.size // HEXES_PER_UNIT, 2))
    row = rng.integers(rows, size=count)
    at_front = front[row, 0] + rng.laplace(0, depth, count)
    column = np.where(rng.random(count) < 0.8, at_front, rng.uniform(0, columns, count))
    hexes = row * columns + column.astype(int).clip(0, columns - 1)
    dry_hexes = np.flatnonzero(land)
    hexes = dry_hexes[np.searchsorted(dry_hexes, hexes).clip(max=len(dry_hexes) - 1)]
    # A few raiders and stragglers stand deep in the other side's country, though never in its stacks.
    astray = np.isin(hexes, hexes[rng.random(count) < 0.01])
    soviet = soviet_held.reshape(-1)[hexes] ^ astray
    units = Units(
        side=np.where(soviet, "soviet", "axis"),
        hex=hexes,
        id=[f"{'AS'[is_soviet]}{number}" for number, is_soviet in enumerate(soviet.tolist(), 1)],
        combat=rng.random(count) < 0.92,
        zoc=rng.random(count) < 0.9,
    )
    west_edge = np.arange(rows) * columns
    return Scenario(
        hexmap,
        units,
        sources={"axis": west_edge, "soviet": west_edge + columns - 1},
        converted=(hexmap.sides_with(Hexside.RAIL) != 0) & (east_of_front <= -RAILHEAD_GAP),
        captured=hexmap.hexes_with(Terrain.MAJOR_CITY) & ~soviet_held,
        title=f"Generated front, {rows} x {columns}, seed {seed}",
    )
