"""A leg as a plain graph, on which a search repairs any leg that has no windows.

Each node is open while one bit of memory, its *gate*, is set. The hexes come first, and links, steps that change and
the like are further nodes. Each node that is reached has a *label*, and a start or a feeder that supports it. When a
node loses its last support it is forgotten, and then searched again from the nodes that remain.

With a limit, a label is the exact cost. With none, it need only be above some feeder's. NodeLabels are then given a GAP
apart, so that a bypass can be given labels in between, without disturbing all that lies behind it.

A change to very many nodes is left to the stage's full evaluation, which is then far quicker. The labels are *stale*
from there on, until that change is taken back or the search asks for them to be refreshed.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, has_changed, invert, note, publish
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.heap import drop_least, push
from fastsupply.kernels.planes import bit_at, set_bit
from fastsupply.kernels.run import Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import LANES, count_bits, load, lowest_bit, store, without_lowest

NO_LABEL = 2**61
GAP = 2**24
TOUCHED, QUEUED, SEEN = 1, 2, 4  # flags


class Gates(Struct):
    """The nodes whose gates are in one plane, in the order of their bits."""

    plane: int
    nodes: I64
    first_node: I32  # by word


class NodeGraph(Struct):
    hexes: Gates
    others: list[Gates]
    slot: I32  # by node that is a hex
    gate: I64  # by node, a bit of memory; or -1 if it is always open
    # Edges by the node that they leave, and by the node that they enter.
    out_first: I32
    out_node: I32
    out_price: U8
    in_first: I32
    in_node: I32
    in_price: U8
    prices: I64  # what each kind of edge must add to a label, at least 1
    gap: int  # what a search adds to that: GAP, or 0 if labels are exact
    starts: I32
    heads: I64
    limits: I64  # by output
    output: int


class NodeLabels(Struct):
    first: int  # where they start in the run's memory. A word after them is 1 unless they are stale.
    patience: int  # the most nodes that a repair looks at
    # The nodes that this repair has looked at.
    touched: I32
    old: I64
    count: Variable
    flags: U8  # zero between repairs
    queue: I32  # a ring, a power of two long
    heap: I64  # pairs of a label and a node; or for `_bypass`, a node, the entry that it feeds, and its depth


class Walk(Struct):
    seen: U8  # by node; zero between walks
    queue: I32


@inline
def _node_at(gates: Gates, word: int, bit: int) -> int:
    return gates.first_node[word] + count_bits(gates.nodes[word] & ~(-1 << bit))


@inline
def _is_open(graph: NodeGraph, run: Run, node: int) -> bool:
    return graph.gate[node] < 0 or bit_at(run.memory, graph.gate[node]) != 0


@inline
def _support(graph: NodeGraph, run: Run, label: I64, node: int, gap: int) -> int:
    """The least label that a start or a feeder gives this node."""
    best = NO_LABEL
    if _is_open(graph, run, node):
        for edge in range(graph.in_first[node], graph.in_first[node + 1]):
            best = min(best, label[graph.in_node[edge]] + graph.prices[graph.in_price[edge]] + gap)
    for index in range(len(graph.starts) if node < len(graph.slot) else 0):
        if graph.heads[index] >= best:
            break
        if bit_at(plane(run, graph.starts[index]), graph.slot[node]):
            return graph.heads[index]
    return best


@inline
def _touch(labels: NodeLabels, label: I64, node: int) -> None:
    if not labels.flags[node] & TOUCHED:
        count = labels.count
        labels.flags[node] |= TOUCHED
        labels.touched[count], labels.old[count], labels.count = node, label[node], count + 1


@kernel
def _bypass(graph: NodeGraph, labels: NodeLabels, run: Run, label: I64, node: int, most_words: int) -> tuple[bool, int]:
    """Search back from a node for one with a lower label, and give falling labels to the way there.

    Returns whether it found one, and how many words of `heap` list the nodes that it met.
    """
    met, flags, most, head, tail, feeder = labels.heap, labels.flags, label[node], 0, 3, -1
    met[0], met[1], met[2] = node, -1, 1
    flags[node] |= SEEN
    while head < tail <= most_words and feeder < 0:
        for edge in range(graph.in_first[met[head]], graph.in_first[met[head] + 1]):
            other = graph.in_node[edge]
            if label[other] + met[head + 2] <= most:
                feeder = other
            elif label[other] < NO_LABEL and not flags[other] & SEEN and _is_open(graph, run, other):
                flags[other] |= SEEN
                met[tail], met[tail + 1], met[tail + 2] = other, head, met[head + 2] + 1
                tail += 3
        head += 3
    for at in range(0, tail, 3):
        flags[met[at]] &= ~SEEN
    if feeder >= 0:
        at, new = head - 3, label[feeder]
        spacing = (most - new) // met[at + 2]
        while at > 0:
            _touch(labels, label, met[at])
            new = label[met[at]] = min(label[met[at]], new + spacing)
            at = met[at + 1]
    return feeder >= 0, tail


@kernel
def _forget(graph: NodeGraph, labels: NodeLabels, run: Run, label: I64) -> bool:
    """Check the touched nodes, and in turn all that rested on any which fails. Returns False if it runs out of patience."""
    flags, queue, ring, head, tail = labels.flags, labels.queue, len(labels.queue) - 1, 0, 0
    patience = 3 * labels.patience
    for index in range(labels.count):
        if label[labels.touched[index]] < NO_LABEL:
            queue[tail] = labels.touched[index]
            flags[queue[tail]] |= QUEUED
            tail += 1
    while head < tail:
        node = queue[head & ring]
        head += 1
        flags[node] &= ~QUEUED
        if _support(graph, run, label, node, 0) <= label[node]:
            continue
        labels.heap[0], found, lost = node, False, 3
        if graph.gap and _is_open(graph, run, node):
            found, lost = _bypass(graph, labels, run, label, node, patience)
        patience -= lost
        if patience < 0:
            return False
        for at in range(0, 0 if found else lost, 3):
            node = labels.heap[at]
            _touch(labels, label, node)
            was, label[node] = label[node], NO_LABEL
            for edge in range(graph.out_first[node], graph.out_first[node + 1]):
                onward = graph.out_node[edge]
                rested = (was + graph.prices[graph.out_price[edge]] <= label[onward]) & (label[onward] < NO_LABEL)
                if rested and not flags[onward] & QUEUED:
                    flags[onward] |= QUEUED
                    queue[tail & ring] = onward
                    tail += 1
    return True


@kernel
def _search(graph: NodeGraph, labels: NodeLabels, run: Run, label: I64, patience: int) -> bool:
    """Give the touched nodes their best labels, and pass every gain on. With no limit, only reaching a node is a gain."""
    heap, size, limit = labels.heap, 0, graph.limits[len(graph.limits) - 1]
    good_enough = NO_LABEL if graph.gap else 0
    for index in range(labels.count):
        node = labels.touched[index]
        best = _support(graph, run, label, node, graph.gap) if label[node] >= good_enough else NO_LABEL
        if best < label[node] and best <= limit:
            label[node], size = best, push(heap, size, best, node)
    while size:
        here, node = heap[0], heap[1]
        size = drop_least(heap, size)
        if labels.count > patience or here > NO_LABEL // 2:  # over a very long game, labels with gaps can creep up
            return False
        for edge in range(graph.out_first[node], graph.out_first[node + 1] if here == label[node] else 0):
            onward, offered = graph.out_node[edge], here + graph.prices[graph.out_price[edge]] + graph.gap
            if (offered < label[onward]) & (label[onward] >= good_enough) & (offered <= limit) and _is_open(
                graph, run, onward
            ):
                _touch(labels, label, onward)
                label[onward], size = offered, push(heap, size, offered, onward)
    return True


@inline
def _touch_changes(labels: NodeLabels, run: Run, label: I64, gates: Gates, number: int) -> None:
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        bits &= gates.nodes[word]
        while bits:
            _touch(labels, label, _node_at(gates, word, lowest_bit(bits)))
            bits = without_lowest(bits)


@inline
def _follow_loose_starts(graph: NodeGraph, run: Run, output: int) -> None:
    """Follow the starts that are not nodes of the graph, each of which reaches only its own hex."""
    for index in range(len(graph.starts)):
        first, last = entries_of(run, graph.starts[index])
        for at in range(first, last, 2):
            word, starts = entry_at(run, graph.starts[index], at)[0], 0
            for each in range(len(graph.starts)):
                starts |= plane(run, graph.starts[each])[word] & -int(graph.heads[each] <= graph.limits[output])
            flips = (
                (starts ^ plane(run, graph.output + output)[word]) & run.strips.owned[word] & ~graph.hexes.nodes[word]
            )
            if flips:
                commit(run, graph.output + output, word, flips)


@linked
def repair(graph: NodeGraph, labels: NodeLabels, run: Run) -> int:
    label, nodes, labels.count = rest(run.memory, labels.first), len(graph.gate), 0
    if not label[nodes]:
        run.stale_repairs += 1
        if not run.refreshing:
            return 0
        invert(run, labels.first + nodes, 1)
        for node in range(nodes):
            _touch(labels, label, node)
            label[node] = NO_LABEL
    _touch_changes(labels, run, label, graph.hexes, graph.hexes.plane)
    any_start_changed = False
    for index in range(len(graph.starts)):
        if has_changed(run, graph.starts[index]):
            any_start_changed = True
            _touch_changes(labels, run, label, graph.hexes, graph.starts[index])
    for index in range(len(graph.others)):
        _touch_changes(labels, run, label, graph.others[index], graph.others[index].plane)
    if not (labels.count or any_start_changed):
        return 1
    patience = nodes if run.refreshing else labels.patience
    if labels.count and not (_forget(graph, labels, run, label) and _search(graph, labels, run, label, patience)):
        for index in range(labels.count):
            label[labels.touched[index]] = labels.old[index]
        for node in range(nodes):
            labels.flags[node] = 0
        invert(run, labels.first + nodes, 1)
        return 0
    for index in range(labels.count):
        node = labels.touched[index]
        labels.flags[node] = 0
        note(run, labels.first + node, labels.old[index] ^ label[node])
    for output in range(len(graph.limits)):
        reach, logged = plane(run, graph.output + output), run.logged
        for index in range(labels.count):
            node = labels.touched[index]
            if node < len(graph.slot) and bit_at(reach, graph.slot[node]) != (label[node] <= graph.limits[output]):
                commit(run, graph.output + output, graph.slot[node] >> 6, 1 << (graph.slot[node] & 63))
        _follow_loose_starts(graph, run, output)
        publish(run, graph.output + output, logged)
    return 1


@linked
def evaluate(graph: NodeGraph, walk: Walk, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    """Evaluate in full a leg that has no limit."""
    starts, reach, seen, queue = plane(run, graph.starts[0]), plane(run, graph.output), walk.seen, walk.queue
    head = tail = 0
    for word in range(0, run.strips.words, LANES):
        store(reach, word, load(starts, word) & load(run.strips.owned, word))
    for word in range(run.strips.words):
        bits = starts[word] & graph.hexes.nodes[word]
        while bits:
            queue[tail] = _node_at(graph.hexes, word, lowest_bit(bits))
            seen[queue[tail]], tail, bits = 2, tail + 1, without_lowest(bits)
    while head < tail:
        node = queue[head]
        head += 1
        if seen[node] == 2 or _is_open(graph, run, node):
            if node < len(graph.slot):
                set_bit(reach, graph.slot[node])
            for edge in range(graph.out_first[node], graph.out_first[node + 1]):
                onward = queue[tail] = graph.out_node[edge]
                tail += seen[onward] == 0
                seen[onward] = max(seen[onward], 1)
    for node in range(len(seen)):
        seen[node] = 0
