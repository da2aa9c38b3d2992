"""What the scenarios of every game have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.board.units import Units
from fastsupply.checks import choose, instance
from fastsupply.engine.routes.solver import RouteSolver
from fastsupply.engine.solver import Solver
from fastsupply.errors import ScenarioError, located
from fastsupply.game.contract import Game
from fastsupply.game.events import Event, WhatIf
from fastsupply.game.explanation import Explanation
from fastsupply.game.registry import game_for
from fastsupply.values import Drawable, Value

Entry = TypeVar("Entry")


def by_side(what: str, given: Any, sides: Collection[str], check: Callable[[Any], Entry]) -> dict[str, Entry]:
    """A checked value for each side that `given` names."""
    given = {} if given is None else given
    instance(what, given, Mapping)
    entries = {}
    for name, value in given.items():
        with located(what):
            side = choose("side", name, sides)
            if side in entries:
                raise ScenarioError(f"{side} is given twice")
        with located(f"{what}.{side}"):
            entries[side] = check(value)
    return entries


def hexes_by_side(what: str, given: Any, sides: Collection[str], grid: Grid) -> Mapping[str, NDArray[np.bool_]]:
    masks = by_side(what, given, sides, lambda hexes: hex_mask(grid, hexes))
    return MappingProxyType({side: masks[side] if side in masks else hex_mask(grid, ()) for side in sides})


class Result(Protocol):
    """What the commands need of a game's `Supply`."""

    @property
    def supplied(self) -> NDArray[np.bool_]: ...
    @property
    def via(self) -> tuple[str | None, ...]: ...
    def explain(self, unit: str | int) -> Explanation: ...


class Scenario(Value, Drawable, ABC):
    """A game at one moment. It never changes: `replace` makes the next one. Each game has its own subclass."""

    map: Map
    units: Units
    sides: tuple[str, ...]
    title: str
    sources: Mapping[str, NDArray[np.bool_]]  # by side
    what_if: WhatIf
    weathers: tuple[str, ...] = ()  # what `weather` may be; rules that have any take it as an argument
    weather: str = ""
    rules_key: ClassVar[str]  # its game's, in the registry
    spends_points = True  # its solver works on a Network, and not on a Chain
    max_hexes = MAX_HEXES

    @property
    def game(self) -> Game[Self, Any]:
        return game_for(self.rules_key)

    @abstractmethod
    def solver(self, side: str, *, threads: int = 1) -> Solver[Any] | RouteSolver[Any]:
        """Pack all that does not move, once, to solve many positions of these units."""

    @abstractmethod
    def solve(self, side: str, *, threads: int = 1) -> Result:
        """One side's supply, with the units where they stand."""

    @abstractmethod
    def places_at_risk(self, event: Event) -> NDArray[np.int64]:
        """The hexes, or pairs of hexes, that have something to lose by a what-if's event."""

    @abstractmethod
    def lost_steps(self, solver: Any, kind: str, places: NDArray[np.int64]) -> NDArray[np.int64]:
        """What `solver` loses with each of those places, as `whatif.hazards.lost_steps` gives it."""

    @classmethod
    def check_size(cls, grid: Grid) -> None:
        if grid.size > cls.max_hexes:
            size = f"{grid.rows:,} x {grid.columns:,} hexes"
            title = game_for(cls.rules_key).title
            raise ScenarioError(f"a map of {size} is past the limit of {cls.max_hexes:,} for {title} rules")

    def initialise_board(self, map: Map, units: Units, title: str) -> None:
        instance("map", map, Map)
        if map.own_features and not self.game.any_name:
            map.refuse_own_names()
        instance("units", units, Units)
        if map.has_missing:
            on_map = (units.hex >= 0) & (units.hex < map.grid.size)
            for unit in np.flatnonzero(on_map & map.missing.take(units.hex, mode="clip")):
                with located(f"unit {units.id[unit]!r}"):
                    map.present_hex(units.hex[unit])
        instance("title", title, str)
        self.initialise(map=map, title=title)

    def initialise_hex_sets(self, **given: Any) -> None:
        for name, hexes in given.items():
            with located(name):
                self.initialise(**{name: hex_mask(self.map.grid, hexes)})

    def side_named(self, name: str) -> str:
        return choose("side", name, self.sides)

    def __repr__(self) -> str:
        rows, columns = self.map.grid.shape
        return f"<{self.game.title} scenario {self.title!r}: {rows} x {columns}, {len(self.units)} units>"
