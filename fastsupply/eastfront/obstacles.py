"""For a unit that is cut off: the way to it that the fewest and slightest obstacles block."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from fastsupply.board.map import Hexside
from fastsupply.eastfront.legs import SideRules
from fastsupply.engine.supply import Supply

LEGS = ("loc", "road", "rail")  # in the order that a search back from the unit meets them
MAX_STATES = 60_000
# Roughly how hard a player finds each to mend. Terrain, which he cannot mend, costs the most.
_EFFORT = {"unusable rail": 2, "too long": 3, "zone": 4, "occupied": 5, "blown bridge": 6}
_TERRAIN_EFFORT = 12


@dataclass(frozen=True)
class Obstacle:
    leg: str
    kind: str  # "occupied", "zone", "too long", or the name of a bar in SideRules
    hex: int  # the hex that supply cannot enter
    origin: int  # the hex that it would come from
    length: int = 0  # if too long: the leg's length from `origin` on, and its limit
    limit: int = 0


class _State(NamedTuple):
    leg: int
    hex: int
    length: int  # steps taken on this leg
    shortened: bool


class ObstacleFinder:
    """A cheapest-first search back from the unit, in which every rule but water may be broken at a price."""

    def __init__(self, rules: SideRules, supply: Supply, occupied: np.ndarray) -> None:
        self.rules, self.occupied = rules, occupied
        chain = supply._solver._chain
        self.passable, self.open = chain.passable, supply._open()
        self.sources, self.rail = chain.sources, supply._layer("rail")
        self.lines = (
            rules.grid._inner_sides,
            rules.map._sides(Hexside.MAIN_ROAD),
            rules.map._sides(Hexside.RAIL),
        )
        self.bars = (rules.loc_bars(), rules.road_bars(), rules.rail_bars())
        self.shortening = rules.shortening()
        self.limits = (rules.loc_limit, rules.road_limit, rules.rules.rail_limit)
        steps = rules.grid._steps
        self.offsets = (steps[..., 0] * rules.grid.columns + steps[..., 1]).tolist()

    def closure(self, leg: str, hex: int) -> tuple[Obstacle, ...]:
        if self.open.item(hex):
            return ()
        return (Obstacle(leg, "occupied" if self.occupied.item(hex) else "zone", hex, hex),)

    def _moves(self, state: _State, long_loc: bool) -> Iterator[tuple[_State, tuple[Obstacle, ...]]]:
        leg, hex, name = state.leg, state.hex, LEGS[state.leg]
        closed = self.closure(name, hex)
        if leg + 1 < len(LEGS):
            yield _State(leg + 1, hex, 0, False), ()
        elif self.sources.item(hex):
            yield _State(len(LEGS), hex, 0, False), self.closure("source", hex)
        row, column = divmod(hex, self.rules.grid.columns)
        for side, offset in enumerate(self.offsets[row & 1][column & 1]):
            origin = hex + offset
            if not (self.lines[leg].item(hex) >> side & 1 and self.passable.item(origin)):
                continue
            broken = [kind for kind, steps in self.bars[leg].items() if steps.item(hex) >> side & 1]
            shortened = leg == 0 and (
                state.shortened or any(steps.item(hex) >> side & 1 for steps in self.shortening.values())
            )
            limit = self.rules.shortened_limit if shortened else self.limits[leg]
            obstacles = (*closed, *(Obstacle(name, kind, hex, origin) for kind in broken))
            if limit is not None and state.length >= limit:
                if leg == 0 and not long_loc:
                    continue
                obstacles += (Obstacle(name, "too long", hex, origin, state.length + 1, limit),)
            yield _State(leg, origin, 0 if limit is None else state.length + 1, shortened), obstacles

    def find(self, hex: int) -> list[Obstacle]:
        """The obstacles in order from the source outward. Empty if no way is near enough to name."""
        # Nothing but moving the unit mends a LOC that is too long, so that way is the last resort.
        return self._cheapest(hex, long_loc=False) or self._cheapest(hex, long_loc=True)

    def _cheapest(self, hex: int, long_loc: bool) -> list[Obstacle]:
        order = count()
        heap: list[tuple[int, int, _State, tuple[Obstacle, ...]]] = [(0, 0, _State(0, hex, 0, False), ())]
        shortest: dict[tuple[int, int, bool], int] = {}
        while heap and len(shortest) < MAX_STATES:
            effort, _, state, met = heapq.heappop(heap)
            if state.leg == len(LEGS) or (state.leg == len(LEGS) - 1 and self._on_live_rail(state)):
                return list(reversed(met))
            # A state that cost more is worth a look only if it has more of its leg left.
            place = (state.leg, state.hex, state.shortened)
            if state.length >= shortest.get(place, state.length + 1):
                continue
            shortest[place] = state.length
            for onward, obstacles in self._moves(state, long_loc):
                added = sum(_EFFORT.get(obstacle.kind, _TERRAIN_EFFORT) for obstacle in obstacles)
                heapq.heappush(heap, (effort + added, next(order), onward, met + obstacles))
        return []

    def _on_live_rail(self, state: _State) -> bool:
        """With a limit on rail, only a source shows that the rest of the line is short enough."""
        return self.limits[-1] is None and self.rail.item(state.hex)
