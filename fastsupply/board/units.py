"""Counters, one array a property."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.errors import (
    CONTROL_CHARACTER,
    ScenarioError,
    as_array,
    choose,
    fold,
    integer_array,
    shown,
    unknown,
    whole_number,
    within,
)
from fastsupply.lazy import cached
from fastsupply.values import Value, read_only

MAX_UNITS = 20_000_000
MAX_NAME_LENGTH = 200
Check = Callable[[str, Any], Any]  # takes a property's name and value; returns the value in its normal form, or raises
Properties = Mapping[str, Check]


def check_name(what: str, name: object) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ScenarioError(f"{what} must be text that is not empty, not {shown(name)}")
    if len(name) > MAX_NAME_LENGTH:
        raise ScenarioError(f"{what} {shown(name)} is past the limit of {MAX_NAME_LENGTH} characters")
    if CONTROL_CHARACTER.search(name):
        raise ScenarioError(f"{what} {shown(name)} holds a control character")


def _column(what: str, values: Any, count: int) -> Sequence[Any]:
    if isinstance(values, np.ndarray) and values.ndim == 1:
        values = values.tolist()
    if isinstance(values, str) or not isinstance(values, Sequence):
        raise ScenarioError(f"{what} must be a list with one entry a unit, not {shown(values)}")
    if len(values) != count:
        raise ScenarioError(f"{what} has {len(values)} entries for {count} hexes")
    return values


def _names(what: str, values: Any, count: int) -> list[str]:
    values = _column(what, values, count)
    all_text = all(issubclass(kind, str) for kind in set(map(type, values)))
    for name in dict.fromkeys(values) if all_text else values:
        check_name(what, name)
    return list(values)


def _flags(what: str, values: Any, count: int) -> NDArray[np.bool_]:
    array = as_array(what, values)
    if (array.size and array.dtype != bool) or array.shape not in ((), (count,)):
        raise ScenarioError(f"{what} must be one bool, or {count} of them, not {array.dtype} {list(array.shape)}")
    return read_only(np.broadcast_to(array, count).astype(bool))


class Units(Value):
    """`hex` holds flat indices, -1 for off the map. `id` defaults to each unit's index, as text.

    Only a `combat` unit cancels an enemy zone of control, and it exerts one unless `zoc` is false.
    Any further argument is a property that some game gives its units, with None where a unit has none.
    """

    _fields = ("side", "hex", "id", "combat", "zoc")
    side: NDArray[np.str_]
    hex: NDArray[np.int64]
    id: tuple[str, ...]
    combat: NDArray[np.bool_]
    zoc: NDArray[np.bool_]
    _properties: dict[str, tuple[Any, ...]]

    def __init__(
        self, side: Any, hex: Any, *, id: Any = None, combat: Any = True, zoc: Any = True, **properties: Any
    ) -> None:
        hexes = integer_array("hex", hex, (None,))
        count = whole_number("the number of units", len(hexes), 0, MAX_UNITS)
        within("hex", hexes, -1, MAX_HEXES - 1)
        ids = tuple(map(str, range(count) if id is None else _names("id", id, count)))
        if len(set(ids)) < count:
            repeated = next(name for name, times in Counter(ids).items() if times > 1)
            first = ids.index(repeated)
            second = ids.index(repeated, first + 1)
            raise ScenarioError(f"duplicate id {repeated!r}: units {first + 1} and {second + 1} both have it")
        self._set(
            side=read_only(np.array(_names("side", side, count), dtype=str)),
            hex=read_only(hexes.astype(np.int64)),
            id=ids,
            combat=_flags("combat", combat, count),
            zoc=_flags("zoc", zoc, count),
        )
        columns = {name: tuple(_column(name, values, count)) for name, values in properties.items()}
        self._set(_properties={name: values for name, values in columns.items() if values.count(None) < count})

    def get(self, property: str) -> tuple[Any, ...]:
        """One of a game's properties, such as "marker", for each unit; None where it has none."""
        return self._properties.get(property) or (None,) * len(self)

    def replace(self, **changes: Any) -> "Units":
        return Units(**self._arguments() | changes)

    def index(self, unit: str | int) -> int:
        """The index of the unit with this id, in any letter case. An index is checked and passed through."""
        if not isinstance(unit, str):
            return whole_number("a unit index", unit, 0, len(self) - 1)
        if unit in self._index_of_id:
            return self._index_of_id[unit]
        wanted = fold(unit)
        alike = [index for index, name in enumerate(self.id) if fold(name) == wanted]
        if len(alike) != 1:
            raise unknown("unit", unit, self.id)
        return alike[0]

    def __len__(self) -> int:
        return len(self.hex)

    def __repr__(self) -> str:
        return f"<Units: {len(self)}>"

    @cached
    def _index_of_id(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.id)}

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | self._properties

    def _fitted(self, grid: Grid, sides: Iterable[str], properties: Properties) -> "Units":
        """These units, checked against a map and a game, and spelt as the game spells them."""
        within("units.hex", self.hex, -1, grid.size - 1)
        sides = tuple(sides)
        changes: dict[str, Any] = {}
        if not np.isin(self.side, sides).all():
            changes["side"] = self._checked(self.side.tolist(), lambda side: choose("side", side, sides))
        for name, values in self._properties.items():
            if name not in properties:
                raise unknown("unit property", name, properties)
            checked = self._checked(values, partial(properties[name], name))
            if any(new is not old for new, old in zip(checked, values, strict=True)):
                changes[name] = checked
        return self.replace(**changes) if changes else self

    def _checked(self, values: Sequence[Any], check: Callable[[Any], Any]) -> list[Any]:
        checked: list[Any] = []
        try:
            for value in values:
                checked.append(None if value is None else check(value))
        except ScenarioError as error:
            raise ScenarioError(f"unit {self.id[len(checked)]!r}: {error}") from None
        return checked


def one_of(options: Sequence[str]) -> Check:
    return lambda what, value: choose(what, value, options)


def count_up_to(most: int) -> Check:
    return lambda what, value: whole_number(what, value, 0, most)


def a_name(what: str, value: Any) -> str:
    value = str(value) if type(value) is int else value
    check_name(what, value)
    return value
