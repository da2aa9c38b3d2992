"""Draw random worlds, trace them, and count the outcomes, a block at a time.

Every random number is a function of the seed and of where it is used, so nothing depends on
which thread or machine draws it.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    Vector,
    any_bit,
    count_bits,
    load,
    lowest_bit,
    scramble,
    shift_down,
    splat,
    store,
    without_lowest,
)
from fastsupply.kernels.worlds.block import WORLDS, BlockPlan, BlockScratch, first_worlds, row_of_hex
from fastsupply.kernels.worlds.bounds import trace_block

CHANCE_BITS = 53
CERTAIN = 1 << CHANCE_BITS
COUNT_BITS = 32


class Chances(Struct):
    """A *draw* happens or not in each world. Draw 0 always does, and stands for the worlds in use."""

    # By draw: its chance out of CERTAIN, given that the earlier draw `needs` happened and that none of its
    # alternatives did. Those are the draws before it, back to the last one that is not `exclusive`.
    chance: I64
    needs: I32
    exclusive: I32
    # A *move* sends a unit to one of its options when its draw happens. A unit's first move that happens wins.
    first_move: I32  # by unit
    move_draw: I32
    first_option: I32  # by move
    # By option: its row, and Walker's alias table, with thresholds out of 2**32.
    option_row: I32
    threshold: I64
    alias: I32
    home: I32  # by unit, its row if nothing moves it
    closings: I32  # [n, 2]: a draw, and a gate that it shuts


class Tally(Struct):
    """Counts of worlds. Each `watched` array has one row for all worlds, then one a watched unit, where it traced."""

    supplied: I64  # by unit
    on_map: I64  # by unit
    reached: I64  # by hex
    cut_off: I64  # by the number of units cut off
    watched_units: I32
    watched_draws: I64
    watched_options: I64


class Sample(Struct):
    """One block's working memory."""

    happened: I64  # a vector a draw
    gates: I64
    moved: I64  # a vector a move
    chosen: I32  # [move, world]: the option
    stayed: I64  # a vector a unit
    traced: I64  # a vector a friendly unit
    counter: I64  # COUNT_BITS vectors: the binary digits of each world's number cut off


@inline
def _with_chance(chance: int, worlds: int, key: int) -> int:
    """Each of `worlds` with that chance: compare 64 random fractions with it at once, a binary digit at a time."""
    if chance >= CERTAIN:
        return worlds
    below, tied = 0, worlds
    for digit in range(CHANCE_BITS - 1, -1, -1):
        if not tied:
            break
        ours, theirs = scramble(key, digit), -(chance >> digit & 1)
        below |= tied & theirs & ~ours
        tied &= ~(ours ^ theirs)
    return below


@kernel
def _draw(chances: Chances, sample: Sample, key: int, worlds: int) -> None:
    happened = sample.happened
    for lane in range(LANES):
        happened[lane], taken = first_worlds(worlds, lane), 0
        for draw in range(1, len(chances.chance)):
            taken = taken if chances.exclusive[draw] else 0
            possible = happened[LANES * chances.needs[draw] + lane] & ~taken
            at = LANES * draw + lane
            happened[at] = _with_chance(chances.chance[draw], possible, scramble(key, at))
            taken |= happened[at]
    for word in range(len(sample.gates)):
        sample.gates[word] = -1
    for at in range(0, len(chances.closings), 2):
        gate = LANES * chances.closings[at + 1]
        store(sample.gates, gate, load(sample.gates, gate) & ~load(happened, LANES * chances.closings[at]))


@kernel
def _choose_options(chances: Chances, sample: Sample, key: int, move: int) -> None:
    first = chances.first_option[move]
    count, chosen = chances.first_option[move + 1] - first, part(sample.chosen, move, WORLDS)
    for world in range(WORLDS):
        if count == 1:
            chosen[world] = first
            continue
        random = scramble(key, WORLDS * move + world)
        option = first + (shift_down(random, 32) * count >> 32)
        chosen[world] = option if random & 0xFFFFFFFF < chances.threshold[option] else chances.alias[option]


@inline
def _is_removal(chances: Chances, move: int) -> bool:
    return chances.option_row[chances.first_option[move]] == 0


@kernel
def _draw_moves(chances: Chances, sample: Sample, key: int) -> None:
    for unit in range(len(chances.home)):
        free = load(sample.happened, 0)
        for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
            moved = free & load(sample.happened, LANES * chances.move_draw[move])
            store(sample.moved, LANES * move, moved)
            free &= ~moved
            _choose_options(chances, sample, key, move)
        store(sample.stayed, LANES * unit, free)


@entry
def draw_block(chances: Chances, sample: Sample, key: int, worlds: int) -> None:
    """Decide what happens in up to WORLDS worlds."""
    _draw(chances, sample, scramble(key, 0), worlds)
    _draw_moves(chances, sample, scramble(key, 1))


