"""How far each figure is from what this machine could do at best."""

from itertools import cycle

import numpy as np

from fastsupply import eastfront
from fastsupply.benchmark.rates import median_seconds
from fastsupply.kernels import dense
from fastsupply.kernels.structs import aligned_zeros

TABLE = "Floors (and how many times as long the real call takes)"


def vector_level_seconds():
    """One level of the dense loop on one vector, with everything in the first-level cache."""
    plan = eastfront.generate(dense.TILE, 64).solver("axis")._plan
    reach, levels = aligned_zeros(plan.strips.size), 2000
    seconds = median_seconds(lambda: dense.extend(plan.strips, plan.dense[0], plan.passable, reach, levels))
    return seconds / levels / (plan.strips.words // 4)


def test_floors(report, note, work):
    plan, positions = work.solver._plan, cycle(work.positions)
    solve = report.seconds("`solve(hexes).supplied`", work.name)
    reachable = work.solver.solve(work.scenario.units.hex).loc.sum()
    vectors = reachable / 256 * sum(leg.limit for leg in plan.dense) * vector_level_seconds()
    note(
        TABLE, "`solve`: the dense levels over the hexes reached, at first-level cache speed", work.name, vectors, solve
    )

    # All that a solve must read once: the position, and the masks of the zones of control and of each dense leg.
    masks = [plan.zoc, *(leg.stencil for leg in plan.dense)]
    memory = median_seconds(lambda: [np.bitwise_or.reduce(words) for words in (next(positions), *masks)])
    note(TABLE, "`solve`: reading the position and the masks once", work.name, memory, solve)

    worlds = work.jittered(min(8192, max(6_200_000 // len(plan.role), 4)))
    reading = median_seconds(lambda: np.bitwise_or.reduce(worlds, axis=None)) / len(worlds)
    note(TABLE, "`solve_many`: reading a world", work.name, reading, report.seconds("`solve_many`", work.name))

    search, units = work.solver.search(), np.random.default_rng(1).integers(len(plan.role), size=20_000)
    hexes = work.scenario.units.hex[units]
    staying = median_seconds(lambda: search.evaluate(units, hexes)) / len(units)
    note(TABLE, "`evaluate`: a move that goes nowhere", work.name, staying, report.seconds("`evaluate`", work.name))
