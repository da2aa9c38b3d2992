"""Terrain in a CSV file that is laid out like the map: one cell for each hex."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.csv_file import SEPARATORS
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.summary import Notes

_SAMPLE = 1 << 16
_LONG_RUN = 8  # so many codes of terrain are not in order by chance
_LABEL = re.compile(r"\D{0,3}([0-9]{3,}|[0-9]+[.-][0-9]+)|[A-Za-z]{1,3}[0-9]+")
_HEADINGS = {"hex", "hexes", "terrain", "type", "label", "column", "col", "row", "x", "y", "q", "r", "id"}
Row = tuple[int, list[str]]  # with its line number


@dataclass
class CellGrid:
    cells: list[list[str]]  # of one length
    columns: range | None  # as the headings number them
    rows: range | None


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in cells] or [""]) for cells in reader]
    # A blank line is no row of a wide grid, but it could be a cell of a single column.
    return [row for row in rows if row[1] != [""]] if any(len(cells) > 1 for _, cells in rows) else rows


def _separator(text: str) -> str:
    """The one that gives the widest rows."""
    return max(
        SEPARATORS, key=lambda each: median_high([len(cells) for _, cells in _rows(text[:_SAMPLE], each)] or [0])
    )


def _numbers(headings: list[str]) -> range | None:
    if headings and all(re.fullmatch(r"[0-9]{1,9}", heading) for heading in headings):
        first, step = int(headings[0]), -1 if int(headings[-1]) < int(headings[0]) else 1
        if [*map(int, headings)] == [*(numbers := range(first, first + step * len(headings), step))]:
            return numbers
    return None


def _check_for_headings(rows: list[list[str]], legend: Legend, notes: Notes) -> None:
    """Headings that cannot be used must not pass for terrain. Codes that may be in order by chance get a warning."""
    for which, lines in (("top row", rows), ("first column", [*map(list, zip(*rows, strict=True))])):
        run, body = lines[0][1:], {cell for line in lines[1:] for cell in line[1:] if cell}
        if len(run) < 2 or not body:
            continue
        for kind, is_run in ((r"-?[0-9]{1,9}", _steps_evenly), (r"[A-Za-z]{1,2}", _is_alphabet)):
            if all(re.fullmatch(kind, cell) for cell in run) and is_run(run):
                corner = lines[0][0]
                alike = any(re.fullmatch(kind, cell) for cell in body) and (not corner or re.fullmatch(kind, corner))
                if (len(run) >= _LONG_RUN or not alike) and not all(map(legend.knows, run)):
                    raise ScenarioError(
                        f"its {which} looks like headings, which are read only if they number both the columns and the "
                        "rows in ones, with an empty corner; delete them, and pass --first and any --numbering"
                    )
                notes.warn(f"the grid's {which} is in order, but was read as terrain; if it is headings, delete it")


def _steps_evenly(numbers: list[str]) -> bool:
    return {int(second) - int(first) for first, second in pairwise(numbers)} in ({1}, {-1}, {2}, {-2})


def _is_alphabet(letters: list[str]) -> bool:
    return _steps_evenly([str(ord(each[0].upper()) + 26 * len(each)) for each in letters[:26]])


def _is_list(rows: list[Row], legend: Legend) -> bool:
    """A list of hexes whose header is wrong or absent must not pass for a grid."""
    for _, cells in rows[:50]:
        named = {fold(cell) for cell in cells if cell and not legend.knows(cell)}
        if len(named & _HEADINGS) > 1 or (len(named) > 1 and named & {"hex", "terrain"}):
            return True
    columns = zip(*(cells[:2] for _, cells in rows), strict=True)
    labels = ({cell for cell in column if _LABEL.fullmatch(cell) and not legend.knows(cell)} for column in columns)
    return any(2 * len(distinct) > len(rows) for distinct in labels)


def _without_titles(rows: list[Row], legend: Legend, notes: Notes, what: str) -> list[Row]:
    """A title is a lone cell, above wider rows, that is not a name of terrain."""
    times = Counter(cell for _, cells in rows for cell in cells)
    if any(any(cells[1:]) for _, cells in rows):
        for at, (_, cells) in enumerate(rows):
            if any(cells[1:]) or (cells[0] and (times[cells[0]] > 1 or legend.knows(cells[0]) or cells[0].isdecimal())):
                titles = [cells[0] for _, cells in rows[:at] if cells[0]]
                for title in titles:
                    notes.lost(what, shown(title))
                return rows[at:] if titles else rows
    return rows


def read(text: str, legend: Legend, notes: Notes) -> CellGrid | None:
    """None if the text looks like a list of hexes."""
    text = re.sub(r'\A"?sep=."?\r?$', "", text, count=1, flags=re.M)
    try:
        rows = _rows(text, _separator(text))
    except csv.Error as error:
        raise ScenarioError(f"not readable as CSV: {error}") from None
    while rows and not any(rows[-1][1]):
        rows.pop()
    rows = _without_titles(rows, legend, notes, "titles above the grid")
    rows = _without_titles(rows[::-1], legend, notes, "notes below the grid")[::-1]
    width = max((at + 1 for _, cells in rows for at, cell in enumerate(cells) if cell), default=0)
    if len(rows) * width > 4 * len(text):
        raise ScenarioError("its rows differ too much in length to be a grid of cells")
    rows = [(line, (cells + [""] * width)[:width]) for line, cells in rows]
    filled = [cells for _, cells in rows if any(cells)]
    if not filled:
        return None
    if not filled[0][0]:
        columns, down = _numbers(filled[0][1:]), _numbers([cells[0] for cells in filled[1:]])
        if columns and down:
            return CellGrid([cells[1:] for cells in filled[1:]], columns, down)
    if _is_list(rows, legend):
        return None
    _check_for_headings(filled, legend, notes)
    remedy = "delete it, or write `missing` in one of its cells if the map has no hexes there"
    for line, cells in rows:
        if not any(cells):
            raise ScenarioError(f"line {line} is an empty row; {remedy}")
        if any("\n" in cell for cell in cells):
            raise ScenarioError(f"a cell runs over several lines to line {line}; is a quote left open?")
    if not any(cells[0] for cells in filled):
        raise ScenarioError(f"its first column is empty; {remedy}")
    return CellGrid(filled, None, None)
