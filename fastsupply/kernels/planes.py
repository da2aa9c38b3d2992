"""Bit planes: one bit a hex.

The map is cut into strips 64 hexes wide. A word is one line across a strip, and a plane is all the
words of the first strip, then of the second, and so on. Strips overlap: each owns the `core` hexes
in its middle and repeats a `halo` of its neighbours' on either side, so a search of up to `halo`
steps never has to look outside its strip. A *slot* is `64 * word + bit` of a hex in its owner.

`x` runs across the strips and `y` along them. They are column and row, or row and column if that
takes fewer words.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I64, U8
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, load, shift_down, store, store_bits_as_bytes, test_bytes

EVEN_BITS = 0x5555555555555555


class Strips(Struct):
    hexes: int
    columns: int
    transposed: int
    width: int  # hexes along x
    length: int  # hexes along y, and so words a strip
    count: int
    halo: int
    core: int
    last_core: int  # the x where the last strip's core starts
    across: int  # from a hex's slot in one strip to its slot in the next
    words: int  # in use, rounded up to whole vectors
    size: int  # of a plane, with the padding that loops run into
    nowhere: int  # a slot in that padding, for units off the map
    # Division by `columns` and by `core`, as a multiplication and a shift, which vectorise.
    row_factor: int
    row_shift: int
    strip_factor: int
    strip_shift: int
    owned: I64  # a plane of the bits that are not halo


@inline
def _times(left: int, right: int) -> int:
    """AVX2 multiplies 32 bits by 32; the masks tell LLVM that these fit."""
    return (left & 0xFFFFFFFF) * (right & 0xFFFFFFFF)


@inline
def row_of(strips: Strips, hex: int) -> int:
    return _times(hex, strips.row_factor) >> strips.row_shift


@inline
def slot_of(strips: Strips, hex: int) -> int:
    """`hex` may also be a vector of hexes."""
    row = row_of(strips, hex)
    column = hex - _times(row, strips.columns)
    x, y = (row, column) if strips.transposed else (column, row)
    # The first and last strips also own their outer halos.
    past_halo = min(max(x, strips.halo), strips.last_core) - strips.halo
    strip = _times(past_halo, strips.strip_factor) >> strips.strip_shift
    return _times(strip, strips.across) + (y << 6) + x


@inline
def bit_at(plane: I64, slot: int) -> int:
    return (plane[slot >> 6] >> (slot & 63)) & 1


@inline
def set_bit(plane: I64, slot: int) -> None:
    plane[slot >> 6] |= 1 << (slot & 63)


@inline
def clear_bit(plane: I64, slot: int) -> None:
    plane[slot >> 6] &= ~(1 << (slot & 63))


@kernel
def share_halos(strips: Strips, plane: I64) -> None:
    """Where two strips overlap, give both every bit that either has."""
    length, core = strips.length, strips.core
    for word in range(0, (strips.count - 1) * length, LANES):
        left, right = load(plane, word), load(plane, word + length)
        store(plane, word, left | (right << core))
        store(plane, word + length, load(plane, word + length) | (left >> core))


@kernel
def fetch_halos(strips: Strips, plane: I64, first: int, last: int) -> None:
    """As `share_halos`, for words `first` to `last` alone, of a plane that has none. It writes to no others."""
    length, core = strips.length, strips.core
    word, end = max(first, length), min(last, strips.count * length)
    while word + LANES <= end:
        store(plane, word, load(plane, word) | load(plane, word - length) >> core)
        word += LANES
    while word < end:
        plane[word] |= shift_down(plane[word - length], core)
        word += 1
    word, end = max(first, 0), min(last, (strips.count - 1) * length)
    while word + LANES <= end:
        store(plane, word, load(plane, word) | load(plane, word + length) << core)
        word += LANES
    while word < end:
        plane[word] |= plane[word + length] << core
        word += 1


@inline
def _pack_word(strips: Strips, values: U8, strip: int, y: int, mask: int) -> int:
    """One word of `values & mask != 0`, where `values` is [y, x]."""
    start = y * strips.width + strip * strips.core
    count = min(strips.width - strip * strips.core, 64)
    if start + 64 <= len(values):
        return test_bytes(values, start, mask) & shift_down(-1, 64 - count)
    word = 0
    for bit in range(count):
        word |= int(values[start + bit] & mask != 0) << bit
    return word


@entry
def pack_hexes(strips: Strips, hexes: U8, plane: I64) -> None:
    """Fill `plane`, halos included, from a bool [y, x]."""
    for strip in range(strips.count):
        for y in range(strips.length):
            plane[strip * strips.length + y] = _pack_word(strips, hexes, strip, y, 1)


@entry
def pack_steps(strips: Strips, sides: U8, shifts: I64, stencil: I64) -> None:
    """Turn 6-bit masks [y, x] of the sides by which each hex may be entered into a stencil.

    A stencil treats the map as a square grid with eight neighbours, two of them always barred, so
    the search needs no parity test. It holds eight masks a word, interleaved by vector, in the order
    that `dense.step` reads them. `shifts` is [y & 1, x & 1, side] -> the neighbour's (dy, dx).
    """
    for strip in range(strips.count):
        for y in range(strips.length):
            word = strip * strips.length + y
            first = 8 * (word & -LANES) + (word & (LANES - 1))
            for side in range(6):
                entered = _pack_word(strips, sides, strip, y, 1 << side)
                for parity in range(2):
                    at = 2 * (6 * (2 * (y & 1) + parity) + side)
                    dy, dx = shifts[at], shifts[at + 1]
                    # `core` is even, so a bit's parity is its hex's. Masks sit on the hex stepped from.
                    bits = entered & (EVEN_BITS << parity)
                    bits = shift_down(bits, 1) if dx < 0 else bits << dx
                    cell = 3 * (dx + 1) + dy + 1
                    stencil[first + LANES * (cell - (cell > 4))] |= bits


@entry
def unpack_hexes(strips: Strips, planes: I64, hexes: U8) -> None:
    """Fill a bool [plane, y, x]. Each word overruns into bytes that a later one writes properly."""
    for line in range(len(hexes) // strips.width):
        first_word = line // strips.length * strips.size + line % strips.length
        for strip in range(strips.count):
            skipped = strips.halo if strip else 0
            word = shift_down(planes[first_word + strip * strips.length], skipped)
            at = line * strips.width + strip * strips.core + skipped
            if at + 64 <= len(hexes):
                store_bits_as_bytes(hexes, at, word)
            else:
                for bit in range(len(hexes) - at):
                    hexes[at + bit] = word >> bit & 1
