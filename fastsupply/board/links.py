"""Links: one-way steps between any two hexes, such as ferries. Each kind is int64 [n, 2], from the first hex to the second."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.board.names import check_name
from fastsupply.board.steps import Steps, distinct_pairs, listed_pairs
from fastsupply.checks import optional_table
from fastsupply.errors import ScenarioError, located

MAX_LINKS = 200_000  # one-way steps, over all kinds
MAX_KINDS = 1024


def checked_links(grid: Grid, given: Any) -> Mapping[str, Steps]:
    """Each kind's links, from text such as `a/b a>b`, from pairs of labels, or from an array with a row for each step."""
    given, links, count = optional_table("links", given), dict[str, Steps](), 0
    if len(given) > MAX_KINDS:
        raise ScenarioError(f"links: {len(given):,} kinds are past the limit of {MAX_KINDS:,}")
    for name, entry in given.items():
        with located("links"):
            check_name("a name", name)
        with located(f"links.{name}"):
            pairs = listed_pairs(grid, entry, ordered=isinstance(entry, np.ndarray) and entry.dtype.kind in "iu")
            if len(loops := pairs[pairs[:, 0] == pairs[:, 1], 0]):
                raise ScenarioError(f"a link joins two different hexes, and this one has {grid.label(loops[0])} twice")
            links[str(name)] = distinct_pairs(grid, pairs)
            count += len(links[name])
            if count > MAX_LINKS:
                raise ScenarioError(f"the map's links are past the limit of {MAX_LINKS:,} one-way steps")
    return MappingProxyType(links)
