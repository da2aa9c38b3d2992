"""One solve on two threads, and with only the instructions of an older processor."""

import json
import os
import platform
import subprocess
import sys
from itertools import cycle

import pytest

from bench.shapes import SHAPES, front, shaped
from bench.workloads import ROOT, Workload, best_in_turns

TABLE = "One solve (against one thread with every instruction)"
AVX2 = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}


def solve_times(size, threads):
    base, times = front(size), {}
    for name, scenario in {"East Front": base, **{shape: shaped(shape, base) for shape in SHAPES}}.items():
        positions = cycle(Workload(size, scenario).positions)
        solvers = [scenario.solver("axis", threads=n) for n in threads]
        calls = {each.threads: (lambda each=each, at=positions: each.solve(next(at)).supplied, 1) for each in solvers}
        times[name] = list(best_in_turns(calls, 1).values())
    return times


def test_threads_and_instructions(note):
    ours, campaign = solve_times("continent", [1, 2]), solve_times("campaign", [1])
    for name, (one, two) in ours.items():
        note(TABLE, name, "continent, two threads", two, one)
    if platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("AVX2 is an x86 extension")
    script = (
        f"import json, {__name__} as m; print(json.dumps([m.solve_times(s, [1]) for s in ('campaign', 'continent')]))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=os.environ | AVX2)
    for size, older, usual in zip(("campaign", "continent"), json.loads(output), (campaign, ours), strict=True):
        for name, (seconds,) in older.items():
            note(TABLE, name, f"{size}, AVX2", seconds, usual[name][0])
