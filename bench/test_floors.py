"""How far each kernel is from what this machine could do at best."""

from collections import defaultdict
from itertools import cycle

import numba
import numpy as np
import pytest

from bench.shapes import shaped
from bench.workloads import SIZES, best_in_turns
from fastsupply import eastfront
from fastsupply.benchmark.rates import best_seconds, duration
from fastsupply.engine.planning.runs import Workspace
from fastsupply.kernels import dense
from fastsupply.kernels.compiler import call, entry
from fastsupply.kernels.planes import TILE
from fastsupply.kernels.run import Run, run_passes
from fastsupply.kernels.solve import solve
from fastsupply.kernels.spans import I64
from fastsupply.kernels.windows import PlaneLeg

TABLE = "One solve's kernels (and their floors)"
RULES_OF_KERNEL = {"formula": "relays", "net": "relays", "waves in windows": "relays", "flood": "any length"}


@numba.njit
def read(words, passes):
    total = 0
    for salt in range(passes):
        for index in range(len(words)):
            total += words[index] ^ salt
    return total


@entry
def fill_often(fill: int, leg: PlaneLeg, run: Run, window: I64, calls: int) -> None:
    for _ in range(calls):
        call(fill, (leg, run, window, 0, TILE))


@entry
def run_often(run: Run, first: int, last: int, calls: int) -> None:
    for _ in range(calls):
        run_passes(run, first, last, run.slots)


def reading_seconds(count):
    words, passes = np.ones(max(count, 1), np.int64), 1 + 2_000_000 // max(count, 1)
    return best_seconds(lambda: read(words, passes)) / passes


def vector_level_seconds():
    """One level of the dense loop on one vector, with everything in the first-level cache."""
    solver = eastfront.generate(TILE, 64).replace(weather="frost").solver("axis")
    space, stage = Workspace(solver._plan), solver._plan.stages[-1]
    fill, calls = dense.fill.address, 400
    seconds = best_seconds(lambda: fill_often(fill, stage.struct, space.run, space.worker.window, calls))
    return seconds / calls / stage.radius / (TILE // 4)


def solved_space(solver, hexes):
    space = Workspace(solver._plan)
    solve(space.job, hexes, space.slots, np.empty(0, np.int64), np.zeros(len(hexes), bool))
    return space


def seconds_of(space, stage):
    calls = 1 + 200_000 // space.run.strips.words
    return best_seconds(lambda: run_often(space.run, *space.pass_ranges[stage], calls)) / calls


def beside(seconds, floor):
    return f"{duration(seconds)} ({duration(floor)})"


def test_floors(note, work):
    """A memory floor is the time to read, once, the words of each plane and mask in which the stage sets a hex."""
    if work.name not in SIZES:
        pytest.skip("these rules name the generated maps' features")
    hexes, positions = work.positions[0], cycle(work.positions)
    space = solved_space(work.solver, hexes)
    last = space.plan.stages[-1]
    levels = np.count_nonzero(space.planes[last.output]) / 4 * sum(leg.limit for leg in work.solver.program.locs)
    row = "dense, East Front (instructions)"
    note(TABLE, row, work.name, beside(seconds_of(space, last), levels * vector_level_seconds()))

    space.run.passes, arrays = space.run.passes[:0], (space.slots, np.empty(0, np.int64), np.zeros(len(hexes), bool))
    units = best_in_turns({0: (lambda: solve(space.job, next(positions), *arrays), 1)}, 0.3)[0]
    note(
        TABLE,
        "placing and reading units, with the call (memory)",
        work.name,
        beside(units, reading_seconds(len(hexes))),
    )

    spaces = {
        name: solved_space(shaped(name, work.scenario).solver("axis"), hexes) for name in ("relays", "any length")
    }
    for kernel, shape in RULES_OF_KERNEL.items():
        space, total = spaces[shape], defaultdict(int)
        for stage in (stage for stage in space.plan.stages if stage.kernel == kernel):
            masks = 6 * len(stage.wiring.priced) if hasattr(stage, "wiring") else 1
            total["words"] += np.count_nonzero(space.planes[stage.output]) * (len(stage.inputs) + masks + 1)
            total["seconds"] += seconds_of(space, stage)
        note(TABLE, f"{kernel}, {shape} (memory)", work.name, beside(total["seconds"], reading_seconds(total["words"])))
