"""The numbered bit planes of a plan, and what is known of each before any position is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import interned
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.kernels.run import NOTHING
from fastsupply.lazy import cached


@dataclass(eq=False)
class PlaneFacts:
    """Bounds on a plane that hold for any position and any live markers. Only `initial` has halos."""

    name: str
    always: Plane
    ever: Plane
    needed: Plane  # the hexes that something depends on; elsewhere the plane may be wrong
    initial: Plane | None = None  # the contents, if no stage fills the plane
    changes: bool = True
    haloed: bool = False
    only_counted: bool = True  # the plane matters only where friendly units stand

    def need(self, hexes: Plane, *, pointwise_for: "PlaneFacts | None" = None) -> None:
        self.needed = interned(self.needed | hexes)
        self.only_counted &= pointwise_for is not None and pointwise_for.only_counted


@dataclass(eq=False)
class PlaneTable:
    layout: Layout
    exists: Plane  # the hexes that the map has
    planes: list[PlaneFacts] = field(default_factory=list)
    roles: list[NDArray[np.bool_]] = field(default_factory=list)  # sets of units; the hexes of role n are plane n + 1

    def add_plane(self, name: str, ever: Plane, always: Plane | None = None, **facts: Any) -> int:
        empty = self.planes[NOTHING].ever if self.planes else ever
        self.planes.append(
            PlaneFacts(name, empty if always is None else interned(always), interned(ever), empty, **facts)
        )
        return len(self.planes) - 1

    @cached
    def empty_plane(self) -> int:
        """Another, for where NOTHING would mean that there is no such rule. Ask for it before making a workspace."""
        return self.add_plane("nothing", self.planes[NOTHING].ever, changes=False)

    def name_of(self, number: int) -> str:
        return self.planes[abs(number)].name

    def changing(self, numbers: list[int]) -> NDArray[np.int32]:
        """They may be tests, as kernels/units.py has those."""
        return np.array([number for number in dict.fromkeys(numbers) if self.planes[abs(number)].changes], np.int32)
