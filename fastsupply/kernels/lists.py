"""Any leg at all, a hex at a time: Dial's algorithm with a list for each price.

Hexes leave in order of cost, so those that one price reaches join its list in order too, and the cheapest hex is
always at the head of some list. How large the prices are does not matter. List 0 is for what is free.

The *nodes* are the hexes, and then the links (links.py).
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, has_changed, has_lost, publish, way_has_changed
from fastsupply.kernels.compiler import entry, inline, kernel, linked
from fastsupply.kernels.heap import drop_least
from fastsupply.kernels.links import LinkGraph
from fastsupply.kernels.planes import bit_at, clear_words, first_hex, offsets_at, set_bit, slot_of
from fastsupply.kernels.run import NOTHING, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import LANES, any_bit, load, lowest_bit, prefetch, store, without_lowest

NO_LIMIT = 2**61
# An arc's row: the hex at its other end, its list, and the planes that must hold its first and second hex, or NOTHING.
OTHER, LIST, OUT_OF, INTO, ARC = range(5)
_ALL_BUT_SIGN = 2**63 - 1


class HubGraph(Struct):
    """A *port* is one hex's place in one hub. The ports are in order of hub, and then of hex."""

    at: I32  # by hex, one of its ports, or -1
    firsts: I32  # by hub, its first port; and then the number of ports
    # By port.
    hexes: I32
    slots: I32
    hubs: I32
    others: I32  # another port of the same hex, or -1 after the last


class ArcGraph(Struct):
    """Both are empty if there are none."""

    first: I32  # [2, hexes + 1]: where the rows of the arcs that enter each hex start, and of those that leave it
    rows: I32


class Graph(Struct):
    leaving: U8  # by hex, the sides by which steps that never change leave it
    lists: U8  # [hex, side]: the list of that step's price; empty if it is always the last
    changing: I32  # [n, 7]: a list, and the planes of the hexes that its steps may enter by each side
    gated: U8  # [n, hex]: the sides by which those steps enter it
    arcs: ArcGraph
    prices: I64  # by list
    links: LinkGraph
    hubs: HubGraph
    # Planes. The last three may be NOTHING, for no such rule.
    enter: int
    leave: int
    open_ports: int
    open_links: int
    departure: int  # for seeds, in place of `leave`
    starts: I32
    heads: I64  # by start, what has been spent already; in rising order
    limits: I64  # by output, in rising order
    output: int
    barriers: I32  # the inputs that can change, other than the starts


class Lists(Struct):
    unset = ("nodes", "came_from", "seeds")

    best: I64  # by node: `2 * (cost + 1)`, plus 1 once that is final; zero between searches
    came_from: I32  # by node, if it is not empty; -1 for a start
    nodes: I32
    firsts: I64  # by list, where it begins in `nodes`
    heads: I64
    tails: I64
    searches: Variable  # how many searches have begun
    crossed: I64  # by hub, the last search that crossed it
    known: Variable  # a plane of hexes that need no search, or NOTHING
    seeds: I64  # a heap of further starts, as pairs of what has been spent and a hex
    seeded: Variable  # its size


@inline
def _offer(lists: Lists, number: int, node: int, cost: int, origin: int) -> None:
    lists.best[node] = 2 * cost + 2
    lists.nodes[lists.tails[number]] = node
    lists.tails[number] += 1
    if len(lists.came_from):
        lists.came_from[node] = origin


@inline
def _improves(lists: Lists, node: int, cost: int) -> bool:
    return (lists.best[node] - 1) & _ALL_BUT_SIGN > 2 * cost + 2  # zero counts as the most


@inline
def _enters(graph: Graph, lists: Lists, run: Run, slot: int) -> int:
    return bit_at(plane(run, graph.enter), slot) & ~bit_at(plane(run, lists.known), slot)


@kernel
def _offer_word(lists: Lists, run: Run, word: int, bits: int, cost: int, origin: int) -> None:
    first, stride = first_hex(run.strips, word)
    bits &= run.strips.owned[word] & ~plane(run, lists.known)[word]
    while bits:
        hex = first + stride * lowest_bit(bits)
        bits = without_lowest(bits)
        if _improves(lists, hex, cost):
            _offer(lists, 0, hex, cost, origin)


