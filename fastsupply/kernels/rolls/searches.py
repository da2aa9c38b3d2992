"""Search from the relays of one key, until every unit that asks has its answer.

The search's *box* is a rectangle of the strips' x and y, packed into four fields of a word. Each field is at least its
match in a changed hex's own word just if the hex lies inside, so one subtraction tests all four.
"""

from fastsupply.kernels import ripples
from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.frontiers import FAR, meet, place_of
from fastsupply.kernels.graphs import BACKWARD, FORWARD, SETTING_OUT, is_open, list_edges
from fastsupply.kernels.heap import drop_least, push
from fastsupply.kernels.planes import Strips, bit_at, clear_bit, hex_at, set_bit, slot_of, strip_of, x_and_y
from fastsupply.kernels.rolls.tables import Chain, Clerk, Muster, Question, put, words_of
from fastsupply.kernels.run import NOTHING, Run, plane
from fastsupply.kernels.spans import I32, I64
from fastsupply.kernels.units import model_in, slot_in
from fastsupply.kernels.vectors import highest_bit, lowest_bit

_TOP = 2**15 - 1  # a larger x or y counts as this, which can only make a box hold more
FIELD_TOPS = -0x7FFF7FFF7FFF8000  # the top bit of each field
_EVERYWHERE = 0x7FFF7FFF7FFF7FFF


@inline
def packed_box(right: int, left: int, high: int, low: int) -> int:
    """The word of a box, or with each pair swapped, of a change. No box at all is 0."""
    most = _TOP - 1
    across = min(right, most) + 1 | (_TOP - min(max(left, 0), most)) << 16
    return across | (min(high, most) + 1) << 32 | (_TOP - min(max(low, 0), most)) << 48


@inline
def _cover(clerk: Clerk, strips: Strips, slot: int) -> None:
    x, y = x_and_y(strips, slot)
    clerk.left, clerk.right, clerk.low, clerk.high = (
        min(clerk.left, x),
        max(clerk.right, x),
        min(clerk.low, y),
        max(clerk.high, y),
    )


@inline
def _answer(clerk: Clerk, words: I64, question: Question, unit: int, cost: int) -> None:
    if not 0 < words[question.costs + unit] <= cost:
        put(clerk, words, question.costs + unit, cost + 1)


@inline
def _may_depart(chain: Chain, run: Run, slot: int) -> bool:
    return chain.departure == NOTHING or bit_at(plane(run, chain.departure), slot) != 0


@inline
def _cover_ripples(clerk: Clerk, run: Run) -> None:
    window, strips = clerk.window, run.strips
    reached = ripples.row(window, run, ripples.REACHED)
    for strip in range(window[ripples.FIRST], window[ripples.LAST]):
        first, found = strip * strips.length, 0
        low, high = FAR, 0
        for word in range(first + window[ripples.LOW], first + window[ripples.HIGH]):
            if reached[word]:
                found, low, high = found | reached[word], min(low, word), word
        if found:
            _cover(clerk, strips, 64 * low + lowest_bit(found))
            _cover(clerk, strips, 64 * high + highest_bit(found))


@inline
def _has_rippled(clerk: Clerk, run: Run, slot: int) -> bool:
    window, strip = clerk.window, strip_of(run.strips, slot >> 6)
    y = (slot >> 6) - strip * run.strips.length
    inside = window[ripples.FIRST] <= strip < window[ripples.LAST] and window[ripples.LOW] <= y < window[ripples.HIGH]
    return inside and bit_at(ripples.row(window, run, ripples.REACHED), slot) != 0


@kernel
def _by_waves(
    chain: Chain, question: Question, clerk: Clerk, run: Run, words: I64, start: int, limit: int, size: int
) -> None:
    """From one relay. The first `size` words of `wanted` are asked for."""
    strips, wanted, nearby, count, cost = run.strips, clerk.wanted, clerk.nearby, 0, 0
    x, y = x_and_y(strips, start)
    steps = limit // chain.ripples.steps.prices[0] if _may_depart(chain, run, start) else 0
    _cover(clerk, strips, start)
    for at in range(0, size, 2):
        other_x, other_y = x_and_y(strips, wanted[at + 1])
        if wanted[at + 1] == start:
            _answer(clerk, words, question, wanted[at], 0)
        elif max(abs(other_x - x), abs(other_y - y)) <= steps:
            nearby[count], count = at, count + 1
    if not count:
        return
    ripples.begin_at(chain.ripples, clerk.window, run, hex_at(strips, start))
    while count and cost < limit and not ripples.has_settled(chain.ripples, clerk.window):
        cost += 1
        if ripples.advance(chain.ripples, clerk.window, run, cost):
            left = 0
            for index in range(count):
                at = nearby[index]
                if _has_rippled(clerk, run, wanted[at + 1]):
                    _answer(clerk, words, question, wanted[at], cost)
                elif not (question.distance and words[question.costs + wanted[at]]):
                    nearby[left], left = at, left + 1
            count = left
    if clerk.is_kept:
        _cover_ripples(clerk, run)


