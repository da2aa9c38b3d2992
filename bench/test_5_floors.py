"""How far each figure is from what this machine could do at best."""

import numba
import numpy as np

from fastsupply import eastfront
from fastsupply.benchmark.rates import best_seconds
from fastsupply.kernels import dense
from fastsupply.kernels.structs import aligned_zeros

TABLE = "Floors (and how many times as long the real call takes)"


@numba.njit
def read(words, passes):
    total = 0
    for salt in range(passes):
        for index in range(len(words)):
            total += words[index] ^ salt
    return total


def vector_level_seconds():
    """One level of the dense loop on one vector, with everything in the first-level cache."""
    plan = eastfront.generate(dense.TILE, 64).solver("axis")._plan
    reach, levels = aligned_zeros(plan.strips.size), 2000
    seconds = best_seconds(lambda: dense.extend(plan.strips, plan.dense[0], plan.passable, reach, levels))
    return seconds / levels / (plan.strips.words // 4)


def test_floors(report, note, work):
    plan = work.solver._plan
    solve = report.seconds("`solve(hexes).supplied`", work.name)
    reachable = work.solver.solve(work.scenario.units.hex).loc.sum()
    vectors = reachable / 256 * sum(leg.limit for leg in plan.dense) * vector_level_seconds()
    note(
        TABLE, "`solve`: the dense levels over the hexes reached, at first-level cache speed", work.name, vectors, solve
    )

    # A solve skips the tiles that supply never enters, so only the masks of the hexes reached count.
    masks = np.concatenate([plan.zoc, *(leg.stencil for leg in plan.dense)])
    words = np.concatenate([work.positions[0], masks[: len(masks) * reachable // work.scenario.map.terrain.size]])
    passes = 1 + 2_000_000 // len(words)
    memory = best_seconds(lambda: read(words, passes)) / passes
    note(TABLE, "`solve`: reading the position and the masks of the hexes reached", work.name, memory, solve)

    worlds = work.jittered(min(8192, max(6_200_000 // len(plan.role), 4)))
    reading = best_seconds(lambda: read(worlds.ravel(), 1)) / len(worlds)
    note(TABLE, "`solve_many`: reading a world", work.name, reading, report.seconds("`solve_many`", work.name))

    search, units = work.solver.search(), np.random.default_rng(1).integers(len(plan.role), size=20_000)
    hexes = work.scenario.units.hex[units]
    staying = best_seconds(lambda: search.evaluate(units, hexes)) / len(units)
    note(TABLE, "`evaluate`: a move that goes nowhere", work.name, staying, report.seconds("`evaluate`", work.name))
