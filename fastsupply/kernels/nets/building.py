"""Build a net from 6-bit step masks, a hex at a time."""

from fastsupply.kernels.compiler import entry, inline
from fastsupply.kernels.nets.forest import Net, node_at
from fastsupply.kernels.planes import Strips, offsets_at, set_bit, slot_of
from fastsupply.kernels.spans import I32, U8, part
from fastsupply.kernels.vectors import count_bits, lowest_bit


@inline
def exits(strips: Strips, steps: U8, hex: int) -> int:
    """The sides by which a step may leave `hex`, given those by which each hex may be entered."""
    offsets, sides = offsets_at(strips, hex), 0
    for side in range(6):
        if strips.inner[hex] >> side & 1:
            sides |= (steps[hex + offsets[side]] >> (side + 3) % 6 & 1) << side
    return sides


@entry
def explore(
    strips: Strips, steps: U8, limit: int, starts: I32, found_at: I32, hexes: I32, parents: I32, levels: I32
) -> int:
    """Search a net from `starts`, listing its hexes in the order found, and return how many there are.

    `found_at` is zero on entry, and takes each hex's place in the list plus one. A start that
    has no step in or out is left out.
    """
    count = 0
    for index in range(len(starts)):
        hex = starts[index]
        if steps[hex] or exits(strips, steps, hex):
            hexes[count], parents[count], levels[count] = hex, -1, 0
            count += 1
            found_at[hex] = count
    head = 0
    while head < count and levels[head] < limit:
        offsets, sides = offsets_at(strips, hexes[head]), exits(strips, steps, hexes[head])
        while sides:
            hex = hexes[head] + offsets[lowest_bit(sides)]
            sides &= sides - 1
            if not found_at[hex]:
                hexes[count], parents[count], levels[count] = hex, head, levels[head] + 1
                count += 1
                found_at[hex] = count
        head += 1
    return count


@entry
def number_nodes(strips: Strips, net: Net, hexes: I32, parents: I32, levels: I32, spare: I32) -> None:
    """Fill in a net's nodes, in preorder, from what `explore` listed. `spare` is two zeros a node."""
    count = len(net.hex)
    below, next_child = part(spare, 0, count), part(spare, 1, count)
    for found in range(count - 1, -1, -1):
        if parents[found] >= 0:
            below[parents[found]] += below[found] + 1
    next_root = 0
    for found in range(count):
        slot, parent = slot_of(strips, hexes[found]), parents[found]
        node = next_root if parent < 0 else next_child[parent]
        net.end[node] = node + below[found] + 1
        if parent < 0:
            next_root = net.end[node]
            set_bit(net.roots, slot)
        else:
            next_child[parent] = net.end[node]
        next_child[found] = node + 1
        net.hex[node], net.slot[node], net.level[node] = hexes[found], slot, levels[found]
        set_bit(net.nodes, slot)
    root = 0
    for node in range(0, count, 64):
        while net.end[root] <= node:
            root = net.end[root]
        net.root_word[node >> 6] = root >> 6
    rank = 0
    for word in range(strips.words):
        net.rank_of_word[word] = rank
        rank += count_bits(net.nodes[word])
    for node in range(count):
        word, bit = net.slot[node] >> 6, net.slot[node] & 63
        net.node_of_rank[net.rank_of_word[word] + count_bits(net.nodes[word] & ~(-1 << bit))] = node


@inline
def _is_parent(net: Net, upper: int, lower: int) -> bool:
    return upper < lower < net.end[upper] and net.level[lower] == net.level[upper] + 1


@entry
def link_nodes(strips: Strips, steps: U8, net: Net, found_at: I32) -> bool:
    """Fill in a net's edges, whose arrays have room for every step into a node.

    Returns False if the net is said to be two-way, but a step that runs one way leads on somewhere.
    """
    outs = ins = crosses = 0
    for node in range(len(net.hex)):
        hex = net.hex[node]
        offsets, leaving, entering = offsets_at(strips, hex), exits(strips, steps, hex), steps[hex]
        sides = leaving | entering
        if net.two_way and leaving and entering & ~leaving:
            return False
        while sides:
            side = lowest_bit(sides)
            sides &= sides - 1
            if not found_at[hex + offsets[side]]:
                continue
            slot = slot_of(strips, hex + offsets[side])
            other = node_at(net, slot >> 6, slot & 63)
            if leaving >> side & 1:
                net.out_node[outs] = other
                outs += 1
            if entering >> side & 1:
                net.in_node[ins] = other
                ins += 1
                in_forest = _is_parent(net, other, node) or _is_parent(net, node, other)
                if not in_forest and (leaving or not net.two_way):
                    net.cross_from[crosses], net.cross_to[crosses] = other, node
                    crosses += 1
        net.out_first[node + 1], net.in_first[node + 1], net.cross_first[node + 1] = outs, ins, crosses
    return True
