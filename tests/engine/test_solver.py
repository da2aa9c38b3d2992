import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.engine.chain import Chain, Leg
from tests.eastfront.strategies import random_position
from tests.engine.chains import random_chain, solver_of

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


def test_a_dropped_solver_is_freed_without_the_collector():
    dropped = weakref.ref(SCENARIO.solver("axis"))
    assert dropped() is None


def test_planes_too_large_for_the_cache():
    """Past 2**17 words, the loops over units take their prefetching path."""
    grid, rng, count = fs.Grid(2600, 2600, "odd-q"), np.random.default_rng(0), 3000
    corner = np.zeros(grid.shape, bool)
    corner[-60:, -60:] = True
    sides = np.where(corner, 63, 0).astype(np.uint8)
    friendly, always = rng.random(count) < 0.9, np.ones(count, bool)
    sources = corner & (rng.random(grid.shape) < 0.01)
    chain = Chain(grid, corner, sources, sides, (), (Leg("last", sides, 7),), friendly, always, always)
    hexes = rng.choice(np.flatnonzero(corner), count)
    solver = solver_of(chain, hexes)
    assert solver._plan.strips.size > 2**17
    small = fs.Grid(60, 60, "odd-q")
    cropped = [each[-60:, -60:].copy() for each in (corner, sources, sides)]
    same = Chain(small, *cropped, (), (Leg("last", cropped[2], 7),), friendly, always, always)
    expected = ScipyBaseline(same).supplied((hexes // 2600 - 2540) * 60 + hexes % 2600 - 2540)
    assert 0 < expected.sum() < friendly.sum()
    assert np.array_equal(solver.solve(hexes).supplied, expected)


@pytest.mark.parametrize("seed", range(40))
def test_chains_that_east_front_never_builds(seed):
    rng, grid, count = np.random.default_rng(seed), fs.Grid(20, 70, "even-r"), 60
    chain, positions = random_chain(rng, grid, count, seed % 4, 1 + seed % 3), rng.integers(-1, grid.size, (60, count))
    solver, baseline = solver_of(chain, positions[0]), ScipyBaseline(chain)
    expected, search = [baseline.supplied(hexes) for hexes in positions], solver.search()
    assert np.array_equal([solver.solve(hexes).supplied for hexes in positions], expected)
    assert np.array_equal(solver.solve_many(positions), expected)
    for move in enumerate(positions[1]):
        search.push(*move)
    assert np.array_equal(search.supplied, expected[1])
