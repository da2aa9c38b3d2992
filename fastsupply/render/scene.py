"""A map as symbols and words on hexes, which every form of picture draws alike."""

import cmath
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.render.symbols import APART, INK, RADIUS, Mark, Symbol, moved
from fastsupply.render.view import Place, View, printable

# In the order of drawing. Paths and the marks of an answer lie over the counters, and under the names on them.
GROUPS = (
    *("terrain", "hex numbers", "supply", "overlay tint", "zones of control", "routes and rivers", "links"),
    *("nets and sources", "units", "path", "unit names", "markers", "places", "overlay"),
)
LONGEST_STEP = 1.1 * APART
FINEST_SCALE = 0.42  # below this, fine detail is only noise


@dataclass(frozen=True)
class LegendEntry:
    words: str
    sample: tuple[Mark, ...]


@dataclass(frozen=True)
class Stamp:
    """One symbol in each of some hexes, whose flat indices rise.

    What is `fine` is drawn only at `FINEST_SCALE` and above, and what is `coarse` stands in for it below that.
    """

    symbol: Symbol
    hexes: NDArray[np.int64]
    entry: LegendEntry | None = None
    fine: bool = False
    coarse: bool = False
    reach: float = 0  # how far it spreads from its hex, if that is past the next one


@dataclass(frozen=True)
class Labels:
    """Words in each of some hexes. `at` is the middle of their baseline."""

    words: Sequence[str]
    hexes: NDArray[np.int64]
    at: complex
    size: float
    colour: str = INK
    entry: LegendEntry | None = None
    reach: float = 0


def entry(words: str, sample: Iterable[Mark]) -> LegendEntry:
    return LegendEntry(printable(words), tuple(sample))


class Scene:
    """Points are measured from the top left corner of the region, and `extent` is its opposite corner."""

    def __init__(self, view: View) -> None:
        self.view, self.grid, self.flat_top = view, view.grid, view.grid.flat_top
        self.groups: dict[str, list[Stamp | Labels]] = {name: [] for name in GROUPS}
        self.legend: dict[LegendEntry, None] = {}
        self.headings = [cmath.rect(1, math.radians(60 * side - (90 if self.flat_top else 60))) for side in range(6)]
        self.origin = 0j
        centres, border = self.centres(view.region.hexes()), (RADIUS + 3) * (1 + 1j)
        self.origin = border - complex(centres.real.min(), centres.imag.min())
        self.extent = self.origin + complex(centres.real.max(), centres.imag.max()) + border

    @property
    def girth(self) -> float:
        """The way round a map that wraps, or else 0."""
        return self.grid.wrap * self.grid.columns * (1.5 * RADIUS if self.flat_top else APART)

    def centres(self, hexes: Any) -> NDArray[np.complex128]:
        rows, columns = np.divmod(hexes, self.grid.columns)
        line, along = (columns, rows) if self.flat_top else (rows, columns)
        across, down = 1.5 * RADIUS * line, APART * (along + 0.5 * ((line + self.grid.first_line_shifted) & 1))
        return self.origin + (across + 1j * down if self.flat_top else down + 1j * across)

    def point_of(self, place: Place) -> complex:
        ends = self.centres(np.array(place))
        return complex(ends[0] + self.shortest(ends[-1] - ends[0]) / 2)

    def shortest(self, span: complex) -> complex:
        """A span from one edge of a map that wraps to the other is a step across the seam."""
        return next((it for it in (span - self.girth, span + self.girth) if abs(it) < LONGEST_STEP), span)

    def stamp(self, group: str, symbol: Symbol, hexes: Any, key: LegendEntry | None = None, **detail: bool) -> None:
        """`hexes` is a mask or flat indices, of which those in the region are drawn."""
        hexes = np.asarray(hexes)
        hexes = np.flatnonzero(hexes) if hexes.dtype == bool else np.unique(hexes.astype(np.int64))
        self.add(group, Stamp(symbol, hexes[self.view.shown.take(hexes)], key, **detail))

    def stamp_sides(
        self, group: str, along: Callable[[complex], Symbol], sides: NDArray[Any], key: LegendEntry, fine: bool = False
    ) -> None:
        """`sides` marks each hexside from just one of its hexes, and `along` gives its symbol from its heading."""
        for side, heading in enumerate(self.headings):
            hexes = np.flatnonzero((sides & self.view.hexsides) >> side & 1)
            self.add(group, Stamp(along(heading), hexes, key, fine))
            if self.grid.wrap:  # the seam is at both edges
                beyond = self.grid.neighbours(hexes)[:, side]
                beyond = np.sort(beyond[abs(beyond % self.grid.columns - hexes % self.grid.columns) > 1])
                self.add(group, Stamp(moved(along(heading), -heading * APART), beyond, key, fine))

    def add(self, group: str, item: Stamp | Labels) -> None:
        """The legend lists only what is drawn."""
        if len(item.hexes) and (isinstance(item, Labels) or item.symbol):
            self.groups[group].append(item)
            if item.entry is not None:
                self.legend[item.entry] = None
