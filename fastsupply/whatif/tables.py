"""Reduce a scenario's events to the draws, moves and gates that the sampling kernel reads."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Terrain
from fastsupply.engine.blocks import Gates, Integers, rows_of
from fastsupply.errors import ScenarioError, located
from fastsupply.game.events import Event, bundles
from fastsupply.kernels.worlds.sampling import CERTAIN, Chances

MAX_OPTIONS = 20_000_000  # destinations and places at risk, over all events


class Move(NamedTuple):
    event: int
    unit: int
    hexes: Integers  # its options; just -1 for a removal
    weights: NDArray[np.float64]


class Hazard(NamedTuple):
    """An event that takes away steps or sources."""

    event: int
    places: Integers  # [n] hexes, or [n, 2] hexsides
    draws: Integers  # by place


def _alias_table(weights: NDArray[np.float64]) -> tuple[NDArray[np.float64], Integers]:
    """Walker's method: pick an option evenly, then keep it with its share, or else take its alias."""
    scaled = weights / weights.max()
    shares, alias = scaled * len(weights) / scaled.sum(), np.arange(len(weights))
    small, large = np.flatnonzero(shares < 1).tolist(), np.flatnonzero(shares >= 1).tolist()
    while small and large:
        poor, rich = small.pop(), large.pop()
        alias[poor] = rich
        shares[rich] -= 1 - shares[poor]
        (small if shares[rich] < 1 else large).append(rich)
    return shares, alias


def _destinations(scenario: Any, event: Event, unit: int) -> tuple[Integers, NDArray[np.float64]]:
    grid = scenario.map.grid
    if isinstance(event.to, Mapping):
        return np.array([*map(grid.index, event.to)]), np.array(list(event.to.values()))
    if event.kind == "eliminate":
        hexes = np.array([-1])
    elif event.within is None:
        hexes = event.to
    else:
        centre = scenario.units.hex[unit] if event.near is None else grid.index(event.near)
        if centre < 0:
            raise ScenarioError(f"{event.unit!r} is off the map, so 'within' needs 'near'")
        rows, columns = (
            np.arange(max(at - event.within, 0), min(at + event.within + 1, length))
            for at, length in zip(divmod(centre, grid.columns), grid.shape, strict=True)
        )
        box = (rows[:, None] * grid.columns + columns).ravel()
        on_land = scenario.map.terrain.take(box) & Terrain.WATER.value == 0
        hexes = box[(grid.distance(box, centre) <= event.within) & on_land]
        if not len(hexes):
            raise ScenarioError(f"there is no land within {event.within} of {grid.label(centre)}")
    return hexes, np.ones(len(hexes))


def _joined(parts: list[Any], dtype: Any = np.int32) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *parts]).astype(dtype)


class EventTables:
    def __init__(self, scenario: Any) -> None:
        self.scenario, self.events = scenario, scenario.what_if.events
        self.draw_of = [0] * len(self.events)
        self._draws = [(1.0, 0, False)]  # chance, the draw that it needs, whether it excludes the one before
        self.moves: list[Move] = []
        self.hazards: list[Hazard] = []
        self._draw_events()
        options = 0
        for number, event in enumerate(self.events):
            with located(f"what_if.events #{number + 1}"):
                options += self._add_hazard(number, event) if event.unit is None else self._add_move(number, event)
                if options > MAX_OPTIONS:
                    raise ScenarioError(f"the events name more than the limit of {MAX_OPTIONS:,} places")
        # An elimination beats any move, and a later move an earlier one.
        self.moves.sort(key=lambda move: (move.unit, move.hexes[0] >= 0, -move.event))

    def _draw_events(self) -> None:
        for group in bundles(self.events):
            left = 1.0
            for place, (chance, members) in enumerate(group):
                for number in members:
                    self.draw_of[number] = len(self._draws)
                given_no_rival = 1.0 if 0 < chance >= left - 1e-12 else chance / max(left, 1e-12)
                self._draws.append((given_no_rival, 0, place > 0))
                left -= chance

    def _add_move(self, number: int, event: Any) -> int:
        unit = self.scenario.units.index(event.unit)
        self.moves.append(Move(number, unit, *_destinations(self.scenario, event, unit)))
        return len(self.moves[-1].hexes)

    def _add_hazard(self, number: int, event: Event) -> int:
        places, draw = self.scenario.places_at_risk(event), self.draw_of[number]
        draws = np.full(len(places), draw)
        if event.rate is not None and len(places) <= MAX_OPTIONS:
            draws = len(self._draws) + np.arange(len(places))
            self._draws += [(event.rate, draw, False)] * len(places)
        self.hazards.append(Hazard(number, places, draws))
        return len(places)

    def for_solver(self, solver: Any) -> tuple[Gates, Chances]:
        """The weather decides which steps a hazard takes away, so each weather's solver has its own."""
        gates = Gates(self.scenario.map.grid.size)
        lost = [solver._scenario.lost_steps(solver, self.events[h.event].kind, h.places) for h in self.hazards]
        draws = _joined([hazard.draws[steps[0]] for hazard, steps in zip(self.hazards, lost, strict=True)])
        codes = _joined([gates.code(*steps[1:]) for steps in lost], np.int64)
        gates.codes = np.unique(codes)

        first_option = np.cumsum([0, *(len(move.hexes) for move in self.moves)])
        tables = [_alias_table(move.weights) for move in self.moves]
        chance, needs, exclusive = np.array(self._draws).T
        units = self.scenario.units
        return gates, Chances(
            chance=np.rint(chance * CERTAIN).astype(np.int64),
            needs=needs.astype(np.int32),
            exclusive=exclusive.astype(np.int32),
            first_move=np.searchsorted([move.unit for move in self.moves], np.arange(len(units) + 1)).astype(np.int32),
            move_draw=np.array([self.draw_of[move.event] for move in self.moves], np.int32),
            first_option=first_option.astype(np.int32),
            option_row=_joined([rows_of(move.hexes) for move in self.moves]),
            threshold=_joined([np.rint(shares * 2**32) for shares, _ in tables], np.int64),
            alias=_joined([alias + first for (_, alias), first in zip(tables, first_option, strict=False)]),
            home=rows_of(units.hex),
            closings=np.stack([draws, gates.numbers(codes)], axis=1),
        )
