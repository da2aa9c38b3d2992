"""The few *blows*, such as new enemy units or blown bridges, that together cut off the most.

Two searches take turns. A *dive* picks blows that touch many known paths, since the first of a ring gains nothing
by itself, and then improves its set one blow at a time. A *proof* branches on the blows along a surviving path: a better
set must either touch that path, or leave its unit in supply. Every loss is measured by the search's own repairs.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.known_paths import MOST_TARGETS, Bits, KnownPaths
from fastsupply.engine.analysis.lifelines import Tags
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.search.states import supplied_in
from fastsupply.values import read_only

Candidates = NDArray[np.int64]  # the numbers of some blows
_any = np.bitwise_or.reduce
_PROOF_STEPS_A_DIVE = 16
_DIVES_A_SAMPLE = 24  # where there are too many units for all to be targets
_BEST_SINGLES = 512


class Blows(Protocol):
    """Some ways to harm one side, numbered from 0. The calls that take `chosen` need those to be placed already."""

    play: LineOfPlay
    count: int
    only_harms: bool  # no blow can bring a unit into supply
    a_turn: int  # how many to try between looks at the clock

    def place(self, chosen: list[int]) -> int:
        """Deal exactly these, and return the side's count."""

    def counts_after(self, chosen: list[int], options: Candidates) -> NDArray[np.int64]:
        """The count after each one more."""

    def singles(self, counted: NDArray[np.bool_]) -> Iterator[tuple[Candidates, NDArray[np.int64]]]:
        """Each that might affect a counted unit by itself, with the count after it."""

    def tags(self, tags: Tags, chosen: list[int]) -> Tags:
        """For each, the tags of the units that it could affect."""


