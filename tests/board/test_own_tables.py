import numpy as np
import pandas as pd
import pytest

import fastsupply as fs
from tests.formats.maps import chain, labels, links

ROWS = [["clear", "Woods", None], ["", ("woods", "town"), "marsh"]]
EXPECTED = fs.Map.from_features(
    fs.Grid(2, 3, "odd-q", first="0101"),
    terrain={"clear": "0101", "woods": "0201 0202", "town": "0202", "marsh": "0302"},
    routes={"rail": "0101 0201 0202"},
    hexsides={"major_river": "0202/0302"},
    missing="0301",
)
BY_LABEL = {
    f"0{column + 1}0{row + 1}": ROWS[row][column] for row, column in np.ndindex(2, 3) if (row, column) != (0, 2)
}


@pytest.mark.parametrize("terrain", [ROWS, pd.DataFrame(ROWS), pd.DataFrame(ROWS).to_numpy(), BY_LABEL], ids=range(4))
def test_rows_of_names_or_a_dict_with_pairs_of_labels(terrain):
    first = {} if terrain is BY_LABEL else {"first": "0101"}
    for rail in ([("0101", "0201"), {"0202", "0201"}], ["0101 0201 0202"], np.array([["0101", "0201", "0202"]])):
        lines = {"routes": {"rail": rail}, "hexsides": {"major_river": ["0202/0302"]}}
        assert fs.Map.from_tables(terrain, "odd-q", **lines, **first) == EXPECTED


def test_columns_and_rows_as_numbers():
    terrain = {(int(label[:2]), int(label[2:])): name for label, name in BY_LABEL.items()}
    lines = {"routes": {"rail": [[(1, 1), (2, 1), (2, 2)]]}, "hexsides": {"major_river": np.array([[(2, 2), (3, 2)]])}}
    for layout in ("odd-q", EXPECTED.grid):
        assert fs.Map.from_tables(terrain, layout, coordinates="offset", **lines) == EXPECTED


def test_a_published_game_takes_clear_as_no_terrain(tmp_path):
    scenario = fs.eastfront.Scenario(EXPECTED, fs.Units([], []))
    fs.save(scenario, tmp_path / "a.toml")
    assert fs.load(tmp_path / "a.toml") == scenario and scenario.map.terrain_names == ("woods", "marsh", "town")


@pytest.mark.parametrize("layout", ["flat-top", "pointy-top"])
@pytest.mark.parametrize("coordinates", ["axial", "cube"])
def test_a_hexagon_in_axial_or_cube_coordinates(layout, coordinates):
    cubes = np.array([(q, r, -q - r) for q in range(-2, 3) for r in range(-2, 3) if abs(q + r) <= 2])
    hexes = [tuple(cube[: 3 if coordinates == "cube" else 2].tolist()) for cube in cubes]
    terrain = dict.fromkeys(hexes, "") | {hexes[0]: "woods"}
    hexmap = fs.Map.from_tables(terrain, layout, coordinates=coordinates, routes={"rail": [hexes[:2]]})
    grid, indices = hexmap.grid, hexmap.grid.from_axial(hexes)
    assert (grid.shape, grid.flat_top, (~hexmap.missing).sum()) == ((5, 5), layout == "flat-top", 19)
    assert (labels(hexmap, "woods"), links(hexmap, "rail")) == ("-2.0", chain("-2.0 -2.1"))
    assert np.array_equal(grid.distance(indices[:, None], indices), abs(cubes[:, None] - cubes).max(axis=-1))
    assert np.array_equal(grid.to_axial(indices), cubes[:, :2])


@pytest.mark.parametrize(
    ("terrain", "options", "message"),
    [
        ({(0, 0): "woods"}, {}, 'say coordinates="axial"'),
        ({(1, 1, 1): "woods"}, {"coordinates": "cube"}, "do not add up to 0"),
        (
            {(0, 0): ""},
            {"coordinates": "axial", "routes": {"a": [[(0, 0), (0, 1)]]}},
            r"routes.a: entry 0: .*\(0, 1\) is off",
        ),
        ([["", "", ""]], {"routes": {"a": [("0000", "0200")]}}, "routes.a: 0000 and 0200 are not neighbours"),
        ([["", "", ""]], {"hexsides": {"a": [("0000", "0100", "0200")]}}, "is not a pair"),
        ([["woods"], []], {}, "of one length"),
        ([[3]], {}, "terrain at 0000: a name must be text"),
        (["woods", "woods"], {}, "a row of terrain must be a list"),
        ({"0101": "", "1.1": ""}, {}, "hex 0101 is given twice"),
    ],
    ids=range(9),
)
def test_bad_tables(terrain, options, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.Map.from_tables(terrain, "odd-q", **options)
