"""A table of a parsed file, read key by key, that knows its place for error messages."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import MISSING, fields
from decimal import Decimal
from pathlib import Path
from typing import Any

from fastsupply.checks import int_if_whole
from fastsupply.errors import ScenarioError, fold, is_slip, located, shown, unknown

Reader = type | Callable[[Any], Any]  # a type to check a value against, or a function to convert it
Readers = Mapping[str, Reader]
REQUIRED: Any = object()
_KIND_WORDS = {
    int: "a whole number",
    str: "text in quotes",
    bool: "true or false",
    dict: "a table",
    list: "a list",
}

_PLAIN_FIELDS: dict[Any, type] = {annotation: kind for kind in (str, int, bool) for annotation in (kind, kind | None)}


def expect(value: Any, kind: type) -> Any:
    if kind is str and type(value) in (int, Decimal):
        return str(value)
    value = int_if_whole(value) if kind is int else value
    if type(value) is not kind and not (kind is dict and isinstance(value, dict)):
        hint = "; head each entry with double brackets, as in [[units]]" if (kind, type(value)) == (list, dict) else ""
        raise ScenarioError(f"expected {_KIND_WORDS[kind]}, found {shown(value)}{hint}")
    return value


def convert(value: Any, read: Reader) -> Any:
    return expect(value, read) if isinstance(read, type) else read(value)


def as_given(value: Any) -> Any:
    """For a value that the scenario checks."""
    return value


def names(value: Any) -> list[str]:
    return [expect(name, str) for name in (value if isinstance(value, list) else [value])]


class PlacedTable(dict[str, Any]):
    """An entry that comes from somewhere else, such as a line of a CSV file."""

    def __init__(self, values: dict[str, Any], place: str, columns: Mapping[str, bool] | None = None) -> None:
        super().__init__(values)
        self.place = place
        # All that its file has, so that an empty cell differs from a missing column, and whether each is a new key.
        self.columns = columns or {}


class Table:
    """Keys match whatever their letter case."""

    path: Path | None = None  # of the TOML file whose top table this is

    def __init__(self, values: Any, place: str = "", top_keys: Collection[str] = ()) -> None:
        self.place = place
        self._top_keys = top_keys  # TOML puts a key that is written too far down in the table above it
        self.values: dict[str, Any] = {}
        self._spelling: dict[str, str] = {}
        with self.at():
            for key, value in expect(values, dict).items():
                if self._spelling.setdefault(fold(key), key) != key:
                    raise ScenarioError(f"{shown(key)} is given twice")
                self.values[fold(key)] = value

    def __contains__(self, key: str) -> bool:
        return fold(key) in self.values

    def spellings(self) -> list[str]:
        """The keys as the file spells them."""
        return list(self._spelling.values())

    def _place_of(self, key: str) -> str:
        return ".".join(filter(None, (self.place, key)))

    def at(self, key: str = "") -> AbstractContextManager[None]:
        return located(self._place_of(key) or "top level")

    def only(self, keys: Collection[str]) -> "Table":
        """Refuse any other key. Call this first, so that a misspelt key is not reported as a missing one."""
        allowed = set(map(fold, keys))
        for key, spelling in self._spelling.items():
            if key not in allowed:
                with self.at():
                    if key in self._top_keys and not any(is_slip(key, each) for each in keys):
                        raise ScenarioError(f"{spelling!r} belongs at the top of the file, above the first [table]")
                    raise unknown("key", spelling, keys)
        if not self.place:
            self._top_keys = allowed
        return self

    def take(self, key: str, read: Reader, default: Any = REQUIRED) -> Any:
        """The key's value, checked against a type or converted by a function."""
        if key not in self:
            if default is REQUIRED:
                with self.at():
                    raise ScenarioError(f"the key {key!r} is missing")
            return default
        with self.at(key):
            return convert(self.values[fold(key)], read)

    def given(self, readers: Readers, required: Collection[str] = ()) -> dict[str, Any]:
        """The values of those keys that are present. No other key is allowed."""
        self.only(readers)
        return {key: self.take(key, read) for key, read in readers.items() if key in self or key in required}

    def record(self, kind: type[Any], **readers: Reader) -> Any:
        """This table as a dataclass. Unless it has a reader, a field is checked by its type if that is plain."""
        by_type = {field.name: _PLAIN_FIELDS.get(field.type, as_given) for field in fields(kind)}
        values = self.given({**by_type, **readers}, [field.name for field in fields(kind) if field.default is MISSING])
        with self.at():
            return kind(**values)

    def table(self, key: str, keys: Collection[str] | None = None, default: Any = None) -> "Table":
        """A table inside this one, empty if it is left out, that may hold only `keys`."""
        table = Table(self.take(key, dict, {} if default is None else default), self._place_of(key), self._top_keys)
        return table if keys is None else table.only(keys)

    def tables(self, key: str, keys: Collection[str] | None = None) -> list["Table"]:
        """The entries of an array of tables, each placed by its number and id."""
        tables = []
        for number, values in enumerate(self.take(key, list, []), 1):
            table = Table(values, getattr(values, "place", f"{self._place_of(key)} #{number}"), self._top_keys)
            if "id" in table and not table.place.endswith(id := shown(table.take("id", str))):
                table.place += f" ({id})"
            tables.append(table if keys is None else table.only(keys))
        return tables
