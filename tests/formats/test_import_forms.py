"""The ways in which files give their hexes, codes and properties."""

import json
from pathlib import Path

import pytest

import fastsupply as fs
from fastsupply.custom import Leg, Rules
from fastsupply.formats.imports import TEMPLATE
from tests.formats.maps import chain, imported, labels, links, object_layer, tiled

pytestmark = pytest.mark.usefixtures("in_scratch")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0101,woods\n0102,rough\n", None),
        ("\ufeffwoods;101\r\n\r\nrough;102\r\n", None),
        ("sep=;\nMap of the east;\n;\n0101;woods\n0102;rough\n", None),
        ("hex_id,terrain\n0101,woods\n0102,rough\n", None),
        ("Col,Row,Terrain\n1,1,woods\n1.0,2,rough\n", None),
        ("hex,terrain\n0101..0101,woods\n102 .. 0102,rough\n", None),
        ("Karte\nArt;Feld\nwoods;0101\nrough;0102\n", {"hex": "feld", "Terrain": "ART"}),
        ("x,y,kind\n1,1,woods\n1,2,rough\n", {"column": "x", "row": "y", "terrain": "kind"}),
        ("hex,terrain,winter\n0101,town,woods\n0102,town,rough\n", {"terrain": "winter"}),
        ("7,woods,0101\n8,rough,0102\n", {"hex": 3, "terrain": "2"}),
    ],
    ids=range(10),
)
def test_lists_of_hexes(text, columns):
    hexmap = imported("a.csv", text, layout="odd-q", columns=columns)[0].map
    assert hexmap.grid == fs.Grid(2, 1, "odd-q", first="0101")
    assert (hexmap.terrain_names, labels(hexmap, "rough")) == (("woods", "rough"), "0102")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y,terrain\n1,1,woods\n", "--column hex=HEADING.*`q` and `r`"),
        ("hex_id,location,terrain\n0101,0202,woods\n", "'hex' is there twice.*--column"),
        ("q,r,s,terrain\n1,1,1,woods\n", "line 2: the cube coordinates"),
        ("q,r,terrain\n1,,woods\n", "line 2: the key 'r' is missing"),
        ("q,r,terrain\n1,1.5,woods\n", "line 2.r: expected a whole number"),
        ("hex,terrain\n1.1..1500.1500,woods\n", "limit of 2,000,000 hexes"),
    ],
    ids=range(6),
)
def test_bad_lists(text, words):
    with pytest.raises(fs.ScenarioError, match=words):
        imported("a.csv", text, layout="odd-q")


def test_ranges_in_every_file_of_the_map():
    Path("sides.csv").write_text("hex,feature\n0101..0103,rail\n")
    text = "hex,terrain\n0101,woods\n0102..0104,rough\n"
    hexmap = imported("a.csv", text, layout="odd-q", hexsides="sides.csv")[0].map
    assert (labels(hexmap, "rough"), links(hexmap, "rail")) == ("0102 0103 0104", chain("0101 0102 0103"))


def test_each_file_has_its_own_headings(cli):
    Path("a.csv").write_text("Feld,Art\n0101,woods\n0102,rough\n")
    Path("sides.csv").write_text("von,nach,Art\n0101,0102,rail\n")
    Path("units.csv").write_text("Nr,Partei,Ort,Art\nI,blue,0102,hq\n")
    named = [
        "hex=Feld",
        "terrain=Art",
        "feature=Art",
        "from=von",
        "to=nach",
        "id=Nr",
        "side=Partei",
        "hex=Ort",
        "kind=Art",
    ]
    files = ["a.csv", "--hexsides", "sides.csv", "--units", "units.csv", "-o", "a.toml"]
    run = cli("import", *files, "--layout", "odd-q", "--rules", "custom", *(f"--column={each}" for each in named))
    assert run.code == 0, run.err
    scenario = fs.load("a.toml")
    assert (labels(scenario.map, "rough"), links(scenario.map, "rail")) == ("0102", chain("0101 0102"))
    assert scenario.units == fs.Units(["blue"], [1], id=["I"], kind=["hq"])


@pytest.mark.parametrize("layout", ["flat-top", "pointy-top", "even-q", "odd-r"])
def test_axial_coordinates_keep_their_distances(layout):
    hexes = [(q, r) for q in range(-2, 3) for r in range(-2, 3) if abs(q + r) < 3]
    text = "q,r,s,terrain\n" + "".join(f"{q},{r},{-q - r},sand\n" for q, r in hexes)
    Path("units.csv").write_text("id,side,q,r\na,blue,-2,1\n")
    scenario, _ = imported("a.csv", text, layout=layout, rules="custom", units="units.csv")
    grid = scenario.map.grid
    assert (grid.label(scenario.units.hex[0]), int((~scenario.map.missing).sum())) == ("-2.1", 19)
    for q, r in hexes:
        assert grid.distance(grid.index("0.0"), grid.index(f"{q}.{r}")) == (abs(q) + abs(r) + abs(q + r)) // 2


