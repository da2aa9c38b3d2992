"""Supply as one would compute it with scipy. Every speed-up that the project quotes is against this."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fastsupply.engine.chain import Chain, Leg, Sides

Flags = NDArray[np.bool_]
_OPPOSITE_SIDE = np.roll(1 << np.arange(6, dtype=np.uint8), 3)


class Baseline(ABC):
    """Follows a chain with one general graph search a leg, preparing once all that does not move."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.size, self.legs = chain, chain.grid.size, chain.nets + chain.dense
        self.neighbours = chain.grid.neighbours(np.arange(self.size)).astype(np.int32)
        self.passable, self.sources = chain.passable.ravel(), np.flatnonzero(chain.sources)
        self.zone = self.targets(chain.zoc)

    @abstractmethod
    def reach(self, number: int, starts: np.ndarray, is_open: Flags) -> Flags:
        """The hexes that leg `number` reaches, its starts included."""

    def targets(self, steps: Sides) -> np.ndarray:
        """[hexes, 6]: the hex that a step in each direction enters, or -1."""
        entered = steps.ravel()[self.neighbours] & _OPPOSITE_SIDE != 0
        return np.where(entered & (self.neighbours >= 0), self.neighbours, -1)

    def edges(self, leg: Leg) -> tuple[np.ndarray, np.ndarray]:
        targets = self.targets(leg.steps)
        origins, directions = np.nonzero(targets >= 0)
        return origins.astype(np.int32), targets[origins, directions]

    def open_hexes(self, hexes: np.ndarray) -> Flags:
        chain, on_map = self.chain, hexes >= 0
        enemy = ~chain.friendly & on_map
        closed = np.zeros(self.size + 1, bool)
        closed[self.zone[hexes[enemy & chain.controls]]] = True
        closed[hexes[chain.friendly & chain.covers & on_map]] = False
        closed[hexes[enemy]] = True
        return self.passable & ~closed[:-1]

    def supplied(self, hexes: np.ndarray) -> Flags:
        is_open = self.open_hexes(hexes)
        starts = self.sources[is_open[self.sources]]
        for number in range(len(self.chain.nets)):
            starts = np.flatnonzero(self.reach(number, starts, is_open))
        reached = np.zeros(self.size, bool)
        for number in range(len(self.chain.nets), len(self.legs)):
            reached |= self.reach(number, starts, is_open)
        return reached[hexes] & self.chain.friendly & (hexes >= 0)


class ScipyBaseline(Baseline):
    """CSR graphs built once; for each position, rewrite the weights and run Dijkstra once a leg."""

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain)
        edges = map(self.edges, self.legs)
        self.graphs = [csr_array((np.ones(len(pair[0])), pair), shape=(self.size, self.size)) for pair in edges]

    def reach(self, number: int, starts: np.ndarray, is_open: Flags) -> Flags:
        if not len(starts):
            return np.zeros(self.size, bool)
        graph, limit = self.graphs[number], self.legs[number].limit
        np.take(np.where(is_open, 1.0, np.inf), graph.indices, out=graph.data, mode="clip")
        limit = self.size if limit is None else limit
        return np.isfinite(dijkstra(graph, indices=starts, min_only=True, limit=limit))
