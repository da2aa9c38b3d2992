"""What a picture shows, whichever the game."""

from typing import Any

import numpy as np

from fastsupply.board.scenario import BaseScenario
from fastsupply.engine.chain import Hexes
from fastsupply.engine.routes.supply import RouteSupply
from fastsupply.engine.supply import Supply
from fastsupply.errors import CONTROL_CHARACTER, ScenarioError, as_array

# For each game: the layer that is all of supply, then those inside it, each with its words in the legend.
_LAYERS = {
    "East Front": {"loc": "in supply", "road": "road net", "rail": "rail net"},
    "Civil War": {"chain": "on a chain", "rail": "rail net", "water": "all-water net"},
    "colonial": {"line": "supply line"},
}


def printable(text: str) -> str:
    """XML has no way to hold these at all."""
    return CONTROL_CHARACTER.sub(" ", text).replace("\ufffe", " ").replace("\uffff", " ")


class View:
    supply: Any
    scenario: Any

    def __init__(self, subject: Any, unit: str | int | None = None, values: Any = None, caption: str = "") -> None:
        if not issubclass(type(subject), BaseScenario | Supply | RouteSupply):
            raise ScenarioError(f"only a scenario or the result of a solve can be drawn, not {type(subject).__name__}")
        self.supply = getattr(subject, "_solver", None) and subject
        self.scenario = subject if self.supply is None else self.supply._solver._scenario
        self.grid, self.units = self.scenario.map.grid, self.scenario.units
        self.position, self.title = self.units.hex, printable(self.scenario.title)
        self.side = self.scenario.sides[0] if self.scenario.sides else ""
        self.layers: dict[str, Hexes] = {}
        self.zone, self.cut_off = np.zeros(self.grid.shape, bool), np.zeros(len(self.units), bool)
        self.sources = np.any([self.zone, *self.scenario.sources.values()], axis=0)
        self.subtitle = f"{self.scenario._game} rules"
        if self.supply is not None:
            self._add_supply()
        if unit is not None and self.supply is None:
            raise ScenarioError("a unit's path needs the result of a solve, not a scenario")
        self.path = [] if unit is None else self.path_of(self.supply.explain(unit))
        self.focus = None if unit is None else self.units.index(unit)
        self.values, self.caption = None if values is None else as_array("values", values), printable(str(caption))
        if self.values is not None and (self.values.shape != self.grid.shape or self.values.dtype.kind not in "iuf"):
            raise ScenarioError(
                f"values must be numbers of shape {self.grid.shape}, not {self.values.dtype} {self.values.shape}"
            )

    def _add_supply(self) -> None:
        supply, solver = self.supply, self.supply._solver
        rules = solver._chain if isinstance(supply, Supply) else solver._network
        self.side, self.position, self.sources = solver._side, supply.position, rules.sources
        self.layers = {words: getattr(supply, name) for name, words in _LAYERS[self.scenario._game].items()}
        own = rules.friendly & (self.position >= 0)
        self.cut_off = own & ~supply.supplied & rules.passable.take(self.position)  # a ship at sea is not
        if rules.zoc is not None:
            exerting = np.zeros(self.grid.shape, bool)
            exerting.flat[self.position[~rules.friendly & rules.controls & (self.position >= 0)]] = True
            self.zone = (self.grid._facing(exerting) & rules.zoc != 0) & ~exerting
        weather = f", {self.scenario.weather}" if hasattr(self.scenario, "weather") else ""
        self.subtitle = f"{self.side} supply{weather}: {supply.supplied.sum()} of {own.sum()} units trace"

    def path_of(self, explanation: Any) -> list[list[int]]:
        """Each place on a unit's path, as its hex, or the two banks of its hexside."""
        legs = dict(explanation.legs).items() if isinstance(explanation.legs, dict) else explanation.legs
        return [[*map(self.grid.index, place.split("/"))] for _, places in legs for place in places]
