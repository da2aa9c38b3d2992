"""The connected bodies of water on a map, and the coast hexes that touch each."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Map, Terrain

Integers = NDArray[np.int64]


def _components(count: int, ends: Integers) -> Integers:
    """Number the connected parts of a graph from 0. `ends` are its edges, as [2, edges].

    Importing scipy for this would take longer than a whole solve.
    """
    root = np.arange(count)
    while (ends := ends[:, ends[0] != ends[1]]).size:
        np.minimum.at(root, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(root, higher := root[root]):
            root = higher
        ends = root[ends]
    return np.unique(root, return_inverse=True)[1]


class Seas:
    """Each body of water, a lake included, is a sea. `shores` has a row (sea, hex) for each coast hex that touches one."""

    def __init__(self, hexmap: Map) -> None:
        self._grid = hexmap.grid
        self._water = hexmap.hexes_with(Terrain.WATER) & ~hexmap.missing
        # A run is the water hexes that follow each other in a row. Where two runs touch, the first hex of one does.
        firsts = self._water.copy()
        firsts[:, 1:] &= ~self._water[:, :-1]
        self._firsts = np.flatnonzero(firsts)
        self._sea_of_run = _components(len(self._firsts), self._run_at(self._water_beside(self._firsts)))
        self.count = int(self._sea_of_run.max(initial=-1)) + 1
        coast = np.flatnonzero(hexmap.hexes_with(Terrain.COAST) & ~self._water & ~hexmap.missing)
        hexes, water = self._water_beside(coast)
        self.shores = np.column_stack(np.divmod(np.unique(self.at(water) * firsts.size + hexes), firsts.size))

    def at(self, water: Integers) -> Integers:
        """The sea that each of these water hexes is in."""
        return self._sea_of_run[self._run_at(water)]

    def shore_of(self, water: int) -> Integers:
        """The coast hexes that touch this water hex's sea, in order."""
        sea = self.at(np.array([water])).item()
        first, last = self.shores[:, 0].searchsorted([sea, sea + 1])
        return self.shores[first:last, 1]

    def _run_at(self, water: Integers) -> Integers:
        return self._firsts.searchsorted(water, side="right") - 1

    def _water_beside(self, hexes: Integers) -> Integers:
        """Each pair of one of these hexes and a neighbour that is water, as [2, pairs]."""
        around = self._grid.neighbours(hexes)
        row, side = np.nonzero((around >= 0) & self._water.take(around))
        return np.stack([hexes[row], around[row, side]])
