"""What cuts a unit off, in a player's words."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fastsupply.eastfront.legs import SideRules
from fastsupply.eastfront.obstacles import Obstacle, ObstacleFinder
from fastsupply.engine.chain import Sides
from fastsupply.engine.paths import shortest_path
from fastsupply.engine.supply import Supply

MOST_LINES = 10
LEG_WORDS = {"source": "source", "rail": "rail", "road": "road", "loc": "LOC"}
_CLOSED_WORDS = {"source": "source closed", "rail": "rail cut", "road": "road cut", "loc": "LOC blocked"}
_BAR_WORDS = {
    "strongpoint exit": "{leg} cannot pass through the enemy strongpoint at {origin}; destroy it",
    "strongpoint entry": "{leg} cannot enter the enemy strongpoint at {hex}; destroy it",
    "fortified line": "fortified line at {origin}/{hex} bars the {leg}; breach it",
    "blown bridge": "{leg} cut by the blown bridge at {origin}/{hex}; repair it",
    "major river": "major river at {origin}/{hex} bars the LOC; it needs a bridge",
    "lake": "lake at {origin}/{hex} bars the LOC until it freezes",
    "swamp entry": "swamp at {hex} bars the LOC, which may enter only along a route",
    "swamp exit": "swamp at {origin} bars the LOC, which may leave only along a route",
}


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:4])} and {len(names) - 4} more"


class Diagnosis:
    def __init__(self, supply: Supply) -> None:
        self.supply, self.chain = supply, supply._solver._chain
        self.rules = SideRules(supply._solver._scenario, supply._solver._side)
        self.ids, self.grid, self.label = self.rules.scenario.units.id, self.rules.grid, self.rules.grid.label
        self.enemy_hexes = np.where(self.chain.friendly, -1, supply.position)
        occupied = np.zeros(self.grid.size, bool)
        occupied[self.enemy_hexes[self.enemy_hexes >= 0]] = True
        self.finder = ObstacleFinder(self.rules, supply, occupied)

    def too_far(self, hex: int) -> tuple[str, ...]:
        """If only its length is wrong with some LOC, say by how much."""
        if not self.supply._open().item(hex):
            return ()
        full, unbarred = self.chain.dense[0], self.chain.dense[-1]
        dry, direct = (
            shortest_path(self.supply, replace(leg, limit=None), self.supply._layer("road"), hex)
            for leg in (full, unbarred)
        )
        if not direct:
            return ()
        # Blame the terrain if it alone is at fault, or if going round it would miss by more.
        spare = self.rules.loc_limit - self.rules.shortened_limit
        if dry and self.rules.loc_limit < len(direct) - 1 and len(dry) <= len(direct) + spare:
            path, limit, terrain = dry, self.rules.loc_limit, []
        else:
            path, limit, terrain = direct, self.rules.shortened_limit, [next(self._shortening(direct))]
        reach = self.supply._layer("loc")
        beyond = next(entered for origin, entered in reversed(list(pairwise(path))) if reach.item(origin))
        nearest = sorted(self.label(other) for other in self._beside(beyond, unbarred.steps) if reach.item(other))
        return (*terrain, f"LOC would be {len(path) - 1}, limit {limit}; in supply at {' or '.join(nearest)}")

    def _shortening(self, path: list[int]) -> Iterator[str]:
        for origin, entered in pairwise(path):
            for kind, steps in self.finder.shortening.items():
                if origin in self._beside(entered, steps):
                    yield f"{kind} at {self.label(entered)} limits the LOC to {self.rules.shortened_limit}"

    def _beside(self, hex: int, steps: Sides) -> list[int]:
        """The neighbours from which `steps` enter a hex."""
        return [other for side, other in enumerate(self.grid.neighbours(hex).tolist()) if steps.item(hex) >> side & 1]

    def obstacles(self, hex: int, reachable: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The lines that describe the easiest way in, and the ids of the enemies on it.

        `reachable` says that `too_far` has an answer, so that a way that only repeats it is left out.
        """
        found = self.finder.find(hex)
        if reachable and (not found or any((each.leg, each.kind) == ("loc", "too long") for each in found)):
            return (), ()
        if not found:
            return ("water or sheer distance parts it from every source",), ()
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
        if len(lines) > MOST_LINES:
            half = MOST_LINES // 2
            lines[half : 1 - half] = [f"and {len(lines) - MOST_LINES + 1} more obstacles, then"]
        return tuple(lines), tuple(dict.fromkeys(self.ids[unit] for _, _, units in groups for unit in units))

    def _occupiers(self, hex: int) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.enemy_hexes == hex).tolist())

    def _controllers(self, hex: int) -> list[int]:
        """The enemies whose zones of control close a hex."""
        if (self.chain.friendly & self.chain.covers & (self.supply.position == hex)).any():
            return []
        beside = np.isin(self.enemy_hexes, self._beside(hex, self.chain.zoc))
        return np.flatnonzero(beside & self.chain.controls).tolist()

    def _describe(self, leg: str, kind: str, enemies: tuple[int, ...], run: list[Obstacle]) -> Iterator[str]:
        first = run[0]
        if enemies:
            closed = f"{_CLOSED_WORDS[leg]} at {_listed([self.label(each.hex) for each in run])} by"
            names = _listed([self.ids[unit] for unit in enemies])
            if kind == "occupied":
                yield f"{closed} {names}; clear the hex"
            else:
                yield f"{closed} the zone of control of {names}; a combat unit there cancels it"
        elif kind == "too long":
            why = " through shortening terrain" if leg == "loc" and first.limit < self.rules.loc_limit else ""
            yield f"{LEG_WORDS[leg]} from {self.label(first.origin)} would be {first.length}, limit {first.limit}{why}"
        elif kind == "unusable rail":
            yield from self._unusable_rail(list(dict.fromkeys(hex for each in run for hex in (each.origin, each.hex))))
        else:
            for each in run:
                places = {"hex": self.label(each.hex), "origin": self.label(each.origin)}
                yield _BAR_WORDS[kind].format(leg=LEG_WORDS[leg], **places)

    def _unusable_rail(self, hexes: list[int]) -> Iterator[str]:
        if cuts := [self.label(hex) for hex in hexes if self.rules.scenario.rail_cuts.item(hex)]:
            yield f"rail cut at {_listed(cuts)}; repair it"
        wrong_gauge = self.rules.wrong_gauge()
        if wrong := [self.label(hex) for hex in hexes if wrong_gauge.item(hex)]:
            where = f"at {wrong[0]}" if len(wrong) == 1 else f"in {len(wrong)} hexes from {wrong[0]} to {wrong[-1]}"
            state = "not converted; convert it" if self.rules.side == "axis" else "converted; convert it back"
            yield f"rail {where} is {state}"
