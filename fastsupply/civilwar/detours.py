"""The ways from the departments that meet the fewest obstacles, over links that work and links that might."""

from enum import IntEnum, auto
from itertools import groupby
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Hexside, Terrain
from fastsupply.board.masks import Sides
from fastsupply.civilwar.obstacles import Obstacles, Way
from fastsupply.civilwar.rules import UNION
from fastsupply.civilwar.seas import Seas

_LENGTH = 1e-7  # added to each link's obstacles, so that the shorter way wins a tie


class Layer(IntEnum):
    """A node is a layer and a number in it. A mode has its own layer so that a hex may be open and its rail not."""

    START = 0
    HEX = auto()
    RAIL = auto()
    COAST = auto()
    RIVER = auto()
    CORNER = auto()
    SEA = auto()


class Means(IntEnum):
    """What a way may use."""

    ANYTHING = auto()
    NO_RAIL = auto()
    NO_NEW_WATER = auto()


def node(layer: Layer, number: Any = 0) -> Any:
    return number * len(Layer) + int(layer)


class Detours:
    """One search from the departments serves every unit."""

    def __init__(self, obstacles: Obstacles, seas: Seas) -> None:
        self.obstacles, self._grid = obstacles, obstacles.scenario.map.grid
        self._links: list[tuple[Any, ...]] = []
        self._link_rail()
        self._link_rivers()
        self._link_coasts(seas)
        sources = np.flatnonzero(obstacles.scenario.sources[obstacles.side].ravel() & obstacles.land)
        self._link(node(Layer.START), node(Layer.HEX, sources), obstacles.to_open[sources])
        origins, targets, self._weights, self._barred = map(np.concatenate, zip(*self._links, strict=True))
        self.nodes, ends = np.unique(np.concatenate([[node(Layer.START)], origins, targets]), return_inverse=True)
        self._ends = ends[1:].reshape(2, -1).astype(np.int32)
        self.index = {code: index for index, code in enumerate(self.nodes.tolist())}
        self.hexes = self.nodes[self.nodes % len(Layer) == Layer.HEX] // len(Layer)

    def _link(self, origins: Any, targets: Any, actions: Any, barred: Any = 0) -> None:
        """`barred` is the means, if any, that may not use the link."""
        self._links.append(tuple(np.broadcast_arrays(origins, targets, actions + _LENGTH, barred)))

    def _steps(self, sides: Sides) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The origin and target of each step over `sides` that stays on land."""
        hexes, land = np.flatnonzero(sides), self.obstacles.land
        row, way = np.nonzero(sides.take(hexes)[:, None] >> np.arange(6) & 1)
        origins, targets = hexes[row], self._grid.neighbours(hexes)[row, way]
        return origins[land[origins] & land[targets]], targets[land[origins] & land[targets]]

    def _link_rail(self) -> None:
        obstacles = self.obstacles
        origins, targets = self._steps(obstacles.scenario.map.sides_with(Hexside.RAIL))
        hexes, to_open, to_mend = np.unique(origins), obstacles.to_open, obstacles.to_mend
        self._link(node(Layer.HEX, hexes), node(Layer.RAIL, hexes), to_mend[hexes], Means.NO_RAIL)
        self._link(node(Layer.RAIL, origins), node(Layer.RAIL, targets), to_open[targets] + to_mend[targets])
        self._link(node(Layer.RAIL, hexes), node(Layer.HEX, hexes), 0)

    def _link_rivers(self) -> None:
        obstacles, rivers = self.obstacles, self.obstacles.rivers
        sides, barred = node(Layer.RIVER, np.arange(len(rivers.banks))), ~obstacles.opened * Means.NO_NEW_WATER
        for banks, corners in zip(rivers.banks.T, node(Layer.CORNER, rivers.corners.T), strict=True):
            dry, hexes = obstacles.land[banks], node(Layer.HEX, banks)
            self._link(hexes[dry], sides[dry], (obstacles.to_uncut + ~obstacles.opened)[dry], barred[dry])
            self._link(sides[dry], hexes[dry], obstacles.to_open[banks[dry]])
            self._link(sides, corners, 0)
            self._link(corners, sides, obstacles.to_uncut, barred)

    def _link_coasts(self, seas: Seas) -> None:
        obstacles, scenario = self.obstacles, self.obstacles.scenario
        coast = scenario.map.hexes_with(Terrain.COAST) & obstacles.land.reshape(self._grid.shape)
        hexes, (origins, targets) = np.flatnonzero(coast), self._steps(coast * self._grid.facing(coast))
        by_ship = (0, 0) if obstacles.has_ship else (1, Means.NO_NEW_WATER)
        if seas.count or not scenario.rules.coast_needs_transport:
            boarding = by_ship if scenario.rules.coast_needs_transport else (0, 0)
            self._link(node(Layer.HEX, hexes), node(Layer.COAST, hexes), *boarding)
            self._link(node(Layer.COAST, origins), node(Layer.COAST, targets), obstacles.to_open[targets])
            self._link(node(Layer.COAST, hexes), node(Layer.HEX, hexes), 0)
        if obstacles.side == UNION:
            waters, shores = seas.shores.T
            self._link(node(Layer.HEX, shores), node(Layer.SEA, waters), *by_ship)
            self._link(node(Layer.SEA, waters), node(Layer.HEX, shores), obstacles.to_open[shores])

    def search(self, means: Means, in_supply: NDArray[np.int64]) -> "Tree":
        """From the departments, and from those of `hexes` that are `in_supply` already."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        usable, size = self._barred != means, len(self.nodes)
        graph = csr_array((self._weights[usable], tuple(self._ends[:, usable])), shape=(size, size))
        starts = self.nodes.searchsorted([node(Layer.START), *node(Layer.HEX, in_supply)])
        distance, previous, _ = dijkstra(graph, indices=starts, min_only=True, return_predecessors=True)
        return Tree(self, distance.tolist(), previous.tolist())


class Tree:
    """The result of one search."""

    def __init__(self, detours: Detours, distance: list[float], previous: list[int]) -> None:
        self._detours, self._distance, self._previous = detours, distance, previous

    def obstacles_to(self, end: int) -> float:
        index = self._detours.index.get(end)
        return inf if index is None else self._distance[index]

    def way_to(self, end: int) -> Way:
        path = [self._detours.index[end]]
        while self._previous[path[-1]] >= 0:
            path.append(self._previous[path[-1]])
        places = (divmod(code, len(Layer)) for code in self._detours.nodes[path[::-1]].tolist())
        way, coasts_need_ship = Way(), self._detours.obstacles.scenario.rules.coast_needs_transport
        for layer, run in groupby((each for each in places if each[1] != Layer.CORNER), key=lambda each: each[1]):
            numbers = [number for number, _ in run]
            way.hexes += numbers if layer in (Layer.HEX, Layer.RAIL, Layer.COAST) else []
            way.rail += numbers if layer == Layer.RAIL else []
            way.rivers += [numbers] if layer == Layer.RIVER else []
            way.needs_ship |= layer == Layer.SEA or (layer == Layer.COAST and coasts_need_ship)
        return way
