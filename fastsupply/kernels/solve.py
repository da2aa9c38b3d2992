"""One whole solve: locate and mark the units, close hexes, trace the nets, spread the dense legs, read the units.

Each phase is one or more tasks that touch different memory, so that threads can share them.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.dense import DenseLeg, search_further, search_tiles, step
from fastsupply.kernels.nets import Net, NetScratch, trace_net
from fastsupply.kernels.pieces import trace_in_pieces
from fastsupply.kernels.planes import Strips, bit_at, set_bit, share_halos, slot_of
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, any_bit, load, prefetch, splat, store, store_narrow, where_negative

# What a unit does to its hex. Each role but the last marks a plane of its own.
COVERS, OCCUPIES, CONTROLS, BYSTANDER = range(4)
# The planes of a result. Each net's layer follows SOURCES, and the dense legs' reach comes last.
OPEN, SOURCES = range(2)
LOCATE, MARK, CLOSE, TRACE, SPREAD, READ, PHASES = range(7)
_UNITS_AHEAD = 48


class Plan(Struct):
    """All that a solve needs and that does not depend on where the units are."""

    strips: Strips
    passable: I64  # but for the outermost bit of each halo, whose zone of control a strip cannot see
    sources: I64  # without halos
    zoc: I64  # a stencil
    nets: list[Net]
    dense: list[DenseLeg]
    role: U8  # by unit
    # Lists of units, each in the order of their hexes in the scenario, so as to sweep a plane once.
    by_role: I32
    first_of_role: I64
    friends: I32


class Scratch(Struct):
    """Working memory for one solve at a time."""

    marks: I64  # a plane for each role that marks
    window: I64
    nets: list[NetScratch]


@kernel
def _locate_units(strips: Strips, hexes: I64, slots: I32, first: int, last: int) -> bool:
    """Each unit's slot. Returns whether every hex was in range; any that was not counts as off the map."""
    faults, top = splat(0), splat(strips.hexes - 1)
    whole = first + ((last - first) & -LANES)
    for unit in range(first, whole, LANES):
        four = load(hexes, unit)
        faults |= (four + 1) | (top - four)
        store_narrow(slots, unit, where_negative(four | (top - four), strips.nowhere, slot_of(strips, four)))
    in_range = not any_bit(faults >> 63)
    for unit in range(whole, last):
        hex = hexes[unit]
        in_range &= -1 <= hex < strips.hexes
        slots[unit] = slot_of(strips, hex) if 0 <= hex < strips.hexes else strips.nowhere
    return in_range


@inline
def _clear(plane: I64, first: int, last: int) -> None:
    for word in range(first, last, LANES):
        store(plane, word, splat(0))


@inline
def _copy(source: I64, target: I64, first: int, last: int) -> None:
    for word in range(first, last, LANES):
        store(target, word, load(source, word))


@inline
def _prefetching_until(slots: I32, first: int, last: int) -> int:
    """A list of units jumps about in `slots`. Prefetching pays only once those have outgrown the cache."""
    return max(last - _UNITS_AHEAD, first) if len(slots) > 50_000 else first


@kernel
def _mark_units(plan: Plan, slots: I32, role: int, plane: I64) -> None:
    _clear(plane, 0, len(plane))
    units, first, last = plan.by_role, plan.first_of_role[role], plan.first_of_role[role + 1]
    far = _prefetching_until(slots, first, last)
    for index in range(first, far):
        prefetch(slots, units[index + _UNITS_AHEAD])
        set_bit(plane, slots[units[index]])
    for index in range(far, last):
        set_bit(plane, slots[units[index]])
    share_halos(plan.strips, plane)


@kernel
def _close_hexes(plan: Plan, marks: I64, open: I64, sources: I64, first: int, last: int) -> None:
    """Turn the marks into the planes of open hexes and open sources."""
    size = plan.strips.size
    covers, occupies, controls = part(marks, COVERS, size), part(marks, OCCUPIES, size), part(marks, CONTROLS, size)
    before, here = load(controls, first - LANES) if first else splat(0), load(controls, first)
    for word in range(first, last, LANES):
        after = load(controls, word + LANES)
        closed = load(occupies, word) | here
        if any_bit(before | here | after):
            closed |= step(plan.zoc, word, before, here, after) & ~load(covers, word)
        is_open = load(plan.passable, word) & ~closed
        store(open, word, is_open)
        store(sources, word, is_open & load(plan.sources, word))
        before, here = here, after


