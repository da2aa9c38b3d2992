"""Single paths through a solved position."""

import numpy as np

from fastsupply.engine.chain import Hexes, Leg
from fastsupply.engine.supply import Supply
from fastsupply.kernels import walks


def shortest_path(supply: Supply, leg: Leg, starts: Hexes, end: int) -> list[int]:
    """The hexes from one of `starts` to `end` along one leg, or none if the leg cannot do it."""
    layout, size = supply._solver._layout, starts.size
    came, path = np.zeros(size, np.uint8), np.empty(size, np.int32)
    limit = size if leg.limit is None else leg.limit
    count = walks.walk_back(layout.lattice, leg.steps, supply._open(), starts, end, limit, came, path)
    return path[:count].tolist()


def trace(supply: Supply, hex: int) -> list[tuple[str, list[int]]]:
    """The legs that carry supply from a source to `hex`, which is in supply, with the last leg at its shortest.

    Each starts on the hex where the one before ended. Empty legs are left out.
    """
    chain = supply._solver._chain
    stages = [*((leg,) for leg in chain.nets), chain.dense]
    legs = []
    for choices, earlier in reversed(list(zip(stages, chain.layer_names, strict=False))):
        paths = (shortest_path(supply, leg, supply._layer(earlier), hex) for leg in choices)
        path = min(filter(None, paths), key=len)
        if len(path) > 1:
            legs.append((choices[0].name, path))
        hex = path[0]
    return legs[::-1]
