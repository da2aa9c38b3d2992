"""Supply for a game AI: make and unmake moves, change markers and the weather, score candidates, find threats."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask
from fastsupply.checks import as_array, flag, hex_array, in_order, integer_array, whole_number, within
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.scoring import Scorer
from fastsupply.engine.analysis.trials import Model, Trial, models_for
from fastsupply.engine.search.line_of_play import LineOfPlay, Moment, Ready
from fastsupply.engine.search.measures import Measures
from fastsupply.engine.search.pushes import is_integer
from fastsupply.engine.search.states import TRIAL_ENEMY, TRIAL_FRIEND
from fastsupply.engine.solving.movement import MoveRules, exact_points
from fastsupply.engine.solving.threads import Progress
from fastsupply.engine.solving.variants import Variants
from fastsupply.errors import ScenarioError, located
from fastsupply.kernels.marches import Marcher
from fastsupply.kernels.run import TRIAL_UNITS
from fastsupply.kernels.search.reach import reach

if TYPE_CHECKING:
    from fastsupply.engine.analysis.best_cut import Cut
    from fastsupply.engine.analysis.best_repair import Repair

MAX_WEIGHT = 10**11  # so that no count overflows
MAX_NAMES = 1024
MAX_COST_TABLES = 64
Method = TypeVar("Method", bound=Callable[..., Any])


def checked_weights(weights: Any, units: int) -> NDArray[np.int64]:
    weights = np.ones(units, np.int64) if weights is None else integer_array("weights", weights, (units,))
    within("weights", weights, -MAX_WEIGHT, MAX_WEIGHT)
    return weights.astype(np.int64)


def _with_units_as_they_are(method: Method) -> Method:
    """The analysis takes each unit's roles from the program. So once units may change, it uses a search of its own."""

    @wraps(method)
    def ask(search: "Search", *arguments: Any, **options: Any) -> Any:
        return method(search._unchanging(), *arguments, **options)  # noqa: SLF001

    return cast(Method, ask)


