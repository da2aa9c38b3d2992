"""Stages that feed themselves. They are evaluated once, and then repaired until nothing grows.

So a round costs what it adds, and a chain of a thousand relays is not a thousand solves.

A loss cannot be followed in the same way, since two relays that are cut off would go on supplying each other. So a
repair first *doubts* the unknowns, by emptying them as far round each loss as it could be felt. That may bring further
losses. What is left owes nothing to any of them, and the circle grows again from there.

The `inner` run holds the circle's own stages. It shares the planes of the outer run, but has its own log.
"""

from fastsupply.kernels.changes import commit, entries_of, note, propagate, publish, undo
from fastsupply.kernels.compiler import entry, inline, kernel, linked
from fastsupply.kernels.planes import clear_words, first_hex
from fastsupply.kernels.run import PASS, Run, Worker, plane, run_passes
from fastsupply.kernels.spans import I32, part, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import bits_below, highest_bit, lowest_bit, without_lowest

ANY_DISTANCE = -1


class Watch(Struct):
    """A plane whose losses may leave some unknown without a reason for its hexes."""

    plane: int
    inverted: int  # -1 if it is a hex gained that counts as a loss, and otherwise 0
    radius: int  # the most steps from a loss to an unknown that feels it, or ANY_DISTANCE
    # A loss counts only in the hexes of this plane, or outside them if `outside` is -1.
    within: int
    outside: int


class Circle(Struct):
    # Each unknown begins empty, and is then given what its value holds.
    unknowns: I32
    values: I32
    # For repairs.
    inputs: I32
    first_plane: int
    last_plane: int
    watches: list[Watch]
    patience: int  # the most words that it logs, before a full evaluation is cheaper


@inline
def _feed_word(inner: Run, unknown: int, value: int, word: int) -> None:
    gained = plane(inner, value)[word] & ~plane(inner, unknown)[word] & inner.strips.owned[word]
    if gained:
        commit(inner, unknown, word, gained)


@kernel
def _feed(circle: Circle, inner: Run, first: int, last: int) -> None:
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
def _begin(circle: Circle, inner: Run, slots: I32) -> None:
    for index in range(len(circle.unknowns)):
        clear_words(plane(inner, circle.unknowns[index]), 0, inner.strips.words)
    run_passes(inner, 0, len(inner.passes) // PASS, slots)
    inner.logged = 0


@kernel
def _next_round(circle: Circle, inner: Run, number: int) -> int:
    """Returns where its part of the log starts. Rounds take turns with the two halves, and the first is number 0."""
    half, last = len(inner.log) // 2, inner.logged
    start = inner.logged = (number & 1) * half
    _feed(circle, inner, half - start, last)
    propagate(inner)
    return start


@linked
def evaluate(circle: Circle, inner: Run, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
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
def time_rounds(circle: Circle, inner: Run, planes: I32, rounds: I32) -> None:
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


@kernel
def _empty_round(inner: Run, unknown: int, word: int, bits: int, radius: int) -> None:
    """Empty a rectangle that holds every hex within `radius` steps of some bits."""
    strips, hexes = inner.strips, plane(inner, unknown)
    strip, y = divmod(word, strips.length)
    left, right = strip * strips.core + lowest_bit(bits) - radius, strip * strips.core + highest_bit(bits) + radius
    for other in range(max((left - 64) // strips.core + 1, 0), min(right // strips.core + 1, strips.count)):
        across = bits_below(right + 1 - other * strips.core) & ~bits_below(left - other * strips.core)
        first = other * strips.length
        for at in range(first + max(y - radius, 0), first + min(y + radius + 1, strips.length)):
            if hexes[at] & across & strips.owned[at]:
                commit(inner, unknown, at, hexes[at] & across & strips.owned[at])


@kernel
def _doubt(circle: Circle, inner: Run, first: int, last: int) -> bool:
    """Empty the unknowns round the losses in this part of the log. Returns False if that is too much."""
    strips = inner.strips
    for index in range(len(circle.unknowns)):
        logged = inner.logged
        for number in range(len(circle.watches)):
            watch = circle.watches[number]
            for at in range(first, last, 2):
                word = inner.log[at] - watch.plane * strips.size
                if 0 <= word < strips.size:
                    lost = inner.log[at + 1] & ~(plane(inner, watch.plane)[word] ^ watch.inverted) & strips.owned[word]
                    lost &= plane(inner, watch.within)[word] ^ watch.outside
                    if lost and (watch.radius == ANY_DISTANCE or inner.logged > circle.patience):
                        return False
                    if lost:
                        _empty_round(inner, circle.unknowns[index], word, lost, watch.radius)
        publish(inner, circle.unknowns[index], logged)
    return inner.logged <= circle.patience


@inline
def _copy_changes(circle: Circle, inner: Run, run: Run) -> bool:
    inner.logged = 0
    inner.change += 1
    for index in range(len(circle.inputs)):
        (first, last), logged = entries_of(run, circle.inputs[index]), inner.logged
        if logged + last - first > circle.patience:
            return False
        for at in range(first, last, 2):
            note(inner, run.log[at], run.log[at + 1])
        publish(inner, circle.inputs[index], logged)
    return True


@inline
def _settle(circle: Circle, inner: Run) -> bool:
    """Returns False if it runs out of patience."""
    seen = 0
    while seen < inner.logged:
        last = inner.logged
        if not _doubt(circle, inner, seen, last):
            return False
        propagate(inner)
        inner.change += 1
        seen = last
    seen = 0
    while seen < inner.logged:
        if inner.logged > circle.patience:
            return False
        last = inner.logged
        _feed(circle, inner, seen, last)
        propagate(inner)
        seen = last
    return True


@inline
def _hand_over(circle: Circle, inner: Run, run: Run, first: int) -> None:
    """Log in the outer run what the inner log comes to, with each word once and each plane's together."""
    size, log = run.strips.size, inner.log
    flips = rest(run.spare, -circle.first_plane * size)  # indexed as memory is
    for at in range(first, inner.logged, 2):
        flips[log[at]] = 0
    for at in range(first, inner.logged, 2):
        flips[log[at]] ^= log[at + 1]
    for number in range(circle.first_plane, circle.last_plane):
        logged = run.logged
        for at in range(first, inner.logged, 2):
            if 0 <= log[at] - number * size < size and flips[log[at]]:
                note(run, log[at], flips[log[at]])
                flips[log[at]] = 0
        publish(run, number, logged)


@linked
def repair(circle: Circle, inner: Run, run: Run) -> int:
    fits = _copy_changes(circle, inner, run)
    copied = inner.logged
    if fits and _settle(circle, inner):
        _hand_over(circle, inner, run, copied)
        return 1
    undo(inner, copied)
    for word in range(len(inner.pending)):
        inner.pending[word] = 0
    return 0
