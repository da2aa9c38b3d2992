"""The vocabulary of masks: sets of hexes, and sets of steps between them."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import ALL_SIDES, Grid

Hexes = NDArray[np.bool_]  # [rows, columns]
Sides = NDArray[np.uint8]  # [rows, columns]; bit d stands for the step that enters the hex by its side d


def as_sides(flags: NDArray[np.bool_]) -> Sides:
    """Pack bool [rows, columns, 6] into a byte for each hex."""
    return np.packbits(flags, axis=-1, bitorder="little")[..., 0]


def into(hexes: Hexes) -> Sides:
    return hexes * ALL_SIDES


def between(grid: Grid, hexes: Hexes) -> Sides:
    """The steps that both leave and enter one of `hexes`."""
    return hexes * grid.facing(hexes)


def reverse(grid: Grid, steps: Sides) -> Sides:
    """The same steps walked the other way. So bit d of the result says that `steps` leave the hex by its side d."""
    reversed_steps = np.zeros(grid.shape, np.uint8)
    for side, here, there in grid.adjacent_slices():
        reversed_steps[here] |= (steps[there] >> (side + 3) % 6 & 1) << side
    return reversed_steps
