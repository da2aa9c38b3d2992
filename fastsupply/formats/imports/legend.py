"""From a foreign map's names to ours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import tomli_w

from fastsupply.board.features import KINDS, SINGULAR, Kind
from fastsupply.board.hexsets import words
from fastsupply.board.map import FIXED_KEYS, HEXSIDE_KEYS, ROUTE_KEYS, TERRAIN_KEYS, fixed_flag
from fastsupply.checks import choose
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats import toml_file
from fastsupply.formats.files import checked_path, reporting_os_errors
from fastsupply.formats.imports.draft import Line, Name, Pairs
from fastsupply.formats.table import names

CLEAR, IGNORE, MISSING = ("clear", "open"), "ignore", "missing"
Shape = Literal["hexes", "line", "polygon"]
_NOTHING = (*CLEAR, IGNORE)
_LINE_KEYS = (*ROUTE_KEYS, *HEXSIDE_KEYS)
_PAINTABLE = (*ROUTE_KEYS, *(key for key in HEXSIDE_KEYS if key.endswith("river")))  # a hex called lake is water
_OURS = (*_NOTHING, *TERRAIN_KEYS, *_LINE_KEYS, MISSING)
_SUITED = {"hexes": (*TERRAIN_KEYS, *_PAINTABLE, MISSING), "line": _LINE_KEYS, "polygon": _OURS[len(_NOTHING) :]}
_PREFIXES = {f"{prefix}.": kind for kind in KINDS for prefix in (kind, SINGULAR[kind])}
_USUAL_WORDS: dict[Kind, re.Pattern[str]] = {
    "hexsides": re.compile(r"\b(river|stream|creek|canyon|cliff|border)s?\b"),
    "routes": re.compile(r"\b(rail|railway|railroad|road|highway|track|trail)s?\b"),
}
# These words say how big or which one a road or river is, and not what it is.
_QUALIFIERS = re.compile(r"(\W+(major|minor|main|big|large|small|wide|narrow|lines?|\d+|[a-z])\b)*\W*")
_PREPOSITION = re.compile(r"\b(across|along|at|by|no|of|on|over|to|under)\b")
_WORD = re.compile(r"[^\W\d_]{3}")
_MOST_LISTED = 500


def _among(name: str, known: Iterable[str]) -> str | None:
    return next((each for each in known if fold(each) == fold(name)), None)


def named_kinds(name: str) -> set[Kind]:
    """What the words of a name such as "old road" or "minor river" usually stand for."""
    return {kind for kind, usual in _USUAL_WORDS.items() if usual.search(fold(name))}


def _is_plainly_named(name: str) -> bool:
    """Whether the thing is itself a road or a river. An "old road" is, but a "road block" or "ferry over river" is not."""
    folded = fold(name[:200])
    ends = (found.end() for usual in _USUAL_WORDS.values() for found in usual.finditer(folded))
    return not _PREPOSITION.search(folded) and any(_QUALIFIERS.fullmatch(folded, end) for end in ends)


def line_kind(name: str, lines: list[Line]) -> Kind | None:
    """A line's kind, if its name and the way that it is drawn give just one."""
    kinds = named_kinds(name)
    if kinds and not _is_plainly_named(name) and not any(line.drawn_as and not line.closed for line in lines):
        return None
    kinds = kinds.union(*(line.drawn_as for line in lines))
    if "hexsides" in kinds and any(isinstance(line, Pairs) and line.from_and_to for line in lines):
        kinds.add("routes")  # a river that runs from one hex to another may be a waterway
    return kinds.pop() if len(kinds) == 1 else None


def stated_as(kind: Kind, name: str) -> str:
    """The value of a legend's entry that gives a thing this kind and keeps its name. A space would part two names."""
    word = re.sub(r"[^\w-]+", "_", _kept(name[:60]))
    return f'"{SINGULAR[kind]}.{word}"'


def _kept(name: str) -> str:
    """A name that starts with a digit, such as a tile's id, gains a word so that rules need not quote it."""
    name = name.strip()
    return f"type_{name}" if name[:1].isdecimal() else name or "unnamed"


def _blank_legend(names: list[str]) -> str:
    """A legend for the user to fill in."""
    return tomli_w.dumps({"legend": dict.fromkeys(names[:_MOST_LISTED], "")}).rstrip()


