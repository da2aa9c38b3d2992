"""Rows from CSV, as spreadsheets save it."""

import csv
import difflib
import io
import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, fold, located, shown, unknown
from fastsupply.formats.files import read_text, reporting_os_errors
from fastsupply.formats.table import PlacedTable
from fastsupply.game.contract import CellKind

MAX_BYTES = 32 << 20
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SAVE_AS_CSV = 'in Excel, choose Save As and "CSV UTF-8"'
# A spreadsheet's own mark for text, where it would otherwise see a formula, a number or a date.
_TEXT_MARK = re.compile(r"^'(?='*(?:\s*[=+@-]|[0-9][0-9.,:/-]*$))")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]+")
_THOUSANDS = re.compile(r"([+-]?[1-9][0-9]{0,2})([.,])([0-9]{3})")
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(\s[0-9]{3})+([.,][0-9]+)?")
_HEADER_WITHIN = 50  # rows
_UNIT_ALIASES = {"name": "id", "unit": "id", "location": "hex", "position": "hex"}
UNIT_CELLS: dict[str, CellKind] = {"id": "name", "side": "name", "hex": "label", "combat": "flag", "zoc": "flag"}
_FLAGS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def _find_header(text: str, wanted: Collection[set[str]], aliases: Mapping[str, str]) -> tuple[Any, list[str]]:
    """A reader that stands just after the header. The separator is the one that gives a row with the wanted columns."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        for _, cells in zip(range(_HEADER_WITHIN), reader, strict=False):
            names = [fold(cell) for cell in cells]
            names = [name if aliases.get(name) in names else aliases.get(name, name) for name in names]
            if any(columns <= set(names) for columns in wanted):
                return reader, names
    choices = "; or ".join(", ".join(sorted(columns)) for columns in wanted)
    raise ScenarioError(f"none of its first {_HEADER_WITHIN} rows is a header with the columns {choices}")


def read_rows(
    path: Path,
    wanted: Collection[set[str]],
    optional: Collection[str],
    aliases: Mapping[str, str],
    any_column: bool = False,
) -> list[PlacedTable]:
    """Each row's cells that are not empty, by column. The header has every column of one of the sets in `wanted`."""
    known, rows = sorted({*optional, *set().union(*wanted)}), []
    with located(path), reporting_os_errors():
        try:
            reader, header = _find_header(read_text(path, MAX_BYTES, remedy=SAVE_AS_CSV), wanted, aliases)
            if any_column:
                known = sorted({*known, *filter(None, header)})
            absent = set(known) - set(header)
            for name, times in Counter(filter(None, header)).items():
                if times > 1:
                    raise ScenarioError(f"the column {shown(name)} is there twice")
                if name not in known and difflib.get_close_matches(name, absent, 1, 0.66):
                    raise unknown("column", name, known)
                if name not in known:
                    logging.getLogger("fastsupply").warning("fastsupply: %s: ignoring the column %s", path, shown(name))
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                if any(cells[len(header) :]):
                    raise ScenarioError(f"line {reader.line_num} has more cells than the header")
                if any("\n" in cell for name, cell in zip(header, cells, strict=False) if name in known):
                    raise ScenarioError(
                        f"a cell runs over several lines to line {reader.line_num}; is a quote left open?"
                    )
                if row := {name: cell for name, cell in zip(header, cells, strict=False) if cell and name in known}:
                    rows.append(PlacedTable(row, f"{path} line {reader.line_num}"))
        except csv.Error as error:
            raise ScenarioError(f"not readable as CSV: {error}") from None
    return rows


def marked(text: str) -> str:
    """`text` as a cell that a spreadsheet does not run as a formula, and that is read back as `text`."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or _TEXT_MARK.match(text) else text


def _number(cell: str, decimal_comma: bool) -> Any:
    """A whole number as an int, and any other as text with a decimal point."""
    if thousands := _THOUSANDS.fullmatch(cell):
        if thousands[2] == "," or decimal_comma:
            whole = thousands[1] + thousands[3]
            raise ScenarioError(f"{shown(cell)} is ambiguous: write {whole} for thousands, or {cell}0 for a decimal")
        return cell  # so a whole number is not read from 1.000
    if re.fullmatch(r"[+-]?[0-9]{1,18}([.,][0-9]{1,18})?[eE][+-]?[0-9]{1,2}", cell):
        cell = format(Decimal(cell.replace(",", ".")), "f")
    if _SPACED_THOUSANDS.fullmatch(cell):
        cell = "".join(cell.split())
    if whole_number := re.fullmatch(r"([+-]?[0-9]{1,18})(?:[.,]0+)?", cell):
        return int(whole_number[1])
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def typed(column: str, cell: str, kinds: Mapping[str, CellKind], decimal_comma: bool = False) -> Any:
    """`decimal_comma` says that other cells of the file have one, so that a dot may mark thousands."""
    kind = kinds.get(column)
    if kind == "label":
        return re.sub(r"^'(?=['0-9-])", "", cell)
    if kind == "name":
        return _TEXT_MARK.sub("", cell)
    if kind == "flag":
        return _FLAGS.get(re.sub(r"[.,]0+$", "", cell.casefold()), cell)
    with located(column):
        return _number(cell, decimal_comma)


def read_units(path: Path, properties: Mapping[str, CellKind], any_property: bool) -> list[PlacedTable]:
    """Rows in the form of a document's `[[units]]`."""
    kinds = {**UNIT_CELLS, **properties}
    rows = read_rows(path, [{"id", "side", "hex"}], kinds, _UNIT_ALIASES, any_property)
    text_columns = [column for column, kind in kinds.items() if kind in ("label", "name")]
    commas = any(_DECIMAL_COMMA.fullmatch(row[column]) for row in rows for column in row if column not in text_columns)
    for row in rows:
        with located(row.place):
            row.update({column: typed(column, cell, kinds, commas) for column, cell in row.items()})
    return rows
