"""A game's own tables, in the forms that `Map.from_features` takes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import AXIAL_LAYOUTS
from fastsupply.board.grid import MAX_HEXES, Grid, axial_pairs
from fastsupply.board.hexsets import words
from fastsupply.board.label_arrays import is_blank, is_many
from fastsupply.board.names import check_name
from fastsupply.board.sheet import Scheme, Sheet
from fastsupply.checks import choose, in_order, listed, optional_table
from fastsupply.errors import ScenarioError, fold, located, shown, unknown

COORDINATES = ("axial", "cube", "offset")
_NUMBERING = ("first", *Scheme._fields[1:])


def _rows_of(terrain: Any) -> list[list[Any]]:
    if hasattr(terrain, "isna"):  # pandas, which has several kinds of blank
        terrain = np.where(terrain.isna(), None, terrain.to_numpy(object))
    rows = terrain.tolist() if isinstance(terrain, np.ndarray) else terrain
    rows = [in_order("a row of terrain", row, MAX_HEXES) for row in in_order("terrain", rows, MAX_HEXES)]
    if len(lengths := {*map(len, rows)}) != 1:
        raise ScenarioError(f"the rows of terrain must be of one length, not {sorted(lengths)}")
    return rows


class OwnTables:
    """Reads hexes that are given as labels, or as tuples of whole numbers in the stated `coordinates`."""

    def __init__(self, terrain: Any, layout: Any, coordinates: Any, numbering: dict[str, Any]) -> None:
        self._coordinates = None if coordinates is None else choose("coordinates", coordinates, COORDINATES)
        if isinstance(layout, Grid) and numbering:
            raise ScenarioError(f"a Grid has its own numbering, so leave out {', '.join(numbering)}")
        if strays := numbering.keys() - _NUMBERING:
            raise unknown("argument", min(strays), _NUMBERING)
        if isinstance(terrain, Mapping):
            with located("terrain"):
                self.grid = layout if isinstance(layout, Grid) else self._covering([*terrain], layout, numbering)
                hexes = self._indices([*terrain]).tolist()
            if len(set(hexes)) < len(hexes):
                twice = np.flatnonzero(np.bincount(hexes) > 1)[0]
                raise ScenarioError(f"terrain: hex {self.grid.label(twice)} is given twice")
            self._cells = list(zip(hexes, terrain.values(), strict=True))
        else:
            rows = _rows_of(terrain)
            self.grid = layout if isinstance(layout, Grid) else Grid(len(rows), len(rows[0]), layout, **numbering)
            if self.grid.shape != (len(rows), len(rows[0])):
                raise ScenarioError(f"terrain must have shape {list(self.grid.shape)}, not {[len(rows), len(rows[0])]}")
            self._cells = list(enumerate(cell for row in rows for cell in row))

    def _covering(self, hexes: list[Any], layout: Any, numbering: dict[str, Any]) -> Grid:
        if not hexes:
            raise ScenarioError("it has no hexes")
        if "first" in numbering:
            raise ScenarioError("the map takes its first hex from this table, so leave out `first`")
        if self._coordinates in ("axial", "cube"):
            if numbering.keys() - {"numbering"}:
                raise ScenarioError(f"{self._coordinates} coordinates say by themselves how the hexes are counted")
            layout = AXIAL_LAYOUTS.get(fold(layout), layout) if isinstance(layout, str) else layout
            numbering = numbering | {"counting": "oblique-down"}
        scheme = Scheme(layout, **numbering).checked()
        if all(isinstance(hex, str) for hex in hexes):
            style = scheme.style_like(hexes[0])
            numbers = np.array([*map(style.parse, hexes)])
        else:
            style = scheme.style() if self._coordinates == "offset" else scheme.style(1, ".")
            numbers = self._numbers(hexes)
        return Grid.of(Sheet.covering(numbers, scheme, style))

    def _numbers(self, hexes: list[Any]) -> NDArray[np.int64]:
        if self._coordinates is None:
            raise ScenarioError(
                f"{shown(next(hex for hex in hexes if not isinstance(hex, str)))} is not a label; for hexes given as "
                'numbers, say coordinates="axial", "cube" or "offset"'
            )
        length = 3 if self._coordinates == "cube" else 2
        if bad := [hex for hex in hexes if not is_many(hex) or len(hex) != length]:
            raise ScenarioError(
                f"{shown(bad[0])} is not {length} whole numbers, as {self._coordinates} coordinates are"
            )
        return axial_pairs(hexes)

    def _indices(self, hexes: list[Any]) -> NDArray[np.int64]:
        if all(isinstance(hex, str) for hex in hexes):
            return np.array([*map(self.grid.index, hexes)], np.int64)
        numbers, sheet = self._numbers(hexes), self.grid.labelling
        if self._coordinates != "offset":
            return self.grid.from_axial(numbers)
        if not isinstance(sheet, Sheet):
            raise ScenarioError("a column and a row do not say which sheet a hex is on; give its label")
        columns, rows = sheet.count.place(*numbers.T)
        exact = (np.stack(sheet.count.printed(columns, rows), axis=1) == numbers).all(axis=1)
        if len(outside := numbers[~(exact & sheet.holds(columns, rows))]):
            raise ScenarioError(f"the hex at {tuple(outside[0].tolist())} is off the map")
        return rows * sheet.columns + columns

    def terrain(self) -> tuple[dict[str, NDArray[np.int64]], NDArray[np.bool_]]:
        """The hexes of each name, under its first spelling, and the mask of missing hexes."""
        missing, spellings, found = np.ones(self.grid.size, bool), dict[str, str](), defaultdict(list)
        for hex, cell in self._cells:
            if is_blank(cell):
                continue
            missing[hex] = False
            for name in cell if is_many(cell) or isinstance(cell, set | frozenset) else [cell]:
                if not isinstance(name, str):
                    with located(f"terrain at {self.grid.label(hex)}"):
                        check_name("a name", name)
                if name.strip():
                    found[spellings.setdefault(fold(name), name.strip())].append(hex)
        return {name: np.array(hexes) for name, hexes in found.items()}, missing.reshape(self.grid.shape)

    def _pairs(self, kind: str, entries: Any) -> Iterator[tuple[int, int]]:
        for number, entry in enumerate(listed("it", entries, 6 * self.grid.size)):
            with located(f"entry {number}"):
                hexes = words(entry.replace("/", " ")) if isinstance(entry, str) else entry
                hexes = hexes.tolist() if isinstance(hexes, np.ndarray) else hexes
                hexes = listed("its hexes", hexes, 2 if isinstance(hexes, set | frozenset) else MAX_HEXES)
                if len(hexes) < 2 or (kind == "hexsides" and len(hexes) > 2):
                    raise ScenarioError(f"{shown(entry)} is not a pair of hexes")
                yield from pairwise(self._indices(hexes).tolist())

    def steps(self, kind: str, table: Any) -> dict[str, NDArray[np.int64]]:
        """For each name, [n, 2] flat indices."""
        steps = {}
        for name, entries in optional_table(kind, table).items():
            with located(f"{kind}.{name}"):
                pairs = self._pairs(kind, entries.tolist() if isinstance(entries, np.ndarray) else entries)
                steps[name] = np.array([*pairs], np.int64).reshape(-1, 2)
        return steps
