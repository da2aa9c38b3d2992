"""Two scenarios played with the same dice, so that their difference is not lost in the luck."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.errors import ScenarioError, located
from fastsupply.game.hazards import Integers
from fastsupply.game.scenario import Scenario
from fastsupply.kernels.vectors import LANES
from fastsupply.values import Printed, read_only
from fastsupply.whatif.job import fractions
from fastsupply.whatif.outcome import Fractions, Outcome, brief_table, margin_of_mean
from fastsupply.whatif.runner import Settings, counted
from fastsupply.whatif.turns import PlayedWorlds, TurnCounts, TurnsJob, block_keys


@dataclass
class PairCounts:
    """`changes` counts, by id, the worlds whose last turn supplies a unit only in the first, and only in the second."""

    first: TurnCounts
    second: TurnCounts
    changes: Integers
    moments: NDArray[np.float64]  # the sums of each world's difference in weight, and of its square

    def __add__(self, other: "PairCounts") -> "PairCounts":
        return PairCounts(
            *(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def worlds(self) -> int:
        return self.first.worlds


class PairJob:
    def __init__(self, first: TurnsJob, second: TurnsJob) -> None:
        self.jobs, self.batch_size = (first, second), min(first.batch_size, second.batch_size)
        self.may_differ = first.scenario != second.scenario or not np.array_equal(first.weights, second.weights)
        self.abandoned = first.abandoned
        for tracer in second.tracers:
            tracer.abandoned = first.abandoned
        own_ids = [[job.scenario.units.id[unit] for unit in job.friends.tolist()] for job in self.jobs]
        places = {id: place for place, id in enumerate(dict.fromkeys(own_ids[0] + own_ids[1]))}
        self.ids, self._places = tuple(places), [[places[id] for id in ids] for ids in own_ids]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.jobs

    def no_counts(self) -> PairCounts:
        first, second = (job.no_counts() for job in self.jobs)
        return PairCounts(first, second, np.zeros((2, len(self.ids)), np.int64), np.zeros(2))

    def count(self, batch: int, worlds: int) -> PairCounts:
        """A block holds worlds that have the same weather in the first scenario, and the same in the second."""
        rng, counts, turns = self.jobs[0].generator(batch), self.no_counts(), self.jobs[0].turns
        batches = [
            PlayedWorlds(job, rng, worlds, own)
            for job, own in zip(self.jobs, (counts.first, counts.second), strict=True)
        ]
        for turn in range(turns):
            shares = fractions(rng, worlds)
            weathers = np.array([played.begin(turn, shares) for played in batches])
            for pair in np.unique(weathers, axis=1).T:
                alike = np.flatnonzero((pair == weathers.T).all(axis=1))
                keys = block_keys(rng, alike)
                blocks = (played.play(turn, number, alike, keys) for played, number in zip(batches, pair, strict=True))
                for tallies in zip(*blocks, strict=True):
                    if turn == turns - 1:
                        self._add_block(counts, *tallies)
        return counts

    def _add_block(self, counts: PairCounts, *tallies: Any) -> None:
        traced = np.zeros((2, len(self.ids), LANES), np.uint64)
        for own, tally, job, places in zip(traced, tallies, self.jobs, self._places, strict=True):
            own[places] = tally.traced.view(np.uint64).reshape(-1, LANES)[job.friends]
        counts.changes += np.bitwise_count(traced & ~traced[::-1]).sum(axis=2, dtype=np.int64)
        differences = tallies[1].scores - tallies[0].scores
        counts.moments += differences.sum(), np.square(differences).sum()


class Comparison(Printed):
    """How much more of the side is in supply in the second scenario than in the first, in the last turn.

    `difference` is in expected weight, and `low` and `high` bound its 95% interval. `by_unit` is the difference in each
    unit's chance, in the order of `ids`. `first` and `second` are each scenario's own `Outcome`.
    """

    def __init__(self, job: PairJob, counts: PairCounts, stopped: str | None) -> None:
        self.first, self.second = (
            Outcome.of_last_turn(*each, stopped) for each in zip(job.jobs, (counts.first, counts.second), strict=True)
        )
        self.side, self.worlds, self.stopped, self.ids = self.first.side, counts.worlds, stopped, job.ids
        self.difference = counts.moments.item(0) / max(self.worlds, 1)
        self._is_weighted = any((each.weights[each.friends] != 1).any() for each in job.jobs)
        margin, margins = _margins(job, counts)
        self.low, self.high = self.difference - margin, self.difference + margin
        self.by_unit = read_only((counts.changes[1] - counts.changes[0]) / max(self.worlds, 1))
        self.low_by_unit, self.high_by_unit = (
            read_only((self.by_unit + sign * margins).clip(-1, 1)) for sign in (-1, 1)
        )

    def to_columns(self) -> dict[str, list[Any]]:
        """A row for each of the side's units in either scenario, as a dict of lists that `pandas.DataFrame` takes."""
        first, second = (
            dict(zip(each.scenario.units.id, each.probability.tolist(), strict=True))
            for each in (self.first, self.second)
        )
        return {
            "id": [*self.ids],
            "first": [first.get(id, 0.0) for id in self.ids],
            "second": [second.get(id, 0.0) for id in self.ids],
            "difference": self.by_unit.tolist(),
            "low": self.low_by_unit.tolist(),
            "high": self.high_by_unit.tolist(),
        }

    def heading(self) -> str:
        interval = f"95% interval {self.low:+.4f} to {self.high:+.4f}"
        opening = "By weight, the" if self._is_weighted else "The"
        return f"{opening} second has {self.difference:+.4f} in supply against the first ({interval})."

    def __str__(self) -> str:
        return f"{self.heading()}\n{brief_table(self.to_columns(), -abs(self.by_unit))}"

    def __repr__(self) -> str:
        return f"<Comparison of {self.worlds:,} worlds: {self.difference:+.4f}>"


