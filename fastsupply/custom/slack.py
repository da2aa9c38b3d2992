"""Slack under custom rules: how much dearer every leg could be before a unit first fails `supplied`."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.compiler import Program
from fastsupply.custom.language.expressions import Expression, Op, reachable
from fastsupply.engine.solving.slack import Slack, left_of
from fastsupply.game.supply import Supply

Places = NDArray[np.int64]  # flat indices
_LOGIC = (Op.NOT, Op.AND, Op.OR, Op.IF, Op.DEFINED)


def _is_term(test: Expression) -> bool:
    return not test.legs or test.op not in _LOGIC


def _terms_of(test: Expression) -> list[Expression]:
    """The simple tests that the logical operators of `test` join together."""
    return list(filter(_is_term, reachable([test], lambda each: () if _is_term(each) else each.parts)))


def _holds_until(test: Expression, terms: dict[Expression, Slack], extra: Slack) -> Slack:
    """Say how much dearer the legs can surely become before the test fails.

    The answer is above `extra` if the test still holds when every leg costs just over `extra` more.
    """

    @cache
    def until(part: Expression, truth: bool) -> Slack:
        if part in terms:
            return terms[part] if truth else np.where(terms[part] > extra, -np.inf, np.inf)
        if part.op is Op.NOT:
            return until(part.parts[0], not truth)
        if part.op is Op.IF:
            condition, first, second = part.parts
            by_first = np.minimum(until(condition, True), until(first, truth))
            return np.maximum(by_first, np.minimum(until(condition, False), until(second, truth)))
        join: Callable[[Slack, Slack], Slack] = np.maximum if (part.op is Op.OR) == truth else np.minimum
        return reduce(join, [until(each, truth) for each in part.parts])

    return until(test, True)


def slack_of_test(test: Expression, of_term: Callable[[Expression], Slack], count: int) -> Slack:
    """The slack of a test in `count` places, from that of each of its simple tests."""
    terms = {term: of_term(term) for term in _terms_of(test)}
    extra = np.full(count, -np.inf)
    # One part may take over where another ends, as in `cost(draw) <= 2 or 2 < cost(draw) <= 4`.
    while ((further := _holds_until(test, terms, extra)) > extra).any():
        extra = np.maximum(extra, further)
    return extra


class Margins:
    """Works out slack. Each array has the slack of a test in some places, and minus infinity where the test fails."""

    def __init__(self, supply: Supply[Program]) -> None:
        self._supply, self._compiler, self._grid = supply, supply.program.compiler, supply.program.builder.grid
        self._widened: dict[Expression, Slack] = {}
        self._relayed: dict[str, Slack] = {}

    def by_unit(self) -> Slack:
        supply, tests = self._supply, self._compiler.rules.supplied
        self._fetch([term for test in tests for term in _terms_of(test)])
        slack = np.full(len(supply.supplied), -np.inf)
        for test, units in tests.items():
            if len(units := units[supply.supplied[units]]):
                slack[units] = self._of_test(test, supply.stations[units])
        return slack

    def _fetch(self, terms: list[Expression]) -> None:
        """Work out all the terms that name no leg in a single solve."""
        areas = (self._compiler.hexes(term) for term in terms if not term.legs)
        self._supply.planes_of([area for area in areas if area.mask is None])

    def _of_test(self, test: Expression, places: Places) -> Slack:
        return slack_of_test(test, lambda term: self.of_term(term, places), len(places))

    def of_term(self, term: Expression, places: Places) -> Slack:
        if not term.legs:
            return self._unlimited(self._supply.hexes_in(self._compiler.hexes(term)), places)
        if term.op is Op.LEG:
            return self._of_leg(term.value, places)
        if term.op is Op.WITHIN:
            return self._of_bound(*term.value, places=places)
        if term not in self._widened:
            self._widened[term] = self._widen(term)
        return self._widened[term][places]

    def _unlimited(self, hexes: NDArray[np.bool_], places: Places) -> Slack:
        return np.where(hexes.take(places), np.inf, -np.inf)

    def _of_leg(self, name: str, places: Places) -> Slack:
        supply, leg = self._supply, self._compiler.legs[name]
        if leg.settled.rule.has_ranges:
            if name not in self._relayed:
                self._relayed[name] = self._of_relays(name)
            return self._relayed[name][places]
        if leg.settled.limit is None:
            return self._unlimited(supply.layer(name), places)
        return left_of(leg.settled.limit, supply.costs_of(leg.spread), places)

    def _of_relays(self, name: str) -> Slack:
        """The slack of a leg with relays, in each hex. The nearest relay need not be the one with the most to spare."""
        supply, leg, best = self._supply, self._compiler.legs[name], np.full(self._grid.size, -np.inf)
        supply.planes_of([area for _, area in leg.starts if area.mask is None])
        for limit, area in leg.starts:
            costs = supply.trace(leg.spread.way, supply.hexes_in(area), limit)
            reached = np.flatnonzero(costs.within())
            best[reached] = np.maximum(best[reached], left_of(limit, costs, reached))
        return best

    def _of_bound(self, name: str, points: Fraction, less: bool, *, places: Places) -> Slack:
        leg = self._compiler.legs[name]
        if leg.settled.limit is not None and leg.settled.limit < points:
            return self._of_leg(name, places)
        left = left_of(points, self._supply.costs_of(leg.spread), places)
        return np.where(left > 0 if less else left >= 0, left, -np.inf)

    def _widen(self, term: Expression) -> Slack:
        """The slack of a `near` or an `any` in each hex, which is the best among the hexes that make it true there."""
        supply, hexes = self._supply, np.arange(self._grid.size)
        best = np.where(supply.program.land.ravel(), self._of_test(term.parts[0], hexes), -np.inf)
        if term.op is Op.ANY:
            return np.full_like(best, best.max())
        origins = self.origins_of(term)
        for _ in range(int(term.parts[1].value)):
            before, best = best, reduce(np.maximum, (best[origin] for origin in origins), best)
            if np.array_equal(before, best):
                break
        return best

    def origins_of(self, near: Expression) -> list[Places]:
        """For each side and hex, the neighbour from which a `near` may step in, or else the hex itself."""
        supply, hexes = self._supply, np.arange(self._grid.size)
        sides, neighbours = self._compiler.steps(near.parts[2]).by_side, self._grid.neighbours(hexes)
        supply.planes_of([area for area in sides if area.mask is None])
        return [np.where(supply.hexes_in(area).ravel(), neighbours[:, side], hexes) for side, area in enumerate(sides)]
