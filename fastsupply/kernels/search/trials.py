"""Try a unit that is not in the scenario, in one hex after another."""

from fastsupply.kernels.changes import entries_of, entry_at, repair_stage
from fastsupply.kernels.compiler import call, entry, inline
from fastsupply.kernels.planes import Strips, offsets_at
from fastsupply.kernels.run import Run
from fastsupply.kernels.search.moves import change_for_good, is_supplied, move, prepare, take_back, tell_units
from fastsupply.kernels.search.state import MOVE, LineState, State
from fastsupply.kernels.spans import I32, I64, U8
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import count_bits, lowest_bit, without_lowest

EVERY_STAGE = 2**31 - 1
_START_AGAIN = -1  # a stage is wanted that has missed the trial unit's earlier steps


class Watch(Struct):
    """Some hexes of a leg, on which the lifelines of the stages up to `until` rest."""

    plane: int
    hexes: I64
    until: int


class Watches(Struct):
    each: list[Watch]


@inline
def _last_needed(watches: Watches, run: Run, last: int, is_first: bool) -> int:
    for index in range(len(watches.each)):
        watch = watches.each[index]
        first, end = entries_of(run, watch.plane)
        for at in range(first, end if watch.until > last else 0, 2):
            word, bits = entry_at(run, watch.plane, at)
            if bits & watch.hexes[word]:
                if not is_first:
                    return _START_AGAIN
                last = watch.until
                break
    return last


@inline
def _propagate_as_needed(watches: Watches, run: Run, last: int, is_first: bool) -> int:
    """Repair the stages up to `last`, and any more that a watch calls for. Returns how far that was."""
    pending, is_done = run.pending, False
    for word in range(len(pending)):
        while pending[word]:
            stage = 64 * word + lowest_bit(pending[word])
            pending[word] = without_lowest(pending[word])
            if stage > last and not is_done:
                last = _last_needed(watches, run, last, is_first)
                is_done = stage > last
            if not is_done:
                repair_stage(run, stage)
    return last if is_done else _last_needed(watches, run, last, is_first)


@inline
def _are_neighbours(strips: Strips, one: int, other: int) -> bool:
    found = False
    for side in range(6):
        found |= one + offsets_at(strips, one)[side] == other
    return found


@inline
def _waiting_beside(strips: Strips, tags: U8, hex: int, tag: int) -> int:
    """A bit for each side."""
    offsets, sides = offsets_at(strips, hex), 0
    for side in range(6):
        inside = strips.inner[hex] >> side & 1
        sides |= (inside & (tags[hex + offsets[side] * inside] == tag)) << side
    return sides


@inline
def _loneliest_beside(strips: Strips, tags: U8, hex: int, tag: int) -> int:
    """The waiting neighbour that has the fewest ways left to it, or -1."""
    sides, found, fewest = _waiting_beside(strips, tags, hex, tag), -1, 7
    while sides:
        other, sides = hex + offsets_at(strips, hex)[lowest_bit(sides)], without_lowest(sides)
        ways = count_bits(_waiting_beside(strips, tags, other, tag))
        if ways < fewest:
            found, fewest = other, ways
    return found


@entry
def put_in_chains(strips: Strips, tags: U8, hexes: I64, chained: I64) -> None:
    """Order the hexes so that most follow a neighbour with the same tag. This overwrites `tags`, which is by hex."""
    count = 0
    for at in range(len(hexes)):
        hex, tag = hexes[at], tags[hexes[at]]
        while tag and hex >= 0:
            chained[count], tags[hex], count = hex, 0, count + 1
            hex = _loneliest_beside(strips, tags, hex, tag)


@entry
def sweep(
    line: LineState, state: State, unit: int, watches: Watches, hexes: I64, last_stages: I32, counts: I64
) -> None:
    """The count with a trial unit in each hex, which touches no lifeline of any stage after its last.

    The unit steps on to a neighbour without undoing the last step, so a cut stays cut and a bypass stays found.
    """
    run, count, logged, stale, at, last = state.run, state.count, -1, 0, 0, 0
    run.count_only = 1
    while at < len(hexes):
        is_first, goes_on = logged < 0, False
        if is_first:
            prepare(line, state)
            logged, stale, last = run.logged, run.stale_repairs, last_stages[at]
        state.changes = 0
        run.change += 1
        move(state, unit, hexes[at])
        last = _propagate_as_needed(watches, run, last, is_first)
        if last == EVERY_STAGE:
            tell_units(state)
        if last != _START_AGAIN:
            counts[at], at = state.count, at + 1
            if at < len(hexes) and _are_neighbours(run.strips, hexes[at - 1], hexes[at]):
                goes_on = last_stages[at] == last or state.count != count
        if not (goes_on and run.logged + state.longest_move <= len(run.log) and run.stale_repairs == stale):
            take_back(state, MOVE, unit, -1, logged, count)
            logged = -1
    run.count_only = 0


@entry
def try_moves(line: LineState, state: State, unit: int, hexes: I64, victims: U8) -> None:
    """Make each move and take it back, and flag the units that it cuts off. `changed_units` are left as for the last."""
    for at in range(len(hexes)):
        prepare(line, state)
        origin, logged, count = state.hex[unit], state.run.logged, state.count
        call(line.change, (state, MOVE, unit, hexes[at]))
        for index in range(state.changes if len(victims) else 0):
            victims[state.changed_units[index]] |= not is_supplied(state, state.changed_units[index])
        take_back(state, MOVE, unit, origin, logged, count)


@entry
def place(line: LineState, state: State, unit: int, hex: int) -> None:
    """Move a trial unit for good, in a line that will not be pushed or popped again."""
    change_for_good(line, state, MOVE, unit, hex)
