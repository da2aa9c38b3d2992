"""Short legs with a few small prices, in a window.

A ring of rows holds, for each recent cost, the hexes that may be left for that much or less. What a cost reaches is
then one step, at each price, from the row of that much less.
"""

from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.run import NOTHING, Run, plane
from fastsupply.kernels.spans import I64, part, rest
from fastsupply.kernels.vectors import WIDE, Vector, any_bit, load_wide, splat_wide, store, words_above, words_below
from fastsupply.kernels.wave_steps import masks_in, onward
from fastsupply.kernels.windows import WINDOW, PlaneLeg


@inline
def _reach(leg: PlaneLeg, run: Run, starts: I64, reached: I64, row: I64, word: int, at: int, entered: Vector) -> None:
    now = load_wide(reached, at) | entered & load_wide(plane(run, leg.enter), word) | load_wide(starts, word)
    store(reached, at, now)
    store(row, at, now if leg.leave == NOTHING else now & load_wide(plane(run, leg.leave), word))


@linked
def fill(leg: PlaneLeg, run: Run, window: I64, low: int, high: int) -> int:
    """The last output is what has been reached, and the ring follows it. The search narrows as its points run out."""
    steps, words, limit = leg.waves, run.strips.words, leg.limits[leg.outputs - 1]
    masks, stride, none = masks_in(steps, run), 6 * len(steps.prices), splat_wide(0)
    reached, sources = part(window, leg.outputs - 1, WINDOW), rest(window, (leg.outputs + leg.ring) * WINDOW)
    shift, radius, started, done, prices = -(max(low - leg.radius, 0) & -WIDE), leg.radius, 0, 0, 0
    for at in range(0, min(high + radius, words) + shift, WIDE):
        store(reached, at, none)
    for cost in range(limit + 1):
        radius -= (radius - 1) * steps.prices[0] > limit - cost
        first, last = max(low - radius, 0) & -WIDE, min(high + radius, words)
        starting = started < len(leg.starts) and leg.heads[started] == cost
        starts, started = plane(run, leg.starts[started] if starting else NOTHING), started + starting
        prices += prices < len(steps.prices) and steps.prices[prices] == cost
        for index in range(prices):
            sources[index] = (leg.outputs + ((cost - steps.prices[index]) & (leg.ring - 1))) * WINDOW + shift
        row, word = part(window, leg.outputs + (cost & (leg.ring - 1)), WINDOW), first
        entered = rising = falling = none  # of the vector before
        while word < last:
            up = level = down = none
            if prices and any_bit(load_wide(window, sources[0] + word)):
                a = b = c = d = none
                for index in range(prices):
                    hexes, at = load_wide(window, sources[index] + word), stride * word + 6 * WIDE * index
                    up, down = up | hexes & load_wide(masks, at), down | hexes & load_wide(masks, at + WIDE)
                    a, b = a | hexes & load_wide(masks, at + 2 * WIDE), b | hexes & load_wide(masks, at + 3 * WIDE)
                    c, d = c | hexes & load_wide(masks, at + 4 * WIDE), d | hexes & load_wide(masks, at + 5 * WIDE)
                up, level, down = onward(steps, load_wide(steps.leaning, word), up, down, a, b, c, d)
            if word > first:
                _reach(
                    leg, run, starts, reached, row, word - WIDE, word - WIDE + shift, entered | words_below(rising, up)
                )
            entered, rising, falling, word = level | words_above(falling, down), up, down, word + WIDE
        _reach(leg, run, starts, reached, row, word - WIDE, word - WIDE + shift, entered | words_below(rising, none))
        if cost == leg.limits[done] < limit:
            for at in range(first + shift, last + shift, WIDE):
                store(window, done * WINDOW + at, load_wide(reached, at))
            done += 1
    return shift
