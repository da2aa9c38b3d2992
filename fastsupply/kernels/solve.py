"""One whole solve: locate the units, mark their roles, run the plan's passes, and read the results.

Each of those *phases* is cut into tasks that threads can share.
"""

from fastsupply.kernels.compiler import entry, inline
from fastsupply.kernels.run import PASS, SPLIT, Run, Worker, plane, run_pass, share_of
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.units import UnitRoles, is_on_roll, locate_units, mark_role, read_units, seat_riders
from fastsupply.kernels.vectors import LANES, load, store

LOCATE, SEAT, MARK, FIRST_PASS = range(4)  # and after the passes, one phase that reads
TASKS_A_THREAD = 8


class SolveJob(Struct):
    """A run, with what goes into it and what comes out."""

    shared = ("roster", "kept")

    run: Run
    roster: UnitRoles
    kept: I32  # the planes that a result keeps


@inline
def count_phases(run: Run) -> int:
    return FIRST_PASS + len(run.passes) // PASS + 1


@inline
def tasks_in(job: SolveJob, phase: int, threads: int) -> int:
    if phase == SEAT or phase == MARK:
        return len(job.roster.roles) if phase == MARK else int(len(job.roster.riders) > 0)
    if threads == 1:
        return 1
    is_pass = FIRST_PASS <= phase < count_phases(job.run) - 1
    return max(threads * (job.run.passes[PASS * (phase - FIRST_PASS) + SPLIT] if is_pass else TASKS_A_THREAD), 1)


@inline
def keep_planes(job: SolveJob, kept: I64, task: int, shares: int) -> None:
    run, size = job.run, job.run.strips.size
    first, last = share_of(size // LANES, task, shares)
    for index in range(len(kept) // size):
        source, target = plane(run, job.kept[index]), part(kept, index, size)
        for word in range(LANES * first, LANES * last, LANES):
            store(target, word, load(source, word))


@inline
def _read(job: SolveJob, slots: I32, kept: I64, supplied: U8, task: int, shares: int) -> None:
    for index in range(len(job.roster.reads)):
        group = job.roster.reads[index]
        first, last = share_of(len(group.units), task, shares)
        if group.plane >= 0:
            read_units(group.units, slots, plane(job.run, group.plane), supplied, first, last)
        for at in range(first, last if group.plane < 0 else 0):
            supplied[group.units[at]] = is_on_roll(job.run, -group.plane, group.units[at])
    keep_planes(job, kept, task, shares)


@inline
def run_task(
    job: SolveJob, worker: Worker, hexes: I64, slots: I32, kept: I64, supplied: U8, phase: int, task: int, shares: int
) -> bool:
    """Returns False if it found a hex out of range. Later tasks are safe to run all the same."""
    run = job.run
    if phase == LOCATE:
        first, last = share_of(len(hexes), task, shares)
        return locate_units(run.strips, hexes, slots, first, last)
    if phase == SEAT:
        seat_riders(job.roster, slots, run.strips.nowhere)
    elif phase == MARK:
        mark_role(job.roster.roles[task], run, slots)
    elif phase < count_phases(run) - 1:
        run_pass(run, phase - FIRST_PASS, worker, slots, task, shares)
    else:
        _read(job, slots, kept, supplied, task, shares)
    return True


@entry
def solve(job: SolveJob, hexes: I64, slots: I32, kept: I64, supplied: U8) -> bool:
    """Fill `slots`, `kept` unless it is empty, and `supplied`, which comes zeroed.

    With no `hexes`, `slots` is taken as it stands. Returns False if a hex is out of range.
    """
    for phase in range(count_phases(job.run)):
        for task in range(tasks_in(job, phase, 1)):
            if not run_task(job, job.run.worker, hexes, slots, kept, supplied, phase, task, 1):
                return False
    return True
