"""Stages that feed themselves. They are evaluated once, and then repaired until nothing grows.

So a round costs what it adds, and a chain of a thousand relays is not a thousand solves.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, propagate, publish
from fastsupply.kernels.compiler import linked
from fastsupply.kernels.planes import clear_words
from fastsupply.kernels.run import PASS, Run, Worker, plane, run_passes
from fastsupply.kernels.spans import I32
from fastsupply.kernels.structs import Struct


class Circle(Struct):
    # Each unknown begins empty, and is then given what its value holds.
    unknowns: I32
    values: I32


@linked
def evaluate(circle: Circle, inner: Run, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    """`inner` shares the planes of `run`. Its rounds take turns with the two halves of its log."""
    strips, count, rounds = run.strips, len(circle.unknowns), 0
    for index in range(count):
        clear_words(plane(run, circle.unknowns[index]), 0, strips.words)
    run_passes(inner, 0, len(inner.passes) // PASS, slots)
    while True:
        start = inner.logged = (rounds & 1) * (len(inner.log) // 2)
        for index in range(count):
            unknown, value, logged = circle.unknowns[index], circle.values[index], inner.logged
            first, last = entries_of(inner, value) if rounds else (0, 2 * strips.words)
            for at in range(first, last, 2):
                word = entry_at(inner, value, at)[0] if rounds else at >> 1
                gained = plane(run, value)[word] & ~plane(run, unknown)[word] & strips.owned[word]
                if gained:
                    commit(inner, unknown, word, gained)
            # The other values' entries belong to the round before, and are still to be read.
            inner.change += 1
            publish(inner, unknown, logged)
            inner.change -= 1
        inner.change += 1
        if inner.logged == start:
            return
        propagate(inner)
        rounds += 1
