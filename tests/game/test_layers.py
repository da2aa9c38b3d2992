"""What import-linter and ruff cannot see."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fastsupply as fs
from fastsupply.game.registry import PACKAGES, examples_of

SOURCE = Path(fs.__file__).parent


def test_no_private_name_is_imported():
    """Ruff's PLC2701 allows such an import within one package."""
    imported = [
        (path.name, alias.name)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.name.startswith("_") and not alias.name.startswith("__")
    ]
    assert imported == []


@pytest.mark.parametrize("rules", PACKAGES)
def test_using_a_game_imports_neither_typer_nor_another_game(rules, tmp_path):
    code = (
        "import sys, fastsupply as fs; scenario = fs.example(sys.argv[1]); fs.save(scenario, sys.argv[2]);"
        "fs.draw(scenario, sys.argv[2] + '.svg'); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, examples_of(rules)[0].stem, tmp_path / "saved.toml"]
    modules = subprocess.run(command, cwd=SOURCE.parent, capture_output=True, text=True, check=True).stdout.split()
    assert set(modules) & {"typer", *PACKAGES.values()} == {PACKAGES[rules]}
