"""Work out who is on a roll, afresh or after a change.

A unit's condition is followed as far as its hex decides it. If that leaves questions, the keys that it follows wait to
be searched. Their answers may make relays into starts, and the keys that those lead then wait in turn.
"""

from fastsupply.kernels.changes import entries_of, entry_at, has_changed, note, publish
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import bit_at, clear_bit, clear_words, set_bit, x_and_y
from fastsupply.kernels.rolls.searches import FIELD_TOPS, packed_box, search_key
from fastsupply.kernels.rolls.tables import (
    ASKS,
    BOUND,
    CHOICE,
    FAILS,
    NO,
    PASSES,
    TEST,
    YES,
    Clerk,
    Muster,
    put,
    words_of,
)
from fastsupply.kernels.run import MOVED, NOTHING, TRIAL_UNITS, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.units import first_in_stack, model_in, slot_in
from fastsupply.kernels.vectors import LANES, choose, highest_bit, lanes_set, load, lowest_bit, without_lowest


@inline
def _by_hex(muster: Muster, run: Run, at: int, slot: int) -> int:
    """Follow choices until one asks a question."""
    while at >= 0 and muster.choices[CHOICE * at + TEST] >= 0:
        choice = part(muster.choices, at, CHOICE)
        at = choice[NO - bit_at(plane(run, choice[TEST]), slot)]
    return at


@inline
def _asked(muster: Muster, run: Run, at: int, slot: int) -> int:
    at = _by_hex(muster, run, at, slot)
    return muster.choices[CHOICE * at + ASKS] if at >= 0 else 0


@kernel
def _meets(muster: Muster, run: Run, at: int, unit: int, slot: int) -> bool:
    at = _by_hex(muster, run, at if bit_at(muster.exists, slot) else FAILS, slot)
    while at >= 0:
        choice = part(muster.choices, at, CHOICE)
        cost = words_of(muster, run)[muster.answers[~choice[TEST]] + unit] - 1
        at = _by_hex(muster, run, choice[YES] if 0 <= cost <= choice[BOUND] else choice[NO], slot)
    return at == PASSES


@kernel
def _judge(muster: Muster, clerk: Clerk, run: Run, unit: int, slot: int) -> None:
    """Take a unit's answers as they stand: is it on the roll, and is it a start?"""
    words = words_of(muster, run)
    model = words[muster.listed + unit] - 1
    passes = int(_meets(muster, run, muster.tests[model], unit, slot))
    put(clerk, words, unit >> 6, words[unit >> 6] & ~(1 << (unit & 63)) | passes << (unit & 63))
    for index in range(len(muster.chains) if muster.may_lead[model] else 0):
        chain = muster.chains[index]
        key = chain.leads[model]
        started = slot + 1 if key >= 0 and _meets(muster, run, chain.starts[model], unit, slot) else 0
        if started != words[chain.started + unit]:
            put(clerk, words, chain.started + unit, started)
            set_bit(clerk.waiting, key)


@inline
def _move_between_lists(clerk: Clerk, words: I64, firsts: int, nexts: int, unit: int, old: int, new: int) -> None:
    if old >= 0:
        before = firsts + old
        while words[before] != unit + 1:
            before = nexts + words[before] - 1
        put(clerk, words, before, words[nexts + unit])
        set_bit(clerk.waiting, old)
    if new >= 0:
        put(clerk, words, nexts + unit, words[firsts + new])
        put(clerk, words, firsts + new, unit + 1)


@kernel
def _look_at(muster: Muster, clerk: Clerk, run: Run, unit: int, slot: int) -> None:
    """Follow a change in a unit, in where it stands, or in the planes there."""
    words, model = words_of(muster, run), model_in(run, unit)
    old = words[muster.listed + unit] - 1 if clerk.is_repair else -1
    is_on_map = bit_at(muster.exists, slot) != 0
    asks = _asked(muster, run, muster.tests[model], slot) if is_on_map else 0
    for index in range(len(muster.chains)):
        chain = muster.chains[index]
        key = chain.leads[model]
        if old != model:
            followed = chain.follows[old] if old >= 0 else -1
            _move_between_lists(
                clerk, words, muster.first_follower, chain.next_follower, unit, followed, chain.follows[model]
            )
            _move_between_lists(
                clerk, words, muster.first_leader, chain.next_leader, unit, chain.leads[old] if old >= 0 else -1, key
            )
            put(clerk, words, chain.started + unit, 0)
        asks |= _asked(muster, run, chain.starts[model], slot) if key >= 0 and is_on_map else 0
    put(clerk, words, muster.listed + unit, model + 1)
    put(clerk, words, muster.asks + unit, asks)
    for index in range(len(muster.chains) if asks else 0):
        chain = muster.chains[index]
        for at in range(len(chain.questions)):
            if asks >> (chain.questions[at].number & 63) & 1:
                if chain.follows[model] >= 0:
                    set_bit(clerk.waiting, chain.follows[model])
                if chain.follows[model] < 0 or old != model:
                    put(clerk, words, chain.questions[at].costs + unit, 0)
    _judge(muster, clerk, run, unit, slot)


