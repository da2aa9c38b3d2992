"""Compiling ahead of need: by the `warm` command, and by a second process."""

import os
import subprocess
import sys

import numba
import pytest

from fastsupply.cli.warm import every_kernel
from fastsupply.kernels import ahead
from fastsupply.kernels.compiler import linked

TWO_KERNELS = """
import time
from fastsupply.kernels import ahead, planes
from fastsupply.kernels.search import line

ahead.usable_cores, ahead.IDLE_SECONDS = lambda: 2, 60
ahead.USUAL_KERNELS = {"a test": ["search.line.marker_key", "planes.unpack_hexes"]}
assert line.marker_key.address
while "planes.unpack_hexes" not in ahead.ahead._taken:
    time.sleep(0.01)
assert planes.unpack_hexes.address
print(len(planes.unpack_hexes._dispatchers[0].stats.cache_hits))
"""


def test_the_usual_kernels_all_exist():
    named = [name for names in ahead.USUAL_KERNELS.values() for name in names]
    assert len(set(named)) == len(named)
    assert set(named) <= {each.name for each in every_kernel()}


def test_a_second_process_compiles_into_the_same_cache(tmp_path):
    (tmp_path / "numba.py").write_text("raise SystemExit('the working folder must not be searched')")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-P", "-c", TWO_KERNELS],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stdout == "1\n", done.stderr
    assert "compiling kernels for a test, 1 of about 2" in done.stderr


@pytest.mark.parametrize("executable", ["/nowhere/python", "/opt/editor", None])
def test_without_a_second_process_nothing_waits(monkeypatch, executable):
    monkeypatch.setattr(sys, "executable", executable)
    alone = ahead.Ahead()
    for name in ahead.USUAL_KERNELS["solving"]:
        alone.claim(name, is_shared=True)
        alone.release(name)
    assert alone._taken == set(ahead.USUAL_KERNELS["solving"])


def test_after_warm_nothing_is_compiled(cli):
    assert cli("warm").out.startswith(f"{len(linked.defined)} kernels are ready")
    assert "fastsupply.colonial.marches.run_week" in linked.defined
    again = subprocess.run([sys.executable, "-m", "fastsupply", "warm"], capture_output=True, text=True, check=True)
    explained = [sys.executable, "-m", "fastsupply", "explain", "example:spearhead", "3 Pz"]
    assert (
        "compiling" not in again.stderr + subprocess.run(explained, capture_output=True, text=True, check=True).stderr
    )


def test_warm_refuses_where_it_could_keep_nothing(cli, monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    run = cli("warm")
    assert (run.code, "NUMBA_CACHE_DIR" in run.err) == (2, True)
