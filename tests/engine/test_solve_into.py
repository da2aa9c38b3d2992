"""`solve_into` gives what `solve` does, from Python and from compiled code, and checks all that it is given."""

import gc
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.engine import solver as solver_module
from fastsupply.game.registry import example_files
from fastsupply.kernels.shared_solve import LINE, join_solve

same = np.testing.assert_array_equal


def in_python(solver, hexes, supplied):
    solver.solve_into(hexes, supplied)


compiled = numba.njit(nogil=True)(in_python)
EITHER = pytest.mark.parametrize("fill", [in_python, compiled], ids=["python", "compiled"])


@numba.njit(nogil=True)
def fill_rows(solver, positions, supplied):
    for world in range(len(positions)):
        solver.solve_into(positions[world], supplied[world])


def positions_of(scenario, worlds):
    rng, hexes = np.random.default_rng(0), scenario.units.hex
    moved = rng.random((worlds, len(hexes))) < 0.2
    return np.where(moved, rng.integers(-1, scenario.map.grid.size, moved.shape), hexes)


@pytest.fixture(scope="module")
def solver():
    return fs.example("spearhead").solver("axis")


@pytest.fixture
def hexes(solver):
    return solver.source.scenario.units.hex.copy()


@EITHER
@pytest.mark.parametrize("name", example_files())
def test_every_game_and_side(fill, name):
    scenario = fs.example(name)
    for solver in map(scenario.solver, scenario.sides):
        for hexes in positions_of(scenario, 20):
            wanted = solver.solve(hexes).supplied
            fill(solver, hexes, supplied := ~wanted)
            same(supplied, wanted)


@EITHER
def test_any_integers_in_any_layout(fill, solver, hexes):
    hexes = np.maximum(hexes, 0)
    wanted, frozen = solver.solve(hexes).supplied, hexes.copy()
    frozen.setflags(write=False)
    for given in (hexes.astype(np.int16), hexes.astype(np.uint64), hexes.repeat(2)[::2], frozen):
        fill(solver, given, supplied := ~wanted)
        same(supplied, wanted)


@EITHER
def test_no_units(fill, solver):
    empty = eastfront.Scenario(solver.source.scenario.map, fs.Units([], [])).solver("axis")
    fill(empty, np.empty(0, int), np.empty(0, bool))
    with pytest.raises(fs.ScenarioError, match="supplied"):
        fill(empty, np.empty(0, int), np.empty(1, bool))


@EITHER
def test_the_two_arrays_may_overlap(fill, solver, hexes):
    wanted, supplied = solver.solve(hexes).supplied, hexes.view(bool)[: len(hexes)]
    fill(solver, hexes, supplied)
    same(supplied, wanted)


BAD_HEXES = {
    "short": lambda hexes: hexes[1:],
    "long": lambda hexes: np.append(hexes, 0),
    "a table": lambda hexes: hexes[None],
    "floats": lambda hexes: hexes.astype(float),
    "flags": lambda hexes: hexes > 0,
    "below -1": lambda hexes: np.append(hexes[1:], -2),
    "past the map": lambda hexes: np.append(10**6, hexes[1:]),
    "-1 as unsigned": lambda hexes: np.full_like(hexes, -1).view(np.uint64),
    "nothing": lambda hexes: None,
}
BAD_OUTPUTS = {
    "short": lambda memory, units: memory[: units - 1],
    "long": lambda memory, units: memory[: units + 1],
    "a table": lambda memory, units: memory[None, :units],
    "bytes": lambda memory, units: memory[:units].view(np.uint8),
    "strided": lambda memory, units: memory[::2],
    "reversed": lambda memory, units: memory[:units][::-1],
    "read-only": lambda memory, units: np.frombuffer(memoryview(memory[:units]).toreadonly(), bool),
    "nothing": lambda memory, units: None,
}


@EITHER
@pytest.mark.parametrize("fault", BAD_HEXES)
def test_bad_hexes_change_nothing(fill, fault, solver, hexes):
    wanted = solver.solve(hexes).supplied
    with pytest.raises(fs.ScenarioError, match=r"^hexes"):
        fill(solver, BAD_HEXES[fault](hexes), supplied := ~wanted)
    same(supplied, ~wanted)
    fill(solver, hexes, supplied)
    same(supplied, wanted)


