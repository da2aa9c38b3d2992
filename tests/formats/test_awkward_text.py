import csv
import io
import unicodedata
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fastsupply as fs
from fastsupply import civilwar, colonial, eastfront
from fastsupply.whatif import Event, WhatIf

PIECES = [
    "$array",
    "a." * 40,
    ".'a'" * 33,
    '"',
    '"""',
    "'",
    "'''",
    "\\",
    "#",
    "=",
    "[[units]]",
    "{",
    ".",
    "..",
    "/",
    " ",
]
PIECES += [
    "-",
    "_",
    ",",
    ";",
    "@",
    "+",
    "5th",
    "007",
    "1.50",
    "true",
    "e\u0301",
    "\u00e9",
    "\ufeff",
    "\U0001f5fa",
    "\u00a0",
]
LETTERS = st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"])
NAMES = st.lists(st.sampled_from(PIECES) | LETTERS, min_size=1, max_size=4).map(lambda parts: "".join(parts)[:190])
NAMES = NAMES.filter(str.strip)
TITLES = st.lists(NAMES | st.sampled_from(["\n", "\r", "\r\n", "\t", "\0", "\x7f", "\u2028"]), max_size=4).map("".join)
SPACES = st.sampled_from(["", " ", "\r\n", "\n", "\t"])
GRID = fs.Grid(3, 4, "odd-q")


def blank(grid=GRID):
    return fs.Map(grid, np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int))


def in_every_game(name, other, title, space):
    ids = [name, other if other != name else f"{name}2"]
    event = Event("eliminate", unit=name, name=other, one_of=name, together=other, chance=1e-5)
    shared = {"title": title, "what_if": WhatIf(events=[event])}
    yield eastfront.Scenario(
        blank(),
        fs.Units(["axis"] * 2, [0, 1], id=ids, division=[other, name]),
        attack_supply=[eastfront.AttackSupply(name, "axis", "0000", 1)],
        attacks=[eastfront.Attack(other, ids, odds=f"3{space}:1")],
        **shared,
    )
    units = fs.Units(["union"] * 2, [0, -1], id=ids, kind=["army-hq", None], carrier=[None, name])
    yield civilwar.Scenario(blank(), units, broadcasts={name: 2}, **shared)
    units = fs.Units([other] * 2, [0, 1], id=ids, formation=[None, "detachment"], parent=[None, name])
    for bases in ("0000", ""):
        yield colonial.Scenario(
            blank(),
            units,
            sources={other: bases},
            stores={other: colonial.Stores(supply=1e-7 / 3e-3, allotment=f"2d6{space}+1")},
            orders=[colonial.Order(unit=name)],
            **shared,
        )


@settings(max_examples=30)
@given(NAMES, NAMES, TITLES, SPACES)
@example("$array", "$array", "a." * 40, "\r\n")
@example("a", "A", '"""\\', "\n")
def test_any_text_in_any_field_loads_back_equal(tmp_path_factory, name, other, title, space):
    folder = tmp_path_factory.mktemp("text")
    for scenario, before in zip(
        in_every_game(name, other, title, space), in_every_game("x", "y", "z", ""), strict=True
    ):
        fs.save(before, folder / "before.toml")
        for file, like in (("a.toml", None), ("a.npz", None), ("b.toml", folder / "before.toml")):
            fs.save(scenario, folder / file, like=like)
            assert fs.load(folder / file) == scenario


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["", "", ".", "'", "-", ":", "_", "0", "W", "\u00e9", "\u212b"]), min_size=3, max_size=3)
)
@example([".", "-", "."])
@example(["", "-", "."])
def test_any_numbering_loads_back_equal(tmp_path_factory, texts):
    pattern = "{}{{column:2}}{}{{row:2}}{}".format(*texts)
    grid = fs.Grid(3, 4, "odd-q", first="{}01{}01{}".format(*texts), numbering=pattern)
    scenario = eastfront.Scenario(
        blank(grid), fs.Units(["axis"], [5]), converted=np.array([0, 4, 8, 3]), breaches=np.array([[0, 4]])
    )
    for file in (tmp_path_factory.mktemp("numbering") / name for name in ("a.toml", "a.npz")):
        fs.save(scenario, file)
        assert fs.load(file) == scenario


