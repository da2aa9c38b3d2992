"""The manual's Python runs, and its `print` lines print what their comments say."""

import re
import runpy
import shlex
import tomllib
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


def sessions(page):
    """The reader of a walk saves each block in the file that was last named. A block of one line is added to it."""
    manual = page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```(toml|csv|console)\n(.*?)^```", manual, re.S | re.M):
        language, text = block.groups()
        if language == "console":
            yield text
        elif page.name in ("first-check.md", "custom.md"):
            name = re.findall(rf"`(\w+\.{language})`", manual[: block.start()])[-1]
            with open(name, "a" if text.count("\n") == 1 else "w", encoding="utf-8") as file:
                file.write(text)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console(page, cli, tmp_path, monkeypatch):
    """Each line shown under a command is in its output; `...` stands for lines left out."""
    monkeypatch.chdir(tmp_path)
    for session in sessions(page):
        for command, shown in re.findall(r"^\$ fastsupply (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
            run = cli(*shlex.split(command))
            assert run.code == 0, run.err
            assert [line for line in shown.splitlines() if line not in ["", "...", *run.out.splitlines()]] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_toml(page):
    assert all(map(tomllib.loads, blocks(page, "toml")))


def test_the_sample_file_loads(tmp_path):
    (tmp_path / "sample.toml").write_text(blocks(ROOT / "docs" / "file-format.md", "toml")[0])
    assert fs.load(tmp_path / "sample.toml").solve("axis").supplied.any()


def test_the_readmes_rules_load(tmp_path):
    game = blocks(ROOT / "docs" / "custom.md", "toml")[0].replace('supply = "rules.toml"', "")
    (tmp_path / "game.toml").write_text(game + blocks(ROOT / "README.md", "toml")[0], encoding="utf-8")
    assert fs.load(tmp_path / "game.toml").solve("blue").via == ("draw", "throw", "draw", None, None)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose, re.M)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in readme] == []
