"""`serve` gives what the Python API gives, and outlives any request."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.cli import serve as serving
from fastsupply.game.registry import example_files
from tests.test_docs import ROOT, blocks

LOAD = {"do": "load", "file": "example:spearhead"}
REQUESTS = [
    {**LOAD, "units": None, "hidden": False, "weights": {"3 Pz": 2}, "scenario": None},
    {"do": "push", "unit": "21 Tank", "hex": "3412"},
    {"do": "push_marker", "marker": "rail_cuts", "place": "0111", "value": True},
    {"do": "push_weather", "weather": "mud"},
    {"do": "push_unit", "unit": "21 Tank", "changes": {"zoc": False}},
    {"do": "push_position", "hexes": {"21 Tank": "3412"}},
    *({"do": name, "side": "axis"} for name in ("supplied", "grades", "slack", "shortfall", "layers", "reach")),
    {"do": "evaluate", "moves": [["21 Tank", "3412"]]},
    {
        "do": "reachable",
        "unit": "3 Pz",
        "points": 2,
        "costs": None,
        "stop_in_zones": True,
        "blocked": "swamp",
        "stops": None,
    },
    {"do": "threats", "side": "axis", "where": "1711", "like": "21 Tank"},
    {"do": "explain", "unit": "3 Pz"},
]


@pytest.fixture
def ask(cli, monkeypatch):
    def ask(*requests):
        lines = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in requests)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(lines))))
        run = cli("serve")
        assert run.code == 0
        return [json.loads(line) for line in run.out.splitlines()]

    return ask


@pytest.fixture
def results(ask):
    def results(*requests):
        replies = ask(*requests)
        assert [reply for reply in replies if "error" in reply] == []
        return [reply["result"] for reply in replies]

    return results


def test_the_form_of_a_conversation(ask):
    push = {"id": "two", "do": "push", "unit": "21 Tank", "hex": "3412"}
    replies = ask(
        b"\xef\xbb\xbf" + json.dumps({"id": 1, **LOAD}).encode() + b"\r", b" ", push, {"id": 3, "do": "counts"}
    )
    assert [reply["id"] for reply in replies] == [1, "two", 3]
    assert replies[2] == {"id": 3, "result": {"axis": 24, "soviet": 17}}


@pytest.mark.parametrize("name", example_files())
def test_answers_are_those_of_a_fresh_solve(results, name):
    scenario = fs.example(name)
    units, grid, side = scenario.units, scenario.map.grid, scenario.sides[0]
    own, gone = np.flatnonzero(units.side == side), units.id[np.flatnonzero(units.side != side)[0]]
    supply = scenario.moved({gone: None}).solve(side)
    asked = ({"do": each, "side": side} for each in ("supplied", "reach", "layers", "slack", "grades", "shortfall"))
    _, (tried,), pushed, supplied, reach, layers, slack, grades, _, facts, saved, popped = results(
        {"do": "load", "file": f"example:{name}"},
        {"do": "evaluate", "moves": [[gone, None]]},
        {"do": "push", "unit": gone, "hex": None},
        *asked,
        {"do": "explain", "unit": units.id[own[0]]},
        {"do": "scenario"},
        {"do": "pop"},
    )
    assert tried == pushed
    assert (pushed[side], popped[side]) == (supply.supplied.sum(), scenario.solve(side).supplied.sum())
    assert supplied == [units.id[unit] for unit in own if supply.supplied[unit]]
    assert reach == grid.label(np.flatnonzero(supply.reach)).tolist()
    assert {name: len(hexes) for name, hexes in layers.items()} == {
        name: supply.layer(name).sum() for name in supply.layer_names
    }
    assert list(slack) == list(grades) == [units.id[unit] for unit in own]
    assert np.array_equal(np.array([*slack.values()], float), supply.slack[own], equal_nan=True)
    assert facts == json.loads(json.dumps(supply.explain(own[0]).to_dict()))
    assert results({"do": "load", "scenario": saved}, {"do": "counts"})[1] == pushed


def test_threats_and_reachable(results):
    scenario = fs.example("spearhead")
    search, grid = scenario.solver("axis").search(), scenario.map.grid
    threats = {"do": "threats", "side": "axis"}
    _, before, reachable, _, after = results(
        LOAD,
        threats,
        {"do": "reachable", "unit": "3 Pz", "points": 3},
        {"do": "push_weather", "weather": "mud"},
        threats,
    )
    assert reachable == grid.label(search.reachable("3 Pz", 3)).tolist()
    for found in (before, after):
        assert found == {grid.label(hex): loss for hex, loss in enumerate(search.threats().flat) if loss}
        search.push_weather("mud")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{", "not valid JSON"),
        (b"\xff", "not UTF-8"),
        (b"[1]", "a request"),
        (b"[" * 1500, "nested too deeply"),
        (b" " * 5000 + b'{"do": "pop"}', "past the limit"),
        ({"do": "psh"}, "push"),
        ({"do": "_unit", "unit": "3 Pz"}, "_unit"),
        ({"do": "push", "unit": "3 Pz"}, "'hex' is missing"),
        ({"do": "push", "unit": "3 Pz", "hex": 1207}, "must be text"),
        ({"do": "counts", "side": "axis"}, "'side'"),
        ({"do": "pop"}, "no push to take back"),
        ({"do": "load", "file": "gone.toml"}, "gone.toml"),
        ({"do": "push_position", "hexes": {"21 Tank": "3412", "3 Pz": "9999"}}, "9999"),
    ],
    ids=range(13),
)
def test_a_bad_request_changes_nothing(ask, monkeypatch, line, message):
    monkeypatch.setattr(serving, "MAX_LINE", 2000)
    _, before, refused, after = ask(LOAD, {"do": "position"}, line, {"do": "position"})
    assert message in refused["error"]
    assert before == after


@pytest.mark.parametrize("sound", REQUESTS, ids=lambda request: request["do"])
def test_any_value_gets_an_answer(ask, sound):
    odd = [
        None,
        True,
        -1,
        1.5,
        10**30,
        "",
        "\ud800",
        "\0",
        [],
        [[]],
        [None],
        [1207],
        [["a", {}]],
        {},
        {"unit": []},
        {"self": 1},
        {"3 Pz": 1.5},
    ]
    requests = [sound, *({**sound, key: value} for key in [*sound, "id"] for value in odd)]
    _, first, *others = ask(LOAD, *requests)
    assert "result" in first
    assert len(others) == len(requests) - 1


def test_a_question_needs_a_scenario(ask):
    assert "send a load first" in ask({"do": "counts"})[0]["error"]


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_manuals_client(tmp_path, monkeypatch):
    (client,) = blocks(ROOT / "docs" / "serve.md", "js")
    (tmp_path / "client.mjs").write_text(client, encoding="utf-8")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    done = subprocess.run(["node", tmp_path / "client.mjs"], capture_output=True, text=True, check=True, timeout=600)
    promised = [line.rpartition("// ")[2] for line in client.splitlines() if line.startswith("console.log")]
    assert done.stdout.splitlines() == promised
