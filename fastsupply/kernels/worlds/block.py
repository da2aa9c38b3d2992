"""Close hexes and trace the nets in a block of 256 worlds.

A *field* is a vector for every hex, and a hex's *row* in it is `LANES * (hex + 1)`; row 0 stands for
off the map. Only *cells*, the hexes that supply reaches with no units on the map, are ever computed.

A *gate* is a vector of the worlds in which a step or a source exists. Gate 0 is always open.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.dense import DenseLeg
from fastsupply.kernels.nets import UNLIMITED, Net
from fastsupply.kernels.planes import clear_bit, set_bit
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES, Plan
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, load, lowest_bit, shift_down, splat, store

WORLDS = 64 * LANES
# The fields after the four roles' marks.
OPEN, LAYER, REACH, THIS_LEVEL, NEXT_LEVEL, FIELDS = range(BYSTANDER + 1, BYSTANDER + 7)


class BlockNet(Struct):
    net: Net
    row: I32  # by node
    gate: I32  # by edge, as in `net.out_node`


class BlockLeg(Struct):
    limit: int
    feeders: I32  # [hex + 1, side]: the row from which a step enters, or the hex's own if none does
    gated: I32  # [step, 3]: from row, to row, gate. These steps are not in `feeders`.


class BlockPlan(Struct):
    single: Plan
    field_size: int
    cells: I32  # rows
    slots: I32  # by cell
    fringe: I32  # the rows of other hexes, from which a zone of control enters a cell
    sure: list[DenseLeg]  # the dense legs without their gated steps
    controllers: I32  # [cell, side]: like `feeders`, for zones of control
    sources: I32  # [source, 2]: row, gate
    nets: list[BlockNet]
    dense: list[BlockLeg]
    role_start: I32  # by unit, where its role's field starts
    friends: I32  # the friendly units


class BlockScratch(Struct):
    fields: I64  # between blocks, marks are zero in the cells and the fringe, and the rest is zero outside the cells
    planes: I64  # see bounds.py
    window: I64
    spare: I64  # two vectors
    cone: I32  # rows
    cone_sizes: I32
    in_cone: U8  # by hex + 1; zero between blocks
    frontiers: I32  # two lists of nodes
    fresh: I64  # for each of those lists, a vector an entry
    waiting: I64  # a bit a node; zero between blocks
    listed: I32  # by node, its place in the next frontier plus one; zero between blocks


@inline
def field(plan: BlockPlan, scratch: BlockScratch, number: int) -> I64:
    return part(scratch.fields, number, plan.field_size)


@inline
def row_of_hex(hex: int) -> int:
    return (hex + 1) * LANES


@inline
def first_worlds(worlds: int, lane: int) -> int:
    """One lane of the vector that holds the first `worlds` worlds."""
    used = min(worlds - 64 * lane, 64)
    return shift_down(-1, 64 - used) if used > 0 else 0


@inline
def gather(vectors: I64, rows: I32, cell: int) -> Vector:
    at = 6 * cell
    near = load(vectors, rows[at]) | load(vectors, rows[at + 1]) | load(vectors, rows[at + 2])
    return near | load(vectors, rows[at + 3]) | load(vectors, rows[at + 4]) | load(vectors, rows[at + 5])


@kernel
def _close_hexes(plan: BlockPlan, scratch: BlockScratch, gates: I64) -> None:
    covers, occupies = field(plan, scratch, COVERS), field(plan, scratch, OCCUPIES)
    controls, open, layer = field(plan, scratch, CONTROLS), field(plan, scratch, OPEN), field(plan, scratch, LAYER)
    for cell in range(len(plan.cells)):
        row = plan.cells[cell]
        zone = gather(controls, plan.controllers, cell) & ~load(covers, row)
        store(open, row, ~(load(occupies, row) | load(controls, row) | zone))
        store(layer, row, splat(0))
    for at in range(0, len(plan.sources), 2):
        row = plan.sources[at]
        store(layer, row, load(open, row) & load(gates, LANES * plan.sources[at + 1]))
    for index in range(len(plan.fringe)):
        store(controls, plan.fringe[index], splat(0))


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
def trace_nets(plan: BlockPlan, scratch: BlockScratch, gates: I64) -> None:
    """Fill the OPEN and LAYER fields from the marks."""
    _close_hexes(plan, scratch, gates)
    open, layer = field(plan, scratch, OPEN), field(plan, scratch, LAYER)
    for index in range(len(plan.nets)):
        if plan.nets[index].net.limit == UNLIMITED:
            _flood_net(plan.nets[index], open, layer, gates, scratch.waiting)
        else:
            _search_net(plan, plan.nets[index], scratch, gates)
