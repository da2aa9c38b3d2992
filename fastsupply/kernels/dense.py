"""Short legs whose steps all cost the same: breadth-first search on bit planes, 256 hexes an instruction."""

from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.planes import TILE, step
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I64, part
from fastsupply.kernels.stencils import masks_of
from fastsupply.kernels.vectors import LANES, load, prefetch, splat, store
from fastsupply.kernels.windows import WINDOW, PlaneLeg


@inline
def _level(stencil: I64, enter: I64, reach: I64, shift: int, first: int, last: int, ahead: int) -> None:
    """One level of the search over words `first` to `last`, in place. Word w is `reach[w + shift]`.

    It prefetches the stencil `ahead` words on, since memory is otherwise idle after a tile's first level.
    """
    before, here = load(reach, first + shift - LANES), load(reach, first + shift)
    for word in range(first, last, LANES):
        prefetch(stencil, 8 * word + ahead)
        after = load(reach, word + shift + LANES)
        store(reach, word + shift, here | load(enter, word) & step(stencil, word, before, here, after))
        before, here = here, after


@linked
def fill(leg: PlaneLeg, run: Run, window: I64, low: int, high: int) -> int:
    """Fill the window with every hex that any one stencil reaches within its own limit.

    A search begins `limit` words wider on each side and narrows by one a level, as the outer words stop mattering.
    """
    start, enter, words = plane(run, leg.starts[0]), plane(run, leg.enter), run.strips.words
    shift = LANES - (max(low - leg.radius, 0) & -LANES)
    for index in range(len(leg.stencils)):
        stencil, limit = masks_of(leg.stencils[index], run), leg.limits[index]
        reach, first = part(window, min(index, 1), WINDOW), max(low - limit, 0) & -LANES
        store(reach, first + shift - LANES, splat(0))
        for word in range(first, min(high + limit, words) + LANES, LANES):
            store(reach, word + shift, load(start, word))
        for left in range(limit - 1, -1, -1):
            # A vector's masks take four cache lines, so four levels fetch all of the next tile's.
            ahead = 8 * (TILE + (left & 3)) if high - low == TILE else 0
            _level(stencil, enter, reach, shift, max(low - left, 0) & -LANES, min(high + left, words), ahead)
        for word in range((low & -LANES) + shift, high + shift if index else 0, LANES):
            store(window, word, load(window, word) | load(reach, word))
    return shift