class HarmFinder:
    def __init__(self, blows: Blows, k: int, deadline: Deadline) -> None:
        self._blows, self._k, self._deadline, self._a_turn = blows, min(k, blows.count), deadline, blows.a_turn
        self._weights, self._rng = blows.play.weights, np.random.default_rng(0)
        self._full_count, self._supplied = blows.place([]), self._now_supplied()
        self._at_risk = np.flatnonzero(self._supplied & (self._weights > 0))
        self._total = int(self._weights[self._at_risk].sum())
        # If this holds, a set cuts off at least what any subset does, and known paths bound its loss.
        self._more_is_worse = blows.only_harms and bool((self._weights[self._supplied] >= 0).all())
        self._paths, self._singles = self._new_paths(), np.empty(0, np.int64)
        self._best: tuple[int, list[int]] = 0, []

    def find(self, share_of_time: float = 1) -> tuple[list[int], int, NDArray[np.int64], str | None]:
        """The blows, the loss, the victims, and what stopped the search before it had a proof."""
        stopped = self._deadline.run(self._search, share_of_time) if self._k else None
        loss, chosen = self._best
        for each in chosen[::-1]:  # leave out any that adds nothing
            if self._place(fewer := [other for other in chosen if other != each]) == loss:
                chosen = fewer
        self._place(chosen)
        return chosen, loss, read_only(np.flatnonzero(self._supplied & ~self._now_supplied())), stopped

    def _try_singles(self) -> None:
        """Try every single blow, whatever the time limit, so that no answer is worse than the best of them."""
        tried = [np.empty((2, 0), np.int64)]
        for options, counts in self._blows.singles(self._weights != 0):
            self._note(self._full_count - int(counts.min()), [options.item(counts.argmin())])
            self._deadline.report()
            tried.append(np.array([options, counts]))
        options, counts = np.hstack(tried)
        best = np.lexsort((options, counts))[:_BEST_SINGLES]
        self._singles = options[best[counts[best] < self._full_count]]

    def _search(self) -> None:
        self._learn([])
        self._blows.counts_after([], np.zeros(1, np.int64))
        self._deadline.start()
        self._try_singles()
        if self._k == 1:
            return
        chosen, everything = self._singles[:1].tolist() or [0], np.arange(self._blows.count)
        for _ in range(self._k - 1):  # the greedy answer, which the later searches must beat
            self._place(chosen)
            telling = np.flatnonzero(self._blows.tags(self._weights != 0, chosen))
            options = np.union1d(np.setdiff1d(telling, chosen), np.setdiff1d(everything[: self._k], chosen)[:1])
            chosen = [*chosen, options.item(self._losses(chosen, options).argmax())]
        is_whole = self._more_is_worse and len(self._at_risk) <= MOST_TARGETS
        proof = self._branch([], np.ones(len(everything), bool)) if is_whole else self._try_all([], everything)
        for step, _ in enumerate(proof):
            if self._more_is_worse and self._best[0] == self._total:
                return
            if step % (_PROOF_STEPS_A_DIVE if is_whole else 1) == 0 and len(self._at_risk):
                self._paths = self._paths if is_whole or (step + 1) % _DIVES_A_SAMPLE else self._new_paths()
                self._dive()

    def _now_supplied(self) -> NDArray[np.bool_]:
        return supplied_in(self._blows.play.states, slice(len(self._weights)))

    def _new_paths(self) -> KnownPaths:
        return KnownPaths(self._rng.permutation(self._at_risk)[:MOST_TARGETS], self._weights, max(self._blows.count, 1))

    def _place(self, chosen: list[int]) -> int:
        """Deal exactly these blows, and return the loss."""
        return self._full_count - self._blows.place(chosen)

    def _note(self, loss: int, chosen: list[int]) -> None:
        if loss > self._best[0]:
            self._best = loss, chosen

    def _losses(self, chosen: list[int], options: Candidates) -> NDArray[np.int64]:
        """The loss for each of `options`, dealt beside those `chosen`."""
        self._place(chosen)
        counts = np.empty(len(options), np.int64)
        for first in range(0, len(options), self._a_turn):
            part = slice(first, first + self._a_turn)
            counts[part] = self._blows.counts_after(chosen, options[part])
            best = first + counts[part].argmin()
            self._note(self._full_count - counts.item(best), [*chosen, options.item(best)])
            self._deadline.check()
        return self._full_count - counts

    def _alive(self) -> np.uint64:
        return _any(self._paths.tags[self._now_supplied()])

    def _learn(self, chosen: list[int]) -> None:
        self._place(chosen)
        self._paths.add(self._alive(), self._blows.tags(self._paths.tags, chosen))

    def _surviving(self, chosen: list[int]) -> tuple[Bits, Bits]:
        """As `untouched_by`, with a path for every target that is still in supply."""
        self._deadline.check()
        self._note(self._place(chosen), chosen)
        left, touching = self._paths.untouched_by(chosen)
        if alive := self._alive() & ~_any(left):
            # The blows that are dealt already may seem to touch these paths, so the new round is taken as it is.
            self._learn(chosen)
            left, touching = np.append(alive, left), np.vstack([self._paths.latest & alive, touching])
        touching[:, chosen] = 0
        return left, touching

    def _most_lost(self, left: Bits, touching: Bits) -> NDArray[np.int64]:
        """By candidate, an upper bound on the weight of the surviving targets that it cuts off."""
        return self._paths.weight_of(_any(left) & ~_any(left[:, None] & ~touching, axis=0))

    def _best_addition(self, chosen: list[int]) -> tuple[int, int]:
        """The greatest loss with one more blow, and the candidate that gives it."""
        hopeful = np.flatnonzero(self._most_lost(*self._surviving(chosen)))
        spare = np.setdiff1d(np.arange(self._k), chosen)[:1]
        options = np.setdiff1d(np.concatenate([hopeful, self._singles, spare]), chosen)
        losses = self._losses(chosen, options)
        return int(losses.max()), int(self._rng.choice(options[losses == losses.max()]))

    def _dive(self) -> None:
        rng, paths, grid = self._rng, self._paths, self._blows.play.variant.planner.layout.grid
        stations = self._blows.play.line.hex[paths.targets].clip(0)
        nearest = grid.distance(stations, rng.choice(stations)).argsort()
        focus = _any(paths.bits[nearest[: rng.integers(1, 2 * len(nearest) + 1)]])
        kept = rng.integers(self._k) if rng.random() < 0.5 else 0
        chosen = rng.permutation(self._best[1])[:kept].tolist()
        while len(chosen) < self._k - 1:
            touched = np.bitwise_count(self._surviving(chosen)[1] & focus).sum(axis=0) + 1
            scores = touched * rng.uniform(0.7, 1, len(touched))
            scores[chosen] = 0
            chosen = [*chosen, int(scores.argmax())]
        loss, last = self._best_addition(chosen)
        chosen, idle = [*chosen, last], 1
        self._learn(chosen)
        while idle < self._k and 2 * loss >= self._best[0]:
            better, last = self._best_addition(chosen[1:])
            chosen = [*chosen[1:], last if better >= loss else chosen[0]]
            loss, idle = max(better, loss), 1 if better > loss else idle + 1

    def _branch(self, chosen: list[int], allowed: NDArray[np.bool_]) -> Iterator[None]:
        """Branch and bound over the sets that add allowed candidates to those `chosen`."""
        yield
        left, touching = self._surviving(chosen)
        if len(chosen) == self._k - 1:
            most = self._place(chosen) + self._most_lost(left, touching)
            self._losses(chosen, np.flatnonzero(allowed & (most > self._best[0])))
            return
        allowed, columns = allowed.copy(), np.flatnonzero(allowed & (_any(touching, axis=0) != 0))
        touching = touching[:, columns]
        while True:
            touching = touching * allowed[columns]
            safe = _any(left & ~_any(touching, axis=1))
            if self._total - self._paths.weight_of(safe) <= self._best[0] or not (at_risk := left & ~safe).any():
                return
            latest = np.flatnonzero(at_risk)[0]
            paths = touching[latest] & self._paths.bits[self._paths.bits & at_risk[latest] != 0, None] != 0
            shortest = np.flatnonzero(paths[paths.sum(axis=1).argmin()])
            busiest_first = np.argsort(-np.bitwise_count(touching[:, shortest]).sum(axis=0, dtype=np.int64))
            for each in columns[shortest[busiest_first]].tolist():
                allowed[each] = False
                yield from self._branch([*chosen, each], allowed)

    def _try_all(self, chosen: list[int], options: Candidates) -> Iterator[None]:
        self._note(self._place(chosen), chosen)  # where a further blow could help the side, fewer may do more harm
        if len(chosen) == self._k - 1:
            for first in range(0, len(options), self._a_turn):
                self._losses(chosen, options[first : first + self._a_turn])
                yield
            return
        for at in range(len(options)):
            yield from self._try_all([*chosen, options.item(at)], options[at + 1 :])
