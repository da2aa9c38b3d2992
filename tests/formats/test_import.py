import base64
import gzip
import json
import zlib
from itertools import pairwise

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.formats.imports import TEMPLATE
from fastsupply.game.registry import example_path

TILES = np.array([[1, 2, 0, 3], [3, 1, 2, 1], [2, 2, 1, 3]], "<u4")
FLIPPED = TILES | np.array([0x80000000, 0x40000000, 0x20000000, 0x10000000], "<u4") * (TILES > 0)
LEGEND = {1: "clear", 2: "woods", 3: "marsh town", "unlisted": "clear"}
TERRAIN = np.array([0, 0, fs.Terrain.WOODS, fs.Terrain.MARSH | fs.Terrain.TOWN])[TILES]
PACK = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress}


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return written


def tmx(body, axis="x", index="odd", more=""):
    size = 'width="4" height="3" tilewidth="40" tileheight="40" hexsidelength="20"'
    return f'<map orientation="hexagonal" {size} staggeraxis="{axis}" staggerindex="{index}" {more}>{body}</map>'


AS_CSV = f'<data encoding="csv">{",".join(map(str, FLIPPED.flat))}</data>'


def layer(data=AS_CSV):
    return f'<tileset firstgid="1" source="absent.tsx"/><layer name="ground" width="4" height="3">{data}</layer>'


def packed(compression):
    return base64.b64encode(PACK[compression](FLIPPED.tobytes())).decode()


