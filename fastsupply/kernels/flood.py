"""Legs with no limit need no levels: each word is filled from its neighbours until none gains anything.

A word is visited again only when it has a hex to gain, so the time is in proportion to the map however the way winds.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, has_changed, publish, twins_of
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import clear_words, stencil_at
from fastsupply.kernels.run import Run, Worker, plane
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.stencils import masks_of
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, shift_down
from fastsupply.kernels.windows import Leg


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
    for places in (1, 2, 4, 8, 16, 32):
        right |= right << places & rightward
        left |= shift_down(left, places) & leftward
        rightward &= rightward << places
        leftward &= shift_down(leftward, places)
    return right | left


@inline
def _offer(flood: Flood, reach: I64, word: int, bits: int, height: int) -> int:
    """Returns the new height of the stack."""
    bits &= ~reach[word]
    flood.stack[height] = word
    height += (bits != 0) & (flood.offered[word] == 0)
    flood.offered[word] |= bits
    return height


@kernel
def _spread(leg: Leg, flood: Flood, run: Run, height: int) -> int:
    """Empty the stack, and return how many words gained."""
    strips, stencil, count = run.strips, masks_of(leg.stencils[0], run), 0
    enter, reach = plane(run, leg.enter), plane(run, leg.output)
    while height:
        height -= 1
        word = flood.stack[height]
        new = _along(stencil, word, enter[word], flood.offered[word]) & ~reach[word]
        flood.offered[word], flood.listed[count] = 0, word
        count += flood.gained[word] == 0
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


@linked
def evaluate(leg: Leg, flood: Flood, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    strips, starts, reach, height = run.strips, plane(run, leg.starts[0]), plane(run, leg.output), 0
    clear_words(reach, 0, strips.words)
    for word in range(strips.words - 1, -1, -1):
        if starts[word]:
            height = _offer(flood, reach, word, starts[word] & strips.owned[word], height)
    _spread(leg, flood, run, height)
    clear_words(flood.gained, 0, strips.words)


@linked
def repair(leg: Leg, flood: Flood, run: Run) -> int:
    """It can follow new starts, which is all that happens in a circle."""
    strips, reach = run.strips, plane(run, leg.output)
    starts, height, logged = plane(run, leg.starts[0]), 0, run.logged
    for index in range(leg.watched_starts, len(leg.watched)):
        if has_changed(run, leg.watched[index]):
            return 0
    first, last = entries_of(run, leg.starts[0])
    for at in range(first, last, 2):
        word, bits = entry_at(run, leg.starts[0], at)
        height = _offer(flood, reach, word, bits & starts[word] & strips.owned[word], height)
    count = _spread(leg, flood, run, height)
    for index in range(count):
        reach[flood.listed[index]] ^= flood.gained[flood.listed[index]]
    for index in range(count):
        word = flood.listed[index]
        if flood.gained[word] & strips.owned[word]:
            commit(run, leg.output, word, flood.gained[word] & strips.owned[word])
        flood.gained[word] = 0
    publish(run, leg.output, logged)
    return 1
