"""Keep a net's levels exact as hexes open and close and as starts come and go.

A node keeps its level while some neighbour with a lower one still feeds it. Those that lose their
last such neighbour are forgotten, and then searched again from the nodes that remain.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, note, publish
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.nets.forest import NO_STEP_LIMIT, Net, node_at
from fastsupply.kernels.planes import bit_at
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import lowest_bit, without_lowest

TOUCHED, QUEUED = 1, 2
CLOSED, NO_LEVEL = -1, NO_STEP_LIMIT + 1


class Levels(Struct):
    first: int  # where the levels start in the run's memory
    unknown: Variable  # they have not yet been worked out
    touched: I32
    old_level: I32
    flags: U8  # zero between repairs
    queue: I32  # a ring, a power of two long


@inline
def _set_level(levels: Levels, level: I64, node: int, new: int, touched: int) -> int:
    """List a node the first time that it changes. Returns the new length of that list."""
    if not levels.flags[node] & TOUCHED:
        levels.flags[node] = TOUCHED
        levels.touched[touched], levels.old_level[touched] = node, level[node]
        touched += 1
    level[node] = new
    return touched


@inline
def _own_level(open: I64, starts: I64, slot: int) -> int:
    """What a node's level is with no help from its neighbours."""
    return CLOSED if not bit_at(open, slot) else 0 if bit_at(starts, slot) else NO_LEVEL


@inline
def _best_feeder(net: Net, level: I64, node: int) -> int:
    best = NO_LEVEL
    for edge in range(net.in_first[node], net.in_first[node + 1]):
        # The mask turns CLOSED into a large level, with no branch.
        best = min(best, level[net.in_node[edge]] & 0x7FFFFFFF)
    return best


@kernel
def _forget_dependants(levels: Levels, net: Net, level: I64, touched: int) -> int:
    """Forget each level that rested on a touched node alone. Gives up past `too_many`."""
    index, most = 0, too_many(net)
    while index < touched and touched <= most:
        node, old = levels.touched[index], levels.old_level[index]
        index += 1
        if old == CLOSED or old == NO_LEVEL or level[node] == 0:
            continue
        for edge in range(net.out_first[node], net.out_first[node + 1]):
            onward = net.out_node[edge]
            if level[onward] == old + 1 and _best_feeder(net, level, onward) > old:
                touched = _set_level(levels, level, onward, NO_LEVEL, touched)
    return touched


@inline
def too_many(net: Net) -> int:
    """Past this many forgotten nodes, searching the whole net afresh is cheaper than going on."""
    return 8 + len(net.hex) // 2


@kernel
def _search(levels: Levels, net: Net, level: I64, touched: int, afresh: bool) -> int:
    """Give the touched nodes their best levels, and pass every improvement on."""
    flags, queue, ring = levels.flags, levels.queue, len(levels.queue) - 1
    head = tail = 0
    for index in range(touched):
        node = levels.touched[index]
        if level[node] == NO_LEVEL and not afresh:
            best = _best_feeder(net, level, node)
            if best < net.limit:
                level[node] = best + 1
        if 0 <= level[node] < net.limit:
            flags[node] |= QUEUED
            queue[tail] = node
            tail += 1
    while head < tail:
        node = queue[head & ring]
        head += 1
        flags[node] = TOUCHED
        offered = level[node] + 1
        for edge in range(net.out_first[node], net.out_first[node + 1]):
            onward = net.out_node[edge]
            if offered < level[onward]:
                touched = _set_level(levels, level, onward, offered, touched)
                if offered < net.limit and not flags[onward] & QUEUED:
                    flags[onward] |= QUEUED
                    queue[tail & ring] = onward
                    tail += 1
    return touched


@linked
def repair(net: Net, levels: Levels, run: Run) -> int:
    enter, starts, layer = plane(run, net.enter), plane(run, net.starts), plane(run, net.output)
    level, logged, touched = rest(run.memory, levels.first), run.logged, 0
    for number in (net.enter, net.starts):
        first, last = entries_of(run, number)
        for at in range(first, last, 2):
            word, bits = entry_at(run, number, at)
            bits &= net.nodes[word]
            while bits:
                node, own = (
                    node_at(net, word, lowest_bit(bits)),
                    _own_level(enter, starts, 64 * word + lowest_bit(bits)),
                )
                bits = without_lowest(bits)
                if own != level[node] and (own <= 0 or level[node] <= 0):
                    touched = _set_level(levels, level, node, own, touched)
    if touched or levels.unknown:
        touched = _forget_dependants(levels, net, level, touched)
        afresh, levels.unknown = touched > too_many(net) or levels.unknown != 0, 0
        for node in range(len(net.hex) if afresh else 0):
            touched = _set_level(levels, level, node, _own_level(enter, starts, net.slot[node]), touched)
        touched = _search(levels, net, level, touched, afresh)
        for index in range(touched):
            note(run, levels.first + levels.touched[index], levels.old_level[index] ^ level[levels.touched[index]])
        logged = run.logged
        for index in range(touched):
            node = levels.touched[index]
            levels.flags[node] = 0
            if bit_at(layer, net.slot[node]) != (0 <= level[node] < NO_LEVEL):
                commit(run, net.output, net.slot[node] >> 6, 1 << (net.slot[node] & 63))
    for at in range(first, last, 2):  # starts that are not on the net
        word, bits = entry_at(run, net.starts, at)
        bits &= run.strips.owned[word] & ~net.nodes[word]
        if bits:
            commit(run, net.output, word, bits)
    publish(run, net.output, logged)
    return 1
