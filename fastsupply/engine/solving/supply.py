"""The result of one solve. Its layers stay packed until they are read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.checks import choose
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.program import Area
from fastsupply.engine.solving.reading import Reading, Rules
from fastsupply.engine.solving.variants import Conditions
from fastsupply.lazy import cached
from fastsupply.values import read_only


def parts_of(kept: Plane, layers: int, size: int, units: int) -> tuple[NDArray[np.int32], Plane]:
    """The slots and the layers, which a solve leaves in one array. A second would cost a tenth of a small solve."""
    return kept[layers * size :].view(np.int32)[:units], kept[: layers * size].reshape(layers, size)


class Result(Reading[Rules]):
    """One side's supply in one position. Arrays by unit are in the order of the units, and all are read-only."""

    def __init__(
        self, solver: Any, conditions: Conditions, given: NDArray[np.int64] | None, kept: Plane, supplied: Any
    ) -> None:
        """Only a solver calls this. `given` is the position, if the slots in `kept` do not tell it."""
        self.solver = solver
        self.conditions = conditions
        self._given = given
        self._kept = kept
        self._supplied: NDArray[np.bool_] = supplied

    @cached
    def _parts(self) -> tuple[NDArray[np.int32], Plane]:
        return parts_of(self._kept, len(self.program.layers), self.layout.strips.size, len(self._supplied))

    @cached
    def slots(self) -> NDArray[np.int32]:
        return self._parts[0]

    @cached
    def packed(self) -> dict[Area, Plane]:
        return dict(zip(self.program.layers.values(), self._parts[1], strict=True))

    @property
    def supplied(self) -> NDArray[np.bool_]:
        """Whether each unit traces supply. False for enemy units and those off the map."""
        return self._supplied

    @cached
    def position(self) -> NDArray[np.int64]:
        """The position that was solved: each unit's flat index, or -1 if it is off the map."""
        return read_only(self.layout.hexes_of(self.slots) if self._given is None else self._given)

    @cached
    def via(self) -> tuple[str | None, ...]:
        """For each unit, the first layer that reaches it. It is None if the unit is not supplied."""
        return self.first_to_hold(self.program.layers)

    @cached
    def slack(self) -> NDArray[np.float64]:
        """For each unit, how much of its last leg's limit it has to spare, on the path that leaves the most.

        It is NaN for a unit that is not supplied. It is infinite if the leg has no limit, or the unit needs no leg.
        """
        return read_only(np.where(self._supplied, self._unspent(), np.nan))

    def _unspent(self) -> NDArray[np.float64]:
        """A game overrides this with the slack of each unit that is supplied. The other entries are ignored."""
        return np.full(len(self._supplied), np.nan)

    @cached
    def layer_names(self) -> tuple[str, ...]:
        return tuple(self.program.layers)

    def layer(self, name: str) -> Hexes:
        """The hexes that one leg reaches, as bool [rows, columns]."""
        return self.hexes_in(self.program.layers[choose("layer", name, self.layer_names)])

    @cached
    def layers(self) -> NDArray[np.bool_]:
        """Every layer, in order, as one bool [layers, rows, columns]."""
        return read_only(self.layout.unpack(self._parts[1]))

    @cached
    def reach(self) -> Hexes:
        """The hexes that supply gets to, as bool [rows, columns]. Where units differ, `reach_of` answers for one."""
        return self.hexes_in(self.program.reach)

    def first_to_hold(self, areas: Mapping[str, Area]) -> tuple[str | None, ...]:
        """For each unit that is supplied, the name of the first of these areas in which it stands."""
        first = np.full(len(self._supplied), len(areas))
        for number, area in reversed(list(enumerate(areas.values()))):
            first[self.units_in(area) & self._supplied] = number
        return tuple(np.array([*areas, None], object)[first])
