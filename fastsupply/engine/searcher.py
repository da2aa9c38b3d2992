"""Supply for a game AI: make and unmake moves, change markers and the weather, score candidates, find threats."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask, one_hex, one_step
from fastsupply.checks import as_array, choose, flag, fraction, hex_array, in_order, integer_array, whole_number, within
from fastsupply.engine.analysis.deadline import Deadline
from fastsupply.engine.analysis.scoring import Scorer
from fastsupply.engine.analysis.trials import Model, Trial, models_for
from fastsupply.engine.planning.plan import TRIAL_UNITS
from fastsupply.engine.search.line_of_play import LineOfPlay, Moment, Ready
from fastsupply.engine.search.states import TRIAL_ENEMY, TRIAL_FRIEND, changed_units, supplied_in
from fastsupply.engine.solving.source import Flags
from fastsupply.engine.solving.threads import Progress
from fastsupply.engine.solving.variants import Variants
from fastsupply.errors import ScenarioError, located
from fastsupply.kernels.search import line as kernels
from fastsupply.kernels.search import records
from fastsupply.kernels.search.handle import MOST_POINTS, HandleType
from fastsupply.kernels.search.reach import reach
from fastsupply.kernels.search.state import JOINED, KIND, WEATHER
from fastsupply.values import read_only

if TYPE_CHECKING:
    from fastsupply.engine.analysis.best_cut import Cut
    from fastsupply.engine.analysis.best_repair import Repair

MAX_WEIGHT = 10**11  # so that no count overflows
MAX_DEPTH = 10**9
MAX_COST_TABLES = 64
MAX_NAMES = 1024
_INTEGERS = frozenset([int, np.int64, np.int32])


def checked_weights(weights: Any, units: int) -> NDArray[np.int64]:
    weights = np.ones(units, np.int64) if weights is None else integer_array("weights", weights, (units,))
    within("weights", weights, -MAX_WEIGHT, MAX_WEIGHT)
    return weights.astype(np.int64)


class Search:
    """Follows supply as you make and unmake moves.

    `solver.search()` makes one for a single side, and `scenario.search()` one for every side. Use it from only one
    thread. It can be passed to a function compiled with `numba.njit`.
    """

    _numba_type_ = HandleType()

    def __init__(self, play: LineOfPlay, threads: int, by_side: bool) -> None:
        self._threads, self._by_side = threads, by_side
        source = play.sides[0].source
        self._grid, self._units = source.grid, source.units
        self._unit_count, self._hex_count = len(source.units), source.grid.size
        self._take_up(play)

    def _take_up(self, play: LineOfPlay) -> None:
        numbers = {name: play.markers.numbers[name] for name in play.ready.live}
        self._scorer = Scorer(play, self._threads)
        self._play, self._line, self.address, self._live = play, play.line, play.line.address, numbers

    def push(self, unit: int | str, hex: int | str) -> None:
        """Move a unit of any side, named by its index or id, to a flat index or a label. -1 takes it off the map.

        >>> search = fs.example("spearhead").solver("axis").search()
        >>> search.push("21 Tank", "3412")
        >>> search.count
        24
        >>> search.pop()
        """
        plain = type(unit) in _INTEGERS and type(hex) in _INTEGERS
        if not (plain and 0 <= unit < self._unit_count and -1 <= hex < self._hex_count):  # type: ignore[operator]
            unit, hex = self._unit(unit), self._hex(hex, -1)
        while not kernels.push.compiled(self._line, unit, hex):
            self._make_room()

    def push_marker(self, marker: str | int, place: Any, value: bool = True) -> None:
        """Set or clear a marker in a hex or, for a marker of hexsides, between a pair of hexes."""
        number = self._live.get(marker) if type(marker) is str else None
        plain = number is not None and type(place) in _INTEGERS and type(value) is bool and 0 <= place < self._hex_count
        if plain and records.push_marker.compiled(self._line, number, 1, place, place, value) == records.DONE:
            return
        name, value = self._marker(marker), flag("value", value)
        ends = self._ends(name, place)
        number = self.marker_number(name)
        while records.push_marker(self._line, number, *ends, value) == records.NO_ROOM:
            self._make_room()

    def push_weather(self, weather: str | int) -> None:
        number = self.weather_number(_name_of(weather, self._play.sides[0].source.weathers))
        while records.push_weather(self._line, number) == records.NO_ROOM:
            self._make_room()

    def push_position(self, hexes: Any) -> None:
        """Move every unit to its hex in the position, as a single push."""
        hexes = hex_array("hexes", hexes, (self._unit_count,), self._hex_count)
        while records.push_position(self._line, hexes) == records.NO_ROOM:
            self._make_room()

    def pop(self) -> None:
        """Take back the last push, of whatever kind."""
        if not kernels.pop.compiled(self._line):
            raise IndexError("pop at depth 0: there is no move to take back")

    def reserve(self, depth: int) -> None:
        """Make room for compiled code to push this many changes in all. Python makes room by itself."""
        self._play.reserve(whole_number("depth", depth, 0, MAX_DEPTH))

    def marker_number(self, marker: str) -> int:
        """The number that compiled code uses for a marker.

        It also prepares this search and its later copies for that.
        """
        markers = self._play.markers
        if (name := markers.named(marker)) not in self._live:
            self._take_up(self._play.also_ready(live=markers.with_rival(name)))
        return markers.numbers[name]

    def weather_number(self, weather: str) -> int:
        """The number that compiled code uses for a weather. It prepares the search, as `marker_number` does."""
        if (number := self._play.markers.weather_number(weather)) not in self._play.ready.weathers:
            self._take_up(self._play.also_ready(weathers=[number]))
        return number

    def costs_number(self, costs: Any = None) -> int:
        """The number that compiled code uses for a cost table. It prepares the search, as `marker_number` does."""
        costs, known = _copied(costs), list(map(repr, self._play.ready.costs))
        if repr(costs) not in known:
            whole_number("the number of cost tables", len(known) + 1, 0, MAX_COST_TABLES)
            with located("costs"):
                self._take_up(self._play.also_ready(costs=[costs]))
        return [*known, repr(costs)].index(repr(costs))

    def copy(self) -> "Search":
        """An independent search at the same position, with the same moves to take back."""
        return Search(self._play.copy(), self._threads, self._by_side)

    def __copy__(self) -> "Search":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        play = self._play
        return _restore, ((play.sides, play.weights, play.ready, play.moment), self._threads, self._by_side)

    @property
    def sides(self) -> tuple[str, ...]:
        """The sides whose supply this search follows."""
        return tuple(each.side for each in self._play.sides)

    @property
    def count(self) -> int:
        """The total weight of the units in supply."""
        return self._line.count

    @property
    def counts(self) -> dict[str, int]:
        """The total weight of the units in supply, for each side."""
        return {side: state.count for side, state in zip(self.sides, self._play.states, strict=True)}

    def count_of(self, side: str | int) -> int:
        """One side's count. Give the side's name, or its place in `sides`."""
        if isinstance(side, str):
            side = self.sides.index(choose("side", side, self.sides))
        return self._play.states[whole_number("side", side, 0, len(self._play.sides) - 1)].count

    @property
    def depth(self) -> int:
        return self._line.depth

    @property
    def key(self) -> int:
        """A signed 64-bit hash of the position, markers and weather. It does not depend on which pushes led to them."""
        return self._line.key

    @property
    def position(self) -> NDArray[np.int64]:
        return self._line.hex.copy()

    @property
    def weather(self) -> str | None:
        return self._play.markers.weathers[self._line.weather] or None

    @property
    def markers(self) -> Mapping[str, Flags]:
        """Every marker as it now stands. Each is bool [rows, columns] or, for hexsides, [rows, columns, 6]."""
        masks = {**self._play.markers.masks, **self._play.changed_markers}
        return {name: read_only(mask) for name, mask in masks.items()}

    @property
    def supplied(self) -> NDArray[np.bool_]:
        return read_only(supplied_in(self._play.states, slice(self._unit_count)))

    @property
    def changed(self) -> NDArray[np.int64]:
        """The units that went into or out of supply with the latest push that has not been taken back."""
        line, width = self._line, self._play.width
        if not line.depth:
            return np.empty(0, np.int64)
        last = line.records[(line.top - 1) * width :]
        is_one_repair = last[KIND] < WEATHER and not last[JOINED]
        before = np.zeros(0 if is_one_repair else self._unit_count, bool)
        kernels.replay(line, before)
        if is_one_repair:
            return np.sort(np.concatenate([changed_units(state) for state in self._play.states]))
        return np.flatnonzero(before != self.supplied)

    def hex_of(self, unit: int | str) -> int:
        return self._line.hex.item(self._unit(unit))

    def is_supplied(self, unit: int | str) -> bool:
        return bool(supplied_in(self._play.states, self._unit(unit)))

    def has_marker(self, marker: str | int, place: Any) -> bool:
        """Whether the marker is in this place.

        For a hexside, it asks about the step from the first hex to the second.
        """
        ends, origin, hex = self._ends(name := self._marker(marker), place)
        if name in self._live:
            return bool(records.has_marker(self._line, self._live[name], ends, origin, hex))
        mask, grid = self._play.markers.masks[name], self._grid
        return mask.item(hex if ends == 1 else 6 * hex + grid.neighbours(hex).tolist().index(origin))

    def reachable(
        self, unit: int | str, points: Any, costs: Any = None, stop_in_zones: bool = False
    ) -> NDArray[np.int64]:
        """The flat indices of the hexes that a unit of any side can move to, its own included, in rising order.

        It enters neither an enemy's hex nor one where no unit may stand.
        `costs` is a cost table or its name; without one, each step costs 1.

        >>> len(fs.example("spearhead").search().reachable("3 Pz", 1))
        7
        """
        unit, stop_in_zones = self._unit(unit), flag("stop_in_zones", stop_in_zones)
        exact = Fraction(points) if type(points) is int and 0 <= points <= MOST_POINTS else _points(points)
        table = costs if type(costs) in _INTEGERS else self.costs_number(costs)
        if not 0 <= table < len(self._play.ready.costs):
            raise ScenarioError("unknown cost table: its number must come from this search's costs_number(costs)")
        line = self._line
        mover = line.movers[line.mover_of[table, line.weather, line.mover_side[unit]]]
        limit = exact.numerator * mover.denominator // (exact.denominator * mover.numerator)
        return mover.found[: reach(line, mover, unit, min(limit, 2**60), stop_in_zones)].copy()

    def evaluate(self, units: Any, hexes: Any, *, threads: int | None = None) -> NDArray[np.int64]:
        """Score moves without changing the search.

        Given two arrays [n], it returns the count if only `units[i]` moves, to `hexes[i]`. Given [plans, moves], it
        returns the count after each plan's moves have been made in order. `units` may also be one unit, or one row that
        all plans share. A search of every side returns one more axis, with a count for each side.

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
        counts = (self._scorer.after_moves if units.ndim == 1 else self._scorer.after_plans)(units, hexes, threads)
        return counts if self._by_side else counts[:, 0]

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

    def reliefs(
        self, *, where: Any = None, like: Model = None, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int64]:
        """For each hex, how far the count would rise if a new friendly unit stood there, as [rows, columns].

        The new unit itself is not counted.
        """
        gains = (self._gains(trial, where, threads, progress) for trial in self._trials(TRIAL_FRIEND, like))
        return reduce(np.maximum, gains)

    def trial_units(self, *, friendly: bool = False) -> tuple[str | None, ...]:
        """The ids of the units whose copies `threats` tries by default or, with `friendly`, `reliefs` does.

        They are the strongest kinds on the map, as the rules see them. None is a combat unit with no properties.
        """
        which = TRIAL_FRIEND if flag("friendly", friendly) else TRIAL_ENEMY
        models = models_for(self._one_side(), which, None)
        return tuple(None if model is None else self._units.id[model] for model in models)

    def exposed(self, *, where: Any = None, like: Model = None, progress: Progress = None) -> NDArray[np.bool_]:
        """For each unit, whether it is in supply now but could be cut off by one new enemy unit."""
        allowed, exposed = self._where(where), np.zeros(self._unit_count, bool)
        for trial in self._trials(TRIAL_ENEMY, like):
            exposed |= self._scorer.victims(trial, trial.sweep(self.supplied, allowed).hexes, progress)
        return exposed

    def enemy_reach(self, points: Any, costs: Any = None, stop_in_zones: bool = False) -> NDArray[np.bool_]:
        """The hexes that are `reachable` for at least one enemy combat unit, as bool [rows, columns]."""
        units, reached = self._units, np.zeros(self._grid.shape, bool)
        for unit in np.flatnonzero(~self._one_side().variant.program.friendly & units.combat).tolist():
            reached.flat[self.reachable(unit, points, costs, stop_in_zones)] = True
        return reached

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
        return RepairFinder(Search(play, self._threads, self._by_side), play, name, value, allowed, k, deadline).find()

    def victims(self, hex: int | str, *, like: Model = None) -> NDArray[np.int64]:
        """The indices of the units that a new enemy in this hex would cut off."""
        return self._changes_at(self._hex(hex, 0), TRIAL_ENEMY, like)

    def relieved(self, hex: int | str, *, like: Model = None) -> NDArray[np.int64]:
        """The indices of the units that a new friend in this hex would bring back into supply."""
        return self._changes_at(self._hex(hex, 0), TRIAL_FRIEND, like)

    def __repr__(self) -> str:
        return f"<Search for {', '.join(self.sides)}: depth {self.depth}, count {self.count}>"

    def _unit(self, unit: Any) -> int:
        if not self._unit_count:
            raise ScenarioError("the scenario has no units")
        if isinstance(unit, str):
            return self._units.index(unit)
        return whole_number("unit", unit, 0, self._unit_count - 1)

    def _hex(self, hex: Any, lowest: int) -> int:
        if isinstance(hex, str):
            return self._grid.index(hex)
        return whole_number("hex", hex, lowest, self._hex_count - 1)

    def _marker(self, marker: Any) -> str:
        return self._play.markers.named(_name_of(marker, self._play.markers.names))

    def _ends(self, marker: str, place: Any) -> tuple[int, int, int]:
        with located(marker):
            if self._play.markers.masks[marker].ndim == 3:
                return 2, *one_step(self._grid, place)
            return 1, (hex := one_hex(self._grid, place)), hex

    def _make_room(self) -> None:
        self._play.reserve(2 * len(self._line.records) // self._play.width + 1)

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
    sides: Sequence[Variants],
    hexes: Any,
    weights: Any,
    markers: Any,
    weathers: Any,
    threads: int,
    *,
    by_side: bool = False,
) -> Search:
    """Start a search of some sides, whose programs all come from the same map and units."""
    source, known = sides[0].source, sides[0].markers
    hexes = hex_array("hexes", source.units.hex if hexes is None else hexes, (len(source.units),), source.grid.size)
    weather = known.weathers.index(source.weather)
    numbers = [weather, *map(known.weather_number, _names("weathers", weathers))]
    live = [name for marker in _names("markers", markers) for name in known.with_rival(known.named(marker))]
    ready = Ready(tuple(dict.fromkeys(numbers)), tuple(dict.fromkeys(live)))
    return Search(
        LineOfPlay(sides, checked_weights(weights, len(hexes)), ready, Moment(hexes, weather)), threads, by_side
    )


def _names(what: str, given: Any) -> Sequence[Any]:
    return [given] if isinstance(given, str) else in_order(what, given, MAX_NAMES)


def _name_of(given: Any, names: Sequence[str]) -> Any:
    """Python takes the numbers that compiled code does, so that one function can run either way."""
    return names[given] if type(given) in _INTEGERS and 0 <= given < len(names) else given


def _copied(table: Any, depth: int = 2) -> Any:
    """A copy of a cost table, so that the caller's later edits do not reach it."""
    if not (depth and isinstance(table, Mapping)):
        return table
    return {key: _copied(value, depth - 1) for key, value in table.items()}


def _points(points: Any) -> Fraction:
    """A float such as 1/3 stands for the fraction that it is nearest to, as it does in compiled code."""
    exact = fraction("points", points, MOST_POINTS)
    if isinstance(points, float | np.floating):
        return exact * (1 + Fraction(16 * float(np.finfo(type(points)).eps)))
    return exact


def _restore(line: tuple[Any, ...], threads: int, by_side: bool) -> Search:
    return Search(LineOfPlay(*line), threads, by_side)
