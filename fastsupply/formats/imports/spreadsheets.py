"""Terrain, routes and hexsides from CSV."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from fastsupply.board.counting import Place
from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import words
from fastsupply.board.sheet import Sheet
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.board_reader import LabelReader
from fastsupply.formats.csv_file import UNIT_CELLS, has_header, read_rows, shown_column, text_of, typed
from fastsupply.formats.imports import cell_grid, listed_grid
from fastsupply.formats.imports.cell_grid import CellGrid
from fastsupply.formats.imports.draft import Draft, Name, Pairs, Step
from fastsupply.formats.imports.exits import Compass, are_flags, as_flag, looks_like_exits
from fastsupply.formats.imports.labelling import Labelling
from fastsupply.formats.imports.legend import Legend, usual_kind
from fastsupply.formats.imports.summary import Notes, counted
from fastsupply.formats.table import PlacedTable, Table

_TERRAIN_HEADER, _TERRAIN_ALIASES = [{"hex", "terrain"}], {"type": "terrain"}
_PAIR_HEADERS = [{"from", "to", "feature"}, {"hexside", "feature"}]
_LINE_HEADERS = [*_PAIR_HEADERS, {"hex"}]
_LINE_ALIASES = {"type": "feature", "kind": "feature", "hex1": "from", "hex2": "to"}
_LINE_ALIASES |= dict.fromkeys(("exit", "direction", "directions", "side", "sides", "mask"), "exits")
Cell = tuple[int, str, str]  # its hex, its text, and its place in the file


def _names(cell: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,;+|]", cell) if name.strip()]


def _label(cell: str) -> str:
    return typed("hex", cell, UNIT_CELLS)


class Spreadsheets:
    """`exit_order` lists the directions for which a mask's bits stand."""

    def __init__(self, legend: Legend, notes: Notes, exit_order: str | None, one_way: bool) -> None:
        self._legend, self._notes, self._exit_order, self._allows_one_way = legend, notes, exit_order, one_way

    def _keeps(self, path: Path, column: str) -> bool:
        if not (kept := bool(column) and self._legend.reads_flag(column)):
            self._notes.lost(f"columns of {path.name} that the legend does not name", shown_column(column))
        return kept

    def _terrain_file(self, path: Path) -> list[PlacedTable] | CellGrid:
        with located(path):
            text = text_of(path)
            if not has_header(text, _TERRAIN_HEADER, _TERRAIN_ALIASES) and (
                cells := cell_grid.read(text, self._legend, self._notes)
            ):
                return cells
        return read_rows(path, _TERRAIN_HEADER, (), _TERRAIN_ALIASES, keeps=partial(self._keeps, path), text=text)

    def draft_for(self, path: Path, labelling: Labelling) -> Draft:
        """The smallest map that holds every hex of a terrain file."""
        content = self._terrain_file(path)
        if isinstance(content, CellGrid):
            with located(path):
                draft = Draft(_grid_of_cells(content, labelling), self._notes)
        else:
            labels = [(Table(row, row.place).take("hex", _label), row.place) for row in content]
            with located(path):
                if not labels:
                    raise ScenarioError("it lists no hexes")
                places = [(label, place.removeprefix(f"{path} ")) for label, place in labels]
                draft = Draft(listed_grid.grid_for(places, labelling, self._notes), self._notes)
        self._add_terrain(draft, content, path)
        return draft

    def add_terrain(self, draft: Draft, path: Path) -> None:
        self._add_terrain(draft, self._terrain_file(path), path)

    def _add_terrain(self, draft: Draft, content: list[PlacedTable] | CellGrid, path: Path) -> None:
        by_cell = defaultdict(list)
        if isinstance(content, CellGrid):
            if (shape := (len(content.cells), len(content.cells[0]))) != draft.grid.shape:
                rows, columns = draft.grid.shape
                raise ScenarioError(
                    f"{path}: it has {shape[0]} x {shape[1]} cells, and the map {rows} x {columns} hexes"
                )
            if content.columns and content.rows and not _numbered_alike(draft.grid, content.columns, content.rows):
                self._notes.warn(
                    f"the headings of {path.name} are not the map's numbers; its cells are read as they lie"
                )
            for hex, cell in enumerate(cell for row in content.cells for cell in row):
                if cell:
                    by_cell[re.sub(r"^([0-9]+)\.0+$", r"\1", cell)].append(hex)
        else:
            hexes = self._hexes(draft, content)
            for hex, row in zip(hexes, content, strict=True):
                by_cell[row.get("terrain", "")].append(hex)
            draft.note_repeats((hex, cell.casefold()) for cell, alike in by_cell.items() for hex in alike)
            self._add_columns(draft, content, hexes, of_terrain=True)
        for cell, hexes in by_cell.items():
            draft.listed[hexes] = True
            for name in _names(cell):
                draft.hexes[Name.of(name)].append(hexes)

    @staticmethod
    def _hexes(draft: Draft, rows: list[PlacedTable]) -> list[int]:
        labels = LabelReader(draft.grid)
        return [Table(row, row.place).take("hex", lambda cell: labels.hex(_label(cell))) for row in rows]

    def _add_exits(self, draft: Draft, name: Name, cells: list[Cell]) -> None:
        """One side's word is enough to join two hexes."""
        compass, steps = Compass(draft.grid.flat_top, self._exit_order), dict[Step, None]()
        for hex, cell, place in cells:
            around = draft.around(here := draft.place(hex))
            with located(place):
                steps |= {(here, around[side]): None for side in compass.sides(cell)}
        called = name.aliases[0]
        if steps:
            draft.lines[name].append(Pairs(list(steps), usual_kind(called) != "hexsides"))
        unanswered = sum((there, here) not in steps for here, there in steps if draft.index(there) >= 0)
        # Many files give each step from one end only. If most are given from both, the rest may be slips.
        if 0 < unanswered < sum(draft.index(there) >= 0 for _, there in steps):
            self._notes.warn(
                "some exits have no matching exit in the next hex, and are joined all the same",
                f"{shown(called)} ({counted(unanswered, 'exit')})",
            )
        if self._exit_order is None and any(cell[0].isdecimal() and as_flag(cell) is not False for _, cell, _ in cells):
            self._notes.warn(
                f"a mask's bits are read as {compass}, from the lowest; for another order, pass --exit-order",
                shown(called),
            )

    def _could_be_exits(self, name: Name, cells: set[str]) -> bool:
        """A column such as `city` or `river` may only hold the names of places, or heights."""
        is_line = any(
            target.kind not in ("terrain", "missing") for target in self._legend.meaning(name, "line").targets
        )
        return is_line and any(as_flag(cell) or looks_like_exits(cell) for cell in cells)

    def _add_columns(self, draft: Draft, rows: list[PlacedTable], hexes: list[int], of_terrain: bool) -> None:
        """Each spare column is a feature, whose cells are flags or exits."""
        columns, others = defaultdict(list), {"hex", "terrain"} if of_terrain else {"hex", "feature", "exits"}
        for hex, row in zip(hexes, rows, strict=True):
            for column in (column for column in row if column not in others):
                columns[column].append((hex, row[column], f"{row.place}: {column}"))
        says_yes = any(cell.casefold() == "y" for cells in columns.values() for _, cell, _ in cells)
        for column, cells in columns.items():
            may_be_north = draft.grid.flat_top and not (of_terrain and len(cells) == len(rows))
            name = Name((column.replace("-", "_"),), is_flag=True)
            if self._legend.ignores(name):
                self._notes.dropped("columns that the legend ignores", shown(column))
            elif are_flags(texts := {cell for _, cell, _ in cells}, says_yes or not may_be_north):
                if flagged := [hex for hex, cell, _ in cells if as_flag(cell)]:
                    draft.hexes[name].append(flagged)
                elif may_be_north and texts & {"N", "n"}:
                    self._notes.warn(
                        "N is read as no, since another column has a Y; if you mean north, write north", shown(column)
                    )
            elif of_terrain and not self._could_be_exits(name, texts):
                self._notes.lost("columns that hold neither flags nor the exits of a route or river", shown(column))
            else:
                self._add_exits(draft, name, cells)

    def _place(self, draft: Draft, labels: LabelReader, label: str) -> Place:
        """It may be off the map."""
        readings = draft.grid.labelling.readings(label := labels.labels(_label(label))[0])
        return next((place for place in readings if draft.index(place) >= 0), readings[-1])

    def _step(self, draft: Draft, labels: LabelReader, ends: list[str]) -> Step:
        first, second = (self._place(draft, labels, end) for end in ends)
        if second not in draft.around(first):
            for end in ends:
                labels.hex(_label(end))  # says so if it is off the map
            raise ScenarioError(f"{ends[0]} and {ends[1]} are not neighbours")
        if min(draft.index(first), draft.index(second)) >= 0:
            # One end may carry a sheet's numbers on to the next sheet. If both do, the prefix is wrong.
            try:
                labels.hex(_label(ends[0]))
            except ScenarioError:
                labels.hex(_label(ends[1]))
        return first, second

    def _lines(self, draft: Draft, labels: LabelReader, row: PlacedTable) -> list[Pairs]:
        table = Table(row, row.place)
        if "hexside" not in row:
            ends = [table.take(end, str) for end in ("from", "to")]
            with table.at():
                return [Pairs([self._step(draft, labels, ends)], 1)]
        lines = []
        with table.at("hexside"):
            for word in words(row["hexside"]):
                if ">" in word and not self._allows_one_way:
                    raise ScenarioError(f"{shown(word)} is one-way, and this must be a whole hexside, as in 1537/1637")
                if len(ends := re.split("[/>]", word)) != 2:
                    raise ScenarioError(f"{shown(word)} is not a hexside: write two neighbours, as in 1537/1637")
                lines.append(Pairs([self._step(draft, labels, ends)], 0, ">" in word))
        return lines

    def add_hexsides(self, draft: Draft, path: Path) -> None:
        labels, by_hex = LabelReader(draft.grid), []
        with located(path):
            text = text_of(path)
        headers, optional = _LINE_HEADERS, ["exits"]
        if has_header(text, _PAIR_HEADERS, _LINE_ALIASES) and not has_header(text, [{"hex"}], _LINE_ALIASES):
            headers, optional = _PAIR_HEADERS, []  # so that a column such as `text` is no misspelling of `exits`
        for row in read_rows(path, headers, optional, _LINE_ALIASES, keeps=partial(self._keeps, path), text=text):
            if "hex" in row and not row.keys() & {"hexside", "from", "to"}:
                by_hex.append(row)
                continue
            lines = self._lines(draft, labels, row)
            for name in _names(Table(row, row.place).take("feature", str)):
                draft.lines[Name.of(name)] += lines
            for column in row.keys() - set().union(*_LINE_HEADERS):
                self._notes.lost(f"cells of {path.name} in rows that give a pair of hexes", shown(column))
        self._add_by_hex(draft, by_hex)

    def _add_by_hex(self, draft: Draft, rows: list[PlacedTable]) -> None:
        hexes, exits = self._hexes(draft, rows), defaultdict[Name, list[Cell]](list)
        self._add_columns(draft, rows, hexes, of_terrain=False)
        any_exits = any("exits" in row for row in rows)
        for hex, row in zip(hexes, rows, strict=True):
            for name in _names(Table(row, row.place).take("feature", str) if row.keys() & {"feature", "exits"} else ""):
                if "exits" in row:
                    exits[Name.of(name)].append((hex, row["exits"], row.place))
                elif any_exits:
                    self._notes.lost("rows that give no exits", row.place)
                else:
                    draft.hexes[Name((name,), is_flag=True)].append([hex])
        for feature, cells in exits.items():
            self._add_exits(draft, feature, cells)


def _numbered_alike(grid: Grid, columns: range, rows: range) -> bool:
    sheet = grid.labelling
    return isinstance(sheet, Sheet) and all(
        sheet.count.printed(column, row) == (columns[column], rows[row])
        for column, row in ((0, 0), (grid.columns - 1, grid.rows - 1))
    )


def _grid_of_cells(content: CellGrid, labelling: Labelling) -> Grid:
    """Headings that number the columns and rows are the map's own numbers, unless the user gives others."""
    if (layout := labelling.layout) is None:
        raise ScenarioError(listed_grid.NEEDS_LAYOUT)
    columns, rows = content.columns, content.rows
    if columns and rows and labelling.first is None and labelling.sheets is None:
        style = labelling.scheme(layout).style(max(2, len(str(max(columns[0], rows[0])))))
        first = style.label(columns[0], rows[0])
        labelling = replace(labelling, first=first, columns_leftward=columns.step < 0, rows_upward=rows.step < 0)
    return labelling.grid_in_layout(len(content.cells), len(content.cells[0]), layout, (0, 0))
