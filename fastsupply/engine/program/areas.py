"""Sets of hexes that may depend on where the units are, and on markers that change.

They combine with `&`, `|` and `~`. Whatever cannot change is worked out at once, so only the rest becomes a graph.
"""

from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes, Sides, interned
from fastsupply.lazy import cached

_serials = count()


class Circle:
    """Areas that depend on themselves. Their answer is the least fixed point, where each unknown equals its value."""

    def __init__(self) -> None:
        self.unknowns: list[Area] = []
        self.values: list[Area] = []
        self.closed_at: int | None = None

    def close(self, values: Iterable["Area"]) -> None:
        self.values, self.closed_at = list(values), next(_serials)


class Node:
    """A node is made after its inputs, so serial numbers put a graph in order."""

    # What a hex gained in an input can do to it: False for add to it, and True for take from it.
    inverts: tuple[bool, ...] = (False,)

    def __init__(self, *inputs: "Node") -> None:
        self.inputs, self.serial, self.name = inputs, next(_serials), ""
        self.circle: Circle | None = next(
            (each.circle for each in inputs if each.circle and each.circle.closed_at is None), None
        )


class Area(Node):
    inputs: tuple["Area", ...]
    mask: Hexes | None = None  # if it cannot change
    is_all = is_none = False

    def __init__(self, present: Hexes | None, *inputs: Node, inside: frozenset["Area"] = frozenset()) -> None:
        """`present` are the hexes that the map has, or None for all. This area is known to lie `inside` some others."""
        super().__init__(*inputs)
        self.present, self._inside = present, inside

    @property
    def fixed(self) -> Hexes:
        """The mask of an area that depends on no unit and no live marker."""
        assert self.mask is not None
        return self.mask

    def named(self, name: str) -> "Area":
        """This same area, which a printed plan will call by a name unless it has one already."""
        self.name = self.name or name
        return self

    def holders(self) -> frozenset["Area"]:
        """The areas that are known to contain this one."""
        return self._inside | {self}

    def is_inside(self, other: "Area") -> bool:
        """Whether the way in which the two areas were built shows that this one lies inside the other."""
        if other is self or other in self._inside or other.is_all or self.is_none:
            return True
        return isinstance(other, And) and all(part is self or part in self._inside for part in other.inputs)

    def __and__(self, other: "Area") -> "Area":
        if self.mask is not None and other.mask is not None:
            return Fixed(self.present, self.mask & other.mask)
        return self if self.is_inside(other) else other if other.is_inside(self) else And(self, other)

    def __or__(self, other: "Area") -> "Area":
        if self.mask is not None and other.mask is not None:
            return Fixed(self.present, self.mask | other.mask)
        return other if self.is_inside(other) else self if other.is_inside(self) else Or(self, other)

    def __invert__(self) -> "Area":
        if self.mask is not None:
            return Fixed(self.present, ~self.mask)
        return self.inputs[0] if isinstance(self, Not) else Not(self.present, self)


class Fixed(Area):
    mask: Hexes

    def __init__(self, present: Hexes | None, mask: Hexes) -> None:
        super().__init__(present)
        self.mask = interned(mask if present is None else mask & present)

    @cached
    def is_all(self) -> bool:
        return bool(self.mask.all()) if self.present is None else np.array_equal(self.mask, self.present)

    @cached
    def is_none(self) -> bool:
        return not self.mask.any()


class Marked(Area):
    """A marker's hexes or, for a marker of hexsides, the hexes whose side `side` it marks."""

    def __init__(self, present: Hexes | None, name: str, side: int | None, now: Hexes, may_change: Hexes) -> None:
        super().__init__(present)
        self.name, self.marker, self.now, self.may_change = name, (name, side), now, may_change


class Holding(Area):
    """The hexes that hold any of some units. The flags include a search's two trial units."""

    def __init__(self, present: Hexes | None, units: NDArray[np.bool_]) -> None:
        super().__init__(present)
        self.units = units


class Stacked(Holding):
    """The hexes where the `weights` of the units add up to `at_least`. With a `roll`, only the units on that count."""

    def __init__(self, present: Hexes | None, weights: NDArray[np.int64], at_least: int, *roll: Node) -> None:
        Area.__init__(self, present, *roll)
        self.units, self.weights, self.at_least = weights > 0, weights, at_least


class Not(Area):
    inverts = (True,)


class And(Area):
    def __init__(self, left: Area, right: Area) -> None:
        super().__init__(left.present, left, right, inside=left.holders() | right.holders())


class Or(Area):
    def __init__(self, left: Area, right: Area) -> None:
        super().__init__(left.present, left, right, inside=left.holders() & right.holders())


class Near(Area):
    """The hexes that one of `steps` enters from an area, and perhaps the area `itself`."""

    def __init__(self, area: Area, steps: Sides, itself: bool) -> None:
        super().__init__(area.present, area)
        self.steps, self.itself = steps, itself


class Ringed(Area):
    """The hexes whose neighbours in an area make a `pattern`, which kernels/patterns.py describes with its `number`."""

    def __init__(self, area: Area, pattern: int, number: int) -> None:
        super().__init__(area.present, area)
        self.pattern, self.number = pattern, number


class Across(Area):
    """The hexes that one of some arcs enters from an area. `pairs` has a row for each, from its first hex to its second."""

    def __init__(self, area: Area, pairs: NDArray[np.int64]) -> None:
        super().__init__(area.present, area)
        self.pairs = pairs


class AnyOf(Area):
    pass


class Described(Area):
    """Its first input again, kept apart from its neighbours so that an explanation can quote `name`.

    If it is `whole`, an explanation does not look inside it for what fails.
    """

    def __init__(self, area: Area, name: str, *more: Node, whole: bool = False) -> None:
        # Were it known to lie inside another description, `&` and `|` could drop one of the two.
        inside = frozenset(each for each in area.holders() if not isinstance(each, Described))
        super().__init__(area.present, area, *more, inside=inside)
        self.name, self.whole = name, whole


class Sources(Described):
    """The hexes where an explained path begins."""


class Unknown(Area):
    """Within a circle, what one of its `values` has reached so far."""

    circle: Circle

    @property
    def value(self) -> Area:
        return self.circle.values[self.circle.unknowns.index(self)]

    def __init__(self, present: Hexes | None, circle: Circle) -> None:
        super().__init__(present)
        self.circle = circle


def in_order(wanted: Iterable[Node]) -> list[Node]:
    """All that these nodes depend on, inputs first, with each circle's nodes together."""
    found, stack = set[Node](), list(wanted)
    while stack:
        if (node := stack.pop()) not in found:
            found.add(node)
            stack += node.inputs
            if isinstance(node, Unknown):
                stack += node.circle.unknowns + node.circle.values
    return sorted(found, key=lambda node: (node.circle.closed_at if node.circle else node.serial, node.serial))
