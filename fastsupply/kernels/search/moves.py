"""Make, unmake and score moves."""

from fastsupply.kernels.changes import announce, commit, entries_of, entry_at, propagate, publish, undo
from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.planes import bit_at, set_bit, slot_of
from fastsupply.kernels.run import NOTHING, plane
from fastsupply.kernels.search.state import FRAME, State
from fastsupply.kernels.spans import I64
from fastsupply.kernels.vectors import lowest_bit, scramble, without_lowest

MOST_STALE_REPAIRS = 100  # about as many full evaluations as fresh labels cost


@inline
def _unit_key(unit: int, hex: int) -> int:
    return scramble(0, unit << 32 | hex + 1) if hex >= 0 else 0


@inline
def _bucket_of(state: State, slot: int) -> int:
    return ((slot & 0x7FFFFFFF) * 0x61C88647 >> 29) & (len(state.first_unit) - 1)


@inline
def _link(state: State, unit: int, slot: int) -> None:
    state.run.slots[unit] = slot
    if slot != state.run.strips.nowhere:
        bucket = _bucket_of(state, slot)
        state.next_unit[unit] = state.first_unit[bucket]
        state.first_unit[bucket] = unit


@inline
def _put(state: State, unit: int, slot: int) -> None:
    origin = state.run.slots[unit]
    if origin != state.run.strips.nowhere:
        bucket = _bucket_of(state, origin)
        before = state.first_unit[bucket]
        if before == unit:
            state.first_unit[bucket] = state.next_unit[unit]
        else:
            while state.next_unit[before] != unit:
                before = state.next_unit[before]
            state.next_unit[before] = state.next_unit[unit]
    _link(state, unit, slot)


@inline
def _slot_for(state: State, unit: int, hex: int) -> int:
    for _ in range(len(state.riders) if hex < 0 else 0):  # carriers may form a ring
        unit = state.carrier[unit]
        if unit < 0 or state.hex[unit] >= 0:
            hex = state.hex[unit] if unit >= 0 else -1
            break
    return slot_of(state.run.strips, hex) if hex >= 0 else state.run.strips.nowhere


@inline
def is_supplied(state: State, unit: int) -> bool:
    return bit_at(plane(state.run, state.read[unit]), state.run.slots[unit]) != 0


@inline
def _tally(state: State, unit: int, gain: int) -> None:
    """A unit may be listed a second time in one move, which cancels the first."""
    state.count += gain * state.weight[unit]
    state.changed_units[state.changes] = unit
    state.changes += gain & 1


@inline
def _carry(state: State, unit: int, slot: int) -> None:
    if state.read[unit] != NOTHING:
        reach = plane(state.run, state.read[unit])
        _tally(state, unit, bit_at(reach, slot) - bit_at(reach, state.run.slots[unit]))
    _put(state, unit, slot)


@kernel
def _seat_riders(state: State, unit: int) -> None:
    """Bring along those who ride with a unit that has moved, and add their roles to `moved_roles`."""
    for at in range(state.family[2 * unit], state.family[2 * unit + 1]):
        rider = state.riders[at]
        slot = _slot_for(state, rider, state.hex[rider])
        if slot != state.run.slots[rider]:
            _carry(state, rider, slot)
            for word in range(state.role_words):
                state.moved_roles[word] |= state.roles[rider * state.role_words + word]


@inline
def _roles_at(state: State, slot: int, word: int) -> int:
    unit, roles = state.first_unit[_bucket_of(state, slot)], 0
    while unit >= 0:
        roles |= state.roles[unit * state.role_words + word] & -int(state.run.slots[unit] == slot)
        unit = state.next_unit[unit]
    return roles


@inline
def _move_marks(state: State, word: int, roles: int, origin: int, slot: int) -> None:
    run, nowhere = state.run, state.run.strips.nowhere
    staying = _roles_at(state, origin, word) if origin != nowhere else -1
    while roles:
        bit = lowest_bit(roles)
        roles = without_lowest(roles)
        number, logged = 64 * word + bit, run.logged
        if number == NOTHING:
            announce(run, NOTHING, logged)
            continue
        if not staying >> bit & 1:
            commit(run, number, origin >> 6, 1 << (origin & 63))
        if slot != nowhere and not bit_at(plane(run, number), slot):
            commit(run, number, slot >> 6, 1 << (slot & 63))
        publish(run, number, logged)


@inline
def _tell_units(state: State, number: int) -> None:
    """Count the units whose plane has changed under them."""
    run = state.run
    reach, friends, others = plane(run, number), plane(run, run.friends), plane(run, run.other_friends)
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        bits &= (friends[word] | others[word]) & run.strips.owned[word]
        while bits:
            slot = 64 * word + lowest_bit(bits)
            bits = without_lowest(bits)
            unit = state.first_unit[_bucket_of(state, slot)]
            while unit >= 0:
                if run.slots[unit] == slot and state.read[unit] == number:
                    _tally(state, unit, 2 * bit_at(reach, slot) - 1)
                unit = state.next_unit[unit]


