"""Trace the worlds that sampling.py drew, as a block or one after another, and count the outcomes.

`given` is empty, or holds [world, unit] hexes, all in range, that take the place of each unit's home.
"""

from fastsupply.kernels.compiler import call, entry, inline, kernel
from fastsupply.kernels.markers import write_bit
from fastsupply.kernels.planes import Strips, bit_at, first_hex, slot_of
from fastsupply.kernels.run import plane
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import F64, I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    Vector,
    any_bit,
    count_bits,
    load,
    lowest_bit,
    splat,
    store,
    without_lowest,
)
from fastsupply.kernels.worlds.block import WORLDS, WorldBlock, doubts_in, field, row_of_hex, trace_block
from fastsupply.kernels.worlds.sampling import Chances, Sample, is_removal

COUNT_BITS = 32


class Tally(Struct):
    """Counts of worlds. Each `watched` array has one row for all worlds, then one a watched unit, where it traced."""

    supplied: I64  # by unit
    on_map: I64  # by unit
    reached: I64  # by hex
    cut_off: I64  # by the number of units cut off
    watched_units: I32
    watched_draws: I64
    watched_options: I64
    friends: I32
    reach: int  # the plane that `reached` counts
    exists: U8  # by hex; empty if the map lacks none
    carrier: I32  # by unit
    weights: F64  # by unit
    moments: F64  # the sums of each world's weight in supply, and of its square
    # Working memory.
    scores: F64  # by world, its weight in supply
    present: I64  # a vector a unit
    traced: I64  # a vector a unit
    counter: I64  # COUNT_BITS vectors: the binary digits of each world's number cut off


