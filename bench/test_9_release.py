"""The built-in games against version 0.1.0, whose kernels were written for them alone. The two take turns."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

import fastsupply as fs
from bench.shapes import front, frontier, western_theatre
from bench.workloads import ROOT
from fastsupply.benchmark.rates import MOVES, jittered, random_moves

TABLE = "Against version 0.1.0"
CALLS = ["`solve`", "`solve_many`", "`evaluate`"]


def seconds(process, call):
    print(call, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(note, released, folder, row, scenario, side, calls, *, worlds, moves):
    units, hexes = random_moves(scenario, moves)
    fs.save(scenario, folder / "game.npz")
    np.savez(folder / "calls.npz", worlds=jittered(scenario, worlds), units=units, hexes=hexes)
    command = [sys.executable, ROOT / "bench/timer.py", folder / "game.npz", folder / "calls.npz", side]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(tree)}, **pipes))
            for tree in (released, ROOT)
        ]
        for call in calls:
            rounds = [[seconds(process, call) for process in processes]]
            end = time.monotonic() + 1.5
            while time.monotonic() < end or len(rounds) < 4:
                rounds.append([seconds(process, call) for process in processes])
            before, now = np.min(rounds, axis=0)
            note(TABLE, row, call, now, before)


def test_east_front(note, released, tmp_path, work):
    worlds = min(max(3_000_000 // len(work.scenario.units), 4), 1024)
    row = f"East Front, {work.name}"
    compare(note, released, tmp_path, row, work.scenario, work.side, CALLS, worlds=worlds, moves=MOVES)


@pytest.mark.parametrize(
    ("game", "make", "side", "more"),
    [("Civil War", western_theatre, "union", []), ("colonial", frontier, "axis", ["`stages`"])],
)
def test_other_game(note, released, tmp_path, game, make, side, more):
    scenario = make(front("campaign"))
    compare(note, released, tmp_path, f"{game}, campaign", scenario, side, CALLS + more, worlds=64, moves=100)
