"""The scenarios that ship in the wheel."""

from pathlib import Path
from typing import Any

from fastsupply.errors import choose
from fastsupply.formats import load


def files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def example_path(name: str) -> Path:
    paths = files()
    return paths[choose("example", name, paths)]


def example(name: str) -> Any:
    """A shipped scenario. `fastsupply example` lists them."""
    return load(example_path(name))