@kernel
def _leave_link(graph: Graph, lists: Lists, run: Run, node: int, cost: int) -> None:
    links, hexes = graph.links, run.strips.hexes
    link, is_open = node - hexes, rest(run.memory, graph.open_links * run.strips.size)
    for at in range(2 * link, 2 * link + 2):
        if _improves(lists, links.banks[at], cost) and _enters(graph, lists, run, links.bank_slots[at]):
            _offer(lists, 0, links.banks[at], cost, node)
    for at in range(4 * link, 4 * link + 4):
        if _improves(lists, hexes + links.joined[at], cost) and bit_at(is_open, links.joined[at]):
            _offer(lists, 0, hexes + links.joined[at], cost, node)


@kernel
def _cross_hub(graph: Graph, lists: Lists, run: Run, hub: int, cost: int, origin: int) -> None:
    hexes, slots = graph.hubs.hexes, graph.hubs.slots
    is_open, enter, known = plane(run, graph.open_ports), plane(run, graph.enter), plane(run, lists.known)
    lists.crossed[hub] = lists.searches
    for port in range(graph.hubs.firsts[hub], graph.hubs.firsts[hub + 1]):
        word = slots[port] >> 6
        wanted = is_open[word] & enter[word] & ~known[word]
        if wanted >> (slots[port] & 63) & 1 and _improves(lists, hexes[port], cost):
            _offer(lists, 0, hexes[port], cost, origin)


@inline
def holds(run: Run, number: int, hex: int) -> bool:
    """Whether a plane has a hex, where NOTHING stands for no such rule."""
    return number == NOTHING or bit_at(plane(run, number), slot_of(run.strips, hex)) != 0


@inline
def arcs_at(arcs: ArcGraph, hex: int, leaving: int) -> range:
    """The rows of the arcs that enter a hex or, if `leaving` is 1, that leave it."""
    at = leaving * (len(arcs.first) >> 1) + hex
    return range(arcs.first[at], arcs.first[at + 1]) if len(arcs.first) else range(0, 0)


