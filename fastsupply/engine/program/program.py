"""One side's rules, whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.engine.program.areas import Area
from fastsupply.engine.program.builder import Builder
from fastsupply.engine.program.margins import Margin, Within
from fastsupply.engine.program.rolls import Roll


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    """A game may add fields, such as its legs, for its own results to read. Printing one shows its plan."""

    plan_in_words: ClassVar[Callable[["Program"], str]]  # the planner, which lies above this module, provides it

    builder: Builder
    friendly: NDArray[np.bool_]  # by unit
    layers: Mapping[str, Area]
    reach: Area  # where a unit would be supplied
    # Friendly units that are supplied in some other area instead, or if they are on a roll, as indices. No unit is in two.
    reads: Sequence[tuple[Area | Roll, NDArray[np.integer]]] = ()
    carrier: NDArray[np.integer] | None = None  # by unit, who it stands with while it has no hex itself, or -1
    land: Hexes  # the hexes that the map has and that are not water
    stand: Area | None = None  # where a unit may be put, if that is not all of `land`
    # For pictures, and for the planes that a caller may choose.
    sources: Area
    zone: Area | None = None
    open: Area | None = None  # the hexes that supply may enter

    def standing_room(self) -> Area:
        return self.stand or self.builder.hexes(self.land)

    def own_area(self, unit: int) -> Area:
        """Where a unit that reads a roll would be supplied. A game that has rolls overrides this."""
        raise NotImplementedError

    def by_way_of(self, unit: int, via: str | None) -> Area | None:
        """Where a supplied unit's path ends, if `via` calls for less than the whole area that the unit reads."""
        return None

    def margins(self) -> Sequence[Margin]:
        """The tests by which slack and shortfall are counted. A unit with none has no slack."""
        return ()

    def legs_of(self, layer: str) -> Sequence[Within]:
        """The legs whose least cost is that of a layer."""
        return ()

    def grades(self) -> Mapping[str, Sequence[tuple[Area | Roll, NDArray[np.integer]]]]:
        """For each grade, the areas or rolls by which some units pass its test. A unit has the first that it passes."""
        return {}

    def definitions(self) -> Mapping[str, Callable[[], Area]]:
        """What makes each area that the rules have named."""
        return {}

    def closed(self) -> Area:
        return self.builder.nowhere if self.open is None else ~self.open

    def zones(self, usual: Area | None = None) -> Area:
        """The enemy's zones of control or, if these rules have none, the `usual` ones."""
        return self.zone or usual or self.builder.nowhere

    def __str__(self) -> str:
        return type(self).plan_in_words(self)
