"""A circle's repair in a search.

A loss cannot simply be passed round, since two relays that are cut off would go on supplying each other. So the repair
first *doubts* the unknowns, by emptying them as far round each loss as it could be felt. That may bring further
losses. What is left owes nothing to any of them, and the circle grows again from there.
"""

from fastsupply.kernels.changes import commit, entries_of, invert, note, propagate, publish, undo
from fastsupply.kernels.circles import FixedPoint, feed
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import set_bit, x_and_y
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I32, I64, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import bits_below, highest_bit, lowest_bit

ANY_DISTANCE = -1


class LossWatch(Struct):
    """A plane whose losses may leave some hexes of an unknown without support."""

    plane: int
    inverted: int  # -1 if it is a hex gained that counts as a loss, and otherwise 0
    radius: int  # the most steps from a loss to an unknown that feels it, or ANY_DISTANCE
    # A loss counts only in the hexes of this plane, or outside them if `outside` is -1.
    within: int
    outside: int


class Doubts(Struct):
    inner: Run
    inputs: I32
    first_plane: int
    last_plane: int
    watches: list[LossWatch]
    labelled: I64  # [n, 2]: a stage of the inner run, and the word of memory that says whether its labels are fresh
    patience: int  # the most words that a repair may log before a full evaluation is cheaper


@kernel
def _empty_round(inner: Run, unknown: int, word: int, bits: int, radius: int) -> None:
    """Empty a rectangle that holds every hex within `radius` steps of some bits, and its copies if the map wraps."""
    strips = inner.strips
    left, y = x_and_y(strips, 64 * word + lowest_bit(bits))
    right = left + highest_bit(bits) - lowest_bit(bits)
    for turn in range(-1, 2) if strips.ghosts else range(0, 1):
        across, down = (0, turn * strips.columns) if strips.transposed else (turn * strips.columns, 0)
        _empty_box(inner, unknown, left + across - radius, right + across + radius, y + down, radius)


@inline
def _empty_box(inner: Run, unknown: int, left: int, right: int, y: int, radius: int) -> None:
    strips, hexes = inner.strips, plane(inner, unknown)
    for other in range(max((left - 64) // strips.core + 1, 0), min(right // strips.core + 1, strips.count)):
        across = bits_below(right + 1 - other * strips.core) & ~bits_below(left - other * strips.core)
        first = other * strips.length
        for at in range(first + max(y - radius, 0), first + min(y + radius + 1, strips.length)):
            if hexes[at] & across & strips.owned[at]:
                commit(inner, unknown, at, hexes[at] & across & strips.owned[at])


@kernel
def _doubt(circle: FixedPoint, doubts: Doubts, first: int, last: int) -> bool:
    """Empty the unknowns round the losses in this part of the log. Returns False if that is too much."""
    inner, strips = doubts.inner, doubts.inner.strips
    for index in range(len(circle.unknowns)):
        logged = inner.logged
        for number in range(len(doubts.watches)):
            watch = doubts.watches[number]
            for at in range(first, last, 2):
                word = inner.log[at] - watch.plane * strips.size
                if 0 <= word < strips.size:
                    lost = inner.log[at + 1] & ~(plane(inner, watch.plane)[word] ^ watch.inverted)
                    if watch.radius != ANY_DISTANCE:  # or it may be a plane of links, in which every bit counts
                        lost &= strips.owned[word]
                    lost &= plane(inner, watch.within)[word] ^ watch.outside
                    if lost and (watch.radius == ANY_DISTANCE or inner.logged > doubts.patience):
                        return False
                    if lost:
                        _empty_round(inner, circle.unknowns[index], word, lost, watch.radius)
        publish(inner, circle.unknowns[index], logged)
    return inner.logged <= doubts.patience


@inline
def _copy_changes(doubts: Doubts, run: Run) -> bool:
    inner = doubts.inner
    inner.logged = 0
    inner.change += 1
    for index in range(len(doubts.inputs)):
        (first, last), logged = entries_of(run, doubts.inputs[index]), inner.logged
        if logged + last - first > doubts.patience:
            return False
        for at in range(first, last, 2):
            note(inner, run.log[at], run.log[at + 1])
        publish(inner, doubts.inputs[index], logged)
    return True


@inline
def _settle(circle: FixedPoint, doubts: Doubts) -> bool:
    """Empty the unknowns round every loss, then regrow them. Returns False if the log outgrows `patience`."""
    inner, seen = doubts.inner, 0
    while seen < inner.logged:
        last = inner.logged
        if not _doubt(circle, doubts, seen, last):
            return False
        propagate(inner)
        inner.change += 1
        seen = last
    seen = 0
    while seen < inner.logged:
        if inner.logged > doubts.patience:
            return False
        last = inner.logged
        feed(circle, inner, seen, last)
        propagate(inner)
        seen = last
    return True


@inline
def _hand_over(doubts: Doubts, run: Run, first: int) -> None:
    """Copy the net effect of the inner log to the outer log, with each word once and each plane's words together."""
    size, log, last = run.strips.size, doubts.inner.log, doubts.inner.logged
    flips = rest(run.spare, -doubts.first_plane * size)  # indexed as memory is
    for at in range(first, last, 2):
        if log[at] < doubts.last_plane * size:
            flips[log[at]] = 0
        else:  # a label
            note(run, log[at], log[at + 1])
    for at in range(first, last, 2):
        if log[at] < doubts.last_plane * size:
            flips[log[at]] ^= log[at + 1]
    for number in range(doubts.first_plane, doubts.last_plane):
        logged = run.logged
        for at in range(first, last, 2):
            if 0 <= log[at] - number * size < size and flips[log[at]]:
                note(run, log[at], flips[log[at]])
                flips[log[at]] = 0
        publish(run, number, logged)


@inline
def _give_up(doubts: Doubts, run: Run, copied: int) -> None:
    """Abandon the repair. The full evaluation that follows leaves all labels stale."""
    inner = doubts.inner
    undo(inner, copied)
    for word in range(len(inner.pending)):
        inner.pending[word] = 0
    for at in range(1, len(doubts.labelled), 2):
        if run.memory[doubts.labelled[at]]:
            invert(run, doubts.labelled[at], 1)
        else:
            run.stale_repairs += 1


@linked
def repair(circle: FixedPoint, doubts: Doubts, run: Run) -> int:
    inner, fits = doubts.inner, _copy_changes(doubts, run)
    copied, inner.refreshing, inner.stale_repairs = inner.logged, run.refreshing, 0
    if run.refreshing:  # and then nothing has changed
        for at in range(0, len(doubts.labelled), 2):
            set_bit(inner.pending, doubts.labelled[at])
        propagate(inner)
    elif not (fits and _settle(circle, doubts)):
        _give_up(doubts, run, copied)
        return 0
    run.stale_repairs += inner.stale_repairs
    _hand_over(doubts, run, copied)
    return 1
