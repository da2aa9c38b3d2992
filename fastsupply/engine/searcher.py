"""Supply for a game AI: make and unmake moves, change markers and the weather, score candidates, find threats."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.steps import hexside_pairs, step_flags
from fastsupply.checks import as_array, flag, hex_array, in_order, integer_array, whole_number, within
from fastsupply.engine.analysis.answers import Advance, Cut, Damage, Placement, Question, Repair
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.scoring import Scorer
from fastsupply.engine.analysis.trials import Model, Trial, models_for, opens_hexsides, standing_room
from fastsupply.engine.search.line_of_play import LineOfPlay, Moment, Ready
from fastsupply.engine.search.marching import Marching
from fastsupply.engine.search.pushes import is_integer
from fastsupply.engine.search.states import TRIAL_ENEMY, TRIAL_FRIEND
from fastsupply.engine.solving.amounts import MAX_WEIGHT, MOST_POINTS, points_of
from fastsupply.engine.solving.threads import Progress
from fastsupply.engine.solving.variants import Variants
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.kernels.run import TRIAL_UNITS

if TYPE_CHECKING:
    from fastsupply.engine.analysis.marker_changes import MarkerChanges

MAX_NAMES = 1024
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


class Search(Marching):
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
    ) -> Cut:
        """Find up to `k` hexes where new enemy units would together lower the count most.

        It tries every single hex, and then looks until it has proved its answer best, or for `time_limit` seconds.

        >>> cut = fs.example("spearhead").solver("axis").search().best_cut(1)
        >>> cut.loss, cut.proven
        (6, True)
        """
        from fastsupply.engine.analysis.best_cut import best_cut

        question, deadline, allowed = self._question(k, where), Deadline(time_limit, progress), self._where(where)
        return best_cut(self._play, models_for(self._play, TRIAL_ENEMY, like), allowed, question, deadline)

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
    ) -> Repair:
        """Find up to `k` changes of one marker that would together raise the count most.

        `value` says whether to set the marker or clear it. By default, it is whichever can help.

        >>> search = fs.example("spearhead").solver("axis").search()
        >>> search.push_weather("mud")
        >>> search.best_repair(9, "converted", time_limit=20).gain
        1
        """
        from fastsupply.engine.analysis.best_repair import RepairFinder

        question, deadline = self._question(k, where), Deadline(time_limit, progress)
        return RepairFinder(self._changes_of(marker, value, where, harms=False), question, deadline).find()

    @_with_units_as_they_are
    def best_damage(
        self,
        k: int,
        marker: str,
        value: bool | None = None,
        *,
        where: Any = None,
        time_limit: Any = None,
        progress: Progress = None,
    ) -> Damage:
        """Find up to `k` changes of one marker that would together lower the count most.

        `value` says whether to set the marker or clear it. By default, it is whichever can do harm.

        >>> fs.example("spearhead").solver("axis").search().best_damage(1, "rail_cuts").loss
        3
        """
        from fastsupply.engine.analysis.best_damage import best_damage

        question, deadline = self._question(k, where), Deadline(time_limit, progress)
        return best_damage(self._changes_of(marker, value, where, harms=True), question, deadline)

    @_with_units_as_they_are
    def best_placement(
        self,
        units: Any,
        k: int | None = None,
        *,
        where: Any = None,
        points: Any = None,
        costs: Any = None,
        stop_in_zones: bool = False,
        time_limit: Any = None,
        progress: Progress = None,
    ) -> Placement:
        """Find the hexes in which some of the side's units would together raise the count most. At most `k` of them move.

        With `points`, each moves only as far as `reachable` allows. That may be text such as "unit.movement".

        >>> fs.example("chain-of-command").solver("blue").search().best_placement(["I Corps", "II Corps"]).gain
        1
        """
        from fastsupply.engine.analysis.best_placement import PlacementFinder

        with located("units"):
            named = [units] if isinstance(units, str) or is_integer(units) else in_order("units", units, TRIAL_UNITS)
            if not (moving := [*dict.fromkeys(map(self._own_unit, named))]):
                raise ScenarioError("name at least one")
        if points is None and (costs is not None or stop_in_zones):
            raise ScenarioError("costs and stop_in_zones need points")
        question = self._question(len(moving) if k is None else k, points if where is None else where)
        deadline, allowed = Deadline(time_limit, progress), self._room_for_own(where)
        options = dict.fromkeys(moving, np.flatnonzero(allowed))
        for unit in moving if points is not None else ():
            reached = self.reachable(self._on_map(unit), points_of(self._units, unit, points), costs, stop_in_zones)
            options[unit] = reached[allowed.take(reached)]
        return PlacementFinder(self.copy, self._play, options, question, deadline).find()

    @_with_units_as_they_are
    def farthest(
        self,
        unit: int | str,
        points: Any = None,
        costs: Any = None,
        stop_in_zones: bool = False,
        *,
        towards: int | str | None = None,
        where: Any = None,
    ) -> Advance:
        """Find the dearest hex that a unit can reach and be in supply in or, with `towards`, the nearest to that hex.

        >>> fs.example("chain-of-command").solver("blue").search().farthest("2nd Division", towards="Redgate").cost
        3.0
        """
        from fastsupply.engine.analysis.farthest import farthest

        unit, question, search = self._on_map(self._own_unit(unit)), self._question(1, where), self.copy()
        if not self._play.sides[0].source.needs[unit]:
            raise ScenarioError(f"unit {shown(self._units.id[unit])} needs no supply")
        with located("towards"):
            target = None if towards is None else self._hex(towards, 0)
        routes = search.routes(
            unit, MOST_POINTS if points is None else points_of(self._units, unit, points), costs, stop_in_zones
        )
        return farthest(search, unit, routes, self._room_for_own(where), target, question)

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

    def _question(self, k: Any, limit: Any) -> Question:
        self._one_side()
        return Question(self._grid, self._units.id, self.count, whole_number("k", k, 1, TRIAL_UNITS), limit is not None)

    def _changes_of(self, marker: str, value: Any, where: Any, *, harms: bool) -> "MarkerChanges":
        from fastsupply.engine.analysis.marker_changes import MarkerChanges

        value, name, play = None if value is None else flag("value", value), self._marker(marker), self._play.copy()
        allowed = self._places(play.markers.masks[name].ndim == 3, where)
        play = play if name in self._live else play.also_ready(live=play.markers.with_rival(name))
        return MarkerChanges(Search(play, {}, self._threads, self._by_side), play, name, value, allowed, harms=harms)

    def _places(self, are_hexsides: bool, where: Any) -> NDArray[np.bool_]:
        """The places that `where` allows, in a marker's shape. It allows a hexside by either of its hexes, or by itself."""
        grid, present = self._grid, self._play.variant.program.builder.everywhere.fixed
        is_pairs = isinstance(where, np.ndarray) and where.dtype != bool and where.ndim == 2
        if is_pairs or (isinstance(where, str) and "/" in where):
            with located("where"):
                if not are_hexsides:
                    raise ScenarioError("it lists hexsides, and this is a marker of hexes")
                if not len(pairs := hexside_pairs(grid, where)):
                    raise ScenarioError("it is empty")
                return step_flags(grid, np.concatenate([pairs, pairs[:, ::-1]]))
        hexes = present if (allowed := self._where(where)) is None else present & allowed
        if not are_hexsides:
            return hexes
        around = grid.neighbours(np.arange(grid.size)).reshape(*grid.shape, 6)
        return (hexes[..., None] | hexes.take(around)) & (around >= 0)

    def _own_unit(self, given: Any) -> int:
        unit, play = self._unit(given), self._one_side()
        name, hex = f"unit {shown(self._units.id[unit])}", self.hex_of(unit)
        if not play.variant.program.friendly[unit]:
            raise ScenarioError(f"{name} is not a friendly unit for {self.sides[0]} supply")
        if opens_hexsides(play, unit):
            raise ScenarioError(f"{name} is a transport that opens hexsides to supply, so it cannot be moved here")
        if hex >= 0 and not standing_room(play).item(hex):
            raise ScenarioError(
                f"{name} is in {self._grid.label(hex)}, where no move puts a unit, so it cannot be moved here"
            )
        return unit

    def _on_map(self, unit: int) -> int:
        if self.hex_of(unit) < 0:
            raise ScenarioError(f"unit {shown(self._units.id[unit])} has no hex of its own to move from")
        return unit

    def _room_for_own(self, where: Any) -> NDArray[np.bool_]:
        room, enemies = standing_room(self._play).copy(), self.position[~self._play.variant.program.friendly]
        room.flat[enemies[enemies >= 0]] = False
        if (allowed := self._where(where)) is not None and not (room := room & allowed).any():
            raise ScenarioError("where: the side's units could stand in none of its hexes")
        return room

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
