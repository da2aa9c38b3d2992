"""How far each figure is from what this machine could do at best."""

import numba
import numpy as np

from fastsupply import eastfront
from fastsupply.benchmark.rates import best_seconds
from fastsupply.engine.planning.runs import Workspace
from fastsupply.kernels import dense
from fastsupply.kernels.compiler import call, entry
from fastsupply.kernels.planes import TILE
from fastsupply.kernels.run import Run
from fastsupply.kernels.spans import I64
from fastsupply.kernels.windows import PlaneLeg

TABLE = "Floors (and how many times as long the real call takes)"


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


def vector_level_seconds():
    """One level of the dense loop on one vector, with everything in the first-level cache."""
    solver = eastfront.generate(TILE, 64).replace(weather="frost").solver("axis")
    space, stage = Workspace(solver._plan), solver._plan.stages[-1]
    fill, calls = dense.fill.address, 400
    seconds = best_seconds(lambda: fill_often(fill, stage.struct, space.run, space.worker.window, calls))
    return seconds / calls / stage.radius / (TILE // 4)


def test_floors(report, note, work):
    program, stages = work.solver.program, work.solver._plan.stages
    solve = report.seconds("`solve(hexes).supplied`", work.name)
    reachable = work.solver.solve(work.scenario.units.hex).loc.sum()
    vectors = reachable / 256 * sum(leg.limit for leg in program.locs) * vector_level_seconds()
    note(
        TABLE, "`solve`: the dense levels over the hexes reached, at first-level cache speed", work.name, vectors, solve
    )

    # A solve skips the tiles that supply never enters, so only the masks of the hexes reached count.
    masks = np.concatenate([stages[0].struct.stencil, *(stencil.masks for stencil in stages[-1].stencils)])
    words = np.concatenate([work.positions[0], masks[: len(masks) * reachable // work.scenario.map.terrain.size]])
    passes = 1 + 2_000_000 // len(words)
    memory = best_seconds(lambda: read(words, passes)) / passes
    note(TABLE, "`solve`: reading the position and the masks of the hexes reached", work.name, memory, solve)

    worlds = work.jittered(min(8192, max(6_200_000 // len(program.friendly), 4)))
    reading = best_seconds(lambda: read(worlds.ravel(), 1)) / len(worlds)
    note(TABLE, "`solve_many`: reading a world", work.name, reading, report.seconds("`solve_many`", work.name))

    search, units = work.solver.search(), np.random.default_rng(1).integers(len(program.friendly), size=20_000)
    hexes = work.scenario.units.hex[units]
    staying = best_seconds(lambda: search.evaluate(units, hexes)) / len(units)
    note(TABLE, "`evaluate`: a move that goes nowhere", work.name, staying, report.seconds("`evaluate`", work.name))
