"""A foreign map, with its features still under their own names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.board.numbering import Numbering
from fastsupply.errors import ScenarioError
from fastsupply.game.contract import Game
from fastsupply.lazy import cached

MAX_HEXES = 25_000_000
MAX_PATH_HEXES = 2_000_000
Names = tuple[str, ...]  # what the legend may call a thing; an error suggests the last
Place = tuple[int, int]  # a column and a row of the grid, perhaps outside it


def check_lines(lines: Iterable[list[Place]]) -> None:
    """Refuse, before any is walked, lines whose waypoints are too far apart in all."""
    total = 0
    for waypoints in lines:
        total += sum(abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in pairwise(waypoints))
        if total > MAX_PATH_HEXES:
            raise ScenarioError(f"its lines are past the limit of {MAX_PATH_HEXES:,} hexes in all")


@dataclass(frozen=True)
class Labelling:
    """The user's say in how the hexes are numbered, and the game's in how many there may be and what units have."""

    layout: str | None
    first: str | None
    numbering: str | None
    rows_upward: bool
    game: Game[Any, Any]

    def grid(self, rows: int, columns: int, flat_top: bool, first_line_shifted: bool, origin: Place) -> Grid:
        """`origin` is the printed number of the first column and row, if `first` does not say."""
        if rows * columns > MAX_HEXES:
            raise ScenarioError(f"a map of {rows:,} x {columns:,} hexes is past the import limit of {MAX_HEXES:,}")
        column, row = origin if self.numbering is None else (1, 1)
        row += (rows - 1) * self.rows_upward
        digits = max(len(str(max(column, row))), 2)
        first = Numbering(self.numbering).label(column, row) if self.numbering else f"{column:0{digits}}{row:0{digits}}"
        options: dict[str, Any] = {
            "first": self.first or first,
            "numbering": self.numbering,
            "rows_upward": self.rows_upward,
        }
        grids = (Grid(rows, columns, f"{parity}-{'q' if flat_top else 'r'}", **options) for parity in ("odd", "even"))
        grid = next(grid for grid in grids if grid.first_line_shifted == first_line_shifted)
        self.game.scenario.check_size(grid)
        return grid


class Line(NamedTuple):
    """The pairs of hexes that a line stands for if it is a route, and if it is a hexside feature."""

    as_route: Any
    as_hexsides: Any
    route_share: float  # how much of it is drawn as a route would be, from 0 to 1
    ordered: bool = False  # each pair is one step, and not both


@dataclass
class Draft:
    grid: Grid
    hexes: dict[Names, list[Any]] = field(default_factory=lambda: defaultdict(list))  # lists of flat indices
    lines: dict[Names, list[Line]] = field(default_factory=lambda: defaultdict(list))
    sources: dict[str, list[str]] = field(default_factory=dict)
    units: list[dict[str, Any]] = field(default_factory=list)

    @cached
    def _steps(self) -> list[Any]:
        return self.grid.shifts.tolist()

    def index(self, place: Place) -> int:
        column, row = place
        return row * self.grid.columns + column if 0 <= column < self.grid.columns and 0 <= row < self.grid.rows else -1

    def around(self, place: Place) -> list[Place]:
        return [(place[0] + right, place[1] + down) for down, right in self._steps[place[1] & 1][place[0] & 1]]

    def centre(self, place: Place) -> complex:
        """Neighbours are 1 apart."""
        line, along = place if self.grid.flat_top else place[::-1]
        across, down = line * 3**0.5 / 2, along + 0.5 * ((line + self.grid.first_line_shifted) & 1)
        return complex(across, down) if self.grid.flat_top else complex(down, across)

    def walk(self, waypoints: list[Place]) -> list[Place]:
        """Join waypoints that need not be adjacent, each step to the neighbour nearest the next one."""
        path = waypoints[:1]
        for goal in waypoints[1:]:
            aim = self.centre(goal)
            while path[-1] != goal:
                path.append(min(self.around(path[-1]), key=lambda place: round(abs(self.centre(place) - aim), 9)))
        return path

    def pairs(self, places: Any) -> np.ndarray:
        """[n, 2] flat indices of those pairs of places that are wholly on the map."""
        pairs = np.array([(self.index(a), self.index(b)) for a, b in places], np.int64).reshape(-1, 2)
        return pairs[(pairs >= 0).all(axis=1)]

    def left_bank(self, path: list[Place]) -> np.ndarray:
        """The unbroken hexsides along the left of a path through hex centres."""
        sides = []
        for at, place in enumerate(path if len(path) > 1 else ()):
            around = self.around(place)
            back = around.index(path[at - 1]) if at else around.index(path[1]) - 2
            onward = around.index(path[at + 1]) if at + 1 < len(path) else back + 2
            sides += [(place, around[(back + turn) % 6]) for turn in range(1, (onward - back) % 6)]
        return self.pairs(sides)
