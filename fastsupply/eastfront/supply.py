"""An East Front result: the engine's layers under this game's names."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.eastfront.explanation import Explainer, Explanation
from fastsupply.engine import supply
from fastsupply.engine.chain import Hexes
from fastsupply.lazy import cached


class Supply(supply.Supply):
    """The layers are bool [rows, columns], and cumulative: open sources, then rail, road and loc."""

    @property
    def rail(self) -> Hexes:
        return self._layer("rail")

    @property
    def road(self) -> Hexes:
        return self._layer("road")

    @property
    def loc(self) -> Hexes:
        return self._layer("loc")

    @cached
    def loc_length(self) -> NDArray[np.int64]:
        """Each unit's shortest legal LOC: 0 on the net, -1 if it cannot trace."""
        return self._dense_lengths()

    def explain(self, unit: str | int) -> Explanation:
        """How the unit with this id or index traces supply, or why it cannot."""
        return self._explainer.explain(unit)

    @cached
    def _explainer(self) -> Explainer:
        return Explainer(self)
