"""Plausible random maps: clustered terrain, branching rivers, and rail and road between towns."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.map import ROUTES, Hexside, Map, Terrain

TOWN_SPACING = 10
RIVER_SPACING = 36
# The chance of a link to the next town east, south and south-east.
_LINK_CHANCES = {
    Hexside.RAIL: (0.82, 0.48, 0.0),
    Hexside.MAIN_ROAD: (0.5, 0.38, 0.12),
    Hexside.MINOR_ROAD: (0.15, 0.3, 0.1),
}


def noise(shape: tuple[int, int], scale: float, rng: Generator) -> NDArray[np.float32]:
    """A smooth random field with mean 0, whose features are about `scale` hexes across."""
    field = rng.standard_normal([int(length / scale) + 2 for length in shape], np.float32)
    for axis, length in enumerate(shape):
        cell, along = np.divmod(np.arange(length) / scale, 1)
        weight = np.expand_dims(along * along * (3 - 2 * along), 1 - axis).astype(np.float32)
        knots = cell.astype(np.intp)
        field = field.take(knots, axis) * (1 - weight) + field.take(knots + 1, axis) * weight
    return field


def highest(field: NDArray[np.floating], share: float) -> NDArray[np.bool_]:
    """The hexes where `field` is in its top `share`."""
    sample = field.reshape(-1)[:: field.size // 100_000 | 1]
    return field > np.quantile(sample, 1 - share)


def _terrain(shape: tuple[int, int], rng: Generator) -> NDArray[np.uint16]:
    terrain = np.zeros(shape, np.uint16)
    terrain[highest(noise(shape, 3, rng), 0.05)] = Terrain.ROUGH
    terrain[highest(noise(shape, 7, rng) + noise(shape, 2, rng) / 2, 0.2)] = Terrain.WOODS
    wetness = noise(shape, 8, rng) + noise(shape, 2, rng) / 2
    for kind, share in ((Terrain.MARSH, 0.08), (Terrain.SWAMP, 0.035), (Terrain.WATER, 0.01)):
        terrain[highest(wetness, share)] = kind
    return terrain


def _add_rivers(grid: Grid, hexsides: NDArray[np.uint8], rng: Generator) -> None:
    """Rivers are the borders of warped bands, so each is unbroken; tributaries split a band's western part."""
    columns, rows = np.arange(grid.columns, dtype=np.float32), np.arange(grid.rows, dtype=np.float32)[:, None]
    across = (columns + 4 * noise(grid.shape, 22, rng) + noise(grid.shape, 6, rng)) / RIVER_SPACING + rng.random()
    band = np.floor(across)
    across -= band
    reach = (rows + 2 * noise(grid.shape, 9, rng) + 14 * across + 11 * band) // 28
    near_river = across < 0.4
    for direction, here, there in grid.adjacent_slices():
        river = (band[here] != band[there]) | (reach[here] != reach[there]) & near_river[here] & near_river[there]
        hexsides[..., direction][here] |= river * np.uint8(Hexside.MAJOR_RIVER)


def _towns(grid: Grid, rng: Generator) -> NDArray[np.int64]:
    """Flat indices on a jittered lattice, whose outer towns lie on the map's edges."""
    counts = [round(length / TOWN_SPACING) + 1 for length in grid.shape]
    coordinates = []
    for axis, (length, count) in enumerate(zip(grid.shape, counts, strict=True)):
        lattice = np.expand_dims(np.linspace(0, length - 1, count), 1 - axis)
        inner = (lattice > 0) & (lattice < length - 1)
        coordinates.append(np.rint(lattice + inner * rng.uniform(-3, 3, counts)).clip(0, length - 1).astype(int))
    return coordinates[0] * grid.columns + coordinates[1]


def _lay_routes(
    grid: Grid, hexsides: NDArray[np.uint8], kind: Hexside, here: NDArray, goal: NDArray, rng: Generator
) -> None:
    """Walk every link at once. Each step gets no further from the goal, and most get nearer."""
    while (walking := here != goal).any():
        here, goal = here[walking], goal[walking]
        options = grid.neighbours(here)
        remaining = grid.distance(options.clip(0), goal[:, None]) + rng.uniform(0, 1.5, options.shape)
        direction = np.where(options < 0, np.inf, remaining).argmin(axis=1)
        hexsides[*np.divmod(here, grid.columns), direction] |= np.uint8(kind)
        here = options[np.arange(len(here)), direction]


def landscape(grid: Grid, rng: Generator) -> Map:
    terrain = _terrain(grid.shape, rng)
    hexsides = np.moveaxis(np.zeros((6, *grid.shape), np.uint8), 0, -1)
    _add_rivers(grid, hexsides, rng)
    towns = _towns(grid, rng)
    links = ((towns[:, :-1], towns[:, 1:]), (towns[:-1], towns[1:]), (towns[:-1, :-1], towns[1:, 1:]))
    for kind, chances in _LINK_CHANCES.items():
        for (starts, ends), chance in zip(links, chances, strict=True):
            built = rng.random(starts.shape) < chance
            _lay_routes(grid, hexsides, kind, starts[built], ends[built], rng)
    sizes = np.array([Terrain.TOWN, Terrain.CITY, Terrain.MAJOR_CITY])
    terrain.reshape(-1)[towns] = rng.choice(sizes, towns.shape, p=[0.75, 0.2, 0.05])
    draft = Map(grid, terrain, hexsides)
    terrain[(terrain == Terrain.WATER) & (draft.sides_with(ROUTES) != 0)] = Terrain.SWAMP
    return draft.replace(terrain=terrain)
