import io
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings

import fastsupply as fs
from fastsupply import eastfront
from tests.eastfront.strategies import scenarios

CLEAN = """\
format = 1
rules = "east-front"
weather = "lingering-mud"
[map]
layout = "odd-q"
first = "0101"
last = "1949"
terrain = { major_city = "0303 1837" }
routes = { main_road = ["0101 0102 0103"] }
hexsides = { lake = "0102/0103" }
[sources]
axis = "0101..0105"
[[units]]
id = "3"
side = "axis"
hex = "0837"
"""


@pytest.fixture
def load_text(tmp_path):
    def load(text):
        path = tmp_path / "game.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return fs.load(path)

    return load


@settings(max_examples=60)
@given(scenarios())
def test_a_saved_scenario_loads_back_equal(tmp_path_factory, scenario):
    scenario = scenario.replace(title='a "title"\r\nin Ελληνικά \\ \x00')
    folder = tmp_path_factory.mktemp("saved")
    for name in ("game.toml", "game.NPZ"):
        fs.save(scenario, folder / name)
        assert fs.load(folder / name) == scenario


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("format", "\ufeffformat"),
        ("\n", "\r\n"),
        ("\n", "\n\n"),
        ('"east-front"', '"East Front"'),
        ("lingering-mud", "Lingering_Mud"),
        ("odd-q", "ODD-Q"),
        ("axis", "Axis"),
        ("major_city", "Major-City"),
        ("[[units]]", "[[Units]]"),
        ("0303 1837", "0303, 1837,"),
        ("0303 1837", " 3.3;\\t18.37"),
        ('"0303 1837"', '[303, "1837"]'),
        ('"0837"', "837"),
        ('"0837"', '"837"'),
        ("0101..0105", "101..105"),
        ('"1949"', '"19.49"'),
        ('"0837"', "8.37"),
        ('"0101"', "101"),
        ('"1949"', "1949"),
        ('"3"', "3"),
        ('["0101 0102 0103"]', '"0101,0102,0103"'),
        ('["0101 0102 0103"]', '["0101", "0102", 103]'),
        ('["0101 0102 0103"]', '[["0101", "0102"], "0103 0102"]'),
        ("0102/0103", "0103 / 0102"),
        ("0101..0105", "0105 .. 0101"),
    ],
)
def test_a_file_as_people_type_it_reads_like_the_clean_one(load_text, old, new):
    assert old in CLEAN
    assert load_text(CLEAN.replace(old, new)) == load_text(CLEAN)


def test_a_short_label_with_two_readings_is_refused(load_text):
    wide = CLEAN.replace('first = "0101"', 'first = "001001"').replace('"1949"', '"019049"')
    with pytest.raises(fs.ScenarioError, match="1005 could be 001005 or 010005"):
        load_text(wide.replace('"0837"', '"1005"'))


