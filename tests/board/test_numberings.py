"""Printed numberings. The reference knows only where a printed number puts a hex's centre."""

import json
import pickle
import random
import re
from itertools import product

import numpy as np
import pytest

import fastsupply as fs

LAYOUTS = ["odd-q", "even-q", "odd-r", "even-r"]
COUNTINGS = ["plain", "doubled", "oblique-down", "oblique-up"]


def centre(column, row, layout, counting="plain", rows_upward=False, columns_leftward=False):
    """In lines and in half hexes along them."""
    right, down = -column if columns_leftward else column, -row if rows_upward else row
    line, along = (right, down) if layout.endswith("q") else (down, right)
    plain = 2 * along + (line % 2 == layout.startswith("odd"))
    return line, {"plain": plain, "doubled": along, "oblique-down": 2 * along + line, "oblique-up": 2 * along - line}[
        counting
    ]


def assert_neighbours_touch(grid, centres):
    """`centres` are by flat index."""
    for hex, (line, along) in centres.items():
        touching = {other for other, (a, b) in centres.items() if (abs(a - line), abs(b - along)) in ((0, 2), (1, 1))}
        assert {*grid.neighbours(hex).tolist()} & centres.keys() == touching


def assert_round_trips(grid, folder):
    hexes = np.arange(grid.size)
    labels = grid.label(hexes)
    assert labels.tolist() == [*map(grid.label, hexes)] and len(set(labels)) == grid.size
    assert grid.index(labels).tolist() == [grid.index(label.lower()) for label in labels] == hexes.tolist()
    assert np.array_equal(grid.from_axial(grid.to_axial(hexes)), hexes)
    assert pickle.loads(pickle.dumps(grid)) == grid.replace() == grid and hash(grid.replace()) == hash(grid)
    rng = np.random.default_rng(0)
    sides = (rng.random((*grid.shape, 6)) < 0.1) * rng.choice([1, 8], (*grid.shape, 6))
    scenario = fs.eastfront.Scenario(fs.Map(grid, rng.integers(0, 4, grid.shape), sides), fs.Units([], []))
    for path in (folder / "a.toml", folder / "a.npz"):
        fs.save(scenario, path)
        assert fs.load(path) == scenario


