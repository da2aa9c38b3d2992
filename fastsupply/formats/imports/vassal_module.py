"""The grid and numbering of a VASSAL module, as the start of a scenario."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.board.sheet import Scheme, Sheet
from fastsupply.checks import choose
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.files import reporting_os_errors
from fastsupply.formats.imports.draft import Draft, Name
from fastsupply.formats.imports.summary import Notes
from fastsupply.formats.vassal.module import OFFBOARD, ROOTS, Board, Map, read_maps
from fastsupply.formats.vassal.numbering import HexGrid, Point, filled
from fastsupply.wording import enumerated


def is_module(path: Path) -> bool:
    if path.suffix.lower() in (".vmod", ".mod") or path.name == "buildFile":
        return True
    with located(path), reporting_os_errors(), path.open("rb") as file:
        start = file.read(4096) if path.suffix.lower() == ".xml" else b""
    return any(f"<{root}".encode() in start for root in ROOTS)


def _chosen(maps: list[Map], name: str | None) -> tuple[Map, Board]:
    boards = {board.name: (each, board) for each in reversed(maps) for board in each.boards if board.has_hexes}
    if name is not None:
        return boards[choose("board", name, boards)]
    if len(boards) > 1:
        raise ScenarioError(
            f"it has several boards with hexes; give --board with {enumerated([*map(shown, boards)], 'or')}"
        )
    if not boards:
        raise ScenarioError("none of its boards has a hex grid")
    return next(iter(boards.values()))


def _size(board: Board, notes: Notes) -> Point:
    if board.size is not None:
        return board.size
    if not (corners := [corner for zone in board.parts[0] for corner in zone.corners]):
        raise ScenarioError("its size is that of its picture; give the .vmod that holds that")
    notes.warn("the board's picture is not at hand, so the map ends with the last of its zones")
    return max(x for x, _ in corners), max(y for _, y in corners)


def _patterns(own: HexGrid, numbers: np.ndarray) -> Iterator[str | None]:
    """Numberings that write its labels, and then one that widens numbers which would run together."""
    names = ("row", "column") if own.sideways else ("column", "row")
    fields, widest = (own.columns, own.rows), len(str(abs(numbers).max()))
    for least in (0, widest):
        column, row = (
            f"{{{name}:{'A' if each.is_letters else max(each.digits, least)}}}"
            for name, each in zip(names, fields, strict=True)
        )
        both = own.separator.join((column, row) if own.is_column_first else (row, column))
        pattern = filled(own.form, {"gridLocation": both, "column": column, "row": row})
        yield from [None] if re.fullmatch(r"\{column:(\d)\}\{row:\1\}", pattern) else []
        yield pattern


def _grid_for(own: HexGrid, cells: np.ndarray, numbers: np.ndarray) -> tuple[Grid, np.ndarray]:
    """A grid that has these printed numbers in the places of these cells, and the flat index of each."""
    order, countings = (
        slice(None, None, -1 if own.sideways else 1),
        ("oblique-down", "oblique-up") if own.is_oblique else ("plain",),
    )
    layouts, centres = (
        ("odd-r", "even-r") if own.sideways else ("odd-q", "even-q"),
        np.array([cells[:, 0], 2 * cells[:, 1] + cells[:, 0] % 2]),
    )
    for pattern, *rest in product(_patterns(own, numbers), layouts, (False, True), (False, True), countings):
        with suppress(ScenarioError):
            scheme = Scheme(rest[0], pattern, *rest[1:]).checked()  # type: ignore[arg-type]
            sheet = Sheet.covering(numbers[:, order], scheme, scheme.style(max(own.columns.digits, own.rows.digits)))
            columns, rows = sheet.count.place(*numbers[:, order].T)
            line, along = (columns, rows)[order]
            if not np.ptp(centres - [line, 2 * along + (line + sheet.first_line_shifted) % 2], axis=1).any():
                return Grid.of(sheet), rows * sheet.columns + columns
    raise ScenarioError(
        f"labels like {shown(own.label(tuple(cells[-1].tolist())))} follow no numbering that a scenario can have"
    )


def read(path: Path, name: str | None, notes: Notes) -> tuple[Draft, dict[str, Any]]:
    """The map, and a `[vassal]` table that says nothing of pieces yet."""
    maps = read_maps(path)
    with located(path), reporting_os_errors():
        hexmap, board = _chosen(maps, name)
        with located(f"the board {shown(board.name)}"):
            if len(board.grids) != 1:
                raise ScenarioError(
                    f"it has {len(board.grids)} hex grids; write its [map] by hand, with a sheet for each"
                )
            own, cells = board.grids[0], [cell for _, cell in board.hexes(_size(board, notes))]
            numbers = np.array([*map(own.printed, cells)], np.int64).reshape(-1, 2)
            if not (
                is_numbered := (numbers >= 0).all(axis=1)
            ).any():  # a board's margin may come before its first number
                raise ScenarioError("its grid has no hex with a label")
            numbers += own.columns.is_letters, own.rows.is_letters
            grid, hexes = _grid_for(own, np.array(cells)[is_numbered], numbers[is_numbered])
    draft = Draft(grid, notes)
    draft.listed[:] = True
    if len(missing := np.setdiff1d(np.arange(grid.size), hexes)):
        draft.hexes[Name.of("missing")].append(missing.tolist())
    boxes = [*dict.fromkeys(zone.name for zone in board.parts[0] if zone.grid is None and zone.name)]
    for box in boxes:
        notes.warn("these zones have no hexes, so vassal.off_map takes their pieces out of play", box)
    notes.warn(
        "a module has no terrain, sources or sides; docs/vassal.md says how to add them, and how to say which pieces are which"
    )
    return draft, {"module": str(path), "map": hexmap.name, "off_map": [OFFBOARD, *boxes]}