@kernel
def _place_units(plan: BlockPlan, chances: Chances, sample: Sample, given: I64, fields: I64) -> None:
    """`given` is empty, or holds [world, unit] hexes that take the place of `home`."""
    units = len(plan.role_start)
    for unit in range(units):
        start = plan.role_start[unit]
        for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
            if not _is_removal(chances, move):
                for lane in range(LANES):
                    bits = sample.moved[LANES * move + lane]
                    while bits:
                        row = chances.option_row[sample.chosen[WORLDS * move + 64 * lane + lowest_bit(bits)]]
                        fields[start + row + lane] |= 1 << lowest_bit(bits)
                        bits = without_lowest(bits)
        if len(given) == 0:
            at = start + chances.home[unit]
            store(fields, at, load(fields, at) | load(sample.stayed, LANES * unit))
        for world in range(len(given) // units):
            lane, row = world >> 6, row_of_hex(given[world * units + unit])
            fields[start + row + lane] |= sample.stayed[LANES * unit + lane] & 1 << (world & 63)


@inline
def _add_worlds(counter: I64, worlds: Vector) -> None:
    digit = 0
    while any_bit(worlds):
        held = load(counter, digit)
        store(counter, digit, held ^ worlds)
        worlds &= held
        digit += LANES


@kernel
def _read_unit(chances: Chances, sample: Sample, unit: int, lane: int, given: I64, reach: I64) -> tuple[int, int]:
    """In one lane, the worlds in which a unit is on the map, and those in which it traces."""
    stayed, units = sample.stayed[LANES * unit + lane], len(chances.home)
    present = traced = 0
    if len(given) == 0 and chances.home[unit]:
        present, traced = stayed, stayed & reach[chances.home[unit] + lane]
    for world in range(64 * lane, min(64 * lane + 64, len(given) // units)):
        row, bit = row_of_hex(given[world * units + unit]), stayed & 1 << (world & 63)
        present |= bit if row else 0
        traced |= bit & reach[row + lane]
    for move in range(chances.first_move[unit], chances.first_move[unit + 1]):
        bits = 0 if _is_removal(chances, move) else sample.moved[LANES * move + lane]
        present |= bits
        while bits:
            row = chances.option_row[sample.chosen[WORLDS * move + 64 * lane + lowest_bit(bits)]]
            traced |= reach[row + lane] & 1 << lowest_bit(bits)
            bits = without_lowest(bits)
    return present, traced


@kernel
def _count_units(plan: BlockPlan, chances: Chances, sample: Sample, given: I64, reach: I64, tally: Tally) -> None:
    counter, spare = sample.counter, LANES * COUNT_BITS
    for index in range(len(plan.friends)):
        unit = plan.friends[index]
        for lane in range(LANES):
            present, traced = _read_unit(chances, sample, unit, lane, given, reach)
            tally.on_map[unit] += count_bits(present)
            tally.supplied[unit] += count_bits(traced)
            sample.traced[LANES * unit + lane], counter[spare + lane] = traced, present & ~traced
        _add_worlds(counter, load(counter, spare))
    digits = 1
    while len(plan.friends) >> digits:
        digits += 1
    for world in range(WORLDS):
        lane, bit, cut_off = world >> 6, world & 63, 0
        for digit in range(digits):
            cut_off |= (counter[LANES * digit + lane] >> bit & 1) << digit
        tally.cut_off[cut_off] += sample.happened[lane] >> bit & 1
    for digit in range(digits):
        store(counter, LANES * digit, splat(0))


@kernel
def _count_causes(chances: Chances, sample: Sample, worlds: I64, draws: I64, options: I64) -> None:
    """Among `worlds`, count those in which each draw happened and each option was taken."""
    for lane in range(LANES):
        for draw in range(len(draws)):
            draws[draw] += count_bits(worlds[lane] & sample.happened[LANES * draw + lane])
        for move in range(len(chances.move_draw)):
            bits = 0 if _is_removal(chances, move) else worlds[lane] & sample.moved[LANES * move + lane]
            while bits:
                options[sample.chosen[WORLDS * move + 64 * lane + lowest_bit(bits)]] += 1
                bits = without_lowest(bits)


@entry
def count_block(
    plan: BlockPlan,
    scratch: BlockScratch,
    chances: Chances,
    sample: Sample,
    tally: Tally,
    given: I64,
) -> None:
    """Add the worlds that `draw_block` drew to `tally`. `given` is empty, or a position in range for each."""
    _place_units(plan, chances, sample, given, scratch.fields)
    reach = trace_block(plan, scratch, sample.gates, sample.happened, True)
    _count_units(plan, chances, sample, given, reach, tally)
    for cell in range(len(plan.cells)):
        row, count = plan.cells[cell], 0
        for lane in range(LANES):
            count += count_bits(reach[row + lane] & sample.happened[lane])
        tally.reached[row // LANES - 1] += count
    for index in range(len(tally.watched_units) + 1 if len(tally.watched_units) else 0):
        among = part(sample.traced, tally.watched_units[index - 1], LANES) if index else sample.happened
        draws = part(tally.watched_draws, index, len(chances.chance))
        _count_causes(chances, sample, among, draws, part(tally.watched_options, index, len(chances.option_row)))
