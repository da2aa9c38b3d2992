"""A map's links as the engine's arcs. A pair of hexes is one arc, however many kinds name it."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Map
from fastsupply.engine.program import Arcs, Builder


class LinkKinds:
    def __init__(self, hexmap: Map, build: Builder) -> None:
        self._size = hexmap.grid.size
        self._codes = {name: pairs[:, 0] * self._size + pairs[:, 1] for name, pairs in hexmap.links.items()}
        codes = np.unique(np.concatenate([np.empty(0, np.int64), *self._codes.values()]))
        pairs: NDArray[np.int64] = np.stack(np.divmod(codes, self._size), axis=1)
        are_present = ~hexmap.missing.take(pairs).any(axis=1)
        self._order, self.every = codes[are_present], Arcs.every(build, pairs[are_present])

    def named(self, kind: str) -> Arcs:
        return self.every.keeping_to(np.isin(self._order, self._codes[kind]))

    def name_of(self, start: int, end: int, *, is_reversed: bool = False) -> str:
        """The kinds of the link from one hex to another."""
        code = end * self._size + start if is_reversed else start * self._size + end
        return " and ".join(name for name, codes in self._codes.items() if code in codes)
