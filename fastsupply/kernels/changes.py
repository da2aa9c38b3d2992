"""Pass a few changes down a plan, and log them so that they can be undone.

A stage `publish`es each plane that it has changed, which wakes the stages that read it. They find what changed in
the log itself. A repair is

    def a_repair(stage, private, run) -> bool

and returns False, having changed nothing, if the stage must be evaluated in full. So must a stage that has no repair.
"""

from fastsupply.kernels.compiler import call, inline, kernel
from fastsupply.kernels.planes import Strips
from fastsupply.kernels.run import (
    FIRST_PASS,
    FIRST_PLANE,
    KERNEL,
    LAST_PASS,
    LAST_PLANE,
    REPAIR,
    STAGE,
    Run,
    plane,
    run_passes,
)
from fastsupply.kernels.spans import I64, part
from fastsupply.kernels.vectors import LANES, any_bit, load, lowest_bit, shift_down, store, without_lowest


@inline
def note(run: Run, index: int, bits: int) -> None:
    """Log that these bits of `memory[index]` have been inverted."""
    logged = run.logged
    run.log[logged], run.log[logged + 1] = index, bits
    run.logged = logged + 2


@inline
def invert(run: Run, index: int, bits: int) -> None:
    run.memory[index] ^= bits
    note(run, index, bits)


@inline
def twins_of(strips: Strips, word: int, bits: int) -> tuple[int, int]:
    """Where these bits of a word lie in the halo of the strip before, and in that of the strip after."""
    before = bits << strips.core if word >= strips.length else 0
    return before, shift_down(bits, strips.core) if word < (strips.count - 1) * strips.length else 0


@inline
def commit(run: Run, number: int, word: int, bits: int) -> None:
    """Invert some owned bits of a plane, and keep its halos in step."""
    strips, memory = run.strips, run.memory
    index = number * strips.size + word
    invert(run, index, bits)
    if run.haloed[number]:
        before, after = twins_of(strips, word, bits)
        if before:
            twin = index - strips.length
            invert(run, twin, before & (memory[twin] ^ memory[index] << strips.core))
        if after:
            twin = index + strips.length
            invert(run, twin, after & (memory[twin] ^ shift_down(memory[index], strips.core)))


@inline
def announce(run: Run, number: int, first: int) -> None:
    """Wake a plane's readers, and tell them that the log's entries from `first` on are that plane's."""
    latest, pending = run.latest, run.pending
    latest[3 * number], latest[3 * number + 1], latest[3 * number + 2] = run.change, first, run.logged
    pending[0] |= run.readers[number * len(pending)]
    for word in range(1, len(pending)):
        pending[word] |= run.readers[number * len(pending) + word]


@inline
def publish(run: Run, number: int, first: int) -> None:
    if run.logged > first:
        announce(run, number, first)


@inline
def entries_of(run: Run, number: int) -> tuple[int, int]:
    """Where a plane's part of the present change starts and ends in the log."""
    latest = run.latest
    return (latest[3 * number + 1], latest[3 * number + 2]) if latest[3 * number] == run.change else (0, 0)


@inline
def has_changed(run: Run, number: int) -> bool:
    return run.latest[3 * number] == run.change


@inline
def entry_at(run: Run, number: int, at: int) -> tuple[int, int]:
    """The word of a plane that an entry names, and the bits that changed, which may lie in a halo."""
    return run.log[at] - number * run.strips.size, run.log[at + 1]


@inline
def bits_that_matter(run: Run, reach: I64, now: int, word: int, bits: int) -> int:
    """Of some bits, not in a halo, that changed in a leg's way: a hex that closed matters only if it was reached, and one that
    opened only if it or a neighbour was."""
    # The reach may have no halos, and has no ghosts, so count them as reached.
    above, owned = max(word - 1, 0), run.strips.owned
    nearby = reach[above] | reach[word] | reach[word + 1] | ~owned[word]
    if run.strips.ghosts:
        nearby |= ~(owned[above] & owned[word + 1])
    return bits & (reach[word] | ~owned[word] | now & (nearby << 1 | nearby | shift_down(nearby, 1)))


@kernel
def way_has_changed(run: Run, number: int, reach: I64) -> bool:
    """Whether one of the planes that open a leg's way has changed where that matters."""
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        if bits_that_matter(run, reach, plane(run, number)[word], word, bits & run.strips.owned[word]):
            return True
    return False


@kernel
def has_lost(run: Run, number: int) -> bool:
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        if bits & ~plane(run, number)[word]:
            return True
    return False


@kernel
def _evaluate_again(run: Run, stage: int) -> None:
    words, size = part(run.repairs, stage, REPAIR), run.strips.size
    for number in range(words[FIRST_PLANE], words[LAST_PLANE]):
        now, was = plane(run, number), part(run.spare, number - words[FIRST_PLANE], size)
        for word in range(0, size, LANES):
            store(was, word, load(now, word))
    run_passes(run, words[FIRST_PASS], words[LAST_PASS], run.slots)
    for number in range(words[FIRST_PLANE], words[LAST_PLANE]):
        now, was, first = plane(run, number), part(run.spare, number - words[FIRST_PLANE], size), run.logged
        for word in range(0, size, LANES):
            if any_bit(load(was, word) ^ load(now, word)):
                for at in range(word, word + LANES):
                    if was[at] != now[at]:
                        note(run, number * size + at, was[at] ^ now[at])
        publish(run, number, first)


@inline
def repair_stage(run: Run, stage: int) -> None:
    words = part(run.repairs, stage, REPAIR)
    if not (words[KERNEL] and call(words[KERNEL], (words[STAGE], run.repair_memory[stage], run))):
        _evaluate_again(run, stage)


@inline
def propagate(run: Run) -> None:
    """Repair each stage that has been woken, in order."""
    pending = run.pending
    for word in range(len(pending)):
        while pending[word]:
            stage = 64 * word + lowest_bit(pending[word])
            pending[word] = without_lowest(pending[word])
            repair_stage(run, stage)


@inline
def undo(run: Run, logged: int) -> None:
    log, memory = run.log, run.memory
    for at in range(logged, run.logged, 2):
        memory[log[at]] ^= log[at + 1]
    run.logged = logged
