"""The manual's Python runs, and its `print` lines print what their comments say."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import fastsupply as fs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    Path("manual.py").write_text(code, encoding="utf-8")
    runpy.run_path("manual.py", run_name="manual")
    printed = capsys.readouterr().out.splitlines()
    promised = re.findall(r"^ *print\(.*\)  +# (.*)$", code, re.M)
    assert promised
    assert [line for line in promised if line not in printed] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console(page, cli, tmp_path, monkeypatch):
    """Each line shown under a command is in its output; `...` stands for lines left out."""
    monkeypatch.chdir(tmp_path)
    for session in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ fastsupply (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
            run = cli(*shlex.split(command))
            assert run.code == 0, run.err
            assert [line for line in shown.splitlines() if line not in ["", "...", *run.out.splitlines()]] == []


def test_the_sample_file_loads(tmp_path):
    (tmp_path / "sample.toml").write_text(blocks(ROOT / "docs" / "file-format.md", "toml")[0])
    assert fs.load(tmp_path / "sample.toml").solve("axis").supplied.any()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