class Search(Measures):
    """Follows supply as you make and unmake moves.

    `solver.search()` makes one for a single side, and `scenario.search()` one for every side. Use it from only one
    thread. It can be passed to a function compiled with `numba.njit`.
    """

    def __init__(self, play: LineOfPlay, shared: dict[Any, Any], threads: int, by_side: bool) -> None:
        self._threads, self._by_side = threads, by_side
        super().__init__(play, shared)

    def _take_up(self, play: LineOfPlay) -> None:
        self._scorer = Scorer(play, self._threads)
        super()._take_up(play)

    def copy(self) -> "Search":
        """An independent search at the same position, with the same moves to take back."""
        return Search(self._play.copy(), self._shared, self._threads, self._by_side)

    def _unchanging(self) -> "Search":
        if (play := self._play).ready.models is None or len(play.sides) > 1:
            return self
        ready = Ready((play.line.weather,), play.ready.live)
        moment = Moment(play.line.hex, play.line.weather, play.line.marks)
        return Search(
            LineOfPlay([self._solver_for(0).variants], play.weights, ready, moment), {}, self._threads, self._by_side
        )

    def __copy__(self) -> "Search":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        play, shared = self._play, {"forms": self._shared.get("forms")} if "forms" in self._shared else {}
        return _restore, ((play.own_sides, play.weights, play.ready, play.moment), shared, self._threads, self._by_side)

    def costs_number(self, costs: Any = None, *, blocked: str | None = None, stops: str | None = None) -> int:
        """The number that compiled code uses for a cost table. It prepares the search, as `marker_number` does."""
        rules, known = MoveRules.of(costs, blocked, stops), list(map(repr, self._play.ready.costs))
        if repr(rules) not in known:
            whole_number("the number of cost tables", len(known) + 1, 0, MAX_COST_TABLES)
            self._take_up(self._play.also_ready(costs=[rules]))
        return [*known, repr(rules)].index(repr(rules))

    def _march(
        self, unit: Any, points: Any, costs: Any, stop: Any, names: dict[str, Any], with_routes: bool
    ) -> tuple[Marcher, int]:
        unit, stop, exact = self._unit(unit), flag("stop_in_zones", stop), exact_points(points)
        if not is_integer(costs):
            costs = self.costs_number(costs, **names)
        elif not 0 <= costs < len(self._play.ready.costs):
            raise ScenarioError("unknown cost table: its number must come from this search's costs_number(costs)")
        elif any(name is not None for name in names.values()):
            raise ScenarioError("with a table's number, give `blocked` and `stops` to costs_number instead")
        line = self._line
        mover = line.movers[line.mover_of[costs, line.weather, line.mover_side[unit]]]
        limit = exact.numerator * mover.marcher.denominator // (exact.denominator * mover.marcher.numerator)
        return mover.marcher, reach(line, mover, unit, min(limit, 2**60), stop, with_routes)

    def reachable(
        self,
        unit: int | str,
        points: Any,
        costs: Any = None,
        stop_in_zones: bool = False,
        *,
        blocked: str | None = None,
        stops: str | None = None,
    ) -> NDArray[np.int64]:
        """The flat indices of the hexes that a unit of any side can move to, its own included, in rising order.

        `costs` is a cost table or its name; without one, each step costs 1. The unit enters no hex where no unit may
        stand, and none that is `blocked`, which by default are the enemy's. It stops on entering one of `stops`. Each
        of those two names a definition, a marker or a side.

        >>> len(fs.example("spearhead").search().reachable("3 Pz", 1))
        7
        """
        marcher, count = self._march(unit, points, costs, stop_in_zones, {"blocked": blocked, "stops": stops}, False)
        return marcher.found[:count].copy()

    def routes(
        self,
        unit: int | str,
        points: Any,
        costs: Any = None,
        stop_in_zones: bool = False,
        *,
        blocked: str | None = None,
        stops: str | None = None,
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
        """The hexes of `reachable`, the least cost of each, and the hex before each on its cheapest way.

        That is -1 for the unit's own hex.
        """
        marcher, count = self._march(unit, points, costs, stop_in_zones, {"blocked": blocked, "stops": stops}, True)
        hexes = marcher.found[:count].copy()
        spent = marcher.costs[:count] * float(marcher.numerator) / marcher.denominator
        return hexes, spent, marcher.lists.came_from[hexes].astype(np.int64)

    def evaluate(self, units: Any, hexes: Any, *, grades: Any = None, threads: int | None = None) -> NDArray[np.int64]:
        """Score moves without changing the search.

        Given two arrays [n], it returns the count if only `units[i]` moves, to `hexes[i]`. Given [plans, moves], it
        returns the count after each plan's moves have been made in order. `units` may also be one unit, or one row that
        all plans share. A search of every side returns one more axis, with a count for each side. If `grades`
        maps grades to whole numbers, each unit counts for its weight times the number of its grade.

        >>> scenario = fs.example("spearhead")
        >>> scenario.solver("axis").search().evaluate("21 Tank", [scenario.map.grid.index("3412"), -1])
        array([24, 25])
        """
        hexes = as_array("hexes", hexes)
        if isinstance(units, str | int | np.integer):
            units = np.full(hexes.shape or 1, self._unit(units))
        units = as_array("units", units)
        if hexes.ndim == 2 and units.shape in (hexes.shape[1:], (1, hexes.shape[1])):
            units = np.broadcast_to(units, hexes.shape)
        units = np.ascontiguousarray(integer_array("units", units, (None,) * (1 + (units.ndim == 2))), np.int64)
        hexes = np.ascontiguousarray(integer_array("hexes", hexes, units.shape), np.int64)
        if grades is not None:
            counts = self._scorer.by_grade(units, hexes, self._worths(grades), threads)
        else:
            counts = (self._scorer.after_moves if units.ndim == 1 else self._scorer.after_plans)(units, hexes, threads)
        return counts if self._by_side else counts[:, 0]

    @_with_units_as_they_are
    def threats(
        self, *, where: Any = None, like: Model = None, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int64]:
        """For each hex, how far the count would fall if a new enemy unit stood there, as [rows, columns].

        It is 0 where a friendly unit stands, where no unit may stand, and outside the set of hexes `where`. Each hex
        gets the worst that any of `trial_units()` does there. Give a unit's id or index as `like` to try only its copy.

        >>> scenario = fs.example("spearhead")
        >>> losses = scenario.solver("axis").search().threats()
        >>> print(losses.max(), scenario.map.grid.label(losses.argmax()))
        6 1711
        """
        losses = (-self._gains(trial, where, threads, progress) for trial in self._trials(TRIAL_ENEMY, like))
        return reduce(np.maximum, losses)

    @_with_units_as_they_are
    def reliefs(
        self, *, where: Any = None, like: Model = None, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int64]:
        """For each hex, how far the count would rise if a new friendly unit stood there, as [rows, columns].

        The new unit itself is not counted.
        """
        gains = (self._gains(trial, where, threads, progress) for trial in self._trials(TRIAL_FRIEND, like))
        return reduce(np.maximum, gains)

    @_with_units_as_they_are
    def trial_units(self, *, friendly: bool = False) -> tuple[str | None, ...]:
        """The ids of the units whose copies `threats` tries by default or, with `friendly`, `reliefs` does.

        They are the strongest kinds on the map, as the rules see them. None is a combat unit with no properties.
        """
        which = TRIAL_FRIEND if flag("friendly", friendly) else TRIAL_ENEMY
        models = models_for(self._one_side(), which, None)
        return tuple(None if model is None else self._units.id[model] for model in models)

    @_with_units_as_they_are
    def exposed(self, *, where: Any = None, like: Model = None, progress: Progress = None) -> NDArray[np.bool_]:
        """For each unit, whether it is in supply now but could be cut off by one new enemy unit."""
        allowed, exposed = self._where(where), np.zeros(self._unit_count, bool)
        for trial in self._trials(TRIAL_ENEMY, like):
            exposed |= self._scorer.victims(trial, trial.sweep(self.supplied, allowed).hexes, progress)
        return exposed

    @_with_units_as_they_are
    def enemy_reach(self, points: Any, costs: Any = None, stop_in_zones: bool = False) -> NDArray[np.bool_]:
        """The hexes that are `reachable` for at least one enemy combat unit, as bool [rows, columns]."""
        units, reached = self._units, np.zeros(self._grid.shape, bool)
        for unit in np.flatnonzero(~self._one_side().variant.program.friendly & units.combat).tolist():
            reached.flat[self.reachable(unit, points, costs, stop_in_zones)] = True
        return reached

    @_with_units_as_they_are
    def best_cut(
        self, k: int, *, where: Any = None, like: Model = None, time_limit: Any = None, progress: Progress = None
    ) -> "Cut":
        """Find up to `k` hexes where new enemy units would together lower the count most.

        It tries every single hex, and then looks until it has proved its answer best, or for `time_limit` seconds.

        >>> cut = fs.example("spearhead").solver("axis").search().best_cut(1)
        >>> cut.loss, cut.proven
        (6, True)
        """
        from fastsupply.engine.analysis.best_cut import best_cut

        k, deadline, allowed = whole_number("k", k, 1, TRIAL_UNITS), Deadline(time_limit, progress), self._where(where)
        models = models_for(self._one_side(), TRIAL_ENEMY, like)
        return best_cut(self._play, models, allowed, k, deadline)

    @_with_units_as_they_are
    def best_repair(
        self,
        k: int,
        marker: str,
        value: bool | None = None,
        *,
        where: Any = None,
        time_limit: Any = None,
        progress: Progress = None,
    ) -> "Repair":
        """Find up to `k` changes of one marker that would together raise the count most.

        `value` says whether to set the marker or clear it. By default, it is whichever can help.

        >>> search = fs.example("spearhead").solver("axis").search()
        >>> search.push_weather("mud")
        >>> search.best_repair(9, "converted", time_limit=20).gain
        1
        """
        from fastsupply.engine.analysis.best_repair import RepairFinder

        k, deadline, allowed = whole_number("k", k, 1, TRIAL_UNITS), Deadline(time_limit, progress), self._where(where)
        value = None if value is None else flag("value", value)
        present = self._one_side().variant.program.builder.everywhere.fixed
        play = self._play.copy()
        if (name := self._marker(marker)) not in self._live:
            play = play.also_ready(live=play.markers.with_rival(name))
        allowed = present if allowed is None else present & allowed
        return RepairFinder(
            Search(play, {}, self._threads, self._by_side), play, name, value, allowed, k, deadline
        ).find()

    @_with_units_as_they_are
    def victims(self, hex: int | str, *, like: Model = None) -> NDArray[np.int64]:
        """The indices of the units that a new enemy in this hex would cut off."""
        return self._changes_at(self._hex(hex, 0), TRIAL_ENEMY, like)

    @_with_units_as_they_are
    def relieved(self, hex: int | str, *, like: Model = None) -> NDArray[np.int64]:
        """The indices of the units that a new friend in this hex would bring back into supply."""
        return self._changes_at(self._hex(hex, 0), TRIAL_FRIEND, like)

    def __repr__(self) -> str:
        return f"<Search for {', '.join(self.sides)}: depth {self.depth}, count {self.count}>"

    def _where(self, where: Any) -> NDArray[np.bool_] | None:
        if where is None:
            return None
        with located("where"):
            mask = hex_mask(self._grid, where)
            if not mask.any():
                raise ScenarioError("it is empty")
        return mask

    def _one_side(self) -> LineOfPlay:
        if len(self._play.sides) > 1:
            raise ScenarioError("this question is for one side; use scenario.solver(side).search()")
        return self._play

    def _trials(self, which: int, like: Model) -> Iterator[Trial]:
        """A trial for each model. They share the trial units, so finish with one before taking the next."""
        return (Trial(self._play, which, model) for model in models_for(self._one_side(), which, like))

    def _changes_at(self, hex: int, which: int, like: Model) -> NDArray[np.int64]:
        """The units whose supply changes, for the trial unit that does most in this hex."""
        changes = [trial.changes_at(hex) for trial in self._trials(which, like)]
        if len(changes) == 1:
            return changes[0]
        effects = np.where(self.supplied == (which == TRIAL_ENEMY), 1, -1) * self._play.weights
        return max(changes, key=lambda units: effects[units].sum())

    def _gains(self, trial: Trial, where: Any, threads: int | None, progress: Progress) -> NDArray[np.int64]:
        sweep, gains = trial.sweep(self._play.weights != 0, self._where(where)), np.zeros(self._grid.shape, np.int64)
        gains.flat[sweep.hexes] = self._scorer.after_trials(trial.unit, sweep, threads, progress) - self.count
        return gains


def new_search(
    sides: Sequence[Variants], hexes: Any, weights: Any, markers: Any, weathers: Any, threads: int, solver: Any = None
) -> Search:
    """Start a search of some sides, whose programs all come from the same map and units. One side's comes from its `solver`."""
    source, known = sides[0].source, sides[0].markers
    hexes = hex_array("hexes", hexes, (len(source.units),), source.grid.size)
    weather = known.weathers.index(source.weather)
    numbers = [weather, *map(known.weather_number, _names("weathers", weathers))]
    live = [name for marker in _names("markers", markers) for name in known.with_rival(known.named(marker))]
    ready = Ready(tuple(dict.fromkeys(numbers)), tuple(dict.fromkeys(live)))
    play = LineOfPlay(sides, checked_weights(weights, len(hexes)), ready, Moment(hexes, weather))
    return Search(play, {(0, False): (repr({}), solver)} if solver else {}, threads, by_side=solver is None)


def _names(what: str, given: Any) -> Sequence[Any]:
    return [given] if isinstance(given, str) else in_order(what, given, MAX_NAMES)


def _restore(line: tuple[Any, ...], shared: dict[Any, Any], threads: int, by_side: bool) -> Search:
    return Search(LineOfPlay(*line), shared, threads, by_side)
