"""The few changes of one marker that together cut off the most."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import directions
from fastsupply.engine.analysis.answers import Damage, Question
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.harm import Candidates, HarmFinder
from fastsupply.engine.analysis.lifelines import Tags
from fastsupply.engine.analysis.marker_changes import MarkerChanges
from fastsupply.values import read_only


def best_damage(changes: MarkerChanges, question: Question, deadline: Deadline) -> Damage:
    blows = _MarkerBlows(changes)
    chosen, loss, victims, stopped = HarmFinder(blows, question.k, deadline).find()
    places = read_only(changes.as_array([blows.places[each] for each in sorted(chosen)]))
    return Damage(changes.marker, changes.value, places, loss, victims, stopped is None, stopped, question=question)


class _MarkerBlows:
    a_turn = 64

    def __init__(self, changes: MarkerChanges) -> None:
        self._changes, self._search, self.play = changes, changes.search, changes.play
        self.places = changes.places(changes.ever_read())
        self.count, self.only_harms = len(self.places), not changes.may_help
        self._depth, self._pushed = changes.search.depth, list[int]()
        places, grid = changes.as_array(self.places), self.play.variant.planner.layout.grid
        ends = [places, places[:, ::-1]] if places.ndim == 2 else []
        self._indices = [6 * each[:, 0] + directions(grid, each) for each in ends] or [places]

    def place(self, chosen: list[int]) -> int:
        while self._pushed != chosen[: len(self._pushed)]:
            self._pushed.pop()
        while self._search.depth > self._depth + len(self._pushed):  # an interrupt may have left one more
            self._search.pop()
        for each in chosen[len(self._pushed) :]:
            self._changes.push(self.places[each])
            self._pushed.append(each)
        return self._search.count

    def counts_after(self, chosen: list[int], options: Candidates) -> NDArray[np.int64]:
        counts = np.empty(len(options), np.int64)
        for at, option in enumerate(options.tolist()):
            self._changes.push(self.places[option])
            counts[at] = self._search.count
            self._search.pop()
        return counts

    def singles(self, counted: NDArray[np.bool_]) -> Iterator[tuple[Candidates, NDArray[np.int64]]]:
        options = np.flatnonzero(self.tags(counted, []))
        for first in range(0, len(options), self.a_turn):
            yield options[first : first + self.a_turn], self.counts_after([], options[first : first + self.a_turn])

    def tags(self, tags: Tags, chosen: list[int]) -> Tags:
        telling = self._changes.telling(tags, (True, False))
        return np.bitwise_or.reduce([telling.take(each) for each in self._indices])
