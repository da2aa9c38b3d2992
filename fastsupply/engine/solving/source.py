"""Where the engine gets its programs. It knows nothing else of a game."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.units import Units
from fastsupply.engine.program import Live, Program, Steps

Flags = NDArray[np.bool_]  # a marker's places: [rows, columns] or, for hexsides, [rows, columns, 6]


class ProgramSource(Protocol):
    """One map and one list of units, with each side's rules in each weather. It can be pickled."""

    grid: Grid
    units: Units
    weathers: tuple[str, ...]  # empty if the rules have none, and `weather` is then ""
    weather: str
    rival_markers: Mapping[str, str]  # markers of hexes, each of which clears another
    one_way_markers: bool  # a marker of hexsides may mark only one of a hexside's two steps

    def markers(self) -> Mapping[str, Flags]:
        """The markers that may change in play, as they are now."""

    def program(self, side: str, weather: str, live: Live | None = None) -> Program:
        """One side's rules, with the markers in `live` left free to change."""

    def movement_costs(self, program: Program, weather: str, costs: Any) -> Sequence[tuple[Fraction, Steps]]:
        """The steps of each price in a caller's cost table, made with the program's own builder."""
