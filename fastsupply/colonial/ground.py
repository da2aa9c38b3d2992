"""The map as each unit finds it at the start of a week: what feeds it, what is closed, and its ways across."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from fastsupply.colonial.records import Force
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.supply import Supply
from fastsupply.colonial.tables import DETACHMENT
from fastsupply.errors import ScenarioError

_KEPT_HEXES = 50_000_000  # in the distances from lines that are kept for reuse


class Ground:
    """Answers units' questions about the map. Each search of the whole map is made once, however many units ask."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._supply = cache(scenario.solve)
        self._open = cache(lambda side: (supply := self._supply(side)).hexes_in(supply.program.open))
        self._supply_on_empty_map = cache(lambda side: scenario.solver(side).solve(np.full(len(scenario.units), -1)))
        self._from_line = lru_cache(max(_KEPT_HEXES // scenario.map.grid.size, 1))(
            lambda side, arm, stages: self._supply(side)._from_line(arm, stages).multiples_of(scenario._steps(arm).unit)
        )

    def side_of(self, force: Force) -> str:
        units = self.scenario.units
        return str(units.side[units.index(force.id)])

    def is_open(self, force: Force, hexes: Sequence[int]) -> NDArray[np.bool_]:
        return self._open(self.side_of(force)).take(hexes)

    def at_base(self, force: Force, hexes: Sequence[int]) -> NDArray[np.bool_]:
        return self.scenario.sources[self.side_of(force)].take(hexes) & self.is_open(force, hexes)

    def stages(self, force: Force, hexes: Sequence[int]) -> NDArray[np.int64]:
        """The stage of line that each hex is in, or 0 if no train can go there."""
        return self._supply(self.side_of(force)).stages.take(hexes)

    def fed(self, force: Force, hexes: Sequence[int], stages: int) -> NDArray[np.bool_]:
        """Whether the stores would reach the unit in each hex, with a line of so many stages."""
        if force.formation == DETACHMENT:
            return np.ones(len(hexes), bool)
        needed = self.stages(force, hexes)
        return self.at_base(force, hexes) | (force.has_line & (needed > 0) & (needed <= stages))

    def reached(self, force: Force) -> bool:
        """Whether the stores reach the unit where it stands, assuming that its line has its transport."""
        return bool(self.fed(force, [force.hex], force.stages)[0])

    def from_line(self, force: Force, arm: str, stages: int, hexes: Sequence[int]) -> NDArray[np.int64]:
        """The cost of marching from the line to each hex, in the arm's `StepCosts.unit`.

        It is huge if there is no way.
        """
        if (needed := self.stages(force, hexes)).min() > 0 and needed.max() <= stages:
            return np.zeros(len(hexes), np.int64)
        return self._from_line(self.side_of(force), arm, stages).take(hexes).clip(max=2**62).astype(np.int64)

    def within(self, force: Force, start: int, days: int, hexes: Sequence[int]) -> NDArray[np.bool_]:
        """Whether the unit could march from `start` to each hex in so many days."""
        return (
            self._supply(self.side_of(force))
            ._from_hex(force.arm, start, days * force.row["movement"])
            .within()
            .take(hexes)
        )

    def way(self, force: Force, start: int, end: int) -> list[int]:
        """The hexes to enter on a cheapest way. It goes round the enemy if it can, and otherwise ignores him."""
        side, label = self.side_of(force), self.scenario.map.grid.label
        for supply in (self._supply, self._supply_on_empty_map):
            if (found := self._cheapest(supply(side), force.arm, start, end)) is not None:
                return found
        raise ScenarioError(f"{force.id!r} cannot march to {label(end)}: {force.arm} has no way from {label(start)}")

    def _cheapest(self, supply: Supply, arm: str, start: int, end: int) -> list[int] | None:
        grid, steps = self.scenario.map.grid, self.scenario._steps(arm)
        # Most ways are nearly straight, and need no search of the whole map.
        nearby = 2 * int(grid.distance(start, end)) * int(steps.entering[divmod(end, grid.columns)].max()) * steps.unit
        for points in (nearby, None):
            if hexes := supply._from_hex(arm, start, points).hexes_to(end):
                return hexes[1:]
        return None
