"""A property that the rules use only as a flag, or only as a number, must spell one."""

import pytest

import fastsupply as fs
from tests.custom.files import BOARD, scenario_file

AS_A_FLAG = [
    'supplied = "line or unit.air"',
    'supplied = "line or unit.air == true"',
    'supplied = "line or lift"\ndefine.lift = "unit.air"',
    'supplied = "line or (unit.air if unit.combat else unit.range)"',
    'supplied = "cost(line) <= (9 if unit.air else 3)"',
    'supplied = "unit.air and cost(line) <= unit.air"',
    'needs = "not unit.air"',
    'grades = [{ name = "flown", when = "unit.air" }]',
    'legs = [{ name = "line", blocked = "enemy(unit.air)" }]',
    'legs = [{ name = "a" }, { name = "b", relay = "unit.air", limit = 2 }]',
]
AS_A_NUMBER = [
    'supplied = "cost(line) <= unit.air"',
    'supplied = "line or (unit.zoc == false and unit.air + 1 > 2)"',
    'legs = [{ name = "a" }, { name = "b", relay = "not unit.combat", limit = "unit.air" }]',
]


def with_csv(folder, supply, first, second):
    (folder / "units.csv").write_text(f"id;side;hex;Air\nA;blue;0109;{first}\nB;blue;0109;{second}\n")
    return fs.load(scenario_file(folder, supply), units=folder / "units.csv")


def with_text(folder, supply, text):
    return fs.load(scenario_file(folder, supply, board=f'{BOARD}air = "{text}"\n'))


def said_of(folder, supply, text):
    """Text in a TOML file gets a warning, or a refusal if arithmetic meets it."""
    try:
        return " ".join(with_text(folder, supply, text).warnings)
    except fs.ScenarioError as error:
        return str(error)


@pytest.mark.parametrize("supply", AS_A_FLAG)
def test_a_word_that_is_no_flag_is_refused(tmp_path, supply):
    with pytest.raises(fs.ScenarioError, match=r"units\.csv line 3: unit 'B': air: 'FALSCH' is not a flag"):
        with_csv(tmp_path, supply, 1, "FALSCH")
    assert "'nein' is not a" in said_of(tmp_path, supply, "nein")


@pytest.mark.parametrize("supply", AS_A_NUMBER)
def test_a_word_that_is_no_number_is_refused_though_nothing_reads_it_yet(tmp_path, supply):
    for first, second in ((2, "n/a"), ("", "yes")):
        with pytest.raises(fs.ScenarioError, match=r"units\.csv line 3: unit 'B': air: .* is not a number"):
            with_csv(tmp_path, supply, first, second)
    assert "'far' is not a number" in said_of(tmp_path, supply, "far")
    assert with_text(tmp_path, supply, "1/3").units.get("air")[-1] == "1/3"


@pytest.mark.parametrize(("yes", "no"), [("Yes", "NO"), ("TRUE", ""), ("1", "0"), ("y", "0"), ("2", "false")])
def test_every_spelling_of_a_flag_is_read(tmp_path, yes, no):
    supply = 'supplied = "line or unit.air"\nlegs = [{ name = "line", limit = 3 }]'
    assert with_csv(tmp_path, supply, yes, no).solve("blue").supplied.tolist() == [True, False]


@pytest.mark.parametrize("test", ["unit.air == unit.air", "unit.air and unit.air != 'Stuka'", "unit.air != '3'"])
def test_a_property_that_is_also_compared_may_be_any_text(tmp_path, test):
    assert with_csv(tmp_path, f'supplied = "{test}"', "Ju 52", "").solve("blue").supplied[0]


def test_text_in_python_is_set_as_it_is_in_a_saved_file(tmp_path):
    scenario = fs.load(scenario_file(tmp_path, 'supplied = "unit.air"'))
    scenario = scenario.replace(units=scenario.units.replace(air=[False, "Ju 52", None]))
    assert scenario.solve("blue").supplied.tolist() == [False, True, False]
    assert scenario.warnings[0].startswith("unit 'Foot': air: 'Ju 52' is not a flag")


@pytest.mark.parametrize("test", ["unit.air == 2", "not 2 != unit.air", "unit.air in (2, 3)"])
def test_a_word_is_not_compared_with_numbers(tmp_path, test):
    with pytest.raises(fs.ScenarioError, match=r"line 3: unit 'B': air: 'two' is not a number.* in quotes"):
        with_csv(tmp_path, f'supplied = "{test}"', 2, "two")
    assert with_csv(tmp_path, f'supplied = "{test}"', "2,0", "").solve("blue").supplied.tolist() == [True, False]
    quoted = with_csv(tmp_path, "supplied = \"unit.air == '2'\"", 2, "two")
    assert quoted.solve("blue").supplied.tolist() == [True, False]


def with_columns(folder, columns, board=BOARD):
    (folder / "units.csv").write_text(f"id,side,hex,{columns}\nHQ,blue,0104,1\n")
    rules = 'supplied = "unit.air or cost(line) <= unit.range"'
    return fs.load(scenario_file(folder, rules, board=board), units=folder / "units.csv")


@pytest.mark.parametrize(
    ("typed", "meant"), [("rnage", "range"), ("Ranges", "range"), ("aire", "air"), ("knd", "kind"), ("zco", "zoc")]
)
def test_a_misspelt_column_is_refused(tmp_path, typed, meant):
    with pytest.raises(
        fs.ScenarioError, match=rf"units\.csv: unknown column '{typed.lower()}'; did you mean '{meant}'"
    ):
        with_columns(tmp_path, typed)
    assert with_columns(tmp_path, f"{typed},{meant}").units.get(typed.lower())[0] == 1
    assert with_columns(tmp_path, typed, f"{BOARD}{typed} = 5\n").units.get("range") == (3,)


@pytest.mark.parametrize("column", ["size", "range2", "aim", "notes"])
def test_a_column_that_is_no_slip_is_a_new_property(tmp_path, column):
    assert with_columns(tmp_path, column).units.get(column) == (1,)
