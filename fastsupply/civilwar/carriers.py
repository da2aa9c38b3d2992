"""Where the units on a roster, or aboard a transport, stand."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


class Carriers:
    """Who carries whom. `carrier` has the index of each unit's carrier, or -1 if it has none."""

    def __init__(self, carrier: Integers, afloat: NDArray[np.bool_], seagoing: NDArray[np.bool_]) -> None:
        self.carrier = carrier
        vessel = self._first_above(seagoing)
        self._passengers = np.flatnonzero(seagoing[vessel] & ~afloat)
        self._vessels = vessel[self._passengers]

    def _first_above(self, wanted: NDArray[np.bool_]) -> Integers:
        """Go up from each unit through its carriers, and stop at the first that is `wanted` or at the top."""
        above = np.where(wanted | (self.carrier < 0), np.arange(len(self.carrier)), self.carrier)
        for _ in range(len(self.carrier).bit_length()):  # each round doubles the reach, so even a ring ends
            above, before = np.take_along_axis(above, above, -1), above
            if np.array_equal(above, before):
                break
        return above

    def stations(self, positions: Integers) -> Integers:
        """The hex where each unit stands. One with no hex of its own stands wherever its carrier does."""
        return np.take_along_axis(positions, self._first_above(positions >= 0), -1)

    def passengers(self) -> Iterator[tuple[int, Integers]]:
        """Each naval transport that has land units aboard, and those units."""
        for vessel in np.unique(self._vessels).tolist():
            yield vessel, self._passengers[self._vessels == vessel]

    def at_sea(self, stations: Integers, land: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The land units that are with their naval transport in a water hex."""
        at_sea, hexes = np.zeros(stations.shape, bool), stations[self._passengers]
        at_sea[self._passengers] = (hexes >= 0) & (hexes == stations[self._vessels]) & ~land.take(hexes)
        return at_sea

    def with_rosters(self, units: list[int], headquarters: NDArray[np.bool_], stations: Integers) -> list[int]:
        """These units, followed by any that are on the roster of a headquarters among them and stand with it."""
        named = np.zeros(len(self.carrier), bool)
        named[units] = True
        listed = (self.carrier >= 0) & headquarters[self.carrier] & (stations == stations[self.carrier])
        return units + np.flatnonzero(named[self._first_above(named | ~listed)] & ~named).tolist()
