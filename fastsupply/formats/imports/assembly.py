"""The map that a sorted draft becomes, with its lines turned into steps and hexsides."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import Place
from fastsupply.board.features import KINDS, Feature, within_memory
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.board.steps import mask_of_steps
from fastsupply.errors import fold, shown
from fastsupply.formats.imports.draft import Course, Draft, Line, Pairs, check_path_hexes
from fastsupply.formats.imports.legend import named_kinds
from fastsupply.formats.imports.outlines import Stroke, join_near_ends
from fastsupply.formats.imports.readings import Readings
from fastsupply.formats.imports.rivers import River, close_gaps, courses_of, ends_short_of_the_edge, first_rung
from fastsupply.formats.imports.sorting import Parts, Sorting
from fastsupply.formats.imports.summary import counted, hex_count

_WATER = ("water", "sea", "ocean", "lake")  # terrain in which a painted river ends
_STILL = ("lake", "fortified-line")  # hexsides that have no course


class Assembly:
    def __init__(self, draft: Draft, sorting: Sorting, readings: Readings) -> None:
        self._readings = readings
        self._draft, self._notes = draft, draft.notes
        self._parts, self._missing, self._left_out = sorting.parts, sorting.missing, sorting.left_out

    def _like_neighbours(self, parts: Parts) -> NDArray[np.int64]:
        """The steps between painted hexes, each way."""
        grid, hexes = self._draft.grid, np.unique(parts.flat())
        check_path_hexes(len(hexes))
        around = grid.neighbours(hexes)
        joined = np.isin(around, hexes)
        for label in grid.label(hexes[~joined.any(axis=1)]):
            self._notes.lost(f"hexes of {shown(parts.name)} that have no like neighbour to join", label)
        return np.stack([np.broadcast_to(hexes[:, None], around.shape)[joined], around[joined]], axis=1)

    def _with_courses(self, parts: Parts) -> list[Line]:
        """A hexside's lines. Pairs from the columns `from` and `to` become courses, if that is what they list."""
        listed = [line for line in parts.lines if isinstance(line, Pairs) and line.from_and_to]
        if not listed or fold(parts.name) in _STILL:
            return parts.lines
        pairs = [pair for line in listed for pair in line.pairs]
        reading = self._readings.given("river-pairs")
        if rung := first_rung(self._draft, pairs):
            where = "/".join(self._draft.grid.label(self._draft.index(place)) for place in rung)
            doubt = (
                f"the hexsides of {shown(parts.name)} do not join up at {where}, so its pairs could follow its course"
            )
            reading = self._readings.settle("river-pairs", doubt)
        if reading != "course":
            return parts.lines
        others = [line for line in parts.lines if not (isinstance(line, Pairs) and line.from_and_to)]
        return [*others, *map(Course, courses_of(pairs))]

    def _join(self, rivers: dict[str, River]) -> None:
        """To each other, and to the map's edge if the user says so."""
        draft = self._draft
        every = list(rivers.values())
        waters = [river for name, river in rivers.items() if "hexsides" in named_kinds(name)]
        close_gaps(draft, every, waters)
        ends = [
            (name, place) for name, river in rivers.items() for place in ends_short_of_the_edge(draft, river, every)
        ]
        if not ends:
            return
        name, place = ends[0]
        doubt = f"{shown(name)} ends in {draft.grid.label(draft.index(place))}, just short of the map's edge"
        if self._readings.settle("river-ends", doubt) == "edge":
            for name, place in ends:
                rivers[name].run_to_edge(place)
            close_gaps(draft, every, waters)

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
            lines = self._with_courses(parts)
            drawn = [line for line in lines if not (isinstance(line, Course) or line.one_way)]
            river = rivers[parts.name] = River(draft, (side for line in drawn for side in line.sides()))
            river.add_courses(line.places for line in lines if isinstance(line, Course))
            if parts.hexes:
                river.add_painted({*map(draft.place, self._like_neighbours(parts)[:, 0].tolist())}, is_shore)
            for _ in (line for line in drawn if not line.sides()):
                self._notes.lost("lines that are too short to make a hexside", shown(parts.name))
        self._join(rivers)
        return rivers

    def _on_map(self, parts: Parts, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
        off = (pairs < 0).any(axis=1)
        what = f"{'steps' if parts.kind == 'routes' else 'hexsides'} of {shown(parts.name)} on or past the map's edge"
        note = self._notes.lost if parts.kind == "routes" or off.all() else self._notes.dropped
        for label in self._draft.grid.label(pairs[off].max(axis=1)):
            note(what, "outside the map" if label is None else f"at {label}")
        return pairs[~off]

    def _steps(self, parts: Parts, rivers: dict[str, River]) -> NDArray[np.int64]:
        draft = self._draft
        one_way = draft.pairs(step for line in parts.lines if line.one_way for step in line.steps())
        if parts.kind == "hexsides":
            pairs = draft.pairs(sorted(rivers[parts.name].sides))
        else:
            routes = [line.steps() for line in parts.lines if not line.one_way]
            for _ in (steps for steps in routes if not steps):
                self._notes.lost("lines that never leave one hex", shown(parts.name))
            drawn = draft.pairs(step for steps in routes for step in steps)
            pairs = np.concatenate([drawn, self._like_neighbours(parts)])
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
        hexmap = Map.of(grid, within_memory(self._features()), self._missing.reshape(grid.shape))
        if hexmap.has_missing:
            self._notes.made(f"{hex_count(np.count_nonzero(self._missing))} missing in all")
        return hexmap
