"""Carry worlds from one turn to the next.

Worlds are regrouped by weather each turn, so a block is any of a batch's worlds, and `ids` says which. What each
remembers is `kept` as [word, world], and worked on as *rows*, a vector a bit. A unit's *spot* is its hex plus one.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, count_bits, load, lowest_bit, scramble, shift_down, store, without_lowest
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import Chances, Sample, is_removal

ADVANCE = -1  # advances.py makes such a move
UNMOVED = -1  # the spot of a unit that is still where the scenario put it


class Vicinity(Struct):
    """For a move within some hexes of wherever a unit is."""

    land: U8  # by hex
    column: I32  # by hex: twice its column, and one more if its line is shifted
    columns: int
    girth: int  # the columns of a map that wraps, or else 0
    offsets: I32  # [n, unshifted or shifted, 2]: a step in flat index and in column, nearest first


class EventEffects(Struct):
    """What events do to the worlds of a batch."""

    changes: I32  # as in Chances, over the places of every weather
    if_unlike: U8  # by draw: it hits only a place that began the turn with the other bit
    movers: I32  # the units that have moves
    mover_of: I32  # by unit, or -1
    station: I32  # by unit, in the scenario
    carrier: I32  # by unit; empty if none is carried
    is_arrival: U8  # by move
    nearby: I32  # by move: how many offsets it chooses among, or 0 if it has options, or ADVANCE
    ground: Vicinity
    batch: int
    before: I32  # [mover, world]: its spot as the turn began
    after: I32
    # Rows.
    marked: I64  # by place
    arrived: I64  # by mover
    marked_before: I64


class Streaks(Struct):
    friends: I32
    digits: int
    rows: I64  # by friend: whether it has ever traced, the digits of how many turns it has been cut off, and whether it ever was
    first_marker: U8  # by friend
    turns: int
    markers: int


@kernel
def _transpose(square: I64) -> None:
    """Each lane of 64 vectors is a square of bits."""
    step, mask = 32, 0xFFFFFFFF
    while step:
        for pair in range(32):
            low = LANES * (pair + (pair & -step))
            upper, lower = load(square, low), load(square, low + LANES * step)
            swapped = (upper >> step ^ lower) & mask
            store(square, low, upper ^ swapped << step)
            store(square, low + LANES * step, lower ^ swapped)
        step >>= 1
        mask ^= mask << step


@entry
def recall(kept: I64, batch: int, ids: I64, rows: I64) -> None:
    for word in range(len(rows) // WORLDS):
        square, by_world = part(rows, word, WORLDS), part(kept, word, batch)
        for world in range(WORLDS):
            square[LANES * (world & 63) + (world >> 6)] = by_world[ids[world]] if world < len(ids) else 0
        _transpose(square)


@entry
def remember(kept: I64, batch: int, ids: I64, rows: I64) -> None:
    """Store a block's rows in `kept`. The rows are overwritten."""
    for word in range(len(rows) // WORLDS):
        square, by_world = part(rows, word, WORLDS), part(kept, word, batch)
        _transpose(square)
        for world in range(len(ids)):
            by_world[ids[world]] = square[LANES * (world & 63) + (world >> 6)]


@entry
def change_markers(course: EventEffects, happened: I64, places: I32, sample: Sample) -> None:
    """`places` are those that matter in the sample's weather."""
    changes, marked = course.changes, course.marked
    for at in range(0, len(course.marked_before), LANES):
        store(course.marked_before, at, load(marked, at))
    for at in range(0, len(changes), 3):
        place, hit, value = LANES * changes[at + 1], load(happened, LANES * changes[at]), -changes[at + 2]
        if course.if_unlike[changes[at]]:
            hit &= load(course.marked_before, place) ^ value
        store(marked, place, load(marked, place) & ~hit | hit & value)
    for place in range(len(places)):
        store(sample.marked, LANES * place, load(marked, LANES * places[place]))


@kernel
def _hex_now(course: EventEffects, chances: Chances, given: I64, unit: int, world: int, id: int) -> int:
    """The hex where a unit, or else its carrier, stood as the turn began."""
    for _ in range(len(course.carrier) + 1):  # carriers may form a ring
        spot = UNMOVED if course.mover_of[unit] < 0 else course.before[course.mover_of[unit] * course.batch + id]
        if spot != UNMOVED:
            return spot - 1
        hex = given[world * len(chances.home) + unit] if len(given) else chances.home[unit] // LANES - 1
        if hex >= 0 or len(course.carrier) == 0 or course.carrier[unit] < 0:
            return hex
        unit = course.carrier[unit]
    return -1


@inline
def _land_at(ground: Vicinity, centre: int, offset: int) -> int:
    at = 4 * offset + 2 * (ground.column[centre] & 1)
    hex, column = centre + ground.offsets[at], (ground.column[centre] >> 1) + ground.offsets[at + 1]
    if column >= ground.columns:
        hex, column = hex - ground.girth, column - ground.girth
    return hex if 0 <= column < ground.columns and 0 <= hex < len(ground.land) and ground.land[hex] else -1


@inline
def _spot_near(ground: Vicinity, centre: int, nearby: int, random: int) -> int:
    """Any land hex among the first offsets, evenly; or UNMOVED if there is none."""
    if centre < 0:
        return UNMOVED
    nearest = 0
    while nearest < nearby and _land_at(ground, centre, nearest) < 0:
        nearest += 1
    while nearest < nearby:
        hex = _land_at(ground, centre, shift_down(random, 32) * nearby >> 32)
        if hex >= 0:
            return hex + 1
        random = scramble(random, 1)
    return UNMOVED


@entry
def move_units(
    course: EventEffects, chances: Chances, happened: I64, sample: Sample, given: I64, ids: I64, key: int, turn: int
) -> None:
    """In `sample`, each mover has two moves: a removal, and one to its spot. `chances` has those of the events.

    Its `happened` gathers the draws that have ever happened and then the options ever taken, if it has room for them.
    """
    ever, draws = sample.happened, LANES * len(chances.chance)
    for at in range(0, min(len(ever), draws), LANES):
        store(ever, at, load(ever, at) | load(happened, at))
    for unit in range(len(chances.home)):
        store(sample.stayed, LANES * unit, load(happened, 0))
    for mover in range(len(course.movers)):
        unit, chosen = course.movers[mover], part(sample.chosen, 2 * mover + 1, WORLDS)
        before, after = part(course.before, mover, course.batch), part(course.after, mover, course.batch)
        for world in range(len(ids)):
            chosen[world] = before[ids[world]]
        for lane in range(LANES):
            gone, placed = sample.moved[2 * LANES * mover + lane], sample.moved[2 * LANES * mover + LANES + lane]
            arrived, free = course.arrived[LANES * mover + lane], happened[lane] & ~gone
            for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
                if course.nearby[move] == ADVANCE:
                    continue
                bits = free & happened[LANES * chances.move_draw[move] + lane]
                bits &= ~arrived if course.is_arrival[move] else -1
                first, nearby, moved = chances.first_option[move], course.nearby[move], 0
                while bits:
                    world, bit = 64 * lane + lowest_bit(bits), 1 << lowest_bit(bits)
                    bits, random = without_lowest(bits), scramble(key, WORLDS * chances.move_dice[move] + world)
                    if nearby:
                        centre = chosen[world] - 1 if turn else course.station[unit]
                        if turn and centre < 0:
                            centre = _hex_now(course, chances, given, unit, world, ids[world])
                        spot = _spot_near(course.ground, centre, nearby, random)
                    else:
                        option = first + (shift_down(random, 32) * (chances.first_option[move + 1] - first) >> 32)
                        option = option if random & 0xFFFFFFFF < chances.threshold[option] else chances.alias[option]
                        spot = chances.option_row[option] // LANES
                        if len(ever) > draws:
                            ever[draws + LANES * option + lane] |= bit
                    if spot != UNMOVED:
                        chosen[world], moved = spot, moved | bit
                free &= ~moved
                if not nearby and is_removal(chances, move):
                    gone, placed = gone | moved, placed & ~moved
                else:
                    placed |= moved
                    arrived |= moved if course.is_arrival[move] or course.station[unit] < 0 else 0
            sample.moved[2 * LANES * mover + lane], sample.moved[2 * LANES * mover + LANES + lane] = gone, placed
            course.arrived[LANES * mover + lane] = arrived
            sample.stayed[LANES * unit + lane] = happened[lane] & ~(gone | placed)
        for world in range(len(ids)):
            after[ids[world]] = chosen[world]


@entry
def count_streaks(streaks: Streaks, present: I64, traced: I64, lengths: I64, marked: I64, ever: I64) -> None:
    """Add to `lengths`, which is [friend, turns cut off less one], to `marked`, which is [friend, marker], and to `ever`."""
    for friend in range(len(streaks.friends)):
        at, rows = LANES * streaks.friends[friend], part(streaks.rows, friend, LANES * (streaks.digits + 2))
        store(rows, 0, load(rows, 0) | load(traced, at))
        carry = cut_off = load(present, at) & ~load(traced, at)
        for digit in range(1, streaks.digits + 1):
            held = load(rows, LANES * digit)
            store(rows, LANES * digit, (held ^ carry) & cut_off)
            carry &= held
        for lane in range(LANES):
            left = present[at + lane] & ~traced[at + lane]
            rows[LANES * (streaks.digits + 1) + lane] |= left
            ever[friend] += count_bits(rows[LANES * (streaks.digits + 1) + lane])
            while left:
                alike, length = left, 0
                for digit in range(streaks.digits):
                    word = rows[LANES * (digit + 1) + lane]
                    bit = word >> lowest_bit(left) & 1
                    alike, length = alike & ~(word ^ -bit), length | bit << digit
                left &= ~alike
                lengths[friend * streaks.turns + length - 1] += count_bits(alike)
                if streaks.markers:
                    own, unbroken = friend * streaks.markers - 1, length + streaks.first_marker[friend]
                    marked[own + min(length, streaks.markers)] += count_bits(alike & rows[lane])
                    marked[own + min(unbroken, streaks.markers)] += count_bits(alike & ~rows[lane])
