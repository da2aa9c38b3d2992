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


class Mentions:
    def __init__(self, grid: Grid, ids: Iterable[str]) -> None:
        self._grid, self.hex_of = grid, cache(self._hex_of)
        # A unit may be called "1204 Rifle", or even "1204".
        doubtful = (name for name in ids if any(self.hex_of(word) is not None for word in _WORD.findall(name)))
        patterns = [
            (r"(?:^|(?<!control )\bof |\bby |\bmove |\bremove )" if self.hex_of(name) is not None else r"(?<!\S)")
            + re.escape(name)
            for name in sorted(doubtful, key=len, reverse=True)
        ]
        self._ids = re.compile(rf"(?:{'|'.join(patterns)})(?![^\s,;:])", re.M) if patterns else None

    def _hex_of(self, word: str) -> int | None:
        for label in (word, word.rstrip(":")):
            with suppress(ScenarioError):
                if self._grid.label(hex := self._grid.index_as_written(label)) == label:
                    return hex
        return None

    def hexes_in(self, text: str) -> list[int]:
        """In the order of their first mention."""
        words = _WORD.findall(_QUANTITY.sub(" ", self._ids.sub(" ", text) if self._ids else text))
        return [hex for hex in dict.fromkeys(map(self.hex_of, words)) if hex is not None]
