"""Push and pop. A push first writes its records above the top, and then plays them."""

from fastsupply.kernels.compiler import call, entry, inline, linked
from fastsupply.kernels.markers import bit_of
from fastsupply.kernels.planes import bit_at
from fastsupply.kernels.search.moves import change_for_good, is_supplied, model_of_form, prepare, take_back
from fastsupply.kernels.search.records import has_room, record_at, write_record
from fastsupply.kernels.search.state import (
    CLEAR,
    FORM,
    FORM_KEY,
    FORM_WORDS,
    JOINED,
    JOURNAL,
    KIND,
    MOVE,
    OLD,
    PLACE,
    RECORD,
    SET,
    WEATHER,
    WHICH,
    LineState,
)
from fastsupply.kernels.spans import I64, U8, part
from fastsupply.kernels.vectors import scramble


@inline
def _unit_key(unit: int, hex: int) -> int:
    return scramble(0, unit << 32 | hex + 1) if hex >= 0 else 0


@inline
def _mark_key(marker: int, place: int) -> int:
    return scramble(0, 1 << 62 | marker << 40 | place)


@inline
def _weather_key(weather: int) -> int:
    return scramble(0, -weather)  # which is 0 for the first


@inline
def _apply(line: LineState, kind: int, which: int, place: int) -> int:
    """Apply one record to the line itself, and return the value that it replaced."""
    words = part(line.journal, line.changes & (JOURNAL - 1), 3)
    words[0], words[1], words[2], line.changes = kind, which, place, line.changes + 1
    if kind == MOVE:
        old, line.hex[which] = line.hex[which], place
        line.key ^= _unit_key(which, old) ^ _unit_key(which, place)
        return old
    if kind == FORM:
        old, line.form[which] = line.form[which], place
        line.key ^= line.forms[FORM_WORDS * old + FORM_KEY] ^ line.forms[FORM_WORDS * place + FORM_KEY]
        return old
    if kind == WEATHER:
        old, line.weather, line.first = line.weather, which, line.first_state[which]
        line.key ^= _weather_key(old) ^ _weather_key(which)
        return old
    if kind in (SET, CLEAR):
        bit = bit_of(line.markers, which, place)
        old = SET if bit_at(line.marks, bit) else CLEAR
        line.marks[bit >> 6] ^= int(old != kind) << (bit & 63)
        line.key ^= _mark_key(which, place) if old != kind else 0
        return old
    return 0


@inline
def _opposite(record: I64) -> tuple[int, int, int]:
    kind, which, place, old = record[KIND], record[WHICH], record[PLACE], record[OLD]
    return old if kind in (SET, CLEAR) else kind, old if kind == WEATHER else which, old if kind <= FORM else place


@inline
def _finish(line: LineState, behind: bool) -> None:
    count = 0
    for side in range(line.sides):
        if behind:
            call(line.catch_up, (line, line.states[line.first + side], 0))
            line.logged_top = line.top
        count += line.states[line.first + side].count
    line.count = count


@inline
def _play(line: LineState, records: int) -> None:
    behind = records > line.states[line.first].most_repairs
    for index in range(records):
        record = record_at(line, line.top)
        kind, which, place = record[KIND], record[WHICH], record[PLACE]
        record[OLD], record[JOINED] = _apply(line, kind, which, place), index > 0
        behind |= kind == WEATHER and record[OLD] != which
        for side in range(line.sides if kind < WEATHER and not behind else 0):
            state = line.states[line.first + side]
            prepare(line, state)
            record[RECORD + 2 * side], record[RECORD + 2 * side + 1] = state.run.logged, state.count
            call(line.change, (state, kind, which, model_of_form(line, place) if kind == FORM else place))
        line.top += 1
    line.depth += 1
    _finish(line, behind)


@linked
def play(line: LineState, records: int) -> None:
    """Play this many records, at least one, as a single push."""
    _play(line, records)


@entry
def push(line: LineState, unit: int, hex: int) -> bool:
    """Make a move whose unit and hex are in range, or return False if there is no room for its record."""
    if not has_room(line, 1):
        return False
    write_record(line, 0, MOVE, unit, hex)
    _play(line, 1)
    return True


@entry
def pop(line: LineState) -> bool:
    """Take back a push, or return False if there is none."""
    if line.depth == 0:
        return False
    joined, behind = True, False
    while joined:
        line.top -= 1
        record = record_at(line, line.top)
        joined, logged = record[JOINED] != 0, line.top >= line.logged_top
        kind, which, place = _opposite(record)
        behind |= (kind == WEATHER and which != line.weather) or (joined and not logged)
        _apply(line, kind, which, place)
        place = model_of_form(line, place) if kind == FORM else place
        for side in range(line.sides if kind < WEATHER and not behind else 0):
            state = line.states[line.first + side]
            if logged:
                take_back(state, kind, which, place, record[RECORD + 2 * side], record[RECORD + 2 * side + 1])
            else:
                change_for_good(line, state, kind, which, place)
        line.logged_top = min(line.logged_top, line.top)
    line.depth -= 1
    _finish(line, behind)
    return True


@entry
def replay(line: LineState, supplied: U8) -> None:
    """Take the last push back, fill `supplied` unless it is empty, and make it again, all before Ctrl-C can come.

    That is cheaper than having every push keep a list of what it changed.
    """
    top = line.top
    call(line.pop, (line,))
    for unit in range(len(supplied)):
        for side in range(line.sides):
            supplied[unit] |= is_supplied(line.states[line.first + side], unit)
    call(line.play, (line, top - line.top))


@entry
def evaluate_plans(line: LineState, moves: int, units: I64, hexes: I64, counts: I64) -> None:
    """The counts [plan, side] after each row of moves, which are in range and have room for their records."""
    for plan in range(len(counts) // line.sides):
        for move in range(moves):
            write_record(line, move, MOVE, units[plan * moves + move], hexes[plan * moves + move])
        call(line.play, (line, moves))
        for side in range(line.sides):
            part(counts, plan, line.sides)[side] = line.states[line.first + side].count
        call(line.pop, (line,))


@entry
def marker_key(marker: int, places: I64) -> int:
    key = 0
    for index in range(len(places)):
        key ^= _mark_key(marker, places[index])
    return key


@entry
def begin(line: LineState, is_new: int) -> None:
    """Bring the present weather's states up to date with the line. A new line's key covers only its markers so far."""
    line.first = line.first_state[line.weather]
    for unit in range(len(line.hex) if is_new else 0):
        line.key ^= _unit_key(unit, line.hex[unit])
    line.key ^= _weather_key(line.weather) if is_new else 0
    _finish(line, True)