@pytest.mark.parametrize("compression", PACK)
def test_every_encoding_with_flipped_tiles_and_a_missing_tileset(write, compression):
    coded = {"encoding": "base64", "compression": compression}
    header = {
        "orientation": "hexagonal",
        "width": 4,
        "height": 3,
        "tilewidth": 40,
        "tileheight": 40,
        "hexsidelength": 20,
    }
    header |= {"staggeraxis": "x", "staggerindex": "odd"}
    block = {"type": "tilelayer", "width": 4, "height": 3}
    files = [
        write("a.tmx", tmx(layer())),
        write(
            "b.TMX",
            "\ufeff"
            + tmx(layer(f'<data encoding="base64" compression="{compression}">\n {packed(compression)}\n</data>')),
        ),
        write("c.tmx", tmx(layer("<data>" + "".join(f'<tile gid="{gid}"/>' for gid in FLIPPED.flat) + "</data>"))),
        write("d.json", json.dumps(header | {"layers": [block | coded | {"data": packed(compression)}]})),
        write(
            "e.tmj",
            json.dumps(
                header | {"layers": [{"type": "group", "layers": [block | {"data": FLIPPED.ravel().tolist()}]}]}
            ),
        ),
    ]
    for path in files:
        assert np.array_equal(fs.import_map(path, legend=LEGEND).map.terrain, TERRAIN)


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("index", ["odd", "even"])
def test_staggering_survives_renumbering_and_objects_land_in_their_hexes(write, axis, index):
    def centre(column, row):
        line, along = (column, row) if axis == "x" else (row, column)
        across, down = 20 + 30 * line, 20 + 40 * along + 20 * (line % 2 == (index == "odd"))
        return (across, down) if axis == "x" else (down, across)

    objects = "".join(
        '<object name="u{}" x="{}" y="{}" gid="1" width="8" height="8"/>'.format(
            hex, *np.add(centre(hex % 4, hex // 4), (-14, 14))
        )
        for hex in range(12)
    )
    side = '<properties><property name="side" value="axis"/></properties>'
    units = f'<objectgroup name="Units" offsetx="10">{side}{objects}</objectgroup>'
    path = write("a.tmx", tmx(layer() + units, axis, index))
    plain, renumbered = fs.import_map(path, legend=LEGEND), fs.import_map(path, legend=LEGEND, first="0101")
    assert plain.map.grid.layout == f"{index}-{'q' if axis == 'x' else 'r'}"
    assert np.array_equal(plain.map.grid.neighbours(np.arange(12)), renumbered.map.grid.neighbours(np.arange(12)))
    assert plain.units.hex.tolist() == list(range(12))


@pytest.mark.parametrize(
    ("alignment", "x", "y"),
    [("unspecified", 0, 120), ("topleft", 0, 0), ("center", 80, 60), ("bottom", 80, 120), ("right", 160, 60)],
)
def test_a_tile_object_follows_its_tileset(write, alignment, x, y):
    """The object's centre is that of hex 0201, at (80, 60)."""
    given = '<properties><property name="side" value="soviet"/><property name="zoc" value="false"/></properties>'
    tileset = f'<tileset firstgid="9" objectalignment="{alignment}"><tile id="1" type="unit">{given}</tile></tileset>'
    own = '<properties><property name="side" value="axis"/></properties>'
    thing = f'<object name="u" gid="{0x80000000 + 10}" x="{x}" y="{y}" width="160" height="120">{own}</object>'
    body = f'{layer()}{tileset}<objectgroup name="counters">{thing}</objectgroup>'
    assert fs.import_map(write("a.tmx", tmx(body)), legend=LEGEND).units == fs.Units(["axis"], [6], id=["u"], zoc=False)


@pytest.mark.parametrize(
    ("example", "side", "column"),
    [("spearhead", "axis", "marker"), ("civil-war", "union", "kind"), ("colonial", "british", "arm")],
)
def test_a_bad_property_in_a_csv_is_placed_by_its_line(write, example, side, column):
    with pytest.raises(fs.ScenarioError, match=rf"units\.csv.*line 2.*{column}.*bogus"):
        fs.load(example_path(example), units=write("units.csv", f"id,side,hex,{column}\nu,{side},0101,bogus\n"))


@pytest.mark.parametrize("name", ["map.tmx", "units.CSV", "game.vsav"])
def test_a_scenario_is_not_saved_over_a_file_of_another_format(write, name):
    path = write(name, "precious")
    with pytest.raises(fs.ScenarioError, match=r"end the name in \.toml, \.json or \.npz"):
        fs.save(fs.load(example_path("pocket")), path)
    assert path.read_text() == "precious"


def test_an_infinite_map_and_named_tiles(write):
    write("set.tsx", '<tileset><tile id="0" type="Woods"/><tile id="1" class="sea"/></tileset>')
    chunks = '<chunk x="-2" y="-2" width="2" height="2">0,0,0,1</chunk><chunk x="0" y="0" width="2" height="2">0,2,0,0</chunk>'
    body = f'<tileset firstgid="1" source="set.tsx"/><layer><data encoding="csv">{chunks}</data></layer>'
    hexmap = fs.import_map(write("a.tmx", tmx(body, more='infinite="1"')), legend={"SEA": "water"}).map
    assert hexmap.terrain.tolist() == [[fs.Terrain.WOODS, 0, 0], [0, 0, fs.Terrain.WATER]]
    assert hexmap.grid.layout == "even-q"  # column -1, which is odd, has become column 0


def test_the_template_has_a_bridged_river_routes_sources_and_units(cli, write):
    scenario = fs.import_map(write("mine.tmx", cli("import", "--template").out))
    assert str(scenario.solve("axis").explain("3 Pz")).endswith("0702 0703")
    river = scenario.map.hexsides & fs.Hexside.MAJOR_RIVER.value != 0
    assert river.any(axis=2).tolist() == [[column in (5, 6) for column in range(10)]] * 5 and river.sum() == 18
    for rules in ("colonial", "east-front"):
        assert fs.import_map(TEMPLATE, rules=rules).sources["axis"].sum() == 1


def test_unmapped_names_print_a_legend_to_fill_in(cli, write, tmp_path):
    path, output = write("a.tmx", tmx(layer())), tmp_path / "out.toml"
    refused = cli("import", path, "--output", output)
    assert (refused.code, output.exists()) == (2, False)
    legend = refused.err[refused.err.index("# hexes") :]
    assert cli("import", path, "--legend", write("legend.toml", legend)).code == 2
    assert (
        cli("import", path, "--legend", write("legend.toml", legend.replace('""', '"woods"')), "--output", output).code
        == 0
    )
    assert np.count_nonzero(fs.load(output).map.terrain) == 11
    dropping = ["--unknown", "clear", "--unlisted", "clear"]
    assert cli("import", path, *dropping, "--rules", "civil-war", "--output", output, "--force").code == 0
    assert isinstance(fs.load(output), fs.civilwar.Scenario)


def test_text_mapper_hexes_paths_and_rivers(write):
    text = (
        '# map\r\n0101 green forest "Old Wood" 20\r\n05.04 lake\n0101-0104-0504 trail\n0300-0305 river\ninclude x.txt\n'
    )
    legend = {"green": "clear", "forest": "woods", "lake": "water", "trail": "minor road", "river": "major_river"}
    hexmap = fs.import_map(write("map.txt", text), legend=legend).map
    assert (hexmap.grid, hexmap.terrain[0, 0], hexmap.terrain[3, 4]) == (
        fs.Grid(4, 5, "even-q", first="0101"),
        1,
        fs.Terrain.WATER,
    )
    trail = [*map(hexmap.grid.index, ["0101", "0102", "0103", "0104", "0204", "0304", "0404", "0504"])]
    sides = hexmap.hexsides.reshape(-1, 6)
    assert all(
        sides[a, hexmap.grid.neighbours(a).tolist().index(b)] & fs.Hexside.MINOR_ROAD for a, b in pairwise(trail)
    )
    assert np.count_nonzero(sides & fs.Hexside.MINOR_ROAD.value) == 14
    # The river's left bank, going south, is every hexside between columns 3 and 4.
    assert np.count_nonzero(hexmap.hexsides[:, 2, 1:3] & 8) == 7 == np.count_nonzero(sides & 8) / 2


BOMB = base64.b64encode(zlib.compress(bytes(50_000_000))).decode()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.tmx",
            tmx(layer(f'<data encoding="base64" compression="zlib">{BOMB}</data>')),
            "layer 'ground': it should hold 12 tiles",
        ),
        ("a.tmx", tmx(layer('<data encoding="base64" compression="zstd">AA==</data>')), "zstd"),
        ("a.tmx", tmx(layer('<data encoding="csv">1,x</data>')), "not a valid Tiled map"),
        ("a.tmx", tmx("").replace('"4"', '"99999999"'), "past the import limit"),
        ("a.tmx", tmx("<group>" * 5000 + "</group>" * 5000), "nested"),
        ("a.tmx", '<!DOCTYPE map [<!ENTITY a "b">]>' + tmx(""), "EntitiesForbidden"),
        ("a.tmx", tmx("").replace("hexagonal", "orthogonal"), "only hexagonal"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '{"orientation": "hexagonal", "layers": [{"type": "Tiles"}]}', "unknown type 'Tiles'"),
        ("a.json", "[]", "not a valid Tiled map"),
        ("a.txt", "0101 a\n999999.999999 b", "past the import limit"),
        ("a.txt", "0101 a\n101 b", "line 2"),
    ],
    ids=range(12),
)
def test_bad_maps_are_refused(write, name, text, message):
    with pytest.raises(fs.ScenarioError, match=f"{name}: .*{message}"):
        fs.import_map(write(name, text), unknown="clear")


