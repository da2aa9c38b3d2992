import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from tests.eastfront.strategies import random_position

SCENARIO = eastfront.generate(50, 70, seed=2)
HEXES = SCENARIO.units.hex


@pytest.fixture(scope="module")
def solver():
    return SCENARIO.solver("axis")


def test_a_result_outlives_its_input_and_later_solves(solver):
    hexes = HEXES.copy()
    first = solver.solve(hexes)
    hexes[:] = -1
    solver.solve(hexes)
    fresh = SCENARIO.solve("axis")
    assert first.supplied.any()
    for name in ("rail", "road", "loc", "supplied", "loc_length", "position"):
        assert np.array_equal(getattr(first, name), getattr(fresh, name))
        assert not getattr(first, name).flags.writeable
    assert first.explain(0) == fresh.explain(0)


@pytest.mark.parametrize(
    "convert",
    [list, np.int16, np.uint64, lambda hexes: hexes.astype(">i8"), lambda hexes: np.repeat(hexes, 2)[::2]],
)
def test_any_integer_array_is_a_position(solver, convert):
    assert np.array_equal(solver.solve(convert(HEXES)).position, HEXES)


@pytest.mark.parametrize("bad", [-2, 3500, 2**32, 2**32 + 5, 2**63 - 1, -(2**63)])
def test_a_hex_out_of_range_is_refused_and_harms_nothing(solver, bad):
    hexes = HEXES.copy()
    hexes[7] = bad
    with pytest.raises(fs.ScenarioError, match=rf"hexes\[7\] is {bad}"):
        solver.solve(hexes)
    assert np.array_equal(solver.solve(HEXES).loc, SCENARIO.solve("axis").loc)


@pytest.mark.parametrize("bad", [HEXES[1:], HEXES * 1.0, HEXES > 0, HEXES[None], None, "0101", [[1], [2, 3]]])
def test_a_position_of_the_wrong_shape_or_type_is_refused(solver, bad):
    with pytest.raises(fs.ScenarioError, match="hexes must"):
        solver.solve(bad)


@pytest.mark.parametrize("threads", [0, 1.5, True])
def test_bad_thread_counts(threads):
    with pytest.raises(fs.ScenarioError, match="threads must"):
        SCENARIO.solver("axis", threads=threads)


def test_a_pickled_solver_gives_the_same_answers(solver):
    copy = pickle.loads(pickle.dumps(solver))
    assert np.array_equal(copy.solve(HEXES).loc, solver.solve(HEXES).loc)
    assert copy.solve(HEXES).explain(3) == solver.solve(HEXES).explain(3)


def test_threads_may_share_a_solver(solver):
    rng = np.random.default_rng(0)
    positions = [random_position(rng, SCENARIO.map.grid, len(HEXES)) for _ in range(1000)]
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(solver.solve, positions))
    assert all(np.array_equal(a.loc, solver.solve(hexes).loc) for a, hexes in zip(shared, positions, strict=True))
