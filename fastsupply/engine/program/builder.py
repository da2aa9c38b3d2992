"""The words in which a game writes its program."""

import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import and_, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.masks import Hexes, Sides, as_sides
from fastsupply.board.step_costs import common_measure
from fastsupply.engine.program.arcs import Bundle
from fastsupply.engine.program.areas import (
    AnyOf,
    Area,
    Circle,
    Described,
    Holding,
    Marked,
    Near,
    Node,
    Ringed,
    Sources,
    Stacked,
    Unknown,
)
from fastsupply.engine.program.legs import About, Hubs, Leg, Links, Points, Reached, Way
from fastsupply.engine.program.rolls import Condition, Roll, choices_in
from fastsupply.engine.program.steps import Geometry, Steps
from fastsupply.errors import ScenarioError
from fastsupply.kernels import patterns

Live = Mapping[str, Any]  # for each marker that may change, the mask of the hexes or steps where it may
MOST_PRICES = 255
DEAREST = 2**32  # in multiples of the prices' common measure, so that no path's cost overflows
_MOST_FOLDED_STEPS = 16
_MOST_EXPLAINED_STEPS = 3  # an explanation looks through a `near` this short a step at a time


_NAMELESS = About()


class ForExplaining(dict[str, Any]):
    """Live markers that ask for a program for explaining. It has the same answers, and keeps names and bars apart."""


