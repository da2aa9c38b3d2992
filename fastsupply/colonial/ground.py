"""The map as each unit finds it at the start of a week: what feeds it, what is closed, and its ways across."""

import copy
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask
from fastsupply.colonial.records import Force
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.supply import Supply
from fastsupply.colonial.tables import DETACHMENT
from fastsupply.errors import ScenarioError

_KEPT_HEXES = 50_000_000  # in each kind of search of the whole map that is kept for reuse
_MOST_KEPT = 4096
_NO_WAY = 2**61
_Enemies = tuple[str, tuple[int, ...]]  # a side, and each unit's hex if it is that side's enemy, or else -1


class Ground:
    """Answers units' questions about the map. Each search of the whole map is made once, however many units ask."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.place_units(scenario.units.hex)
        kept = min(max(_KEPT_HEXES // scenario.map.grid.size, 1), _MOST_KEPT)
        solver = cache(lambda side: scenario.solve(side).solver)
        solved = lru_cache(max(kept // 4, 2 * len(scenario.sides)))(
            lambda enemies: solver(enemies[0]).solve(np.array(enemies[1], np.int64))
        )
        self._solved = solved
        self._open = lru_cache(kept)(lambda enemies: (supply := solved(enemies)).hexes_in(supply.program.open))
        self._from_line = lru_cache(kept)(
            lambda enemies, arm, stages: (
                solved(enemies).costs_from_line(arm, stages).multiples_of(scenario.step_costs(arm).unit)
            )
        )
        self._within = lru_cache(kept)(
            lambda enemies, arm, start, points: solved(enemies).costs_from_hex(arm, start, points).within()
        )
        self._way = lru_cache(_MOST_KEPT)(lambda enemies, arm, start, end: _cheapest(solved(enemies), arm, start, end))

    def with_units_at(self, hexes: NDArray[np.int64]) -> "Ground":
        """The same map in a later week. The two share their searches for any side whose enemies have not moved."""
        later = copy.copy(self)
        later.place_units(hexes)
        return later

    def place_units(self, hexes: NDArray[np.int64]) -> None:
        sides = self.scenario.units.side
        self._enemy_hexes = {side: tuple(np.where(sides == side, -1, hexes).tolist()) for side in self.scenario.sides}

    def _enemies(self, force: Force) -> _Enemies:
        return force.side, self._enemy_hexes[force.side]

    def _with_and_without_enemies(self, force: Force) -> tuple[_Enemies, _Enemies]:
        side, hexes = self._enemies(force)
        return (side, hexes), (side, (-1,) * len(hexes))

    def is_open(self, force: Force, hexes: Sequence[int]) -> NDArray[np.bool_]:
        return self._open(self._enemies(force)).take(hexes)

    def at_base(self, force: Force, hexes: Sequence[int]) -> NDArray[np.bool_]:
        return self.scenario.sources[force.side].take(hexes) & self.is_open(force, hexes)

    def stages(self, force: Force, hexes: Sequence[int]) -> NDArray[np.int64]:
        """The stage of line that each hex is in, or 0 if no train can go there."""
        return self._solved(self._enemies(force)).stages.take(hexes)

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
        return self._from_line(self._enemies(force), arm, stages).take(hexes).clip(max=2**62).astype(np.int64)

    def within(self, force: Force, start: int, days: int, hexes: Sequence[int]) -> NDArray[np.bool_]:
        """Whether the unit could march from `start` to each hex in so many days."""
        return self._within(self._enemies(force), force.arm, start, days * force.row["movement"]).take(hexes)

    def remoteness(self, force: Force, end: int, hexes: Sequence[int]) -> NDArray[np.int64]:
        """A figure for each hex that falls as the unit comes closer to `end`, even if the enemy bars every way there."""
        ends = hex_mask(self.scenario.map.grid, np.array([end]))
        found = np.full(len(hexes), 2 * _NO_WAY)
        for enemies, penalty in zip(self._with_and_without_enemies(force), (0, _NO_WAY), strict=True):
            costs = self._solved(enemies).costs_to_hexes(force.arm, ends).by_hex.take(hexes).astype(np.int64)
            found = np.where(costs >= 0, np.minimum(found, costs + penalty), found)
            if costs.min() >= 0:
                break
        return found

    def points_home(self, force: Force, arm: str, start: int) -> Fraction:
        """The cost of marching to the nearest base, round the enemy if that can be done. It is 0 if there is no way."""
        bases = self.scenario.sources[force.side]
        for enemies in () if bases.item(start) else self._with_and_without_enemies(force):
            if (points := self._solved(enemies).costs_to_hexes(arm, bases).points_at(start)) is not None:
                return points
        return Fraction(0)

    def way(self, force: Force, start: int, end: int) -> list[int]:
        """The hexes to enter on a cheapest way. It goes round the enemy if it can, and otherwise ignores him."""
        for enemies in self._with_and_without_enemies(force):
            if hexes := self._way(enemies, force.arm, start, end):
                return hexes[1:]
        label = self.scenario.map.grid.label
        raise ScenarioError(f"{force.id!r} cannot march to {label(end)}: {force.arm} has no way from {label(start)}")


def _cheapest(supply: Supply, arm: str, start: int, end: int) -> list[int]:
    """The hexes of a cheapest way, with its start, or an empty list."""
    scenario = supply.scenario
    grid, steps = scenario.map.grid, scenario.step_costs(arm)
    # Most ways are nearly straight, and need no search of the whole map.
    nearby = 2 * int(grid.distance(start, end)) * int(steps.entering[divmod(end, grid.columns)].max()) * steps.unit
    return supply.costs_from_hex(arm, start, nearby).hexes_to(end) or supply.costs_from_hex(arm, start).hexes_to(end)
