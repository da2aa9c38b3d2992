"""From a draft and a legend to a map, noting all that is made and dropped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import Place
from fastsupply.board.features import KINDS, SINGULAR, Feature, Kind, within_memory
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map, check_name_count
from fastsupply.board.sheets import Sheets
from fastsupply.board.steps import mask_of_steps
from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.board_reader import LabelReader
from fastsupply.formats.imports.draft import Course, Draft, Line, Name, check_path_hexes
from fastsupply.formats.imports.legend import CLEAR, MISSING_HEXES, Legend, Meaning, Shape, Target, usual_kind
from fastsupply.formats.imports.outlines import Stroke, join_near_ends
from fastsupply.formats.imports.rivers import River, close_gaps
from fastsupply.formats.imports.summary import counted, hex_count
from fastsupply.formats.table import Table

_WATER = ("water", "sea", "ocean", "lake")  # terrain in which a painted river ends


@dataclass
class _Parts:
    """All that goes into one feature."""

    kind: Kind
    name: str
    hexes: list[Any] = field(default_factory=list)  # lists of flat indices
    lines: list[Line] = field(default_factory=list)

    def flat(self) -> NDArray[np.int64]:
        return np.concatenate([np.zeros(0, np.int64), *self.hexes]).astype(np.int64)


def _is_polygon(line: Line) -> bool:
    return isinstance(line, Stroke) and line.closed


class Assembly:
    """`unlisted` is the user's choice for hexes that the file leaves out, and `any_name` the game's."""

    def __init__(self, draft: Draft, legend: Legend, unlisted: str | None, any_name: bool) -> None:
        self._draft, self._notes, self._legend, self._any_name = draft, draft.notes, legend, any_name
        self._parts: dict[str, _Parts] = {}
        self._missing = np.zeros(draft.grid.size, bool)
        if isinstance(sheets := draft.grid.labelling, Sheets):
            self._missing |= sheets.uncovered().ravel()
        self._left_out = np.zeros(draft.grid.size, bool)  # missing only because the file does not list them
        self._unlisted = unlisted

    def _feature(self, kind: Kind, name: str) -> _Parts:
        """The first spelling of a name is kept. Kinds share one set of names, so a later kind's gains a word."""
        wanted = name
        while (parts := self._parts.get(fold(name))) is not None and parts.kind != kind:
            name = f"{name}_{SINGULAR[kind]}"
        if parts is None and name != wanted:
            self._notes.warn(f"{shown(wanted)} names two things, so the {SINGULAR[kind]} is {shown(name)}")
        return self._parts.setdefault(fold(name), _Parts(kind, name))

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
            raise ScenarioError(f"{called} {drawn}, so it cannot be {wrong}; map it to something else")
        elif not targets:
            other = "hexes" if shape == "line" else "a line"
            self._notes.lost(f"what shares its name with {other}, and has no meaning of its own", f"{called} ({size})")
        return targets

    def _add_hexes(self, target: Target, groups: list[Any]) -> None:
        if target.kind == "missing":
            self._missing[np.concatenate(groups).astype(np.int64)] = True
        else:
            self._feature(target.kind or "terrain", target.name).hexes += groups

    def _add_lines(self, target: Target, lines: list[Line]) -> None:
        kind: Kind = "hexsides" if target.kind == "hexsides" else "routes"
        if target.kind is None:
            votes = sum(line.route_share for line in lines) / len(lines)
            kind, other = ("routes", "hexside") if votes >= 0.5 else ("hexsides", "route")
            if 0 < votes < 1:
                self._notes.warn(
                    f"{shown(target.name)} is drawn in two ways, and is read as a {SINGULAR[kind]}; "
                    f'if it is not, map it to "{other}.NAME" in a legend'
                )
        self._feature(kind, target.name).lines += lines

    def _sort(self) -> None:
        draft, undecided = self._draft, defaultdict[str, list[tuple[Target, list[Line]]]](list)
        line_names = {fold(name.aliases[-1]) for name, lines in draft.lines.items() if not all(map(_is_polygon, lines))}
        hex_names = {fold(alias) for name in draft.hexes for alias in name.aliases}
        for name, groups in draft.hexes.items():
            shared = fold(name.aliases[-1]) in line_names
            unsuited: list[Any] = ["routes", "hexsides"] * (shared and draft.paths_stand_apart)
            unsuited += [Target("hexsides", "lake")] * (not self._any_name)
            for target in self._suited(name, "hexes", hex_count(sum(map(len, groups))), unsuited, shared):
                self._add_hexes(target, groups)
        for name, drawn in draft.lines.items():
            polygons, key = [line for line in drawn if isinstance(line, Stroke) and line.closed], fold(name.aliases[-1])
            batches = []
            if lines := [line for line in drawn if not _is_polygon(line)]:
                shared = key in hex_names or bool(polygons)
                targets = self._suited(name, "line", counted(len(lines), "line"), ("terrain", "missing"), shared)
                batches += [(target, lines) for target in targets]
            if polygons:
                shape: Shape = "line" if self._any_name and key in line_names else "polygon"
                for target in self._suited(name, shape, counted(len(polygons), "polygon"), (), False):
                    if target.kind in ("terrain", "missing"):
                        self._add_hexes(target, [polygon.inside(shown(name.aliases[-1])) for polygon in polygons])
                    else:
                        batches.append((target, [*polygons]))
            for target, lines in batches:  # however a name is spelt, its lines are of one kind
                undecided[f"{target.kind} {fold(target.name)}"].append((target, lines))
        for alike in undecided.values():
            self._add_lines(alike[0][0], [line for _, lines in alike for line in lines])

    def _without_units(self, hexes: NDArray[np.int64]) -> NDArray[np.int64]:
        labels, units = LabelReader(self._draft.grid), Table({"units": self._draft.units}).tables("units")
        held = np.isin(hexes, [unit.take("hex", labels.hex, -1) for unit in units])
        for label in self._draft.grid.label(hexes[held]):
            self._notes.warn("hexes with no tile or entry are kept, since units stand in them", label)
        return hexes[~held]

    def _fill_unlisted(self) -> None:
        hexes, draft = np.flatnonzero(~self._draft.listed & ~self._missing), self._draft
        if not len(hexes):
            return
        stated = None if self._unlisted else self._legend.stated(Name(draft.unlisted_names), "hexes")
        if stated or self._unlisted:
            targets = stated.targets if stated else [MISSING_HEXES] * (self._unlisted == "missing")
        elif self._any_name and draft.listed.any():  # a map with no tiles at all is drawn over a picture
            hexes, targets = self._without_units(hexes), [MISSING_HEXES]
        else:
            self._notes.warn(
                f"{hex_count(len(hexes))} with no tile or entry became clear ground, which carries supply; "
                "to leave such hexes out, pass --unlisted missing"
            )
            return
        for target in targets:
            if target.kind in ("routes", "hexsides"):
                raise ScenarioError(f"hexes that the file leaves out cannot be {target.name}; map them to terrain")
            self._add_hexes(target, [hexes])
        self._left_out[hexes] = self._missing[hexes]
        became = " and ".join(target.name for target in targets) or "clear"
        self._notes.made(f"{hex_count(len(hexes))} with no tile or entry {became}")

    def _like_neighbours(self, parts: _Parts) -> NDArray[np.int64]:
        """The steps between painted hexes, each way."""
        grid, hexes = self._draft.grid, np.unique(parts.flat())
        check_path_hexes(len(hexes))
        around = grid.neighbours(hexes)
        joined = np.isin(around, hexes)
        for label in grid.label(hexes[~joined.any(axis=1)]):
            self._notes.lost(f"hexes of {shown(parts.name)} that have no like neighbour to join", label)
        return np.stack([np.broadcast_to(hexes[:, None], around.shape)[joined], around[joined]], axis=1)

    def _rivers(self) -> dict[str, River]:
        draft, features = self._draft, [parts for parts in self._parts.values() if parts.kind == "hexsides"]
        join_near_ends([line for parts in features for line in parts.lines if isinstance(line, Stroke)])
        shore = self._missing.copy()
        for parts in self._parts.values():
            if parts.kind == "terrain" and fold(parts.name) in _WATER:
                shore[parts.flat()] = True

        def is_shore(place: Place) -> bool:
            return (hex := draft.index(place)) < 0 or bool(shore[hex])

        rivers = {}
        for parts in features:
            drawn = [line for line in parts.lines if not (isinstance(line, Course) or line.one_way)]
            river = rivers[parts.name] = River(draft, (side for line in drawn for side in line.sides()))
            for course in (line for line in parts.lines if isinstance(line, Course)):
                river.add_course(course.places)
            if parts.hexes:
                river.add_painted({*map(draft.place, self._like_neighbours(parts)[:, 0].tolist())}, is_shore)
            for _ in (line for line in drawn if not line.sides()):
                self._notes.lost("lines that are too short to make a hexside", shown(parts.name))
        waters = [river for name, river in rivers.items() if usual_kind(name) == "hexsides"]
        close_gaps(draft, list(rivers.values()), waters)
        return rivers

    def _on_map(self, parts: _Parts, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
        off = (pairs < 0).any(axis=1)
        what = f"{'steps' if parts.kind == 'routes' else 'hexsides'} of {shown(parts.name)} on or past the map's edge"
        note = self._notes.lost if parts.kind == "routes" or off.all() else self._notes.dropped
        for label in self._draft.grid.label(pairs[off].max(axis=1)):
            note(what, "outside the map" if label is None else f"at {label}")
        return pairs[~off]

    def _steps(self, parts: _Parts, rivers: dict[str, River]) -> NDArray[np.int64]:
        draft = self._draft
        one_way = draft.pairs(step for line in parts.lines if line.one_way for step in line.steps())
        if parts.kind == "hexsides":
            pairs = draft.pairs(sorted(rivers[parts.name].sides))
        else:
            routes = [line.steps() for line in parts.lines if not line.one_way]
            for _ in (steps for steps in routes if not steps):
                self._notes.lost("lines that never leave one hex", shown(parts.name))
            pairs = np.concatenate(
                [draft.pairs(step for steps in routes for step in steps), self._like_neighbours(parts)]
            )
        pairs = self._on_map(parts, pairs)
        steps = np.concatenate([pairs, pairs[:, ::-1], self._on_map(parts, one_way)])
        sides = np.stack(np.divmod(np.unique(np.sort(steps) @ [draft.grid.size, 1]), draft.grid.size), axis=1)
        size = counted(len(sides), "step" if parts.kind == "routes" else "hexside")
        self._notes.made(parts.kind, f"{parts.name} ({size})")
        if parts.kind == "routes" and (cut := int(self._missing[sides].any(axis=1).sum())):
            self._notes.warn("steps that touch a missing hex carry no supply", f"{parts.name} ({cut:,})")
        return steps

    def _features(self) -> Iterator[Feature]:
        grid, rivers = self._draft.grid, self._rivers()
        for parts in sorted(self._parts.values(), key=lambda parts: KINDS.index(parts.kind)):
            if parts.kind == "terrain":
                mask = hex_mask(grid, parts.flat())
                self._notes.made("terrain", f"{parts.name} ({hex_count(np.count_nonzero(mask))})")
                if hidden := np.count_nonzero(mask.ravel() & self._left_out):
                    self._notes.warn("terrain in missing hexes has no effect", f"{parts.name} ({hex_count(hidden)})")
                yield Feature.of(grid, parts.kind, parts.name, mask)
            else:
                yield Feature.of(grid, parts.kind, parts.name, mask_of_steps(grid, self._steps(parts, rivers)))

    def map(self) -> Map:
        grid = self._draft.grid
        self._notes.made(
            f"a map of {counted(grid.rows, 'row')} and {counted(grid.columns, 'column')}, "
            f"{grid.layout}, from {grid.first} to {grid.label(grid.size - 1)}"
        )
        self._sort()
        self._legend.refuse_unknown()
        self._fill_unlisted()
        for kind in KINDS:
            check_name_count(kind, sum(parts.kind == kind for parts in self._parts.values()))
        hexmap = Map.of(grid, within_memory(self._features()), self._missing.reshape(grid.shape))
        if hexmap.has_missing:
            self._notes.made(f"{hex_count(np.count_nonzero(self._missing))} missing in all")
        for name in self._legend.unused:
            self._notes.warn("legend entries that did nothing", shown(name))
        return hexmap if self._any_name else hexmap.with_fixed_names()
