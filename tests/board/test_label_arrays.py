"""`Grid.label` and `Grid.index` on many hexes at once."""

import numpy as np
import pandas as pd
import pytest

import fastsupply as fs

GRID = fs.Grid(12, 30, "odd-r", first="0101")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"first": "1.1"},
        {"first": "098098"},
        {"first": "0140", "rows_upward": True},
        {"first": "A1", "numbering": "{row:A}{column}"},
        {"first": "WA-01e", "numbering": "W{column:AB}-{row:2}e"},
        {"first": "1x1", "numbering": "{column}x{row}"},
    ],
)
@pytest.mark.parametrize("shape", [(0,), (3,), (2, 0), (4, 5, 60)])
def test_arrays_agree_with_single_hexes(options, shape):
    grid = fs.Grid(28, 30, "odd-q", **options)
    hexes = np.random.default_rng(1).integers(-1, grid.size, shape)
    hexes.flat[:1] = -1
    labels = grid.label(hexes)
    assert labels.shape == shape
    assert labels.ravel().tolist() == [grid.label(hex) if hex >= 0 else None for hex in hexes.flat]
    assert np.array_equal(grid.label(hexes.tolist()), labels)
    for given in (labels, labels.tolist()):
        assert grid.index(given).dtype == np.int64
        assert np.array_equal(grid.index(given), hexes)


@pytest.mark.parametrize(
    "given",
    [
        (31, -1),
        [np.int8(31), None],
        np.array([31, -1], np.int8),
        np.ma.array([31, 5], mask=[False, True]),
        pd.Series([31, -1], index=[7, 3]),
        pd.Series([31, None]),
        pd.Series([31, None], dtype="Int64"),
    ],
)
def test_kinds_of_index(given):
    assert GRID.label(given).tolist() == ["0202", None]


@pytest.mark.parametrize(
    "given",
    [
        ("0202", None),
        [" 202 ", " "],
        ["2.2", float("nan")],
        np.array(["0202", ""]),
        pd.Series(["0202", None], index=[7, 3]),
        pd.Series(["0202", None], dtype="string"),
        pd.Series(["0202", None], dtype="category"),
    ],
)
def test_kinds_of_label(given):
    assert GRID.index(given).tolist() == [31, -1]


@pytest.mark.parametrize(
    ("call", "given", "message"),
    [
        (GRID.label, np.array([[0, 1], [360, 2]]), r"index\[1, 0\] is 360"),
        (GRID.label, [0, -2], r"index\[1\] is -2"),
        (GRID.label, [0, 2**70], r"index\[1\]: .*from -1 to 359"),
        (GRID.label, [0, True], r"index\[1\]: .*not True"),
        (GRID.label, np.ones(2, bool), r"index\[0\]: .*not True"),
        (GRID.label, [0, 1.5], r"index\[1\]: .*not 1.5"),
        (GRID.label, [0, "0101"], r"index\[1\]: .*not '0101'"),
        (GRID.label, [[0, 1], [2]], r"index\[0\]"),
        (GRID.index, [["0101", "9999"]], r"label\[0, 1\]: hex 9999 is off the map"),
        (GRID.index, ["0101", "0113"], r"label\[1\]: hex 0113 is off the map"),
        (GRID.index, [None, "0101", "010:"], r"label\[2\]: '010:' is not a hex label"),
        (GRID.index, ["0101", 1010], r"label\[1\]: 1010 is not a hex label"),
        (GRID.index, [["0101"], ["0101", "0102"]], "rectangular"),
        (GRID.label, -1, "from 0 to 359"),
        (GRID.label, None, "whole number"),
        (GRID.index, None, "not a hex label"),
        (GRID.index, "", "not a hex label"),
    ],
)
def test_bad_entries(call, given, message):
    with pytest.raises(fs.ScenarioError, match=message):
        call(given)
