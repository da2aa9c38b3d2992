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

FEWEST_INTERNED_BYTES = 1 << 17  # for a smaller mask, looking it up costs more than sharing it saves
_SAMPLED = 256
_interned = WeakValueDictionary[object, np.ndarray]()


def interned(mask: Array) -> Array:
    """A mask with these contents, which must not be changed. If it is large, it is one object with any equal one in use.

    A side's programs for other weathers and markers are mostly made of the same masks.
    """
    if mask.nbytes < FEWEST_INTERNED_BYTES:
        return mask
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
