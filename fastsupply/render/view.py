"""What a picture shows, whichever the game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fastsupply.board.map import Hexside, Terrain, fixed_flag
from fastsupply.board.masks import Hexes
from fastsupply.checks import as_array, within
from fastsupply.engine.supply import Supply
from fastsupply.errors import CONTROL_CHARACTER, ScenarioError
from fastsupply.game.explanation import Explanation
from fastsupply.game.scenario import Scenario
from fastsupply.render.looks import Look


def printable(text: str) -> str:
    """XML has no way to hold these at all."""
    return CONTROL_CHARACTER.sub(" ", text).replace("\ufffe", " ").replace("\uffff", " ")


class View:
    supply: Any
    scenario: Scenario

    def __init__(
        self, subject: Any, unit: str | int | None = None, values: Any = None, caption: str = "", answer: Any = None
    ) -> None:
        if not issubclass(type(subject), Scenario | Supply):
            raise ScenarioError(f"only a scenario or the result of a solve can be drawn, not {type(subject).__name__}")
        self.supply = subject if isinstance(subject, Supply) else None
        self.scenario = subject if self.supply is None else self.supply.solver.scenario
        self.grid, self.units = self.scenario.map.grid, self.scenario.units
        self.position, self.title = self.units.hex, printable(self.scenario.title)
        self.side = self.scenario.sides[0] if self.scenario.sides else ""
        self.layers: dict[str, Hexes] = {}
        self.zone, self.cut_off = np.zeros(self.grid.shape, bool), np.zeros(len(self.units), bool)
        self.sources = np.any([self.zone, *self.scenario.sources.values()], axis=0)
        self.subtitle = f"{self.scenario.game.title} rules"
        if self.supply is not None:
            self._add_supply()
        if unit is not None and self.supply is None:
            raise ScenarioError("a unit's path needs the result of a solve, not a scenario")
        self.path = [] if unit is None else self.path_of(self.supply.explain(unit))
        self.focus = None if unit is None else self.units.index(unit)
        self.values, self.caption = None if values is None else as_array("values", values), printable(str(caption))
        self.values_by_unit = self.values is not None and self.values.shape == self.position.shape
        if self.values is not None and self.values_by_unit and self.values.dtype.kind in "iuf":
            shown, by_unit = np.isfinite(self.values) & (self.position >= 0), self.values
            self.values = np.full(self.grid.shape, np.nan)
            np.fmin.at(self.values.reshape(-1), self.position[shown], by_unit[shown])
        if self.values is not None and (self.values.shape != self.grid.shape or self.values.dtype.kind not in "iuf"):
            raise ScenarioError(
                f"values must be numbers of shape {self.grid.shape}, not {self.values.dtype} {self.values.shape}"
            )
        self.rings = {} if answer is None else self._rings_for(answer)
        self._leave_out_missing()

    def _rings_for(self, answer: Any) -> dict[str, Any]:
        """By their words in a legend: the hexes that were chosen, and those of the units that they affect."""
        from fastsupply.engine.best_cut import Cut
        from fastsupply.engine.best_repair import Repair

        if isinstance(answer, Cut):
            words, hexes, units = ("new enemy", "would be cut off"), answer.hexes, answer.victims
        elif isinstance(answer, Repair):
            words = f"{'set' if answer.value else 'clear'} {printable(answer.marker)}", "would be restored"
            hexes, units = answer.places.ravel(), answer.restored
        else:
            raise ScenarioError(f"answer must come from best_cut or best_repair, not {type(answer).__name__}")
        within("the answer's hexes", hexes, 0, self.grid.size - 1)
        within("the answer's units", units, 0, len(self.units) - 1)
        return dict(zip(words, (np.unique(hexes), np.setdiff1d(self.position[units], [-1])), strict=True))

    def _leave_out_missing(self) -> None:
        hexmap = self.scenario.map
        self.present = ~hexmap.missing
        # Where any name is allowed, water is only a name, and supply may cross it.
        self.land = self.present if self.scenario.game.any_name else self.present & ~hexmap.hexes_with(Terrain.WATER)
        if hexmap.has_missing:
            self.values = (
                None
                if self.values is None
                else np.where(self.present, self.values, np.nan if self.values_by_unit else 0)
            )

    def words_for(self, flag: Terrain | Hexside) -> str:
        """For a legend: the name as the map has it."""
        given = (each for each in self.scenario.map.written_features if each.marks is None)
        names = (each.name for each in given if fixed_flag(each.kind, each.name) is flag)
        return next(names, str(flag.name).lower().replace("_", " "))

    def own_terrain(self, looks: Iterable[Look]) -> list[Look]:
        """The widest first, so that its colour hides no other's."""
        terrain, hexes = (look for look in looks if look.feature.kind == "terrain"), self.scenario.map.hexes_named
        return sorted(terrain, key=lambda look: -int(np.count_nonzero(hexes(look.feature.name))))

    def _add_supply(self) -> None:
        supply, program = self.supply, self.supply.program
        self.side, self.sources, self.position = supply.solver.side, supply.hexes_in(program.sources), supply.stations
        self.layers = dict(self.scenario.game.layers(supply))
        own = program.friendly & (self.position >= 0)
        self.cut_off = own & ~supply.supplied & program.land.take(self.position)  # a ship at sea is not
        if program.zone is not None:
            self.zone = supply.hexes_in(program.zone)
        weather = f", {self.scenario.weather}" if self.scenario.weathers else ""
        self.subtitle = f"{self.side} supply{weather}: {supply.supplied.sum()} of {own.sum()} units trace"

    def path_of(self, explanation: Explanation) -> list[list[int]]:
        """Each place on a unit's path, as its hex, or the two banks of its hexside."""
        places = explanation.path if len(explanation.path) > 1 else ()
        return [[*map(self.grid.index, place.split("/"))] for place in places]
