"""Legs with no limit need no levels: each word is filled from its neighbours until none gains anything.

One sweep down each strip and one up settle most of a map. After that a word is visited again only when it has a hex to
gain, so the time is in proportion to the map however the way winds.
"""

from fastsupply.kernels.changes import (
    commit,
    entries_of,
    entry_at,
    has_changed,
    has_lost,
    publish,
    twins_of,
    way_has_changed,
)
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.hops import END, HOP, START, is_allowed
from fastsupply.kernels.planes import bit_at, fetch_halos, stencil_at, step
from fastsupply.kernels.run import Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.stencils import masks_of
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    any_bit,
    lanes_set,
    load,
    lowest_bit,
    shift_down,
    splat,
    store,
    wrapping_add,
)
from fastsupply.kernels.windows import PlaneLeg


class Flood(Struct):
    # Both are zero between floods.
    offered: I64  # a plane of the hexes that wait to be reached; their words are on the stack
    gained: I64  # a plane of what this flood has reached; its words are listed
    stack: I32
    listed: I32


@inline
def _entered(stencil: I64, word: int, source: int, below: int) -> int:
    """What a word's steps enter from `source`, the word above it or, if `below` is 1, the one below."""
    at = stencil_at(word)
    from_left, from_right = stencil[at + 8 * below], stencil[at + 20 + 8 * below]
    return (source & from_left) << 1 | source & stencil[at + 12 + 4 * below] | shift_down(source & from_right, 1)


@inline
def _along(stencil: I64, word: int, enter: int, bits: int) -> int:
    """`bits`, and all that steps within the word lead on to. Each round doubles the distance covered."""
    at = stencil_at(word)
    rightward, leftward = stencil[at + LANES] << 1 & enter, shift_down(stencil[at + 24], 1) & enter
    right = left = bits
    for power in range(6):
        places = 1 << power
        right |= right << places & rightward
        left |= shift_down(left, places) & leftward
        rightward &= rightward << places
        leftward &= shift_down(leftward, places)
    return right | left


@inline
def _offer(flood: Flood, reach: I64, word: int, bits: int, height: int) -> int:
    """Queue some hexes of a word to be reached, and return the new height of the stack."""
    bits &= ~reach[word]
    flood.stack[height] = word
    height += (bits != 0) & (flood.offered[word] == 0)
    flood.offered[word] |= bits
    return height


@kernel
def _spread(leg: PlaneLeg, flood: Flood, run: Run, height: int, count: int) -> int:
    """Empty the stack, and return how many words have gained, with the `count` that are listed already."""
    strips, stencil = run.strips, masks_of(leg.stencils[0], run)
    enter, reach = plane(run, leg.enter), plane(run, leg.output)
    while height:
        height -= 1
        word = flood.stack[height]
        new = _along(stencil, word, enter[word], flood.offered[word]) & ~reach[word]
        flood.offered[word], flood.listed[count] = 0, word
        count += (flood.gained[word] == 0) & (new != 0)
        flood.gained[word] |= new
        reach[word] |= new
        # The other strips go on the stack first, so that this one is finished first.
        before, after = twins_of(strips, word, new)
        if before:
            height = _offer(flood, reach, word - strips.length, before, height)
        if after:
            height = _offer(flood, reach, word + strips.length, after, height)
        if word:
            height = _offer(flood, reach, word - 1, _entered(stencil, word - 1, new, 1) & enter[word - 1], height)
        height = _offer(flood, reach, word + 1, _entered(stencil, word + 1, new, 0) & enter[word + 1], height)
    return count


@kernel
def _spread_with_hops(leg: PlaneLeg, flood: Flood, run: Run, height: int) -> int:
    """As `_spread`, and then onward from every hop that leads to a new hex."""
    enter, reach, count = plane(run, leg.enter), plane(run, leg.output), _spread(leg, flood, run, height, 0)
    hops, idle, index = len(leg.hops) // HOP, 0, 0
    while idle < hops:
        hop = part(leg.hops, index, HOP)
        end = hop[END]
        if bit_at(reach, hop[START]) & ~bit_at(reach, end) & bit_at(enter, end) and is_allowed(run, hop):
            count, idle = _spread(leg, flood, run, _offer(flood, reach, end >> 6, 1 << (end & 63), 0), count), 0
        idle, index = idle + 1, index + 1 if index + 1 < hops else 0
    return count


