import io
import itertools
import os
import sys
import tracemalloc
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsupply as fs
from fastsupply import cli as command_line
from fastsupply import colonial, eastfront, whatif
from fastsupply.game.registry import example_path

SPEARHEAD = fs.example("spearhead")
TOO_LARGE = 'format=1\nrules="{}"\n[map]\nlayout="odd-q"\nfirst="1.1"\nlast="20000.10000"'
TILED = '<map orientation="hexagonal" width="{0}" height="{0}" tilewidth="32" tileheight="32" hexsidelength="16" staggeraxis="x" staggerindex="odd">{1}</map>'  # noqa: E501


def peak_bytes_in_refusing(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(fs.ScenarioError, match=message):
            call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("rules", ["colonial", "civil-war"])
def test_a_map_past_its_games_limit_is_refused_before_any_array_is_made(tmp_path, rules):
    (tmp_path / "a.toml").write_text(TOO_LARGE.format(rules))
    message = "past the limit of 20,000,000 for"
    assert peak_bytes_in_refusing(lambda: fs.load(tmp_path / "a.toml"), rf"a\.toml: map: .*{message}") < 80e6
    for name, text, layout in (
        ("a.txt", "1.1 woods\n4900.4900 woods", None),
        ("a.csv", "hex,terrain\n1.1,woods\n4900.4900,woods", "odd-q"),
        ("a.tmx", TILED.format(4900, ""), None),
    ):
        (path := tmp_path / name).write_text(text)
        assert peak_bytes_in_refusing(lambda: fs.import_map(path, rules=rules, layout=layout), message) < 80e6  # noqa: B023


@pytest.mark.parametrize("name", ["a.toml", "a.npz"])
def test_a_file_saved_before_its_game_had_a_limit_still_opens(tmp_path, monkeypatch, name):
    scenario = fs.example("colonial")
    scenario = scenario.replace(what_if=whatif.WhatIf(events=[whatif.Event("lose-source", rate=1e-5)]))
    fs.save(scenario, tmp_path / name)
    monkeypatch.setattr(colonial.Scenario, "max_hexes", 10)
    assert fs.load(tmp_path / name) == fs.load(tmp_path / name).replace() == scenario


@pytest.mark.parametrize("name", ["colonial", "civil-war"])
def test_a_scenario_past_its_games_limit_is_built_but_not_solved(monkeypatch, name):
    scenario = fs.example(name)
    monkeypatch.setattr(type(scenario), "max_hexes", 10)
    assert scenario.replace(map=scenario.map.replace()) == scenario
    with pytest.raises(fs.ScenarioError, match=r"past the limit of 10 for .* rules"):
        scenario.solver(scenario.sides[0])


def test_long_lines_are_refused_before_any_is_walked(tmp_path):
    (tmp_path / "a.txt").write_text("0101 woods\n9999 woods\n" + "0101-9999 rail\n" * 15_000)
    line = '<object x="0" y="0" class="rail"><polyline points="0,0 20000,30000"/></object>'
    (tmp_path / "a.tmx").write_text(TILED.format(1000, f"<objectgroup>{line * 1500}</objectgroup>"))
    for name in ("a.txt", "a.tmx"):
        assert peak_bytes_in_refusing(lambda: fs.import_map(tmp_path / name), "2,000,000 hexes in all") < 80e6  # noqa: B023


def test_an_endless_list_is_refused():
    with pytest.raises(fs.ScenarioError, match="events is past the limit of 100,000"):
        whatif.WhatIf(events=itertools.repeat(whatif.Event("eliminate", unit="a")))


def test_ids_in_another_case_take_work_in_proportion_to_their_number():
    def calls(count):
        ids = [f"Unit {count} {number}" for number in range(count)]
        units = fs.Units(["axis"] * count, [0] * count, id=ids)
        attacks = [eastfront.Attack(name, [name.upper()]) for name in ids]
        made = itertools.count()
        sys.setprofile(lambda *_: next(made))
        try:
            eastfront.Scenario(SPEARHEAD.map, units, attacks=attacks)
        finally:
            sys.setprofile(None)
        return next(made)

    assert calls(400) < 5 * calls(100)


def writers(path):
    yield lambda: fs.save(SPEARHEAD, path.with_suffix(".toml"))
    yield lambda: fs.save(SPEARHEAD, path.with_suffix(".npz"))
    yield lambda: fs.draw(SPEARHEAD, path.with_suffix(".svg"))


def test_a_write_protected_file_is_not_replaced(tmp_path, cli):
    files = [tmp_path / f"a.{ending}" for ending in ("toml", "npz", "svg")]
    for file, write in zip(files, writers(tmp_path / "a"), strict=True):
        file.write_text("old")
        file.chmod(0o444)
        with pytest.raises(fs.ScenarioError, match="write-protected"):
            write()
    assert cli("example", "pocket", "--output", files[0]).code == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_symlink_loop(tmp_path):
    for name in ("a.toml", "a.npz", "a.svg", "a.csv", "folder"):
        (tmp_path / name).symlink_to(name)
    for call in (
        *writers(tmp_path / "a"),
        *writers(tmp_path / "folder" / "a"),
        lambda: fs.load(tmp_path / "a.toml"),
        lambda: fs.load(tmp_path / "a.npz"),
        lambda: fs.import_map(tmp_path / "a.csv", layout="odd-q"),
    ):
        with pytest.raises(fs.ScenarioError, match="symbolic links"):
            call()
    (tmp_path / "link.toml").symlink_to("real.toml")
    fs.save(SPEARHEAD, tmp_path / "link.toml")
    assert fs.load(tmp_path / "real.toml") == SPEARHEAD


def test_running_out_of_memory(cli, monkeypatch):
    monkeypatch.setattr(eastfront, "generate", lambda *_, **__: np.empty(2**62, np.uint8))
    run = cli("generate")
    assert (run.code, run.err.startswith("fastsupply: out of memory (Unable to allocate")) == (1, True)


def test_an_error_has_one_return_a_line_on_windows(monkeypatch, tmp_path):
    (tmp_path / "a.txt").write_text("0101 forest")
    monkeypatch.setattr(os, "linesep", "\r\n")
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(written := io.BytesIO(), newline="\r\n", write_through=True))
    monkeypatch.setattr(sys, "argv", ["fastsupply", "import", str(tmp_path / "a.txt")])
    with pytest.raises(SystemExit):
        command_line.main()
    assert written.getvalue().count(b"\r") == written.getvalue().count(b"\r\n") > 3


