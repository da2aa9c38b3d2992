"""Terrain, routes and hexsides from CSV."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from fastsupply.board.counting import Place
from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import blocks_of, words
from fastsupply.board.sheet import Sheet
from fastsupply.board.steps import ends_of
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.board_reader import LabelReader
from fastsupply.formats.csv_file import UNIT_CELLS, read_rows, shown_column, text_of, typed
from fastsupply.formats.csv_header import Header, NamedColumns
from fastsupply.formats.imports import cell_grid, columns, listed_grid
from fastsupply.formats.imports.cell_grid import CellGrid
from fastsupply.formats.imports.draft import Draft, Name, Pairs, Step
from fastsupply.formats.imports.exits import Compass, are_flags, as_flag, is_mask, looks_like_exits, may_be_north
from fastsupply.formats.imports.labelling import Labelling
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.readings import Readings
from fastsupply.formats.imports.summary import Notes
from fastsupply.formats.table import PlacedTable, Table

MAX_RANGE_HEXES = 2_000_000  # in one file
_TERRAIN_ALIASES = {"type": "terrain", "terrain-type": "terrain"}
_PAIR_HEADERS = [{"from", "to", "feature"}, {"hexside", "feature"}]
_LINE_HEADERS = [*_PAIR_HEADERS, {"hex"}]
_LINE_ALIASES = {"type": "feature", "kind": "feature", "hex1": "from", "hex2": "to"}
_LINE_ALIASES |= dict.fromkeys(("exit", "direction", "directions", "side", "sides", "mask"), "exits")
_WORD = re.compile(r"[\w -]*[^\W\d_]{3}[\w -]*")
Cell = tuple[int, str, str]  # its hex, its text, and its place in the file


def _label(cell: str) -> str:
    return typed("hex", cell, UNIT_CELLS)


@dataclass
class Spreadsheets:
    """`_exit_order` lists the directions for which a mask's bits stand."""

    _legend: Legend
    _readings: Readings
    _named: NamedColumns
    _notes: Notes
    _exit_order: str | None
    _allows_one_way: bool
    _masks: dict[str, bool] = field(default_factory=dict)  # by each feature's first mask: whether all are 0 or 1

    def _names(self, cell: str) -> list[str]:
        """A plus or a bar parts words, but it may be part of a code such as `Ww^Bw|` or `h+`."""
        if self._legend.knows(cell):
            return [cell]
        names: list[str] = []
        for listed in filter(None, map(str.strip, re.split("[,;]", cell))):
            parts = [part.strip() for part in re.split("[+|]", listed)]
            are_names = all(self._legend.knows(part) or _WORD.fullmatch(part[:200]) for part in parts)
            names += parts if are_names and not self._legend.knows(listed) else [listed]
        return names or ([cell] if cell else [])

    def _keeps(self, path: Path, column: str) -> bool:
        if not (kept := bool(column) and self._legend.reads_flag(column)):
            self._notes.lost(f"columns of {path.name} that the legend does not name", shown_column(column))
        return kept

    def _terrain_file(self, path: Path) -> list[PlacedTable] | CellGrid:
        named = columns.for_map(self._named, columns.TERRAIN_COLUMNS)
        header = Header([{"hex", "terrain"}], (), _TERRAIN_ALIASES, named)
        with located(path):
            text = text_of(path)
            if not header.is_in(text):
                if any(ours == "terrain" for ours, _ in named.entries):
                    raise header.refusal()
                content = cell_grid.read(text, self._legend, self._readings, self._notes)
                if isinstance(content, CellGrid):
                    return content
                if not (at := content.hex_column):
                    raise ScenarioError(f"{header.refusal()}. If it is a grid of cells, pass --reading headings=none")
                header = replace(header, named=NamedColumns((("hex", at), ("terrain", 3 - at))))
        return read_rows(path, header, keeps=partial(self._keeps, path), text=text)

    def draft_for(self, path: Path, labelling: Labelling) -> Draft:
        """The smallest map that holds every hex of a terrain file."""
        content = self._terrain_file(path)
        if isinstance(content, CellGrid):
            with located(path):
                grid = _grid_of_cells(content, labelling)
        else:
            grid = _grid_of_rows(content, labelling, path)
        draft = Draft(grid, self._notes)
        self._add_terrain(draft, content, path)
        return draft

    def add_terrain(self, draft: Draft, path: Path) -> None:
        content = self._terrain_file(path)
        if not isinstance(content, CellGrid):
            columns.label_on(draft.grid, content)
        elif (shape := (len(content.cells), len(content.cells[0]))) != draft.grid.shape:
            size = "{} x {} cells, and the map {} x {} hexes".format(*shape, *draft.grid.shape)
            raise ScenarioError(f"{path}: it has {size}")
        elif not (self._readings.given("headings") or _numbered_alike(draft.grid, content)):
            raise ScenarioError(
                f"{path}: its headings are not the map's numbers. Number the map to match with --first, or pass "
                "--reading headings=both to lay its cells over the map as they lie"
            )
        self._add_terrain(draft, content, path)

    def _add_terrain(self, draft: Draft, content: list[PlacedTable] | CellGrid, path: Path) -> None:
        if isinstance(content, CellGrid):
            by_cell = defaultdict(list)
            for hex, cell in enumerate(cell for row in content.cells for cell in row):
                if cell:
                    by_cell[cell].append(hex)
            for cell, hexes in by_cell.items():
                draft.listed[hexes] = True
                for name in self._names(re.sub(r"^(-?[0-9]+)\.0+$", r"\1", cell)):
                    draft.hexes[Name.of(name)].append(hexes)
            return
        by_row = _hexes(draft.grid, content)
        names = {cell: self._names(cell) for cell in {row.get("terrain", "") for row in content}}
        entries = [(hexes, names[row.get("terrain", "")]) for hexes, row in zip(by_row, content, strict=True)]
        with located(path):
            draft.paint(entries, self._readings)
        self._add_columns(draft, content, by_row, of_terrain=True)

    def _add_exits(self, draft: Draft, name: Name, cells: list[Cell]) -> None:
        compass = Compass(draft.grid.flat_top, self._exit_order)
        if masks := [place for _, cell, place in cells if is_mask(cell)]:
            self._masks[masks[0]] = name.is_flag and are_flags(cell for _, cell, _ in cells)
        if len(self._masks) > 1 and any(self._masks.values()):  # --exit-order may be meant for the others alone
            place = next(filter(self._masks.get, self._masks))
            self._readings.settle("ones", f"{place}: a column of 0 and 1 could hold masks or flags")
        places: dict[Step, str] = {}
        for hex, cell, place in cells:
            around = draft.around(here := draft.place(hex))
            with located(place):
                places |= {(here, around[side]): place for side in compass.sides(cell)}
        on_map = [step for step in places if draft.index(step[1]) >= 0]
        lone = [step for step in on_map if step[::-1] not in places]
        # Many files give each step from one end only. If some are given from both, the rest may be slips.
        if 0 < len(lone) < len(on_map):
            there = draft.grid.label(draft.index(lone[0][1]))
            doubt = (
                f"{places[lone[0]]}: {there} has no exit of {shown(name.aliases[0])} to match, though other hexes do"
            )
            if self._readings.settle("lone-exits", doubt) == "drop":
                for step in lone:
                    self._notes.dropped("exits that the next hex does not match", places.pop(step))
        if places:
            draft.lines[name].append(Pairs(list(places)))

    def _is_line(self, name: Name) -> bool:
        return any(target.kind not in ("terrain", "missing") for target in self._legend.meaning(name, "line").targets)

    def _are_small_masks(self, name: Name, flags: set[str]) -> bool:
        may_be = self._exit_order is not None and self._readings.given("ones") != "flags"
        return may_be and self._is_line(name) and {*map(is_mask, filter(as_flag, flags))} == {True}

    def _add_columns(self, draft: Draft, rows: list[PlacedTable], by_row: list[list[int]], of_terrain: bool) -> None:
        """Each spare column is a feature, whose cells are flags or exits."""
        spare = defaultdict[str, list[Cell]](list)
        others = {"hex", "terrain"} if of_terrain else {"hex", "feature", "exits"}
        for hexes, row in zip(by_row, rows, strict=True):
            for column in (column for column in row if column not in others):
                spare[column] += [(hex, row[column], f"{row.place}: {column}") for hex in hexes]
        # A file that answers Y or N in every row of one column does so in its other full columns too.
        full = [column for column in spare if all(column in row for row in rows)]
        answers_all = any(row[column] in ("Y", "y") for column in full for row in rows)
        for column, cells in spare.items():
            name = Name((column.replace("-", "_"),), is_flag=True)
            texts = {cell for _, cell, _ in cells}
            if self._legend.ignores(name):
                self._notes.dropped("columns that the legend ignores", shown(column))
            elif not are_flags(texts) or self._are_small_masks(name, texts):
                # A column such as `city` or `river` may only hold the names of places, or heights.
                if not of_terrain or (self._is_line(name) and any(as_flag(t) or looks_like_exits(t) for t in texts)):
                    self._add_exits(draft, name, cells)
                else:
                    self._notes.lost("columns that hold neither flags nor the exits of a route or river", shown(column))
            elif draft.grid.flat_top and may_be_north(texts) and self._is_line(name):
                plainly_no = answers_all and column in full and not self._readings.given("n")
                place = next(place for _, cell, place in cells if may_be_north([cell]))
                if not plainly_no and self._readings.settle("n", f"{place}: N could be north or no") == "north":
                    self._add_exits(draft, name, cells)
            elif flagged := [hex for hex, cell, _ in cells if as_flag(cell)]:
                draft.hexes[name].append(flagged)

    def _place(self, draft: Draft, labels: LabelReader, label: str) -> Place:
        """It may be off the map."""
        readings = draft.grid.labelling.readings(label := labels.labels(_label(label))[0])
        on_map = {place for place in readings if draft.index(place) >= 0}
        if len(on_map) > 1:
            return draft.place(draft.grid.index(label))  # which refuses a label that two hexes of a sheet answer to
        return on_map.pop() if on_map else readings[-1]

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
                return [Pairs([self._step(draft, labels, ends)], from_and_to=True)]
        lines = []
        with table.at("hexside"):
            for word in words(row["hexside"]):
                step = self._step(draft, labels, ends_of(word, self._allows_one_way))
                lines.append(Pairs([step], ("hexsides",), one_way=">" in word))
        return lines

    def add_hexsides(self, draft: Draft, path: Path) -> None:
        labels, by_hex = LabelReader(draft.grid), []
        with located(path):
            text = text_of(path)
        header = Header(_LINE_HEADERS, ["exits"], _LINE_ALIASES, columns.for_map(self._named, columns.LINE_COLUMNS))
        of_pairs = replace(header, wanted=_PAIR_HEADERS, optional=[])
        if of_pairs.is_in(text) and not replace(header, wanted=[{"hex"}]).is_in(text):
            header = of_pairs  # so that a column such as `text` is no misspelling of `exits`
        rows = read_rows(path, header, keeps=partial(self._keeps, path), text=text)
        columns.label_on(draft.grid, rows)
        for row in rows:
            if "hex" in row and not row.keys() & {"hexside", "from", "to"}:
                by_hex.append(row)
                continue
            lines = self._lines(draft, labels, row)
            for name in self._names(Table(row, row.place).take("feature", str)):
                draft.lines[Name.of(name)] += lines
            for column in row.keys() - set().union(*_LINE_HEADERS):
                self._notes.lost(f"cells of {path.name} in rows that give a pair of hexes", shown(column))
        self._add_by_hex(draft, by_hex)

    def _add_by_hex(self, draft: Draft, rows: list[PlacedTable]) -> None:
        by_row = _hexes(draft.grid, rows)
        exits = defaultdict[Name, list[Cell]](list)
        self._add_columns(draft, rows, by_row, of_terrain=False)
        any_exits = any("exits" in row for row in rows)
        for hexes, row in zip(by_row, rows, strict=True):
            feature = Table(row, row.place).take("feature", str) if row.keys() & {"feature", "exits"} else ""
            for name in self._names(feature):
                if "exits" in row:
                    exits[Name.of(name)] += [(hex, row["exits"], row.place) for hex in hexes]
                elif any_exits:
                    self._notes.lost("rows that give no exits", row.place)
                else:
                    draft.hexes[Name((name,), is_flag=True)].append(hexes)
        for line, cells in exits.items():
            self._add_exits(draft, line, cells)


