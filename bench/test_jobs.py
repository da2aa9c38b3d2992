"""Whole jobs under the relays shape, with rail cuts and a second weather in use, against one scipy solve."""

import timeit
import tracemalloc
from itertools import cycle

import numpy as np
import pytest

import fastsupply as fs
from bench.shapes import front, in_play
from bench.workloads import SEED, SIZES, Workload, best_in_turns
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.benchmark.rates import best_seconds, duration

TABLE = "Whole jobs (against scipy)"
GAMES, COPIES = 2048, 200


@pytest.fixture(scope="session")
def game(work):
    if work.name not in SIZES:
        pytest.skip("these rules name the generated maps' features")
    return Workload(work.name, in_play(work.scenario))


@pytest.fixture(scope="session")
def scipy_solve(game):
    baseline, positions = ScipyBaseline(game.solver.program), cycle(game.positions)
    assert np.array_equal(baseline.supplied(game.positions[0]), game.solver.solve(game.positions[0]).supplied)
    return lambda: baseline.supplied(next(positions))


def new_search(scenario):
    return scenario.solver("axis").search(markers=["rail_cuts"], weathers=["mud"])


def test_preparing_a_search(note, game, scipy_solve):
    """The goals on the continent are 2 solves and 150 bytes. The map is new, so no other solver shares its memory."""
    new_search(in_play(front("board")))  # compiles
    scenario = in_play(fs.eastfront.generate(*SIZES[game.name], seed=SEED + 1))
    seconds, scipy = min(timeit.repeat(lambda: new_search(scenario), number=1, repeat=2)), best_seconds(scipy_solve)
    tracemalloc.start()
    new_search(scenario.replace(map=scenario.map.replace()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note(TABLE, "scipy", game.name, scipy)
    note(TABLE, "a new solver and search", game.name, f"{duration(seconds)} ({seconds / scipy:.1f} solves)")
    note(TABLE, "its peak bytes a hex", game.name, f"{peak / game.grid.size:,.0f}")


def test_copies_and_batches(note, game, scipy_solve):
    """The goals are 10 for a copy on the board, and 200 for a batch."""
    if game.name == "continent":
        pytest.skip("so many games would not fit in memory")
    scenario, solver, rng = game.scenario, game.solver, np.random.default_rng(SEED)
    railway = solver.solve(scenario.units.hex).layer("railway") & (scenario.map.sides_with(fs.Hexside.RAIL) != 0)
    games, cuts = game.jittered(GAMES), rng.choice(np.flatnonzero(railway), (GAMES, 8))
    weathers, masks = rng.choice(scenario.weathers, GAMES).tolist(), np.zeros((GAMES, *game.grid.shape), bool)
    np.put_along_axis(masks.reshape(GAMES, -1), cuts, True, axis=1)
    search = new_search(scenario)

    def batch(places):
        return solver.solve_many(games, markers={"rail_cuts": places}, weather=weathers)

    def grade_and_slack():
        supply = solver.solve(games[0], markers={"rail_cuts": cuts[0]})
        return supply.grade, supply.slack

    last = scenario.replace(markers={**scenario.markers, "rail_cuts": cuts[-1]}, weather=weathers[-1])
    assert np.array_equal(batch(masks)[-1], ScipyBaseline(last.program("axis")).supplied(games[-1]))
    timed = {
        "scipy": (scipy_solve, 1),
        "`search.copy()`": (search.copy, 1),
        "the same, with 200 copies kept in fresh memory": (lambda: [search.copy() for _ in range(COPIES)], COPIES),
        "`solve_many`, a world with its own weather and mask of eight cuts": (lambda: batch(masks), GAMES),
        "`solve_many`, with the cuts listed": (lambda: batch(cuts), GAMES),
        "`solve(markers=...)`, with its grades and slack": (grade_and_slack, 1),
    }
    times = best_in_turns(timed)
    scipy = times.pop("scipy")
    for row, seconds in times.items():
        note(TABLE, row, game.name, seconds, scipy)
