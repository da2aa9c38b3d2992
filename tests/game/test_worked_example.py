"""The game in docs/adding-a-game.md works as it is printed, once its files and its line are in place."""

import ast
import re
import runpy
import sys
from pathlib import Path

import pytest

import fastsupply as fs
from fastsupply.game import registry
from tests.game import test_registry as contract
from tests.test_docs import ROOT, blocks

PAGE = ROOT / "docs" / "adding-a-game.md"


@pytest.fixture
def usage(tmp_path, monkeypatch):
    """Installs the game, and gives the code that uses it."""
    game, line, usage = blocks(PAGE, "py")
    monkeypatch.chdir(tmp_path)
    for text in (game, *blocks(PAGE, "toml"), "# fastsupply/outposts/__init__.py"):
        path = Path(text.splitlines()[0].removeprefix("# "))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    monkeypatch.setattr(fs, "__path__", [*fs.__path__, str(tmp_path / "fastsupply")])
    ((rules, package),) = ast.literal_eval(f"{{{line}}}").items()
    monkeypatch.setitem(registry.PACKAGES, rules, package)
    yield usage
    del sys.modules[package], sys.modules[f"{package}.game"], fs.outposts


def test_it_prints_what_the_page_says(usage, capsys):
    Path("usage.py").write_text(usage, encoding="utf-8")
    runpy.run_path("usage.py")
    (plan,), promised = blocks(PAGE, "text"), re.findall(r"^print\(.*\)  # (.*)$", usage, re.M)
    assert capsys.readouterr().out.splitlines() == [*plan.splitlines(), *promised]


def test_it_keeps_the_contract_and_reaches_the_command_line(usage, cli, tmp_path):
    path = registry.example_path("outposts")
    contract.test_scenarios("outposts", path, tmp_path)
    contract.test_explanations("outposts", path, cli)
    assert "scouts" in cli("solve", "example:outposts").out
    assert cli("render", "example:outposts", "--side", "blue", "-o", "outposts.svg").code == 0
    assert "railway" in Path("outposts.svg").read_text(encoding="utf-8")
