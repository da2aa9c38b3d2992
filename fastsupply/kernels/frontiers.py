"""The memory of a small search by Dijkstra's method on a leg's graph. Nothing is cleared, so it costs what it meets."""

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.heap import push
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.structs import Struct, Variable

FAR = 2**61


class Frontier(Struct):
    unset = ("place", "met", "costs", "heap", "edges")

    # The nodes that it has met and their costs, and by node its place among them, which is otherwise anything.
    met: I32
    costs: I64
    count: Variable
    place: I32
    heap: I64  # pairs of a cost and a place
    edges: I64


@inline
def place_of(frontier: Frontier, node: int) -> int:
    """It is -1 for a node that has not been met."""
    at = frontier.place[node]
    return at if 0 <= at < frontier.count and frontier.met[at] == node else -1


@inline
def meet(frontier: Frontier, size: int, node: int, cost: int) -> int:
    """Queue a node if this is its least cost so far, and return the new size of the heap."""
    at = place_of(frontier, node)
    if at < 0:
        at = frontier.place[node] = frontier.count
        frontier.met[at], frontier.costs[at], frontier.count = node, FAR, at + 1
    if cost >= frontier.costs[at]:
        return size
    frontier.costs[at] = cost
    return push(frontier.heap, size, cost, at)
