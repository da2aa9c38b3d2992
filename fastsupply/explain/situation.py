"""A program for explaining, solved in one position."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.engine.program import Area, Steps, Way
from fastsupply.engine.program.areas import And, Described, Holding, Or, Sources
from fastsupply.engine.program.legs import Points, Reached
from fastsupply.engine.solving.paths import open_pairs
from fastsupply.engine.solving.probes import Extras
from fastsupply.engine.solving.reading import Snapshot
from fastsupply.engine.solving.variants import Conditions
from fastsupply.explain.chart import Chart, is_leg
from fastsupply.explain.phrases import Writer
from fastsupply.kernels import obstacles as kernel
from fastsupply.lazy import cached

_MOST_STACKED = 7  # enemies counted in one hex, so that a stack's size only breaks ties between removals


class Situation(Snapshot):
    """Every area of a chart in one position. A trial's `extras` are the units that its deeds have added."""

    def __init__(
        self, chart: Chart, writer: Writer, conditions: Conditions, position: NDArray[np.int64], extras: Extras
    ) -> None:
        super().__init__(conditions, position, chart.areas, extras)
        self.chart = chart
        self.writer = writer
        self.grid = chart.build.grid
        self.enemies = ~self.program.friendly
        self.known: dict[Any, Any] = {}  # answers that are kept for the next unit's explanation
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

    def unlimited_reach(self, leg: Reached) -> Hexes:
        if leg not in self.known:
            self.known[leg] = self.costs_of(leg, unlimited=True).within()
        return self.known[leg]

    @cached
    def lacks_sources(self) -> bool:
        return Sources in map(type, self.chart.areas) and not self.hexes_in(self.program.sources).any()

    def stand_in(self, test: Area, hex: int) -> int:
        """The hex to search from in place of this one, so that the units of a pocket share their searches.

        A pocket is some hexes that a leg with no limit joins both ways. What supplies one of them supplies them all.
        """
        if not (is_leg(test) and isinstance(test, Reached) and test.bound is None and not test.way.jumps):
            return hex
        if (test, "pockets") not in self.known:
            self.known[test, "pockets"] = np.full(self.grid.size, -1, np.int32)
        pockets = self.known[test, "pockets"]
        if pockets[hex] < 0:
            forward, backward = self.chart.both_ways(test.way)
            start = np.zeros(self.grid.shape, bool)
            start.flat[hex] = True
            joined = np.flatnonzero(self.trace(forward, start).within() & self.trace(backward, start).within() | start)
            pockets[joined] = joined[0]
        return pockets.item(hex)

    def around(self, hex: int) -> dict[int, int]:
        """For each neighbour, the side of this hex that it lies on."""
        row, column = divmod(hex, self.grid.columns)
        inner = self.program.builder.every_step.mask.item(hex)
        offsets = self._offsets[(column == 0) + 2 * (column == self.grid.columns - 1) if self.grid.wrap else 0][
            row & 1
        ][column & 1]
        return {hex + offset: side for side, offset in enumerate(offsets) if inner >> side & 1}

    def takes(self, steps: Steps, origin: int, hex: int) -> bool:
        side = self.around(hex).get(origin)
        if side is None or not steps.mask.item(hex) >> side & 1:
            return False
        return steps.is_fixed or self.holds(steps.gates[side], hex)

    def arcs_into(self, way: Way, hex: int) -> dict[int, int]:
        """For each hex from which an arc that is not shut enters this one, its price."""
        if (way, "arcs") not in self.known:
            self.known[way, "arcs"] = entering = dict[int, dict[int, int]]()
            for price, bundle in way.arcs:
                for origin, end in open_pairs(bundle, self.hexes_in).tolist():
                    entering.setdefault(end, {})[origin] = price
        return self.known[way, "arcs"].get(hex, {})

    def takes_arc(self, way: Way, origin: int, hex: int) -> bool:
        """Whether the cheapest move from one hex to another is by an arc."""
        price = self.arcs_into(way, hex).get(origin)
        return price is not None and not any(
            own <= price and self.takes(steps, origin, hex) for own, steps in way.prices
        )

    def may_step(self, leg: Reached, origin: int, hex: int) -> bool:
        is_open = self.holds(leg.way.enter, hex) and self.holds(leg.way.leave, origin)
        has_step = any(self.takes(steps, origin, hex) for _, steps in leg.way.prices)
        return is_open and (has_step or origin in self.arcs_into(leg.way, hex))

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
                if units := self.units_at(start, area.units[:-2] & self.program.friendly):
                    return units[0]
            elif type(area) in (And, Or, Described) and area is not leg.way.open:
                stack += self.chart.parts(area)
        return None

    def nearest(self, hexes: Hexes, to: int) -> Iterator[int]:
        """These hexes, nearest first. They are read from a window round `to`, which doubles as more are asked for."""
        row, column = divmod(to, self.grid.columns)
        inner, radius = -1, 8
        while inner < sum(self.grid.shape):
            top, left = max(row - radius, 0), max(column - radius, 0)
            left, right = (0, self.grid.columns) if self.grid.wrap else (left, column + radius + 1)
            window = hexes.reshape(self.grid.shape)[top : row + radius + 1, left:right]
            rows, columns = np.nonzero(window)
            if len(found := (rows + top) * self.grid.columns + columns + left):
                distances = self.grid.distance(found, to)
                ring = np.flatnonzero((distances > inner) & (distances <= radius))
                yield from map(found.item, ring[distances[ring].argsort(kind="stable")])
            inner, radius = radius, 2 * radius
