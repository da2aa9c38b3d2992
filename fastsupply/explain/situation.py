"""A program for explaining, solved in one position."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.engine.program import Area, Steps
from fastsupply.engine.program.areas import And, Described, Holding, Or
from fastsupply.engine.program.legs import Points, Reached
from fastsupply.engine.solving.probes import NO_EXTRAS, Extras
from fastsupply.engine.solving.reading import Snapshot
from fastsupply.engine.solving.variants import Conditions
from fastsupply.explain.chart import Chart, is_leg
from fastsupply.kernels import obstacles as kernel
from fastsupply.lazy import cached

_MOST_STACKED = 7  # so that a stack's size only breaks ties


class Situation(Snapshot):
    def __init__(
        self, chart: Chart, conditions: Conditions, position: NDArray[np.int64], extras: Extras = NO_EXTRAS
    ) -> None:
        super().__init__(conditions, position, chart.areas, extras)
        self.chart, self.grid = chart, chart.build.grid
        self.enemies = ~self.program.friendly
        self.known: dict[Any, Any] = {}  # whatever the units' explanations share
        self._offsets = self.layout.strips.offsets.tolist()

    @cached
    def maze(self) -> kernel.Maze:
        hexes, counts = np.unique(self.stations[self.enemies & (self.stations >= 0)], return_counts=True)
        stacks = np.zeros(self.grid.size, np.uint8)
        stacks[hexes] = counts.clip(max=_MOST_STACKED)
        return kernel.Maze(
            planes=self.planes,
            open_links=[kernel.Bytes(at=self.open_links(links).view(np.uint8)) for links in self.chart.links],
            stacks=stacks,
            lift=kernel.lift.address,
            follow=kernel.follow.address,
            **self.chart.tables,
        )

    def holds(self, area: Area, hex: int) -> bool:
        return self.hexes_in(area).item(hex)

    @cached
    def relays(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.chart.relays & (self.stations >= 0))

    @cached
    def has_sources(self) -> bool:
        return bool(self.hexes_in(self.program.sources).any())

    def unlimited_reach(self, leg: Reached) -> Hexes:
        if leg not in self.known:
            self.known[leg] = self.costs_of(leg, unlimited=True).within()
        return self.known[leg]

    def stand_in(self, test: Area, hex: int) -> int:
        """If a test is a leg with no limit, the first of the hexes that it joins to this one both ways.

        What supplies one of those supplies them all, so the units of a pocket can share their searches.
        """
        if not (is_leg(test) and isinstance(test, Reached) and test.bound is None and not test.way.jumps):
            return hex
        if (test, "pockets") not in self.known:
            self.known[test, "pockets"] = np.full(self.grid.size, -1, np.int32)
        pockets, (forward, backward) = self.known[test, "pockets"], self.chart.both_ways(test.way)
        if pockets[hex] < 0:
            start = np.zeros(self.grid.shape, bool)
            start.flat[hex] = True
            joined = np.flatnonzero(self.trace(forward, start).within() & self.trace(backward, start).within() | start)
            pockets[joined] = joined[0]
        return pockets.item(hex)

    def around(self, hex: int) -> dict[int, int]:
        """For each neighbour, the side of this hex that it lies on."""
        row, column = divmod(hex, self.grid.columns)
        inner = self.program.builder.every_step.mask.item(hex)
        return {
            hex + offset: side for side, offset in enumerate(self._offsets[row & 1][column & 1]) if inner >> side & 1
        }

    def takes(self, steps: Steps, origin: int, hex: int) -> bool:
        side = self.around(hex).get(origin)
        if side is None or not steps.mask.item(hex) >> side & 1:
            return False
        return steps.is_fixed or self.holds(steps.by_side[side], hex)

    def may_step(self, leg: Reached, origin: int, hex: int) -> bool:
        way = leg.way
        is_open = self.holds(way.enter, hex) and self.holds(way.leave, origin)
        return is_open and any(self.takes(steps, origin, hex) for _, steps in way.prices)

    def bar(self, leg: Reached, origin: int, hex: int) -> str | None:
        """The first of a leg's named reasons for not taking a step."""
        return next((name for name, steps in leg.about.bars.items() if self.takes(steps, origin, hex)), None)

    @cached
    def _by_hex(self) -> tuple[list[int], list[int]]:
        units = self.stations.argsort(kind="stable")
        return self.stations[units].tolist(), units.tolist()

    def units_at(self, hex: int, among: NDArray[np.bool_]) -> list[int]:
        hexes, units = self._by_hex
        return [unit for unit in units[bisect_left(hexes, hex) : bisect_right(hexes, hex)] if among[unit]]

    def has_room(self, hex: int) -> bool:
        """Whether a friendly unit may be put in a hex."""
        return self.holds(self.chart.stand, hex) and not self.units_at(hex, self.enemies)

    def allowance(self, leg: Reached, start: int) -> tuple[Points | None, int | None]:
        """A leg's limit from one of its starts, and the relay that gives it."""
        relays = (leg.about.relays or {}).items()
        found = ((limit, unit) for limit, flags in relays for unit in self.units_at(start, flags))
        return max(found, key=lambda relay: relay[0] or 0, default=(leg.points, None))

    def relay_at(self, leg: Reached, start: int) -> int | None:
        """The unit that a leg would start from in a hex, whether as its relay or by a test in its starts."""
        if leg.about.relays is not None:
            return self.allowance(leg, start)[1]
        stack = [area for _, area in leg.starts]
        while stack:
            if isinstance(area := stack.pop(), Holding):
                for unit in self.units_at(start, area.units[:-2] & self.program.friendly):
                    return unit
            elif type(area) in (And, Or, Described) and area is not leg.way.open:
                stack += self.chart.parts(area)
        return None

    def nearest(self, hexes: Hexes, to: int, allowed: Callable[[int], bool] = lambda hex: True) -> Iterator[int]:
        """These hexes, nearest first. Only a window round `to` is read, which doubles until it has some."""
        (row, column), done, radius = divmod(to, self.grid.columns), -1, 8
        while done < sum(self.grid.shape):
            top, left = max(row - radius, 0), max(column - radius, 0)
            rows, columns = np.nonzero(
                hexes.reshape(self.grid.shape)[top : row + radius + 1, left : column + radius + 1]
            )
            if len(found := (rows + top) * self.grid.columns + columns + left):
                distances = self.grid.distance(found, to)
                ring = np.flatnonzero((distances > done) & (distances <= radius))
                yield from filter(allowed, map(found.item, ring[distances[ring].argsort(kind="stable")]))
            done, radius = radius, 2 * radius
