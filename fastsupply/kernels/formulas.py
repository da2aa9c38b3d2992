"""Hexes from hexes: and, or, not, one step, and any.

The planner cuts every formula into pieces of one shape, so that no loop here interprets anything:

    mask & (flip ^ (a | b | near & beside))

Each of the four operands may be negated, and `near` may first take one step. A zone of control is one such piece.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, publish
from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.planes import fetch_halos, step
from fastsupply.kernels.run import Nothing, Run, Worker, plane, share_of
from fastsupply.kernels.spans import I32, I64, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, lanes_set, load, lowest_bit, splat, store


class Formula(Struct):
    output: int
    mask: I64  # without halos
    tiles: I32  # pairs of a first and a last word, which cover the mask and its halos
    inputs: I32  # the planes that can change, with `near` first if it takes a step
    # Where each operand starts in memory.
    a: int
    b: int
    near: int
    beside: int
    # Each of these is 0 or -1.
    flip: int
    not_a: int
    not_b: int
    not_near: int
    not_beside: int
    itself: int  # whether the hexes of `near` count as well as those that its step enters
    stencil: I64  # empty if it takes no step


class Halos(Struct):
    plane: int
    tiles: I32


class AnyHex(Struct):
    input: int
    output: int
    everywhere: I64


@inline
def _operand(formula: Formula, run: Run, start: int, negated: int) -> I64:
    return rest(run.opposite if negated != formula.flip else run.memory, start)


@inline
def _value(formula: Formula, a: I64, b: I64, near: I64, beside: I64, word: int) -> Vector:
    here = load(near, word)
    if len(formula.stencil):
        before, after = load(near, word - LANES) if word else splat(0), load(near, word + LANES)
        if any_bit(before | here | after):
            here = here & formula.itself | step(formula.stencil, word, before, here, after)
    either = (load(a, word) ^ formula.not_a) | (load(b, word) ^ formula.not_b)
    both = (here ^ formula.not_near) & (load(beside, word) ^ formula.not_beside)
    return ((either | both) ^ formula.flip) & load(formula.mask, word)


@linked
def evaluate(formula: Formula, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    a, b = _operand(formula, run, formula.a, formula.not_a), _operand(formula, run, formula.b, formula.not_b)
    near = _operand(formula, run, formula.near, formula.not_near)
    beside = _operand(formula, run, formula.beside, formula.not_beside)
    output, tiles = plane(run, formula.output), formula.tiles
    first, last = share_of(len(tiles) // 2, task, shares)
    for at in range(2 * first, 2 * last, 2):
        for word in range(tiles[at], tiles[at + 1], LANES):
            store(output, word, _value(formula, a, b, near, beside, word))


@linked
def repair(formula: Formula, _: Nothing, run: Run) -> int:
    memory, found, logged = run.memory, run.worker.window, run.logged
    a, b = rest(memory, formula.a), rest(memory, formula.b)
    near, beside = rest(memory, formula.near), rest(memory, formula.beside)
    output, done = plane(run, formula.output), -1
    for index in range(len(formula.inputs)):
        number, radius = formula.inputs[index], int((index == 0) & (len(formula.stencil) > 0))
        first, last = entries_of(run, number)
        for at in range(first, last, 2):
            changed, bits = entry_at(run, number, at)
            if not (radius or bits & formula.mask[changed]):
                continue
            for word in range(max(changed - radius, 0) & -LANES, min(changed + radius + 1, run.strips.words), LANES):
                if word != done and any_bit(load(formula.mask, word)):
                    done = word
                    flips = _value(formula, a, b, near, beside, word) ^ load(output, word) & load(formula.mask, word)
                    lanes = lanes_set(flips)
                    store(found, 0, flips)
                    while lanes:
                        commit(run, formula.output, word + lowest_bit(lanes), found[lowest_bit(lanes)])
                        lanes &= lanes - 1
    publish(run, formula.output, logged)
    return 1


@linked
def fill_halos(halos: Halos, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    """Fill a plane's halos. A task reads words that others write, but only their owned bits, which do not change."""
    first, last = share_of(len(halos.tiles) // 2, task, shares)
    for at in range(2 * first, 2 * last, 2):
        fetch_halos(run.strips, plane(run, halos.plane), halos.tiles[at], halos.tiles[at + 1])


@inline
def _holds_any(stage: AnyHex, run: Run) -> bool:
    hexes = plane(run, stage.input)
    for word in range(0, run.strips.words, LANES):
        if any_bit(load(hexes, word) & load(stage.everywhere, word)):
            return True
    return False


@linked
def evaluate_any(stage: AnyHex, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    output, found = plane(run, stage.output), -int(_holds_any(stage, run))
    for word in range(0, run.strips.words, LANES):
        store(output, word, load(stage.everywhere, word) & found)


@linked
def repair_any(stage: AnyHex, _: Nothing, run: Run) -> int:
    """Succeed only if the answer has not changed. If the change adds a hex, the answer is known without a search."""
    word = 0
    while not stage.everywhere[word]:
        word += 1
    was, hexes = plane(run, stage.output)[word] != 0, plane(run, stage.input)
    first, last = entries_of(run, stage.input)
    for at in range(first, last, 2):
        word, bits = entry_at(run, stage.input, at)
        if bits & hexes[word] & stage.everywhere[word]:
            return int(was)
    return int(was == _holds_any(stage, run))
