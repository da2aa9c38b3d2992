import csv
import io
import json
import sys

import pytest

import fastsupply as fs


def test_the_spearhead_example_has_a_pocket_and_an_overextended_unit(cli):
    units = json.loads(cli("solve", "example:spearhead", "--format", "JSON").out)["units"]
    assert {unit["id"] for unit in units if not unit["supplied"]} == {
        "3 Pz",
        "100th Rifle",
        "102nd Rifle",
        "7 Mech",
    }


def test_a_table_of_one_side(cli):
    assert cli("solve", "example:diagram-1-blocked-road", "--side", "Axis").out.splitlines() == [
        "id         side  hex   supplied  via   loc_length  slack",
        "axis-1246  axis  1246  yes       road  0           7",
        "axis-1644  axis  1644  yes       loc   5           2",
        "axis-1841  axis  1841  no        -     -           -",
        "",
        "axis: 2 of 3 in supply",
    ]


def test_weather_overrides_the_file(cli):
    assert "axis: 5 of 6" in cli("solve", "example:diagram-3-railhead").out
    assert "axis: 4 of 6" in cli("solve", "example:diagram-3-railhead", "--weather", "mud").out
    assert "limit 5" in cli("explain", "example:diagram-3-railhead", "axis-2723", "--weather", "mud").out


def test_names_stay_text(cli, tmp_path):
    scenario = fs.example("diagram-2-major-river")
    names = ["=1+1", "[bold]x[/]", 'a,"b"', "-3", "Ω"]
    units = scenario.units.replace(id=names, hex=[*scenario.units.hex[:4], -1])
    fs.save(scenario.replace(units=units), tmp_path / "game.toml")
    rows = list(csv.DictReader(cli("solve", tmp_path / "game.toml", "--format", "csv").out.splitlines()))
    assert [row["id"] for row in rows] == ["'=1+1", "[bold]x[/]", 'a,"b"', "'-3", "Ω"]
    assert (rows[0]["supplied"], rows[4]["hex"], rows[4]["via"]) == ("true", "", "")
    assert "[bold]x[/]" in cli("solve", tmp_path / "game.toml").out


def test_explain_as_json(cli):
    answer = json.loads(cli("explain", "example:diagram-3-railhead", "axis-2723", "--json").out)
    assert (answer["source"], answer["legs"]["rail"][-1], answer["loc_length"]) == ("1023", "2024", 7)


@pytest.mark.parametrize("name", ["out.toml", "out.npz"])
def test_examples_and_generated_maps_are_written(cli, tmp_path, name):
    assert cli("example", "spearhead", "--output", tmp_path / name).code == 0
    assert fs.load(tmp_path / name) == fs.example("spearhead")
    assert cli("generate", "--size", "20x30", "--seed", 4, "--output", tmp_path / name, "--force").code == 0
    assert fs.load(tmp_path / name) == fs.eastfront.generate(20, 30, seed=4)
    assert cli("explain", tmp_path / name, fs.load(tmp_path / name).units.id[0]).code == 0


def test_listings(cli):
    assert "diagram-3-railhead" in cli("example").out
    assert "[[units]]" in cli("example", "spearhead").out
    assert "[[units]]" in cli("generate", "--size", "5x5").out
    assert cli("--version").out == f"fastsupply {fs.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "absent.toml"], "absent.toml: No such file"),
        (["solve", "example:spearhed"], "did you mean 'spearhead'"),
        (
            ["solve", "example:spearhead", "--side", "soviets"],
            "--side: unknown side 'soviets'; did you mean 'soviet'",
        ),
        (["solve", "example:spearhead", "--weather", "mudd"], "--weather: unknown weather"),
        (["solve", "example:spearhead", "--format", "xml"], "'xml' is not one of"),
        (["explain", "example:spearhead", "3 Pzz"], "did you mean '3 Pz'"),
        (["bench", "--size", ""], "ROWSxCOLUMNS"),
        (["bench", "--side", ""], "unknown side"),
        (["generate", "--size", "big"], "ROWSxCOLUMNS"),
        (["generate", "--size", "100000x100000"], "past the limit"),
        (["generate", "--seed", "-1"], "seed must be"),
        (["generate", "--output", "no/such/folder.toml"], "No such file"),
    ],
)
def test_bad_input_exits_2_with_a_message(cli, arguments, message):
    run = cli(*arguments)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(("name", "flags"), [("spearhead", []), ("diagram-2-major-river", ["--relief"])])
