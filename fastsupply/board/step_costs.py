"""What each step costs, as small whole numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Sides
from fastsupply.errors import ScenarioError

MAX_COST = 255


def common_measure(costs: Sequence[Fraction]) -> Fraction:
    """The largest number of which every cost is a whole multiple; 1 if they are all 0."""
    numerator = math.gcd(*(cost.numerator for cost in costs))
    return Fraction(numerator or 1, math.lcm(*(cost.denominator for cost in costs)))


@dataclass(frozen=True, eq=False)
class StepCosts:
    """`entering` is [rows, columns, 6]: the cost to enter by each side, in multiples of `unit`, or 0 if barred."""

    entering: NDArray[np.uint8]
    unit: Fraction

    @classmethod
    def of(cls, kinds: NDArray[np.integer], costs: Sequence[Fraction | None]) -> "StepCosts":
        """From an index into `costs` for each side; None is barred."""
        real = [cost for cost in costs if cost is not None] or [Fraction(1)]
        if max(real) > MAX_COST * (unit := common_measure(real)):
            raise ScenarioError(
                f"the cost {max(real)} is too large for a table that counts in steps of {unit};"
                f" it may be at most {MAX_COST * unit}"
            )
        return cls(np.array([int((cost or 0) / unit) for cost in costs], np.uint8)[kinds], unit)

    def within(self, points: Fraction | int) -> int:
        """The most multiples of `unit` that these points pay for, or more than any path costs."""
        return min(math.floor(points / self.unit), 2**60)

    def by_price(self) -> Iterator[tuple[Fraction, Sides]]:
        by_side = np.ascontiguousarray(np.moveaxis(self.entering, -1, 0))
        for cost in np.flatnonzero(np.bincount(by_side.ravel()))[int(not by_side.all()) :].tolist():
            sides = np.zeros(by_side.shape[1:], np.uint8)
            for side in range(6):
                sides |= (by_side[side] == cost) * np.uint8(1 << side)
            yield cost * self.unit, sides