@EITHER
@pytest.mark.parametrize("fault", BAD_OUTPUTS)
def test_a_bad_output_is_not_written(fill, fault, solver, hexes):
    memory = np.ones(2 * len(hexes), bool)
    with pytest.raises(fs.ScenarioError, match=r"^supplied must"):
        fill(solver, hexes, BAD_OUTPUTS[fault](memory, len(hexes)))
    assert memory.all()


@EITHER
def test_nothing_is_allocated_or_leaked(fill):
    solver = eastfront.generate(200, 300).solver("axis")
    hexes = solver.source.scenario.units.hex.copy()
    fill(solver, hexes, supplied := np.empty(len(hexes), bool))
    held = solver, solver.idle_bare_desks, solver.idle_bare_desks[0], hexes, supplied
    counts = list(map(sys.getrefcount, held))
    tracemalloc.start()
    for _ in range(10):
        fill(solver, hexes, supplied)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(hexes)
    with pytest.raises(fs.ScenarioError):
        fill(solver, hexes[1:].copy(), supplied.copy())  # numba itself leaks the arrays of a call that raises
    gc.collect()
    assert list(map(sys.getrefcount, held)) == counts
    desk = weakref.ref(held[2])
    del solver, held
    gc.collect()
    assert desk() is None


def test_compiled_code_is_told_when_no_memory_is_left(monkeypatch, hexes):
    solver = fs.example("spearhead").solver("axis")

    def fail(plan):
        raise MemoryError

    monkeypatch.setattr(solver_module, "Workspace", fail)
    with pytest.raises(MemoryError):
        compiled(solver, hexes, np.empty(len(hexes), bool))


@pytest.mark.parametrize("fill", [fill_rows.py_func, fill_rows], ids=["python", "compiled"])
def test_threads_may_share_a_solver(fill, solver):
    positions = positions_of(solver.source.scenario, 4000)
    supplied = np.empty(positions.shape, bool)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, [solver] * 4, np.split(positions, 4), np.split(supplied, 4)))
    same(supplied, solver.solve_many(positions))


def test_threads_that_share_a_desk_take_turns(solver, monkeypatch):
    """As those of a `prange` do. Starting numba's own threads would make later forks unsafe."""
    desk, positions = solver.lend_bare_desk(), positions_of(solver.source.scenario, 4000)
    monkeypatch.setattr(solver, "lend_bare_desk", lambda: desk)
    monkeypatch.setattr(solver, "idle_bare_desks", [])
    supplied = np.empty(positions.shape, bool)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill_rows, [solver] * 2, np.split(positions, 2), np.split(supplied, 2)))
    same(supplied, solver.solve_many(positions))


def test_with_helpers(monkeypatch):
    monkeypatch.setattr(solver_module, "WORDS_A_THREAD", 1)
    monkeypatch.setattr(solver_module, "usable_cores", lambda: 2)
    scenario = eastfront.generate(60, 80)
    solver, positions = scenario.solver("axis", threads=2), positions_of(scenario, 20)
    assert solver._helpers
    fill_rows.py_func(solver, positions, supplied := np.ones(positions.shape, bool))
    same(supplied, solver.solve_many(positions))
    for fault in BAD_HEXES.values():
        with pytest.raises(fs.ScenarioError, match=r"^hexes"):
            solver.solve_into(fault(positions[0]), supplied[1])
    with pytest.raises(fs.ScenarioError, match=r"^supplied"):
        solver.solve_into(positions[0], supplied[1, 1:])
    same(supplied, solver.solve_many(positions))


def test_helpers_have_a_counter_for_every_phase(monkeypatch):
    """The last phase's are the last in the array, and its tasks are always taken."""
    monkeypatch.setattr(solver_module, "WORDS_A_THREAD", 1)
    monkeypatch.setattr(solver_module, "usable_cores", lambda: 2)
    solver, join, spilt = eastfront.generate(60, 80).solver("axis", threads=2), join_solve.compiled, []

    def with_a_margin(*arguments):
        *before, counters, threads, thread = arguments
        roomy = np.zeros(len(counters) + 10_000, np.int64)
        solved = join(*before, roomy, threads, thread)
        spilt.append((roomy[len(counters) - LINE].item() > 0, roomy[len(counters) :].any()))
        return solved

    monkeypatch.setattr(join_solve, "compiled", with_a_margin)
    monkeypatch.setattr(solver._helpers[0], "offer", lambda *arguments: None)
    solver.solve(solver.source.scenario.units.hex)
    assert spilt == [(True, False)]
