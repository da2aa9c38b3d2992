"""Maps made with other tools. docs/importing.md is the guide."""

import os
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastsupply import formats
from fastsupply.board.counting import COUNTINGS
from fastsupply.board.multi_sheet import MAX_SHEETS
from fastsupply.checks import choose, flag, instance, whole_number
from fastsupply.errors import ScenarioError, fold, located
from fastsupply.formats.csv_file import SAVE_AS_CSV, WORKBOOKS, read_units, shown_column
from fastsupply.formats.csv_header import NamedColumns
from fastsupply.formats.files import checked_path, reporting_os_errors
from fastsupply.formats.imports import text_mapper, tiled, vassal_module
from fastsupply.formats.imports.assembly import Assembly
from fastsupply.formats.imports.columns import for_units, label_on, named_columns, refuse_unmatched
from fastsupply.formats.imports.draft import Draft
from fastsupply.formats.imports.labelling import Labelling
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.readings import Readings
from fastsupply.formats.imports.sorting import Sorting
from fastsupply.formats.imports.spreadsheets import Spreadsheets
from fastsupply.formats.imports.summary import Notes, counted, hex_count
from fastsupply.formats.table import Table
from fastsupply.formats.vassal import SAVES
from fastsupply.game.contract import Document, Game
from fastsupply.game.registry import DEFAULT_RULES, game_for
from fastsupply.game.scenario import Scenario

FilePath = str | os.PathLike[str]
TEMPLATE = files(__name__) / "template.tmx"


def _draft(
    path: Path, labelling: Labelling, legend: Legend, readings: Readings, spreadsheets: Spreadsheets, notes: Notes
) -> Draft:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        raise ScenarioError(f"{path}: a workbook is not read; {SAVE_AS_CSV}")
    if suffix in SAVES:
        raise ScenarioError(
            f"{path}: it is a VASSAL game; import its module, and then give this file to a command as --units"
        )
    if suffix in (".csv", ".tsv"):
        return spreadsheets.draft_for(path, labelling)
    if labelling.layout is not None:
        raise ScenarioError(f"{path}: a layout is given only with a CSV map; this file has its own")
    if suffix in (".toml", ".npz"):
        raise ScenarioError(
            f"{path}: it is a scenario already; to use other units with it, give solve, render or another command --units"
        )
    with located(path), reporting_os_errors():
        if suffix in (".tmx", ".xml", ".json", ".tmj"):
            return tiled.read(path, labelling, legend, notes)
        return text_mapper.read(path, labelling, legend, readings, notes)


def _sides(draft: Draft) -> list[str]:
    """Those with sources, then those with units, each in its first spelling."""
    sides = {fold(side): side for side in draft.sources}
    for unit in Table({"units": draft.units}).tables("units"):
        side = unit.take("side", str)
        sides.setdefault(fold(side), side)
    return list(sides.values())


def _add_units(draft: Draft, path: Path, game: Game[Any, Any], named: NamedColumns) -> None:
    def ignore(column: str) -> bool:
        draft.notes.lost(f"unknown columns of {path.name}", shown_column(column))
        return False

    rows = read_units(path, game.unit_properties, game.any_unit_property, ignore, for_units(named))
    label_on(draft.grid, rows)
    draft.units += rows


def _scenario(game: Game[Any, Any], found: Document) -> Scenario:
    try:
        return formats.read_document({"format": formats.FORMAT, "rules": game.rules, **game.from_import(found)})
    except ScenarioError as error:
        if str(error).startswith("map."):  # the game reserves one of the map's names
            raise ScenarioError(f"{error}. To rename it, give it an entry in a --legend") from None
        raise


def _note_forces(scenario: Scenario, draft: Draft) -> None:
    for side, labels in draft.sources.items():
        draft.notes.made("sources", f"{side} ({hex_count(len(set(labels)))})")
        for label in (label for label in labels if scenario.map.missing.item(draft.grid.index(label))):
            draft.notes.warn("sources in missing hexes give no supply", label)
    for side, count in Counter(scenario.units.side.tolist()).items():
        draft.notes.made("units", f"{side} ({counted(count, 'unit')})")


def _check_sheets(sheets: Any, first: str | None) -> None:
    whole_number("the number of sheets", len(instance("sheets", sheets, Mapping)), 1, MAX_SHEETS)
    for prefix in sheets:
        instance("a sheet's prefix", prefix, str)
    if first is not None:
        raise ScenarioError("a map of sheets has no first hex of its own; give `first` for each sheet")