def test_threats_lists_the_worst_hexes_first(cli, name, flags):
    hexes = json.loads(cli("threats", f"example:{name}", "--side", "axis", "--top", 0, "--format", "json", *flags).out)
    scenario = fs.example(name)
    search = scenario.solver("axis").search()
    scores = (search.reliefs() if flags else search.threats()).ravel()
    assert [row["count"] for row in hexes["hexes"]] == sorted(scores[scores > 0], reverse=True) != []
    for row in hexes["hexes"]:
        assert len(row["units"]) == row["count"] == scores[scenario.map.grid.index(row["hex"])]


def test_output_is_utf8_whatever_the_locale(cli, monkeypatch, tmp_path):
    fs.save(fs.eastfront.generate(5, 5).replace(units=fs.Units(["axis"], [0], id=["Łódź"])), tmp_path / "game.toml")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert cli("solve", tmp_path / "game.toml", "--format", "csv").code == 0
    assert "Łódź,axis".encode() in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize("what", [["--size", "20x30"], ["example:diagram-1-blocked-road"]])
def test_bench_reports_every_rate(cli, what):
    rates = json.loads(cli("bench", *what, "--format", "json").out)["rates"]
    assert [rate["workload"].split(",")[0] for rate in rates] == ["scipy baseline", "solve", "solve_many", "evaluate"]
    assert all(rate["speed_up"] == round(rates[0]["seconds"] / rate["seconds"]) for rate in rates)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("spearhead", "id,side,hex,supplied,via,loc_length,marker,effects,slack"),
        ("civil-war", "id,side,hex,supplied,via,overland,slack"),
        ("colonial", "id,side,hex,supplied,via,points,stages,slack"),
    ],
)
def test_solve_keeps_its_columns_in_their_places(cli, name, columns):
    """Columns may be added, but only after these."""
    header = cli("solve", f"example:{name}", "--format", "csv").out.splitlines()[0]
    assert f"{header},".startswith(f"{columns},")
    assert list(json.loads(cli("solve", f"example:{name}", "--format", "json").out)["units"][0]) == header.split(",")


@pytest.mark.parametrize(
    "command",
    [["example", "pocket"], ["generate", "--size", "5x5"], ["import", "--template"], ["import", "map.tmx"]],
    ids=" ".join,
)
def test_a_new_scenario_replaces_a_file_only_by_force(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert cli("import", "--template", "--output", "map.tmx").code == 0
    (game := tmp_path / "game.toml").write_text("a game in progress")
    run = cli(*command, "--output", game)
    assert (run.code, "--force" in run.err, game.read_text()) == (2, True, "a game in progress")
    assert cli(*command, "--output", game, "--force").code == 0
    assert game.read_text() == cli(*command).out


def test_an_import_does_not_replace_its_own_input(cli, tmp_path):
    (path := tmp_path / "map.txt").write_text("0101 woods\n0102 woods\n")
    assert (cli("import", path, "--output", path).code, path.read_text()) == (2, "0101 woods\n0102 woods\n")


@pytest.mark.parametrize("command", [["turn", "--side", "axis"], ["attack"]], ids=["turn", "attack"])
@pytest.mark.parametrize("output", ["units.txt", "link.toml"])
@pytest.mark.parametrize("step", [1, -1], ids=["units first", "output first"])
def test_the_next_scenario_does_not_replace_the_units_file(cli, tmp_path, command, output, step):
    text = cli("solve", "example:pocket", "--format", "csv").out
    (units := tmp_path / "units.txt").write_text(text)
    (tmp_path / "link.toml").symlink_to(units)
    first, second = [("--units", units), ("--output", tmp_path / output)][::step]
    run = cli(*command, "example:pocket", *first, *second)
    assert (run.code, "it is the --units file" in run.err, units.read_text()) == (2, True, text)
