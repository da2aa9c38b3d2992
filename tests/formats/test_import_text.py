"""Text Mapper's dialects, and the forms of CSV."""

import logging
from pathlib import Path

import pytest

import fastsupply as fs
from tests.formats.maps import chain, imported, labels, links

pytestmark = pytest.mark.usefixtures("in_scratch")


@pytest.mark.parametrize(
    ("options", "layout", "hexes"),
    [
        ("", "even-q", "0101 0201 0302 0402 0403"),
        ("option swap-even-odd", "odd-q", "0101 0202 0302 0403"),
        ("option horizontal", "even-r", "0101 0201 0301 0302 0403"),
        ("option swap-even-odd\noption horizontal", "odd-r", "0101 0202 0302 0402 0403"),
    ],
    ids=range(4),
)
def test_options_change_the_neighbours_and_so_the_paths(options, layout, hexes):
    hexmap = imported("a.txt", f"0101\n0505\n0101-0403 rail\n{options}\n", unlisted="clear")[0].map
    assert (hexmap.grid.layout, links(hexmap, "rail")) == (layout, chain(hexes))


@pytest.mark.parametrize(
    "rest",
    [
        'woods "Old # Wood" 20 town',
        "“Old Wood” woods town",
        'name="Old Wood" 30 woods uwp="D7A5579-8" town',
        'woods "a" 20 rotate(30) translate(-5, 10) "b" town # a city',
        'woods"Old"town',
    ],
)
def test_only_labels_and_attributes_are_dropped_from_a_line(rest):
    assert imported("a.txt", f"0101 {rest}")[0].map.terrain_names == ("woods", "town")


def test_a_note_an_include_and_lines_that_mean_nothing():
    Path("east.txt").write_text("0201 marsh\ninclude east.txt\n")
    note = "# Trip\n3 days east.\n```text-mapper\n0101 woods\ninclude east.txt\ninclude ../x.txt\nO102 town\n```\n"
    scenario, summary = imported("a.md", note + "```text-mapper\n0909 city\n```\n")
    assert (scenario.map.grid.shape, scenario.map.terrain_names) == ((1, 2), ("woods", "marsh"))
    assert [line.split(": ")[1] for line in summary.warnings] == ["line 9", "'../x.txt'", "line 7 of a.md"]


def test_one_name_serves_hexes_and_a_path():
    text = "0101 ford\n0102 ford\n0103 clear\n0102-0103 ford\n"
    for meaning, terrain in (("minor_road", ()), ("marsh minor_road", ("marsh",))):
        hexmap = imported("a.txt", text, legend={"ford": meaning})[0].map
        assert (hexmap.terrain_names, links(hexmap, "minor_road")) == (terrain, chain("0102 0103"))
    scenario, summary = imported("a.txt", text, legend={"ford": "marsh"})
    assert scenario.map.route_names == () and summary.warnings[0].endswith("'ford' (1 line)")


@pytest.mark.parametrize(
    ("options", "missing"),
    [
        ({"unlisted": "clear"}, ""),
        ({"unlisted": "missing"}, "0102 0201"),
        ({"legend": {"unlisted": "missing"}}, "0102 0201"),
        ({"rules": "custom"}, "0102 0201"),
        ({"rules": "custom", "unlisted": "clear"}, ""),
        ({"rules": "custom", "legend": {"unlisted": "sea"}}, ""),
    ],
    ids=range(6),
)
def test_hexes_that_are_never_listed(options, missing):
    for name, text, more in (
        ("a.txt", "0101 woods\n0202\n", {}),
        ("a.csv", "hex,terrain\n0101,woods\n0202,\n", {"layout": "odd-q"}),
        ("a.csv", "woods,\n,clear\n", {"layout": "odd-q", "first": "0101"}),
    ):
        scenario, summary = imported(name, text, **options, **more)
        assert labels(scenario.map, "missing") == missing
        assert not summary.warnings


