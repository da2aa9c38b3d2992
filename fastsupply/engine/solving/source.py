"""Where the engine gets its programs. It knows nothing else of a game."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.units import Units
from fastsupply.engine.program import Area, Live, Program, Steps

Flags = NDArray[np.bool_]  # a marker's places: [rows, columns] or, for hexsides, [rows, columns, 6]
Cells = Mapping[str, Any]  # values for some of a unit's properties, among which count `combat` and `zoc`


class ProgramSource(Protocol):
    """One map and one list of units, with each side's rules in each weather. It can be pickled."""

    grid: Grid
    units: Units
    weathers: tuple[str, ...]  # empty if the rules have none, and `weather` is then ""
    weather: str
    rival_markers: Mapping[str, str]  # markers of hexes, each of which clears another
    one_way_markers: bool  # a marker of hexsides may mark only one of a hexside's two steps

    @property
    def needs(self) -> Flags:
        """Whether each unit needs supply."""

    def markers(self) -> Mapping[str, Flags]:
        """The markers that may change in play, as they are now."""

    def program(self, side: str, weather: str, live: Live | None = None) -> Program:
        """One side's rules, with the markers in `live` left free to change."""

    def movement_costs(self, program: Program, weather: str, costs: Any) -> Sequence[tuple[Fraction, Steps]]:
        """The steps of each price in a caller's cost table, made with the program's own builder."""

    def areas(self, program: Program) -> Mapping[str, Callable[[], Area]]:
        """By name, what makes each terrain, marker, definition and side's units with the program's own builder."""

    def checked_cells(self, unit: int, given: Cells) -> Cells:
        """Check some new values for a unit's properties, and put them and their names in their normal form."""

    def likeness(self, unit: int, cells: Cells) -> Hashable:
        """A key for a unit with these changes, which is equal only for units that the rules cannot tell apart."""

    def with_spares(self, spares: Sequence[tuple[int, Cells]]) -> "ProgramSource":
        """The same with more units, which are never on the map. Each is a changed copy of another."""

    def at(self, hexes: Any, changed: Mapping[int, Cells], markers: Mapping[str, Flags], weather: str) -> Any:
        """A scenario in which the units stand at `hexes`, with these changes."""

    def solver(self, variants: Any) -> Any:
        """A solver that uses one side's `Variants`."""
