"""Where some of a side's own units, such as HQs and dumps, should stand.

Each unit in turn takes its best hex until none can do better. A chain of relays gains nothing until its last link is in
place, so a *dive* also leads the units one after another towards some unit that is cut off. A proof tries every choice.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.answers import Placement, Question
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.moves import Moves
from fastsupply.engine.analysis.scoring import moves_a_turn
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.values import read_only

Hexes = NDArray[np.int64]
Choice = dict[int, int]  # the hex of each unit that moves
_NEARBY = 256  # the hexes nearest to its target, which are all that a dive tries for a unit
_MOST_LOOKS = 4096  # for a hex where a relay passes supply on


class PlacementFinder:
    def __init__(
        self,
        copy: Callable[[], Moves],
        play: LineOfPlay,
        options: dict[int, Hexes],
        question: Question,
        deadline: Deadline,
    ) -> None:
        """`copy` copies the search whose line of play is `play`. `options` has the hexes to which each unit may move."""
        search, self._scout = copy(), copy()  # measuring layers would slow the search's every move
        self._search, self._question, self._deadline, self._grid = search, question, deadline, question.grid
        self._depth, self._count, self._supplied = search.depth, search.count, search.supplied
        self._home, self._a_turn, self._rng = (
            play.line.hex.copy(),
            moves_a_turn(play) // 8 + 1,
            np.random.default_rng(0),
        )
        # Of equally good hexes, the nearest comes first.
        self._options = {
            unit: self._nearest(hexes, self._home.item(unit))
            for unit, given in options.items()
            if len(hexes := given[given != self._home[unit]])
        }
        program = play.variant.program
        may_trace = program.friendly & (self._home >= 0 if program.carrier is None else True)
        may_trace[list(self._options)] = True
        self._needy = np.flatnonzero(may_trace & play.sides[0].source.needs & (play.weights > 0))
        self._layers = range(len(program.layers))
        self._most = int(play.weights[self._needy].sum()) - self._count
        self._best: tuple[int, Choice] = 0, {}

    def find(self) -> Placement:
        stopped = self._deadline.run(self._look)
        gain, choice = self._best
        for unit in reversed([*choice]):  # leave out any move that turned out to be needless
            if self._make(fewer := _without(choice, unit)) >= gain:
                choice = fewer
        gain, after = self._make(choice), self._search.supplied
        units, hexes = (read_only(np.array([*each], np.int64)) for each in (choice, choice.values()))
        restored, victims = (
            read_only(np.flatnonzero(each)) for each in (after > self._supplied, after < self._supplied)
        )
        return Placement(units, hexes, gain, restored, victims, stopped is None, stopped, question=self._question)

    def _nearest(self, hexes: Hexes, target: int) -> Hexes:
        return hexes[np.argsort(self._grid.distance(hexes, target), kind="stable")] if target >= 0 else hexes

    def _make(self, choice: Choice, search: Moves | None = None) -> int:
        """Take back every move, make these, and return the gain."""
        search = search or self._search
        while search.depth > self._depth:
            search.pop()
        for unit, hex in choice.items():
            search.push(unit, hex)
        return search.count - self._count

    def _best_of(self, choice: Choice, unit: int, hexes: Hexes, *, is_timed: bool = True) -> tuple[int, Choice]:
        """The best that a choice becomes if one more unit takes one of these hexes, or stays where it is."""
        best = self._make(choice), choice
        for first in range(0, len(hexes), self._a_turn):
            gains = self._search.evaluate(unit, hexes[first : first + self._a_turn]) - self._count
            if gains.max() > best[0]:
                best = int(gains.max()), {**choice, unit: hexes.item(first + gains.argmax())}
            if (best[0], -len(best[1])) > (self._best[0], -len(self._best[1])):
                self._best = best
            (self._deadline.check if is_timed else self._deadline.report)()
            if best[0] >= self._most:
                break
        return best

    def _look(self) -> None:
        self._search.evaluate(0, self._home[:1])
        for layer in self._layers[: len(self._options) - 1]:  # so that compiling is not counted
            self._scout.layer_size(layer)
        self._deadline.start()
        for unit, hexes in self._options.items():  # whatever the time limit, so that no answer is worse than one move
            self._best_of({}, unit, hexes, is_timed=False)
        if min(self._question.k, len(self._options)) <= 1 or self._best[0] >= self._most:
            return
        for _ in range(2 * len(self._options)):
            self._dive()
        self._improve(*self._best)
        for _ in self._try_all({}, [*self._options]):
            before = self._best[0]
            self._dive()
            if self._best[0] > before:
                self._improve(*self._best)
            if self._best[0] >= self._most:
                return

    def _improve(self, gain: int, choice: Choice) -> None:
        units, idle = [*self._options], 0
        while idle < len(units) and gain < self._most:
            units = [*units[1:], unit := units[0]]
            others, idle = _without(choice, unit), idle + 1
            if len(others) < self._question.k and (found := self._best_of(others, unit, self._options[unit]))[0] > gain:
                (gain, choice), idle = found, 1

    def _dive(self) -> None:
        rng, units = self._rng, self._rng.permutation([*self._options]).tolist()
        moving = units[: rng.integers(1, min(self._question.k, len(units)) + 1)]
        kept = [(unit, hex) for unit, hex in self._best[1].items() if unit not in moving and rng.random() < 0.8]
        self._make(choice := dict(kept[: self._question.k - len(moving)]))
        waiting = self._home[self._needy[~self._search.supplied[self._needy]]]
        if not len(waiting := waiting[waiting >= 0]):
            return
        target = rng.choice(waiting)
        for unit in moving[:-1]:
            choice = choice | {unit: self._foremost(choice, unit, target)}
        self._best_of(choice, moving[-1], self._nearest(self._options[moving[-1]], target)[:_NEARBY])

    def _foremost(self, choice: Choice, unit: int, target: int) -> int:
        """A hex near the target where a unit would make some layer grow or, failing that, any hex near it."""
        hexes, skipped = self._nearest(self._options[unit], target)[:_MOST_LOOKS].tolist(), self._rng.integers(4)
        self._make({**choice, unit: -1}, scout := self._scout)
        without = sum(map(scout.layer_size, self._layers))
        for hex in hexes:
            self._deadline.check()
            scout.push(unit, hex)
            skipped -= sum(map(scout.layer_size, self._layers)) > without
            scout.pop()
            if skipped < 0:
                return hex
        return hexes[self._rng.integers(min(len(hexes), _NEARBY))]

    def _try_all(self, choice: Choice, units: list[int]) -> Iterator[None]:
        """Every way to add moves of these units. It yields now and then."""
        for at, unit in enumerate(units):
            self._best_of(choice, unit, self._options[unit])
            for hex in self._options[unit].tolist() if len(choice) + 1 < self._question.k and units[at + 1 :] else ():
                yield from self._try_all({**choice, unit: hex}, units[at + 1 :])
        if self._rng.random() * _NEARBY < sum(len(self._options[unit]) for unit in units) / 4:
            yield


def _without(choice: Choice, unit: int) -> Choice:
    return {other: hex for other, hex in choice.items() if other != unit}
