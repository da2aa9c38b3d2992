"""Terrain in a CSV file that is laid out like the map: one cell for each hex."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.csv_header import is_above_data, reader_of, separator_of
from fastsupply.formats.imports.draft import Name
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.readings import Readings
from fastsupply.formats.imports.summary import Notes

_TITLE_WORDS = 3  # a name of terrain seldom has so many
_LABEL = re.compile(r"\D{0,3}([0-9]{3,}|[0-9]+(\.-?|-)[0-9]+)|[A-Za-z]{1,3}[0-9]+")
_HEADINGS = {"hex", "hexes", "terrain", "type", "label", "column", "col", "row", "x", "y", "q", "r", "id"}
_WHOLE = re.compile(r"-?[0-9]{1,9}([.,]0+)?")
_LIST_WIDTH = 6  # a list of hexes seldom has more columns, and a map seldom has so few
Row = tuple[int, list[str]]  # with its line number


@dataclass
class CellGrid:
    cells: list[list[str]]  # of one length
    columns: range | None  # as the headings number them
    rows: range | None
    has_headings: bool = False


@dataclass
class HexList:
    """A file that lists hexes under no header that we know. `hex_column` is given if it and one other are all there is."""

    hex_column: int | None = None  # from 1


def _rows(text: str, separator: str) -> list[Row]:
    reader = reader_of(text, separator)
    rows = [(reader.line_num, [cell.strip() for cell in cells] or [""]) for cells in reader]
    # A blank line is no row of a wide grid, but it could be a cell of a single column.
    return [row for row in rows if row[1] != [""]] if any(len(cells) > 1 for _, cells in rows) else rows


def _numbers(headings: list[str]) -> range | None:
    if headings and all(re.fullmatch(r"-?[0-9]{1,9}", heading) for heading in headings):
        first, step = int(headings[0]), -1 if int(headings[-1]) < int(headings[0]) else 1
        if [*map(int, headings)] == [*(numbers := range(first, first + step * len(headings), step))]:
            return numbers
    return None


def _headings(rows: list[list[str]], readings: Readings) -> str:
    """Which of the top row and the first column are headings. Codes of terrain may be in order by chance."""
    for which, lines in (("top row", rows), ("first column", [*map(list, zip(*rows, strict=True))])):
        run = lines[0][1:]
        if len(run) < 2 or not any(cell for line in lines[1:] for cell in line[1:]):
            continue
        for kind, is_run in ((r"-?[0-9]{1,9}", _steps_evenly), (r"[A-Za-z]{1,2}", _is_alphabet)):
            if all(re.fullmatch(kind, cell) for cell in run) and is_run(run):
                return readings.settle("headings", f"its {which} is in order, so it could be headings or terrain")
    return "none"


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


def _has_coordinates(rows: list[list[str]]) -> bool:
    """Whether two columns could give each row's hex. The terrain of a grid repeats, and the places in a list do not."""
    if not any(map(_WHOLE.fullmatch, rows[0])):
        rows = rows[1:]  # it may be a header in words that we do not know
    columns = [*zip(*(cells[:_LIST_WIDTH] for cells in rows), strict=True)]
    numeric = [at for at, column in enumerate(columns) if all(map(_WHOLE.fullmatch, column))]
    if len(columns) < 3 or not numeric:
        return False
    if numeric[0] == 1 and all(re.fullmatch("[A-Z]{1,2}", cell) for cell in columns[0]):
        numeric.insert(0, 0)
    has_words = not all(any(map(_WHOLE.fullmatch, column)) for column in columns if any(column))
    # A small or wide grid of numbers may have few repeats too, but its pairs do not fill a rectangle once each.
    is_like_list = has_words or len(rows[0]) < min(len(rows), _LIST_WIDTH + 1)
    for first, second in pairwise(columns[at] for at in numeric):
        places = len({*zip(first, second, strict=True)})
        fills_rectangle = places == len(rows) >= 16 and len({*first}) * len({*second}) <= 2 * places
        if fills_rectangle or (is_like_list and 4 * places > 3 * len(rows)):
            return True
    return False


def _hex_column(rows: list[list[str]], legend: Legend) -> int | None:
    """Of two columns, the one that holds only labels while the other holds none."""
    are_labels = [
        {bool(_LABEL.fullmatch(cell.partition("..")[0])) and not legend.knows(cell) for cell in column}
        for column in zip(*rows, strict=True)
    ]
    if {True} not in are_labels or {False} not in are_labels:
        return None
    at = are_labels.index({True})
    # Codes of terrain may look like labels too, but they repeat.
    return at + 1 if 2 * len({cells[at] for cells in rows}) > len(rows) else None


