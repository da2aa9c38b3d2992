"""Rows from CSV, as spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, located, nearest, shown, unknown, warn
from fastsupply.formats.csv_header import Header, NamedColumns
from fastsupply.formats.files import read_text, reporting_os_errors
from fastsupply.formats.table import PlacedTable
from fastsupply.formats.vassal import SAVES
from fastsupply.game.contract import CellKind

MAX_BYTES = 32 << 20
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SAVE_AS_CSV = 'in Excel, choose Save As and "CSV UTF-8"'
# A spreadsheet's own mark for text, where it would otherwise see a formula, a number or a date.
_TEXT_MARK = re.compile(r"^'(?='*(?:\s*[=+@-]|[0-9][0-9.,:/-]*$))")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]+")
_THOUSANDS = re.compile(r"([+-]?[1-9][0-9]{0,2})([.,])([0-9]{3})")
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(\s[0-9]{3})+([.,][0-9]+)?")
_UNIT_ALIASES = {"name": "id", "unit": "id"}
UNIT_CELLS: dict[str, CellKind] = {"id": "name", "side": "name", "hex": "label", "combat": "flag", "zoc": "flag"}
FLAGS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def shown_column(name: str) -> str:
    return shown(name) if name else "with no heading"


def text_of(path: Path) -> str:
    if path.suffix.lower() in (".vmod", *SAVES):
        raise ScenarioError("it is VASSAL's, and a CSV file is needed here; see docs/vassal.md")
    with reporting_os_errors():
        return read_text(path, MAX_BYTES, remedy=SAVE_AS_CSV)


def _columns(names: list[str], header: Header, any_column: bool, keeps: Callable[[str], bool]) -> set[str]:
    """Those to be read."""
    known = header.known
    coordinates = header.coordinates(names)
    absent = set(known) - {*names, "hex" if coordinates else ""}
    kept = set()
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            raise header.refusal(f"the column {shown(name)} is there twice")
        is_known = name in known or name in coordinates
        if not is_known and not any_column and nearest(name, absent, 0.66):
            raise unknown("column", name, known)
        if is_known or any_column or keeps(name):
            kept.add(name)
    return kept


def read_rows(
    path: Path,
    header: Header,
    any_column: bool = False,
    keeps: Callable[[str], bool] | None = None,
    text: str | None = None,
) -> list[PlacedTable]:
    """Each row's cells that are not empty, by column.

    `keeps` is asked about any column that `header` does not know, and told of cells under no heading as the column "".
    Without it, they are ignored with a warning. `text` is the file's, if it has been read already.
    """

    def ignore(name: str) -> bool:
        warn(f"{path}: ignoring the column {shown_column(name)}")
        return False

    rows = []
    keeps = keeps or ignore
    unheaded = False
    with located(path):
        try:
            if (found := header.find(text_of(path) if text is None else text)) is None:
                raise header.refusal()
            reader, names = found
            columns = dict.fromkeys(_columns(names, header, any_column, keeps), True)
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                if any(cells[len(names) :]):
                    raise ScenarioError(f"line {reader.line_num} has more cells than the header")
                filled = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
                unheaded |= "" in filled
                row = {name: cell for name, cell in filled.items() if name in columns}
                if any("\n" in cell for cell in row.values()):
                    raise ScenarioError(
                        f"a cell runs over several lines to line {reader.line_num}; is a quote left open?"
                    )
                if row:
                    rows.append(PlacedTable(row, f"{path} line {reader.line_num}", columns))
        except csv.Error as error:
            raise ScenarioError(f"not readable as CSV: {error}") from None
    if unheaded:
        keeps("")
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
        return FLAGS.get(re.sub(r"[.,]0+$", "", cell.casefold()), cell)
    with located(column):
        return _number(cell, decimal_comma)


def read_units(
    path: Path,
    properties: Mapping[str, CellKind],
    any_property: bool,
    keeps: Callable[[str], bool] | None = None,
    named: NamedColumns | None = None,
) -> list[PlacedTable]:
    """Rows in the form of a document's `[[units]]`."""
    kinds = {**UNIT_CELLS, **properties}
    rows = read_rows(path, Header([{"id", "side", "hex"}], kinds, _UNIT_ALIASES, named), any_property, keeps)
    text_columns = [column for column, kind in kinds.items() if kind in ("label", "name")]
    commas = any(_DECIMAL_COMMA.fullmatch(row[column]) for row in rows for column in row if column not in text_columns)
    for row in rows:
        with located(row.place):
            row.update({column: typed(column, cell, kinds, commas) for column, cell in row.items()})
    return rows
