"""A spread in terms of a plan's planes, which is all that its stage knows of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Sides
from fastsupply.engine.program import Area, Steps, Way
from fastsupply.kernels.run import NOTHING


class Priced(NamedTuple):
    """The steps of one price: those of a mask that, if they change, the plane of each side lets through."""

    price: int
    mask: Sides
    sides: list[int]


class PricedArcs(NamedTuple):
    """Arcs of one price, and the planes that must hold their two ends, or NOTHING."""

    price: int
    pairs: NDArray[np.int64]
    out_of: int
    into: int


@dataclass(frozen=True)
class Wiring:
    """The plane numbers, prices and limits of one spread."""

    name: str
    starts: list[int]
    heads: list[int]
    enter: int
    leave: int  # or NOTHING
    # Each search is its steps and its limit, or None. There are several only for a union of plain legs.
    searches: list[tuple[list[Priced], int | None]]
    arcs: list[PricedArcs]
    limits: list[int]  # by output; empty for one with no limit
    in_circle: bool

    @property
    def priced(self) -> list[Priced]:
        return [each for prices, _ in self.searches for each in prices]

    @property
    def prices(self) -> list[int]:
        return sorted({each.price for each in self.priced} | {each.price for each in self.arcs})

    @property
    def entries(self) -> list[int]:
        """The planes in which a hex decides whether it may be entered."""
        return [
            self.enter,
            *(side for each in self.priced for side in each.sides),
            *(a.into for a in self.arcs if a.into),
        ]

    @property
    def exits(self) -> list[int]:
        return [self.leave, *(each.out_of for each in self.arcs if each.out_of)]

    @property
    def barriers(self) -> list[int]:
        return self.entries + self.exits


def priced_in_planes(prices: Iterable[tuple[int, Steps]], plane_of: Callable[[Area], int]) -> list[Priced]:
    return [
        Priced(price, steps.mask, [] if steps.is_fixed else [*map(plane_of, steps.gates)]) for price, steps in prices
    ]


def arcs_in_planes(way: Way, plane_of: Callable[[Area], int], most: int | None = None) -> list[PricedArcs]:
    """Those that cost no more than `most`."""
    return [
        PricedArcs(price, pairs, *(NOTHING if area.is_all else plane_of(area) for area in (out_of, into)))
        for price, (pairs, out_of, into) in way.arcs
        if most is None or price <= most
    ]
