"""The new units that `threats`, `reliefs` and `best_cut` try out in one side's search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.inspection import inspect, nodes_of
from fastsupply.engine.analysis.lifelines import Changes, Tags, possible_changes, telling_hexes
from fastsupply.engine.analysis.trial_models import TrialModels
from fastsupply.engine.analysis.watches import AT_THE_END, NO_WATCHES, Watcher
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import Holding, Node
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.search.states import TRIAL_ENEMY, TRIAL_FRIEND, changed_units
from fastsupply.engine.solving.probes import Extras
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.kernels.run import TRIAL_MODEL
from fastsupply.kernels.search import trials as kernels

Model = str | int | None  # the unit that a trial unit copies


class Sweep(NamedTuple):
    """Some hexes to try. For each, `last_stages` has the last stage to repair, unless one of the `watches` is broken."""

    hexes: NDArray[np.int64]
    last_stages: NDArray[np.int32]
    watches: kernels.Watches

    @classmethod
    def in_full(cls, hexes: NDArray[np.int64]) -> "Sweep":
        return cls(hexes, np.full(len(hexes), kernels.EVERY_STAGE, np.int32), NO_WATCHES)

    def run(self, play: LineOfPlay, unit: int, part: slice, counts: NDArray[np.int64]) -> None:
        hexes, last_stages = self.hexes[part], self.last_stages[part]
        kernels.sweep(play.line, play.states[0], unit, self.watches, hexes, last_stages, counts[part])


def opens_hexsides(play: LineOfPlay, unit: int) -> bool:
    return any(isinstance(node, Links) and node.opens[unit] >= 0 for node in nodes_of(play.variant))


def standing_room(play: LineOfPlay) -> NDArray[np.bool_]:
    room = play.variant.program.standing_room()
    return inspect(play).hexes_in(room) if room.mask is None else room.mask


def models_for(play: LineOfPlay, which: int, like: Model) -> list[int | None]:
    """The units to copy: the one that `like` names, or else the strongest. None is a plain combat unit."""
    if like is None:
        return play.variant.kept(("models", which), lambda: TrialModels(play.variant, which)).strongest(play.line.hex)
    units = play.sides[0].source.units
    with located("like"):
        model = units.index(like)
        name = f"unit {shown(units.id[model])}"
        if play.variant.program.friendly[model] != (which == TRIAL_FRIEND):
            wanted = "a friendly unit" if which == TRIAL_FRIEND else "an enemy"
            raise ScenarioError(f"{name} is not {wanted} for {play.sides[0].side} supply")
        if opens_hexsides(play, model):
            raise ScenarioError(f"{name} opens hexsides to supply, which a trial unit cannot do")
    return [model]


class Trial:
    def __init__(self, play: LineOfPlay, which: int, model: int | None) -> None:
        """Give the trial units, from `unit` on, the roles of `model` or else those of a plain enemy or friend.

        Every query does this first, while they are off the map, so an interrupt leaves nothing to put back.
        """
        self.play, self._which, self.state, self.model = play, which, play.states[0], model
        self.unit = len(play.line.hex)
        self._model = self.unit + which if model is None else model
        roles = self.state.roles.reshape(len(self.state.hex), -1)
        plan, self.state.run.news[TRIAL_MODEL] = play.variant.count_plan, self._model
        members = [role[self._model] for role in (plan.read_directly, *plan.roles)]  # by plane
        words = np.zeros(64 * roles.shape[1], bool)
        words[: len(members)] = members
        roles[self.unit :] = np.packbits(words, bitorder="little").view("<i8")

    def may_stand(self, hexes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A new enemy is not tried where a friendly unit stands."""
        taken = self.play.line.hex[self.play.variant.program.friendly] if self._which == TRIAL_ENEMY else ()
        return standing_room(self.play).take(hexes) & ~np.isin(hexes, taken)

    @property
    def _causes(self) -> Changes:
        holdings = (node for node in nodes_of(self.play.variant) if isinstance(node, Holding))
        return {node: [False] for node in holdings if node.units[self._model]}

    def only_harms(self) -> bool:
        """Whether adding trial units can never bring a unit into supply."""
        changes = possible_changes(nodes_of(self.play.variant), self._causes)
        return not any(False in changes[area] for area, _ in self.play.variant.planner.reads)

    def tags_by_hex(self, tags: Tags, placed: Any = (), retag: Callable[[Node, Tags], Tags] | None = None) -> Tags:
        """By flat index, the tags of the units that one more trial unit could affect, beside those already `placed`."""
        telling = telling_hexes(inspect(self.play, Extras(placed, self._model)), tags, self._causes, retag=retag)
        nowhere = np.zeros(self.play.variant.program.land.shape, tags.dtype)
        return np.bitwise_or.reduce([nowhere, *telling.values()]).ravel()

    def sweep(self, counted: NDArray[np.bool_], where: NDArray[np.bool_] | None) -> Sweep:
        """The hexes where the trial unit may stand and might affect a counted unit."""
        watcher = Watcher(self.play.variant.count_plan)
        tags = self.tags_by_hex(counted * AT_THE_END, retag=watcher.retag)
        hexes = np.flatnonzero(tags != 0 if where is None else (tags != 0) & where.ravel())
        hexes = hexes[self.may_stand(hexes)]
        waiting, chained = np.zeros_like(tags), np.empty_like(hexes)
        waiting[hexes] = np.frexp(tags[hexes])[1]  # the highest bit decides the last stage
        kernels.put_in_chains(self.play.line.strips, waiting, hexes, chained)
        return Sweep(chained, watcher.last_stages(tags[chained]), watcher.watches)

    def changes_at(self, hex: int) -> NDArray[np.int64]:
        """The units that a trial unit in this hex would put into supply, or out of it."""
        self.victims_in(np.array([hex if self.may_stand(np.array(hex)) else -1]), np.empty(0, bool))
        return changed_units(self.state)

    def victims_in(self, hexes: NDArray[np.int64], victims: NDArray[np.bool_]) -> None:
        """Flag in `victims` each unit that a trial unit in any one of these hexes would cut off."""
        kernels.try_moves(self.play.line, self.state, self.unit, hexes, victims)
