"""Sets of steps, which unlike hexsides have a direction: int64 [n, 2] flat indices, from the first hex to the second."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import all_words, directions, opposite_places, refuse_one_way
from fastsupply.board.masks import as_sides
from fastsupply.checks import integer_array, within
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.values import read_only

Steps = NDArray[np.int64]
_ARRAYS = "an integer numpy array [n, 2], or a bool array [rows, columns, 6]"


def distinct_pairs(grid: Grid, pairs: Steps) -> Steps:
    """Sorted, read-only, and with no pair twice."""
    return read_only(np.stack(np.divmod(np.unique(pairs[:, 0] * grid.size + pairs[:, 1]), grid.size), axis=1))


def _checked(grid: Grid, steps: Any) -> Steps:
    steps = np.asarray(steps, np.int64).reshape(-1, 2)
    directions(grid, steps)
    return distinct_pairs(grid, steps)


def _is_array(given: Any) -> bool:
    return getattr(given, "ndim", 0) > 0 and np.asarray(given).dtype.kind not in "UOT"


def _is_list(given: Any) -> bool:
    is_iterable = isinstance(given, Iterable) and getattr(given, "ndim", 1) > 0
    return is_iterable and not isinstance(given, str | bytes | Mapping)


def _is_mask(given: Any) -> bool:
    return _is_array(given) and np.asarray(given).dtype == bool and np.size(given) > 0


def ends_of(word: str, one_way: bool, wanted: str = "a hexside: write two neighbours") -> list[str]:
    """The two labels of `a/b` or, if `one_way` allows it, of `a>b`."""
    if ">" in word and not one_way:
        raise ScenarioError(f"{shown(word)} is one-way, and this must be a whole hexside, as in 1537/1637")
    if len(ends := word.replace(">", "/").split("/")) != 2:
        other_form = ", or 1537>1637 for one way" if one_way else ""
        raise ScenarioError(f"{shown(word)} is not {wanted}, as in 1537/1637{other_form}")
    return ends


def step_pairs(grid: Grid, given: Any, *, ordered: bool = False, one_way: bool = True) -> Steps:
    """From hexsides as text, in which `a/b` is both steps and `a>b` is one; from pairs; or from a mask.

    A row of an integer array [n, 2] is both steps, unless `ordered`. A bool array [rows, columns, 6] marks the steps
    that enter each hex by each side. Without `one_way`, text may name only whole hexsides.
    """
    if not _is_mask(given):
        return _checked(grid, listed_pairs(grid, given, ordered=ordered, one_way=one_way, are_hexsides=True))
    if (mask := np.asarray(given)).shape != (*grid.shape, 6):
        raise ScenarioError(f"a mask of hexsides must have the shape {[*grid.shape, 6]}, not {list(mask.shape)}")
    return steps_of_mask(grid, as_sides(mask))


def listed_pairs(grid: Grid, given: Any, *, ordered: bool, one_way: bool = True, are_hexsides: bool = False) -> Steps:
    """Pairs of any hexes, from text or an integer array as in `step_pairs`."""
    what = "hexsides" if are_hexsides else "links"
    if _is_array(given):
        pairs = integer_array(what, given if np.size(given) else np.empty((0, 2), np.int64), (None, 2))
        within(what, pairs, 0, grid.size - 1)
        return (pairs if ordered else np.concatenate([pairs, pairs[:, ::-1]])).astype(np.int64)
    wanted = (
        "a hexside: write two neighbours" if are_hexsides else "a link: write two hexes, with _ for a space in a name"
    )
    steps, examples = [], "'1537/1637' or '1537>1637'" if one_way else "'1537/1637'"
    for entry in given if _is_list(given) else [given]:
        found = list(all_words(entry, f"text such as {examples}, {_ARRAYS}"))
        if _is_list(entry) and len(found) == 2 and not {"/", ">"} & set("".join(found)):
            found = [(">" if ordered else "/").join(found)]
        for word in found:
            pair = [grid.index(label) for label in ends_of(word, one_way, wanted)]
            steps += [pair] if ">" in word else [pair, pair[::-1]]
    return np.array(steps, np.int64).reshape(-1, 2)


def hexside_pairs(grid: Grid, given: Any) -> Steps:
    """Whole hexsides, each once and with its lower index first, from any form that `step_pairs` takes."""
    if isinstance(given, np.ndarray) and given.dtype == bool and given.shape == (*grid.shape, 6):
        refuse_one_way(grid, given, opposite_places(grid))
    steps = step_pairs(grid, given, one_way=False)
    return read_only(steps[steps[:, 0] < steps[:, 1]])


def _chain_steps(grid: Grid, chain: list[str]) -> list[tuple[int, int]]:
    if rectangles := [word for word in chain if ".." in word]:
        raise ScenarioError(f"{shown(rectangles[0])} is a rectangle; a route lists each of its hexes in order")
    if len(chain) == 1 and ">" not in chain[0]:
        raise ScenarioError(f"{shown(chain[0])} is one hex; a route joins at least two")
    runs = [[grid.index(label) for label in word.split(">")] for word in chain]
    steps = [step for run in runs for step in pairwise(run)]
    for before, after in pairwise(runs):
        steps += [(before[-1], after[0]), (after[0], before[-1])]
    directions(grid, np.array(steps, np.int64).reshape(-1, 2))
    return steps


def route_steps(grid: Grid, given: Any) -> Steps:
    """From chains of labels, in which `>` in place of a space makes a step one-way, or from an array."""
    if _is_array(given):
        return step_pairs(grid, given)
    entries = list(given) if _is_list(given) else [given]
    chains = [list(all_words(entry, f"chains of labels such as '0103 0203 0303', {_ARRAYS}")) for entry in entries]
    # A flat list of single labels can only mean one chain.
    if all(len(chain) == 1 and ">" not in chain[0] for chain in chains) and not any(map(_is_list, entries)):
        chains = [[chain[0] for chain in chains]]
    steps = []
    for number, chain in enumerate(chains, 1):
        with located(f"chain {number}"):
            steps += _chain_steps(grid, chain)
    return _checked(grid, steps)


def mask_of_steps(grid: Grid, steps: Steps) -> NDArray[np.uint8]:
    """[rows, columns], in which bit d marks the step that enters the hex by its side d."""
    mask = np.zeros(grid.size, np.uint8)
    np.bitwise_or.at(mask, steps[:, 1], (1 << directions(grid, steps[:, ::-1])).astype(np.uint8))
    return mask.reshape(grid.shape)


def side_mask(grid: Grid, pairs: Steps) -> NDArray[np.uint8]:
    """The same, with each pair's hexside marked from both of its hexes."""
    return mask_of_steps(grid, np.concatenate([pairs, pairs[:, ::-1]]))


def step_flags(grid: Grid, steps: Steps) -> NDArray[np.bool_]:
    """The mask of `mask_of_steps`, as bool [rows, columns, 6]."""
    bits = np.unpackbits(mask_of_steps(grid, steps)[..., None], axis=-1, count=6, bitorder="little")
    return read_only(bits.view(np.bool_))


def steps_of_mask(grid: Grid, mask: NDArray[np.uint8]) -> Steps:
    """The reverse of `mask_of_steps`. Marks on the map's outer edge are dropped."""
    hexes = np.flatnonzero(mask)
    around = grid.neighbours(hexes)
    marked = np.unpackbits(mask.reshape(-1)[hexes, None], axis=1, count=6, bitorder="little")
    at, side = np.nonzero(marked & (around >= 0))
    steps = np.stack([around[at, side], hexes[at]], axis=1)
    return read_only(steps[np.argsort(steps[:, 0], kind="stable")])


def two_way(grid: Grid, steps: Steps) -> NDArray[np.bool_]:
    """For each step, whether its reverse is among the steps too."""
    return np.isin(steps[:, 0] * grid.size + steps[:, 1], steps[:, 1] * grid.size + steps[:, 0])
