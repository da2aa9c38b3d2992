"""What a leg has left at a unit, when only some of its relays count. Each unit searches back to the nearest of them."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Way
from fastsupply.engine.program.margins import Places
from fastsupply.engine.solving.reading import Reading
from fastsupply.engine.solving.slack import Amounts


class NearestRelays:
    def __init__(self, reading: Reading[Any], way: Way, since: NDArray[np.int32] | None = None) -> None:
        """In a circle, `since` is by hex the round in which a relay there started. A later one may owe that to the unit."""
        size, self._way, self._stations = way.builder.grid.size, way, reading.stations
        self._costs, self._heads = reading.costs_from((), way, None), np.full(size, -1, np.int64)
        self._since = np.zeros(size, np.int32) if since is None else since

    def left(
        self, limits: Mapping[int, Fraction | None], units: Places, places: Places, *, overruns: bool = False
    ) -> Amounts:
        """For each unit and place, the most that any of these relays but itself has left of its limit.

        It is minus infinity where none reaches. With `overruns`, a relay reaches past its limit, with less than nothing.
        """
        # One search serves all limits that differ by whole steps of the leg's costs.
        by_remainder = defaultdict[Fraction | None, dict[int, Fraction]](dict)
        for relay, limit in limits.items():
            by_remainder[None if limit is None else limit % self._way.unit][relay] = limit or Fraction(0)
        best = np.full(len(units), -np.inf)
        for remainder, group in by_remainder.items():
            left = self._left_from(group, units, places, is_limited=remainder is not None and not overruns)
            best = np.maximum(best, np.where(left > -np.inf, np.inf, left) if remainder is None else left)
        return best

    def _left_from(self, limits: dict[int, Fraction], units: Places, places: Places, *, is_limited: bool) -> Amounts:
        most, stacks, heads = max(limits.values()), defaultdict[int, list[tuple[int, int]]](list), self._heads
        for relay in sorted(limits, key=limits.__getitem__):  # so the best of a stack comes last
            hex = self._stations.item(relay)
            heads[hex] = self._way.units(most - limits[relay])
            stacks[hex].append((relay, heads.item(hex)))
        left, bound = np.full(len(units), -np.inf), self._way.units(most) if is_limited else None
        for at, (unit, place) in enumerate(zip(units.tolist(), places.tolist(), strict=True)):
            own = self._stations.item(unit)
            usual = heads.item(own)
            heads[own] = min((head for relay, head in stacks.get(own, ()) if relay != unit), default=-1)
            hexes, cost = self._costs.way_back(place, heads, self._since, self._since.item(own), bound)
            if hexes:
                left[at] = float(most - cost - heads.item(hexes[0]) * self._way.unit)
            heads[own] = usual
        heads[list(stacks)] = -1
        return left
