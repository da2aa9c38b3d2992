"""The hexes that an explanation names."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from fastsupply.board.grid import Grid
from fastsupply.errors import ScenarioError

_WORD = re.compile(r"[^\s,;/()`]+")
# On a map whose labels look like 12 or 1.5, only the words beside a number show that it is a quantity.
_QUANTITY = re.compile(
    r"\b(?:limit(?: of| under)?|be|costs?|within|reaches|LOC to) [0-9.]+"
    r"|[0-9.]+ (?:movement|points?|days?|stages?|hexes|more)\b|`[^`]*`"
)
_UNITS = re.compile(
    r"\b(?:by|(?<!take control )of|move|remove) (?!the |to )[^\s,;]+(?:(?:, | and )[^\s,;]+)*"
    r"|\bfrom \S+(?= would\b)|(?<!\S)\S+(?= is in range)"
)


class Mentions:
    def __init__(self, grid: Grid, ids: Iterable[str]) -> None:
        self._grid, self.hex_of = grid, cache(self._hex_of)
        # A unit may be called "1204 Rifle", or even "1204".
        doubtful = {name for name in ids if any(self.hex_of(word) is not None for word in _WORD.findall(name))}
        self._like_labels = {name for name in doubtful if self.hex_of(name) is not None}
        longer = "|".join(map(re.escape, sorted(doubtful - self._like_labels, key=len, reverse=True)))
        self._with_labels = re.compile(rf"(?<!\S)(?:{longer})(?![^\s,;:])") if longer else None

    def _hex_of(self, word: str) -> int | None:
        for label in (word, word.rstrip(":")):
            with suppress(ScenarioError):
                if self._grid.label(hex := self._grid.index(label)) == label:
                    return hex
        return None

    def hexes_in(self, text: str) -> list[int]:
        """In the order of their first mention."""
        text = _QUANTITY.sub(" ", self._with_labels.sub("it", text) if self._with_labels else text)
        words = _WORD.findall(_UNITS.sub(self._without_ids, text))
        return [hex for hex in dict.fromkeys(map(self.hex_of, words)) if hex is not None]

    def _without_ids(self, units: re.Match[str]) -> str:
        return " ".join(word for word in _WORD.findall(units[0]) if word not in self._like_labels)
