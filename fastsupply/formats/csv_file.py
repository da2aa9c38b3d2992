"""Rows from CSV, as spreadsheets save it."""

import csv
import difflib
import io
import logging
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, fold, located, shown, unknown
from fastsupply.formats.files import read_text, reporting_os_errors
from fastsupply.formats.table import PlacedTable

MAX_BYTES = 32 << 20
_HEADER_WITHIN = 50  # rows
_UNIT_ALIASES = {"name": "id", "unit": "id", "location": "hex", "position": "hex"}
_TEXT_COLUMNS = ("id", "side", "hex", "division", "parent", "carrier", "hexside")
_FLAG_COLUMNS = ("combat", "zoc", "slowed")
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
    path: Path, wanted: Collection[set[str]], optional: Collection[str], aliases: Mapping[str, str]
) -> list[PlacedTable]:
    """Each row's cells that are not empty, by column. The header has every column of one of the sets in `wanted`."""
    known, rows = sorted({*optional, *set().union(*wanted)}), []
    with located(path), reporting_os_errors():
        try:
            reader, header = _find_header(read_text(path, MAX_BYTES), wanted, aliases)
            for name in filter(None, header):
                if header.count(name) > 1:
                    raise ScenarioError(f"the column {shown(name)} is there twice")
                if name not in known and difflib.get_close_matches(name, set(known) - set(header), 1, 0.66):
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


def typed(column: str, cell: str) -> Any:
    if column in _TEXT_COLUMNS:
        # A spreadsheet's own mark for text, which our CSV output also uses.
        return re.sub(r"^'(?=[=+@0-9-])", "", cell)
    if column in _FLAG_COLUMNS:
        return _FLAGS.get(cell.casefold(), cell)
    return int(cell) if re.fullmatch(r"[+-]?[0-9]{1,18}", cell) else cell


def read_units(path: Path, properties: Collection[str]) -> list[PlacedTable]:
    """Rows in the form of a document's `[[units]]`."""
    rows = read_rows(path, [{"id", "side", "hex"}], ("combat", "zoc", *properties), _UNIT_ALIASES)
    return [PlacedTable({column: typed(column, cell) for column, cell in row.items()}, row.place) for row in rows]
