"""One side's supply under custom rules."""

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import choose
from fastsupply.custom.explanation import Explanation
from fastsupply.custom.language.compiler import Program
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.relay_slack import RelayMargins
from fastsupply.custom.slack import Margins
from fastsupply.engine.program import Area
from fastsupply.game.supply import Supply as BaseSupply
from fastsupply.lazy import cached
from fastsupply.values import read_only

if TYPE_CHECKING:
    from fastsupply.custom.explainer import Explainer


class Supply(BaseSupply[Program]):
    """One side's supply under custom rules. Its layers are the legs, and its arrays by unit are in scenario order."""

    def cost(self, leg: str) -> NDArray[np.float64]:
        """The least that this leg costs to reach each hex, as [rows, columns].

        It is infinite where it does not reach.
        """
        compiled = self.program.compiler.legs[choose("leg", leg, self.layer_names)]
        if not compiled.settled.rule.has_ranges:
            return self.costs_of(compiled.spread).points()
        costs = (
            self.trace(compiled.spread.way, self.hexes_in(area), limit).points() for limit, area in compiled.starts
        )
        return read_only(reduce(np.minimum, costs, np.full(self.program.builder.grid.shape, np.inf)))

    @cached
    def via(self) -> tuple[str | None, ...]:
        """For each unit, the first leg named in `supplied` that supplies it.

        It is None if it is cut off or needs no leg.
        """
        compiler = self.program.compiler
        tests = compiler.rules.supplied.items()
        return self._first(
            (leg, area, units) for hexes, units in tests for leg, area in compiler.endings(hexes).items()
        )

    @cached
    def grade(self) -> tuple[str | None, ...]:
        """The first grade whose test each unit passes. It is None for enemy units and those off the map."""
        compiler = self.program.compiler
        grades = compiler.rules.grades.items()
        return self._first(
            (name, area, units) for name, tests in grades for area, units in compiler.tests(tests).items()
        )

    def _unspent(self) -> NDArray[np.float64]:
        margins = Margins(self)
        slack = margins.by_unit()
        RelayMargins(self, margins).correct(slack)
        return slack

    def explain(self, unit: str | int) -> Explanation:
        """Say how the unit with this id or index traces supply. If it cannot, say why, and what would mend that."""
        return self._explainer.explain(self.scenario.units.index(unit))

    @cached
    def _explainer(self) -> "Explainer":
        from fastsupply.custom.explainer import Explainer  # a plain solve need not wait for it

        return Explainer(self)

    def _first(self, given: Iterable[tuple[str, Area, Indices]]) -> tuple[str | None, ...]:
        """For each unit, the name of the first entry that lists the unit, and whose area the unit stands in."""
        labels, names = list(given), np.full(len(self.supplied), None, object)
        self.planes_of([area for _, area, _ in labels if area.mask is None])  # in one solve
        for name, area, units in reversed(labels):
            names[units[self.units_in(area)[units]]] = name
        return tuple(names)
