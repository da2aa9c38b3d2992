"""The few changes of one marker that bring the most back into supply.

Only a change at the edge of what is supplied can begin to help, and it brings new places to that edge. So the search
first follows such *chains*, ever further, and then tries every set that can be built up in that way. Where the edge is
wide there are too many long chains to follow, so it also changes one whole edge after another, and traces back from the
units that this restores.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import pairs_at
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.inspection import inspect, nodes_of
from fastsupply.engine.analysis.lifelines import Changes, possible_changes, telling_hexes
from fastsupply.engine.program.areas import Marked
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.errors import ScenarioError
from fastsupply.values import read_only

Place = Any  # a hex, or a pair of them in rising order
Chains = list[tuple[int, list[Place]]]  # each with the gain at its end
_MOST_KEPT = 20_000  # the most edges that are cached
_MOST_TRACED = 8  # the most units that are traced back from, for each chain chosen
_FEWEST_BOUNDED = 2  # with no more changes left than this, trying them costs less than a bound


@dataclass(frozen=True, eq=False)
class Repair:
    """The marker takes `value` in `places`, which are flat indices, or [n, 2] of them for hexsides.

    `restored` are unit indices, and `gain` is the rise in count. `proven` and `stopped` are as in a `Cut`.
    """

    marker: str
    value: bool
    places: NDArray[np.int64]
    gain: int
    restored: NDArray[np.int64]
    proven: bool
    stopped: str | None


class Moves(Protocol):
    """The calls of a `Search` with which repairs are tried."""

    @property
    def count(self) -> int: ...
    @property
    def depth(self) -> int: ...
    @property
    def supplied(self) -> NDArray[np.bool_]: ...
    @property
    def changed(self) -> NDArray[np.int64]: ...
    @property
    def markers(self) -> Mapping[str, NDArray[np.bool_]]: ...
    def is_supplied(self, unit: int) -> bool: ...
    def push_marker(self, marker: str, place: Place, value: bool) -> None: ...
    def pop(self) -> None: ...


class RepairFinder:
    def __init__(
        self,
        search: Moves,
        play: LineOfPlay,
        marker: str,
        value: bool | None,
        where: NDArray[np.bool_],
        k: int,
        deadline: Deadline,
    ) -> None:
        """`search` is a copy that is ready for the marker, and `play` is its line of play. They are left in any state."""
        self._search, self._marker, self._k, self._deadline = search, marker, k, deadline
        self._play, self._depth, self._count, self._supplied = play, search.depth, search.count, search.supplied
        self._grid, self._marks = self._play.variant.planner.layout.grid, search.markers[marker]
        self._value = self._helpful_value() if value is None else value
        self._open = self._marks != self._value
        if self._marks.ndim == 3:
            around = self._grid.neighbours(np.arange(self._grid.size)).reshape(self._marks.shape)
            where = (where[..., None] | where.take(around)) & (around >= 0)
        self._open &= where
        self._may_harm = True in self._effects(self._value) or bool((self._play.weights < 0).any())
        self._edges: dict[frozenset[Place], list[Place]] = {}
        self._best: tuple[int, list[Place]] = 0, []

    def _causes(self, value: bool) -> Changes:
        markers = self._play.markers.with_rival(self._marker) if value else (self._marker,)
        marked = (node for node in nodes_of(self._play.variant) if isinstance(node, Marked))
        return {node: [value != (node.marker[0] == self._marker)] for node in marked if node.marker[0] in markers}

    def _effects(self, value: bool) -> set[bool]:
        """The values of `supplied` that some unit could lose."""
        changes = possible_changes(nodes_of(self._play.variant), self._causes(value))
        return {each for area, _ in self._play.variant.planner.reads for each in changes[area]}

    def _helpful_value(self) -> bool:
        helpful = [value for value in (True, False) if False in self._effects(value)]
        if len(helpful) > 1:
            raise ScenarioError(f"both setting and clearing {self._marker} can help, so give the value that it takes")
        return helpful == [True]

    def find(self) -> Repair:
        stopped, chosen = self._deadline.run(self._look), self._best[1]
        for place in chosen[::-1]:  # leave out any that turned out to be needless
            if self._gain(fewer := [each for each in chosen if each != place]) >= self._best[0]:
                chosen = fewer
        gain = self._gain(chosen)
        places = np.array(chosen, np.int64).reshape((-1, 2) if self._marks.ndim == 3 else -1)
        restored = read_only(np.flatnonzero(self._search.supplied & ~self._supplied))
        return Repair(self._marker, self._value, read_only(places), gain, restored, stopped is None, stopped)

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
                self._search.push_marker(self._marker, place, self._value)
            made += edge
        return made[len(chosen) :]

    def _gain(self, chosen: list[Place]) -> int:
        """Take back every change, push those `chosen`, and return the gain."""
        while self._search.depth > self._depth:
            self._search.pop()
        for place in chosen:
            self._search.push_marker(self._marker, place, self._value)
        return self._search.count - self._count

    def _add(self, chosen: list[Place], place: Place) -> int:
        self._deadline.check()
        return self._push(chosen, place)

    def _push(self, chosen: list[Place], place: Place) -> int:
        """With `chosen` pushed, push one more change and return the gain."""
        self._search.push_marker(self._marker, place, self._value)
        gain = self._search.count - self._count
        if (gain, -len(chosen) - 1) > (self._best[0], -len(self._best[1])):
            self._best = gain, [*chosen, place]
        return gain

    def _edge(self, chosen: list[Place]) -> list[Place]:
        """With `chosen` pushed, the places of which any further gain must include at least one."""
        if (key := frozenset(chosen)) not in self._edges:
            weights, telling = self._play.weights, np.zeros_like(self._open)
            values = (False, True) if (weights < 0).any() else (False,)
            found = telling_hexes(inspect(self._play), weights != 0, self._causes(self._value), values)
            for node, hexes in found.items():
                assert isinstance(node, Marked)
                telling[..., slice(None) if node.marker[1] is None else node.marker[1]] |= hexes
            self._edges = {} if len(self._edges) > _MOST_KEPT else self._edges
            self._edges[key] = [place for place in self._places(telling & self._open) if place not in key]
        return self._edges[key]

    def _places(self, flags: NDArray[np.bool_]) -> list[Place]:
        if flags.ndim == 2:
            return np.flatnonzero(flags).tolist()
        pairs = np.sort(pairs_at(self._grid, np.flatnonzero(flags)))
        return sorted(set(map(tuple, pairs.tolist())))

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
            search.push_marker(self._marker, place, self._value)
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
        self._search.push_marker(self._marker, place, self._value)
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