def _without_titles(rows: list[Row], legend: Legend, notes: Notes, what: str) -> list[Row]:
    """A title is a lone cell, above wider rows, that is not a name of terrain."""
    times = Counter(cell for _, cells in rows for cell in cells)

    def is_of_grid(cells: list[str]) -> bool:
        if any(cells[1:]) or not cells[0]:
            return any(cells)
        is_terrain = times[cells[0]] > 1 or legend.knows(cells[0]) or cells[0].lstrip("-").isdecimal()
        return is_terrain and not legend.ignores(Name.of(cells[0]))

    if not any(any(cells[1:]) for _, cells in rows):
        return rows
    start = next(at for at, (_, cells) in enumerate(rows) if is_of_grid(cells))
    titles = [(line, cells[0]) for line, cells in rows[:start] if cells[0]]
    for line, title in titles:
        is_plain = len(title.split()) >= _TITLE_WORDS or abs(line - rows[start][0]) > 1
        if not (is_plain or legend.ignores(Name.of(title))):
            raise ScenarioError(
                f"line {line}: {shown(title)} could be a remark or the terrain of one hex. In a --legend, map it to "
                '"ignore" if it is a remark, or else to its terrain'
            )
        notes.lost(what, shown(title))
    return rows[start:] if titles else rows


def read(text: str, legend: Legend, readings: Readings, notes: Notes) -> CellGrid | HexList:
    text = re.sub(r'\A"?sep=."?\r?$', "", text, count=1, flags=re.M)
    try:
        rows = _rows(text, separator_of(text))
    except csv.Error as error:
        raise ScenarioError(f"not readable as CSV: {error}") from None
    while rows and not any(rows[-1][1]):
        rows.pop()
    headings = readings.given("headings")
    pairs = [[*cells, ""][:2] for cells in dropwhile(is_above_data, (cells for _, cells in rows)) if any(cells)]
    is_two_wide = any(cells[1] for cells in pairs) and not any(any(cells[2:]) for _, cells in rows)
    if headings is None and is_two_wide and (hex_column := _hex_column(pairs, legend)):
        return HexList(hex_column)
    rows = _without_titles(rows, legend, notes, "titles above the grid")
    rows = _without_titles(rows[::-1], legend, notes, "notes below the grid")[::-1]
    width = max((at + 1 for _, cells in rows for at, cell in enumerate(cells) if cell), default=0)
    if len(rows) * width > 4 * len(text):
        raise ScenarioError("its rows differ too much in length to be a grid of cells")
    rows = [(line, (cells + [""] * width)[:width]) for line, cells in rows]
    filled = [cells for _, cells in rows if any(cells)]
    if not filled:
        return HexList()
    columns = _numbers(filled[0][1:])
    down = _numbers([cells[0] for cells in filled[1:]])
    if headings is None and not filled[0][0] and columns and down:
        headings = "both"
    if headings is None and _is_list(rows, legend):
        return HexList()
    if headings is None and _has_coordinates(filled):
        raise ScenarioError(
            "it could list each hex by its column and row. If so, say which column is which, as in --column column=1 "
            "--column row=2 --column terrain=3. If it is a grid with a cell for each hex, pass --reading headings=none, "
            "or top, left or both if it has headings"
        )
    headings = headings or _headings(filled, readings)
    if headings != "none":
        top = int(headings != "left")
        left = int(headings != "top")
        if len(filled) == top or width == left:
            raise ScenarioError("it has no cells but its headings")
        body = [cells[left:] for cells in filled[top:]]
        if headings == "both":
            return CellGrid(body, columns, down, has_headings=True)
        filled = body
    remedy = "delete it, or write `missing` in one of its cells if the map has no hexes there"
    for line, cells in rows:
        if not any(cells):
            raise ScenarioError(f"line {line} is an empty row; {remedy}")
        if any("\n" in cell for cell in cells):
            raise ScenarioError(f"a cell runs over several lines to line {line}; is a quote left open?")
    if headings != "left" and not any(cells[0] for cells in filled):
        raise ScenarioError(f"its first column is empty; {remedy}")
    return CellGrid(filled, None, None, has_headings=headings != "none")