def test_without_return_summary_it_is_logged(caplog):
    Path("a.txt").write_text('0101 woods "Old Wood"\n')
    with caplog.at_level(logging.INFO, "fastsupply"):
        fs.import_map("a.txt", legend={"fen": "marsh"})
    assert [(record.levelname, record.message) for record in caplog.records[-2:]] == [
        ("INFO", "fastsupply: a.txt: dropped 1 label"),
        ("WARNING", "fastsupply: warning: a.txt: legend entries that did nothing: 'fen'"),
    ]


CLOCKWISE = "N NE SE S SW NW"
PLAIN = "hex,terrain\n0101,\n0102,\n0201,\n0202,\n"


@pytest.mark.parametrize(
    ("terrain", "sides", "options"),
    [
        ("hex,terrain\n0101,rail\n0102,\n0201,woods+rail\n0202,rail\n", None, {}),
        ("hex,terrain,Rail\n0101,,x\n0102,,no\n0201,,TRUE\n0202,,1\n", None, {}),
        ("hex,terrain,rr\n0101,,1\n0102,,0\n0201,,1\n0202,,1\n", None, {"legend": {"rr": "rail"}}),
        ('hex;terrain;rail\n0101;;SE\n0102;;\n0201;;"nw, South"\n0202;;N\n', None, {}),
        ("hex,terrain,rail\n0101,,4\n0102,,0\n0201,,40\n0202,,1\n", None, {"exit_order": CLOCKWISE}),
        ("hex,terrain,rail\n0101,,0x2\n0102,,0\n0201,,0b10100\n0202,,32\n", None, {"exit_order": "NE SE S SW NW N"}),
        (PLAIN, "hex,feature\n0101,rail\n0201,rail\n202,rail\n", {}),
        (PLAIN, "hex,feature,exits\n0201,rail,S NW\n", {}),
        (PLAIN, "hex,feature,mask\n0101,rail,4\n0202,rail,1\n", {"exit_order": CLOCKWISE}),
        (PLAIN, "hex,side,feature\n0101,SE,rail\n0202,N,rail\n", {}),
        (PLAIN, "hex,rail\n0101,SE\n0202,N\n", {}),
        (PLAIN, "hexside,feature\n0101/0201 0201/0202 0202/0203 0203/0204,rail\n", {}),
    ],
    ids=range(12),
)
def test_a_route_given_by_hex(terrain, sides, options):
    if sides:
        Path("sides.csv").write_text(sides)
    scenario, _ = imported("a.csv", terrain, layout="even-q", hexsides=sides and "sides.csv", **options)
    assert links(scenario.map, "rail") == chain("0101 0201 0202")


def test_columns_under_custom_rules_and_exits_that_do_not_match():
    text = "hex,terrain,old road,river,wadi,height\n0000,sand,E SE,SE,E,3\n0100,sand,W,,,4\n0001,sand,,,,5\n0101,sand,,,,6\n"
    options = {"legend": {"wadi": "hexside.wadi"}, "readings": {"lone-exits": "join"}}
    scenario, summary = imported("a.csv", text, layout="odd-r", rules="custom", **options)
    assert (scenario.map.route_names, scenario.map.hexside_names) == (("old_road",), ("river", "wadi"))
    assert links(scenario.map, "old_road") == chain("0100 0000 0001")
    assert links(scenario.map, "river") == chain("0000 0001")
    assert [line.split(": ")[1] for line in summary.warnings] == ["'height'"]


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ("hex,rail\n0101,E\n", "line 2: rail: 'E' is not a direction on this map"),
        ("hex,rail\n0101,64\n", "from 0 to 63"),
        ("hex,rail\n0101,000011\n", "could be read from either end"),
        ("hex,rail\n0101,1 4\n", "'1' is not a direction"),
        ("from,to,feature\n0101,0909,rail\n", "line 2: hex 0909 is off the map"),
        ("from,to,feature\n0102,0201,rail\n", "line 2: 0102 and 0201 are not neighbours"),
        ("hexside,feature\n0101>0102,lake\n", "one-way"),
        ("hex,featrue\n0101,rail\n", "did you mean 'feature'"),
    ],
    ids=range(8),
)
def test_bad_lines(sides, message):
    Path("sides.csv").write_text(sides)
    with pytest.raises(fs.ScenarioError, match=message):
        imported("a.csv", PLAIN, layout="odd-q", hexsides="sides.csv", exit_order=CLOCKWISE)


