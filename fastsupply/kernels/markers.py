"""Markers as rows of bits that depend on no plan, and the way from those to a plan's planes.

A marker has a bit for each *place*: a hex or, for a marker of hexsides, `6 * hex + side` for the step that enters it.
"""

from fastsupply.kernels.changes import twins_of
from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.planes import bit_at, slot_of
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import lowest_bit, without_lowest

# The words that describe a marker. FIRST_WORD is -1 unless it is live, and RIVAL is one that it clears, or -1.
FIRST_WORD, WORDS, PLACES_A_HEX, RIVAL, MARKER = range(5)


class MarkerPlanes(Struct):
    """What the planes of one run hold."""

    shared = ("table", "planes", "exists")

    table: I64  # by marker
    bits: I64
    planes: I32  # [marker, 6], with NOTHING for one that the plan does not read
    exists: I64  # a plane


@inline
def plane_and_slot(marks: MarkerPlanes, run: Run, marker: int, place: int) -> tuple[int, int]:
    hex, side = (place, 0) if marks.table[MARKER * marker + PLACES_A_HEX] == 1 else divmod(place, 6)
    slot = slot_of(run.strips, hex)
    return marks.planes[6 * marker + side] * bit_at(marks.exists, slot), slot


@inline
def bit_of(table: I64, marker: int, place: int) -> int:
    return 64 * part(table, marker, MARKER)[FIRST_WORD] + place


@inline
def write_bit(run: Run, number: int, slot: int, bit: int) -> None:
    """Set a hex's bit, in both strips if the hex lies in two. The change is not logged."""
    strips, hexes, word = run.strips, plane(run, number), slot >> 6
    flip = (bit_at(hexes, slot) ^ bit) << (slot & 63)
    before, after = twins_of(strips, word, flip)
    hexes[word] ^= flip
    if before:
        hexes[word - strips.length] ^= before
    if after:
        hexes[word + strips.length] ^= after


@kernel
def write_word(marks: MarkerPlanes, run: Run, marker: int, word: int, bits: int) -> None:
    """Set 64 places of a marker, ahead of a full evaluation."""
    at = marks.table[MARKER * marker + FIRST_WORD] + word
    flips, marks.bits[at] = marks.bits[at] ^ bits, bits
    while flips:
        number, slot = plane_and_slot(marks, run, marker, 64 * word + lowest_bit(flips))
        if number:
            write_bit(run, number, slot, bits >> lowest_bit(flips) & 1)
        flips = without_lowest(flips)


@entry
def write_all(marks: MarkerPlanes, run: Run, bits: I64) -> None:
    for marker in range(len(marks.table) // MARKER):
        for word in range(marks.table[MARKER * marker + WORDS]):
            write_word(marks, run, marker, word, bits[marks.table[MARKER * marker + FIRST_WORD] + word])
