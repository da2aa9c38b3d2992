"""Where one unit can go."""

from fastsupply.kernels.compiler import call, entry, inline
from fastsupply.kernels.lists import search_from
from fastsupply.kernels.planes import bit_at, first_hex, set_bit
from fastsupply.kernels.search.state import LineState, Mover
from fastsupply.kernels.vectors import lowest_bit, without_lowest


@inline
def mover_at(line: LineState, costs: int, unit: int) -> int:
    """The index among the line's movers of this unit's mover for a cost table, or -1 if the table is not ready."""
    size = len(line.first_state) * line.mover_sides
    if not 0 <= costs < len(line.mover_of) // size:
        return -1
    return line.mover_of[costs * size + line.weather * line.mover_sides + line.mover_side[unit]]


@entry
def reach(line: LineState, mover: Mover, unit: int, limit: int, stop_in_zones: int) -> int:
    """Leave the hexes in `found`, in rising order, and return how many there are."""
    state, lists, reached = mover.state, mover.lists, mover.reached
    if mover.seen != line.turns:
        call(line.catch_up, (line, state, 0))
        mover.seen = line.turns
    slot = state.run.slots[unit]
    if not bit_at(state.marks.exists, slot):
        return 0
    first, stride = first_hex(state.run.strips, slot >> 6)
    least = most = first + stride * (slot & 63)
    search_from(mover.free, mover.stopping if stop_in_zones else mover.free, lists, state.run, least, limit)
    set_bit(reached, least)
    for number in range(len(lists.heads)):
        for at in range(lists.firsts[number], lists.tails[number]):
            hex = lists.nodes[at]
            set_bit(reached, hex)
            lists.best[hex], least, most = 0, min(least, hex), max(most, hex)
    count = 0
    for word in range(least >> 6, (most >> 6) + 1):
        while reached[word]:
            mover.found[count] = 64 * word + lowest_bit(reached[word])
            reached[word], count = without_lowest(reached[word]), count + 1
    return count
