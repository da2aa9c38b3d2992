"""A what-if cut into batches of worlds, each of which any thread or machine counts alike."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from fastsupply.checks import hex_array
from fastsupply.engine.blocks import Gates, Integers, new_block_scratch, pack_blocks
from fastsupply.engine.threads import Spares
from fastsupply.errors import ScenarioError
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import COUNT_BITS, Sample, Tally, count_block, draw_block
from fastsupply.whatif.tables import EventTables

MAX_HEXES = 20_000_000  # a block of worlds takes 256 bytes a hex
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


class Job:
    _BATCH_WORK = 2**20  # hexes times blocks

    def __init__(self, scenario: Any, side: str, seed: int, sampler: Sampler | None, watched: list[int]) -> None:
        self.scenario, self.side, self.seed, self.sampler, self.watched = scenario, side, seed, sampler, watched
        hexes = scenario.map.grid.size
        if hexes > MAX_HEXES:
            raise ScenarioError(f"a what-if on {hexes:,} hexes is past the limit of {MAX_HEXES:,}")
        # Some tens of milliseconds of work. It depends on the scenario alone, since it decides the random numbers.
        self.batch_size = WORLDS * min(max(self._BATCH_WORK // (hexes + 8 * len(scenario.units)), 1), 128)
        self.tables = EventTables(scenario)
        weights = {name: weight for name, weight in sorted((scenario.what_if.weather or {}).items()) if weight}
        self.weathers = list(weights) or [getattr(scenario, "weather", "")]
        self._weather_limits = np.cumsum(list(weights.values()) or [1.0])
        self._plans, self._chances, self._gate_count = [], [], 1
        for weather in self.weathers:
            solver = (scenario.replace(weather=weather) if weights else scenario).solver(side)
            gates, chances = self.tables.for_solver(solver)
            self._plans.append(self._pack(solver, gates))
            self._chances.append(chances)
            self._gate_count = max(self._gate_count, len(gates.codes) + 1)
        self._spares = Spares(self._new_memory)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scenario, self.side, self.seed, self.sampler, self.watched)

    def _pack(self, solver: Any, gates: Gates) -> Any:
        return pack_blocks(solver, gates)

    def _new_scratch(self) -> Any:
        return new_block_scratch(self._plans)

    def _new_memory(self) -> tuple[Any, Sample]:
        chances = self._chances[0]
        moves, units = len(chances.move_draw), len(chances.home)
        return self._new_scratch(), Sample(
            happened=aligned_zeros(LANES * len(chances.chance)),
            gates=aligned_zeros(LANES * self._gate_count),
            moved=aligned_zeros(LANES * moves),
            chosen=np.zeros(WORLDS * moves, np.int32),
            stayed=aligned_zeros(LANES * units),
            traced=aligned_zeros(LANES * units),
            counter=aligned_zeros(LANES * (COUNT_BITS + 1)),
        )

    def no_counts(self) -> Counts:
        chances, rows = self._chances[0], len(self.watched) + 1 if self.watched else 0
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
        plan, chances = self._plans[weather], self._chances[weather]
        shared = {name: getattr(counts, name) for name in Tally._fields if hasattr(counts, name)}
        tally = Tally(**shared | {"supplied": counts.supplied[weather]}, watched_units=np.array(self.watched, np.int32))
        with self._spares.lent() as (scratch, sample):
            if len(self.weathers) > 1:
                scratch.fields[:] = 0
            for first in range(0, total, WORLDS):
                key, worlds = rng.bit_generator.random_raw() >> 1, min(WORLDS, total - first)
                draw_block(chances, sample, key, worlds)
                count_block(plan, scratch, chances, sample, tally, self._positions(rng, worlds))
