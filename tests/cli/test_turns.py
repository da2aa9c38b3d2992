import json
import re

import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.game.registry import example_path

TEXT = example_path("pocket").read_text()
ANNOTATED = re.sub(r"^\[", lambda match: f"# note {match.start()}\n[", TEXT, flags=re.M).replace(
    "movement = 4", "movement = 4  # slow"
)
ANNOTATED = ANNOTATED.replace('soviet = "0805"', 'soviet = [\n  "0805",  # pocket\n  # the rear\n  "1605",\n]')
INLINE = """\
Format = 1
rules = "east-front"
Units = [  # mine
  { ID = "a", side = "Axis", hex = 120 },
  { id = "b", side = "axis", hex = "0102", Marker = "Emergency" },
]
attack_supply = [{ id = "m", side = "axis", hex = "0120", points = 1 }]
strongpoints.axis = "0130 0103"  # dug in
pools = { axis = { counters = 2, allotment = 1 } }
map = { layout = "odd-q", first = "0101", last = "0140" }
sources.axis = "0101"
"""


def comments(text):
    return re.findall(r"#.*?(?=\r?$)", text, re.M)


@pytest.mark.parametrize(
    "text",
    [
        ANNOTATED,
        ANNOTATED.replace("\n", "\r\n"),
        "\ufeff" + ANNOTATED.rstrip(),
        ANNOTATED.replace("[[units]]", "[[Units]]"),
        INLINE,
    ],
    ids=["plain", "crlf", "bom", "case", "inline"],
)
def test_turn_after_turn_keeps_comments_and_order(cli, tmp_path, caplog, text):
    first = path = tmp_path / "0.toml"
    path.write_bytes(text.encode())
    expected = fs.load(path)
    for turn in range(1, 9):
        side, rescue, before, path = expected.sides[turn % 2], turn in (3, 5, 6), path, tmp_path / f"{turn}.toml"
        assert cli("turn", before, "--side", side, "--output", path, *["--rescue"] * rescue).code == 0
        expected = eastfront.supply_phase(expected, side, rescue=rescue).scenario
        if expected.attacks and turn == 4:
            assert cli("attack", path, "--output", path).code == 0
            expected = eastfront.allocate(expected).scenario
        written = path.read_bytes().decode()
        assert fs.load(path) == expected
        assert comments(written) == comments(text)
        assert written.count("\r\n") in (0, written.count("\n"))
    assert first.read_bytes() == text.encode()
    assert "could not keep" not in caplog.text


def test_a_new_marker_goes_with_its_unit(cli, tmp_path):
    cli("turn", "example:pocket", "--side", "soviet", "--output", tmp_path / "next.toml")
    assert 'movement = 3\nmarker = "emergency"\n\n# The Soviet main line.' in (tmp_path / "next.toml").read_text()


@pytest.mark.parametrize("name", ["game.toml", "game.npz"])
def test_every_part_of_a_game_is_saved(tmp_path, name):
    scenario = eastfront.supply_phase(fs.example("pocket"), "soviet").scenario
    fs.save(scenario, tmp_path / name)
    assert fs.load(tmp_path / name) == scenario != fs.example("pocket")


def test_attack_as_json(cli):
    attacks = json.loads(cli("attack", "example:pocket", "--format", "json").out)["attacks"]
    assert [(each["id"], each["supplied"], each["spent"], each["out_of_reach"]) for each in attacks] == [
        ("West", False, [], []),
        ("South", True, ["Column"], []),
        ("Probe", False, [], ["7 Recon"]),
    ]
    assert (attacks[1]["probably_needless"], attacks[2]["effects"]["die_modifier"]) == (True, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pool", "example:pocket", "move", "Depot", "0806"], "'Depot' is a dump"),
        (["pool", "example:pocket", "merge", "Depot"], "merge COUNTER COUNTER"),
        (["turn", "example:pocket"], "--side"),
        (["turn", "example:pocket", "--side", "soviet", "--burn", "Depo"], "did you mean 'Depot'"),
        (["attack", "example:spearhead"], "no [[attacks]]"),
    ],
)
def test_nothing_is_written_after_a_refusal(cli, tmp_path, arguments, message):
    run = cli(*arguments, "--output", tmp_path / "next.toml")
    assert (run.code, run.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in run.err


def test_a_table_of_several_turns_has_a_column_for_each(cli):
    arguments = ("what-if", "example:spearhead", "--side", "axis", "--turns", 2, "--worlds", 1000)
    header, first = (re.split("  +", line) for line in cli(*arguments).out.splitlines()[:2])
    rows = [row for row in json.loads(cli(*arguments, "--format", "json").out)["units"] if row["id"] == first[0]]
    assert header[-3:] == ["turn 1", "turn 2", "ever cut off"]
    assert [float(share) for share in first[-3:-1]] == [row["probability"] for row in rows]


def test_an_event_after_the_last_turn_is_pointed_out(cli, tmp_path):
    late = fs.whatif.WhatIf(events=[fs.whatif.Event("eliminate", unit="4 Pz", turns=3)])
    fs.save(fs.example("spearhead").replace(what_if=late), path := tmp_path / "late.toml")
    errors = [cli("what-if", path, "--side", "axis", "--worlds", 10, "--turns", turns).err for turns in (2, 3)]
    assert ["only after turn" in each for each in errors] == [True, False]