def test_axial_units_need_an_axial_map():
    Path("units.csv").write_text("id,side,q,r\na,axis,1,2\n")
    with pytest.raises(fs.ScenarioError, match="--column column=q --column row=r"):
        imported("a.txt", "0101\n0102", units="units.csv")
    scenario, _ = imported("a.txt", "0101\n0102", units="units.csv", columns={"column": "q", "row": "r"})
    assert scenario.units.hex.tolist() == [1]


@pytest.mark.parametrize(
    "text",
    [
        "column,row,terrain\n-1,-1,woods\n0,-1,rough\n-1,0,rough\n0,0,town\n",
        "hex,terrain\n-1.-1,woods\n0.-1,rough\n-1.0,rough\n0.0,town\n",
        "-1.-1,woods\n0.-1,rough\n-1.0,rough\n0.0,town\n",
        ",-1,0\n-1,woods,rough\n0,rough,town\n",
    ],
    ids=range(4),
)
def test_negative_numbers_are_kept(text):
    scenario, _ = imported("a.csv", text, layout="odd-q")
    grid = scenario.map.grid
    assert (grid.first, labels(scenario.map, "rough")) == ("-1.-1", "-1.0 0.-1")
    assert grid.distance(grid.index("-1.-1"), grid.index("0.0")) == 1  # column -1 is odd, and so lies lower
    for name in ("a.toml", "a.npz"):
        fs.save(scenario, name)
        assert fs.load(name) == scenario


@pytest.mark.parametrize(
    "code",
    ["Ww^Bw|", "Ww^Bw/", "Ww^Bw\\", "Ww^Bw|r", "h+", "-1", "route.66", "a`b", "forêt d'If", "pass", "#", "x or y"],
)
def test_any_code_keeps_a_name_of_its_own_that_rules_can_spell(code):
    scenario, _ = imported("a.csv", f"Gg, {code}, Ww^Bw\nGg, h, 1\n", layout="odd-q", rules="custom")
    assert scenario.map.terrain_names == ("Gg", code, "Ww^Bw", "h", "type_1")
    quoted = "`" + code.replace("`", "``") + "`"
    fs.save(scenario.replace(rules=Rules([Leg("line", from_=f"{quoted} or type_1", limit=0)])), "a.toml")
    assert fs.load("a.toml").solve("blue").reach.tolist() == [[False, True, False], [False, False, True]]


def test_a_rule_says_how_to_spell_an_odd_name():
    scenario, _ = imported("a.csv", "Gg,Ww^Bw\n", layout="odd-q", rules="custom")
    for rule, words in (("Ww^Bw", "between backticks"), ("`Ww^Bw", "not closed"), ("`Ww^Bx`", "did you mean")):
        with pytest.raises(fs.ScenarioError, match=words):
            scenario.replace(rules=Rules([Leg("line", from_=rule)]))


@pytest.mark.parametrize(("side", "beyond"), list(enumerate(["0102", "0201", "0302", "0303", "0203", "0103"])))
def test_a_cliff_is_a_hexside(side, beyond):
    text = f"0101 grass\n0303 grass\n0202 grass cliff{side}\n"
    hexmap = imported("a.txt", text, rules="custom")[0].map
    assert (hexmap.terrain_names, hexmap.hexside_names) == (("grass",), ("cliff",))
    assert links(hexmap, "cliff") == chain(f"0202 {beyond}")
    hexmap = imported("a.txt", text, legend={"grass": "woods", f"cliff{side}": "rough"})[0].map
    assert labels(hexmap, "rough") == "0202"


def test_level_zero():
    hexmap = imported("a.txt", "010100 woods\n01.02.00 swamp\n0103 town\n010100-010300 rail\n")[0].map
    assert (labels(hexmap, "swamp"), links(hexmap, "rail")) == ("0102", chain("0101 0102 0103"))


def test_the_members_of_a_class_are_properties():
    side = '<property name="side" value="axis"/>'
    stats = (
        '<property name="stats" type="class">\n<properties><property name="range" type="int" value="5"/>'
        '<property name="fuel" type="class"><properties><property name="left" value="2"/></properties></property>'
        "</properties></property>"
    )
    as_xml = TEMPLATE.read_text(encoding="utf-8").replace(side, side + stats)
    properties = [{"name": "side", "value": "axis"}, {"name": "stats", "value": {"range": 5, "fuel": {"left": 2}}}]
    as_json = tiled(1, 1, object_layer("units", {"name": "I", "x": 32, "y": 28, "properties": properties}))
    for name, text in (("a.tmx", as_xml), ("a.json", as_json)):
        units = imported(name, text, rules="custom")[0].units
        assert (units.get("stats_range")[0], units.get("stats_fuel_left")[0]) == (5, 2)
    clash = as_json.replace(json.dumps(properties[0]), json.dumps({"name": "stats_range", "value": 6}))
    with pytest.raises(fs.ScenarioError, match="would both be called"):
        imported("a.json", clash, rules="custom")
