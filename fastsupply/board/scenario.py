"""What the scenarios of every game have in common."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.board.units import Units
from fastsupply.errors import ScenarioError, choose, instance, located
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


def hexes_by_side(what: str, given: Any, sides: Collection[str], grid: Grid) -> Mapping[str, Any]:
    masks = by_side(what, given, sides, lambda hexes: hex_mask(grid, hexes))
    return MappingProxyType({side: masks[side] if side in masks else hex_mask(grid, ()) for side in sides})


class BaseScenario(Value, Drawable):
    map: Map
    units: Units
    sides: tuple[str, ...]
    title: str
    _game: str
    _spends_points = True  # its solver works on a Network, and not on a Chain
    _max_hexes = MAX_HEXES

    @classmethod
    def _check_size(cls, grid: Grid) -> None:
        if grid.size > cls._max_hexes:
            size = f"{grid.rows:,} x {grid.columns:,} hexes"
            raise ScenarioError(f"a map of {size} is past the limit of {cls._max_hexes:,} for {cls._game} rules")

    def _begin(self, map: Map, units: Units, title: str) -> None:
        instance("map", map, Map)
        if not map._any_size:
            self._check_size(map.grid)
        instance("units", units, Units)
        instance("title", title, str)
        self._set(map=map, title=title)

    def _set_hex_sets(self, **given: Any) -> None:
        for name, hexes in given.items():
            with located(name):
                self._set(**{name: hex_mask(self.map.grid, hexes)})

    def _side(self, name: str) -> str:
        return choose("side", name, self.sides)

    def __repr__(self) -> str:
        rows, columns = self.map.grid.shape
        return f"<{self._game} scenario {self.title!r}: {rows} x {columns}, {len(self.units)} units>"