def _table(given: Any) -> tuple[object, Mapping[Any, Any], list[str]]:
    """Its place, its entries, and a file's keys that are outside its `[legend]`."""
    if given is None or isinstance(given, Mapping):
        return "legend", given or {}, []
    path = checked_path(given)
    with located(path), reporting_os_errors():
        top = toml_file.parse(toml_file.text_of(path))
    for key, table in top.items():
        if fold(key) == "legend" and isinstance(table, dict):
            return path, table, [other for other in top if other != key]
    return path, top, []


class Target(NamedTuple):
    """A feature of the new map. `kind` is None for a line that may be a route or a hexside."""

    kind: Kind | Literal["missing"] | None
    name: str


MISSING_HEXES = Target("missing", MISSING)


class Meaning(NamedTuple):
    targets: list[Target]
    why_none: Literal["clear", "ignored", "unknown"]


def _by_name(word: str, name: Name, shape: Shape) -> Target:
    """For a name under custom rules whose kind is not stated."""
    if _among(word, _PAINTABLE if shape == "hexes" else _LINE_KEYS):
        return Target("routes" if fixed_flag("routes", word) else "hexsides", word)
    kinds = named_kinds(word)
    if name.is_flag and len(kinds) == 1 and _is_plainly_named(word):
        return Target(kinds.pop(), word)
    is_line = shape == "line" or (bool(kinds) and (shape == "polygon" or name.is_flag))
    return Target(None if is_line else "terrain", word)


