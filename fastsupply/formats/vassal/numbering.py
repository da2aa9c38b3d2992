"""A VASSAL hex grid, and the labels that it gives to points."""

import math
import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from fastsupply.errors import ScenarioError, shown

Point = tuple[float, float]
Cell = tuple[int, int]  # VASSAL's raw column and row. On a grid that is `sideways`, its columns run across the board.
MAX_CELLS = 4_000_000
_PACKAGE = "VASSAL.build.module.map.boardPicker.board."
_NUMBERINGS = {f"{_PACKAGE}mapgrid.HexGridNumbering": False, f"{_PACKAGE}mapgrid.ObliqueHexGridNumbering": True}
HEX_GRID = f"{_PACKAGE}HexGrid"


def number(element: Element, key: str, default: float, least: float = -1e8) -> float:
    try:
        value = float(element.get(key) or default)
    except ValueError:
        value = math.nan
    if not least <= value <= 1e8:
        raise ScenarioError(f"the {key} of its {element.tag.rpartition('.')[2]} cannot be {shown(element.get(key))}")
    return value


def is_set(element: Element, key: str, default: bool = False) -> bool:
    return element.get(key, str(default)).lower() == "true"


def filled(form: str, values: Mapping[str, str]) -> str:
    """One of VASSAL's formats, which may also hold properties and code that only VASSAL can work out."""
    if form.strip().startswith("{") or set(re.findall(r"\$([^$]*)\$", form)) - values.keys():
        raise ScenarioError(f"its location format {shown(form)} is not supported; it may use only {', '.join(values)}")
    return re.sub(r"\$([^$]*)\$", lambda found: values[found[1]], form)


def _rounded(value: float) -> int:
    return math.floor(value + 0.5)


class Field:
    """How the columns (`h`) or the rows (`v`) are written."""

    def __init__(self, numbering: Element, axis: str) -> None:
        self.is_letters, self.descends = (
            numbering.get(f"{axis}Type", "N").startswith("A"),
            is_set(numbering, f"{axis}Descend"),
        )
        self.offset = int(number(numbering, f"{axis}Off", 1))
        self.digits = min(int(number(numbering, f"{axis}Leading", 1, 0)) + 1, 9)

    def text(self, printed: int) -> str:
        laps, letter = divmod(abs(printed), 26)
        text = chr(ord("A") + letter) * min(laps + 1, 200) if self.is_letters else str(abs(printed)).zfill(self.digits)
        return f"-{text}" if printed < 0 else text


class HexGrid:
    def __init__(self, element: Element, size: Point | None) -> None:
        """`size` is that of the board or zone that holds it, if that is known."""
        self.sideways, self._size, self.dy = is_set(element, "sideways"), size, number(element, "dy", 64, 1)
        self._dx = number(element, "dx", math.sqrt(3) / 2 * self.dy, 1)
        self._origin = number(element, "x0", 0), number(element, "y0", 32)
        if (numbering := next(iter(element), None)) is None:
            raise ScenarioError("its hex grid has no numbering; add one in VASSAL's editor")
        if numbering.tag not in _NUMBERINGS:
            raise ScenarioError(
                f"its hexes are numbered by the module's own class {numbering.tag[:200]!r}, which is not run"
            )
        self.is_oblique, self._staggers = _NUMBERINGS[numbering.tag], is_set(numbering, "stagger", default=True)
        self.columns, self.rows = Field(numbering, "h"), Field(numbering, "v")
        self.is_column_first, self.separator = numbering.get("first", "H").startswith("H"), numbering.get("sep", "")
        self.form = numbering.get("locationFormat", "$gridLocation$")
        if size is None and (self.columns.descends or self.rows.descends):
            raise ScenarioError(
                "its numbers descend, so they depend on the board's picture; give the .vmod that holds that"
            )

    def cell_at(self, point: Point) -> Cell:
        x, y = point[::-1] if self.sideways else point
        column = _rounded((x - self._origin[0]) / self._dx)
        return column, _rounded((y - self._origin[1] - column % 2 * self.dy / 2) / self.dy)

    def centre(self, cell: Cell) -> Point:
        x, y = self._origin[0] + cell[0] * self._dx, self._origin[1] + (cell[1] + cell[0] % 2 / 2) * self.dy
        return (y, x) if self.sideways else (x, y)

    def cells(self, size: Point) -> Iterator[Cell]:
        """Those whose centres lie on a board of this size."""
        (left, top), (right, bottom) = self.cell_at((0, 0)), self.cell_at(size)
        if (right - left + 1) * (bottom - top + 3) > MAX_CELLS:
            raise ScenarioError(f"its grid is past the limit of {MAX_CELLS:,} hexes")
        cells = ((column, row) for column in range(left, right + 1) for row in range(top - 1, bottom + 2))
        return (cell for cell in cells if all(0 <= at < end for at, end in zip(self.centre(cell), size, strict=True)))

    @staticmethod
    def around(cell: Cell) -> list[Cell]:
        column, row = cell
        return [
            (column, row - 1),
            (column, row + 1),
            *((column + side, row + column % 2 - up) for side in (-1, 1) for up in (0, 1)),
        ]

    def printed(self, cell: Cell) -> Cell:
        """The numbers of its column and row, with A as 0."""
        (column, row), (width, height) = cell, self._size or (0, 0)
        # VASSAL's flags for descending name directions on the screen, whichever way the grid lies.
        ends = (self.columns.descends, _rounded(width / self.dy)), (self.rows.descends, _rounded(height / self._dx))
        (columns_descend, last_column), (rows_descend, last_row) = ends[::-1] if self.sideways else ends
        column, row = last_column - column if columns_descend else column, last_row - row if rows_descend else row
        if self._staggers and cell[0] % 2:
            row += -1 if rows_descend else 1
        if self.is_oblique:
            row += int(column / 2) if self._staggers else 1 - int(column / 2)
        return column + self.columns.offset, row + self.rows.offset

    def label(self, cell: Cell) -> str:
        printed = self.printed(cell)
        column, row = self.columns.text(printed[0]), self.rows.text(printed[1])
        both = self.separator.join((column, row) if self.is_column_first else (row, column))
        return filled(self.form, {"gridLocation": both, "column": column, "row": row})
