"""Columns that march along fixed routes, a day at a time, with dice. One run keeps a log; many give odds.

Every figure is an integer: movement in each column's own measure, supply in its side's, and men in hundredths.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I64, U8, part
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import scramble, shift_down

WEEK = 7
# What is true of each place on a route, as bits.
FED, TOO_FAR, TOO_FAR_IF_SLOWED, DRY, HOME, HOSTILE, BLOCKED = (1 << bit for bit in range(7))
# A column's state. SET_ASIDE is what the stores hold for it this week, and UNFED is set if they could not.
# MOST_LOAD is its greatest load since it was last at a base, and WAS_HOME is set once it has been at one.
AT, LOAD, STRAGGLERS, LOST, SLOWED, REST, ARRIVED, HUNGRY_DAYS, SET_ASIDE, UNFED, TO_GIVE = range(11)
MOST_LOAD, WAS_HOME, STATE = range(11, 14)
NOT_GIVEN = -1  # as a loss_chance
# The log's kinds of entry. Each entry is a day, a column, a kind, its place, and two figures.
MOVED, TRIED, HALTED, STRAGGLED, LOSS_ROLL, SLOW_ROLL, RECOVERED = range(7)
RAN_OUT, HUNGRY, RESTING, RESTED, CAME_HOME, GAVE = range(7, 13)
ENTRY = 6
FOR_BLOCK, FOR_DISTANCE, FOR_LEADER = range(3)  # why it halted


class Column(Struct):
    places: U8  # the first is where it starts
    hexes: I64  # by place
    costs: I64  # [slowed, place]: to enter it; 0 if barred
    movement: I64  # by slowed, with any forced march
    forced: int
    losses: I64  # [roll - 1]: percentages
    modifier: int  # to the straggler die
    strength: int  # in men, so one per cent of it in hundredths
    flying: int
    leader: int  # the column that it must keep near, or -1
    near_leader: U8  # [the leader's place, its own]
    side: int
    ration: int  # a day's supply
    friend: int  # the column that it is to hand supplies to, or -1
    givers: I64  # the columns that are to hand supplies to it


class Side(Struct):
    columns: I64  # in the order in which they have a claim on the stores
    demand: int  # a week's supply for all
    limitless: int


class March(Struct):
    columns: list[Column]  # leaders before their followers, and givers before their friends
    sides: list[Side]
    stocks: I64  # by side: what is not set aside; loads may make it negative before the first allotment
    own_rolls: I64  # empty to roll; the caller checks them against the log
    recovery: int  # per cent a day
    loss_chance: int
    rest_days: int
    states: I64
    log: I64  # empty for none
    logged: Variable
    key: Variable
    rolls: Variable
    # The first column that needed a loss_chance which is NOT_GIVEN, or -1, and its hex. The log stops there.
    at_risk: Variable
    at_risk_in: Variable


@inline
def _roll(march: March, faces: int) -> int:
    march.rolls += 1
    if len(march.own_rolls):
        return min(march.own_rolls[min(march.rolls, len(march.own_rolls)) - 1], faces)
    return 1 + (shift_down(scramble(march.key, march.rolls), 32) * faces >> 32)


@kernel
def _note(march: March, day: int, number: int, kind: int, first: int, second: int) -> None:
    if march.logged < len(march.log) and march.at_risk < 0:
        entry = part(march.log, march.logged // ENTRY, ENTRY)
        entry[0], entry[1], entry[2], entry[3] = day, number, kind, march.states[STATE * number + AT]
        entry[4], entry[5] = first, second
        march.logged += ENTRY


@inline
def _stocked(column: Column, state: I64) -> bool:
    return state[LOAD] >= max(column.ration, 1)


@inline
def _left_over_chance(left: int, cost: int) -> int:
    return (200 * left + cost) // (2 * cost)


@inline
def _comes_home(column: Column, place: int) -> bool:
    """Whether a flying column that has marched to this place has just come in from the field."""
    return column.flying != 0 and column.places[place] & ~column.places[place - 1] & HOME != 0


@kernel
def _hand_over(march: March, day: int, giver: int) -> None:
    column, state = march.columns[giver], part(march.states, giver, STATE)
    amount = min(state[TO_GIVE], state[LOAD])
    if amount:
        friend = part(march.states, column.friend, STATE)
        if column.hexes[state[AT]] == march.columns[column.friend].hexes[friend[AT]]:
            state[LOAD], state[TO_GIVE] = state[LOAD] - amount, 0
            friend[LOAD] += amount
            _note(march, day, giver, GAVE, amount, column.friend)


@inline
def _meet(march: March, day: int, number: int) -> None:
    """Make any hand-over, to it or from it, that its hex allows, and note what its transport must carry."""
    column, state = march.columns[number], part(march.states, number, STATE)
    for index in range(len(column.givers)):
        _hand_over(march, day, column.givers[index])
    state[MOST_LOAD] = max(state[MOST_LOAD], state[LOAD])
    if column.friend >= 0:
        _hand_over(march, day, number)
    if column.places[state[AT]] & HOME:
        state[MOST_LOAD] = state[LOAD]
        state[WAS_HOME] = 1


@kernel
def _a_day_on(column: Column, state: I64, place: int, lucky: bool) -> int:
    """Where a day's march from a place ends, with the best dice or the worst."""
    left, stops = column.movement[state[SLOWED]], BLOCKED if lucky else BLOCKED | TOO_FAR << state[SLOWED]
    while left > 0 and place + 1 < len(column.places):
        cost = column.costs[state[SLOWED] * len(column.places) + place + 1]
        if not cost or column.places[place + 1] & stops or _left_over_chance(left, cost) < (1 if lucky else 100):
            break
        if not lucky and place > state[AT] and _comes_home(column, place):
            break
        place, left = place + 1, left - cost
    return place


