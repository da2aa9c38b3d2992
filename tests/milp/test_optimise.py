import _thread
import itertools
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.optimize

from fastsupply.milp import highs
from fastsupply.milp.optimise import Programme


def cover(sites, needs, size, time_limit):
    rng, programme = np.random.default_rng(0), Programme(time_limit=time_limit)
    rows = [rng.choice(sites, size, replace=False).tolist() for _ in range(needs)]
    for row in rows:
        programme.require({programme.variable(site): 1 for site in row}, least=1)
    every = {site for row in rows for site in row}
    return programme, rows, lambda: programme.maximise([dict.fromkeys(every, -1)], fallback=dict.fromkeys(every, 1))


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
    programme, weights = Programme(time_limit=300), [5, 4, 3, 7, 6, 2]
    programme.require({programme.variable(n): weight for n, weight in enumerate(weights)}, most=13)
    for _ in range(padding):
        programme.require({0: 1, 1: 1}, most=2)
    goals = [dict.fromkeys(range(6), 30_000), dict(enumerate([1, 9, 2, 30, 4, 3]))]
    values = programme.maximise(goals)
    legal = (each for each in itertools.product((0, 1), repeat=6) if np.dot(each, weights) <= 13)
    best = max(legal, key=lambda each: [np.dot(each, list(goal.values())) for goal in goals])
    assert (tuple(values.values()), programme.proven, len(children)) == (best, True, bool(padding))


@pytest.mark.parametrize("time_limit", [0, 0.3])
def test_out_of_time_the_answer_is_legal_and_unproven(time_limit, children):
    programme, rows, solve = cover(600, 2000, 12, time_limit)
    values = solve()
    assert all(any(values[site] for site in row) for row in rows)
    assert not programme.proven
    assert all(child.poll() is not None for child in children)


def test_an_illegal_answer_from_the_solver_is_not_believed(monkeypatch):
    monkeypatch.setattr(scipy.optimize, "milp", lambda c, **_: SimpleNamespace(x=np.full(len(c), 0.4), success=True))
    programme, _, solve = cover(6, 4, 2, 10)
    assert (set(solve().values()), programme.proven) == ({1}, False)


def test_a_fallback_must_be_legal():
    with pytest.raises(ValueError, match="fallback"):
        cover(6, 4, 2, 10)[0].maximise([])


def test_ctrl_c_ends_the_solver(monkeypatch, children):
    monkeypatch.setattr(highs, "sleep", lambda _: _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        cover(600, 2000, 12, 3600)[2]()
    assert [child.poll() is not None for child in children] == [True]
