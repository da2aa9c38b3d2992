"""From a foreign map's names to ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tomli_w

from fastsupply.board.hexsets import directions, words
from fastsupply.board.map import HEXSIDE_KEYS, ROUTE_KEYS, ROUTES, TERRAIN_KEYS, Hexside, Map, Terrain
from fastsupply.checks import choose
from fastsupply.errors import ScenarioError, fold, located
from fastsupply.formats import toml_file
from fastsupply.formats.files import checked_path, reporting_os_errors
from fastsupply.formats.imports.draft import Draft, Names
from fastsupply.formats.table import names

NOTHING, MISSING = ("clear", "open", "ignore"), "missing"
Entries = dict[str, list[str]]  # from a folded name or tile id to our words for it
_LINE_KEYS = ROUTE_KEYS | HEXSIDE_KEYS
_OURS: dict[str, Any] = dict.fromkeys(NOTHING) | TERRAIN_KEYS | _LINE_KEYS
_MOST_LISTED = 500


def read_legend(given: Any, any_name: bool) -> Entries:
    """From a dict, a TOML file or None."""
    place = "legend"
    if given is not None and not isinstance(given, Mapping):
        place = checked_path(given)  # type: ignore[assignment]
        with located(place), reporting_os_errors():
            given = toml_file.parse(toml_file.text_of(checked_path(given)))
            given = next(
                (table for key, table in given.items() if fold(key) == "legend" and isinstance(table, dict)), given
            )
    entries: Entries = {}
    for name, value in (given or {}).items():
        with located(f"{place}: {name}"):
            # An entry that is still blank maps nothing.
            if ours := [
                word for text in names(value) for word in ([text] if fold(text) in map(fold, _OURS) else words(text))
            ]:
                entries[fold(str(name))] = ours if any_name else [choose("feature", w, [*_OURS, MISSING]) for w in ours]
    return entries


def meaning_of(entries: Entries, aliases: Names) -> list[str] | None:
    return next((entries[fold(name)] for name in aliases if fold(name) in entries), None)


class Legend:
    """For a game that knows only the enums."""

    def __init__(self, entries: Entries, unknown: str) -> None:
        self._entries, self._unknown = entries, unknown
        self._meanings = {name: [_OURS.get(word) for word in ours] for name, ours in entries.items()}

    def _is_missing(self, aliases: Names) -> bool:
        return MISSING in (meaning_of(self._entries, aliases) or ())

    def _flags(self, aliases: Names, kind: Any, unmapped: dict[str, None]) -> int:
        # Our own names need no entry, where they suit: a hex called "lake" is not our hexside.
        own = {fold(name): [flag] for name, flag in _OURS.items() if flag is None or isinstance(flag, kind)}
        meaning = next(
            (each[fold(name)] for each in (self._meanings, own) for name in aliases if fold(name) in each), None
        )
        if meaning is None:
            unmapped[aliases[-1]] = None
        for flag in (flag for flag in meaning or () if flag is not None and not isinstance(flag, kind)):
            drawn = "fills hexes" if kind is Terrain else "is a line"
            raise ScenarioError(
                f"{aliases[-1]!r} {drawn}, so it cannot be {flag.name.lower()}; map it to something else"
            )
        return sum({flag.value for flag in meaning or () if flag is not None})

    def apply(self, draft: Draft) -> Map:
        grid, unmapped = draft.grid, dict[str, None]()
        terrain, hexsides = np.zeros(grid.size, np.uint16), np.zeros((grid.size, 6), np.uint8)
        for aliases, groups in draft.hexes.items():
            terrain[np.concatenate(groups).astype(np.int64)] |= self._flags(aliases, Terrain, unmapped)
        missing = [group for aliases, groups in draft.hexes.items() if self._is_missing(aliases) for group in groups]
        for aliases, lines in draft.lines.items():
            if self._is_missing(aliases):
                raise ScenarioError(f"{aliases[-1]!r} is a line, so it cannot be missing; map it to something else")
            flags = self._flags(aliases, Hexside, unmapped)
            for which, bits in enumerate((flags & ROUTES.value, flags & ~ROUTES.value)):
                pairs = np.concatenate([line[which] for line in lines])
                hexsides[pairs[:, 0], directions(grid, pairs)] |= bits
        if unmapped and self._unknown == "error":
            listed = sorted(
                unmapped, key=lambda name: (not name.isdecimal(), name.zfill(12) if name.isdecimal() else name)
            )
            raise ScenarioError(
                f"{len(listed)} names or tile ids are not in the legend. Fill in the legend below and pass it with "
                "--legend FILE, or pass --unknown clear.\n\n"
                f"# hexes: clear, {', '.join(TERRAIN_KEYS)}\n# lines: ignore, {', '.join(_LINE_KEYS)}\n"
                + tomli_w.dumps({"legend": dict.fromkeys(listed[:_MOST_LISTED], "")}).rstrip()
            )
        return Map(
            grid,
            terrain.reshape(grid.shape),
            hexsides.reshape(*grid.shape, 6),
            missing=np.concatenate(missing) if missing else (),
        )