class Builder(Geometry):
    """For one map and one list of units. Markers that are not `live` are constants."""

    def __init__(self, grid: Grid, *, missing: Hexes | None = None, live: Live | None = None) -> None:
        super().__init__(grid, missing)
        self.live, self.explaining = dict(live or {}), isinstance(live, ForExplaining)
        self.lifts: dict[str, NDArray[np.bool_]] = {}  # empty masks, shaped as a scenario's markers are
        self._holdings: dict[bytes, Area] = {}
        self._markers: dict[str, Area] = {}
        self._step_markers: dict[str, tuple[Area, ...]] = {}
        self._repeating = False

    def described(self, area: Area, words: str, *, whole: bool = False) -> Area:
        """The same area, which an explanation may call by these words."""
        return Described(area, words, whole=whole) if self.explaining else area

    def sources(self, area: Area) -> Area:
        """The same area, as the place where an explained path begins."""
        return Sources(area, "source") if self.explaining else area

    def lift(self, action: str, where: Area) -> Area:
        """Those of some hexes where a player has taken an action that no marker records. Only a remedy takes it."""
        if not self.explaining:
            return self.nowhere
        self.live[action], self.lifts[action] = where.fixed, self.nowhere.fixed
        return self.marker(action, self.nowhere.fixed)

    def step_lift(self, action: str) -> Steps:
        """As `lift`, for an action on a hexside, such as building a bridge."""
        if self.explaining:
            self.live[action], self.lifts[action] = self.every_step.mask, np.zeros((*self.grid.shape, 6), bool)
        return self.step_marker(action, np.zeros(self.grid.shape, np.uint8))

    def marker(self, name: str, mask: Hexes) -> Area:
        if name in self.live and name not in self._markers:
            self._markers[name] = self._marked(name, None, mask, self.live[name])
        return self._markers[name] if name in self.live else self.hexes(mask)

    def _marked(self, name: str, side: int | None, now: Hexes, may_change: Hexes) -> Area:
        if self.present is not None:
            now, may_change = now & self.present, may_change & self.present
        return Marked(self.present, name, side, now, may_change) if may_change.any() else self.hexes(now)

    def holding(self, units: NDArray[np.bool_], *, new_enemy: bool = False, new_friend: bool = False) -> Area:
        """The hexes that hold any of these units. The last two say whether those that a search tries out count."""
        flags = np.append(units, [new_enemy, new_friend]).astype(bool)
        if (key := flags.tobytes()) not in self._holdings:
            self._holdings[key] = Holding(self.present, flags) if flags.any() else self.nowhere
        return self._holdings[key]

    def stacked(self, weights: NDArray[np.int64], at_least: int, *roll: Node) -> Area:
        """The hexes where the units' weights add up to `at_least`. The last two weights are those of `holding`'s flags."""
        weights = weights.clip(max=at_least)
        if not roll and np.isin(weights, (0, at_least)).all():
            return self.holding(weights[:-2] > 0, new_enemy=bool(weights[-2]), new_friend=bool(weights[-1]))
        return Stacked(self.present, weights, at_least, *roll) if weights.any() else self.nowhere

    def roll(self, tests: Sequence[tuple[Condition, NDArray[np.bool_]]], *, is_monotone: bool) -> Roll:
        """The units that meet a condition, where each condition is for some flagged units, as `stacked` has them."""
        leaders = (command.leads >= 0 for command in choices_in([condition for condition, _ in tests])[1])
        flags = np.any([*(units for _, units in tests), *leaders], axis=0)
        members = self.holding(flags[:-2], new_friend=True)
        assert isinstance(members, Holding)
        return Roll(tests, members, is_monotone=is_monotone)

    def beside(self, area: Area, at_least: int = 1) -> Area:
        """The hexes that have so many of their neighbours in an area."""
        if at_least == 1 and area.mask is None:
            return Near(area, self.every_step.mask, itself=False)
        return self._ringed(area, patterns.AT_LEAST, at_least)

    def between(self, area: Area) -> Area:
        """The hexes that have an area on two opposite sides."""
        return self._ringed(area, patterns.OPPOSITE, 0)

    def flanked(self, area: Area) -> Steps:
        """The steps across a hexside that has an area at both of its ends."""
        sides = tuple(self._ringed(area, patterns.FLANKING, side) for side in range(6))
        if area.mask is None:
            return Steps(self, self.every_step.mask, others=(sides,))
        return self.steps(as_sides(np.stack([each.fixed for each in sides], axis=-1)))

    def _ringed(self, area: Area, pattern: int, number: int) -> Area:
        groups = patterns.groups_of_sides(pattern, number)
        if area.mask is not None:
            fits = [any(all(sides >> side & 1 for side in group) for group in groups) for sides in range(64)]
            return self.hexes(np.array(fits)[self.grid.facing(area.mask)])
        if self.explaining:  # an explanation looks through it a neighbour at a time
            return reduce(or_, (reduce(and_, (self.beyond(area, side) for side in group)) for group in groups))
        return Ringed(area, pattern, number)

    def any(self, area: Area) -> Area:
        """Every hex if the area has one, and otherwise none."""
        if area.mask is not None:
            return self.nowhere if area.is_none else self.everywhere
        return AnyOf(self.present, area)

    def near(self, area: Area, distance: int = 1, *, across: Steps | None = None, arcs: Sequence[Bundle] = ()) -> Area:
        """An area, and all within so many steps or arcs out from it."""
        across, about = across or self.every_step, About("near", origin=area.name, is_hop=True)
        is_fixed = area.mask is not None and across.is_fixed
        if arcs or distance > (_MOST_FOLDED_STEPS if is_fixed else _MOST_EXPLAINED_STEPS if self.explaining else 1):
            return self.spread(area, self.way(across, arcs=[(1, each) for each in arcs]), distance, about).area
        hexes = reduce(self.around, [across] * distance, area)
        if not self.explaining or is_fixed:
            return hexes
        return Reached(hexes, self.spread(area, self.way(across), distance, about), distance, None)

    def zone(self, exerting: Area, *, across: Steps | None = None, cancelled_in: Area | None = None) -> Area:
        """A zone of control, with the hexes of those who exert it."""
        return self.near(exerting, across=across) & ~(cancelled_in or self.nowhere)

    def step_marker(self, name: str, mask: Sides) -> Steps:
        if name not in self.live:
            return self.steps(mask)
        if name not in self._step_markers:
            free = self.live[name]
            sides = (self._marked(name, side, mask >> side & 1 != 0, free >> side & 1 != 0) for side in range(6))
            self._step_markers[name] = tuple(sides)
        return Steps(self, self.every_step.mask, others=(self._step_markers[name],))

    def way(
        self,
        steps: Steps | None = None,
        *,
        costs: Iterable[tuple[Points, Steps]] | None = None,
        open: Area | None = None,
        stops: Area | None = None,
        links: Links | None = None,
        hubs: Hubs | None = None,
        arcs: Iterable[tuple[Points, Bundle]] = (),
        exempt: Area | None = None,
    ) -> Way:
        """Supply takes `steps` and `arcs` through `open` hexes, and never leaves one of `stops`.

        `costs` gives each step at most one price, and any that it leaves out is barred. Without it, each costs 1.
        A path that starts in an `exempt` hex may do so though that is not open, and may leave it though it is a stop.
        """
        steps, open, arcs = steps or self.every_step, open or self.everywhere, list(arcs)
        allowed, enter, leave = Steps(self, steps.mask, others=steps.others), open & steps.into, steps.out_of
        if hubs and (hubs.open.is_none or not len(hubs.ports)):
            hubs = None
        if (
            links or hubs or arcs
        ):  # they are bound by the hexes that may be entered and left, but not by what binds steps
            allowed, enter, leave = steps, open, self.everywhere
        exits = None if exempt is None or stops is None or stops.is_none else stops
        if exits and exempt:
            leave &= ~exits | exempt
        elif stops is not None and (stops.mask is None or links or hubs or arcs):
            leave &= ~stops
        elif stops is not None and not stops.is_none:
            allowed &= self.out_of(~stops)
        by_price = defaultdict[Fraction, list[Steps]](list)
        for price, priced in [(1, self.every_step)] if costs is None else costs:
            if (priced := priced & allowed).mask.any():
                by_price[Fraction(price)].append(priced)
        unit = _unit_of(list({*by_price, *(Fraction(price) for price, _ in arcs)}))
        prices = tuple((int(price / unit), reduce(or_, by_price[price])) for price in sorted(by_price))
        _refuse_overlap([steps.mask for _, steps in prices if steps.is_fixed])
        bundles = tuple((int(price / unit), bundle) for price, bundle in arcs)
        weakly = weakref.proxy(self)  # what it keeps for reuse may hold a leg, and so this way
        return Way(weakly, prices, unit, self.everywhere if exempt else open, enter, leave, links, hubs, bundles, exits)

    def counted_with(self, way: Way, earlier: Way) -> Way:
        """A way whose unit also measures what an earlier one costs."""
        prices = [price * each.unit for each in (way, earlier) for price in (1, *each.all_prices)]
        return way.in_units_of(_unit_of([*prices, way.unit], counted=False))

    def resume(
        self, starts: Iterable[tuple[Points, Area]], way: Way, limit: Points | None, about: About = _NAMELESS
    ) -> Leg:
        """Each area of starts has already spent some of the limit, in whole units of the way, and in rising order."""
        heads = tuple((way.units(spent), area & way.open) for spent, area in starts)
        return Leg(heads, way, None if limit is None else way.units(limit), limit, about)

    def spread(self, starts: Area, way: Way, limit: Points | None = None, about: About = _NAMELESS) -> Leg:
        return Leg(((0, starts & way.open),), way, None if limit is None else way.units(limit), limit, about)

    def relay(self, starts: Iterable[tuple[Points, Area]], way: Way, about: About = _NAMELESS) -> Leg:
        """Each area of starts has its own limit. They share one search, in which those with less begin part spent."""
        by_limit = defaultdict[int, list[Area]](list)
        for limit, area in starts:
            by_limit[way.units(limit)].append(area)
        most = max(by_limit, default=0)
        heads = ((most - limit, reduce(or_, by_limit[limit]) & way.open) for limit in sorted(by_limit, reverse=True))
        return Leg(tuple(heads), way, most, most * way.unit, about)

    def repeat(self, count: int, values: Callable[[list[Area]], Sequence[Area]]) -> list[Area]:
        """The least areas that equal `values` of themselves. More in them must never mean less in the result."""
        if self._repeating:
            raise ValueError("one circle cannot lie inside another; give the outer one more unknowns")
        circle, self._repeating = Circle(), True
        circle.unknowns = [Unknown(self.present, circle) for _ in range(count)]
        try:
            circle.close(values(circle.unknowns))
        finally:
            self._repeating = False
        return circle.values


def _refuse_overlap(masks: list[Sides]) -> None:
    """The kernels keep one price for each step, and would mix the two."""
    for taken, mask in zip(accumulate(masks[:-1], or_), masks[1:], strict=True):
        if (taken & mask).any():
            raise ValueError("a step cannot have two prices")


def _unit_of(prices: list[Fraction], *, counted: bool = True) -> Fraction:
    if min(prices, default=0) < 0:
        raise ValueError("a price cannot be negative")
    unit = common_measure(prices)
    if counted and len(prices) > MOST_PRICES:
        raise ScenarioError(f"its steps have {len(prices)} different costs, and the limit is {MOST_PRICES}")
    if max(prices, default=0) > DEAREST * unit:
        raise ScenarioError(
            f"the cost {max(prices)} is more than {DEAREST:,} times {unit}, of which every cost is a multiple"
        )
    return unit
