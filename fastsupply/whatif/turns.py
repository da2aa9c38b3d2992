"""A what-if that follows each world by itself: over several turns, with advances, or beside another scenario's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsupply.engine.solving.blocks import rows_of
from fastsupply.errors import ScenarioError
from fastsupply.game.hazards import Integers
from fastsupply.game.scenario import Scenario
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.advances import advance_units
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import Sample, draw_block
from fastsupply.kernels.worlds.tallies import Tally, count_outcomes
from fastsupply.kernels.worlds.turns import (
    UNMOVED,
    EventEffects,
    Streaks,
    change_markers,
    count_streaks,
    move_units,
    recall,
    remember,
)
from fastsupply.whatif.advances import AdvanceTables
from fastsupply.whatif.course import NOTHING, Places, as_standing, course_tables
from fastsupply.whatif.dice import shared_dice
from fastsupply.whatif.job import NO_POSITIONS, Counts, Job, Sampler, counted_units, fractions

MAX_COUNTS = 50_000_000
_MOST_KEPT_ROWS = 2**21  # over a batch's blocks; 64 MB


@dataclass
class TurnCounts(Counts):
    """Every array has the turn as its first axis. `watched_draws` holds the options too, after the draws."""

    lengths: Integers  # [turn, friend, turns cut off less one]
    marked: Integers  # [turn, friend, marker]
    ever_cut_off: Integers  # [turn, friend]

    @property
    def worlds(self) -> int:
        return int(self.by_weather[0].sum())


class TurnsJob(Job):
    def __init__(
        self,
        scenario: Scenario[Any],
        side: str,
        seed: int,
        sampler: Sampler | None,
        watched: list[int],
        turns: int,
        weights: Any,
        shares_dice: bool = False,
    ) -> None:
        if (size := turns * (scenario.map.grid.size + turns * len(counted_units(scenario, side)))) > MAX_COUNTS:
            raise ScenarioError(
                f"{turns} turns are too many here: turns x (hexes + turns x the side's units) is {size:,},"
                f" past the limit of {MAX_COUNTS:,}"
            )
        super().__init__(scenario, side, seed, sampler, watched, turns, weights)
        self._shares_dice = shares_dice
        if shares_dice:
            dice = shared_dice(self.tables)
            for tracer in self.tracers:
                tracer.chances = tracer.chances.changed(**dice)
        plans, chances = [each.plan for each in self.tracers], [each.chances for each in self.tracers]
        self.events, self.places = chances[0], Places(plans, chances)
        self.course = course_tables(self.tables, plans[0], self.places, len(self.events.chance))
        lands = (room.astype(np.uint8, order="C") for room in self.tables.rooms.values())
        self.grounds = [self.course["ground"].changed(land=land) for land in lands]
        movers, spots = self.course["movers"], rows_of(np.arange(-1, scenario.map.grid.size))
        self.standing = [as_standing(each, movers, spots) for each in chances]
        self.advances = None
        if any(move.is_advance for move in self.tables.moves):
            self.advances = AdvanceTables(self.tables, [plan.program for plan in plans], movers, sampler is not None)
        self.chances_by_turn = [self.tables.event_chances(turn) for turn in range(1, turns + 1)]
        causes = len(self.events.chance) + len(self.events.option_row)
        self.counted = self.events.changed(chance=np.zeros(causes, np.int64), move_draw=NOTHING, option_row=NOTHING)
        # How many rows a world remembers: its markers, removals and moves, arrivals, streaks and causes.
        self.rows = [len(self.places.initial), 2 * len(movers), len(movers)]
        self.rows += [len(self.friends) * (turns.bit_length() + 1), causes if watched else 1]
        # Short enough to stop promptly, yet with few part-filled blocks. Watching must not change the random numbers.
        blocks = self.batch_size // WORLDS
        blocks = min(blocks, max(4 * blocks // turns, 8), _MOST_KEPT_ROWS // (sum(self.rows[:-1]) + causes))
        self.rows[3] += len(self.friends)  # for whether each has ever been cut off
        self.batch_size = WORLDS * max(blocks, 1)
        self._limits_after = np.cumsum(
            [[scenario.what_if.weather_after(now).get(name, 0) for name in self.weathers] for now in self.weathers], 1
        )

    def __reduce__(self) -> tuple[Any, ...]:
        kind, arguments = super().__reduce__()
        return kind, (*arguments, self._shares_dice)

    def no_counts(self) -> TurnCounts:
        weathers, units, friends = len(self.weathers), len(self.events.home), len(self.friends)
        shapes = [(weathers,), (weathers, units), (units,), (self.scenario.map.grid.size,), (friends + 1,)]
        shapes += [(len(self.watched) + 1 if self.watched else 0, len(self.counted.chance)), (0,)]
        shapes += [(2,), (friends, self.turns), (friends, len(self.markers)), (friends,)]
        counts = TurnCounts(*(np.zeros((self.turns, *shape), np.int64) for shape in shapes))  # type: ignore[arg-type]
        counts.moments = counts.moments.astype(float)
        return counts

    def of_turn(self, counts: Any, turn: int) -> tuple[Counts, Integers, Integers, Integers]:
        arrays = (counts.by_weather, counts.supplied, counts.on_map, counts.reached, counts.cut_off)
        causes = np.hsplit(counts.watched_draws[turn], [len(self.events.chance)])
        own = Counts(*[*(each[turn] for each in arrays), *causes, counts.moments[turn]])
        return own, counts.lengths[turn], counts.marked[turn], counts.ever_cut_off[turn]

    def count(self, batch: int, worlds: int) -> TurnCounts:
        rng, counts = self.generator(batch), self.no_counts()
        played = PlayedWorlds(self, rng, worlds, counts)
        for turn in range(self.turns):
            weather = played.begin(turn, fractions(rng, worlds) if len(self.weathers) > 1 or not turn else None)
            for number in np.flatnonzero(counts.by_weather[turn]).tolist():
                alike = np.flatnonzero(weather == number)
                for _ in played.play(turn, number, alike, block_keys(rng, alike)):
                    pass
        return counts

    def next_weathers(self, weather: Integers, shares: Any) -> Integers:
        *limits, totals = self._limits_after.T
        drawn, following = shares * totals[weather], np.zeros_like(weather)
        for limit in limits:
            following += drawn >= limit[weather]
        return following


def block_keys(rng: np.random.Generator, worlds: Integers) -> list[list[int]]:
    """For each block of some worlds, the keys of its draws and of its moves."""
    return (rng.bit_generator.random_raw((-(-len(worlds) // WORLDS), 2)) >> np.uint64(1)).tolist()


class PlayedWorlds:
    """Some worlds, as the turns so far have left them."""

    def __init__(self, job: TurnsJob, rng: np.random.Generator, worlds: int, counts: TurnCounts) -> None:
        self.job, self.worlds, self.counts = job, worlds, counts
        self.crowds = job.advances and job.advances.crowds.copy()
        self.given = np.concatenate([job.positions(rng, min(WORLDS, worlds - at)) for at in range(0, worlds, WORLDS)])
        initial = np.zeros(-(-sum(job.rows) // 64) * 64, bool)
        initial[: job.rows[0]] = job.places.initial
        self.kept = np.repeat(np.packbits(initial, bitorder="little").view("<i8"), worlds)
        self.rows = aligned_zeros(LANES * len(initial))
        marked, moved, arrived, streaks, causes, _ = np.split(self.rows, LANES * np.cumsum(job.rows))
        spots = np.full((2, len(job.course["movers"]), worlds), UNMOVED, np.int32)
        self.course = EventEffects(
            **job.course,
            batch=worlds,
            before=spots[0],
            after=spots[1],
            marked=marked,
            arrived=arrived,
            marked_before=aligned_zeros(len(marked) if job.course["if_unlike"].any() else 0),
        )
        self.streaks = Streaks(
            friends=job.friends,
            digits=job.turns.bit_length(),
            rows=streaks,
            first_marker=job.first_markers[job.friends].astype(np.uint8),
            turns=job.turns,
            markers=len(job.markers),
        )
        self.draws = job.events.changed(chance=job.events.chance.copy(), places=NOTHING, changes=NOTHING, home=NOTHING)
        self.drawn = Sample.partly(happened=aligned_zeros(LANES * len(job.events.chance)))
        self.sample = Sample(
            happened=causes,
            marked=aligned_zeros(len(marked)),
            moved=moved,
            chosen=np.zeros(WORLDS * job.rows[1], np.int32),
            stayed=aligned_zeros(LANES * len(job.events.home)),
        )

    def begin(self, turn: int, shares: Any) -> Integers:
        """Returns each world's weather. `shares` are random fractions, or None if the weather cannot change."""
        if shares is not None:
            self.weather: Integers = (
                self.job.next_weathers(self.weather, shares) if turn else self.job.first_weathers(shares)
            )
        self.counts.by_weather[turn] = np.bincount(self.weather, minlength=len(self.job.weathers))
        chances = self.job.chances_by_turn[turn]
        self.draws.chance[: len(chances)] = chances
        self.course.before, self.course.after = self.course.after, self.course.before
        return self.weather

    def play(self, turn: int, weather: int, worlds: Integers, keys: list[list[int]]) -> Iterator[Tally]:
        """Play one turn of some worlds that have this weather, and yield the tally after each block."""
        job, counts, sample, happened = self.job, self.counts, self.sample, self.drawn.happened
        tracer, places, standing = job.tracers[weather], job.places.by_weather[weather], job.standing[weather]
        self.course.ground = job.grounds[weather]
        shared = ("on_map", "reached", "cut_off", "watched_draws", "watched_options", "moments")
        tally = tracer.new_tally(
            **{name: getattr(counts, name)[turn] for name in shared},
            supplied=counts.supplied[turn, weather],
            weights=job.weights,
            watched_units=np.array(job.watched, np.int32),
        )
        lengths, marked, ever = counts.lengths[turn], counts.marked[turn], counts.ever_cut_off[turn]
        with tracer.spares.lent() as (memory, _):
            for block, (draw_key, move_key) in enumerate(keys):
                ids = worlds[WORLDS * block : WORLDS * (block + 1)]
                given = self.given[ids] if job.sampler is not None else NO_POSITIONS
                recall(self.kept, self.worlds, ids, self.rows)
                draw_block(self.draws, self.drawn, draw_key, len(ids))
                change_markers(self.course, happened, places, sample)
                move_units(self.course, tracer.chances, happened, sample, given, ids, move_key, turn)
                if job.advances:
                    orders = job.advances.by_weather[weather]
                    advance_units(orders, self.course, tracer.chances, happened, sample, given, ids, self.crowds)
                tracer.trace(memory, standing, sample, tally, given, len(ids))
                count_outcomes(job.counted, sample, tally)
                count_streaks(self.streaks, tally.present, tally.traced, lengths, marked, ever)
                remember(self.kept, self.worlds, ids, self.rows)
                yield tally
