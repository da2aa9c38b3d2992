"""The members of a search that change its state, and that read it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import one_hex, one_step
from fastsupply.checks import choose, flag, hex_array, whole_number
from fastsupply.engine.search.forms import Forms
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.search.states import changed_units, supplied_in
from fastsupply.engine.solving.models import Models
from fastsupply.engine.solving.source import Cells, Flags
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.kernels.search import line as kernels
from fastsupply.kernels.search import records
from fastsupply.kernels.search.handle import HandleType
from fastsupply.kernels.search.state import JOINED, KIND, WEATHER
from fastsupply.values import read_only

MAX_DEPTH = 10**9
INTEGERS = frozenset([int, np.int64, np.int32])
_PLAIN = frozenset([bool, int, str, float, type(None)])  # the values that `repr` tells apart


def is_integer(value: Any) -> bool:
    return type(value) is int or isinstance(value, np.integer)


def name_of(given: Any, names: Sequence[str]) -> Any:
    """Python takes the numbers that compiled code does, so that one function can run either way."""
    return names[given] if is_integer(given) and 0 <= given < len(names) else given


class Pushes:
    _numba_type_ = HandleType()

    def __init__(self, play: LineOfPlay, shared: dict[Any, Any]) -> None:
        """`shared` holds what all copies have in common: their units' forms, and the solvers for `supply`."""
        source, self._shared = play.own_sides[0].source, shared
        self._grid, self._units = source.grid, source.units
        self._unit_count, self._hex_count = len(source.units), source.grid.size
        self._take_up(play)

    def _take_up(self, play: LineOfPlay) -> None:
        numbers = {name: play.markers.numbers[name] for name in play.ready.live}
        play.line.owner = id(self)
        self._latest: dict[int, tuple[int, Any]] = {}  # by side, a result and the line's `changes` when it was made
        self._play, self._line, self.address, self._live = play, play.line, play.line.address, numbers

    def push(self, unit: int | str, hex: int | str) -> None:
        """Move a unit of any side, named by its index or id, to a flat index or a label. -1 takes it off the map.

        >>> search = fs.example("spearhead").solver("axis").search()
        >>> search.push("21 Tank", "3412")
        >>> search.count
        24
        >>> search.pop()
        """
        plain = type(unit) in INTEGERS and type(hex) in INTEGERS
        if not (plain and 0 <= unit < self._unit_count and -1 <= hex < self._hex_count):  # type: ignore[operator]
            unit, hex = self._unit(unit), self._hex(hex, -1)
        while not kernels.push.compiled(self._line, unit, hex):
            self._make_room()

    def push_marker(self, marker: str | int, place: Any, value: bool = True) -> None:
        """Set or clear a marker in a hex or, for a marker of hexsides, between a pair of hexes."""
        number = self._live.get(marker) if type(marker) is str else None
        ends = (2, *place) if type(place) is tuple and len(place) == 2 else (1, place, place)
        if number is not None and type(ends[1]) in INTEGERS and type(ends[2]) in INTEGERS and type(value) is bool:
            is_on_map = 0 <= ends[1] < self._hex_count and 0 <= ends[2] < self._hex_count
            if is_on_map and records.push_marker.compiled(self._line, number, *ends, value) == records.DONE:
                return
        name, value = self._marker(marker), flag("value", value)
        ends = self._ends(name, place)
        number = self.marker_number(name)
        while records.push_marker(self._line, number, *ends, value) == records.NO_ROOM:
            self._make_room()

    def push_weather(self, weather: str | int) -> None:
        number = self.weather_number(name_of(weather, self._play.sides[0].source.weathers))
        while records.push_weather(self._line, number) == records.NO_ROOM:
            self._make_room()

    def push_unit(self, unit: int | str, number: int | None = None, /, **changes: Any) -> None:
        """Change a unit's `combat`, `zoc` or other properties. Those that are not named stay as they now are.

        In place of changes, it takes a number from `unit_number`, either alone or after the unit.

        >>> search = fs.example("spearhead").solver("axis").search()
        >>> search.push("21 Tank", "3412")
        >>> search.push_unit("21 Tank", zoc=False)
        >>> search.count
        25
        """
        if number is None and not changes and is_integer(unit) and unit >= self._unit_count:  # type: ignore[operator]
            unit, number = -1, unit
        elif number is None:
            unit = self._unit(unit)
            number = self._unit_count + self._changed_form(unit, changes)
        elif changes:
            raise ScenarioError("push_unit takes either a number or changes, not both")
        else:
            unit = self._unit(unit)
        known = range(self._unit_count, self._unit_count + len(self._forms.latest[1]))
        if not (is_integer(number) and known.start <= number < known.stop):
            raise ScenarioError(f"push_unit: {shown(number)} is not a number from unit_number(unit, ...)")
        self._prepare_for(number - self._unit_count)
        while (result := records.push_form.compiled(self._line, unit, number)) == records.NO_ROOM:
            self._make_room()
        if result == records.WRONG_KIND:
            raise ScenarioError(f"push_unit: the number {number} is another unit's")

    @property
    def _forms(self) -> Forms:
        return self._shared.get("forms") or self._shared.setdefault("forms", Forms(Models(self._play.own_sides)))

    @property
    def _changed_units(self) -> dict[int, Cells]:
        form = self._line.form
        return {unit: self._forms.cells_of(form.item(unit)) for unit in np.flatnonzero(form >= len(form)).tolist()}

    def _changed_form(self, unit: int, changes: Cells) -> int:
        forms, now = self._forms, self._line.form.item(unit) if len(self._line.form) else unit
        if (form := forms.shortcuts.get(asked := (now, repr(changes)))) is None:
            cells = self._play.own_sides[0].source.checked_cells(unit, changes)
            form = forms.form_of(unit, {**forms.cells_of(now), **cells})
            if all(type(value) in _PLAIN for value in changes.values()):
                forms.shortcuts[asked] = form
        return form

    def _prepare_for(self, form: int) -> None:
        if form >= len(self._line.forms):
            self._take_up(self._play.with_forms(*self._forms.latest))

    def unit_number(self, unit: int | str, /, **changes: Any) -> int:
        """The number by which compiled code makes a unit as the scenario has it, but for these changes.

        It prepares the search, as `marker_number` does.
        """
        unit = self._unit(unit)
        form = self._forms.form_of(unit, self._play.own_sides[0].source.checked_cells(unit, changes))
        self._prepare_for(form)
        return self._unit_count + form

    def push_position(self, hexes: Any) -> None:
        """Move every unit to its hex in the position, as a single push."""
        hexes = hex_array("hexes", hexes, (self._unit_count,), self._hex_count)
        while records.push_position(self._line, hexes) == records.NO_ROOM:
            self._make_room()

    def pop(self) -> None:
        """Take back the last push, of whatever kind."""
        if not kernels.pop.compiled(self._line):
            raise IndexError("pop at depth 0: there is no move to take back")

    def reserve(self, depth: int) -> None:
        """Make room for compiled code to push this many changes in all. Python makes room by itself."""
        self._play.reserve(whole_number("depth", depth, 0, MAX_DEPTH))

    def marker_number(self, marker: str) -> int:
        """The number that compiled code uses for a marker.

        It also prepares this search and its later copies for that.
        """
        markers = self._play.markers
        if (name := markers.named(marker)) not in self._live:
            self._take_up(self._play.also_ready(live=markers.with_rival(name)))
        return markers.numbers[name]

    def weather_number(self, weather: str) -> int:
        """The number that compiled code uses for a weather. It prepares the search, as `marker_number` does."""
        if (number := self._play.markers.weather_number(weather)) not in self._play.ready.weathers:
            self._take_up(self._play.also_ready(weathers=[number]))
        return number

    @property
    def sides(self) -> tuple[str, ...]:
        """The sides whose supply this search follows."""
        return tuple(each.side for each in self._play.sides)

    @property
    def count(self) -> int:
        """The total weight of the units in supply."""
        return self._line.count

    @property
    def counts(self) -> dict[str, int]:
        """The total weight of the units in supply, for each side."""
        return {side: state.count for side, state in zip(self.sides, self._play.states, strict=True)}

    def count_of(self, side: str | int) -> int:
        """One side's count. Give the side's name, or its place in `sides`."""
        return self._play.states[self._side(side)].count

    @property
    def depth(self) -> int:
        return self._line.depth

    @property
    def key(self) -> int:
        """A signed 64-bit hash of the units, markers and weather. It does not depend on which pushes led to them."""
        return self._line.key

    @property
    def position(self) -> NDArray[np.int64]:
        return self._line.hex.copy()

    @property
    def weather(self) -> str | None:
        return self._play.markers.weathers[self._line.weather] or None

    @property
    def markers(self) -> Mapping[str, Flags]:
        """Every marker as it now stands. Each is bool [rows, columns] or, for hexsides, [rows, columns, 6]."""
        masks = {**self._play.markers.masks, **self._play.changed_markers}
        return {name: read_only(mask) for name, mask in masks.items()}

    @property
    def supplied(self) -> NDArray[np.bool_]:
        return read_only(supplied_in(self._play.states, slice(self._unit_count)))

    @property
    def changed(self) -> NDArray[np.int64]:
        """The units that went into or out of supply with the latest push that has not been taken back."""
        line, width = self._line, self._play.width
        if not line.depth:
            return np.empty(0, np.int64)
        last = line.records[(line.top - 1) * width :]
        is_one_repair = last[KIND] < WEATHER and not last[JOINED]
        before = np.zeros(0 if is_one_repair else self._unit_count, bool)
        kernels.replay(line, before)
        if is_one_repair:
            return np.sort(np.concatenate([changed_units(state) for state in self._play.states]))
        return np.flatnonzero(before != self.supplied)

    def hex_of(self, unit: int | str) -> int:
        return self._line.hex.item(self._unit(unit))

    def is_supplied(self, unit: int | str) -> bool:
        return bool(supplied_in(self._play.states, self._unit(unit)))

    def has_marker(self, marker: str | int, place: Any) -> bool:
        """Whether the marker is in this place.

        For a hexside, it asks about the step from the first hex to the second.
        """
        ends, origin, hex = self._ends(name := self._marker(marker), place)
        if name in self._live:
            return bool(records.has_marker(self._line, self._live[name], ends, origin, hex))
        mask, grid = self._play.markers.masks[name], self._grid
        return mask.item(hex if ends == 1 else 6 * hex + grid.neighbours(hex).tolist().index(origin))

    def _unit(self, unit: Any) -> int:
        if not self._unit_count:
            raise ScenarioError("the scenario has no units")
        if isinstance(unit, str):
            return self._units.index(unit)
        return whole_number("unit", unit, 0, self._unit_count - 1)

    def _hex(self, hex: Any, lowest: int) -> int:
        if isinstance(hex, str):
            return self._grid.index(hex)
        return whole_number("hex", hex, lowest, self._hex_count - 1)

    def _marker(self, marker: Any) -> str:
        return self._play.markers.named(name_of(marker, self._play.markers.names))

    def _ends(self, marker: str, place: Any) -> tuple[int, int, int]:
        with located(marker):
            if self._play.markers.masks[marker].ndim == 3:
                return 2, *one_step(self._grid, place)
            return 1, (hex := one_hex(self._grid, place)), hex

    def _make_room(self) -> None:
        self._play.reserve(2 * len(self._line.records) // self._play.width + 1)

    def _side(self, side: Any) -> int:
        if isinstance(side, str):
            return self.sides.index(choose("side", side, self.sides))
        return whole_number("side", side, 0, len(self._play.sides) - 1)

    def _one_of_sides(self, side: Any) -> int:
        if side is None and len(self._play.sides) > 1:
            raise ScenarioError("this search follows several sides, so name one")
        return 0 if side is None else self._side(side)
