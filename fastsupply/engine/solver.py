"""One side's supply rules on one map, planned once and solved for any position."""

from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import flag, hex_array, integer_array, whole_number, within
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace, new_worker
from fastsupply.engine.solving.probes import probe
from fastsupply.engine.solving.source import ProgramSource
from fastsupply.engine.solving.supply import Result, parts_of
from fastsupply.engine.solving.threads import MAX_THREADS, Helper
from fastsupply.engine.solving.variants import Conditions, Variants
from fastsupply.errors import ScenarioError
from fastsupply.kernels import solve as kernels
from fastsupply.kernels.cores import usable_cores
from fastsupply.kernels.desk import Desk, solve_at
from fastsupply.kernels.shared_solve import count_counters, join_solve
from fastsupply.kernels.solver_handle import SolverType
from fastsupply.values import read_only

if TYPE_CHECKING:
    from fastsupply.engine.searcher import Search
    from fastsupply.engine.solving.batch import Batch

WORDS_A_THREAD = 8192  # some 400,000 hexes; for fewer, starting a thread costs more than it saves
Supply = TypeVar("Supply", bound=Result[Any], covariant=True)

_INT64, _BOOL = np.dtype(np.int64), np.dtype(bool)
_Array, _empty = np.ndarray, np.empty  # looking up an attribute of numpy costs a hundredth of a small solve
_NO_WORDS = np.empty(0, _INT64)


def _new_desk(plan: Plan) -> Desk:
    space = Workspace(plan)
    return Desk(
        job=space.job,
        slots=space.slots,
        supplied=np.zeros(len(plan.program.friendly), np.uint8),
        busy=np.zeros(1, _INT64),
        solve=kernels.solve.address,
        solve_at=solve_at.address,
    )


