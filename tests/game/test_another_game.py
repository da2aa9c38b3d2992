"""One line in the registry is enough for a game to reach every edge."""

import json

import pytest

import fastsupply as fs
from fastsupply.game import registry


@pytest.fixture(autouse=True)
def registered(monkeypatch, tmp_path):
    monkeypatch.setitem(registry.PACKAGES, "toy", "tests.game.toy")
    monkeypatch.chdir(tmp_path)


def test_it_is_saved_solved_and_drawn(cli, tmp_path):
    fs.save(fs.example("toy"), "saved.toml")
    assert fs.load("saved.toml") == fs.example("toy")
    rows = json.loads(cli("solve", "example:toy", "--format", "json").out)["units"]
    common = {"id": "a", "side": "red", "hex": "0102", "supplied": True, "via": "line"}
    assert rows == [common | {"range": 3, "slack": None}]
    assert cli("render", "example:toy", "-o", "toy.svg").code == 0
    assert "toy shop" in (tmp_path / "toy.svg").read_text()
    assert "toy rules have no turn" in cli("turn", "example:toy").err


def test_it_is_imported_with_its_own_unit_properties(tmp_path):
    (tmp_path / "map.csv").write_text("hex,terrain\n0101,woods\n0202,clear\n")
    (tmp_path / "units.csv").write_text("id,side,hex,badge,range\nb,blue,0101,007,007\n")
    scenario = fs.import_map("map.csv", rules="toy", layout="odd-q", unlisted="clear", units="units.csv")
    assert scenario.sides == ("red", "blue")
    assert (scenario.units.get("badge"), scenario.units.get("range")) == (("007",), (7,))
