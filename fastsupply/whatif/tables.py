"""Reduce a scenario's events to the draws, moves and changes of markers that the sampling kernel reads."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import directions, hex_mask
from fastsupply.board.masks import Hexes
from fastsupply.board.steps import side_mask
from fastsupply.checks import choose
from fastsupply.engine.planning.layout import bits_at
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.program import Live
from fastsupply.engine.solving.blocks import rows_of
from fastsupply.errors import ScenarioError, located
from fastsupply.game.events import Event, bundles
from fastsupply.game.hazards import Integers, marker_hazard
from fastsupply.game.scenario import Scenario
from fastsupply.kernels.worlds.sampling import CERTAIN, Chances
from fastsupply.lazy import cached

MAX_OPTIONS = 20_000_000  # destinations and places at risk, over all events


class Move(NamedTuple):
    event: int
    unit: int
    hexes: Integers  # its options; just -1 for a removal
    weights: NDArray[np.float64]
    is_bound: bool = False  # it takes only those options where a unit may stand in the world's weather
    is_advance: bool = False  # it has one option, which is never taken
    rank: int = 0  # advances are made in this order


class MarkerChange(NamedTuple):
    """An event that changes a marker."""

    event: int
    marker: str
    value: bool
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


def _destinations(scenario: Scenario[Any], event: Event, unit: int) -> tuple[Integers, NDArray[np.float64]]:
    grid = scenario.map.grid
    if isinstance(event.to, Mapping):
        return np.array([*map(grid.index, event.to)]), np.array(list(event.to.values()))
    if event.kind == "eliminate":
        hexes = np.array([-1])
    elif event.within is None:
        hexes = event.to
    else:
        centre = scenario.stations()[unit] if event.near is None else grid.index(event.near)
        if centre < 0:
            raise ScenarioError(f"{event.unit!r} is off the map, so 'within' needs 'near'")
        (row, column), span = divmod(centre, grid.columns), min(event.within, max(grid.shape))
        rows, columns = (
            np.arange(max(row - span, 0), min(row + span + 1, grid.rows)),
            column + np.arange(-span, span + 1),
        )
        columns = np.unique(columns % grid.columns) if grid.wrap else columns[(columns >= 0) & (columns < grid.columns)]
        box = (rows[:, None] * grid.columns + columns).ravel()
        hexes = box[grid.distance(box, centre) <= event.within]
    return hexes, np.ones(len(hexes))


def _joined(parts: list[Any], dtype: Any = np.int32) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *parts]).astype(dtype)


def _out_of_certain(chances: Any) -> Integers:
    return np.rint(np.asarray(chances) * CERTAIN).astype(np.int64)


class EventTables:
    def __init__(self, scenario: Scenario[Any], rooms: Mapping[str, Hexes], turns: int = 1) -> None:
        """`rooms` has the hexes where a unit may stand, for each weather that could come."""
        self.rooms, self.room_ever = rooms, reduce(or_, rooms.values())
        self.scenario, self.events, self.turns = scenario, scenario.what_if.events, turns
        self._groups = bundles(self.events)
        self._arriving = {event.unit for event in self.events if event.to is not None or event.near is not None}
        self.draw_of = [0] * len(self.events)
        self._draws = [(1.0, 0, False)]  # chance, the draw that it needs, whether it excludes the one before
        self.moves: list[Move] = []
        self.hazards: list[MarkerChange] = []
        self._draw_events()
        options = 0
        for number, event in enumerate(self.events):
            with located(f"what_if.events #{number + 1}"):
                add = self._add_advance if event.units else self._add_move if event.unit else self._add_hazard
                options += add(number, event)
                if options > MAX_OPTIONS:
                    raise ScenarioError(f"the events name more than the limit of {MAX_OPTIONS:,} places")
        # An elimination beats any move, and a later move an earlier one.
        self.moves.sort(key=lambda move: (move.unit, move.hexes[0] >= 0, -move.event))

    def _draw_events(self) -> None:
        chances = self._given_no_rival(1)
        for group in self._groups:
            for place, bundle in enumerate(group):
                for number in bundle.events:
                    self.draw_of[number] = len(self._draws)
                self._draws.append((next(chances), 0, place > 0))

    @property
    def draw_count(self) -> int:
        return len(self._draws)

    def _given_no_rival(self, turn: int) -> Iterator[float]:
        for group in self._groups:
            left = 1.0
            for chance in (bundle.chance_in(turn) for bundle in group):
                yield 1.0 if 0 < chance >= left - 1e-12 else chance / max(left, 1e-12)
                left -= chance

    def event_chances(self, turn: int) -> Integers:
        """The first entries of `Chances.chance` in this turn. The later ones are rates, which never change."""
        return _out_of_certain([1.0, *self._given_no_rival(turn)])

    def _waits_to_arrive(self, number: int, unit: int) -> bool:
        """Whether this event moves a unit from wherever it stands, though another event has yet to bring it on."""
        event = self.events[number]
        later = self.turns > 1 or not self._draws[self.draw_of[number]][0]
        return later and event.is_wander and event.unit in self._arriving and self.scenario.stations()[unit] < 0

    def _is_afloat(self, unit: int) -> bool:
        return (station := self.scenario.stations()[unit]) >= 0 and not self.room_ever.item(station)

    def _add_advance(self, number: int, event: Event) -> int:
        for unit in map(self.scenario.units.index, event.units):
            if self.scenario.keeps_to_water(unit) or (self._is_afloat(unit) and self.scenario.assumes_room):
                raise ScenarioError(f"{self.scenario.units.id[unit]!r} is on water, and an advance goes over land")
            self.moves.append(Move(number, unit, np.zeros(1, np.int64), np.ones(1), False, True, len(self.moves)))
        return len(event.units)

    def _add_move(self, number: int, event: Any) -> int:
        unit = self.scenario.units.index(event.unit)
        if self._waits_to_arrive(number, unit):
            self.moves.append(Move(number, unit, np.zeros(1, np.int64), np.ones(1)))  # an option that is never taken
            return 1
        hexes, weights = _destinations(self.scenario, event, unit)
        scenario, is_afloat = self.scenario, self._is_afloat(unit)
        is_bound = event.within is not None
        if is_bound and is_afloat and scenario.assumes_room:
            raise ScenarioError(f"{event.unit!r} is on water, where no move puts a unit; define `stand` in the rules")
        if event.to is not None:
            for hex in hexes[scenario.map.missing.take(hexes)]:
                scenario.map.present_hex(hex)
            is_meant = is_afloat or isinstance(event.to, Mapping) or not self.room_ever.take(hexes).any()
            is_bound = not (scenario.sends_anywhere or (is_meant and scenario.assumes_room))
        if is_bound:
            self._check_room(event, hexes)
            kept = self.room_ever.take(hexes)
            hexes, weights = hexes[kept], weights[kept]
        self.moves.append(Move(number, unit, hexes, weights, is_bound))
        return len(hexes)

    def _check_room(self, event: Event, hexes: Integers) -> None:
        """A set of hexes needs one where a unit may stand. A hex with a weight of its own must be such a hex."""
        for weather, room in self.rooms.items():
            when = f" in {weather} weather" if len(self.rooms) > 1 else ""
            barred = hexes[~room.take(hexes)]
            if len(barred) and event.within is None and (isinstance(event.to, Mapping) or len(barred) == len(hexes)):
                label = self.scenario.map.grid.label(barred.item(0))
                raise ScenarioError(f"no unit may stand in {label}{when}, by the definition `stand`")
            if len(barred) == len(hexes):
                raise ScenarioError(f"no unit may stand within {event.within} of {event.near or event.unit}{when}")

    def _with_rival(self, marker: str, value: bool) -> list[tuple[str, bool]]:
        """This change of a marker, and any that it implies. Setting one side's control clears the other's."""
        rival = self.scenario.rival_markers.get(marker) if value else None
        return [(marker, value), *([(rival, False)] if rival else [])]

    @cached
    def _ever(self) -> dict[tuple[str, bool], NDArray[np.bool_]]:
        """For each marker and value, the places that have that value now, or that some event may give it."""
        masks, grid = self.scenario.marker_masks(), self.scenario.map.grid
        ever = {(name, value): mask == value for name, mask in masks.items() for value in (False, True)}
        for event in self.events:
            with suppress(ScenarioError):  # a faulty event is reported under its own number
                if event.is_anywhere:
                    for change in self._with_rival(choose("marker", event.marker, masks), event.kind == "set-marker"):
                        ever[change][...] = True
                elif not (event.unit or event.units) and (hazard := self.scenario.hazard(event)).marker in masks:
                    places = hazard.places
                    at = places if places.ndim == 1 else 6 * places[:, 0] + directions(grid, places)
                    for change in self._with_rival(hazard.marker, hazard.value):
                        ever[change].flat[at] = True
        return ever

    def _hazard_of(self, event: Event) -> tuple[str, Integers, bool]:
        if self.turns == 1 or not event.is_anywhere:
            return self.scenario.hazard(event)
        name, value = choose("marker", event.marker, self.scenario.marker_masks()), event.kind == "set-marker"
        return marker_hazard(self.scenario.map, event, name, self._ever[name, not value] != value)

    def _every_hazard(self) -> Iterator[MarkerChange]:
        for hazard in self.hazards:
            for marker, value in self._with_rival(hazard.marker, hazard.value):
                yield hazard._replace(marker=marker, value=value)

    def _add_hazard(self, number: int, event: Event) -> int:
        (marker, places, value), draw = self._hazard_of(event), self.draw_of[number]
        draws = np.full(len(places), draw)
        if event.rate is not None and len(places) <= MAX_OPTIONS:
            draws = len(self._draws) + np.arange(len(places))
            self._draws += [(event.rate, draw, False)] * len(places)
        self.hazards.append(MarkerChange(number, marker, value, places, draws))
        return len(places)

    def live_markers(self) -> Live:
        grid, live = self.scenario.map.grid, dict[str, Any]()
        for hazard in self._every_hazard():
            mask = hex_mask(grid, hazard.places) if hazard.places.ndim == 1 else side_mask(grid, hazard.places)
            live[hazard.marker] = live.get(hazard.marker, False) | mask
        return live

    def _changes(self, plan: Plan) -> Iterator[Integers]:
        """Yield the changes in the order of the events. Each row is a plane, a hex, a draw and a value."""
        for hazard in self._every_hazard():
            hexes, draws, sides = hazard.places, hazard.draws, np.full(len(hazard.places), -1)
            if hexes.ndim > 1:
                pairs = np.concatenate([hexes, hexes[:, ::-1]])
                hexes, draws, sides = pairs[:, 0], np.tile(draws, 2), directions(self.scenario.map.grid, pairs)
            for (marker, side), number in plan.markers.items():
                hit = (sides == (-1 if side is None else side)) & bits_at(plan.exists, plan.layout.slots_of(hexes))
                if marker == hazard.marker:
                    yield np.stack(np.broadcast_arrays(number, hexes[hit], draws[hit], hazard.value), axis=1)

    def for_plan(self, plan: Plan, weather: str) -> Chances:
        """The tables for one weather's plan. Each has its own, since the weather decides which markers matter."""
        changes = np.concatenate([np.empty((0, 4), np.int64), *self._changes(plan)])
        places, place_of = np.unique(changes[:, :2], axis=0, return_inverse=True)
        marked = np.zeros(len(places), np.int64)
        for number in np.unique(places[:, 0]).tolist():
            own = places[:, 0] == number
            marked[own] = bits_at(plan.planes[number].initial, plan.layout.slots_of(places[own, 1]))
        first_option = np.cumsum([0, *(len(move.hexes) for move in self.moves)])
        room = self.rooms[weather]
        tables = [
            _alias_table(move.weights * room.take(move.hexes) if move.is_bound else move.weights) for move in self.moves
        ]
        chance, needs, exclusive = np.array(self._draws).T
        units = self.scenario.units
        return Chances(
            chance=_out_of_certain(chance),
            needs=needs.astype(np.int32),
            exclusive=exclusive.astype(np.int32),
            dice=np.arange(len(chance)),
            move_dice=np.arange(len(self.moves)),
            first_move=np.searchsorted([move.unit for move in self.moves], np.arange(len(units) + 1)).astype(np.int32),
            move_draw=np.array([self.draw_of[move.event] for move in self.moves], np.int32),
            first_option=first_option.astype(np.int32),
            option_row=_joined([rows_of(move.hexes) for move in self.moves]),
            threshold=_joined([np.rint(shares * 2**32) for shares, _ in tables], np.int64),
            alias=_joined([alias + first for (_, alias), first in zip(tables, first_option, strict=False)]),
            home=rows_of(units.hex),
            places=np.column_stack([places, marked]).astype(np.int32, order="C"),
            changes=np.stack([changes[:, 2], place_of.ravel(), changes[:, 3]], axis=1).astype(np.int32),
        )
