"""Change one solved position, and take the change back."""

from fastsupply.kernels.changes import announce, commit, entries_of, entry_at, propagate, publish, undo
from fastsupply.kernels.compiler import call, entry, inline, kernel, linked
from fastsupply.kernels.markers import bit_of, plane_and_slot
from fastsupply.kernels.planes import bit_at, set_bit, slot_of
from fastsupply.kernels.run import MOVED, NOTHING, ORIGIN, plane
from fastsupply.kernels.search.state import (
    FORM,
    FORM_MODEL,
    FORM_WORDS,
    MOVE,
    SET,
    LineState,
    State,
)
from fastsupply.kernels.spans import I64
from fastsupply.kernels.units import add_to_stack, first_in_stack, is_on_roll, passes_test, take_from_stack
from fastsupply.kernels.vectors import lowest_bit, without_lowest

MOST_STALE_REPAIRS = 100  # about as many full evaluations as fresh labels cost
EVERY_UNIT, NO_UNIT = -1, -2  # for a state's `tally`


@inline
def place_unit(state: State, unit: int, slot: int) -> None:
    state.run.slots[unit] = slot
    if slot != state.run.strips.nowhere:
        add_to_stack(state.run.stacks, unit, slot)


@inline
def _put(state: State, unit: int, slot: int) -> None:
    if state.run.slots[unit] != state.run.strips.nowhere:
        take_from_stack(state.run.stacks, unit, state.run.slots[unit])
    place_unit(state, unit, slot)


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
    return passes_test(state.run, state.read[unit], unit, state.run.slots[unit]) != 0


@inline
def _tally(state: State, unit: int, gain: int) -> None:
    """Count a unit's gain or loss of supply. If one move lists a unit twice, the second entry cancels the first."""
    state.count += gain * state.weight[unit]
    state.changed_units[state.changes] = unit
    state.changes += gain & 1


@inline
def _carry(state: State, unit: int, slot: int) -> None:
    if state.read[unit] > NOTHING:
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
    unit, roles = first_in_stack(state.run.stacks, slot), 0
    while unit >= 0:
        roles |= state.roles[unit * state.role_words + word] & -int(state.run.slots[unit] == slot)
        unit = state.run.stacks.next[unit]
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
def _tell_readers(state: State, number: int) -> None:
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
            unit = first_in_stack(state.run.stacks, slot)
            while unit >= 0:
                if run.slots[unit] == slot and state.read[unit] == number:
                    _tally(state, unit, 2 * bit_at(reach, slot) - 1)
                unit = state.run.stacks.next[unit]


