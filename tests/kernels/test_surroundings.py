"""Unusual ways to run the package end in an answer or in one line, and never in a traceback."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import fastsupply as fs

PACKAGE = Path(fs.__file__).parent
FROM_A_ZIP = """
import sys
import fastsupply as fs
from fastsupply.kernels import dense

assert fs.__file__.startswith(sys.argv[1])
assert dense.fill.address
fs.save(fs.example("relays"), "relays.toml")
"""


def python(*arguments, folder=None, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize("command", [["solve"], ["threats", "--side", "axis"], ["what-if", "--side", "axis"]])
def test_with_numbas_compiler_turned_off(command):
    run = python("-m", "fastsupply", *command, "example:spearhead", NUMBA_DISABLE_JIT="1")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert "NUMBA_DISABLE_JIT is set" in run.stderr


@pytest.fixture(params=["package.zip", "package.whl"])
def from_a_zip(request, tmp_path):
    """Run Python with the package in an archive. Numba has a cache for the first name, and none for the second."""
    with zipfile.ZipFile(path := tmp_path / request.param, "w") as archive:
        for file in PACKAGE.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(PACKAGE.parent))

    def run(*arguments):
        done = python(*arguments, folder=tmp_path, PYTHONPATH=str(path), XDG_CACHE_HOME=str(tmp_path / "cache"))
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_kernels_and_examples_in_a_zip(from_a_zip, tmp_path, cli):
    from_a_zip("-c", FROM_A_ZIP, tmp_path)
    assert fs.load(tmp_path / "relays.toml") == fs.example("relays")
    assert from_a_zip("-m", "fastsupply", "example") == cli("example").out


def test_the_page_and_the_template_in_a_zip(from_a_zip, tmp_path, cli):
    assert from_a_zip("-m", "fastsupply", "import", "--template") == cli("import", "--template").out
    from_a_zip("-m", "fastsupply", "render", "example:pocket", "--output", "zipped.html")
    cli("render", "example:pocket", "--output", tmp_path / "plain.html")
    assert (tmp_path / "zipped.html").read_bytes() == (tmp_path / "plain.html").read_bytes()
