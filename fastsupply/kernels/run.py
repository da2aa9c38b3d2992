"""The memory in which a plan runs, and the tables that say what to call.

A plan is a list of *stages*, each of which fills some planes from earlier ones. A stage's full evaluation is one or
more *passes*, which threads can share:

    def a_pass(stage, private, run, worker, slots, task, shares) -> None

`stage` is shared by every run of the plan, and `private` belongs to this one. A stage may also have a *repair*, which
follows a few changes in its inputs (changes.py).
"""

from fastsupply.kernels.compiler import call, inline
from fastsupply.kernels.planes import Strips
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct, Variable

NOTHING = 0  # the number of a plane that is always empty
# The words that describe a pass or a repair. SPLIT is the number of tasks for each thread, or 0 for one in all.
KERNEL, STAGE, SPLIT, PASS = range(4)
FIRST_PASS, LAST_PASS, FIRST_PLANE, LAST_PLANE, REPAIR = range(SPLIT, SPLIT + 5)
# A run's news: the unit that has just moved or changed, the slot that it had, and the model of the trial units.
MOVED, ORIGIN, TRIAL_MODEL, NEWS = range(4)
TRIAL_UNITS = 32  # how many trial units a search has room for, after the scenario's units


class Stacks(Struct):
    """The units in each slot, as the chains of a hash table. A chain may hold units of other slots, and ends at -1."""

    first: I32  # a power of two long
    next: I32  # by unit


class Nothing(Struct):
    """The private memory of a stage that needs none, and how a run sees that of any other."""


class Worker(Struct):
    """The working memory of one thread."""

    unset = ("window",)

    window: I64
    # For rescue.py, each with room for the largest net.
    steps_left: I32  # zero between solves
    queue: I32  # a ring, a power of two long
    listed: I32


class Run(Struct):
    shared = ("strips", "passes", "repairs", "haloed", "readers")
    unset = ("log", "logged", "spare")

    strips: Strips
    memory: I64  # the planes, then whatever else a repair must be able to undo
    opposite: I64  # where negated planes are read: `memory` itself, unless this run is one of two bounds
    passes: I64
    pass_memory: list[Nothing]
    worker: Worker  # the calling thread's
    slots: I32  # by unit, for repairs
    model: I32  # by unit of the scenario (models.py); empty if none can change
    news: I32
    # The rest is for repairs.
    stacks: Stacks  # only a search keeps them
    repairs: I64  # by stage
    repair_memory: list[Nothing]
    haloed: U8  # by plane
    readers: I64  # by plane, a bit for each stage that reads it
    pending: I64  # a bit for each stage whose inputs have changed
    latest: I64  # by plane: the change in which it last changed, and its first and last entries in the log
    change: Variable  # counts the changes
    log: I64  # pairs of an index into `memory` and the bits that were inverted there
    logged: Variable
    spare: I64  # room for any one stage's planes
    dirty: I64  # a bit a word; zero between repairs
    # The two planes that hold the friendly units. While `count_only`, words with none may be left stale.
    friends: int
    other_friends: int
    count_only: Variable
    # For labels.py: how many repairs have found the labels stale, and whether to compute them afresh now.
    stale_repairs: Variable
    refreshing: Variable


@inline
def plane(run: Run, number: int) -> I64:
    return part(run.memory, number, run.strips.size)


@inline
def share_of(total: int, task: int, shares: int) -> tuple[int, int]:
    return (0, total) if shares == 1 else (total * task // shares, total * (task + 1) // shares)


@inline
def run_pass(run: Run, number: int, worker: Worker, slots: I32, task: int, shares: int) -> None:
    words = part(run.passes, number, PASS)
    call(words[KERNEL], (words[STAGE], run.pass_memory[number], run, worker, slots, task, shares))


@inline
def run_passes(run: Run, first: int, last: int, slots: I32) -> None:
    for number in range(first, last):
        run_pass(run, number, run.worker, slots, 0, 1)
