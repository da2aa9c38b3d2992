"""Steps that change with markers or units, kept in the packed form that a search on bit planes reads.

A *gate* is six planes: the hexes that may be entered by each side. The packed steps are those of some fixed ones that a
gate lets through. Few words differ from one position to the next, so only those are packed again.
"""

from fastsupply.kernels.changes import entries_of, entry_at, invert, note
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.neighbours import Terms, gather
from fastsupply.kernels.planes import set_bit
from fastsupply.kernels.run import Run, Worker, plane
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, any_bit, lanes_set, load, lowest_bit, store, without_lowest


class Gate(Struct):
    sides: I32
    seen: int  # the first of six planes that hold the sides as they were when last packed
    prices: I32  # the places, among the packed prices, of those that it governs


class GatedSteps(Struct):
    """Packed steps lie as [group of words, price, mask, word of the group]."""

    gates: list[Gate]
    terms: Terms
    group: int
    prices: int
    fixed: I64
    output: int


class Pending(Struct):
    vectors: I64  # a bit for each vector that must be packed again; zero between calls


@inline
def _mark(pending: Pending, run: Run, first: int, last: int) -> None:
    """For a change in words `first` to `last`."""
    for vector in range(max(first - 1, 0) // LANES, min(last + 1, run.strips.words - 1) // LANES + 1):
        set_bit(pending.vectors, vector)


@kernel
def _pack(steps: GatedSteps, gate: Gate, pending: Pending, run: Run, is_logged: bool) -> None:
    found, masks, output = run.worker.window, steps.terms.targets, steps.output * run.strips.size
    for index in range(len(pending.vectors)):
        while pending.vectors[index]:
            word = LANES * (64 * index + lowest_bit(pending.vectors[index]))
            pending.vectors[index] = without_lowest(pending.vectors[index])
            gather(steps.terms, run, run.memory, gate.sides, word, found)
            for price in range(len(gate.prices)):
                at = masks * (steps.prices * (word & -steps.group) + steps.group * gate.prices[price])
                at += word & (steps.group - 1)
                for mask in range(masks):
                    now = load(found, LANES * mask) & load(steps.fixed, at)
                    flips = now ^ load(run.memory, output + at)
                    store(run.memory, output + at, now)
                    lanes = lanes_set(flips) if is_logged else 0
                    store(found, LANES * masks, flips)
                    while lanes:
                        note(run, output + at + lowest_bit(lanes), found[LANES * masks + lowest_bit(lanes)])
                        lanes &= lanes - 1
                    at += steps.group


@linked
def evaluate(steps: GatedSteps, pending: Pending, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    for index in range(len(steps.gates)):
        gate = steps.gates[index]
        for side in range(6):
            now, seen = plane(run, gate.sides[side]), plane(run, gate.seen + side)
            for word in range(0, run.strips.words, LANES):
                if any_bit(load(now, word) ^ load(seen, word)):
                    store(seen, word, load(now, word))
                    _mark(pending, run, word, word + LANES - 1)
        _pack(steps, gate, pending, run, False)


@linked
def repair(steps: GatedSteps, pending: Pending, run: Run) -> int:
    """Nothing is published, since a leg watches the gates themselves."""
    for index in range(len(steps.gates)):
        gate = steps.gates[index]
        for side in range(6):
            now, seen = plane(run, gate.sides[side]), plane(run, gate.seen + side)
            first, last = entries_of(run, gate.sides[side])
            for at in range(first, last, 2):
                word = entry_at(run, gate.sides[side], at)[0]
                if now[word] != seen[word]:
                    invert(run, (gate.seen + side) * run.strips.size + word, now[word] ^ seen[word])
                    _mark(pending, run, word, word)
        _pack(steps, gate, pending, run, True)
    return 1
