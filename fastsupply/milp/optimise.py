"""The best choices among whole numbers that scipy's mixed-integer solver finds in a given time."""

from collections.abc import Hashable, Iterable, Mapping
from math import inf
from typing import Any

import numpy as np

from fastsupply.checks import seconds
from fastsupply.milp.highs import Highs, Problem

Terms = Mapping[Hashable, int]  # a coefficient for each variable
Values = dict[Hashable, int]
_Row = tuple[Terms, float, float]

DEFAULT_TIME_LIMIT = 10.0
MAX_TIME_LIMIT = 86_400
# Goals are merged by weighting while the weights stay small enough for the solver's tolerances to be exact.
_LARGEST_WEIGHT = 20_000


def checked_time_limit(given: Any) -> float:
    return DEFAULT_TIME_LIMIT if given is None else seconds("time_limit", given, MAX_TIME_LIMIT)


class IntegerModel:
    """An integer linear model. Its variables are whole numbers from 0, and each may have any hashable name.

    `time_limit` is the seconds allowed for one call of `maximise`. Afterwards, `proven` says that no answer is better.
    """

    def __init__(self, *, time_limit: float | None = DEFAULT_TIME_LIMIT) -> None:
        self._time_limit = checked_time_limit(time_limit)
        self._most: dict[Hashable, int] = {}
        self._rows: list[_Row] = []
        self.proven = False

    def variable(self, name: Hashable, most: int = 1) -> Hashable:
        self._most[name] = most
        return name

    def require(self, terms: Terms, *, least: float = -inf, most: float = inf) -> None:
        self._rows.append((terms, least, most))

    def maximise(self, goals: Iterable[Terms], *, fallback: Mapping[Any, int] | None = None) -> Values:
        """The best values found for the first goal, with ties broken by the next, and so on.

        They meet every requirement exactly, and are no worse than `fallback`, which must meet them too.
        A variable that it leaves out is 0.
        """
        goals = self._merged([goal for goal in goals if goal])
        best = {name: int((fallback or {}).get(name, 0)) for name in self._most}
        rows, self.proven = list(self._rows), True
        if not self._meets(rows, best):
            raise ValueError("the fallback does not meet the requirements")
        with Highs(self._time_limit) as solver:
            for number, goal in enumerate(goals):
                settled = _total(goal, best) == sum(max(weight, 0) * self._most[name] for name, weight in goal.items())
                for result in solver.answers(self._problem(goal, rows)) if not settled and solver.has_time() else ():
                    found = dict(zip(self._most, np.rint(result.x).astype(int).tolist(), strict=True))
                    if self._meets(rows, found):
                        settled = bool(result.success) and _total(goal, found) >= _total(goal, best)
                        best = max(found, best, key=lambda values: [_total(each, values) for each in goals[number:]])
                self.proven &= settled
                rows.append((goal, _total(goal, best) - 0.5, inf))
        return best

    def _meets(self, rows: list[_Row], values: Values) -> bool:
        in_bounds = all(0 <= values[name] <= most for name, most in self._most.items())
        return in_bounds and all(least <= _total(terms, values) <= most for terms, least, most in rows)

    def _merged(self, goals: list[Terms]) -> list[Terms]:
        merged: list[Terms] = []
        for goal in goals:
            span = 1 + sum(abs(weight) * self._most[name] for name, weight in goal.items())
            if merged and span * max(map(abs, merged[-1].values())) <= _LARGEST_WEIGHT:
                earlier = merged.pop()
                goal = {name: span * earlier.get(name, 0) + goal.get(name, 0) for name in {**earlier, **goal}}
            merged.append(goal)
        return merged

    def _problem(self, goal: Terms, rows: list[_Row]) -> Problem:
        from scipy.optimize import Bounds, LinearConstraint
        from scipy.sparse import coo_array

        column = {name: number for number, name in enumerate(self._most)}
        rows = [*rows, (goal, -inf, inf)]
        entries = [
            (weight, row, column[name]) for row, (terms, _, _) in enumerate(rows) for name, weight in terms.items()
        ]
        weights, *places = np.array(entries).T
        matrix = coo_array((weights.astype(float), np.array(places, np.int32)), shape=(len(rows), len(column)))
        return {
            "c": [-goal.get(name, 0) for name in column],
            "integrality": np.ones(len(column)),
            "bounds": Bounds(0, list(self._most.values())),
            "constraints": LinearConstraint(matrix, [row[1] for row in rows], [row[2] for row in rows]),
        }


def _total(terms: Terms, values: Values) -> int:
    return sum(int(weight) * values[name] for name, weight in terms.items())
