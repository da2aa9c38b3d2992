"""What cuts a unit off, in a player's words."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fastsupply.board.map import ROUTES
from fastsupply.board.masks import Sides
from fastsupply.eastfront.legs import Program
from fastsupply.eastfront.obstacles import Obstacle, ObstacleFinder
from fastsupply.game.supply import Supply
from fastsupply.lazy import cached

LEG_WORDS = {"source": "source", "rail": "rail", "road": "road", "loc": "LOC"}
_CLOSED_WORDS = {"source": "source closed", "rail": "rail cut", "road": "road cut", "loc": "LOC blocked"}
_BAR_WORDS = {
    "strongpoint exit": "{leg} cannot pass through the enemy strongpoint at {origin}; destroy it",
    "strongpoint entry": "{leg} cannot enter the enemy strongpoint at {hex}; destroy it",
    "fortified line": "fortified line at {origin}/{hex} bars the {leg}; breach it",
    "blown bridge": "{leg} cut by the blown bridge at {origin}/{hex}; repair it",
    "major river": "major river at {origin}/{hex} bars the LOC; {crossing}",
    "lake": "lake at {origin}/{hex} bars the LOC; wait until it freezes, or {crossing}",
    "swamp entry": "swamp at {hex} bars the LOC, which may enter only along a route; {crossing}",
    "swamp exit": "swamp at {origin} bars the LOC, which may leave only along a route; {crossing}",
}
_CROSSINGS = {"major river": "bridge", "lake": "causeway"}


class Diagnosis:
    def __init__(self, supply: Supply[Program]) -> None:
        self.supply, self.program = supply, supply.program
        self.rules = supply.program.rules
        self.ids, self.grid, self.label = self.rules.scenario.units.id, self.rules.grid, self.rules.grid.label
        self.occupiers: dict[int, list[int]] = defaultdict(list)
        enemies = np.flatnonzero(~self.program.friendly & (supply.position >= 0))
        for unit, hex in zip(enemies.tolist(), supply.position[enemies].tolist(), strict=True):
            self.occupiers[hex].append(unit)
        self.covered = set(supply.position[self.program.friendly & self.rules.scenario.units.combat].tolist())
        self._zoc, self._exerts = (
            self.rules.zoc().mask,
            self.rules.scenario.units.combat & self.rules.scenario.units.zoc,
        )
        occupied = np.zeros(self.grid.size, bool)
        occupied[supply.position[enemies]] = True
        self.finder = ObstacleFinder(self.rules, supply, occupied)

    def too_far(self, hex: int) -> tuple[str, ...]:
        """If only its length is wrong with some LOC, say by how much."""
        if not self.supply.hexes_in(self.program.open).item(hex):
            return ()
        dry, direct = (self.supply.costs_of(self.program.locs[at], unlimited=True).hexes_to(hex) for at in (0, -1))
        if not direct:
            return ()
        # Blame the terrain if it alone is at fault, or if going round it would miss by more.
        spare = self.rules.loc_limit - self.rules.shortened_limit
        if dry and self.rules.loc_limit < len(direct) - 1 and len(dry) <= len(direct) + spare:
            path, limit, terrain = dry, self.rules.loc_limit, []
        else:
            path, limit, terrain = direct, self.rules.shortened_limit, [next(self._shortening(direct))]
        reach = self.supply.layer("loc")
        beyond = next(entered for origin, entered in reversed(list(pairwise(path))) if reach.item(origin))
        nearest = sorted(
            self.label(other) for other in self._beside(beyond, self.program.locs[-1].way.sides) if reach.item(other)
        )
        verdict = f"LOC would be {len(path) - 1}, limit {limit}; in supply at {' or '.join(nearest)}"
        return (*self._end_of_road(path), *terrain, verdict)

    def _end_of_road(self, loc: list[int]) -> Iterator[str]:
        """Say so if a LOC starts along an open road, which only its limit can have stopped."""
        if loc[0] in self._beside(loc[1], self.program.road.way.sides):
            yield f"road supply reaches its limit of {self.rules.road_limit} at {self.label(loc[0])}"

    def _shortening(self, path: list[int]) -> Iterator[str]:
        for origin, entered in pairwise(path):
            for kind, steps in self.finder.shortening.items():
                if origin in self._beside(entered, steps):
                    yield f"{kind} at {self.label(entered)} limits the LOC to {self.rules.shortened_limit}"

    def _beside(self, hex: int, steps: Sides) -> list[int]:
        """The neighbours from which `steps` enter a hex."""
        return [other for side, other in enumerate(self.grid.neighbours(hex).tolist()) if steps.item(hex) >> side & 1]

    def move_to_nearest(self, hex: int) -> str:
        """The end of a line about a unit that nothing can bring supply to."""
        if not len(self._supplied_hexes):
            return ""
        nearest = self._supplied_hexes[self.grid.distance(self._supplied_hexes, hex).argmin()]
        return f"; move it to {self.label(nearest)}"

    @cached
    def _supplied_hexes(self) -> np.ndarray:
        return np.flatnonzero(self.supply.layer("loc"))

    def obstacles(self, hex: int, reachable: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The lines that, all acted on, supply a unit in a hex, and the ids of the enemies that they name.

        `reachable` says that `too_far` has an answer, so that no other way that moves the unit is wanted.
        """
        way = self.finder.find(hex, long_loc=False)
        if way is None and reachable:
            return (), ()
        if (way := way or self.finder.find(hex, long_loc=True)) is None:
            return (f"water or sheer distance parts it from every source{self.move_to_nearest(hex)}",), ()
        found = way.obstacles
        # Obstacles of one kind on one leg, or due to the same enemies, make one line, placed by the first.
        standing = {unit for each in found if each.kind == "occupied" for unit in self._occupiers(each.hex)}
        groups: dict[tuple[str, str, tuple[int, ...]], list[Obstacle]] = {}
        for each in found:
            if each.kind == "occupied":
                groups.setdefault((each.leg, "occupied", self._occupiers(each.hex)), []).append(each)
            if each.kind not in ("occupied", "zone"):
                groups.setdefault((each.leg, each.kind, ()), []).append(each)
            elif controllers := tuple(unit for unit in self._controllers(each.hex) if unit not in standing):
                groups.setdefault((each.leg, "zone", controllers), []).append(each)
        lines = [line for key, run in groups.items() for line in self._describe(*key, run)]
        blockers = dict.fromkeys(self.ids[unit] for _, _, units in groups for unit in units)
        return (*dict.fromkeys(lines), *self._shortfall(way.loc)), tuple(blockers)

    def _shortfall(self, loc: list[int]) -> Iterator[str]:
        """If a LOC is too long even when it is open, say how far along it the unit must come."""
        limit, last = self.rules.loc_limit, loc[0]
        for length, (origin, entered) in enumerate(pairwise(loc), 1):
            if any(origin in self._beside(entered, steps) for steps in self.finder.shortening.values()):
                limit = self.rules.shortened_limit
            if length <= limit:
                last = entered
        if last != loc[-1]:
            why = " through shortening terrain" if limit < self.rules.loc_limit else ""
            excess = f"LOC from {self.label(loc[0])} would be {len(loc) - 1}, limit {limit}{why}"
            yield f"{excess}; move it to {self.label(last)}"

    def _occupiers(self, hex: int) -> tuple[int, ...]:
        return tuple(self.occupiers.get(hex, ()))

    def _controllers(self, hex: int) -> list[int]:
        """The enemies whose zones of control close a hex."""
        beside = () if hex in self.covered else self._beside(hex, self._zoc)
        return sorted(unit for other in beside for unit in self._occupiers(other) if self._exerts[unit])

    def _describe(self, leg: str, kind: str, enemies: tuple[int, ...], run: list[Obstacle]) -> Iterator[str]:
        if enemies:
            hexes = list(dict.fromkeys(self.label(each.hex) for each in run))
            closed = f"{_CLOSED_WORDS[leg]} at {', '.join(hexes)} by"
            names = ", ".join(self.ids[unit] for unit in enemies)
            if kind == "occupied":
                yield f"{closed} {names}; clear the hex"
            else:
                where = "there" if len(hexes) == 1 else "in each"
                yield f"{closed} the zone of control of {names}; a combat unit {where} cancels it"
        elif kind == "unusable rail":
            yield from self._unusable_rail(list(dict.fromkeys(hex for each in run for hex in (each.origin, each.hex))))
        else:
            for each in run:
                places = {"hex": self.label(each.hex), "origin": self.label(each.origin)}
                yield _BAR_WORDS[kind].format(leg=LEG_WORDS[leg], crossing=self._crossing(each), **places)

    def _crossing(self, step: Obstacle) -> str:
        """How to get a route across a hexside. One that is there, and does not serve, is blown."""
        hexside = f"{self.label(step.origin)}/{self.label(step.hex)}"
        if step.origin in self._beside(step.hex, self._routes):
            return f"repair the bridge at {hexside}"
        return f"build a {_CROSSINGS.get(step.kind, 'road')} at {hexside}"

    @cached
    def _routes(self) -> Sides:
        return self.rules.map.sides_with(ROUTES)

    @cached
    def _wrong_gauge(self) -> np.ndarray:
        return self.rules.wrong_gauge().fixed

    def _unusable_rail(self, hexes: list[int]) -> Iterator[str]:
        if cuts := [self.label(hex) for hex in hexes if self.rules.scenario.rail_cuts.item(hex)]:
            yield f"rail cut at {', '.join(cuts)}; repair it"
        if wrong := [self.label(hex) for hex in hexes if self._wrong_gauge.item(hex)]:
            where = f"at {wrong[0]}" if len(wrong) == 1 else f"in {len(wrong)} hexes ({', '.join(wrong)})"
            state = "not converted; convert it" if self.rules.side == "axis" else "converted; convert it back"
            yield f"rail {where} is {state}"
