"""The new unit that `threats` and `reliefs` try out in one side's search."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.lifelines import telling_hexes
from fastsupply.engine.line_of_play import LineOfPlay
from fastsupply.engine.search_state import TRIAL_ENEMY, TRIAL_FRIEND, changed_units
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.search import moves

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver

Model = str | int | None  # the unit that a trial unit copies


class Trial:
    def __init__(self, solver: "Solver[Any]", play: LineOfPlay, which: int, like: Model) -> None:
        """Give a trial unit the roles of `like`, or else its own.

        Every query does this first, while the trial units are off the map, so an interrupt leaves nothing to put back.
        """
        self._solver, self._play, self._which, self._state = solver, play, which, play.states[0]
        self.unit = self._model = len(play.line.hex) + which
        roles = self._state.roles.reshape(len(self._state.hex), -1)
        if like is not None:
            with located("like"):
                self._model = solver.scenario.units.index(like)
                name = f"unit {shown(solver.scenario.units.id[self._model])}"
                if solver.program.friendly[self._model] != (which == TRIAL_FRIEND):
                    wanted = "a friendly unit" if which == TRIAL_FRIEND else "an enemy"
                    raise ScenarioError(f"{name} is not {wanted} for {solver.side} supply")
                if roles[self._model, 0] >> NOTHING & 1:
                    raise ScenarioError(f"{name} opens hexsides to supply, which a trial unit cannot do")
        members = [False, *(role[self._model] for role in play.variant.count_plan.roles)]  # by plane
        words = np.zeros(64 * roles.shape[1], bool)
        words[: len(members)] = members
        roles[self.unit] = np.packbits(words, bitorder="little").view("<i8")

    def may_stand(self, hexes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A new enemy is not tried where a friendly unit stands."""
        program = self._solver.program
        taken = self._play.line.hex[program.friendly] if self._which == TRIAL_ENEMY else ()
        return program.land.take(hexes) & ~np.isin(hexes, taken)

    def telling_hexes(self) -> NDArray[np.int64]:
        """Those where it may stand, and might change the count."""
        play, solver = self._play, self._solver
        if (masks := play.changed_markers) or play.markers.weathers[play.line.weather] != solver.scenario.weather:
            solver = play.sides[0].solver(play.line.weather, masks)
        counted = self._state.weight != 0
        hexes = np.flatnonzero(telling_hexes(solver.solve(play.line.hex), solver._planner.reads, counted, self._model))
        return hexes[self.may_stand(hexes)]

    def changes_at(self, hex: int) -> NDArray[np.int64]:
        """The units that it would put into supply, or out of it."""
        moves.try_move(self._play.line, self._state, self.unit, hex if self.may_stand(np.array(hex)) else -1)
        return changed_units(self._state)
