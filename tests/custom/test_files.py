"""Saving, rules in a file of their own, spreadsheets, importing, pictures and `check`."""

import json
from fractions import Fraction

import pytest

import fastsupply as fs
from fastsupply import custom
from tests.custom.files import BOARD, TOP, scenario_file
from tests.custom.test_answers import CASES, EXPECTED
from tests.custom.worlds import random_world, scenario_of
from tests.test_docs import ROOT, blocks


def check_round_trip(scenario, folder):
    for name in ("saved.toml", "saved.npz"):
        fs.save(scenario, folder / name)
        loaded = fs.load(folder / name)
        assert loaded == scenario
        assert loaded.solve(scenario.sides[0]).via == scenario.solve(scenario.sides[0]).via


@pytest.mark.parametrize("name", EXPECTED)
def test_the_cases_are_saved_checked_and_drawn(name, tmp_path, cli):
    check_round_trip(scenario := fs.load(CASES / f"{name}.toml"), tmp_path)
    assert cli("check", CASES / f"{name}.toml").out.endswith("No mistakes were found.\n")
    fs.draw(scenario.solve("blue"), tmp_path / "picture.svg")
    assert "custom" in repr(scenario) and "blue supply" in (tmp_path / "picture.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(20))
def test_random_scenarios_are_saved_and_checked(seed, tmp_path, cli):
    check_round_trip(scenario := scenario_of(random_world(seed)), tmp_path)
    assert cli("check", tmp_path / "saved.npz").out.count("\nLeg ") == len(scenario.rules.legs)


def test_any_property_is_saved(tmp_path):
    scenario = fs.load(scenario_file(tmp_path, ""))
    properties = {
        "sides": [1, None, 2.5],
        "properties": ["1/7", Fraction(1, 3), 1e-30],
        "Größe in km": [True, 1, "true"],
        'a.b "c"': [10**30, -3, ""],
        "$array": ["x", None, None],
    }
    check_round_trip(changed := scenario.replace(units=scenario.units.replace(**properties)), tmp_path)
    assert list(map(type, fs.load(tmp_path / "saved.npz").units.get("Größe in km"))) == [bool, int, str]
    check_round_trip(changed.replace(units=fs.Units([], [])), tmp_path)


def with_rules_apart(folder, rules):
    folder.mkdir()
    (folder / "rules.toml").write_text(rules)
    (folder / "game.toml").write_text(f'{TOP}supply = "rules.toml"\n{BOARD}')
    return folder / "game.toml"


def test_rules_in_a_file_beside_the_scenario(tmp_path):
    path = with_rules_apart(tmp_path / "game", '[[legs]]\nname = "line"\nlimit = 3.5')
    scenario = fs.load(path)
    assert scenario.rules == custom.Rules([custom.Leg("line", limit=Fraction(7, 2))])
    fs.save(scenario, tmp_path / "alone.toml")
    path.with_name("rules.toml").unlink()
    assert fs.load(tmp_path / "alone.toml") == scenario
    with pytest.raises(fs.ScenarioError, match=r"game\.toml: supply: .*rules\.toml: No such file"):
        fs.load(path)


@pytest.mark.parametrize(
    ("name", "pointer"),
    [("game/game.toml", "rules.toml"), ("game/2.toml", "rules.toml"), ("2.toml", "game/rules.toml")],
)
def test_saving_like_a_file_keeps_its_comments_and_its_file_of_rules(tmp_path, name, pointer):
    path = with_rules_apart(tmp_path / "game", '[[legs]]\nname = "line"')
    path.write_text(text := "# mine\n" + path.read_text().replace('"rules.toml"', '"rules.toml"  # shared'))
    fs.save(moved := fs.load(path).moved({"Foe": "0110"}), tmp_path / name, like=path)
    assert (tmp_path / name).read_text() == text.replace('"0111"', '"0110"').replace("rules.toml", pointer)
    assert fs.load(tmp_path / name) == moved


def test_changed_rules_go_into_the_scenario_and_their_file_is_never_written(tmp_path):
    path = with_rules_apart(tmp_path / "game", rules := '[[legs]]\nname = "line"')
    path.write_text("# mine\n" + path.read_text())
    changed = fs.load(path).replace(rules=custom.Rules([custom.Leg("line", limit=2)], needs="unit.combat"))
    with pytest.raises(fs.ScenarioError, match=r"reads its \[supply\] from this file"):
        fs.save(changed, path.with_name("rules.toml"), like=path)
    fs.save(changed, path, like=path)
    assert (fs.load(path), path.with_name("rules.toml").read_text()) == (changed, rules)
    assert path.read_text().startswith("# mine\n")


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ('[[legs]]\nname = "line"\nsteps = "rode"', "steps: unknown name 'rode'"),
        ('[[legs]]\nname = "line"\nlimit = -1', "negative"),
        ('[[supply.legs]]\nname = "line"', r"no \[supply\]"),
        ("[[legs]", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_of_rules(rules, words, tmp_path):
    with pytest.raises(fs.ScenarioError, match=rf"game\.toml: .*rules\.toml: .*{words}"):
        fs.load(with_rules_apart(tmp_path / "game", rules))


def test_a_spreadsheet_may_have_any_columns(tmp_path, cli):
    path = scenario_file(tmp_path, "supplied = \"unit.air_lift or unit.nation == 'NO' or cost(line) <= unit.move\"")
    rows = ["id,side,hex,Air Lift,Move,Nation,Regiment", "a,blue,0103,no,2.5,,1/7", "b,blue,0104,No,2.5,,"]
    (tmp_path / "units.csv").write_text("\n".join([*rows, "c,blue,0109,YES,,,", "d,blue,0109,,1,NO,"]))
    units = fs.load(path, units=tmp_path / "units.csv").units
    assert [units.get(name)[0] for name in ("air-lift", "move", "regiment")] == [False, 2.5, "1/7"]
    run = cli("solve", path, "--units", tmp_path / "units.csv", "--format", "json")
    assert [row["supplied"] for row in json.loads(run.out)["units"]] == [True, False, True, True]


def test_an_import_starts_from_the_shortest_rule_set(tmp_path, cli):
    (tmp_path / "map.csv").write_text("hex,terrain\n0101,clear\n0102,woods\n0103,clear\n")
    (tmp_path / "units.csv").write_text("id,side,hex,kind\na,Rome,0101,hq\nb,Carthage,0103,\nc,rome,0102,\n")
    arguments = ["--layout", "odd-q", "--units", tmp_path / "units.csv", "-o", tmp_path / "game.toml"]
    assert cli("import", tmp_path / "map.csv", "--rules", "custom", *arguments).code == 0
    scenario = fs.load(tmp_path / "game.toml")
    assert (scenario.rules, scenario.sides) == (custom.Rules([custom.Leg("line")]), ("Rome", "Carthage"))
    assert scenario.units.get("kind") == ("hq", None, None)


def test_check_reads_the_rules_back(tmp_path, cli):
    supply = """
        weathers = ["dry", "rain"]
        supplied = "throw or not unit.combat or cost(draw) <= unit.range / 2"
        grades = [{ name = "full", when = "draw" }, { name = "none", when = true }]
        costs.truck = { enter = { woods = 3, pass = "barred" }, cross = { river = 2 }, along = { road = "1/2" } }
        legs = [
            { name = "highway", steps = "road and not (mined or blown)", stops = "near(enemy, 2)" },
            { name = "draw", costs = "truck", limit = "3 if weather == 'rain' else 5", direction = "inward" },
            { name = "throw", relay = "unit.kind == 'hq'", limit = "unit.range", blocked = false },
        ]
    """
    assert cli("check", scenario_file(tmp_path, supply)).out == (CASES / "sentences.txt").read_text()


def test_check_is_for_custom_rules(cli):
    run = cli("check", "example:pocket")
    assert (run.code, "custom" in run.err) == (2, True)


def test_the_manuals_file(tmp_path):
    (tmp_path / "game.toml").write_text(blocks(ROOT / "docs" / "custom-reference.md", "toml")[0])
    scenario = fs.load(tmp_path / "game.toml")
    assert (scenario.solve("north").via, scenario.warnings) == (("haul", "issue"), ())
