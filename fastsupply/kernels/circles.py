"""Stages that feed themselves. Their least fixed point is found by one evaluation, and repairs until nothing grows.

So a round costs what it adds, and a chain of a thousand relays is not a thousand solves.

The `inner` run holds the circle's own stages. It shares the planes of the outer run, but has its own log.
"""

from fastsupply.kernels.changes import commit, propagate, publish
from fastsupply.kernels.compiler import entry, inline, kernel, linked
from fastsupply.kernels.planes import clear_words, first_hex
from fastsupply.kernels.run import PASS, Run, Worker, plane, run_passes
from fastsupply.kernels.spans import I32, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import lowest_bit, without_lowest


class FixedPoint(Struct):
    # Each unknown begins empty, and is then given what its value holds.
    unknowns: I32
    values: I32
    units: int  # how many of their slots its stages read, which the rounds find in the run


@inline
def _feed_word(inner: Run, unknown: int, value: int, word: int) -> None:
    gained = plane(inner, value)[word] & ~plane(inner, unknown)[word] & inner.strips.owned[word]
    if gained:
        commit(inner, unknown, word, gained)


@kernel
def feed(circle: FixedPoint, inner: Run, first: int, last: int) -> None:
    """Bring each unknown up to its value, wherever this part of the log changed either. With no `last`, everywhere."""
    size = inner.strips.size
    inner.change += 1
    for index in range(len(circle.unknowns)):
        unknown, value, logged = circle.unknowns[index], circle.values[index], inner.logged
        for word in range(0 if last else inner.strips.words):
            _feed_word(inner, unknown, value, word)
        for at in range(first, last, 2):
            word = inner.log[at] - value * size
            word = word if 0 <= word < size else inner.log[at] - unknown * size
            if 0 <= word < size:
                _feed_word(inner, unknown, value, word)
        publish(inner, unknown, logged)


@inline
def _begin(circle: FixedPoint, inner: Run, slots: I32) -> None:
    for unit in range(circle.units):
        inner.slots[unit] = slots[unit]
    for index in range(len(circle.unknowns)):
        clear_words(plane(inner, circle.unknowns[index]), 0, inner.strips.words)
    run_passes(inner, 0, len(inner.passes) // PASS, slots)
    inner.logged = 0


@kernel
def _next_round(circle: FixedPoint, inner: Run, number: int) -> int:
    """Start a round, counted from 0, and return where its part of the log begins. Rounds alternate between halves."""
    half, last = len(inner.log) // 2, inner.logged
    start = inner.logged = (number & 1) * half
    feed(circle, inner, half - start, last)
    propagate(inner)
    return start


@linked
def evaluate(circle: FixedPoint, inner: Run, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    _begin(circle, inner, slots)
    number = 0
    while _next_round(circle, inner, number) < inner.logged:
        number += 1


@inline
def _stamp(inner: Run, rounds: I32, word: int, bits: int, number: int) -> None:
    first, stride = first_hex(inner.strips, word)
    bits &= inner.strips.owned[word]
    while bits:
        rounds[first + stride * lowest_bit(bits)] = number
        bits = without_lowest(bits)


@entry
def time_rounds(circle: FixedPoint, inner: Run, planes: I32, rounds: I32) -> None:
    """Evaluate a solved circle again, and write in [plane, hex] how many rounds had passed when it gained that hex."""
    strips, number = inner.strips, 0
    _begin(circle, inner, inner.slots)
    for index in range(len(planes)):
        for word in range(strips.words):
            _stamp(inner, part(rounds, index, strips.hexes), word, plane(inner, planes[index])[word], 0)
    while True:
        start = _next_round(circle, inner, number)
        if start == inner.logged:
            return
        number += 1
        for index in range(len(planes)):
            for at in range(start, inner.logged, 2):
                word = inner.log[at] - planes[index] * strips.size
                if 0 <= word < strips.size:
                    _stamp(inner, part(rounds, index, strips.hexes), word, inner.log[at + 1], number)
