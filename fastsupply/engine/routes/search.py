"""`Search` for a Network. Each answer is a fresh solve, in compiled code."""

import hashlib
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import hex_array, integer_array, whole_number, within
from fastsupply.engine.search import checked_weights
from fastsupply.engine.search_state import TRIAL_ENEMY, TRIAL_FRIEND
from fastsupply.engine.threads import MAX_THREADS, Progress, share_out
from fastsupply.kernels.routes import solve as kernels
from fastsupply.values import read_only

if TYPE_CHECKING:
    from fastsupply.engine.routes.solver import RouteSolver


class RouteSearch:
    """It has the members of `Search`, but cannot be passed to compiled code."""

    def __init__(self, solver: "RouteSolver[Any]", hexes: Any, weights: Any) -> None:
        self._solver, self._units, self._hexes = solver, solver._units, solver._network.grid.size
        self._weights = checked_weights(weights, self._units)
        self._position = np.append(hex_array("hexes", hexes, (self._units,), self._hexes), [-1, -1])
        self._made: list[tuple[int, int, NDArray[np.bool_]]] = []  # the unit, the hex it left, and the answer before
        self._supplied = self._solved(self._position)

    def _solved(self, position: NDArray[np.int64]) -> NDArray[np.bool_]:
        return read_only(self._solver._solve_worlds(position[None])[0, : self._units])

    def _unit(self, unit: Any) -> int:
        return whole_number("unit", unit, 0, self._units - 1)

    def push(self, unit: int, hex: int) -> None:
        unit, hex = self._unit(unit), whole_number("hex", hex, -1, self._hexes - 1)
        self._made.append((unit, int(self._position[unit]), self._supplied))
        self._position[unit] = hex
        self._supplied = self._solved(self._position)

    def pop(self) -> None:
        if not self._made:
            raise IndexError("pop at depth 0: there is no move to take back")
        unit, hex, self._supplied = self._made.pop()
        self._position[unit] = hex

    def copy(self) -> "RouteSearch":
        other = object.__new__(RouteSearch)
        other.__dict__.update(self.__dict__, _position=self._position.copy(), _made=list(self._made))
        return other

    __copy__ = copy

    @property
    def supplied(self) -> NDArray[np.bool_]:
        return self._supplied

    @property
    def count(self) -> int:
        return int(self._supplied @ self._weights)

    @property
    def depth(self) -> int:
        return len(self._made)

    @property
    def position(self) -> NDArray[np.int64]:
        return self._position[: self._units].copy()

    @property
    def key(self) -> int:
        return int.from_bytes(
            hashlib.blake2b(self._position.astype("<i8").tobytes(), digest_size=8).digest(), signed=True
        )

    @property
    def changed(self) -> NDArray[np.int64]:
        return np.flatnonzero(self._supplied != (self._made[-1][2] if self._made else self._supplied))

    def hex_of(self, unit: int) -> int:
        return int(self._position[self._unit(unit)])

    def is_supplied(self, unit: int) -> bool:
        return bool(self._supplied[self._unit(unit)])

    def evaluate(self, units: Any, hexes: Any, *, threads: int | None = None) -> NDArray[np.int64]:
        units = integer_array("units", units, (None,)).astype(np.int64)
        within("units", units, 0, self._units - 1)
        return self._evaluate(units, hex_array("hexes", hexes, units.shape, self._hexes), threads)

    def threats(self, *, threads: int | None = None, progress: Progress = None) -> NDArray[np.int64]:
        supply, network = self._solver.solve(self.position), self._solver._network
        # To matter, an enemy must close a hex that supply reaches, or stand on a bank.
        reached = supply._within(supply._costs[-1], self._solver._unit_limit)
        near = reached | (network.grid.facing(reached) != 0) if network.zoc is not None else reached.copy()
        near.flat[self._solver._packed.banks] = True
        return -self._gains(TRIAL_ENEMY, near & self._free(), threads, progress)

    def reliefs(self, *, threads: int | None = None, progress: Progress = None) -> NDArray[np.int64]:
        return self._gains(
            TRIAL_FRIEND, self._solver._network.passable & ~self._solver.solve(self.position)._open(), threads, progress
        )

    def victims(self, hex: int) -> NDArray[np.int64]:
        hex = whole_number("hex", hex, 0, self._hexes - 1)
        return self._trial(TRIAL_ENEMY, hex if self._free().item(hex) else -1)

    def relieved(self, hex: int) -> NDArray[np.int64]:
        return self._trial(TRIAL_FRIEND, whole_number("hex", hex, 0, self._hexes - 1))

    def _free(self) -> NDArray[np.bool_]:
        """The land hexes that hold no friendly unit."""
        free, own = self._solver._network.passable.copy(), self.position[self._solver._network.friendly]
        free.flat[own[own >= 0]] = False
        return free

    def _trial(self, trial_unit: int, hex: int) -> NDArray[np.int64]:
        position = self._position.copy()
        position[self._units + trial_unit] = hex
        return np.flatnonzero(self._solved(position) != self._supplied)

    def _gains(
        self, trial_unit: int, candidates: NDArray[np.bool_], threads: int | None, progress: Progress = None
    ) -> NDArray[np.int64]:
        hexes, gains = np.flatnonzero(candidates), np.zeros(candidates.shape, np.int64)
        gains[candidates] = (
            self._evaluate(np.full(len(hexes), self._units + trial_unit), hexes, threads, progress) - self.count
        )
        return gains

    def _evaluate(
        self, units: np.ndarray, hexes: np.ndarray, threads: int | None, progress: Progress = None
    ) -> NDArray[np.int64]:
        solver = self._solver
        threads = solver._threads if threads is None else whole_number("threads", threads, 1, MAX_THREADS)

        moves = np.ascontiguousarray(np.stack([units, hexes], axis=1), np.int64)
        counts = np.empty(len(moves), np.int64)

        def work(_: int, part: slice) -> bool:
            if solver._network.riders is not None:
                counts[part] = self._evaluate_whole(moves[part])
                return True
            supplied, position = np.empty(self._units, bool), self._position.copy()
            with solver._spares.lent() as scratch:
                plan, limit = solver._packed.plan, solver._unit_limit
                kernels.evaluate(plan, scratch, position, limit, self._weights, moves[part], supplied, counts[part])
            return True

        share_out(work, range(max(min(threads, len(moves)), 1)), len(moves), 1 + 2**22 // self._hexes, progress)
        return counts

    def _evaluate_whole(self, moves: np.ndarray) -> NDArray[np.int64]:
        """A move may take riders along, which the kernel does not know of, so each becomes a whole position."""
        counts = []
        for some in np.array_split(moves, 1 + len(moves) * len(self._position) // 2**18):
            positions = self._position[None].repeat(len(some), axis=0)
            positions[np.arange(len(some)), some[:, 0]] = some[:, 1]
            counts.append(self._solver._solve_worlds(positions)[:, : self._units] @ self._weights)
        return np.concatenate(counts)

    def __repr__(self) -> str:
        return f"<Search for {self._solver._side}: depth {self.depth}, count {self.count}>"