@kernel
def _move(state: State, unit: int, hex: int) -> None:
    """Move a unit and repair all that follows. The log has room for `longest_move`."""
    run = state.run
    state.hex[unit], state.changes = hex, 0
    origin, slot = run.slots[unit], _slot_for(state, unit, hex)
    if slot == origin:
        return
    run.change += 1
    _carry(state, unit, slot)
    if len(state.riders) or state.role_words > 1:
        for word in range(state.role_words):
            state.moved_roles[word] = state.roles[unit * state.role_words + word]
        _seat_riders(state, unit)
        for word in range(state.role_words):
            _move_marks(state, word, state.moved_roles[word], origin, slot)
    else:
        _move_marks(state, 0, state.roles[unit], origin, slot)
    propagate(run)
    for index in range(len(state.read_planes)):
        _tell_units(state, state.read_planes[index])


@inline
def _make_room_in_log(state: State) -> None:
    if state.run.logged + state.longest_move > len(state.run.log):
        state.run.logged, state.logged_depth = 0, state.depth


@kernel
def _refresh_labels(state: State) -> None:
    """What this logs belongs to the last move made, and is undone with it."""
    run = state.run
    _make_room_in_log(state)
    run.change, run.refreshing = run.change + 1, 1
    for index in range(len(state.labelled)):
        set_bit(run.pending, state.labelled[index])
    propagate(run)
    run.refreshing = run.stale_repairs = 0


@inline
def _prepare(state: State) -> None:
    if state.run.stale_repairs > MOST_STALE_REPAIRS:
        _refresh_labels(state)
    _make_room_in_log(state)


@inline
def _take_back(state: State, unit: int, hex: int, logged: int, count: int) -> None:
    undo(state.run, logged)
    state.hex[unit] = hex
    _put(state, unit, _slot_for(state, unit, hex))
    if len(state.riders):
        changes = state.changes
        _seat_riders(state, unit)
        state.changes = changes
    state.count = count


@kernel
def _make(state: State, unit: int, hex: int) -> bool:
    at = FRAME * state.depth
    if at == len(state.frames):
        return False
    _prepare(state)
    frames, origin = state.frames, state.hex[unit]
    frames[at], frames[at + 1], frames[at + 2], frames[at + 3] = unit, origin, state.run.logged, state.count
    state.depth += 1
    state.key ^= _unit_key(unit, origin) ^ _unit_key(unit, hex)
    _move(state, unit, hex)
    return True


@kernel
def _unmake(state: State) -> bool:
    if state.depth == 0:
        return False
    state.depth -= 1
    frames, at = state.frames, FRAME * state.depth
    unit, origin = frames[at], frames[at + 1]
    state.key ^= _unit_key(unit, origin) ^ _unit_key(unit, state.hex[unit])
    if state.depth >= state.logged_depth:
        _take_back(state, unit, origin, frames[at + 2], frames[at + 3])
    else:
        state.run.logged = 0
        _move(state, unit, origin)
        state.run.logged, state.logged_depth = 0, state.depth
    return True


@entry
def push(state: State, unit: int, hex: int) -> bool:
    """Make a move whose unit and hex are in range, or return False if there is no frame for it."""
    return _make(state, unit, hex)


@entry
def pop(state: State) -> bool:
    """Take back a move, or return False if there is none."""
    return _unmake(state)


@entry
def list_changes(state: State, unit: int, hex: int) -> None:
    """Fill `changed_units` for a move that is tried and taken back or, if `unit` is -1, for the last one made.

    It is one call so that Ctrl-C cannot come between the two halves.
    """
    if unit < 0:
        # Playing the move again is cheaper than having every move keep its list.
        unit = state.frames[FRAME * (state.depth - 1)]
        hex = state.hex[unit]
        _unmake(state)
        _make(state, unit, hex)
    else:
        _make_room_in_log(state)
        origin, logged, count = state.hex[unit], state.run.logged, state.count
        _move(state, unit, hex)
        _take_back(state, unit, origin, logged, count)


@entry
def evaluate(state: State, movable: int, units: I64, hexes: I64, counts: I64) -> bool:
    """The count after each move by itself. Stops and returns False at a unit or hex out of range."""
    run, count, done = state.run, state.count, 0
    run.count_only = 1
    while done < len(counts):
        unit, hex = units[done], hexes[done]
        if not (0 <= unit < movable and -1 <= hex < run.strips.hexes):
            break
        _prepare(state)
        origin, logged = state.hex[unit], run.logged
        _move(state, unit, hex)
        counts[done] = state.count
        _take_back(state, unit, origin, logged, count)
        done += 1
    run.count_only = 0
    return done == len(counts)


@entry
def start(state: State) -> None:
    """Complete a state whose run has been solved."""
    run = state.run
    for unit in range(len(state.hex)):
        _link(state, unit, run.slots[unit])
        state.key ^= _unit_key(unit, state.hex[unit])
        state.count += state.weight[unit] * is_supplied(state, unit)
    _refresh_labels(state)
    run.logged = 0