@kernel
def _claim(column: Column, state: I64) -> int:
    """What its load lacks for the days of this week that it may end on its line."""
    least = most = state[AT]
    claim = 0
    for day in range(1, WEEK + 1):
        if day > state[REST]:
            least, most = _a_day_on(column, state, least, False), _a_day_on(column, state, most, True)
        possible = 0
        for place in range(least, most + 1):
            possible |= column.places[place]
        if possible & FED:
            claim += min(max(day * column.ration - state[LOAD], 0), column.ration)
    return claim


@kernel
def _open_stores(march: March, number: int, allotment: int) -> None:
    """Start a side's week. If there may not be enough for all, set points aside for each column in turn."""
    side = march.sides[number]
    stock = side.demand if side.limitless else march.stocks[number] + allotment
    short = stock < side.demand
    for index in range(len(side.columns)):
        state = part(march.states, side.columns[index], STATE)
        claim = _claim(march.columns[side.columns[index]], state) if short else 0
        state[UNFED], state[SET_ASIDE] = int(claim > stock), claim if claim <= stock else 0
        stock -= state[SET_ASIDE]
    march.stocks[number] = stock


@inline
def _eat(march: March, day: int, number: int) -> bool:
    """Pay for a whole day, or for none of it: from the stores first at base, and from the load first elsewhere."""
    column, state = march.columns[number], part(march.states, number, STATE)
    here, stocked = column.places[state[AT]], _stocked(column, state)
    reached = here & FED != 0 and not state[UNFED]
    on_offer = state[SET_ASIDE] + march.stocks[column.side] if reached else 0
    if not stocked and not (reached and state[LOAD] + on_offer >= column.ration):
        return False
    drawn = min(on_offer, column.ration) if here & HOME else max(column.ration - state[LOAD], 0)
    own = min(drawn, state[SET_ASIDE])
    state[SET_ASIDE] -= own
    march.stocks[column.side] -= drawn - own
    state[LOAD] -= column.ration - drawn
    if stocked and not _stocked(column, state):
        _note(march, day, number, RAN_OUT, state[LOAD], 0)
    return True


