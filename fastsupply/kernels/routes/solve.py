"""Solve positions on a graph of steps and links: close nodes, open the channels, and search once a pass."""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.routes.costs import (
    CLOSED,
    PARITY,
    STEP_BYTES,
    UNREACHED,
    Graph,
    Queues,
    spread_costs,
    start_at,
)
from fastsupply.kernels.solve import CONTROLS, COVERS, OCCUPIES
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct

ANYWHERE = -1  # the allowance of a unit that is supplied wherever it stands


class RoutePlan(Struct):
    graph: Graph
    hexes: int
    blank: I32  # by node: CLOSED if it is impassable or needs a carrier, and otherwise UNREACHED
    zoc: U8  # by hex, the sides by which a zone of control leaves it; empty if there are none
    passes: I64  # the modes that each pass may use; the last decides who is supplied
    sea_modes: int  # those that need a carrier at sea
    sources: I32
    # By channel: its two banks, its classes as bits, and the channels that share a corner with it.
    banks: I32
    classes: U8
    joined: I32  # four each, padded with its own number
    channel_at: I32  # [hex, side], or -1; empty if there are no channels
    held: U8  # by hex: the enemy holds it even with no unit there
    banks_that_cut: int
    # By unit.
    role: U8
    friendly: U8
    allowance: I64  # the most that its path may cost
    carries_on: U8  # the class of channel that it opens, or 0
    sails: U8  # on an impassable hex it is a carrier at sea
    berth: I32  # the channel that it prefers while it is on one of its banks, or -1


class RouteScratch(Struct):
    queues: Queues
    marks: U8  # by hex, a bit for each role there; zero between solves
    opened: U8  # by channel, the classes that have opened it; zero between solves
    flood: I32
    live: U8  # by source; a what-if zeroes some
    costs: I32  # for callers that keep no result


@inline
def _neighbour(graph: Graph, hex: int, side: int) -> int:
    return hex + graph.offsets[6 * graph.steps[STEP_BYTES * hex + PARITY] + side]


@inline
def _holds_enemy(marks: U8, hex: int) -> bool:
    return marks[hex] & (1 << OCCUPIES | 1 << CONTROLS) != 0


@kernel
def _berth_of(plan: RoutePlan, unit: int, hex: int) -> int:
    berth = plan.berth[unit]
    if berth >= 0 and hex in (plan.banks[2 * berth], plan.banks[2 * berth + 1]):
        return berth
    for side in range(6 if len(plan.channel_at) else 0):
        channel = plan.channel_at[6 * hex + side]
        if channel >= 0 and plan.classes[channel] & plan.carries_on[unit]:
            return channel
    return -1


@inline
def _opens(plan: RoutePlan, scratch: RouteScratch, channel: int, kind: int) -> bool:
    if not plan.classes[channel] & kind or scratch.opened[channel] & kind:
        return False
    held = 0
    for bank in range(2 * channel, 2 * channel + 2):
        held += int(plan.held[plan.banks[bank]] != 0 or _holds_enemy(scratch.marks, plan.banks[bank]))
    return held < plan.banks_that_cut


@kernel
def _open_stretch(plan: RoutePlan, scratch: RouteScratch, berth: int, kind: int, cost: I32) -> None:
    """Open the uncut channels of one class that connect with `berth`."""
    if berth < 0 or not _opens(plan, scratch, berth, kind):
        return
    scratch.flood[0], count = berth, 1
    scratch.opened[berth] |= kind
    while count:
        count -= 1
        channel = scratch.flood[count]
        cost[plan.hexes + channel] = UNREACHED
        for at in range(4 * channel, 4 * channel + 4):
            if _opens(plan, scratch, plan.joined[at], kind):
                scratch.opened[plan.joined[at]] |= kind
                scratch.flood[count] = plan.joined[at]
                count += 1


@kernel
def _close_nodes(plan: RoutePlan, scratch: RouteScratch, hexes: I64, cost: I32) -> bool:
    """Set every node to CLOSED or UNREACHED. Returns whether a carrier is at sea."""
    marks, at_sea, blank = scratch.marks, False, plan.blank
    for node in range(len(cost)):
        cost[node] = blank[node]
    for unit in range(len(hexes)):
        if hexes[unit] >= 0:
            marks[hexes[unit]] |= 1 << plan.role[unit]
    for unit in range(len(hexes)):
        hex = hexes[unit]
        if hex < 0:
            continue
        if plan.role[unit] in (OCCUPIES, CONTROLS):
            cost[hex] = CLOSED
        for side in range(6 if plan.role[unit] == CONTROLS and len(plan.zoc) else 0):
            if plan.zoc[hex] >> side & 1 and not marks[_neighbour(plan.graph, hex, side)] & 1 << COVERS:
                cost[_neighbour(plan.graph, hex, side)] = CLOSED
        if plan.carries_on[unit]:
            _open_stretch(plan, scratch, _berth_of(plan, unit, hex), plan.carries_on[unit], cost)
        at_sea |= plan.sails[unit] != 0 and blank[hex] == CLOSED
    for unit in range(len(hexes)):
        marks[max(hexes[unit], 0)] = 0
    for channel in range(len(scratch.opened)):
        scratch.opened[channel] = 0
    return at_sea


