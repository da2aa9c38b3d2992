"""Sets of hexes and of hexsides, from any of the forms in which users give them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.multi_sheet import NO_SHEET
from fastsupply.board.sheet import Block
from fastsupply.checks import is_list, whole_number, within
from fastsupply.errors import ScenarioError, shown
from fastsupply.values import read_only

_SEPARATORS = re.compile(r"[\s,;]+")
_JOINERS = re.compile(r"(\.\.|/|>)")


def words(text: str) -> list[str]:
    """Split a list on spaces, commas and semicolons, keeping `a .. b`, `a / b` and `a > b` whole."""
    joined = "".join(part.strip() for part in _JOINERS.split(text))
    return [word for word in _SEPARATORS.split(joined) if word]


def all_words(given: Any, forms: str) -> Iterator[str]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    for item in given if is_list(given) and not isinstance(given, Mapping) else [given]:
        if not isinstance(item, str):
            ambiguous = ", which could be a label or an index" if isinstance(item, int | np.integer) else ""
            raise ScenarioError(f"found {shown(item)}{ambiguous}; give {forms}")
        yield from words(item)


def _corners(grid: Grid, word: str) -> list[str]:
    """A numbering may end its labels with a dot, which is then no part of the `..` after it."""
    ends_with_dot = (grid.numbering or "").endswith(".") and not word.startswith(NO_SHEET)
    return re.split(r"(?<=\.)\.\." if ends_with_dot else r"\.\.", word, maxsplit=1)


def blocks_of(grid: Grid, word: str) -> list[Block]:
    """The rows and columns of one label, or of a rectangle such as `0101..0304`."""
    corners = _corners(grid, word)
    if grid.places and len(corners) == 1:
        corners = [grid.label(grid.index(word))]
    return grid.labelling.rectangle([*map(grid.place_label, corners)] if grid.places else corners)


def hex_mask(grid: Grid, given: Any) -> NDArray[np.bool_]:
    """A read-only bool [rows, columns] from labels, a 1-D array of flat indices, or a 2-D bool mask."""
    forms = f"labels as text, a 1-D integer numpy array of flat indices, or a bool mask of shape {grid.shape}"
    mask = np.zeros(grid.shape, bool)
    given = np.asarray(given) if getattr(given, "ndim", 0) == 2 else given  # a pandas DataFrame may be a mask
    if isinstance(given, np.ndarray) and given.dtype.kind not in "UOT":
        if given.dtype == bool and given.shape == grid.shape:
            np.not_equal(given.view(np.uint8), 0, out=mask)
        elif given.ndim == 1 and (given.dtype.kind in "iu" or not given.size):
            within("hexes", given, 0, grid.size - 1)
            mask.reshape(-1)[given.astype(np.int64)] = True
        else:
            raise ScenarioError(f"found an array of {given.dtype} with shape {given.shape}; give {forms}")
        return read_only(mask)
    for word in dict.fromkeys(all_words(given, forms)):
        for block in blocks_of(grid, word):
            mask[block] = True
    return read_only(mask)


def one_hex(grid: Grid, hex: Any) -> int:
    """A flat index from a label or a flat index."""
    return grid.index(hex) if isinstance(hex, str) else whole_number("a hex", hex, 0, grid.size - 1)


def one_step(grid: Grid, given: Any) -> tuple[int, int]:
    """Two neighbours, from a pair of labels or flat indices, or from text such as 1537/1637."""
    pair = [label.strip() for label in given.split("/")] if isinstance(given, str) else given
    if not (isinstance(pair, list | tuple) or getattr(pair, "ndim", 0) == 1) or len(pair) != 2:
        raise ScenarioError(f"{shown(given)} is not a hexside: give a pair of hexes, or text such as 1537/1637")
    first, second = (one_hex(grid, hex) for hex in pair)
    directions(grid, np.array([[first, second]]))
    return first, second


def directions(grid: Grid, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    """The direction from the first hex of each pair to the second."""
    matches = grid.neighbours(pairs[:, 0]) == pairs[:, 1:]
    if len(apart := pairs[~matches.any(axis=1)]):
        raise ScenarioError(f"{grid.label(apart[0, 0])} and {grid.label(apart[0, 1])} are not neighbours")
    return matches.argmax(axis=1)


def pairs_at(grid: Grid, places: NDArray[np.intp]) -> NDArray[np.int64]:
    """For flat indices into [rows, columns, 6], each hex and the one beyond that side, or -1 past the map's edge."""
    hexes, sides = np.divmod(places, 6)
    return np.stack([hexes, grid.neighbours(hexes)[np.arange(len(hexes)), sides]], axis=1)


def opposite_places(grid: Grid) -> NDArray[np.int64]:
    """For each flat index into [rows, columns, 6], the same hexside from its other hex, or itself at the map's edge."""
    around = grid.neighbours(np.arange(grid.size))
    own = np.arange(around.size).reshape(around.shape)
    return np.where(around < 0, own, 6 * around + (np.arange(6) + 3) % 6).ravel()


def refuse_one_way(grid: Grid, masks: NDArray[np.bool_], opposite: NDArray[np.int64]) -> None:
    """`masks` is [rows, columns, 6], or a stack of those. A caller that checks often keeps its `opposite_places`."""
    masks = masks.reshape(-1, len(opposite))
    worlds, places = np.divmod(np.flatnonzero(masks), len(opposite))
    if len(lone := places[~masks[worlds, opposite[places]]]):
        hexside = "/".join(grid.label(int(each) // 6) for each in (lone[0], opposite[lone[0]]))
        raise ScenarioError(f"{hexside} is marked on one side only, and this must be a whole hexside")
