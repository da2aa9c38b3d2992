"""A foreign map, with its features still under their own names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import Place
from fastsupply.board.grid import Grid
from fastsupply.errors import ScenarioError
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

    route_share = 1.0  # how much of it is drawn as a route would be, from 0 to 1
    one_way = False

    def steps(self) -> Sequence[Step]:
        """As a route."""
        raise NotImplementedError

    def sides(self) -> Sequence[Step]:
        """As hexsides."""
        return self.steps()


@dataclass
class Pairs(Line):
    """Neighbours that a file lists."""

    pairs: list[Step]
    route_share: float
    one_way: bool = False

    def steps(self) -> Sequence[Step]:
        return self.pairs


@dataclass
class Course(Line):
    """A path through the centres of hexes. It has no hexsides of its own: rivers.py lays them."""

    places: list[Place]
    route_share: float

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

    def note_repeats(self, entries: Iterable[tuple[int, str]]) -> None:
        """Each entry is a hex and its terrain. A second entry may be meant to add, to correct, or for another hex."""
        first: dict[int, str] = {}
        repeated = {hex for hex, terrain in entries if terrain and first.setdefault(hex, terrain) != terrain}
        for label in self.grid.label(np.array(sorted(repeated), np.int64)):
            self.notes.warn("hexes that are listed more than once have the terrain of every entry", label)

    def pairs(self, steps: Iterable[Step]) -> NDArray[np.int64]:
        """[n, 2] flat indices, with -1 off the map."""
        return np.array([(self.index(a), self.index(b)) for a, b in steps], np.int64).reshape(-1, 2)
