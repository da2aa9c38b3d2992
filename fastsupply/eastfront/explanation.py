"""Why a unit is in supply or out of it, in a player's words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from fastsupply.eastfront.legs import SideRules
from fastsupply.eastfront.obstacles import Obstacle, ObstacleFinder
from fastsupply.engine.chain import Sides
from fastsupply.engine.paths import shortest_path, trace
from fastsupply.engine.supply import Supply

_LEG_WORDS = {"source": "source", "rail": "rail", "road": "road", "loc": "LOC"}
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


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A supplied unit has `legs`; any other has `causes`. Hexes are printed labels.

    `legs` maps "rail", "road" and "loc" to the hexes of each leg that is not empty, from the source outward.
    `blockers` are the enemy units named in `causes`.
    """

    unit: str
    hex: str | None
    supplied: bool
    source: str | None = None
    legs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    loc_length: int | None = None
    causes: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = f" at {self.hex}" if self.hex else ""
        lines = [f"{self.unit}{place} is {'in' if self.supplied else 'out of'} supply", *self.causes]
        if self.supplied:
            lines.append(f"source     {self.source}")
        lines += [f"{_LEG_WORDS[leg]:4} {len(hexes) - 1:4}  {' '.join(hexes)}" for leg, hexes in self.legs.items()]
        return "\n  ".join(lines)


