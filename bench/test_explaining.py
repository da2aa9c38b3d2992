"""How long it takes to explain a unit that is cut off, and to write a page with a thousand of them."""

import statistics
import time

import numpy as np
import pytest

import fastsupply as fs
from bench.shapes import SHAPES, front, shaped
from bench.workloads import SEED, Workload, best_in_turns
from fastsupply.benchmark.baseline import ScipyBaseline

UNITS = 40


@pytest.mark.parametrize("shape", SHAPES)
def test_one_unit(note, work, shape):
    """The goal is one scipy solve. Each unit is the first that a new result explains, so no work is shared."""
    if work.name not in ("board", "campaign"):
        pytest.skip("these rules name the generated maps' features, and the continent would take half an hour")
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


def behind_the_railheads(scenario):
    """Only the western quarter of the rail is converted, so that the army has outrun it."""
    converted = scenario.markers["converted"].copy()
    converted[:, converted.shape[1] // 4 :] = False
    return scenario.replace(markers={"converted": converted})


def scattered(scenario):
    """A thousand more Axis units stand at random out of supply, most of them far behind the enemy's front."""
    free = ~scenario.solve("axis").reach & ~scenario.map.hexes_with(fs.Terrain.WATER)
    free.flat[scenario.units.hex] = False
    hexes = np.random.default_rng(SEED).choice(np.flatnonzero(free), 1000, replace=False)
    return scenario.added(["axis"] * len(hexes), hexes, combat=[False] * len(hexes))


@pytest.mark.parametrize(
    ("shape", "plight"),
    [("points", behind_the_railheads), ("relays", behind_the_railheads), *((shape, scattered) for shape in SHAPES)],
)
def test_a_page(note, tmp_path, shape, plight):
    """The goal is 4 s for 1,000 that are cut off. It includes preparing the map, and explaining each of a side's units."""
    scenario, times = plight(shaped(shape, front("campaign"))), []
    for _ in range(2):
        start = time.perf_counter()
        fs.draw(supply := scenario.solver("axis").solve(scenario.units.hex), tmp_path / "map.html")
        times.append(time.perf_counter() - start)
    table, row = "A page of the campaign under custom rules", f"{shape}, {plight.__name__.replace('_', ' ')}"
    cut_off = np.count_nonzero(supply.program.friendly & ~supply.supplied)
    note(table, row, "units cut off", f"{cut_off:,}")
    note(table, row, "time", min(times))
    note(table, row, "for each 1,000", min(times) * 1000 / cut_off)
