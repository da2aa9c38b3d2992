"""Single paths through a solved position."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Chain, Hexes, Leg
from fastsupply.engine.packing import Forest
from fastsupply.engine.supply import Supply
from fastsupply.kernels import walks


def shortest_path(supply: Supply, leg: Leg, starts: Hexes, end: int) -> list[int]:
    """The hexes from one of `starts` to `end` along one leg, or none if the leg cannot do it."""
    layout, size = supply._solver._layout, starts.size
    came, path = np.zeros(size, np.uint8), np.empty(size, np.int32)
    limit = size if leg.limit is None else leg.limit
    count = walks.walk_back(layout.lattice, leg.steps, supply._open(), starts, end, limit, came, path)
    return path[:count].tolist()


def _stages_backwards(chain: Chain) -> list[tuple[tuple[Leg, ...], str]]:
    """From the unit to the source: the legs to choose from at each stage, and the layer that they start on."""
    stages = [*((leg,) for leg in chain.nets), chain.dense]
    return list(zip(stages, chain.layer_names, strict=False))[::-1]


def trace(supply: Supply, hex: int) -> list[tuple[str, list[int]]]:
    """The legs that carry supply from a source to `hex`, which is in supply, with the last leg at its shortest.

    Each starts on the hex where the one before ended. Empty legs are left out.
    """
    legs = []
    for choices, earlier in _stages_backwards(supply._solver._chain):
        paths = (shortest_path(supply, leg, supply._layer(earlier), hex) for leg in choices)
        path = min(filter(None, paths), key=len)
        if len(path) > 1:
            legs.append((choices[0].name, path))
        hex = path[0]
    return legs[::-1]


def lifelines(supply: Supply, ends: NDArray[np.int64]) -> Hexes:
    """The hexes of one legal path to each of `ends`, which are in supply."""
    chain, layout = supply._solver._chain, supply._solver._layout
    vital = np.zeros(chain.grid.size, bool)
    for choices, earlier in _stages_backwards(chain):
        starts = supply._layer(earlier).ravel()
        onward = [ends[starts[ends]]]
        ends = ends[~starts[ends]]
        for leg in choices:
            forest = Forest(layout, leg.steps * supply._open(), leg.limit, np.flatnonzero(starts))
            found = forest.found_at[ends] - 1
            used = np.zeros(len(forest.hexes), bool)
            used[found[found >= 0]] = True
            walks.mark_ancestors(forest.parents, used)
            vital[forest.hexes[used]] = True
            onward.append(forest.hexes[used & (forest.levels == 0)])
            ends = ends[found < 0]
        ends = np.concatenate(onward)
    vital[ends] = True
    return vital.reshape(chain.grid.shape)
