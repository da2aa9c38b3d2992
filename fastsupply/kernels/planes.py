"""Bit planes: one bit a hex.

The map is cut into strips 64 hexes wide. A word is one line across a strip, and a plane is all the
words of the first strip, then of the second, and so on. Strips overlap: each owns the `core` hexes
in its middle and repeats a `halo` of its neighbours' on either side, so a search of up to `halo`
steps never has to look outside its strip. A *slot* is `64 * word + bit` of a hex in its owner.

`x` runs across the strips and `y` along them. They are column and row, or row and column if that
takes fewer words.

A plane that some stage steps through keeps its halos filled. In any other they are empty.

If the map wraps, there are `ghosts` more columns on either side of it, which no strip owns (seams.py).
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    Vector,
    load,
    shift_down,
    splat,
    store,
    store_bits_as_bytes,
    test_bytes,
    words_above,
    words_below,
)

MAX_HALO = 16  # any wider, and a hex would lie in three strips
TILE = 256  # words: a tile's stencil, open hexes and reach fit the first-level cache together
EVEN_BITS = 0x5555555555555555


class Strips(Struct):
    hexes: int
    columns: int
    ghosts: int
    transposed: int
    width: int  # hexes along x, with any ghosts
    lines: int  # hexes along y
    length: int  # words a strip: one for each line, and perhaps some empty ones
    count: int
    halo: int
    core: int
    last_core: int  # the x where the last strip's core starts
    across: int  # from a hex's slot in one strip to its slot in the next
    words: int  # in use, rounded up to whole vectors
    size: int  # of a plane, with the padding that loops run into
    nowhere: int  # a slot in that padding, for units off the map
    # Division by `columns`, `core` and `length`, as a multiplication and a shift, which vectorise.
    row_factor: int
    row_shift: int
    strip_factor: int
    strip_shift: int
    word_factor: int
    word_shift: int
    owned: I64  # a plane of the hexes that are on the map, and not in a halo
    inside: I64  # the same, with the ghosts
    shifts: I64  # [y & 1, x & 1, side] -> the neighbour's (dy, dx)
    # [edge, row & 1, column & 1, side] -> the neighbour's flat index minus this hex's. The edge is 0, or on a map that
    # wraps, 1 in the first column and 2 in the last.
    offsets: I64
    inner: U8  # by hex, the sides that have a neighbour


@inline
def _times(left: int, right: int) -> int:
    """AVX2 multiplies 32 bits by 32; the masks tell LLVM that these fit."""
    return (left & 0xFFFFFFFF) * (right & 0xFFFFFFFF)


@inline
def row_of(strips: Strips, hex: int) -> int:
    return _times(hex, strips.row_factor) >> strips.row_shift


@inline
def strip_at(strips: Strips, x: int) -> int:
    """The strip that owns an x. The first and last strips also own their outer halos, and all that lies off the map."""
    past_halo = min(max(x, strips.halo), strips.last_core) - strips.halo
    return _times(past_halo, strips.strip_factor) >> strips.strip_shift


@inline
def slot_of(strips: Strips, hex: int) -> int:
    """`hex` may also be a vector of hexes."""
    row = row_of(strips, hex)
    column = hex - _times(row, strips.columns) + strips.ghosts
    x, y = (row, column) if strips.transposed else (column, row)
    return _times(strip_at(strips, x), strips.across) + (y << 6) + x


@inline
def strip_of(strips: Strips, word: int) -> int:
    return _times(word, strips.word_factor) >> strips.word_shift


@inline
def first_hex(strips: Strips, word: int) -> tuple[int, int]:
    """The flat index of a word's lowest bit, and what each further bit adds to it."""
    strip = strip_of(strips, word)
    x, y = strip * strips.core, word - strip * strips.length
    first, stride = (x * strips.columns + y, strips.columns) if strips.transposed else (y * strips.columns + x, 1)
    return first - strips.ghosts, stride


@inline
def hex_at(strips: Strips, slot: int) -> int:
    first, stride = first_hex(strips, slot >> 6)
    return first + stride * (slot & 63)


@inline
def x_and_y(strips: Strips, slot: int) -> tuple[int, int]:
    strip = strip_of(strips, slot >> 6)
    return strip * strips.core + (slot & 63), (slot >> 6) - strip * strips.length


@inline
def offsets_at(strips: Strips, hex: int) -> I64:
    row = row_of(strips, hex)
    column = hex - row * strips.columns
    edge = (column == 0) + 2 * (column == strips.columns - 1) if strips.ghosts else 0
    return part(strips.offsets, 4 * edge + 2 * (row & 1) + (column & 1), 6)


@inline
def bit_at(plane: I64, slot: int) -> int:
    return (plane[slot >> 6] >> (slot & 63)) & 1