@kernel
def _leave_otherwise(graph: Graph, lists: Lists, run: Run, hex: int, cost: int, limit: int) -> None:
    """Relax the edges that leave a hex by arcs, by links, by hubs, and by steps that change."""
    strips = run.strips
    for row in arcs_at(graph.arcs, hex, 1):
        arc = part(graph.arcs.rows, row, ARC)
        other, arrival = arc[OTHER], cost + graph.prices[arc[LIST]]
        if arrival <= limit and _improves(lists, other, arrival) and _enters(graph, lists, run, slot_of(strips, other)):
            if holds(run, arc[OUT_OF], hex) and holds(run, arc[INTO], other):
                _offer(lists, arc[LIST], other, arrival, hex)
    sides = graph.links.sides[hex] if graph.open_links != NOTHING else 0
    while sides:
        link = graph.links.at[6 * hex + lowest_bit(sides)] - 1
        sides &= sides - 1
        if _improves(lists, strips.hexes + link, cost) and bit_at(
            rest(run.memory, graph.open_links * strips.size), link
        ):
            _offer(lists, 0, strips.hexes + link, cost, hex)
    port = graph.hubs.at[hex] if graph.open_ports != NOTHING else -1
    while port >= 0:
        hub = graph.hubs.hubs[port]
        if lists.crossed[hub] != lists.searches and bit_at(plane(run, graph.open_ports), graph.hubs.slots[port]):
            _cross_hub(graph, lists, run, hub, cost, hex)
        port = graph.hubs.others[port]
    offsets = offsets_at(strips, hex)
    for at in range(0, len(graph.changing), 7):
        arrival, gated = cost + graph.prices[graph.changing[at]], part(graph.gated, at // 7, strips.hexes)
        for side in range(6 if arrival <= limit else 0):
            other, back = hex + offsets[side], (side + 3) % 6
            if strips.inner[hex] >> side & 1 and gated[other] >> back & 1 and _improves(lists, other, arrival):
                slot = slot_of(strips, other)
                if bit_at(plane(run, graph.changing[at + 1 + back]), slot) and _enters(graph, lists, run, slot):
                    _offer(lists, graph.changing[at], other, arrival, hex)


@inline
def list_of(graph: Graph, hex: int, side: int) -> int:
    return graph.lists[6 * hex + side] if len(graph.lists) else len(graph.prices) - 1


@inline
def _leave(graph: Graph, lists: Lists, run: Run, leave: int, hex: int, cost: int, limit: int) -> None:
    strips = run.strips
    if not holds(run, leave, hex):
        return
    offsets, sides, better = offsets_at(strips, hex), graph.leaving[hex], 0
    for side in range(6):  # which steps gain anything is random, so nothing here branches on it
        arrival = cost + graph.prices[list_of(graph, hex, side)]
        other = hex + (offsets[side] & -(sides >> side & 1))  # with no step, the hex itself, which is final
        better |= int((arrival <= limit) & _improves(lists, other, arrival)) << side
    while better:
        side = lowest_bit(better)
        better &= better - 1
        number, other = list_of(graph, hex, side), hex + offsets[side]
        if _enters(graph, lists, run, slot_of(strips, other)):
            _offer(lists, number, other, cost + graph.prices[number], hex)
    if graph.open_links != NOTHING or graph.open_ports != NOTHING or len(graph.changing) + len(graph.arcs.rows):
        _leave_otherwise(graph, lists, run, hex, cost, limit)


@kernel
def _sow(graph: Graph, lists: Lists, run: Run, cost: int, limit: int) -> None:
    """Start from the seeds that have spent this much."""
    while lists.seeded and lists.seeds[0] == cost:
        hex = lists.seeds[1]
        lists.seeded = drop_least(lists.seeds, lists.seeded)
        if _improves(lists, hex, cost):
            _offer(lists, 0, hex, cost, -1)
        _leave(graph, lists, run, graph.departure, hex, cost, limit)


@kernel
def _offer_starts(lists: Lists, run: Run, number: int, cost: int, only_new: bool) -> None:
    starts = plane(run, number)
    first, last = entries_of(run, number) if only_new else (0, 0)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        _offer_word(lists, run, word, bits, cost, -1)
    for word in range(0, 0 if only_new else run.strips.words, LANES):
        if any_bit(load(starts, word)):
            for at in range(word, word + LANES):
                if starts[at]:
                    _offer_word(lists, run, at, starts[at], cost, -1)


@inline
def _begin(lists: Lists) -> None:
    for number in range(len(lists.heads)):
        lists.heads[number] = lists.tails[number] = lists.firsts[number]
    lists.searches += 1


@inline
def _prefetch_round(graph: Graph, lists: Lists, run: Run, at: int) -> None:
    """Prefetch for a queued node, since a list jumps about the map. Old nodes past the list's tail do no harm."""
    node = lists.nodes[min(at, len(lists.nodes) - 1)]
    prefetch(graph.lists, 6 * node)
    for row in range(-1, 2):
        prefetch(lists.best, node + row * run.strips.columns)


@kernel
def _search(graph: Graph, lists: Lists, run: Run, limit: int, only_new: bool) -> None:
    heads, tails, best, started = lists.heads, lists.tails, lists.best, 0
    while True:
        cost = graph.heads[started] if started < len(graph.starts) else NO_LIMIT + 1
        if heads[0] < tails[0]:  # free steps from the hex of `search_from`
            cost = 0
        if lists.seeded:
            cost = min(cost, lists.seeds[0])
        for number in range(1, len(heads)):
            while heads[number] < tails[number] and best[lists.nodes[heads[number]]] & 1:
                heads[number] += 1
            if heads[number] < tails[number]:
                cost = min(cost, (best[lists.nodes[heads[number]]] >> 1) - 1)
        if cost > limit:
            return
        if started < len(graph.starts) and graph.heads[started] == cost:
            _offer_starts(lists, run, graph.starts[started], cost, only_new)
            started += 1
        if lists.seeded:
            _sow(graph, lists, run, cost, limit)
        for number in range(len(heads) - 1, -1, -1):
            while heads[number] < tails[number] and best[lists.nodes[heads[number]]] <= 2 * cost + 3:
                node = lists.nodes[heads[number]]
                heads[number] += 1
                _prefetch_round(graph, lists, run, heads[number] + 2)
                if not best[node] & 1:
                    best[node] += 1
                    if node < run.strips.hexes:
                        _leave(graph, lists, run, graph.leave, node, cost, limit)
                    else:
                        _leave_link(graph, lists, run, node, cost)


@inline
def _search_from_starts(graph: Graph, lists: Lists, run: Run, only_new: bool) -> None:
    _begin(lists)
    _search(graph, lists, run, graph.limits[len(graph.limits) - 1], only_new)


@inline
def search_from(first: Graph, graph: Graph, lists: Lists, run: Run, hex: int, limit: int) -> None:
    """Search from one hex, which is left by the steps of `first` and is not listed. `graph` has no starts."""
    _begin(lists)
    lists.best[hex] = 3
    _leave(first, lists, run, first.leave, hex, 0, limit)
    _search(graph, lists, run, limit, False)
    lists.best[hex] = 0


@entry
def find_costs(graph: Graph, lists: Lists, run: Run) -> None:
    """Leave every node's cost in `best`."""
    _search_from_starts(graph, lists, run, False)


@inline
def _forget(lists: Lists) -> None:
    for number in range(len(lists.heads)):
        for at in range(lists.firsts[number], lists.tails[number]):
            lists.best[lists.nodes[at]] = 0


@linked
def evaluate(graph: Graph, lists: Lists, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    strips, outputs = run.strips, rest(run.memory, graph.output * run.strips.size)
    _search_from_starts(graph, lists, run, False)
    clear_words(outputs, 0, len(graph.limits) * strips.size)
    for number in range(len(lists.heads)):
        for at in range(lists.firsts[number], lists.tails[number]):
            hex, output = lists.nodes[at], 0
            best, lists.best[hex] = lists.best[hex], 0
            if hex < strips.hexes:
                while graph.limits[output] < (best >> 1) - 1:
                    output += 1
                slot = slot_of(strips, hex)
                outputs[output * strips.size + (slot >> 6)] |= int(best != 0) << (slot & 63)  # once, if listed twice
    for word in range(strips.size, len(graph.limits) * strips.size, LANES):
        store(outputs, word, load(outputs, word) | load(outputs, word - strips.size))


@inline
def _only_starts_were_added(graph: Graph, run: Run) -> bool:
    reach = plane(run, graph.output + len(graph.limits) - 1)
    jumps = graph.open_ports != NOTHING or graph.open_links != NOTHING or len(graph.arcs.rows) > 0
    for index in range(len(graph.barriers)):
        number = graph.barriers[index]
        if has_changed(run, number) if jumps else way_has_changed(run, number, reach):
            return False
    for index in range(len(graph.starts)):
        if has_lost(run, graph.starts[index]):
            return False
    return True


@linked
def repair(graph: Graph, lists: Lists, run: Run) -> int:
    """Follow new starts, which are the only change while a circle grows."""
    if not _only_starts_were_added(graph, run):
        return 0
    strips, gained = run.strips, run.spare
    lists.known = graph.output if graph.limits[0] == NO_LIMIT else NOTHING
    _search_from_starts(graph, lists, run, True)
    lists.known = NOTHING
    for output in range(len(graph.limits)):
        reach, logged = plane(run, graph.output + output), run.logged
        # Three sweeps, so that each word is logged once: wipe, gather, and commit.
        for sweep in range(3):
            for number in range(len(lists.heads)):
                for at in range(lists.firsts[number], lists.tails[number]):
                    hex = lists.nodes[at]
                    if hex < strips.hexes and (lists.best[hex] >> 1) - 1 <= graph.limits[output]:
                        slot = slot_of(strips, hex)
                        if sweep == 0:
                            gained[slot >> 6] = 0
                        elif sweep == 1:
                            set_bit(gained, slot)
                        elif not bit_at(reach, slot):
                            commit(run, graph.output + output, slot >> 6, gained[slot >> 6] & ~reach[slot >> 6])
        publish(run, graph.output + output, logged)
    _forget(lists)
    return 1
