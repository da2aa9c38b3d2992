"""Hex geometry and printed labels."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.label_arrays import cells_of, checked_indices, equal_halves, is_many, read_labels, written
from fastsupply.board.numbering import Numbering
from fastsupply.checks import as_array, choose, flag, integer_array, whole_number, within
from fastsupply.errors import ScenarioError, shown
from fastsupply.lazy import cached
from fastsupply.values import Value, read_only

MAX_HEXES = 200_000_000
LAYOUTS = ("odd-q", "even-q", "odd-r", "even-r")
ALL_SIDES = np.uint8(0b111111)

# (row, column) steps to directions 0 to 5, from a line that is not shifted and from one that is.
_FLAT_TOP = (
    ((-1, 0), (-1, 1), (0, 1), (1, 0), (0, -1), (-1, -1)),
    ((-1, 0), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)),
)
_POINTY_TOP = (
    ((-1, 0), (0, 1), (1, 0), (1, -1), (0, -1), (-1, -1)),
    ((-1, 1), (0, 1), (1, 1), (1, 0), (0, -1), (-1, 0)),
)
_LABEL = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})|((?:[0-9]{2}){1,9})")


def parse_label(label: object) -> tuple[int, int]:
    """The printed column and row of `1246` or `12.46`."""
    match = _LABEL.fullmatch(label.strip()) if isinstance(label, str) else None
    if match is None:
        raise ScenarioError(
            f"{shown(label)} is not a hex label: write column then row, in equal halves (0146) or dotted (1.46)"
        )
    if digits := match[3]:
        return int(digits[: len(digits) // 2]), int(digits[len(digits) // 2 :])
    return int(match[1]), int(match[2])


class Grid(Value):
    """A rectangle of hexes. A hex's flat index is `row * columns + column`, from 0.

    `first` is the label printed on the top left hex. It sets the numbering, the style of
    labels, and which lines are shifted: the parity in a layout's name is that of the printed number.
    `numbering` is a pattern for labels that are not column then row, such as `{row:A}{column}`.
    """

    argument_names = ("rows", "columns", "layout", "first", "numbering", "rows_upward")
    rows: int
    columns: int
    layout: str
    first: str
    numbering: str | None
    rows_upward: bool
    _numbering: Numbering | None
    _origin: tuple[int, int]
    _digits: int
    dot: str

    def __init__(
        self,
        rows: int,
        columns: int,
        layout: str,
        *,
        first: str = "0000",
        numbering: str | None = None,
        rows_upward: bool = False,
    ) -> None:
        rows = whole_number("rows", rows, 1, 10**18)
        columns = whole_number("columns", columns, 1, 10**18)
        if rows * columns > MAX_HEXES:
            raise ScenarioError(f"a map of {rows:,} x {columns:,} hexes is past the limit of {MAX_HEXES:,}")
        self.initialise(numbering=numbering, _numbering=None if numbering is None else Numbering(numbering))
        self.initialise(rows_upward=flag("rows_upward", rows_upward))
        if numbering is None and isinstance(first, str) and first.strip().isdecimal():
            first = first.strip().zfill(len(first.strip()) + len(first.strip()) % 2)
        column, row = self._parse(first)
        if self.rows_upward and row < rows - 1:
            raise ScenarioError(f"{rows} rows counted upward cannot end at {first!r}")
        first = first.strip()
        needed = len(str(max(column + columns, row + (1 if rows_upward else rows)) - 1))
        if needed > 9:
            raise ScenarioError(f"numbering from {first!r} runs past the limit of nine digits")
        dot = "." if "." in first else ""
        digits = min(map(len, first.split("."))) if dot else max(len(first) // 2, needed)
        self.initialise(rows=rows, columns=columns, layout=choose("layout", layout, LAYOUTS))
        self.initialise(_origin=(column, row), _digits=digits, dot=dot)
        self.initialise(first=self.label(0))
        self.label(self.size - 1)  # a numbering may have no room for it
        if self._numbering is not None and self._numbering.may_clash:
            for hex in (*range(columns), *range(0, self.size, columns)):
                if self._parse(self.label(hex)) != self._printed(hex):
                    raise ScenarioError(f"numbering {numbering!r} is ambiguous: {self.label(hex)} has two readings")

    def _parse(self, label: object) -> tuple[int, int]:
        return parse_label(label) if self._numbering is None else self._numbering.parse(label)

    def _printed(self, index: Any) -> tuple[Any, Any]:
        row, column = divmod(index, self.columns)
        return self._origin[0] + column, self._origin[1] + (-row if self.rows_upward else row)

    def _unprinted(self, column: Any, row: Any) -> tuple[Any, Any]:
        return column - self._origin[0], self._origin[1] - row if self.rows_upward else row - self._origin[1]

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @overload
    def label(self, index: int | np.integer) -> str: ...
    @overload
    def label(self, index: list[Any] | tuple[Any, ...] | range | NDArray[Any]) -> NDArray[np.object_]: ...
    @overload
    def label(self, index: Any) -> Any: ...
    def label(self, index: Any) -> Any:
        """The label printed on the hex with this flat index. A list or array gives an array, with None for -1."""
        if type(index) is not int and is_many(index):
            return self._labels(checked_indices(index, self.size - 1))
        column, row = self._printed(whole_number("a hex index", index, 0, self.size - 1))
        if self._numbering is not None:
            return self._numbering.label(column, row)
        return f"{column:0{self._digits}}{self.dot}{row:0{self._digits}}"

    def _labels(self, hexes: NDArray[np.int64]) -> NDArray[np.object_]:
        labels, on_map = np.full(hexes.shape, None, object), hexes >= 0
        printed = dict(zip(("column", "row"), self._printed(hexes[on_map]), strict=True))
        head, tail = (written(printed[name], write) for name, write in self._halves())
        labels[on_map] = head + tail
        return labels

    def _halves(self) -> list[tuple[str, Callable[[int], str]]]:
        """In a label's order, "column" or "row" and what writes that half from its printed number."""
        if (numbering := self._numbering) is not None:
            return [(name, partial(numbering.half, which)) for which, (name, _) in enumerate(numbering.argument_names)]
        digits = f"{{:0{self._digits}}}"
        return [("column", (digits + self.dot).format), ("row", digits.format)]

    @overload
    def index(self, label: str) -> int: ...
    @overload
    def index(self, label: list[Any] | tuple[Any, ...] | NDArray[Any]) -> NDArray[np.int64]: ...
    @overload
    def index(self, label: Any) -> Any: ...
    def index(self, label: Any) -> Any:
        """The flat index of the hex with this label. A short one that is no hex as it stands has lost its leading zeros.

        A list or array gives an array, with -1 for None or empty text.
        """
        if type(label) is not str and is_many(label):
            return self._indices(cells_of("label", label))
        try:
            return self.index_as_written(label)
        except ScenarioError:
            if not (isinstance(label, str) and label.strip().isdecimal() and self.first.isdecimal()):
                raise
        return self.index_as_written(label.strip().zfill(len(self.first)))

    def _indices(self, cells: NDArray[np.object_]) -> NDArray[np.int64]:
        if self._numbering is not None or self.dot:
            return read_labels(cells, self.index, None)
        column, row = self._unprinted(*equal_halves(cells, self._digits))
        inside = (column >= 0) & (column < self.columns) & (row >= 0) & (row < self.rows)
        return read_labels(cells, self.index, np.where(inside, row * self.columns + column, -1))

    def index_as_written(self, label: str) -> int:
        column, row = self._unprinted(*self._parse(label))
        if not (0 <= column < self.columns and 0 <= row < self.rows):
            last = self.label(self.size - 1)
            raise ScenarioError(f"hex {label.strip()} is off the map, which runs from {self.first} to {last}")
        return row * self.columns + column

    def neighbours(self, hexes: Any) -> NDArray[np.int64]:
        """Flat indices [..., 6] of the hexes in directions 0 to 5, or -1 past the edge."""
        row, column = self._rows_and_columns(hexes)
        steps = self.shifts[row & 1, column & 1]
        row, column = row[..., None] + steps[..., 0], column[..., None] + steps[..., 1]
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(inside, row * self.columns + column, -1)

    def distance(self, start: Any, end: Any) -> NDArray[np.int64]:
        """Steps between flat indices over open ground. Arrays broadcast."""
        (line_a, along_a), (line_b, along_b) = self._axial(start), self._axial(end)
        try:
            np.broadcast_shapes(line_a.shape, line_b.shape)
        except ValueError:
            raise ScenarioError(f"start {list(line_a.shape)} and end {list(line_b.shape)} differ in shape") from None
        lines, along = line_a - line_b, along_a - along_b
        return (abs(lines) + abs(along) + abs(lines + along)) // 2

    def __hash__(self) -> int:
        return hash(tuple(self.arguments().values()))

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self.arguments().items() if value)
        return f"Grid({', '.join(given)})"

    @property
    def flat_top(self) -> bool:
        return self.layout.endswith("q")

    @property
    def first_line_shifted(self) -> int:
        printed = self._origin[0 if self.flat_top else 1]
        return int(printed % 2 == self.layout.startswith("odd"))

    @cached
    def shifts(self) -> NDArray[np.int64]:
        """[row & 1, column & 1, direction] -> (row step, column step)."""
        by_line = np.array(_FLAT_TOP if self.flat_top else _POINTY_TOP)
        if self.first_line_shifted:
            by_line = by_line[::-1]
        return read_only(np.stack([by_line, by_line], axis=0 if self.flat_top else 1))

    def _rows_and_columns(self, hexes: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        array = as_array("hexes", hexes)
        array = integer_array("hexes", array, array.shape)
        within("hexes", array, 0, self.size - 1)
        return np.divmod(array.astype(np.int64), self.columns)

    def _axial(self, hexes: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        row, column = self._rows_and_columns(hexes)
        line, along = (column, row) if self.flat_top else (row, column)
        return line, along - (line + self.first_line_shifted) // 2

    def adjacent_slices(self) -> Iterator[tuple[int, tuple[slice, ...], tuple[slice, ...]]]:
        """(direction, here, there): slices that line hexes up with their neighbours, covering every pair."""
        axis = int(self.flat_top)
        for parity in (0, 1):
            for direction, step in enumerate(self.shifts[parity, parity].tolist()):
                here, there = [], []
                for dimension, (length, shift) in enumerate(zip(self.shape, step, strict=True)):
                    start, stride = (parity, 2) if dimension == axis else (0, 1)
                    start += stride * (start + shift < 0)
                    stop = min(length, length - shift)
                    here.append(slice(start, stop, stride))
                    there.append(slice(start + shift, stop + shift, stride))
                yield direction, tuple(here), tuple(there)

    @cached
    def _side_of_shift(self) -> list[tuple[int, int, NDArray[np.uint8]]]:
        """For each (row, column) shift, the side bit that it stands for in each line, or 0."""
        bits: dict[tuple[int, int], list[int]] = {}
        for parity in (0, 1):
            for direction, (down, right) in enumerate(self.shifts[parity, parity].tolist()):
                bits.setdefault((down, right), [0, 0])[parity] = 1 << direction
        parities = np.arange(self.columns)[None, :] & 1 if self.flat_top else np.arange(self.rows)[:, None] & 1
        return [(*shift, np.array(pair, np.uint8)[parities]) for shift, pair in bits.items()]

    def facing(self, hexes: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """A 6-bit mask per hex: the sides whose neighbour is in `hexes`."""
        sides = np.zeros(self.shape, np.uint8)
        if hexes.any():
            padded = np.zeros((self.rows + 2, self.columns + 2), np.uint8)
            padded[1:-1, 1:-1] = hexes
            for down, right, bit in self._side_of_shift:
                sides |= padded[1 + down : 1 + down + self.rows, 1 + right : 1 + right + self.columns] * bit
        return sides

    @cached
    def inner_sides(self) -> NDArray[np.uint8]:
        """A 6-bit mask per hex: the sides that have a neighbour."""
        return read_only(self.facing(np.ones(self.shape, bool)))
