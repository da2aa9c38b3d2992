"""Scenario files. Every form holds one document; docs/file-format.md describes it."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from fastsupply.board.map import Map
from fastsupply.checks import flag
from fastsupply.errors import ScenarioError, fold, located, warn
from fastsupply.formats import json_file, npz_file, toml_file
from fastsupply.formats.board_reader import read_grid, read_missing
from fastsupply.formats.csv_file import read_units
from fastsupply.formats.files import checked_path, is_same_file, reporting_os_errors, write_atomically
from fastsupply.formats.table import Table
from fastsupply.formats.twin_sides import both_sources, join_twin_sides
from fastsupply.formats.unit_rows import own_rows, with_kept_values
from fastsupply.formats.vassal import SAVES
from fastsupply.formats.vassal.roles import Roles
from fastsupply.game.registry import game_for
from fastsupply.game.scenario import Scenario

FORMAT = 1
_OTHER_FORMATS = (".csv", ".tsv", ".vmod", *SAVES, ".tmj", ".tmx", ".xml", ".yaml", ".yml", ".html", ".png", ".svg")
# The maps that were read from TOML and are still in use. Saving like a file reads it twice more, but not its map.
_MAPS_IN_USE: WeakValueDictionary[bytes, Map] = WeakValueDictionary()


def _is_binary(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _check_size(top: Table, kind: type[Scenario], was_saved: Callable[[], bool]) -> None:
    """A map past its game's limit can be built and saved, though not solved. A file that `save` wrote opens again."""
    try:
        grid = read_grid(top)
    except ScenarioError:
        return  # the game reports it, since it knows which keys belong at the top
    if grid.size > kind.max_hexes and not was_saved():
        with top.at("map"):
            kind.check_size(grid)


def read_document(
    document: dict[str, Any],
    *,
    units: Any = None,
    hidden: bool = False,
    was_saved: Callable[[], bool] = lambda: False,
    source: Path | None = None,
) -> Scenario:
    """`units` and `hidden` are as for `load`. Any file that the document names lies beside `source`."""
    whole = Table(document)
    top = Table({key: value for key, value in document.items() if fold(key) != "vassal"})
    top.path = source
    version = top.take("format", int)
    if version > FORMAT:
        raise ScenarioError(f"format {version} is newer than this fastsupply reads ({FORMAT}); upgrade fastsupply")
    if version < 1:
        raise ScenarioError(f"format {version} does not exist; write format = {FORMAT}")
    game = game_for(top.take("rules", str))
    roles = Roles.read(whole.table("vassal"), source.parent if source else Path()) if "vassal" in whole else None
    if "map" in top and not isinstance(top.values["map"], Map):
        _check_size(top, game.scenario, was_saved)
    join_twin_sides(top, "sources", both_sources)
    path, forces = None if units is None else checked_path(units), None
    if path is not None and path.suffix.lower() in SAVES:
        forces = _forces(top, roles, path, hidden)
    elif hidden:
        raise ScenarioError("hidden pieces are those of a VASSAL game, so give its .vsav or .vlog as the units")
    if path is not None:
        rows = (
            forces.rows(game.unit_properties, own_rows(top))
            if forces
            else read_units(path, game.unit_properties, game.any_unit_property)
        )
        hexside_keys = [key for key, kind in game.unit_properties.items() if kind == "label"]
        top.values["units"] = with_kept_values(top, rows, hexside_keys)
        for row in (row for row in rows if forces and "hex" not in row):
            for key in [key for key in row if fold(key) in hexside_keys]:
                del row[key]  # or a unit that is out of play would still stand there
    scenario = game.read(top)
    scenario.initialise(vassal=forces.roles if forces else roles)
    return forces.marked(scenario) if forces else scenario


def _forces(top: Table, roles: Roles | None, save: Path, hidden: bool) -> Any:
    from fastsupply.formats.vassal.forces import Forces

    if roles is None:
        raise ScenarioError(
            f"it has no [vassal] table, which would say what the pieces of {save} are; see docs/vassal.md"
        )
    return Forces(roles, save, grid := read_grid(top), read_missing(top, grid), hidden=hidden)


def _map_key(document: dict[str, Any]) -> bytes:
    values = Table(document).values
    return hashlib.sha256(ascii((values.get("rules"), values.get("map"))).encode()).digest()


def _read_text(text: str, source: Path, **options: Any) -> Scenario:
    document = toml_file.parse(text)
    scenario = read_document(
        document, **options, was_saved=lambda: toml_file.is_as_saved(text, document), source=source
    )
    _MAPS_IN_USE[_map_key(document)] = scenario.map
    return scenario


