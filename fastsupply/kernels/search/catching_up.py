"""Bring a state that has not followed the line's changes up to date."""

from fastsupply.kernels.compiler import call, entry, inline, kernel
from fastsupply.kernels.markers import FIRST_WORD, MARKER, WORDS, bit_of, write_word
from fastsupply.kernels.planes import bit_at
from fastsupply.kernels.search.moves import EVERY_UNIT, change_for_good, model_of_form, place_unit, set_model
from fastsupply.kernels.search.state import (
    CLEAR,
    FORM,
    JOURNAL,
    MOVE,
    SET,
    WEATHER,
    LineState,
    State,
)
from fastsupply.kernels.spans import part
from fastsupply.kernels.vectors import count_bits, lowest_bit, without_lowest


@inline
def _differences(line: LineState, state: State) -> int:
    count = 0
    for unit in range(len(line.hex)):
        count += line.hex[unit] != state.hex[unit]
    for unit in range(len(line.form)):
        count += model_of_form(line, line.form[unit]) != state.run.model[unit]
    for word in range(len(line.marks)):
        count += count_bits(line.marks[word] ^ state.marks.bits[word])
    return count


@kernel
def _solve_afresh(line: LineState, state: State) -> None:
    run = state.run
    for unit in range(len(line.form)):
        set_model(state, unit, model_of_form(line, line.form[unit]))
    call(state.solve, (state.job, line.hex, run.slots, part(line.hex, 0, 0), state.supplied))
    for bucket in range(len(state.run.stacks.first)):
        state.run.stacks.first[bucket] = -1
    count = 0
    for unit in range(len(line.hex)):
        state.hex[unit] = line.hex[unit]
        place_unit(state, unit, run.slots[unit])
        count += state.weight[unit] * state.supplied[unit]
    for index in range(len(state.fresh)):
        run.memory[state.fresh[index]] = 0
    state.count = count
    if state.tally:
        call(state.tally, (state, EVERY_UNIT))


@kernel
def _follow(line: LineState, state: State, kind: int, which: int, place: int) -> None:
    """Bring one unit, or one place of a marker, up to date."""
    if kind == MOVE:
        place, differs = line.hex[which], line.hex[which] != state.hex[which]
    elif kind == FORM:
        place = model_of_form(line, line.form[which])
        differs = place != state.run.model[which]
    else:
        bit = bit_of(line.markers, which, place)
        kind = SET if bit_at(line.marks, bit) else CLEAR
        differs = bit_at(line.marks, bit) != bit_at(state.marks.bits, bit)
    if differs:
        change_for_good(line, state, kind, which, place)


@kernel
def _follow_everything(line: LineState, state: State, afresh: int) -> None:
    differences = 1 if afresh else _differences(line, state)
    afresh |= differences > state.most_repairs
    for marker in range(len(line.markers) // MARKER if differences else 0):
        first = line.markers[MARKER * marker + FIRST_WORD]
        for word in range(line.markers[MARKER * marker + WORDS]):
            flips = line.marks[first + word] ^ state.marks.bits[first + word]
            if afresh and flips:
                write_word(state.marks, state.run, marker, word, line.marks[first + word])
            while flips and not afresh:
                _follow(line, state, SET, marker, 64 * word + lowest_bit(flips))
                flips = without_lowest(flips)
    if afresh:
        _solve_afresh(line, state)
    for unit in range(0 if afresh or not differences else len(line.hex)):
        if line.hex[unit] != state.hex[unit]:
            _follow(line, state, MOVE, unit, 0)
        if len(line.form):
            _follow(line, state, FORM, unit, 0)


@entry
def catch_up(line: LineState, state: State, afresh: int) -> None:
    """Give a state the line's units and markers, by repairs if few differ. It drops the state's log."""
    if afresh or line.changes - state.seen > min(JOURNAL, state.most_repairs):
        _follow_everything(line, state, afresh)
    else:
        for number in range(state.seen, line.changes):
            words = part(line.journal, number & (JOURNAL - 1), 3)
            if words[0] < WEATHER:
                _follow(line, state, words[0], words[1], words[2])
    state.run.logged, state.seen = 0, line.changes
