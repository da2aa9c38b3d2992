"""The games. None is imported until it is asked for."""

import atexit
from contextlib import ExitStack
from importlib import import_module
from importlib.resources import as_file
from importlib.resources.abc import Traversable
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
_EXTRACTED = ExitStack()  # temporary copies of the examples that were read from a zip
atexit.register(_EXTRACTED.close)


def game_for(rules: str) -> Game[Any, Any]:
    return import_module(f"{PACKAGES[choose('rules', rules, PACKAGES)]}.game").GAME


def all_games() -> list[Game[Any, Any]]:
    return [game_for(rules) for rules in PACKAGES]


def examples_of(rules: str) -> list[Traversable]:
    """A game's example files, perhaps in a zip. `importlib.resources.files` is not used, since it imports the game."""
    package: Any = find_spec(PACKAGES[rules])
    folder = package.loader.get_resource_reader(package.name).files() / "examples"
    files = folder.iterdir() if folder.is_dir() else ()
    return sorted((file for file in files if file.name.endswith(".toml")), key=lambda file: file.name)


def example_files() -> dict[str, Traversable]:
    files = {file.name.removesuffix(".toml"): file for rules in PACKAGES for file in examples_of(rules)}
    return {name: files[name] for name in sorted(files)}


def example_path(name: str) -> Path:
    files = example_files()
    return _EXTRACTED.enter_context(as_file(files[choose("example", name, files)]))
