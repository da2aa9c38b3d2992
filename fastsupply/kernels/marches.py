"""Columns that march along fixed routes, a day at a time, with dice. One run keeps a log; many give odds.

Every figure is an integer: movement in each column's own measure, and men in hundredths.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I64, U8, part
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import scramble, shift_down

# What is true of each place on a route, as bits.
FED, TOO_FAR, DRY, HOME, HOSTILE, BLOCKED = (1 << bit for bit in range(6))
# A column's state.
AT, RATIONS, STRAGGLERS, LOST, SLOWED, REST, ARRIVED, HUNGRY_DAYS, STATE = range(9)
# The log's kinds of entry. Each entry is a day, a column, a kind, its place, and two figures.
MOVED, TRIED, HALTED, STRAGGLED, LOSS_ROLL, SLOW_ROLL, RECOVERED, RAN_OUT, HUNGRY, RESTING, RESTED, CAME_HOME = range(
    12
)
ENTRY = 6
FOR_BLOCK, FOR_DISTANCE, FOR_LEADER = range(3)  # why it halted


class Column(Struct):
    places: U8  # the first is where it starts
    costs: I64  # [slowed, place]: to enter it; 0 if barred
    movement: I64  # by slowed, with any forced march
    forced: int
    losses: I64  # [roll - 1]: percentages
    morale: int
    strength: int  # in men, so one per cent of it in hundredths
    flying: int
    leader: int  # the column that it must keep near, or -1
    near_leader: U8  # [the leader's place, its own]
    start: I64  # its state


class March(Struct):
    columns: list[Column]  # leaders before their followers
    recovery: int  # per cent a day
    loss_chance: int
    rest_days: int
    states: I64
    log: I64  # empty for none
    logged: Variable
    key: Variable
    rolls: Variable


@inline
def _roll(march: March, faces: int) -> int:
    march.rolls += 1
    return 1 + (shift_down(scramble(march.key, march.rolls), 32) * faces >> 32)


@kernel
def _note(march: March, day: int, number: int, kind: int, first: int, second: int) -> None:
    if march.logged < len(march.log):
        entry = part(march.log, march.logged // ENTRY, ENTRY)
        entry[0], entry[1], entry[2], entry[3] = day, number, kind, march.states[STATE * number + AT]
        entry[4], entry[5] = first, second
        march.logged += ENTRY


@inline
def _obstacle(march: March, column: Column, state: I64, place: int) -> int:
    """Why it may not enter a place, or -1."""
    if column.places[place] & BLOCKED or not column.costs[state[SLOWED] * len(column.places) + place]:
        return FOR_BLOCK
    if column.places[place] & TOO_FAR and not state[RATIONS]:
        return FOR_DISTANCE
    if (
        column.leader >= 0
        and not column.near_leader[march.states[STATE * column.leader + AT] * len(column.places) + place]
    ):
        return FOR_LEADER
    return -1


@kernel
def _move(march: March, day: int, number: int) -> bool:
    """Returns whether it marched, even if it gained no hex."""
    column, state = march.columns[number], part(march.states, number, STATE)
    left, start, marched = column.movement[state[SLOWED]], state[AT], False
    chance = roll = 0
    halt = -1
    while left > 0 and state[AT] + 1 < len(column.places):
        halt = _obstacle(march, column, state, state[AT] + 1)
        if halt >= 0:
            break
        cost, marched = column.costs[state[SLOWED] * len(column.places) + state[AT] + 1], True
        if left < cost:
            chance, roll = (200 * left + cost) // (2 * cost), _roll(march, 100)
        state[AT] += int(roll <= chance)
        left -= cost
    if roll:
        _note(march, day, number, TRIED, roll, chance)
    if state[AT] > start:
        _note(march, day, number, MOVED, start, 0)
        if state[AT] + 1 == len(column.places):
            state[ARRIVED] = day
    if halt >= 0:
        _note(march, day, number, HALTED, halt, 0)
    return marched


@kernel
def _straggle(march: March, day: int, number: int) -> None:
    column, state = march.columns[number], part(march.states, number, STATE)
    roll = _roll(march, 6)
    present = 100 * column.strength - state[STRAGGLERS] - state[LOST]
    men = min(column.losses[min(max(roll + column.morale, 1), 6) - 1] * column.strength, present)
    _note(march, day, number, STRAGGLED, roll, men)
    fate = STRAGGLERS
    if men and march.loss_chance and column.places[state[AT]] & HOSTILE:
        roll = _roll(march, 100)
        fate = LOST if roll <= march.loss_chance else STRAGGLERS
        _note(march, day, number, LOSS_ROLL, roll, march.loss_chance)
    state[fate] += men
    if column.flying:
        roll = _roll(march, 6) + _roll(march, 6)
        state[SLOWED] |= int(roll <= 3)
        _note(march, day, number, SLOW_ROLL, roll, int(roll <= 3))


@kernel
def _one_day(march: March, day: int, number: int) -> None:
    column, state = march.columns[number], part(march.states, number, STATE)
    start, resting = state[AT], state[REST] > 0
    marched = False if resting else _move(march, day, number)
    here = column.places[state[AT]]
    fed = here & FED != 0
    if state[RATIONS] and not here & HOME:
        fed = True
        state[RATIONS] -= 1
        if not state[RATIONS]:
            _note(march, day, number, RAN_OUT, 0, 0)
    if not fed:
        state[HUNGRY_DAYS] += 1
        _note(march, day, number, HUNGRY, 0, 0)
    if (marched and column.forced) or not fed or here & DRY:
        _straggle(march, day, number)
    if fed and not marched and state[STRAGGLERS]:
        men = min(march.recovery * column.strength, state[STRAGGLERS])
        state[STRAGGLERS] -= men
        _note(march, day, number, RECOVERED, 0, men)
    if resting:
        state[REST] -= 1
        state[SLOWED] &= int(state[REST] > 0)
        _note(march, day, number, RESTING if state[REST] else RESTED, state[REST], 0)
    elif column.flying and here & HOME and not column.places[start] & HOME:
        state[REST] = march.rest_days
        state[SLOWED] &= int(march.rest_days > 0)
        _note(march, day, number, CAME_HOME, march.rest_days, 0)


@entry
def run_marches(march: March, seed: int, first_run: int, runs: int, days: int, results: I64) -> None:
    """Fill `results`, [run, column, STATE], with each column's state after `days`."""
    for run in range(runs):
        march.key, march.rolls = scramble(seed, first_run + run), 0
        for number in range(len(march.columns)):
            for field in range(STATE):
                march.states[STATE * number + field] = march.columns[number].start[field]
        for day in range(1, days + 1):
            for number in range(len(march.columns)):
                _one_day(march, day, number)
        for index in range(len(march.states)):
            results[run * len(march.states) + index] = march.states[index]
