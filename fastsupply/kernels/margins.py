"""One unit's slack or shortfall, or one hex's cost, by searching back from the hex to the starts of a leg.

Each of those is a *score*: a whole number of some small fraction of a point, of which more is better. A *recipe* is a
list of operations on a stack of scores, and gives the score of a whole test.
"""

from fastsupply.kernels import ripples
from fastsupply.kernels.compiler import call, entry, inline, kernel, linked
from fastsupply.kernels.frontiers import Frontier, meet
from fastsupply.kernels.graphs import BACKWARD, NodeGraph, is_open, list_edges
from fastsupply.kernels.heap import drop_least
from fastsupply.kernels.planes import bit_at, slot_of
from fastsupply.kernels.ripples import Ripples
from fastsupply.kernels.run import Run, Stacks, plane
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.units import add_to_stack, first_in_stack
from fastsupply.kernels.vectors import WIDE, any_bit, load_wide, lowest_bit, store

ALWAYS = 2**61
NEVER = -ALWAYS
# The operations, each with one number. BETTER searches only for more than the score on top, and replaces that.
HOLDS, SEARCH, BETTER, LEAST, MOST, DONE = range(6)


class Allowance(Struct):
    """The score of a start is its worth, less what the way from it costs."""

    graph: NodeGraph
    backward: Ripples  # whose goals are the starts
    forward: Ripples  # whose goals are the friendly units, if one sweep of the map can score them all
    price: int  # what the way's price of 1 takes from a score
    starts: I32  # planes, in order of falling worth
    worths: I64
    counts_worth: int  # if not, a score is minus the cost, and a worth only limits that
    floor: int  # a score must be above this
    gate: int  # a plane outside which none is, or -1
    relays: U8  # [start, model]: the units that make each start, if a unit's own start is not to count


class Recipes(Struct):
    operations: I32
    allowances: list[Allowance]


class Scorer(Struct):
    """One thread's memory."""

    shared = ("recipes",)
    unset = ("stack", "window")

    recipes: Recipes
    stack: I64
    window: I64
    frontier: Frontier
    swept: I64  # [allowance, unit]: scores, for those that go forward; empty unless every unit is to be scored


@inline
def _score(allowance: Allowance, index: int, cost: int) -> int:
    left = allowance.worths[index] - cost * allowance.price
    return left if allowance.counts_worth else -cost * allowance.price if left >= 0 else NEVER


@inline
def _score_at(allowance: Allowance, run: Run, hex: int, cost: int) -> int:
    slot = slot_of(run.strips, hex)
    for index in range(len(allowance.starts)):
        if bit_at(plane(run, allowance.starts[index]), slot):
            return _score(allowance, index, cost)
    return NEVER


@inline
def _dearest(allowance: Allowance, best: int) -> int:
    """The highest cost at which a start could still do better."""
    return (allowance.worths[0] * allowance.counts_worth - best - 1) // allowance.price


@kernel
def _by_waves(allowance: Allowance, window: I64, run: Run, hex: int, best: int) -> int:
    waves, dearest, cost = allowance.backward, _dearest(allowance, best), 0
    goal, reached = ripples.row(window, run, ripples.GOAL), ripples.row(window, run, ripples.REACHED)
    ripples.begin_at(waves, window, run, hex)
    while cost < dearest and not ripples.has_settled(waves, window):
        cost += 1
        if not ripples.advance(waves, window, run, cost):
            continue
        for strip in range(window[ripples.FIRST], window[ripples.LAST]):
            first = strip * run.strips.length
            for word in range(first + window[ripples.LOW], first + window[ripples.HIGH], WIDE):
                met = load_wide(goal, word) & load_wide(reached, word)
                store(goal, word, load_wide(goal, word) ^ met)
                for index in range(len(allowance.starts) if any_bit(met) else 0):
                    if any_bit(met & load_wide(plane(run, allowance.starts[index]), word)):
                        best = max(best, _score(allowance, index, cost))
                        break
        dearest = _dearest(allowance, best)
    return best


@kernel
def _by_heap(allowance: Allowance, scorer: Scorer, run: Run, hex: int, best: int) -> int:
    leg, frontier, dearest = allowance.graph, scorer.frontier, _dearest(allowance, best)
    frontier.count, heap, edges = 0, frontier.heap, frontier.edges
    size = meet(frontier, 0, hex, 0)
    while size and heap[0] <= dearest:
        cost, at = heap[0], heap[1]
        size, node = drop_least(heap, size), frontier.met[at]
        if cost > frontier.costs[at]:
            continue
        if at and node < run.strips.hexes:
            score = _score_at(allowance, run, node, cost)
            if score > best:
                best, dearest = score, _dearest(allowance, score)
        for edge in range(0, list_edges(leg, edges, run, node, BACKWARD) if is_open(leg, run, node) else 0, 2):
            if cost + edges[edge + 1] <= dearest:
                size = meet(frontier, size, edges[edge], cost + edges[edge + 1])
    return best


