"""The words in which a game writes its program."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.masks import Hexes, Sides
from fastsupply.board.step_costs import common_measure
from fastsupply.engine.program.areas import AnyOf, Area, Circle, Described, Holding, Marked, Sources, Unknown
from fastsupply.engine.program.legs import About, Hubs, Leg, Links, Points, Reached, Way
from fastsupply.engine.program.steps import Geometry, Steps
from fastsupply.errors import ScenarioError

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

    def any(self, area: Area) -> Area:
        """Every hex if the area has one, and otherwise none."""
        if area.mask is not None:
            return self.nowhere if area.is_none else self.everywhere
        return AnyOf(self.present, area)

    def near(self, area: Area, distance: int = 1, *, across: Steps | None = None) -> Area:
        """An area, and all within so many steps out from it."""
        across, about = across or self.every_step, About("near", origin=area.name, is_hop=True)
        is_fixed = area.mask is not None and across.is_fixed
        if distance > (_MOST_FOLDED_STEPS if is_fixed else _MOST_EXPLAINED_STEPS if self.explaining else 1):
            return self.spread(area, self.way(across), distance, about).area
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
    ) -> Way:
        """Supply takes `steps` through `open` hexes, and never leaves one of `stops`.

        `costs` gives each step at most one price, and any that it leaves out is barred. Without it, each costs 1.
        """
        steps, open = steps or self.every_step, open or self.everywhere
        allowed, enter, leave = Steps(self, steps.mask, others=steps.others), open & steps.into, steps.out_of
        if hubs and (hubs.open.is_none or not len(hubs.ports)):
            hubs = None
        if links or hubs:  # they are bound by the hexes that may be entered and left, but not by what binds steps
            allowed, enter, leave = steps, open, self.everywhere
        if stops is not None and (stops.mask is None or links or hubs):
            leave &= ~stops
        elif stops is not None and not stops.is_none:
            allowed &= self.out_of(~stops)
        by_price = defaultdict[Fraction, list[Steps]](list)
        for price, priced in [(1, self.every_step)] if costs is None else costs:
            if (priced := priced & allowed).mask.any():
                by_price[Fraction(price)].append(priced)
        unit = _unit_of(list(by_price))
        prices = tuple((int(price / unit), reduce(or_, by_price[price])) for price in sorted(by_price))
        _refuse_overlap([steps.mask for _, steps in prices if steps.is_fixed])
        return Way(self, prices, unit, open, enter, leave, links, hubs)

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


def _unit_of(prices: list[Fraction]) -> Fraction:
    if min(prices, default=0) < 0:
        raise ValueError("a price cannot be negative")
    unit = common_measure(prices)
    if len(prices) > MOST_PRICES:
        raise ScenarioError(f"its steps have {len(prices)} different costs, and the limit is {MOST_PRICES}")
    if max(prices, default=0) > DEAREST * unit:
        raise ScenarioError(
            f"the cost {max(prices)} is more than {DEAREST:,} times {unit}, of which every cost is a multiple"
        )
    return unit
