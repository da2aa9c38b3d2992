"""Score many candidates from one position of a search, on one thread or several."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import whole_number, within
from fastsupply.engine.analysis.trials import Sweep, Trial
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.solving.threads import MAX_THREADS, Progress, share_out
from fastsupply.errors import ScenarioError
from fastsupply.kernels.search.gauges import score_by_grade
from fastsupply.kernels.search.line import evaluate_plans
from fastsupply.kernels.search.moves import evaluate

Counts = NDArray[np.int64]
MOVES_A_TURN = 2048  # what a thread takes at a time
_HEXES_A_TURN = 1 << 23


def moves_a_turn(play: LineOfPlay) -> int:
    """How many moves one call of a kernel may score, and still return soon enough for Ctrl-C."""
    if all(variant.count_plan.is_local for variant in play.variants):
        return MOVES_A_TURN
    return min(1 + _HEXES_A_TURN // play.line.strips.hexes, MOVES_A_TURN)  # a move may cost a whole solve


class Scorer:
    def __init__(self, play: LineOfPlay, threads: int) -> None:
        self._play, self._threads, self._helpers = play, threads, list[LineOfPlay]()
        self._units, self._hexes, self._sides = len(play.weights), play.line.strips.hexes, len(play.sides)

    def after_moves(self, units: np.ndarray, hexes: np.ndarray, threads: int | None) -> Counts:
        """The counts [move, side] after each move alone. The kernel checks each move as it reads it."""
        counts = np.empty((len(units), self._sides), np.int64)

        def work(play: LineOfPlay, part: slice) -> bool:
            return all(evaluate(play.line, side, units[part], hexes[part], counts[part]) for side in range(self._sides))

        if not self._share_out(work, len(units), 1, threads):
            self._check(units, hexes)
            raise ScenarioError("hexes changed while it was being read")
        return counts

    def after_plans(self, units: np.ndarray, hexes: np.ndarray, threads: int | None) -> Counts:
        """The counts [plan, side] after each row of moves."""
        units, hexes, length = units.copy(), hexes.copy(), units.shape[1]  # so that what is checked is what is played
        self._check(units, hexes)
        counts = np.tile(np.array([state.count for state in self._play.states], np.int64), (len(units), 1))

        def work(play: LineOfPlay, part: slice) -> bool:
            play.reserve(play.line.top + length)
            evaluate_plans(play.line, length, units[part], hexes[part], counts[part])
            return True

        self._share_out(work, len(units) if length else 0, max(length, 1), threads)
        return counts

    def by_grade(self, units: np.ndarray, hexes: np.ndarray, worths: Counts, threads: int | None) -> Counts:
        """The scores [plan, side] after each move alone, or after each row of moves."""
        units, hexes, length = units.copy(), hexes.copy(), units.shape[1] if units.ndim == 2 else 1
        self._check(units, hexes)
        scores = np.empty((len(units), self._sides), np.int64)

        def work(play: LineOfPlay, part: slice) -> bool:
            if not play.line.ask:
                play.add_gauges()
            score_by_grade(play.line, worths, length, units[part], hexes[part], scores[part])
            return True

        self._share_out(work, len(units), max(length, 1), threads)
        return scores

    def after_trials(self, unit: int, sweep: Sweep, threads: int | None, progress: Progress) -> Counts:
        counts = np.empty(len(sweep.hexes), np.int64)

        def work(play: LineOfPlay, part: slice) -> bool:
            sweep.run(play, unit, part, counts)
            return True

        self._share_out(work, len(counts), 1, threads, progress)
        return counts

    def victims(self, trial: Trial, hexes: NDArray[np.int64], progress: Progress) -> NDArray[np.bool_]:
        """By unit, whether the trial unit cuts it off from any of these hexes."""
        victims = np.zeros(self._units, bool)

        def work(_: LineOfPlay, part: slice) -> bool:
            trial.victims_in(hexes[part], victims)
            return True

        self._share_out(work, len(hexes), 1, 1, progress)
        return victims

    def _check(self, units: np.ndarray, hexes: np.ndarray) -> None:
        within("units", units, 0, self._units - 1)
        within("hexes", hexes, -1, self._hexes - 1)

    def _share_out(
        self,
        work: Callable[[LineOfPlay, slice], bool],
        total: int,
        moves_in_each: int,
        threads: int | None,
        progress: Progress = None,
    ) -> bool:
        threads = self._threads if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        a_turn = max(moves_a_turn(self._play) // moves_in_each, 1)
        # Other threads' copies are kept, since catching up costs less than copying a large map.
        wanted = max(min(threads - 1, (total - 1) // a_turn), 0)
        kept, self._helpers = self._helpers, []  # after an interrupt, their threads may still be at work
        kept += [self._play.copy() for _ in range(wanted - len(kept))]
        for helper in kept[:wanted]:
            helper.follow(self._play)
        finished = share_out(work, [self._play, *kept[:wanted]], total, a_turn, progress)
        self._helpers = kept
        return finished