@kernel
def _judge_followers(muster: Muster, clerk: Clerk, run: Run, slots: I32, key: int, forget: bool) -> None:
    chain, words = muster.chains[muster.chain_of[key]], words_of(muster, run)
    unit = words[muster.first_follower + key] - 1
    while unit >= 0:
        for at in range(len(chain.questions) if forget else 0):
            put(clerk, words, chain.questions[at].costs + unit, 0)
        if words[muster.asks + unit]:
            _judge(muster, clerk, run, unit, slot_in(run, slots, unit))
        unit = words[chain.next_follower + unit] - 1


@kernel
def _search_waiting(muster: Muster, clerk: Clerk, run: Run, slots: I32) -> None:
    """A knot begins again from nothing, or its relays could go on supplying each other."""
    index, knot_end = 0, 0
    while index < len(clerk.waiting):
        if not clerk.waiting[index]:
            index += 1
            continue
        key = 64 * index + lowest_bit(clerk.waiting[index])
        first, last = muster.knot[2 * key], muster.knot[2 * key + 1]
        if first < last and last != knot_end:
            knot_end = last
            for each in range(first, last):
                _judge_followers(muster, clerk, run, slots, each, True)
                set_bit(clerk.waiting, each)
        else:
            clear_bit(clerk.waiting, key)
            search_key(muster, clerk, run, slots, key)
            _judge_followers(muster, clerk, run, slots, key, False)
        index = first >> 6


@inline
def _onward(choices: I64, planes: I64, size: int, at: int, slot: int) -> int:
    """One choice on, if it tests a plane. Where a unit stands is as good as random, so this does not branch."""
    choice = part(choices, max(at, 0), CHOICE)
    holds = bit_at(part(planes, max(choice[TEST], 0), size), slot)
    return choose((at | choice[TEST]) < 0, at, choice[NO - holds])


@linked
def evaluate(muster: Muster, clerk: Clerk, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    words, members, clerk.is_repair = words_of(muster, run), clerk.members, 0
    choices, planes, size = muster.choices, run.memory, run.strips.size
    exists, tests, may_lead, is_kept = muster.exists, muster.tests, muster.may_lead, clerk.is_kept
    plain = 0 if len(run.model) else len(run.slots) - TRIAL_UNITS  # below this, a unit is its own model
    clear_words(words, 0, muster.listed)
    for first in range(0, len(members), 64):
        undecided = 0
        for index in range(first, min(first + 64, len(members))):
            unit = members[index]
            slot, model = (slots[unit], unit) if unit < plain else (slot_in(run, slots, unit), model_in(run, unit))
            if not bit_at(exists, slot):
                words[muster.listed + unit] = 0
                continue
            at = tests[model]
            if at >= 0:  # two choices decide most units, as in `draw or throw`
                at = _onward(choices, planes, size, _onward(choices, planes, size, at, slot), slot)
            words[unit >> 6] |= int(at == PASSES) << (unit & 63)
            undecided |= (int(at >= 0) | is_kept | may_lead[model]) << (index - first)
        while undecided:
            unit, undecided = members[first + lowest_bit(undecided)], without_lowest(undecided)
            _look_at(muster, clerk, run, unit, slot_in(run, slots, unit))
    _search_waiting(muster, clerk, run, slots)


@inline
def _look_under_changes(muster: Muster, clerk: Clerk, run: Run, number: int) -> None:
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        bits &= plane(run, muster.members)[word] & run.strips.owned[word]
        while bits:
            slot, bits = 64 * word + lowest_bit(bits), without_lowest(bits)
            unit = first_in_stack(run.stacks, slot)
            while unit >= 0:
                if run.slots[unit] == slot:
                    _look_at(muster, clerk, run, unit, slot)
                unit = run.stacks.next[unit]


@inline
def _wake_boxes(muster: Muster, clerk: Clerk, run: Run, number: int) -> None:
    words = words_of(muster, run)
    first, last = entries_of(run, number)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        bits &= run.strips.owned[word]
        if bits:
            left, y = x_and_y(run.strips, 64 * word + lowest_bit(bits))
            change = packed_box(left, left + highest_bit(bits) - lowest_bit(bits), y, y)
            for key in range(0, len(muster.chain_of), LANES):
                outside = lanes_set(~((load(words, muster.boxes + key) | FIELD_TOPS) - change) & FIELD_TOPS)
                if outside != (1 << LANES) - 1:
                    clerk.waiting[key >> 6] |= (outside ^ (1 << LANES) - 1) << (key & 63)


@linked
def repair(muster: Muster, clerk: Clerk, run: Run) -> int:
    words, clerk.is_repair, clerk.count = words_of(muster, run), 1, 0
    if has_changed(run, NOTHING):
        _look_at(muster, clerk, run, run.news[MOVED], run.slots[run.news[MOVED]])
    for index in range(len(muster.tested)):
        _look_under_changes(muster, clerk, run, muster.tested[index])
    for index in range(len(muster.barriers)):
        _wake_boxes(muster, clerk, run, muster.barriers[index])
    _search_waiting(muster, clerk, run, run.slots)
    logged, first = run.logged, muster.output * run.strips.size
    for turn in range(2):  # only the roll itself is published
        for at in range(clerk.count):
            index = clerk.touched[at]
            clerk.noted[index] = 0
            if (index >= muster.boxes) == turn and words[index] != clerk.old[at]:
                note(run, first + index, words[index] ^ clerk.old[at])
        if not turn:
            publish(run, muster.output, logged)
    return 1