UNITS = "id,side,hex,combat,movement\n3 Pz,axis,0101,yes,7\n007,soviet,0908,no,\nlate,axis,,,\n"


@pytest.mark.parametrize(
    "text",
    [
        UNITS,
        "\ufeff" + UNITS.replace(",", ";").replace("\n", "\r\n"),
        "Order of battle; June, 1941\n\n" + UNITS.replace("\n", "\n,,,,\n"),
        "sep=;\n" + UNITS.replace(",", " ; ").replace("id", "NAME", 1).replace("hex", "Hex"),
        UNITS.replace(",", "\t").replace("0101", "101").replace("0908", "908").replace("yes", "TRUE"),
        UNITS.replace("movement", "movement,notes").replace(",7", ',7,"two\nlines"'),
    ],
    ids=range(6),
)
def test_units_from_csv_as_spreadsheets_save_it(write, cli, text):
    scenario = fs.example("spearhead").replace(what_if=fs.whatif.WhatIf())
    fs.save(scenario, path := write("game.toml", ""))
    hexes = [scenario.map.grid.index("0101"), scenario.map.grid.index("0908"), -1]
    expected = fs.Units(
        ["axis", "soviet", "axis"],
        hexes,
        id=["3 Pz", "007", "late"],
        combat=[True, False, True],
        movement=[7, None, None],
    )
    assert fs.load(path, units=write("units.csv", text)).units == expected
    assert "axis: 1 of 2" in cli("solve", path, "--units", path.with_name("units.csv")).out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0908", "9908", r"units.csv line 3 \('007'\).hex: hex 9908 is off the map"),
        (",no,", ",maybe,", "combat: expected true or false"),
        ("3 Pz", "3\tPx", "line 2 .* holds a control character"),
        ("combat", "combta", "did you mean 'combat'"),
        ("side", "team", "header with the columns hex, id, side"),
        (",7", ",7,8", "line 2 has more cells"),
        ("3 Pz", '"3 Pz', "quote left open"),
    ],
)
def test_bad_csv(write, old, new, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.load(example_path("spearhead"), units=write("units.csv", UNITS.replace(old, new)))


def test_a_whole_map_from_csv(write):
    terrain = write("terrain.csv", "My map\nHex;Terrain\n101;woods\n\n1003;Forest, Town\n502;\n")
    hexsides = write("sides.csv", "from,to,feature\n101,102,rail\n102,103,Major River\n")
    units = write("units.csv", "id,side,hex\na,axis,1003\n")
    scenario = fs.import_map(
        terrain, layout="odd-q", legend={"forest": "woods"}, unlisted="clear", hexsides=hexsides, units=units
    )
    assert (scenario.map.grid, scenario.units.hex[0]) == (fs.Grid(3, 10, "odd-q", first="0101"), 29)
    assert scenario.map.terrain[2, 9] == fs.Terrain.WOODS | fs.Terrain.TOWN
    assert scenario.map.hexsides[1, 0, [0, 3]].tolist() == [fs.Hexside.RAIL, fs.Hexside.MAJOR_RIVER]


@pytest.mark.parametrize(
    ("numbering", "upward", "first", "last"),
    [
        ("{row:2}{column:2}", False, "0101", "3028"),
        ("{column}-{row}", False, "1-1", "28-30"),
        ("{column:A}{row}", False, "A1", "BB30"),
        ("{row:AB}.{column}", False, "A.1", "AD.28"),
        ("W{column:2}{row:2}", True, "W0130", "W2801"),
        (None, True, "0130", "2801"),
    ],
)
def test_printed_numberings(tmp_path, numbering, upward, first, last):
    grid = fs.Grid(30, 28, "odd-r", first=first, numbering=numbering, rows_upward=upward)
    assert (grid.label(0), grid.label(839)) == (first, last)
    assert [grid.index(grid.label(hex).lower()) for hex in range(840)] == list(range(840))
    # The top row is shifted if its printed number is odd.
    assert grid.neighbours(0)[2] == (28 if upward else 29)
    plain = fs.eastfront.generate(30, 28)
    scenario = plain.replace(map=plain.map.replace(grid=grid))
    for path in (tmp_path / "a.toml", tmp_path / "a.npz"):
        fs.save(scenario, path)
        assert fs.load(path) == scenario


@pytest.mark.parametrize(
    ("numbering", "first", "message"),
    [
        ("{row}{column}", "11", "ambiguous"),
        ("{row}1{column}", "111", "two readings"),
        ("{row} {column}", "1 1", "must have one"),
        ("{row:1}{column:1}", "11", "cannot be written"),
    ],
)
def test_bad_numberings(numbering, first, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.Grid(30, 28, "odd-r", first=first, numbering=numbering)