@pytest.mark.parametrize(
    "text",
    [
        'woods,clear,"marsh, town"\nclear,water\n',
        "\ufeffsep=;\r\nwoods;clear;marsh, town\r\n \r\nclear;water;\r\n;;\r\n",
        "Terrain of the east\t\t\n\t\t\nWoods\t0\tmarsh+town\n0.0\twater\t\n",
        ",1,2,3\n1,woods,clear,marsh|town\n2,clear,water,\n",
    ],
    ids=range(4),
)
def test_terrain_as_a_grid_of_cells(text):
    first = None if text.startswith(",") else "0101"
    hexmap = imported("a.csv", text, layout="even-r", first=first, legend={0: "clear"}, unlisted="missing")[0].map
    assert hexmap.grid == fs.Grid(2, 3, "even-r", first="0101")
    assert [labels(hexmap, name) for name in ("woods", "town", "water", "missing")] == ["0101", "0301", "0202", "0302"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hex,terain\n0101,woods\n", "header with the columns hex, terrain"),
        ("0101,woods,x\n0102,woods,y\n0103,clear,z\n", "header with the columns.*--column"),
        ("Art,Feld\nWald,0101\nStadt,0101\nWald,0102\nWald,0103\n", "header with the columns"),
        ("x,y,kind\n1,1,woods\n", "header with the columns"),
        ("woods,woods\n,\nwoods,woods\n", "line 2 is an empty row"),
        (",woods\n,woods\n", "first column is empty"),
        ("woods\n\nwoods\n", "line 2 is an empty row"),
    ],
    ids=range(7),
)
def test_what_is_not_plainly_a_grid_is_refused(text, message):
    with pytest.raises(fs.ScenarioError, match=message):
        imported("a.csv", text, layout="odd-q", unknown="clear")


def test_hexes_on_one_colour_of_a_chessboard_need_their_counting():
    diagonal = "hex,terrain\n" + "".join(f"0{at}0{at},woods\n" for at in range(1, 9))
    with pytest.raises(fs.ScenarioError, match=r"--counting doubled.*--counting plain"):
        imported("a.csv", diagonal, layout="odd-q")
    assert imported("a.csv", diagonal, layout="odd-q", counting="plain")[0].map.grid.shape == (8, 8)
    assert imported("a.csv", diagonal, layout="odd-q", counting="doubled")[0].map.grid.shape == (4, 8)
    with pytest.raises(fs.ScenarioError, match="no hex '0102', since the map counts in steps of two"):
        imported("a.csv", diagonal + "0102,\n", layout="odd-q", counting="doubled")


@pytest.mark.parametrize(
    ("flags", "corners"),
    [
        (["--columns-leftward"], ["0301", "0101", "0302", "0102"]),
        (["--counting", "doubled", "--numbering", "{column:A}{row}"], ["A1", "C1", "A3", "C3"]),
        (["--counting", "oblique-down", "--rows-upward"], ["0102", "0303", "0101", "0302"]),
        (
            ["--sheet", "W first=0101 last=0202", "--sheet", "E first=0101 last=0102"],
            ["W0101", "E0101", "W0102", "E0102"],
        ),
    ],
    ids=range(4),
)
def test_a_drawn_map_takes_any_numbering_and_keeps_its_shape(cli, flags, corners):
    plain = imported("a.txt", "0101 woods\n0302 town\n")[0].map.grid
    assert cli("import", "a.txt", *flags, "-o", "a.toml").code == 0
    grid = fs.load("a.toml").map.grid
    assert grid.label([0, 2, 3, 5]).tolist() == corners
    assert grid.neighbours(range(6)).tolist() == plain.neighbours(range(6)).tolist()


