"""The scenario's hex for a spot on a module's map."""

import math

from fastsupply.board.grid import Grid
from fastsupply.board.sheet import Sheet
from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.vassal.module import Map, Spot
from fastsupply.formats.vassal.numbering import Cell


class Hexes:
    def __init__(self, hexmap: Map, grid: Grid) -> None:
        self._map, self._grid, self._checked = hexmap, grid, set[tuple[object, Cell]]()

    def _label(self, spot: Spot, cell: Cell) -> str:
        """With one grid, a zone's name is no part of a label, and numbers may be written wider than VASSAL has them."""
        own, sheet = spot.grid, self._grid.labelling
        assert own is not None
        if not self._map.has_one_grid:
            return spot.label(cell)
        if (
            own.columns.is_letters
            or own.rows.is_letters
            or not isinstance(sheet, Sheet)
            or any(map(str.isalpha, self._grid.first))
        ):
            return own.label(cell)
        first, second = own.printed(cell)[:: 1 if own.is_column_first else -1]
        return sheet.style.half(0, first) + sheet.style.half(1, second)

    def _index(self, spot: Spot, cell: Cell) -> int:
        try:
            return self._grid.index(self._label(spot, cell))
        except ScenarioError:
            return -1

    def of(self, spot: Spot, cell: Cell) -> int:
        """-1 if the scenario has no such hex."""
        assert spot.grid is not None
        hex, label = self._index(spot, cell), spot.label(cell)
        if hex >= 0 and (spot.grid, cell) not in self._checked:
            if not self._map.has_one_grid and label in self._map.repeated_labels:
                raise ScenarioError(
                    f"the module's map has several hexes called {shown(label)}; such a layout is not supported"
                )
            around = [other for each in spot.grid.around(cell) if (other := self._index(spot, each)) >= 0]
            if apart := set(around) - set(self._grid.neighbours(hex).tolist()):
                raise ScenarioError(
                    f"in the module, {self._grid.label(hex)} is next to {self._grid.label(min(apart))}, and in the scenario it"
                    " is not; check the map's layout and numbering against `fastsupply import MODULE`"
                )
            self._checked.add((spot.grid, cell))
        return hex

    def hexside(self, spot: Spot) -> tuple[int, int]:
        """The two hexes between which a piece lies."""
        if (grid := spot.grid) is not None:
            cell = grid.cell_at(spot.point)
            nearest = sorted([cell, *grid.around(cell)], key=lambda each: math.dist(grid.centre(each), spot.point))[:3]
            first, second, third = (math.dist(grid.centre(each), spot.point) for each in nearest)
            if (
                second - first < min(0.4 * grid.dy, third - second)
                and min(ends := [self.of(spot, each) for each in nearest[:2]]) >= 0
            ):
                return ends[0], ends[1]
        raise ScenarioError(
            f"it marks a hexside, but in {shown(spot.name)} it is not clearly on one; move it in VASSAL"
        )
