"""Spreads, world by world.

The hexes in doubt, and the *cone* of those that can feed them, are copied into a compact graph and searched there.
Its nodes count from 1, so that 0 can stand for no neighbour.
"""

from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import bit_at, clear_words, first_hex, offsets_at, slot_of
from fastsupply.kernels.run import NOTHING, plane
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, any_bit, load, lowest_bit, splat, store, without_lowest
from fastsupply.kernels.worlds.block import (
    EVERY_WORLD,
    NO_WORLD,
    Block,
    Cone,
    doubts_in,
    field,
    friends_in,
    place_of,
    row_of_hex,
    worlds_at,
)

ENTER, LEAVE, REACHED, RING = range(4)  # the rows of a cone's vectors
GATED = 4  # words for a step that exists in some worlds: its origin, target, price and place among the fields


class WorldSteps(Struct):
    sides: U8  # by hex, those by which steps that never change enter it
    prices: U8  # [hex, side]; empty if all cost 1
    changing: I32  # [n, 7]: a price, and the planes of the hexes that its steps enter by each side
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
    output: int
    only_counted: int


@inline
def _add_node(cone: Cone, hex: int, count: int) -> tuple[int, int]:
    """The hex's node, and the new number of nodes."""
    node = cone.node_of[hex]
    is_new = int(node == 0)
    node |= count * is_new
    cone.node_of[hex], cone.hex[count] = node, hex
    return node, count + is_new


@kernel
def _list_doubts(leg: WorldLeg, block: Block, only_friends: bool) -> int:
    strips, count = block.upper.strips, 1
    for word in range(strips.words):
        bits = 0
        for number in range(len(leg.limits)):
            bits |= doubts_in(block, leg.output + number, word)
        bits &= friends_in(block, word) if only_friends else -1
        if bits:
            first, stride = first_hex(strips, word)
            while bits:
                count = _add_node(block.cone, first + stride * lowest_bit(bits), count)[1]
                bits = without_lowest(bits)
    return count


@inline
def _forget_nodes(cone: Cone, first: int, last: int) -> None:
    for node in range(first, last):
        cone.node_of[cone.hex[node]] = 0


@inline
def _three_nodes(cone: Cone, hex: int, offsets: I64, side: int) -> tuple[int, int, int]:
    return (
        cone.node_of[hex + offsets[side]],
        cone.node_of[hex + offsets[side + 1]],
        cone.node_of[hex + offsets[side + 2]],
    )


@kernel
def _widen(leg: WorldLeg, steps: WorldSteps, block: Block, count: int) -> tuple[int, int]:
    """Add the nodes that can feed the doubts. `sizes[n]` counts those within n steps of one.

    Returns the numbers of nodes and of words of gated steps.
    """
    cone, strips, most, gated, first = block.cone, block.upper.strips, steps.limit // steps.cheapest, 0, 1
    ever = plane(block.upper, leg.output + len(leg.limits) - 1)
    certain = plane(block.lower, leg.starts[0] if leg.heads[0] == 0 else NOTHING)
    for distance in range(most + 1):
        last = cone.sizes[distance] = count
        for node in range(first, last):
            hex = cone.hex[node]
            slot = cone.slot[node] = slot_of(strips, hex)
            neighbours, offsets = part(cone.neighbours, node, 6), offsets_at(strips, hex)
            for side in range(6):
                neighbours[side] = 0
            if distance == most or not bit_at(ever, slot) & ~bit_at(certain, slot):
                continue
            sides = steps.sides[hex]
            if sides == 63:
                # Most are known already. Load them all before any store, as in `units._four_slots`.
                known = _three_nodes(cone, hex, offsets, 0) + _three_nodes(cone, hex, offsets, 3)
                for side, origin in enumerate(known):
                    neighbours[side] = LANES * origin
                    sides ^= int(origin != 0) << side
            while sides:
                side = lowest_bit(sides)
                sides &= sides - 1
                origin, count = _add_node(cone, hex + offsets[side], count)
                neighbours[side] = LANES * origin
            for side in range(6 if len(steps.prices) or len(steps.changing) or leg.leave else 0):
                cone.prices[6 * node + side] = steps.prices[6 * hex + side] if len(steps.prices) else 1
            for at in range(0, len(steps.changing), 7):
                for side in range(6):
                    gate = place_of(block, steps.changing[at + 1 + side], slot, hex)
                    if gate != NO_WORLD:
                        origin, count = _add_node(cone, hex + offsets[side], count)
                        if gate == EVERY_WORLD:
                            neighbours[side], cone.prices[6 * node + side] = LANES * origin, steps.changing[at]
                        else:
                            step = rest(cone.gated, gated)
                            step[0], step[1], step[2], step[3] = origin, node, steps.changing[at], gate
                            gated += GATED
        first = last
    return count, gated


@inline
def _gather(vectors: I64, rows: I32) -> Vector:
    near = load(vectors, rows[0]) | load(vectors, rows[1]) | load(vectors, rows[2])
    return near | load(vectors, rows[3]) | load(vectors, rows[4]) | load(vectors, rows[5])


@inline
def _copy_in(block: Block, number: int, vectors: I64, count: int) -> None:
    cone = block.cone
    for node in range(1, count):
        store(vectors, LANES * node, worlds_at(block, number, cone.slot[node], cone.hex[node]))