def import_map(
    path: FilePath,
    *,
    legend: Any = None,
    unknown: str = "error",
    unlisted: str | None = None,
    rules: str = DEFAULT_RULES,
    units: FilePath | None = None,
    terrain: FilePath | None = None,
    hexsides: FilePath | None = None,
    columns: Mapping[str, Any] | None = None,
    readings: Mapping[str, str] | None = None,
    exit_order: str | None = None,
    layout: str | None = None,
    first: str | None = None,
    numbering: str | None = None,
    rows_upward: bool = False,
    columns_leftward: bool = False,
    counting: str | None = None,
    sheets: Mapping[str, Mapping[str, Any]] | None = None,
    board: str | None = None,
    return_summary: bool = False,
) -> Any:
    """A scenario from a Tiled or Text Mapper map, a CSV of terrain or a VASSAL module's `board`, and any further CSV files.

    `legend` is a dict, or a TOML file, from the map's names or tile ids to ours. A name that it leaves out is an
    error, unless `unknown` is "clear". Custom rules keep such a name instead.
    `unlisted` is "clear" or "missing", for hexes that the file gives no tile or entry.
    `columns` gives the heading or number of a CSV's column for any of our names, as in `{"hex": "Field"}`.
    A file that can be read in several ways is refused, and `readings` settles it, as in `{"repeats": "last"}`.

    With `return_summary`, the result is the scenario and a summary, whose `made`, `dropped` and `warnings` are lines
    of text. Otherwise the summary goes to the `fastsupply` logger.
    """
    path, game, notes = checked_path(path), game_for(rules), Notes()
    names = Legend(legend, game.any_name, choose("choice for unknown names", unknown, ("error", "clear")))
    unlisted = None if unlisted is None else choose("choice for unlisted hexes", unlisted, ("clear", "missing"))
    counting = None if counting is None else choose("counting", counting, COUNTINGS)
    for name, text in (("layout", layout), ("first", first), ("numbering", numbering), ("exit_order", exit_order)):
        if text is not None:
            instance(name, text, str)
    if sheets is not None:
        _check_sheets(sheets, first)
    units, terrain, hexsides = (None if file is None else checked_path(file) for file in (units, terrain, hexsides))
    upward, leftward = flag("rows_upward", rows_upward), flag("columns_leftward", columns_leftward)
    return_summary = flag("return_summary", return_summary)
    labelling = Labelling(layout, first, numbering, upward, leftward, counting, sheets, game)
    named = named_columns(columns)
    answers = Readings(readings)
    spreadsheets = Spreadsheets(names, answers, named, notes, exit_order, game.any_name)
    more = {}
    if vassal_module.is_module(path):
        if any((layout, first, numbering, upward, leftward, counting, sheets)):
            raise ScenarioError(f"{path}: a module has its own layout and numbering, so give none")
        draft, more["vassal"] = vassal_module.read(path, board, notes)
    elif board is not None:
        raise ScenarioError(f"{path}: only a VASSAL module has boards")
    else:
        draft = _draft(path, labelling, names, answers, spreadsheets, notes)
    if draft.own_first and first is None and sheets is None and (units or terrain or hexsides):
        raise ScenarioError(
            f"{path}: its numbers start below 0, so the labels in a CSV could be its own or those moved up. "
            f"Pass --first={draft.own_first} to keep its own, or --first {draft.grid.first} to move them up"
        )
    grid = draft.grid
    size = f"{counted(grid.rows, 'row')} and {counted(grid.columns, 'column')}"
    notes.made(f"a map of {size}, {grid.layout}, from {grid.first} to {grid.label(grid.size - 1)}")
    if terrain is not None:
        spreadsheets.add_terrain(draft, terrain)
    if hexsides is not None:
        spreadsheets.add_hexsides(draft, hexsides)
    with located(path):
        if units is not None:
            _add_units(draft, units, game, named)
        refuse_unmatched(named)
        hexmap = Assembly(draft, Sorting(draft, names, unlisted, game.any_name), answers).map()
        hexmap = hexmap if game.any_name else hexmap.with_fixed_names()
        found = {"title": path.stem, "map": hexmap, "sources": draft.sources, "units": draft.units, **more}
        if game.any_name and (sides := _sides(draft)):
            found["sides"] = sides
        scenario = _scenario(game, found)
    _note_forces(scenario, draft)
    if return_summary:
        return scenario, notes.summary()
    notes.summary().log(path)
    return scenario
