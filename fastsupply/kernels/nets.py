"""Legs that keep to a sparse net, such as rail and road: a compact graph, repaired rather than searched.

Units only ever take supply away, so the net is searched once with no units on the map. Its nodes
are the hexes reached, numbered in preorder of that search's forest: the hexes that drew their
supply through node n are exactly n to `end[n]`. A solve then touches only the subtrees under
hexes that are closed, or that have stopped being starts.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.planes import Strips, bit_at, set_bit
from fastsupply.kernels.spans import I32, I64, U8
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, any_bit, count_bits, load, lowest_bit, prefetch, store, without_lowest

UNLIMITED = 2**30
UNREACHED = UNLIMITED + 1
CLOSED = -1


class Net(Struct):
    limit: int
    two_way: int  # it has no limit, and every step runs both ways but those into `dead_ends`; see pieces.py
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
    level: I32  # steps from a start, with no units on the map
    end: I32
    # Edges by the node that they leave, and by the node that they enter.
    out_first: I32
    out_node: I32
    in_first: I32
    in_node: I32
    # The entering edges that join neither parent to child nor child to parent. If two-way, none into a dead end.
    cross_first: I32
    cross_from: I32
    cross_to: I32


class NetScratch(Struct):
    level: I32  # between solves, equal to Net.level, or zero if the net is two-way
    damaged: I64  # a bit a node; zero between solves
    queued: U8  # zero between solves
    queue: I32  # a ring, a power of two long
    subtrees: I32
    lists: I32  # for a two-way net, the lists of pieces.py, each with room for every node and one more


@inline
def node_at(net: Net, word: int, bit: int) -> int:
    return net.node_of_rank[net.rank_of_word[word] + count_bits(net.nodes[word] & ~(-1 << bit))]


@kernel
def find_damage(strips: Strips, net: Net, open: I64, before: I64, layer: I64, damaged: I64) -> None:
    """Write the layer as if nothing were cut, and mark the nodes that are closed or no longer starts."""
    for first in range(0, strips.words, LANES):
        nodes, starts, is_open = load(net.nodes, first), load(before, first), load(open, first)
        store(layer, first, starts | nodes & is_open)
        if any_bit(nodes & ~is_open | load(net.roots, first) & ~starts):
            for word in range(first, first + LANES):
                bits = net.nodes[word] & ~open[word] | net.roots[word] & ~before[word]
                while bits:
                    node = node_at(net, word, lowest_bit(bits))
                    set_bit(damaged, node)
                    # The next pass reads these, and on a large map each would be a cache miss.
                    prefetch(net.end, node)
                    prefetch(net.slot, node)
                    prefetch(net.cross_first, node)
                    bits = without_lowest(bits)


@kernel
def _doubt_subtrees(net: Net, open: I64, scratch: NetScratch) -> int:
    """Forget the level of every node under a damaged one. List the outermost subtrees and count them."""
    level, count, covered = scratch.level, 0, 0
    for word in range(len(scratch.damaged)):
        bits = scratch.damaged[word]
        scratch.damaged[word] = 0
        while bits:
            node = 64 * word + lowest_bit(bits)
            bits = without_lowest(bits)
            if node >= covered:
                covered = net.end[node]
                scratch.subtrees[count] = node
                count += 1
                for below in range(node, covered):
                    level[below] = UNREACHED
            if not bit_at(open, net.slot[node]):
                level[node] = CLOSED
    return count


@inline
def offer(scratch: NetScratch, node: int, level: int, tail: int) -> int:
    """Lower a node's level if `level` is better, and queue it. Returns the queue's new tail."""
    if level < scratch.level[node]:
        scratch.level[node] = level
        if not scratch.queued[node]:
            scratch.queued[node] = 1
            scratch.queue[tail & (len(scratch.queue) - 1)] = node
            return tail + 1
    return tail


@kernel
def _reconnect(net: Net, scratch: NetScratch, subtrees: int) -> None:
    """Search into the doubted subtrees from the edges that enter them from outside."""
    level = scratch.level
    head = tail = 0
    for index in range(subtrees):
        top = scratch.subtrees[index]
        for edge in range(net.cross_first[top], net.cross_first[net.end[top]]):
            outside = level[net.cross_from[edge]]
            if 0 <= outside < net.limit:
                tail = offer(scratch, net.cross_to[edge], outside + 1, tail)
    while head < tail:
        node = scratch.queue[head & (len(scratch.queue) - 1)]
        head += 1
        scratch.queued[node] = 0
        if level[node] < net.limit:
            onward = level[node] + 1
            for edge in range(net.out_first[node], net.out_first[node + 1]):
                tail = offer(scratch, net.out_node[edge], onward, tail)


@kernel
def trace_net(strips: Strips, net: Net, scratch: NetScratch, open: I64, before: I64, layer: I64) -> None:
    """Fill `layer` with `before` and all that the leg reaches from it."""
    find_damage(strips, net, open, before, layer, scratch.damaged)
    subtrees = _doubt_subtrees(net, open, scratch)
    _reconnect(net, scratch, subtrees)
    for index in range(subtrees):
        top = scratch.subtrees[index]
        for node in range(top, net.end[top]):
            slot = net.slot[node]
            layer[slot >> 6] &= ~(int(scratch.level[node] == UNREACHED) << (slot & 63))
            scratch.level[node] = net.level[node]
