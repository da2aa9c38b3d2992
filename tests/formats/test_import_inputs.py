"""The files in inputs/, each of which shows one thing that is easy to get wrong."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from tests.formats.maps import chain, labels, links

INPUTS = Path(__file__).with_name("inputs")
SETTLED = {
    "05b-doubled.csv": {"counting": "doubled"},
    "12-two-sheets.csv": {"layout": "odd-q", "sheets": {"A": {}, "B": {}}},
    "14-edge-path.txt": {"unlisted": "clear"},
}


def read(name, **options):
    legend = INPUTS / f"{name.split('-')[0]}-legend.toml"
    options |= {"legend": legend} if legend.exists() else {"unknown": "clear"}
    return fs.import_map(INPUTS / name, **options, **SETTLED.get(name, {}))


@pytest.mark.parametrize(
    ("name", "hexes"),
    [
        ("01-odd-tile-size.tmx", ["0218"]),
        ("17-group-offset.tmx", ["0201"]),
        ("18-hidden-object.tmx", []),
        ("20-tile-offset.tmx", ["0202"]),
    ],
)
def test_where_units_stand(name, hexes):
    scenario = read(name)
    assert scenario.map.grid.label(scenario.units.hex).tolist() == hexes


@pytest.mark.parametrize(
    ("version", "hex"), [("1.10.0", "0219"), ("1.9.2", "0219"), ("2018.04.18", "0219"), ("1.10.1", "0218")]
)
def test_older_files_keep_the_old_pitch(tmp_path, version, hex):
    (tmp_path / "a.tmx").write_text((INPUTS / "01-odd-tile-size.tmx").read_text().replace("1.11.0", version))
    scenario = fs.import_map(tmp_path / "a.tmx", unknown="clear")
    assert scenario.map.grid.label(scenario.units.hex[0]) == hex


@pytest.mark.parametrize(
    ("name", "route", "hexes"),
    [
        ("02-waypoints.txt", "main_road", "0102 0202 0302 0402 0502"),
        ("06-painted-rail.tmx", "rail", "0000 0100 0200 0300"),
        ("09-hex-and-path-name.txt", "minor_road", "0101 0102"),
        ("14-edge-path.txt", "rail", "0101 0201 0301 0401 0501"),
        ("15-edge-rail.tmx", "rail", "0000 0100 0200 0300 0400"),
    ],
)
def test_routes(name, route, hexes):
    assert links(read(name).map, route) == chain(hexes)


def test_a_straight_railway_stays_on_its_line():
    steps = links(read("16-straight-rail.tmx").map, "rail")
    assert ({"0401", "0802", "1203", "1604"} < set().union(*steps), len(steps)) == (True, 20)


@pytest.mark.parametrize(
    ("name", "terrain"),
    [
        ("04-word-after-label.txt", {"swamp": "0102", "town": "0103"}),
        ("05a-empty-cells.tmx", {"water": "0200"}),
        ("12-two-sheets.csv", {"woods": "A0102", "marsh": "B0102"}),
        ("17-group-offset.tmx", {"town": "0201"}),
        ("19-polygon.tmx", {"woods": "0201"}),
    ],
)
def test_terrain(name, terrain):
    hexmap = read(name).map
    assert {name: labels(hexmap, name) for name in hexmap.terrain_names} == terrain


@pytest.mark.parametrize(
    ("name", "shape", "layout"),
    [
        ("03-horizontal.txt", (3, 3), "even-r"),
        ("07-ignored-object-off-map.tmx", (2, 2), "odd-r"),
        ("11a-no-stagger.tmx", (2, 2), "odd-r"),
        ("11b-bad-tileset.tmx", (2, 2), "odd-r"),
        ("11c-old-json.json", (1, 2), "odd-r"),
        ("12-two-sheets.csv", (2, 2), "odd-q"),
    ],
)
def test_grids(name, shape, layout):
    grid = read(name).map.grid
    assert (grid.shape, grid.layout) == (shape, layout)


def test_no_supply_crosses_a_hole():
    assert not read("05a-empty-cells.tmx").solve("axis").supplied[0]
    plain = {"path": INPUTS / "05a-empty-cells.tmx", "legend": {1: "clear"}}
    assert fs.import_map(**plain, unlisted="clear").solve("axis").supplied[0]
    assert not fs.import_map(**plain, unlisted="missing").solve("axis").supplied[0]


@pytest.mark.parametrize("layout", ["even-q", "odd-q"])
def test_rows_in_steps_of_two(layout):
    grid = read("05b-doubled.csv", layout=layout, numbering="{column:A}{row}").map.grid
    assert (grid.size, grid.distance(grid.index("A1"), grid.index("A5"))) == (9, 2)
    assert sorted(filter(None, grid.label(grid.neighbours(grid.index("B2"))))) == ["A1", "A3", "B4", "C1", "C3"]


def test_a_step_off_the_edge_is_dropped_with_a_warning_that_leaves_the_output_whole(cli):
    run = cli("import", INPUTS / "10-edge.csv", "--layout", "odd-q", "--hexsides", INPUTS / "10-edge-sides.csv")
    assert tomllib.loads(run.out)["map"]["routes"] == {"rail": ["0101 0102"]}
    assert run.err.splitlines() == [
        "fastsupply: made a map of 2 rows and 1 column, odd-q, from 0101 to 0102",
        "fastsupply: made routes: rail (1 step)",
        "fastsupply: warning: dropped steps of 'rail' on or past the map's edge: at 0102",
    ]


def test_a_confluence_has_no_gap():
    hexmap = read("13-confluence.txt").map
    units = fs.Units(["axis"] * 2, hexmap.grid.index(["0306", "0202"]))
    scenario = fs.eastfront.Scenario(hexmap, units, sources={"axis": "0303"})
    assert np.array_equal(scenario.solve("axis").supplied, [False, True])
