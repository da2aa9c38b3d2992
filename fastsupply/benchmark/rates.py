"""The standard workloads, and how long each takes."""

import timeit
from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np

from fastsupply.game.scenario import Scenario

MOST_BASELINE_HEXES = 5_000_000  # scipy needs about 400 bytes a hex
MOVES = 20_000


def _stepped(scenario: Scenario, units: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Where `units` end up after one step. Those at the edge, or off the map, stay."""
    hexes = scenario.units.hex[units]
    moved = scenario.map.grid.neighbours(hexes.clip(0))[np.arange(len(units)), directions]
    return np.where((moved < 0) | (hexes < 0), hexes, moved)


def jittered(scenario: Scenario, count: int) -> np.ndarray:
    """Positions, as [count, units], in which every unit on the map has moved one hex at random."""
    units = np.arange(len(scenario.units))
    return _stepped(scenario, units, np.random.default_rng(1).integers(6, size=(count, len(units)), dtype=np.uint8))


def random_moves(scenario: Scenario, count: int) -> tuple[np.ndarray, np.ndarray]:
    """One-hex moves of both sides' units."""
    rng = np.random.default_rng(1)
    units = rng.choice(np.flatnonzero(scenario.units.hex >= 0), count)
    return units, _stepped(scenario, units, rng.integers(6, size=count))


def best_seconds(function: Callable[[], object]) -> float:
    """The shortest time over several rounds, since anything else that the machine does only adds time."""
    function()  # compiles
    calls = max(int(0.02 / timeit.timeit(function, number=1)), 1)
    return min(timeit.repeat(function, number=calls, repeat=15 if calls > 1 else 3)) / calls


def duration(seconds: float) -> str:
    unit, scale = next(each for each in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= each[1])
    return f"{float(f'{seconds / (scale or 1e-9):.3g}'):g} {unit}"


def measure(scenario: Scenario, side: str, threads: int) -> Iterator[tuple[str, float]]:
    """Seconds for each workload. The scipy baseline comes first, where there is one."""
    from fastsupply.benchmark.baseline import ScipyBaseline, has_baseline  # scipy is slow to import

    solver = scenario.solver(side, threads=threads)
    worlds = jittered(scenario, min(max(6_200_000 // len(scenario.units), 4), 8192))
    positions = cycle(list(worlds[:256]))
    if scenario.map.grid.size <= MOST_BASELINE_HEXES and has_baseline(solver.program):
        baseline = ScipyBaseline(solver.program)
        if not np.array_equal(baseline.supplied(worlds[0]), solver.solve(worlds[0]).supplied):
            raise RuntimeError("the scipy baseline and the solver disagree; please report this scenario")
        yield "scipy baseline", best_seconds(lambda: baseline.supplied(next(positions)))
    yield "solve", best_seconds(lambda: solver.solve(next(positions)).supplied)
    yield "solve_many, per world", best_seconds(lambda: solver.solve_many(worlds)) / len(worlds)
    search, moves = solver.search(), random_moves(scenario, MOVES)
    yield "evaluate, per move", best_seconds(lambda: search.evaluate(*moves)) / MOVES
