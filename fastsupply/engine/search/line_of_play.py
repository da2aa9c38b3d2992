"""A search's line of play, with a solved state for each side in each weather that it is ready for.

A marker, weather, cost table or kind of unit costs nothing until it is first named. The line is then built again with it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import xor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.search.callback import CALL_OWNER
from fastsupply.engine.search.gauges import new_gauge
from fastsupply.engine.search.states import LONG_AGO, new_state
from fastsupply.engine.solving.models import Models
from fastsupply.engine.solving.movement import Movement, MoveRules
from fastsupply.engine.solving.source import Flags
from fastsupply.engine.solving.unit_slack import recipes_of
from fastsupply.engine.solving.variants import Variant, Variants
from fastsupply.errors import ScenarioError
from fastsupply.kernels.copying import Copier
from fastsupply.kernels.marches import march
from fastsupply.kernels.run import TRIAL_UNITS
from fastsupply.kernels.search import gauges, moves, reach
from fastsupply.kernels.search import line as kernels
from fastsupply.kernels.search.catching_up import catch_up
from fastsupply.kernels.search.state import JOURNAL, RECORD, LineState, Mover, State

INITIAL_DEPTH = 65_536
MAX_STATE_HEXES = 100_000_000
MoverKey = tuple[int, ...]  # a cost table, a weather and a side


def check_search_size(state_hexes: int) -> None:
    if state_hexes > MAX_STATE_HEXES:
        raise ScenarioError(
            f"this search is too large: hexes x sides x weathers in use is {state_hexes:,},"
            f" past the limit of {MAX_STATE_HEXES:,}; solve each position instead"
        )


@dataclass(frozen=True, eq=False)
class Ready:
    weathers: tuple[int, ...]
    live: tuple[str, ...] = ()
    costs: tuple[MoveRules, ...] = ()
    # Once a unit may change: the models that the states have, and the table of the forms that use those.
    models: Models | None = None
    forms: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))


class Moment(NamedTuple):
    """The part of a line that cannot be solved again. A new line has no `key` yet."""

    hexes: NDArray[np.int64]
    weather: int
    marks: NDArray[np.int64] = np.empty(0, np.int64)  # the earlier live markers' bits; later ones are the scenario's
    records: NDArray[np.int64] = np.empty(0, np.int64)
    depth: int = 0
    key: int | None = None
    room: int = 0  # how many records to make room for
    forms: NDArray[np.int32] = np.empty(0, np.int32)  # by unit, unless none has had another


class LineOfPlay:
    def __init__(
        self,
        own_sides: Sequence[Variants],
        weights: NDArray[np.int64],
        ready: Ready,
        moment: Moment,
        solved: Sequence[State] = (),
        movers: Mapping[MoverKey, Mover] | None = None,
    ) -> None:
        """Take over the `solved` states and the `movers` of an earlier line, and build only the missing ones."""
        check_search_size(own_sides[0].source.grid.size * len(own_sides) * len(ready.weathers))
        self.own_sides, sides = own_sides, ready.models.sides if ready.models else own_sides
        taken_over = set(map(id, (movers or {}).values()))
        self._copier: Copier[LineState] | None = None
        self.sides, self.weights, self.ready, self.markers = sides, weights, ready, sides[0].markers
        self.variants = [side.of(weather, ready.live) for weather in ready.weathers for side in sides]
        self.width = RECORD + 2 * len(sides)
        states = list(solved)
        for variant in self.variants[len(solved) :]:
            in_another_weather = states[-len(sides)] if len(states) >= len(sides) else None
            states.append(self._new_state(variant.count_plan, in_another_weather))
        first_state = np.full(len(self.markers.weathers), -1, np.int64)
        first_state[list(ready.weathers)] = len(sides) * np.arange(len(ready.weathers))
        top = len(moment.records) // self.width
        marks = self.markers.packed(ready.live)
        records = np.empty(self.width * max(top + INITIAL_DEPTH, moment.room), np.int64)
        records[: len(moment.records)], marks[: len(moment.marks)] = moment.records, moment.marks
        self.line = line = LineState(
            strips=states[0].run.strips,
            sides=len(sides),
            hex=moment.hexes.copy(),
            side_of=np.select(
                [each.program.friendly for each in self.variants[: len(sides)]], range(len(sides)), -1
            ).astype(np.int32),
            form=moment.forms.copy()
            if len(moment.forms) or not ready.models
            else np.arange(len(weights), dtype=np.int32),
            forms=ready.forms,
            markers=self.markers.table(ready.live),
            marks=marks,
            weather=moment.weather,
            key=self._markers_key() if moment.key is None else moment.key,
            count=0,
            changes=0,
            journal=np.zeros(3 * JOURNAL, np.int64),
            states=states,
            first_state=first_state,
            first=0,
            records=records,
            top=top,
            logged_top=top,
            depth=moment.depth,
            listed=np.empty(len(weights) + TRIAL_UNITS, np.int64),
            gauges=[],
            ask=0,
            owner=0,
            call_owner=CALL_OWNER,
            change=moves.change.address,
            catch_up=catch_up.address,
            refresh=moves.refresh.address,
            play=kernels.play.address,
            push=kernels.push.address,
            pop=kernels.pop.address,
            reach=reach.reach.address if ready.costs else 0,
            **self._movers(movers or {}),
        )
        for state in [*states[len(solved) :], *(mover.state for mover in line.movers if id(mover) not in taken_over)]:
            catch_up(line, state, True)
            moves.refresh(state)
        kernels.begin(line, moment.key is None)

    def _markers_key(self) -> int:
        def make() -> int:
            masks = enumerate(self.markers.masks.values())
            return reduce(xor, (kernels.marker_key(number, np.flatnonzero(mask)) for number, mask in masks), 0)

        return self.sides[0].kept("key", make)

    def _new_state(self, plan: Plan, idle: State | None = None) -> State:
        return new_state(
            plan, self.markers.marks_for(plan, self.ready.live), self.weights, self.ready.models is not None, idle
        )

    def _movers(self, known: Mapping[MoverKey, Mover]) -> dict[str, Any]:
        units, ready, movers = self.sides[0].source.units, self.ready, list[Mover]()
        names, side_of = np.unique(units.side if ready.costs else units.side[:0], return_inverse=True)
        mover_of = np.full((len(ready.costs), len(self.markers.weathers), max(len(names), 1)), -1, np.int64)
        for table, weather, side in np.ndindex(len(ready.costs), len(ready.weathers), len(names)):
            key = table, ready.weathers[weather], side
            if (mover := known.get(key)) is None:
                movement = Movement.of(self.sides[0], key[1], ready.live, str(names[side]), ready.costs[table])
                mover = Mover(state=self._new_state(movement.plan), marcher=movement.new_marcher(), march=march.address)
            mover_of[key] = len(movers)
            movers.append(mover)
        sides = {"mover_side": side_of.astype(np.int32), "mover_sides": mover_of.shape[2]}
        return {"movers": movers, "mover_of": mover_of, **sides}

    def add_gauges(self) -> None:
        """Compiled code may be waiting for this, so the line must stay the same object."""
        line, added = self.line, []
        for variant in self.variants:
            recipes = recipes_of(variant)
            added.append(new_gauge(recipes, self._new_state(recipes.plan), len(self.weights)))
            catch_up(line, added[-1].state, True)
            moves.refresh(added[-1].state)
        line.gauges, self._copier = added, None
        line.ask = gauges.ask.address

    def with_forms(self, models: Models, forms: NDArray[np.int64]) -> "LineOfPlay":
        """This line if it has those models, or else one that replaces it."""
        ready = replace(self.ready, models=models, forms=forms)
        if models is not self.ready.models:
            return LineOfPlay(self.own_sides, self.weights, ready, self.moment)
        self.ready, self.line.forms, self._copier = ready, forms, None
        return self

    @property
    def states(self) -> list[State]:
        """Each side's state in the present weather."""
        return self.line.states[self.line.first : self.line.first + len(self.sides)]

    @property
    def variant(self) -> Variant:
        """The first side's variant in the present weather."""
        return self.variants[self.line.first]

    @property
    def moment(self) -> Moment:
        line = self.line
        records, room = line.records[: line.top * self.width], len(line.records) // self.width
        return Moment(line.hex, line.weather, line.marks, records, line.depth, line.key, room, line.form)

    @property
    def changed_markers(self) -> dict[str, Flags]:
        masks = self.markers.unpacked(self.ready.live, self.line.marks)
        return {name: mask for name, mask in masks.items() if not np.array_equal(mask, self.markers.masks[name])}

    def also_ready(self, **more: Any) -> "LineOfPlay":
        """A line that replaces this one, with more items in some fields of `Ready`."""
        longer: dict[str, Any] = {name: (*getattr(self.ready, name), *added) for name, added in more.items()}
        ready = replace(self.ready, **longer)
        if "live" in more:
            return LineOfPlay(self.own_sides, self.weights, ready, self.moment)
        line = self.line
        for state in (*line.states, *(mover.state for mover in line.movers)):
            state.seen = LONG_AGO  # the new line counts its changes from 0
        movers = {key: line.movers[number] for key, number in np.ndenumerate(line.mover_of) if number >= 0}
        return LineOfPlay(self.own_sides, self.weights, ready, self.moment, line.states, movers)

    def copy(self) -> "LineOfPlay":
        self._copier = self._copier or Copier(self.line)
        line, copier = self._copier.copy()
        if used := self.width * line.top:
            line.records[:used], line.logged_top = self.line.records[:used], line.top
        play = object.__new__(LineOfPlay)
        play.__dict__.update(self.__dict__, line=line, _copier=copier)
        return play

    def reserve(self, records: int) -> None:
        if self.width * records > len(self.line.records):
            grown, used = np.empty(self.width * records, np.int64), self.width * self.line.top
            grown[:used] = self.line.records[:used]
            self.line.records, self._copier = grown, None

    def follow(self, other: "LineOfPlay") -> None:
        """Copy the position, but not the history, of a line that is ready for the same things."""
        line = self.line
        line.hex[:], line.marks[:], line.weather = other.line.hex, other.line.marks, other.line.weather
        line.form[:] = other.line.form
        line.top = line.depth = 0
        line.changes -= LONG_AGO
        kernels.begin(line, False)
        trial_roles = slice(len(line.hex) * self.states[0].role_words, None)
        self.states[0].roles[trial_roles] = other.states[0].roles[trial_roles]
        self.states[0].run.news[:] = other.states[0].run.news