def test_sheets_are_placed_from_the_command_line(cli):
    Path("a.csv").write_text(
        "hex,terrain\n" + "".join(f"{sheet}{hex},woods\n" for sheet in "NS" for hex in ("0101", "0202"))
    )
    Path("sides.csv").write_text("from,to,feature\nN0202,s0101,rail\n")
    places = ["--sheet", "N", "--sheet", "S right=1 down=2 layout=even-q"]
    assert cli("import", "a.csv", "--layout", "odd-q", *places, "--hexsides", "sides.csv", "-o", "a.npz").code == 0
    hexmap = fs.load("a.npz").map
    assert (links(hexmap, "rail"), labels(hexmap, "missing")) == (chain("N0202 S0101"), "~0.2 ~0.3 ~2.0 ~2.1")
    assert "right=34" in cli("import", "a.csv", "--layout", "odd-q", "--sheet", "N 3").err


@pytest.mark.parametrize(
    ("column", "cell"), [("city", "Riga"), ("hills", "30"), ("river", "Western Dvina"), ("rail", "Moscow line")]
)
def test_a_column_of_remarks_that_shares_a_name_with_a_feature_is_dropped(column, cell):
    legend = {"city": "major_city", "hills": "rough", "river": "major_river"}
    text = f"hex,terrain,{column}\n0101,city,{cell}\n0102,hills,\n"
    scenario, summary = imported("a.csv", text, layout="odd-q", legend=legend)
    assert scenario.map == imported("a.csv", "hex,terrain\n0101,major_city\n0102,rough\n", layout="odd-q")[0].map
    assert f"dropped columns that hold neither flags nor the exits of a route or river: '{column}'" in summary.warnings


@pytest.mark.parametrize(
    "cells", [("S", "Nrth"), ("E W", ""), ("64", ""), ("N-S", ""), ("1", "#REF!"), ("\uff16\uff14", "")]
)
def test_wrong_exits_in_a_terrain_file_are_refused(cells):
    with pytest.raises(fs.ScenarioError, match=r"line \d: rail: "):
        imported("a.csv", "hex,terrain,rail\n0101,woods,{}\n0102,woods,{}\n".format(*cells), layout="odd-q")


def test_a_column_beside_pairs_of_hexes_is_no_misspelling_of_exits():
    Path("sides.csv").write_text("from,to,feature,text\n0101,0102,rail,old\n")
    assert links(imported("a.txt", "0101\n0102", hexsides="sides.csv")[0].map, "rail") == chain("0101 0102")


def test_what_lies_past_the_edge_of_a_sheet():
    sheets = {"A": {"first": "0101", "last": "0202"}, "B": {"first": "0101", "last": "0201"}}
    Path("sides.csv").write_text("from,to,feature\nA0301,A0201,rail\n")
    scenario, summary = imported("a.txt", "0101\n0402 town", sheets=sheets, unlisted="clear", hexsides="sides.csv")
    assert links(scenario.map, "rail") == chain("A0201 B0101")
    assert "terrain in missing hexes has no effect: town (1 hex)" in summary.warnings
    Path("sides.csv").write_text("from,to,feature\nA0301,A0401,rail\n")
    with pytest.raises(fs.ScenarioError, match=r"line 2.*0401 is off the map"):
        imported("a.txt", "0101\n0402", sheets=sheets, hexsides="sides.csv")


