"""Trace supply in a block of 256 worlds.

A *field* is a vector for every hex, and a hex's *row* in it is `LANES * (hex + 1)`; row 0 stands for
off the map. Only *cells*, the hexes that supply reaches with no units on the map, are ever computed.

A *gate* is a vector of the worlds in which a step or a source exists. Gate 0 is always open.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.nets import UNLIMITED, Net
from fastsupply.kernels.planes import clear_bit, set_bit
from fastsupply.kernels.solve import CONTROLS, COVERS, OCCUPIES
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, load, lowest_bit, splat, store

WORLDS = 64 * LANES
# The fields after the three roles' marks.
OPEN, LAYER, REACH, THIS_LEVEL, NEXT_LEVEL, FIELDS = range(CONTROLS + 1, CONTROLS + 7)


class BlockNet(Struct):
    net: Net
    row: I32  # by node
    gate: I32  # by edge, as in `net.out_node`


class BlockLeg(Struct):
    limit: int
    feeders: I32  # [cell, side]: the row from which a step enters, or the cell's own if none does
    gated: I32  # [step, 3]: from row, to row, gate. These steps are not in `feeders`.


class BlockPlan(Struct):
    hexes: int
    field_size: int
    cells: I32  # rows
    controllers: I32  # [cell, side]: like `feeders`, for zones of control
    sources: I32  # [source, 2]: row, gate
    nets: list[BlockNet]
    dense: list[BlockLeg]
    # By unit: where its role's field starts, and 0 for a bystander, which marks nothing, or else -1.
    role_start: I32
    role_mask: I32
    friends: I32  # the friendly units


class BlockScratch(Struct):
    fields: I64  # marks are zero between blocks, and the rest is zero outside the cells
    frontiers: I32  # two lists of nodes
    fresh: I64  # for each of those lists, a vector an entry
    waiting: I64  # a bit a node; zero between blocks
    listed: I32  # by node, its place in the next frontier plus one; zero between blocks


@inline
def field(plan: BlockPlan, scratch: BlockScratch, number: int) -> I64:
    return part(scratch.fields, number, plan.field_size)


@inline
def row_of_hex(hex: int) -> int:
    return LANES * (hex + 1)


@inline
def _gather(vectors: I64, rows: I32, cell: int) -> Vector:
    at = 6 * cell
    near = load(vectors, rows[at]) | load(vectors, rows[at + 1]) | load(vectors, rows[at + 2])
    return near | load(vectors, rows[at + 3]) | load(vectors, rows[at + 4]) | load(vectors, rows[at + 5])


@kernel
def _close_hexes(plan: BlockPlan, scratch: BlockScratch, gates: I64) -> None:
    covers, occupies = field(plan, scratch, COVERS), field(plan, scratch, OCCUPIES)
    controls, open, layer = field(plan, scratch, CONTROLS), field(plan, scratch, OPEN), field(plan, scratch, LAYER)
    for cell in range(len(plan.cells)):
        row = plan.cells[cell]
        zone = _gather(controls, plan.controllers, cell) & ~load(covers, row)
        store(open, row, ~(load(occupies, row) | load(controls, row) | zone))
        store(layer, row, splat(0))
    for at in range(0, len(plan.sources), 2):
        row = plan.sources[at]
        store(layer, row, load(open, row) & load(gates, LANES * plan.sources[at + 1]))
    for word in range(0, OPEN * plan.field_size, LANES):
        store(scratch.fields, word, splat(0))


@kernel
def _flood_net(block_net: BlockNet, open: I64, layer: I64, gates: I64, waiting: I64) -> None:
    """A net with no limit. Taking the earliest waiting node first lets detours merge before they flow on."""
    net, row = block_net.net, block_net.row
    for node in range(len(row)):
        if net.level[node] == 0:
            set_bit(waiting, node)
    word = 0
    while 64 * word < len(row):
        if not waiting[word]:
            word += 1
            continue
        node = 64 * word + lowest_bit(waiting[word])
        clear_bit(waiting, node)
        here = load(layer, row[node])
        for edge in range(net.out_first[node], net.out_first[node + 1]):
            onward = net.out_node[edge]
            there = load(layer, row[onward])
            gained = here & load(gates, LANES * block_net.gate[edge]) & load(open, row[onward]) & ~there
            if any_bit(gained):
                store(layer, row[onward], there | gained)
                set_bit(waiting, onward)
                word = min(word, onward >> 6)


@kernel
def _search_net(plan: BlockPlan, block_net: BlockNet, scratch: BlockScratch, gates: I64) -> None:
    """A net with a limit: breadth first, passing on only the worlds that each node gained on the level before."""
    net, row, listed = block_net.net, block_net.row, scratch.listed
    open, layer = field(plan, scratch, OPEN), field(plan, scratch, LAYER)
    fresh, next_fresh = part(scratch.fresh, 0, LANES * len(row)), part(scratch.fresh, 1, LANES * len(row))
    frontier, next_frontier = part(scratch.frontiers, 0, len(row)), part(scratch.frontiers, 1, len(row))
    count = 0
    for node in range(len(row)):
        if net.level[node] == 0:
            store(fresh, LANES * count, load(layer, row[node]))
            frontier[count] = node
            count += 1
    for _ in range(net.limit):
        if count == 0:
            break
        found = 0
        for index in range(count):
            node, here = frontier[index], load(fresh, LANES * index)
            for edge in range(net.out_first[node], net.out_first[node + 1]):
                onward = net.out_node[edge]
                there = load(layer, row[onward])
                gained = here & load(gates, LANES * block_net.gate[edge]) & load(open, row[onward]) & ~there
                if any_bit(gained):
                    store(layer, row[onward], there | gained)
                    if not listed[onward]:
                        found += 1
                        listed[onward], next_frontier[found - 1] = found, onward
                        store(next_fresh, LANES * (found - 1), splat(0))
                    at = LANES * (listed[onward] - 1)
                    store(next_fresh, at, load(next_fresh, at) | gained)
        for index in range(found):
            listed[next_frontier[index]] = 0
        fresh, next_fresh, frontier, next_frontier, count = next_fresh, fresh, next_frontier, frontier, found


@kernel
def _dense_level(plan: BlockPlan, leg: BlockLeg, open: I64, gates: I64, before: I64, after: I64) -> bool:
    """One level of a dense leg. Returns whether it reached anything new."""
    grown = splat(0)
    for cell in range(len(plan.cells)):
        row = plan.cells[cell]
        here = load(before, row)
        entered = _gather(before, leg.feeders, cell) & load(open, row)
        store(after, row, here | entered)
        grown |= entered & ~here
    for at in range(0, len(leg.gated), 3):
        row = leg.gated[at + 1]
        entered = load(before, leg.gated[at]) & load(gates, LANES * leg.gated[at + 2]) & load(open, row)
        grown |= entered & ~load(before, row)
        store(after, row, load(after, row) | entered)
    return any_bit(grown)


@kernel
def trace_block(plan: BlockPlan, scratch: BlockScratch, gates: I64) -> I64:
    """The reach of the units marked in `scratch`, whose marks it wipes."""
    _close_hexes(plan, scratch, gates)
    open, layer, reach = field(plan, scratch, OPEN), field(plan, scratch, LAYER), field(plan, scratch, REACH)
    for index in range(len(plan.nets)):
        if plan.nets[index].net.limit == UNLIMITED:
            _flood_net(plan.nets[index], open, layer, gates, scratch.waiting)
        else:
            _search_net(plan, plan.nets[index], scratch, gates)
    for index in range(len(plan.dense)):
        leg, before = plan.dense[index], layer
        for level in range(leg.limit):
            after = field(plan, scratch, THIS_LEVEL + (level & 1))
            if not _dense_level(plan, leg, open, gates, before, after):
                break
            before = after
        for cell in range(len(plan.cells)):
            row = plan.cells[cell]
            store(reach, row, load(before, row) | load(reach, row) if index else load(before, row))
    return reach