SHEET = {"first": "0101", "last": "0202"}
ODD_VALUES = [None, True, 3, -1, 2.5, float("nan"), 10**400, Decimal("NaN"), np.int64(3), np.float32(1), np.array(3)]
ODD_VALUES += [
    "",
    "x",
    "a\0b",
    "\ud800",
    b"x",
    [],
    [None],
    [[1], 2],
    [3.5],
    {},
    {1: 2},
    {"x": None},
    {"x"},
    object(),
    len,
]
ODD_VALUES += [
    np.zeros((2, 2)),
    np.array(["x", "y"]),
    pd.Series([1, 2]),
    pd.DataFrame({"a": [1, 2]}),
    pd.NA,
    io.StringIO(),
]
ODD_VALUES += [eastfront.Scenario, Path("absent/x.toml")]
GRID = SPEARHEAD.map.grid


def fitted(**keys):
    return SPEARHEAD.replace(what_if=whatif.WhatIf(events=[whatif.Event(**keys)]))


CALLS = {
    "Grid": (fs.Grid, {"rows": 3, "columns": 3, "layout": "odd-q"}, "first numbering rows_upward"),
    "label": (GRID.label, {"index": 0}, ""),
    "index": (GRID.index, {"label": "0101"}, ""),
    "neighbours": (GRID.neighbours, {"hexes": 0}, ""),
    "distance": (GRID.distance, {"start": [0, 1, 2], "end": 1}, ""),
    "Map": (SPEARHEAD.map.replace, {}, "grid terrain hexsides"),
    "Units": (
        lambda **columns: eastfront.Scenario(SPEARHEAD.map, fs.Units(**columns)),
        {"side": ["axis"] * 2, "hex": [0, 1]},
        "id combat zoc movement division marker",
    ),
    "from_tables": (
        fs.Map.from_tables,
        {"terrain": {(0, 0): "woods", (0, 1): ""}, "layout": "flat-top", "coordinates": "axial"},
        "routes hexsides numbering first",
    ),
    "rows of names": (fs.Map.from_tables, {"terrain": [["woods"]], "layout": "odd-q"}, "first counting sheets"),
    "chains": (lambda road: fs.Map.from_tables([["", ""]], "odd-q", routes={"a": road, "b": [road]}), {"road": 0}, ""),
    "from_sheets": (fs.Grid.from_sheets, {"sheets": {"A": SHEET}, "layout": "odd-q"}, "counting columns_leftward"),
    "sheet": (lambda **keys: fs.Grid.from_sheets({"A": SHEET, "B": keys}, "odd-q"), SHEET, "right down layout"),
    "from_axial": (SPEARHEAD.map.grid.from_axial, {"coordinates": (0, 0)}, ""),
    "unit": (SPEARHEAD.units.index, {"unit": 0}, ""),
    "get": (SPEARHEAD.units.get, {"property": "kind"}, ""),
    "Scenario": (
        SPEARHEAD.replace,
        {},
        "map units sources converted breaches attacks attack_supply pools title what_if",
    ),
    "load": (fs.load, {"path": example_path("pocket")}, "units"),
    "save": (fs.save, {"scenario": SPEARHEAD, "path": "a.toml"}, "like"),
    "draw": (lambda **keys: fs.draw(SPEARHEAD.solve("axis"), **keys), {"path": "a.svg"}, "unit values caption"),
    "drawn": (fs.draw, {"subject": SPEARHEAD, "path": "a.svg"}, ""),
    "example": (fs.example, {"name": "pocket"}, ""),
    "import_map": (
        fs.import_map,
        {"path": "map.txt"},
        "legend unknown rules units terrain hexsides layout first numbering rows_upward "
        "unlisted columns readings exit_order columns_leftward counting sheets return_summary",
    ),
    "move": (fitted, {"kind": "move", "unit": "4 Pz", "to": "0101"}, "chance name one_of together"),
    "near": (fitted, {"kind": "move", "unit": "4 Pz", "within": 1}, "near"),
    "cut": (fitted, {"kind": "cut-rail", "rate": 1}, "hexes"),
    "blow": (fitted, {"kind": "blow-bridge", "rate": 1}, "hexsides"),
    "WhatIf": (lambda **keys: SPEARHEAD.replace(what_if=whatif.WhatIf(**keys)), {}, "weather events"),
    "run": (whatif.run, {"scenario": SPEARHEAD, "side": "axis", "worlds": 1}, "seed width watch threads"),
    "influences": (lambda unit: whatif.run(SPEARHEAD, "axis", worlds=1).influences(unit), {"unit": 0}, ""),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_argument_raises_nothing_but_a_scenario_error(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("map.txt").write_text("0101 woods")
    (call, usual, others), crashes, refusals = CALLS[name], [], 0
    for key, (number, value) in itertools.product([*usual, *others.split()], enumerate(ODD_VALUES)):
        try:
            call(**usual | {key: value})
        except fs.ScenarioError:
            refusals += 1
        except Exception as error:
            crashes.append(f"{key} = value {number}: {error!r}")
    assert (crashes, refusals > 0) == ([], True)
