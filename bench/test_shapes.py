"""Three shapes of custom rules against scipy, and East Front written as custom rules against the built-in game."""

from itertools import cycle

import numpy as np
import pytest

from bench.shapes import SHAPES, east_front_as_data, shaped
from bench.workloads import SIZES, Workload, best_in_turns
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.benchmark.rates import MOVES, random_moves

TABLE = "Custom rules (against scipy)"


def calls(work):
    """Each workload, and how many answers one call of it gives."""
    solver, positions = work.solver, cycle(work.positions)
    worlds = work.jittered(min(1024, max(3_000_000 // len(work.scenario.units), 4)))
    search, moves = solver.search(), random_moves(work.scenario, MOVES)
    return {
        "`solve`": (lambda: solver.solve(next(positions)).supplied, 1),
        "`solve_many`": (lambda: solver.solve_many(worlds), len(worlds)),
        "`evaluate`": (lambda: search.evaluate(*moves), MOVES),
    }


def special_moves(work, with_hqs):
    search, (units, hexes) = work.solver.search(), random_moves(work.scenario, MOVES)
    kinds = {"cutting moves": search.evaluate(units, hexes) < search.count}
    if with_hqs:
        kinds["moves of HQs"] = (units % 10 == 0) & (work.scenario.units.side[units] == work.side)
    chosen = {name: (units[which], hexes[which]) for name, which in kinds.items() if which.any()}
    return {name: (lambda moves=moves: search.evaluate(*moves), len(moves[0])) for name, moves in chosen.items()}


def check(work, baseline):
    worlds, search = work.jittered(2), work.solver.search()
    assert np.array_equal(baseline.supplied(worlds[0]), work.solver.solve(worlds[0]).supplied)
    assert np.array_equal(baseline.supplied(worlds[1]), work.solver.solve_many(worlds)[1])
    moves = random_moves(work.scenario, 2000)
    counts, position = search.evaluate(*moves), search.position
    worst = counts.argmin()
    position[moves[0][worst]] = moves[1][worst]
    assert counts[worst] == baseline.supplied(position).sum()


@pytest.fixture
def generated(work):
    if work.name not in SIZES:
        pytest.skip("these rules name the generated maps' features")
    return work


@pytest.mark.parametrize("shape", SHAPES)
def test_shape(note, generated, shape):
    work = Workload(generated.name, shaped(shape, generated.scenario))
    baseline, positions = ScipyBaseline(work.solver.program), cycle(work.positions)
    check(work, baseline)
    timed = {"scipy": (lambda: baseline.supplied(next(positions)), 1)}
    if work.name == "campaign":
        timed["`threats()`"] = (work.solver.search().threats, 1)
    times = best_in_turns(timed | calls(work) | special_moves(work, shape == "relays"))
    for row, seconds in times.items():
        note(TABLE, f"{shape}: {row}", work.name, seconds, None if row == "scipy" else times["scipy"])


def test_east_front_as_data(note, generated):
    work = Workload(generated.name, east_front_as_data(generated.scenario))
    worlds = work.jittered(4)
    assert np.array_equal(work.solver.solve_many(worlds), generated.solver.solve_many(worlds))
    ours = calls(work)
    times = best_in_turns(ours | {(row, "built in"): call for row, call in calls(generated).items()})
    for row in ours:
        note("East Front as custom rules (against built in)", row, work.name, times[row], times[row, "built in"])
