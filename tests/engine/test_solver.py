import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.engine import solver as solver_module
from fastsupply.engine.chain import Chain, Leg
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


@pytest.mark.parametrize("side", ["axis", "soviet"])
@pytest.mark.parametrize("shape", [(300, 400), (3, 5000), (5000, 70)])
def test_threads_within_one_solve_change_nothing(monkeypatch, side, shape):
    monkeypatch.setattr(solver_module, "WORDS_A_THREAD", 50)
    monkeypatch.setattr(solver_module, "usable_cores", lambda: 3)
    scenario, rng = eastfront.generate(*shape, seed=1), np.random.default_rng(0)
    shared, alone = scenario.solver(side, threads=3), scenario.solver(side)
    assert len(shared._helpers) == 2
    baseline = ScipyBaseline(alone._chain)
    for _ in range(10):
        hexes = np.where(rng.random(len(scenario.units)) < 0.3, -1, scenario.units.hex)
        assert np.array_equal(shared.solve(hexes).layers, alone.solve(hexes).layers)
        assert np.array_equal(shared.solve(hexes).supplied, baseline.supplied(hexes))
    hexes[-1] = -5
    with pytest.raises(fs.ScenarioError, match="is -5"):
        shared.solve(hexes)


@pytest.mark.parametrize("seed", range(40))
def test_chains_that_east_front_never_builds(seed):
    """One-way steps on unlimited nets, several such nets, and no net at all."""
    rng, grid, count = np.random.default_rng(seed), fs.Grid(20, 70, "even-r"), 60

    def steps(share):
        return np.packbits(rng.random((*grid.shape, 6)) < share, axis=2, bitorder="little")[..., 0]

    def two_way(share):
        marked = fs.Map(grid, np.zeros(grid.shape, int), (rng.random((*grid.shape, 6)) < share / 2).astype(int))
        return marked._sides(fs.Hexside.RAIL) & ~grid._facing(rng.random(grid.shape) < 0.03)

    nets = [Leg(f"net {n}", rng.choice([steps, two_way])(0.33), rng.choice([None, None, 4])) for n in range(seed % 4)]
    chain = Chain(
        grid=grid,
        passable=rng.random(grid.shape) < 0.97,
        sources=rng.random(grid.shape) < 0.01,
        zoc=steps(0.5),
        nets=tuple(nets),
        dense=tuple(Leg("last", steps(0.4), rng.choice([2, 5, None])) for _ in range(1 + seed % 3)),
        friendly=rng.random(count) < 0.6,
        covers=rng.random(count) < 0.8,
        controls=rng.random(count) < 0.8,
    )
    positions = rng.integers(-1, grid.size, (60, count))
    holder = SimpleNamespace(units=SimpleNamespace(hex=positions[0]))
    solver, baseline = fs.Solver(chain, fs.Supply, holder, "ours", 1), ScipyBaseline(chain)
    expected, search = [baseline.supplied(hexes) for hexes in positions], solver.search()
    assert np.array_equal([solver.solve(hexes).supplied for hexes in positions], expected)
    assert np.array_equal(solver.solve_many(positions), expected)
    for move in enumerate(positions[1]):
        search.push(*move)
    assert np.array_equal(search.supplied, expected[1])
