"""What a two-way net with no limit loses, such as rail: only connection matters, so whole lines move as one.

A *segment* is a line of consecutive nodes, within one word of bits, of which only the last may be a
junction. Damage breaks the forest of segments into *pieces*. The edges outside the forest, `joins`, link
pieces by union and find, and a piece that is never linked to the starts is lost.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.nets import Net, NetScratch
from fastsupply.kernels.planes import set_bit
from fastsupply.kernels.spans import I32, I64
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
def _bits_of(net: Net, bits: I64, segment: int) -> int:
    """A segment's own bits, moved down to bit 0."""
    first = net.segment_first[segment]
    return shift_down(bits[first >> 6], first & 63) & _whole(net, segment)


@inline
def _whole(net: Net, segment: int) -> int:
    return shift_down(-1, 64 + net.segment_first[segment] - net.segment_first[segment + 1])


@inline
def _root(piece: I32, segment: int) -> int:
    while piece[segment] != segment:
        piece[segment] = piece[piece[segment]]
        segment = piece[segment]
    return segment


@kernel
def _label_pieces(net: Net, scratch: NetScratch) -> int:
    """List the segments whose last node is doubted, and give each the piece of that node. Returns how many."""
    piece, count = scratch.piece, 0
    for word in range(len(scratch.lost)):
        bits = scratch.lost[word] & net.segment_ends[word]
        while bits:
            bit = lowest_bit(bits)
            bits = without_lowest(bits)
            segment = net.first_segment[word] + count_bits(net.segment_ends[word] & ~(-1 << bit))
            above = piece[net.segment_parent[segment]]
            parted = (_bits_of(net, scratch.damaged, segment) != 0) | (above == BLOCKED)
            piece[segment] = choose(scratch.closed[word] >> bit & 1 != 0, BLOCKED, choose(parted, segment, above))
            scratch.doubted[count] = segment
            count += 1
    return count


@kernel
def join_pieces(net: Net, scratch: NetScratch) -> None:
    """Take back from `lost` the nodes of each piece that is linked to the starts."""
    piece = scratch.piece
    piece[BLOCKED] = BLOCKED
    count = _label_pieces(net, scratch)
    for join in range(0, len(net.joins) if count else 0, 2):
        one, two = piece[net.joins[join]], piece[net.joins[join + 1]]
        if choose((one == BLOCKED) | (two == BLOCKED), 0, one ^ two):
            one, two = _root(piece, one), _root(piece, two)
            piece[max(one, two)] = min(one, two)
    for index in range(count):
        segment = scratch.doubted[index]
        # Links run to lower numbers, so this one step finds the root.
        piece[segment] = piece[piece[segment]]
        # The nodes before any damage go with the segment above, and those past all closed ones with the last.
        damaged, closed = _bits_of(net, scratch.damaged, segment), _bits_of(net, scratch.closed, segment)
        head = choose(damaged != 0, ~(-1 << lowest_bit(damaged | 1 << 63)), -1)
        tail = choose(closed != 0, -2 << highest_bit(closed | 1), -1)
        kept = choose(piece[net.segment_parent[segment]] == SUPPLIED, head, 0)
        kept |= choose(piece[segment] == SUPPLIED, tail, 0)
        first = net.segment_first[segment]
        scratch.lost[first >> 6] &= ~((_whole(net, segment) & kept) << (first & 63))
    for index in range(count):
        piece[scratch.doubted[index]] = SUPPLIED
