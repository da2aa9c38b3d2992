"""A file that can be read in several ways is refused, and the option that the refusal names settles it."""

import re
from pathlib import Path

import pytest

import fastsupply as fs
from tests.formats.maps import chain, drawn, imported, labels, links, object_layer, tiled

pytestmark = pytest.mark.usefixtures("in_scratch")
CUSTOM = {"layout": "odd-q", "rules": "custom"}
FIELD = "".join(f"0{column}0{row} clear\n" for column in (1, 2, 3) for row in (1, 2, 3, 4))


def assert_refused(words, name, text, **options):
    with pytest.raises(fs.ScenarioError, match=f"(?s){words}"):
        imported(name, text, **options)


def map_of(name, text, **options):
    return imported(name, text, **options)[0].map


@pytest.mark.parametrize("sides", ["feature,hex,exits\nscarp,0101,S\n", "from,to,feature\n0101,0102,scarp\n"])
def test_a_listed_line_of_no_plain_kind_needs_the_legend(sides):
    Path("sides.csv").write_text(sides)
    options = {"rules": "custom", "hexsides": "sides.csv"}
    assert_refused(r'route or a hexside.*--legend.*\[legend\]\nscarp = ""$', "a.txt", FIELD, **options)
    hexmap = map_of("a.txt", FIELD, legend={"scarp": "hexside.scarp"}, **options)
    assert (hexmap.hexside_names, links(hexmap, "scarp")) == (("scarp",), chain("0101 0102"))
    assert map_of("a.txt", FIELD, legend={"scarp": "route.scarp"}, **options).route_names == ("scarp",)


@pytest.mark.parametrize(
    "sides",
    [
        "from,to,feature\n0101,0102,river\n",
        "hexside,feature\n0101/0102,road\n",
        "hex,feature\n0101,canal\n0102,canal\n",
        "hex,river road\n0101,x\n0102,x\n",
    ],
)
def test_a_name_and_a_form_that_do_not_agree(sides):
    Path("sides.csv").write_text(sides)
    assert_refused("route or a hexside", "a.txt", FIELD, rules="custom", hexsides="sides.csv")


def test_every_path_of_no_plain_kind_is_in_the_legend_to_fill_in():
    paths = "0101-0103 wadi\n0201-0203 wall\n0301-0303 trail\n0104-0304 border-road\n"
    assert_refused(r'\[legend\]\nwadi = ""\nwall = ""\nborder-road = ""$', "a.txt", FIELD + paths, rules="custom")


def test_a_line_drawn_through_centres_and_along_hexsides():
    text = tiled(3, 3, object_layer("pipe", drawn([32 + 28j, 32 + 84j, 48 + 112j])))
    assert_refused("'pipe' is a route or a hexside", "a.json", text, rules="custom")
    assert map_of("a.json", text, rules="custom", legend={"pipe": "route.pipe"}).route_names == ("pipe",)


def test_unlisted_hexes_are_clear_only_if_no_clear_hex_is_listed():
    rows = "hex,terrain\n0101,{0}\n0102,{0}\n0202,woods\n"
    for clear in ("clear", ""):
        assert_refused("1 hex, from 0201.*--unlisted missing", "a.csv", rows.format(clear), layout="odd-q")
    assert labels(map_of("a.csv", rows.format("clear"), layout="odd-q", unlisted="missing"), "missing") == "0201"
    assert not map_of("a.csv", rows.format("marsh"), layout="odd-q").has_missing


def test_a_unit_in_an_unlisted_hex():
    Path("units.csv").write_text("id,side,hex\na,blue,0102\n")
    assert_refused("lies in 0102.*--unlisted", "a.txt", "0101 sand\n0202 sand", rules="custom", units="units.csv")


def test_sheets_need_a_layout_and_their_places(cli):
    text = "hex,terrain\nA0101,clear\nA0102,clear\nB0101,clear\nB0102,woods\n"
    assert_refused("--layout.*--sheet A --sheet B", "a.csv", text)
    assert_refused("--sheet A --sheet B", "a.csv", text, layout="odd-q")
    assert cli("import", "a.csv", "--layout", "odd-q", "--sheet", "A", "--sheet", "B", "-o", "a.toml").code == 0
    assert labels(fs.load("a.toml").map, "woods") == "B0102"