def test_an_entry_outside_the_legends_table_gets_a_warning():
    Path("legend.toml").write_text('unlisted = "missing"\n[legend]\nforest = "woods"\n')
    summary = imported("a.txt", "0101 forest\n0202 town", legend="legend.toml")[1]
    assert "legend entries that did nothing: 'unlisted'" in summary.warnings


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,C\n1,woods,hill,sea\n2,sea,sea,hill",
        ",1,2,3\nA,woods,hill,sea\nB,sea,sea,hill",
        "y/x,1,2,3\n1,1,1,2\n2,3,1,1",
        "0,1,2\nwoods,hill,sea\nsea,sea,hill",
        "1,woods,hill\n3,sea,sea\n5,sea,hill",
        "0,1,2,3,4,5,6,7,8\n1,1,2,2,1,1,3,3,1",
    ],
)
def test_headings_do_not_pass_for_terrain(text):
    with pytest.raises(fs.ScenarioError, match=r"could be headings or terrain.*--reading headings=none"):
        imported("a.csv", text, layout="odd-q", rules="custom")


@pytest.mark.parametrize("text", ["1,2,3\n2,2,1", "a,b,c\nc,c,a", "1,2,3\n7,2,"])
def test_codes_of_terrain_may_be_in_order_by_chance(text):
    with pytest.raises(fs.ScenarioError, match="top row is in order"):
        imported("a.csv", text, layout="odd-q", rules="custom")
    scenario, _ = imported("a.csv", text, layout="odd-q", rules="custom", readings={"headings": "none"})
    assert scenario.map.grid.shape == (2, 3)


@pytest.mark.parametrize(
    ("text", "doubted"), [("1,2,3,4,5,6,7,8,9\n1,1,2,2,1,1,3,3,1", "top row"), ("1,5\n2,5\n3,9\n4,1", "first column")]
)
def test_codes_in_order_are_doubted_even_if_the_legend_knows_them(text, doubted):
    with pytest.raises(fs.ScenarioError, match=f"{doubted} is in order"):
        imported("a.csv", text, layout="odd-q", legend=dict.fromkeys(range(1, 10), "woods"))


@pytest.mark.parametrize(
    ("columns", "readings"), [("1,2", {}), ("2,1", {"headings": "both"}), ("0,1", {"headings": "both"})]
)
def test_added_cells_whose_headings_are_not_the_maps_numbers(columns, readings):
    Path("cells.csv").write_text(f",{columns}\n1,woods,clear\n2,clear,clear\n")
    assert labels(imported("a.txt", "0101\n0202", terrain="cells.csv", readings=readings)[0].map, "woods") == "0101"
    if readings:
        with pytest.raises(fs.ScenarioError, match=r"not the map's numbers.*headings=both"):
            imported("a.txt", "0101\n0202", terrain="cells.csv")


def test_a_note_below_a_grid_is_no_row_of_hexes():
    scenario, summary = imported("a.csv", "hill,sea\nsea,sea\nhill,\n,\nDrawn in 1998,", layout="odd-q", rules="custom")
    assert scenario.map.grid.shape == (3, 2)
    assert summary.warnings == ("dropped notes below the grid: 'Drawn in 1998'",)


def warnings_of(name, text, **options):
    return "\n".join(imported(name, text, **options)[1].warnings)


def test_a_second_type_after_a_path_gets_a_warning():
    assert "words after a path's type: 'main_road'" in warnings_of("a.txt", "0101\n0102\n0101-0102 rail main_road\n")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("303 swamp", "nor a path$"),
        ("030301 swamp", "levels other than 00 are not read"),
        ("1.1-3.3.1 rail", "levels other than 00 are not read"),
        ("0101-0102 woods", "1 name or tile id is not in the legend. Our woods cannot be drawn as a line"),
    ],
)
def test_a_refusal_names_its_own_cause(line, words):
    with pytest.raises(fs.ScenarioError, match=words):
        imported("a.txt", f"0101\n0102\n{line}\n")
