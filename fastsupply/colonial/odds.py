"""The same march many times over."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fastsupply.colonial.columns import Columns
from fastsupply.colonial.preparation import prepare
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.tables import WEEK
from fastsupply.errors import instance, whole_number
from fastsupply.kernels.marches import ARRIVED, HUNGRY_DAYS, LOST, STATE, STRAGGLERS, run_marches

_BATCH = 200_000  # columns times runs


@dataclass(frozen=True, kw_only=True)
class Odds:
    """One unit's chances. `arrival` is by day, with None for not by the end; `stragglers` is by men missing at the end."""

    id: str
    arrival: Mapping[int | None, float]
    stragglers: Mapping[Fraction, float]
    mean_stragglers: float
    runs_out: float


def simulate(scenario: Scenario, *, runs: int = 100_000, days: int = WEEK, seed: int = 0) -> tuple[Odds, ...]:
    """The odds for each unit on the map under its orders. The first run is the one that `play_week` plays with this seed."""
    instance("scenario", scenario, Scenario)
    runs, days = whole_number("runs", runs, 1, 10**10), whole_number("days", days, 1, 1000)
    columns = Columns(prepare(scenario, whole_number("seed", seed, 0, 2**63 - 1)))
    march, step = columns.march(), max(_BATCH // max(len(columns.units), 1), 1)
    counts: list[list[Counter[int]]] = [[Counter(), Counter(), Counter()] for _ in columns.units]
    for first in range(0, runs, step):
        results = np.empty((min(step, runs - first), len(columns.units), STATE), np.int64)
        run_marches(march, seed, first, len(results), days, results)
        for tallies, states in zip(counts, results.transpose(1, 2, 0), strict=True):
            outcomes = states[ARRIVED], states[STRAGGLERS] + states[LOST], np.minimum(states[HUNGRY_DAYS], 1)
            for tally, values in zip(tallies, outcomes, strict=True):
                tally.update(dict(np.transpose(np.unique(values, return_counts=True)).tolist()))
    odds = {
        unit: Odds(
            id=force.id,
            arrival={
                day or None: arrivals[day] / runs
                for day in sorted(arrivals, key=lambda day: day or days + 1)
                if len(route) > 1
            },
            stragglers={Fraction(men, 100): missing[men] / runs for men in sorted(missing)},
            mean_stragglers=sum(men * times for men, times in missing.items()) / (100 * runs),
            runs_out=hungry[1] / runs,
        )
        for unit, force, route, (arrivals, missing, hungry) in zip(
            columns.units, columns.forces, columns.routes, counts, strict=True
        )
    }
    return tuple(odds[unit] for unit in sorted(odds))
