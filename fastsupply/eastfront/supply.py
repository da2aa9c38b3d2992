"""An East Front result: the engine's layers under this game's names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.eastfront.explanation import PHRASES, Explanation
from fastsupply.eastfront.legs import Program
from fastsupply.game import supply
from fastsupply.lazy import cached
from fastsupply.values import read_only


class Supply(supply.Supply[Program]):
    """One side's supply under East Front rules.

    The layers `rail`, `road` and `loc` are bool [rows, columns]. Each includes the one before it, and `rail` includes
    the open sources.
    """

    phrases, explanation = PHRASES, Explanation

    @property
    def rail(self) -> Hexes:
        return self.layer("rail")

    @property
    def road(self) -> Hexes:
        return self.layer("road")

    @property
    def loc(self) -> Hexes:
        return self.layer("loc")

    @cached
    def loc_length(self) -> NDArray[np.int64]:
        """The length of each unit's shortest legal LOC. It is 0 if the unit needs none, and -1 if it cannot trace."""
        lengths = [self.costs_of(leg).by_hex.take(self.position).astype(np.int64) for leg in self.program.locs]
        return read_only(np.where(self.supplied, np.array(lengths).view(np.uint64).min(axis=0).view(np.int64), -1))

    @cached
    def via(self) -> tuple[str | None, ...]:
        """For each unit, the first of "source", "rail", "road" and "loc" that reaches it, or None."""
        return self.first_to_hold({"source": self.program.sources, **self.program.layers})

    def _particulars(self, unit: int) -> dict[str, Any]:
        return {"fed": (self.side, self.solver.source.units.id[unit]) in self.solver.source.scenario.fed_units}
