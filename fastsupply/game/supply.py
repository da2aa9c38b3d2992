"""A result as users see it: the engine's, with the scenario that it is for, a table and explanations."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from fastsupply.board.masks import Hexes
from fastsupply.checks import int_if_whole
from fastsupply.engine.solving.reading import Rules
from fastsupply.engine.solving.supply import Result
from fastsupply.explain.facts import Explanation, Fact
from fastsupply.explain.phrases import Phrases
from fastsupply.lazy import cached
from fastsupply.values import Drawable

if TYPE_CHECKING:
    from fastsupply.explain.explainer import Explainer
    from fastsupply.game.scenario import Scenario


class Supply(Result[Rules], Drawable):
    """One side's supply in one position. Arrays by unit are in scenario order, and all are read-only."""

    phrases: ClassVar[Phrases] = Phrases()
    explanation: ClassVar[type[Explanation]] = Explanation

    @property
    def side(self) -> str:
        return self.solver.side

    @cached
    def scenario(self) -> Any:
        """The solver's scenario, with the weather and markers of this solve. Its units may stand elsewhere."""
        scenario: Scenario[Any] = self.solver.source.in_weather(self.conditions.variant.weather)
        return scenario.with_markers(self.conditions.masks) if self.conditions.masks else scenario

    def with_position(self, hexes: Any) -> Self:
        """The result for another position, under the same weather and markers."""
        return self.solver.solve(hexes, **self._changes())

    def _changes(self) -> dict[str, Any]:
        return {"markers": dict(self.conditions.masks), "weather": self.conditions.variant.weather or None}

    def reach_of(self, unit: str | int) -> Hexes:
        """Where the unit with this id or index would be supplied, as bool [rows, columns].

        The supply lines are taken as they are now. No hex is true for an enemy, or for a unit that needs no supply.
        """
        return self.hexes_in(self.conditions.variant.planner.read_by(self.solver.source.units.index(unit)))

    def explain(self, unit: str | int) -> Explanation:
        """Say how the unit with this id or index traces supply. If it cannot, say why, and what would mend that.

        >>> explanation = fs.example("spearhead").solve("axis").explain("3 Pz")
        >>> [(action.kind, action.units, action.hexes) for action in explanation.remedies[0]]
        [('move', ('3 Pz',), ('4015',))]
        """
        units = self.solver.source.units
        unit = units.index(unit)
        hex, supplied, via = self.stations.item(unit), self.supplied.item(unit), self.via[unit]
        fields: dict[str, Any]
        if not self.program.friendly[unit]:
            fields = {"facts": (Fact(f"it is {units.side[unit]}, and this is {self.side} supply", "exempt"),)}
        elif not supplied and (reason := self._exemption(unit)):
            fields = {"facts": (Fact(reason, "exempt"),)}
        elif hex < 0:
            fields = {"facts": (Fact("it is off the map", "off-map"),)}
        else:
            fields = self._explainer.path(unit, via) if supplied else self._explainer.failure(unit)
            facts = self._with_remarks(unit, list(fields["facts"]))
            fields["facts"] = tuple(facts) or (Fact("no way leads to it", "no-way"),)
        label = self.program.builder.grid.label(hex) if hex >= 0 else None
        fields |= self._particulars(unit) | {"place": self.program.builder.grid.place_names.get(hex)}
        return self.explanation(unit=units.id[unit], hex=label, supplied=supplied, via=via, **fields)

    @cached
    def _explainer(self) -> "Explainer":
        from fastsupply.explain.explainer import Explainer  # a plain solve need not wait for its kernels to be defined

        return Explainer(self, self.phrases)

    def _exemption(self, unit: int) -> str | None:
        """Why the question does not arise for a friendly unit, if it does not."""
        return None if self.solver.source.scenario.needs[unit] else "it needs no supply"

    def _with_remarks(self, unit: int, facts: list[Fact]) -> list[Fact]:
        """A game overrides this to add what only it knows, such as the price of a longer line."""
        return facts

    def _particulars(self, unit: int) -> dict[str, Any]:
        """The fields that the game's `explanation` adds."""
        return {}

    def to_columns(self) -> dict[str, list[Any]]:
        """The table of `fastsupply solve`, as `pandas.DataFrame` takes it: one row for each of this side's units."""
        scenario, own = self.scenario, np.flatnonzero(self.program.friendly).tolist()
        more = dict(scenario.game.unit_columns(scenario, self, own))
        grid = scenario.map.grid
        last = {name: more.pop(name) for name in scenario.game.after_slack if name in more}
        return {
            "id": [scenario.units.id[unit] for unit in own],
            "side": [self.side] * len(own),
            "hex": grid.label(self.position[own]).tolist(),
            "supplied": self.supplied[own].tolist(),
            "via": [self.via[unit] for unit in own],
            **more,
            "slack": [None if math.isnan(each) else int_if_whole(each) for each in self.slack[own].tolist()],
            **last,
            **({"place": [*map(grid.place_names.get, self.position[own].tolist())]} if grid.places else {}),
        }

    def __repr__(self) -> str:
        on_map = np.count_nonzero(self.program.friendly & self.solver.source.scenario.needs & (self.stations >= 0))
        return f"<Supply for {self.side}: {np.count_nonzero(self.supplied)} of {on_map} units>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(self.solver.solve, **self._changes()), (self.position,)