def test_a_bare_dotted_label_keeps_its_trailing_zero(load_text):
    scenario = load_text(CLEAN.replace('"0837"', "12.40"))
    assert scenario.map.grid.label(scenario.units.hex[0]) == "1240"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"0837"', '"2037"', r"units #1 \('3'\).hex: hex 2037 is off the map"),
        ('"0837"', '"08370"', "'08370' is not a hex label"),
        ('"1949"', "19490", "map.last: '19490' is not a hex label"),
        ('"0101 0102 0103"', '"0101..0103"', "is a rectangle"),
        ('hex = "0837"', 'weather = "mud"', "belongs at the top"),
        ("layout = ", "frozen = true\nlayout = ", "belongs at the top"),
        ('"0837"', "0837", "line 16.*put quotes round"),
        ('"0837"', "true", "expected a hex label, found True"),
        ("0101 0102 0103", "0101 0103", "map.routes.main_road: chain 1: 0101 and 0103 are not neighbours"),
        ('"0101 0102 0103"', '"0101 0102", "0103"', "chain 2: '0103' is one hex"),
        ("0102/0103", "0102/0104", "map.hexsides.lake: 0102 and 0104 are not neighbours"),
        ("0102/0103", "0102", "is not a hexside"),
        ("[[units]]", '[[units]]\nid = "3"\nside = "soviet"\n[[units]]', "duplicate id '3'"),
        ("weather", "wether", "unknown key 'wether'; did you mean 'weather'"),
        ("major_city", "mayor_city", "map.terrain: unknown key 'mayor_city'; did you mean 'major_city'"),
        ("side =", "sied =", "did you mean 'side'"),
        ('side = "axis"', 'side = "axsi"', "side: unknown side 'axsi'; did you mean 'axis'"),
        ("lingering-mud", "sno", "did you mean 'snow'"),
        ("east-front", "east-frnt", "did you mean 'east-front'"),
        ("format = 1", "format = 2\nnew_key = 1", "format 2 is newer"),
        ("format = 1", "", "'format' is missing"),
        ("format = 1", 'format = 1\nWeather = "dry"', "given twice"),
        ("format = 1", 'format = 1\nfrozen = "no"', "frozen: expected true or false"),
        ("[map]", "[map", "not valid TOML.*line 4"),
        ('"1949"', '"0001"', "above or left of"),
        ('"1949"', '"9999999999"', "past the limit of 200,000,000"),
        ("[sources]", "[options]\nloc_limit = -3\n[sources]", "options: loc_limit must be from 0"),
        ("[[units]]", "[units]", "units: expected a list.*double brackets"),
        pytest.param("format = 1", "a = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep-array"),
        pytest.param("format = 1", "a" + ".a" * 50000 + " = 1", "limit of 32 parts", id="deep-key"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_place_and_value(load_text, old, new, message):
    assert old in CLEAN
    with pytest.raises(fs.ScenarioError, match=rf"game\.toml: .*{message}"):
        load_text(CLEAN.replace(old, new))


def test_unreadable_files(load_text, tmp_path):
    with pytest.raises(fs.ScenarioError, match="save the file as UTF-8"):
        load_text(CLEAN.encode("utf-16"))
    with pytest.raises(fs.ScenarioError, match="past the limit of 32 MB"):
        load_text(b" " * (33 << 20))
    for path in (
        tmp_path,
        tmp_path / "absent.toml",
        tmp_path / "absent.npz",
        shutil.copy(__file__, tmp_path / "x.npz"),
    ):
        with pytest.raises(fs.ScenarioError, match=tmp_path.name):
            fs.load(path)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("map.terrain", npy(np.array([[{}]], object)), "map.terrain: expected integers or bools"),
        ("map.terrain", npy(np.zeros((9, 9), np.uint16)), r"\[8, 9\], found uint16 \[9, 9\]"),
        ("map.terrain", npy(np.zeros((8, 9), np.uint16))[:-9], "not a readable"),
        ("map.terrain", None, "has no 'map.terrain.npy'"),
        ("units.hex", npy(np.array([0, 1, 72])), r"units.hex\[2\] is 72"),
        ("units.side", npy(np.array([0, 7, 0])), r"side\[1\] is 7"),
        ("document", npy(np.frombuffer(b"[" * 9999, np.uint8)), "not a readable"),
        ("document", npy(np.frombuffer(b'{"format": 2}', np.uint8)), "format 2 is newer"),
    ],
    ids=range(8),
)
def test_a_damaged_archive_is_refused(tmp_path, member, content, message):
    fs.save(eastfront.generate(8, 9), tmp_path / "good.npz")
    with zipfile.ZipFile(tmp_path / "good.npz") as good, zipfile.ZipFile(tmp_path / "bad.npz", "w") as bad:
        for name in good.namelist():
            if data := content if name == f"{member}.npy" else good.read(name):
                bad.writestr(name, data)
    with pytest.raises(fs.ScenarioError, match=message):
        fs.load(tmp_path / "bad.npz")


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "game.toml"
    path.write_text("old")
    with pytest.raises(fs.ScenarioError, match="cannot be written as UTF-8"):
        fs.save(eastfront.generate(5, 5).replace(title="\ud800"), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("game.toml", "old")]
