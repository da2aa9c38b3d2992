"""One solve against the baselines, with the position changing between calls."""

import tracemalloc
from itertools import cycle

import numpy as np
import pytest

from bench.baselines import IgraphBaseline, NetworkxBaseline, QueueBaseline
from fastsupply import Hexside, Terrain
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.benchmark.rates import best_seconds

TABLE = "One position (against scipy)"


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        ("scipy baseline", ScipyBaseline),
        ("queue baseline", QueueBaseline),
        ("networkx", NetworkxBaseline),
        ("igraph", IgraphBaseline),
    ],
)
def test_baseline(report, work, row, kind):
    if kind in (NetworkxBaseline, IgraphBaseline) and work.grid.size > 1_000_000:
        pytest.skip("minutes of work, and gigabytes")
    baseline, positions = kind(work.solver.program), cycle(work.positions)
    for hexes in work.positions[:3]:
        assert np.array_equal(baseline.supplied(hexes), work.solver.solve(hexes).supplied)
    report.time(TABLE, row, work.name, lambda: baseline.supplied(next(positions)))


def test_solve(report, work):
    solver, positions = work.solver, cycle(work.positions)
    report.time(TABLE, "`solve(hexes).supplied`", work.name, lambda: solver.solve(next(positions)).supplied)


def test_solve_on_two_threads(report, work):
    solver, positions = work.scenario.solver(work.side, threads=2), cycle(work.positions)
    report.time(TABLE, "`solve`, two threads", work.name, lambda: solver.solve(next(positions)).supplied)


def test_the_other_side(report, work):
    side = next(side for side in work.scenario.sides if side != work.side)
    solver, positions = work.scenario.solver(side), cycle(work.positions)
    baseline = ScipyBaseline(solver.program)
    report.baseline("scipy, other side", work.name, best_seconds(lambda: baseline.supplied(next(positions))))
    assert np.array_equal(baseline.supplied(work.positions[0]), solver.solve(work.positions[0]).supplied)
    row = "`solve`, the other side (against its own baseline)"
    report.time(TABLE, row, work.name, lambda: solver.solve(next(positions)).supplied, against="scipy, other side")


def test_solve_and_unpack(report, work):
    positions = cycle(work.positions)

    def layers():
        supply = work.solver.solve(next(positions))
        return supply.rail, supply.road, supply.loc

    report.time(TABLE, "`solve`, three layers unpacked", work.name, layers)


def test_set_up(report, work):
    row = "`scenario.solver` (against queue)"
    report.time("Set-up", row, work.name, lambda: work.scenario.solver(work.side), against="queue baseline")


def test_peak_memory(note, work):
    """Kernels allocate nothing, so tracing numpy's allocations misses nothing."""
    tracemalloc.start()
    scenario = work.scenario.replace(map=work.scenario.map.replace(), units=work.scenario.units.replace())
    supply = scenario.solve(work.side)
    assert supply.rail.sum() <= supply.road.sum() <= supply.loc.sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note("Set-up", "peak bytes a hex: scenario, solver, layers", work.name, f"{peak / work.grid.size:.0f}")


def test_describe(note, work):
    hexmap, units = work.scenario.map, work.scenario.units
    shares = {
        "hexes with rail": (hexmap.hexsides & Hexside.RAIL.value).any(axis=2),
        "hexes with main road": (hexmap.hexsides & Hexside.MAIN_ROAD.value).any(axis=2),
        "marsh or swamp": hexmap.terrain & (Terrain.MARSH | Terrain.SWAMP).value != 0,
        "traced side's units in supply": work.solver.solve(units.hex).supplied[units.side == work.side],
    }
    note("Map", "rows, columns", work.name, f"{work.grid.rows}, {work.grid.columns}")
    note("Map", "units", work.name, f"{len(units):,}")
    for row, share in shares.items():
        assert share.size
        note("Map", row, work.name, f"{share.mean():.0%}")
