"""A net's forest, and the damage that a position does to it.

The net is searched once, with every start that there could ever be and every hex that could ever be open. Its nodes
are the hexes reached, numbered in preorder of that search's forest: the hexes that drew their
supply through node n are exactly n to `end[n]`. A solve flags the *damaged* nodes, which are closed
or have stopped being starts, and *doubts* all under them. It wins back those that have another way to
a start (rescue.py or pieces.py), and removes the rest from the layer.

Damage falls at random, so a branch on it would be mispredicted. These loops use masks and lists instead.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.planes import TILE, bit_at, clear_bit, set_bit
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    any_bit,
    bits_below,
    count_bits,
    load,
    lowest_bit,
    splat,
    store,
    test_bytes,
    without_lowest,
)

NO_STEP_LIMIT = 2**30
DAMAGED, SHUT, RESCUED = 1, 2, 4  # flags


class Net(Struct):
    # Planes. Every start is open.
    starts: int
    enter: int
    output: int
    tiles: I32
    limit: int
    two_way: int  # it has no limit, and every step runs both ways but those into `dead_ends`
    dead_ends: I32
    # Planes, without halos: every node, and the nodes where the leg starts.
    nodes: I64
    roots: I64
    # A node from its slot: count the nodes before it in the plane, and look that rank up.
    rank_of_word: I32
    node_of_rank: I32
    # By node.
    hex: I32
    slot: I32
    level: I32  # steps from a start, at best
    end: I32
    root_word: I32  # by word of nodes, the word where the tree of its first node begins
    # Edges by the node that they leave, and by the node that they enter.
    out_first: I32
    out_node: I32
    in_first: I32
    in_node: I32
    # The entering edges that join neither parent to child nor child to parent. If two-way, none into a dead end.
    cross_first: I32
    cross_from: I32
    cross_to: I32
    # If its steps change: their gate, a plane for each side of the nodes that have their parent there, and by which
    # side each edge enters. A node is then damaged too if the step from its parent is shut.
    gates: I32
    fed_by: I64
    cross_side: I32
    out_side: I32
    # If two-way, the segments of pieces.py.
    segment_ends: I64  # a bit a node
    first_segment: I32  # by word of nodes
    segment_first: I32
    segment_parent: I32
    joins: I32


class NetScratch(Struct):
    flags: U8  # a byte a node, since threads cannot share a word of bits; zero between solves
    # A bit a node.
    damaged: I64
    closed: I64
    lost: I64
    piece: I32  # by segment; zero between solves


@inline
def node_at(net: Net, word: int, bit: int) -> int:
    return net.node_of_rank[net.rank_of_word[word] + count_bits(net.nodes[word] & ~(-1 << bit))]


@kernel
def flag_damage(net: Net, flags: U8, run: Run, window: I64, first: int, last: int) -> None:
    """For one tile, write the layer as if nothing were cut, and flag the nodes that are closed or no longer starts."""
    open, before, layer = plane(run, net.enter), plane(run, net.starts), plane(run, net.output)
    # A tile's words of damage, and a ring of those that have bits left.
    damage, pending, anywhere = part(window, 0, TILE), part(window, 1, TILE), splat(0)
    for word in range(first, last, LANES):
        nodes, starts, is_open = load(net.nodes, word), load(before, word), load(open, word)
        store(layer, word, starts & load(run.strips.owned, word) | nodes & is_open)
        here = nodes & ~is_open | load(net.roots, word) & ~starts
        for side in range(len(net.gates)):
            here |= load(net.fed_by, side * run.strips.size + word) & ~load(plane(run, net.gates[side]), word)
        store(damage, word - first, here)
        anywhere |= here
    if not any_bit(anywhere):
        return
    head = tail = 0
    for at in range(last - first):
        pending[tail] = at
        tail += damage[at] != 0
    while head < tail:
        at = pending[head & (TILE - 1)]
        head += 1
        word, bit = first + at, lowest_bit(damage[at])
        flags[node_at(net, word, bit)] = DAMAGED | SHUT * (~open[word] >> bit & 1)
        damage[at] = without_lowest(damage[at])
        pending[tail & (TILE - 1)] = at
        tail += damage[at] != 0


@inline
def wipe_flags(flags: U8, word: int) -> None:
    store(flags, 64 * word, splat(0))
    store(flags, 64 * word + 32, splat(0))


@kernel
def doubt_subtrees(net: Net, scratch: NetScratch, first: int, last: int) -> None:
    """For words of nodes `first` to `last`, turn the flags into bits, and count all under the damage as lost."""
    # A loop of its own: with a branch between a test and its store, LLVM's AVX2 code copies byte by byte.
    for word in range(first, last):
        scratch.damaged[word] = test_bytes(scratch.flags, 64 * word, DAMAGED)
        scratch.closed[word] = test_bytes(scratch.flags, 64 * word, SHUT)
    covered = 0
    for word in range(net.root_word[first], last):
        doubted = bits_below(covered - 64 * word)
        bits = test_bytes(scratch.flags, 64 * word, DAMAGED) & ~doubted  # damage under damage adds nothing
        while bits:
            bit = lowest_bit(bits)
            bits = without_lowest(bits)
            covered = max(covered, net.end[64 * word + bit])
            doubted |= bits_below(covered - 64 * word) & -1 << bit
        if word >= first:
            scratch.lost[word] = doubted


@kernel
def remove_lost(net: Net, lost: I64, before: I64, owned: I64, layer: I64) -> None:
    """Clear the lost nodes from the layer or, if they are the greater part, write it afresh from the others."""
    nodes, count = len(net.slot), 0
    for word in range(len(lost)):
        count += count_bits(lost[word])
    if 2 * count < nodes + len(layer) // 4:
        for word in range(len(lost)):
            bits = lost[word]
            while bits:
                clear_bit(layer, net.slot[64 * word + lowest_bit(bits)])
                bits = without_lowest(bits)
        return
    for word in range(0, len(layer), LANES):
        store(layer, word, load(before, word) & load(owned, word))
    for word in range(len(lost)):
        bits = ~lost[word] if word < nodes >> 6 else ~lost[word] & ~(-1 << (nodes & 63))
        while bits:
            set_bit(layer, net.slot[64 * word + lowest_bit(bits)])
            bits = without_lowest(bits)


@kernel
def feed_dead_ends(net: Net, closed: I64, layer: I64) -> None:
    """A dead end passes nothing on, so it joins no pieces. It is reached if it is open and any feeder is reached."""
    for index in range(len(net.dead_ends)):
        node = net.dead_ends[index]
        for edge in range(net.in_first[node], net.in_first[node + 1]):
            if bit_at(layer, net.slot[net.in_node[edge]]) and not bit_at(closed, node):
                set_bit(layer, net.slot[node])
