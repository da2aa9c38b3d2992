"""Counts of worlds, as probabilities."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import whole_number
from fastsupply.errors import ScenarioError
from fastsupply.game.events import Event
from fastsupply.values import Printed, read_only
from fastsupply.whatif.job import Counts, Job
from fastsupply.wording import table_text

Fractions = NDArray[np.float64]
_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations
_VERBS = {"eliminate": "is eliminated", "move": "moves", "arrive": "arrives"}
_BRIEF_ROWS = 15
_CHANGES = {
    "cut-rail": "rail cut",
    "repair-rail": "rail repaired",
    "convert-rail": "rail converted",
    "blow-bridge": "bridge blown",
    "lose-source": "source lost",
}


def _change(event: Event) -> str:
    return _CHANGES.get(event.kind) or f"{event.marker} {'set' if event.kind == 'set-marker' else 'cleared'}"


def wilson(successes: NDArray[np.int64], trials: int) -> tuple[Fractions, Fractions]:
    """The 95% Wilson score interval. It is from 0 to 1 if there are no trials."""
    spread = _Z * np.sqrt(successes * (1 - successes / max(trials, 1)) + _Z**2 / 4)
    low, high = ((successes + _Z**2 / 2 + sign * spread) / (trials + _Z**2) for sign in (-1, 1))
    return np.where(successes == 0, 0.0, low), np.where(successes == trials, 1.0, high)


def margin_of_mean(moments: Any, worlds: int, step: float) -> Any:
    """Half the width of a mean's 95% interval, from the sums of some values and of their squares.

    The spread is counted as if two more worlds had each been a `step` from the mean, since a rare outcome may not have
    come up yet.
    """
    (total, squares), worlds = moments, max(worlds, 1)
    return _Z * np.sqrt(np.maximum(squares - total * (total / worlds), 0) + 2 * step**2) / worlds


def brief_table(columns: Mapping[str, list[Any]], order: Fractions) -> str:
    """The rows that come first by `order`, and how many more there are."""
    rows = [
        [cells[row] for cells in columns.values()] for row in np.argsort(order, kind="stable")[:_BRIEF_ROWS].tolist()
    ]
    more = [f"and {len(order) - len(rows):,} more, which to_columns() has"] if len(order) > len(rows) else []
    return "\n".join([table_text([*columns], rows), *more])


@dataclass(frozen=True)
class Influence:
    """The `frequency` of an event, and a unit's chance of supply `if_so` and `if_not`."""

    event: str
    frequency: float
    if_so: float
    if_not: float

    @property
    def strength(self) -> float:
        """The size of the event's covariance with the unit's supply. A rare event needs a large effect to rank high."""
        return abs(self.if_so - self.if_not) * self.frequency * (1 - self.frequency)


