"""Legs: where supply starts, the way by which it travels, and how far."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from operator import and_, or_

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Sides
from fastsupply.engine.program.arcs import Bundle
from fastsupply.engine.program.areas import Area, Described, Node
from fastsupply.engine.program.steps import Geometry, Steps
from fastsupply.errors import ScenarioError
from fastsupply.lazy import cached

Points = Fraction | int
Starts = tuple[tuple[int, Area], ...]  # in rising order of what has been spent there already
MOST_UNITS = 2**60  # no path costs this much, so a higher limit is the same
MOST_EARLIER_COSTS = 2000  # each takes two planes


class Links(Node):
    """Hexsides that join their two banks, and each other at their corners, at no cost, once a unit has opened them.

    `kinds` are sets of hexsides, of which the first holds all the others. A unit whose `opens` is n, and not -1, opens
    the connected hexsides of kind n from the one where it stands. That is its `preferred` pair of hexes while it is in
    one of them, and otherwise its hex's first of that kind. A hexside stays shut if `banks_that_cut` of its banks are
    in `cut`. `idle` is like `opens`, for the units that would open hexsides if they were unloaded.
    """

    inverts = (True,)

    def __init__(
        self,
        kinds: Sequence[Sides],
        opens: NDArray[np.integer],
        preferred: NDArray[np.integer],
        cut: Area,
        banks_that_cut: int,
        idle: NDArray[np.integer] | None = None,
    ) -> None:
        super().__init__(cut)
        if self.circle:  # its rounds do not know where the units are
            raise ValueError("what cuts links cannot depend on the circle that uses them")
        self.kinds, self.opens, self.preferred = kinds, opens, preferred
        self.cut, self.banks_that_cut, self.idle = cut, banks_that_cut, idle


@dataclass(frozen=True, eq=False)
class Hubs:
    """Groups of hexes. The `open` hexes of a group are all joined to each other at no cost.

    `ports` has a row (hub, hex) for each hex of each group, and the hubs are numbered from 0. A hex may be in several.
    """

    ports: NDArray[np.integer]
    open: Area
    name: str = ""


@dataclass(frozen=True, eq=False)
class Way:
    """How supply travels. Made by `Builder.way`."""

    builder: Geometry
    prices: tuple[tuple[int, Steps], ...]  # in multiples of `unit`, rising; no step has two
    unit: Fraction
    open: Area  # where it may start
    enter: Area
    leave: Area
    links: Links | None
    hubs: Hubs | None
    arcs: tuple[tuple[int, Bundle], ...] = ()  # each with its price
    exits: Area | None = None  # the hexes of `leave` that only a path which starts there may leave

    def units(self, points: Points) -> int:
        """The most multiples of `unit` that these points pay for."""
        return min(math.floor(points / self.unit), MOST_UNITS)

    @property
    def jumps(self) -> bool:
        return self.links is not None or self.hubs is not None or bool(self.arcs)

    def in_units_of(self, unit: Fraction) -> "Way":
        """The same way, with its prices counted in a unit that divides its own."""
        factor = int(self.unit / unit)
        prices = tuple((factor * price, steps) for price, steps in self.prices)
        return replace(self, unit=unit, prices=prices, arcs=tuple((factor * price, each) for price, each in self.arcs))

    @cached
    def all_prices(self) -> list[int]:
        return sorted({price for price, _ in (*self.prices, *self.arcs)})

    @cached
    def passing(self) -> Area:
        """The hexes that any path may leave."""
        return self.leave if self.exits is None else self.leave & ~self.exits

    @property
    def open_ports(self) -> Area:
        return self.hubs.open if self.hubs else self.builder.nowhere

    @cached
    def priceless(self) -> "Way":
        """With no limit, what a step costs does not matter."""
        steps = [steps for _, steps in self.prices] or [~self.builder.every_step]
        price, masks = int(self.links is None and self.hubs is None), reduce(or_, (each.mask for each in steps))
        arcs = tuple((price, bundle) for _, bundle in self.arcs)
        return replace(self, prices=((price, reduce(or_, steps).keeping_to(masks)),), arcs=arcs)

    @property
    def sides(self) -> Sides:
        """The mask of its steps, if they cannot change."""
        return self.priceless.prices[0][1].mask

    @cached
    def gates(self) -> list[Area]:
        """The areas on which its steps and arcs depend."""
        sides = [side for _, steps in self.prices if not steps.is_fixed for side in steps.gates]
        return sides + [area for _, bundle in self.arcs for area in (bundle.out_of, bundle.into) if not area.is_all]

    @cached
    def inputs(self) -> list[Node]:
        return [self.enter, self.leave, self.open_ports, *([self.links] if self.links else []), *self.gates]


class Spread(Area):
    """The starts, and all that a way reaches from them within a limit. Spreads of one `family` differ only in that."""

    def __init__(self, starts: Starts, way: Way, limit: int | None, family: object) -> None:
        areas = [area for _, area in starts]
        inside = reduce(and_, (area.holders() for area in (*areas, way.enter)))
        super().__init__(way.enter.present, *areas, *way.inputs, inside=inside)
        self.starts, self.way, self.limit, self.family = starts, way, limit, family


@dataclass(frozen=True, eq=False)
class About:
    """What an explanation says of a leg. None of it changes where the leg goes."""

    name: str = ""
    bars: Mapping[str, Steps] = field(default_factory=dict)  # the reasons why it may not take a step
    modes: Mapping[str, Steps] = field(default_factory=dict)  # other names for the parts that take these steps
    relays: Mapping[Fraction | None, NDArray[np.bool_]] | None = None  # by their limit, the units that it starts from
    origin: str = ""  # what it needs for a start, in words
    follows: str = ""  # the leg whose cost it carries on from
    link_names: Callable[[int, int], str] | None = None  # what it calls the arc from one hex to another
    is_hop: bool = False  # it stands for `near`, and is no leg of the rules


class Reached(Described):
    """In a program for explaining, the hexes that a leg reaches within `bound`, which counts units of its way.

    `points` is the leg's own limit, exactly. If the rules ask for less of it, `asked` is that many points, and whether
    the cost must be below them.
    """

    def __init__(self, area: Area, leg: "Leg", bound: int | None, asked: tuple[Points, bool] | None) -> None:
        super().__init__(area, leg.about.name, *(start for _, start in leg.starts), *leg.way.inputs)
        self.starts, self.way, self.about = leg.starts, leg.way, leg.about
        self.limit, self.points = leg.limit, leg.points
        self.bound, self.asked = bound, asked


class Leg:
    """Made by `Builder.spread`. `area` is all that it reaches. `limit` counts units of its way, and `points` is exact."""

    def __init__(self, starts: Starts, way: Way, limit: int | None, points: Points | None, about: About) -> None:
        self.starts, self.way, self.limit, self.points, self.about = starts, way, limit, points, about
        self._areas: dict[int | None, Area] = {}
        self._onward, self._family = (starts, way), object()
        if not way.leave.is_all and way.enter.is_inside(way.leave):  # so only a start can be a dead end
            leaving = tuple((head, area & way.leave) for head, area in starts)
            self._onward = leaving, replace(way, leave=way.builder.everywhere)

    def spending(self, most: Points | None) -> list[Fraction]:
        """Each cost that it might have in some hex, up to `most` and its own limit, of which one must be given."""
        way, limits = self.way, (self.limit, None if most is None else self.way.units(most))
        limit, heads = min(each for each in limits if each is not None), [head for head, _ in self.starts]
        limit = min(limit, max(heads, default=0) + max(way.all_prices, default=0) * way.builder.grid.size)
        found = fresh = {head for head in heads if head <= limit}
        while fresh:
            fresh = {cost + price for cost in fresh for price in way.all_prices if cost + price <= limit} - found
            found = found | fresh
            if len(found) > MOST_EARLIER_COSTS:
                raise ScenarioError(
                    f"{self.about.name} could have more than {MOST_EARLIER_COSTS:,} different costs within the allowance,"
                    " which is the limit; lower a limit, or round the prices of its steps"
                )
        return [cost * way.unit for cost in sorted(found)]

    @property
    def area(self) -> Area:
        return self._up_to(self.limit)

    def within(self, points: Points, *, less: bool = False) -> Area:
        """The hexes that it reaches for at most these points, or for `less`."""
        limit = math.ceil(points / self.way.unit) - 1 if less else math.floor(points / self.way.unit)
        return self._up_to(min(limit, MOST_UNITS if self.limit is None else self.limit), (points, less))

    def _up_to(self, limit: int | None, asked: tuple[Points, bool] | None = None) -> Area:
        if limit not in self._areas:
            area = self._lowered(limit)
            asked = None if limit == self.limit else asked
            self._areas[limit] = Reached(area, self, limit, asked) if self.way.builder.explaining else area
        return self._areas[limit]

    def _lowered(self, limit: int | None) -> Area:
        """Express the leg in the simplest spread that will do. Most then need no test on leaving a hex."""
        (starts, way), builder = self._onward, self.way.builder
        most = MOST_UNITS if limit is None else limit
        dead_ends = [area for head, area in self.starts if head <= most and starts is not self.starts]
        starts = tuple((head, area) for head, area in starts if head <= most and not area.is_none)
        if not (starts and (way.jumps or any(price <= most for price, _ in way.prices))):
            return reduce(or_, dead_ends + [area for _, area in starts], builder.nowhere)
        if limit is not None:
            return reduce(or_, dead_ends, Spread(starts, way, limit, self._family))
        way, start = way.priceless, reduce(or_, (area for _, area in starts))
        if not (way.jumps or start.circle or start.is_inside(way.enter)) and way.leave.is_all:
            way = replace(way, enter=way.enter | start)  # this changes nothing, but a net needs its starts open
        if way.leave.is_all or way.jumps:
            return reduce(or_, dead_ends, Spread(((0, start),), way, None, None))
        passing = replace(way, enter=way.enter & way.leave, leave=builder.everywhere)
        through = Spread(((0, start & way.leave),), passing, None, None)
        return start | builder.around(through, way.prices[0][1]) & way.enter
