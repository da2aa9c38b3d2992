"""What a batch of worlds is given and wants, and how it is solved one world after another.

Kernels take some `worlds` of the batch, and for each its row in `positions`.
"""

from fastsupply.kernels.compiler import call, entry, inline, kernel
from fastsupply.kernels.markers import FIRST_WORD, MARKER, WORDS, MarkerPlanes, write_word
from fastsupply.kernels.planes import Strips, pack_flags, set_bit, unpack_planes
from fastsupply.kernels.run import Nothing, Run
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import prefetch, shift_down

_UNITS_AHEAD = 512


class Given(Struct):
    marker: int
    places: int
    flags: U8  # [world, place], or one row for every world; or empty, if the places are listed
    listed: I64  # [world, `most`]: places, padded with -1
    most: int


class Bench(Struct):
    """One thread's memory."""

    job: SolveJob
    marks: MarkerPlanes
    solve: int  # that kernel's address
    kept: I64
    hexes: U8  # [plane, y, x]
    supplied: U8
    bits: I64  # room for any one marker
    finishing: Nothing  # the private memory of `Wanted.finish`


class Wanted(Struct):
    """Any of the results may be empty."""

    markers: list[Given]
    models: I32  # [world, unit], or one row for every world; empty if no unit has changed
    supplied: U8  # [world, unit]
    planes: U8  # [world, plane, y, x]
    packed: U8  # the same, as `numpy.packbits` packs each row
    # A kernel that writes other results once a world is solved (outputs.py), or 0; and what it shares.
    finish: int
    finishing: Nothing


@kernel
def read_marker(given: Given, world: int, next_world: int, bits: I64) -> None:
    if not len(given.flags):
        for word in range((given.places + 63) >> 6):
            bits[word] = 0
        for at in range(world * given.most, (world + 1) * given.most):
            if 0 <= given.listed[at] < given.places:
                set_bit(bits, given.listed[at])
        return
    flags = part(given.flags, world if len(given.flags) > given.places else 0, given.places)
    for place in range(0, given.places, 64):
        prefetch(given.flags, next_world * given.places + place)
        bits[place >> 6] = pack_flags(flags, place, min(given.places - place, 64), 255)


@inline
def is_same_for_all(given: Given) -> bool:
    return len(given.flags) == given.places


@kernel
def write_marker(marks: MarkerPlanes, run: Run, marker: int, bits: I64) -> None:
    first = marks.table[MARKER * marker + FIRST_WORD]
    for word in range(marks.table[MARKER * marker + WORDS]):
        if bits[word] != marks.bits[first + word]:
            write_word(marks, run, marker, word, bits[word])


@kernel
def _pack_rows(strips: Strips, hexes: U8, packed: U8) -> None:
    at = 0
    for row in range(0, len(hexes), strips.columns):
        for x in range(0, strips.columns, 64):
            count = min(strips.columns - x, 64)
            bits = pack_flags(hexes, row + x, count, 1)
            for places, low in ((1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F)):
                bits = (bits & low) << places | shift_down(bits, places) & low  # the first hex is a byte's top bit
            for bit in range(0, count, 8):
                packed[at] = bits >> bit
                at += 1


@inline
def _solve_world(bench: Bench, wanted: Wanted, worlds: I64, positions: I64, rows: I64, index: int) -> bool:
    """Returns False if a hex is out of range."""
    run, units = bench.job.run, len(bench.supplied)
    world, following = worlds[index], min(index + 1, len(worlds) - 1)
    for unit in range(0, min(units, _UNITS_AHEAD), 8):  # the worlds of one weather lie apart
        prefetch(positions, rows[following] * units + unit)
    for number in range(len(wanted.markers)):
        given = wanted.markers[number]
        if index == 0 or not is_same_for_all(given):
            read_marker(given, world, worlds[following], bench.bits)
            write_marker(bench.marks, run, given.marker, bench.bits)
    for unit in range(len(run.model)):
        run.model[unit] = wanted.models[unit + (world * units if len(wanted.models) > units else 0)]
    supplied = part(wanted.supplied, world, units) if len(wanted.supplied) else bench.supplied
    return call(bench.solve, (bench.job, part(positions, rows[index], units), run.slots, bench.kept, supplied)) != 0


@entry
def solve_worlds(bench: Bench, wanted: Wanted, worlds: I64, positions: I64, rows: I64) -> bool:
    """Returns False if a hex is out of range. The strips must not be transposed if planes are wanted."""
    run = bench.job.run
    for index in range(len(worlds)):
        world = worlds[index]
        if not _solve_world(bench, wanted, worlds, positions, rows, index):
            return False
        if wanted.finish:
            call(wanted.finish, (bench.finishing, wanted.finishing, run, bench.kept, world))
        if len(wanted.planes):
            unpack_planes(run.strips, bench.kept, part(wanted.planes, world, len(bench.hexes)))
        if len(wanted.packed):
            unpack_planes(run.strips, bench.kept, bench.hexes)
            size = len(bench.hexes) // run.strips.columns * ((run.strips.columns + 7) >> 3)
            _pack_rows(run.strips, bench.hexes, part(wanted.packed, world, size))
    return True
