"""One solve on several threads.

Each thread has its own run of tasks in every phase, so that its part of the map stays in its cache, and
afterwards takes what others have left. Nobody waits for a thread that has not begun, so the caller alone
can finish the job, and a late helper finds nothing to do.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from fastsupply.kernels.compiler import entry, inline
from fastsupply.kernels.run import PASS, Worker, share_of
from fastsupply.kernels.solve import FIRST_PASS, SolveJob, count_phases, run_task, tasks_in
from fastsupply.kernels.spans import I32, I64, U8, atomic, element_pointer

# The counters that the threads share, a cache line apart. There is one of tasks TAKEN for each phase and thread.
# DONE is the barrier: it counts 1 when the caller begins, and then every finished task of every phase.
LINE = 8
DONE, FAULTS, TAKEN = range(0, 3 * LINE, LINE)


def count_counters(job: SolveJob, threads: int) -> int:
    phases = FIRST_PASS + job.run.passes.size // PASS + 1  # as `count_phases`, since a kernel's `len` is numpy's `size`
    return TAKEN + LINE * phases * threads


_add = atomic("add")


@intrinsic
def _read(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(element_pointer(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.int64), generate


@inline
def _begins(counters: I64) -> bool:
    """Whether the calling thread starts its work within some milliseconds. It may have been interrupted."""
    for _ in range(20_000_000):
        if _read(counters, DONE):
            return True
    return False


@entry
def join_solve(
    worker: Worker,
    job: SolveJob,
    hexes: I64,
    slots: I32,
    kept: I64,
    supplied: U8,
    counters: I64,
    threads: int,
    thread: int,
) -> bool:
    """As `solve`. Thread 0 is the caller: it does each phase that cannot be split, and only its result counts."""
    earlier = 1  # what DONE must reach before this phase may start
    if thread == 0:
        _add(counters, DONE, 1)
    elif not _begins(counters):
        return False
    for phase in range(count_phases(job.run)):
        tasks = tasks_in(job, phase, threads)
        if thread == 0 or tasks > 1:
            while _read(counters, DONE) < earlier:
                pass
            done = 0
            for turn in range(threads):
                owner = (thread + turn) % threads
                first, last = share_of(tasks, owner, threads)
                while True:
                    task = first + _add(counters, TAKEN + LINE * (phase * threads + owner), 1)
                    if task >= last:
                        break
                    if not run_task(job, worker, hexes, slots, kept, supplied, phase, task, tasks):
                        _add(counters, FAULTS, 1)
                    done += 1
            _add(counters, DONE, done)
        earlier += tasks
    while thread == 0 and _read(counters, DONE) < earlier:
        pass
    return _read(counters, FAULTS) == 0
