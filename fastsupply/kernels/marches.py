"""Where one unit can go, in a run that has the planes of the hexes that it may enter and leave."""

from fastsupply.kernels import ripples
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.lists import Graph, Lists, search_from
from fastsupply.kernels.planes import bit_at, first_hex, set_bit
from fastsupply.kernels.ripples import Ripples
from fastsupply.kernels.run import Run
from fastsupply.kernels.spans import I64
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import lowest_bit, without_lowest

MOST_POINTS = 10**9


class Marcher(Struct):
    """How one side's units move by one cost table, with one thread's memory. The strips are not transposed."""

    shared = ("exists", "free", "usual", "stopping", "usual_waves", "stopping_waves")
    unset = ("window", "found", "costs")

    exists: I64  # a plane
    free: Graph  # for the first step, which nothing stops
    usual: Graph
    stopping: Graph  # on which no step leaves a zone of control either
    usual_waves: Ripples
    stopping_waves: Ripples
    window: I64
    lists: Lists
    # A price of 1 is `numerator / denominator` movement points.
    numerator: int
    denominator: int
    reached: I64  # a bit a hex; zero between searches
    found: I64
    costs: I64  # of those found, in prices, if routes were wanted. `lists.came_from` then has the way back by hex.


@kernel
def _by_waves(marcher: Marcher, waves: Ripples, run: Run, hex: int, limit: int) -> int:
    strips, window, cost, count = run.strips, marcher.window, 0, 0
    ripples.begin_at(waves, window, run, hex)
    while cost < limit and not ripples.has_settled(waves, window):
        cost += 1
        ripples.advance(waves, window, run, cost)
    for y in range(window[ripples.LOW], window[ripples.HIGH]):
        for strip in range(window[ripples.FIRST], window[ripples.LAST]):
            bits = ripples.row(window, run, ripples.REACHED)[strip * strips.length + y]
            while bits:
                marcher.found[count] = y * strips.columns + strip * strips.core + lowest_bit(bits)
                bits, count = without_lowest(bits), count + 1
    return count


@inline
def _by_lists(marcher: Marcher, graph: Graph, run: Run, start: int, limit: int) -> int:
    lists, reached, least, most, count = marcher.lists, marcher.reached, start, start, 0
    search_from(marcher.free, graph, lists, run, start, limit)
    set_bit(reached, start)
    lists.best[start], lists.came_from[start] = 2, -1
    for number in range(len(lists.heads)):
        for at in range(lists.firsts[number], lists.tails[number]):
            set_bit(reached, lists.nodes[at])
            least, most = min(least, lists.nodes[at]), max(most, lists.nodes[at])
    for word in range(least >> 6, (most >> 6) + 1):
        while reached[word]:
            hex = marcher.found[count] = 64 * word + lowest_bit(reached[word])
            marcher.costs[count], lists.best[hex] = (lists.best[hex] >> 1) - 1, 0
            reached[word], count = without_lowest(reached[word]), count + 1
    return count


@linked
def march(marcher: Marcher, run: Run, slot: int, limit: int, stop_in_zones: int, with_routes: int) -> int:
    """Leave the hexes that can be reached from a slot in `found`, in rising order, and return how many there are."""
    if not bit_at(marcher.exists, slot):
        return 0
    hex = first_hex(run.strips, slot >> 6)[0] + (slot & 63)
    if marcher.usual_waves.ring and not with_routes:
        return _by_waves(marcher, marcher.stopping_waves if stop_in_zones else marcher.usual_waves, run, hex, limit)
    return _by_lists(marcher, marcher.stopping if stop_in_zones else marcher.usual, run, hex, limit)
