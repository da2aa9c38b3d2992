"""The same march many times over."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import instance, whole_number
from fastsupply.colonial.columns import MAX_DAYS, Columns
from fastsupply.colonial.dice import Allotment, seeded_die
from fastsupply.colonial.later_weeks import Group, LaterWeeks
from fastsupply.colonial.marches import ARRIVED, HUNGRY_DAYS, LOST, STRAGGLERS, run_week
from fastsupply.colonial.preparation import prepare
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import WEEK
from fastsupply.lazy import cached

_BATCH = 200_000  # columns times runs; Ctrl-C is heard after each week of a batch
_VALUE_BITS = 32


@dataclass(frozen=True, kw_only=True)
class Odds:
    """One unit's chances under its orders.

    `arrival` gives the chance of arriving on each day, with the key None for not arriving by the end. `stragglers`
    gives the chance of each number of men missing at the end. `runs_out` is the chance of any day out of supply.
    """

    id: str
    arrival: Mapping[int | None, float]
    stragglers: Mapping[Fraction, float]
    mean_stragglers: float
    runs_out: float


class _Histogram:
    """Counts how often each column had each value. One sort serves all columns, so time grows only with the runs."""

    def __init__(self, columns: int) -> None:
        self._firsts = np.arange(columns) << _VALUE_BITS
        self._keys, self._times = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._waiting: list[NDArray[np.int64]] = []

    def add(self, values: NDArray[np.int64]) -> None:
        """`values` is [runs, columns]."""
        self._waiting.append((values + self._firsts).T.ravel())
        if len(self._waiting) * values.size >= 16 * len(self._keys):
            self._count()

    def _count(self) -> None:
        if self._waiting:
            keys, times = np.unique(np.concatenate(self._waiting), return_counts=True)
            self._keys, places = np.unique(np.append(self._keys, keys), return_inverse=True)
            self._times = np.bincount(places, np.append(self._times, times)).astype(np.int64)
            self._waiting = []

    def by_column(self) -> list[dict[int, int]]:
        """For each column, how often it had each value, with the values in rising order."""
        self._count()
        counts: list[dict[int, int]] = [{} for _ in self._firsts]
        for key, times in zip(self._keys.tolist(), self._times.tolist(), strict=True):
            column, value = divmod(key, 1 << _VALUE_BITS)
            counts[column][value] = times
        return counts


class Simulation:
    """Everything is checked, and `warnings` is known, before the first run."""

    def __init__(self, scenario: Scenario, runs: int, days: int, seed: int) -> None:
        instance("scenario", scenario, Scenario)
        self._runs, self._days = whole_number("runs", runs, 1, 10**10), whole_number("days", days, 1, MAX_DAYS)
        self._seed, self._allotments = whole_number("seed", seed, 0, 2**63 - 1), Allotment.by_side(scenario)
        prepared = prepare(scenario, {side: allotment.most for side, allotment in self._allotments.items()})
        self._columns = Columns(prepared)
        self._chances = {side: allotment.chances() for side, allotment in self._allotments.items()}
        # In the first week, only those rolls that pay for the orders.
        self._paying = {
            side: self._chances[side][: math.floor(margin) + 1] for side, margin in prepared.margins.items()
        }
        self.warnings = self._columns.warnings + [
            f"the allotment of {side} is too small for its orders {1 - paying[-1]:.1%} of the time; the odds leave that out"
            for side, paying in self._paying.items()
            if len(paying) < len(self._chances[side])
        ]

    @cached
    def _later_weeks(self) -> LaterWeeks:
        return LaterWeeks(self._columns)

    def _received(self, generator: np.random.Generator, first: int, runs: int, day: int) -> NDArray[np.int64]:
        """The allotments of the week that starts on a day, as [run, side], counted in each side's parts of a point."""
        sides, die = self._columns.scenario.sides, seeded_die(self._seed)
        received = np.zeros((runs, len(sides)), np.int64)
        for side, allotment in self._allotments.items():
            account, chances = self._columns.accounts[side], (self._paying if day == 1 else self._chances)[side]
            short = chances.searchsorted(generator.random(runs) * chances[-1])
            if (first, day) == (0, 1) and (as_played := allotment.most - allotment.roll(die)[0]) < len(chances):
                short[0] = int(as_played)
            received[:, sides.index(side)] = account.whole(allotment.most) - short * account.parts
        return received

    def _play(
        self, generator: np.random.Generator, first: int, size: int, progress: Callable[[int], object]
    ) -> NDArray[np.int64]:
        """Play a batch of runs, and return their last states as [run, column, STATE]."""
        states, stocks = self._columns.starts(size)
        weeks, done = range(1, self._days + 1, WEEK), 0
        played: list[Group] = []
        for day in weeks:
            groups = self._later_weeks.regroup(played, states) if played else iter([(self._columns, np.arange(size))])
            received = self._received(generator, first, size, day)
            last_day = min(day + WEEK - 1, self._days)
            played = []
            for columns, runs in groups:
                march = columns.march()
                run_week(march, self._seed, first, runs, day, last_day, received, states, stocks)
                columns.check_losses(march)
                played.append((columns, runs))
                done += len(runs)
                progress(first + done // len(weeks))
        return states

    def run(self, progress: Callable[[int], object] = lambda runs: None) -> tuple[Odds, ...]:
        columns, runs, count = self._columns, self._runs, len(self._columns.units)
        generator = np.random.default_rng(self._seed)
        step = max(_BATCH // max(count, len(columns.accounts), 1), 1)
        arrived, missing, hungry = _Histogram(count), _Histogram(count), np.zeros(count, np.int64)
        for first in range(0, runs if count else 0, step):
            states = self._play(generator, first, min(step, runs - first), progress)
            arrived.add(states[..., ARRIVED])
            missing.add(states[..., STRAGGLERS] + states[..., LOST])
            hungry += np.count_nonzero(states[..., HUNGRY_DAYS], axis=0)
        odds = {}
        for number, (days, losses) in enumerate(zip(arrived.by_column(), missing.by_column(), strict=True)):
            arrival = {day or None: days[day] / runs for day in sorted(days, key=lambda day: not day)}
            odds[columns.units[number]] = Odds(
                id=columns.forces[number].id,
                arrival=arrival if len(columns.routes[number]) > 1 else {},
                stragglers={Fraction(men, 100): times / runs for men, times in losses.items()},
                mean_stragglers=sum(men * times for men, times in losses.items()) / (100 * runs),
                runs_out=hungry.item(number) / runs,
            )
        return tuple(odds[unit] for unit in sorted(odds))


def simulate(scenario: Scenario, *, runs: int = 100_000, days: int = WEEK, seed: int = 0) -> tuple[Odds, ...]:
    """Play the orders many times, and return the odds for each unit on the map.

    The first run is the one that `play_week` plays with the same seed.
    """
    return Simulation(scenario, runs, days, seed).run()
