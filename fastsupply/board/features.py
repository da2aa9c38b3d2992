"""One named terrain, route or hexside of a map, held in little memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.errors import ScenarioError
from fastsupply.values import read_only

MAX_BYTES = 2 << 30
Kind = Literal["terrain", "routes", "hexsides"]  # as the tables in a file are called
KINDS: tuple[Kind, ...] = ("terrain", "routes", "hexsides")
SINGULAR = {"terrain": "terrain", "routes": "route", "hexsides": "hexside"}


def byte_count(grid: Grid, kind: Kind) -> int:
    """Terrain takes a bit a hex, and steps a byte."""
    return (grid.size + 7) // 8 if kind == "terrain" else grid.size


@dataclass(frozen=True, eq=False)
class Marks:
    """A feature's bytes. If most are 0, it keeps only the others, and `at` says where they lie."""

    grid: Grid
    values: NDArray[np.uint8] = field(repr=False)
    at: NDArray[np.uint32] | None = field(repr=False)

    @classmethod
    def of(cls, grid: Grid, data: NDArray[np.uint8]) -> Self:
        if 5 * np.count_nonzero(data) >= data.size:
            return cls(grid, read_only(data.flatten()), None)
        at = np.flatnonzero(data)
        return cls(grid, read_only(data.reshape(-1)[at]), read_only(at.astype(np.uint32)))

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + (0 if self.at is None else self.at.nbytes)

    def __eq__(self, other: object) -> bool:
        keys = ("at", "values")
        return isinstance(other, Marks) and all(np.array_equal(getattr(self, key), getattr(other, key)) for key in keys)

    def _bytes(self, kind: Kind) -> NDArray[np.uint8]:
        data = np.zeros(byte_count(self.grid, kind), np.uint8)
        data[slice(None) if self.at is None else self.at] = self.values
        return data

    def hexes(self) -> NDArray[np.bool_]:
        return np.unpackbits(self._bytes("terrain"), count=self.grid.size).view(bool).reshape(self.grid.shape)

    def steps(self) -> NDArray[np.uint8]:
        return self._bytes("routes").reshape(self.grid.shape)


@dataclass(frozen=True)
class Feature:
    """`marks` is None for a feature that is stored in the map's `Terrain` or `Hexside` bits."""

    kind: Kind
    name: str
    marks: Marks | None

    @classmethod
    def of(cls, grid: Grid, kind: Kind, name: str, mask: NDArray[np.bool_] | NDArray[np.uint8]) -> Self:
        """Make a feature from a mask of hexes, or of the steps that enter them."""
        return cls(kind, name, Marks.of(grid, np.packbits(mask) if kind == "terrain" else mask.view(np.uint8)))


def within_memory(features: Iterable[Feature]) -> list[Feature]:
    """A few lines of text can cover a huge map many times over, so stop making them at the limit."""
    kept, held = [], 0
    for feature in features:
        held += 0 if feature.marks is None else feature.marks.nbytes
        if held > MAX_BYTES:
            raise ScenarioError(f"the map's named features are past the limit of {MAX_BYTES >> 30} GB")
        kept.append(feature)
    return kept