@inline
def _copy_out(block: Block, number: int, vectors: I64, doubts: int, keep: int) -> None:
    output = field(block, number)
    for node in range(1, doubts):
        row = row_of_hex(block.cone.hex[node])
        store(output, row, load(output, row) & keep | load(vectors, LANES * node))


@kernel
def _search_by_steps(leg: WorldLeg, steps: WorldSteps, block: Block, count: int, keep: int) -> None:
    """The usual case. With n levels to go, only nodes within n steps of a doubt still matter."""
    cone = block.cone
    enter = part(cone.vectors, ENTER, LANES * count)
    before, after = part(cone.vectors, 1, LANES * count), part(cone.vectors, 2, LANES * count)
    store(before, 0, splat(0))
    store(after, 0, splat(0))
    _copy_in(block, leg.starts[0], before, count)
    for left in range(steps.limit - 1, -1, -1):
        for node in range(1, cone.sizes[left]):
            entered = _gather(before, part(cone.neighbours, node, 6)) & load(enter, LANES * node)
            store(after, LANES * node, load(before, LANES * node) | entered)
        before, after = after, before
    _copy_out(block, leg.output, before, cone.sizes[0], keep)


@kernel
def _search_by_cost(leg: WorldLeg, steps: WorldSteps, block: Block, count: int, gated: int, keep: int) -> None:
    """The ring holds, for each recent cost, the worlds in which a node may be left at that cost."""
    cone, size, started, done = block.cone, LANES * count, 0, 0
    vectors, rows = cone.vectors, cone.rows
    enter, leave, reached = part(vectors, ENTER, size), part(vectors, LEAVE, size), part(vectors, REACHED, size)
    clear_words(vectors, REACHED * size, (RING + steps.ring) * size)
    _copy_in(block, leg.leave, leave, count)
    leave_any, plain = -int(leg.leave == NOTHING), not (len(steps.prices) or len(steps.changing) or leg.leave)
    for node in range(6 * count if plain else 0):
        cone.prices[node] = 1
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
            step = rest(cone.gated, at)
            entered = load(vectors, rows[step[2]] + LANES * step[0]) & load(block.fields, step[3])
            store(reached, LANES * step[1], load(reached, LANES * step[1]) | entered & load(enter, LANES * step[1]))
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
def resolve(leg: WorldLeg, block: Block) -> None:
    cone = block.cone
    doubts = _list_doubts(leg, block, leg.only_counted & ~block.everywhere != 0)
    for index in range(len(leg.searches) if doubts > 1 else 0):
        steps, keep = leg.searches[index], -int(index > 0)
        count, gated = _widen(leg, steps, block, doubts)
        _copy_in(block, leg.enter, part(cone.vectors, ENTER, LANES * count), count)
        if (
            len(steps.prices)
            or gated
            or leg.leave
            or leg.heads[len(leg.heads) - 1]
            or len(leg.limits) > 1
            or steps.ring > 2
        ):
            _search_by_cost(leg, steps, block, count, gated, keep)
        else:
            _search_by_steps(leg, steps, block, count, keep)
        _forget_nodes(cone, doubts, count)
    _forget_nodes(cone, 1, doubts)


@inline
def _gate_into(steps: WorldSteps, block: Block, slot: int, hex: int, side: int) -> int:
    if len(steps.changing):
        return place_of(block, steps.changing[1 + side], slot, hex)
    return EVERY_WORLD * (steps.sides[hex] >> side & 1)


@linked
def resolve_flood(leg: WorldLeg, block: Block) -> None:
    """With no limit, only the doubts need a search. Here a node's `neighbours` are those that it feeds."""
    cone, strips, steps = block.cone, block.upper.strips, leg.searches[0]
    count, always = _list_doubts(leg, block, False), plane(block.lower, leg.output)
    enter, reached = part(cone.vectors, ENTER, LANES * count), part(cone.vectors, REACHED, LANES * count)
    queue, waiting, head, tail = cone.gated, cone.prices, 0, 0
    for at in range(6 * count):
        cone.neighbours[at] = 0
    for node in range(1, count):
        hex = cone.hex[node]
        slot, offsets, fed = slot_of(strips, hex), offsets_at(strips, hex), splat(0)
        sides = 63 if len(steps.changing) else steps.sides[hex]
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
        queue[tail], waiting[node] = node, any_bit(fed)
        tail += waiting[node]
    while head != tail:
        node = queue[head]
        head, waiting[node] = head + 1 if head + 1 < count else 0, 0
        for at in range(6 * node, 6 * node + 6):
            onward = cone.neighbours[at]
            if onward:
                known = load(reached, LANES * onward)
                gained = load(reached, LANES * node) & load(block.fields, cone.gates[at]) & load(enter, LANES * onward)
                if any_bit(gained & ~known):
                    store(reached, LANES * onward, known | gained)
                    if not waiting[onward]:
                        queue[tail], waiting[onward] = onward, 1
                        tail = tail + 1 if tail + 1 < count else 0
    _copy_out(block, leg.output, reached, count, 0)
    _forget_nodes(cone, 1, count)
