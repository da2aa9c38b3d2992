"""A colonial result: the supply line, the stages beyond it, and each arm's days of march from it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.checks import choose, whole_number
from fastsupply.colonial import hunger
from fastsupply.colonial.lines import Program
from fastsupply.colonial.records import MAX_STAGES, Force, rounded
from fastsupply.colonial.tables import ARMS, DETACHMENT, FLYING, USUAL_FORMATION, is_nothing
from fastsupply.colonial.transport import line_transport
from fastsupply.engine.solving.paths import Costs
from fastsupply.engine.solving.slack import Slack, left_of
from fastsupply.errors import ScenarioError
from fastsupply.game import supply
from fastsupply.game.explanation import joined
from fastsupply.game.route_explanation import RouteExplanation, enemies_in_the_way, hopeless
from fastsupply.lazy import cached
from fastsupply.wording import counted, days_of

_LACKS = {
    hunger.NO_TRANSPORT: "is no transport for its line",
    hunger.NO_POINTS: "are no points for it",
    hunger.LOW_ROLL: "are no points for it, if the allotment rolls low",
}


class Supply(supply.Supply[Program]):
    """One side's supply lines. Its arrays by hex are [rows, columns]."""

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
        at_base = self.units_in(self.program.bases).tolist()
        return tuple(
            None
            if not ok
            else "base"
            if home
            else DETACHMENT
            if force.formation == DETACHMENT
            else "carried"
            if force.stocked
            else "line"
            for ok, home, force in zip(self.supplied, at_base, self.scenario.forces, strict=True)
        )

    @cached
    def unfed(self) -> tuple[str | None, ...]:
        """Why each unit would go unfed on its line or at its base, in a week without orders.

        It is "no transport", "no points" or "no points on a low roll", and None for any other unit.
        """
        return tuple(map(hunger.unfed(self).get, self.scenario.units.id))

    def _unspent(self) -> Slack:
        """Slack is what is left of each unit's own stages.

        A flying column has no stages, and a unit that lives on its load needs none.
        """
        scenario, slack = self.scenario, np.full(len(self.supplied), np.inf)
        by_stages = defaultdict[int, list[int]](list)
        for unit in np.flatnonzero(self.supplied).tolist():
            force = scenario.forces[unit]
            if not (force.stocked or force.formation == DETACHMENT):
                by_stages[force.stages * force.has_line].append(unit)
        for stages, units in by_stages.items():
            slack[units] = left_of(scenario.stage_points * stages, self._trains, self.stations[units])
        return slack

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
        start = np.zeros(self.line.shape, bool)
        start.flat[hex] = True
        return self.trace(self.program.march(arm), start, points)

    def costs_to_hexes(self, arm: str, ends: Hexes) -> Costs:
        """The cost of marching from each hex to the nearest of these."""
        return self.trace(self.program.march_to(arm), ends)

    def _name(self, hex: int) -> str:
        return self.program.builder.grid.label(hex)

    def explain(self, unit: str | int) -> RouteExplanation:
        """Say how the unit is supplied, with its train's way from a base, or why it is not."""
        scenario = self.scenario
        unit = scenario.units.index(unit)
        force, hex, via = scenario.forces[unit], int(self.stations[unit]), self.via[unit]
        result = RouteExplanation(unit=force.id, hex=self._name(hex) if hex >= 0 else None, supplied=bool(via), via=via)
        if via is None:
            if cause := hopeless(self, unit):
                return replace(result, causes=(cause,))
            enemies = {scenario.units.id[enemy]: self.position[enemy] for enemy in enemies_in_the_way(self, unit)}
            cuts = [f"cut at {self._name(place)} by {name}; clear the hex" for name, place in enemies.items()]
            return replace(result, causes=(*self._causes(force, hex), *cuts), blockers=tuple(enemies))
        hungry = (f"but it goes unfed: there {_LACKS[lack]}",) if (lack := self.unfed[unit]) else ()
        if via == "line":
            length = counted(rounded(scenario.stage_points * force.stages), "point")
            note = f"on its line, {self.points.item(hex):g} of {length} from a base"
            legs = (("overland", tuple(map(self._name, self._trains.hexes_to(hex)))),)
            return replace(result, notes=(note, *hungry), legs=legs, path=joined(places for _, places in legs))
        if via == "base":
            return replace(result, notes=("it is at a base", *hungry), path=(self._name(hex),))
        notes = {DETACHMENT: "a detachment needs no supply"}
        return replace(
            result,
            notes=(notes.get(via) or f"it lives on the {counted(rounded(force.carried), 'point')} that it carries",),
        )

    def _causes(self, force: Force, hex: int) -> Iterator[str]:
        scenario = self.scenario
        if force.formation == FLYING:
            load = "less than a day's supply" if force.carried else "nothing"
            yield f"a flying column cannot be resupplied in the field, and it carries {load}"
        elif not (stages := self.stages.item(hex)):
            yield "no train can reach it"
        else:
            extra = rounded(line_transport(scenario, force, stages) - line_transport(scenario, force, force.stages))
            reach = f"its line reaches {rounded(scenario.stage_points * force.stages)}"
            distance = counted(f"{self.points.item(hex):g}", "point")
            yield f"it is {distance} from a base, and {reach}; {stages} stages need {extra} more transport"
            if force.row["movement"]:
                days = self.days(force.arm, formation=force.formation, stages=force.stages).item(hex)
                yield (
                    f"it is {days_of(rounded(Fraction(days)), 'march')} from its line"
                    if math.isfinite(days)
                    else "it has no way back to its line"
                )