class Solver(Generic[Supply]):
    """Solves any number of positions for one side. A scenario's `solver` makes it.

    It can be pickled, and shared between threads. It can also be passed to a function compiled with `numba.njit`, where
    `solve_into` works as it does here.
    """

    _numba_type_ = SolverType()

    def __init__(
        self, source: ProgramSource, side: str, result: type[Supply], threads: int, variants: Variants | None = None
    ) -> None:
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.source, self.side, self._result, self.variants = source, side, result, variants or Variants(source, side)
        own = self.variants.own
        self.program, self._planner, self._conditions = own.program, own.planner, Conditions(own)
        self._plan = self._planner.for_solves()
        self._units = len(self.program.friendly)
        self._position_shape = (self._units,)
        self._kept_words = len(self._plan.kept) * self._planner.layout.strips.size + self._units // 2 + 1
        self._helpers = self._new_helpers()
        # Plain lists do the work of `Spares` here, since a `with` would cost a microsecond.
        self._idle: list[Desk] = []
        self.idle_bare_desks: list[Desk] = []  # these work out only who is supplied

    def _new_helpers(self) -> list[Helper[Any]]:
        # Helpers spin while they wait, so there must be a core for each.
        worthwhile = self._planner.layout.strips.words // WORDS_A_THREAD if self.threads > 1 else 0
        helpers = worthwhile and min(self.threads, worthwhile, usable_cores()) - 1
        return [Helper(partial(new_worker, self._plan)) for _ in range(helpers)]

    def for_source(self, source: ProgramSource, threads: int) -> Self:
        """A solver that shares all that this one has prepared. The source may differ only in where its units stand."""
        solver = object.__new__(type(self))
        solver.__dict__.update(self.__dict__, source=source, threads=threads)
        if threads != self.threads:
            solver._helpers = solver._new_helpers()
        return solver

    def solve(self, hexes: Any, *, markers: Any = None, weather: str | None = None) -> Supply:
        """Trace supply with each unit at its flat index in `hexes`, where -1 means off the map.

        `markers` maps some markers' names to their hexes or hexsides. They and `weather` take the place of the
        scenario's.

        >>> scenario = fs.example("spearhead")
        >>> supply = scenario.solver("axis").solve(scenario.units.hex, weather="mud")
        >>> print(supply.supplied.sum())
        20
        """
        if markers is not None or weather is not None:
            return self._solve_varied(hexes, markers, weather)
        if type(hexes) is not _Array or hexes.dtype is not _INT64 or hexes.strides != (8,):
            hexes = self._position(hexes)
        # A rider's slot does not tell whether it has a hex of its own, so then the result keeps the position.
        given = None
        if self.program.carrier is not None:
            hexes = given = hexes.copy()
        kept, supplied = _empty(self._kept_words, _INT64), _empty(self._units, _BOOL)
        try:
            desk = self._idle.pop()
        except IndexError:
            desk = _new_desk(self._plan)
        solved = (self._solve_shared if self._helpers else solve_at.compiled)(desk, hexes, kept, supplied)
        self._idle.append(desk)
        if not solved:
            self._refuse("hexes", self._position(hexes))
        supplied.setflags(False)  # type: ignore[call-arg]  # the keyword costs as much as the call
        return self._result(self, self._conditions, given, kept, supplied)

    def _solve_varied(self, hexes: Any, markers: Any, weather: Any) -> Supply:
        known, position = self.variants.markers, hex_array("hexes", hexes, self._position_shape, self.source.grid.size)
        masks = known.checked(markers)
        variant = self.variants.of(known.weathers_of(None if weather is None else [weather], 1).item(), masks)
        conditions = Conditions.of(variant, {name: read_only(mask.copy()) for name, mask in masks.items()})
        with probe(conditions, position, None) as (space, supplied):
            slots = space.slots[: self._units + self._units % 2].view(_INT64)
            kept = np.concatenate([space.planes[space.plan.kept].ravel(), slots])
        return self._result(self, conditions, position, kept, read_only(supplied))

    def solve_into(self, hexes: Any, supplied: NDArray[np.bool_]) -> None:
        """Fill `supplied`, a contiguous bool array, with `solve(hexes).supplied`. Bad input leaves it as it was.

        Nothing is allocated if `hexes` is a contiguous int64 array.
        """
        if type(hexes) is not _Array or hexes.dtype is not _INT64 or hexes.strides != (8,):
            hexes = self._position(hexes)
        plain = type(supplied) is _Array and supplied.dtype is _BOOL and supplied.strides == (1,)
        if not (plain and supplied.flags.writeable):
            self._check_output(supplied)
        if self._helpers:  # the helpers' memory is laid out for the whole plan, so the bare plan will not do
            try:
                desk = self._idle.pop()
            except IndexError:
                desk = _new_desk(self._plan)
            solved = self._solve_shared(desk, hexes, _NO_WORDS, supplied)
            self._idle.append(desk)
        else:
            desk = self.lend_bare_desk()
            solved = solve_at.compiled(desk, hexes, _NO_WORDS, supplied)
            self.idle_bare_desks.append(desk)
        if not solved:
            self._check_output(supplied)
            self._refuse("hexes", self._position(hexes))

    def _position(self, hexes: Any) -> NDArray[np.int64]:
        return np.ascontiguousarray(integer_array("hexes", hexes, self._position_shape), _INT64)

    def _check_output(self, supplied: Any) -> None:
        if not isinstance(supplied, np.ndarray) or supplied.dtype != _BOOL:
            kind = supplied.dtype if isinstance(supplied, np.ndarray) else type(supplied).__name__
            raise ScenarioError(f"supplied must be a numpy array of bool, not {kind}")
        if supplied.shape != self._position_shape:
            raise ScenarioError(f"supplied must have shape [{self._units}], not {list(supplied.shape)}")
        if not supplied.flags.c_contiguous:
            raise ScenarioError("supplied must be contiguous")
        if not supplied.flags.writeable:
            raise ScenarioError("supplied must be writable")

    def lend_bare_desk(self) -> Desk:
        """Lend a desk, to Python or to compiled code. The borrower appends it to `idle_bare_desks` afterwards."""
        try:
            return self.idle_bare_desks.pop()
        except IndexError:
            return _new_desk(self.variants.own.kept("bare plan", lambda: self._planner.for_nodes([], reads=True)))

    def _solve_shared(self, desk: Desk, hexes: NDArray[np.int64], kept: Plane, supplied: NDArray[np.bool_]) -> bool:
        """As `solve_at`, with the helpers."""
        if not len(hexes) == len(supplied) == self._units:
            return False
        join, job, threads = join_solve.compiled, desk.job, len(self._helpers) + 1
        layers, size = len(self._plan.kept), job.run.strips.size
        arrays = hexes, *(parts_of(kept, layers, size, self._units) if len(kept) else (desk.slots, kept)), desk.supplied
        arguments = (job, *arrays, np.zeros(count_counters(job, threads), _INT64), threads)
        for thread, helper in enumerate(self._helpers, 1):
            helper.offer(join, *arguments, thread)
        if solved := join(job.run.worker, *arguments, 0):
            supplied[:] = desk.supplied.view(_BOOL)
        return solved

    def solve_many(
        self, positions: Any, *, markers: Any = None, weather: Any = None, properties: Any = None
    ) -> NDArray[np.bool_]:
        """Solve many positions, given as [worlds, units], and return who is supplied in each as bool [worlds, units].

        Each of `markers` is given as in `solve`, or as a mask for each world. A marker of hexes may also be an integer
        array [worlds, n] of each world's flat indices, padded with -1. `weather` is one name, or a name for each world.
        `properties` maps `combat`, `zoc` or other properties to their values, as [units] or [worlds, units].

        >>> scenario = fs.example("spearhead")
        >>> positions = np.tile(scenario.units.hex, (2, 1))
        >>> scenario.solver("axis").solve_many(positions, weather=["dry", "mud"]).sum(axis=1)
        array([25, 20])
        """
        batch = self._batch(positions, markers, weather, properties)
        supplied = np.zeros(batch.positions.shape, bool)
        batch.fill(supplied=supplied)
        return supplied

    def _batch(self, positions: Any, markers: Any, weather: Any, properties: Any) -> "Batch":
        from fastsupply.engine.solving.batch import Batch  # a single solve need not wait for its kernels to be defined

        return Batch(self.variants, positions, markers, weather, properties, self.threads)

    def layers_many(
        self,
        positions: Any,
        *,
        markers: Any = None,
        weather: Any = None,
        properties: Any = None,
        planes: Any = None,
        packed: bool = False,
        out: NDArray[Any] | None = None,
        supplied: NDArray[np.bool_] | None = None,
    ) -> NDArray[Any]:
        """Solve many positions as `solve_many` does, and return their layers as bool [worlds, planes, rows, columns].

        `planes` may name any layer, marker, definition or side, and "reach", "closed", "zoc" and "sources". If one is
        a cost, such as "cost(loc)", the result is float32. With `packed`, each row is packed into bytes, as by
        `numpy.packbits`. If you give `out`, it is filled and returned. If you give `supplied`, a bool array
        [worlds, units], it is filled with who is supplied.
        """
        from fastsupply.engine.solving.batch_outputs import fill_planes

        return fill_planes(
            self._batch(positions, markers, weather, properties), planes, flag("packed", packed), out, supplied
        )

    def reachable_many(
        self,
        positions: Any,
        unit: Any,
        points: Any,
        costs: Any = None,
        stop_in_zones: bool = False,
        *,
        blocked: str | None = None,
        stops: str | None = None,
        markers: Any = None,
        weather: Any = None,
        properties: Any = None,
        out: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.bool_]:
        """Where a unit of any side can move in each of many positions, as bool [worlds, rows, columns].

        `unit` and `points` are each one value, or one for each world. The other arguments are those of
        `Search.reachable` and `layers_many`.

        >>> scenario = fs.example("spearhead")
        >>> scenario.solver("axis").reachable_many([scenario.units.hex] * 2, "3 Pz", [1, 2]).sum(axis=(1, 2))
        array([ 7, 19])
        """
        from fastsupply.engine.solving.batch_outputs import fill_moves
        from fastsupply.engine.solving.movement import MoveRules

        batch, rules = self._batch(positions, markers, weather, properties), MoveRules.of(costs, blocked, stops)
        return fill_moves(batch, unit, points, rules, flag("stop_in_zones", stop_in_zones), out)

    def search(self, *, hexes: Any = None, weights: Any = None, markers: Any = (), weathers: Any = ()) -> "Search":
        """Start a search from the position `hexes`, which is by default the scenario's.

        Its count adds up the `weights` of the units in supply, which are by default all 1. Name the `markers` and
        `weathers` that it will change, and it is prepared for them all at once and not as each is first pushed.
        """
        from fastsupply.engine.searcher import new_search  # a single solve need not wait for its kernels to be defined

        position = self.source.units.hex if hexes is None else hexes
        return new_search([self.variants], position, weights, markers, weathers, self.threads, self)

    def _refuse(self, what: str, hexes: np.ndarray) -> None:
        """Name the hex that a kernel found out of range."""
        within(what, hexes, -1, self.program.builder.grid.size - 1)
        raise ScenarioError(f"{what} changed while it was being read")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source, self.side, self._result, self.threads)

    def __repr__(self) -> str:
        return f"<Solver for {self.side}: {self._position_shape[0]} units on {self.program.builder.grid!r}>"
