"""One side's supply under custom rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import choose
from fastsupply.custom.language.arithmetic import Scalar, in_words
from fastsupply.custom.language.expressions import Uses
from fastsupply.custom.language.program import Program
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.relay_slack import RelayMargins
from fastsupply.engine.program import Area
from fastsupply.engine.program.rolls import Roll
from fastsupply.engine.solving.slack import Amounts, Margins, least_costs
from fastsupply.explain.facts import Explanation as BaseExplanation
from fastsupply.explain.facts import Fact
from fastsupply.game.supply import Supply as BaseSupply
from fastsupply.lazy import cached
from fastsupply.wording import enumerated


@dataclass(frozen=True, kw_only=True)
class Explanation(BaseExplanation):
    grade: str | None = None
    own_members = ("grade",)

    def verdict(self) -> str:
        return super().verdict() + (f", with the grade {self.grade}" if self.grade else "")


def _property_in_words(name: str, value: Scalar) -> str:
    name = name.replace("-", "_")
    return f"it has no {name}" if value is None else f"its {name} is {in_words(value)}"


class Supply(BaseSupply[Program]):
    """One side's supply under custom rules. Its layers are the legs, and its arrays by unit are in scenario order."""

    explanation = Explanation

    def cost(self, leg: str) -> NDArray[np.float64]:
        """The least that this leg costs to reach each hex, as [rows, columns].

        It is infinite where it does not reach.
        """
        return least_costs(self, self.program.legs_of(choose("leg", leg, self.layer_names)))

    @cached
    def via(self) -> tuple[str | None, ...]:
        """For each unit, the first leg named in `supplied` that supplies it.

        It is None if it is cut off or needs no leg.
        """
        return self._first(self.program.ways_in)

    @cached
    def grade(self) -> tuple[str | None, ...]:
        """The first grade whose test each unit passes. It is None for enemy units and those off the map."""
        return self._first((name, *each) for name, areas in self.program.grades().items() for each in areas)

    def _correct_relays(self, measure: Margins, slack: Amounts) -> None:
        RelayMargins(self, measure).correct(slack)

    def _particulars(self, unit: int) -> dict[str, Any]:
        return {"grade": self.grade[unit]}

    def _with_remarks(self, unit: int, facts: list[Fact]) -> list[Fact]:
        if self.supplied[unit]:
            return facts
        rules = self.program.compiler.rules
        if not facts and self.conditions.variant.planner.read_by(unit).is_none:
            own = (rules.book.legs[name].serves for name in rules.book.supplied.legs)
            names = sorted({*rules.book.supplied.properties, *(serves[0].value for serves in own if serves)})
            why = enumerated([_property_in_words(name, rules.roster.value(unit, name)) for name in names])
            facts = [Fact("`supplied` is false wherever it stands" + (f": {why}" if why else ""), "never")]
        elif not facts:
            grid, hex = self.program.builder.grid, self.stations.item(unit)
            facts = [
                Fact(
                    f"`{rules.book.supplied.words}` does not hold at {grid.titled(hex)}",
                    "fails",
                    hexes=(grid.label(hex),),
                )
            ]
        facts += self._unserved(unit)
        if better := [weather for weather, supplied in self._supplied_by_weather.items() if supplied[unit]]:
            now = self.conditions.variant.weather
            facts.append(
                Fact(f"it would be in supply if the weather were {enumerated(better, 'or')}, and not {now}", "weather")
            )
        return facts

    def _unserved(self, unit: int) -> list[Fact]:
        """Say so if a unit is tied to no relay, on all the legs with `serves` that its test names."""
        rules, test = self.program.compiler.rules, self.program.test_of(unit)
        legs = [leg for name, leg in rules.legs.items() if name in test.legs and leg.ties]
        if any(leg.ties and leg.ties.follows[unit] >= 0 for leg in legs):
            return []
        ties = {leg.rule.name: leg.rule.serves[0].value for leg in legs if leg.rule.serves}
        return [
            Fact(
                f"no relay of {leg} serves it: {_property_in_words(name, rules.roster.value(unit, name))}",
                "unserved",
                name=leg,
            )
            for leg, name in ties.items()
        ]

    @cached
    def _supplied_by_weather(self) -> dict[str, NDArray[np.bool_]]:
        weathers = self.solver.source.weathers if self.program.compiler.rules.book.uses & Uses.WEATHER else ()
        markers = dict(self.conditions.masks)
        return {name: self.solver.solve(self.position, markers=markers, weather=name).supplied for name in weathers}

    def _first(self, given: Iterable[tuple[str, Area | Roll, Indices]]) -> tuple[str | None, ...]:
        """For each unit, the name of the first entry that lists the unit, and whose area the unit stands in."""
        labels, names = list(given), np.full(len(self.supplied), None, object)
        self.planes_of([area for _, area, _ in labels if isinstance(area, Area) and area.mask is None])  # in one solve
        for name, area, units in reversed(labels):
            names[units[self.units_in(area)[units]]] = name
        return tuple(names)
