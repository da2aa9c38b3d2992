import zipfile
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import fastsupply as fs
from fastsupply import civilwar, eastfront, whatif
from fastsupply.game.registry import example_path

SPEARHEAD = fs.example("spearhead")
GRID = SPEARHEAD.map.grid


@pytest.fixture
def read_units(tmp_path):
    def read(*rows):
        (tmp_path / "a.toml").write_text('format=1\nrules="colonial"\nmap={layout="odd-q",first="0101",last="0909"}')
        lines = [f"u{number};French;101;{row}" for number, row in enumerate(rows)]
        (tmp_path / "units.csv").write_text("\n".join(["id;side;hex;size;strength", *lines]))
        return fs.load(tmp_path / "a.toml", units=tmp_path / "units.csv").units

    return read


def test_numbers_as_spreadsheets_write_them(read_units):
    units = read_units("0,5;800.0", "0,125;800,00", "1/3;800", "2.5;+8")
    assert units.get("size") == (Fraction(1, 2), Fraction(1, 8), Fraction(1, 3), Fraction(5, 2))
    assert [(type(strength), strength) for strength in units.get("strength")] == [(int, 800)] * 3 + [(int, 8)]
    assert read_units("5E-01;1\u00a0200", "2,5e0;1,2E+03") == read_units("1/2;1200", "5/2;1200")
    assert read_units("1.125;8").get("size") == (Fraction(9, 8),)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1;1,000", "line 2: strength: '1,000' is ambiguous: write 1000"),
        ("1,250;8", "write 1250 for thousands, or 1,2500 for a decimal"),
        ("0,5;1.200", "'1.200' is ambiguous"),
        ("1;1.000", "must be a whole number, not '1.000'"),
        ("1;800,5", "must be a whole number"),
    ],
)
def test_a_number_that_may_hold_thousands_is_not_guessed(read_units, row, message):
    with pytest.raises(fs.ScenarioError, match=message):
        read_units(row)


@pytest.mark.parametrize("name", ["spearhead", "pocket", "civil-war", "colonial"])
def test_every_whole_number_in_a_file_may_end_in_point_zero(tmp_path, name):
    fs.save(fs.example(name), tmp_path / "a.toml")
    text = pd.Series((tmp_path / "a.toml").read_text()).str.replace(r"(= \d+)(?=[\n, ])", r"\1.0", regex=True)[0]
    assert "format = 1.0" in text
    (tmp_path / "a.toml").write_text(text)
    assert fs.load(tmp_path / "a.toml") == fs.example(name)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("id,side,hex\n3 Pz,axis,0101\n" + "\u00e9" * (encoding == "cp1252"), encoding)
    with pytest.raises(fs.ScenarioError, match=r'a\.csv: line . is not UTF-8.*"CSV UTF-8"'):
        fs.load(example_path("pocket"), units=tmp_path / "a.csv")


def test_a_workbook_is_refused_with_the_remedy(tmp_path):
    with zipfile.ZipFile(book := tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    (terrain := tmp_path / "a.csv").write_text("hex,terrain\n0101,woods")
    for call in (
        lambda: fs.load(book),
        lambda: fs.load(example_path("pocket"), units=book),
        lambda: fs.import_map(book, layout="odd-q"),
        lambda: fs.import_map(terrain, layout="odd-q", hexsides=book),
    ):
        with pytest.raises(fs.ScenarioError, match=r'a\.xlsx: .*"CSV UTF-8"'):
            call()


@pytest.mark.parametrize(
    "convert", [lambda frame: frame, pd.DataFrame.convert_dtypes, lambda frame: frame.astype(object)]
)
def test_units_from_the_columns_of_a_data_frame(convert):
    columns = {"side": ["union"] * 2, "hex": [3, -1], "id": ["1", "2"], "combat": [True, False]}
    columns |= {"strength": [800, None], "kind": [None, "depot"], "points": [None, None]}
    frame = convert(pd.DataFrame(columns | {"id": [1, 2], "hex": [3.0, -1.0]}, index=[7, 0]))
    units = civilwar.Scenario(SPEARHEAD.map, fs.Units(**frame)).units
    assert units == fs.Units(**columns)
    assert type(units.get("strength")[0]) is int


def test_a_series_goes_wherever_a_list_does():
    def built(kind):
        raid = whatif.Event("move", unit="21 Tank", to=kind(["3412", "3518"]))
        scenario = SPEARHEAD.replace(
            sources={"axis": kind(["0101", "0102..0104"])},
            breaches=kind(["0101/0102"]),
            attacks=kind([eastfront.Attack("a", kind(["3 Pz", "4 Pz"]))]),
            what_if=whatif.WhatIf(events=kind([raid])),
        )
        outcome = whatif.run(scenario, "axis", worlds=100, watch=kind(["4 Pz"]))
        supplied = scenario.solver("axis").solve(kind(scenario.units.hex.tolist())).supplied
        return scenario, outcome.influences("4 Pz"), supplied.tolist(), GRID.neighbours(kind([5])).tolist()

    assert built(lambda items: pd.Series(items, index=range(9, 9 + len(items)))) == built(list)


def test_a_series_of_integers_is_as_ambiguous_as_a_list_of_them():
    with pytest.raises(fs.ScenarioError, match="a label or an index"):
        SPEARHEAD.replace(converted=pd.Series([101, 102]))


def test_an_event_keeps_its_own_copy_of_its_places():
    labels = ["3412"]
    event = whatif.Event("move", unit="21 Tank", to=labels)
    labels.append("3518")
    assert SPEARHEAD.replace(what_if=whatif.WhatIf(events=[event])).what_if.events[0].to.tolist() == [
        GRID.index("3412")
    ]


def test_short_labels_in_python():
    assert GRID.index("812") == GRID.index("0812")
    assert SPEARHEAD.replace(converted="101..105", breaches="101/102") == SPEARHEAD.replace(
        converted="0101..0105", breaches="0101/0102"
    )
    assert fs.Grid(3, 3, "odd-q", first="101") == fs.Grid(3, 3, "odd-q", first="0101")
    with pytest.raises(fs.ScenarioError, match="hex 0899 is off the map"):
        GRID.index("899")
    wide = fs.Grid(200, 300, "odd-q")
    assert wide.label(wide.index("12005")) == "012005"
    with pytest.raises(fs.ScenarioError, match="1005 could be 001005 or 010005"):
        wide.index("1005")


PANZERS = SPEARHEAD.units.index("4 Pz")


@pytest.mark.parametrize("watch", [np.int64(PANZERS), np.array([PANZERS]), {PANZERS}, np.str_("4 Pz")])
def test_a_watched_unit_in_any_form(watch):
    expected = whatif.run(SPEARHEAD, "axis", worlds=500, watch=["4 Pz"]).influences("4 Pz")
    assert whatif.run(SPEARHEAD, "axis", worlds=500, watch=watch).influences(np.int64(PANZERS)) == expected != []
