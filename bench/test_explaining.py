"""How long it takes to explain a unit that is cut off, and to write a page with a thousand of them."""

import statistics
import time

import numpy as np
import pytest

import fastsupply as fs
from bench.shapes import SHAPES, shaped
from bench.workloads import SEED, SIZES, Workload, best_in_turns
from fastsupply import eastfront
from fastsupply.benchmark.baseline import ScipyBaseline

UNITS, CUT_OFF = 40, 1000


@pytest.mark.parametrize("shape", SHAPES)
def test_one_unit(note, work, shape):
    """The goal is one scipy solve. Each unit is the first that a new result explains, so no work is shared."""
    if work.name not in SIZES:
        pytest.skip("these rules name the generated maps' features")
    work = Workload(work.name, shaped(shape, work.scenario))
    solver, position, baseline = work.solver, work.scenario.units.hex, ScipyBaseline(work.solver.program)
    cut_off = np.flatnonzero(solver.program.friendly & ~solver.solve(position).supplied)
    units = np.random.default_rng(SEED).permutation(cut_off)[:UNITS].tolist()
    solver.solve(position).explain(units[0])
    calls = {unit: (lambda unit=unit: solver.solve(position).explain(unit), 1) for unit in units}
    times = best_in_turns(calls | {"scipy": (lambda: baseline.supplied(position), 1)})
    scipy, table = times.pop("scipy"), "Explaining a unit that is cut off (against scipy)"
    note(table, f"{shape}: median", work.name, statistics.median(times.values()), scipy)
    note(table, f"{shape}: slowest of {len(units)}", work.name, max(times.values()), scipy)


def with_cut_off_units(scenario, count):
    """It has so many more Axis units, at random among the free hexes that are out of supply."""
    free = ~scenario.solve("axis").reach & ~scenario.map.hexes_with(fs.Terrain.WATER)
    free.flat[scenario.units.hex] = False
    hexes = np.random.default_rng(SEED).choice(np.flatnonzero(free), count, replace=False)
    return scenario.added(["axis"] * count, hexes, combat=[False] * count)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_page(note, tmp_path, shape):
    """The goal is 4 s. The time includes preparing the map, the solve, and an explanation for each of a side's units."""
    scenario = with_cut_off_units(shaped(shape, eastfront.generate(190, 253, seed=SEED)), CUT_OFF)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        fs.draw(supply := scenario.solver("axis").solve(scenario.units.hex), tmp_path / "map.html")
        times.append(time.perf_counter() - start)
    table = "A page under custom rules, 190 x 253"
    note(table, shape, "time", min(times))
    note(table, shape, "units cut off", f"{np.count_nonzero(supply.program.friendly & ~supply.supplied):,}")