@kernel
def _by_heap(
    muster: Muster, chain: Chain, question: Question, clerk: Clerk, run: Run, key: int, size: int, goals: int
) -> None:
    """From all the key's relays at once. Each joins when only its own limit is left, as a place below 0 in the heap."""
    strips, words, frontier, most, height = run.strips, words_of(muster, run), clerk.frontier, 0, 0
    for turn in range(2):
        relay = words[muster.first_leader + key] - 1
        while relay >= 0:
            if words[chain.started + relay]:
                limit = min(chain.limits[model_in(run, relay)], question.limit)
                most = max(most, limit)
                height = push(frontier.heap, height, most - limit, -words[chain.started + relay]) if turn else 0
            relay = words[chain.next_leader + relay] - 1
    frontier.count, edges = 0, frontier.edges
    while height and goals:
        cost, at = frontier.heap[0], frontier.heap[1]
        height, way = drop_least(frontier.heap, height), FORWARD
        if at < 0:
            hex, way = hex_at(strips, ~at), SETTING_OUT
            height = meet(frontier, height, hex, cost)
            _cover(clerk, strips, ~at)
            if not _may_depart(chain, run, ~at):
                continue
        elif cost == frontier.costs[at]:
            hex = frontier.met[at]
            goals -= bit_at(plane(run, muster.goals), slot_of(strips, hex))
        else:
            continue
        for edge in range(0, list_edges(chain.graph, edges, run, hex, way), 2):
            if cost + edges[edge + 1] <= most:
                slot = slot_of(strips, edges[edge])
                _cover(clerk, strips, slot)
                if bit_at(plane(run, chain.graph.graph.enter), slot):
                    height = meet(frontier, height, edges[edge], cost + edges[edge + 1])
    for at in range(0, size, 2):
        place = place_of(frontier, hex_at(strips, clerk.wanted[at + 1]))
        if place >= 0:
            _answer(clerk, words, question, clerk.wanted[at], frontier.costs[place])


@kernel
def _want_near(question: Question, clerk: Clerk, run: Run, unit: int, slot: int, size: int) -> int:
    """List every hex from which `near` leads to a unit, and return the new size of `wanted`."""
    frontier, near, strips = clerk.frontier, question.near, run.strips
    frontier.count, edges = 0, frontier.edges
    height = meet(frontier, 0, hex_at(strips, slot), 0)
    while height:
        cost, hex = frontier.heap[0], frontier.met[frontier.heap[1]]
        height = drop_least(frontier.heap, height)
        clerk.wanted[size], clerk.wanted[size + 1], size = unit, slot_of(strips, hex), size + 2
        _cover(clerk, strips, slot_of(strips, hex))
        if cost < question.distance and is_open(near, run, hex):
            for edge in range(0, list_edges(near, edges, run, hex, BACKWARD), 2):
                height = meet(frontier, height, edges[edge], cost + 1)
    return size


@kernel
def _serve(muster: Muster, chain: Chain, question: Question, clerk: Clerk, run: Run, key: int, size: int) -> None:
    words, goals, count = words_of(muster, run), plane(run, muster.goals), 0
    for at in range(1, size, 2):
        count += 1 - bit_at(goals, clerk.wanted[at])
        set_bit(goals, clerk.wanted[at])
    relay = words[muster.first_leader + key] - 1 if chain.ripples.ring else -1
    while relay >= 0:
        if words[chain.started + relay]:
            limit = min(chain.limits[model_in(run, relay)], question.limit)
            _by_waves(chain, question, clerk, run, words, words[chain.started + relay] - 1, limit, size)
        relay = words[chain.next_leader + relay] - 1
    if not chain.ripples.ring:
        _by_heap(muster, chain, question, clerk, run, key, size, count)
    for at in range(1, size, 2):
        clear_bit(goals, clerk.wanted[at])


@kernel
def search_key(muster: Muster, clerk: Clerk, run: Run, slots: I32, key: int) -> None:
    """Answer afresh all that the key's followers ask of it."""
    chain, words, has_start = muster.chains[muster.chain_of[key]], words_of(muster, run), False
    relay = words[muster.first_leader + key] - 1
    while relay >= 0 and not has_start:
        has_start, relay = words[chain.started + relay] != 0, words[chain.next_leader + relay] - 1
    clerk.left, clerk.right, clerk.low, clerk.high = FAR, -1, FAR, -1
    for index in range(len(chain.questions)):
        question, unit, size = chain.questions[index], words[muster.first_follower + key] - 1, 0
        while unit >= 0:
            if words[muster.asks + unit] >> (question.number & 63) & 1:
                put(clerk, words, question.costs + unit, 0)
                if has_start and question.distance:
                    size = _want_near(question, clerk, run, unit, slot_in(run, slots, unit), size)
                elif has_start:
                    clerk.wanted[size], clerk.wanted[size + 1], size = unit, slot_in(run, slots, unit), size + 2
            unit = words[chain.next_follower + unit] - 1
            if size and (unit < 0 or size + 2 * run.strips.hexes > len(clerk.wanted)):
                _serve(muster, chain, question, clerk, run, key, size)
                size = 0
    box = packed_box(clerk.right + 1, clerk.left - 1, clerk.high + 1, clerk.low - 1)
    put(clerk, words, muster.boxes + key, 0 if clerk.right < 0 else _EVERYWHERE if chain.is_boundless else box)
