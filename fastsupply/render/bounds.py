"""How much of the map a picture shows, and how large the picture is."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.board.masks import Hexes
from fastsupply.checks import whole_number
from fastsupply.errors import ScenarioError, located, shown

LEAST_SIDE, LONGEST_SIDE = 100, 10_000  # in pixels
Size = int | tuple[int, int] | None  # the longer side, or the width and the height


@dataclass(frozen=True)
class Region:
    """A rectangle of a grid."""

    grid: Grid
    rows: range
    columns: range

    @classmethod
    def of(cls, hexmap: Map, given: Any) -> Self:
        grid = hexmap.grid
        if given is None:
            return cls(grid, range(grid.rows), range(grid.columns))
        with located("region"):
            hexes = hex_mask(grid, given)
            if not (hexes & ~hexmap.missing).any():
                raise ScenarioError("it holds no hex of the map; give two opposite corners, as in 0101..2015")
        rows, columns = (np.flatnonzero(hexes.any(axis=axis)).tolist() for axis in (1, 0))
        return cls(grid, range(rows[0], rows[-1] + 1), range(columns[0], columns[-1] + 1))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.columns)

    @property
    def is_whole(self) -> bool:
        return self.size == self.grid.size

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)

    def mask(self) -> Hexes:
        mask = np.zeros(self.grid.shape, bool)
        mask[self.slices] = True
        return mask

    def hexes(self) -> NDArray[np.int64]:
        """Flat indices, as [rows, columns]."""
        return np.add.outer(np.array(self.rows) * self.grid.columns, np.array(self.columns))

    def __str__(self) -> str:
        first, last = (self.grid.label(self.rows[at] * self.grid.columns + self.columns[at]) for at in (0, -1))
        return f"{first} to {last}"


def checked_size(given: Any) -> Size:
    """From a number, a pair of them, or text such as "1600" or "1600x1200"."""
    if given is None:
        return None
    if isinstance(given, str):
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[xX,\N{MULTIPLICATION SIGN}]\s*([0-9]{1,9})\s*)?", given)
        if match is None:
            raise ScenarioError(f"size: {shown(given)} is not a number of pixels, as in 1600 or 1600x1200")
        given = int(match[1]) if match[2] is None else (int(match[1]), int(match[2]))
    if not isinstance(given, tuple | list):
        return whole_number("size, in pixels,", given, LEAST_SIDE, LONGEST_SIDE)
    if len(given) != 2:
        raise ScenarioError(f"size must be one number, or a width and a height, not {shown(given)}")
    width, height = (whole_number("size, in pixels,", each, LEAST_SIDE, LONGEST_SIDE) for each in given)
    return width, height
