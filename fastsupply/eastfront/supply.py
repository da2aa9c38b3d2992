"""An East Front result: the engine's layers under this game's names."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.eastfront.explanation import Explainer, Explanation
from fastsupply.eastfront.legs import Program
from fastsupply.engine import supply
from fastsupply.engine.slack import Slack, left_of
from fastsupply.lazy import cached
from fastsupply.values import read_only


class Supply(supply.Supply[Program]):
    """The layers are bool [rows, columns], and cumulative: open sources, then rail, road and loc."""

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
        """Each unit's shortest legal LOC: 0 on the net, -1 if it cannot trace."""
        lengths = [self.costs_of(leg).by_hex.take(self.position).astype(np.int64) for leg in self.program.locs]
        return read_only(np.where(self.supplied, np.array(lengths).view(np.uint64).min(axis=0).view(np.int64), -1))

    def _unspent(self) -> Slack:
        """The limit belongs to the path, so a longer LOC over dry ground may leave more than the shortest."""
        return np.max([left_of(leg.limit or 0, self.costs_of(leg), self.stations) for leg in self.program.locs], axis=0)

    @cached
    def via(self) -> tuple[str | None, ...]:
        """The earliest of "source", "rail", "road" and "loc" that reaches each unit, or None."""
        return self.first_to_hold({"source": self.program.sources, **self.program.layers})

    def explain(self, unit: str | int) -> Explanation:
        """How the unit with this id or index traces supply, or why it cannot."""
        return self._explainer.explain(unit)

    @cached
    def _explainer(self) -> Explainer:
        return Explainer(self)
