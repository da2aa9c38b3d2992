"""A colonial result: the supply line, the stages beyond it, and each arm's days of march from it."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.masks import Hexes
from fastsupply.checks import choose, whole_number
from fastsupply.colonial import hunger
from fastsupply.colonial.lines import Program
from fastsupply.colonial.records import MAX_STAGES, Force, rounded
from fastsupply.colonial.tables import ARMS, DETACHMENT, FLYING, USUAL_FORMATION, is_nothing
from fastsupply.colonial.transport import line_transport
from fastsupply.engine.solving.paths import Costs
from fastsupply.errors import ScenarioError
from fastsupply.explain.facts import Fact, RouteExplanation
from fastsupply.explain.phrases import Phrases
from fastsupply.game import supply
from fastsupply.lazy import cached
from fastsupply.wording import counted, days_of

_LACKS = {
    hunger.NO_TRANSPORT: "is no transport for its line",
    hunger.NO_POINTS: "are no points for it",
    hunger.LOW_ROLL: "are no points for it, if the allotment rolls low",
}
_PHRASES = Phrases(
    words={
        "enemy": "its line is cut at {places} by {units}",
        "too-far": "it is {cost} points from a base, and its line reaches {limit}",
        "dead-end": "no train can get nearer than {places}",
        "no-start": "no base is open",
        "at-source": "the base is at {places}",
    }
)


def _way_of(force: Force, at_base: bool) -> str:
    in_the_field = DETACHMENT if force.formation == DETACHMENT else "carried" if force.stocked else "line"
    return "base" if at_base else in_the_field


class Supply(supply.Supply[Program]):
    """One side's supply lines. Its arrays by hex are [rows, columns]."""

    phrases, explanation = _PHRASES, RouteExplanation

    @property
    def _trains(self) -> Costs:
        return self.costs_of(self.program.trains)

    @property
    def line(self) -> Hexes:
        """The hexes that are within one stage of a base."""
        return self.layer("line")

    @cached
    def points(self) -> NDArray[np.float64]:
        """A train's movement points from the nearest base to each hex. It is infinite where no train can go."""
        return self._trains.points()

    @cached
    def stages(self) -> NDArray[np.int64]:
        """The number of stages needed to reach each hex. It is 1 on the `line`, and 0 where no train can go."""
        stage = self.scenario.stage_points / self._trains.unit
        return self._trains.converted(lambda cost: np.maximum(-(cost * stage.denominator // -stage.numerator), 1), 0)

    @cached
    def via(self) -> tuple[str | None, ...]:
        """How each unit is supplied: "base", "line", "carried", "detachment", or None."""
        ways = map(_way_of, self.scenario.forces, self.units_in(self.program.bases).tolist())
        return tuple(way if supplied else None for way, supplied in zip(ways, self.supplied, strict=True))

    @cached
    def unfed(self) -> tuple[str | None, ...]:
        """Why each unit would go unfed on its line or at its base, in a week without orders.

        It is "no transport", "no points" or "no points on a low roll", and None for any other unit.
        """
        return tuple(map(hunger.unfed(self).get, self.scenario.units.id))

    def days(self, arm: str, *, formation: str | None = None, stages: int = 1) -> NDArray[np.float64]:
        """The days that an arm takes to march to each hex from a line of so many stages. It is 0 on that line.

        The default formation is heavy-march for infantry, and march for the other arms.
        """
        scenario, arm = self.scenario, choose("arm", arm, ARMS)
        rows = scenario.full_tables["formations"][arm]
        formation = choose(f"{arm} formation", USUAL_FORMATION[arm] if is_nothing(formation) else formation, rows)
        if not rows[formation]["movement"]:
            raise ScenarioError(f"{arm} does not march in {formation} formation")
        return self.costs_from_line(arm, whole_number("stages", stages, 1, MAX_STAGES)).points(
            rows[formation]["movement"]
        )

    def costs_from_line(self, arm: str, stages: int) -> Costs:
        line = self.line if stages == 1 else self._trains.within(self.scenario.stage_points * stages)
        return self.trace(self.program.march(arm), line)

    def costs_from_hex(self, arm: str, hex: int, points: Fraction | None = None) -> Costs:
        return self.trace(self.program.march(arm), hex_mask(self.layout.grid, np.array([hex])), points)

    def costs_to_hexes(self, arm: str, ends: Hexes) -> Costs:
        """The cost of marching from each hex to the nearest of these."""
        return self.trace(self.program.march_to(arm), ends)

    def _with_remarks(self, unit: int, facts: list[Fact]) -> list[Fact]:
        force, hex, via = self.scenario.forces[unit], self.stations.item(unit), self.via[unit]
        if via is None:
            return [*facts, *(Fact(words, "remark") for words in self._ways_back(force, hex))]
        length = counted(rounded(self.scenario.stage_points * force.stages), "point")
        notes = {
            "line": f"on its line, {self.points.item(hex):g} of {length} from a base",
            "base": "it is at a base",
            DETACHMENT: "a detachment needs no supply",
            "carried": f"it lives on the {counted(rounded(force.carried), 'point')} that it carries",
        }
        hungry = [Fact(f"but it goes unfed: there {_LACKS[lack]}")] if (lack := self.unfed[unit]) else []
        return [Fact(notes[via]), *hungry, *(fact for fact in facts if fact.kind != "no-leg")]

    def _ways_back(self, force: Force, hex: int) -> Iterator[str]:
        """What it would take to lengthen the line of a unit that is beyond it, or to march back."""
        if force.formation == FLYING:
            load = "less than a day's supply" if force.carried else "nothing"
            yield f"a flying column cannot be resupplied in the field, and it carries {load}"
        elif stages := self.stages.item(hex):
            extra = rounded(line_transport(force, stages) - line_transport(force, force.stages))
            yield f"{stages} stages need {extra} more transport"
            if force.row["movement"]:
                days = self.days(force.arm, formation=force.formation, stages=force.stages).item(hex)
                way = (
                    f"is {days_of(rounded(Fraction(days)), 'march')} from" if days < math.inf else "has no way back to"
                )
                yield f"it {way} its line"
