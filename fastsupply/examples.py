"""The scenarios that ship in the wheel, each in its game's folder."""

from typing import Any

from fastsupply.formats import load
from fastsupply.game.registry import example_path


def example(name: str) -> Any:
    """Load a scenario that comes with fastsupply. The command `fastsupply example` lists their names.

    >>> fs.save(fs.example("spearhead"), "game.toml")
    >>> fs.load("game.toml").sides
    ('axis', 'soviet')
    """
    return load(example_path(name))
