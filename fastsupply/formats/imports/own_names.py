"""A foreign map under its own names, for a game that allows any."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsupply.board.features import SINGULAR, Feature, Kind, within_memory
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map, check_name_count, fixed_flag
from fastsupply.board.steps import mask_of_steps
from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.imports.draft import Draft, Line, Names
from fastsupply.formats.imports.legend import MISSING, NOTHING, Entries, meaning_of

_warn = logging.getLogger("fastsupply").warning
_LINE_KINDS: tuple[Kind, ...] = ("routes", "hexsides")
_PREFIXES = {f"{prefix}.": kind for kind in _LINE_KINDS for prefix in (kind, SINGULAR[kind])}


def _own_name(aliases: Names) -> str:
    """One that a rule can spell, which rules out most punctuation, and a number such as a tile's id at its start."""
    name = re.sub(r"[^-\w\s\u0300-\u1fff]+", "_", aliases[-1]).strip().strip("_")
    return f"type_{name}" if name[:1].isdecimal() else name or "unnamed"


def _stated_kind(word: str) -> tuple[Kind | None, str]:
    """A legend may say `hexside.wadi` or `route.river`."""
    prefix, dot, name = word.partition(".")
    kind = _PREFIXES.get(prefix.lower() + dot)
    return (None, word) if kind is None else (kind, name)


def _line_kind(name: str, lines: list[Line]) -> Kind:
    for kind in (kind for kind in _LINE_KINDS if fixed_flag(kind, name) is not None):
        return kind
    votes = sum(line.route_share for line in lines) / len(lines)
    kind = "routes" if votes >= 0.5 else "hexsides"
    if 0 < votes < 1:
        advice = f'if it is not, map it to "{SINGULAR["hexsides" if kind == "routes" else "routes"]}.NAME" in a legend'
        _warn("fastsupply: %s is drawn in two ways, and is read as a %s; %s", shown(name), SINGULAR[kind], advice)
    return kind


class _Sorter:
    def __init__(self, entries: Entries, keep_unknown: bool) -> None:
        self._entries, self._keep_unknown = entries, keep_unknown
        self._names: dict[str, tuple[Kind, str]] = {}
        self._renamed: set[tuple[Kind, str]] = set()
        self.places: dict[tuple[Kind, str], list[Any]] = defaultdict(list)
        self.missing: list[Any] = []

    def _words(self, aliases: Names, *kinds: Kind) -> tuple[list[str], bool]:
        """Its names, and whether they come from the legend."""
        if (words := meaning_of(self._entries, aliases)) is not None:
            return [word for word in words if fold(word) not in NOTHING], True
        name = _own_name(aliases)
        kept = self._keep_unknown or any(fixed_flag(kind, name) is not None for kind in kinds)
        return [name] * kept, False

    def _add(self, kind: Kind, name: str, places: list[Any]) -> None:
        """The first spelling of a name is kept. Kinds share one set of names, so a later kind's gains a word."""
        wanted = name
        while (known := self._names.setdefault(fold(name), (kind, name)))[0] != kind:
            name = f"{name}_{SINGULAR[kind]}"
        if name != wanted and known not in self._renamed:
            self._renamed.add(known)
            _warn("fastsupply: %s names two things, so the %s is %s", shown(wanted), SINGULAR[kind], shown(name))
        self.places[known] += places

    def add_hexes(self, aliases: Names, groups: list[Any]) -> None:
        words, from_legend = self._words(aliases, "terrain")
        for word in words:
            if from_legend and _stated_kind(word)[0] is not None:
                raise ScenarioError(f"{aliases[-1]!r} fills hexes, so it cannot be {word}; map it to something else")
            if from_legend and fold(word) == MISSING:
                self.missing += groups
            else:
                self._add("terrain", word, groups)

    def add_lines(self, aliases: Names, lines: list[Line]) -> None:
        words, from_legend = self._words(aliases, *_LINE_KINDS)
        for word in words:
            if from_legend and fold(word) == MISSING:
                raise ScenarioError(f"{aliases[-1]!r} is a line, so it cannot be missing; map it to something else")
            kind, name = _stated_kind(word) if from_legend else (None, word)
            kind = kind or _line_kind(name, lines)
            pairs = [line.as_route if kind == "routes" else line.as_hexsides for line in lines]
            back = [steps[:, ::-1] for steps, line in zip(pairs, lines, strict=True) if not line.ordered]
            self._add(kind, name, pairs + back)


def with_own_names(draft: Draft, entries: Entries, keep_unknown: bool) -> Map:
    grid, sorter, folded = draft.grid, _Sorter(entries, keep_unknown), defaultdict[Names, list[Line]](list)
    for aliases, groups in draft.hexes.items():
        sorter.add_hexes(aliases, groups)
    spellings: dict[Names, Names] = {}
    for aliases, lines in draft.lines.items():  # however a name is spelt, its lines are of one kind
        folded[spellings.setdefault(tuple(map(fold, aliases)), aliases)] += lines
    for aliases, lines in folded.items():
        sorter.add_lines(aliases, lines)
    for kind in ("terrain", *_LINE_KINDS):
        check_name_count(kind, sum(kind == other for other, _ in sorter.places))

    def features() -> Iterator[Feature]:
        for (kind, name), parts in sorter.places.items():
            places = np.concatenate(parts).astype(np.int64)
            mask = hex_mask(grid, places) if kind == "terrain" else mask_of_steps(grid, places)
            yield Feature.of(grid, kind, name, mask)

    return Map.of(grid, within_memory(features()), np.concatenate(sorter.missing) if sorter.missing else ())
