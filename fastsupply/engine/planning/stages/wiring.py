"""A spread in terms of a plan's planes, which is all that its stage knows of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from fastsupply.board.masks import Sides
from fastsupply.engine.program import Area, Steps


class Priced(NamedTuple):
    """The steps of one price: a mask or, if they change, the plane of each side."""

    price: int
    mask: Sides | None
    sides: list[int]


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
    limits: list[int]  # by output; empty for one with no limit
    in_circle: bool

    @property
    def priced(self) -> list[Priced]:
        return [each for prices, _ in self.searches for each in prices]

    @property
    def barriers(self) -> list[int]:
        return [self.enter, self.leave, *(side for each in self.priced for side in each.sides)]


def priced_in_planes(prices: Iterable[tuple[int, Steps]], plane_of: Callable[[Area], int]) -> list[Priced]:
    return [
        Priced(price, steps.mask, []) if steps.is_fixed else Priced(price, None, [*map(plane_of, steps.by_side)])
        for price, steps in prices
    ]
