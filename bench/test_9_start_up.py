"""The wait at the command line: once to compile, and then on every run."""

import os
import statistics
import subprocess
import sys
import time


def test_first_and_later_runs(note, tmp_path):
    def run():
        start = time.perf_counter()
        command = [sys.executable, "-m", "fastsupply", "solve", "example:spearhead"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        stderr = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stderr
        return time.perf_counter() - start, stderr

    first, notice = run()
    later = [run() for _ in range(5)]
    assert "compiling" in notice
    assert not any(stderr for _, stderr in later)
    table, column = "Start-up", "`fastsupply solve example:spearhead`"
    note(table, "first run, which compiles", column, f"{first:.1f} s")
    note(table, "later runs", column, f"{statistics.median(seconds for seconds, _ in later):.2f} s")
