"""Several threads within one solve."""

import multiprocessing
import pickle
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.benchmark.rates import jittered
from fastsupply.board.masks import between
from fastsupply.engine import solver as solver_module
from fastsupply.engine.program import Builder, Program
from fastsupply.engine.solving import threads
from tests.engine.programs import Game, scenario_of, solver_for

SCENARIO = eastfront.generate(150, 200, seed=3)


@pytest.fixture(autouse=True)
def any_map_is_worth_three_threads(monkeypatch):
    monkeypatch.setattr(solver_module, "WORDS_A_THREAD", 1)
    monkeypatch.setattr(solver_module, "usable_cores", lambda: 3)


@pytest.mark.parametrize("side", ["axis", "soviet"])
@pytest.mark.parametrize("shape", [(300, 400), (3, 5000), (5000, 70)])
def test_threads_within_one_solve_change_nothing(side, shape):
    scenario, rng = eastfront.generate(*shape, seed=1), np.random.default_rng(0)
    shared, alone = scenario.solver(side, threads=3), scenario.solver(side)
    assert len(shared._helpers) == 2
    baseline = ScipyBaseline(alone.program)
    for _ in range(10):
        hexes = np.where(rng.random(len(scenario.units)) < 0.3, -1, scenario.units.hex)
        assert np.array_equal(shared.solve(hexes).layers, alone.solve(hexes).layers)
        assert np.array_equal(shared.solve(hexes).supplied, baseline.supplied(hexes))
    hexes[-1] = -5
    with pytest.raises(fs.ScenarioError, match="is -5"):
        shared.solve(hexes)


@pytest.mark.parametrize("seed", range(30))
def test_programs_of_every_kind(seed):
    game = Game(seed, [(20, 150), (3, 400), (9, 9)][seed % 3])
    shared, alone = (scenario_of(game).solver("ours", threads=threads) for threads in (3, 1))
    assert shared._helpers
    for _ in range(8):
        hexes = [game.somewhere() for _ in game.position]
        assert np.array_equal(shared.solve(hexes).supplied, alone.solve(hexes).supplied)
        assert np.array_equal(shared.solve(hexes).layers, alone.solve(hexes).layers)


@pytest.mark.parametrize("limit", [None, 1000])
@pytest.mark.parametrize("length", [63, 64, 65, 128, 192])
def test_a_line_cut_at_each_hex_wherever_its_words_of_nodes_end(length, limit):
    build, enemy = Builder(fs.Grid(4, length, "odd-r")), np.ones(1, bool)
    top, source = np.arange(4)[:, None].repeat(length, axis=1) == 0, np.arange(4 * length).reshape(4, -1) == 0
    way = build.way(build.steps(between(build.grid, top)), open=~build.holding(enemy))
    line = build.spread(build.hexes(source), way, limit).area
    program = Program(builder=build, friendly=~enemy, layers={"line": line}, reach=line, land=top, sources=line)
    assert " net " in str(program)
    solver = solver_for(program, threads=3)
    for cut in range(length):
        assert np.array_equal(solver.solve([cut]).layer("line")[0], np.arange(length) < cut)


def test_callers_may_share_a_solver_and_its_helpers():
    shared, alone = SCENARIO.solver("soviet", threads=3), SCENARIO.solver("soviet")
    positions = jittered(SCENARIO, 100)
    with ThreadPoolExecutor(3) as pool:
        for hexes, result in zip(positions, pool.map(shared.solve, positions), strict=True):
            assert np.array_equal(result.layers, alone.solve(hexes).layers)


def test_helpers_leave_when_idle_and_come_back(monkeypatch):
    monkeypatch.setattr(threads, "LINGER", 0.05)
    solver, expected, seen = SCENARIO.solver("axis", threads=2), SCENARIO.solve("axis").loc, set()
    for _ in range(2):
        assert np.array_equal(solver.solve(SCENARIO.units.hex).loc, expected)
        thread, _ = solver._helpers[0]._latest
        thread.join(60)
        assert not thread.is_alive()
        seen.add(thread)
    assert len(seen) == 2


def test_a_helper_interrupted_as_it_starts_shares_no_memory_with_the_next(monkeypatch):
    helper, seen, release, start = (
        threads.Helper(object),
        queue.SimpleQueue(),
        threading.Event(),
        threading.Thread.start,
    )

    def hold(memory):
        seen.put(memory)
        release.wait(60)

    def interrupted_start(thread):
        start(thread)
        thread._args[0].put((hold, ()))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(threading.Thread, "start", interrupted_start)
        helper.offer(hold)
    helper.offer(hold)
    memories = seen.get(timeout=60), seen.get(timeout=60)
    release.set()
    assert memories[0] is not memories[1]


def test_the_caller_solves_alone_if_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert np.array_equal(SCENARIO.solver("axis", threads=3).solve(SCENARIO.units.hex).loc, SCENARIO.solve("axis").loc)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_solver_with_helpers_survives_a_fork_and_a_pickle():
    solver, hexes = SCENARIO.solver("axis", threads=2), SCENARIO.units.hex
    expected = solver.solve(hexes).loc
    assert np.array_equal(pickle.loads(pickle.dumps(solver)).solve(hexes).loc, expected)

    def in_child():
        assert np.array_equal(solver.solve(hexes).loc, expected)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
