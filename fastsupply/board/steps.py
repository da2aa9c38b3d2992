"""Sets of steps, which unlike hexsides have a direction: int64 [n, 2] flat indices, from the first hex to the second."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import all_words, directions, index_pairs
from fastsupply.board.masks import as_sides
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.values import read_only

Steps = NDArray[np.int64]
_ARRAYS = "an integer numpy array [n, 2], or a bool array [rows, columns, 6]"


def _checked(grid: Grid, steps: Any) -> Steps:
    """Sorted, read-only, and with no step twice."""
    steps = np.asarray(steps, np.int64).reshape(-1, 2)
    directions(grid, steps)
    return read_only(np.stack(np.divmod(np.unique(steps[:, 0] * grid.size + steps[:, 1]), grid.size), axis=1))


def _is_array(given: Any) -> bool:
    return getattr(given, "ndim", 0) > 0 and np.asarray(given).dtype.kind not in "UOT"


def _is_list(given: Any) -> bool:
    return (
        isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) and getattr(given, "ndim", 1) > 0
    )


def _from_array(grid: Grid, array: NDArray[Any], ordered: bool) -> Steps:
    if array.dtype == bool and array.shape == (*grid.shape, 6):
        return steps_of_mask(grid, as_sides(array))
    pairs = index_pairs(grid, array)
    return _checked(grid, pairs if ordered else np.concatenate([pairs, pairs[:, ::-1]]))


def step_pairs(grid: Grid, given: Any, *, ordered: bool = False) -> Steps:
    """From hexsides as text, in which `a/b` is both steps and `a>b` is one; from pairs; or from a mask.

    A row of an integer array [n, 2] is both steps, unless `ordered`. A bool array [rows, columns, 6] marks the steps
    that enter each hex by each side.
    """
    if _is_array(given):
        return _from_array(grid, np.asarray(given), ordered)
    steps, forms = [], f"text such as '1537/1637' or '1537>1637', {_ARRAYS}"
    for entry in given if _is_list(given) else [given]:
        found = list(all_words(entry, forms))
        if _is_list(entry) and len(found) == 2 and not {"/", ">"} & set("".join(found)):
            found = [(">" if ordered else "/").join(found)]
        for word in found:
            if word.count("/") + word.count(">") != 1:
                advice = "write two neighbours, as in 1537/1637, or 1537>1637 for one way"
                raise ScenarioError(f"{shown(word)} is not a hexside: {advice}")
            pair = [grid.index(label) for label in word.replace(">", "/").split("/")]
            steps += [pair] if ">" in word else [pair, pair[::-1]]
    return _checked(grid, steps)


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
        return _from_array(grid, np.asarray(given), ordered=False)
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
