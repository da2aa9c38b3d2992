"""The least cost to every node, by Dial's algorithm: small whole costs need only a ring of buckets.

The nodes are the hexes, then the hexsides of the channels, then one hub. A *step* joins neighbouring
hexes and has a cost. A *link* joins any two nodes for nothing, and has a *mode*, one bit.
Where the costs are few and links come first, waves.py takes the steps instead.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.routes.waves import UNREACHED as UNREACHED
from fastsupply.kernels.routes.waves import Waves, spread_waves
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct

CLOSED = -1
# The bytes that each node has in `steps`: after the cost to leave by each side, 0 if barred, these two.
PARITY, LINKED, STEP_BYTES = 6, 7, 8


class Graph(Struct):
    offsets: I64  # [parity, side] -> the neighbour's flat index minus this hex's
    steps: U8
    ring: int  # a power of two above every cost
    links_anywhere: int  # if not, links may be taken only before the first step
    link_first: I32
    link_node: I32
    waves: Waves


class Queues(Struct):
    buckets: I32  # [ring, nodes]
    sizes: I64  # zero between searches
    improved: I32
    planes: I64  # for waves
    modes: U8  # by link; a what-if zeroes some


@inline
def _enqueue(queues: Queues, nodes: int, bucket: int, node: int) -> None:
    queues.buckets[bucket * nodes + queues.sizes[bucket]] = node
    queues.sizes[bucket] += 1


@inline
def start_at(queues: Queues, cost: I32, node: int) -> None:
    if cost[node] > 0:
        cost[node] = 0
        _enqueue(queues, len(cost), 0, node)


@kernel
def _follow_links(graph: Graph, queues: Queues, modes: int, here: int, cost: I32) -> None:
    bucket, index = here & (graph.ring - 1), 0
    nodes = part(queues.buckets, bucket, len(cost))
    while index < queues.sizes[bucket]:
        node = nodes[index]
        index += 1
        if graph.steps[STEP_BYTES * node + LINKED] and cost[node] == here:
            for link in range(graph.link_first[node], graph.link_first[node + 1]):
                if queues.modes[link] & modes and here < cost[graph.link_node[link]]:
                    cost[graph.link_node[link]] = here
                    _enqueue(queues, len(cost), bucket, graph.link_node[link])


@kernel
def _take_steps(graph: Graph, queues: Queues, here: int, limit: int, cost: I32) -> None:
    """Empty one bucket into later ones.

    Whether a step improves on a neighbour is as good as random, so the loop has no branch on it.
    """
    bucket, improved, count = here & (graph.ring - 1), queues.improved, 0
    nodes = part(queues.buckets, bucket, len(cost))
    for index in range(queues.sizes[bucket] if here < limit else 0):
        node = nodes[index]
        if cost[node] != here:
            continue
        steps = part(graph.steps, node, STEP_BYTES)
        offsets = part(graph.offsets, steps[PARITY], 6)
        for side in range(6):
            offer = here + steps[side]
            # A barred step, or one past the limit, leads back to this node, where it improves nothing.
            other = node + (offsets[side] & -int((offer > here) & (offer <= limit)))
            known = cost[other]
            cost[other], improved[2 * count], improved[2 * count + 1] = min(known, offer), other, offer
            count += offer < known
    queues.sizes[bucket] = 0
    for index in range(count):
        _enqueue(queues, len(cost), improved[2 * index + 1] & (graph.ring - 1), improved[2 * index])


@kernel
def spread_costs(graph: Graph, queues: Queues, modes: int, limit: int, cost: I32) -> None:
    """Fill in `cost`, which is CLOSED or UNREACHED but for the nodes given to `start_at`."""
    if len(graph.waves.legs):
        if modes:
            _follow_links(graph, queues, modes, 0, cost)
        queues.sizes[0] = 0
        spread_waves(graph.waves, queues.planes, limit, cost)
        return
    here = idle = 0
    while idle < graph.ring:
        idle = 0 if queues.sizes[here & (graph.ring - 1)] else idle + 1
        if modes and (here == 0 or graph.links_anywhere):
            _follow_links(graph, queues, modes, here, cost)
        _take_steps(graph, queues, here, limit, cost)
        here += 1


@entry
def spread_from(graph: Graph, queues: Queues, modes: int, limit: int, starts: I64, cost: I32) -> None:
    for index in range(len(starts)):
        start_at(queues, cost, starts[index])
    spread_costs(graph, queues, modes, limit, cost)