@inline
def _obstacle(march: March, column: Column, state: I64, place: int) -> int:
    """Why it may not enter a place, or -1."""
    if column.places[place] & BLOCKED or not column.costs[state[SLOWED] * len(column.places) + place]:
        return FOR_BLOCK
    if column.places[place] & TOO_FAR << state[SLOWED] and not _stocked(column, state):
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
            chance, roll = _left_over_chance(left, cost), _roll(march, 100)
        state[AT] += int(roll <= chance)
        left -= cost
        if roll:
            _note(march, day, number, TRIED, roll, chance)
        _meet(march, day, number)
        if march.rest_days and state[AT] > start and _comes_home(column, state[AT]):
            break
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
    men = min(column.losses[min(max(roll + column.modifier, 1), 6) - 1] * column.strength, present)
    _note(march, day, number, STRAGGLED, roll, men)
    fate = STRAGGLERS
    at_risk = men > 0 and column.places[state[AT]] & HOSTILE != 0
    if at_risk and march.loss_chance == NOT_GIVEN and march.at_risk < 0:
        march.at_risk = number
        march.at_risk_in = column.hexes[state[AT]]
    if at_risk and march.loss_chance > 0:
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
    _meet(march, day, number)
    marched = False if resting else _move(march, day, number)
    here, fed = column.places[state[AT]], _eat(march, day, number)
    if not fed:
        state[HUNGRY_DAYS] += 1
        _note(march, day, number, HUNGRY, 0, 0)
    if (marched and column.forced) or not fed or here & DRY:
        _straggle(march, day, number)
    elif not marched and state[STRAGGLERS]:
        men = min(march.recovery * column.strength, state[STRAGGLERS])
        state[STRAGGLERS] -= men
        _note(march, day, number, RECOVERED, 0, men)
    if resting:
        state[REST] -= 1
        state[SLOWED] &= int(state[REST] > 0)
        _note(march, day, number, RESTING if state[REST] else RESTED, state[REST], 0)
    elif state[AT] > start and _comes_home(column, state[AT]):
        state[REST] = march.rest_days
        state[SLOWED] &= int(march.rest_days > 0)
        _note(march, day, number, CAME_HOME, march.rest_days, 0)


@kernel
def _one_week(march: March, first_day: int, last_day: int, allotments: I64) -> None:
    for number in range(len(march.columns)):
        if march.columns[number].friend >= 0:
            _hand_over(march, first_day, number)
    for side in range(len(march.sides)):
        _open_stores(march, side, allotments[side])
    for day in range(first_day, last_day + 1):
        for number in range(len(march.columns)):
            _one_day(march, day, number)
    for number in range(len(march.columns)):
        march.stocks[march.columns[number].side] += march.states[STATE * number + SET_ASIDE]


@inline
def _copy(source: I64, target: I64) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@entry
def run_week(
    march: March,
    seed: int,
    first_run: int,
    runs: I64,
    first_day: int,
    last_day: int,
    allotments: I64,
    states: I64,
    stocks: I64,
) -> None:
    """Play some `runs` of a batch, which are counted from its `first_run`, and update their states and stocks.

    `states` is [run, column, STATE], and `allotments` and `stocks` are [run, side].
    """
    sides = len(march.sides)
    for index in range(len(runs)):
        run = runs[index]
        march.key = scramble(seed, first_run + run)
        march.rolls = (first_day - 1) << 32  # so that each week has rolls of its own
        state, stock = part(states, run, len(march.states)), part(stocks, run, sides)
        _copy(state, march.states)
        _copy(stock, march.stocks)
        _one_week(march, first_day, last_day, part(allotments, run, sides))
        _copy(march.states, state)
        _copy(march.stocks, stock)
