"""Spread the dense legs in a block, but only where its worlds differ.

Two ordinary bit-plane searches bound the answer: one with the hexes that are open, and the starts that
are live, in every world, and one with those of any world. Only hexes between the two bounds are in
doubt, and only they and the *cone* of hexes that can feed them are searched world by world.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.dense import spread_dense
from fastsupply.kernels.planes import bit_at, share_halos
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.vectors import LANES, any_bit, load, splat, store
from fastsupply.kernels.worlds.block import (
    LAYER,
    OPEN,
    REACH,
    THIS_LEVEL,
    BlockLeg,
    BlockPlan,
    BlockScratch,
    field,
    gather,
    trace_nets,
)

ALWAYS_OPEN, ALWAYS_START, EVER_OPEN, EVER_START, ALWAYS_REACHED, EVER_REACHED, PLANES = range(7)


@inline
def _plane(plan: BlockPlan, scratch: BlockScratch, number: int) -> I64:
    return part(scratch.planes, number, plan.single.strips.size)


@kernel
def _find_bounds(plan: BlockPlan, scratch: BlockScratch, worlds: I64) -> None:
    """`worlds` is a vector of those in use."""
    strips, used = plan.single.strips, load(worlds, 0)
    planes, size = scratch.planes, strips.size
    open, layer = field(plan, scratch, OPEN), field(plan, scratch, LAYER)
    for word in range(0, ALWAYS_REACHED * size, LANES):
        store(planes, word, splat(0))
    # Cells come in runs along a word, so gather each word's bits before storing them.
    word = always_open = always_start = ever_open = ever_start = 0
    for cell in range(len(plan.cells) + 1):
        slot = plan.slots[cell] if cell < len(plan.cells) else -64
        if slot >> 6 != word:
            planes[ALWAYS_OPEN * size + word], planes[ALWAYS_START * size + word] = always_open, always_start
            planes[EVER_OPEN * size + word], planes[EVER_START * size + word] = ever_open, ever_start
            word = slot >> 6
            always_open = always_start = ever_open = ever_start = 0
        if slot >= 0:
            is_open, start, bit = load(open, plan.cells[cell]), load(layer, plan.cells[cell]), slot & 63
            always_open |= int(not any_bit(used & ~is_open)) << bit
            always_start |= int(not any_bit(used & ~start)) << bit
            ever_open |= int(any_bit(used & is_open)) << bit
            ever_start |= int(any_bit(used & start)) << bit
    for number in range(ALWAYS_REACHED):
        share_halos(strips, _plane(plan, scratch, number))
    for bound in range(2):
        legs = plan.single.dense if bound else plan.sure
        is_open_plane, start_plane = _plane(plan, scratch, 2 * bound), _plane(plan, scratch, 2 * bound + 1)
        reach = _plane(plan, scratch, ALWAYS_REACHED + bound)
        spread_dense(strips, legs, is_open_plane, start_plane, reach, 0, strips.words, scratch.window)


@kernel
def _list_doubts(plan: BlockPlan, scratch: BlockScratch, everywhere: bool) -> int:
    """Write the lower bound as the reach, list the cells in doubt at the head of the cone, and wipe the marks."""
    always, ever = _plane(plan, scratch, ALWAYS_REACHED), _plane(plan, scratch, EVER_REACHED)
    covers, bystanders, reach = (
        field(plan, scratch, COVERS),
        field(plan, scratch, BYSTANDER),
        field(plan, scratch, REACH),
    )
    occupies, controls, count = field(plan, scratch, OCCUPIES), field(plan, scratch, CONTROLS), 0
    for cell in range(len(plan.cells)):
        row, slot = plan.cells[cell], plan.slots[cell]
        store(reach, row, splat(-bit_at(always, slot)))
        wanted = everywhere | any_bit(load(covers, row) | load(bystanders, row))
        scratch.cone[count] = row
        count += bit_at(ever, slot) & ~bit_at(always, slot) & wanted
        store(covers, row, splat(0))
        store(bystanders, row, splat(0))
        store(occupies, row, splat(0))
        store(controls, row, splat(0))
    return count


@inline
def _add_to_cone(scratch: BlockScratch, row: int, count: int) -> int:
    scratch.cone[count] = row
    count += 1 - scratch.in_cone[row >> 2]
    scratch.in_cone[row >> 2] = 1
    return count


@kernel
def _widen_cone(leg: BlockLeg, scratch: BlockScratch, doubts: int, sizes: I32) -> int:
    """List the hexes by their steps to a doubtful one. `sizes[n]` counts those within n; returns how many it has."""
    cone, head, count = scratch.cone, 0, doubts
    for index in range(doubts):
        scratch.in_cone[cone[index] >> 2] = 1
    steps, sizes[0] = 0, doubts
    while steps + 1 < leg.limit and head < count:
        for at in range(0, len(leg.gated), 3):
            if scratch.in_cone[leg.gated[at + 1] >> 2]:
                count = _add_to_cone(scratch, leg.gated[at], count)
        for index in range(head, sizes[steps]):
            for side in range(6):
                count = _add_to_cone(scratch, leg.feeders[6 * (cone[index] >> 2) + side], count)
        head = sizes[steps]
        steps += 1
        sizes[steps] = count
    for index in range(count):
        scratch.in_cone[cone[index] >> 2] = 0
    return steps + 1


@kernel
def _level(leg: BlockLeg, cone: I32, count: int, open: I64, gates: I64, before: I64, after: I64) -> None:
    for index in range(count):
        row = cone[index]
        store(after, row, load(before, row) | gather(before, leg.feeders, row >> 2) & load(open, row))
    for at in range(0, len(leg.gated), 3):
        row = leg.gated[at + 1]
        entered = load(before, leg.gated[at]) & load(gates, LANES * leg.gated[at + 2]) & load(open, row)
        store(after, row, load(after, row) | entered)


@kernel
def trace_block(plan: BlockPlan, scratch: BlockScratch, gates: I64, worlds: I64, everywhere: bool) -> I64:
    """The reach of the units marked in `scratch`, whose marks it wipes.

    It is right for `worlds`, in every hex if `everywhere`, and otherwise where a friendly unit stands.
    """
    trace_nets(plan, scratch, gates)
    _find_bounds(plan, scratch, worlds)
    doubts, sizes = _list_doubts(plan, scratch, everywhere), scratch.cone_sizes
    open, reach = field(plan, scratch, OPEN), field(plan, scratch, REACH)
    for index in range(len(plan.dense)):
        leg, before = plan.dense[index], field(plan, scratch, LAYER)
        known = _widen_cone(leg, scratch, doubts, sizes)
        # With n levels to go, only hexes within n steps of a doubtful one still matter.
        for left in range(leg.limit - 1, -1, -1):
            after = field(plan, scratch, THIS_LEVEL + (left & 1))
            _level(leg, scratch.cone, sizes[min(left, known - 1)], open, gates, before, after)
            before = after
        for doubt in range(doubts):
            row = scratch.cone[doubt]
            store(reach, row, load(reach, row) | load(before, row))
    return reach