def _hexes(grid: Grid, rows: list[PlacedTable]) -> list[list[int]]:
    """For each row, the flat indices of its hex, or of its rectangle such as `0102..0104`."""
    labels = LabelReader(grid)
    in_ranges = 0

    def read(cell: str) -> list[int]:
        nonlocal in_ranges
        if ".." not in cell:
            return [labels.hex(_label(cell))]
        hexes = []
        for down, across in blocks_of(grid, _label(cell)):
            starts = np.array(range(grid.rows)[down], np.int64) * grid.columns
            offsets = np.array(range(grid.columns)[across], np.int64)
            in_ranges += len(starts) * len(offsets)
            if in_ranges > MAX_RANGE_HEXES:
                raise ScenarioError(f"the file's ranges are past the limit of {MAX_RANGE_HEXES:,} hexes in all")
            hexes += np.add.outer(starts, offsets).ravel().tolist()
        return hexes

    return [Table(row, row.place).take("hex", read) for row in rows]


def _numbered_alike(grid: Grid, content: CellGrid) -> bool:
    if not (content.columns and content.rows):
        return True
    return isinstance(grid.labelling, Sheet) and all(
        grid.labelling.count.printed(column, row) == (content.columns[column], content.rows[row])
        for column, row in ((0, 0), (grid.columns - 1, grid.rows - 1))
    )


