"""Between the list of units and the bit planes."""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.planes import Strips, bit_at, set_bit, slot_of
from fastsupply.kernels.spans import I32, I64, U8
from fastsupply.kernels.vectors import LANES, any_bit, load, prefetch, splat, store, store_narrow

_UNITS_AHEAD = 128
_CACHED_WORDS = 1 << 17


@kernel
def locate_units(strips: Strips, hexes: I64, slots: I32, first: int, last: int) -> bool:
    """Each unit's slot. Returns whether every hex was in range; any that was not counts as off the map."""
    faults, top = splat(0), splat(strips.hexes - 1)
    whole = first + ((last - first) & -LANES)
    for unit in range(first, whole, LANES):
        four = load(hexes, unit)
        faults |= (four + 1) | (top - four)  # negative below -1 and past the top
        store_narrow(slots, unit, slot_of(strips, four), four | (top - four), strips.nowhere)
    in_range = not any_bit(faults >> 63)
    for unit in range(whole, last):
        hex = hexes[unit]
        in_range &= -1 <= hex < strips.hexes
        slots[unit] = slot_of(strips, hex) if 0 <= hex < strips.hexes else strips.nowhere
    return in_range


@inline
def _prefetching_until(plane: I64, first: int, last: int) -> int:
    """Units jump about in a plane. Prefetching pays only once that has outgrown the cache."""
    return max(last - _UNITS_AHEAD, first) if len(plane) > _CACHED_WORDS else first


@kernel
def mark_units(units: I32, slots: I32, plane: I64, first: int, last: int) -> None:
    """Fill `plane`, without halos, with the hexes of `units[first:last]`."""
    for word in range(0, len(plane), LANES):
        store(plane, word, splat(0))
    far = _prefetching_until(plane, first, last)
    for index in range(first, far):
        prefetch(plane, slots[units[index + _UNITS_AHEAD]] >> 6)
        set_bit(plane, slots[units[index]])
    for index in range(far, last):
        set_bit(plane, slots[units[index]])


@kernel
def read_units(units: I32, slots: I32, reach: I64, supplied: U8, first: int, last: int) -> None:
    far = _prefetching_until(reach, first, last)
    for index in range(first, far):
        prefetch(reach, slots[units[index + _UNITS_AHEAD]] >> 6)
        supplied[units[index]] = bit_at(reach, slots[units[index]])
    for index in range(far, last):
        supplied[units[index]] = bit_at(reach, slots[units[index]])
