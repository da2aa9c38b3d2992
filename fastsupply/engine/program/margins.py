"""What slack and shortfall count: a unit's test of supply, with the limits of its last legs left in view.

To measure how near a test is to failing, every `Within` in it is imagined to cost the same amount more, or less.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program.arcs import Bundle
from fastsupply.engine.program.areas import Area
from fastsupply.engine.program.legs import Leg, Points, Way
from fastsupply.engine.program.steps import Steps

Places = NDArray[np.int64]  # flat indices


@dataclass(frozen=True, eq=False, kw_only=True)
class Test:
    origin: Hashable = None  # what the game made it from


@dataclass(frozen=True, eq=False)
class Inside(Test):
    """True in an area, whatever any leg costs."""

    area: Area


@dataclass(frozen=True, eq=False)
class Within(Test):
    """True where the way from a start costs at most that start's limit or, if it is `strict`, less.

    A limit of None is none. `area` holds every hex where it is true. If there are `relays`, they are the units that
    make each start, and a unit's own start does not count for it.

    Only the cost of a layer may have an `earlier` leg. Its one start then begins at what that has cost.
    """

    way: Way
    starts: Sequence[tuple[Points | None, Area]]
    area: Area
    strict: bool = False
    relays: Sequence[NDArray[np.bool_]] = ()
    earlier: "Within | None" = None

    @classmethod
    def of(cls, leg: Leg, points: Points | None = None) -> "Within":
        """A leg whose starts have one limit, within that or within fewer points."""
        limit, area = (leg.points, leg.area) if points is None else (points, leg.within(points))
        return cls(leg.way, [(limit, start) for _, start in leg.starts], area)

    def most_spent(self, limit: Points) -> Fraction:
        """The most that a way may cost under a limit. Under a strict one, that is the dearest cost below it."""
        return (-(-limit // self.way.unit) - 1) * self.way.unit if self.strict else Fraction(limit)


@dataclass(frozen=True, eq=False)
class Joined(Test):
    parts: Sequence[Test]
    needs_all: bool = False


@dataclass(frozen=True, eq=False)
class Unless(Test):
    part: Test


@dataclass(frozen=True, eq=False)
class Beside(Test):
    """True within so many free steps or arcs out from a hex of land where its part is."""

    part: Test
    steps: Steps
    distance: int
    arcs: Sequence[Bundle] = ()
    itself: bool = True  # if not, it is true only at exactly one step


@dataclass(frozen=True, eq=False)
class ByUnit(Test):
    """It differs between the units in one hex. `measure` takes the `Margins` that ask, some units and their places."""

    measure: Callable[[Any, Places, Places], NDArray[np.float64]]


@dataclass(frozen=True, eq=False)
class Elsewhere(Test):
    """True if its part is true in any of the hexes that go with this one, which by default are all of the land."""

    part: Test
    hexes_for: Callable[[int], Places] | None = None


class Margin(NamedTuple):
    """The test of some friendly units. For a relay, `unaided` is the test without the help of its own leg."""

    units: NDArray[np.integer]
    test: Test
    are_relays: bool = False
    unaided: Test | None = None  # None if it cannot be written as a test
