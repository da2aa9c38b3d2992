"""Single paths. No solve uses these."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.heap import drop_least, push
from fastsupply.kernels.lists import ARC, LIST, OTHER, Graph, holds, list_of
from fastsupply.kernels.planes import bit_at, offsets_at, slot_of
from fastsupply.kernels.run import NOTHING, Run, plane
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct, Variable


class Trail(Struct):
    """The working memory of `walk_to_start`, and its result."""

    costs: I64  # by hex, from there to the end, plus one; zero between walks
    onward: I32  # by hex
    met: I32
    heap: I64
    cost: Variable


@inline
def _visit(onward: I32, queue: I32, tail: int, node: int, following: int) -> int:
    if onward[node]:
        return tail
    onward[node], queue[tail] = following + 1, node
    return tail + 1


@inline
def _may_leave(graph: Graph, run: Run, hex: int) -> bool:
    return holds(run, graph.leave, hex)


@inline
def _way_in(graph: Graph, run: Run, hex: int, number: int) -> tuple[int, int]:
    """The origin and price of the step into a hex by a side, or past 5 of one of its arcs. The origin is -1 for none.

    Neither may be one that changes.
    """
    if number < 6:
        origin, back = hex + offsets_at(run.strips, hex)[number], (number + 3) % 6
        if not (run.strips.inner[hex] >> number & 1 and graph.leaving[origin] >> back & 1):
            return -1, 0
        price = graph.prices[list_of(graph, origin, back)]
    else:
        arc = part(graph.arcs.rows, graph.arcs.first[hex] + number - 6, ARC)
        origin, price = arc[OTHER], graph.prices[arc[LIST]]
    return origin if _may_leave(graph, run, origin) else -1, price


@inline
def _ways_in(graph: Graph, hex: int) -> int:
    return 6 + (graph.arcs.first[hex + 1] - graph.arcs.first[hex] if len(graph.arcs.first) else 0)


@inline
def _starts_at(graph: Graph, run: Run, hex: int, cost: int) -> bool:
    for index in range(len(graph.starts)):
        if graph.heads[index] == cost and bit_at(plane(run, graph.starts[index]), slot_of(run.strips, hex)):
            return True
    return False


@kernel
def _visit_steps(graph: Graph, run: Run, costs: I64, onward: I32, queue: I32, tail: int, hex: int, free: bool) -> int:
    """The origins of the steps into a hex that are as cheap as any way in: those that are free, or the others."""
    for number in range(_ways_in(graph, hex)):
        origin, price = _way_in(graph, run, hex, number)
        if origin >= 0 and costs[origin] >= 0 and (price == 0) == free and costs[origin] + price == costs[hex]:
            tail = _visit(onward, queue, tail, origin, hex)
    return tail


@inline
def _sort(queue: I32, first: int, last: int) -> None:
    for index in range(first + 1, last):
        while index > first and queue[index - 1] > queue[index]:
            queue[index - 1], queue[index], index = queue[index], queue[index - 1], index - 1


@entry
def walk_back(graph: Graph, run: Run, costs: I64, end: int, onward: I32, queue: I32) -> int:
    """Of the cheapest ways to `end`, find one with the fewest nodes. Leaves it in `queue`, and returns its length.

    `costs` is by node, with -1 where nothing reaches. Each hub is one node more. `onward` comes zeroed.
    Ties go to free moves, from the lowest node first, and then to steps in the order of their sides.
    """
    strips, links, hubs = run.strips, graph.links, graph.hubs
    first_hub = len(costs)
    head, tail = 0, _visit(onward, queue, 0, end, end)
    while True:
        node = queue[head]
        head, free = head + 1, tail
        cost = costs[onward[node] - 1 if node >= first_hub else node]
        if node >= first_hub:
            for port in range(hubs.firsts[node - first_hub], hubs.firsts[node - first_hub + 1]):
                hex = hubs.hexes[port]
                is_open = bit_at(plane(run, graph.open_ports), hubs.slots[port])
                if is_open and costs[hex] == cost and _may_leave(graph, run, hex):
                    tail = _visit(onward, queue, tail, hex, node)
        elif node >= strips.hexes:
            link = node - strips.hexes
            for at in range(2 * link, 2 * link + 2):
                if costs[links.banks[at]] == cost and _may_leave(graph, run, links.banks[at]):
                    tail = _visit(onward, queue, tail, links.banks[at], node)
            for at in range(4 * link, 4 * link + 4):
                if costs[strips.hexes + links.joined[at]] == cost:
                    tail = _visit(onward, queue, tail, strips.hexes + links.joined[at], node)
        elif _starts_at(graph, run, node, cost):
            break
        else:
            tail = _visit_steps(graph, run, costs, onward, queue, tail, node, True)
            for side in range(6 if graph.open_links != NOTHING else 0):
                link = strips.hexes + links.at[6 * node + side] - 1
                if link >= strips.hexes and costs[link] == cost:
                    tail = _visit(onward, queue, tail, link, node)
            if graph.open_ports != NOTHING and bit_at(plane(run, graph.open_ports), slot_of(strips, node)):
                port = hubs.at[node]
                while port >= 0:
                    tail = _visit(onward, queue, tail, first_hub + hubs.hubs[port], node)
                    port = hubs.others[port]
        _sort(queue, free, tail)
        if node < strips.hexes:
            tail = _visit_steps(graph, run, costs, onward, queue, tail, node, False)
    length, queue[0] = 1, node
    while node != end:
        node = queue[length] = onward[node] - 1
        length += 1
    return length


@entry
def mark_ways(came_from: I32, ends: I64, tags: I64, marked: I64) -> None:
    """Add each end's tags to every node of the way by which a search came to it."""
    for index in range(len(ends)):
        node = ends[index]
        while node >= 0 and tags[index] & ~marked[node]:
            marked[node] |= tags[index]
            node = came_from[node]


