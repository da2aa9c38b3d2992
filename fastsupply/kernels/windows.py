"""Plain legs no longer than the halo, which can be searched in any run of words by itself.

The search itself is dense.py's `fill`. For words `low` to `high`, at most a TILE of them, it leaves word w of the output
at `window[w + shift]`, and returns the shift.
"""

from fastsupply.kernels.changes import bits_that_matter, commit, entries_of, entry_at, publish, twins_of
from fastsupply.kernels.compiler import call, inline, kernel, linked
from fastsupply.kernels.planes import MAX_HALO, TILE, clear_words, set_bit
from fastsupply.kernels.run import Nothing, Run, Worker, plane, share_of
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.stencils import Stencil
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, any_bit, load, lowest_bit, splat, store, without_lowest
from fastsupply.kernels.wave_steps import WaveSteps

WINDOW = TILE + 2 * (MAX_HALO + 2 * LANES)


class PlaneLeg(Struct):
    """A spread on bit planes."""

    starts: I32  # the planes of the hexes where it starts
    heads: I64  # by start, what has been spent already; in rising order
    enter: int  # the plane of the hexes that a step may enter
    leave: int  # the plane of the hexes that a step may leave, or NOTHING if it may leave any
    stencils: list[Stencil]
    waves: WaveSteps  # the steps, in place of stencils, for waves.py
    limits: I64  # by output, in rising order; but for dense.py, by stencil
    output: int  # the first output plane
    outputs: int
    ring: int  # for waves: above every price, and for long waves a power of two
    hops: I32  # for floods and long waves (hops.py)
    # For windows.
    fill: int
    radius: int  # the most steps that it takes
    tiles: I32
    watched: I32  # the inputs that can change, with the starts first
    watched_starts: int
    reaches: I64  # for waves.py, how many steps away a change in each of those can be felt
    only_counted: int  # only units read the output, so it matters only where they stand


@inline
def _any_start(leg: PlaneLeg, run: Run, word: int) -> bool:
    found = splat(0)
    for index in range(len(leg.starts)):
        found |= load(plane(run, leg.starts[index]), word)
    return any_bit(found)


@linked
def evaluate(leg: PlaneLeg, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    strips, window, margin = run.strips, worker.window, (leg.radius + LANES - 1) & -LANES
    first_tile, last_tile = share_of(len(leg.tiles) // 2, task, shares)
    for at in range(2 * first_tile, 2 * last_tile, 2):
        first, last = leg.tiles[at], leg.tiles[at + 1]
        # Skip the words at either end that are far from any start.
        low, high = max(first - margin, 0), min(last + margin, strips.words)
        while low < high and not _any_start(leg, run, low):
            low += LANES
        while low < high and not _any_start(leg, run, high - LANES):
            high -= LANES
        low, high = (max(low - margin, first), min(high + margin, last)) if low < high else (last, last)
        shift = call(leg.fill, (leg, run, window, low, high)) if low < high else 0
        output = plane(run, leg.output)
        clear_words(output, first, low)
        for word in range(low, high, LANES):
            store(output, word, load(window, word + shift) & load(strips.owned, word))
        clear_words(output, high, last)


@kernel
def _redo(leg: PlaneLeg, run: Run, low: int, high: int) -> None:
    strips, window = run.strips, run.worker.window
    low, high = max(low, 0), min(high, strips.words)
    if run.count_only & leg.only_counted:
        friends, others, owned = plane(run, run.friends), plane(run, run.other_friends), strips.owned
        while low < high and not (friends[low] | others[low]) & owned[low]:
            low += 1
        while low < high and not (friends[high - 1] | others[high - 1]) & owned[high - 1]:
            high -= 1
    while low < high:
        end = min(low + TILE - LANES, high)
        shift = call(leg.fill, (leg, run, window, low, end))
        output = plane(run, leg.output)
        for word in range(low, end):
            flips = (window[word + shift] ^ output[word]) & strips.owned[word]
            if flips:
                commit(run, leg.output, word, flips)
        low = end


@inline
def watched_change(leg: PlaneLeg, run: Run, reach: I64, index: int, at: int) -> tuple[int, int]:
    """The word of a log entry for one of the watched planes, and those of its bits that could change the leg."""
    word, bits = entry_at(run, leg.watched[index], at)
    bits &= run.strips.inside[word]
    if index >= leg.watched_starts:
        bits = bits_that_matter(run, reach, plane(run, leg.watched[index])[word], word, bits)
    return word, bits


@linked
def repair(leg: PlaneLeg, _: Nothing, run: Run) -> int:
    """Search again in a window round each change. Windows that touch are merged."""
    strips, dirty, reach = run.strips, run.dirty, plane(run, leg.output)
    least, most, logged = strips.words, -1, run.logged
    for index in range(len(leg.watched)):
        first, last = entries_of(run, leg.watched[index])
        for at in range(first, last, 2):
            word, bits = watched_change(leg, run, reach, index, at)
            if bits:
                before, after = twins_of(strips, word, bits)
                low, high = word - strips.length * (before != 0), word + strips.length * (after != 0)
                set_bit(dirty, low)
                set_bit(dirty, word)
                set_bit(dirty, high)
                least, most = min(least, low), max(most, high)
    low = high = 0
    for group in range(least >> 6, (most >> 6) + 1):
        words = dirty[group]
        dirty[group] = 0
        while words:
            word = 64 * group + lowest_bit(words)
            words = without_lowest(words)
            if word - leg.radius > high:
                if low < high:
                    _redo(leg, run, low, high)
                low = word - leg.radius
            high = word + leg.radius + 1
    if low < high:
        _redo(leg, run, low, high)
    publish(run, leg.output, logged)
    return 1
