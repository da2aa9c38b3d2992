"""Any leg as a graph, whose edges are read from the map's own tables. The *nodes* are the hexes, the links and the hubs."""

from fastsupply.kernels.compiler import entry, inline, kernel, linked
from fastsupply.kernels.lists import ARC, INTO, LIST, OTHER, OUT_OF, Graph, arcs_at, holds, list_of
from fastsupply.kernels.planes import bit_at, first_hex, offsets_at, set_bit, slot_of
from fastsupply.kernels.run import NOTHING, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, load, lowest_bit, store, without_lowest

# Which edges to list. The last two are forward ones: from a hex that may not be left, and even those that it shuts.
BACKWARD, FORWARD, SETTING_OUT, EVEN_IF_SHUT = range(4)
# In `NodeGraph.leaving`: the hex has a link beside it; it has a hub, an arc, steps that change, or a test for leaving.
ALL_SIDES, BANK, UNUSUAL = 63, 64, 128


class NodeGraph(Struct):
    graph: Graph
    entering: U8  # by hex, the sides by which steps that never change enter it; and above them, its row of `offsets`
    leaving: U8  # by hex, those by which they leave it, with BANK and UNUSUAL
    hexes: I64  # a plane of the hexes that have an edge
    nodes: int
    # For labels.py.
    prices: I64  # by list, what an edge must add to a label, at least 1
    gap: int  # what a search adds to that: GAP, or 0 if labels are exact
    heads: I64  # by start, its label
    limits: I64  # by output, the highest label
    entries: I32  # the planes that can change, in which a hex decides whether it can itself be reached
    exits: I32  # those in which it decides where it leads


class Routes(Struct):
    """The edges that never change, listed by node. A walk visits every node in every solve, so a list pays."""

    leg: NodeGraph
    number: I32  # by node that has an edge, its number among those
    # By that number.
    node: I32
    gate: I32  # the bit that says whether it is open: a hex's slot, a link's number, or -1 for a hub
    first: I32  # where its edges start in `targets`, and then where the last ones end. It has none if they can change.
    targets: I32
    hexes: int  # how many of the numbers are hexes


class Walk(Struct):
    unset = ("queue",)

    seen: U8  # by number; zero between walks
    queue: I32
    edges: I64


