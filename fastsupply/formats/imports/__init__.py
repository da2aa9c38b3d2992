"""Maps made with other tools. docs/importing.md is the guide."""

import os
from pathlib import Path
from typing import Any

from fastsupply import formats
from fastsupply.checks import choose, flag, instance
from fastsupply.errors import ScenarioError, fold, located
from fastsupply.formats.csv_file import SAVE_AS_CSV, WORKBOOKS, read_units
from fastsupply.formats.files import checked_path, reporting_os_errors
from fastsupply.formats.imports import spreadsheets, text_mapper, tiled
from fastsupply.formats.imports.draft import Draft, Labelling
from fastsupply.formats.imports.legend import Legend, read_legend
from fastsupply.formats.imports.own_names import with_own_names
from fastsupply.formats.table import Table
from fastsupply.game.registry import DEFAULT_RULES, game_for

FilePath = str | os.PathLike[str]
TEMPLATE = Path(__file__).with_name("template.tmx")


def _draft(path: Path, labelling: Labelling) -> Draft:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        raise ScenarioError(f"{path}: a workbook is not read; {SAVE_AS_CSV}")
    if suffix in (".csv", ".tsv"):
        return spreadsheets.draft_for(path, labelling)
    if labelling.layout is not None:
        raise ScenarioError(f"{path}: a layout is given only with a CSV map; this file has its own")
    if suffix in (".toml", ".npz"):
        raise ScenarioError(
            f"{path}: it is a scenario already; to use other units with it, give solve, render or another command --units"
        )
    with located(path), reporting_os_errors():
        return (tiled.read if suffix in (".tmx", ".xml", ".json", ".tmj") else text_mapper.read)(path, labelling)


def _sides(draft: Draft) -> list[str]:
    """Those with sources, then those with units, each in its first spelling."""
    sides = {fold(side): side for side in draft.sources}
    for unit in Table({"units": draft.units}).tables("units"):
        side = unit.take("side", str)
        sides.setdefault(fold(side), side)
    return list(sides.values())


def import_map(
    path: FilePath,
    *,
    legend: Any = None,
    unknown: str = "error",
    rules: str = DEFAULT_RULES,
    units: FilePath | None = None,
    terrain: FilePath | None = None,
    hexsides: FilePath | None = None,
    layout: str | None = None,
    first: str | None = None,
    numbering: str | None = None,
    rows_upward: bool = False,
) -> Any:
    """A scenario from a Tiled map, a Text Mapper map, or a CSV of terrain, with any further CSV files added.

    `legend` is a dict, or a TOML file, from the map's names or tile ids to ours. Names that it leaves
    out are an error, unless `unknown` is "clear". Rules that allow any name keep them instead.
    """
    path, game = checked_path(path), game_for(rules)
    unknown = choose("choice for unknown names", unknown, ("error", "clear"))
    entries = read_legend(legend, game.any_name)
    for name, text in (("layout", layout), ("first", first), ("numbering", numbering)):
        if text is not None:
            instance(name, text, str)
    units, terrain, hexsides = (None if file is None else checked_path(file) for file in (units, terrain, hexsides))
    draft = _draft(path, Labelling(layout, first, numbering, flag("rows_upward", rows_upward), game))
    if terrain is not None:
        spreadsheets.add_terrain(draft, terrain)
    if hexsides is not None:
        spreadsheets.add_hexsides(draft, hexsides, game.any_name)
    with located(path):
        if game.any_name:
            hexmap = with_own_names(draft, entries, keep_unknown=unknown != "clear")
        else:
            hexmap = Legend(entries, unknown).apply(draft)
        if units is not None:
            draft.units += read_units(units, game.unit_properties, game.any_unit_property)
        found = {"title": path.stem, "map": hexmap, "sources": draft.sources, "units": draft.units}
        if game.any_name and (sides := _sides(draft)):
            found["sides"] = sides
        return formats.read_document({"format": formats.FORMAT, "rules": game.rules, **game.from_import(found)})