@pytest.mark.parametrize(("layout", "counting"), list(product(LAYOUTS, COUNTINGS)))
def test_every_way_of_counting(tmp_path, layout, counting):
    styles = [("{:02}{:02}", None), ("{}.{}", None), ("{}-{}", "{column}-{row}"), ("{1:02}{0:02}", "{row:2}{column:2}")]
    for number, (upward, leftward) in enumerate(product([False, True], repeat=2)):
        scheme = {"layout": layout, "counting": counting, "rows_upward": upward, "columns_leftward": leftward}
        first = (6 + number, 7) if counting == "plain" else (number, 1)
        dotted = fs.Grid(5, 6, first="{}.{}".format(*first), **scheme)
        printed = [map(int, label.split(".")) for label in dotted.label(range(30))]
        assert_neighbours_touch(dotted, {hex: centre(*numbers, **scheme) for hex, numbers in enumerate(printed)})
        (tmp_path / "a.csv").write_text(
            "hex,terrain\n" + "".join(f"{label},\n" for label in dotted.label(range(30))[::-1])
        )
        assert fs.import_map(tmp_path / "a.csv", **scheme).map.grid == dotted
        style, numbering = styles[(number + LAYOUTS.index(layout)) % 4]
        assert_round_trips(fs.Grid(5, 6, first=style.format(*first), numbering=numbering, **scheme), tmp_path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_sheet_keeps_its_own_shape_wherever_it_lies(tmp_path, layout):
    rng = random.Random(layout)
    for _ in range(8):
        sheets, own = {}, {}
        for prefix in ("A", "B-", "C"):
            parity = rng.choice(["odd", "even"]) + layout[-2:] if sheets else layout
            sheet = own[prefix] = fs.Grid(
                rng.randint(1, 4), rng.randint(1, 4), parity, first=rng.choice(["1.1", "2.2"])
            )
            sheets[prefix] = {"first": sheet.first, "last": sheet.label(sheet.size - 1), "layout": parity}
            sheets[prefix] |= {"right": rng.randint(-4, 4), "down": rng.randint(-4, 4)} if prefix != "A" else {}
        grid, covered = fs.Grid.from_sheets(sheets, layout), set()
        for prefix, sheet in own.items():
            centres = {
                grid.index(prefix + label): centre(*map(int, label.split(".")), sheet.layout)
                for label in sheet.label(range(sheet.size))
            }
            assert len(centres) == sheet.size
            assert_neighbours_touch(grid, centres)
            offset = np.subtract(*(divmod(grid.index(each + own[each].first), grid.columns) for each in (prefix, "A")))
            assert offset.tolist() == [sheets[prefix].get(key, 0) for key in ("down", "right")]
            whole = fs.Map.from_features(
                grid, terrain={"woods": f"{prefix}{sheet.first}..{prefix}{sheets[prefix]['last']}"}
            )
            assert {*np.flatnonzero(whole.terrain)} == centres.keys()
            covered |= centres.keys()
        assert {*np.flatnonzero(~whole.missing)} == covered
        assert_round_trips(grid, tmp_path)


def test_sheets_lie_side_by_side_or_overlap(tmp_path):
    (tmp_path / "a.toml").write_text(
        'format = 1\nrules = "east-front"\n[map]\nlayout = "odd-q"\n[map.sheets]\n'
        'A = { first = 101, last = 302 }\nB = { First = "0101", last = "0202", right = 2 }\nC = { first = 101, last = 102 }'
    )
    grid = fs.load(tmp_path / "a.toml").map.grid
    assert grid.label(range(5)).tolist() == ["A0101", "A0201", "A0301", "B0201", "C0101"]
    assert grid.index("b101") == 2
    for label, message in (("A0401", "sheet 'A': hex 0401 is off the map"), ("D0101", "start at A0101, B0101, C0101")):
        with pytest.raises(fs.ScenarioError, match=message):
            grid.index(label)


SHEET = {"first": "0101", "last": "0202"}


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"A": SHEET, "a": SHEET}, "could not be told apart"),
        ({"1": SHEET, "12": SHEET}, "could not be told apart"),
        ({"A/": SHEET}, "a prefix may have"),
        ({"A": SHEET | {"right": 1}}, "placed from the first"),
        ({"A": SHEET, "B": SHEET | {"layout": "odd-r"}}, "do not fit"),
        ({"A": SHEET, "B": SHEET | {"right": 10**6, "down": 10**6}}, "past the limit"),
        ({"A": {"first": "0201", "last": "0102"}}, "add columns_leftward"),
    ],
    ids=range(7),
)
def test_bad_sheets(sheets, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.Grid.from_sheets(sheets, "odd-q")


def renumbered(grid, way):
    if way == "sheets":
        west = {"first": "0.0", "last": f"1.{grid.rows - 1}"}
        options = {"sheets": {"W": west, "E": {"first": "0.0", "last": f"{grid.columns - 3}.{grid.rows - 1}"}}}
    else:
        options = {"first": "0000", "counting": way, "columns_leftward": True}
    grids = (fs.Grid(*grid.shape, parity + grid.layout[-2:], **options) for parity in ("odd", "even"))
    return next(each for each in grids if each.first_line_shifted == grid.first_line_shifted)


@pytest.mark.parametrize("way", ["sheets", "doubled", "oblique-down"])
@pytest.mark.parametrize("name", ["spearhead", "civil-war", "colonial", "relays"])
def test_every_game_reads_and_writes_them(tmp_path, cli, name, way):
    """An example's file, with each label swapped for its new one."""
    old = fs.example(name)
    grid = renumbered(old.map.grid, way)
    document = fs.formats.document_of(old, binary=False)
    labels = dict(zip(old.map.grid.label(range(grid.size)), grid.label(range(grid.size)), strict=True))

    def swapped(value, key=""):
        if isinstance(value, dict):
            return {labels.get(key, key): swapped(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [swapped(inner, key) for inner in value]
        is_text = isinstance(value, str) and key not in ("id", "title", "name")
        return re.sub(r"\b[0-9]{4}\b", lambda match: labels.get(match[0], match[0]), value) if is_text else value

    document = swapped(document) | {"map": old.map.replace(grid=grid)}
    new = fs.formats.read_document(document)
    assert np.array_equal(new.units.hex, old.units.hex)
    for path in (tmp_path / "a.npz", tmp_path / "a.toml"):
        fs.save(new, path)
        assert fs.load(path) == new
    before, after = (
        json.loads(cli("solve", file, "--format", "json").out)["units"] for file in (f"example:{name}", path)
    )
    assert [(labels.get(unit["hex"]), unit["supplied"]) for unit in before] == [
        (unit["hex"], unit["supplied"]) for unit in after
    ]
