"""The result of one solve. Its layers stay packed until they are read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.checks import choose
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.program import Area
from fastsupply.engine.program.margins import Margin
from fastsupply.engine.solving.reading import Reading, Rules
from fastsupply.engine.solving.slack import Amounts, Margins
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
        margins = self.program.margins()
        # The whole map's costs cannot leave out each relay's own start, but a short search from each unit can.
        if any(each.unaided for each in margins):
            from fastsupply.engine.solving.unit_slack import slack_by_unit  # other rules need not wait for its kernels

            if (slack := slack_by_unit(self, self._supplied)) is not None:
                return read_only(slack)
        measure = Margins(self)
        slack = self._measured(measure, margins, self._supplied, np.full(len(self._supplied), np.nan))
        self._correct_relays(measure, slack)
        return read_only(slack)

    @cached
    def shortfall(self) -> NDArray[np.float64]:
        """For each unit, how far the limits that `slack` counts must grow to supply it, from the same starts.

        It is 0 for a unit that is supplied, infinite if no limit would be enough, and NaN for an enemy.
        """
        usual = np.where(self._supplied, 0.0, np.where(self.program.friendly, np.inf, np.nan))
        cut_off = ~self._supplied & (self.stations >= 0)
        return read_only(self._measured(Margins(self, short=True), self.program.margins(), cut_off, usual))

    def _measured(self, measure: Margins, margins: Sequence[Margin], wanted: Any, amounts: Amounts) -> Amounts:
        measure.fetch([each.test for each in margins])
        for each in margins:
            if len(units := each.units[wanted[each.units]]):
                amounts[units] = measure.of_test(each.test, self.stations[units], units)
        return amounts

    def _correct_relays(self, measure: Margins, slack: Amounts) -> None:
        """A game with relays overrides this, to lower the slack that any owes to its own leg."""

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