@inline
def _score_in_own_hex(allowance: Allowance, run: Run, stacks: Stacks, hex: int, unit: int) -> int:
    slot, models = slot_of(run.strips, hex), len(allowance.relays) // len(allowance.starts)
    for index in range(len(allowance.starts)):
        if bit_at(plane(run, allowance.starts[index]), slot):
            other, counts = first_in_stack(stacks, slot) if models else -1, models == 0
            while other >= 0:
                model = run.model[other] if len(run.model) else other
                counts |= (
                    other != unit and run.slots[other] == slot and part(allowance.relays, index, models)[model] != 0
                )
                other = stacks.next[other]
            if counts:
                return _score(allowance, index, 0)
    return NEVER


@kernel
def _search(allowance: Allowance, scorer: Scorer, run: Run, stacks: Stacks, hex: int, unit: int, known: int) -> int:
    """The best score, or `known` if that is no worse."""
    slot, floor = slot_of(run.strips, hex), max(known, allowance.floor)
    if allowance.gate >= 0 and not bit_at(plane(run, allowance.gate), slot):
        return known
    best = max(floor, _score_in_own_hex(allowance, run, stacks, hex, unit))
    if _dearest(allowance, best) >= 0 and is_open(allowance.graph, run, hex):
        if allowance.backward.ring:
            best = _by_waves(allowance, scorer.window, run, hex, best)
        else:
            best = _by_heap(allowance, scorer, run, hex, best)
    return best if best > floor else known


@linked
def score(scorer: Scorer, run: Run, stacks: Stacks, recipe: int, hex: int, unit: int) -> int:
    """Follow the recipe that starts at that place among the operations."""
    operations, stack, height = scorer.recipes.operations, scorer.stack, 0
    while operations[recipe] != DONE:
        operation, number, recipe = operations[recipe], operations[recipe + 1], recipe + 2
        if operation == HOLDS:
            stack[height] = ALWAYS if bit_at(plane(run, number), slot_of(run.strips, hex)) else NEVER
        elif operation in (SEARCH, BETTER):
            height -= operation == BETTER
            known = stack[height] if operation == BETTER else NEVER
            allowance = scorer.recipes.allowances[number]
            if len(scorer.swept) and allowance.forward.ring:
                stack[height] = max(known, scorer.swept[number * len(stacks.next) + unit])
            else:
                stack[height] = _search(allowance, scorer, run, stacks, hex, unit, known)
        else:
            height -= 2
            one, other = stack[height], stack[height + 1]
            stack[height] = min(one, other) if operation == LEAST else max(one, other)
        height += 1
    return stack[0]


@kernel
def _sweep(allowance: Allowance, window: I64, run: Run, stacks: Stacks, scores: I64) -> None:
    """Score every friendly unit at once. Each start joins the waves when only its own worth is left."""
    waves, strips, started = allowance.forward, run.strips, 0
    goal, reached = ripples.row(window, run, ripples.GOAL), ripples.row(window, run, ripples.REACHED)
    for unit in range(len(scores)):
        scores[unit] = NEVER
    ripples.begin(waves, window, run, 0, strips.count, 0, strips.length)
    for cost in range(_dearest(allowance, allowance.floor) + 1):
        left = allowance.worths[0] - cost * allowance.price
        ripples.advance(waves, window, run, cost)
        while started < len(allowance.starts) and allowance.worths[started] == left:
            ripples.add_starts(waves, window, run, allowance.starts[started], cost)
            started += 1
        if started == len(allowance.starts) and ripples.has_settled(waves, window):
            break
        for first in range(0, strips.count * strips.length, WIDE):
            for word in range(first, first + WIDE * any_bit(load_wide(goal, first) & load_wide(reached, first))):
                while goal[word] & reached[word]:
                    slot = 64 * word + lowest_bit(goal[word] & reached[word])
                    goal[word], unit = goal[word] ^ 1 << (slot & 63), first_in_stack(stacks, slot)
                    while unit >= 0:
                        scores[unit], unit = left if run.slots[unit] == slot else scores[unit], stacks.next[unit]


@entry
def score_units(score: int, scorer: Scorer, run: Run, stacks: Stacks, hexes: I64, recipes: I32, scores: I64) -> None:
    """Score each unit whose recipe is not -1. `score` is that kernel's address, and `stacks` must be empty."""
    for unit in range(len(hexes)):
        add_to_stack(stacks, unit, run.slots[unit])
    for number in range(len(scorer.swept) // max(len(hexes), 1)):
        if scorer.recipes.allowances[number].forward.ring:
            _sweep(
                scorer.recipes.allowances[number], scorer.window, run, stacks, part(scorer.swept, number, len(hexes))
            )
    for unit in range(len(hexes)):
        if recipes[unit] >= 0:
            scores[unit] = call(score, (scorer, run, stacks, recipes[unit], hexes[unit], unit))
