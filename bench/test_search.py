"""Moves, against one baseline solve each."""

import mmap
import sys

import numba
import numpy as np
import pytest

from fastsupply.benchmark.rates import random_moves

TABLE = "One move (against scipy)"
MOVES = 20_000


@pytest.fixture(scope="session")
def moves(work):
    return random_moves(work.scenario, MOVES)


def test_evaluate(report, work, moves):
    search = work.solver.search()
    for unit, hex, count in zip(*moves, search.evaluate(*moves)[:50], strict=False):
        position = search.position
        position[unit] = hex
        assert count == work.solver.solve(position).supplied.sum()
    report.time(TABLE, "`evaluate`", work.name, lambda: search.evaluate(*moves), per=MOVES)


def test_evaluate_on_two_threads(report, work, moves):
    search = work.solver.search()
    report.time(TABLE, "`evaluate`, two threads", work.name, lambda: search.evaluate(*moves, threads=2), per=MOVES)


def test_net_cutting_moves(report, note, work, moves):
    """Those that change the rail or the road layer."""
    position, cutting = work.scenario.units.hex.copy(), []
    before = work.solver.solve(position)._parts[1][:2]
    tried = min(MOVES, 200_000_000 // len(position))
    for unit, hex in zip(moves[0][:tried], moves[1], strict=False):
        position[unit] = hex
        cutting.append(not np.array_equal(work.solver.solve(position)._parts[1][:2], before))
        position[unit] = work.scenario.units.hex[unit]
    units, hexes = (values[:tried][cutting] for values in moves)
    search = work.solver.search()
    row = "`evaluate`, only moves that change rail or road"
    report.time(TABLE, row, work.name, lambda: search.evaluate(units, hexes), per=len(units))
    note(TABLE, "share of such moves", work.name, f"{np.mean(cutting):.0%}")


@numba.njit
def push_and_pop(search, units, hexes):
    total = 0
    for index in range(len(units)):
        search.push(units[index], hexes[index])
        total += search.count
        search.pop()
    return total


@pytest.mark.parametrize("caller", ["compiled code", "Python"])
def test_push_and_pop(report, work, moves, caller):
    search = work.solver.search()
    function = push_and_pop.py_func if caller == "Python" else push_and_pop
    arguments = [values.tolist() for values in moves] if caller == "Python" else moves
    assert function(search, *arguments) == search.evaluate(*moves).sum()
    row = f"`push`, `count`, `pop` from {caller}"
    report.time(TABLE, row, work.name, lambda: function(search, *arguments), per=MOVES)


def test_threats(report, work):
    report.time(TABLE, "a whole `threats()`", work.name, work.solver.search().threats)


def resident_bytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * mmap.PAGESIZE


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat(note, work, moves):
    search = work.solver.search()
    push_and_pop(search, *moves)
    before = resident_bytes()
    for _ in range(10_000_000 // MOVES):
        push_and_pop(search, *moves)
    growth = resident_bytes() - before
    note(TABLE, "memory growth over ten million pairs", work.name, f"{growth // 1024} kB")
    assert growth < 1 << 20
