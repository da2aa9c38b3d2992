"""A scenario as JSON."""

import json
import tomllib

import pytest

import fastsupply as fs
from fastsupply.game.registry import example_files


@pytest.mark.parametrize("name", example_files())
def test_json_has_the_keys_of_toml(name, tmp_path):
    scenario = fs.example(name)
    for suffix in ("json", "toml"):
        fs.save(scenario, tmp_path / f"game.{suffix}")
    text = (tmp_path / "game.json").read_text(encoding="utf-8")
    assert json.loads(text) == tomllib.loads((tmp_path / "game.toml").read_text(encoding="utf-8"))
    (tmp_path / "typed.JSON").write_text(json.dumps({**json.loads(text), "vassal": None}), encoding="utf-8-sig")
    assert fs.load(tmp_path / "game.json") == fs.load(tmp_path / "typed.JSON") == scenario


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1,\n}', "not valid JSON: .* line"),
        ('{"format": 1, "format": 1}', "'format' is given twice"),
        ('{"format": NaN}', "NaN is no number"),
        ("[1]", "table"),
        ("null", "table"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_bad_json_is_refused(text, message, tmp_path):
    (tmp_path / "game.json").write_text(text, encoding="utf-8")
    with pytest.raises(fs.ScenarioError, match=f"game.json.*{message}"):
        fs.load(tmp_path / "game.json")
