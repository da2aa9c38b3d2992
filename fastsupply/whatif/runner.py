"""Run a scenario's what-if."""

from collections.abc import Callable, Iterable
from contextlib import closing
from numbers import Integral, Real
from typing import Any

from fastsupply.board.units import MAX_UNITS
from fastsupply.checks import function_or_none, listed, whole_number
from fastsupply.engine.solving.threads import MAX_THREADS
from fastsupply.errors import ScenarioError, located, shown, warn
from fastsupply.game.events import MAX_TURNS
from fastsupply.game.scenario import Scenario
from fastsupply.whatif.executors import ClusterLost, on_dask, on_threads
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
) -> Outcome:
    """Roll for the weather and events in `scenario.what_if` many times, and count how often each unit is in supply.

    It tries `worlds` worlds, and plays each for `turns` turns. The result is the last turn's, and `Outcome.turns` has
    them all. `watch` names the units whose influences you want.

    It stops early on Ctrl-C, if the cluster is lost, or once every unit's 95% interval is at most `width` wide.
    `Outcome.stopped` says which. `progress` is called with the number of worlds done.

    `sampler(rng, n)` may give the starting positions, as [n, units], for the events to act on. `dask` is "local", a
    scheduler's address or a Client.

    >>> scenario = fs.example("spearhead")
    >>> outcome = fs.whatif.run(scenario, "axis")
    >>> print(outcome.probability[scenario.units.index("4 Pz")].round(2))
    0.27
    """
    if not issubclass(type(scenario), Scenario):
        raise ScenarioError(f"a what-if needs a Scenario, not {type(scenario).__name__}")
    side = scenario.side_named(side)
    worlds = whole_number("worlds", worlds, 1, MAX_WORLDS)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    if width is not None and (isinstance(width, bool) or not (isinstance(width, Real) and 0 < width <= 1)):
        raise ScenarioError(f"width must be above 0 and at most 1, not {shown(width)}")
    function_or_none("sampler", sampler)
    function_or_none("progress", progress)
    seed, turns = whole_number("seed", seed, 0, 2**64 - 1), whole_number("turns", turns, 1, MAX_TURNS)
    watched = [] if watch is None else _watched_units(scenario, side, watch)
    job = (Job if turns == 1 else TurnsJob)(scenario, side, seed, sampler, watched, turns)

    size = job.batch_size
    batches = ((first // size, min(size, worlds - first)) for first in range(0, worlds, size))
    results = on_threads(job, batches, threads) if dask is None else on_dask(job, batches, dask, threads)
    total, stopped = job.no_counts(), None
    try:
        with closing(results):
            # Batches are added in order, so where it stops does not depend on which finished first.
            for counts in results:
                total = total + counts
                if progress is not None:
                    progress(total.worlds)
                if width is not None and _widest(total) <= width:
                    stopped = "width"
                    break
    except KeyboardInterrupt:
        stopped = "interrupt"
    except ClusterLost as loss:
        if not total.worlds:
            raise ScenarioError(f"{loss} before any world was counted") from None
        warn(f"{loss} after {total.worlds:,} of {worlds:,} worlds")
        stopped = "cluster"
    outcome = Outcome(job, total, stopped)
    for _ in range(turns - 1):
        outcome = Outcome(job, total, stopped, outcome.turns)
    return outcome
