"""Redo the dense legs in windows round the hexes that changed, and keep the count in step."""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.dense import TILE, WINDOW, search_window, spread_dense
from fastsupply.kernels.planes import bit_at, set_bit
from fastsupply.kernels.search.state import OPEN_PLANE, State, bucket_of, plane, reach_plane, twin_of, write
from fastsupply.kernels.solve import BYSTANDER, COVERS
from fastsupply.kernels.spans import I64, part, rest
from fastsupply.kernels.vectors import LANES, load, lowest_bit, shift_down, store, without_lowest


@kernel
def _commit(state: State, low: int, high: int, found: I64, shift: int) -> None:
    """Take `found[word + shift]` as the reach of words `low` to `high`, and tell the units there."""
    strips, number = state.plan.strips, reach_plane(state)
    reach, covers, bystanders = plane(state, number), plane(state, COVERS), plane(state, BYSTANDER)
    for word in range(low, high):
        changed = (found[word + shift] ^ reach[word]) & strips.owned[word]
        if not changed:
            continue
        write(state, number * strips.size + word, reach[word] ^ changed)
        changed &= covers[word] | bystanders[word]
        while changed:
            slot = 64 * word + lowest_bit(changed)
            changed = without_lowest(changed)
            unit = state.first_unit[bucket_of(state, slot)]
            while unit >= 0:
                if state.slot[unit] == slot and state.role[unit] in (COVERS, BYSTANDER):
                    state.count += state.weight[unit] * (2 * bit_at(reach, slot) - 1)
                    state.changed_units[state.changes] = unit
                    state.changes += 1
                unit = state.next_unit[unit]


@kernel
def _redo(state: State, low: int, high: int, count_only: bool) -> None:
    plan = state.plan
    open, start = plane(state, OPEN_PLANE), plane(state, reach_plane(state) - 1)
    low, high = max(low, 0), min(high, plan.strips.words)
    if count_only:
        covers, bystanders, owned = plane(state, COVERS), plane(state, BYSTANDER), plan.strips.owned
        while low < high and not (covers[low] | bystanders[low]) & owned[low]:
            low += 1
        while low < high and not (covers[high - 1] | bystanders[high - 1]) & owned[high - 1]:
            high -= 1
    found, other = part(state.windows, 0, WINDOW), part(state.windows, 1, WINDOW)
    while low < high:
        end = min(low + TILE - LANES, high)
        shift = search_window(plan.strips, plan.dense[0], open, start, low, end, found)
        for index in range(1, len(plan.dense)):
            other_shift = search_window(plan.strips, plan.dense[index], open, start, low, end, other)
            for word in range(low & -LANES, end, LANES):
                store(found, word + shift, load(found, word + shift) | load(other, word + other_shift))
        _commit(state, low, end, found, shift)
        low = end


@inline
def _can_matter(state: State, slot: int) -> bool:
    """A hex that closed matters only if it was reached, and one that opened only if a neighbour was."""
    strips, reach = state.plan.strips, plane(state, reach_plane(state))
    if not bit_at(plane(state, OPEN_PLANE), slot):
        return bit_at(reach, slot) != 0
    word, bit = slot >> 6, 1 << (slot & 63)
    # Halos of the reach are not kept up, so count them as reached.
    nearby = reach[max(word - 1, 0)] | reach[word] | reach[word + 1] | ~strips.owned[word]
    return nearby & (bit << 1 | bit | shift_down(bit, 1)) != 0


@kernel
def repair_dense(state: State, opened: int, first: int, count_only: bool) -> None:
    """The first `opened` flips are hexes that opened or closed; those from `first` on are changed starts.

    With `count_only`, words that hold no friendly unit may be left stale, and the move must be undone.
    """
    plan, dirty = state.plan, state.dirty
    strips = plan.strips
    if len(state.spare_planes):  # some leg is longer than the halo, so no window can hold it
        found, spare = part(state.spare_planes, 0, strips.size), rest(state.spare_planes, strips.size)
        open, start = plane(state, OPEN_PLANE), plane(state, reach_plane(state) - 1)
        spread_dense(strips, plan.dense, open, start, found, 0, strips.words, spare)
        _commit(state, 0, strips.words, found, 0)
        return
    least, most = strips.words, -1
    for index in range(opened + state.flipped - first):
        slot = state.flips[index if index < opened else index - opened + first]
        if index >= opened or _can_matter(state, slot):
            twin = twin_of(strips, slot)
            word, other = slot >> 6, (twin if twin >= 0 else slot) >> 6
            set_bit(dirty, word)
            set_bit(dirty, other)
            least, most = min(least, min(word, other)), max(most, max(word, other))
    low = high = 0
    for group in range(least >> 6, (most >> 6) + 1):
        words = dirty[group]
        dirty[group] = 0
        while words:
            word = 64 * group + lowest_bit(words)
            words = without_lowest(words)
            if word - strips.halo > high:
                if low < high:
                    _redo(state, low, high, count_only)
                low = word - strips.halo
            high = word + strips.halo + 1
    if low < high:
        _redo(state, low, high, count_only)