@entry
def mark_ways_by_cost(graph: Graph, run: Run, costs: I32, ends: I64, tags: I64, marked: I64, started: I64) -> None:
    """The same from each hex's cost, for a way with no free steps. Ways merge where they can, so they cover little."""
    for index in range(len(ends)):
        hex = ends[index]
        while hex >= 0 and tags[index] & ~marked[hex]:
            marked[hex] |= tags[index]
            before = -1
            for side in range(0 if _starts_at(graph, run, hex, costs[hex]) else 6):
                origin, price = _way_in(graph, run, hex, side)
                is_cheapest = origin >= 0 and costs[origin] >= 0 and costs[origin] + price == costs[hex]
                if is_cheapest and (before < 0 or marked[origin]):
                    before = origin
            started[hex] |= tags[index] if before < 0 else 0
            hex = before


@entry
def walk_to_start(
    graph: Graph, run: Run, trail: Trail, heads: I64, since: I32, latest: int, end: int, best: int, exits: int
) -> int:
    """Search back from `end` for the cheapest start, and no further. The way must take only steps and arcs.

    A start is a hex whose `since` is at most `latest`, and `heads` says by hex what has been spent there, or -1 if it
    cannot be one. The whole cost, plus one, must be below `best`. Leaves the way in `met`, from its start, and returns
    its length, which is 0 if there is none. A hex of the plane `exits` may be left only by a way that starts there.
    """
    strips, costs, heap, start = run.strips, trail.costs, trail.heap, -1
    costs[end], trail.met[0], count, size = 1, end, 1, push(heap, 0, 1, end)
    while size and heap[0] < best:
        cost, hex = heap[0], heap[1]
        size = drop_least(heap, size)
        if cost > costs[hex]:
            continue
        if since[hex] <= latest and heads[hex] >= 0 and cost + heads[hex] < best:
            best, start = cost + heads[hex], hex
        slot = slot_of(strips, hex)
        may_enter = bit_at(plane(run, graph.enter), slot) and (hex == end or not bit_at(plane(run, exits), slot))
        for number in range(_ways_in(graph, hex) if may_enter else 0):
            origin, price = _way_in(graph, run, hex, number)
            if origin >= 0 and (costs[origin] == 0 or cost + price < costs[origin]):
                trail.met[count] = origin
                count += costs[origin] == 0
                costs[origin], trail.onward[origin], size = cost + price, hex, push(heap, size, cost + price, origin)
    trail.cost = costs[start] - 1 if start >= 0 else 0
    for index in range(count):
        costs[trail.met[index]] = 0
    length, trail.met[0] = int(start >= 0), start
    while length and start != end:
        start = trail.met[length] = trail.onward[start]
        length += 1
    return length
