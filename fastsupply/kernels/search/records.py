"""Check what is pushed, and write its records. These are small, since users' compiled code takes copies of them."""

from typing import Any

from fastsupply.kernels.compiler import call, entry, inline, kernel
from fastsupply.kernels.markers import FIRST_WORD, MARKER, PLACES_A_HEX, RIVAL, bit_of
from fastsupply.kernels.planes import bit_at, offsets_at, slot_of
from fastsupply.kernels.search.state import (
    CLEAR,
    FORM,
    FORM_UNIT,
    FORM_WORDS,
    KIND,
    MOVE,
    NO_CHANGE,
    PLACE,
    RECORD,
    SET,
    WEATHER,
    WHICH,
    LineState,
)
from fastsupply.kernels.spans import I64, part
from fastsupply.kernels.units import first_in_stack

# A refusal, which changes nothing, is below zero.
DONE, NO_ROOM, NOT_READY, WRONG_KIND, OUT_OF_RANGE, NOT_NEIGHBOURS = range(0, -6, -1)


@inline
def record_at(line: LineState, index: int) -> I64:
    return part(line.records, index, RECORD + 2 * line.sides)


@inline
def has_room(line: LineState, records: int) -> bool:
    return (line.top + records) * (RECORD + 2 * line.sides) <= len(line.records)


@inline
def write_record(line: LineState, above: int, kind: int, which: int, place: int) -> None:
    record = record_at(line, line.top + above)
    record[KIND], record[WHICH], record[PLACE] = kind, which, place


@kernel
def find_place(line: LineState, marker: int, ends: int, origin: int, hex: int) -> int:
    """The place of a hex or, with two `ends`, of the step into it from `origin`. A refusal is negative."""
    if not 0 <= marker < len(line.markers) // MARKER or line.markers[MARKER * marker + FIRST_WORD] < 0:
        return NOT_READY
    if (line.markers[MARKER * marker + PLACES_A_HEX] == 1) != (ends == 1):
        return WRONG_KIND
    if not (0 <= origin < line.strips.hexes and 0 <= hex < line.strips.hexes):
        return OUT_OF_RANGE
    for side in range(6 * (ends - 1)):
        if line.strips.inner[hex] >> side & 1 and hex + offsets_at(line.strips, hex)[side] == origin:
            return 6 * hex + side
    return hex if ends == 1 else NOT_NEIGHBOURS


@inline
def read_marker(line: LineState, marker: int, ends: int, origin: int, hex: int) -> int:
    place = find_place(line, marker, ends, origin, hex)
    return place if place < 0 else bit_at(line.marks, bit_of(line.markers, marker, place))


@kernel
def play_marker(line: LineState, marker: int, ends: int, origin: int, hex: int, value: int) -> int:
    place, kind = find_place(line, marker, ends, origin, hex), SET if value else CLEAR
    if place < 0:
        return place
    rival = line.markers[MARKER * marker + RIVAL] if value else -1
    records = 1 + (ends == 2 or rival >= 0)
    if not has_room(line, records):
        return NO_ROOM
    write_record(line, records - 1, kind, marker, place)
    if ends == 2:
        write_record(line, 0, kind, marker, find_place(line, marker, ends, hex, origin))
    elif rival >= 0:
        write_record(line, 0, CLEAR, rival, place)
    call(line.play, (line, records))
    return DONE


@kernel
def play_weather(line: LineState, weather: int) -> int:
    if not 0 <= weather < len(line.first_state) or line.first_state[weather] < 0:
        return NOT_READY
    if not has_room(line, 1):
        return NO_ROOM
    write_record(line, 0, WEATHER, weather, 0)
    call(line.play, (line, 1))
    return DONE


@kernel
def play_form(line: LineState, unit: int, number: int) -> int:
    """`unit` must be the form's own, or else -1. Numbers follow the units' indices, so neither passes for the other."""
    form = number - len(line.hex)
    if not 0 <= form < len(line.forms) // FORM_WORDS:
        return NOT_READY
    if unit not in (-1, line.forms[FORM_WORDS * form + FORM_UNIT]):
        return WRONG_KIND
    if not has_room(line, 1):
        return NO_ROOM
    write_record(line, 0, FORM, line.forms[FORM_WORDS * form + FORM_UNIT], form)
    call(line.play, (line, 1))
    return DONE


@kernel
def play_position(line: LineState, hexes: Any, lowest: int) -> int:
    """`hexes` is a span or an array, with one entry a unit."""
    records = 0
    for unit in range(len(line.hex)):
        hex = hexes[unit]
        if not lowest <= hex < line.strips.hexes:
            return OUT_OF_RANGE
        if hex != line.hex[unit]:
            if not has_room(line, records + 1):
                return NO_ROOM
            write_record(line, records, MOVE, unit, hex)
            records += 1
    if records == 0:
        if not has_room(line, 1):
            return NO_ROOM
        write_record(line, 0, NO_CHANGE, 0, 0)
    call(line.play, (line, max(records, 1)))
    return DONE


@kernel
def list_stack(line: LineState, hex: int) -> int:
    """Leave the units that stand in a hex in `listed`, in rising order, and return how many there are."""
    state, listed, count = line.states[line.first], line.listed, 0
    slot = slot_of(state.run.strips, hex)
    unit = first_in_stack(state.run.stacks, slot)
    while unit >= 0:
        if state.run.slots[unit] == slot:
            at, count = count, count + 1
            while at and listed[at - 1] > unit:
                listed[at], at = listed[at - 1], at - 1
            listed[at] = unit
        unit = state.run.stacks.next[unit]
    return count


@entry
def units_in(line: LineState, hex: int) -> int:
    return list_stack(line, hex)


@entry
def push_marker(line: LineState, marker: int, ends: int, origin: int, hex: int, value: int) -> int:
    return play_marker(line, marker, ends, origin, hex, value)


@entry
def has_marker(line: LineState, marker: int, ends: int, origin: int, hex: int) -> int:
    return read_marker(line, marker, ends, origin, hex)


@entry
def push_weather(line: LineState, weather: int) -> int:
    return play_weather(line, weather)


@entry
def push_form(line: LineState, unit: int, number: int) -> int:
    return play_form(line, unit, number)


@entry
def push_position(line: LineState, hexes: I64) -> int:
    return play_position(line, hexes, -1)
