"""Spreads, world by world.

The hexes in doubt, and the *cone* of those that can feed them, are copied into a compact graph and searched there.
Its nodes count from 1, so that 0 can stand for no neighbour.
"""

from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import bit_at, clear_words, fetch_halos, first_hex, offsets_at, slot_of, step
from fastsupply.kernels.run import NOTHING, plane
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, load, lowest_bit, splat, store, without_lowest
from fastsupply.kernels.worlds.block import (
    EVERY_WORLD,
    NO_WORLD,
    Cone,
    WorldBlock,
    doubts_in,
    field,
    friends_in,
    place_of,
    row_of_hex,
    worlds_at,
)

ENTER, LEAVE, REACHED, RING = range(4)  # the rows of a cone's vectors
LISTED, WAITING = 1, 2  # the states of a node in a flood
GATED = 4  # words for a step that exists in some worlds: its origin, target, price and place among the fields


class WorldSteps(Struct):
    sides: U8  # by hex, those by which steps that never change enter it
    prices: U8  # [hex, side]; empty if all cost 1
    changing: I32  # [n, 7]: a price, and the planes of the hexes that its steps may enter by each side
    gated: U8  # [n, hex]: the sides by which those steps enter it
    limit: int
    cheapest: int
    ring: int  # a power of two above every price


class WorldLeg(Struct):
    starts: I32
    heads: I64
    enter: int
    leave: int
    searches: list[WorldSteps]  # an output holds what any of them reaches
    limits: I64  # by output
    radius: int  # the most steps that it takes
    priced: int  # it needs more than a count of steps
    output: int
    only_counted: int


@kernel
def _add_nodes(block: WorldBlock, word: int, bits: int, count: int) -> int:
    cone = block.cone
    first, stride = first_hex(block.upper.strips, word)
    while bits:
        hex = cone.hex[count] = first + stride * lowest_bit(bits)
        cone.node_of[hex], cone.slot[count] = count, 64 * word + lowest_bit(bits)
        bits, count = without_lowest(bits), count + 1
    return count


@kernel
def _list_doubts(leg: WorldLeg, block: WorldBlock, only_friends: bool) -> int:
    """Returns the number of nodes, with the one that stands for none."""
    count = 1
    for word in range(block.upper.strips.words):
        bits = 0
        for number in range(len(leg.limits)):
            bits |= doubts_in(block, leg.output + number, word)
        bits = block.cone.listed[word] = block.cone.edge[word] = bits & (
            friends_in(block, word) if only_friends else -1
        )
        if bits:
            count = _add_nodes(block, word, bits, count)
    return count


@inline
def _forget_nodes(cone: Cone, count: int) -> None:
    for node in range(1, count):
        cone.node_of[cone.hex[node]] = 0


@kernel
def _widen(leg: WorldLeg, block: WorldBlock, count: int) -> int:
    """Add the hexes that could feed the doubts, ring by ring. `sizes[n]` counts the nodes within n steps of one."""
    cone, strips, edge = block.cone, block.upper.strips, block.cone.edge
    ever = plane(block.upper, leg.output + len(leg.limits) - 1)
    certain = plane(block.lower, leg.starts[0] if leg.heads[0] == 0 else NOTHING)  # nothing that feeds these matters
    cone.sizes[0] = count
    for distance in range(1, leg.radius + 1):
        fetch_halos(strips, edge, 0, strips.words)
        before, here = splat(0), load(edge, 0)
        for word in range(0, strips.words, LANES):
            after = load(edge, word + LANES)
            if any_bit(before | here | after):
                listed, possible = load(cone.listed, word), load(ever, word) & load(strips.owned, word)
                new = step(cone.around, word, before, here, after) & possible & ~listed
                store(cone.listed, word, listed | new)
                store(edge, word, new)
                for at in range(word, word + LANES * any_bit(new)):
                    if edge[at]:
                        count = _add_nodes(block, at, edge[at], count)
                store(edge, word, new & ~load(certain, word))
            before, here = here, after
        cone.sizes[distance] = count
    return count


