"""Scenario files. Both forms hold one document; docs/file-format.md describes it."""

import os
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, choose, located, shown
from fastsupply.formats import eastfront, npz_file, toml_file
from fastsupply.formats.files import reporting_os_errors, write_atomically
from fastsupply.formats.table import Table

FORMAT = 1
_GAMES = {"east-front": eastfront}


def _path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ScenarioError(f"a file name must be text or a path, not {shown(path)}")
    return Path(path)


def _read(document: dict[str, Any]) -> Any:
    top = Table(document)
    version = top.take("format", int)
    if version > FORMAT:
        raise ScenarioError(f"format {version} is newer than this fastsupply reads ({FORMAT}); upgrade fastsupply")
    if version < 1:
        raise ScenarioError(f"format {version} does not exist; write format = {FORMAT}")
    return _GAMES[choose("rules", top.take("rules", str), _GAMES)].read(top)


def load(path: str | os.PathLike[str]) -> Any:
    """The scenario in a TOML or .npz file, as its game's Scenario."""
    path = _path(path)
    with located(path), reporting_os_errors():
        if path.suffix.lower() == ".npz":
            with npz_file.read(path) as document:
                return _read(document)
        return _read(toml_file.read(path))


def _document(scenario: Any, binary: bool) -> dict[str, Any]:
    for name, game in _GAMES.items():
        if isinstance(scenario, game.Scenario):
            if not binary:
                toml_file.refuse_if_huge(scenario)
            return {"format": FORMAT, "rules": name, **game.write(scenario, binary)}
    raise ScenarioError(f"only a Scenario can be saved, not {type(scenario).__name__}")


def to_toml(scenario: Any) -> bytes:
    return toml_file.encode(_document(scenario, binary=False))


def save(scenario: Any, path: str | os.PathLike[str]) -> None:
    """Write a scenario so that it loads back equal: binary if the name ends in .npz, otherwise TOML."""
    path = _path(path)
    with located(path), reporting_os_errors(), write_atomically(path) as file:
        if path.suffix.lower() == ".npz":
            npz_file.write(_document(scenario, binary=True), file)
        else:
            file.write(to_toml(scenario))
