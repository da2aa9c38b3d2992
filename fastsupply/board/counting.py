"""How the column and row numbers printed on a map run across it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

LAYOUTS = ("odd-q", "even-q", "odd-r", "even-r")
COUNTINGS = ("plain", "doubled", "oblique-down", "oblique-up")
AXIAL_LAYOUTS = {"flat-top": "odd-q", "pointy-top": "odd-r"}  # axial numbers say by themselves which lines are shifted
Place = tuple[int, int]  # a column and a row, counted from 0 at the top left hex, and perhaps off the map


def other_parity(layout: str) -> str:
    return LAYOUTS[LAYOUTS.index(layout) ^ 1]


@dataclass(frozen=True)
class Count:
    """`origin` is the column and row printed on the top left hex. The methods take numbers or arrays.

    A *line* is a column of flat-top hexes, or a row of pointy-top ones. Lines are always numbered in ones, and
    `counting` says how the hexes along them are.
    """

    layout: str
    counting: str = "plain"
    rows_upward: bool = False
    columns_leftward: bool = False
    origin: tuple[int, int] = (0, 0)

    @property
    def flat_top(self) -> bool:
        return self.layout.endswith("q")

    @property
    def first_line_shifted(self) -> int:
        return int(self.origin[0 if self.flat_top else 1] % 2 == self.layout.startswith("odd"))

    @property
    def _stride(self) -> int:
        return 2 if self.counting == "doubled" else 1

    def by_line(self, column: Any, row: Any) -> tuple[Any, Any]:
        """A column and a row as a line and a place along it, or the reverse."""
        return (column, row) if self.flat_top else (row, column)

    def _signed(self, right: Any, down: Any) -> tuple[Any, Any]:
        return -right if self.columns_leftward else right, -down if self.rows_upward else down

    def _lead(self, line: Any) -> Any:
        """How far the number of this line's first hex is past that of the first line's."""
        if self.counting == "plain":
            return 0
        half_hexes = (line + self.first_line_shifted) % 2 - self.first_line_shifted
        if self.counting == "doubled":
            return half_hexes
        return (half_hexes + (line if self.counting == "oblique-up" else -line)) // 2

    def printed(self, column: Any, row: Any) -> tuple[Any, Any]:
        line, along = self.by_line(column, row)
        right, down = self._signed(*self.by_line(line, along * self._stride + self._lead(line)))
        return self.origin[0] + right, self.origin[1] + down

    def place(self, column: Any, row: Any) -> tuple[Any, Any]:
        """The reverse of `printed`. Doubled numbers that fall between two hexes give one of them."""
        line, along = self.by_line(*self._signed(column - self.origin[0], row - self.origin[1]))
        return self.by_line(line, (along - self._lead(line)) // self._stride)

    def extremes(self, rows: int, columns: int) -> list[tuple[int, int]]:
        """Printed numbers that include the lowest and highest: those in the corners, and beside them."""
        across, down = ({0, 1 % length, (length - 2) % length, length - 1} for length in (columns, rows))
        return [self.printed(column, row) for column in across for row in down]

    def covering(self, columns: NDArray[np.int64], rows: NDArray[np.int64]) -> tuple[Self, int, int]:
        """The count, rows and columns of the smallest rectangle that holds these printed numbers.

        Numbers that are not plain say by themselves which hexes are neighbours, so either parity may serve.
        """
        layouts = [self.layout] if self.counting == "plain" else [self.layout, other_parity(self.layout)]
        known = int(columns[0]), int(rows[0])

        def fitted(layout: str) -> tuple[Self, int, int]:
            count = replace(self, layout=layout, origin=known)
            across, down = count.place(columns, rows)
            origin = count.printed(int(across.min()), int(down.min()))
            return replace(count, origin=origin), int(np.ptp(down)) + 1, int(np.ptp(across)) + 1

        return min(map(fitted, layouts), key=lambda fit: fit[1] * fit[2])
