"""A scenario as the engine sees it."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsupply.board.masks import as_sides
from fastsupply.board.units import Properties, as_cell
from fastsupply.checks import choose, flag
from fastsupply.engine.program import Area, Live, Program
from fastsupply.engine.solver import Solver
from fastsupply.engine.solving.source import Cells, Flags
from fastsupply.engine.solving.variants import Variants
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.game.prices import Priced

if TYPE_CHECKING:
    from fastsupply.game.scenario import Scenario


class ScenarioSource:
    """The engine's `ProgramSource` for a scenario."""

    def __init__(self, scenario: "Scenario[Any]", spares: int = 0) -> None:
        """The last `spares` of its units are never on the map."""
        self.scenario, self.grid, self.units, self._spares = scenario, scenario.map.grid, scenario.units, spares
        self.weathers, self.weather = scenario.weathers, scenario.weather
        self.rival_markers, self.one_way_markers = scenario.rival_markers, scenario.one_way_markers

    @property
    def needs(self) -> Flags:
        return self.scenario.needs

    def in_weather(self, weather: str) -> "Scenario[Any]":
        return self.scenario if weather == self.weather else self.scenario.replace(weather=weather)

    def markers(self) -> Mapping[str, Flags]:
        return self.scenario.marker_masks()

    def program(self, side: str, weather: str, live: Live | None = None) -> Program:
        program = self.in_weather(weather).program(side, live)
        if self._spares and program.carrier is not None:  # or they would stand with their carriers
            return replace(program, carrier=np.append(program.carrier[: -self._spares], [-1] * self._spares))
        return program

    def movement_costs(self, program: Program, weather: str, costs: Any) -> Priced:
        return self.in_weather(weather).movement_costs(program, costs)

    def areas(self, program: Program) -> Mapping[str, Callable[[], Area]]:
        build = program.builder

        def marked(name: str, mask: Flags) -> Area:
            return build.marker(name, mask) if mask.ndim == 2 else build.on(build.step_marker(name, as_sides(mask)))

        sides = {side: partial(build.holding, self.units.side == side) for side in self.scenario.sides}
        markers = {name: partial(marked, name, mask) for name, mask in self.markers().items()}
        hexmap = self.scenario.map
        terrain = {
            name: partial(lambda name: build.hexes(hexmap.hexes_named(name)), name) for name in hexmap.terrain_names
        }
        return {**sides, **terrain, **markers, **program.definitions()}

    def checked_cells(self, unit: int, given: Cells) -> Cells:
        scenario, cells = self.scenario, dict[str, Any]()
        checks: Properties = {"combat": flag, "zoc": flag, **scenario.unit_checks}
        with located(f"unit {shown(self.units.id[unit])}"):
            for written, value in given.items():
                if written in ("id", "side", "hex"):
                    raise ScenarioError(f"its {written} is not a property that can change")
                if (name := choose("unit property", written, checks)) in cells:
                    raise ScenarioError(f"{name} is given twice")
                cell = value.item() if isinstance(value, np.bool_ | np.str_) else as_cell(value)
                cells[name] = None if cell is None and name not in ("combat", "zoc") else checks[name](name, cell)
                if name in scenario.lasting_properties(unit) and cells[name] != self.units.cell(unit, name):
                    raise ScenarioError(f"its {name} cannot change here; make a new scenario for that")
        return cells

    def likeness(self, unit: int, cells: Cells) -> Hashable:
        names = ("side", "combat", "zoc", *self.scenario.telling_properties(unit))
        values = tuple(cells[name] if name in cells else self.units.cell(unit, name) for name in names)
        return repr(values)  # true equals 1, but is not the same

    def with_spares(self, spares: Sequence[tuple[int, Cells]]) -> "ScenarioSource":
        try:
            return ScenarioSource(self.scenario.replace(units=self.units.with_spares(spares)), len(spares))
        except ScenarioError as error:  # which should name the unit, and not its spare
            raise ScenarioError(re.sub(r" \(change \d+\)", "", str(error))) from None

    def at(
        self, hexes: Any, changed: Mapping[int, Cells], markers: Mapping[str, Flags], weather: str
    ) -> "Scenario[Any]":
        hexes = np.where(self.scenario.map.missing.take(hexes), -1, hexes)
        scenario = self.in_weather(weather).with_units(self.units.changed(changed).replace(hex=hexes))
        return scenario.with_markers(markers) if markers else scenario

    def solver(self, variants: Variants) -> Solver[Any]:
        return Solver(self, variants.side, self.scenario.result, 1, variants)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scenario, self._spares)