class Outcome(Printed):
    """What a what-if found in one turn. Arrays by unit are in scenario order, and are 0 for enemy units.

    They are 0 too for a unit that needs no supply, and the tables leave it out.
    """

    def __init__(self, job: Job, total: Counts, stopped: str | None, earlier: tuple["Outcome", ...] = ()) -> None:
        counts, self._lengths, marked, ever = job.of_turn(total, len(earlier))
        self._earlier, self._friends = earlier, job.friends
        self._tables, self._weathers, self._watched, self._counts = job.tables, job.weathers, job.watched, counts
        self.scenario, self.side = job.scenario, job.side
        self.worlds, self.stopped = counts.worlds, stopped
        supplied, worlds = counts.supplied.sum(axis=0), max(counts.worlds, 1)
        low, high = wilson(supplied, counts.worlds)
        self.probability = read_only(supplied / worlds)
        self.low, self.high = read_only(low), read_only(high * np.isin(np.arange(len(high)), job.friends))
        self.on_map = read_only(counts.on_map / worlds)
        self.hex_probability = read_only(counts.reached.reshape(job.scenario.map.grid.shape) / worlds)
        self.cut_off = read_only(counts.cut_off / worlds)
        self._markers = dict(zip(job.markers, map(self._by_unit, marked.T), strict=True))
        self.ever_cut_off = self._by_unit(ever)
        self.expected = float(self.probability @ job.weights)
        margin = float(margin_of_mean(counts.moments, counts.worlds, abs(job.weights).max(initial=0)))
        self.expected_low, self.expected_high = self.expected - margin, self.expected + margin

    @classmethod
    def of_last_turn(cls, job: Job, total: Counts, stopped: str | None) -> "Outcome":
        outcome = cls(job, total, stopped)
        for _ in range(job.turns - 1):
            outcome = cls(job, total, stopped, outcome.turns)
        return outcome

    def _by_unit(self, by_friend: NDArray[np.int64]) -> Fractions:
        shares = np.zeros(len(self.scenario.units))
        shares[self._friends] = by_friend / max(self.worlds, 1)
        return read_only(shares)

    @property
    def turns(self) -> tuple["Outcome", ...]:
        """An `Outcome` for each turn, up to and including this one."""
        return (*self._earlier, self)

    @property
    def markers(self) -> Mapping[str, Fractions]:
        """For each of the game's supply markers, the chance that each unit is on the map and has it."""
        return MappingProxyType(self._markers)

    def cut_off_for(self, turns: int) -> Fractions:
        """Each unit's chance of being on the map and out of supply throughout the last so many turns."""
        turns = whole_number("the turns of cut_off_for", turns, 1, len(self.turns))
        return self._by_unit(self._lengths[:, turns - 1 :].sum(axis=1))

    def to_columns(self) -> dict[str, list[Any]]:
        """The `units` table of `fastsupply what-if`, as a dict of lists that `pandas.DataFrame` takes."""
        units, own = self.scenario.units, self._friends.tolist()
        shares = {name: getattr(self, name)[own].tolist() for name in ("probability", "low", "high", "on_map")}
        return {"id": [units.id[unit] for unit in own], **shares}

    def influences(self, unit: str | int) -> list[Influence]:
        """List what matters to a unit's supply, strongest first. The unit must have been in the run's `watch`."""
        index = self.scenario.units.index(unit)
        if index not in self._watched:
            raise ScenarioError(f"to learn what matters to {unit!r}, run with watch=[{unit!r}]")
        supplied = int(self._counts.supplied[:, index].sum())
        found = [
            Influence(name, times / self.worlds, both / times, (supplied - both) / (self.worlds - times))
            for name, times, both in dict.fromkeys(self._causes(index))  # an advance comes once for each of its units
            if 0 < times < self.worlds
        ]
        return sorted(found, key=lambda influence: -influence.strength)

    def _causes(self, unit: int) -> Iterator[tuple[Any, ...]]:
        """Yield each cause's name, the number of worlds in which it happened, and how many of those supplied the unit."""
        counts, tables, rows = self._counts, self._tables, [0, self._watched.index(unit) + 1]
        draws, options = counts.watched_draws[rows].T.tolist(), iter(counts.watched_options[rows].T.tolist())
        for number, weather in enumerate(self._weathers):
            yield f"weather is {weather}", int(counts.by_weather[number]), int(counts.supplied[number, unit])
        for move in tables.moves:
            event = tables.events[move.event]
            name = event.name or (f"{event.unit} {_VERBS[event.kind]}" if event.unit else f"advance on {event.towards}")
            yield name, *draws[tables.draw_of[move.event]]
            for hex, (times, both) in zip(move.hexes, options, strict=False):
                if len(move.hexes) > 1 and times:
                    yield f"{name}: {self._place(hex)}", times, both
        for hazard in tables.hazards:
            event = tables.events[hazard.event]
            yield self._hazard_name(event, hazard.places), *draws[tables.draw_of[hazard.event]]
            if event.rate is not None:
                for place, draw in zip(hazard.places, hazard.draws, strict=True):
                    yield f"{event.name or _change(event)}: {self._place(place)}", *draws[draw]

    def _place(self, place: NDArray[np.int64]) -> str:
        return "/".join(map(self.scenario.map.grid.titled, np.atleast_1d(place).tolist()))

    def _hazard_name(self, event: Event, places: NDArray[np.int64]) -> str:
        more = f" and {len(places) - 1} more" if len(places) > 1 else ""
        return event.name or f"{_change(event)} at {self._place(places[0])}{more}"

    def heading(self) -> str:
        interval = f"95% interval {self.expected_low:.4f} to {self.expected_high:.4f}"
        return f"On average, {self.side} has {self.expected:.4f} in supply ({interval})."

    def __str__(self) -> str:
        ever = {"ever_cut_off": self.ever_cut_off[self._friends].tolist()} if self._earlier else {}
        return f"{self.heading()}\n{brief_table(self.to_columns() | ever, self.probability[self._friends])}"

    def __repr__(self) -> str:
        return f"<Outcome of {self.worlds:,} worlds>"
