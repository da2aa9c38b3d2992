"""How a search repairs any leg that has no windows. The map is the graph, so nothing is built but the labels.

Each node (graphs.py) that is reached has a *label*, and a start or a feeder that supports it. When a node loses its last
support it is forgotten, and then searched again from the nodes that remain. Labels count up from FIRST_LABEL, which is
negative, so that fresh memory holds none.

With a limit, a label is the exact cost. With none, it need only be above some feeder's. Labels are then given a GAP
apart, so that a bypass can be given labels in between, without disturbing all that lies behind it.

A change to very many nodes is left to the stage's full evaluation, which is then far quicker. The labels are *stale*
from there on, until that change is taken back or the search asks for them to be refreshed.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, has_changed, invert, note, publish
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.graphs import BACKWARD, EVEN_IF_SHUT, FORWARD, NodeGraph, is_open, list_edges
from fastsupply.kernels.heap import drop_least, push
from fastsupply.kernels.planes import bit_at, first_hex, slot_of
from fastsupply.kernels.run import NOTHING, Run, plane
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import lowest_bit, without_lowest

FIRST_LABEL, NO_LABEL = -(2**61), 0
GAP = 2**24
TOUCHED, QUEUED, SEEN = 1, 2, 4  # flags


class Labels(Struct):
    unset = ("touched", "old", "queue", "heap")

    first: int  # where they start in the run's memory. A word after them is 1 unless they are stale.
    patience: int  # about the most nodes that a repair looks at
    # The nodes that this repair has looked at.
    touched: I32
    old: I64
    count: Variable
    flags: U8  # zero between repairs
    queue: I32  # a ring, a power of two long
    heap: I64  # pairs of a label and a node; or for `_bypass`, a node, the entry that it feeds, and its depth
    edges: I64  # of one node: pairs of the node at the other end and what the edge adds


@inline
def _support(leg: NodeGraph, labels: Labels, run: Run, label: I64, node: int, gap: int) -> int:
    """The least label that a start or a feeder gives this node."""
    best, edges, starts = NO_LABEL, labels.edges, leg.graph.starts
    if is_open(leg, run, node):
        for at in range(0, list_edges(leg, edges, run, node, BACKWARD), 2):
            best = min(best, label[edges[at]] + edges[at + 1] + gap)
    for index in range(len(starts) if node < run.strips.hexes else 0):
        if leg.heads[index] >= best:
            break
        if bit_at(plane(run, starts[index]), slot_of(run.strips, node)):
            return leg.heads[index]
    return best


@inline
def _touch(labels: Labels, label: I64, node: int) -> None:
    if not labels.flags[node] & TOUCHED:
        count = labels.count
        labels.flags[node] |= TOUCHED
        labels.touched[count], labels.old[count], labels.count = node, label[node], count + 1


@kernel
def _bypass(leg: NodeGraph, labels: Labels, run: Run, label: I64, node: int, most_words: int) -> tuple[bool, int]:
    """Search back from a node for one with a lower label, and give falling labels to the way there.

    Returns whether it found one, and how many words of `heap` list the nodes that it met.
    """
    met, flags, edges, most, head, tail, feeder = labels.heap, labels.flags, labels.edges, label[node], 0, 3, -1
    met[0], met[1], met[2] = node, -1, 1
    flags[node] |= SEEN
    while head < tail <= most_words and feeder < 0:
        for at in range(0, list_edges(leg, edges, run, met[head], BACKWARD), 2):
            other = edges[at]
            if label[other] + met[head + 2] <= most:
                feeder = other
            elif label[other] < NO_LABEL and not flags[other] & SEEN and is_open(leg, run, other):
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
def _forget(leg: NodeGraph, labels: Labels, run: Run, label: I64) -> bool:
    """Check the touched nodes, and in turn all that rested on any which fails. Returns False if it runs out of patience."""
    flags, queue, edges, ring, head, tail = labels.flags, labels.queue, labels.edges, len(labels.queue) - 1, 0, 0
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
        if patience < 0 or _support(leg, labels, run, label, node, 0) <= label[node]:
            continue
        labels.heap[0], found, lost = node, False, 3
        if leg.gap and is_open(leg, run, node):
            found, lost = _bypass(leg, labels, run, label, node, patience)
        patience -= lost
        for at in range(0, 0 if found or patience < 0 else lost, 3):
            node = labels.heap[at]
            _touch(labels, label, node)
            was, label[node] = label[node], NO_LABEL
            for edge in range(0, list_edges(leg, edges, run, node, FORWARD), 2):
                onward = edges[edge]
                rested = (was + edges[edge + 1] <= label[onward]) & (label[onward] < NO_LABEL)
                if rested and not flags[onward] & QUEUED:
                    if tail - head > ring:
                        patience = -1
                        break
                    flags[onward] |= QUEUED
                    queue[tail & ring] = onward
                    tail += 1
    return patience >= 0


@kernel
def _pass_on(leg: NodeGraph, labels: Labels, run: Run, label: I64, size: int) -> bool:
    """Pass on the gains of the nodes in the heap. With no limit, only reaching a node is a gain."""
    heap, edges, limit = labels.heap, labels.edges, leg.limits[len(leg.limits) - 1]
    good_enough = NO_LABEL if leg.gap else FIRST_LABEL
    while size:
        here, node = heap[0], heap[1]
        size = drop_least(heap, size)
        # Over a very long game, labels with gaps can creep up.
        if labels.count > labels.patience or size + len(edges) > len(heap) or here > FIRST_LABEL // 2:
            return False
        for at in range(0, list_edges(leg, edges, run, node, FORWARD) if here == label[node] else 0, 2):
            onward, offered = edges[at], here + edges[at + 1] + leg.gap
            is_gain = (offered < label[onward]) & (label[onward] >= good_enough) & (offered <= limit)
            if is_gain and is_open(leg, run, onward):
                if not run.refreshing:
                    _touch(labels, label, onward)
                label[onward], size = offered, push(heap, size, offered, onward)
    return True


@inline
def _search(leg: NodeGraph, labels: Labels, run: Run, label: I64) -> bool:
    """Give the touched nodes their best labels, and pass those on."""
    size, limit = 0, leg.limits[len(leg.limits) - 1]
    for index in range(labels.count):
        node = labels.touched[index]
        if label[node] == NO_LABEL or not leg.gap:
            best = _support(leg, labels, run, label, node, leg.gap)
            if best < label[node] and best <= limit:
                label[node], size = best, push(labels.heap, size, best, node)
    return _pass_on(leg, labels, run, label, size)


@kernel
def _refresh(leg: NodeGraph, labels: Labels, run: Run, label: I64) -> bool:
    """Label every node afresh, and log nothing. Returns False if the heap is too small."""
    strips, starts, edges, size = run.strips, leg.graph.starts, labels.edges, 0
    for node in range(leg.nodes):
        if label[node]:  # so that pages which hold no label are never written
            label[node] = NO_LABEL
    for turn in range(2 * len(starts)):  # label all the starts, and then queue those that lead anywhere new
        index = turn % len(starts)
        for word in range(strips.words):
            bits = plane(run, starts[index])[word] & leg.hexes[word]
            while bits:
                first, stride = first_hex(strips, word)
                hex, bits, leads_on = first + stride * lowest_bit(bits), without_lowest(bits), False
                label[hex] = min(label[hex], leg.heads[index])
                for at in range(0, list_edges(leg, edges, run, hex, FORWARD) if turn > index else 0, 2):
                    leads_on |= label[edges[at]] > leg.heads[index]
                if leads_on and size + 2 > len(labels.heap):
                    return False
                size = push(labels.heap, size, leg.heads[index], hex) if leads_on else size
    return _pass_on(leg, labels, run, label, size)


@kernel
def _touch_changes(leg: NodeGraph, labels: Labels, run: Run, label: I64, number: int, with_onward: int) -> None:
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        bits &= leg.hexes[word]
        while bits and labels.count <= labels.patience:
            hex, stride = first_hex(run.strips, word)
            hex, bits = hex + stride * lowest_bit(bits), without_lowest(bits)
            _touch(labels, label, hex)
            for edge in range(0, list_edges(leg, labels.edges, run, hex, EVEN_IF_SHUT) if with_onward else 0, 2):
                _touch(labels, label, labels.edges[edge])


@kernel
def _touch_links(leg: NodeGraph, labels: Labels, run: Run, label: I64) -> None:
    graph, size = leg.graph, run.strips.size
    for number in range(graph.open_links, graph.open_links + len(graph.links.kinds) // (64 * size) + 1):
        first, last = entries_of(run, number)
        for at in range(first, last, 2):
            word, bits = entry_at(run, graph.open_links, at)
            while bits and labels.count <= labels.patience:
                _touch(labels, label, run.strips.hexes + 64 * word + lowest_bit(bits))
                bits = without_lowest(bits)


@inline
def _follow_loose_starts(leg: NodeGraph, run: Run, output: int) -> None:
    """Follow the starts that have no edge, each of which reaches only its own hex."""
    starts, number = leg.graph.starts, leg.graph.output + output
    for index in range(len(starts)):
        first, last = entries_of(run, starts[index])
        for at in range(first, last, 2):
            word, now = entry_at(run, starts[index], at)[0], 0
            for each in range(len(starts)):
                now |= plane(run, starts[each])[word] & -int(leg.heads[each] <= leg.limits[output])
            flips = (now ^ plane(run, number)[word]) & run.strips.owned[word] & ~leg.hexes[word]
            if flips:
                commit(run, number, word, flips)


@linked
def repair(leg: NodeGraph, labels: Labels, run: Run) -> int:
    graph, label, labels.count = leg.graph, rest(run.memory, labels.first), 0
    if not label[leg.nodes]:
        run.stale_repairs += 1
        label[leg.nodes] = run.refreshing and _refresh(leg, labels, run, label)
        return run.refreshing
    any_change = False
    for index in range(len(leg.entries) + len(leg.exits)):
        is_exit = index >= len(leg.entries)
        number = leg.exits[index - len(leg.entries)] if is_exit else leg.entries[index]
        if has_changed(run, number):
            any_change |= index < len(graph.starts)
            _touch_changes(leg, labels, run, label, number, int(is_exit))
    if graph.open_links != NOTHING:
        _touch_links(leg, labels, run, label)
    if not (labels.count or any_change):
        return 1
    is_done = labels.count <= labels.patience and _forget(leg, labels, run, label) and _search(leg, labels, run, label)
    for index in range(labels.count):
        node = labels.touched[index]
        labels.flags[node] = 0
        if not is_done:
            label[node] = labels.old[index]
        elif label[node] != labels.old[index]:
            note(run, labels.first + node, labels.old[index] ^ label[node])
    if not is_done:
        invert(run, labels.first + leg.nodes, 1)
        return 0
    for output in range(len(leg.limits)):
        reach, logged = plane(run, graph.output + output), run.logged
        for index in range(labels.count):
            node = labels.touched[index]
            slot = slot_of(run.strips, min(node, run.strips.hexes - 1))
            is_node = node < run.strips.hexes and bit_at(leg.hexes, slot) != 0
            if is_node and bit_at(reach, slot) != (label[node] <= leg.limits[output]):
                commit(run, graph.output + output, slot >> 6, 1 << (slot & 63))
        _follow_loose_starts(leg, run, output)
        publish(run, graph.output + output, logged)
    return 1