def test_a_few_hexes_packed_in_steps_of_two():
    assert_refused("--counting doubled", "a.csv", "hex,terrain\n0101,a\n0103,a\n0202,a\n0204,a\n", **CUSTOM)


@pytest.mark.parametrize(("name", "form"), [("a.txt", "{} {}\n"), ("a.csv", "{},{}\n")])
def test_a_hex_listed_with_two_terrains(cli, name, form):
    entries = [("0101", "woods"), ("0102", "marsh"), ("0102", "Marsh"), ("0102", ""), ("0101", "town")]
    text = "".join(form.format(*entry) for entry in entries)
    layout = ["--layout", "odd-q"] if name == "a.csv" else []
    Path(name).write_text("hex,terrain\n" + text if layout else text)
    assert "hex 0101 is listed more than once" in cli("import", name, *layout).err
    for answer, terrain in (("all", ("woods", "marsh", "town")), ("last", ("marsh", "town"))):
        assert cli("import", name, *layout, "--reading", f"repeats={answer}", "-o", f"{answer}.toml").code == 0
        assert fs.load(f"{answer}.toml").map.terrain_names == terrain


@pytest.mark.parametrize(("first", "second"), [(",", "N,"), (",Y", "N,Y"), ("N,", "N,"), ("0,", "n,")])
def test_a_column_of_n(first, second):
    text = f"hex,terrain,rail,main_road\n0101,woods,{first}\n0102,woods,{second}\n"
    assert_refused(r"line \d: rail: .*n=north.*n=no", "a.csv", text, layout="odd-q")
    assert links(map_of("a.csv", text, layout="odd-q", readings={"N": "north"}), "rail") == chain("0101 0102")
    assert "rail" not in map_of("a.csv", text, layout="odd-q", readings={"n": "no"}).route_names


@pytest.mark.parametrize(("first", "second", "layout"), [(",", "N,", "odd-r"), ("N,Y", "N,Y", "odd-q")])
def test_an_n_that_can_only_mean_no(first, second, layout):
    text = f"hex,terrain,rail,main_road\n0101,woods,{first}\n0102,woods,{second}\n"
    assert "rail" not in map_of("a.csv", text, layout=layout).route_names


def test_an_exit_that_the_next_hex_does_not_match():
    text = "hex,terrain,rail\n0101,,S\n0102,,N S\n0103,,\n"
    assert_refused("line 3: rail: 0103 has no exit.*lone-exits=join", "a.csv", text, layout="odd-q")
    for answer, rail in (("join", "0101 0102 0103"), ("drop", "0101 0102")):
        assert links(map_of("a.csv", text, layout="odd-q", readings={"lone-exits": answer}), "rail") == chain(rail)


@pytest.mark.parametrize("order", ["N,NE,-,SE,S,SW,-,NW", "N NE unused SE S SW Unused NW"])
def test_a_mask_needs_its_order_which_may_skip_bits(order):
    text = "hex,terrain,road\n0101,clear,16\n0102,clear,9\n0203,clear,128\n0103,clear,0\n"
    assert_refused("line 2: road: '16' is a mask.*--exit-order", "a.csv", text, **CUSTOM)
    assert links(map_of("a.csv", text, exit_order=order, **CUSTOM), "road") == chain("0101 0102 0203")
    assert_refused("calls unused", "a.csv", text.replace("16", "20"), exit_order=order, **CUSTOM)
    assert_refused("from 0 to 255", "a.csv", text.replace("16", "256"), exit_order=order, **CUSTOM)


