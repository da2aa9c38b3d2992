"""One side's supply rules on one map, packed once and solved for any position."""

from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import integer_array, whole_number, within
from fastsupply.engine.batch import Batcher
from fastsupply.engine.chain import Chain
from fastsupply.engine.layout import Layout
from fastsupply.engine.packing import confine, dense_limit, fits_halo, new_scratch, new_worker, pack
from fastsupply.engine.search import Search
from fastsupply.engine.supply import Supply
from fastsupply.engine.threads import MAX_THREADS, Helper, usable_cores
from fastsupply.errors import ScenarioError
from fastsupply.kernels import solve as kernels
from fastsupply.kernels.shared_solve import count_counters, join_solve
from fastsupply.lazy import cached

WORDS_A_THREAD = 8192  # some 400,000 hexes; for fewer, starting a thread costs more than it saves
Result = TypeVar("Result", bound=Supply)

_INT64, _INT32, _BOOL = np.dtype(np.int64), np.dtype(np.int32), np.dtype(bool)


class Solver(Generic[Result]):
    """Made by a scenario's `solver`. It can be pickled, and shared between threads."""

    def __init__(self, chain: Chain, result: type[Result], scenario: Any, side: str, threads: int) -> None:
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._result, self._scenario, self._side = result, scenario, side
        self._chain = confine(chain)
        self._layout = Layout(chain.grid, max(dense_limit(chain, leg) for leg in chain.dense))
        self._plan = pack(self._chain, self._layout)
        self._position_shape = chain.friendly.shape
        self._planes_shape = (len(chain.nets) + 1, self._layout.strips.size)
        # Helpers spin while they wait, so there must be a core for each.
        worthwhile = self._layout.strips.words // WORDS_A_THREAD if self._threads > 1 and fits_halo(self._plan) else 0
        helpers = worthwhile and min(self._threads, worthwhile, usable_cores()) - 1
        self._helpers = [Helper(partial(new_worker, self._plan)) for _ in range(helpers)]
        # As `Spares` does, without the microsecond that a `with` costs.
        self._idle_scratch: list[kernels.Scratch] = []

    def solve(self, hexes: Any) -> Result:
        """Supply with each unit at its flat index in `hexes`, or off the map at -1."""
        shape = self._position_shape
        if type(hexes) is not np.ndarray or hexes.dtype is not _INT64 or hexes.shape != shape:
            hexes = integer_array("hexes", hexes, shape).astype(_INT64)
        hexes = hexes.ravel()  # copies only if it is not contiguous
        slots, supplied = np.empty(shape, _INT32), np.zeros(shape, _BOOL)
        planes = np.zeros(self._planes_shape, _INT64)
        try:
            scratch = self._idle_scratch.pop()
        except IndexError:
            scratch = new_scratch(self._plan)
        if self._helpers:
            in_range = self._solve_shared(scratch, hexes, slots, planes, supplied)
        else:
            in_range = kernels.solve.compiled(self._plan, scratch, hexes, slots, planes, supplied)
        self._idle_scratch.append(scratch)
        if not in_range:
            self._refuse("hexes", hexes)
        supplied.setflags(False)  # type: ignore[call-arg]  # the keyword costs as much as the call
        return self._result(self, slots, planes, supplied)

    def _solve_shared(self, scratch: kernels.Scratch, *arrays: Any) -> bool:
        join, threads = join_solve.compiled, len(self._helpers) + 1
        arguments = (self._plan, scratch, *arrays, np.zeros(count_counters(self._plan, threads), _INT64), threads)
        for thread, helper in enumerate(self._helpers, 1):
            helper.offer(join, *arguments, thread)
        return join(scratch.worker, *arguments, 0)

    def solve_many(self, positions: Any) -> NDArray[np.bool_]:
        """`Supply.supplied` for each of [worlds, units] positions, as bool [worlds, units]."""
        return self._batcher.solve(self._positions(positions), self._threads)

    @cached
    def _batcher(self) -> Batcher:
        """It refers back to the solver, which without one is freed as soon as it is dropped."""
        return Batcher(self)

    def _positions(self, positions: Any) -> NDArray[Any]:
        shape = self._position_shape
        empty = isinstance(positions, list | tuple) and not positions
        return integer_array("positions", np.empty((0, *shape)) if empty else positions, (None, *shape))

    def layers_many(self, positions: Any) -> NDArray[np.bool_]:
        """`Supply.layers` for each of [worlds, units] positions, as bool [worlds, layers, rows, columns]."""
        positions = self._positions(positions)
        within("positions", positions, -1, self._chain.grid.size - 1)
        layers = np.empty((len(positions), len(self._chain.layer_names) - 1, *self._chain.grid.shape), bool)
        for world, hexes in enumerate(positions):
            layers[world] = self.solve(hexes)._stacked()
        return layers

    def search(self, *, hexes: Any = None, weights: Any = None) -> Search:
        """A search from `hexes` (the scenario's by default), whose count weighs each unit by `weights` (1)."""
        return Search._starting(self, self._scenario.units.hex if hexes is None else hexes, weights)

    def _refuse(self, what: str, hexes: np.ndarray) -> None:
        """Name the hex that a kernel found out of range."""
        within(what, hexes, -1, self._chain.grid.size - 1)
        raise ScenarioError(f"{what} changed while it was being read")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._chain, self._result, self._scenario, self._side, self._threads)

    def __repr__(self) -> str:
        return f"<Solver for {self._side}: {self._position_shape[0]} units on {self._chain.grid!r}>"
