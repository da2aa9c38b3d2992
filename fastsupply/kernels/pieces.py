"""What a two-way net with no limit loses, such as rail: only connection matters, so whole lines move as one.

A *segment* is a line of consecutive nodes, within one word of bits, of which only the last may be a
junction. Damage breaks the forest of segments into *pieces*. The edges outside the forest, `joins`, link
pieces by union and find, and a piece that is never linked to the starts is lost.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.nets import Net, NetScratch
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.vectors import choose, highest_bit, lowest_bit, shift_down

# Two pieces that are not segments: all that hangs from a start, and the segments whose last node is closed.
SUPPLIED, BLOCKED, FIRST_SEGMENT = range(3)


@entry
def cut_segments(net: Net, segment_of: I32) -> int:
    """Fill in a net's joins and its segments, whose arrays have room to spare, and count those."""
    count, joins = FIRST_SEGMENT, 0
    for node in range(len(net.end)):
        begins = node & 63 == 0 or net.end[node] != net.end[node - 1] or net.level[node] != net.level[node - 1] + 1
        if begins or net.cross_first[node - 1] != net.cross_first[node]:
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
def find_lost_pieces(net: Net, scratch: NetScratch) -> None:
    """`piece` is that of each segment's last node. It never has a higher number than the segment."""
    piece, segments = scratch.piece, len(net.segment_parent)
    piece[SUPPLIED], piece[BLOCKED] = SUPPLIED, BLOCKED
    for segment in range(FIRST_SEGMENT, segments):
        above, last = piece[net.segment_parent[segment]], net.segment_first[segment + 1] - 1
        parted = (_bits_of(net, scratch.damaged, segment) != 0) | (above == BLOCKED)
        blocked = scratch.closed[last >> 6] >> (last & 63) & 1 != 0
        piece[segment] = choose(blocked, BLOCKED, choose(parted, segment, above))
    for join in range(0, len(net.joins), 2):
        one, two = piece[net.joins[join]], piece[net.joins[join + 1]]
        if (one != two) & (one != BLOCKED) & (two != BLOCKED):
            one, two = _root(piece, one), _root(piece, two)
            piece[max(one, two)] = min(one, two)
    for segment in range(FIRST_SEGMENT, segments):
        piece[segment] = piece[piece[segment]]
        # The nodes before any damage go with the segment above, and those past all closed ones with the last.
        damaged, closed = _bits_of(net, scratch.damaged, segment), _bits_of(net, scratch.closed, segment)
        head = choose(damaged != 0, ~(-1 << lowest_bit(damaged | 1 << 63)), -1)
        tail = choose(closed != 0, -2 << highest_bit(closed | 1), -1)
        kept = choose(piece[net.segment_parent[segment]] == SUPPLIED, head, 0)
        kept |= choose(piece[segment] == SUPPLIED, tail, 0)
        first = net.segment_first[segment]
        scratch.lost[first >> 6] |= (_whole(net, segment) & ~kept) << (first & 63)
