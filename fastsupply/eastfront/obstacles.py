"""For a unit that is cut off: the way to it that the fewest and slightest obstacles block."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import count
from operator import or_
from typing import NamedTuple

import numpy as np

from fastsupply.board.map import Hexside
from fastsupply.board.masks import Sides
from fastsupply.eastfront.legs import Program, Reasons, SideRules
from fastsupply.game.supply import Supply

LEGS = ("loc", "road", "rail")  # in the order that a search back from the unit meets them
MAX_STATES = 60_000
# Roughly how hard a player finds each to mend. Terrain, which he cannot mend, costs the most.
_EFFORT = {"unusable rail": 2, "zone": 4, "occupied": 5, "blown bridge": 6}
_TERRAIN_EFFORT = 12
_EXTRA_HEX_EFFORT = 3  # for each hex by which the unit must come to meet its supply


@dataclass(frozen=True)
class Obstacle:
    leg: str
    kind: str  # "occupied", "zone", or the name of a bar in SideRules
    hex: int  # the hex that supply cannot enter
    origin: int  # the hex that it would come from


@dataclass(frozen=True)
class Way:
    """From the source outward. Once the obstacles are gone, every leg is legal but for the length of the LOC."""

    obstacles: list[Obstacle]
    loc: list[int]


class _State(NamedTuple):
    leg: int
    hex: int
    length: int  # steps taken on this leg
    shortened: bool


class _Trail(NamedTuple):
    """A state, what blocks the step from it towards the unit, and the rest of the way there."""

    state: _State
    obstacles: tuple[Obstacle, ...]
    onward: "_Trail | None"


def _way(trail: _Trail | None) -> Way:
    way = Way([], [])
    while trail is not None:
        way.obstacles.extend(reversed(trail.obstacles))
        if trail.state.leg == 0:
            way.loc.append(trail.state.hex)
        trail = trail.onward
    return way


def _effort(obstacles: tuple[Obstacle, ...]) -> int:
    return sum(_EFFORT.get(obstacle.kind, _TERRAIN_EFFORT) for obstacle in obstacles)


def _masks(reasons: Reasons) -> dict[str, Sides]:
    return {name: steps.mask for name, steps in reasons.items()}


class ObstacleFinder:
    """A cheapest-first search back from the unit, in which whatever a player can mend is passed at a price."""

    def __init__(self, rules: SideRules, supply: Supply[Program], occupied: np.ndarray) -> None:
        self.rules, self.occupied = rules, occupied
        program = supply.program
        self.passable, self.open = program.land, supply.hexes_in(program.open)
        self.sources, self.rail = program.sources.fixed, supply.layer("rail")
        self.lines = (
            rules.grid.inner_sides,
            rules.map.sides_with(Hexside.MAIN_ROAD),
            rules.map.sides_with(Hexside.RAIL),
        )
        self.bars = tuple(map(_masks, (rules.loc_bars(), rules.road_bars(), rules.rail_bars())))
        self.shortening = _masks(rules.shortening())
        self._shortening = reduce(or_, self.shortening.values(), np.zeros(rules.grid.shape, np.uint8))
        self._steps_into = lru_cache(MAX_STATES)(self._new_steps_into)  # units near each other search the same ground
        self.limits = (rules.loc_limit, rules.road_limit, rules.rules.rail_limit)
        steps = rules.grid.shifts
        self.offsets = (steps[..., 0] * rules.grid.columns + steps[..., 1]).tolist()

    def closure(self, leg: str, hex: int) -> tuple[Obstacle, ...]:
        if self.open.item(hex):
            return ()
        return (Obstacle(leg, "occupied" if self.occupied.item(hex) else "zone", hex, hex),)

    def _new_steps_into(self, leg: int, hex: int) -> list[tuple[int, tuple[Obstacle, ...], int, bool]]:
        """Each hex from which a leg could enter this one, what blocks that step, its effort, and whether it shortens."""
        name, (row, column), steps = LEGS[leg], divmod(hex, self.rules.grid.columns), []
        closed, lines = self.closure(name, hex), self.lines[leg].item(hex)
        bars = [(kind, sides) for kind, mask in self.bars[leg].items() if (sides := mask.item(hex))]
        shortening = self._shortening.item(hex) if leg == 0 else 0
        for side, offset in enumerate(self.offsets[row & 1][column & 1]):
            if lines >> side & 1 and self.passable.item(origin := hex + offset):
                found = (*closed, *(Obstacle(name, kind, hex, origin) for kind, sides in bars if sides >> side & 1))
                steps.append((origin, found, _effort(found), bool(shortening >> side & 1)))
        return steps

    def _moves(self, state: _State, long_loc: bool) -> Iterator[tuple[_State, tuple[Obstacle, ...], int]]:
        """Each state nearer the source, what blocks the step from it, and the effort."""
        leg, hex, length, was_shortened = state
        if leg + 1 < len(LEGS):
            yield _State(leg + 1, hex, 0, False), (), 0
        elif self.sources.item(hex):
            yield _State(len(LEGS), hex, 0, False), (closed := self.closure("source", hex)), _effort(closed)
        for origin, obstacles, effort, shortens in self._steps_into(leg, hex):
            shortened = was_shortened or shortens
            limit = self.rules.shortened_limit if shortened else self.limits[leg]
            if limit is None or length < limit:
                yield _State(leg, origin, 0 if limit is None else length + 1, shortened), obstacles, effort
            elif leg == 0 and long_loc:
                yield _State(leg, origin, self.limits[0], shortened), obstacles, effort + _EXTRA_HEX_EFFORT

    def find(self, hex: int, *, long_loc: bool) -> Way | None:
        """None if no way is near enough to name. Only with `long_loc` may the LOC pass its limit."""
        order = count()
        heap = [(0, next(order), _Trail(_State(0, hex, 0, False), (), None))]
        shortest: dict[tuple[int, int, bool], int] = {}
        while heap and len(shortest) < MAX_STATES:
            effort, _, trail = heapq.heappop(heap)
            state = trail.state
            if state.leg == len(LEGS) or (state.leg == len(LEGS) - 1 and self._on_live_rail(state)):
                return _way(trail)
            # A state that cost more is worth a look only if it has more of its leg left.
            place = (state.leg, state.hex, state.shortened)
            if state.length >= shortest.get(place, state.length + 1):
                continue
            shortest[place] = state.length
            for earlier, obstacles, added in self._moves(state, long_loc):
                if earlier.length < shortest.get((earlier.leg, earlier.hex, earlier.shortened), earlier.length + 1):
                    heapq.heappush(heap, (effort + added, next(order), _Trail(earlier, obstacles, trail)))
        return None

    def _on_live_rail(self, state: _State) -> bool:
        """With a limit on rail, only a source shows that the rest of the line is short enough."""
        return self.limits[-1] is None and self.rail.item(state.hex)
