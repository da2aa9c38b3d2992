"""Steps that change with markers or units, kept in the packed form that a search on bit planes reads.

A *gate* is six planes: the hexes that may be entered by each side. The packed steps are those of some fixed ones that a
gate lets through. Few words differ from one position to the next, so only those are packed again.

Hexes fall in two classes, by the parity of their line. A *term* moves the words of one side's plane by one step, for one
class, and two terms make one of the packed masks.
"""

from fastsupply.kernels.changes import entries_of, entry_at, note
from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.run import Nothing, Run, Worker
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, lanes_set, load, lowest_bit, shift_down, store

# A term is the plane of SIDE, read DOWN words on and shifted LEFT and RIGHT, where the plane at CHOSEN is set.
SIDE, DOWN, LEFT, RIGHT, CHOSEN, TERM = range(6)


class Terms(Struct):
    rows: I64  # [mask, 2, TERM]
    of_side: I32  # [side, class]: its term
    chosen: I64  # planes
    masks: int


class Gate(Struct):
    sides: I32  # none is the first plane in memory
    seen: int  # the first of the planes that hold each mask as it was when last packed
    prices: I32  # the places, among the packed prices, of those that it governs


class GatedSteps(Struct):
    """Packed steps lie as [group of words, price, mask, word of the group]."""

    gates: list[Gate]
    terms: Terms
    group: int
    prices: int
    fixed: I64
    output: int
    tiles: I32  # where the leg could read them


@inline
def _term(steps: GatedSteps, gate: Gate, run: Run, index: int) -> tuple[int, int, int, int]:
    term = part(steps.terms.rows, index, TERM)
    return gate.sides[term[SIDE]] * run.strips.size + term[DOWN], term[LEFT], term[RIGHT], term[CHOSEN]


@inline
def _moved(steps: GatedSteps, run: Run, term: tuple[int, int, int, int], word: int) -> Vector:
    return load(run.memory, term[0] + word) << term[1] >> term[2] & load(steps.terms.chosen, term[3] + word)


@inline
def _write(run: Run, at: int, now: Vector, is_logged: bool) -> None:
    if is_logged:
        flips, spare = now ^ load(run.memory, at), run.worker.window
        lanes = lanes_set(flips)
        store(spare, 0, flips)
        while lanes:
            note(run, at + lowest_bit(lanes), spare[lowest_bit(lanes)])
            lanes &= lanes - 1
    store(run.memory, at, now)


@inline
def _pack(steps: GatedSteps, gate: Gate, run: Run, mask: int, first: int, last: int, is_logged: bool) -> None:
    one, other = _term(steps, gate, run, 2 * mask), _term(steps, gate, run, 2 * mask + 1)
    seen, output = (gate.seen + mask) * run.strips.size, steps.output * run.strips.size
    stride = steps.terms.masks * steps.group
    for word in range(first, last, LANES):
        now = _moved(steps, run, one, word) | _moved(steps, run, other, word)
        if any_bit(now ^ load(run.memory, seen + word)):
            _write(run, seen + word, now, is_logged)
            group = steps.terms.masks * steps.prices * (word & -steps.group) + (word & (steps.group - 1))
            for price in range(len(gate.prices)):
                at = group + stride * gate.prices[price] + steps.group * mask
                _write(run, output + at, now & load(steps.fixed, at), is_logged)


@linked
def evaluate(steps: GatedSteps, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    for index in range(len(steps.gates)):
        for mask in range(steps.terms.masks):
            for at in range(0, len(steps.tiles), 2):
                _pack(steps, steps.gates[index], run, mask, steps.tiles[at], steps.tiles[at + 1], False)


@linked
def repair(steps: GatedSteps, _: Nothing, run: Run) -> int:
    """Nothing is published, since a leg watches the gates themselves."""
    for index in range(len(steps.gates)):
        gate = steps.gates[index]
        for side in range(6):
            first, last = entries_of(run, gate.sides[side])
            for at in range(first, last, 2):
                changed, bits = entry_at(run, gate.sides[side], at)
                for number in (steps.terms.of_side[2 * side], steps.terms.of_side[2 * side + 1]):
                    term = part(steps.terms.rows, number, TERM)
                    word, moved = changed - term[DOWN], shift_down(bits << term[LEFT], term[RIGHT])
                    if 0 <= word < run.strips.words and moved & steps.terms.chosen[term[CHOSEN] + word]:
                        _pack(steps, gate, run, number >> 1, word & -LANES, word + 1, True)
    return 1
