"""The few changes of one marker that bring the most back into supply.

Only a change at the edge of what is supplied can begin to help, and it brings new places to that edge. So the search
first follows such *chains*, ever further, and then tries every set that can be built up in that way. Where the edge is
wide there are too many long chains to follow, so it also changes one whole edge after another, and traces back from the
units that this restores.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from fastsupply.engine.analysis.answers import Question, Repair
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.marker_changes import MarkerChanges, Place
from fastsupply.values import read_only

Chains = list[tuple[int, list[Place]]]  # each with the gain at its end
_MOST_KEPT = 20_000  # the most edges that are cached
_MOST_TRACED = 8  # the most units that are traced back from, for each chain chosen
_FEWEST_BOUNDED = 2  # with no more changes left than this, trying them costs less than a bound


class RepairFinder:
    def __init__(self, changes: MarkerChanges, question: Question, deadline: Deadline) -> None:
        self._changes, self._question, self._k, self._deadline = changes, question, question.k, deadline
        self._search, self._weights = changes.search, changes.play.weights
        self._depth, self._count, self._supplied = self._search.depth, self._search.count, self._search.supplied
        self._may_harm = changes.may_harm or bool((self._weights < 0).any())
        self._edges: dict[frozenset[Place], list[Place]] = {}
        self._best: tuple[int, list[Place]] = 0, []

    def find(self) -> Repair:
        stopped, chosen = self._deadline.run(self._look), self._best[1]
        for place in chosen[::-1]:  # leave out any that turned out to be needless
            if self._gain(fewer := [each for each in chosen if each != place]) >= self._best[0]:
                chosen = fewer
        gain = self._gain(chosen)
        marker, value, places = self._changes.marker, self._changes.value, read_only(self._changes.as_array(chosen))
        restored = read_only(np.flatnonzero(self._search.supplied & ~self._supplied))
        return Repair(marker, value, places, gain, restored, stopped is None, stopped, question=self._question)

    def _look(self) -> None:
        self._edge([])
        self._deadline.start()
        for place in self._edge([]):  # whatever the time limit, so that no answer is worse than the best single change
            self._deadline.report()
            self._push([], place)
            self._search.pop()
        most = self._most([], set())
        for ahead in range(1, self._k + 1):
            if self._best[0] >= most:
                return
            self._take_chains(partial(self._chains, old=set(), longest=ahead))
            if ahead == 1 < self._k:
                self._take_chains(self._traced_chains)
        self._try_all([], set())

    def _most(self, chosen: list[Place], barred: set[Place]) -> float:
        """An upper bound on the gain of any set that extends `chosen` and avoids `barred`."""
        if self._may_harm:
            return np.inf
        depth = self._search.depth
        self._push_edges(chosen, barred)
        gain = self._search.count - self._count
        while self._search.depth > depth:
            self._search.pop()
        return gain

    def _push_edges(self, chosen: list[Place], barred: set[Place]) -> list[Place]:
        """With `chosen` pushed, push one whole edge after another, for each change left. Returns their places."""
        made = list(chosen)
        for _ in range(self._k - len(chosen)):
            self._deadline.check()
            for place in (edge := [place for place in self._edge(made) if place not in barred]):
                self._changes.push(place)
            made += edge
        return made[len(chosen) :]

    def _gain(self, chosen: list[Place]) -> int:
        """Take back every change, push those `chosen`, and return the gain."""
        while self._search.depth > self._depth:
            self._search.pop()
        for place in chosen:
            self._changes.push(place)
        return self._search.count - self._count

    def _add(self, chosen: list[Place], place: Place) -> int:
        self._deadline.check()
        return self._push(chosen, place)

    def _push(self, chosen: list[Place], place: Place) -> int:
        """With `chosen` pushed, push one more change and return the gain."""
        self._changes.push(place)
        gain = self._search.count - self._count
        if (gain, -len(chosen) - 1) > (self._best[0], -len(self._best[1])):
            self._best = gain, [*chosen, place]
        return gain

    def _edge(self, chosen: list[Place]) -> list[Place]:
        """With `chosen` pushed, the places of which any further gain must include at least one."""
        if (key := frozenset(chosen)) not in self._edges:
            telling = self._changes.telling(
                self._weights != 0, (False, True) if (self._weights < 0).any() else (False,)
            )
            self._edges = {} if len(self._edges) > _MOST_KEPT else self._edges
            self._edges[key] = [place for place in self._changes.places(telling) if place not in key]
        return self._edges[key]

    def _chains(self, chosen: list[Place], old: set[Place], longest: int) -> Chains:
        """Every chain of up to `longest` changes that continues from `chosen`, which must be pushed already."""
        found, edge = [], self._edge(chosen)
        for place in (place for place in edge if place not in old):
            found.append((self._add(chosen, place), longer := [*chosen, place]))
            found += self._chains(longer, old.union(edge), longest - 1) if longest > 1 and len(longer) < self._k else []
            self._search.pop()
        return found

    def _traced_chains(self, chosen: list[Place]) -> Chains:
        """Push the next edges a place at a time, and trace a chain back from each of the places that gain most."""
        search, places, rises = self._search, self._push_edges(chosen, set()), []
        self._gain(chosen)
        for at, place in enumerate(places):
            before = search.count
            self._changes.push(place)
            if search.count > before:
                restored = [unit for unit in search.changed.tolist() if search.is_supplied(unit)]
                rises += [(search.count - before, at, unit) for unit in restored[:1]]
        # The first to be restored is the nearest, and so the likeliest to be in reach.
        traced = rises[:1] + sorted(rises[1:], key=lambda rise: -rise[0])[: _MOST_TRACED - 1]
        chains = (self._chain_to(unit, chosen, places[: at + 1]) for _, at, unit in traced)
        return [chain for chain in chains if chain]

    def _chain_to(self, unit: int, chosen: list[Place], places: list[Place]) -> tuple[int, list[Place]] | None:
        """Find a chain backwards. The place whose push restores the unit is needed; push it first, and repeat."""
        needed = list[Place]()
        self._gain(chosen)
        while len(chosen) + len(needed) < self._k:
            at = next((at for at, place in enumerate(places) if self._restores(unit, place)), None)
            if at is None:  # a change has done harm
                break
            needed, places = [places[at], *needed], places[:at]
            self._gain(all_but_last := chosen + needed[:-1])
            gain = self._add(all_but_last, needed[-1])
            if self._search.is_supplied(unit):
                return gain, chosen + needed
        return None

    def _restores(self, unit: int, place: Place) -> bool:
        self._changes.push(place)
        return self._search.is_supplied(unit)

    def _take_chains(self, chains_after: Callable[[list[Place]], Chains]) -> None:
        """Take the chain that gains most for its length, again and again."""
        chosen = list[Place]()
        while len(chosen) < self._k:
            gain, made = self._gain(chosen), len(chosen)
            chains = [each for each in chains_after(chosen) if each[0] > gain]
            if not chains:
                break
            chosen = max(chains, key=lambda each: (each[0] - gain) / (len(each[1]) - made))[1]
        self._gain([])

    def _try_all(self, chosen: list[Place], tried: set[Place]) -> None:
        for place in [place for place in self._edge(chosen) if place not in tried]:
            if self._k - len(chosen) > _FEWEST_BOUNDED and self._most(chosen, tried) <= self._best[0]:
                return
            tried = tried | {place}
            self._add(chosen, place)
            if len(chosen) + 1 < self._k:
                self._try_all([*chosen, place], tried)
            self._search.pop()
