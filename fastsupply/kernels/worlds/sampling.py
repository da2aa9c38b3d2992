"""Draw random worlds, a block at a time.

Every random number is a function of the seed and of where it is used, so nothing depends on
which thread or machine draws it.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    load,
    scramble,
    shift_down,
    splat,
    store,
)
from fastsupply.kernels.worlds.block import WORLDS, first_worlds

CHANCE_BITS = 53
CERTAIN = 1 << CHANCE_BITS


class Chances(Struct):
    """A *draw* happens or not in each world. Draw 0 always does, and stands for the worlds in use."""

    # By draw: its chance out of CERTAIN, given that the earlier draw `needs` happened and that none of its
    # alternatives did. Those are the draws before it, back to the last one that is not `exclusive`.
    chance: I64
    needs: I32
    exclusive: I32
    dice: I64  # which random numbers it takes; each move has its own too
    move_dice: I64
    # A *move* sends a unit to one of its options when its draw happens. A unit's first move that happens wins.
    first_move: I32  # by unit
    move_draw: I32
    first_option: I32  # by move
    # By option: its row, and Walker's alias table, with thresholds out of 2**32.
    option_row: I32
    threshold: I64
    alias: I32
    home: I32  # by unit, its row if nothing moves it
    # A *place* is a hex of a marker's plane that some event may set or clear.
    places: I32  # [place, 3]: the plane, the hex, and its bit if nothing happens
    changes: I32  # [n, 3]: a draw, a place, and the bit that it writes there; a later one wins


class Sample(Struct):
    """One block's working memory."""

    happened: I64  # a vector a draw
    marked: I64  # a vector a place
    moved: I64  # a vector a move
    chosen: I32  # [move, world]: the option
    stayed: I64  # a vector a unit


@inline
def _with_chance(chance: int, worlds: int, key: int) -> int:
    """Each of `worlds` with that chance: compare 64 random fractions with it at once, a binary digit at a time."""
    if chance >= CERTAIN:
        return worlds
    below, tied = 0, worlds
    for digit in range(CHANCE_BITS - 1, -1, -1):
        if not tied:
            break
        ours, theirs = scramble(key, digit), -(chance >> digit & 1)
        below |= tied & theirs & ~ours
        tied &= ~(ours ^ theirs)
    return below


@kernel
def _draw(chances: Chances, sample: Sample, key: int, worlds: int) -> None:
    happened = sample.happened
    for lane in range(LANES):
        happened[lane], taken = first_worlds(worlds, lane), 0
        for draw in range(1, len(chances.chance)):
            taken = taken if chances.exclusive[draw] else 0
            possible = happened[LANES * chances.needs[draw] + lane] & ~taken
            at = LANES * draw + lane
            happened[at] = _with_chance(
                chances.chance[draw], possible, scramble(key, LANES * chances.dice[draw] + lane)
            )
            taken |= happened[at]
    for place in range(len(chances.places) // 3):
        store(sample.marked, LANES * place, splat(-chances.places[3 * place + 2]))
    for at in range(0, len(chances.changes), 3):
        place, hit = LANES * chances.changes[at + 1], load(happened, LANES * chances.changes[at])
        store(sample.marked, place, load(sample.marked, place) & ~hit | hit & -chances.changes[at + 2])


@kernel
def _choose_options(chances: Chances, sample: Sample, key: int, move: int) -> None:
    first = chances.first_option[move]
    count, chosen = chances.first_option[move + 1] - first, part(sample.chosen, move, WORLDS)
    for world in range(WORLDS):
        if count == 1:
            chosen[world] = first
            continue
        random = scramble(key, WORLDS * chances.move_dice[move] + world)
        option = first + (shift_down(random, 32) * count >> 32)
        chosen[world] = option if random & 0xFFFFFFFF < chances.threshold[option] else chances.alias[option]


@inline
def is_removal(chances: Chances, move: int) -> bool:
    return chances.option_row[chances.first_option[move]] == 0


@kernel
def _draw_moves(chances: Chances, sample: Sample, key: int) -> None:
    for unit in range(len(chances.home)):
        free = load(sample.happened, 0)
        for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
            moved = free & load(sample.happened, LANES * chances.move_draw[move])
            store(sample.moved, LANES * move, moved)
            free &= ~moved
            _choose_options(chances, sample, key, move)
        store(sample.stayed, LANES * unit, free)


@entry
def draw_block(chances: Chances, sample: Sample, key: int, worlds: int) -> None:
    """Decide what happens in up to WORLDS worlds."""
    _draw(chances, sample, scramble(key, 0), worlds)
    _draw_moves(chances, sample, scramble(key, 1))