@kernel
def _other_edges(leg: NodeGraph, edges: I64, run: Run, node: int, way: int, count: int) -> int:
    """Add the edges of arcs, links, hubs and steps that change, and then drop those that leave a hex which may not be left."""
    graph, strips = leg.graph, run.strips
    links, hubs, link = graph.links, graph.hubs, node - strips.hexes
    first_hub, steps = strips.hexes + len(links.kinds), count
    if node >= first_hub:
        for port in range(hubs.firsts[node - first_hub], hubs.firsts[node - first_hub + 1]):
            edges[count] = hubs.hexes[port]
            count += 2 * bit_at(plane(run, graph.open_ports), hubs.slots[port])
    elif link >= 0:
        for at in range(6):  # its two banks, and the four links that it joins, any of which may be itself
            edges[count] = links.banks[2 * link + at] if at < 2 else strips.hexes + links.joined[4 * link + at - 2]
            count += 2 * (edges[count] != node)
    else:
        for at in range(0, len(graph.changing), 7):
            gated = part(graph.gated, at // 7, strips.hexes)
            sides = strips.inner[node] if way else gated[node]
            while sides:
                side, sides = lowest_bit(sides), without_lowest(sides)
                other = edges[count] = node + offsets_at(strips, node)[side]
                edges[count + 1] = leg.prices[graph.changing[at]]
                entered, by = (other, (side + 3) % 6) if way else (node, side)
                if gated[entered] >> by & 1:
                    count += 2 * bit_at(plane(run, graph.changing[at + 1 + by]), slot_of(strips, entered))
        for row in arcs_at(graph.arcs, node, min(way, 1)):
            arc = part(graph.arcs.rows, row, ARC)
            edges[count], edges[count + 1] = arc[OTHER], leg.prices[arc[LIST]]
            left, entered = (node, arc[OTHER]) if way else (arc[OTHER], node)
            count += 2 * (way == EVEN_IF_SHUT or (holds(run, arc[OUT_OF], left) and holds(run, arc[INTO], entered)))
        steps, sides = count, links.sides[node] if len(links.sides) else 0
        while sides:
            edges[count], count = strips.hexes + links.at[6 * node + lowest_bit(sides)] - 1, count + 2
            sides = without_lowest(sides)
        port = hubs.at[node] if len(hubs.at) else -1
        while port >= 0:
            edges[count] = first_hub + hubs.hubs[port]
            count += 2 * (way == EVEN_IF_SHUT or bit_at(plane(run, graph.open_ports), hubs.slots[port]) != 0)
            port = hubs.others[port]
    for at in range(steps, count, 2):
        edges[at + 1] = leg.prices[0]
    if graph.leave == NOTHING or way >= SETTING_OUT:
        return count
    if way == FORWARD:
        return count if link >= 0 or holds(run, graph.leave, node) else 0
    kept = 0
    for at in range(0, count, 2):
        edges[kept], edges[kept + 1] = edges[at], edges[at + 1]
        kept += 2 * (edges[at] >= strips.hexes or holds(run, graph.leave, edges[at]))
    return kept


@inline
def list_edges(leg: NodeGraph, edges: I64, run: Run, node: int, way: int) -> int:
    """Returns the number of words that it has written."""
    if node >= run.strips.hexes:
        return _other_edges(leg, edges, run, node, way, 0)
    graph, count, leaving, entering = leg.graph, 0, leg.leaving[node], leg.entering[node]
    sides = (leaving if way else entering) & ALL_SIDES
    offsets = offsets_at(run.strips, node) if run.strips.ghosts else part(run.strips.offsets, entering >> 6, 6)
    while sides:
        side, sides = lowest_bit(sides), without_lowest(sides)
        other = edges[count] = node + offsets[side]
        edges[count + 1] = leg.prices[list_of(graph, node, side) if way else list_of(graph, other, (side + 3) % 6)]
        count += 2
    return _other_edges(leg, edges, run, node, way, count) if leaving > ALL_SIDES else count


@inline
def is_open(leg: NodeGraph, run: Run, node: int) -> bool:
    graph, link = leg.graph, node - run.strips.hexes
    if link < 0:
        return bit_at(plane(run, graph.enter), slot_of(run.strips, node)) != 0
    return link >= len(graph.links.kinds) or bit_at(rest(run.memory, graph.open_links * run.strips.size), link) != 0


@inline
def _visit(walk: Walk, tail: int, node: int) -> int:
    walk.queue[tail], was_seen, walk.seen[node] = node, walk.seen[node], 1
    return tail + 1 - was_seen


@inline
def _has_fixed_edges(leg: NodeGraph, run: Run, node: int) -> bool:
    if node < run.strips.hexes:
        return not leg.leaving[node] & UNUSUAL
    return node < run.strips.hexes + len(leg.graph.links.kinds) and leg.graph.leave == NOTHING


@entry
def list_routes(routes: Routes, edges: I64, run: Run) -> None:
    """Fill in `first` and, unless it is empty, `targets`. `run` need have only its strips."""
    leg, size = routes.leg, 0
    for number in range(len(routes.node)):
        node = routes.node[number]
        for at in range(0, list_edges(leg, edges, run, node, FORWARD) if _has_fixed_edges(leg, run, node) else 0, 2):
            if len(routes.targets):
                routes.targets[size] = routes.number[edges[at]]
            size += 1
        routes.first[number + 1] = size


@linked
def evaluate(routes: Routes, walk: Walk, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    """Evaluate in full a leg that has no limit, by breadth-first search."""
    leg, strips, queue, edges, head, tail = routes.leg, run.strips, walk.queue, walk.edges, 0, 0
    starts, enter, reach = plane(run, leg.graph.starts[0]), plane(run, leg.graph.enter), plane(run, leg.graph.output)
    for word in range(0, strips.words, LANES):
        store(reach, word, load(starts, word) & load(strips.owned, word))
    for word in range(strips.words):
        bits = starts[word] & leg.hexes[word]
        while bits:
            first, stride = first_hex(strips, word)
            tail, bits = _visit(walk, tail, routes.number[first + stride * lowest_bit(bits)]), without_lowest(bits)
    first_entered, open_links = tail, rest(run.memory, leg.graph.open_links * strips.size)
    while head < tail:
        number, head = queue[head], head + 1
        gate, first, last = routes.gate[number], routes.first[number], routes.first[number + 1]
        passes = bit_at(enter, gate) if number < routes.hexes else 1 if gate < 0 else bit_at(open_links, gate)
        if passes or head <= first_entered:
            if number < routes.hexes:
                set_bit(reach, gate)
            for at in range(first, last):
                tail = _visit(walk, tail, routes.targets[at])
            for at in range(0, list_edges(leg, edges, run, routes.node[number], FORWARD) if first == last else 0, 2):
                tail = _visit(walk, tail, routes.number[edges[at]])
    for number in range(len(walk.seen)):
        walk.seen[number] = 0
