"""The hexes in which some new enemy units together cut off the most."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.answers import Cut, Question
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.harm import Candidates, HarmFinder
from fastsupply.engine.analysis.lifelines import Tags
from fastsupply.engine.analysis.scoring import moves_a_turn
from fastsupply.engine.analysis.trials import Sweep, Trial
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.search.states import TRIAL_ENEMY
from fastsupply.errors import ScenarioError
from fastsupply.kernels.search.trials import place
from fastsupply.values import read_only


def best_cut(
    play: LineOfPlay, models: list[int | None], where: NDArray[np.bool_] | None, question: Question, deadline: Deadline
) -> Cut:
    """The best of the cuts that copies of each model can make. The models share the time equally."""
    cuts = list[Cut]()
    for number, model in enumerate(models, 1):
        trial = Trial(play.copy(), TRIAL_ENEMY, model)
        hexes = np.arange(play.line.strips.hexes) if where is None else np.flatnonzero(where)
        hexes = hexes[trial.may_stand(hexes)]
        if not len(hexes):
            raise ScenarioError("where: an enemy could stand in none of its hexes")
        finder = HarmFinder(_NewEnemies(trial, hexes, question.k), question.k, deadline)
        chosen, loss, victims, stopped = finder.find(number / len(models))
        cuts.append(
            Cut(read_only(np.sort(hexes[chosen])), loss, victims, not stopped, stopped, model, question=question)
        )
        if stopped == "interrupt":
            break
    stopped = next((cut.stopped for cut in reversed(cuts) if cut.stopped), None)
    if stopped is None and question.k > 1 and len(models) > 1:
        stopped = "kinds"
    return replace(max(cuts, key=lambda cut: cut.loss), proven=stopped is None, stopped=stopped)


class _NewEnemies:
    def __init__(self, trial: Trial, hexes: NDArray[np.int64], k: int) -> None:
        """`trial` belongs to a copy of the search, which is left in any state."""
        self._trial, self._hexes, self._k, self.play = trial, hexes, k, trial.play
        self.count, self.only_harms, self.a_turn = len(hexes), trial.only_harms(), moves_a_turn(trial.play)

    def place(self, chosen: list[int]) -> int:
        state, first = self._trial.state, self._trial.unit
        wanted = np.full(self._k, -1)
        wanted[: len(chosen)] = self._hexes[chosen]
        for at in np.flatnonzero(wanted != state.hex[first : first + self._k]).tolist():
            place(self.play.line, state, first + at, wanted[at])
        return state.count

    def counts_after(self, chosen: list[int], options: Candidates) -> NDArray[np.int64]:
        counts = np.empty(len(options), np.int64)
        Sweep.in_full(self._hexes[options]).run(self.play, self._trial.unit + len(chosen), slice(None), counts)
        return counts

    def singles(self, counted: NDArray[np.bool_]) -> Iterator[tuple[Candidates, NDArray[np.int64]]]:
        where = np.zeros(self.play.line.strips.hexes, bool)
        where[self._hexes] = True
        sweep = self._trial.sweep(counted, where)
        options, counts = self._hexes.searchsorted(sweep.hexes), np.empty(len(sweep.hexes), np.int64)
        for first in range(0, len(options), self.a_turn):
            part = slice(first, first + self.a_turn)
            sweep.run(self.play, self._trial.unit, part, counts)
            yield options[part], counts[part]

    def tags(self, tags: Tags, chosen: list[int]) -> Tags:
        return self._trial.tags_by_hex(tags, self._hexes[chosen])[self._hexes]
