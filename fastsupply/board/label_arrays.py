"""Labels and flat indices, many at a time. Off the map is -1 as an index, and None as a label."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import as_array, int_if_whole, whole_number, within
from fastsupply.errors import ScenarioError, shown

_UNREAD = -2


def is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def cells_of(what: str, values: Any) -> NDArray[np.object_]:
    """The entries as they were given, with None for pandas' blanks and masked ones. Numpy would make 1 and "a" both text."""
    cells = as_array(what, values, object).copy()
    if hasattr(values, "isna"):
        cells[np.asarray(values.isna())] = None
    elif hasattr(values, "recordmask"):
        cells[np.ma.getmaskarray(values)] = None
    return cells


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float | np.floating) and bool(np.isnan(cell)))


def index_or_blank(what: str, cell: Any, last: int) -> int:
    return -1 if is_blank(cell) else whole_number(what, int_if_whole(cell), -1, last)


def each_hex(
    what: str, cells: NDArray[np.object_], read: Callable[[Any], int], hexes: NDArray[np.int64] | None = None
) -> NDArray[np.int64]:
    """Every cell as a flat index, but for those already read into `hexes`. An error names the first that is bad."""
    hexes = np.full(cells.size, _UNREAD, np.int64) if hexes is None else hexes
    unread, found = np.flatnonzero(hexes == _UNREAD), []
    try:
        for cell in cells.ravel()[unread].tolist():
            found.append(read(cell))
    except ScenarioError as error:
        place = ", ".join(map(str, np.unravel_index(unread[len(found)], cells.shape)))
        raise ScenarioError(f"{what}[{place}]: {error}") from None
    hexes[unread] = found
    return hexes.reshape(cells.shape)


def checked_indices(values: Any, last: int) -> NDArray[np.int64]:
    if not (type(values) is np.ndarray and values.dtype.kind in "iu"):
        cells = cells_of("index", values)
        # Anything but plain integers goes one by one, so that True is not read as 1.
        if set(map(type, cells.flat)) != {int} or (values := as_array("index", cells.tolist())).dtype.kind != "i":
            return each_hex("index", cells, lambda cell: index_or_blank("a hex index", cell, last))
    within("index", values, -1, last)
    return values.astype(np.int64)


def written(numbers: NDArray[np.int64], write: Callable[[int], str]) -> NDArray[np.object_]:
    """Each number as text. One that repeats is written only once."""
    distinct, where = np.unique(numbers, return_inverse=True)
    return np.array([*map(write, distinct.tolist())], object)[where]


def equal_halves(cells: NDArray[np.object_], digits: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The printed column and row of each cell that is text of just twice so many digits, and far off any map for any other."""
    width = 2 * digits
    texts = [cell if isinstance(cell, str) and len(cell) == width else "" for cell in cells.ravel().tolist()]
    figures = np.array(texts, f"U{width}").view(np.uint32).reshape(-1, width) - np.uint32(ord("0"))
    halves = figures.reshape(-1, 2, digits) @ 10 ** np.arange(digits, dtype=np.int64)[::-1]
    halves[(figures > 9).any(axis=1)] = -(10**10)
    return halves[:, 0], halves[:, 1]


def read_labels(
    cells: NDArray[np.object_], index: Callable[[str], int], found: NDArray[np.int64] | None
) -> NDArray[np.int64]:
    """Where `found` has no flat index, `index` reads the label. One that repeats is read only once."""
    known: dict[str, int] = {}

    def read(cell: Any) -> int:
        if isinstance(cell, str):
            if (hex := known.get(cell)) is None:
                hex = known[cell] = index(cell) if cell.strip() else -1
            return hex
        if is_blank(cell):
            return -1
        raise ScenarioError(f"{shown(cell)} is not a hex label; give each label as text, in a rectangular array")

    return each_hex("label", cells, read, None if found is None else np.where(found < 0, _UNREAD, found))
