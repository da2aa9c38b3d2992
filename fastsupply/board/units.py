"""Counters, one array a property."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import MAX_HEXES, Grid
from fastsupply.board.label_arrays import is_many
from fastsupply.board.names import NameIndex, check_name
from fastsupply.checks import as_array, choose, instance, int_if_whole, integer_array, whole_number, within
from fastsupply.errors import ScenarioError, composed, fold, shown, unknown
from fastsupply.lazy import cached
from fastsupply.values import Value, read_only

MAX_UNITS = 20_000_000
_SHARED = frozenset(
    ["side", "id", "combat", "zoc", "properties", "original", "_ids", "_blanks"]
)  # all that a move leaves alone
_ARRAYS = ("side", "hex", "combat", "zoc")
Check = Callable[[str, Any], Any]  # takes a property's name and value; returns the value in its normal form, or raises
Properties = Mapping[str, Check]


def _column(what: str, values: Any, count: int) -> Sequence[Any]:
    if hasattr(values, "isna") and values.ndim == 1:  # pandas, which has several kinds of blank
        values = [None if blank else value for value, blank in zip(values.tolist(), values.isna(), strict=True)]
    if isinstance(values, np.ndarray) and values.ndim == 1:
        values = values.tolist()
    if isinstance(values, str | bytes) or not isinstance(values, Sequence):
        raise ScenarioError(f"{what} must be a list with one entry a unit, not {shown(values)}")
    if len(values) != count:
        raise ScenarioError(f"{what} has {len(values)} entries for {count} hexes")
    return values


def as_cell(value: Any) -> Any:
    """A column of whole numbers with blanks in it is often held as floats, with NaN for a blank."""
    if value is None or type(value) in (int, str):
        return value
    if isinstance(value, np.ndarray) and value.ndim:
        return tuple(value.tolist())
    if isinstance(value, float | np.floating) and np.isnan(value):
        return None
    return int(value) if isinstance(value, np.integer) else int_if_whole(value)


def _hexes(values: Any) -> NDArray[Any]:
    hexes = as_array("hex", values)
    if hexes.dtype.kind in "fO" and hexes.ndim == 1 and len(hexes) <= MAX_UNITS:
        hexes = as_array("hex", [int_if_whole(hex) for hex in hexes.tolist()])
    if hexes.size and hexes.dtype.kind not in "iu":
        advice = "give flat indices, as from grid.index(label), with -1 for off the map"
        raise ScenarioError(f"hex must be integers, not {hexes.dtype}; {advice}")
    return integer_array("hex", hexes, (None,))


def _names(what: str, values: Any, count: int) -> list[str]:
    values = _column(what, values, count)
    if all(issubclass(kind, str) for kind in set(map(type, values))):
        for name in dict.fromkeys(values):
            check_name(what, name)
        return list(values)
    return [a_name(what, as_cell(name)) for name in values]


def _flags(what: str, values: Any, count: int) -> NDArray[np.bool_]:
    array = as_array(what, values)
    array = as_array(what, array.tolist()) if array.dtype == object else array
    if (array.size and array.dtype != bool) or array.shape not in ((), (count,)):
        raise ScenarioError(f"{what} must be one bool, or {count} of them, not {array.dtype} {list(array.shape)}")
    return read_only(np.broadcast_to(array, count).astype(bool))


class Units(Value):
    """`hex` holds flat indices, -1 for off the map. `id` defaults to each unit's index, as text.

    Only a `combat` unit cancels an enemy zone of control, and it exerts one unless `zoc` is false.
    Any further argument is a property that some game gives its units, with None where a unit has none.

    >>> fs.Units(["axis", "soviet"], [14, -1], id=["3 Pz", "8 Tank"]).index("8 tank")
    1
    """

    side: NDArray[np.str_]
    hex: NDArray[np.int64]
    id: tuple[str, ...]
    combat: NDArray[np.bool_]
    zoc: NDArray[np.bool_]
    properties: Mapping[str, tuple[Any, ...]]
    # For messages: by index, the line of each unit that was read from a CSV file, and its `PlacedTable.columns`.
    csv_rows: Mapping[int, tuple[str, Mapping[str, bool]]] = MappingProxyType({})

    def __init__(
        self, side: Any, hex: Any, *, id: Any = None, combat: Any = True, zoc: Any = True, **properties: Any
    ) -> None:
        hexes = _hexes(hex)
        count = whole_number("the number of units", len(hexes), 0, MAX_UNITS)
        within("hex", hexes, -1, MAX_HEXES - 1)
        ids = tuple(map(str, range(count) if id is None else _names("id", id, count)))
        if len(set(ids)) < count:
            repeated = next(name for name, times in Counter(ids).items() if times > 1)
            first = ids.index(repeated)
            second = ids.index(repeated, first + 1)
            raise ScenarioError(f"duplicate id {repeated!r}: units {first + 1} and {second + 1} both have it")
        self.initialise(
            side=read_only(np.array(_names("side", side, count), dtype=str)),
            hex=read_only(hexes.astype(np.int64)),
            id=ids,
            combat=_flags("combat", combat, count),
            zoc=_flags("zoc", zoc, count),
        )
        columns = {name: tuple(map(as_cell, _column(name, values, count))) for name, values in properties.items()}
        given = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
        self.initialise(properties=MappingProxyType(given))

    def get(self, property: str) -> tuple[Any, ...]:
        """One of a game's properties, such as "marker", for each unit; None where it has none."""
        instance("a property's name", property, str)
        return self.properties.get(property) or self._blanks

    def csv_line(self, unit: int, property: str) -> str | None:
        """The file and line from which this unit's property was read, if it came from a CSV file."""
        line, columns = self.csv_rows.get(unit, (None, ()))
        return line if line and fold(property) in columns else None

    def replace(self, **changes: Any) -> "Units":
        if changes.keys() != {"hex"} or len(hexes := _hexes(changes["hex"])) != len(self):
            return Units(**self.arguments() | changes)
        within("hex", hexes, -1, MAX_HEXES - 1)
        moved = object.__new__(Units)  # all else has been checked, and is shared
        moved.initialise(**{name: value for name, value in vars(self).copy().items() if name in _SHARED})
        moved.initialise(hex=read_only(hexes.astype(np.int64)))
        return moved

    def added(
        self, side: Any, hex: Any, *, id: Any = None, combat: Any = True, zoc: Any = True, **properties: Any
    ) -> "Units":
        """Return these units followed by a new one. To add several, give `hex` as a list.

        Each other argument is then a list, or one value for them all. A property that only some units have is None for
        the rest. The default id is the next number that is free.
        """
        several = is_many(hex)
        hexes = _hexes(hex if several else [hex])

        def column(value: Any) -> Any:
            return value if several and is_many(value) else [value] * len(hexes)

        taken = self._ids.exact
        free = (name for name in map(str, range(len(self), 2 * len(self) + len(hexes))) if name not in taken)
        new = Units(
            column(side),
            hexes,
            id=list(islice(free, len(hexes))) if id is None else column(id),
            combat=column(combat),
            zoc=column(zoc),
            **{name: column(value) for name, value in properties.items()},
        )
        return Units(
            **{name: np.concatenate([getattr(self, name), getattr(new, name)]) for name in _ARRAYS},
            id=self.id + new.id,
            **{name: self.get(name) + new.get(name) for name in {**self.properties, **new.properties}},
        )

    def changed(self, changes: Mapping[int, Mapping[str, Any]]) -> "Units":
        """These units, with new values for some properties of some of them. `combat` and `zoc` count as properties."""
        columns: dict[str, list[Any]] = {}
        for unit, cells in changes.items():
            for name, cell in cells.items():
                if name not in columns:
                    columns[name] = getattr(self, name).tolist() if name in _ARRAYS else list(self.get(name))
                columns[name][unit] = cell
        return self.replace(**columns) if columns else self

    def cell(self, unit: int, name: str) -> Any:
        return (
            self.id[unit]
            if name == "id"
            else getattr(self, name).item(unit)
            if name in _ARRAYS
            else self.get(name)[unit]
        )

    def with_spares(self, spares: Sequence[tuple[int, Mapping[str, Any]]]) -> "Units":
        """These units, followed by changed copies of some. The copies are off the map."""
        originals, names = [unit for unit, _ in spares], ("side", "combat", "zoc", *self.properties)
        ids = [f"{self.id[unit][:150]} (change {number})" for number, unit in enumerate(originals, 1)]
        columns = {name: [self.cell(unit, name) for unit in originals] for name in names}
        units = self.added(hex=[-1] * len(ids), id=ids, **columns)
        units = units.changed({number: cells for number, (_, cells) in enumerate(spares, len(self))})
        units.initialise(original=np.append(self.original, originals))
        return units

    @cached
    def original(self) -> NDArray[np.int64]:
        """By unit, its own index or, for a spare copy, that of the unit which the rules should take it for."""
        return np.arange(len(self))

    def same_but_for_hexes(self, other: "Units") -> bool:
        """Stricter than `==`, for which a property of 1 equals one of True."""
        if self.properties is other.properties:  # one was moved from the other
            return True
        return (
            self.id == other.id
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in ("side", "combat", "zoc"))
            and self.properties == other.properties
            and all([*map(type, cells)] == [*map(type, other.get(name))] for name, cells in self.properties.items())
        )

    def index(self, unit: str | int) -> int:
        """The index of the unit with this id, in any letter case. An index is checked and passed through."""
        if not isinstance(unit, str):
            if not isinstance(unit, int | np.integer) or not len(self):
                raise ScenarioError(f"{shown(unit)} is not the id or the index of a unit")
            return whole_number("a unit index", unit, 0, len(self) - 1)
        return self._ids.index("unit", unit)

    def __len__(self) -> int:
        return len(self.hex)

    def __repr__(self) -> str:
        return f"<Units: {len(self)}>"

    @cached
    def _ids(self) -> NameIndex:
        return NameIndex(self.id)

    @cached
    def _blanks(self) -> tuple[None, ...]:
        return (None,) * len(self)

    def arguments(self) -> dict[str, Any]:
        return {**super().arguments(), **self.properties}

    def fitted(self, grid: Grid, sides: Iterable[str], properties: Properties) -> "Units":
        """These units, checked against a map and a game, and spelt as the game spells them."""
        within("units.hex", self.hex, -1, grid.size - 1)
        sides = tuple(sides)
        if self.__dict__.get("_fits") == (sides, properties):
            return self
        changes: dict[str, Any] = {}
        if not np.isin(self.side, sides).all():
            changes["side"] = self._checked(self.side.tolist(), lambda side: choose("side", side, sides))
        for name, values in self.properties.items():
            if name not in properties:
                raise unknown("unit property", name, properties)
            checked = self._spelt_alike(self._checked(values, partial(properties[name], name)))
            if any(new is not old for new, old in zip(checked, values, strict=True)):
                changes[name] = checked
        fitted = self.replace(**changes) if changes else self
        fitted.initialise(csv_rows=self.csv_rows, original=self.original, _fits=(sides, dict(properties)))
        return fitted

    def _spelt_alike(self, values: list[Any]) -> list[Any]:
        """Names that differ only in how accents are encoded take the first one's form. An id stays as it is."""
        first: dict[str, str] = {}
        for unit, name in enumerate(values):
            if isinstance(name, str) and not name.isascii():
                spelling = first.setdefault(composed(name), name)
                values[unit] = name if spelling == name or name in self._ids.exact else spelling
        return values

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
    return check_name(what, str(value) if type(value) is int and value.bit_length() < 500 else value)
