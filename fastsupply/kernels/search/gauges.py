"""What a position is worth: grades, the sizes of layers, slack, shortfall and costs.

A *gauge* is one more state, which keeps all the planes that those need. It catches up only when it is asked, so a
search that asks for none pays nothing.
"""

import math

from fastsupply.errors import ScenarioError
from fastsupply.kernels.changes import entries_of, entry_at
from fastsupply.kernels.compiler import call, entry, inline, kernel, linked
from fastsupply.kernels.margins import ALWAYS, NEVER
from fastsupply.kernels.planes import bit_at, hex_at
from fastsupply.kernels.run import plane
from fastsupply.kernels.search.moves import EVERY_UNIT, change_for_good, is_supplied
from fastsupply.kernels.search.state import MOVE, Gauge, LineState, State
from fastsupply.kernels.spans import I64, part
from fastsupply.kernels.units import first_in_stack, model_in, passes_test
from fastsupply.kernels.vectors import bits_of_float, count_bits, lowest_bit, without_lowest

GRADE, SLACK, SHORTFALL, COUNT_IN, LAYER_SIZE, COST = range(6)  # the questions; the first three are about a unit
EVERY_SIDE = -1
TOO_HARD = -1  # in place of the bits of a float: no recipe gives this score


@kernel
def _grade_again(state: State, unit: int) -> None:
    tallies, run, grade = state.tallies, state.run, -1
    grades = len(tallies.counts) - 1
    for number in range(grades - 1, -1, -1):
        passes = passes_test(run, tallies.planes[model_in(run, unit) * grades + number], unit, run.slots[unit])
        grade = number if passes else grade
    tallies.counts[tallies.grade[unit] + 1] -= state.weight[unit]
    tallies.counts[grade + 1] += state.weight[unit]
    tallies.grade[unit] = grade


@inline
def _grade_where_changed(state: State, test: int) -> None:
    run = state.run
    first, last = entries_of(run, abs(test))
    for at in range(first, last, 2):
        word, bits = entry_at(run, abs(test), at)
        if test < 0:
            while bits:
                _grade_again(state, 64 * word + lowest_bit(bits))
                bits = without_lowest(bits)
            continue
        bits &= (plane(run, run.friends)[word] | plane(run, run.other_friends)[word]) & run.strips.owned[word]
        while bits:
            unit, bits = first_in_stack(state.run.stacks, 64 * word + lowest_bit(bits)), without_lowest(bits)
            while unit >= 0:
                _grade_again(state, unit)
                unit = state.run.stacks.next[unit]


@linked
def tally(state: State, unit: int) -> None:
    """Follow a change to one unit or to NO_UNIT, or count afresh for EVERY_UNIT."""
    tallies, run, owned = state.tallies, state.run, state.run.strips.owned
    for index in range(len(tallies.layers)):
        number = tallies.layers[index]
        layer, size = plane(run, number), 0 if unit == EVERY_UNIT else tallies.sizes[index]
        first, last = (0, 0) if unit == EVERY_UNIT else entries_of(run, number)
        for word in range(run.strips.words if unit == EVERY_UNIT else 0):
            size += count_bits(layer[word] & owned[word])
        for at in range(first, last, 2):
            word, bits = entry_at(run, number, at)
            size += 2 * count_bits(bits & owned[word] & layer[word]) - count_bits(bits & owned[word])
        tallies.sizes[index] = size
    if unit == EVERY_UNIT:
        for each in range(len(tallies.grade)):
            _grade_again(state, each)
        return
    for index in range(len(tallies.watched)):
        _grade_where_changed(state, tallies.watched[index])
    if unit >= 0:
        _grade_again(state, unit)
        for at in range(state.family[2 * unit], state.family[2 * unit + 1]):
            _grade_again(state, state.riders[at])


@kernel
def _gauge_of(line: LineState, side: int) -> Gauge:
    gauge = line.gauges[line.first + side]
    if gauge.state.seen != line.changes:
        call(line.catch_up, (line, gauge.state, 0))
    return gauge


@kernel
def _points(gauge: Gauge, recipe: int, hex: int, unit: int, sign: int) -> int:
    if recipe < 0:
        return TOO_HARD
    score = sign * call(gauge.score, (gauge.scorer, gauge.state.run, gauge.state.run.stacks, recipe, hex, unit))
    return bits_of_float(math.inf if score == ALWAYS else 0.0 if score == NEVER else max(score, 0) / gauge.denominator)


@inline
def _about_unit(line: LineState, question: int, unit: int) -> int:
    side = line.side_of[unit]
    if side < 0:
        return -1 if question == GRADE else bits_of_float(math.nan)
    gauge = _gauge_of(line, side)
    state = gauge.state
    if question == GRADE:
        return state.tallies.grade[unit]
    if is_supplied(state, unit) != (question == SLACK):
        return bits_of_float(math.nan if question == SLACK else 0.0)
    slot, model = state.run.slots[unit], model_in(state.run, unit)
    if not bit_at(state.marks.exists, slot):
        return bits_of_float(math.inf)
    recipes, sign = (gauge.for_slack, 1) if question == SLACK else (gauge.for_shortfall, -1)
    return _points(gauge, recipes[model], hex_at(state.run.strips, slot), unit, sign)


@entry
def ask(line: LineState, question: int, which: int, hex: int, side: int) -> int:
    """`which` is a unit that is in range, or else any number for a grade or a layer. Points are the bits of a float."""
    if question <= SHORTFALL:
        return _about_unit(line, question, which)
    if not EVERY_SIDE <= side < line.sides:
        raise ScenarioError("the side is out of range")
    if question == COUNT_IN:
        if not 0 <= which < len(line.gauges[0].state.tallies.counts) - 1:
            raise ScenarioError("unknown grade: its number must come from grade_number(name)")
        count = 0
        for each in range(max(side, 0), line.sides if side == EVERY_SIDE else side + 1):
            count += _gauge_of(line, each).state.tallies.counts[which + 1]
        return count
    if side == EVERY_SIDE and line.sides > 1:
        raise ScenarioError("this search follows several sides, so name one")
    if not 0 <= which < len(line.gauges[0].for_cost):
        raise ScenarioError("unknown layer: its number must come from layer_number(name)")
    gauge = _gauge_of(line, max(side, 0))
    if question == LAYER_SIZE:
        return gauge.state.tallies.sizes[which]
    if not 0 <= hex < line.strips.hexes:
        raise ScenarioError("cost_at: the hex is out of range")
    return _points(gauge, gauge.for_cost[which], hex, -1, -1)


@entry
def score_by_grade(line: LineState, worths: I64, moves: int, units: I64, hexes: I64, scores: I64) -> None:
    """The scores [plan, side] after each row of moves, which are in range. `worths` is by grade."""
    for side in range(line.sides):
        state = _gauge_of(line, side).state
        for plan in range(len(scores) // line.sides):
            moved, targets, score = part(units, plan, moves), part(hexes, plan, moves), 0
            for move in range(moves):
                change_for_good(line, state, MOVE, moved[move], targets[move])
            for grade in range(len(worths)):
                score += worths[grade] * state.tallies.counts[grade + 1]
            scores[plan * line.sides + side] = score
            for move in range(moves):
                change_for_good(line, state, MOVE, moved[move], line.hex[moved[move]])
