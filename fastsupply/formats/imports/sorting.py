"""Which feature of the new map each thing in a draft belongs to, as the legend says."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.features import KINDS, SINGULAR, Kind
from fastsupply.board.map import check_name_count
from fastsupply.board.multi_sheet import Sheets
from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.board_reader import LabelReader
from fastsupply.formats.imports.draft import Draft, Line, Name
from fastsupply.formats.imports.legend import CLEAR, MISSING_HEXES, Legend, Meaning, Shape, Target, line_kind, stated_as
from fastsupply.formats.imports.outlines import Stroke
from fastsupply.formats.imports.summary import counted, hex_count
from fastsupply.formats.table import Table


@dataclass
class Parts:
    """All that goes into one feature."""

    kind: Kind
    name: str
    hexes: list[Any] = field(default_factory=list)  # lists of flat indices
    lines: list[Line] = field(default_factory=list)

    def flat(self) -> NDArray[np.int64]:
        return np.concatenate([np.zeros(0, np.int64), *self.hexes]).astype(np.int64)


def _is_polygon(line: Line) -> TypeGuard[Stroke]:
    return isinstance(line, Stroke) and line.closed


class Sorting:
    """`unlisted` is the user's choice for hexes that the file leaves out, and `any_name` the game's."""

    def __init__(self, draft: Draft, legend: Legend, unlisted: str | None, any_name: bool) -> None:
        self._draft, self._notes, self._legend, self._any_name = draft, draft.notes, legend, any_name
        self.parts: dict[str, Parts] = {}
        self.missing = np.zeros(draft.grid.size, bool)
        if isinstance(sheets := draft.grid.labelling, Sheets):
            self.missing |= sheets.uncovered().ravel()
        self.left_out = self.missing.copy()  # missing only because they are on no sheet, or the file does not list them
        self._unlisted = unlisted
        self._undecided: dict[str, None] = {}  # the file's names for lines that could be routes or hexsides
        legend.refuse_merged_codes([*draft.hexes, *draft.lines])
        self._sort()
        legend.refuse_unknown()
        legend.refuse_undecided([*self._undecided])
        self._fill_unlisted()
        for kind in KINDS:
            check_name_count(kind, sum(parts.kind == kind for parts in self.parts.values()))
        for name in legend.unused:
            self._notes.warn("legend entries that did nothing", shown(name))

    def _feature(self, kind: Kind, name: str) -> Parts:
        """The first spelling of a name is kept. Kinds share one set of names, so a later kind's gains a word."""
        wanted = name
        while (parts := self.parts.get(fold(name))) is not None and parts.kind != kind:
            name = f"{name}_{SINGULAR[kind]}"
        if parts is None and name != wanted:
            self._notes.warn(f"{shown(wanted)} names two things, so the {SINGULAR[kind]} is {shown(name)}")
        return self.parts.setdefault(fold(name), Parts(kind, name))

    def _note_nothing(self, name: Name, meaning: Meaning, size: str) -> None:
        item = f"{shown(name.aliases[-1])} ({size})"
        if meaning.why_none == "unknown":
            self._notes.lost("names that are not in the legend", item)
        elif meaning.why_none == "ignored":
            self._notes.dropped("what the legend ignores", item)
        elif fold(name.aliases[-1]) not in CLEAR:
            self._notes.dropped("what the legend calls clear", item)

    def _suited(self, name: Name, shape: Shape, size: str, unsuited: Sequence[Any], shared: bool) -> list[Target]:
        """A name that serves both hexes and a line gives each the meanings that suit it."""
        meaning, called = self._legend.meaning(name, shape), shown(name.aliases[-1])
        targets = [target for target in meaning.targets if not {target.kind, target} & {*unsuited}]
        if not meaning.targets:
            self._note_nothing(name, meaning, size)
        elif targets != meaning.targets and not shared:
            wrong = next(target.name for target in meaning.targets if target not in targets)
            drawn = "is a line" if shape == "line" else "fills hexes"
            other = "something else"
            if self._any_name and shape == "line":
                other = " or ".join(stated_as(kind, name.aliases[-1]) for kind in ("routes", "hexsides"))
            raise ScenarioError(f"{called} {drawn}, so it cannot be {wrong}; map it to {other} in the --legend")
        elif not targets:
            what, only = ("lines", "terrain") if shape == "line" else ("hexes", "a line")
            self._notes.lost(f"{what} whose name stands only for {only}", f"{called} ({size})")
        return targets

    def _add_hexes(self, target: Target, groups: list[Any]) -> None:
        if target.kind == "missing":
            self.missing[np.concatenate(groups).astype(np.int64)] = True
        else:
            self._feature(target.kind or "terrain", target.name).hexes += groups

    def _add_lines(self, target: Target, named: list[tuple[Name, Line]]) -> None:
        lines = [line for _, line in named]
        kind = target.kind or line_kind(target.name, lines)
        if kind is None:
            self._undecided |= {name.aliases[-1]: None for name, _ in named}
        else:
            self._feature("hexsides" if kind == "hexsides" else "routes", target.name).lines += lines

    def _sort_hexes(self, name: Name, groups: list[Any], shared: bool) -> None:
        unsuited: list[Any] = ["routes", "hexsides"] * (shared and self._draft.paths_stand_apart)
        unsuited += [Target("hexsides", "lake")] * (not self._any_name)
        for target in self._suited(name, "hexes", hex_count(sum(map(len, groups))), unsuited, shared):
            if target.kind is None:
                self._undecided[name.aliases[-1]] = None
            else:
                self._add_hexes(target, groups)

    def _sort_polygons(self, name: Name, polygons: list[Stroke], shape: Shape) -> Iterator[Target]:
        """Fills those that are terrain, and gives the lines that the others are."""
        for target in self._suited(name, shape, counted(len(polygons), "polygon"), (), False):
            if target.kind in ("terrain", "missing"):
                self._add_hexes(target, [polygon.inside(shown(name.aliases[-1])) for polygon in polygons])
            else:
                yield target

    def _sort(self) -> None:
        draft = self._draft
        line_names = {fold(name.aliases[-1]) for name, lines in draft.lines.items() if not all(map(_is_polygon, lines))}
        hex_names = {fold(alias) for name in draft.hexes for alias in name.aliases}
        for name, groups in draft.hexes.items():
            self._sort_hexes(name, groups, fold(name.aliases[-1]) in line_names)
        # However a name is spelt, its lines are of one kind.
        batches: dict[Target, tuple[Target, list[tuple[Name, Line]]]] = {}

        def gather(name: Name, targets: Iterable[Target], lines: Sequence[Line]) -> None:
            for target in targets:
                batch = batches.setdefault(Target(target.kind, fold(target.name)), (target, []))
                batch[1].extend((name, line) for line in lines)

        for name, drawn in draft.lines.items():
            polygons, key = list(filter(_is_polygon, drawn)), fold(name.aliases[-1])
            if lines := [line for line in drawn if not _is_polygon(line)]:
                shared = key in hex_names or bool(polygons)
                targets = self._suited(name, "line", counted(len(lines), "line"), ("terrain", "missing"), shared)
                gather(name, targets, lines)
            if polygons:
                shape: Shape = "line" if self._any_name and key in line_names else "polygon"
                gather(name, self._sort_polygons(name, polygons, shape), polygons)
        for target, named in batches.values():
            self._add_lines(target, named)

    def _doubt_of_missing(self, hexes: NDArray[np.int64]) -> str:
        """Why unlisted hexes may not be missing after all."""
        labels = LabelReader(self._draft.grid)
        used = [unit.take("hex", labels.hex, -1) for unit in Table({"units": self._draft.units}).tables("units")]
        used += [labels.hex(label) for sources in self._draft.sources.values() for label in sources]
        held = hexes[np.isin(hexes, used)]
        return f"a unit or source lies in {self._draft.grid.label(held[0])}" if len(held) else ""

    def _doubt_of_clear(self) -> str:
        """A file that leaves out its clear hexes would leave out all of them."""
        clear = self._draft.listed & ~self.missing
        for parts in self.parts.values():
            if fold(parts.name) not in CLEAR:
                clear[parts.flat()] = False
        return f"it does list clear hexes, such as {self._draft.grid.label(clear.argmax())}" if clear.any() else ""

    def _usual_unlisted(self, hexes: NDArray[np.int64]) -> list[Target]:
        """What unlisted hexes become if the user has not said. A map with no tiles at all is drawn over a picture."""
        are_missing = self._any_name and self._draft.listed.any()
        if doubt := self._doubt_of_missing(hexes) if are_missing else self._doubt_of_clear():
            raise ScenarioError(
                f"it has no tile or entry for {hex_count(len(hexes))}, from {self._draft.grid.label(hexes[0])}, but "
                f"{doubt}. Pass --unlisted missing if the map has no such hexes, or --unlisted clear if they are clear"
            )
        return [MISSING_HEXES] if are_missing else []

    def _fill_unlisted(self) -> None:
        hexes, draft = np.flatnonzero(~self._draft.listed & ~self.missing), self._draft
        if not len(hexes):
            return
        stated = None if self._unlisted else self._legend.stated(Name(draft.unlisted_names))
        if stated or self._unlisted:
            targets = stated.targets if stated else [MISSING_HEXES] * (self._unlisted == "missing")
        elif not (targets := self._usual_unlisted(hexes)):
            self._notes.warn(
                f"{hex_count(len(hexes))} with no tile or entry became clear ground, which carries supply; "
                "to leave such hexes out, pass --unlisted missing"
            )
            return
        for target in targets:
            if target.kind in ("routes", "hexsides"):
                raise ScenarioError(f"hexes that the file leaves out cannot be {target.name}; map them to terrain")
            self._add_hexes(target, [hexes])
        self.left_out[hexes] = self.missing[hexes]
        became = " and ".join(target.name for target in targets) or "clear"
        self._notes.made(f"{hex_count(len(hexes))} with no tile or entry {became}")
