"""Choose how a grid is cut into strips, and move arrays in and out of bit planes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.engine.chain import Hexes, Sides
from fastsupply.kernels import planes
from fastsupply.kernels.dense import MAX_HALO
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.walks import Lattice

Plane = NDArray[np.int64]


def _reciprocal(divisor: int) -> tuple[int, int]:
    """A 32-bit factor and a shift that divide any hex index by `divisor` exactly."""
    shift = MAX_HEXES.bit_length() + divisor.bit_length()
    return (1 << shift) // divisor + 1, shift


def _cut(grid: Grid, longest_leg: int, may_turn: bool) -> planes.Strips:
    halo = min(max(longest_leg, 1), MAX_HALO)
    core = 64 - 2 * halo

    def strips_across(width: int) -> int:
        return max(-(-(width - 2 * halo) // core), 1)

    transposed = may_turn and strips_across(grid.rows) * grid.columns < strips_across(grid.columns) * grid.rows
    width, length = grid.shape if transposed else grid.shape[::-1]
    count = strips_across(width)
    words = -(-count * length // LANES) * LANES
    size = words + 3 * LANES
    owned = np.full(count, ((1 << core) - 1) << halo, np.uint64)
    owned[0] |= np.uint64((1 << halo) - 1)
    owned[-1] |= np.uint64(((1 << halo) - 1) << (64 - halo))
    owned_plane = aligned_zeros(size)
    owned_plane[: count * length] = owned.view(np.int64).repeat(length)
    row_factor, row_shift = _reciprocal(grid.columns)
    strip_factor, strip_shift = _reciprocal(core)
    return planes.Strips(
        hexes=grid.size,
        columns=grid.columns,
        transposed=transposed,
        width=width,
        length=length,
        count=count,
        halo=halo,
        core=core,
        last_core=halo + (count - 1) * core,
        across=64 * length - core,
        words=words,
        size=size,
        nowhere=64 * (size - 1),
        row_factor=row_factor,
        row_shift=row_shift,
        strip_factor=strip_factor,
        strip_shift=strip_shift,
        owned=owned_plane,
    )


class Layout:
    """The strips of one grid, with halos wide enough for its longest dense leg where that is possible."""

    def __init__(self, grid: Grid, longest_leg: int, *, may_turn: bool = True) -> None:
        self.strips = _cut(grid, longest_leg, may_turn)
        steps = grid.shifts
        offsets = steps[..., 0] * grid.columns + steps[..., 1]
        self.lattice = Lattice(strips=self.strips, offsets=offsets, inner=grid.inner_sides)
        self._shifts = np.ascontiguousarray(steps.swapaxes(0, 1)[..., ::-1] if self.strips.transposed else steps)

    def _oriented(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(array.swapaxes(-1, -2) if self.strips.transposed else array)

    def plane(self, hexes: Hexes) -> Plane:
        plane = aligned_zeros(self.strips.size)
        planes.pack_hexes(self.strips, self._oriented(hexes), plane)
        return plane

    def stencil(self, steps: Sides) -> Plane:
        stencil = aligned_zeros(8 * self.strips.size)
        planes.pack_steps(self.strips, self._oriented(steps), self._shifts, stencil)
        return stencil

    def unpack(self, packed: Plane) -> Hexes:
        """Bool [..., rows, columns] from planes [..., words]."""
        hexes = np.empty((*packed.shape[:-1], self.strips.length, self.strips.width), bool)
        planes.unpack_hexes(self.strips, np.ascontiguousarray(packed), hexes)
        return self._oriented(hexes)

    def hexes_of(self, slots: NDArray[np.int32]) -> NDArray[np.int64]:
        """Flat indices from slots, with -1 for off the map."""
        strips = self.strips
        strip, y = np.divmod(slots.astype(np.int64) >> 6, strips.length)
        x = strip * strips.core + (slots & 63)
        row, column = (x, y) if strips.transposed else (y, x)
        return np.where(slots == strips.nowhere, -1, row * strips.columns + column)


def bits_at(plane: Plane, slots: NDArray[np.int32]) -> NDArray[np.bool_]:
    return (plane[slots >> 6] >> (slots & 63) & 1).astype(bool)