@inline
def set_bit(plane: I64, slot: int) -> None:
    plane[slot >> 6] |= 1 << (slot & 63)


@inline
def clear_bit(plane: I64, slot: int) -> None:
    plane[slot >> 6] &= ~(1 << (slot & 63))


@inline
def clear_words(plane: I64, first: int, last: int) -> None:
    for word in range(first, last, LANES):
        store(plane, word, splat(0))


@kernel
def fetch_halos(strips: Strips, plane: I64, first: int, last: int) -> None:
    """Give words `first` to `last` every bit that a neighbouring strip has where they overlap."""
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
def pack_flags(values: U8, start: int, count: int, mask: int) -> int:
    """From 1 to 64 bits of `values & mask != 0`."""
    if start + 64 <= len(values):
        return test_bytes(values, start, mask) & shift_down(-1, 64 - count)
    word = 0
    for bit in range(count):
        word |= int(values[start + bit] & mask != 0) << bit
    return word


@inline
def _pack_word(strips: Strips, values: U8, strip: int, y: int, mask: int) -> int:
    """`values` is [y, x]."""
    return pack_flags(values, y * strips.width + strip * strips.core, min(strips.width - strip * strips.core, 64), mask)


@entry
def pack_hexes(strips: Strips, hexes: U8, mask: int, plane: I64) -> None:
    """Fill `plane`, halos included, with where bytes [y, x] have any bit of `mask`."""
    for y in range(strips.lines):
        for strip in range(strips.count):
            plane[strip * strips.length + y] = _pack_word(strips, hexes, strip, y, mask)


@inline
def stencil_at(word: int) -> int:
    """Where a word's first mask is. The other seven follow, a vector apart."""
    return 8 * (word & -LANES) + (word & (LANES - 1))


@inline
def _add_to_stencil(strips: Strips, stencil: I64, first: int, y: int, side: int, entered: int) -> None:
    """Add the steps that enter the hexes of a word by one side, to the masks that start at `first`."""
    for parity in range(2):
        at = 2 * (6 * (2 * (y & 1) + parity) + side)
        dy, dx = strips.shifts[at], strips.shifts[at + 1]
        # `core` is even, so a bit's parity is its hex's. Masks sit on the hex stepped from.
        bits = entered & (EVEN_BITS << parity)
        cell = 3 * (dx + 1) + dy + 1
        stencil[first + LANES * (cell - (cell > 4))] |= shift_down(bits, 1) if dx < 0 else bits << dx


@entry
def pack_steps(strips: Strips, sides: U8, stencil: I64) -> None:
    """Turn 6-bit masks [y, x] of the sides by which each hex may be entered into a stencil.

    A stencil treats the map as a square grid with eight neighbours, two of them always barred, so
    the search needs no parity test. It holds eight masks a word, interleaved by vector, in the order
    that `step` reads them.
    """
    for strip in range(strips.count):
        for y in range(strips.lines):
            first = stencil_at(strip * strips.length + y)
            for side in range(6):
                _add_to_stencil(strips, stencil, first, y, side, _pack_word(strips, sides, strip, y, 1 << side))


@inline
def step(stencil: I64, word: int, before: Vector, here: Vector, after: Vector) -> Vector:
    """The hexes of the vector at `word` that one step enters, from those set in it and on either side."""
    above, below = words_above(before, here), words_below(here, after)
    at = 8 * word
    from_left = above & load(stencil, at) | here & load(stencil, at + 4) | below & load(stencil, at + 8)
    straight = above & load(stencil, at + 12) | below & load(stencil, at + 16)
    from_right = above & load(stencil, at + 20) | here & load(stencil, at + 24) | below & load(stencil, at + 28)
    return from_left << 1 | straight | from_right >> 1


@inline
def unpack_planes(strips: Strips, planes: I64, hexes: U8) -> None:
    """Fill a bool [plane, y, x], without the ghosts. Each word overruns into bytes that a later one writes properly."""
    left, top = (0, strips.ghosts) if strips.transposed else (strips.ghosts, 0)
    width, lines = strips.width - 2 * left, strips.lines - 2 * top
    for line in range(len(hexes) // width):
        first_word = line // lines * strips.size + line % lines + top
        for strip in range(strips.count):
            skipped = max(strips.halo if strip else 0, left - strip * strips.core)
            word = shift_down(planes[first_word + strip * strips.length], skipped)
            at = line * width + strip * strips.core + skipped - left
            if at + 64 <= len(hexes):
                store_bits_as_bytes(hexes, at, word)
            else:
                for bit in range(len(hexes) - at):
                    hexes[at + bit] = word >> bit & 1


@entry
def unpack_hexes(strips: Strips, planes: I64, hexes: U8) -> None:
    unpack_planes(strips, planes, hexes)
