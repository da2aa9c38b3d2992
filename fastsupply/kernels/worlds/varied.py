"""Solve worlds one after another, each with its own markers, and perhaps write out their planes."""

from fastsupply.kernels.compiler import call, entry, inline, kernel
from fastsupply.kernels.markers import FIRST_WORD, MARKER, MarkerPlanes, write_word
from fastsupply.kernels.planes import Strips, pack_flags, unpack_planes
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import prefetch, shift_down

_UNITS_AHEAD = 512


class Given(Struct):
    marker: int
    places: int
    flags: U8  # [world, place], or one row for every world


class Bench(Struct):
    """One thread's memory."""

    job: SolveJob
    marks: MarkerPlanes
    solve: int  # that kernel's address
    kept: I64
    hexes: U8  # [plane, y, x]
    supplied: U8


class Wanted(Struct):
    """Any of the results may be empty."""

    positions: I64
    markers: list[Given]
    supplied: U8  # [world, unit]
    planes: U8  # [world, plane, y, x]
    packed: U8  # the same, as `numpy.packbits` packs each row


@inline
def _set_marker(bench: Bench, given: Given, world: int, next_world: int) -> None:
    flags, marks = part(given.flags, world if len(given.flags) > given.places else 0, given.places), bench.marks
    first = marks.table[MARKER * given.marker + FIRST_WORD]
    for place in range(0, given.places, 64):
        prefetch(given.flags, next_world * given.places + place)
        bits = pack_flags(flags, place, min(given.places - place, 64), 255)
        if bits != marks.bits[first + (place >> 6)]:
            write_word(marks, bench.job.run, given.marker, place >> 6, bits)


@kernel
def _pack_rows(strips: Strips, hexes: U8, packed: U8) -> None:
    at = 0
    for row in range(0, len(hexes), strips.width):
        for x in range(0, strips.width, 64):
            count = min(strips.width - x, 64)
            bits = pack_flags(hexes, row + x, count, 1)
            for places, low in ((1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F)):
                bits = (bits & low) << places | shift_down(bits, places) & low  # the first hex is a byte's top bit
            for bit in range(0, count, 8):
                packed[at] = bits >> bit
                at += 1


@entry
def solve_worlds(bench: Bench, wanted: Wanted, worlds: I64) -> bool:
    """Returns False if a hex is out of range. The strips must not be transposed if planes are wanted."""
    run, units = bench.job.run, len(bench.supplied)
    for index in range(len(worlds)):
        world, next_world = worlds[index], worlds[min(index + 1, len(worlds) - 1)]
        for unit in range(0, min(units, _UNITS_AHEAD), 8):  # the worlds of one weather lie apart
            prefetch(wanted.positions, next_world * units + unit)
        for number in range(len(wanted.markers)):
            _set_marker(bench, wanted.markers[number], world, next_world)
        supplied = part(wanted.supplied, world, units) if len(wanted.supplied) else bench.supplied
        if not call(bench.solve, (bench.job, part(wanted.positions, world, units), run.slots, bench.kept, supplied)):
            return False
        if len(wanted.planes):
            unpack_planes(run.strips, bench.kept, part(wanted.planes, world, len(bench.hexes)))
        if len(wanted.packed):
            unpack_planes(run.strips, bench.kept, bench.hexes)
            size = len(bench.hexes) // run.strips.width * ((run.strips.width + 7) >> 3)
            _pack_rows(run.strips, bench.hexes, part(wanted.packed, world, size))
    return True
