"""The routes of the events that advance units towards a hex."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.masks import Hexes
from fastsupply.engine.program import Program
from fastsupply.engine.program.areas import Marked, in_order
from fastsupply.engine.solving.amounts import exact_points, points_of
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.game.events import Event
from fastsupply.game.prices import Priced
from fastsupply.game.scenario import Scenario
from fastsupply.kernels.worlds.advances import Advances
from fastsupply.whatif.tables import EventTables

MAX_ROUTE_HEXES = 100_000_000  # hexes, times weathers, times different pairs of a target and a cost table
_MOST_PRICE = 2**52  # scipy adds prices as floats, which are exact up to here


class _Routes(NamedTuple):
    """By hex, the next hex on a cheapest way to a target, or -1, and the price of that step. A price of 1 is `unit` points."""

    onward: NDArray[np.int32]
    prices: NDArray[np.int64]
    unit: Fraction


def _fixed_prices(setting: Scenario[Any], program: Program, costs: Any) -> Priced:
    with located("costs"):
        priced = setting.movement_costs(program, costs)
        if gates := [gate for _, steps in priced if not steps.is_fixed for gate in steps.gates]:
            markers = [node.marker[0] for node in in_order(gates) if isinstance(node, Marked)]
            cause = f"{markers[0]}, which an event changes" if markers else "where units stand"
            raise ScenarioError(
                f"the prices depend on {cause}, but an advance has one route in all worlds;"
                " give it a table that does not, or move the units with `move` events"
            )
    return priced


def _routes_to(target: int, grid: Grid, room: Hexes, priced: Priced) -> _Routes:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    unit, around = (
        Fraction(1, math.lcm(*(price.denominator for price, _ in priced))),
        grid.neighbours(np.arange(grid.size)),
    )
    leaving = np.full(around.shape, np.inf)  # the price of the step out of each hex by each side
    for price, steps in priced:
        for side, ends in enumerate(around.T):
            leaving[(ends >= 0) & (steps.mask.take(ends) >> (side + 3) % 6 & 1 != 0) & room.take(ends), side] = (
                price / unit
            )
    origins, sides = np.nonzero(np.isfinite(leaving))
    # Of routes that cost the same, one with fewer steps wins, so that free steps cannot lead round in a ring.
    weights = leaving + (sliver := 1 / (2 << grid.size.bit_length()))
    backward = csr_array((weights[origins, sides], (around[origins, sides], origins)), shape=(grid.size, grid.size))
    to_go = dijkstra(backward, indices=target)
    if to_go[np.isfinite(to_go)].max() > _MOST_PRICE * sliver:
        raise ScenarioError("costs: its prices are too large or too finely divided for a map of this size")
    is_cheapest = np.isfinite(weights) & np.isfinite(to_go)[:, None] & (weights + to_go[around] == to_go[:, None])
    side = np.where(is_cheapest, grid.distance(around.clip(0), target), grid.size).argmin(axis=1)
    hexes, goes_on = np.arange(grid.size), is_cheapest.any(axis=1)
    onward, prices = np.where(goes_on, around[hexes, side], -1), np.where(goes_on, leaving[hexes, side], 0)
    return _Routes(onward.astype(np.int32), prices.astype(np.int64), unit)


def _checked_routes(setting: Scenario[Any], program: Program, room: Hexes, event: Event) -> _Routes:
    grid, when = setting.map.grid, f" in {setting.weather} weather" if setting.weather else ""
    if not room.item(target := grid.index(event.towards)):
        raise ScenarioError(f"towards: no unit may stand in {event.towards}{when}")
    return _routes_to(target, grid, room, _fixed_prices(setting, program, event.costs))


class AdvanceTables:
    def __init__(
        self, tables: EventTables, programs: Sequence[Program], movers: NDArray[np.int32], is_sampled: bool
    ) -> None:
        """`programs` are those of each of the tables' weathers. If positions are sampled, every unit's hex varies."""
        self._tables, units, self._size = tables, tables.scenario.units, tables.scenario.map.grid.size
        self._orders = sorted((move for move in tables.moves if move.is_advance), key=lambda move: move.rank)
        sides = dict.fromkeys(units.side[move.unit] for move in self._orders)
        self._side_of = np.zeros(len(units), np.int32)
        for row, side in enumerate(sides, 1):
            self._side_of[units.side == side] = row
        self._varying = np.arange(len(units), dtype=np.int32) if is_sampled else movers
        still = np.setdiff1d(np.flatnonzero(units.hex >= 0), self._varying)
        self.crowds = np.zeros((len(sides) + 1, self._size), np.int32)
        np.add.at(self.crowds, (self._side_of[still], units.hex[still]), self._side_of[still] > 0)
        np.add.at(self.crowds[0], units.hex[still], 1)
        self._stuck = {move.event for move in self._orders}
        self.by_weather = [self._for(*each) for each in zip(tables.rooms, programs, strict=True)]
        for number in sorted(self._stuck)[:1]:
            towards = tables.events[number].towards
            raise ScenarioError(f"what_if.events #{number + 1}: none of its units has a way to {shown(towards)}")

    def _for(self, weather: str, program: Program) -> Advances:
        tables, scenario, routes, orders = self._tables, self._tables.scenario, dict[str, _Routes](), []
        setting = scenario if weather == scenario.weather else scenario.replace(weather=weather)
        for move in self._orders:
            event, hex = tables.events[move.event], scenario.units.hex.item(move.unit)
            with located(f"what_if.events #{move.event + 1}"):
                if (key := repr((event.towards, event.costs))) not in routes:
                    if (len(routes) + 1) * len(tables.rooms) * self._size > MAX_ROUTE_HEXES:
                        raise ScenarioError(
                            f"hexes x weathers x the targets of advances is past the limit of {MAX_ROUTE_HEXES:,}"
                        )
                    routes[key] = _checked_routes(setting, program, tables.rooms[weather], event)
                points = exact_points(points_of(scenario.units, move.unit, event.points)) // routes[key].unit
            orders.append((tables.draw_of[move.event], move.unit, [*routes].index(key), min(points, _MOST_PRICE)))
            if hex < 0 or routes[key].onward[hex] >= 0 or hex == scenario.map.grid.index(event.towards):
                self._stuck.discard(move.event)
        return Advances(
            orders=np.array(orders, np.int64),
            hexes=self._size,
            onward=np.array([each.onward for each in routes.values()]),
            prices=np.array([each.prices for each in routes.values()]),
            side_of=self._side_of,
            varying=self._varying,
        )
