"""The vocabulary of masks: sets of hexes, and sets of steps between them."""

from itertools import count
from typing import cast
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import ALL_SIDES, Grid
from fastsupply.values import Array, read_only

Hexes = NDArray[np.bool_]  # [rows, columns]
Sides = NDArray[np.uint8]  # [rows, columns]; bit d stands for the step that enters the hex by its side d

_SAMPLED = 256
_interned = WeakValueDictionary[object, np.ndarray]()


def interned(mask: Array) -> Array:
    """A read-only mask with these contents, which is the same object as an equal one that is still in use.

    A side's programs for other weathers and markers are mostly made of the same masks.
    """
    sample = mask.flat[:: mask.size // _SAMPLED | 1].tobytes()
    key = mask.shape, mask.dtype, np.count_nonzero(mask), sample
    for attempt in count():
        if (found := _interned.get((key, attempt))) is None:
            found = _interned[key, attempt] = read_only(mask.copy())
            break
        if found is mask or np.array_equal(found, mask):
            break
    return cast(Array, found)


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
    return grid.gathered((steps >> 3 | steps * np.uint8(8)).astype(np.uint8, copy=False))
