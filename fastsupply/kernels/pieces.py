"""A two-way net with no limit, such as rail: only connection matters, so whole subtrees move as one.

Closed nodes break the forest of nets.py into *pieces*, each a few runs of node numbers. Piece 0 is all
that still hangs from a start. The edges outside the forest join pieces, by union and find, and a
piece that never joins piece 0 is lost. No search visits the nodes one by one.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.nets import CLOSED, Net, NetScratch, find_damage
from fastsupply.kernels.planes import Strips, bit_at, clear_bit, set_bit
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.vectors import LANES, load, lowest_bit, store, without_lowest

RUN_START, RUN_END, JOINED, ENCLOSING, CHILD, LOST, LISTS = range(7)


@inline
def _list(scratch: NetScratch, which: int) -> I32:
    return part(scratch.lists, which, len(scratch.level) + 1)


@inline
def _root(joined: I32, piece: int) -> int:
    while joined[piece] != piece:
        joined[piece] = joined[joined[piece]]
        piece = joined[piece]
    return piece


@kernel
def _label_pieces(net: Net, scratch: NetScratch, open: I64) -> int:
    """Label each node under a damaged one with its piece: its top node plus one. List the runs and count them."""
    label, joined = scratch.level, _list(scratch, JOINED)
    starts, ends = _list(scratch, RUN_START), _list(scratch, RUN_END)
    # A stack of the damaged nodes that enclose `at`, and for each the top of the piece in hand.
    enclosing, child = _list(scratch, ENCLOSING), _list(scratch, CHILD)
    runs = depth = at = 0
    set_bit(scratch.damaged, len(label))  # one past the last node, to finish the last runs
    for word in range(len(scratch.damaged)):
        bits = scratch.damaged[word]
        scratch.damaged[word] = 0
        while bits:
            node = 64 * word + lowest_bit(bits)
            bits = without_lowest(bits)
            if node < at:
                continue
            while depth and at < node:
                if at >= net.end[enclosing[depth - 1]]:
                    depth -= 1
                    continue
                top = child[depth - 1]
                if top < 0 or at >= net.end[top]:
                    top = child[depth - 1] = at
                joined[top + 1] = top + 1
                starts[runs], ends[runs] = at, min(net.end[top], node)
                for below in range(at, ends[runs]):
                    label[below] = top + 1
                at = ends[runs]
                runs += 1
            if node == len(label):
                break
            enclosing[depth], child[depth], at = node, -1, node
            depth += 1
            # A start that was lost but is open heads a piece. A closed node is a run in no piece,
            # along with its whole subtree if nothing else leads in or out of that.
            if not bit_at(open, net.slot[node]):
                sealed = net.cross_first[node] == net.cross_first[net.end[node]] and len(net.dead_ends) == 0
                at = net.end[node] if sealed else node + 1
                label[node], starts[runs], ends[runs] = CLOSED, node, at
                runs += 1
    return runs


@kernel
def _remove_lost(strips: Strips, net: Net, scratch: NetScratch, runs: int, before: I64, layer: I64) -> None:
    """Clear the lost nodes from the layer or, if they are the greater part, write it afresh from the others."""
    label, joined = scratch.level, _list(scratch, JOINED)
    starts, ends, lost = _list(scratch, RUN_START), _list(scratch, RUN_END), _list(scratch, LOST)
    count = nodes = 0
    for run in range(runs):
        piece = label[starts[run]]
        if piece == CLOSED or _root(joined, piece):
            lost[count] = run
            count, nodes = count + 1, nodes + ends[run] - starts[run]
    if 2 * nodes < len(label) + strips.words // 4:
        for index in range(count):
            for node in range(starts[lost[index]], ends[lost[index]]):
                clear_bit(layer, net.slot[node])
        return
    for word in range(0, strips.words, LANES):
        store(layer, word, load(before, word))
    for index in range(count + 1):
        for node in range(ends[lost[index - 1]] if index else 0, starts[lost[index]] if index < count else len(label)):
            set_bit(layer, net.slot[node])


@kernel
def trace_in_pieces(strips: Strips, net: Net, scratch: NetScratch, open: I64, before: I64, layer: I64) -> None:
    """Fill `layer` with `before` and all that the leg reaches from it."""
    find_damage(strips, net, open, before, layer, scratch.damaged)
    runs = _label_pieces(net, scratch, open)
    label, joined = scratch.level, _list(scratch, JOINED)
    starts, ends = _list(scratch, RUN_START), _list(scratch, RUN_END)
    for run in range(runs):
        piece = label[starts[run]]
        if piece != CLOSED:
            for edge in range(net.cross_first[starts[run]], net.cross_first[ends[run]]):
                other = label[net.cross_from[edge]]
                if other != piece and other != CLOSED:
                    one, two = _root(joined, piece), _root(joined, other)
                    joined[max(one, two)] = min(one, two)
    _remove_lost(strips, net, scratch, runs, before, layer)
    for index in range(len(net.dead_ends)):
        node = net.dead_ends[index]
        for edge in range(net.in_first[node], net.in_first[node + 1]):
            feeder = label[net.in_node[edge]]
            if label[node] != CLOSED and feeder != CLOSED and not _root(joined, feeder):
                set_bit(layer, net.slot[node])
    for run in range(runs):
        for node in range(starts[run], ends[run]):
            label[node] = 0
