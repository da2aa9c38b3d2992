"""Which kernel a spread gets. The author of the rules never chooses."""

from collections.abc import Iterable
from enum import Enum, auto

import numpy as np

from fastsupply.engine.program.areas import Node, Or, in_order
from fastsupply.engine.program.legs import Spread
from fastsupply.kernels.planes import MAX_HALO
from fastsupply.kernels.waves import MOST_BLOCK, MOST_RADIUS

SPARSE = 1 / 3  # the largest share of hexes with a step for which a net pays
HEXES_A_HOP = 8
# A wave passes over its whole window at every cost, and once more for each price.
MOST_WAVE_PRICES, DEAREST_WAVE, MOST_WAVES = 16, 31, 256


class Kernel(Enum):
    NET = auto()
    DENSE = auto()
    WINDOW_WAVES = auto()
    WAVES = auto()
    FLOOD = auto()
    LISTS = auto()


def prices_of(spread: Spread) -> list[int]:
    return [price for price in spread.way.all_prices if spread.limit is None or price <= spread.limit]


def is_plain(spread: Spread) -> bool:
    """Whether the spread's limit is simply a number of steps."""
    way = spread.way
    return prices_of(spread) == [1] and way.leave.is_all and not way.jumps and spread.starts[-1][0] == 0


def _could_be_net(spread: Spread) -> bool:
    if not is_plain(spread) or spread.circle:
        return False
    start, enter = spread.starts[0][1], spread.way.enter
    return start.is_inside(enter) or (isinstance(enter, Or) and start in enter.inputs)


def _is_sparse(spread: Spread) -> bool:
    mask = spread.way.prices[0][1].mask
    return int(np.count_nonzero(mask)) <= SPARSE * mask.size


def _may_hop(spread: Spread) -> bool:
    """Whether a search on bit planes pays, though it must look at every arc again and again."""
    way, most = spread.way, spread.limit
    steps = sum(int(np.count_nonzero(each.mask)) for price, each in way.prices if most is None or price <= most)
    is_few = HEXES_A_HOP * sum(len(bundle.pairs) for _, bundle in way.arcs) <= steps
    return is_few and (most is not None or way.leave.is_all)


def suits_waves(prices: list[int]) -> bool:
    return 0 < len(prices) <= MOST_WAVE_PRICES and prices[0] > 0 and prices[-1] <= DEAREST_WAVE


def radius_of(spread: Spread) -> int:
    """The most steps that a spread takes, if it has a limit and no step is free."""
    return (spread.limit or 0) // prices_of(spread)[0]


def choose_kernel(
    spread: Spread, halo: int, *, alone: bool = True, is_padded: bool = True, reach: int = MOST_RADIUS
) -> Kernel:
    """The kernel for a family of spreads, given its longest. `alone` says that the family has no other.

    `is_padded` says that the strips are a whole number of wide vectors long. No window can `reach` further.
    """
    way = spread.way
    if way.links or way.hubs or (way.arcs and not _may_hop(spread)):
        return Kernel.LISTS
    if alone and _could_be_net(spread) and _is_sparse(spread):
        return Kernel.NET
    if spread.limit is None:
        return Kernel.FLOOD
    waves = suits_waves(prices_of(spread)) and spread.limit <= MOST_WAVES
    fits = waves and not way.arcs and radius_of(spread) <= reach
    if fits and alone and is_plain(spread) and radius_of(spread) <= halo:
        return Kernel.DENSE
    if fits and is_padded:
        return Kernel.WINDOW_WAVES
    return Kernel.WAVES if waves and not spread.circle else Kernel.LISTS


def longest_window(wanted: Iterable[Node]) -> tuple[int, int]:
    """The halo width that lets the most legs run in windows, and the most steps that any of those takes."""
    spreads = (node for node in in_order(wanted) if isinstance(node, Spread))
    kernels = [(choose_kernel(each, MAX_HALO), each) for each in spreads]
    widths = [radius_of(each) for kernel, each in kernels if kernel is Kernel.DENSE]
    radii = [radius_of(each) for kernel, each in kernels if kernel is Kernel.WINDOW_WAVES]
    return max([MOST_BLOCK if radii else 1, *widths]), max([1, *widths, *radii])
