"""Solve many given positions: as a block, or one after another."""

from fastsupply.kernels.compiler import call, entry, inline, kernel
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.vectors import LANES, any_bit, load, prefetch, splat, store_narrow
from fastsupply.kernels.worlds.block import WORLDS, WorldBlock, first_worlds, row_of_hex, trace_block

# Units are taken a group at a time through all the worlds. Each tends to stay near one
# place, so the rows that a group touches stay in the first-level cache.
GROUP = 64
_WORLDS_AHEAD = 6  # a group's hexes in one world are too short a run for the processor to prefetch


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
def _mark_units(block: WorldBlock, worlds: int, positions: I64, rows: I32) -> bool:
    """Also keeps each unit's row in `rows`, which is [group, world, unit]."""
    units, further, end, in_range = len(block.role_start), block.further_roles, 0, True
    for first in range(0, units, GROUP):
        count, role_start, start = min(GROUP, units - first), rest(block.role_start, first), end
        while end < len(further) and further[end] < first + GROUP:
            end += 2
        for world in range(worlds):
            hexes, found = rest(positions, world * units + first), rest(rows, first * WORLDS + world * GROUP)
            for line in range(0, GROUP + 1, 8):
                prefetch(hexes, _WORLDS_AHEAD * units + line)
            in_range &= _find_rows(hexes, count, block.upper.strips.hexes - 1, found)
            lane, bit = rest(block.fields, world >> 6), 1 << (world & 63)
            for unit in range(count):
                lane[role_start[unit] + found[unit]] |= bit
            for at in range(start, end, 2):
                lane[further[at + 1] + found[further[at] - first]] |= bit
    return in_range


@kernel
def _read_units(block: WorldBlock, worlds: int, rows: I32, supplied: U8) -> None:
    units, friends, read_start, end = len(block.role_start), block.friends, block.read_start, 0
    for first in range(0, units, GROUP):
        start = end
        while end < len(friends) and friends[end] < first + GROUP:
            end += 1
        for world in range(worlds):
            found, answers = rest(rows, first * WORLDS + world * GROUP - first), part(supplied, world, units)
            prefetch(answers, _WORLDS_AHEAD * units + first + GROUP - 1)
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


@entry
def solve_block(block: WorldBlock, worlds: int, positions: I64, rows: I32, supplied: U8) -> bool:
    """Fill the friendly columns of `supplied` for up to WORLDS positions, or return False if a hex is out of range."""
    in_range = _mark_units(block, worlds, positions, rows)
    for lane in range(LANES):
        block.used[lane] = first_worlds(worlds, lane)
    trace_block(block)
    _read_units(block, worlds, rows, supplied)
    return in_range


@entry
def solve_each(solve: int, job: SolveJob, worlds: int, positions: I64, supplied: U8) -> bool:
    """As `solve_block`, for any plan and any number of worlds. `solve` is that kernel's address."""
    units = len(positions) // worlds
    for world in range(worlds):
        hexes, answers = part(positions, world, units), part(supplied, world, units)
        if not call(solve, (job, hexes, job.run.slots, part(positions, 0, 0), answers)):
            return False
    return True
