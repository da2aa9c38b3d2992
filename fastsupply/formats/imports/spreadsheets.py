"""Terrain and hexsides from CSV."""

import re
from pathlib import Path

import numpy as np

from fastsupply.board.grid import Grid, parse_label
from fastsupply.board.hexsets import directions
from fastsupply.board.numbering import Numbering
from fastsupply.errors import ScenarioError, located
from fastsupply.formats.board_reader import LabelReader
from fastsupply.formats.csv_file import read_rows
from fastsupply.formats.imports.draft import Draft, Labelling, Line
from fastsupply.formats.table import PlacedTable, Table


def _names(cell: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,;+|]", cell) if name.strip()]


def _terrain_rows(path: Path) -> list[PlacedTable]:
    return read_rows(path, [{"hex", "terrain"}], (), {"type": "terrain"})


def add_terrain(draft: Draft, path: Path) -> None:
    labels = LabelReader(draft.grid)
    for row in _terrain_rows(path):
        hex = Table(row, row.place).take("hex", labels.hex)
        for name in _names(row.get("terrain", "")):
            draft.hexes[name,].append([hex])


def add_hexsides(draft: Draft, path: Path, one_way: bool) -> None:
    labels, aliases = LabelReader(draft.grid), {"type": "feature", "kind": "feature", "hex1": "from", "hex2": "to"}
    for row in read_rows(path, [{"from", "to", "feature"}, {"hexside", "feature"}], (), aliases):
        table = Table(row, row.place)
        if "hexside" in row:
            pairs = table.take("hexside", labels.steps if one_way else labels.hexsides)
        else:
            pairs = np.array([[table.take(end, labels.hex) for end in ("from", "to")]])
        with table.at():
            directions(draft.grid, pairs)
        for name in _names(table.take("feature", str)):
            draft.lines[name,].append(Line(pairs, pairs, "hexside" not in row, one_way and "hexside" in row))


def draft_for(path: Path, labelling: Labelling) -> Draft:
    """The smallest map that holds every hex of a terrain file."""
    if labelling.layout is None:
        raise ScenarioError(f"{path}: a CSV map needs a layout: odd-q, even-q, odd-r or even-r")
    rows = _terrain_rows(path)
    cells = [Table(row, row.place).take("hex", str) for row in rows]
    if not cells:
        raise ScenarioError(f"{path}: it lists no hexes")
    numbering = None if labelling.numbering is None else Numbering(labelling.numbering)
    # A spreadsheet drops leading zeros, so the longest label shows the width.
    width = (
        len(numbering.label(1, 1))
        if numbering
        else max(4, *(len(cell) + len(cell) % 2 for cell in cells if cell.isdecimal()), 0)
    )
    places = []
    for row, cell in zip(rows, cells, strict=True):
        with located(row.place):
            places.append(
                (numbering.parse if numbering else parse_label)(cell.zfill(width) if cell.isdecimal() else cell)
            )
    (left, right), (low, high) = ((min(numbers), max(numbers)) for numbers in zip(*places, strict=True))
    top = high if labelling.rows_upward else low
    with located(path):
        plain = f"{left}.{top}" if "." in cells[0] else f"{left:0{width // 2}}{top:0{width // 2}}"
        if labelling.first is not None:
            raise ScenarioError("a CSV map takes its first hex from its own labels")
        labelling.grid(high - low + 1, right - left + 1, True, True, (0, 0))  # refuses one that is too large
        first, upward = numbering.label(left, top) if numbering else plain, labelling.rows_upward
        grid = Grid(
            high - low + 1,
            right - left + 1,
            labelling.layout,
            first=first,
            numbering=labelling.numbering,
            rows_upward=upward,
        )
    add_terrain(draft := Draft(grid), path)
    return draft
