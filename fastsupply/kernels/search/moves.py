"""Make, unmake and score moves."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.dense import step
from fastsupply.kernels.planes import bit_at, set_bit, share_halos, slot_of
from fastsupply.kernels.search.nets import repair_net
from fastsupply.kernels.search.state import (
    FRAME,
    OPEN_PLANE,
    SOURCE_PLANE,
    State,
    bucket_of,
    flip,
    flip_and_list,
    plane,
    reach_plane,
    twin_of,
)
from fastsupply.kernels.search.windows import repair_dense
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES
from fastsupply.kernels.spans import I64
from fastsupply.kernels.vectors import LANES, any_bit, load, lowest_bit, scramble, splat, store, without_lowest


@inline
def _unit_key(unit: int, hex: int) -> int:
    return scramble(0, unit << 32 | hex + 1) if hex >= 0 else 0


@inline
def _link(state: State, unit: int) -> None:
    if state.hex[unit] >= 0:
        bucket = bucket_of(state, state.slot[unit])
        state.next_unit[unit] = state.first_unit[bucket]
        state.first_unit[bucket] = unit
    state.key ^= _unit_key(unit, state.hex[unit])


@kernel
def _relocate(state: State, unit: int, hex: int) -> None:
    """Change the units' own lists, which the log does not cover."""
    if state.hex[unit] >= 0:
        bucket = bucket_of(state, state.slot[unit])
        before = state.first_unit[bucket]
        if before == unit:
            state.first_unit[bucket] = state.next_unit[unit]
        else:
            while state.next_unit[before] != unit:
                before = state.next_unit[before]
            state.next_unit[before] = state.next_unit[unit]
    state.key ^= _unit_key(unit, state.hex[unit])
    strips = state.plan.strips
    state.hex[unit], state.slot[unit] = hex, slot_of(strips, hex) if hex >= 0 else strips.nowhere
    _link(state, unit)


@kernel
def _update_mark(state: State, slot: int, role: int) -> bool:
    """Make a role's plane agree with the units in a hex. Returns whether hexes may have opened or closed."""
    if slot == state.plan.strips.nowhere:
        return False
    unit = state.first_unit[bucket_of(state, slot)]
    while unit >= 0 and not (state.slot[unit] == slot and state.role[unit] == role):
        unit = state.next_unit[unit]
    if (unit >= 0) == bit_at(plane(state, role), slot):
        return False
    flip(state, role, slot)
    return role != BYSTANDER


@kernel
def _update_open(state: State, slot: int, radius: int) -> None:
    """Work out afresh which hexes are open in the words within `radius` of a slot, and list the changes."""
    plan, open, controls = state.plan, plane(state, OPEN_PLANE), plane(state, CONTROLS)
    for word in range(max((slot >> 6) - radius, 0) & -LANES, min((slot >> 6) + radius + 1, plan.strips.words), LANES):
        before, here = load(controls, word - LANES) if word else splat(0), load(controls, word)
        zone = step(plan.zoc, word, before, here, load(controls, word + LANES)) & ~load(plane(state, COVERS), word)
        is_open = load(plan.passable, word) & ~(load(plane(state, OCCUPIES), word) | here | zone)
        changed = (is_open ^ load(open, word)) & load(plan.strips.owned, word)
        if any_bit(changed):
            store(state.windows, 0, changed)
            for lane in range(LANES):
                bits = state.windows[lane]
                while bits:
                    flip_and_list(state, OPEN_PLANE, 64 * (word + lane) + lowest_bit(bits))
                    bits = without_lowest(bits)


@inline
def _update_around(state: State, slot: int, role: int) -> None:
    _update_open(state, slot, int(role == CONTROLS))
    twin = twin_of(state.plan.strips, slot)
    if role == CONTROLS and twin >= 0:
        _update_open(state, twin, 1)


@inline
def is_supplied(state: State, unit: int) -> bool:
    return state.role[unit] in (COVERS, BYSTANDER) and bit_at(plane(state, reach_plane(state)), state.slot[unit]) != 0


