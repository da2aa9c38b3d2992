"""A scenario's `[vassal]` table, which says which pieces are whose units, and which are markers."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastsupply.errors import ScenarioError, fold
from fastsupply.formats.files import checked_path
from fastsupply.formats.table import Table, expect, names

if TYPE_CHECKING:
    from fastsupply.formats.vassal.pieces import Piece

MAX_ENTRIES = 10_000
OWN_FACTS = ("id", "name", "image", "hex")
_TRAIT = re.compile(r"\$([^$]+)\$")


class Facts:
    """What an entry may ask of a piece. `Name` is a trait if some piece has one spelt so, and `name` never is."""

    def __init__(self, piece: "Piece", hex: str, traits_in_game: Collection[str]) -> None:
        self._own = dict(zip(OWN_FACTS, (piece.id, piece.name, piece.image, hex), strict=True))
        self._traits, self._in_game = (
            {fold(key): value for key, value in reversed(piece.traits.items())},
            traits_in_game,
        )

    def __getitem__(self, key: str) -> str:
        is_own = key in self._own or (fold(key) in self._own and key not in self._in_game)
        return (self._own if is_own else self._traits).get(fold(key), "")

    def fill(self, text: str) -> str:
        """Text in which each `$Name$` stands for one of these."""
        return _TRAIT.sub(lambda found: self[found[1]], text).strip()


@cache
def _pattern(text: str) -> list[str]:
    return fold(text).split("*")


def fits(patterns: list[str], value: str) -> bool:
    """In a pattern, `*` stands for any text. They are otherwise compared as names are."""
    text = fold(value)
    for first, *others in map(_pattern, patterns):
        at = len(first) if text.startswith(first) else -1
        for part in others[:-1]:
            at = found + len(part) if at >= 0 and (found := text.find(part, at)) >= 0 else -1
        if at >= 0 and (text[at:].endswith(others[-1]) if others else at == len(text)):
            return True
    return False


def _patterns(value: Any) -> list[str]:
    return names(
        [
            str(each).lower() if isinstance(each, bool) else each
            for each in (value if isinstance(value, list) else [value])
        ]
    )


def _unit_value(value: Any) -> Any:
    return value if isinstance(value, bool | int) else expect(value, str)


@dataclass(frozen=True)
class Entry:
    """It applies to a piece that fits every key of `match`."""

    match: dict[str, list[str]]
    unit: dict[str, Any]
    marker: str | None
    ignore: bool

    @classmethod
    def read(cls, table: Table) -> "Entry":
        table.only(("match", "unit", "marker", "ignore"))
        match, unit = table.table("match"), table.table("unit")
        entry = cls(
            {key: match.take(key, _patterns) for key in match.spellings()},
            {key: unit.take(key, _unit_value) for key in unit.spellings()},
            table.take("marker", str, None),
            table.take("ignore", bool, False),
        )
        with table.at():
            if "match" not in table:
                raise ScenarioError('it needs `match`, as in match = { name = "GE *" }')
            if bool(entry.unit) + (entry.marker is not None) + entry.ignore != 1:
                raise ScenarioError("it needs just one of `unit`, `marker` and `ignore = true`")
            if "hex" in unit:
                raise ScenarioError("a unit's hex comes from the saved game")
        return entry

    @property
    def gives_role(self) -> bool:
        return not self.unit or "side" in map(fold, self.unit)

    @property
    def names(self) -> list[str]:
        """The facts that it asks for."""
        texts = (value for value in self.unit.values() if isinstance(value, str))
        return [*self.match, *(name for text in texts for name in _TRAIT.findall(text))]

    def applies_to(self, facts: Facts) -> bool:
        return all(fits(patterns, facts[key]) for key, patterns in self.match.items())

    def written(self) -> dict[str, Any]:
        match = {key: patterns[0] if len(patterns) == 1 else patterns for key, patterns in self.match.items()}
        return {"match": match} | {key: value for key in ("unit", "marker", "ignore") if (value := getattr(self, key))}


@dataclass(frozen=True)
class Roles:
    """`module` is an absolute path. `off_map` has patterns for the places on the map that are not in play.

    `ids` has the id of the unit that each piece number stood for, when a game was last read.
    """

    module: Path
    map: str | None
    off_map: list[str]
    entries: list[Entry]
    ids: dict[str, str]

    @classmethod
    def read(cls, table: Table, folder: Path) -> "Roles":
        table.only(("module", "map", "off_map", "pieces", "ids"))
        if len(table.take("pieces", list, [])) > MAX_ENTRIES:
            raise ScenarioError(f"vassal.pieces: it is past the limit of {MAX_ENTRIES:,} entries")
        module = Path(os.path.abspath(folder / table.take("module", lambda name: checked_path(expect(name, str)))))
        entries = [*map(Entry.read, table.tables("pieces"))]
        numbers = table.table("ids")
        ids = {number: numbers.take(number, str) for number in numbers.spellings()}
        return cls(module, table.take("map", str, None), table.take("off_map", names, []), entries, ids)

    def written(self, folder: Path) -> dict[str, Any]:
        module = self.module
        with suppress(ValueError):  # on another drive
            module = Path(os.path.relpath(module, folder))
        table = {
            "module": module.as_posix(),
            "map": self.map,
            "off_map": self.off_map,
            "pieces": [*map(Entry.written, self.entries)],
            "ids": self.ids,
        }
        return {key: value for key, value in table.items() if value}