def test_a_river_whose_pairs_may_follow_its_course():
    def river(pairs, **readings):
        Path("sides.csv").write_text("from,to,feature\n" + "".join(f"{pair},major_river\n" for pair in pairs.split()))
        return links(map_of("a.txt", FIELD, hexsides="sides.csv", readings=readings), "major_river")

    course = "0202,0203 0200,0201 0202,0201 0203,0204 0204,0205"
    with pytest.raises(fs.ScenarioError, match=r"do not join up at 0202/0203.*river-pairs=banks"):
        river(course)
    assert river(course, river_pairs="banks") == chain("0201 0202 0203 0204")
    assert river(course, river_pairs="course") == links(map_of("a.txt", FIELD + "0200-0205 major_river"), "major_river")
    assert river("0101,0201 0102,0201 0102,0202") == chain("0102 0201 0101", "0102 0202")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("A,B,C\nwoods,hill,sea\nsea,sea,hill", "top"),
        ("1,woods,hill,sea\n2,sea,sea,hill", "left"),
        (",A,B,C\n1,woods,hill,sea\n2,sea,sea,hill", "both"),
    ],
)
def test_headings_that_do_not_give_the_labels(text, answer):
    assert_refused("--first", "a.csv", text, readings={"headings": answer}, **CUSTOM)
    hexmap = map_of("a.csv", text, readings={"headings": answer}, first="0101", **CUSTOM)
    assert (hexmap.grid.shape, labels(hexmap, "hill")) == ((2, 3), "0201 0302")


def test_a_lone_word_beside_a_grid():
    text = "hill,sea\nsea,sea\nlagoon,"
    assert_refused("line 3: 'lagoon' could be a remark.*--legend", "a.csv", text, **CUSTOM)
    assert map_of("a.csv", text, legend={"lagoon": "ignore"}, **CUSTOM).grid.rows == 2
    assert labels(map_of("a.csv", text, legend={"lagoon": "lagoon"}, **CUSTOM), "lagoon") == "0002"


@pytest.mark.parametrize(("one", "other"), [("m", "M"), ("a-1", "a_1"), ("7", "type_7")])
def test_codes_that_would_become_one_name(one, other):
    text = f"hex,terrain\n0101,{one}\n0102,{other}\n"
    assert_refused("would become one name.*--legend", "a.csv", text, **CUSTOM)
    assert_refused("would become one name", "a.csv", text, legend={one: "hill"}, **CUSTOM)
    hexmap = map_of("a.csv", text, legend={one: "hill", other: "peak"}, **CUSTOM)
    assert (labels(hexmap, "hill"), labels(hexmap, "peak")) == ("0101", "0102")


def test_labels_for_a_map_whose_numbers_start_below_zero():
    Path("units.csv").write_text("id,side,hex\na,axis,1.0\n")
    text = "-1.0 woods\n0.0 clear\n1.0 town\n"
    assert_refused("--first=-1.0 to keep its own", "a.txt", text, units="units.csv")
    assert imported("a.txt", text, units="units.csv", first="-1.0")[0].units.hex.tolist() == [2]
    assert imported("a.txt", text, units="units.csv", first="0100")[0].units.hex.tolist() == [0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--reading", "repeats"], "as in repeats=last"),
        (["--reading", "repeat=all"], "did you mean 'repeats'"),
        (["--reading", "repeats=some"], "one of: all, last"),
        (["--reading", "n=no", "--reading", "n=north"], "two answers"),
        (["--column", "hex=0"], "from 1 to 16,384"),
        (["--column", "hex=Feld"], "no CSV file has such a column"),
    ],
)
def test_bad_options(cli, flags, words):
    Path("a.txt").write_text("0101 woods")
    run = cli("import", "a.txt", *flags)
    assert run.code == 2 and words in run.err


@pytest.mark.parametrize(
    "text",
    [
        "1,1,woods\n1,2,hill\n2,1,woods\n2,2,woods\n",
        "1;1;woods\n1;2;hill\n",
        "1,1,3\n1,2,7\n2,1,3\n2,2,3\n",
        "Spalte,Zeile,Art\n1,1,woods\n1,2,hill\n2,1,woods\n2,2,woods\n",
    ],
)
def test_a_list_of_columns_and_rows_is_not_taken_for_a_grid(text):
    assert_refused("--column column=1.*--reading headings=none", "a.csv", text, **CUSTOM)
    assert map_of("a.csv", text, readings={"headings": "none"}, **CUSTOM).grid.columns == 3
    if text[0] == "1":
        hexmap = map_of("a.csv", text, columns={"column": 1, "row": 2, "terrain": 3}, **CUSTOM)
        assert labels(hexmap, hexmap.terrain_names[1]) == "0102"


