"""Sets of steps between neighbouring hexes. They combine with `&`, `|` and `~`."""

from typing import TYPE_CHECKING

import numpy as np

from fastsupply.board.masks import Sides, reverse
from fastsupply.engine.program.areas import Area
from fastsupply.lazy import cached

if TYPE_CHECKING:
    from fastsupply.engine.program.builder import Builder


class Steps:
    """The steps of `mask` that enter `into`, leave `out_of`, and are in each of `others`.

    The parts are kept apart because a search can test the first three cheaply. One of `others` is six areas: the hexes
    that are entered by each side.
    """

    def __init__(
        self,
        builder: "Builder",
        mask: Sides,
        into: Area | None = None,
        out_of: Area | None = None,
        others: tuple[tuple[Area, ...], ...] = (),
    ) -> None:
        self.builder, self.mask, self.others = builder, mask, others
        self.into, self.out_of = into or builder.everywhere, out_of or builder.everywhere
        self._inverse: Steps | None = None

    @property
    def is_fixed(self) -> bool:
        return self.into.is_all and self.out_of.is_all and not self.others

    @cached
    def by_side(self) -> tuple[Area, ...]:
        """The hexes that these steps enter by each side."""
        builder, sides = self.builder, []
        for side in range(6):
            entered = builder.hexes((self.mask >> side & 1).view(np.bool_)) & self.into
            if not self.out_of.is_all:
                entered &= builder.beyond(self.out_of, side)
            for other in self.others:
                entered &= other[side]
            sides.append(entered)
        return tuple(sides)

    def __and__(self, other: "Steps") -> "Steps":
        every = self.builder.every_step.mask
        mask = other.mask if self.mask is every else self.mask if other.mask is every else self.mask & other.mask
        if self.is_fixed and other.is_fixed:
            return Steps(self.builder, mask)
        return Steps(self.builder, mask, self.into & other.into, self.out_of & other.out_of, self.others + other.others)

    def __or__(self, other: "Steps") -> "Steps":
        if self.is_fixed and other.is_fixed:
            return Steps(self.builder, self.mask | other.mask)
        for one, two in ((self, other), (other, self)):
            if one.is_fixed and not one.mask.any():
                return two
        return ~(~self & ~other)

    def __invert__(self) -> "Steps":
        builder, every = self.builder, self.builder.every_step.mask
        if self.is_fixed:
            return Steps(builder, self.mask ^ every)
        if self._inverse is not None:
            return self._inverse
        if self.mask is every and not self.others and (self.into.is_all or self.out_of.is_all):
            return builder.into(~self.into) if self.out_of.is_all else builder.out_of(~self.out_of)
        inverse = Steps(builder, every, others=(tuple(~entered for entered in self.by_side),))
        inverse._inverse = self
        return inverse

    def reversed(self) -> "Steps":
        """The same steps, walked the other way."""
        builder = self.builder
        others = [tuple(builder.beyond(other[(side + 3) % 6], side) for side in range(6)) for other in self.others]
        mask = self.mask if self.mask is builder.every_step.mask else reverse(builder.grid, self.mask)
        return Steps(builder, mask, self.out_of, self.into, tuple(others))
