"""Keep a net's levels exact as hexes open and close and as starts come and go.

A node keeps its level while some neighbour with a lower one still feeds it. Those that lose their
last such neighbour are forgotten, and then searched again from the nodes that remain.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.nets import UNLIMITED, Net, node_at
from fastsupply.kernels.planes import bit_at
from fastsupply.kernels.search.state import OPEN_PLANE, SOURCE_PLANE, State, flip_and_list, plane, write
from fastsupply.kernels.spans import I64, rest

TOUCHED, QUEUED = 1, 2
CLOSED, UNREACHED = -1, UNLIMITED + 1  # levels


@inline
def _set_level(state: State, base: int, node: int, level: int, touched: int) -> int:
    """Log and list a node the first time that it changes. Returns the new length of that list."""
    if state.node_flags[node] & TOUCHED:
        state.memory[base + node] = level
        return touched
    state.node_flags[node] = TOUCHED
    state.touched[touched], state.old_level[touched] = node, state.memory[base + node]
    write(state, base + node, level)
    return touched + 1


@inline
def _own_level(open: I64, starts: I64, slot: int) -> int:
    """What a node's level is with no help from its neighbours."""
    return CLOSED if not bit_at(open, slot) else 0 if bit_at(starts, slot) else UNREACHED


@inline
def _best_feeder(net: Net, level: I64, node: int) -> int:
    best = UNREACHED
    for edge in range(net.in_first[node], net.in_first[node + 1]):
        # The mask turns CLOSED into a large level, with no branch.
        best = min(best, level[net.in_node[edge]] & 0x7FFFFFFF)
    return best


@kernel
def _forget_dependants(state: State, net: Net, base: int, touched: int) -> int:
    """Forget each level that rested on a touched node alone. Gives up past `too_many`."""
    level, index, most = rest(state.memory, base), 0, too_many(net)
    while index < touched and touched <= most:
        node, old = state.touched[index], state.old_level[index]
        index += 1
        if old == CLOSED or old == UNREACHED or level[node] == 0:
            continue
        for edge in range(net.out_first[node], net.out_first[node + 1]):
            onward = net.out_node[edge]
            if level[onward] == old + 1 and _best_feeder(net, level, onward) > old:
                touched = _set_level(state, base, onward, UNREACHED, touched)
    return touched


@inline
def too_many(net: Net) -> int:
    """Past this many forgotten nodes, searching the whole net afresh is cheaper than going on."""
    return 8 + len(net.hex) // 2


@kernel
def _search(state: State, net: Net, base: int, touched: int, afresh: bool) -> int:
    """Give the touched nodes their best levels, and pass every improvement on."""
    level, flags, queue, ring = rest(state.memory, base), state.node_flags, state.queue, len(state.queue) - 1
    head = tail = 0
    for index in range(touched):
        node = state.touched[index]
        if level[node] == UNREACHED and not afresh:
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
                touched = _set_level(state, base, onward, offered, touched)
                if offered < net.limit and not flags[onward] & QUEUED:
                    flags[onward] |= QUEUED
                    queue[tail & ring] = onward
                    tail += 1
    return touched


@kernel
def repair_net(state: State, number: int, opened: int, first: int, afresh: bool) -> None:
    """Bring net `number` and its layer up to date, and list the layer's changes in `flips`.

    The first `opened` flips are hexes that opened or closed. Those from `first` on changed in the layer before.
    """
    net, base, last = state.plan.nets[number], state.first_level[number], state.flipped
    open, starts = plane(state, OPEN_PLANE), plane(state, SOURCE_PLANE + number)
    layer, level = plane(state, SOURCE_PLANE + number + 1), rest(state.memory, base)
    touched = 0
    for index in range(opened + last - first):
        slot = state.flips[index if index < opened else index - opened + first]
        if bit_at(net.nodes, slot):
            node, own = node_at(net, slot >> 6, slot & 63), _own_level(open, starts, slot)
            if own != level[node] and (own <= 0 or level[node] <= 0):
                touched = _set_level(state, base, node, own, touched)
        elif bit_at(layer, slot) != bit_at(starts, slot):
            flip_and_list(state, SOURCE_PLANE + number + 1, slot)
    if not touched and not afresh:
        return
    touched = _forget_dependants(state, net, base, touched)
    afresh |= touched > too_many(net)
    if afresh:
        for node in range(len(net.hex)):
            touched = _set_level(state, base, node, _own_level(open, starts, net.slot[node]), touched)
    for index in range(_search(state, net, base, touched, afresh)):
        node = state.touched[index]
        state.node_flags[node] = 0
        if bit_at(layer, net.slot[node]) != (0 <= level[node] < UNREACHED):
            flip_and_list(state, SOURCE_PLANE + number + 1, net.slot[node])
