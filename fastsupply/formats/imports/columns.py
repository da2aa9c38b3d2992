"""The columns of an import's CSV files: those that the user names, and those that give a hex by its numbers."""

import re
from collections.abc import Callable, Collection
from typing import Any

from fastsupply.board.grid import Grid, axial_pairs
from fastsupply.board.sheet import Sheet
from fastsupply.checks import instance, optional_table, whole_number
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats.csv_file import typed
from fastsupply.formats.csv_header import AXIAL, OFFSET, NamedColumns, coordinates_among
from fastsupply.formats.imports.labelling import parse_label
from fastsupply.formats.table import PlacedTable, Table, expect

MAX_COLUMNS = 16_384  # as in Excel
HEX_COLUMNS = ("hex", *OFFSET, *AXIAL)
TERRAIN_COLUMNS = ("terrain",)
LINE_COLUMNS = ("feature", "from", "to", "hexside", "exits")
_PATTERNED_LABEL = re.compile(r"\b(?:[A-Za-z]+-?[0-9]+|[0-9]+-?[A-Za-z]+|(?<!-)[0-9]+[-:][0-9]+)\b")


def _heading_or_number(given: Any) -> str | int:
    if not isinstance(given, str):
        return whole_number("a column's number", given, 1, MAX_COLUMNS)
    if not given.strip():
        raise ScenarioError("give a heading, or the column's number")
    return _heading_or_number(int(given)) if re.fullmatch(r"\s*[0-9]{1,9}\s*", given) else fold(given)


def named_columns(given: Any) -> NamedColumns:
    """From a dict that gives a heading or a number for each of our names, or a list of them for several files."""
    entries = []
    for ours, theirs in optional_table("columns", given).items():
        instance("a key of columns", ours, str)
        with located(f"--column {shown(ours)}"):
            choices = theirs if isinstance(theirs, list | tuple) else [theirs]
            entries += [(fold(ours), _heading_or_number(choice)) for choice in choices]
    return NamedColumns(tuple(entries))


def for_map(named: NamedColumns, names: Collection[str]) -> NamedColumns:
    """The entries that bear on a file with these columns beside its hexes."""
    return NamedColumns(tuple(entry for entry in named.entries if entry[0] in (*HEX_COLUMNS, *names)), named.matched)


def for_units(named: NamedColumns) -> NamedColumns:
    of_the_map = (*TERRAIN_COLUMNS, *LINE_COLUMNS)
    return NamedColumns(tuple(entry for entry in named.entries if entry[0] not in of_the_map), named.matched)


def refuse_unmatched(named: NamedColumns) -> None:
    unmatched = [
        f"{shown(ours)}={shown(theirs)}" for ours, theirs in named.entries if (ours, theirs) not in named.matched
    ]
    if unmatched:
        raise ScenarioError(f"--column {', '.join(unmatched)}: no CSV file has such a column to read in that way")


def is_axial(rows: list[PlacedTable]) -> bool:
    return bool(rows) and "q" in coordinates_among(rows[0].columns)


def _coordinate(cell: Any) -> int:
    return whole_number("it", expect(typed("number", str(cell), {}), int), 1 - 10**9, 10**9 - 1)


def numbers_of(rows: list[PlacedTable]) -> list[tuple[PlacedTable, int, int]]:
    """The rows that give a hex by its numbers, each with those numbers, which are taken out of it."""
    names = coordinates_among(rows[0].columns) if rows else ()
    found = []
    for row in rows:
        cells = {name: row.pop(name) for name in names if name in row}
        if cells:
            table = Table(cells, row.place)
            numbers = [table.take(name, _coordinate) for name in names]
            if len(numbers) == len(AXIAL):
                with table.at():
                    axial_pairs(numbers)
            found.append((row, numbers[0], numbers[1]))
    return found


def label_rows(numbered: list[tuple[PlacedTable, int, int]], label: Callable[[int, int], str]) -> None:
    for row, first, second in numbered:
        with located(row.place):
            row["hex"] = label(first, second)


def _check_numbering(sheet: Sheet, rows: list[PlacedTable]) -> None:
    for row in rows:
        cells = " ".join(row.get(column, "") for column in ("hex", "from", "to", "hexside"))
        for label in _PATTERNED_LABEL.findall(cells):
            with located(row.place):
                parse_label(label, sheet.style)


def label_on(grid: Grid, rows: list[PlacedTable]) -> None:
    """Give a `hex` to each row that has numbers in its place. They are the numbers that the map's labels show."""
    if isinstance(grid.labelling, Sheet) and not grid.numbering:
        _check_numbering(grid.labelling, rows)
    numbered = numbers_of(rows)
    if not numbered:
        return
    if not isinstance(sheet := grid.labelling, Sheet):
        raise ScenarioError(f"{rows[0].place}: two numbers do not say which sheet a hex is on; give its label")
    if is_axial(rows) and (grid.counting != "oblique-down" or grid.rows_upward or grid.columns_leftward):
        raise ScenarioError(
            f"{rows[0].place}: q and r are axial, and the map's own numbers are not. Number the map to match with "
            "--counting oblique-down and --first, or pass --column column=q --column row=r if they are the map's numbers"
        )
    label_rows(numbered, sheet.style.label if grid.numbering else "{}.{}".format)
