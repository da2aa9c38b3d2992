"""The hexes whose six neighbours make a pattern (patterns.py), as where two zones of control form a bond."""

from fastsupply.kernels.changes import commit, entries_of, entry_at, publish
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.neighbours import Terms, gather
from fastsupply.kernels.patterns import FLANKING, OPPOSITE
from fastsupply.kernels.run import Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, lanes_set, load, lowest_bit, splat, store

_SPARE = 6 * LANES  # where a window is free, after the six neighbours


class Ring(Struct):
    terms: Terms
    input: I32  # one plane
    pattern: int
    numbers: I32  # by output
    output: int
    flip: int  # -1 for the hexes that do not make the pattern, or else 0
    mask: I64


@inline
def made_by(ring: Ring, around: I64, output: int) -> Vector:
    """`around` has a vector for each side, and room for seven more."""
    number = ring.numbers[output]
    if ring.pattern == FLANKING:
        return load(around, LANES * ((number + 5) % 6)) & load(around, LANES * ((number + 1) % 6))
    if ring.pattern == OPPOSITE:
        found = splat(0)
        for side in range(3):
            found |= load(around, LANES * side) & load(around, LANES * (side + 3))
        return found
    for count in range(number + 1):  # the hexes that have at least so many of the neighbours so far
        store(around, _SPARE + LANES * count, splat(-int(count == 0)))
    for side in range(6):
        for at in range(_SPARE + LANES * number, _SPARE, -LANES):
            store(around, at, load(around, at) | load(around, at - LANES) & load(around, LANES * side))
    return load(around, _SPARE + LANES * number)


@kernel
def _look_around(ring: Ring, run: Run, memory: I64, word: int, around: I64) -> bool:
    """Returns False, having read nothing, if no hex of the vector has a neighbour in the input."""
    at = ring.input[0] * run.strips.size + word
    if not any_bit(load(memory, at - 1) | load(memory, at + 1)):
        return False
    gather(ring.terms, run, memory, ring.input, word, around)
    return True


@linked
def evaluate(ring: Ring, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    memory = run.opposite if ring.flip else run.memory
    for word in range(0, run.strips.words, LANES):
        has_any, mask = _look_around(ring, run, memory, word, worker.window), load(ring.mask, word)
        for output in range(len(ring.numbers)):
            made = made_by(ring, worker.window, output) if has_any else splat(0)
            store(plane(run, ring.output + output), word, (made ^ ring.flip) & mask)


@linked
def repair(ring: Ring, _: Nothing, run: Run) -> int:
    """The log must have each output's entries together, so each vector's word and new values wait in `spare`."""
    around, size, waiting, done, count = run.worker.window, run.strips.size, run.spare, -1, 0
    first, last = entries_of(run, ring.input[0])
    stride = 1 + LANES * len(ring.numbers)
    if (last - first) * stride > len(ring.numbers) * size:
        return 0
    for at in range(first, last, 2):
        changed = entry_at(run, ring.input[0], at)[0]
        for word in range(max(changed - 1, 0) & -LANES, min(changed + 2, run.strips.words), LANES):
            if word != done:
                has_any, done, waiting[count] = _look_around(ring, run, run.memory, word, around), word, word
                for output in range(len(ring.numbers)):
                    made = made_by(ring, around, output) if has_any else splat(0)
                    store(waiting, count + 1 + LANES * output, made ^ ring.flip)
                count += stride
    for output in range(len(ring.numbers)):
        hexes, logged = plane(run, ring.output + output), run.logged
        for at in range(0, count, stride):
            word, now = waiting[at], at + 1 + LANES * output
            lanes = lanes_set((load(waiting, now) ^ load(hexes, word)) & load(ring.mask, word))
            while lanes:
                lane = lowest_bit(lanes)
                commit(
                    run,
                    ring.output + output,
                    word + lane,
                    (waiting[now + lane] ^ hexes[word + lane]) & ring.mask[word + lane],
                )
                lanes &= lanes - 1
        publish(run, ring.output + output, logged)
    return 1
