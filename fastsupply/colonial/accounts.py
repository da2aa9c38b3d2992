"""A side's supply points as the whole numbers that the marching kernel counts in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from fastsupply.colonial.tables import WEEK

_MOST_PARTS = 10**18 - 1  # fits an int64, and a fraction in a file
_FINEST = 10**16


@dataclass(frozen=True)
class Account:
    """Counts a point as so many `parts`. Every amount is a whole number of them, unless that takes too many digits."""

    parts: int

    @classmethod
    def of(cls, amounts: Iterable[Fraction], most: Fraction) -> "Account":
        """Choose parts that can count sums of these amounts, if no sum is above `most`."""
        room, parts = min(_MOST_PARTS // (math.ceil(most) + 1), _FINEST), 1
        for denominator in {amount.denominator for amount in amounts}:
            if (parts := math.lcm(parts, denominator)) > room:
                return cls(WEEK * 10 ** (len(str(room // WEEK)) - 1))
        return cls(parts)

    def whole(self, points: Fraction | int) -> int:
        """Count points in parts, rounding up. Stocks round up and rations down, so that rounding starves nobody."""
        return math.ceil(points * self.parts)

    def ration(self, points: Fraction) -> int:
        return max(math.floor(points * self.parts), points > 0)

    def points(self, parts: int, was: Fraction | None = None) -> Fraction:
        """Turn parts back into points. An amount that has not changed stays exactly what it `was`."""
        return was if was is not None and self.whole(was) == parts else Fraction(parts, self.parts)
