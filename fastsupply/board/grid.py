"""Hex geometry and printed labels."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.label_arrays import cells_of, checked_indices, equal_halves, is_many, read_labels
from fastsupply.board.multi_sheet import Sheets
from fastsupply.board.numbering import Halves
from fastsupply.board.places import checked_places
from fastsupply.board.sheet import MAX_HEXES, Scheme, Sheet
from fastsupply.checks import as_array, flag, integer_array, whole_number, within
from fastsupply.errors import ScenarioError, fold, shown, suggestion
from fastsupply.lazy import cached
from fastsupply.values import Value, read_only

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


def axial_pairs(coordinates: Any) -> NDArray[np.int64]:
    """[..., 2] from axial coordinates, or from cube ones, whose third follows from the first two."""
    array = as_array("coordinates", coordinates)
    array = array.reshape(0, 2) if array.shape == (0,) else array
    if array.shape[-1:] not in ((2,), (3,)):
        raise ScenarioError(f"coordinates must be pairs (q, r) or triples (q, r, s), not of shape {list(array.shape)}")
    array = integer_array("coordinates", array, array.shape)
    within("coordinates", array, -(10**9), 10**9)
    array = array.astype(np.int64)
    if array.shape[-1] == 3 and len(wrong := array[array.sum(axis=-1) != 0]):
        raise ScenarioError(f"the cube coordinates {tuple(wrong[0].tolist())} do not add up to 0")
    return array[..., :2]


class Grid(Value):
    """A rectangle of hexes. A hex's flat index is `row * columns + column`, from 0.

    `first` is the label printed on the top left hex. It sets the numbering, the style of
    labels, and which lines are shifted: the parity in a layout's name is that of the printed number.
    `numbering` is a pattern for labels that are not column then row, such as `{row:A}{column}`.
    `rows_upward` and `columns_leftward` are for maps that count from the bottom or from the right.
    `counting` is "plain", "doubled" (in steps of two), "oblique-down" or "oblique-up".
    For a map of several `sheets`, call `from_sheets`, which works out the size and `first`.
    With `wrap`, the last column lies next to the first. `places` maps names to labels, and a name then serves as a label.

    >>> grid = fs.Grid(10, 12, "even-q", first="0101")
    >>> grid.index("0302"), grid.label(15)
    (14, '0402')
    """

    rows: int
    columns: int
    layout: str
    first: str
    numbering: str | None
    rows_upward: bool
    columns_leftward: bool
    counting: str
    sheets: Mapping[str, Mapping[str, Any]] | None
    wrap: bool
    places: Mapping[str, str]
    flat_top: bool
    first_line_shifted: int
    labelling: Sheet | Sheets
    dot: str
    _places: Mapping[str, int] = MappingProxyType({})  # by folded name

    def __init__(
        self,
        rows: int,
        columns: int,
        layout: str,
        *,
        first: str = "0000",
        numbering: str | None = None,
        rows_upward: bool = False,
        columns_leftward: bool = False,
        counting: str = "plain",
        sheets: Mapping[str, Mapping[str, Any]] | None = None,
        wrap: bool = False,
        places: Mapping[str, str] | None = None,
    ) -> None:
        rows = whole_number("rows", rows, 1, 10**18)
        columns = whole_number("columns", columns, 1, 10**18)
        scheme = Scheme(layout, numbering, rows_upward, columns_leftward, counting).checked()
        labelling = Sheet(rows, columns, first, scheme) if sheets is None else Sheets(sheets, scheme)
        if (labelling.rows, labelling.columns) != (rows, columns):
            raise ScenarioError(
                f"the sheets cover {labelling.rows:,} x {labelling.columns:,} hexes, not {rows:,} x {columns:,}"
            )
        if rows * columns > MAX_HEXES:
            raise ScenarioError(f"the sheets span {rows:,} x {columns:,} hexes, past the limit of {MAX_HEXES:,}")
        self.initialise(rows=rows, columns=columns, **scheme._asdict(), labelling=labelling)
        self.initialise(first=labelling.label(0, 0), dot=labelling.dot, flat_top=scheme.layout.endswith("q"))
        self.initialise(first_line_shifted=labelling.first_line_shifted)
        self.initialise(sheets=labelling.table if isinstance(labelling, Sheets) else None, wrap=flag("wrap", wrap))
        if wrap and (columns < 3 or (self.flat_top and columns % 2)):
            needed = (
                "an even number of columns, at least 4, on a flat-top map" if self.flat_top else "at least 3 columns"
            )
            raise ScenarioError(f"wrap needs {needed}, and this map has {columns:,}; add or drop a column")
        named = checked_places(places, self.index)
        self.initialise(places=MappingProxyType({name: self.label(hex) for name, hex in named.items()}))
        self.initialise(_places={fold(name): hex for name, hex in named.items()})

    @classmethod
    def from_sheets(
        cls,
        sheets: Mapping[str, Mapping[str, Any]],
        layout: str,
        *,
        numbering: str | None = None,
        rows_upward: bool = False,
        columns_leftward: bool = False,
        counting: str = "plain",
    ) -> Self:
        """The smallest rectangle that holds several sheets, each of which puts its own prefix before its labels.

        `sheets` gives for each prefix the sheet's `first` and `last` labels. A sheet lies to the right of the one
        before it, unless `right` and `down` say how far its top left hex is from the first sheet's.
        """
        scheme = Scheme(layout, numbering, rows_upward, columns_leftward, counting).checked()
        placed = Sheets(sheets, scheme)
        return cls(placed.rows, placed.columns, **scheme._asdict(), sheets=sheets)

    @classmethod
    def of(cls, sheet: Sheet) -> Self:
        return cls(sheet.rows, sheet.columns, first=sheet.label(0, 0), **sheet.scheme._asdict())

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
        row, column = divmod(whole_number("a hex index", index, 0, self.size - 1), self.columns)
        return self.labelling.label(column, row)

    def _labels(self, hexes: NDArray[np.int64]) -> NDArray[np.object_]:
        labels, on_map = np.full(hexes.shape, None, object), hexes >= 0
        rows, columns = np.divmod(hexes[on_map], self.columns)
        labels[on_map] = self.labelling.labels(columns, rows)
        return labels

    @overload
    def index(self, label: str) -> int: ...
    @overload
    def index(self, label: list[Any] | tuple[Any, ...] | NDArray[Any]) -> NDArray[np.int64]: ...
    @overload
    def index(self, label: Any) -> Any: ...
    def index(self, label: Any) -> Any:
        """The flat index of the hex with this label. It may lack its leading zeros, unless it could then be two hexes.

        A place's name serves as a label. A list or array gives an array, with -1 for None or empty text.
        """
        if type(label) is not str and is_many(label):
            return self._indices(cells_of("label", label))
        try:
            column, row = self.labelling.find(label)
        except ScenarioError as error:
            if not (self._places and isinstance(label, str)):
                raise
            if fold(label) in self._places:
                return self._places[fold(label)]
            for name in (name for name in self.places if fold(name).startswith(f"{fold(label)}-")):
                raise ScenarioError(
                    f"{shown(label)} is no hex; in a list, write {name} as {name.replace(' ', '_')}"
                ) from None
            raise ScenarioError(f"{error}, and no place has that name{suggestion(label, self.places)}") from None
        return row * self.columns + column

    @cached
    def place_names(self) -> Mapping[int, str]:
        """By flat index, the name of each hex that has one. If it has several, this is the first."""
        return {self._places[fold(name)]: name for name in reversed([*self.places])}

    def place_label(self, word: str) -> str:
        """The label of the place with this name, or else the word itself."""
        return self.label(self._places[fold(word)]) if fold(word) in self._places else word

    def titled(self, hex: int) -> str:
        """A hex's label, and beside it the name of its place if it has one."""
        return f"{self.label(hex)} ({self.place_names[hex]})" if hex in self.place_names else self.label(hex)

    def _indices(self, cells: NDArray[np.object_]) -> NDArray[np.int64]:
        sheet = self.labelling
        if not isinstance(sheet, Sheet) or not isinstance(sheet.style, Halves) or self.dot or self.counting != "plain":
            return read_labels(cells, self.index, None)
        column, row = sheet.count.place(*equal_halves(cells, sheet.style.digits))
        return read_labels(cells, self.index, self._flat(column, row))

    def _flat(self, column: NDArray[np.int64], row: NDArray[np.int64]) -> NDArray[np.int64]:
        inside = (column >= 0) & (column < self.columns) & (row >= 0) & (row < self.rows)
        return np.where(inside, row * self.columns + column, -1)

    @property
    def _axial_origin(self) -> tuple[int, int]:
        """Oblique numbers that rise to the right and downward are axial coordinates already."""
        is_axial = self.counting == "oblique-down" and not (self.rows_upward or self.columns_leftward)
        return self.labelling.count.origin if is_axial and isinstance(self.labelling, Sheet) else (0, 0)

    def to_axial(self, hexes: Any) -> NDArray[np.int64]:
        """The axial coordinates [..., 2] of flat indices, as (q, r). q rises to the right, and r downward.

        The top left hex is (0, 0), unless the map's own numbers are axial.
        """
        return np.stack(self._axial(hexes)[:: 1 if self.flat_top else -1], axis=-1) + self._axial_origin

    def from_axial(self, coordinates: Any) -> NDArray[np.int64]:
        """The flat indices of axial coordinates [..., 2], or of cube coordinates [..., 3]. A hex off the map is refused."""
        axial = axial_pairs(coordinates)
        line, along = np.moveaxis(axial - self._axial_origin, -1, 0)[:: 1 if self.flat_top else -1]
        along = along + (line + self.first_line_shifted) // 2
        hexes = self._flat(line, along) if self.flat_top else self._flat(along, line)
        if len(outside := axial[hexes < 0]):
            raise ScenarioError(f"the hex at {tuple(outside[0].tolist())} is off the map")
        return hexes

    def neighbours(self, hexes: Any) -> NDArray[np.int64]:
        """Flat indices [..., 6] of the hexes in directions 0 to 5, or -1 past the edge."""
        row, column = self._rows_and_columns(hexes)
        steps = self.shifts[row & 1, column & 1]
        columns = column[..., None] + steps[..., 1]
        return self._flat(columns % self.columns if self.wrap else columns, row[..., None] + steps[..., 0])

    def distance(self, start: Any, end: Any) -> NDArray[np.int64]:
        """Steps between flat indices over open ground. Arrays broadcast."""
        (line_a, along_a), (line_b, along_b) = self._axial(start), self._axial(end)
        try:
            np.broadcast_shapes(line_a.shape, line_b.shape)
        except ValueError:
            raise ScenarioError(f"start {list(line_a.shape)} and end {list(line_b.shape)} differ in shape") from None
        lines, along = line_a - line_b, along_a - along_b
        direct = (abs(lines) + abs(along) + abs(lines + along)) // 2
        for turn in (self.columns, -self.columns) if self.wrap else ():
            across, down = (lines + turn, along - turn // 2) if self.flat_top else (lines, along + turn)
            direct = np.minimum(direct, (abs(across) + abs(down) + abs(across + down)) // 2)
        return direct

    def __hash__(self) -> int:
        return hash((self.rows, self.columns, self.layout, self.first))

    def __repr__(self) -> str:
        arguments = self.arguments() | {"places": self.places and ...}
        given = (f"{name}={value!r}" for name, value in arguments.items() if value and value != "plain")
        return f"Grid({', '.join(given)})"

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
                edge = self.columns - 1 if step[1] > 0 else 0
                if self.wrap and step[1] and (edge % 2 == parity or not self.flat_top):
                    beyond = self.columns - 1 - edge
                    yield direction, (here[0], slice(edge, edge + 1)), (there[0], slice(beyond, beyond + 1))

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
        return self.gathered(hexes * ALL_SIDES)

    def gathered(self, masks: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A 6-bit mask per hex, whose bit d is that of the mask of its neighbour on side d."""
        sides = np.zeros(self.shape, np.uint8)
        if masks.any():
            padded = np.zeros((self.rows + 2, self.columns + 2), np.uint8)
            padded[1:-1, 1:-1] = masks
            if self.wrap:
                padded[1:-1, 0], padded[1:-1, -1] = masks[:, -1], masks[:, 0]
            for down, right, bit in self._side_of_shift:
                sides |= padded[1 + down : 1 + down + self.rows, 1 + right : 1 + right + self.columns] & bit
        return sides

    @cached
    def inner_sides(self) -> NDArray[np.uint8]:
        """A 6-bit mask per hex: the sides that have a neighbour."""
        return read_only(self.facing(np.ones(self.shape, bool)))