@kernel
def _tell_roll(state: State, number: int) -> None:
    first, last = entries_of(state.run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(state.run, number, at)
        while bits:
            unit, bits = 64 * word + lowest_bit(bits), without_lowest(bits)
            if state.read[unit] == -number:
                _tally(state, unit, 2 * is_on_roll(state.run, number, unit) - 1)


@inline
def tell_units(state: State) -> None:
    for index in range(len(state.read_planes)):
        test = state.read_planes[index]
        if test < 0:
            _tell_roll(state, -test)
        else:
            _tell_readers(state, test)


@inline
def move(state: State, unit: int, hex: int) -> bool:
    """Move a unit in its roles' planes, without repairing any stage. Returns whether it went anywhere."""
    run = state.run
    state.hex[unit] = hex
    origin, slot = run.slots[unit], _slot_for(state, unit, hex)
    if slot == origin:
        return False
    run.news[MOVED], run.news[ORIGIN] = unit, origin
    _carry(state, unit, slot)
    if len(state.riders) or state.role_words > 1:
        for word in range(state.role_words):
            state.moved_roles[word] = state.roles[unit * state.role_words + word]
        _seat_riders(state, unit)
        for word in range(state.role_words):
            _move_marks(state, word, state.moved_roles[word], origin, slot)
    else:
        _move_marks(state, 0, state.roles[unit], origin, slot)
    return True


@inline
def model_of_form(line: LineState, form: int) -> int:
    return line.forms[FORM_WORDS * form + FORM_MODEL]


@kernel
def set_model(state: State, unit: int, model: int) -> None:
    roster, words = state.job.roster, state.role_words
    state.run.model[unit], state.read[unit] = model, roster.read_by[model]
    for word in range(words):
        state.roles[unit * words + word] = roster.roles_of[model * words + word]


@kernel
def _change_model(state: State, unit: int, model: int) -> bool:
    """Give a unit another's roles, without repairing any stage. Returns whether anything may need repair."""
    run, roles_of, words = state.run, state.job.roster.roles_of, state.role_words
    old, slot, was_supplied = run.model[unit], run.slots[unit], is_supplied(state, unit)
    set_model(state, unit, model)
    if old == model or slot == run.strips.nowhere:
        return False
    run.news[MOVED], run.news[ORIGIN] = unit, slot
    _tally(state, unit, int(is_supplied(state, unit)) - was_supplied)
    for word in range(words):
        roles, now = roles_of[old * words + word] | roles_of[model * words + word], _roles_at(state, slot, word)
        while roles:
            bit, roles = lowest_bit(roles), without_lowest(roles)
            number, logged = 64 * word + bit, run.logged
            if number == NOTHING:
                announce(run, NOTHING, logged)
            elif bit_at(plane(run, number), slot) != now >> bit & 1:
                commit(run, number, slot >> 6, 1 << (slot & 63))
                publish(run, number, logged)
    return True


@inline
def _set_mark(state: State, marker: int, place: int, value: bool) -> bool:
    """Set a marker's bit, without repairing any stage. Returns whether the bit changed."""
    bit = bit_of(state.marks.table, marker, place)
    differs = bit_at(state.marks.bits, bit) ^ value
    state.marks.bits[bit >> 6] ^= differs << (bit & 63)
    return differs != 0


@inline
def _mark(state: State, marker: int, place: int, value: bool) -> bool:
    run = state.run
    (number, slot), logged = plane_and_slot(state.marks, run, marker, place), run.logged
    if _set_mark(state, marker, place, value) and number != NOTHING:
        commit(run, number, slot >> 6, 1 << (slot & 63))
        publish(run, number, logged)
    return run.logged > logged


@linked
def change(state: State, kind: int, which: int, place: int) -> None:
    """Make a change and repair all that depends on it. The log must have room for `longest_move`.

    For a FORM, `place` is its model.
    """
    state.changes = 0
    state.run.change += 1
    if kind == MOVE:
        matters = move(state, which, place)
    else:
        matters = _change_model(state, which, place) if kind == FORM else _mark(state, which, place, kind == SET)
    if matters:
        propagate(state.run)
        tell_units(state)
        if state.tally:
            call(state.tally, (state, which if kind <= FORM else NO_UNIT))


@inline
def take_back(state: State, kind: int, which: int, place: int, logged: int, count: int) -> None:
    """Undo a change from the log. The arguments describe the opposite change."""
    undo(state.run, logged)
    if kind == MOVE:
        state.hex[which] = place
        _put(state, which, _slot_for(state, which, place))
        if len(state.riders):
            changes = state.changes
            _seat_riders(state, which)
            state.changes = changes
    elif kind == FORM:
        set_model(state, which, place)
    else:
        _set_mark(state, which, place, kind == SET)
    state.count = count


@entry
def refresh(state: State) -> None:
    """Work stale labels out afresh. The log cannot undo this, so it must have been dropped."""
    run = state.run
    run.change, run.refreshing = run.change + 1, 1
    for index in range(len(state.labelled)):
        set_bit(run.pending, state.labelled[index])
    propagate(run)
    run.refreshing = run.stale_repairs = 0


@inline
def prepare(line: LineState, state: State) -> None:
    """Make room in the log for one change, and refresh the labels if many repairs have missed them."""
    run, is_stale = state.run, state.run.stale_repairs > MOST_STALE_REPAIRS
    if is_stale or run.logged + state.longest_move > len(run.log):
        run.logged, line.logged_top = 0, line.top
    if is_stale:
        call(line.refresh, (state,))


@inline
def change_for_good(line: LineState, state: State, kind: int, which: int, place: int) -> None:
    """Make a change that the log will not undo, and drop the state's log."""
    state.run.logged = 0
    call(line.change, (state, kind, which, place))
    if state.run.stale_repairs > MOST_STALE_REPAIRS:
        call(line.refresh, (state,))


@entry
def evaluate(line: LineState, side: int, units: I64, hexes: I64, counts: I64) -> bool:
    """One side's count after each move by itself, in [move, side]. Stops and returns False at one out of range."""
    state, done = line.states[line.first + side], 0
    run, count = state.run, state.count
    run.count_only = 1
    while done < len(units):
        unit, hex = units[done], hexes[done]
        if not (0 <= unit < len(line.hex) and -1 <= hex < run.strips.hexes):
            break
        prepare(line, state)
        origin, logged = state.hex[unit], run.logged
        call(line.change, (state, MOVE, unit, hex))
        counts[done * line.sides + side] = state.count
        take_back(state, MOVE, unit, origin, logged, count)
        done += 1
    run.count_only = 0
    return done == len(units)
