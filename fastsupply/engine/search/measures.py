"""The members of a search that say what its position is worth."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import by_key, choose, whole_number
from fastsupply.engine.search.pushes import Pushes, name_of
from fastsupply.engine.solving.slack import least_costs
from fastsupply.errors import ScenarioError
from fastsupply.kernels.search import gauges, records
from fastsupply.kernels.search.asking import PREPARE

MAX_WORTH = 10**6
_AS_WORD, _AS_FLOAT = struct.Struct("q"), struct.Struct("d")


class Measures(Pushes):
    def _ask(self, question: int, which: int, hex: int = 0, side: int = gauges.EVERY_SIDE) -> int:
        if not self._line.ask:
            self._play.add_gauges()
        return gauges.ask.compiled(self._line, question, which, hex, side)

    def _points(self, question: int, which: int, hex: int = 0, side: int = gauges.EVERY_SIDE) -> float:
        if (bits := self._ask(question, which, hex, side)) == gauges.TOO_HARD:
            return self._from_whole_map(question, which, hex, side)
        return _AS_FLOAT.unpack(_AS_WORD.pack(bits))[0]

    def _from_whole_map(self, question: int, which: int, hex: int, side: int) -> float:
        supply = self.supply(max(side, 0) if question == gauges.COST else self._line.side_of.item(which))
        if question != gauges.COST:
            return (supply.slack if question == gauges.SLACK else supply.shortfall).item(which)
        if not (legs := supply.program.legs_of(supply.layer_names[which])):
            raise ScenarioError(f"these rules do not say what the layer {supply.layer_names[which]!r} costs")
        return least_costs(supply, legs).item(hex)

    def answer_compiled_code(self, question: int, which: int, hex: int, side: int) -> int:
        if question == PREPARE:
            self._play.add_gauges()
            return 0
        return _AS_WORD.unpack(_AS_FLOAT.pack(self._from_whole_map(question, which, hex, side)))[0]

    @property
    def _grades(self) -> tuple[str, ...]:
        variant = self._play.variant
        return variant.kept("grades", lambda: tuple(variant.program.grades()))

    def grade_number(self, grade: str | int) -> int:
        """The number that compiled code uses for a grade, which is its place among the rules' grades."""
        if not (grades := self._grades):
            raise ScenarioError("these rules have no grades")
        return grades.index(choose("grade", name_of(grade, grades), grades))

    def layer_number(self, layer: str | int) -> int:
        """The number that compiled code uses for a layer or a leg."""
        layers = tuple(self._play.variant.program.layers)
        return layers.index(choose("layer", name_of(layer, layers), layers))

    def grade_of(self, unit: int | str) -> str | None:
        """A unit's grade, or None if it has none. In compiled code it is the grade's number, or -1."""
        number = self._ask(gauges.GRADE, self._unit(unit))
        return None if number < 0 else self._grades[number]

    def slack_of(self, unit: int | str) -> float:
        """One unit's `slack`, as a result would give it.

        >>> fs.example("spearhead").search().slack_of("4 Pz")
        0.0
        """
        return self._points(gauges.SLACK, self._unit(unit))

    def shortfall_of(self, unit: int | str) -> float:
        """One unit's `shortfall`, as a result would give it."""
        return self._points(gauges.SHORTFALL, self._unit(unit))

    def cost_at(self, leg: str | int, hex: int | str, side: str | int | None = None) -> float:
        """The least that a leg costs to reach a hex. It is infinite if the leg does not reach it."""
        return self._points(gauges.COST, self.layer_number(leg), self._hex(hex, 0), self._one_of_sides(side))

    def count_in(self, grade: str | int, side: str | int | None = None) -> int:
        """The total weight of the units that have a grade, on one side or on all that the search follows."""
        place = gauges.EVERY_SIDE if side is None else self._side(side)
        return self._ask(gauges.COUNT_IN, self.grade_number(grade), 0, place)

    def layer_size(self, layer: str | int, side: str | int | None = None) -> int:
        """The number of hexes in a layer."""
        return self._ask(gauges.LAYER_SIZE, self.layer_number(layer), 0, self._one_of_sides(side))

    def units_in(self, hex: int | str) -> NDArray[np.int64]:
        """The indices of the units of any side that stand in a hex, in rising order."""
        return self._line.listed[: records.units_in.compiled(self._line, self._hex(hex, 0))].copy()

    def _worths(self, grades: Any) -> NDArray[np.int64]:
        given: Mapping[int, int] = by_key(
            "grades", grades, self.grade_number, lambda worth: whole_number("it", worth, -MAX_WORTH, MAX_WORTH)
        )
        worths = np.array([given.get(number, 0) for number in range(len(self._grades))], np.int64)
        if int(abs(worths).max(initial=0)) * int(abs(self._play.weights).sum()) >= 2**63:
            raise ScenarioError("grades: with these weights, a score could pass 2**63")
        return worths

    def supply(self, side: str | int | None = None) -> Any:
        """One side's supply as it now stands, as a `Supply`. Later pushes do not change it.

        >>> search = fs.example("spearhead").solver("axis").search()
        >>> search.push("21 Tank", "3412")
        >>> search.supply()
        <Supply for axis: 24 of 26 units>
        """
        play, place = self._play, self._one_of_sides(side)
        if (latest := self._latest.get(place)) is None or latest[0] != self._line.changes:
            solver = self._solver_for(place)
            markers = play.markers.unpacked(play.ready.live, play.line.marks) or None
            weather = None if play.variant.weather == solver.source.weather else play.variant.weather
            latest = self._line.changes, solver.solve(play.line.hex, markers=markers, weather=weather)
            self._latest = self._latest | {place: latest}
        return latest[1]

    def _solver_for(self, place: int) -> Any:
        """A solver for the units as they now are. Only changes to them call for a new one."""
        own, changed = self._play.own_sides[place], self._changed_units
        key = place, bool(changed)
        if (found := self._shared.get(key)) is None or found[0] != repr(changed):
            if changed:  # with no unit on the map, none stands where a file could not put it
                nowhere = np.full(self._unit_count, -1)
                solver = own.source.at(nowhere, changed, {}, own.source.weather).solver(own.side)
            else:
                solver = own.source.solver(own)
            found = self._shared[key] = repr(changed), solver
        return found[1]

    def scenario(self) -> Any:
        """The units, markers and weather as they now stand, as a new `Scenario`."""
        play = self._play
        return play.own_sides[0].source.at(
            self.position, self._changed_units, play.changed_markers, play.variant.weather
        )
