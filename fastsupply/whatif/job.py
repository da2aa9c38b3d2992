"""A what-if cut into batches of worlds, each of which any thread or machine counts alike."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from fastsupply.checks import hex_array
from fastsupply.engine.blocks import BlockPlan, suits_blocks
from fastsupply.engine.plan import Plan
from fastsupply.engine.planner import Planner
from fastsupply.engine.runs import Workspace
from fastsupply.engine.threads import Spares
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
Sampler = Callable[[np.random.Generator, int], Any]
_NO_POSITIONS = np.empty(0, np.int64)


@dataclass
class Counts:
    """Numbers of worlds; see `Tally`. Sums of integers do not depend on their order."""

    by_weather: Integers
    supplied: Integers  # [weather, unit]
    on_map: Integers
    reached: Integers
    cut_off: Integers
    watched_draws: Integers
    watched_options: Integers

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))

    @property
    def worlds(self) -> int:
        return int(self.by_weather.sum())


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

    def __init__(self, plan: Plan, chances: Chances) -> None:
        self.plan, self.chances = plan, chances
        self._blocks = BlockPlan(plan) if suits_blocks(plan) else None
        self.spares = Spares(partial(_new_memory, plan, self._blocks, chances))

    def new_tally(self, **counts: Any) -> Tally:
        program, units = self.plan.program, len(self.chances.home)
        return Tally(
            **counts,
            friends=np.flatnonzero(program.friendly).astype(np.int32),
            reach=self.plan.kept[0],
            exists=np.empty(0, np.uint8) if program.builder.present is None else program.builder.present.view(np.uint8),
            carrier=np.array(() if program.carrier is None else program.carrier, np.int32),
            present=aligned_zeros(LANES * units),
            traced=aligned_zeros(LANES * units),
            counter=aligned_zeros(LANES * (COUNT_BITS + 1)),
        )

    def trace(self, memory: Any, sample: Sample, tally: Tally, given: Integers, worlds: int) -> None:
        if self._blocks:
            trace_together(memory, self.chances, sample, tally, given, worlds)
        else:
            hexes, supplied = np.empty_like(self.chances.home, np.int64), np.zeros_like(self.chances.home, bool)
            trace_each(solve.address, memory.job, self.chances, sample, tally, given, worlds, hexes, supplied)


class Job:
    def __init__(
        self, scenario: Scenario[Any], side: str, seed: int, sampler: Sampler | None, watched: list[int]
    ) -> None:
        self.scenario, self.side, self.seed, self.sampler, self.watched = scenario, side, seed, sampler, watched
        hexes = scenario.map.grid.size
        if hexes > MAX_HEXES:
            raise ScenarioError(f"a what-if on {hexes:,} hexes is past the limit of {MAX_HEXES:,}")
        # Some tens of milliseconds of work. It depends on the scenario alone, since it decides the random numbers.
        self.batch_size = WORLDS * min(max(scenario.batch_work // (hexes + 8 * len(scenario.units)), 1), 128)
        self.tables = EventTables(scenario)
        weights = {name: weight for name, weight in sorted((scenario.what_if.weather or {}).items()) if weight}
        self.weathers = list(weights) or [getattr(scenario, "weather", "")]
        self._weather_limits = np.cumsum(list(weights.values()) or [1.0])
        self._by_weather, live = list[_Weather](), self.tables.live_markers()
        for weather in self.weathers:
            program = (scenario.replace(weather=weather) if weights else scenario).program(side, live)
            plan = Planner(program).for_counts(reach=True)
            self._by_weather.append(_Weather(plan, self.tables.for_plan(plan)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scenario, self.side, self.seed, self.sampler, self.watched)

    def no_counts(self) -> Counts:
        chances, rows = self._by_weather[0].chances, len(self.watched) + 1 if self.watched else 0
        weathers, units = len(self.weathers), len(chances.home)
        friends = np.count_nonzero(self.scenario.units.side == self.side)
        shapes = [weathers, (weathers, units), units, self.scenario.map.grid.size, friends + 1]
        shapes += [(rows, len(chances.chance)), (rows, len(chances.option_row))]
        return Counts(*(np.zeros(shape, np.int64) for shape in shapes))

    def _positions(self, rng: np.random.Generator, worlds: int) -> Integers:
        if self.sampler is None:
            return _NO_POSITIONS
        shape, hexes = (worlds, len(self.scenario.units)), self.scenario.map.grid.size
        return hex_array("the sampler's positions", self.sampler(rng, worlds), shape, hexes)

    def count(self, batch: int, worlds: int) -> Counts:
        """Draw each world's weather, then run the worlds of each weather together."""
        rng, counts = np.random.Generator(np.random.PCG64([self.seed, batch])), self.no_counts()
        # numpy keeps a bit generator's raw stream the same in every version, but not its distributions'.
        fractions = (rng.bit_generator.random_raw(worlds) >> np.uint64(11)) * 2.0**-53
        drawn = np.searchsorted(self._weather_limits[:-1], fractions * self._weather_limits[-1], side="right")
        counts.by_weather = np.bincount(drawn, minlength=len(self.weathers))
        for weather in np.flatnonzero(counts.by_weather).tolist():
            self._count_weather(weather, int(counts.by_weather[weather]), rng, counts)
        return counts

    def _count_weather(self, weather: int, total: int, rng: np.random.Generator, counts: Counts) -> None:
        tracer = self._by_weather[weather]
        shared = {field.name: getattr(counts, field.name) for field in fields(counts)[2:]}
        tally = tracer.new_tally(
            **shared, supplied=counts.supplied[weather], watched_units=np.array(self.watched, np.int32)
        )
        with tracer.spares.lent() as (memory, sample):
            for first in range(0, total, WORLDS):
                key, worlds = rng.bit_generator.random_raw() >> 1, min(WORLDS, total - first)
                draw_block(tracer.chances, sample, key, worlds)
                tracer.trace(memory, sample, tally, self._positions(rng, worlds), worlds)
                count_outcomes(tracer.chances, sample, tally)
