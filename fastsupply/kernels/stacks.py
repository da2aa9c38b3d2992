"""The hexes where the weights of the units add up to enough."""

from fastsupply.kernels.changes import commit, entries_of, entry_at, has_changed, publish
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import bit_at, clear_words, set_bit
from fastsupply.kernels.run import MOVED, NOTHING, ORIGIN, Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.units import first_in_stack, is_on_roll, model_in, scatter, slot_in
from fastsupply.kernels.vectors import lowest_bit, without_lowest


class Totals(Struct):
    weights: I64  # by model, each at most `at_least`
    at_least: int
    roll: int  # the plane of the units that count, or NOTHING for all
    output: int
    exists: I64


class Sums(Struct):
    shared = ("members",)
    unset = ("slots", "sums")

    members: I32  # the units that may have a weight
    slots: I32  # a hash table, a power of two long
    sums: I64


@inline
def _weight(totals: Totals, run: Run, unit: int) -> int:
    return totals.weights[model_in(run, unit)] if totals.roll == NOTHING or is_on_roll(run, totals.roll, unit) else 0


@linked
def evaluate(totals: Totals, table: Sums, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    output, last = plane(run, totals.output), len(table.slots) - 1
    clear_words(output, 0, run.strips.words)
    for at in range(last + 1):
        table.slots[at] = -1
    for index in range(len(table.members)):
        slot = slot_in(run, slots, table.members[index])
        weight = _weight(totals, run, table.members[index]) if bit_at(totals.exists, slot) else 0
        if 0 < weight < totals.at_least:
            at = scatter(slot) & last
            while table.slots[at] >= 0 and table.slots[at] != slot:
                at = (at + 1) & last
            weight += table.sums[at] if table.slots[at] == slot else 0
            table.slots[at], table.sums[at] = slot, min(weight, totals.at_least)
        if weight >= totals.at_least:
            set_bit(output, slot)


@kernel
def _add_up(totals: Totals, run: Run, slot: int) -> None:
    unit, total = first_in_stack(run.stacks, slot) if bit_at(totals.exists, slot) else -1, 0
    while unit >= 0 and total < totals.at_least:
        total += _weight(totals, run, unit) if run.slots[unit] == slot else 0
        unit = run.stacks.next[unit]
    if bit_at(plane(run, totals.output), slot) != (total >= totals.at_least):
        commit(run, totals.output, slot >> 6, 1 << (slot & 63))


@linked
def repair(totals: Totals, _: Nothing, run: Run) -> int:
    logged = run.logged
    if has_changed(run, NOTHING):
        _add_up(totals, run, run.news[ORIGIN])
        _add_up(totals, run, run.slots[run.news[MOVED]])
    first, last = entries_of(run, totals.roll) if totals.roll != NOTHING else (0, 0)
    for at in range(first, last, 2):
        word, bits = entry_at(run, totals.roll, at)
        while bits:
            _add_up(totals, run, run.slots[64 * word + lowest_bit(bits)])
            bits = without_lowest(bits)
    publish(run, totals.output, logged)
    return 1
