"""The games. None is imported until it is asked for."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastsupply.checks import choose
from fastsupply.game.contract import Game

# From a file's `rules` to the game's package.
PACKAGES = {
    "east-front": "fastsupply.eastfront",
    "civil-war": "fastsupply.civilwar",
    "colonial": "fastsupply.colonial",
    "custom": "fastsupply.custom",
}
DEFAULT_RULES = next(iter(PACKAGES))  # what `import` and `bench` use, unless told otherwise


def game_for(rules: str) -> Game[Any, Any]:
    return import_module(f"{PACKAGES[choose('rules', rules, PACKAGES)]}.game").GAME


def all_games() -> list[Game[Any, Any]]:
    return [game_for(rules) for rules in PACKAGES]


def examples_of(rules: str) -> list[Path]:
    package = find_spec(PACKAGES[rules])
    assert package is not None and package.origin is not None
    return sorted(Path(package.origin).with_name("examples").glob("*.toml"))


def example_files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for rules in PACKAGES for path in examples_of(rules)))


def example_path(name: str) -> Path:
    paths = example_files()
    return paths[choose("example", name, paths)]
