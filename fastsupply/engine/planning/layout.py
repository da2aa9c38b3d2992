"""Choose how a grid is cut into strips, and move arrays in and out of bit planes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.board.masks import Hexes, Sides
from fastsupply.kernels import planes, seams
from fastsupply.kernels.planes import MAX_HALO, TILE
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES, WIDE
from fastsupply.lazy import cached

Plane = NDArray[np.int64]
_LONGEST_GAP = 4  # vectors; a short gap costs less to search than a new tile does


def _reciprocal(divisor: int) -> tuple[int, int]:
    """A 32-bit factor and a shift that divide any hex index by `divisor` exactly."""
    shift = MAX_HEXES.bit_length() + divisor.bit_length()
    return (1 << shift) // divisor + 1, shift


def _offsets(grid: Grid) -> NDArray[np.int64]:
    down, right = np.moveaxis(grid.shifts, -1, 0)
    turns = [0 * right, right < 0, -1 * (right > 0)] if grid.wrap else [0 * right]
    return np.array([(down + turn) * grid.columns + right for turn in turns], np.int64)


def _cut(grid: Grid, longest_leg: int, may_turn: bool, unit: int, ghosts: int) -> planes.Strips:
    shape = grid.rows, grid.columns + 2 * ghosts
    halo = min(max(longest_leg, 1), MAX_HALO)
    core = 64 - 2 * halo

    def strips_across(width: int) -> int:
        return max(-(-(width - 2 * halo) // core), 1)

    def padded(lines: int) -> int:
        return -(-lines // unit) * unit

    # Turning costs time whenever a mask is packed or unpacked, so it must save more than a few words.
    upright, turned = (strips_across(width) * padded(lines) for width, lines in (shape[::-1], shape))
    transposed = may_turn and turned < 0.96 * upright
    width, lines = shape if transposed else shape[::-1]
    count, length = strips_across(width), padded(lines)
    words = -(-count * length // LANES) * LANES
    size = -(-(words + 3 * LANES) // WIDE) * WIDE
    owned = np.full(count, ((1 << core) - 1) << halo, np.uint64)
    owned[0] |= np.uint64((1 << halo) - 1)
    owned[-1] |= np.uint64(((1 << halo) - 1) << (64 - halo))
    owned[-1] &= np.uint64((1 << (width - (count - 1) * core)) - 1)
    owned_plane = aligned_zeros(size)
    owned_plane[: count * length].reshape(count, length)[:, :lines] = owned.view(np.int64)[:, None]
    row_factor, row_shift = _reciprocal(grid.columns)
    strip_factor, strip_shift = _reciprocal(core)
    word_factor, word_shift = _reciprocal(length)
    shifts = grid.shifts
    return planes.Strips(
        hexes=grid.size,
        columns=grid.columns,
        ghosts=ghosts,
        transposed=transposed,
        width=width,
        lines=lines,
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
        word_factor=word_factor,
        word_shift=word_shift,
        owned=owned_plane,
        inside=owned_plane,
        shifts=np.ascontiguousarray(shifts.swapaxes(0, 1)[..., ::-1] if transposed else shifts),
        inner=grid.inner_sides,
        offsets=_offsets(grid),
    )


class Layout:
    """The strips of one grid, with halos wide enough for its longest short leg. Their length is a multiple of `unit`.

    If the grid wraps, it has ghosts for `radius` steps. One more is always empty, so that nothing leaks between strips.
    """

    def __init__(self, grid: Grid, longest_leg: int, *, may_turn: bool = True, unit: int = 1, radius: int = 1) -> None:
        ghosts = (radius + 2) & -2 if grid.wrap else 0  # an odd number would swap the classes of the columns
        self.grid, self.strips = grid, _cut(grid, longest_leg, may_turn, unit, ghosts)
        if ghosts:
            self.strips.owned = self.plane(np.ones(grid.shape, bool), aligned_zeros(self.strips.size))
            self.strips.owned[:] &= self.strips.inside

    @property
    def is_padded(self) -> bool:
        return self.strips.length % WIDE == 0

    @property
    def zigzags_along_y(self) -> bool:
        """If so, a hex's class is the parity of its x, and otherwise that of its y."""
        return np.array_equal(*self.strips.shifts)

    def _oriented(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(array.swapaxes(-1, -2) if self.strips.transposed else array)

    def _padded(self, array: NDArray[Any], *, copies: bool) -> NDArray[Any]:
        """As the strips have it. The ghosts are empty, or else they are `copies`."""
        if ghosts := self.strips.ghosts:
            inner = np.pad(array, [(0, 0), (ghosts - 1, ghosts - 1)], "wrap" if copies else "constant")
            array = np.pad(inner, [(0, 0), (1, 1)])
        return self._oriented(array)

    def plane(self, hexes: Hexes, out: Plane | None = None) -> Plane:
        """Pack a mask into a plane, halos included."""
        plane = aligned_zeros(self.strips.size) if out is None else out
        planes.pack_hexes(self.strips, self._padded(hexes, copies=False), 1, plane)
        return plane

    def by_side(self, steps: Sides, out: Plane) -> None:
        """Fill six planes with the hexes that some steps enter by each side."""
        oriented = self._padded(steps, copies=True)
        for side, plane in enumerate(out):
            planes.pack_hexes(self.strips, oriented, 1 << side, plane)

    def stencil(self, steps: Sides) -> Plane:
        stencil = aligned_zeros(8 * self.strips.size)
        planes.pack_steps(self.strips, self._padded(steps, copies=True), stencil)
        return stencil

    def unpack(self, packed: Plane) -> Hexes:
        """Bool [..., rows, columns] from planes [..., words]."""
        hexes = np.empty((*packed.shape[:-1], *self.grid.shape[:: -1 if self.strips.transposed else 1]), bool)
        planes.unpack_hexes(self.strips, np.ascontiguousarray(packed), hexes)
        return self._oriented(hexes)

    def hexes_of(self, slots: NDArray[np.int32]) -> NDArray[np.int64]:
        """Flat indices from slots, with -1 for off the map."""
        strips = self.strips
        strip, y = np.divmod(slots.astype(np.int64) >> 6, strips.length)
        x = strip * strips.core + (slots & 63)
        row, column = (x, y) if strips.transposed else (y, x)
        return np.where(slots == strips.nowhere, -1, row * strips.columns + column - strips.ghosts)

    def slots_of(self, hexes: NDArray[np.integer]) -> NDArray[np.int32]:
        row, column = np.divmod(hexes.astype(np.int64), self.grid.columns)
        return self._slots_at(row, column + self.strips.ghosts)

    def _slots_at(self, row: Any, column: Any) -> NDArray[np.int32]:
        strips = self.strips
        x, y = (row, column) if strips.transposed else (column, row)
        strip = (x.clip(strips.halo, strips.last_core) - strips.halo) // strips.core
        return (strip * strips.across + 64 * y + x).astype(np.int32)

    @cached
    def seam_pieces(self) -> NDArray[np.int64]:
        """How each ghost is filled, as kernels/seams.py reads it."""
        strips, ghosts, columns = self.strips, self.strips.ghosts, self.grid.columns
        copies = np.r_[1:ghosts, ghosts + columns : 2 * ghosts + columns - 1]
        # The first line of each strip, or the first hex of each strip's lines, stands for them all.
        rows = np.arange(strips.count) * strips.core + strips.halo if strips.transposed else np.zeros(1, np.int64)
        sources, targets = (
            self._slots_at(rows[:, None], each).ravel().tolist()
            for each in ((copies - ghosts) % columns + ghosts, copies)
        )
        pieces: dict[tuple[int, int, int], list[int]] = {}
        for source, target in zip(sources, targets, strict=True):
            word, shift = source >> 6, (target & 63) - (source & 63)
            if strips.transposed:  # a run of whole words
                key, mask = (word - (target >> 6), word // strips.length, 0), strips.owned.item(word)
            else:  # some bits of every line
                key, mask = (word, target >> 6, shift), np.left_shift(1, source & 63).item()
            piece = pieces.setdefault(key, [word, target >> 6, 0, 0, max(shift, 0), max(-shift, 0)])
            piece[seams.COUNT] = piece[seams.COUNT] + 1 if strips.transposed else strips.lines
            piece[seams.MASK] |= mask
        return np.array([*pieces.values()], np.int64)

    def _through_seam(self, plane: Plane, *, backward: bool) -> Plane:
        bits = plane.view(np.uint64)
        found = bits & self.strips.owned.view(np.uint64)
        for source, target, count, mask, left, right in self.seam_pieces.view(np.uint64):
            if backward:
                found[source : source + count] |= bits[target : target + count] << right >> left & mask
            else:
                found[target : target + count] |= (bits[source : source + count] & mask) << left >> right
        return found.view(np.int64)

    def with_ghosts(self, plane: Plane) -> Plane:
        return self._through_seam(plane, backward=False)

    def without_ghosts(self, plane: Plane) -> Plane:
        """With each ghost's bit moved to the hex that it is a copy of."""
        return self._through_seam(plane, backward=True)

    @cached
    def copied(self) -> Plane:
        return self.without_ghosts(self.strips.inside & ~self.strips.owned)

    def with_halos(self, plane: Plane) -> Plane:
        strips, bits = self.strips, plane.view(np.uint64)
        shared, overlap, core = bits.copy(), (strips.count - 1) * strips.length, np.uint64(strips.core)
        shared[:overlap] |= bits[strips.length : strips.length + overlap] << core
        shared[strips.length : strips.length + overlap] |= bits[:overlap] >> core
        return shared.view(np.int64)

    def widened(self, plane: Plane, steps: int) -> Plane:
        """A superset of the hexes within `steps` of a plane's hexes."""
        strips, left = self.strips, steps
        while left:
            bits, done = self.with_halos(plane).view(np.uint64), 0
            while done < min(left, strips.halo):  # as far as the halos reach
                more = min(done + 1, min(left, strips.halo) - done)
                before = bits | bits << np.uint64(more) | bits >> np.uint64(more)
                bits = before.copy()
                bits[more:] |= before[:-more]
                bits[:-more] |= before[more:]
                done += more
            plane, left = bits.view(np.int64) & strips.inside, left - done
        return plane

    def tiles(self, plane: Plane) -> NDArray[np.int32]:
        """Pairs of a first and a last word, at most a TILE apart, that cover a plane and its halos."""
        used = np.flatnonzero(self.with_halos(plane)[: self.strips.words]) // LANES
        if not len(used):
            return np.empty(0, np.int32)
        gaps = np.flatnonzero(used[1:] - used[:-1] > _LONGEST_GAP)
        firsts, lasts = [int(used[0]), *used[gaps + 1].tolist()], [*used[gaps].tolist(), int(used[-1])]
        runs = ((LANES * first, LANES * last + LANES) for first, last in zip(firsts, lasts, strict=True))
        tiles = [(at, min(at + TILE, last)) for first, last in runs for at in range(first, last, TILE)]
        return np.array(tiles, np.int32)


def bits_at(plane: Plane, slots: NDArray[np.int32]) -> NDArray[np.bool_]:
    return (plane[slots >> 6] >> (slots & 63) & 1).astype(bool)
