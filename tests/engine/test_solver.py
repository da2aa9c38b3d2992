import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.benchmark.baseline import ScipyBaseline, has_baseline
from tests.eastfront.strategies import random_position
from tests.engine.interpreter import Interpreter
from tests.engine.programs import Game, Scenario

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
    small, grid = eastfront.generate(60, 60, seed=1), fs.Grid(2600, 2600, "odd-q")
    units = fs.Units(["axis"] * 1000 + ["soviet"] * 200, np.random.default_rng(0).integers(3600, size=1200), zoc=False)
    small = small.replace(units=units, converted=(), captured=())

    def in_corner(array, fill=0):
        return np.pad(array, [(2540, 0), (2540, 0), (0, 0)][: array.ndim], constant_values=fill)

    hexmap = fs.Map(grid, in_corner(small.map.terrain, fs.Terrain.WATER), in_corner(small.map.hexsides))
    moved = units.replace(hex=(units.hex // 60 + 2540) * 2600 + units.hex % 60 + 2540)
    solver = eastfront.Scenario(hexmap, moved, sources={"axis": in_corner(small.sources["axis"])}).solver("axis")
    assert len(solver._plan.exists) > 2**17
    expected = small.solve("axis").supplied
    assert 0 < expected.sum() < 1000
    assert np.array_equal(solver.solve(moved.hex).supplied, expected)


def test_a_program_prints_the_kernel_of_each_stage():
    lines = [" ".join(line.split()) for line in str(fs.example("spearhead").solver("axis").program).splitlines()]
    assert "rail net from open sources through open, no limit" in lines
    assert "loc dense from road through open, limit 7 or 5" in lines


@pytest.mark.parametrize("seed", range(60))
def test_the_scipy_baseline_follows_any_program_that_it_accepts(seed):
    game = Game(seed, plain=True)
    program = Scenario(game).program("ours")
    if has_baseline(program):
        assert (
            ScipyBaseline(program).supplied(np.array(game.position)).tolist()
            == Interpreter(game, game.position).supplied()
        )
