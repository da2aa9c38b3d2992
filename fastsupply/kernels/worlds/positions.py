"""Solve a block of given positions."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.vectors import LANES, any_bit, load, prefetch, splat, store_narrow
from fastsupply.kernels.worlds.block import WORLDS, BlockPlan, BlockScratch, first_worlds, row_of_hex
from fastsupply.kernels.worlds.bounds import trace_block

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
def _mark_units(plan: BlockPlan, worlds: int, positions: I64, rows: I32, fields: I64) -> bool:
    """Also keeps each unit's row in `rows`, which is [group, world, unit]."""
    units, in_range = len(plan.role_start), True
    for first in range(0, units, GROUP):
        count, role_start = min(GROUP, units - first), rest(plan.role_start, first)
        for world in range(worlds):
            hexes, found = rest(positions, world * units + first), rest(rows, first * WORLDS + world * GROUP)
            for line in range(0, GROUP + 1, 8):
                prefetch(hexes, _WORLDS_AHEAD * units + line)
            in_range &= _find_rows(hexes, count, plan.single.strips.hexes - 1, found)
            lane, bit = rest(fields, world >> 6), 1 << (world & 63)
            for unit in range(count):
                lane[role_start[unit] + found[unit]] |= bit
    return in_range


@kernel
def _read_units(plan: BlockPlan, worlds: int, rows: I32, reach: I64, supplied: U8) -> None:
    units, friends, end = len(plan.role_start), plan.friends, 0
    for first in range(0, units, GROUP):
        start = end
        while end < len(friends) and friends[end] < first + GROUP:
            end += 1
        for world in range(worlds):
            found, answers = rest(rows, first * WORLDS + world * GROUP - first), part(supplied, world, units)
            prefetch(answers, _WORLDS_AHEAD * units + first + GROUP - 1)
            lane = rest(reach, world >> 6)
            for index in range(start, end):
                unit = friends[index]
                answers[unit] = lane[found[unit]] >> (world & 63) & 1


@entry
def solve_block(plan: BlockPlan, scratch: BlockScratch, worlds: int, positions: I64, rows: I32, supplied: U8) -> bool:
    """Fill the friendly columns of `supplied` for up to WORLDS positions, or return False if a hex is out of range."""
    in_range = _mark_units(plan, worlds, positions, rows, scratch.fields)
    used, open_gate = part(scratch.spare, 0, LANES), part(scratch.spare, 1, LANES)
    for lane in range(LANES):
        used[lane], open_gate[lane] = first_worlds(worlds, lane), -1
    _read_units(plan, worlds, rows, trace_block(plan, scratch, open_gate, used, False), supplied)
    return in_range