@kernel
def trace_routes(plan: RoutePlan, scratch: RouteScratch, hexes: I64, limit: int, costs: I32, supplied: U8) -> bool:
    """Fill `costs`, one row for each of the last passes, and `supplied`. Returns whether a carrier is at sea."""
    nodes = len(plan.blank)
    rows = len(costs) // nodes
    cost = part(costs, rows - 1, nodes)
    at_sea = _close_nodes(plan, scratch, hexes, cost)
    for row in range(rows):
        own = part(costs, row, nodes)
        for node in range(nodes if row < rows - 1 else 0):
            own[node] = cost[node]
        for index in range(len(plan.sources)):
            if scratch.live[index]:
                start_at(scratch.queues, own, plan.sources[index])
        modes = plan.passes[len(plan.passes) - rows + row]
        spread_costs(plan.graph, scratch.queues, modes if at_sea else modes & ~plan.sea_modes, limit, own)
    for unit in range(len(supplied)):
        hex, allowance = hexes[unit], plan.allowance[unit]
        supplied[unit] = plan.friendly[unit] and hex >= 0 and (allowance == ANYWHERE or 0 <= cost[hex] <= allowance)
    return at_sea


@entry
def solve(plan: RoutePlan, scratch: RouteScratch, hexes: I64, limit: int, costs: I32, supplied: U8) -> bool:
    return trace_routes(plan, scratch, hexes, limit, costs, supplied)


@entry
def solve_worlds(
    plan: RoutePlan,
    scratch: RouteScratch,
    worlds: int,
    positions: I64,
    limit: int,
    shut: I32,
    reach: int,
    reached: I64,
    supplied: U8,
) -> None:
    """Solve each position, and add 1 to `reached`, unless it is empty, wherever the cost is at most `reach`.

    `shut` is [n, 2] in order of world: a world, and a link that it lacks or, counting on after those, a source.
    """
    modes, links, units, end = scratch.queues.modes, len(scratch.queues.modes), len(supplied) // max(worlds, 1), 0
    for world in range(worlds):
        start = end
        while end < len(shut) and shut[end] == world:
            gate = shut[end + 1]
            if gate < links:
                shut[end], modes[gate] = modes[gate], 0  # keep the mode where the world's number was
            else:
                scratch.live[gate - links] = 0
            end += 2
        trace_routes(plan, scratch, part(positions, world, units), limit, scratch.costs, part(supplied, world, units))
        for hex in range(len(reached)):
            reached[hex] += (scratch.costs[hex] >= 0) & (scratch.costs[hex] <= reach)
        for at in range(end - 2, start - 2, -2):
            if shut[at + 1] < links:
                modes[shut[at + 1]] = shut[at]
            else:
                scratch.live[shut[at + 1] - links] = 1


@entry
def evaluate(
    plan: RoutePlan,
    scratch: RouteScratch,
    position: I64,
    limit: int,
    weights: I64,
    moves: I64,
    supplied: U8,
    counts: I64,
) -> None:
    """The weight in supply after each of `moves`, which is [n, 2] of units and hexes, by itself."""
    for index in range(len(counts)):
        unit = moves[2 * index]
        origin, position[unit] = position[unit], moves[2 * index + 1]
        trace_routes(plan, scratch, position, limit, scratch.costs, supplied)
        position[unit], counts[index] = origin, 0
        for each in range(len(supplied)):
            counts[index] += weights[each] * supplied[each]


@entry
def dearest(costs: I32) -> int:
    """The highest cost that is not UNREACHED."""
    highest = 0
    for hex in range(len(costs)):
        highest = max(highest, (costs[hex] + 1) & UNREACHED)
    return max(highest - 1, 0)


@entry
def look_up(costs: I32, table: I64, values: I64) -> None:
    """Any 8-byte values, by cost. The last of `table` serves for CLOSED and UNREACHED."""
    for hex in range(len(costs)):
        values[hex] = table[min(costs[hex] & 0xFFFFFFFF, len(table) - 1)]
