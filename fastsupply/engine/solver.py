"""One side's supply rules on one map, planned once and solved for any position."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import integer_array, whole_number, within
from fastsupply.engine.layout import Plane
from fastsupply.engine.plan import Plan
from fastsupply.engine.planner import Planner
from fastsupply.engine.program import Program
from fastsupply.engine.program.areas import Node
from fastsupply.engine.runs import Workspace, new_worker
from fastsupply.engine.supply import Supply
from fastsupply.engine.threads import MAX_THREADS, Helper, Spares, usable_cores
from fastsupply.errors import ScenarioError
from fastsupply.kernels import solve as kernels
from fastsupply.kernels.shared_solve import count_counters, join_solve
from fastsupply.lazy import cached

if TYPE_CHECKING:
    from fastsupply.engine.batch import Batcher
    from fastsupply.engine.search import Search

WORDS_A_THREAD = 8192  # some 400,000 hexes; for fewer, starting a thread costs more than it saves
Result = TypeVar("Result", bound=Supply, covariant=True)

_INT64, _INT32, _BOOL = np.dtype(np.int64), np.dtype(np.int32), np.dtype(bool)


class Solver(Generic[Result]):
    """Made by a scenario's `solver`. It can be pickled, and shared between threads."""

    def __init__(self, program: Program, result: type[Result], scenario: Any, side: str, threads: int) -> None:
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.program, self.scenario, self.side, self._result = program, scenario, side, result
        self._planner = Planner(program)
        self._plan, strips = self._planner.for_solves(), self._planner.layout.strips
        self._position_shape, self._planes_shape = program.friendly.shape, (len(self._plan.kept), strips.size)
        # Helpers spin while they wait, so there must be a core for each.
        worthwhile = strips.words // WORDS_A_THREAD if self.threads > 1 else 0
        helpers = worthwhile and min(self.threads, worthwhile, usable_cores()) - 1
        self._helpers = [Helper(partial(new_worker, self._plan)) for _ in range(helpers)]
        # As `Spares` does, without the microsecond that a `with` costs.
        self._idle: list[Workspace] = []
        self._probes: dict[tuple[Node, ...], Spares[Workspace]] = {}

    def solve(self, hexes: Any) -> Result:
        """Supply with each unit at its flat index in `hexes`, or off the map at -1."""
        shape = self._position_shape
        if type(hexes) is not np.ndarray or hexes.dtype is not _INT64 or hexes.shape != shape:
            hexes = integer_array("hexes", hexes, shape).astype(_INT64)
        # A rider's slot does not tell whether it has a hex of its own, so then the result keeps the position.
        given = None if self.program.carrier is None else hexes.copy()
        hexes = hexes.ravel() if given is None else given  # ravel copies only if it is not contiguous
        slots, supplied, planes = np.empty(shape, _INT32), np.zeros(shape, _BOOL), np.empty(self._planes_shape, _INT64)
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self._plan)
        if self._helpers:
            in_range = self._solve_shared(space, hexes, slots, planes, supplied)
        else:
            in_range = kernels.solve.compiled(space.job, hexes, slots, planes, supplied)
        self._idle.append(space)
        if not in_range:
            self._refuse("hexes", hexes)
        supplied.setflags(False)  # type: ignore[call-arg]  # the keyword costs as much as the call
        return self._result(self, given, slots, planes, supplied)

    def _solve_shared(self, space: Workspace, *arrays: Any) -> bool:
        join, threads = join_solve.compiled, len(self._helpers) + 1
        arguments = (space.job, *arrays, np.zeros(count_counters(space.job, threads), _INT64), threads)
        for thread, helper in enumerate(self._helpers, 1):
            helper.offer(join, *arguments, thread)
        return join(space.worker, *arguments, 0)

    def _planes_of(self, nodes: Sequence[Node], slots: NDArray[np.int32]) -> Plane:
        """Other nodes of the program, or new ones from its builder, with the units in the slots that a solve gave them."""
        if (key := tuple(nodes)) not in self._probes:
            self._probes[key] = Spares(partial(Workspace, self._planner.for_nodes(nodes)))
        with self._probes[key].lent() as space:
            planes = np.empty((len(space.plan.kept), self._planes_shape[1]), _INT64)
            kernels.solve(space.job, np.empty(0, _INT64), slots, planes, np.empty(0, _BOOL))
        return planes

    def solve_many(self, positions: Any) -> NDArray[np.bool_]:
        """`Supply.supplied` for each of [worlds, units] positions, as bool [worlds, units]."""
        positions = self._positions(positions)
        supplied = np.zeros(positions.shape, bool)
        if not self._batcher.fill(positions, supplied, self.threads):
            self._refuse("positions", positions)
        return supplied

    @cached
    def _batcher(self) -> "Batcher":
        from fastsupply.engine.batch import Batcher  # a single solve need not wait for its kernels to be defined

        return Batcher(self._count_plan)

    @cached
    def _count_plan(self) -> Plan:
        return self._planner.for_counts()

    def _positions(self, positions: Any) -> NDArray[Any]:
        shape = self._position_shape
        empty = isinstance(positions, list | tuple) and not positions
        return integer_array("positions", np.empty((0, *shape)) if empty else positions, (None, *shape))

    def layers_many(self, positions: Any) -> NDArray[np.bool_]:
        """`Supply.layers` for each of [worlds, units] positions, as bool [worlds, layers, rows, columns]."""
        positions, layout = self._positions(positions), self._planner.layout
        within("positions", positions, -1, layout.grid.size - 1)
        layers = np.empty((len(positions), len(self.program.layers), *layout.grid.shape), bool)
        for world, hexes in enumerate(positions):
            layers[world] = layout.unpack(self.solve(hexes)._planes)
        return layers

    def search(self, *, hexes: Any = None, weights: Any = None) -> "Search":
        """A search from `hexes` (the scenario's by default), whose count weighs each unit by `weights` (1)."""
        from fastsupply.engine.search import Search  # a single solve need not wait for its kernels to be defined

        return Search._starting(self, self.scenario.units.hex if hexes is None else hexes, weights)

    def _refuse(self, what: str, hexes: np.ndarray) -> None:
        """Name the hex that a kernel found out of range."""
        within(what, hexes, -1, self.program.builder.grid.size - 1)
        raise ScenarioError(f"{what} changed while it was being read")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(self.scenario.solver, threads=self.threads), (self.side,)

    def __repr__(self) -> str:
        return f"<Solver for {self.side}: {self._position_shape[0]} units on {self.program.builder.grid!r}>"
