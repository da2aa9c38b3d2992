"""Supply as one would compute it with scipy. Every speed-up that the project quotes is against this."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fastsupply.board.masks import Sides
from fastsupply.engine.program import Area, Program
from fastsupply.engine.program.areas import Across, And, AnyOf, Holding, Near, Node, Not, Or, Ringed, Stacked, in_order
from fastsupply.engine.program.legs import Spread
from fastsupply.engine.program.rolls import Roll

Flags = NDArray[np.bool_]
_OPPOSITE_SIDE = np.roll(1 << np.arange(6, dtype=np.uint8), 3)


def _results(program: Program) -> list[Node]:
    return [program.reach, *(area for area, _ in program.reads)]


def has_baseline(program: Program) -> bool:
    """Whether one graph search a leg is enough. It cannot follow links, circles, riders, steps that change or patterns."""
    nodes = in_order(_results(program))
    ways = [node.way for node in nodes if isinstance(node, Spread)]
    if any(way.jumps or not all(steps.is_fixed for _, steps in way.prices) for way in ways):
        return False
    return program.carrier is None and not any(
        node.circle or isinstance(node, Across | Ringed | Roll | Stacked) for node in nodes
    )


class Baseline(ABC):
    """Follows a program with numpy, and a general graph search for each leg.

    Everything that does not move is prepared once.
    """

    def __init__(self, program: Program) -> None:
        self.program, grid, self.nodes = program, program.builder.grid, in_order(_results(program))
        self.size, self.neighbours = grid.size, grid.neighbours(np.arange(grid.size)).astype(np.int32)
        self.legs = [node for node in self.nodes if isinstance(node, Spread)]
        self._zones = {node: self.targets(node.steps) for node in self.nodes if isinstance(node, Near)}
        self._fixed = {
            node: node.mask.ravel() for node in self.nodes if isinstance(node, Area) and node.mask is not None
        }

    @abstractmethod
    def reach(self, leg: Spread, values: dict[Node, Flags]) -> Flags:
        """The hexes that a leg reaches, its starts included."""

    def targets(self, steps: Sides) -> np.ndarray:
        """The hex that a step in each direction enters, or -1, as [hexes, 6]."""
        entered = steps.ravel()[self.neighbours] & _OPPOSITE_SIDE != 0
        return np.where(entered & (self.neighbours >= 0), self.neighbours, -1)

    def edges(self, steps: Sides) -> tuple[np.ndarray, np.ndarray]:
        targets = self.targets(steps)
        origins, directions = np.nonzero(targets >= 0)
        return origins.astype(np.int32), targets[origins, directions]

    def _marked(self, hexes: np.ndarray) -> Flags:
        marked = np.zeros(self.size + 1, bool)
        marked[hexes] = True
        return marked[:-1]

    def _value(self, node: Node, hexes: np.ndarray, values: dict[Node, Flags]) -> Flags:
        inputs, present = [values[each] for each in node.inputs], self.program.builder.everywhere.fixed.ravel()
        if isinstance(node, Spread):
            return self.reach(node, values)
        if isinstance(node, Holding):
            return self._marked(hexes[node.units[:-2]]) & present
        if isinstance(node, Near):
            entered = self._marked(self._zones[node][np.flatnonzero(inputs[0])])
            return entered | inputs[0] if node.itself else entered
        if isinstance(node, And | Or):
            return inputs[0] & inputs[1] if isinstance(node, And) else inputs[0] | inputs[1]
        assert isinstance(node, Not | AnyOf)
        return present & (~inputs[0] if isinstance(node, Not) else inputs[0].any())

    def values(self, hexes: np.ndarray) -> dict[Node, Flags]:
        values: dict[Any, Flags] = dict(self._fixed)
        for node in self.nodes:
            if node not in values:
                values[node] = self._value(node, hexes, values)
        return values

    def supplied(self, hexes: np.ndarray) -> Flags:
        values = self.values(hexes)
        supplied = values[self.program.reach][hexes]
        for area, units in self.program.reads:
            supplied[units] = values[area][hexes[units]]
        return supplied & self.program.friendly & (hexes >= 0)


class ScipyBaseline(Baseline):
    """Builds CSR graphs once. For each position, it rewrites their weights and runs Dijkstra for each leg.

    Relays start from one extra node, whose edges are their head starts.
    """

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._graphs = {leg: self._graph(leg) for leg in self.legs}

    def _graph(self, leg: Spread) -> tuple[Any, np.ndarray | None, np.ndarray]:
        parts = [(price, *self.edges(steps.mask)) for price, steps in leg.way.prices]
        nodes = self.size + (leg.starts[-1][0] > 0)
        if nodes > self.size:
            parts.append((1, np.full(self.size, self.size), np.arange(self.size)))
        prices = np.concatenate([np.full(len(origins), price, float) for price, origins, _ in parts])
        ends = tuple(np.concatenate([part[end] for part in parts]).astype(np.int32) for end in (1, 2))
        graph = csr_array((prices, ends), shape=(nodes, nodes))
        return graph, None if (prices == 1).all() else graph.data.copy(), np.arange(nodes).repeat(np.diff(graph.indptr))

    def reach(self, leg: Spread, values: dict[Node, Flags]) -> Flags:
        (graph, prices, origins), starts = self._graphs[leg], np.flatnonzero(values[leg.starts[0][1]])
        if not len(starts) and len(leg.starts) == 1:
            return np.zeros(self.size, bool)
        np.take(
            np.where(values[leg.way.enter], 1.0 if prices is None else 0.0, np.inf),
            graph.indices,
            out=graph.data,
            mode="clip",
        )
        if prices is not None:
            graph.data += prices
        if not leg.way.leave.is_all:
            graph.data += np.where(values[leg.way.leave], 0.0, np.inf).take(origins, mode="clip")
        if graph.shape[0] > self.size:
            heads, starts = graph.data[-self.size :], np.array([self.size])
            heads[:] = np.inf
            for head, area in reversed(leg.starts):
                heads[values[area]] = head
        limit = 2**62 if leg.limit is None else leg.limit
        return np.isfinite(dijkstra(graph, indices=starts, min_only=True, limit=limit)[: self.size])
