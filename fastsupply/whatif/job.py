"""A what-if cut into batches of worlds, each of which any thread or machine counts alike."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import hex_array
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.solving.amounts import weights_of
from fastsupply.engine.solving.blocks import BlockPlan, suits_blocks
from fastsupply.engine.solving.threads import Spares
from fastsupply.errors import ScenarioError
from fastsupply.game.hazards import Integers
from fastsupply.game.scenario import Scenario
from fastsupply.kernels.solve import solve
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import Chances, Sample, draw_block
from fastsupply.kernels.worlds.tallies import COUNT_BITS, Tally, count_outcomes, trace_each, trace_together
from fastsupply.whatif.tables import EventTables

MAX_HEXES = 20_000_000
_HEXES_A_CALL = 1 << 20  # compiled code does not see Ctrl-C, so one call solves only so many
Sampler = Callable[[np.random.Generator, int], Any]
NO_POSITIONS = np.empty(0, np.int64)


@dataclass
class Counts:
    """Numbers of worlds, as in a `Tally`. Batches are always added in order, so even the floats' sums never vary."""

    by_weather: Integers
    supplied: Integers  # [weather, unit]
    on_map: Integers
    reached: Integers
    cut_off: Integers
    watched_draws: Integers
    watched_options: Integers
    moments: NDArray[np.float64]

    def __add__(self, other: "Counts") -> "Counts":
        return type(self)(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))

    @property
    def worlds(self) -> int:
        return int(self.by_weather.sum())


