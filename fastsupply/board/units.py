"""Counters, one array a property."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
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
    located,
    shown,
    unknown,
    whole_number,
    within,
)
from fastsupply.values import Value, read_only

MAX_UNITS = 20_000_000
MAX_NAME_LENGTH = 200


def check_name(what: str, name: object) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ScenarioError(f"{what} must be text that is not empty, not {shown(name)}")
    if len(name) > MAX_NAME_LENGTH:
        raise ScenarioError(f"{what} {shown(name)} is past the limit of {MAX_NAME_LENGTH} characters")
    if CONTROL_CHARACTER.search(name):
        raise ScenarioError(f"{what} {shown(name)} holds a control character")


def _names(what: str, values: Any, count: int) -> list[str]:
    if isinstance(values, np.ndarray) and values.ndim == 1:
        values = values.tolist()
    if isinstance(values, str) or not isinstance(values, Sequence):
        raise ScenarioError(f"{what} must be a list with one name a unit, not {shown(values)}")
    if len(values) != count:
        raise ScenarioError(f"{what} has {len(values)} entries for {count} hexes")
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
    """

    _fields = ("side", "hex", "id", "combat", "zoc")
    side: NDArray[np.str_]
    hex: NDArray[np.int64]
    id: tuple[str, ...]
    combat: NDArray[np.bool_]
    zoc: NDArray[np.bool_]

    def __init__(self, side: Any, hex: Any, *, id: Any = None, combat: Any = True, zoc: Any = True) -> None:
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

    @cached_property
    def _index_of_id(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.id)}

    def _fitted(self, grid: Grid, sides: Iterable[str]) -> "Units":
        """These units, checked against a map and with their sides spelt as the game spells them."""
        within("units.hex", self.hex, -1, grid.size - 1)
        sides = tuple(sides)
        misspelt = np.flatnonzero(~np.isin(self.side, sides))
        if not len(misspelt):
            return self
        names = self.side.tolist()
        for unit in misspelt:
            with located(f"unit {self.id[unit]!r}"):
                names[unit] = choose("side", names[unit], sides)
        return self.replace(side=names)