class Legend:
    """`given` is a dict, a TOML file or None. With `any_name`, a map may keep names that are not ours."""

    def __init__(self, given: Any, any_name: bool, unknown: str) -> None:
        self._any_name, self._refuse_unknown = any_name, unknown == "error"
        self._entries: dict[str, list[str]] = {}
        self._unused: dict[str, None] = {}
        self._spellings: dict[str, str] = {}  # from a folded name to its key in `_entries`
        self._unknown: dict[str, str] = {}  # each with a sentence, if it is one of ours in the wrong place
        place, table, self._unread = _table(given)
        for name, value in table.items():
            with located(f"{place}: {name}"):
                # An entry that is still blank maps nothing.
                ours = [word for text in names(value) for word in ([text] if _among(text, _OURS) else words(text))]
                if ours:
                    ours = ours if any_name else [choose("feature", word, _OURS) for word in ours]
                    self._entries[str(name)] = ours
                    self._spellings[fold(str(name))] = str(name)
                    self._unused[str(name)] = None

    @property
    def unused(self) -> list[str]:
        return [*self._unread, *self._unused]

    def _key(self, aliases: Iterable[str]) -> str | None:
        """The key for the first alias that has one. A key in the very same spelling wins."""
        keys = (alias if alias in self._entries else self._spellings.get(fold(alias)) for alias in aliases)
        return next((key for key in keys if key is not None), None)

    def _entry(self, aliases: Iterable[str]) -> list[str] | None:
        if (key := self._key(aliases)) is None:
            return None
        self._unused.pop(key, None)
        return self._entries[key]

    def refuse_merged_codes(self, things: Iterable[Name]) -> None:
        """`Forest` and `forest` are one word, but `m` and `M` may be two codes that our names would not keep apart."""
        alike = defaultdict[str, dict[str, None]](dict)
        for name in things:
            if self._key(name.aliases[:-1]) is None and not name.is_flag:
                alike[fold(_kept(name.aliases[-1]))][name.aliases[-1]] = None
        for spellings in alike.values():
            is_one_word = len({*map(fold, spellings)}) == 1 and all(map(_WORD.search, spellings))
            is_read = self._refuse_unknown or self._key(spellings) is not None
            if len(spellings) > 1 and is_read and not (is_one_word or spellings.keys() <= self._entries.keys()):
                raise ScenarioError(
                    f"the codes {' and '.join(map(shown, spellings))} would become one name. Give each its own "
                    "entry in a --legend, which may map them to the same name or to different ones"
                )

    def knows(self, name: str) -> bool:
        return fold(name) in self._spellings or _among(name, _OURS) is not None

    def ignores(self, name: Name) -> bool:
        """The thing's own entry decides, and without one the entry of any layer that it lies in."""
        own = [key for key in name.aliases if fold(key) in self._spellings][:1]
        for key in own or name.layers:
            if [*map(fold, self._entries.get(self._key([key]) or "", []))] == [IGNORE]:
                return bool(self._entry([key]))
        return False

    def reads_flag(self, flag: str) -> bool:
        """A spare column or property is a feature only if the legend names it, or it is plainly a route or a river."""
        usual = self._any_name and self._refuse_unknown and bool(named_kinds(flag))
        return usual or fold(flag) in self._spellings or _among(flag, _PAINTABLE) is not None

    def _target(self, word: str, name: Name, shape: Shape) -> Target:
        if fold(word) == MISSING:
            return MISSING_HEXES
        if not self._any_name:
            return Target(next(kind for kind in KINDS if word in FIXED_KEYS[kind]), word)
        prefix, dot, rest = word.partition(".")
        if (stated := _PREFIXES.get(prefix.lower() + dot)) is not None:
            return Target(stated, rest)
        return _by_name(word, name, shape)

    def _ours(self, aliases: Iterable[str], suited: Iterable[str]) -> list[str] | None:
        for alias in aliases:
            if (ours := _among(alias, suited)) is not None:
                return [_kept(alias) if self._any_name else ours]
        return None

    def stated(self, name: Name) -> Meaning | None:
        """What some hexes mean by their own entry in the legend, if they have one."""
        entry = self._entry(name.aliases)
        return None if entry is None else self._meaning(entry, name, "hexes")

    def _meaning(self, ours: list[str], name: Name, shape: Shape) -> Meaning:
        targets = [self._target(word, name, shape) for word in ours if fold(word) not in _NOTHING]
        return Meaning(targets, "ignored" if IGNORE in map(fold, ours) or shape == "line" else "clear")

    def meaning(self, name: Name, shape: Shape) -> Meaning:
        """The thing's entry comes first, then our own names, and then the same for its layer."""
        if self.ignores(name):
            return Meaning([], "ignored")
        keeps_unknown = self._any_name and self._refuse_unknown
        ours = (
            self._entry(name.aliases)
            or self._ours(name.aliases, (*_SUITED[shape], *(() if keeps_unknown else _NOTHING)))
            or self._entry(name.layers)
            or self._ours(name.layers, _PAINTABLE if name.aliases[0].isdecimal() else ())
        )
        if ours is not None:
            return self._meaning(ours, name, shape)
        if keeps_unknown:
            target = _by_name(_kept(name.aliases[-1]), name, shape)
            if fold(target.name) == MISSING:
                target = MISSING_HEXES
            elif name.is_flag and target.kind == "terrain":  # the `feature` of a file of routes and hexsides
                target = Target(None, target.name)
            return Meaning([target], "unknown")
        misplaced = _among(name.aliases[-1], (*TERRAIN_KEYS, *_LINE_KEYS))
        how = "drawn as a line" if shape == "line" else "given to hexes"
        self._unknown[name.aliases[-1]] = f" Our {misplaced} cannot be {how}, as it is here." if misplaced else ""
        return Meaning([], "unknown")

    def refuse_unknown(self) -> None:
        if self._unknown and self._refuse_unknown:
            listed = sorted(
                self._unknown, key=lambda name: (not name.isdecimal(), name.zfill(12) if name.isdecimal() else name)
            )
            many = f"{len(listed)} names or tile ids are" if len(listed) > 1 else "1 name or tile id is"
            raise ScenarioError(
                f"{many} not in the legend.{''.join(self._unknown.values())} Fill in the legend below and pass it "
                "with --legend FILE, or pass --unknown clear.\n\n"
                f"# hexes: clear, {', '.join(TERRAIN_KEYS)}, {MISSING}\n# lines: ignore, {', '.join(_LINE_KEYS)}\n"
                + _blank_legend(listed)
            )

    def refuse_undecided(self, names: list[str]) -> None:
        """Refuse the file if it has any lines that could be either routes or hexsides."""
        if names:
            route, hexside, terrain = (stated_as(kind, names[0]) for kind in ("routes", "hexsides", "terrain"))
            raise ScenarioError(
                f"it is not plain whether {shown(names[0])} is a route or a hexside. Fill in the legend below and pass "
                f"it with --legend FILE.\n\n# {route} runs from hex to hex, {hexside} lies between hexes, {terrain} "
                f'fills hexes, and "ignore" drops it\n{_blank_legend(names)}'
            )