@pytest.mark.parametrize(
    ("first", "second", "pattern"),
    [("A1", "B2", "{column:A}{row}"), ("1A", "2B", "{column}{row:A}"), ("1-1", "2-2", "{column}-{row}")],
)
def test_labels_of_another_numbering_name_the_option(first, second, pattern):
    text, words = f"hex,terrain\n{first},woods\n{second},hill\n", f'--numbering .*"{re.escape(pattern)}"'
    assert_refused(words, "a.csv", text, **CUSTOM)
    assert labels(map_of("a.csv", text, numbering=pattern, **CUSTOM), "hill") == second
    Path("units.csv").write_text(f"id,side,hex\na,blue,{second}\n")
    assert_refused(f"units.csv line 2.*{words}", "a.txt", FIELD, rules="custom", units="units.csv")


@pytest.mark.parametrize("name", ["river_ferry", "road block", "ferry over river", "end of track", "wadi"])
@pytest.mark.parametrize("sides", ["feature,hex,exits\n{},0101,S\n", "from,to,feature\n0101,0102,{}\n"])
def test_a_name_that_only_mentions_a_road_or_river_is_of_no_plain_kind(name, sides):
    Path("sides.csv").write_text(sides.format(name))
    options, word = {"rules": "custom", "hexsides": "sides.csv"}, name.replace(" ", "_")
    assert_refused(rf'--legend.*"route\.{word}".*"hexside\.{word}"', "a.txt", FIELD, **options)
    assert map_of("a.txt", FIELD, legend={name: f"route.{word}"}, **options).route_names == (word,)


@pytest.mark.parametrize(("name", "is_route"), [("old road", True), ("rail line 2", True), ("River (major)", False)])
def test_a_name_that_is_a_road_or_river(name, is_route):
    Path("sides.csv").write_text(f"feature,hex,exits\n{name},0101,S\n")
    hexmap = map_of("a.txt", FIELD, rules="custom", hexsides="sides.csv")
    assert (hexmap.route_names if is_route else hexmap.hexside_names) == (name,)


@pytest.mark.parametrize("name", ["source", "zoc", "enemy"])
def test_a_terrain_with_a_name_that_the_rules_reserve(name):
    text = f"hex,terrain\n0101,{name}\n0102,woods\n"
    assert_refused(f"'{name}'.*--legend", "a.csv", text, **CUSTOM)
    assert labels(map_of("a.csv", text, legend={name: "spring"}, **CUSTOM), "spring") == "0101"


def test_a_column_of_ones_holds_masks_if_their_order_is_given():
    text = "hex,terrain,rail,main_road\n0101,,1,{}\n0102,,0,\n0103,,1,\n0104,,1,\n"
    masks, flags = chain("0101 0102", "0103 0104"), chain("0103 0104")
    options = {"layout": "odd-q", "exit_order": "S SW NW N NE SE"}
    assert links(map_of("a.csv", text.format(""), layout="odd-q"), "rail") == flags
    assert links(map_of("a.csv", text.format(""), **options), "rail") == masks
    assert_refused("line 2: rail: .*ones=masks.*ones=flags", "a.csv", text.format(9), **options)
    for answer, rail in (("masks", masks), ("flags", flags)):
        assert links(map_of("a.csv", text.format(9), readings={"ones": answer}, **options), "rail") == rail


def test_a_wide_list_of_numbers_is_told_from_a_wide_grid_of_codes():
    rows = [(column, row, 3, 0, 0, 1, 0, 0) for column in range(1, 5) for row in range(1, 6)]
    listed = "\n".join(",".join(map(str, row)) for row in rows)
    assert_refused("--column column=1", "a.csv", listed, **CUSTOM)
    codes = "\n".join(",".join(str((row * row + 3 * column) % 7) for column in range(8)) for row in range(20))
    assert map_of("a.csv", codes, **CUSTOM).grid.shape == (20, 8)


def test_a_grid_whose_codes_look_like_labels():
    text = "3.0,7.0,7.0\n9.0,3.0,3.0\n"
    assert_refused("--column hex=1.*--reading headings=none", "a.csv", text, **CUSTOM)
    assert labels(map_of("a.csv", text, readings={"headings": "none"}, **CUSTOM), "type_9") == "0001"
