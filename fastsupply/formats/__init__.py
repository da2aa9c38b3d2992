"""Scenario files. Both forms hold one document; docs/file-format.md describes it."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastsupply.board.map import Map
from fastsupply.errors import ScenarioError, located
from fastsupply.formats import npz_file, toml_file
from fastsupply.formats.board_reader import read_grid
from fastsupply.formats.csv_file import read_units
from fastsupply.formats.files import checked_path, reporting_os_errors, write_atomically
from fastsupply.formats.table import Table
from fastsupply.formats.twin_sides import both_sources, join_twin_sides
from fastsupply.game.registry import game_for
from fastsupply.game.scenario import Scenario

FORMAT = 1
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".tmj", ".tmx", ".xml", ".yaml", ".yml", ".html", ".png", ".svg")


def _is_binary(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _check_size(top: Table, kind: type[Scenario], was_saved: Callable[[], bool]) -> None:
    """A map past its game's limit can be built and saved, though not solved. A file that `save` wrote opens again."""
    grid = read_grid(top)
    if grid.size > kind.max_hexes and not was_saved():
        with top.at("map"):
            kind.check_size(grid)


def read_document(
    document: dict[str, Any],
    *,
    units: Any = None,
    was_saved: Callable[[], bool] = lambda: False,
    source: Path | None = None,
) -> Scenario:
    """`units` is a CSV file to take the place of the document's. Any file that it names lies beside `source`."""
    top = Table(document)
    top.path = source
    version = top.take("format", int)
    if version > FORMAT:
        raise ScenarioError(f"format {version} is newer than this fastsupply reads ({FORMAT}); upgrade fastsupply")
    if version < 1:
        raise ScenarioError(f"format {version} does not exist; write format = {FORMAT}")
    game = game_for(top.take("rules", str))
    if "map" in top and not isinstance(top.values["map"], Map):
        _check_size(top, game.scenario, was_saved)
    join_twin_sides(top, "sources", both_sources)
    if units is not None:
        top.values["units"] = read_units(checked_path(units), game.unit_properties, game.any_unit_property)
    return game.read(top)


def _read_text(text: str, units: Any = None, source: Path | None = None) -> Scenario:
    document = toml_file.parse(text)
    return read_document(document, units=units, was_saved=lambda: toml_file.is_as_saved(text, document), source=source)


def load(path: str | os.PathLike[str], *, units: str | os.PathLike[str] | None = None) -> Any:
    """The scenario in a TOML or .npz file, as its game's Scenario. `units` is a CSV file to replace its own."""
    path = checked_path(path)
    with located(path), reporting_os_errors():
        if _is_binary(path):
            with npz_file.read(path) as document:
                return read_document(document, units=units, was_saved=lambda: True)
        return _read_text(toml_file.text_of(path), units, path)


def document_of(scenario: Scenario, binary: bool) -> dict[str, Any]:
    if not isinstance(scenario, Scenario):
        raise ScenarioError(f"only a Scenario can be saved, not {type(scenario).__name__}")
    if not binary:
        toml_file.refuse_if_huge(scenario)
    return {"format": FORMAT, "rules": scenario.game.rules, **scenario.game.write(scenario, binary)}


def to_toml(scenario: Scenario) -> bytes:
    return toml_file.encode(document_of(scenario, binary=False))


def _edited(scenario: Scenario, original: Path) -> bytes:
    from fastsupply.formats.editing import edited  # tomlkit is slow to import

    with located(original), reporting_os_errors():
        text = toml_file.text_of(original)
        before = _read_text(text, source=original)
    text = edited(text, document_of(before, binary=False), document_of(scenario, binary=False))
    with suppress(ScenarioError):
        if _read_text(text) == scenario:
            return text.encode()
    logging.getLogger("fastsupply").warning("fastsupply: could not keep the comments and order of %s", original)
    return to_toml(scenario)


def save(scenario: Scenario, path: str | os.PathLike[str], *, like: str | os.PathLike[str] | None = None) -> None:
    """Write a scenario so that it loads back equal: binary if the name ends in .npz, otherwise TOML.

    `like` is a TOML file that the scenario grew from. Only what differs is rewritten, so its comments stay.
    """
    path = checked_path(path)
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ScenarioError(f"{path}: a scenario is not saved as {path.suffix}; end the name in .toml or .npz")
    with located(path), reporting_os_errors(), write_atomically(path) as file:
        if _is_binary(path):
            npz_file.write(document_of(scenario, binary=True), file)
        else:
            file.write(
                to_toml(scenario)
                if like is None or _is_binary(checked_path(like))
                else _edited(scenario, checked_path(like))
            )
