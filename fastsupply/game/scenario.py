"""What the scenarios of every game have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map, Terrain
from fastsupply.board.units import Properties, Units
from fastsupply.checks import by_key, choose, instance, whole_number, within
from fastsupply.engine.program import Area, Builder, Live, Program
from fastsupply.engine.solver import Solver
from fastsupply.engine.solving.threads import MAX_THREADS
from fastsupply.engine.solving.variants import Variants
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.game.contract import Game
from fastsupply.game.events import Event, WhatIf
from fastsupply.game.hazards import LOST_SOURCES, Hazard, marker_hazard, marker_of, usual_hazard
from fastsupply.game.movement_costs import movement_costs
from fastsupply.game.placing import moved_units, places
from fastsupply.game.prices import Priced
from fastsupply.game.registry import game_for
from fastsupply.game.source import ScenarioSource
from fastsupply.game.supply import Supply
from fastsupply.lazy import cached
from fastsupply.values import Drawable, Value, read_only

if TYPE_CHECKING:
    from fastsupply.engine.searcher import Search

Entry = TypeVar("Entry")
Result = TypeVar("Result", bound=Supply[Any], covariant=True)


def by_side(what: str, given: Any, sides: Collection[str], check: Callable[[Any], Entry]) -> dict[str, Entry]:
    """A checked value for each side that `given` names."""
    return by_key(what, given, lambda name: choose("side", name, sides), check)


def every_side(what: str, given: Any, sides: Collection[str], check: Callable, usual: Any) -> Mapping[str, Any]:
    """As `by_side`, but read-only, and with the `usual` value for a side that `given` leaves out."""
    return MappingProxyType(dict.fromkeys(sides, usual) | by_side(what, given, sides, check))


def hexes_by_side(what: str, given: Any, sides: Collection[str], grid: Grid) -> Mapping[str, NDArray[np.bool_]]:
    return every_side(what, given, sides, lambda hexes: hex_mask(grid, hexes), hex_mask(grid, ()))


@cache
def _cached_names(kind: type) -> list[str]:
    return [name for name in dir(kind) if isinstance(getattr(kind, name, None), cached)]


class Scenario(Value, Drawable, ABC, Generic[Result]):
    """A game at one moment. It never changes: `replace` makes the next one. Each game has its own subclass."""

    map: Map
    units: Units
    sides: tuple[str, ...]
    title: str
    sources: Mapping[str, NDArray[np.bool_]]  # by side
    what_if: WhatIf
    vassal: Any = None  # its file's [vassal] table, which no game reads, and which `replace` keeps
    unit_checks: Properties = MappingProxyType({})  # for each property that a unit may have
    weathers: tuple[str, ...] = ()  # what `weather` may be; rules that have any take it as an argument
    weather: str = ""
    rules_key: ClassVar[str]  # the key of its game in the registry
    result: type[Result]  # its own kind of Supply
    batch_work = 2**20  # hexes times blocks in a what-if's batch, whose size decides the random numbers
    max_hexes = MAX_HEXES
    hex_markers: ClassVar[tuple[str, ...]] = ()  # those of its arguments that may change in play
    rival_markers: Mapping[str, str] = MappingProxyType({})  # markers of hexes, each of which clears another
    one_way_markers = False  # a marker of hexsides may mark only one of a hexside's two steps
    bridge_marker = ""  # the marker of hexsides that no route crosses
    # Whether the program is the same wherever the units stand, so that scenarios may share a solver. Not inherited.
    shares_solvers = False
    sends_anywhere = True  # a move that names its destinations need not keep to `standing_room`

    @property
    def game(self) -> Game[Self, Any]:
        return game_for(self.rules_key)

    @abstractmethod
    def program(self, side: str, live: Live | None = None) -> Program:
        """One side's rules, with the markers in `live` left free to change."""

    def hazard(self, event: Event) -> Hazard:
        """The marker that a what-if's event changes, and where."""
        if event.marker is None:
            return usual_hazard(self.map, event, lambda: list(self.sources.values()), self.bridge_marker)
        masks = self.marker_masks()
        with located(event.kind):
            name = marker_of(event, masks)
        return marker_hazard(self.map, event, name, masks[name])

    def bridges(self) -> NDArray[np.int64]:
        """The hexsides where a route crosses a river, as [n, 2]. They are those that `blow-bridge` covers by default."""
        return self.hazard(Event("blow-bridge", rate=1)).places

    @cached
    def needs(self) -> NDArray[np.bool_]:
        """Whether each unit needs supply. One that does not is never supplied, and is never counted as cut off."""
        return read_only(np.ones(len(self.units), bool))

    def standing_room(self, side: str) -> NDArray[np.bool_]:
        """The hexes where a what-if of this side's supply may move a unit."""
        return ~(self.map.hexes_with(Terrain.WATER) | self.map.missing)

    @property
    def assumes_room(self) -> bool:
        """Whether `standing_room` is only a guess from the names of terrain, which a ship's move may overrule."""
        return False

    def supply_markers(self) -> tuple[tuple[str, ...], NDArray[np.int8]]:
        """The markers that a unit takes in turn while it cannot trace, and how many of them each unit has had so far."""
        return (), np.zeros(len(self.units), np.int8)

    def marker_masks(self) -> Mapping[str, NDArray[np.bool_]]:
        """The markers that a search or a batch may change, by name.

        Each is bool [rows, columns] or, for a marker of hexsides, [rows, columns, 6].
        """
        return {name: getattr(self, name) for name in self.hex_markers}

    def with_markers(self, masks: Mapping[str, NDArray[np.bool_]]) -> Self:
        """A new scenario, with some of `marker_masks` changed."""
        return self.replace(**masks)

    def with_units(self, units: Units) -> Self:
        """A new scenario, in which units have moved or changed in play. A game drops whatever that outdates."""
        return self.replace(units=units)

    def telling_properties(self, unit: int) -> Collection[str]:
        """Those that may decide how the rules treat a unit or whether they accept it, beyond `combat` and `zoc`."""
        return ["id", *self.unit_checks]

    def lasting_properties(self, unit: int) -> Collection[str]:
        """Those that a search or a batch cannot change."""
        return ()

    def movement_costs(self, program: Any, costs: Any) -> Priced:
        """The prices of the steps for `Search.reachable`. `costs` is a table, the name of one, or None."""
        if isinstance(costs, str):
            return self.named_costs(program, costs)
        return movement_costs(self, program.builder, {} if costs is None else costs)

    def named_costs(self, program: Any, name: str) -> Priced:
        title = self.game.title
        raise ScenarioError(f"{title} rules have no cost table named {shown(name)}; from Python, give one as a dict")

    def search(
        self, *, hexes: Any = None, weights: Any = None, markers: Any = (), weathers: Any = (), threads: int = 1
    ) -> "Search":
        """Start a search that follows every side's supply at once.

        `threads` is as in `solver`, and the other arguments are as in `Solver.search`.
        """
        from fastsupply.engine.search.line_of_play import check_search_size
        from fastsupply.engine.searcher import new_search  # a single solve need not wait for its kernels to be defined

        if not self.sides:
            raise ScenarioError("the scenario has no sides")
        self.check_size(self.map.grid)
        check_search_size(self.map.grid.size * len(self.sides))
        threads = whole_number("threads", threads, 1, MAX_THREADS)
        sides = [Variants(ScenarioSource(self), side) for side in self.sides]
        position = self.units.hex if hexes is None else hexes
        return new_search(sides, position, weights, markers, weathers, threads)

    def solver(self, side: str, *, threads: int = 1) -> Solver[Result]:
        """Prepare the map once for one side, and return a solver for any number of positions of these units."""
        side = self.side_named(side)
        self.check_size(self.map.grid)
        return Solver(ScenarioSource(self), side, self.result, threads)

    def solve(self, side: str, *, threads: int = 1) -> Result:
        """Trace one side's supply, with the units where they stand. The prepared map is kept for the next call.

        >>> print(fs.example("spearhead").solve("axis").supplied.sum())
        25
        """
        if not self._may_share():
            return self.solver(side, threads=threads).solve(self.units.hex)
        side, threads = self.side_named(side), whole_number("threads", threads, 1, MAX_THREADS)
        if (packed := self._packed.get(side)) is None:
            # A twin owns it, so that it does not keep this scenario alive. Threads that race here each pack their own.
            packed = self._packed[side] = self._twin().solver(side, threads=threads)
        elif packed.threads != threads:
            packed = self._packed[side] = packed.for_source(packed.source, threads)
        return packed.for_source(ScenarioSource(self), threads).solve(self.units.hex)

    def replace(self, **changes: Any) -> Self:
        """Return a new scenario with these arguments changed. If only units have moved, it shares the prepared map."""
        changed = self._replaced(changes)
        changed.initialise(vassal=self.vassal)
        return changed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and self.vassal == other.vassal and super().__eq__(other) is True

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"vassal": self.vassal} if self.vassal else None

    def _replaced(self, changes: dict[str, Any]) -> Self:
        units = changes.get("units")
        unchanged = (
            name in self.argument_names and changes[name] is getattr(self, name) for name in changes.keys() - {"units"}
        )
        if not (isinstance(units, Units) and self._may_share() and all(unchanged)):
            return super().replace(**changes)
        if units.same_but_for_hexes(self.units):
            moved = self._twin()
            self._check_ground(self.map, units)
            within("units.hex", units.hex, -1, self.map.grid.size - 1)
            moved.initialise(units=units)
            moved.follow_units(self.units)
        else:
            moved = super().replace(**changes)
            if not moved.units.same_but_for_hexes(self.units):  # they may only have been spelt differently
                return moved
        moved.initialise(_packed=self._packed)
        return moved

    def moved(self, moves: Mapping[Any, Any]) -> Self:
        """Return a new scenario with some units elsewhere. `moves` maps a unit's id or index to its new hex.

        A hex is a label as text, or a flat index as a number. None or -1 takes the unit off the map.

        >>> print(fs.example("spearhead").moved({"21 Tank": "3412"}).solve("axis").supplied.sum())
        24
        """
        return self.replace(units=moved_units(self.map, self.units, moves))

    def added(self, side: Any, hex: Any, **columns: Any) -> Self:
        """Return a new scenario with more units. The arguments are those of `Units.added`, but a hex may be a label."""
        return self.replace(units=self.units.added(side, places(self.map, hex), **columns))

    def follow_units(self, before: Units) -> None:
        """Redo what the constructor does with the units' hexes. With `shares_solvers`, `replace` calls this instead."""

    @classmethod
    def _may_share(cls) -> bool:
        return vars(cls).get("shares_solvers", False)

    @cached
    def _packed(self) -> dict[str, Solver[Result]]:
        """Each side's solver. Scenarios that differ only in where the units are share this table while any is alive."""
        return {}

    def _twin(self) -> Self:
        """A copy of what the constructor set, without anything that was worked out later."""
        twin = object.__new__(type(self))
        twin.initialise(**self.__dict__)
        for name in _cached_names(type(self)):
            twin.__dict__.pop(name, None)
        return twin

    def builder(self, live: Live | None) -> Builder:
        return Builder(self.map.grid, missing=self.map.missing if self.map.has_missing else None, live=live)

    @staticmethod
    def unless_lost(build: Builder, sources: Area) -> Area:
        """The sources that a what-if's `lose-source` has not taken away. An explained path begins at one of them."""
        if LOST_SOURCES in build.live:
            sources &= ~build.marker(LOST_SOURCES, np.zeros(build.grid.shape, bool))
        return build.sources(sources)

    def stations(self) -> NDArray[np.int64]:
        """The hex where each unit stands. In some games, a unit with no hex of its own stands with its carrier."""
        return self.units.hex

    def keeps_to_water(self, unit: int) -> bool:
        return False

    @classmethod
    def check_size(cls, grid: Grid) -> None:
        if grid.size > cls.max_hexes:
            size = f"{grid.rows:,} x {grid.columns:,} hexes"
            title = game_for(cls.rules_key).title
            raise ScenarioError(f"a map of {size} is past the limit of {cls.max_hexes:,} for {title} rules")

    def initialise_board(self, map: Map, units: Units, title: str) -> None:
        instance("map", map, Map)
        if (map.grid.wrap or map.links) and not self.game.any_name:
            key = "wrap" if map.grid.wrap else "links"
            raise ScenarioError(
                f'map.{key}: {self.game.title} rules do not allow it; leave it out, or use rules = "custom"'
            )
        if map.own_features and not self.game.any_name:
            map = map.with_fixed_names()
        self._check_ground(map, instance("units", units, Units))
        self.initialise(map=map, title=instance("title", title, str))

    def initialise_forces(self, units: Units, properties: Properties, sources: Any, what_if: WhatIf) -> None:
        """Check and set what every game has. The map, `sides` and `weathers` must be known by now."""
        grid = self.map.grid
        self.initialise(
            unit_checks=properties,
            units=units.fitted(grid, self.sides, properties),
            sources=hexes_by_side("sources", sources, self.sides, grid),
            what_if=instance("what_if", what_if, WhatIf).fitted(grid, units, self.weathers),
        )

    @staticmethod
    def _check_ground(map: Map, units: Units) -> None:
        if map.has_missing:
            on_map = (units.hex >= 0) & (units.hex < map.grid.size)
            for unit in np.flatnonzero(on_map & map.missing.take(units.hex, mode="clip")):
                with located(f"unit {units.id[unit]!r}"):
                    map.present_hex(units.hex[unit])

    def initialise_hex_sets(self, **given: Any) -> None:
        for name, hexes in given.items():
            with located(name):
                self.initialise(**{name: hex_mask(self.map.grid, hexes)})

    def side_named(self, name: str) -> str:
        return choose("side", name, self.sides)

    def __repr__(self) -> str:
        rows, columns = self.map.grid.shape
        return f"<{self.game.title} scenario {self.title!r}: {rows} x {columns}, {len(self.units)} units>"
