"""Slack, shortfall and costs for many hexes at once, from the costs of the whole map."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Area
from fastsupply.engine.program.margins import Beside, ByUnit, Elsewhere, Inside, Joined, Places, Test, Unless, Within
from fastsupply.engine.solving.paths import Costs, open_pairs
from fastsupply.engine.solving.reading import Reading
from fastsupply.values import read_only

Amounts = NDArray[np.float64]


def terms_of(test: Test) -> list[Test]:
    """The simple tests that `Joined` and `Unless` put together."""
    seen, stack = {test: None}, [test]
    while stack:
        each = stack.pop()
        parts = each.parts if isinstance(each, Joined) else [each.part] if isinstance(each, Unless) else []
        stack += [part for part in parts if part not in seen]
        seen |= dict.fromkeys(parts)
    return [each for each in seen if not isinstance(each, Joined | Unless)]


def first_change(test: Test, of_term: Callable[[Test], Amounts], count: int, *, cheaper: bool = False) -> Amounts:
    """How much dearer the legs can become before a test fails or, if `cheaper`, how much cheaper before it holds.

    `of_term` gives the same for each simple test, in each of `count` places.
    """
    terms, amount = {term: of_term(term) for term in terms_of(test)}, np.full(count, 0.0 if cheaper else -np.inf)

    @cache
    def until(part: Test, truth: bool) -> Amounts:
        """An amount up to which the part surely keeps this truth. It is above `amount` if it has it just past that."""
        if isinstance(part, Unless):
            return until(part.part, not truth)
        if isinstance(part, Joined):
            join: Any = np.minimum if part.needs_all == truth else np.maximum
            return reduce(join, [until(each, truth) for each in part.parts])
        return terms[part] if truth != cheaper else np.where(terms[part] > amount, -np.inf, np.inf)

    # One part may take over where another ends, as in `cost(draw) <= 2 or 2 < cost(draw) <= 4`.
    while ((further := until(test, not cheaper)) > amount).any():
        amount = np.maximum(amount, further)
        until.cache_clear()
    return amount


def _left_of(limit: Fraction, costs: Costs, places: Places) -> Amounts:
    """The limit less each cost, as the float nearest to the exact fraction; or minus infinity where nothing reaches."""
    spent, which = np.unique(costs.by_hex.take(places), return_inverse=True)
    return np.array([float(limit - each * costs.unit) if each >= 0 else -np.inf for each in spent.tolist()])[which]


def costs_of_one_start(reading: Reading[Any], leg: Within) -> Costs:
    """The costs of a leg that has one start."""
    ((limit, area),), way = leg.starts, leg.way
    most = None if limit is None else way.units(limit)
    if leg.earlier is None:
        return reading.costs_from(((0, area),), way, most)
    before = costs_of_one_start(reading, leg.earlier)
    hexes = np.flatnonzero(reading.hexes_in(area) & (before.by_hex >= 0))
    spent = before.by_hex.take(hexes).astype(np.int64) * int(before.unit / way.unit)
    return Costs(reading.tracer(way), [], most, np.stack([spent, hexes], axis=1)[spent.argsort()])


def least_costs(reading: Reading[Any], legs: Sequence[Within]) -> Amounts:
    """As [rows, columns], the least that any of these spends to reach each hex, or infinity."""
    reading.planes_of([area for leg in legs for _, area in leg.starts if area.mask is None])
    costs = [costs_of_one_start(reading, replace(leg, starts=[start])) for leg in legs for start in leg.starts]
    nowhere = np.full(reading.program.builder.grid.shape, np.inf)
    return (
        costs[0].points()
        if len(costs) == 1
        else read_only(reduce(np.minimum, (each.points() for each in costs), nowhere))
    )


class Margins:
    """Gives slack, which is minus infinity where a test fails. If it is `short`, it gives shortfall instead."""

    def __init__(self, reading: Reading[Any], *, short: bool = False) -> None:
        self.reading, self.short, self._grid = reading, short, reading.program.builder.grid
        self._best, self._worst = (0.0, np.inf) if short else (np.inf, -np.inf)
        self._better = np.minimum if short else np.maximum
        self._widened: dict[Test, Amounts] = {}

    def fetch(self, tests: Sequence[Test]) -> None:
        """Work out in a single solve the areas that these tests read."""
        areas = list[Area]()
        for term in (term for test in tests for term in terms_of(test)):
            areas += [term.area] if isinstance(term, Inside) else []
            areas += [term.way.enter, *(area for _, area in term.starts)] if isinstance(term, Within) else []
        self.reading.planes_of([area for area in areas if area.mask is None])

    def of_test(self, test: Test, places: Places, units: Places | None = None) -> Amounts:
        """`units` says who is in each place, which only a test `ByUnit` needs."""
        return first_change(test, lambda term: self.of_term(term, places, units), len(places), cheaper=self.short)

    def of_term(self, term: Test, places: Places, units: Places | None = None) -> Amounts:
        if isinstance(term, ByUnit):
            assert units is not None
            return term.measure(self, units, places)
        if isinstance(term, Inside):
            return np.where(self.reading.hexes_in(term.area).take(places), self._best, self._worst)
        if isinstance(term, Within):
            return self._of_leg(term, places)
        if isinstance(term, Elsewhere) and term.hexes_for:
            groups = [term.hexes_for(place) for place in places.tolist()]
            return np.array([self._best_of(self.of_test(term.part, hexes)) for hexes in groups])
        assert isinstance(term, Beside | Elsewhere)
        if term not in self._widened:
            self._widened[term] = self._widen(term)
        return self._widened[term][places]

    def _best_of(self, amounts: Amounts) -> float:
        return self._better.reduce(amounts, initial=self._worst)

    def _searches(self, leg: Within) -> Iterator[tuple[Fraction, Costs]]:
        """One search serves all the starts whose limits differ by whole steps of the leg's costs."""
        by_remainder, way = defaultdict[Fraction, list[tuple[Fraction, Area]]](list), leg.way
        for given, area in sorted(leg.starts, key=lambda start: -(start[0] or 0)):
            limit = leg.most_spent(given or 0) if self.short else Fraction(given or 0)
            by_remainder[limit % way.unit].append((limit, area))
        for group in by_remainder.values():
            most = group[0][0]
            starts = tuple((way.units(most - limit), area) for limit, area in group)
            yield most, self.reading.costs_from(starts, way, None if self.short else way.units(most))

    def _of_leg(self, leg: Within, places: Places) -> Amounts:
        left = np.full(len(places), -np.inf)
        for limit, costs in self._searches(leg):
            left = np.maximum(left, _left_of(limit, costs, places))
        if self.short:
            return np.where(left < 0, -left, 0.0)
        return np.where(left > 0, left, -np.inf) if leg.strict else left

    def _widen(self, term: Beside | Elsewhere) -> Amounts:
        """For each hex, the best among the hexes that make the term true there."""
        hexes = np.arange(self._grid.size)
        best = np.where(self.reading.program.land.ravel(), self.of_test(term.part, hexes), self._worst)
        if isinstance(term, Elsewhere):
            return np.full_like(best, self._best_of(best))
        origins, (left, entered) = self._origins_of(term), self._arcs_of(term)
        if not term.itself:
            return reduce(self._better, (np.where(origin == hexes, self._worst, best[origin]) for origin in origins))
        for _ in range(term.distance):
            before, best = best, reduce(self._better, (best[origin] for origin in origins), best)
            self._better.at(best, entered, before[left])
            if np.array_equal(before, best):
                break
        return best

    def best_near(self, near: Beside, places: Places, measure: Callable[[Places, Places], Amounts]) -> Amounts:
        """For each place, the best that `measure` gives in the hexes from which `near` gets to it.

        `measure` takes the numbers of some places, and a hex for each.
        """
        origins, (left, entered), size = self._origins_of(near), self._arcs_of(near), self._grid.size
        pairs = np.arange(len(places)) * size + places
        for _ in range(near.distance):
            hexes = pairs % size
            firsts, counts = (
                entered.searchsorted(hexes),
                entered.searchsorted(hexes, "right") - entered.searchsorted(hexes),
            )
            arcs = np.repeat(firsts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
            found = [
                pairs,
                np.repeat(pairs - hexes, counts) + left[arcs],
                *(pairs - hexes + each[hexes] for each in origins),
            ]
            before, pairs = pairs, np.unique(np.concatenate(found))
            if len(pairs) == len(before):
                break
        askers, hexes = np.divmod(pairs[self.reading.program.land.take(pairs % size)], size)
        best = np.full(len(places), self._worst)
        self._better.at(best, askers, measure(askers, hexes))
        return best

    def _arcs_of(self, near: Beside) -> Places:
        """The first and the second hexes of the arcs that it may take, in order of the second."""
        pairs = np.concatenate(
            [np.empty((0, 2), np.int64), *(open_pairs(each, self.reading.hexes_in) for each in near.arcs)]
        )
        return pairs[pairs[:, 1].argsort()].T

    def _origins_of(self, near: Beside) -> list[Places]:
        """For each side and hex, the neighbour from which it may step in, or else the hex itself."""
        reading, hexes, sides = self.reading, np.arange(self._grid.size), near.steps.by_side
        neighbours = self._grid.neighbours(hexes)
        reading.planes_of([area for area in sides if area.mask is None])
        return [np.where(reading.hexes_in(area).ravel(), neighbours[:, side], hexes) for side, area in enumerate(sides)]
