"""The hexes whose six neighbours make a pattern (patterns.py), as where two zones of control form a bond."""

from fastsupply.kernels.changes import commit, entries_of, entry_at, publish
from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.patterns import FLANKING, OPPOSITE
from fastsupply.kernels.run import Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, lanes_set, load, lowest_bit, splat, store

_SPARE = 6 * LANES  # where a window is free, after the six neighbours


class Compass(Struct):
    """Where the neighbours of a vector's hexes lie in a plane."""

    by_bit: int  # the lines that zigzag run along y
    sides: I32  # the side of each neighbour, in the order in which `_look_around` finds them
    # Planes: the hexes whose line is shifted onward, and the words that have one before and after them in their strip.
    shifted: I64
    has_before: I64
    has_after: I64


class Ring(Struct):
    compass: Compass
    input: int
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
        return load(around, LANES * (number - 1 if number else 5)) & load(around, LANES * (number + 1) * (number < 5))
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


@inline
def _look_around(ring: Ring, run: Run, memory: I64, word: int, around: I64) -> bool:
    """Returns False, having written nothing, if no hex of the vector has a neighbour in the input."""
    at, compass = ring.input * run.strips.size + word, ring.compass
    before, after = load(memory, at - 1), load(memory, at + 1)
    if not any_bit(before | after):
        return False
    here, shifted, sides = load(memory, at), load(compass.shifted, word), compass.sides
    before, after = before & load(compass.has_before, word), after & load(compass.has_after, word)
    if compass.by_bit:  # the lines on each side of a hex are shifted just if its own is not
        upper, lower = here & ~shifted | before & shifted, after & ~shifted | here & shifted
        found = before, after, upper << 1, upper >> 1, lower << 1, lower >> 1
    else:
        upper, lower = before & shifted | before << 1 & ~shifted, after & shifted | after << 1 & ~shifted
        further = before >> 1 & shifted | before & ~shifted, after >> 1 & shifted | after & ~shifted
        found = here << 1, here >> 1, upper, further[0], lower, further[1]
    store(around, LANES * sides[0], found[0])
    store(around, LANES * sides[1], found[1])
    store(around, LANES * sides[2], found[2])
    store(around, LANES * sides[3], found[3])
    store(around, LANES * sides[4], found[4])
    store(around, LANES * sides[5], found[5])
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
    first, last = entries_of(run, ring.input)
    stride = 1 + LANES * len(ring.numbers)
    if (last - first) * stride > len(ring.numbers) * size:
        return 0
    for at in range(first, last, 2):
        changed = entry_at(run, ring.input, at)[0]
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