def test_a_deep_key_is_refused_wherever_strings_put_it(tmp_path):
    for key in ("a" + '."b.c"' * 40, "a" + " . 'b'" * 40):
        (tmp_path / "a.toml").write_text(f'# it\'s\ntitle = """\\""""\n{key} = 1')
        with pytest.raises(fs.ScenarioError, match="limit of 32 parts"):
            fs.load(tmp_path / "a.toml")


def test_ids_come_back_from_our_own_csv(cli, tmp_path):
    ids = ["'5th", "5th", "'007", "007", "''007", "'", "''", "'t Hooft", "'1.50", "1.50", "800.0", "0,5", '"a"', "a;b"]
    ids += [marks + sign + "1" for marks in ("", "'", "''", "' ") for sign in "=+-@"]
    scenario = eastfront.Scenario(blank(), fs.Units(["axis"] * len(ids), [5] * len(ids), id=ids))
    fs.save(scenario, tmp_path / "a.toml")
    text = cli("solve", tmp_path / "a.toml", "--format", "csv").out
    assert not any(row["id"].startswith(tuple("=+-@")) for row in csv.DictReader(io.StringIO(text)))
    (tmp_path / "units.csv").write_text(text)
    assert fs.load(tmp_path / "a.toml", units=tmp_path / "units.csv") == scenario


WHOLE, SPLIT = (unicodedata.normalize(form, "Armée") for form in ("NFC", "NFD"))


@pytest.mark.parametrize(("one", "other"), [(WHOLE, SPLIT), (SPLIT, WHOLE), (WHOLE, SPLIT.upper())])
def test_an_accent_makes_no_second_side(one, other):
    units = fs.Units([one, other], [0, 1], id=[one, "b"])
    scenario = colonial.Scenario(blank(), units, sources={one: "0000"}, stores={other: colonial.Stores(supply=1)})
    assert (scenario.sides, list(scenario.stores), units.index(other)) == ((one,), [one], 0)
    assert scenario.solve(other).supplied.tolist() == [True, True]


def test_an_accent_makes_no_second_division_or_group():
    units = fs.Units(["axis"] * 2, [0, 1], division=[SPLIT, WHOLE])
    assert eastfront.Scenario(blank(), units).units.get("division") == (SPLIT, SPLIT)
    with pytest.raises(fs.ScenarioError, match=r"add up to 1\.2"):
        WhatIf(events=[Event("eliminate", unit="0", chance=0.6, one_of=name) for name in (WHOLE, SPLIT)])
    with pytest.raises(fs.ScenarioError, match="differ in chance"):
        WhatIf(events=[Event("eliminate", unit="0", chance=n, together=name) for n, name in enumerate((WHOLE, SPLIT))])


def test_the_closest_spelling_of_an_id_wins():
    units = fs.Units(["axis"] * 2, [0, 1], id=[WHOLE.upper(), WHOLE])
    assert [units.index(name) for name in (WHOLE, SPLIT, SPLIT.upper())] == [1, 1, 0]
    with pytest.raises(fs.ScenarioError, match="could be 'ARMÉE' or 'Armée'"):
        units.index("armée")


@pytest.mark.parametrize("ending", ["toml", "npz"])
def test_awkward_names_that_the_first_release_saved_still_open(ending, caplog):
    """These files are never rewritten. They list one side in both spellings."""
    scenario = fs.load(Path(__file__).parent / "format-1" / f"awkward-names.{ending}")
    assert (scenario.sides, scenario.units.id, scenario.title) == ((WHOLE, "$array"), (WHOLE, SPLIT, "x"), "a." * 40)
    assert np.flatnonzero(scenario.sources[WHOLE]).tolist() == [0, 8]
    assert scenario.stores[WHOLE] == colonial.Stores(supply=Fraction(7, 2), transport=2, allotment="2d6")
    assert "read as one side" in caplog.text
