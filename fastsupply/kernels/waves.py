"""Short legs with a few small prices: Dial's algorithm in a window, with a row of words for each bucket."""

from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.planes import clear_words, step
from fastsupply.kernels.run import NOTHING, Run, plane
from fastsupply.kernels.spans import I64, part
from fastsupply.kernels.stencils import masks_of
from fastsupply.kernels.vectors import LANES, Vector, any_bit, load, splat, store
from fastsupply.kernels.windows import WINDOW, Leg


@inline
def affordable(leg: Leg, left: int) -> int:
    """How many of its stencils cost at most so much."""
    count = len(leg.stencils)
    while count and leg.stencils[count - 1].price > left:
        count -= 1
    return count


@inline
def _advance(leg: Leg, run: Run, starts: I64, bucket: I64, reached: I64, word: int, at: int) -> Vector:
    """Reach what is due in one vector, and return those of its hexes that may be left."""
    old = load(reached, at)
    new = (load(bucket, at) & load(plane(run, leg.enter), word) | load(starts, word)) & ~old
    store(reached, at, old | new)
    store(bucket, at, splat(0))
    return new if leg.leave == NOTHING else new & load(plane(run, leg.leave), word)


@linked
def fill(leg: Leg, run: Run, window: I64, low: int, high: int) -> int:
    """The last output is what has been reached, and the buckets follow it. The search narrows as its points run out."""
    words, limit, cheapest = run.strips.words, leg.limits[leg.outputs - 1], leg.stencils[0].price
    first, last = max(low - leg.radius, 0) & -LANES, min(high + leg.radius, words)
    reached, shift, started, done = part(window, leg.outputs - 1, WINDOW), -first, 0, 0
    for row in range(leg.outputs - 1, leg.outputs + leg.ring):
        clear_words(part(window, row, WINDOW), 0, last + shift + LANES)
    radius = leg.radius
    for cost in range(limit + 1):
        radius -= radius * cheapest > limit - cost
        first, last = max(low - radius, 0) & -LANES, min(high + radius, words)
        starting = started < len(leg.starts) and leg.heads[started] == cost
        starts, prices = plane(run, leg.starts[started] if starting else NOTHING), affordable(leg, limit - cost)
        bucket, started = part(window, leg.outputs + (cost & (leg.ring - 1)), WINDOW), started + starting
        before, here = splat(0), _advance(leg, run, starts, bucket, reached, first, first + shift)
        for word in range(first, last, LANES):
            at = word + shift
            after = _advance(leg, run, starts, bucket, reached, word + LANES, at + LANES)
            if any_bit(before | here | after):
                for index in range(prices):
                    stencil = leg.stencils[index]
                    later = (leg.outputs + ((cost + stencil.price) & (leg.ring - 1))) * WINDOW + at
                    store(window, later, load(window, later) | step(masks_of(stencil, run), word, before, here, after))
            before, here = here, after
        if cost == leg.limits[done] < limit:
            for word in range(first + shift, last + shift, LANES):
                store(window, done * WINDOW + word, load(reached, word))
            done += 1
    return shift
