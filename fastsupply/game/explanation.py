"""What every game's explanation of one unit has."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import chain, groupby
from typing import Any

from fastsupply.board.grid import Grid


def side_facing(grid: Grid, hex: int, neighbour: int) -> int:
    """For the steps of a long path, where `Grid.neighbours` would spend most of its time on checks."""
    (row, column), (next_row, next_column) = divmod(hex, grid.columns), divmod(neighbour, grid.columns)
    return grid.shifts[row & 1, column & 1].tolist().index([next_row - row, next_column - column])


def joined(legs: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """The places of legs that follow one another. Where two meet, the place is there once."""
    return tuple(place for place, _ in groupby(chain.from_iterable(legs)))


@dataclass(frozen=True, kw_only=True)
class Explanation(ABC):
    """`unit` is an id, and `hex` a label or None. A game gives each abstract member as a field or a property."""

    unit: str
    hex: str | None
    supplied: bool

    @property
    @abstractmethod
    def causes(self) -> tuple[str, ...]:
        """Why it is out of supply, in words."""

    @property
    @abstractmethod
    def path(self) -> tuple[str, ...]:
        """The places from its source to the unit: labels, or hexsides as `a/b`. Empty if it traces none."""

    @property
    @abstractmethod
    def blockers(self) -> tuple[str, ...]:
        """The ids of the enemy units on the blocked path that would be easiest to open."""

    def to_dict(self) -> dict[str, Any]:
        """Every field and the three members above, as `fastsupply explain --json` prints them."""
        common = {"causes": self.causes, "path": self.path, "blockers": self.blockers}
        return json.loads(json.dumps(asdict(self) | common))