@inline
def _is_on_map(tally: Tally, row: int) -> bool:
    return row != 0 and (len(tally.exists) == 0 or tally.exists[row // LANES - 1] != 0)


@kernel
def _place_unit(chances: Chances, sample: Sample, given: I64, unit: int, marks: I64) -> None:
    units = len(chances.home)
    for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
        for lane in range(0 if is_removal(chances, move) else LANES):
            bits = sample.moved[LANES * move + lane]
            while bits:
                row = chances.option_row[sample.chosen[WORLDS * move + 64 * lane + lowest_bit(bits)]]
                marks[row + lane] |= 1 << lowest_bit(bits)
                bits = without_lowest(bits)
    if len(given) == 0:
        store(marks, chances.home[unit], load(marks, chances.home[unit]) | load(sample.stayed, LANES * unit))
    for world in range(len(given) // units):
        lane, row = world >> 6, row_of_hex(given[world * units + unit])
        marks[row + lane] |= sample.stayed[LANES * unit + lane] & 1 << (world & 63)


@kernel
def _read_unit(chances: Chances, sample: Sample, tally: Tally, given: I64, unit: int, lane: int, reach: I64) -> None:
    stayed, units = sample.stayed[LANES * unit + lane], len(chances.home)
    present = traced = 0
    if len(given) == 0 and _is_on_map(tally, chances.home[unit]):
        present, traced = stayed, stayed & reach[chances.home[unit] + lane]
    for world in range(64 * lane, min(64 * lane + 64, len(given) // units)):
        row, bit = row_of_hex(given[world * units + unit]), stayed & 1 << (world & 63)
        present |= bit if _is_on_map(tally, row) else 0
        traced |= bit & reach[row + lane]
    for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
        bits = 0 if is_removal(chances, move) else sample.moved[LANES * move + lane]
        present |= bits
        while bits:
            row = chances.option_row[sample.chosen[WORLDS * move + 64 * lane + lowest_bit(bits)]]
            traced |= reach[row + lane] & 1 << lowest_bit(bits)
            bits = without_lowest(bits)
    tally.present[LANES * unit + lane], tally.traced[LANES * unit + lane] = present, traced


@inline
def _count_hexes(strips: Strips, reached: I64, word: int, bits: int, worlds: int) -> None:
    if bits:
        first, stride = first_hex(strips, word)
        while bits:
            reached[first + stride * lowest_bit(bits)] += worlds
            bits = without_lowest(bits)


@entry
def trace_together(block: WorldBlock, chances: Chances, sample: Sample, tally: Tally, given: I64, worlds: int) -> None:
    strips, used, further = block.upper.strips, load(sample.happened, 0), block.further_roles
    store(block.used, 0, used)
    for place in range(len(chances.places) // 3):
        number, hex = chances.places[3 * place], chances.places[3 * place + 1]
        marked, slot = load(sample.marked, LANES * place), slot_of(strips, hex)
        store(field(block, number), row_of_hex(hex), marked)
        write_bit(block.lower, number, slot, int(not any_bit(used & ~marked)))
        write_bit(block.upper, number, slot, int(any_bit(used & marked)))
    for unit in range(len(block.role_start)):
        _place_unit(chances, sample, given, unit, rest(block.fields, block.role_start[unit]))
    for at in range(0, len(further), 2):
        _place_unit(chances, sample, given, further[at], rest(block.fields, further[at + 1]))
    block.everywhere = 1
    trace_block(block)
    for index in range(len(tally.friends)):
        unit = tally.friends[index]
        for lane in range(LANES):
            _read_unit(chances, sample, tally, given, unit, lane, rest(block.fields, block.read_start[unit]))
    reach = field(block, tally.reach)
    for word in range(strips.words):
        _count_hexes(strips, tally.reached, word, plane(block.lower, tally.reach)[word] & strips.owned[word], worlds)
        bits = doubts_in(block, tally.reach, word)
        while bits:
            first, stride = first_hex(strips, word)
            hex = first + stride * lowest_bit(bits)
            bits = without_lowest(bits)
            for lane in range(LANES):
                tally.reached[hex] += count_bits(reach[row_of_hex(hex) + lane] & block.used[lane])


@inline
def _hex_in(chances: Chances, sample: Sample, given: I64, unit: int, world: int) -> int:
    for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
        if bit_at(sample.moved, WORLDS * move + world):
            return chances.option_row[sample.chosen[WORLDS * move + world]] // LANES - 1
    return given[world * len(chances.home) + unit] if len(given) else chances.home[unit] // LANES - 1


@entry
def trace_each(
    solve: int,
    job: SolveJob,
    chances: Chances,
    sample: Sample,
    tally: Tally,
    given: I64,
    first: int,
    last: int,
    hexes: I64,
    supplied: U8,
) -> None:
    """As `trace_together`, for any plan and a range of worlds. The caller first clears `present` and `traced`.

    `solve` is that kernel's address, and `hexes` and `supplied` are working memory.
    """
    run, strips = job.run, job.run.strips
    for world in range(first, last):
        for place in range(len(chances.places) // 3):
            slot = slot_of(strips, chances.places[3 * place + 1])
            write_bit(run, chances.places[3 * place], slot, bit_at(sample.marked, WORLDS * place + world))
        for unit in range(len(hexes)):
            hexes[unit] = _hex_in(chances, sample, given, unit, world)
        for index in range(len(job.roster.riders)):  # one that is eliminated does not go back to its carrier
            unit = job.roster.riders[index]
            job.roster.carrier[unit] = tally.carrier[unit] if bit_at(sample.stayed, WORLDS * unit + world) else -1
        call(solve, (job, hexes, run.slots, part(hexes, 0, 0), supplied))
        for index in range(len(tally.friends)):
            unit = tally.friends[index]
            on_map = run.slots[unit] != strips.nowhere and (
                hexes[unit] < 0 or _is_on_map(tally, row_of_hex(hexes[unit]))
            )
            tally.present[LANES * unit + (world >> 6)] |= int(on_map) << (world & 63)
            tally.traced[LANES * unit + (world >> 6)] |= supplied[unit] << (world & 63)
        for word in range(strips.words):
            _count_hexes(strips, tally.reached, word, plane(run, tally.reach)[word] & strips.owned[word], 1)


@inline
def _add_worlds(counter: I64, worlds: Vector) -> None:
    digit = 0
    while any_bit(worlds):
        held = load(counter, digit)
        store(counter, digit, held ^ worlds)
        worlds &= held
        digit += LANES


@kernel
def _count_units(sample: Sample, tally: Tally) -> None:
    counter = tally.counter
    for index in range(len(tally.friends)):
        unit = tally.friends[index]
        for at in range(LANES * unit, LANES * unit + LANES):
            tally.on_map[unit] += count_bits(tally.present[at])
            tally.supplied[unit] += count_bits(tally.traced[at])
        _add_worlds(counter, load(tally.present, LANES * unit) & ~load(tally.traced, LANES * unit))
    digits = 1
    while len(tally.friends) >> digits:
        digits += 1
    for world in range(WORLDS):
        lane, bit, cut_off = world >> 6, world & 63, 0
        for digit in range(digits):
            cut_off |= (counter[LANES * digit + lane] >> bit & 1) << digit
        tally.cut_off[cut_off] += sample.happened[lane] >> bit & 1
    for digit in range(digits):
        store(counter, LANES * digit, splat(0))


@kernel
def _weigh(sample: Sample, tally: Tally) -> None:
    scores = tally.scores
    for lane in range(LANES):
        used, everywhere = sample.happened[lane], 0.0
        for world in range(64 * lane, 64 * lane + 64):
            scores[world] = 0.0
        for index in range(len(tally.friends)):
            bits, weight = tally.traced[LANES * tally.friends[index] + lane] & used, tally.weights[tally.friends[index]]
            if 2 * count_bits(bits) > count_bits(used):  # fewer worlds lack it
                bits, everywhere, weight = used & ~bits, everywhere + weight, -weight
            while bits:
                scores[64 * lane + lowest_bit(bits)] += weight
                bits = without_lowest(bits)
        for world in range(64 * lane, 64 * lane + count_bits(used)):
            scores[world] += everywhere
            tally.moments[0] += scores[world]
            tally.moments[1] += scores[world] * scores[world]


@kernel
def _count_causes(chances: Chances, sample: Sample, worlds: I64, draws: I64, options: I64) -> None:
    """Among `worlds`, count those in which each draw happened and each option was taken."""
    for lane in range(LANES):
        for draw in range(len(draws)):
            draws[draw] += count_bits(worlds[lane] & sample.happened[LANES * draw + lane])
        for move in range(len(chances.move_draw)):
            bits = 0 if is_removal(chances, move) else worlds[lane] & sample.moved[LANES * move + lane]
            while bits:
                options[sample.chosen[WORLDS * move + 64 * lane + lowest_bit(bits)]] += 1
                bits = without_lowest(bits)


@entry
def count_outcomes(chances: Chances, sample: Sample, tally: Tally) -> None:
    """Add the units' part of the worlds that have been traced."""
    _count_units(sample, tally)
    _weigh(sample, tally)
    for index in range(len(tally.watched_units) + 1 if len(tally.watched_units) else 0):
        among = part(tally.traced, tally.watched_units[index - 1], LANES) if index else sample.happened
        draws = part(tally.watched_draws, index, len(chances.chance))
        _count_causes(chances, sample, among, draws, part(tally.watched_options, index, len(chances.option_row)))
