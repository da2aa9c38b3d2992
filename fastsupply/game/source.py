"""A scenario as the engine sees it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fastsupply.engine.program import Live, Program
from fastsupply.engine.solving.source import Flags
from fastsupply.game.prices import Priced

if TYPE_CHECKING:
    from fastsupply.game.scenario import Scenario


class ScenarioSource:
    """The engine's `ProgramSource` for a scenario."""

    def __init__(self, scenario: "Scenario[Any]") -> None:
        self.scenario, self.grid, self.units = scenario, scenario.map.grid, scenario.units
        self.weathers, self.weather = scenario.weathers, scenario.weather
        self.rival_markers, self.one_way_markers = scenario.rival_markers, scenario.one_way_markers

    def in_weather(self, weather: str) -> "Scenario[Any]":
        return self.scenario if weather == self.weather else self.scenario.replace(weather=weather)

    def markers(self) -> Mapping[str, Flags]:
        return self.scenario.marker_masks()

    def program(self, side: str, weather: str, live: Live | None = None) -> Program:
        return self.in_weather(weather).program(side, live)

    def movement_costs(self, program: Program, weather: str, costs: Any) -> Priced:
        return self.in_weather(weather).movement_costs(program, costs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scenario,)
