"""What a two-way net with no limit loses: only connection matters, so whole lines move as one.

A *segment* is a line of consecutive nodes, within one word of bits, of which only the last may be a
junction. Damage breaks the forest of segments into *pieces*. The edges outside the forest, `joins`, link
pieces by union and find, and a piece that is never linked to the starts is lost.

`piece[segment]` is the piece of the segment's last node. It is SUPPLIED between solves, so only doubted
segments need a label.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.nets.forest import SHUT, Net, NetScratch, wipe_flags
from fastsupply.kernels.planes import set_bit
from fastsupply.kernels.spans import I32
from fastsupply.kernels.vectors import choose, count_bits, highest_bit, lowest_bit, shift_down, without_lowest

# Two pieces that are not segments: all that hangs from a start, and the segments whose last node is closed.
SUPPLIED, BLOCKED, FIRST_SEGMENT = range(3)


@entry
def cut_segments(net: Net, segment_of: I32) -> int:
    """Fill in a net's joins and its segments, whose arrays have room to spare, and count those."""
    count, joins = FIRST_SEGMENT, 0
    for node in range(len(net.end)):
        if node & 63 == 0:
            net.first_segment[node >> 6] = count
        if node & 63 == 0 or net.end[node] != net.end[node - 1] or net.cross_first[node - 1] != net.cross_first[node]:
            # Climb from the segment before to the one that this hangs from.
            parent = count - 1
            while parent >= FIRST_SEGMENT and net.end[net.segment_first[parent]] <= node:
                parent = net.segment_parent[parent]
            net.segment_first[count], net.segment_parent[count] = node, parent if net.level[node] else SUPPLIED
            count += 1
        segment_of[node] = count - 1
        for edge in range(net.cross_first[node], net.cross_first[node + 1]):
            if net.cross_from[edge] < node:
                net.joins[joins], net.joins[joins + 1] = segment_of[net.cross_from[edge]], count - 1
                joins += 2
    net.segment_first[count] = len(net.end)
    for segment in range(FIRST_SEGMENT, count):
        set_bit(net.segment_ends, net.segment_first[segment + 1] - 1)
    return count


@inline
def _bits_of(net: Net, segment: int, last_bit: int) -> int:
    """The bits that a segment's nodes have in their word."""
    return -1 << (net.segment_first[segment] & 63) & shift_down(-1, 63 - last_bit)


@inline
def _root(piece: I32, segment: int) -> int:
    while piece[segment] != segment:
        piece[segment] = piece[piece[segment]]
        segment = piece[segment]
    return segment


@inline
def _segment_ending(net: Net, word: int, bit: int) -> int:
    return net.first_segment[word] + count_bits(net.segment_ends[word] & ~(-1 << bit))


@kernel
def label_pieces(net: Net, scratch: NetScratch, first: int, last: int) -> None:
    """Link each doubted segment in words `first` to `last` to the piece of its last node: its own, or an earlier one."""
    piece, ours = scratch.piece, net.first_segment[first]
    for word in range(first, last):
        bits = scratch.lost[word] & net.segment_ends[word]
        while bits:
            bit = lowest_bit(bits)
            bits = without_lowest(bits)
            segment = _segment_ending(net, word, bit)
            parent = net.segment_parent[segment]
            if (parent < ours) & (parent != SUPPLIED):  # another thread labels it
                above = BLOCKED if scratch.flags[net.segment_first[parent + 1] - 1] & SHUT else parent
            else:
                above = piece[parent]
            parted = (scratch.damaged[word] & _bits_of(net, segment, bit) != 0) | (above == BLOCKED)
            piece[segment] = choose(scratch.closed[word] >> bit & 1 != 0, BLOCKED, choose(parted, segment, above))


@kernel
def join_pieces(net: Net, piece: I32) -> None:
    """Afterwards each segment links straight to the first piece that it is connected with."""
    piece[BLOCKED] = BLOCKED
    for join in range(0, len(net.joins), 2):
        one, two = piece[net.joins[join]], piece[net.joins[join + 1]]
        if choose((one == BLOCKED) | (two == BLOCKED), 0, one ^ two):
            one, two = _root(piece, one), _root(piece, two)
            piece[max(one, two)] = min(one, two)
    for segment in range(len(piece)):
        piece[segment] = piece[piece[segment]]


@kernel
def spare_joined(net: Net, scratch: NetScratch, first: int, last: int) -> None:
    """Take back from words `first` to `last` of `lost` the nodes of each piece that is joined to the starts."""
    piece = scratch.piece
    for word in range(first, last):
        wipe_flags(scratch.flags, word)
        bits, damaged, closed, kept = (
            scratch.lost[word] & net.segment_ends[word],
            scratch.damaged[word],
            scratch.closed[word],
            0,
        )
        while bits:
            bit = lowest_bit(bits)
            bits = without_lowest(bits)
            segment = _segment_ending(net, word, bit)
            whole = _bits_of(net, segment, bit)
            # The nodes before any damage go with the segment above, and those past all closed ones with the last.
            # The extra bits only keep zero from `lowest_bit` and `highest_bit`.
            head = choose(damaged & whole != 0, ~(-1 << lowest_bit(damaged & whole | 1 << bit)), -1)
            tail = choose(closed & whole != 0, -2 << highest_bit(closed & whole | 1), -1)
            kept |= whole & choose(piece[net.segment_parent[segment]] == SUPPLIED, head, 0)
            kept |= whole & choose(piece[segment] == SUPPLIED, tail, 0)
        scratch.lost[word] &= ~kept


@inline
def forget_pieces(piece: I32) -> None:
    for segment in range(len(piece)):
        piece[segment] = SUPPLIED
