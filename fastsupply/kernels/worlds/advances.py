"""Units that advance towards a hex, each world's along the same routes, until they meet that world's enemies."""

from fastsupply.kernels.compiler import entry, inline
from fastsupply.kernels.planes import bit_at, clear_bit, set_bit
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import WORLDS
from fastsupply.kernels.worlds.sampling import Chances, Sample
from fastsupply.kernels.worlds.turns import UNMOVED, EventEffects

DRAW, UNIT, ROUTES, POINTS, ORDER = range(5)  # an order is one unit's part in an event


class Advances(Struct):
    """For one weather."""

    orders: I64
    hexes: int
    # [routes, hex]: the next hex on the way, or -1, and the price of the step to it.
    onward: I32
    prices: I64
    side_of: I32  # by unit: its row of a crowd, or 0 if its side never advances
    varying: I32  # the units whose hexes may differ between worlds


@inline
def _hex_of(course: EventEffects, chances: Chances, sample: Sample, given: I64, unit: int, world: int) -> int:
    mover = course.mover_of[unit]
    spot = sample.chosen[WORLDS * (2 * mover + 1) + world] if mover >= 0 else UNMOVED
    if spot != UNMOVED:
        return spot - 1
    return given[world * len(chances.home) + unit] if len(given) else chances.home[unit] // LANES - 1


@inline
def _count_in(advances: Advances, crowds: I32, unit: int, hex: int, change: int) -> None:
    if hex >= 0:
        crowds[hex] += change
        if advances.side_of[unit]:
            crowds[advances.side_of[unit] * advances.hexes + hex] += change


@inline
def _end_of(advances: Advances, crowds: I32, order: I64, hex: int) -> int:
    onward, prices = (
        part(advances.onward, order[ROUTES], advances.hexes),
        part(advances.prices, order[ROUTES], advances.hexes),
    )
    own, left = part(crowds, advances.side_of[order[UNIT]], advances.hexes), order[POINTS]
    while onward[hex] >= 0 and prices[hex] <= left and crowds[onward[hex]] == own[onward[hex]]:
        hex, left = onward[hex], left - prices[hex]
    return hex


@entry
def advance_units(
    advances: Advances,
    course: EventEffects,
    chances: Chances,
    happened: I64,
    sample: Sample,
    given: I64,
    ids: I64,
    crowds: I32,
) -> None:
    """This follows `move_units`. `crowds` counts the units that never vary in each hex: all, and then each side's."""
    for world in range(len(ids)):
        for index in range(len(advances.varying)):
            unit = advances.varying[index]
            _count_in(advances, crowds, unit, _hex_of(course, chances, sample, given, unit, world), 1)
        for index in range(len(advances.orders) // ORDER):
            order = part(advances.orders, index, ORDER)
            unit, mover = order[UNIT], course.mover_of[order[UNIT]]
            start = _hex_of(course, chances, sample, given, unit, world)
            end = (
                _end_of(advances, crowds, order, start)
                if start >= 0 and bit_at(happened, WORLDS * order[DRAW] + world)
                else start
            )
            if end != start:
                _count_in(advances, crowds, unit, start, -1)
                _count_in(advances, crowds, unit, end, 1)
                sample.chosen[WORLDS * (2 * mover + 1) + world] = course.after[mover * course.batch + ids[world]] = (
                    end + 1
                )
                set_bit(sample.moved, WORLDS * (2 * mover + 1) + world)
                clear_bit(sample.stayed, WORLDS * unit + world)
        for index in range(len(advances.varying)):
            unit = advances.varying[index]
            _count_in(advances, crowds, unit, _hex_of(course, chances, sample, given, unit, world), -1)
