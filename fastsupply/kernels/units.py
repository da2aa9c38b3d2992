"""Between the list of units and the bit planes. A *role* is a set of units, and its plane holds their hexes."""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.planes import Strips, bit_at, clear_words, fetch_halos, set_bit, slot_of
from fastsupply.kernels.run import TRIAL_MODEL, TRIAL_UNITS, Run, Stacks, plane
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, any_bit, load, prefetch, splat, store_narrow

_UNITS_AHEAD = 128
_CACHED_WORDS = 1 << 17


class Group(Struct):
    """Units that mark one plane, or that take one test."""

    plane: int
    units: I32
    halo_tiles: I32


class UnitRoles(Struct):
    roles: list[Group]
    reads: list[Group]
    riders: I32  # the units that have a carrier
    carrier: I32  # by unit, the unit that it stands with while it has no hex itself, or -1
    # By unit, with a search's trial units.
    roles_of: (
        I64  # `role_words` words of bits. Bit n stands for plane n, and bit 0 wakes stages that read units directly.
    )
    role_words: int
    read_by: I32  # the test of whether it is supplied


@inline
def is_trial(run: Run, unit: int) -> bool:
    return unit >= len(run.slots) - TRIAL_UNITS


@inline
def model_in(run: Run, unit: int) -> int:
    if unit < len(run.model):
        return run.model[unit]
    return run.news[TRIAL_MODEL] if is_trial(run, unit) else unit


@inline
def slot_in(run: Run, slots: I32, unit: int) -> int:
    """A solve's own `slots` need have no room for trial units."""
    return run.slots[unit] if is_trial(run, unit) else slots[unit]


@inline
def is_on_roll(run: Run, number: int, unit: int) -> int:
    return bit_at(rest(run.memory, number * run.strips.size), unit)


@inline
def passes_test(run: Run, test: int, unit: int, slot: int) -> int:
    """A *test* is the number of a plane that a unit must stand in, or minus that of a roll that it must be on."""
    return bit_at(plane(run, test), slot) if test >= 0 else is_on_roll(run, -test, unit)


@inline
def scatter(slot: int) -> int:
    return (slot & 0x7FFFFFFF) * 0x61C88647 >> 29


@inline
def _bucket_of(stacks: Stacks, slot: int) -> int:
    return scatter(slot) & (len(stacks.first) - 1)


@inline
def first_in_stack(stacks: Stacks, slot: int) -> int:
    return stacks.first[_bucket_of(stacks, slot)]


@inline
def add_to_stack(stacks: Stacks, unit: int, slot: int) -> None:
    bucket = _bucket_of(stacks, slot)
    stacks.next[unit], stacks.first[bucket] = stacks.first[bucket], unit


@inline
def take_from_stack(stacks: Stacks, unit: int, slot: int) -> None:
    bucket = _bucket_of(stacks, slot)
    before = stacks.first[bucket]
    if before == unit:
        stacks.first[bucket] = stacks.next[unit]
    else:
        while stacks.next[before] != unit:
            before = stacks.next[before]
        stacks.next[before] = stacks.next[unit]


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
def seat_riders(roster: UnitRoles, slots: I32, nowhere: int) -> None:
    for index in range(len(roster.riders)):
        above = roster.riders[index]
        for _ in range(len(roster.riders)):  # carriers may form a ring
            if slots[above] != nowhere or roster.carrier[above] < 0:
                break
            above = roster.carrier[above]
        slots[roster.riders[index]] = slots[above]


@inline
def _prefetching_until(hexes: I64, first: int, last: int) -> int:
    """Units jump about in a plane. Prefetching pays only once that has outgrown the cache."""
    return max(last - _UNITS_AHEAD, first) if len(hexes) > _CACHED_WORDS else first


@kernel
def mark_role(role: Group, run: Run, slots: I32) -> None:
    marks, units = plane(run, role.plane), role.units
    clear_words(marks, 0, len(marks))
    far = _prefetching_until(marks, 0, len(units))
    for index in range(far):
        prefetch(marks, slots[units[index + _UNITS_AHEAD]] >> 6)
        set_bit(marks, slots[units[index]])
    for index in range(far, len(units)):
        set_bit(marks, slots[units[index]])
    for at in range(0, len(role.halo_tiles), 2):
        fetch_halos(run.strips, marks, role.halo_tiles[at], role.halo_tiles[at + 1])


@kernel
def read_units(units: I32, slots: I32, reach: I64, supplied: U8, first: int, last: int) -> None:
    far = _prefetching_until(reach, first, last)
    for index in range(first, far):
        prefetch(reach, slots[units[index + _UNITS_AHEAD]] >> 6)
        supplied[units[index]] = bit_at(reach, slots[units[index]])
    for index in range(far, last):
        supplied[units[index]] = bit_at(reach, slots[units[index]])
