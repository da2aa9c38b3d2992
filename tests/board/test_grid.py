import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsupply as fs
from tests.eastfront.strategies import LAYOUTS
from tests.geometry import neighbour_table

grids = st.builds(
    fs.Grid,
    st.integers(1, 7),
    st.integers(1, 7),
    st.sampled_from(LAYOUTS),
    first=st.sampled_from(["0000", "0102", "0201", "9.9"]),
)


@given(grids)
def test_neighbours_follow_the_printed_parity(grid):
    expected = [[-1 if hex is None else hex for hex in row] for row in neighbour_table(grid)]
    assert grid.neighbours(np.arange(grid.size)).tolist() == expected


@given(grids)
def test_distance_counts_steps(grid):
    rings = [{0}]
    while rings[-1]:
        rings.append({b for a in rings[-1] for b in neighbour_table(grid)[a]} - {None} - set().union(*rings))
    for distance, ring in enumerate(rings):
        assert all(grid.distance(0, hex) == distance for hex in ring)


@given(grids)
def test_labels_and_indices_are_inverse(grid):
    assert [grid.index(grid.label(hex)) for hex in range(grid.size)] == list(range(grid.size))
    assert pickle.loads(pickle.dumps(grid)) == grid


def test_labels_are_column_then_row_and_widen_to_fit():
    assert fs.Grid(14, 10, "odd-q", first="1036").label(11) == "1137"
    assert fs.Grid(200, 300, "odd-q").label(301) == "001001"
    assert fs.Grid(50, 50, "odd-q", first="1.1").label(49) == "50.1"
    assert fs.Grid(50, 50, "odd-q").index("12.46") == 46 * 50 + 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 5, "odd-q"), "rows must be from 1"),
        ((5, 2.0, "odd-q"), "columns must be a whole number"),
        ((5, 5, "od-q"), "did you mean 'odd-q'"),
        ((10**6, 10**6, "odd-q"), "past the limit of 200,000,000"),
    ],
)
def test_bad_grids(arguments, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.Grid(*arguments)


def test_a_short_label_that_could_be_two_hexes_is_refused():
    grid = fs.Grid(49, 19, "odd-q", first="001001")
    on_sheet = fs.Grid.from_sheets({"A": {"first": "001001", "last": "019049"}}, "odd-q")
    for call in (
        lambda: grid.index("1005"),
        lambda: grid.index(["001001", "1005"]),
        lambda: on_sheet.index("A1005"),
        lambda: fs.Map.from_features(grid, terrain={"woods": "001001..1005"}),
        lambda: fs.Map.from_features(grid, routes={"rail": ["1005 1006"]}),
        lambda: fs.Map.from_features(grid, hexsides={"lake": "1005/1006"}),
    ):
        with pytest.raises(fs.ScenarioError, match="1005 could be 001005 or 010005"):
            call()
    assert grid.label(grid.index(["2005", "0837"])).tolist() == ["002005", "008037"]