def fractions(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """Random numbers from 0 to 1. They come from raw bits, since numpy keeps only those the same in every version."""
    return (rng.bit_generator.random_raw(count) >> np.uint64(11)) * 2.0**-53


def counted_units(scenario: Scenario[Any], side: str) -> NDArray[np.int32]:
    """The indices of the side's units that need supply."""
    return np.flatnonzero((scenario.units.side == side) & scenario.needs).astype(np.int32)


def _possible(weights: Mapping[str, float]) -> list[str]:
    return [name for name, weight in weights.items() if weight]


def _new_memory(plan: Plan, blocks: BlockPlan | None, chances: Chances) -> tuple[Any, Sample]:
    moves, units = len(chances.move_draw), len(chances.home)
    return blocks.new_block() if blocks else Workspace(plan), Sample(
        happened=aligned_zeros(LANES * len(chances.chance)),
        marked=aligned_zeros(LANES * len(chances.places)),
        moved=aligned_zeros(LANES * moves),
        chosen=np.zeros(WORLDS * moves, np.int32),
        stayed=aligned_zeros(LANES * units),
    )


class _Weather:
    """Traces the worlds of one weather: in blocks if its plan allows, and otherwise one by one."""

    def __init__(self, plan: Plan, chances: Chances, friends: NDArray[np.int32], abandoned: threading.Event) -> None:
        self.plan, self.chances, self._friends, self.abandoned = plan, chances, friends, abandoned
        self._worlds_a_call = max(_HEXES_A_CALL // plan.layout.grid.size, 1)
        self._blocks = BlockPlan(plan) if suits_blocks(plan) else None
        self.spares = Spares(partial(_new_memory, plan, self._blocks, chances))

    def new_tally(self, **counts: Any) -> Tally:
        program, units = self.plan.program, len(self.chances.home)
        return Tally(
            **counts,
            scores=np.zeros(WORLDS),
            friends=self._friends,
            reach=self.plan.kept[0],
            exists=np.empty(0, np.uint8) if program.builder.present is None else program.builder.present.view(np.uint8),
            carrier=np.array(() if program.carrier is None else program.carrier, np.int32),
            present=aligned_zeros(LANES * units),
            traced=aligned_zeros(LANES * units),
            counter=aligned_zeros(LANES * (COUNT_BITS + 1)),
        )

    def trace(self, memory: Any, chances: Chances, sample: Sample, tally: Tally, given: Integers, worlds: int) -> None:
        if self._blocks:
            self._check_wanted()
            trace_together(memory, chances, sample, tally, given, worlds)
            return
        hexes, supplied = np.empty_like(self.chances.home, np.int64), np.zeros_like(self.chances.home, bool)
        tally.present[:] = tally.traced[:] = 0
        for first in range(0, worlds, self._worlds_a_call):
            self._check_wanted()
            last = min(first + self._worlds_a_call, worlds)
            trace_each(solve.address, memory.job, chances, sample, tally, given, first, last, hexes, supplied)

    def _check_wanted(self) -> None:
        if self.abandoned.is_set():
            raise CancelledError


class Job:
    def __init__(
        self,
        scenario: Scenario[Any],
        side: str,
        seed: int,
        sampler: Sampler | None,
        watched: list[int],
        turns: int,
        weights: Any,
    ) -> None:
        self.turns, (self.markers, self.first_markers) = turns, scenario.supply_markers()
        self.scenario, self.side, self.seed, self.sampler, self.watched = scenario, side, seed, sampler, watched
        hexes = scenario.map.grid.size
        if hexes > MAX_HEXES:
            raise ScenarioError(f"a what-if on {hexes:,} hexes is past the limit of {MAX_HEXES:,}")
        # Some tens of milliseconds of work. It depends on the scenario alone, since it decides the random numbers.
        self.batch_size = WORLDS * min(max(scenario.batch_work // (hexes + 8 * len(scenario.units)), 1), 128)
        self.friends = counted_units(scenario, side)
        self.weights = weights_of(scenario.units, self.friends, weights)
        self.abandoned = threading.Event()  # once it is set, batches that are under way on other threads give up
        odds = scenario.what_if.weather or scenario.what_if.weather_after(scenario.weather)
        possible = set(_possible(odds))
        for _ in range(turns - 1):
            possible |= {name for now in possible for name in _possible(scenario.what_if.weather_after(now))}
        self.weathers = sorted(possible)
        self._weather_limits = np.cumsum([odds.get(name, 0.0) for name in self.weathers])
        settings = [scenario if each == scenario.weather else scenario.replace(weather=each) for each in self.weathers]
        self.tables = EventTables(scenario, {each.weather: each.standing_room(side) for each in settings}, turns)
        self.tracers, live = list[_Weather](), self.tables.live_markers()
        for setting in settings:
            plan = Planner(setting.program(side, live)).for_counts(reach=True)
            self.tracers.append(
                _Weather(plan, self.tables.for_plan(plan, setting.weather), self.friends, self.abandoned)
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scenario, self.side, self.seed, self.sampler, self.watched, self.turns, self.weights)

    def no_counts(self) -> Counts:
        chances, rows = self.tracers[0].chances, len(self.watched) + 1 if self.watched else 0
        weathers, units = len(self.weathers), len(chances.home)
        shapes = [weathers, (weathers, units), units, self.scenario.map.grid.size, len(self.friends) + 1]
        shapes += [(rows, len(chances.chance)), (rows, len(chances.option_row))]
        return Counts(*(np.zeros(shape, np.int64) for shape in shapes), np.zeros(2))  # type: ignore[call-arg]

    def of_turn(self, counts: Counts, turn: int) -> tuple[Counts, Integers, Integers, Integers]:
        """One turn's counts, and three tables with a row for each friendly unit.

        They count the worlds by how long it has been cut off, by the marker that it has, and if it has ever been cut off.
        """
        friends, markers = self.friends, np.arange(len(self.markers))
        cut_off = (counts.on_map - counts.supplied.sum(axis=0))[friends, None]
        marked = cut_off * (np.minimum(self.first_markers[friends, None], len(markers) - 1) == markers)
        return counts, cut_off, marked, cut_off[:, 0]

    def generator(self, batch: int) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64([self.seed, batch]))

    def first_weathers(self, shares: NDArray[np.float64]) -> Integers:
        return np.searchsorted(self._weather_limits[:-1], shares * self._weather_limits[-1], side="right")

    def positions(self, rng: np.random.Generator, worlds: int) -> Integers:
        if self.sampler is None:
            return NO_POSITIONS
        shape, hexes = (worlds, len(self.scenario.units)), self.scenario.map.grid.size
        return hex_array("the sampler's positions", self.sampler(rng, worlds), shape, hexes)

    def count(self, batch: int, worlds: int) -> Counts:
        """Draw each world's weather, then run the worlds of each weather together."""
        rng, counts = self.generator(batch), self.no_counts()
        counts.by_weather = np.bincount(self.first_weathers(fractions(rng, worlds)), minlength=len(self.weathers))
        for weather in np.flatnonzero(counts.by_weather).tolist():
            self._count_weather(weather, int(counts.by_weather[weather]), rng, counts)
        return counts

    def _count_weather(self, weather: int, total: int, rng: np.random.Generator, counts: Counts) -> None:
        tracer = self.tracers[weather]
        shared = {field.name: getattr(counts, field.name) for field in fields(counts)[2:]}
        tally = tracer.new_tally(
            **shared,
            supplied=counts.supplied[weather],
            weights=self.weights,
            watched_units=np.array(self.watched, np.int32),
        )
        with tracer.spares.lent() as (memory, sample):
            for first in range(0, total, WORLDS):
                key, worlds = rng.bit_generator.random_raw() >> 1, min(WORLDS, total - first)
                draw_block(tracer.chances, sample, key, worlds)
                tracer.trace(memory, tracer.chances, sample, tally, self.positions(rng, worlds), worlds)
                count_outcomes(tracer.chances, sample, tally)
