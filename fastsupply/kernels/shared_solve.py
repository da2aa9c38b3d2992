"""One solve on several threads.

Each thread takes the next task, and waits only for the tasks of earlier phases. Nobody waits for a
thread that has not begun, so the caller alone can finish the job, and a late helper finds nothing to do.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from fastsupply.kernels.compiler import entry
from fastsupply.kernels.nets import Worker
from fastsupply.kernels.solve import Plan, Scratch, phase_at, run_task, stages_of, tasks_in
from fastsupply.kernels.spans import I32, I64, U8, element_pointer

# The counters that the threads share, a cache line apart.
TAKEN, DONE, FAULTS, COUNTERS = 0, 8, 16, 17


@intrinsic
def _add(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to a counter atomically, and return what it held."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = element_pointer(context, builder, signature, arguments)
        return builder.atomic_rmw("add", pointer, arguments[2], "acq_rel")

    return types.int64(counters, types.int64, types.int64), generate


@intrinsic
def _read(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(element_pointer(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.int64), generate


@entry
def join_solve(
    worker: Worker,
    plan: Plan,
    scratch: Scratch,
    hexes: I64,
    slots: I32,
    layers: I64,
    supplied: U8,
    counters: I64,
    shares: int,
    is_caller: int,
) -> bool:
    """As `solve`, with each phase cut into `shares`. Only the caller waits for the end, so only its result counts."""
    task, earlier = _add(counters, TAKEN, 1), 0
    for stage in range(stages_of(plan)):
        tasks = tasks_in(phase_at(plan, stage)[0], shares)
        while task < earlier + tasks:
            while _read(counters, DONE) < earlier:
                pass
            if not run_task(plan, scratch, worker, hexes, slots, layers, supplied, stage, task - earlier, shares):
                _add(counters, FAULTS, 1)
            _add(counters, DONE, 1)
            task = _add(counters, TAKEN, 1)
        earlier += tasks
    while is_caller and _read(counters, DONE) < earlier:
        pass
    return _read(counters, FAULTS) == 0
