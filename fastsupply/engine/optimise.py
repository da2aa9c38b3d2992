"""Exact choices among whole numbers, by scipy's mixed-integer solver."""

from collections.abc import Hashable, Iterable, Mapping
from math import inf

import numpy as np

Terms = Mapping[Hashable, int]  # a coefficient for each variable
# Goals are merged by weighting while the weights stay small enough for the solver's tolerances to be exact.
_LARGEST_WEIGHT = 20_000


class Programme:
    """Variables are whole numbers from 0, under any hashable name."""

    def __init__(self) -> None:
        self._most: dict[Hashable, int] = {}
        self._rows: list[tuple[Terms, float, float]] = []

    def variable(self, name: Hashable, most: int = 1) -> Hashable:
        self._most[name] = most
        return name

    def require(self, terms: Terms, *, least: float = -inf, most: float = inf) -> None:
        self._rows.append((terms, least, most))

    def maximise(self, goals: Iterable[Terms]) -> dict[Hashable, int]:
        """The best values for the first goal, with ties broken by the next, and so on."""
        values = dict.fromkeys(self._most, 0)
        for goal in self._merged([goal for goal in goals if goal]):
            values = self._solve(goal)
            self.require(goal, least=sum(values[name] * weight for name, weight in goal.items()) - 0.5)
        return values

    def _merged(self, goals: list[Terms]) -> list[Terms]:
        merged: list[Terms] = []
        for goal in goals:
            span = 1 + sum(abs(weight) * self._most[name] for name, weight in goal.items())
            if merged and span * max(map(abs, merged[-1].values())) <= _LARGEST_WEIGHT:
                earlier = merged.pop()
                goal = {name: span * earlier.get(name, 0) + goal.get(name, 0) for name in {**earlier, **goal}}
            merged.append(goal)
        return merged

    def _solve(self, goal: Terms) -> dict[Hashable, int]:
        # These take longer to import than most commands take to run.
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import coo_array

        column = {name: number for number, name in enumerate(self._most)}
        rows = [*self._rows, (goal, -inf, inf)]
        entries = [
            (weight, row, column[name]) for row, (terms, _, _) in enumerate(rows) for name, weight in terms.items()
        ]
        weights, *places = np.array(entries).T
        matrix = coo_array((weights.astype(float), np.array(places, np.int32)), shape=(len(rows), len(column)))
        result = milp(
            [-goal.get(name, 0) for name in column],
            integrality=np.ones(len(column)),
            bounds=Bounds(0, list(self._most.values())),
            constraints=LinearConstraint(matrix, [row[1] for row in rows], [row[2] for row in rows]),
            options={"mip_rel_gap": 0},
        )
        if not result.success:
            raise RuntimeError(f"the optimiser failed: {result.message}")
        return dict(zip(column, np.rint(result.x).astype(int).tolist(), strict=True))
