"""The rivals. Each is given the same step masks as the solver, and prepares once what does not move."""

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fastsupply.eastfront.legs import SideRules

SIDE_BITS = 1 << np.arange(6, dtype=np.uint8)


class Baseline:
    def __init__(self, scenario, side):
        self.chain = chain = SideRules(scenario, side).chain()
        self.size = chain.grid.size
        self.neighbours = chain.grid.neighbours(np.arange(self.size)).astype(np.int32)
        self.passable = chain.passable.ravel()
        self.sources = np.flatnonzero(chain.sources)
        self.zone = self.targets(chain.zoc)

    def targets(self, steps):
        """[hexes, 6]: the hex that a step in each direction enters, or -1."""
        entered = steps.ravel()[self.neighbours] & np.roll(SIDE_BITS, 3) != 0
        return np.where(entered & (self.neighbours >= 0), self.neighbours, -1)

    def edges(self, leg):
        targets = self.targets(leg.steps)
        origins, directions = np.nonzero(targets >= 0)
        return origins.astype(np.int32), targets[origins, directions]

    def open_hexes(self, hexes):
        chain, on_map = self.chain, hexes >= 0
        enemy = ~chain.friendly & on_map
        closed = np.zeros(self.size + 1, bool)
        closed[self.zone[hexes[enemy & chain.controls]]] = True
        closed[hexes[chain.friendly & chain.covers & on_map]] = False
        closed[hexes[enemy]] = True
        return self.passable & ~closed[:-1]

    def supplied(self, hexes):
        is_open = self.open_hexes(hexes)
        starts = self.sources[is_open[self.sources]]
        for number in range(len(self.chain.nets)):
            starts = np.flatnonzero(self.reach(number, starts, is_open))
        reached = np.zeros(self.size, bool)
        for number in range(len(self.chain.nets), len(self.legs)):
            reached |= self.reach(number, starts, is_open)
        return reached[hexes] & self.chain.friendly & (hexes >= 0)

    @property
    def legs(self):
        return self.chain.nets + self.chain.dense


class ScipyBaseline(Baseline):
    """CSR graphs built once; for each position, rewrite the weights and run Dijkstra once a leg."""

    def __init__(self, scenario, side):
        super().__init__(scenario, side)
        edges = map(self.edges, self.legs)
        self.graphs = [csr_array((np.ones(len(pair[0])), pair), shape=(self.size, self.size)) for pair in edges]

    def reach(self, number, starts, is_open):
        if not len(starts):
            return np.zeros(self.size, bool)
        graph, limit = self.graphs[number], self.legs[number].limit
        np.take(np.where(is_open, 1.0, np.inf), graph.indices, out=graph.data, mode="clip")
        return np.isfinite(dijkstra(graph, indices=starts, min_only=True, limit=self.size if limit is None else limit))


@numba.njit(cache=True)
def _queue_search(targets, is_open, starts, limit, queue):
    reached = np.zeros(len(is_open), np.bool_)
    for index, hex in enumerate(starts):
        reached[hex] = True
        queue[index] = hex
    head, tail = 0, len(starts)
    for _ in range(limit):
        level_end = tail
        if head == level_end:
            break
        while head < level_end:
            hex = queue[head]
            head += 1
            for direction in range(6):
                other = targets[hex, direction]
                if other >= 0 and is_open[other] and not reached[other]:
                    reached[other] = True
                    queue[tail] = other
                    tail += 1
    return reached


@numba.njit(cache=True)
def _open_hexes(passable, zone, hexes, friendly, covers, controls):
    is_open = passable.copy()
    for unit, hex in enumerate(hexes):
        if hex >= 0 and not friendly[unit] and controls[unit]:
            for other in zone[hex]:
                if other >= 0:
                    is_open[other] = False
    for unit, hex in enumerate(hexes):
        if hex >= 0 and friendly[unit] and covers[unit]:
            is_open[hex] = passable[hex]
    for unit, hex in enumerate(hexes):
        if hex >= 0 and not friendly[unit]:
            is_open[hex] = False
    return is_open


class QueueBaseline(Baseline):
    """A plain compiled breadth-first search over a neighbour table."""

    def __init__(self, scenario, side):
        super().__init__(scenario, side)
        self.tables = [self.targets(leg.steps) for leg in self.legs]
        self.queue = np.empty(self.size, np.int32)

    def open_hexes(self, hexes):
        chain = self.chain
        return _open_hexes(self.passable, self.zone, hexes, chain.friendly, chain.covers, chain.controls)

    def reach(self, number, starts, is_open):
        limit = self.legs[number].limit
        return _queue_search(self.tables[number], is_open, starts, self.size if limit is None else limit, self.queue)