def _margins(job: PairJob, counts: PairCounts) -> tuple[float, Fractions]:
    """Half the width of the whole interval, and of each unit's. Equal scenarios could never differ."""
    step = job.may_differ * max(abs(each.weights).max(initial=0) for each in job.jobs)
    lost, gained = counts.changes
    whole = margin_of_mean(counts.moments, counts.worlds, step)
    return float(whole), margin_of_mean((gained - lost, gained + lost), counts.worlds, job.may_differ)


def compare(
    first: Scenario,
    second: Scenario,
    side: str,
    *,
    worlds: int = 100_000,
    seed: int = 0,
    width: float | None = None,
    weights: Any = None,
    threads: int = 1,
    dask: Any = None,
    progress: Callable[[int], object] | None = None,
    turns: int = 1,
) -> Comparison:
    """Play two scenarios' what-ifs with the same dice for the weather, and for each event that both have.

    The arguments are those of `run`. `width` applies to the interval of each unit's difference.

    >>> scenario = fs.example("spearhead")
    >>> print(fs.whatif.compare(scenario, scenario, "axis", worlds=1000).difference)
    0.0
    """
    settings, jobs = Settings.checked(worlds, seed, width, threads, dask, progress, turns), []
    for name, scenario in (("the first scenario", first), ("the second scenario", second)):
        with located(name):
            own_side = Settings.side_of(scenario, side)
            own = _own_weights(weights, scenario, first, second)
            jobs.append(TurnsJob(scenario, own_side, settings.seed, None, [], settings.turns, own, shares_dice=True))
    job = PairJob(*jobs)
    return Comparison(job, *counted(job, settings, lambda counts: 2 * _margins(job, counts)[1].max(initial=0)))


def _own_weights(weights: Any, scenario: Scenario, *both: Any) -> Any:
    """A table of weights may name a unit that only the other scenario has. A list cannot say which unit is which."""
    if isinstance(weights, Mapping):
        others = {id for each in both if isinstance(each, Scenario) for id in each.units.id} - set(scenario.units.id)
        return {id: weight for id, weight in weights.items() if id not in others}
    if not isinstance(weights, str | None) and any(
        tuple(each.units.id) != tuple(scenario.units.id) for each in both if isinstance(each, Scenario)
    ):
        raise ScenarioError("weights: the two scenarios have different units, so give a dict from ids to weights")
    return weights
