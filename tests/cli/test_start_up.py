"""A run imports only what it needs."""

import subprocess
import sys

import pytest

import fastsupply as fs

SOLVE = """
import atexit, sys
from fastsupply.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def test_a_solve_with_compiled_kernels_imports_neither_numbas_library_nor_other_features():
    command = [sys.executable, "-c", SOLVE, "solve", "example:spearhead"]
    first, second = (subprocess.run(command, check=True, capture_output=True, text=True) for _ in range(2))
    assert first.stdout == second.stdout and "axis: 25 of 26 in supply" in second.stdout
    ours = ("civilwar", "colonial", "custom", "whatif", "formats.imports", "engine.search", "cli.turn")
    assert not {"scipy.linalg", "numba.np.linalg", *(f"fastsupply.{name}" for name in ours)} & {*second.stderr.split()}


@pytest.mark.parametrize("name", fs.__all__)
def test_every_public_name_is_found(name):
    assert name in dir(fs) and getattr(fs, name).__name__.rpartition(".")[2] == name