@kernel
def _move(state: State, unit: int, hex: int, count_only: bool) -> None:
    """Move a unit and repair all that follows. The log has room for `longest_move`."""
    role, origin, was_supplied = state.role[unit], state.slot[unit], is_supplied(state, unit)
    state.flipped = state.changes = 0
    _relocate(state, unit, hex)
    if is_supplied(state, unit) != was_supplied:
        # The repair may list the unit a second time, which cancels this.
        state.count += -state.weight[unit] if was_supplied else state.weight[unit]
        state.changed_units[0], state.changes = unit, 1
    left, entered = _update_mark(state, origin, role), _update_mark(state, state.slot[unit], role)
    if left:
        _update_around(state, origin, role)
    if entered:
        _update_around(state, state.slot[unit], role)
    opened = first = state.flipped
    if not opened:
        return
    for index in range(opened):
        if bit_at(state.plan.sources, state.flips[index]):
            flip_and_list(state, SOURCE_PLANE, state.flips[index])
    for number in range(len(state.plan.nets)):
        last = state.flipped
        repair_net(state, number, opened, first, False)
        first = last
    repair_dense(state, opened, first, count_only)


@inline
def _make_room_in_log(state: State) -> None:
    if state.logged + state.longest_move > len(state.log):
        state.logged, state.logged_depth = 0, state.depth


@inline
def _undo(state: State, unit: int, hex: int, logged: int, count: int) -> None:
    log, memory = state.log, state.memory
    for at in range(state.logged - 2, logged - 2, -2):
        memory[log[at]] = log[at + 1]
    state.logged, state.count = logged, count
    _relocate(state, unit, hex)


@kernel
def make(state: State, unit: int, hex: int) -> bool:
    """Push a move whose unit and hex are in range, or return False if there is no frame for it."""
    at = FRAME * state.depth
    if at == len(state.frames):
        return False
    _make_room_in_log(state)
    frames = state.frames
    frames[at], frames[at + 1], frames[at + 2], frames[at + 3] = unit, state.hex[unit], state.logged, state.count
    state.depth += 1
    _move(state, unit, hex, False)
    return True


@kernel
def unmake(state: State) -> bool:
    """Pop a move, or return False if there is none."""
    if state.depth == 0:
        return False
    state.depth -= 1
    frames, at = state.frames, FRAME * state.depth
    if state.depth >= state.logged_depth:
        _undo(state, frames[at], frames[at + 1], frames[at + 2], frames[at + 3])
    else:
        state.logged = 0
        _move(state, frames[at], frames[at + 1], False)
        state.logged, state.logged_depth = 0, state.depth
    return True


@entry
def push(state: State, unit: int, hex: int) -> bool:
    return make(state, unit, hex)


@entry
def pop(state: State) -> bool:
    return unmake(state)


@entry
def list_changes(state: State, unit: int, hex: int) -> None:
    """Fill `changed_units` for a move that is tried and taken back or, if `unit` is -1, for the last one made.

    It is one call so that Ctrl-C cannot come between the two halves.
    """
    if unit < 0:
        # Playing the move again is cheaper than having every move keep its list.
        unit = state.frames[FRAME * (state.depth - 1)]
        hex = state.hex[unit]
        unmake(state)
        make(state, unit, hex)
    else:
        _make_room_in_log(state)
        origin, logged, count = state.hex[unit], state.logged, state.count
        _move(state, unit, hex, False)
        _undo(state, unit, origin, logged, count)


@entry
def evaluate(state: State, movable: int, units: I64, hexes: I64, counts: I64) -> bool:
    """The count after each move by itself. Stops and returns False at a unit or hex out of range."""
    _make_room_in_log(state)
    logged, count = state.logged, state.count
    for index in range(len(counts)):
        unit, hex = units[index], hexes[index]
        if not (0 <= unit < movable and -1 <= hex < state.plan.strips.hexes):
            return False
        origin = state.hex[unit]
        _move(state, unit, hex, True)
        counts[index] = state.count
        _undo(state, unit, origin, logged, count)
    return True


@entry
def start(state: State) -> None:
    """Complete a state that has its units, and the planes of a solve."""
    for unit in range(len(state.hex)):
        _link(state, unit)
        if state.hex[unit] >= 0:
            set_bit(plane(state, state.role[unit]), state.slot[unit])
        state.count += state.weight[unit] * is_supplied(state, unit)
    for number in range(reach_plane(state)):
        share_halos(state.plan.strips, plane(state, number))
    for number in range(len(state.plan.nets)):
        repair_net(state, number, 0, 0, True)
    state.logged = 0
