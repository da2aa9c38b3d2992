"""One whole solve: place the units, close hexes, trace the nets, spread the dense legs, read the units."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.dense import DenseLeg, search_further, search_tiles, step
from fastsupply.kernels.nets import Net, NetScratch, trace_net
from fastsupply.kernels.planes import Strips, bit_at, share_halos, slot_of
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, load, splat, store

# What a unit does to its hex. Each role marks a plane of its own; bystanders' is never read.
COVERS, OCCUPIES, CONTROLS, BYSTANDER = range(4)
# The planes of a result. Each net's layer follows SOURCES, and the dense legs' reach comes last.
OPEN, SOURCES = range(2)


class Plan(Struct):
    """All that a solve needs and that does not depend on where the units are."""

    strips: Strips
    passable: I64
    sources: I64  # without halos
    zoc: I64  # a stencil
    nets: list[Net]
    dense: list[DenseLeg]
    # By unit.
    role: U8
    friendly: U8


class Scratch(Struct):
    """Working memory for one solve at a time."""

    marks: I64  # a plane a role; zero between solves
    window: I64
    nets: list[NetScratch]


@kernel
def locate_units(strips: Strips, hexes: I64, slots: I32) -> bool:
    """Each unit's slot. Returns whether every hex was in range; any that was not counts as off the map."""
    outside = 0
    for unit in range(len(slots)):
        hex = hexes[unit]
        room = strips.hexes - 1 - hex
        outside |= (hex + 1) | room
        slot = slot_of(strips, hex)
        slots[unit] = slot if hex | room >= 0 else strips.nowhere
    return outside >= 0


@kernel
def mark_units(plan: Plan, slots: I32, marks: I64) -> None:
    size, role = plan.strips.size, plan.role
    for unit in range(len(slots)):
        slot = slots[unit]
        marks[role[unit] * size + (slot >> 6)] |= 1 << (slot & 63)


@kernel
def close_hexes(plan: Plan, marks: I64, open: I64, sources: I64) -> None:
    """Turn the marks into the planes of open hexes and open sources, and wipe them."""
    strips, nothing = plan.strips, splat(0)
    covers, occupies = part(marks, COVERS, strips.size), part(marks, OCCUPIES, strips.size)
    controls = part(marks, CONTROLS, strips.size)
    share_halos(strips, covers)
    before, here = nothing, load(controls, 0)
    for word in range(0, strips.words, LANES):
        after = load(controls, word + LANES)
        zone = step(plan.zoc, word, before, here, after) & ~load(covers, word)
        store(occupies, word, load(occupies, word) | here | zone)
        before, here = here, after
    share_halos(strips, occupies)
    for word in range(0, strips.size, LANES):
        is_open = load(plan.passable, word) & ~load(occupies, word)
        store(open, word, is_open)
        store(sources, word, is_open & load(plan.sources, word))
        store(covers, word, nothing)
        store(occupies, word, nothing)
        store(controls, word, nothing)


@inline
def _copy(source: I64, target: I64) -> None:
    for word in range(0, len(source), LANES):
        store(target, word, load(source, word))


@kernel
def spread_dense(plan: Plan, open: I64, start: I64, reach: I64, spare: I64, window: I64) -> None:
    """Fill `reach` with `start` and all that any dense leg reaches from it. `spare` is a zero plane."""
    strips = plan.strips
    _copy(start, reach)
    for index in range(len(plan.dense)):
        leg = plan.dense[index]
        if leg.limit <= strips.halo:
            search_tiles(strips, leg, open, start, reach, 0, strips.words, window)
        else:
            _copy(start, spare)
            search_further(strips, leg, open, spare, leg.limit)
            for word in range(0, strips.size, LANES):
                store(reach, word, load(reach, word) | load(spare, word))
                store(spare, word, splat(0))


@kernel
def read_units(plan: Plan, slots: I32, reach: I64, supplied: U8) -> None:
    friendly = plan.friendly
    for unit in range(len(slots)):
        supplied[unit] = bit_at(reach, slots[unit]) & friendly[unit]


@entry
def solve(plan: Plan, scratch: Scratch, hexes: I64, slots: I32, planes: I64, supplied: U8) -> bool:
    """Fill `slots`, `planes` and `supplied` for one position, or return False if a hex is out of range."""
    strips = plan.strips
    if not locate_units(strips, hexes, slots):
        return False
    open, layer = part(planes, OPEN, strips.size), part(planes, SOURCES, strips.size)
    mark_units(plan, slots, scratch.marks)
    close_hexes(plan, scratch.marks, open, layer)
    for index in range(len(plan.nets)):
        before, layer = layer, part(planes, SOURCES + 1 + index, strips.size)
        for word in range(strips.words, strips.size, LANES):
            store(layer, word, splat(0))
        trace_net(strips, plan.nets[index], scratch.nets[index], open, before, layer)
    share_halos(strips, layer)
    reach = part(planes, SOURCES + 1 + len(plan.nets), strips.size)
    spread_dense(plan, open, layer, reach, part(scratch.marks, COVERS, strips.size), scratch.window)
    read_units(plan, slots, reach, supplied)
    return True
