"""Solve a block of given positions."""

from fastsupply.kernels.compiler import entry, kernel
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.vectors import LANES, any_bit, load, splat, store_narrow, where_negative
from fastsupply.kernels.worlds.block import WORLDS, BlockPlan, BlockScratch, first_worlds, row_of_hex
from fastsupply.kernels.worlds.bounds import trace_block

# Units are taken a group at a time through all the worlds. Each tends to stay near one
# place, so the rows that a group touches stay in the first-level cache.
GROUP = 32


@kernel
def _find_rows(plan: BlockPlan, positions: I64, worlds: int, rows: I32) -> bool:
    """Each unit's row in each world. Returns whether all were in range; any that was not is off the map."""
    units, last = len(plan.role_start), plan.single.strips.hexes - 1
    faults, in_range = splat(0), True
    for world in range(worlds):
        hexes, found = part(positions, world, units), part(rows, world, len(rows) // WORLDS)
        for unit in range(0, units & -LANES, LANES):
            four = load(hexes, unit)
            fault = (four + 1) | (splat(last) - four)
            faults |= fault
            store_narrow(found, unit, where_negative(fault, 0, row_of_hex(four)))
        for unit in range(units & -LANES, units):
            hex = hexes[unit]
            in_range &= -1 <= hex <= last
            found[unit] = row_of_hex(hex) if 0 <= hex <= last else 0
    return in_range and not any_bit(faults >> 63)


@kernel
def _mark_units(plan: BlockPlan, worlds: int, rows: I32, fields: I64) -> None:
    units = len(plan.role_start)
    for first in range(0, units, GROUP):
        for world in range(worlds):
            found, lane, bit = part(rows, world, len(rows) // WORLDS), rest(fields, world >> 6), 1 << (world & 63)
            for unit in range(first, min(first + GROUP, units)):
                lane[plan.role_start[unit] + found[unit]] |= bit


@kernel
def _read_units(plan: BlockPlan, worlds: int, rows: I32, reach: I64, supplied: U8) -> None:
    units = len(plan.role_start)
    for first in range(0, len(plan.friends), GROUP):
        for world in range(worlds):
            found, answers = part(rows, world, len(rows) // WORLDS), part(supplied, world, units)
            lane = rest(reach, world >> 6)
            for index in range(first, min(first + GROUP, len(plan.friends))):
                unit = plan.friends[index]
                answers[unit] = lane[found[unit]] >> (world & 63) & 1


@entry
def solve_block(plan: BlockPlan, scratch: BlockScratch, worlds: int, positions: I64, rows: I32, supplied: U8) -> bool:
    """Fill the friendly columns of `supplied` for up to WORLDS positions, or return False if a hex is out of range."""
    if not _find_rows(plan, positions, worlds, rows):
        return False
    _mark_units(plan, worlds, rows, scratch.fields)
    used, open_gate = part(scratch.spare, 0, LANES), part(scratch.spare, 1, LANES)
    for lane in range(LANES):
        used[lane], open_gate[lane] = first_worlds(worlds, lane), -1
    _read_units(plan, worlds, rows, trace_block(plan, scratch, open_gate, used, False), supplied)
    return True
