"""Solve some worlds of a batch as one block."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.markers import FIRST_WORD, MARKER, PLACES_A_HEX, WORDS, MarkerPlanes, plane_and_slot, write_bit
from fastsupply.kernels.planes import bit_at, set_bit
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    any_bit,
    load,
    lowest_bit,
    prefetch,
    splat,
    store,
    store_narrow,
    without_lowest,
)
from fastsupply.kernels.worlds.batches import Given, Wanted, is_same_for_all, read_marker, write_marker
from fastsupply.kernels.worlds.block import WORLDS, WorldBlock, field, first_worlds, row_of_hex, trace_block

# Units are taken a group at a time through all the worlds. Each tends to stay near one
# place, so the rows that a group touches stay in the first-level cache.
GROUP = 64
_WORLDS_AHEAD = 6  # a group's hexes in one world are too short a run for the processor to prefetch


class BlockBench(Struct):
    """One thread's memory."""

    block: WorldBlock
    rows: I32  # [group, world, unit]
    # The markers of the block's two runs, which are those of its first world. The places that differ are in doubt.
    lower: MarkerPlanes
    upper: MarkerPlanes
    doubted: I64  # laid out as their bits
    bits: I64  # room for any one marker


@inline
def _find_rows(hexes: I64, count: int, last_hex: int, found: I32) -> bool:
    """Returns whether every hex was in range; any that was not counts as off the map."""
    faults = splat(0)
    for unit in range(0, count & -LANES, LANES):
        four = load(hexes, unit)
        fault = (four + 1) | (splat(last_hex) - four)
        faults |= fault
        store_narrow(found, unit, row_of_hex(four), fault, 0)
    in_range = not any_bit(faults >> 63)
    for unit in range(count & -LANES, count):
        hex = hexes[unit]
        in_range &= -1 <= hex <= last_hex
        found[unit] = row_of_hex(hex) if 0 <= hex <= last_hex else 0
    return in_range


@kernel
def _mark_units(block: WorldBlock, positions: I64, given: I64, rows: I32) -> bool:
    """`given` are the worlds' places in `positions`. Also keeps each unit's row in `rows`."""
    units, further, end, in_range = len(block.role_start), block.further_roles, 0, True
    for first in range(0, units, GROUP):
        count, role_start, start = min(GROUP, units - first), rest(block.role_start, first), end
        while end < len(further) and further[end] < first + GROUP:
            end += 2
        for world in range(len(given)):
            hexes, found = rest(positions, given[world] * units + first), rest(rows, first * WORLDS + world * GROUP)
            for line in range(0, GROUP + 1, 8):
                prefetch(positions, given[min(world + _WORLDS_AHEAD, len(given) - 1)] * units + first + line)
            in_range &= _find_rows(hexes, count, block.upper.strips.hexes - 1, found)
            lane, bit = rest(block.fields, world >> 6), 1 << (world & 63)
            for unit in range(count):
                lane[role_start[unit] + found[unit]] |= bit
            for at in range(start, end, 2):
                lane[further[at + 1] + found[further[at] - first]] |= bit
    return in_range


@kernel
def _read_units(block: WorldBlock, worlds: I64, rows: I32, supplied: U8) -> None:
    units, friends, read_start, end = len(block.role_start), block.friends, block.read_start, 0
    for first in range(0, units, GROUP):
        start = end
        while end < len(friends) and friends[end] < first + GROUP:
            end += 1
        for world in range(len(worlds)):
            found, answers = rest(rows, first * WORLDS + world * GROUP - first), part(supplied, worlds[world], units)
            prefetch(supplied, worlds[min(world + _WORLDS_AHEAD, len(worlds) - 1)] * units + first + GROUP - 1)
            lane = rest(block.fields, world >> 6)
            if len(block.read_planes) == 1:
                lane = rest(lane, block.field_of[block.read_planes[0]])
                for index in range(start, end):
                    unit = friends[index]
                    answers[unit] = lane[found[unit]] >> (world & 63) & 1
                continue
            for index in range(start, end):
                unit = friends[index]
                answers[unit] = lane[read_start[unit] + found[unit]] >> (world & 63) & 1


@kernel
def _set_marker(bench: BlockBench, given: Given, worlds: I64) -> None:
    block, marks, bits, marker = bench.block, bench.upper, bench.bits, given.marker
    words = part(marks.table, marker, MARKER)
    usual, doubted = rest(marks.bits, words[FIRST_WORD]), rest(bench.doubted, words[FIRST_WORD])
    for word in range(words[WORDS]):
        while doubted[word]:  # as the last block left it
            place, doubted[word] = 64 * word + lowest_bit(doubted[word]), without_lowest(doubted[word])
            number, slot = plane_and_slot(marks, block.upper, marker, place)
            write_bit(block.lower, number, slot, bit_at(usual, place))
            write_bit(block.upper, number, slot, bit_at(usual, place))
    for world in range(1 if is_same_for_all(given) else len(worlds)):
        read_marker(given, worlds[world], worlds[min(world + 1, len(worlds) - 1)], bits)
        if world == 0:
            write_marker(bench.lower, block.lower, marker, bits)
            write_marker(bench.upper, block.upper, marker, bits)
        for word in range(words[WORDS]):
            flips = bits[word] ^ usual[word]
            while flips:
                place, flips = 64 * word + lowest_bit(flips), without_lowest(flips)
                number, slot = plane_and_slot(marks, block.upper, marker, place)
                if number:
                    vector = rest(field(block, number), row_of_hex(place // words[PLACES_A_HEX]))
                    if not bit_at(doubted, place):
                        set_bit(doubted, place)
                        store(vector, 0, splat(-bit_at(usual, place)))
                        write_bit(block.lower, number, slot, 0)
                        write_bit(block.upper, number, slot, 1)
                    vector[world >> 6] ^= 1 << (world & 63)


@entry
def solve_block(bench: BlockBench, wanted: Wanted, worlds: I64, positions: I64, rows: I64) -> bool:
    """As `solve_worlds`, for up to WORLDS worlds whose planes are not wanted."""
    block = bench.block
    for number in range(len(wanted.markers)):
        _set_marker(bench, wanted.markers[number], worlds)
    in_range = _mark_units(block, positions, rows, bench.rows)
    for lane in range(LANES):
        block.used[lane] = first_worlds(len(worlds), lane)
    trace_block(block)
    _read_units(block, worlds, bench.rows, wanted.supplied)
    return in_range
