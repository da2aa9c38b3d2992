"""Run a scenario's what-if."""

from collections.abc import Callable, Iterable
from contextlib import closing
from numbers import Integral, Real
from typing import Any, NamedTuple

from fastsupply.board.units import MAX_UNITS
from fastsupply.checks import function_or_none, listed, whole_number
from fastsupply.engine.solving.threads import MAX_THREADS
from fastsupply.errors import ScenarioError, located, shown, warn
from fastsupply.game.events import MAX_TURNS
from fastsupply.game.scenario import Scenario
from fastsupply.whatif.executors import ClusterLost, Countable, on_dask, on_threads
from fastsupply.whatif.job import Counts, Job, Sampler
from fastsupply.whatif.outcome import Outcome, wilson
from fastsupply.whatif.turns import TurnsJob

MAX_WORLDS = 10**13


def _watched_units(scenario: Scenario, side: str, watch: Iterable[str | int] | str) -> list[int]:
    units = scenario.units
    with located("watch"):
        names = [watch] if isinstance(watch, str | Integral) else listed("units", watch, MAX_UNITS)
        watched = list(dict.fromkeys(map(units.index, names)))
    for unit in watched:
        if units.side[unit] != side:
            raise ScenarioError(f"{units.id[unit]!r} is {units.side[unit]}, and this is {side} supply")
        if not scenario.needs[unit]:
            raise ScenarioError(f"{units.id[unit]!r} needs no supply")
    return watched


def _widest(counts: Counts) -> float:
    low, high = wilson(counts.supplied.sum(axis=-2), counts.worlds)
    return (high - low).max(initial=0)


class Settings(NamedTuple):
    worlds: int
    seed: int
    width: float | None
    threads: int
    dask: Any
    progress: Callable[[int], object] | None
    turns: int

    @classmethod
    def checked(
        cls, worlds: Any, seed: Any, width: Any, threads: Any, dask: Any, progress: Any, turns: Any
    ) -> "Settings":
        worlds, threads = (
            whole_number("worlds", worlds, 1, MAX_WORLDS),
            whole_number("threads", threads, 1, MAX_THREADS),
        )
        is_number = isinstance(width, Real) and not isinstance(width, bool)
        if width is not None and not (is_number and 0 < width <= 1):
            raise ScenarioError(f"width must be above 0 and at most 1, not {shown(width)}")
        function_or_none("progress", progress)
        seed, turns = whole_number("seed", seed, 0, 2**64 - 1), whole_number("turns", turns, 1, MAX_TURNS)
        return cls(worlds, seed, width, threads, dask, progress, turns)

    @staticmethod
    def side_of(scenario: Any, side: str) -> str:
        if not issubclass(type(scenario), Scenario):
            raise ScenarioError(f"a what-if needs a Scenario, not {type(scenario).__name__}")
        return scenario.side_named(side)


def counted(job: Countable, settings: Settings, widest: Callable[[Any], float]) -> tuple[Any, str | None]:
    """The counts of a job's worlds, and what stopped it early, if anything did."""
    size, (worlds, _, width, threads, dask, progress, _) = job.batch_size, settings
    batches = ((first // size, min(size, worlds - first)) for first in range(0, worlds, size))
    results = on_threads(job, batches, threads) if dask is None else on_dask(job, batches, dask, threads)
    total = job.no_counts()
    try:
        with closing(results):
            # Batches are added in order, so where it stops does not depend on which finished first.
            for counts in results:
                total = total + counts
                if progress is not None:
                    progress(total.worlds)
                if width is not None and widest(total) <= width:
                    return total, "width"
    except KeyboardInterrupt:
        return total, "interrupt"
    except ClusterLost as loss:
        if not total.worlds:
            raise ScenarioError(f"{loss} before any world was counted") from None
        warn(f"{loss} after {total.worlds:,} of {worlds:,} worlds")
        return total, "cluster"
    return total, None


def run(
    scenario: Scenario,
    side: str,
    *,
    worlds: int = 100_000,
    seed: int = 0,
    width: float | None = None,
    watch: Iterable[str | int] | str = (),
    sampler: Sampler | None = None,
    threads: int = 1,
    dask: Any = None,
    progress: Callable[[int], object] | None = None,
    turns: int = 1,
    weights: Any = None,
) -> Outcome:
    """Roll for the weather and events in `scenario.what_if` many times, and count how often each unit is in supply.

    It tries `worlds` worlds, and plays each for `turns` turns. The result is the last turn's, and `Outcome.turns` has
    them all. `watch` names the units whose influences you want. `weights` says what each unit counts for in `expected`.

    It stops early on Ctrl-C, if the cluster is lost, or once every unit's 95% interval is at most `width` wide.
    `Outcome.stopped` says which. `progress` is called with the number of worlds done.

    `sampler(rng, n)` may give the starting positions, as [n, units], for the events to act on. `dask` is "local", a
    scheduler's address or a Client.

    >>> scenario = fs.example("spearhead")
    >>> outcome = fs.whatif.run(scenario, "axis")
    >>> print(outcome.probability[scenario.units.index("4 Pz")].round(2))
    0.27
    """
    side, settings = (
        Settings.side_of(scenario, side),
        Settings.checked(worlds, seed, width, threads, dask, progress, turns),
    )
    function_or_none("sampler", sampler)
    watched = [] if watch is None else _watched_units(scenario, side, watch)
    kind = TurnsJob if settings.turns > 1 or any(event.units for event in scenario.what_if.events) else Job
    job = kind(scenario, side, settings.seed, sampler, watched, settings.turns, weights)
    return Outcome.of_last_turn(job, *counted(job, settings, _widest))
