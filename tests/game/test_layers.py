"""What import-linter and ruff cannot see."""

import ast
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import fastsupply as fs
from fastsupply.game.registry import PACKAGES, examples_of

SOURCE = Path(fs.__file__).parent


def test_no_underscore_name_leaves_its_package():
    defined, used = defaultdict(set), defaultdict(set)
    for path in SOURCE.rglob("*.py"):
        package = path.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[package].add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[package].add(node.id)
            elif isinstance(node, ast.Attribute):
                (defined if isinstance(node.ctx, ast.Store) else used)[package].add(node.attr)
            elif isinstance(node, ast.ImportFrom):
                used[package].update(alias.name for alias in node.names)
    del used["kernels"]  # they extend numba, through its own underscore names
    exempt = {"_fields", "_replace", "_asdict"}  # a named tuple's
    strays = [
        (package, name)
        for package, names in used.items()
        for name in names - defined[package] - exempt
        if name.startswith("_") and not name.startswith("__")
    ]
    assert strays == []


@pytest.mark.parametrize("rules", PACKAGES)
def test_using_a_game_imports_neither_typer_nor_another_game(rules, tmp_path):
    code = (
        "import sys, fastsupply as fs; scenario = fs.example(sys.argv[1]); fs.save(scenario, sys.argv[2]);"
        "fs.draw(scenario, sys.argv[2] + '.svg'); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, examples_of(rules)[0].stem, tmp_path / "saved.toml"]
    modules = subprocess.run(command, cwd=SOURCE.parent, capture_output=True, text=True, check=True).stdout.split()
    assert set(modules) & {"typer", *PACKAGES.values()} == {PACKAGES[rules]}