@inline
def _roughly_along(stencil: I64, word: int, enter: int, bits: int) -> int:
    """As `_along`, but quicker. A carry runs rightward to the end, and leftward it stops after seven steps."""
    at = stencil_at(word)
    rightward, leftward = stencil[at + LANES] << 1 & enter, shift_down(stencil[at + 24], 1) & enter
    entered = bits << 1 & rightward
    right = (wrapping_add(rightward, entered) ^ rightward | entered) & rightward
    for power in range(3):
        bits |= shift_down(bits, 1 << power) & leftward
        leftward &= shift_down(leftward, 1 << power)
    return bits | right


@kernel
def _sweep(leg: PlaneLeg, run: Run, strip: int) -> None:
    """Flood down a strip and up again, from the hexes that have been reached in it and beside it."""
    strips, stencil, enter, reach = (
        run.strips,
        masks_of(leg.stencils[0], run),
        plane(run, leg.enter),
        plane(run, leg.output),
    )
    first, last, line = strip * strips.length, (strip + 1) * strips.length, 0
    fetch_halos(strips, reach, first, last)
    for word in range(first, last):
        line = reach[word] = _roughly_along(
            stencil, word, enter[word], reach[word] | _entered(stencil, word, line, 0) & enter[word]
        )
    for word in range(last - 2, first - 1, -1):
        gained, line = _entered(stencil, word, line, 1) & enter[word] & ~reach[word], reach[word]
        if gained:
            line = reach[word] = line | _roughly_along(stencil, word, enter[word], gained)


@linked
def evaluate(leg: PlaneLeg, flood: Flood, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    strips, starts, reach, first = run.strips, plane(run, leg.starts[0]), plane(run, leg.output), run.strips.words
    for word in range(strips.words - LANES, -1, -LANES):
        store(reach, word, load(starts, word) & load(strips.owned, word))
        first = word + lowest_bit(lanes_set(load(reach, word))) if any_bit(load(reach, word)) else first
    if first == strips.words:
        return
    for strip in range(first // strips.length, strips.count):
        _sweep(leg, run, strip)
    for strip in range(first // strips.length - 1, -1, -1):
        _sweep(leg, run, strip)
    fetch_halos(strips, reach, 0, strips.words)
    stencil, enter, before, here, height = (
        masks_of(leg.stencils[0], run),
        plane(run, leg.enter),
        splat(0),
        load(reach, 0),
        0,
    )
    for word in range(0, strips.words, LANES):
        after = load(reach, word + LANES)
        fed = step(stencil, word, before, here, after) & load(enter, word) & ~here
        store(flood.offered, word, fed)
        for lane in range(LANES if any_bit(fed) else 0):
            flood.stack[height] = word + lane
            height += lanes_set(fed) >> lane & 1
        before, here = here, after
    for index in range(_spread_with_hops(leg, flood, run, height)):
        flood.gained[flood.listed[index]] = 0


@linked
def repair(leg: PlaneLeg, flood: Flood, run: Run) -> int:
    """Follow new starts, which are the only change while a circle grows."""
    strips, reach = run.strips, plane(run, leg.output)
    starts, height, logged = plane(run, leg.starts[0]), 0, run.logged
    for index in range(leg.watched_starts, len(leg.watched)):
        if has_changed(run, leg.watched[index]) if len(leg.hops) else way_has_changed(run, leg.watched[index], reach):
            return 0
    if has_lost(run, leg.starts[0]):
        return 0
    first, last = entries_of(run, leg.starts[0])
    for at in range(first, last, 2):
        word, bits = entry_at(run, leg.starts[0], at)
        height = _offer(flood, reach, word, bits & starts[word] & strips.owned[word], height)
    count = _spread_with_hops(leg, flood, run, height)
    for index in range(count):
        reach[flood.listed[index]] ^= flood.gained[flood.listed[index]]
    for index in range(count):
        word = flood.listed[index]
        if flood.gained[word] & strips.owned[word]:
            commit(run, leg.output, word, flood.gained[word] & strips.owned[word])
        flood.gained[word] = 0
    publish(run, leg.output, logged)
    return 1
