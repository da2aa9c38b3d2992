"""The navigable hexsides of one position: which are cut, and which a transport opens."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Hexside
from fastsupply.board.masks import between
from fastsupply.civilwar.chains import NAVIGABLE
from fastsupply.civilwar.rules import TRANSPORTS

if TYPE_CHECKING:
    from fastsupply.civilwar.scenario import Scenario

Flags = NDArray[np.bool_]


class Rivers:
    """The navigable hexsides. `banks` and `corners` are [hexsides, 2], and `berths` has each transport's hexside."""

    def __init__(self, scenario: "Scenario", side: str, stations: NDArray[np.int64]) -> None:
        grid = scenario.map.grid
        sides = scenario.map.sides_with(NAVIGABLE) & between(grid, ~scenario.map.missing)
        hexes = np.flatnonzero(sides)
        row, way = np.nonzero(sides.take(hexes)[:, None] >> np.arange(3) & 1)
        around = grid.neighbours(hexes)
        self.banks = np.stack([hexes[row], around[row, way]], axis=1)
        self._tidal = scenario.map.sides_with(Hexside.TIDAL_RIVER).take(hexes[row]) >> way & 1 == 1
        # A corner is known by the three hexes that meet there.
        trios = [np.sort(np.column_stack([self.banks, around[row, (way + turn) % 6]])) for turn in (1, -1)]
        self.corners = np.unique(np.vstack(trios), axis=0, return_inverse=True)[1].reshape(2, -1).T
        self._naval, self.berths = scenario.unit_kinds == "naval-transport", dict[int, int]()
        numbers = {frozenset(pair): number for number, pair in enumerate(self.banks.tolist())}
        transports = np.isin(scenario.unit_kinds, TRANSPORTS) & (scenario.units.side == side) & (stations >= 0)
        preferred = scenario.units.get("hexside")
        for unit in np.flatnonzero(transports).tolist():
            hex = int(stations[unit])
            pairs = [preferred[unit]] if hex in (preferred[unit] or ()) else [(hex, n) for n in grid.neighbours(hex)]
            for number in (numbers.get(frozenset(pair)) for pair in pairs):
                if number is not None and (self._tidal[number] or not self._naval[unit]):
                    self.berths.setdefault(unit, number)

    def stretches(self, uncut: Flags, transports: list[int]) -> NDArray[np.int64]:
        """For each hexside, one of `transports` that would open it if that transport were empty, or else -1."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        opener, size = np.full(len(self.banks), -1), self.corners.max(initial=0) + 1
        for naval, usable in ((True, uncut & self._tidal), (False, uncut)):
            if units := [unit for unit in transports if self._naval[unit] == naval and usable[self.berths[unit]]]:
                ends = self.corners[usable].T.astype(np.int32)
                graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
                stretch = connected_components(graph, directed=False)[1][self.corners[:, 0]]
                by_stretch = np.full(size, -1)
                by_stretch[stretch[[self.berths[unit] for unit in units]]] = units
                opener = np.where(usable & (by_stretch[stretch] >= 0), by_stretch[stretch], opener)
        return opener