class Explainer:
    def __init__(self, supply: Supply) -> None:
        self.supply, self.chain = supply, supply._solver._chain
        self.rules = SideRules(supply._solver._scenario, supply._solver._side)
        self.units, self.grid, self.label = self.rules.scenario.units, self.rules.grid, self.rules.grid.label
        self.enemy_hexes = np.where(self.chain.friendly, -1, supply.position)

    @cached_property
    def finder(self) -> ObstacleFinder:
        occupied = np.zeros(self.grid.size, bool)
        occupied[self.enemy_hexes[self.enemy_hexes >= 0]] = True
        return ObstacleFinder(self.rules, self.supply, occupied)

    def explain(self, name: str | int) -> Explanation:
        unit = self.units.index(name)
        hex = int(self.supply.position[unit])
        result = Explanation(unit=self.units.id[unit], hex=self.label(hex) if hex >= 0 else None, supplied=False)
        if self.supply.supplied[unit]:
            legs = {leg: tuple(map(self.label, hexes)) for leg, hexes in trace(self.supply, hex)}
            source = next((hexes[0] for hexes in legs.values()), result.hex)
            length = len(legs["loc"]) - 1 if "loc" in legs else 0
            return replace(result, supplied=True, source=source, legs=legs, loc_length=length)
        if cause := self._hopeless(unit, hex):
            return replace(result, causes=(cause,))
        obstacles = self.finder.find(hex)
        blockers: dict[int, None] = {}
        causes = [
            *self._too_far(hex),
            *self._describe(obstacles or [*self.finder.closure("loc", hex)], blockers),
        ]
        if not obstacles:
            causes.append("no source is within a LOC of it, nor a railway or main road that could carry supply")
        return replace(result, causes=tuple(causes), blockers=tuple(self.units.id[unit] for unit in blockers))

    def _hopeless(self, unit: int, hex: int) -> str | None:
        side = self.rules.side
        if not self.chain.friendly[unit]:
            return f"it is {self.units.side[unit]}, and this is {side} supply"
        if hex < 0:
            return "it is off the map"
        if not self.chain.passable.item(hex):
            return f"{self.label(hex)} is water, which no supply enters"
        return None if self.chain.sources.any() else f"the {side} side has no source on land"

    def _too_far(self, hex: int) -> Iterator[str]:
        """If only its length is wrong with some LOC, say by how much."""
        if not self.supply._open().item(hex):
            return
        unbarred = replace(self.chain.dense[-1], limit=None)
        path = shortest_path(self.supply, unbarred, self.supply._layer("road"), hex)
        if not path:
            return
        length, limit = len(path) - 1, self.rules.loc_limit
        if length <= limit:
            limit = self.rules.shortened_limit
            for origin, entered in pairwise(path):
                side = self.grid.neighbours(entered).tolist().index(origin)
                kinds = [kind for kind, steps in self.finder.shortening.items() if steps.item(entered) >> side & 1]
                if kinds:
                    yield f"{kinds[0]} at {self.label(entered)} limits the LOC to {limit}"
                    break
        reach = self.supply._layer("loc")
        beyond = next(entered for origin, entered in reversed(list(pairwise(path))) if reach.item(origin))
        nearest = sorted(self.label(other) for other in self._beside(beyond, unbarred.steps) if reach.item(other))
        yield f"LOC would be {length}, limit {limit}; in supply at {' or '.join(nearest)}"

    def _beside(self, hex: int, steps: Sides) -> list[int]:
        """The neighbours from which `steps` enter a hex."""
        return [other for side, other in enumerate(self.grid.neighbours(hex).tolist()) if steps.item(hex) >> side & 1]

    def _describe(self, obstacles: list[Obstacle], blockers: dict[int, None]) -> Iterator[str]:
        """Word the obstacles, adding each enemy unit to `blockers` as it is named."""
        occupiers = {unit for obstacle in obstacles for unit in self._occupiers(obstacle.hex)}
        for (leg, kind), group in groupby(obstacles, lambda obstacle: (obstacle.leg, obstacle.kind)):
            run = list(group)
            if kind == "too long":
                limit = self.rules.road_limit if leg == "road" else self.rules.rules.rail_limit or 0
                yield f"{leg} from {self.label(run[0].origin)} would be {limit + len(run)}, limit {limit}"
            elif kind == "unusable rail":
                yield from self._unusable_rail(run)
            elif kind in _BAR_WORDS:
                for obstacle in run:
                    places = {"hex": self.label(obstacle.hex), "origin": self.label(obstacle.origin)}
                    yield _BAR_WORDS[kind].format(leg=_LEG_WORDS[leg], **places)
            else:
                for obstacle in run:
                    yield from self._closed(obstacle, occupiers, blockers)

    def _occupiers(self, hex: int) -> list[int]:
        return np.flatnonzero(self.enemy_hexes == hex).tolist()

    def _closed(self, obstacle: Obstacle, occupiers: set[int], blockers: dict[int, None]) -> Iterator[str]:
        """A unit that stands in the way is named where it stands, and not again for its zone."""
        hex = obstacle.hex
        opening = f"{_CLOSED_WORDS[obstacle.leg]} at {self.label(hex)} by"
        if standing := self._occupiers(hex):
            blockers.update(dict.fromkeys(standing))
            yield f"{opening} {self._named(standing)}; clear the hex"
        if (self.chain.friendly & self.chain.covers & (self.supply.position == hex)).any():
            return
        beside = self._beside(hex, self.chain.zoc)
        near = np.flatnonzero(np.isin(self.enemy_hexes, beside) & self.chain.controls).tolist()
        if controlling := [unit for unit in near if unit not in occupiers]:
            blockers.update(dict.fromkeys(controlling))
            yield f"{opening} the zone of control of {self._named(controlling)}; a combat unit there cancels it"

    def _named(self, units: list[int]) -> str:
        names = ", ".join(self.units.id[unit] for unit in units[:4])
        return names if len(units) <= 4 else f"{names} and {len(units) - 4} more"

    def _unusable_rail(self, run: list[Obstacle]) -> Iterator[str]:
        hexes = list(dict.fromkeys(hex for obstacle in run for hex in (obstacle.origin, obstacle.hex)))
        for hex in hexes:
            if self.rules.scenario.rail_cuts.item(hex):
                yield f"rail cut at {self.label(hex)}; repair it"
        wrong_gauge = self.rules.wrong_gauge()
        if wrong := [self.label(hex) for hex in hexes if wrong_gauge.item(hex)]:
            where = f"at {wrong[0]}" if len(wrong) == 1 else f"from {wrong[0]} to {wrong[-1]}"
            state = "not converted; convert it" if self.rules.side == "axis" else "converted; convert it back"
            yield f"rail {where} is {state}"
