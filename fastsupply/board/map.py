"""Terrain and hexsides as dense bitmask arrays."""

from enum import IntFlag, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.checks import instance, integer_array, within
from fastsupply.values import Value, read_only


# Saved files hold these values: add new members at the end only.
class Terrain(IntFlag):
    """What a hex holds. Clear ground is 0."""

    WOODS = auto()
    MARSH = auto()
    SWAMP = auto()
    WATER = auto()
    MAJOR_CITY = auto()
    CITY = auto()
    TOWN = auto()
    ROUGH = auto()
    VERY_ROUGH = auto()
    COAST = auto()
    DOT_TOWN = auto()


class Hexside(IntFlag):
    """What crosses a hexside, or runs along it."""

    RAIL = auto()
    MAIN_ROAD = auto()
    MINOR_ROAD = auto()
    MAJOR_RIVER = auto()
    LAKE = auto()
    FORTIFIED_LINE = auto()
    NAVIGABLE_RIVER = auto()
    TIDAL_RIVER = auto()


ROUTES = Hexside.RAIL | Hexside.MAIN_ROAD | Hexside.MINOR_ROAD


def _flags(what: str, values: Any, shape: tuple[int, ...], kind: type[IntFlag]) -> NDArray[Any]:
    array = integer_array(what, values, shape)
    within(what, array, 0, sum(kind))
    return array


class Map(Value):
    """`terrain` is [rows, columns] of Terrain; `hexsides` is [rows, columns, 6] of Hexside.

    A hexside marked from one side is marked on both. Marks on the map's outer edge are dropped.
    """

    argument_names = ("grid", "terrain", "hexsides")
    grid: Grid
    terrain: NDArray[np.uint16]
    hexsides: NDArray[np.uint8]
    _sides_by_feature: dict[int, NDArray[np.uint8]]
    any_size = False  # it is from a saved file, which opens even if its game's limit is lower

    def __init__(self, grid: Grid, terrain: Any, hexsides: Any) -> None:
        instance("grid", grid, Grid)
        terrain = _flags("terrain", terrain, grid.shape, Terrain).astype(np.uint16, order="C")
        given = _flags("hexsides", hexsides, (*grid.shape, 6), Hexside).astype(np.uint8, copy=False)
        # One contiguous plane a direction, which is how every later pass reads them.
        planes = np.zeros((6, *grid.shape), np.uint8)
        for direction, here, there in grid.adjacent_slices():
            planes[direction][here] = given[..., direction][here] | given[..., (direction + 3) % 6][there]
        self.initialise(grid=grid, terrain=read_only(terrain), hexsides=np.moveaxis(read_only(planes), 0, -1))
        self.initialise(_sides_by_feature={})

    def hexes_with(self, terrain: Terrain) -> NDArray[np.bool_]:
        """The hexes that hold any of `terrain`."""
        return (self.terrain & int(terrain)).astype(bool)

    def sides_with(self, features: Hexside) -> NDArray[np.uint8]:
        """A 6-bit mask per hex: the sides that have any of `features`."""
        if features not in self._sides_by_feature:
            sides = np.zeros(self.grid.shape, np.uint8)
            for direction in range(6):
                sides |= (self.hexsides[..., direction] & int(features) != 0) * np.uint8(1 << direction)
            self._sides_by_feature[features] = read_only(sides)
        return self._sides_by_feature[features]

    def __repr__(self) -> str:
        return f"<Map on {self.grid!r}>"
