"""The wait before a process has its first answer: once to compile, and then on every run."""

import os
import subprocess
import sys
import time

import pytest

from bench.workloads import ROOT

TABLE, COLUMN = "Start-up", "a whole process"
SOLVE = ["-m", "fastsupply", "solve", "example:spearhead"]
LEAST = ["-c", "import numba; numba.njit(lambda x: x + 1)(1)"]
JOB = [
    "-c",
    """
import numpy as np
import fastsupply as fs

scenario = fs.example("spearhead")
supply, solver = scenario.solve("axis"), scenario.solver("axis")
print(supply.explain("3 Pz"), supply.explain("4 Pz"))
search = solver.search()
search.push(0, 5)
search.pop()
search.evaluate([0, 1], [5, 6])
search.threats()
solver.solve_many(np.tile(scenario.units.hex, (300, 1)))
fs.whatif.run(scenario, "axis", worlds=1000, turns=2)
""",
]
PUSH_AND_POP = """
import numba
import fastsupply as fs

@numba.njit
def try_a_move(search):
    search.push(0, 5)
    count = search.count
    search.pop()
    return count

try_a_move(fs.example("spearhead").solver("axis").search())
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run Python, and give its seconds and its stderr. Bytecode is kept, as it is for an installed package."""
    folder = tmp_path_factory.mktemp("start-up")
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def run(arguments, kernels=folder / "kernels"):
        caches = {"NUMBA_CACHE_DIR": str(kernels), "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=ROOT, env=inherited | caches, check=True, capture_output=True, text=True
        )
        return time.perf_counter() - start, done.stderr

    run(LEAST)
    return run


def as_long_as(seconds, other):
    return f"{seconds:.2f} s ({seconds / other:.2f} times as long)"


def test_first_runs(note, run, tmp_path):
    """The goals are at most 8 and 30 times as long as numba alone."""
    rows = {
        "the first `fastsupply solve example:spearhead`": SOLVE,
        "the first run of a script that does everything": JOB,
    }
    for number, (row, command) in enumerate(rows.items()):
        rounds = [(run(LEAST)[0], *run(command, tmp_path / f"kernels-{number}-{again}")) for again in range(2)]
        least, seconds, notices = zip(*rounds, strict=True)
        assert all("compiling" in notice for notice in notices)
        note(TABLE, row, COLUMN, as_long_as(min(seconds), min(least)))


def test_later_runs(note, run):
    """The goals are at most 1.1 and 2.5 times as long."""
    commands = [LEAST, SOLVE, ["-c", PUSH_AND_POP]]
    for command in commands[1:]:
        run(command)
    rounds = [[run(command) for command in commands] for _ in range(7)]
    assert not any(stderr for results in rounds for _, stderr in results)
    least, solve, push = (min(results)[0] for results in zip(*rounds, strict=True))
    note(TABLE, "numba compiling `x + 1`", COLUMN, f"{least:.2f} s")
    note(TABLE, "a later `fastsupply solve example:spearhead`", COLUMN, as_long_as(solve, least))
    note(TABLE, "a script that compiles a call of `push` and `pop`", COLUMN, as_long_as(push, least))