@kernel
def _link_nodes(steps: WorldSteps, block: WorldBlock, priced: bool) -> int:
    """Give each node that takes steps its feeders, and perhaps their prices. Returns the words of gated steps."""
    cone, gated = block.cone, 0
    for node in range(1, cone.sizes[steps.limit // steps.cheapest - (not priced)]):
        hex, neighbours = cone.hex[node], part(cone.neighbours, node, 6)
        offsets, sides = offsets_at(block.upper.strips, hex), steps.sides[hex]
        for side in range(6):
            exists = -(sides >> side & 1)  # if not, read the hex's own node and drop it
            neighbours[side] = LANES * cone.node_of[hex + (offsets[side] & exists)] & exists
        for side in range(6 * priced):
            cone.prices[6 * node + side] = steps.prices[6 * hex + side] if len(steps.prices) else 1
        for at in range(0, len(steps.changing), 7):
            sides = steps.gated[at // 7 * block.upper.strips.hexes + hex]
            while sides:
                side, sides = lowest_bit(sides), without_lowest(sides)
                gate = place_of(block, steps.changing[at + 1 + side], cone.slot[node], hex)
                origin = cone.node_of[hex + offsets[side]] if gate != NO_WORLD else 0
                if gate == EVERY_WORLD:
                    neighbours[side], cone.prices[6 * node + side] = LANES * origin, steps.changing[at]
                elif origin:
                    gated_step = rest(cone.gated, gated)
                    gated_step[0], gated_step[1], gated_step[2], gated_step[3] = origin, node, steps.changing[at], gate
                    gated += GATED
    return gated


@inline
def _gather(vectors: I64, rows: I32) -> Vector:
    near = load(vectors, rows[0]) | load(vectors, rows[1]) | load(vectors, rows[2])
    return near | load(vectors, rows[3]) | load(vectors, rows[4]) | load(vectors, rows[5])


@inline
def _copy_in(block: WorldBlock, number: int, vectors: I64, count: int) -> None:
    cone = block.cone
    for node in range(1, count):
        store(vectors, LANES * node, worlds_at(block, number, cone.slot[node], cone.hex[node]))


@inline
def _copy_out(block: WorldBlock, number: int, vectors: I64, doubts: int, keep: int) -> None:
    output = field(block, number)
    for node in range(1, doubts):
        row = row_of_hex(block.cone.hex[node])
        store(output, row, load(output, row) & keep | load(vectors, LANES * node))


@kernel
def _search_by_steps(leg: WorldLeg, steps: WorldSteps, block: WorldBlock, count: int, keep: int) -> None:
    """The usual case. With n levels to go, only nodes within n steps of a doubt still matter."""
    cone = block.cone
    enter = part(cone.vectors, ENTER, LANES * count)
    before, after = part(cone.vectors, 1, LANES * count), part(cone.vectors, 2, LANES * count)
    store(before, 0, splat(0))
    store(after, 0, splat(0))
    _copy_in(block, leg.starts[0], before, cone.sizes[steps.limit])
    for left in range(steps.limit - 1, -1, -1):
        for node in range(1, cone.sizes[left]):
            entered = _gather(before, part(cone.neighbours, node, 6)) & load(enter, LANES * node)
            store(after, LANES * node, load(before, LANES * node) | entered)
        before, after = after, before
    _copy_out(block, leg.output, before, cone.sizes[0], keep)


@kernel
def _search_by_cost(leg: WorldLeg, steps: WorldSteps, block: WorldBlock, count: int, gated: int, keep: int) -> None:
    """The ring holds, for each recent cost, the worlds in which a node may be left at that cost."""
    cone, size, started, done = block.cone, LANES * count, 0, 0
    vectors, rows = cone.vectors, cone.rows
    enter, leave, reached = part(vectors, ENTER, size), part(vectors, LEAVE, size), part(vectors, REACHED, size)
    clear_words(vectors, REACHED * size, (RING + steps.ring) * size)
    _copy_in(block, leg.leave, leave, count)
    leave_any = -int(leg.leave == NOTHING)
    for cost in range(steps.limit + 1):
        for price in range(len(rows)):
            rows[price] = (RING + ((cost - price) & (steps.ring - 1))) * size
        last = cone.sizes[(steps.limit - cost) // steps.cheapest]
        if started < len(leg.starts) and leg.heads[started] == cost:
            for node in range(1, last):
                start = worlds_at(block, leg.starts[started], cone.slot[node], cone.hex[node])
                store(reached, LANES * node, load(reached, LANES * node) | start)
            started += 1
        for at in range(0, gated, GATED):
            each = rest(cone.gated, at)
            entered = load(vectors, rows[each[2]] + LANES * each[0]) & load(block.fields, each[3])
            store(reached, LANES * each[1], load(reached, LANES * each[1]) | entered & load(enter, LANES * each[1]))
        for node in range(1, last):
            entered = splat(0)
            for at in range(6 * node, 6 * node + 6):
                entered |= load(vectors, rows[cone.prices[at]] + cone.neighbours[at])
            now = load(reached, LANES * node) | entered & load(enter, LANES * node)
            store(reached, LANES * node, now)
            store(vectors, rows[0] + LANES * node, now & (load(leave, LANES * node) | leave_any))
        if cost == min(leg.limits[done], steps.limit):
            _copy_out(block, leg.output + done, reached, cone.sizes[0], keep)
            done += 1


@linked
def resolve(leg: WorldLeg, block: WorldBlock) -> None:
    cone = block.cone
    count = _list_doubts(leg, block, leg.only_counted & ~block.everywhere != 0)
    if count == 1:
        return
    count = _widen(leg, block, count)
    _copy_in(block, leg.enter, part(cone.vectors, ENTER, LANES * count), count)
    for index in range(len(leg.searches)):
        steps, keep = leg.searches[index], -int(index > 0)
        gated = _link_nodes(steps, block, leg.priced != 0)
        if leg.priced:
            _search_by_cost(leg, steps, block, count, gated, keep)
        else:
            _search_by_steps(leg, steps, block, count, keep)
    _forget_nodes(cone, count)


@inline
def _gate_into(steps: WorldSteps, block: WorldBlock, slot: int, hex: int, side: int) -> int:
    if len(steps.changing):
        return place_of(block, steps.changing[1 + side], slot, hex)
    return EVERY_WORLD


@linked
def resolve_flood(leg: WorldLeg, block: WorldBlock) -> None:
    """With no limit, only the doubts need a search. Here a node's `neighbours` are those that it feeds."""
    cone, strips, steps = block.cone, block.upper.strips, leg.searches[0]
    count, always = _list_doubts(leg, block, False), plane(block.lower, leg.output)
    enter, reached = part(cone.vectors, ENTER, LANES * count), part(cone.vectors, REACHED, LANES * count)
    order, state, found = cone.gated, cone.prices, 0
    for at in range(6 * count):
        cone.neighbours[at] = 0
    for node in range(1, count):
        hex = cone.hex[node]
        slot, offsets, fed = cone.slot[node], offsets_at(strips, hex), splat(0)
        sides = steps.gated[hex] if len(steps.changing) else steps.sides[hex]
        while sides:
            side = lowest_bit(sides)
            sides &= sides - 1
            gate, origin = _gate_into(steps, block, slot, hex, side), hex + offsets[side]
            if gate == NO_WORLD:
                continue
            if cone.node_of[origin]:
                cone.neighbours[6 * cone.node_of[origin] + side] = node
                cone.gates[6 * cone.node_of[origin] + side] = gate
            elif bit_at(always, slot_of(strips, origin)):
                fed |= load(block.fields, gate)
        store(enter, LANES * node, worlds_at(block, leg.enter, slot, hex))
        fed = fed & load(enter, LANES * node) | worlds_at(block, leg.starts[0], slot, hex)
        store(reached, LANES * node, fed)
        order[found], state[node] = node, WAITING * any_bit(fed)
        found += any_bit(fed)
    # Sweep to and fro in the order first reached, so that detours merge before they flow on.
    index, direction, waiting = 0, 1, found
    while waiting:
        node = order[index]
        if state[node] == WAITING:
            state[node], waiting = LISTED, waiting - 1
            for at in range(6 * node, 6 * node + 6):
                onward = cone.neighbours[at]
                if onward:
                    known = load(reached, LANES * onward)
                    gained = (
                        load(reached, LANES * node) & load(block.fields, cone.gates[at]) & load(enter, LANES * onward)
                    )
                    if any_bit(gained & ~known):
                        store(reached, LANES * onward, known | gained)
                        order[found] = onward
                        found, waiting = found + (state[onward] == 0), waiting + (state[onward] != WAITING)
                        state[onward] = WAITING
        direction = direction if 0 <= index + direction < found else -direction
        index = min(max(index + direction, 0), found - 1)
    _copy_out(block, leg.output, reached, count, 0)
    _forget_nodes(cone, count)
