"""Requests through the pipe of `fastsupply serve`, from a Python client. The goal for a push and a count is 100 microseconds."""

import json
import subprocess
import sys
import timeit
from contextlib import contextmanager

import pytest

import fastsupply as fs
from fastsupply.benchmark.rates import best_seconds

TABLE, MOVES, ROUNDS = "Through `serve`", 1000, 30
ECHO = "import os\nwhile line := os.read(0, 999): os.write(1, line)"
COUNTS, POP = {"do": "counts"}, {"do": "pop"}


@contextmanager
def talking_to(*arguments):
    with subprocess.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:

        def exchange(*requests):
            other.stdin.write("".join(f"{json.dumps(each)}\n" for each in requests).encode())
            other.stdin.flush()
            for _ in requests:
                assert "error" not in json.loads(other.stdout.readline())

        yield exchange


@pytest.fixture
def pushes(work):
    units, moved = work.scenario.units, work.positions[0]
    return [
        {"do": "push", "unit": units.id[unit], "hex": work.grid.label(moved[unit])}
        for unit in range(min(len(units), 200))
    ]


def test_serving(note, work, pushes, tmp_path):
    def measure(row, step):
        times = []
        for _ in range(ROUNDS):
            times.append(timeit.timeit(lambda: [*map(step, pushes)], number=1))
            exchange(*[POP] * len(pushes))
        note(TABLE, row, work.name, min(times) / len(pushes))

    fs.save(work.scenario, tmp_path / "game.npz")
    with talking_to("-m", "fastsupply", "serve") as exchange:
        exchange({"do": "load", "file": str(tmp_path / "game.npz")})
        measure("a `push`, whose reply has the counts", exchange)
        measure("a `push` and a `counts`, sent together", lambda push: exchange(push, COUNTS))
        measure("the same, waiting for each reply", lambda push: (exchange(push), exchange(COUNTS)))
        moves = [[push["unit"], push["hex"]] for push in pushes] * (MOVES // len(pushes))
        seconds = best_seconds(lambda: exchange({"do": "evaluate", "moves": moves}))
        note(TABLE, f"a move, among {MOVES:,} in one `evaluate`", work.name, seconds / len(moves))
    with talking_to("-c", ECHO) as exchange:
        seconds = best_seconds(lambda: [*map(exchange, pushes)])
        note(TABLE, "an exchange with a process that only echoes", work.name, seconds / len(pushes))
