import _thread
import itertools
import os
import select
import signal
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.optimize

from fastsupply.milp import highs
from fastsupply.milp.optimise import IntegerModel


def cover(sites, needs, size, time_limit):
    rng, model = np.random.default_rng(0), IntegerModel(time_limit=time_limit)
    rows = [rng.choice(sites, size, replace=False).tolist() for _ in range(needs)]
    for row in rows:
        model.require({model.variable(site): 1 for site in row}, least=1)
    every = {site for row in rows for site in row}
    return model, rows, lambda: model.maximise([dict.fromkeys(every, -1)], fallback=dict.fromkeys(every, 1))


@pytest.fixture
def children(monkeypatch):
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started


@pytest.mark.parametrize("padding", [0, 3000], ids=["here", "in a child"])
def test_goals_are_met_in_order(padding, children):
    model, weights = IntegerModel(time_limit=300), [5, 4, 3, 7, 6, 2]
    model.require({model.variable(n): weight for n, weight in enumerate(weights)}, most=13)
    for _ in range(padding):
        model.require({0: 1, 1: 1}, most=2)
    goals = [dict.fromkeys(range(6), 30_000), dict(enumerate([1, 9, 2, 30, 4, 3]))]
    values = model.maximise(goals)
    legal = (each for each in itertools.product((0, 1), repeat=6) if np.dot(each, weights) <= 13)
    best = max(legal, key=lambda each: [np.dot(each, list(goal.values())) for goal in goals])
    assert (tuple(values.values()), model.proven, bool(children)) == (best, True, bool(padding))


@pytest.mark.parametrize("time_limit", [0, 0.3])
def test_out_of_time_the_answer_is_legal_and_unproven(time_limit, children):
    model, rows, solve = cover(600, 2000, 12, time_limit)
    values = solve()
    assert all(any(values[site] for site in row) for row in rows)
    assert not model.proven
    assert all(child.poll() is not None for child in children)


def test_an_illegal_answer_from_the_solver_is_not_believed(monkeypatch):
    monkeypatch.setattr(scipy.optimize, "milp", lambda c, **_: SimpleNamespace(x=np.full(len(c), 0.4), success=True))
    model, _, solve = cover(6, 4, 2, 10)
    assert (set(solve().values()), model.proven) == ({1}, False)


def test_a_fallback_must_be_legal():
    with pytest.raises(ValueError, match="fallback"):
        cover(6, 4, 2, 10)[0].maximise([])


def test_ctrl_c_ends_the_solver(monkeypatch, children):
    monkeypatch.setattr(highs, "sleep", lambda _: _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        cover(600, 2000, 12, 3600)[2]()
    assert [child.poll() is not None for child in children] == [True, True]


def test_a_child_that_is_killed_is_not_taken_for_slow(monkeypatch, children):
    monkeypatch.setattr(highs, "sleep", lambda _: children[0].kill())
    with pytest.raises(ChildProcessError, match="the solver's process died"):
        cover(600, 2000, 12, 3600)[2]()


def test_a_child_that_fails_says_why(monkeypatch, cli):
    monkeypatch.setattr(highs, "_CHILD", "raise MemoryError('no room')")
    monkeypatch.setattr(highs, "_SMALL", -1)
    run = cli("attack", "example:pocket", "--time-limit", 3600)
    assert (run.code, run.out, run.err) == (1, "", "fastsupply: the solver's process died: MemoryError: no room\n")


def test_the_solver_gives_no_warning():
    model, _, solve = cover(30, 60, 4, 300)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        solve()
    assert model.proven


def start(script, *arguments, **options):
    command = [sys.executable, "-W", "ignore", "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, **options)


# Four threads are what HiGHS would take by itself on eight cores.
FORK = """
import os, signal, sys
import scipy.optimize
from fastsupply.milp import highs
from tests.milp.test_optimise import cover

def solve_with_four_threads():
    assert scipy.optimize.milp([1], integrality=[1], options={"threads": 4}).success

def solve():
    model, _, maximise = cover(40, 120, 4, 300)
    maximise()
    assert model.proven

highs._SHORT_TRY = 300
highs.Highs._ask_child = None
for step in sys.argv[1:]:
    globals()[step]()
if not os.fork():
    signal.alarm(120)
    solve()
    print("solved", flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("steps", [("solve_with_four_threads", "solve"), ("solve", "solve_with_four_threads")])
def test_a_forked_process_solves_whatever_threads_its_parent_gave_highs(steps):
    assert start(FORK, *steps).communicate()[0] == b"solved\n"


# The solver's process inherits this one's output, which therefore ends only when both have gone.
ENDLESS = """
import subprocess
from fastsupply.milp import highs
from tests.milp.test_optimise import cover

subprocess.DEVNULL = None
highs._CHILD = highs._CHILD.replace("    result =", "    print('solving', flush=True); result =")
cover(600, 2000, 12, 300)[2]()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("fate", ["SIGTERM", "SIGKILL"])
def test_nothing_outlives_a_killed_parent(tmp_path, fate):
    with start(ENDLESS, env=os.environ | {"TMPDIR": str(tmp_path)}) as parent:
        assert parent.stdout.readline() == b"solving\n"
        parent.send_signal(getattr(signal, fate))
        assert select.select([parent.stdout], [], [], 100)[0] and parent.stdout.read() == b""
    assert list(tmp_path.iterdir()) == []
