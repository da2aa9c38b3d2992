"""Sets of steps between neighbouring hexes. They combine with `&`, `|` and `~`."""

import weakref
from functools import reduce
from operator import and_, or_

import numpy as np

from fastsupply.board import masks
from fastsupply.board.grid import Grid
from fastsupply.board.masks import Hexes, Sides, reverse
from fastsupply.engine.program.areas import Area, Fixed, Near
from fastsupply.lazy import cached


class Geometry:
    """The words of a program that need only the map. Steps and legs use them to make further areas."""

    explaining = False  # the program keeps what an explanation needs, at some cost in speed

    def __init__(self, grid: Grid, missing: Hexes | None) -> None:
        self.grid = grid
        self.present = None if missing is None or not missing.any() else ~missing
        self._beyond: dict[tuple[Area, int], Area] = {}
        self._gates: dict[object, tuple[Area, ...]] = {}
        self.everywhere = self.hexes(np.ones(grid.shape, bool))
        self.nowhere = self.hexes(np.zeros(grid.shape, bool))
        every = grid.inner_sides if self.present is None else masks.between(grid, self.present)
        self.every_step = Steps(weakref.proxy(self), every)  # a cycle would keep a large map's masks for long

    def hexes(self, mask: Hexes) -> Area:
        return Fixed(self.present, mask)

    def steps(self, mask: Sides) -> "Steps":
        return Steps(self, mask & self.every_step.mask)

    def into(self, area: Area) -> "Steps":
        return Steps(self, self.every_step.mask, into=area) if area.mask is None else self.steps(masks.into(area.mask))

    def out_of(self, area: Area) -> "Steps":
        if area.mask is None:
            return Steps(self, self.every_step.mask, out_of=area)
        return self.steps(self.grid.facing(area.mask))

    def on(self, steps: "Steps") -> Area:
        """The hexes that one of these steps enters or leaves."""
        if steps.is_fixed:
            return self.hexes(steps.mask | steps.reversed().mask != 0)
        return reduce(or_, steps.by_side + steps.reversed().by_side)

    def around(self, area: Area, across: "Steps") -> Area:
        """An area, and the hexes that one of these steps enters from it."""
        if not across.is_fixed:
            return reduce(or_, (across & self.out_of(area)).by_side, area)
        if area.mask is None:
            return Near(area, across.mask, itself=True)
        return self.hexes(area.mask | (self.grid.facing(area.mask) & across.mask != 0))

    def beyond(self, area: Area, side: int) -> Area:
        """The hexes whose neighbour on that side is in an area."""
        if area.mask is not None:
            return self.hexes(self.grid.facing(area.mask) & self._one_side[side] != 0)
        if (area, side) not in self._beyond:
            self._beyond[area, side] = Near(area, self._one_side[side], itself=False)
        return self._beyond[area, side]

    def gates(self, into: Area, out_of: Area, others: tuple[tuple[Area, ...], ...]) -> tuple[Area, ...]:
        """`Steps.gates`, which are the same areas for all steps that differ only in their masks."""
        if (key := (into, out_of, others)) not in self._gates:
            left = () if out_of.is_all else (tuple(self.beyond(out_of, side) for side in range(6)),)
            self._gates[key] = tuple(reduce(and_, parts) for parts in zip([into] * 6, *left, *others, strict=True))
        return self._gates[key]

    @cached
    def _one_side(self) -> list[Sides]:
        return [self.every_step.mask & np.uint8(1 << side) for side in range(6)]


class Steps:
    """The steps of `mask` that enter `into`, leave `out_of`, and are in each of `others`.

    The parts are kept apart because a search can test the first three cheaply. One of `others` is six areas: the hexes
    that are entered by each side.
    """

    def __init__(
        self,
        builder: Geometry,
        mask: Sides,
        into: Area | None = None,
        out_of: Area | None = None,
        others: tuple[tuple[Area, ...], ...] = (),
        inverse: "Steps | None" = None,
    ) -> None:
        self.builder, self.mask, self.others = builder, masks.interned(mask), others
        self.into, self.out_of = into or builder.everywhere, out_of or builder.everywhere
        self._inverse = inverse

    @property
    def is_fixed(self) -> bool:
        return self.into.is_all and self.out_of.is_all and not self.others

    @property
    def gates(self) -> tuple[Area, ...]:
        """For each side, the hexes that may be entered by it, if `mask` has that step."""
        return self.builder.gates(self.into, self.out_of, self.others)

    @cached
    def by_side(self) -> tuple[Area, ...]:
        """The hexes that these steps enter by each side."""
        fixed = (self.builder.hexes((self.mask >> side & 1).view(np.bool_)) for side in range(6))
        return tuple(map(and_, fixed, self.gates))

    def keeping_to(self, mask: Sides) -> "Steps":
        return self & self.builder.steps(mask)

    def __and__(self, other: "Steps") -> "Steps":
        every = self.builder.every_step.mask
        mask = other.mask if self.mask is every else self.mask if other.mask is every else self.mask & other.mask
        if self.is_fixed and other.is_fixed:
            return Steps(self.builder, mask)
        others = tuple(dict.fromkeys(self.others + other.others))
        return Steps(self.builder, mask, self.into & other.into, self.out_of & other.out_of, others)

    def __or__(self, other: "Steps") -> "Steps":
        if self.is_fixed and other.is_fixed:
            return Steps(self.builder, self.mask | other.mask)
        for one, two in ((self, other), (other, self)):
            if one.is_fixed and not one.mask.any():
                return two
        if (self.into, self.out_of, self.others) == (other.into, other.out_of, other.others):
            return Steps(self.builder, self.mask | other.mask, self.into, self.out_of, self.others)
        return ~(~self & ~other)

    def __invert__(self) -> "Steps":
        builder, every = self.builder, self.builder.every_step.mask
        if self.is_fixed:
            return Steps(builder, self.mask ^ every)
        if self._inverse is not None:
            return self._inverse
        if self.mask is every and not self.others and (self.into.is_all or self.out_of.is_all):
            return builder.into(~self.into) if self.out_of.is_all else builder.out_of(~self.out_of)
        sides = self.gates if self.mask is every else self.by_side
        return Steps(builder, every, others=(tuple(~entered for entered in sides),), inverse=self)

    def reversed(self) -> "Steps":
        """The same steps, walked the other way."""
        builder = self.builder
        others = [tuple(builder.beyond(other[(side + 3) % 6], side) for side in range(6)) for other in self.others]
        mask = self.mask if self.mask is builder.every_step.mask else reverse(builder.grid, self.mask)
        return Steps(builder, mask, self.out_of, self.into, tuple(others))
