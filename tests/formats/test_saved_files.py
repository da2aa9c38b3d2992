"""Files that earlier releases saved still open, whole. The files in format-1/ are never rewritten."""

import tomllib
from pathlib import Path

import pytest

import fastsupply as fs
from fastsupply.formats import to_toml

FOLDER = Path(__file__).with_name("format-1")
NAMES = [
    *("east-front", "pocket", "east-front-in-play"),
    *("civil-war", "civil-war-in-play"),
    *("colonial", "colonial-in-play"),
    *("custom", "custom-own-names", "custom-more-names"),
]
both_forms = pytest.mark.parametrize("ending", ["toml", "npz"])


def values(document, place=()):
    """Every single value, with the keys and positions that lead to it."""
    if isinstance(document, dict | list):
        inner = document.items() if isinstance(document, dict) else enumerate(document)
        return {pair for key, value in inner for pair in values(value, (*place, key))}
    return {(place, repr(document))}


@both_forms
@pytest.mark.parametrize("name", NAMES)
def test_all_that_a_file_holds_is_there_when_it_is_saved_again(name, ending):
    held = tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    scenario = fs.load(FOLDER / f"{name}.{ending}")
    assert values(held) - values(tomllib.loads(to_toml(scenario).decode())) == set()
    assert scenario == fs.load(FOLDER / f"{name}.toml")


def test_rules_in_a_file_of_their_own():
    assert fs.load(FOLDER / "custom-rules-apart.toml") == fs.load(FOLDER / "custom.npz")


@both_forms
def test_custom_rules_give_their_answers(ending):
    supply = fs.load(FOLDER / f"custom.{ending}").solve("north")
    assert supply.supplied.tolist() == [True, True, True, False, False]
    assert supply.grade[:2] == ("full", "short")


@both_forms
@pytest.mark.parametrize(
    ("name", "supplied"), [("custom-own-names", [True, False]), ("custom-more-names", [False, True])]
)
def test_rules_that_have_their_own_stand_and_needs_keep_their_meaning(name, ending, supplied):
    assert fs.load(FOLDER / f"{name}.{ending}").solve("north").supplied.tolist() == supplied
