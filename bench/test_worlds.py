"""Batches and what-ifs, per world."""

import tracemalloc

import numpy as np
import pytest

from fastsupply import whatif
from fastsupply.whatif import Event, WhatIf

TABLE = "One world (against scipy)"


@pytest.mark.parametrize("threads", [1, 2])
def test_solve_many(report, work, threads):
    positions = work.jittered(min(8192, max(6_200_000 // len(work.scenario.units), 4)))
    solver = work.scenario.solver(work.side, threads=threads)
    assert np.array_equal(solver.solve_many(positions)[-1], solver.solve(positions[-1]).supplied)
    row = "`solve_many`" + ", two threads" * (threads > 1)
    report.time(TABLE, row, work.name, lambda: solver.solve_many(positions), per=len(positions))


def with_events(work, moving):
    """Two weathers, partisans on every railway, and `moving` units that each move up to one hex."""
    if work.grid.size > 1_000_000:
        pytest.skip("minutes of work")
    ids = np.array(work.scenario.units.id)[work.scenario.units.hex >= 0][:moving].tolist()
    events = [Event("cut-rail", rate=0.005), *(Event("move", unit=name, within=1) for name in ids)]
    return work.scenario.replace(what_if=WhatIf(weather={"dry": 0.6, "mud": 0.4}, events=events))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("moving", [20, None])
def test_what_if(report, note, work, moving, threads):
    scenario, worlds = with_events(work, moving), 1_000_000 if work.grid.size < 10_000 else 40_000
    row = f"what-if, {'all' if moving is None else moving} units moving" + ", two threads" * (threads > 1)
    report.time(
        TABLE, row, work.name, lambda: whatif.run(scenario, work.side, worlds=worlds, threads=threads), per=worlds
    )
    note("Worlds a second", row, work.name, f"{round(worlds / report.benchmark.stats.stats.min, -3):,.0f}")


def test_what_if_turns(report, work):
    scenario, worlds = with_events(work, 20), 200_000 if work.grid.size < 10_000 else 8_000
    row = "what-if, 20 units moving, a turn of five"
    report.time(TABLE, row, work.name, lambda: whatif.run(scenario, work.side, worlds=worlds, turns=5), per=5 * worlds)


def test_what_if_memory(note, work):
    if work.grid.size > 10_000:
        pytest.skip("minutes of work")
    scenario = with_events(work, 20)
    whatif.run(scenario, work.side, worlds=1)
    peaks = []
    for worlds in (10_000, 10_000_000):
        tracemalloc.start()
        whatif.run(scenario, work.side, worlds=worlds)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        note("Peak memory of a what-if", f"{worlds:,} worlds", work.name, f"{peaks[-1] / 2**20:.1f} MB")
    assert peaks[1] < peaks[0] + 2**21
