"""Supply for a game AI: make and unmake moves, score candidates, find threats."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import integer_array, whole_number, within
from fastsupply.engine.layout import bits_at
from fastsupply.engine.paths import lifelines
from fastsupply.engine.search_state import TRIAL_ENEMY, TRIAL_FRIEND, copy_state, new_state
from fastsupply.engine.threads import MAX_THREADS, Progress, share_out
from fastsupply.errors import ScenarioError
from fastsupply.kernels.search import moves
from fastsupply.kernels.search.handle import HandleType
from fastsupply.kernels.search.state import FRAME, State
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES
from fastsupply.values import read_only

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver

MAX_WEIGHT = 10**11  # so that no count overflows
MAX_DEPTH = 10**9
MOVES_A_TURN = 2048  # what a thread takes at a time
_INTEGERS = frozenset([int, np.int64, np.int32])


def checked_weights(weights: Any, units: int) -> NDArray[np.int64]:
    weights = np.ones(units, np.int64) if weights is None else integer_array("weights", weights, (units,))
    within("weights", weights, -MAX_WEIGHT, MAX_WEIGHT)
    return weights.astype(np.int64)


class Search:
    """One side's supply along a line of play. Made by `solver.search`; it belongs to one thread.

    It can be passed to a function compiled with `numba.njit`, where `push`, `pop`, `count`, `depth`,
    `key`, `hex_of` and `is_supplied` work as they do here.
    """

    _numba_type_ = HandleType()

    def __init__(self, solver: "Solver[Any]", state: State) -> None:
        self._solver, self._state, self._address = solver, state, state._address
        self._unit_count, self._hex_count = len(solver._plan.role), solver._chain.grid.size
        self._helpers: list[Search] = []

    @classmethod
    def _starting(cls, solver: "Solver[Any]", hexes: Any, weights: Any) -> "Search":
        return cls(solver, new_state(solver.solve(hexes), checked_weights(weights, solver._position_shape[0])))

    def push(self, unit: int, hex: int) -> None:
        """Move a unit of either side, by index, to a flat index. -1 takes it off the map."""
        plain = type(unit) in _INTEGERS and type(hex) in _INTEGERS
        if not (plain and 0 <= unit < self._unit_count and -1 <= hex < self._hex_count):
            unit, hex = self._unit(unit), whole_number("hex", hex, -1, self._hex_count - 1)
        self._push(unit, hex)

    def _push(self, unit: int, hex: int) -> None:
        while not moves.push.compiled(self._state, unit, hex):
            self.reserve(2 * self.depth)

    def pop(self) -> None:
        """Take back the last move."""
        if not moves.pop.compiled(self._state):
            raise IndexError("pop at depth 0: there is no move to take back")

    def reserve(self, depth: int) -> None:
        """Make room for compiled code to push to this depth. From Python, room is made as needed."""
        words, frames = FRAME * whole_number("depth", depth, 0, MAX_DEPTH), self._state.frames
        if words > len(frames):
            grown = np.empty(words, np.int64)
            grown[: FRAME * self.depth] = frames[: FRAME * self.depth]
            self._state.frames = grown

    def copy(self) -> "Search":
        """An independent search at the same position, with the same moves to take back."""
        return Search(self._solver, copy_state(self._state))

    def __copy__(self) -> "Search":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        made = self._state.frames[: FRAME * self.depth].copy()
        return _restore, (self._solver, self.position, self._state.weight[: self._unit_count], made)

    @property
    def count(self) -> int:
        """The total weight of the units in supply."""
        return self._state.count

    @property
    def depth(self) -> int:
        return self._state.depth

    @property
    def key(self) -> int:
        """A signed 64-bit hash of the position, the same whatever moves led to it."""
        return self._state.key

    @property
    def position(self) -> NDArray[np.int64]:
        return self._state.hex[: self._unit_count].astype(np.int64)

    @property
    def supplied(self) -> NDArray[np.bool_]:
        reached = bits_at(self._plane(-1), self._state.slot[: self._unit_count])
        return read_only(reached & self._solver._chain.friendly)

    @property
    def changed(self) -> NDArray[np.int64]:
        """The units that the last move not yet taken back put into supply or out of it."""
        return self._changes(-1, -1) if self.depth else np.empty(0, np.int64)

    def _changes(self, unit: int, hex: int) -> NDArray[np.int64]:
        state = self._state
        moves.list_changes(state, unit, hex)
        units, times = np.unique(state.changed_units[: state.changes], return_counts=True)
        return units[(times == 1) & (units < self._unit_count)].astype(np.int64)

    def hex_of(self, unit: int) -> int:
        return self._state.hex.item(self._unit(unit))

    def is_supplied(self, unit: int) -> bool:
        unit = self._unit(unit)
        return bool(self._solver._chain.friendly[unit] and bits_at(self._plane(-1), self._state.slot[unit]))

    def evaluate(self, units: Any, hexes: Any, *, threads: int | None = None) -> NDArray[np.int64]:
        """The count after `units[i]` alone moves to `hexes[i]`. `threads` defaults to the solver's."""
        units = np.ascontiguousarray(integer_array("units", units, (None,)), np.int64)
        hexes = np.ascontiguousarray(integer_array("hexes", hexes, units.shape), np.int64)
        return self._evaluate(self._unit_count, units, hexes, threads)

    def threats(self, *, threads: int | None = None, progress: Progress = None) -> NDArray[np.int64]:
        """[rows, columns]: the fall in count if a new enemy combat unit, with its zone of control, stood there.

        It is 0 on water and where a friendly unit stands.
        """
        chain, supply = self._solver._chain, self._solver.solve(self.position)
        counted = supply.supplied & (self._state.weight[: self._unit_count] != 0)
        # A unit can be cut off only by closing a hex of every path that it has, so of any one path.
        vital = lifelines(supply, supply.position[counted])
        near_vital = vital | (chain.grid.facing(vital & ~self._holding(COVERS)) != 0)
        return -self._gains(
            TRIAL_ENEMY, near_vital & chain.passable & ~self._holding(COVERS, BYSTANDER), threads, progress
        )

    def reliefs(self, *, threads: int | None = None, progress: Progress = None) -> NDArray[np.int64]:
        """[rows, columns]: the rise in count if a new friendly combat unit, itself uncounted, stood there."""
        closed = self._solver._chain.passable & ~self._solver.solve(self.position)._open()
        return self._gains(TRIAL_FRIEND, closed & ~self._holding(OCCUPIES, CONTROLS), threads, progress)

    def victims(self, hex: int) -> NDArray[np.int64]:
        """The units behind `threats()` at this flat index."""
        hex = whole_number("hex", hex, 0, self._hex_count - 1)
        chain = self._solver._chain
        barred = not chain.passable.item(hex) or (chain.friendly & (self.position == hex)).any()
        return self._trial(TRIAL_ENEMY, -1 if barred else hex)

    def relieved(self, hex: int) -> NDArray[np.int64]:
        """The units behind `reliefs()` at this flat index."""
        return self._trial(TRIAL_FRIEND, whole_number("hex", hex, 0, self._hex_count - 1))

    def __repr__(self) -> str:
        return f"<Search for {self._solver._side}: depth {self.depth}, count {self.count}>"

    def _unit(self, unit: Any) -> int:
        if not self._unit_count:
            raise ScenarioError("the scenario has no units")
        return whole_number("unit", unit, 0, self._unit_count - 1)

    def _plane(self, number: int) -> NDArray[np.int64]:
        return self._state.memory[: self._state.first_level[0]].reshape(-1, self._solver._layout.strips.size)[number]

    def _holding(self, *roles: int) -> NDArray[np.bool_]:
        return self._solver._layout.unpack(np.bitwise_or.reduce([self._plane(role) for role in roles]))

    def _trial(self, trial_unit: int, hex: int) -> NDArray[np.int64]:
        return self._changes(self._unit_count + trial_unit, hex)

    def _gains(
        self, trial_unit: int, candidates: NDArray[np.bool_], threads: int | None, progress: Progress = None
    ) -> NDArray[np.int64]:
        hexes = np.flatnonzero(candidates)
        units = np.full(len(hexes), self._unit_count + trial_unit)
        gains = np.zeros(candidates.shape, np.int64)
        gains[candidates] = self._evaluate(len(self._state.hex), units, hexes, threads, progress) - self.count
        return gains

    def _evaluate(
        self, movable: int, units: np.ndarray, hexes: np.ndarray, threads: int | None, progress: Progress = None
    ) -> NDArray[np.int64]:
        threads = self._solver._threads if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        counts = np.empty(len(units), np.int64)

        def work(search: Search, part: slice) -> bool:
            return moves.evaluate(search._state, movable, units[part], hexes[part], counts[part])

        helpers = self._caught_up_helpers(min(threads - 1, (len(counts) - 1) // MOVES_A_TURN))
        kept, self._helpers = self._helpers, []  # after an interrupt, their threads may still be at work
        in_range = share_out(work, [self, *helpers], len(counts), MOVES_A_TURN, progress)
        self._helpers = kept
        if not in_range:
            within("units", units, 0, movable - 1)
            self._solver._refuse("hexes", hexes)
        return counts

    def _caught_up_helpers(self, wanted: int) -> list["Search"]:
        """Copies for other threads. They are kept, since catching up costs less than copying a large map."""
        self._helpers += [self.copy() for _ in range(wanted - len(self._helpers))]
        helpers = self._helpers[: max(wanted, 0)]
        for helper in helpers:
            for unit in np.flatnonzero(helper._state.hex != self._state.hex).tolist():
                helper._push(unit, self._state.hex[unit])
            helper._state.depth = helper._state.logged_depth = helper._state.logged = 0
        return helpers


def _restore(solver: "Solver[Any]", hexes: Any, weights: Any, frames: NDArray[np.int64]) -> Search:
    search = solver.search(hexes=hexes, weights=weights)
    search.reserve(len(frames) // FRAME)
    search._state.frames[: len(frames)] = frames
    search._state.depth = search._state.logged_depth = len(frames) // FRAME
    return search
