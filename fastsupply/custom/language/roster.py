"""The units as expressions see them: by their properties, and in classes that no test tells apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.units import Units
from fastsupply.custom.language.arithmetic import Scalar, compare, equal_classes, scalar
from fastsupply.custom.language.kinds import Mention
from fastsupply.errors import ScenarioError, fold, is_slip, nearest, shown, suggestion
from fastsupply.lazy import cached

Indices = NDArray[np.int64]
_OWN_PROPERTIES = ("id", "side", "combat", "zoc")
_WORDS_FOR_HEX = ("at", "place", "where", "loc", "location", "pos", "position", "coords", "coordinates")


def properties_read(mentions: Iterable[Mention]) -> set[str]:
    return {"combat", "zoc", *(mention.property.value for mention in mentions)}


class Roster:
    """The scenario's units, and after them a plain combat unit of each side, which a search may try out."""

    def __init__(self, units: Units, sides: Sequence[str], results: Mapping[str, Sequence[Any]] | None = None) -> None:
        """`results` are further columns, by unit."""
        self.units, self.sides, self._results = units, sides, results or {}
        self._properties = {fold(name): name for name in units.properties}
        self._columns: dict[str, tuple[Indices, list[Scalar]]] = {}

    def __len__(self) -> int:
        return len(self.units) + len(self.sides)

    def plain_unit(self, side: str) -> int:
        return len(self.units) + self.sides.index(side)

    def of_side(self, side: str) -> NDArray[np.bool_]:
        return np.append(self.units.side == side, [each == side for each in self.sides])

    def name(self, unit: int) -> str:
        return f"unit {shown(self.units.id[unit])}" if unit < len(self.units) else "a unit with no properties"

    def _cells(self, property: str) -> list[Any]:
        units, plain = self.units, len(self.sides)
        if property in self._results:
            return [*self._results[property], *[None] * plain]
        if property == "side":
            return [*units.side.tolist(), *self.sides]
        if property in ("combat", "zoc"):
            return getattr(units, property).tolist() + [True] * plain
        return [
            *(
                map(units.id.__getitem__, units.original)
                if property == "id"
                else units.get(self._properties.get(property, ""))
            ),
            *[None] * plain,
        ]

    def _column(self, property: str) -> tuple[Indices, list[Scalar]]:
        """One property, as a code for each unit and the value that each code stands for."""
        if property not in self._columns:
            codes: dict[tuple[type, Any], int] = {}  # true equals 1, but is not the same
            by_unit = [codes.setdefault((type(cell), cell), len(codes)) for cell in self._cells(property)]
            self._columns[property] = np.array(by_unit, np.int64), [scalar(cell) for _, cell in codes]
        return self._columns[property]

    def value(self, unit: int, property: str) -> Scalar:
        codes, values = self._column(property)
        return values[codes[unit]]

    def matches(self, *properties: str) -> list[Indices]:
        """For each property, a number for each unit that is equal just where the values are, or -1 if it lacks it."""
        columns = [*map(self._column, properties)]
        numbers = equal_classes([value for _, values in columns for value in values])
        ends = np.cumsum([len(values) for _, values in columns])
        return [
            own[codes] for own, (codes, _) in zip(np.split(np.array(numbers, np.int64), ends), columns, strict=False)
        ]

    def key(self, unit: int, properties: Iterable[str]) -> tuple[int, ...]:
        """A key that is equal for any units that are alike in these properties."""
        return tuple(self._column(property)[0].item(unit) for property in properties)

    def classes(self, among: NDArray[np.bool_], properties: Collection[str]) -> list[Indices]:
        """Sort the units `among` into classes that are alike in these properties, in the order of their first members."""
        units = np.flatnonzero(among)
        codes = np.zeros(len(units), np.int64)
        for column, values in map(self._column, properties):
            codes = np.unique(codes * len(values) + column[units], return_inverse=True)[1]
        order = np.argsort(codes, kind="stable")
        classes = np.split(units[order], np.flatnonzero(np.diff(codes[order])) + 1) if len(units) else []
        return sorted(classes, key=lambda members: members.item(0))

    def warnings(self, mentions: Iterable[Mention]) -> Iterator[str]:
        for key, property, text in mentions:
            name = property.words.partition(".")[2].strip()
            if property.value not in (*self._properties, *_OWN_PROPERTIES):
                own = (each for each in _OWN_PROPERTIES if is_slip(property.value, each, strict=True))
                hint = suggestion(name, (each.replace("-", "_") for each in (*self._properties, *own)))
                yield f"{key}: no unit has the property {shown(name)}{hint}"
            elif text is not None:
                values = self._column(property.value)[1]
                if any(compare("==", value, text) for value in values):
                    continue
                texts = [value for value in values if isinstance(value, str)]
                if fold(text) not in self._ids:
                    yield f"{key}: no unit's {name} is {shown(text)}{suggestion(text, texts[:1000])}"
                elif self._ids.isdisjoint(map(fold, texts)):  # a property such as `parent` may name any unit
                    yield f"{key}: no unit's {name} is {shown(text)}"

    @cached
    def _ids(self) -> set[str]:
        return set(map(fold, self.units.id))

    def check_columns(self, mentions: Iterable[Mention]) -> None:
        """Refuse a CSV file's new column if it looks like a slip for a known property that the file has no column for."""
        read = properties_read(mentions)
        for line, columns in islice(self.units.csv_rows.values(), 1):
            new = sorted({column for column in columns if columns[column]} - {*read, *_OWN_PROPERTIES, "hex"})
            for typed, meant in product(new, sorted({*read, *self._properties} - {*columns})):
                if is_slip(typed, meant, strict=True):
                    wrong, right = (shown(name.replace("-", "_")) for name in (typed, meant))
                    raise ScenarioError(
                        f"{line.rpartition(' line ')[0]}: unknown column {wrong}; did you mean {right}?"
                        f" If it is a property of its own, rename it, or give the file a column {right} as well"
                    )

    def misspelt(self, mentions: Iterable[Mention]) -> Iterator[str]:
        """Warn of each property that the rules ignore, but that looks like a slip for one that they read."""
        read = properties_read(mentions)
        for unread in (name for name in self._properties if name not in read):
            for meant in sorted(name for name in read if is_slip(unread, name, strict=True)):
                if meant in ("combat", "zoc") or (meant in self._properties and self._never_both(unread, meant)):
                    words = f"the rules never read the property {shown(self._properties[unread])}"
                    yield f"units: {words}; did you mean {meant.replace('-', '_')!r}?"

    def stray_values(self, mentions: Iterable[Mention]) -> Iterator[str]:
        """Warn of each value of a property that looks like a slip for one that the rules test."""
        tested = defaultdict[str, dict[str, str]](dict)
        for _, property, text in mentions:
            if text is not None:
                tested[property.value][fold(text)] = text
        for name, cells in self.units.properties.items():
            texts = tested.get(fold(name), {})
            values = {fold(cell): cell for cell in dict.fromkeys(cells) if isinstance(cell, str)} if texts else {}
            held = [key for key in texts if key in values]  # a text that no unit has gets a warning of its own
            for cell in values.values():
                meant = next((texts[key] for key in held if is_slip(cell, key)), None)
                is_code = len(cell) <= 2 and cells.count(cell) > 1  # as for nations, where most are one letter apart
                if meant is not None and fold(cell) not in texts and fold(cell) not in self._ids and not is_code:
                    holder = f"the {name} of {shown(self.units.id[cells.index(cell)])}"
                    yield f"units: {holder} is {shown(cell)}, which no rule tests; did you mean {shown(meant)}?"

    def _never_both(self, one: str, other: str) -> bool:
        return all(None in pair for pair in zip(self._cells(one), self._cells(other), strict=True))


def misplaced(units: Units, grid: Grid) -> Iterator[str]:
    """Any name may be a property, so a unit whose `hex` is misspelt would otherwise leave the map in silence."""
    for name, cells in units.properties.items():
        if fold(name) in _WORDS_FOR_HEX or nearest(name, ["hex"]):
            for unit in (unit for unit in np.flatnonzero(units.hex < 0).tolist() if cells[unit] is not None):
                with suppress(ScenarioError):
                    grid.index(str(cells[unit]))
                    yield f"units: {shown(units.id[unit])} is off the map, since it has {shown(name)} but no 'hex'"
                    break
