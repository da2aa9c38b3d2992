"""Legs that may go almost anywhere: breadth-first search on bit planes, 256 hexes an instruction."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.planes import Strips, share_halos
from fastsupply.kernels.spans import I64
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, load, prefetch, splat, store, words_above, words_below

MAX_HALO = 16  # any wider, and a hex would lie in three strips
TILE = 256  # words: a tile's stencil, open hexes and reach fit the first-level cache together
MARGIN = MAX_HALO + 2 * LANES
WINDOW = TILE + 2 * MARGIN


class DenseLeg(Struct):
    limit: int
    stencil: I64


@inline
def step(stencil: I64, word: int, before: Vector, here: Vector, after: Vector) -> Vector:
    """The hexes of the vector at `word` that one step enters, from those set in it and on either side."""
    above, below = words_above(before, here), words_below(here, after)
    at = 8 * word
    from_left = above & load(stencil, at) | here & load(stencil, at + 4) | below & load(stencil, at + 8)
    straight = above & load(stencil, at + 12) | below & load(stencil, at + 16)
    from_right = above & load(stencil, at + 20) | here & load(stencil, at + 24) | below & load(stencil, at + 28)
    return from_left << 1 | straight | from_right >> 1


@inline
def _level(stencil: I64, open: I64, reach: I64, shift: int, first: int, last: int, before: Vector, ahead: int) -> None:
    """One level of the search over words `first` to `last`, in place. Word w is `reach[w + shift]`.

    It prefetches the stencil `ahead` words on, since memory is otherwise idle after a tile's first level.
    """
    here = load(reach, first + shift)
    for word in range(first, last, LANES):
        prefetch(stencil, 8 * word + ahead)
        after = load(reach, word + shift + LANES)
        store(reach, word + shift, here | load(open, word) & step(stencil, word, before, here, after))
        before, here = here, after


@kernel
def search_window(strips: Strips, leg: DenseLeg, open: I64, start: I64, low: int, high: int, window: I64) -> int:
    """Run a leg no longer than the halo for words `low` to `high` alone, at most a TILE of them.

    Afterwards word w is `window[w + the returned shift]`. The search begins `limit` words wider on
    each side and narrows by one a level, as the outer words stop mattering.
    """
    first = max(low - leg.limit, 0) & -LANES
    last = min(high + leg.limit, strips.words)
    shift = LANES - first
    store(window, 0, splat(0))
    for word in range(first, last + LANES, LANES):
        store(window, word + shift, load(start, word))
    for left in range(leg.limit - 1, -1, -1):
        first = max(low - left, 0) & -LANES
        before = load(window, first + shift - LANES)
        # A vector's masks take four cache lines, so four levels fetch all of the next tile's.
        ahead = 8 * (TILE + (left & 3)) if high - low == TILE else 0
        _level(leg.stencil, open, window, shift, first, min(high + left, strips.words), before, ahead)
    return shift


@kernel
def search_further(strips: Strips, leg: DenseLeg, open: I64, reach: I64, levels: int) -> None:
    """Extend `reach` over the whole map by any number of levels, trading halos as they run out."""
    while levels > 0:
        for _ in range(min(levels, strips.halo)):
            _level(leg.stencil, open, reach, 0, 0, strips.words, splat(0), 0)
        levels -= strips.halo
        share_halos(strips, reach)


@entry
def extend(strips: Strips, leg: DenseLeg, open: I64, reach: I64, levels: int) -> None:
    search_further(strips, leg, open, reach, levels)


@kernel
def _search_tiles(
    strips: Strips, leg: DenseLeg, open: I64, start: I64, reach: I64, first: int, last: int, window: I64
) -> None:
    """Add a short leg to words `first` to `last` of `reach`, a tile at a time, skipping those far from any start."""
    margin = (leg.limit + LANES - 1) & -LANES
    word, end = max(first - margin, 0), min(last + margin, strips.words)
    done = first
    while word < end:
        if not any_bit(load(start, word)):
            word += LANES
            continue
        low = max(word - margin, done)
        high = min(low + TILE, last)
        # Starts from here on can still matter to the words after this tile.
        resume = max(high - margin, word + LANES)
        word = min(high + margin, end) - LANES
        while not any_bit(load(start, word)):
            word -= LANES
        done = min(word + LANES + margin, high)
        if low < done:
            shift = search_window(strips, leg, open, start, low, done, window)
            for at in range(low, done, LANES):
                store(reach, at, load(reach, at) | load(window, at + shift))
        word = resume if high < last else end


@inline
def _copy(source: I64, target: I64, first: int, last: int) -> None:
    for word in range(first, last, LANES):
        store(target, word, load(source, word))


@kernel
def spread_dense(
    strips: Strips, legs: list[DenseLeg], open: I64, start: I64, reach: I64, first: int, last: int, window: I64
) -> None:
    """Fill words `first` to `last` of `reach` with `start` and all that any of `legs` reaches from it.

    A leg longer than the halo needs the whole range at once, and a `window` the size of a plane.
    """
    _copy(start, reach, first, last)
    for index in range(len(legs)):
        leg = legs[index]
        if leg.limit <= strips.halo:
            _search_tiles(strips, leg, open, start, reach, first, last, window)
        else:
            _copy(start, window, 0, strips.size)
            search_further(strips, leg, open, window, leg.limit)
            for word in range(0, strips.words, LANES):
                store(reach, word, load(reach, word) | load(window, word))