@kernel
def _trace_nets(plan: Plan, scratch: Scratch, planes: I64) -> None:
    strips = plan.strips
    for number in range(len(planes) // strips.size):
        _clear(part(planes, number, strips.size), strips.words, strips.size)
    open, layer = part(planes, OPEN, strips.size), part(planes, SOURCES, strips.size)
    for index in range(len(plan.nets)):
        before, layer = layer, part(planes, SOURCES + 1 + index, strips.size)
        if plan.nets[index].two_way:
            trace_in_pieces(strips, plan.nets[index], scratch.nets[index], open, before, layer)
        else:
            trace_net(strips, plan.nets[index], scratch.nets[index], open, before, layer)
    share_halos(strips, layer)


@kernel
def spread_dense(
    strips: Strips, legs: list[DenseLeg], open: I64, start: I64, reach: I64, first: int, last: int, window: I64
) -> None:
    """Fill words `first` to `last` of `reach` with `start` and all that any of `legs` reaches from it.

    A leg longer than the halo needs the whole range at once, and a `window` the size of a plane.
    """
    _copy(start, reach, first, last)
    for index in range(len(legs)):
        leg = legs[index]
        if leg.limit <= strips.halo:
            search_tiles(strips, leg, open, start, reach, first, last, window)
        else:
            _copy(start, window, 0, strips.size)
            search_further(strips, leg, open, window, leg.limit)
            for word in range(0, strips.words, LANES):
                store(reach, word, load(reach, word) | load(window, word))


@kernel
def _read_units(friends: I32, slots: I32, reach: I64, supplied: U8, first: int, last: int) -> None:
    far = _prefetching_until(slots, first, last)
    for index in range(first, far):
        prefetch(slots, friends[index + _UNITS_AHEAD])
        prefetch(supplied, friends[index + _UNITS_AHEAD])
        supplied[friends[index]] = bit_at(reach, slots[friends[index]])
    for index in range(far, last):
        supplied[friends[index]] = bit_at(reach, slots[friends[index]])


@inline
def tasks_in(phase: int, shares: int) -> int:
    return BYSTANDER if phase == MARK else 1 if phase == TRACE else shares


@inline
def _share_of(total: int, task: int, shares: int) -> tuple[int, int]:
    """One of `shares` parts of a range, cut between vectors."""
    if shares == 1:
        return 0, total
    each = (total // shares + LANES) & -LANES
    return min(task * each, total), min(task * each + each, total)


@kernel
def run_task(
    plan: Plan,
    scratch: Scratch,
    hexes: I64,
    slots: I32,
    planes: I64,
    supplied: U8,
    window: I64,
    phase: int,
    task: int,
    shares: int,
) -> bool:
    """Returns False if it found a hex out of range. Later tasks are safe to run all the same."""
    strips, size = plan.strips, plan.strips.size
    open, last_net = part(planes, OPEN, size), SOURCES + len(plan.nets)
    start, reach = part(planes, last_net, size), part(planes, last_net + 1, size)
    total = len(slots) if phase == LOCATE else len(plan.friends) if phase == READ else strips.words
    first, last = _share_of(total, task, shares)
    if phase == LOCATE:
        return _locate_units(strips, hexes, slots, first, last)
    if phase == MARK:
        _mark_units(plan, slots, task, part(scratch.marks, task, size))
    elif phase == CLOSE:
        _close_hexes(plan, scratch.marks, open, part(planes, SOURCES, size), first, last)
    elif phase == TRACE:
        _trace_nets(plan, scratch, planes)
    elif phase == SPREAD:
        spread_dense(strips, plan.dense, open, start, reach, first, last, window)
    else:
        _read_units(plan.friends, slots, reach, supplied, first, last)
    return True


@entry
def solve(plan: Plan, scratch: Scratch, hexes: I64, slots: I32, planes: I64, supplied: U8) -> bool:
    """Fill `slots`, `planes` and the friendly units of `supplied`, or return False if a hex is out of range."""
    for phase in range(PHASES):
        for task in range(tasks_in(phase, 1)):
            if not run_task(plan, scratch, hexes, slots, planes, supplied, scratch.window, phase, task, 1):
                return False
    return True
