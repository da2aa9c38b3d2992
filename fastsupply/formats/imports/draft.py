"""A foreign map, with its features still under their own names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import Place
from fastsupply.board.features import Kind
from fastsupply.board.grid import Grid
from fastsupply.errors import ScenarioError, fold
from fastsupply.formats.imports.readings import Readings
from fastsupply.formats.imports.summary import Notes
from fastsupply.lazy import cached

MAX_PATH_HEXES = 2_000_000
Step = tuple[Place, Place]  # two neighbours, or the hexside between them


def check_path_hexes(total: int) -> None:
    if total > MAX_PATH_HEXES:
        raise ScenarioError(f"its lines are past the limit of {MAX_PATH_HEXES:,} hexes in all")


def check_lines(lines: Iterable[list[Place]]) -> None:
    """Refuse, before any is walked, lines whose waypoints are too far apart in all."""
    total = 0
    for waypoints in lines:
        total += sum(abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in pairwise(waypoints))
        check_path_hexes(total)


class Name(NamedTuple):
    """All that a legend may call a thing."""

    aliases: tuple[str, ...]  # messages use the last
    layers: tuple[str, ...] = ()  # of the layers that it lies in, innermost first
    is_flag: bool = False  # a column or a property, which need not be a feature at all

    @classmethod
    def of(cls, name: str) -> "Name":
        return cls((name,))


class Line:
    """Something drawn from hex to hex, which is worked out only once the legend has said what it is."""

    drawn_as: tuple[Kind, ...] = ()  # the kinds that its form suggests
    one_way = False
    closed = False  # it is the outline of a polygon

    def steps(self) -> Sequence[Step]:
        """As a route."""
        raise NotImplementedError

    def sides(self) -> Sequence[Step]:
        """As hexsides."""
        return self.steps()


@dataclass
class Pairs(Line):
    """Neighbours that a file lists. With `from_and_to`, a pair may be a step along the line or a hexside across it."""

    pairs: list[Step]
    drawn_as: tuple[Kind, ...] = ()
    from_and_to: bool = False
    one_way: bool = False

    def steps(self) -> Sequence[Step]:
        return self.pairs


@dataclass
class Course(Line):
    """A path through the centres of hexes. It has no hexsides of its own: rivers.py lays them."""

    places: list[Place]

    def steps(self) -> Sequence[Step]:
        return list(pairwise(self.places))


@dataclass
class Draft:
    grid: Grid
    notes: Notes
    hexes: dict[Name, list[Any]] = field(default_factory=lambda: defaultdict(list))  # lists of flat indices
    lines: dict[Name, list[Line]] = field(default_factory=lambda: defaultdict(list))
    sources: dict[str, list[str]] = field(default_factory=dict)
    units: list[dict[str, Any]] = field(default_factory=list)
    unlisted_names: tuple[str, ...] = ("unlisted",)  # what a legend may call the hexes that the file leaves out
    paths_stand_apart: bool = False  # a hex that shares its name with a path is a picture, and no part of the path
    own_first: str | None = None  # the file's own label for the top left hex, if negative numbers have been moved up

    @cached
    def listed(self) -> NDArray[np.bool_]:
        """By flat index: the file lists the hex, or gives it a tile."""
        return np.zeros(self.grid.size, bool)

    @cached
    def _shifts(self) -> list[Any]:
        return self.grid.shifts.tolist()

    def index(self, place: Place) -> int:
        column, row = place
        return row * self.grid.columns + column if 0 <= column < self.grid.columns and 0 <= row < self.grid.rows else -1

    def place(self, hex: int) -> Place:
        return hex % self.grid.columns, hex // self.grid.columns

    def around(self, place: Place) -> list[Place]:
        return [(place[0] + right, place[1] + down) for down, right in self._shifts[place[1] & 1][place[0] & 1]]

    def note_renumbering(self, left: int, top: int) -> None:
        """For a file whose numbers start below zero, at this column and row."""
        if self.grid.first != f"{left}.{top}":
            self.own_first = f"{left}.{top}"
            self.notes.warn(
                f"the numbers start below 0, so column {left} and row {top} are now the hex {self.grid.first}"
            )

    def paint(self, entries: Sequence[tuple[list[int], list[str]]], readings: Readings) -> None:
        """Each entry is some hexes and their terrain. A second entry for a hex may be meant to add, or to correct."""
        latest: dict[int, frozenset[str]] = {}
        repeated = set()
        for hexes, names in entries:
            terrain = frozenset(map(fold, names))
            for hex in hexes if terrain else ():
                if latest.get(hex, terrain) != terrain:
                    repeated.add(hex)
                latest[hex] = terrain
        replaces = False
        if repeated:
            doubt = f"hex {self.grid.label(min(repeated))} is listed more than once, with different terrain"
            replaces = readings.settle("repeats", doubt) == "last"
        painted = defaultdict[str, list[int]](list)
        for hexes, names in entries:
            terrain = frozenset(map(fold, names))
            for name in names:
                painted[name] += [hex for hex in hexes if not replaces or latest[hex] == terrain]
        self.listed[[hex for hexes, _ in entries for hex in hexes]] = True
        for name, hexes in painted.items():
            if hexes:
                self.hexes[Name.of(name)].append(hexes)

    def pairs(self, steps: Iterable[Step]) -> NDArray[np.int64]:
        """[n, 2] flat indices, with -1 off the map."""
        return np.array([(self.index(a), self.index(b)) for a, b in steps], np.int64).reshape(-1, 2)