def _grid_of_rows(rows: list[PlacedTable], labelling: Labelling, path: Path) -> Grid:
    """Rows that give their hexes by numbers gain labels."""
    if not rows:
        raise ScenarioError(f"{path}: it lists no hexes")
    if numbered := columns.numbers_of(rows):
        with located(path):
            labelling = labelling.as_axial() if columns.is_axial(rows) else labelling
        numbers = [number for _, *pair in numbered for number in pair]
        columns.label_rows(numbered, labelling.style_for(numbers, dotted=columns.is_axial(rows)).label)
    cells = [
        (corner.strip(), row.place.removeprefix(f"{path} "))
        for row in rows
        for corner in Table(row, row.place).take("hex", _label).split("..", 1)
    ]
    with located(path):
        return listed_grid.grid_for(cells, labelling)


def _grid_of_cells(content: CellGrid, labelling: Labelling) -> Grid:
    """Headings that number the columns and rows are the map's own numbers, unless the user gives others."""
    if (layout := labelling.layout) is None:
        raise ScenarioError(listed_grid.NEEDS_LAYOUT)
    across, down = content.columns, content.rows
    if content.has_headings and labelling.first is None and labelling.sheets is None:
        if not (across and down):
            raise ScenarioError(
                "its headings do not number both the columns and the rows in ones, so pass --first with the label of "
                "the top left hex, and any --numbering"
            )
        first = labelling.style_for([across[0], across[-1], down[0], down[-1]]).label(across[0], down[0])
        labelling = replace(labelling, first=first, columns_leftward=across.step < 0, rows_upward=down.step < 0)
    return labelling.grid_in_layout(len(content.cells), len(content.cells[0]), layout, (0, 0))
