"""Why a unit has no chain, and what would give it one. What units share is worked out once for a result."""

import heapq
from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastsupply.civilwar.detours import Detours, Layer, Means, Tree, node
from fastsupply.civilwar.obstacles import Obstacles, Remedy, Way
from fastsupply.engine.solving.paths import Costs
from fastsupply.lazy import cached
from fastsupply.wording import counted

if TYPE_CHECKING:
    from fastsupply.civilwar.supply import Supply

_SLACK = 2  # a second remedy is offered if it takes at most this many more actions
_MOST_LEVELS = 8


class Diagnosis:
    def __init__(self, supply: "Supply") -> None:
        self._supply, self._program, self._scenario = supply, supply.program, supply.scenario
        self._obstacles = Obstacles(self._scenario, supply.side, supply.stations)
        self._detours, self._trees = Detours(self._obstacles, self._program.seas), dict[tuple[Means, int], Tree]()
        self._costs, self._chain, self._grid = self._program.costs, self._program.by_any.whole, self._scenario.map.grid
        self._limit = self._costs.within(self._scenario.rules.overland_limit)
        self._spent = supply.costs_of(self._chain).multiples_of(self._costs.unit).take(self._detours.hexes)
        # Where movement points may come anywhere, a way can branch off a chain that has used some.
        levels = np.unique(self._spent[self._spent <= self._limit]) if self._scenario.rules.overland_anywhere else ()
        self._levels = sorted({0, *map(int, levels[:: len(levels) // _MOST_LEVELS + 1])})
        grid = self._grid
        self._shifts = (grid.shifts[..., 0] * grid.columns + grid.shifts[..., 1]).tolist()

    def _tree(self, means: Means, level: int) -> Tree:
        if (means, level) not in self._trees:
            in_supply = self._detours.hexes[self._spent <= level] if level else self._detours.hexes[:0]
            self._trees[means, level] = self._detours.search(means, in_supply)
        return self._trees[means, level]

    def _steps_into(self, hex: int) -> Iterator[tuple[int, int]]:
        """Each land hex from which infantry can enter this one, and the cost."""
        row, column = divmod(hex, self._grid.columns)
        inner, costs = self._grid.inner_sides.item(hex), self._costs.entering[row, column].tolist()
        for side, shift in enumerate(self._shifts[row & 1][column & 1]):
            if costs[side] and inner >> side & 1 and self._obstacles.land[hex + shift]:
                yield hex + shift, costs[side]

    @cached
    def _unlimited(self) -> NDArray[np.float64]:
        """By hex, the movement points of a chain with no limit."""
        return self._supply.costs_of(self._chain, unlimited=True).points()

    @cached
    def _from_supply(self) -> Costs:
        """The cost overland from the nearest hex in supply."""
        return self._supply.trace(self._program.overland, self._supply.chain)

    @cached
    def _from_supply_through_enemies(self) -> Costs:
        unopposed = self._supply.solver.solve(np.where(self._program.friendly, self._supply.position, -1))
        return unopposed.trace(self._program.overland, self._supply.chain)

    def remedies(self, hex: int, at_sea: bool) -> tuple[tuple[str, ...], list[tuple[str, ...]], tuple[str, ...]]:
        """The causes, remedies and blockers for a hex that is out of supply, or for troops who are `at_sea` in it."""
        found, causes = self._blocked(hex, at_sea), list[str]()
        remedies = [remedy.actions for remedy in found]
        if not at_sea:
            label, limit = self._grid.label, self._scenario.rules.overland_limit
            march = self._from_supply.hexes_to(hex)[::-1]
            if np.isfinite(points := self._unlimited.item(hex)):
                nearest = f"; in supply at {label(march[-1])}" if march else ""
                causes.append(f"overland would be {counted(f'{points:g}', 'movement point')}, limit {limit}{nearest}")
            if march:
                remedies.append((f"move to {label(march[-1])}",))
            elif not found and (march := self._from_supply_through_enemies.hexes_to(hex)[::-1]):
                found = [self._obstacles.remedy(Way(hexes=march))]
                causes.append(
                    f"no chain comes within {counted(limit, 'movement point')}; in supply at {label(march[-1])}"
                )
                remedies.append((*found[0].actions, f"move to {label(march[-1])}"))
        causes += [cause for remedy in found for cause in remedy.causes]
        if not causes:
            causes = ["no way leads to it" if self._supply.chain.any() else "no department is open"]
        return tuple(dict.fromkeys(causes)), remedies, found[0].blockers if found else ()

    def _last_legs(self, hex: int) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """The overland legs that end at `hex`, fewest obstacles first: those past its first hex, its cost, its hexes."""
        queue: list[tuple[int, int, tuple[int, ...]]] = [(0, 0, (hex,))]
        cheapest: dict[int, int] = {}
        while queue:
            count, spent, hexes = leg = heapq.heappop(queue)
            if spent < cheapest.get(hexes[0], inf):
                cheapest[hexes[0]] = spent
                yield leg
                count += self._obstacles.to_open.item(hexes[0])
                for other, cost in self._steps_into(hexes[0]) if spent < self._limit else ():
                    if spent + cost < cheapest.get(other, self._limit + 1):
                        heapq.heappush(queue, (count, spent + cost, (other, *hexes)))

    def _blocked(self, hex: int, at_sea: bool) -> list[Remedy]:
        """How to bring a chain to a hex, or to its sea; the easiest first."""
        best: dict[Means, tuple[float, Tree, int, tuple[int, ...]]] = {}
        least = inf
        for count, spent, hexes in [(0, 0, ())] if at_sea else self._last_legs(hex):
            if count > least + _SLACK:
                break
            start = (
                node(Layer.HEX, hexes[0]) if hexes else node(Layer.SEA, self._program.seas.at(np.array([hex])).item())
            )
            level = max(level for level in self._levels if level + spent <= self._limit)
            for means in Means:
                tree = self._tree(means, level)
                if (total := count + tree.obstacles_to(start)) < best.get(means, (inf,))[0]:
                    best[means], least = (total, tree, start, hexes), min(least, total)
        found = []
        for _, tree, start, hexes in best.values():
            way = tree.way_to(start)
            way.hexes += hexes
            found.append(self._obstacles.remedy(way))
        kept: list[Remedy] = []
        for remedy in sorted(found, key=lambda remedy: len(remedy.deeds)):
            if all(len(remedy.deeds) <= len(other.deeds) + _SLACK and other.deeds - remedy.deeds for other in kept):
                kept.append(remedy)
        return kept
