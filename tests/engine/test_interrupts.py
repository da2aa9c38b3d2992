"""Ctrl-C and forks, at awkward moments."""

import multiprocessing
import sys
import threading
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

import fastsupply as fs
from fastsupply.engine.solving import batch
from fastsupply.engine.solving.threads import share_out

QUERIES = {
    "changed": lambda search, hex: search.changed,
    "victims": lambda search, hex: search.victims(hex),
    "relieved": lambda search, hex: search.relieved(hex),
    "evaluate": lambda search, hex: search.evaluate([0, 1], [hex, -1]),
}


def interrupted_at(line, call):
    """Whether `call` ran far enough to be stopped at that many lines of Python."""
    lines = count()

    def trace(frame, event, _):
        if event == "line" and "fastsupply" in frame.f_globals["__name__"] and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("example", ["spearhead", "civil-war", "colonial"])
def test_an_interrupted_query_changes_nothing(example, query):
    scenario = fs.example(example)
    search = scenario.solver(scenario.sides[0]).search()
    hex = int(search.threats().argmax())
    search.push(0, -1)
    before, answer = (search.depth, search.key, search.count), QUERIES[query](search, hex)
    for line in count():
        if not interrupted_at(line, lambda: QUERIES[query](search, hex)):
            break
        assert (search.depth, search.key, search.count) == before
    assert line > 0
    assert np.array_equal(QUERIES[query](search, hex), answer)


def test_an_interrupt_stops_the_other_threads_too():
    done, interrupted = [], threading.Event()

    def work(worker, part):
        if worker == "caller":
            interrupted.set()
            raise KeyboardInterrupt
        done.append(interrupted.wait(60))
        return True

    with suppress(KeyboardInterrupt):
        share_out(work, ["caller", "helper"], 10**7, 1)
    assert len(done) < 10**6


@pytest.mark.parametrize("example", ["spearhead", "civil-war", "relays"])
def test_threats_report_their_progress(example):
    scenario, reports = fs.example(example), []
    search = scenario.solver(scenario.sides[0]).search()
    assert np.array_equal(search.threats(progress=lambda *report: reports.append(report)), search.threats())
    assert reports[-1][0] == reports[-1][1] > 0


forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")


def succeeds_in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    return child.exitcode == 0


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_another_threads_first_batch(monkeypatch):
    scenario, inside, release = fs.example("spearhead"), threading.Event(), threading.Event()
    solver, positions, pack = scenario.solver("axis"), np.tile(scenario.units.hex, (64, 1)), batch.BlockPlan
    expected = scenario.solver("axis").solve_many(positions)

    def slowly(*arguments):
        if not inside.is_set():
            inside.set()
            release.wait(200)
        return pack(*arguments)

    monkeypatch.setattr(batch, "BlockPlan", slowly)
    threading.Thread(target=solver.solve_many, args=(positions,), daemon=True).start()
    assert inside.wait(60)
    assert succeeds_in_a_child(lambda: np.testing.assert_array_equal(solver.solve_many(positions), expected))
    release.set()


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_compiles():
    inside = threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            inside.set()
            threading.Event().wait(0.3)

    threading.Thread(target=compile_slowly).start()
    assert inside.wait(60)
    assert succeeds_in_a_child(global_compiler_lock.acquire)