def _read_again(text: str, source: Path) -> tuple[Scenario, dict[str, Any]]:
    """A text's scenario, and its top table as it is written."""
    document = toml_file.parse(text)
    top = Table(document).values
    if (known := _MAPS_IN_USE.get(_map_key(document))) is None:
        return _read_text(text, source), top
    return read_document(top | {"map": known}, source=source), top


def load(path: str | os.PathLike[str], *, units: str | os.PathLike[str] | None = None, hidden: bool = False) -> Any:
    """The scenario in a TOML, JSON or .npz file, as its game's Scenario.

    `units` is a CSV file, or a VASSAL saved game or log, that lists the units afresh. One whose id the scenario has keeps
    whatever that file does not give. VASSAL's hidden and masked pieces are left out, unless `hidden` is true.
    """
    path, options = checked_path(path), dict[str, Any](units=units, hidden=flag("hidden", hidden))
    with located(path), reporting_os_errors():
        if path.suffix.lower() in (".vmod", *SAVES):
            raise ScenarioError(
                "it is VASSAL's; `import` makes a scenario from a module, and --units then takes a saved game"
            )
        if _is_binary(path):
            with npz_file.read(path) as document:
                return read_document(document, **options, was_saved=lambda: True, source=path)
        if _is_json(path):
            return read_document(
                json_file.without_nulls(json_file.value_of(toml_file.text_of(path))), **options, source=path
            )
        return _read_text(toml_file.text_of(path), path, **options)


def document_of(scenario: Scenario, binary: bool, folder: Path = Path()) -> dict[str, Any]:
    """`folder` is where it will lie, from which it names its VASSAL module."""
    if not isinstance(scenario, Scenario):
        raise ScenarioError(f"only a Scenario can be saved, not {type(scenario).__name__}")
    if not binary:
        toml_file.refuse_if_huge(scenario)
    roles = {"vassal": scenario.vassal.written(folder)} if scenario.vassal else {}
    return {"format": FORMAT, "rules": scenario.game.rules, **roles, **scenario.game.write(scenario, binary)}


def to_toml(scenario: Scenario, folder: Path = Path()) -> bytes:
    return toml_file.encode(document_of(scenario, False, folder))


def _name_from(folder: Path, original: Path, name: str) -> str | None:
    """How to name, from `folder`, the file that `original` calls `name`. It is None if no relative path leads there."""
    if Path(name).is_absolute() or is_same_file(folder, original.parent):
        return name
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath((original.parent / name).resolve(), folder.resolve())).as_posix()
    return None


def _edited(scenario: Scenario, original: Path, path: Path) -> bytes:
    from fastsupply.formats.editing import edited  # only saving needs it

    with located(original), reporting_os_errors():
        text = toml_file.text_of(original)
        before, written = _read_again(text, original)
    old, new = document_of(before, False, original.parent), document_of(scenario, False, path.parent)
    for key, table in old.items():
        # Text in the place of a table names the file that holds the table.
        if isinstance(table, dict) and isinstance(name := written.get(fold(key)), str):
            if is_same_file(path, original.parent / name):
                raise ScenarioError(f"{original} reads its [{key}] from this file; choose another name")
            if new.get(key) == table:
                new[key] = _name_from(path.parent, original, name) or table
            old[key] = name
    text = edited(text, old, new)
    with suppress(ScenarioError, UnicodeEncodeError):
        data = text.encode()
        if len(data) <= toml_file.MAX_BYTES and _read_again(text, path)[0] == scenario:
            return data
    warn(f"could not keep the comments and order of {original}")
    return to_toml(scenario, path.parent)


def save(scenario: Scenario, path: str | os.PathLike[str], *, like: str | os.PathLike[str] | None = None) -> None:
    """Write a scenario so that it loads back equal: as .npz or .json if its name ends so, and otherwise as TOML.

    `like` is a TOML file that the scenario grew from. Only what differs is rewritten, so its comments stay.
    If its rules are in a file of their own and have not changed, the new file names that file too.
    """
    path = checked_path(path)
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ScenarioError(f"{path}: a scenario is not saved as {path.suffix}; end the name in .toml, .json or .npz")
    with located(path), reporting_os_errors(), write_atomically(path) as file:
        if _is_binary(path):
            npz_file.write(document_of(scenario, True, path.parent), file)
        elif _is_json(path):
            file.write(json_file.encode(document_of(scenario, False, path.parent)))
        elif like is None or _is_binary(checked_path(like)) or _is_json(checked_path(like)):
            file.write(to_toml(scenario, path.parent))
        else:
            file.write(_edited(scenario, checked_path(like), path))
