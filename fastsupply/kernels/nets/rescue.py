"""What a net loses if it has a limit or steps that run one way.

A search from the edges that enter the doubted nodes from outside rescues some, and the rest are lost.
Threads each take some of those edges and search by themselves: whatever any of them reaches is rescued.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.nets.forest import RESCUED, Net, NetScratch, wipe_flags
from fastsupply.kernels.planes import bit_at
from fastsupply.kernels.run import Run, Worker, plane
from fastsupply.kernels.spans import I32
from fastsupply.kernels.vectors import highest_bit, lowest_bit, prefetch, test_bytes


@inline
def _in_doubt(scratch: NetScratch, node: int) -> int:
    return (scratch.lost[node >> 6] & ~scratch.closed[node >> 6]) >> (node & 63) & 1


@inline
def _may_enter(net: Net, run: Run, node: int, sides: I32, edge: int) -> bool:
    return not len(net.gates) or bit_at(plane(run, net.gates[sides[edge]]), net.slot[node]) != 0


@inline
def _offer(worker: Worker, node: int, left: int, tail: int, count: int) -> tuple[int, int]:
    """Reach a node with `left` steps to spare, if that beats its best. Returns the lengths of the queue and the list.

    `steps_left` holds `2 * (left + 1) + queued`, and so 0 for a node not yet reached.
    """
    best = worker.steps_left[node]
    if left < best >> 1:
        return tail, count
    worker.steps_left[node] = 2 * left + 3
    worker.queue[tail & (len(worker.queue) - 1)] = worker.listed[count] = node
    return tail + (~best & 1), count + (best == 0)


@kernel
def rescue(net: Net, scratch: NetScratch, run: Run, worker: Worker, first: int, last: int) -> None:
    """Flag what can be reached by the edges that enter the doubted nodes of words `first` to `last`."""
    head = tail = count = 0
    # With no limit, a step costs nothing, and no node is searched twice.
    cost = int(net.limit < len(net.slot))
    for word in range(first, last):
        doubted = scratch.lost[word] & ~scratch.closed[word]
        ahead = net.cross_first[min(64 * (word + 6), len(net.slot))]
        prefetch(net.cross_first, 64 * (word + 12))
        prefetch(net.cross_from, ahead)
        prefetch(net.cross_to, ahead)
        if doubted:
            low, high = 64 * word + lowest_bit(doubted), 64 * word + highest_bit(doubted)
            for edge in range(net.cross_first[low], net.cross_first[high + 1]):
                origin, node = net.cross_from[edge], net.cross_to[edge]
                if doubted >> (node & 63) & ~bit_at(scratch.lost, origin) & 1 and _may_enter(
                    net, run, node, net.cross_side, edge
                ):
                    tail, count = _offer(worker, node, cost * (net.limit - net.level[origin] - 1), tail, count)
    while head < tail:
        node = worker.queue[head & (len(worker.queue) - 1)]
        head += 1
        if head + 8 < tail:
            prefetch(net.out_first, worker.queue[(head + 8) & (len(worker.queue) - 1)])
            prefetch(net.out_node, net.out_first[worker.queue[(head + 4) & (len(worker.queue) - 1)]])
        worker.steps_left[node] -= 1
        left = (worker.steps_left[node] >> 1) - 1 - cost
        for edge in range(net.out_first[node], net.out_first[node + 1]):
            if _in_doubt(scratch, net.out_node[edge]) and _may_enter(net, run, net.out_node[edge], net.out_side, edge):
                tail, count = _offer(worker, net.out_node[edge], left, tail, count)
    for index in range(count):
        worker.steps_left[worker.listed[index]] = 0
        scratch.flags[worker.listed[index]] = RESCUED


@kernel
def spare_rescued(scratch: NetScratch) -> None:
    for word in range(len(scratch.lost)):
        scratch.lost[word] &= ~test_bytes(scratch.flags, 64 * word, RESCUED)
        wipe_flags(scratch.flags, word)
