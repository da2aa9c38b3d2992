"""Supply for a game AI: make and unmake moves, score candidates, find threats."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import hex_array, integer_array, whole_number, within
from fastsupply.engine.lifelines import telling_hexes
from fastsupply.engine.search_state import TRIAL_ENEMY, TRIAL_FRIEND, copy_state, new_state
from fastsupply.engine.threads import MAX_THREADS, Progress, share_out
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.search import moves
from fastsupply.kernels.search.handle import HandleType
from fastsupply.kernels.search.state import FRAME, State
from fastsupply.values import read_only

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver

MAX_WEIGHT = 10**11  # so that no count overflows
MAX_DEPTH = 10**9
MOVES_A_TURN = 2048  # what a thread takes at a time
_HEXES_A_TURN = 1 << 23
_INTEGERS = frozenset([int, np.int64, np.int32])
Model = str | int | None  # the unit that a trial unit copies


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
        self._unit_count, self._hex_count = state.units, state.run.strips.hexes
        self._helpers: list[Search] = []

    @classmethod
    def _starting(cls, solver: "Solver[Any]", hexes: Any, weights: Any) -> "Search":
        hexes = hex_array("hexes", hexes, solver._position_shape, solver.program.builder.grid.size)
        return cls(solver, new_state(solver._count_plan, hexes, checked_weights(weights, len(hexes))))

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
        return Search(self._solver, copy_state(self._solver._count_plan, self._state))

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
        return read_only(self._supplied(slice(self._unit_count)))

    def _supplied(self, units: int | slice) -> Any:
        run = self._state.run
        slots, planes = run.slots[units], self._state.read[units].astype(np.int64)
        return run.memory[planes * run.strips.size + (slots >> 6)] >> (slots & 63) & 1 != 0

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
        return bool(self._supplied(self._unit(unit)))

    def evaluate(self, units: Any, hexes: Any, *, threads: int | None = None) -> NDArray[np.int64]:
        """The count after `units[i]` alone moves to `hexes[i]`. `threads` defaults to the solver's."""
        units = np.ascontiguousarray(integer_array("units", units, (None,)), np.int64)
        hexes = np.ascontiguousarray(integer_array("hexes", hexes, units.shape), np.int64)
        return self._evaluate(self._unit_count, units, hexes, threads)

    def threats(
        self, *, like: Model = None, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int64]:
        """[rows, columns]: the fall in count if a new enemy combat unit, with its zone of control, stood there.

        It is 0 on water and where a friendly unit stands. With `like`, an id or index, the new unit is a copy of that one.
        """
        return -self._gains(TRIAL_ENEMY, like, threads, progress)

    def reliefs(
        self, *, like: Model = None, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int64]:
        """[rows, columns]: the rise in count if a new friendly combat unit, itself uncounted, stood there."""
        return self._gains(TRIAL_FRIEND, like, threads, progress)

    def victims(self, hex: int, *, like: Model = None) -> NDArray[np.int64]:
        """The units behind `threats()` at this flat index."""
        return self._trial(TRIAL_ENEMY, like, hex)

    def relieved(self, hex: int, *, like: Model = None) -> NDArray[np.int64]:
        """The units behind `reliefs()` at this flat index."""
        return self._trial(TRIAL_FRIEND, like, hex)

    def __repr__(self) -> str:
        return f"<Search for {self._solver.side}: depth {self.depth}, count {self.count}>"

    def _unit(self, unit: Any) -> int:
        if not self._unit_count:
            raise ScenarioError("the scenario has no units")
        return whole_number("unit", unit, 0, self._unit_count - 1)

    def _may_stand(self, trial_unit: int, hexes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A new enemy is not tried where a friendly unit stands."""
        program, position = self._solver.program, self.position
        taken = position[program.friendly] if trial_unit == TRIAL_ENEMY else ()
        return program.land.take(hexes) & ~np.isin(hexes, taken)

    def _cast(self, trial_unit: int, like: Model) -> int:
        """Give a trial unit the roles of `like`, or else its own, and return the index of the unit that has them.

        Every query does this first, while the trial units are off the map, so an interrupt leaves nothing to put back.
        """
        solver, roles = self._solver, self._state.roles.reshape(self._unit_count + 2, -1)
        model = unit = self._unit_count + trial_unit
        if like is not None:
            with located("like"):
                model = solver.scenario.units.index(like)
                name = f"unit {shown(solver.scenario.units.id[model])}"
                if solver.program.friendly[model] != (trial_unit == TRIAL_FRIEND):
                    wanted = "a friendly unit" if trial_unit == TRIAL_FRIEND else "an enemy"
                    raise ScenarioError(f"{name} is not {wanted} for {solver.side} supply")
                if roles[model, 0] >> NOTHING & 1:
                    raise ScenarioError(f"{name} opens hexsides to supply, which a trial unit cannot do")
        members = [False, *(role[model] for role in solver._count_plan.roles)]  # by plane
        words = np.zeros(64 * roles.shape[1], bool)
        words[: len(members)] = members
        roles[unit] = np.packbits(words, bitorder="little").view("<i8")
        return model

    def _trial(self, trial_unit: int, like: Model, hex: int) -> NDArray[np.int64]:
        hex = whole_number("hex", hex, 0, self._hex_count - 1)
        self._cast(trial_unit, like)
        return self._changes(self._unit_count + trial_unit, hex if self._may_stand(trial_unit, np.array(hex)) else -1)

    def _gains(self, trial_unit: int, like: Model, threads: int | None, progress: Progress) -> NDArray[np.int64]:
        solver, unit, model = self._solver, self._unit_count + trial_unit, self._cast(trial_unit, like)
        telling = telling_hexes(solver.solve(self.position), solver._planner.reads, self._state.weight != 0, model)
        hexes, gains = np.flatnonzero(telling), np.zeros(telling.shape, np.int64)
        hexes = hexes[self._may_stand(trial_unit, hexes)]
        counts = self._evaluate(len(self._state.hex), np.full(len(hexes), unit), hexes, threads, progress)
        gains.flat[hexes] = counts - self.count
        return gains

    def _evaluate(
        self, movable: int, units: np.ndarray, hexes: np.ndarray, threads: int | None, progress: Progress = None
    ) -> NDArray[np.int64]:
        threads = self._solver.threads if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        counts = np.empty(len(units), np.int64)

        def work(search: Search, part: slice) -> bool:
            return moves.evaluate(search._state, movable, units[part], hexes[part], counts[part])

        # Where some stage has no repair, a move may cost a whole solve.
        a_turn = (
            MOVES_A_TURN
            if self._solver._count_plan.is_local
            else min(1 + _HEXES_A_TURN // self._hex_count, MOVES_A_TURN)
        )
        helpers = self._caught_up_helpers(min(threads - 1, (len(counts) - 1) // a_turn))
        kept, self._helpers = self._helpers, []  # after an interrupt, their threads may still be at work
        in_range = share_out(work, [self, *helpers], len(counts), a_turn, progress)
        self._helpers = kept
        if not in_range:
            within("units", units, 0, movable - 1)
            self._solver._refuse("hexes", hexes)
        return counts

    def _caught_up_helpers(self, wanted: int) -> list["Search"]:
        """Copies for other threads. They are kept, since catching up costs less than copying a large map."""
        self._helpers += [self.copy() for _ in range(wanted - len(self._helpers))]
        helpers = self._helpers[: max(wanted, 0)]
        trial_roles = slice(self._unit_count * self._state.role_words, None)
        for helper in helpers:
            helper._state.roles[trial_roles] = self._state.roles[trial_roles]
            for unit in np.flatnonzero(helper._state.hex != self._state.hex).tolist():
                helper._push(unit, self._state.hex[unit])
            helper._state.depth = helper._state.logged_depth = helper._state.run.logged = 0
        return helpers


def _restore(solver: "Solver[Any]", hexes: Any, weights: Any, frames: NDArray[np.int64]) -> Search:
    search = solver.search(hexes=hexes, weights=weights)
    search.reserve(len(frames) // FRAME)
    search._state.frames[: len(frames)] = frames
    search._state.depth = search._state.logged_depth = len(frames) // FRAME
    return search
