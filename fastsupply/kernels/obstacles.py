"""A search back from a unit that is cut off, in which whatever a player could change is passed at a price.

The program's areas are the *nodes*. A *deed* changes one of them in one hex, as by removing an enemy or setting a
marker. Deeds form lists that share their tails, and a list is known by its newest deed: 0 is the empty list, and -1
means that no deeds would do. A *label* is one way to a place on one leg. Labels leave the heap in order of effort, and a
place keeps a dearer label only if that one has spent less of the leg's limit.
"""

from fastsupply.kernels.compiler import call, entry, inline, kernel, linked
from fastsupply.kernels.heap import drop_least, push
from fastsupply.kernels.links import LinkGraph
from fastsupply.kernels.lists import ARC, INTO, LIST, NO_LIMIT, OTHER, OUT_OF, ArcGraph, HubGraph, arcs_at
from fastsupply.kernels.planes import Strips, bit_at, offsets_at, slot_of
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import lowest_bit, without_lowest

ALL, ANY, NOT, NEAR, NEAR_OR_IN, ATOM, PASSAGE = range(7)  # what a node does
# A node's row. DETAIL is the mask of a NEAR, the number of a PASSAGE, or the kin of an ATOM.
OPERATION, FIRST_PART, LAST_PART, DETAIL, ROLE, NODE_WORDS = range(6)
# A LOCAL node owes nothing to a leg or a source. A RELAYING one is a special start, such as a port, that a leg feeds.
LOCAL, LEADING, RELAYING = range(3)
# Deeds of one kin in one hex are paid for once. A negative kin is paid for once on the whole map.
REMOVAL, ARRIVAL = range(2)
# A deed's row. It makes NODE have VALUE in HEX, so that GUARD may hold in SITE. EFFORT is that of its whole list.
# PART is the CAME_FROM of the label that needed it, or -2 if the test itself did.
NODE, HEX, VALUE, GUARD, SITE, PART, EFFORT, EARLIER, DEED_WORDS = range(9)
# A label's row. CAME_FROM is the label at which the search left the passage before this one, or -1.
STAGE, PLACE, SPENT, DEEDS, TOTAL, CAME_FROM, LABEL_WORDS = range(7)
GOAL, WALK = -1, -2  # stages that are not passages
STEP_WORDS = 8
MOST_LABELS, MOST_EFFORT = 1 << 21, 1 << 19  # so that a heap key can hold both
NODES = 1 << 31  # more than any program has
_RECENT_DEEDS = 24  # how far back a list is searched for a deed that has been paid for


class Bytes(Struct):
    at: U8


class Passage(Struct):
    """A leg, or anything else that the search goes back through. Its places are the hexes, the links and the hubs."""

    area: int
    bound: int
    enter: int
    leave: int
    starts: I64  # [n, 2]: what has been spent there, and a node
    steps: I64  # [n, STEP_WORDS]: a price, a mask, and for each side the node that it needs
    anywhere: int  # it may start in any hex, as `any` does
    links: LinkGraph
    opened: int  # which of `open_links` are its own
    transport: int  # the node whose deed opens a link
    cut: int
    banks_that_cut: int
    hubs: HubGraph
    arcs: ArcGraph  # with the places of their prices as lists, and nodes as planes
    arc_prices: I64
    open_ports: int


class Maze(Struct):
    """A program in one position."""

    strips: Strips
    nodes: I32
    parts: I32
    masks: list[Bytes]
    passages: list[Passage]
    stand: int  # the node of the hexes where a unit may be put
    planes: I64  # one for each node
    open_links: list[Bytes]
    stacks: U8  # by hex, how many enemies it holds; each after the first adds 1 to the effort of a removal
    lift: int  # the addresses of the two kernels that call themselves
    follow: int


class Hunt(Struct):
    """One search, and its memory. It gives up when `work` falls below zero, and running out of room causes that."""

    maze: Maze
    efforts: I64  # [node, value], or -1 where that deed is not allowed
    most_effort: int
    test: int
    walker: int  # the passage along which the unit may first walk, or -1
    toll: int  # the effort of each step of that walk
    only_walks: int  # the walk must end where the test holds already
    seeks_relays: int  # the goals are instead the RELAYING nodes that would start the first passage, if they were fed
    goals: I64
    deeds: I64
    labels: I64
    table: I32  # a hash table of each place's best label, plus one
    heap: I64
    work: Variable
    deed_count: Variable
    label_count: Variable
    heap_size: Variable
    label: Variable  # the one that is being expanded
    tolls: Variable  # what it has paid for walking
    guard: Variable
    site: Variable


@inline
def _holds(maze: Maze, node: int, hex: int) -> int:
    return bit_at(part(maze.planes, node, maze.strips.size), slot_of(maze.strips, hex))


@inline
def _effort(hunt: Hunt, deeds: int) -> int:
    return hunt.deeds[DEED_WORDS * deeds + EFFORT]


@kernel
def _add_deed(hunt: Hunt, node: int, hex: int, value: int, effort: int, deeds: int) -> int:
    if deeds < 0 or effort < 0:
        return -1
    if DEED_WORDS * (hunt.deed_count + 1) > len(hunt.deeds):
        hunt.work = -1
        return -1
    nodes, earlier = hunt.maze.nodes, deeds
    kin = nodes[NODE_WORDS * node + DETAIL]
    for _ in range(_RECENT_DEEDS):
        if not (earlier and effort):
            break
        other = part(hunt.deeds, earlier, DEED_WORDS)
        if (kin < 0 or other[HEX] == hex) and nodes[NODE_WORDS * other[NODE] + DETAIL] == kin:
            if kin > ARRIVAL and other[NODE] == node:  # a unit's deed is listed again, to say where else it matters
                return deeds
            effort = 0
        earlier = other[EARLIER]
    deed = part(hunt.deeds, hunt.deed_count, DEED_WORDS)
    deed[NODE], deed[HEX], deed[VALUE] = node, hex, value
    deed[GUARD], deed[SITE] = hunt.guard, hunt.site
    deed[PART] = -2 if hunt.label < 0 else hunt.labels[LABEL_WORDS * hunt.label + CAME_FROM]
    deed[EFFORT], deed[EARLIER] = _effort(hunt, deeds) + effort, deeds
    hunt.deed_count += 1
    return hunt.deed_count - 1


@inline
def _easier(hunt: Hunt, one: int, other: int) -> int:
    return one if other < 0 or (one >= 0 and _effort(hunt, one) <= _effort(hunt, other)) else other


@linked
def lift(hunt: Hunt, node: int, hex: int, value: int, deeds: int) -> int:
    """Add the easiest deeds that give a node this value in a hex. Legs are taken as they are."""
    maze = hunt.maze
    if deeds < 0 or _holds(maze, node, hex) == value:
        return deeds
    hunt.work -= 1
    row = part(maze.nodes, node, NODE_WORDS)
    operation, first = row[OPERATION], row[FIRST_PART]
    if operation == PASSAGE or hunt.work < 0:
        return -1
    if operation == ATOM:
        effort = hunt.efforts[2 * node + value]
        if effort < 0 or (row[DETAIL] == ARRIVAL and not _holds(maze, maze.stand, hex)):
            return -1
        return _add_deed(
            hunt, node, hex, value, effort + (maze.stacks[hex] - 1 if row[DETAIL] == REMOVAL else 0), deeds
        )
    if operation == NOT:
        return call(maze.lift, (hunt, maze.parts[first], hex, 1 - value, deeds))
    is_near, needs_all = operation >= NEAR, (operation == ALL) == (value == 1)
    best = deeds if needs_all else -1
    for index in range(6 + operation - NEAR if is_near else row[LAST_PART] - first):
        at = hex
        if is_near and index < 6:
            if not maze.masks[row[DETAIL]].at[hex] >> index & 1:
                continue
            at += offsets_at(maze.strips, hex)[index]
        inner = maze.parts[first if is_near else first + index]
        found = call(maze.lift, (hunt, inner, at, value, best if needs_all else deeds))
        best = found if needs_all else _easier(hunt, best, found)
        if needs_all and best < 0:
            break
    return best


@inline
def _require(hunt: Hunt, guard: int, site: int, value: int, deeds: int) -> int:
    if _holds(hunt.maze, guard, site) == value:
        return deeds
    hunt.guard, hunt.site = guard, site
    return call(hunt.maze.lift, (hunt, guard, site, value, deeds))


@inline
def _entry(hunt: Hunt, stage: int, place: int) -> int:
    """Where the hash table has a place's best label, or has room for it."""
    last = len(hunt.table) - 1
    at = (place + stage * 0x9E3779B1 + (place >> 31) * 0x85EBCA6B) & last
    while hunt.table[at]:
        best = part(hunt.labels, hunt.table[at] - 1, LABEL_WORDS)
        if best[STAGE] == stage and best[PLACE] == place:
            break
        at = (at + 0x9E3779B1) & last
    return at


@inline
def _is_beaten(hunt: Hunt, stage: int, place: int, total: int, spent: int) -> bool:
    best = LABEL_WORDS * (hunt.table[_entry(hunt, stage, place)] - 1)
    return best >= 0 and hunt.labels[best + TOTAL] <= total and hunt.labels[best + SPENT] <= spent


@kernel
def _offer(hunt: Hunt, stage: int, place: int, spent: int, deeds: int, came_from: int) -> None:
    """A new label becomes its place's best at once, unless it is dearer than that one. Then it waits for its turn."""
    number, total = hunt.label_count, _effort(hunt, max(deeds, 0)) + hunt.tolls
    if LABEL_WORDS * (number + 1) > len(hunt.labels):
        hunt.work = -1
    elif deeds >= 0 and total <= hunt.most_effort and not _is_beaten(hunt, stage, place, total, spent):
        label, at = part(hunt.labels, number, LABEL_WORDS), _entry(hunt, stage, place)
        label[STAGE], label[PLACE], label[SPENT] = stage, place, spent
        label[DEEDS], label[TOTAL], label[CAME_FROM] = deeds, total, came_from
        if not hunt.table[at] or total <= hunt.labels[LABEL_WORDS * (hunt.table[at] - 1) + TOTAL]:
            hunt.table[at] = number + 1
        key = (total * MOST_LABELS + min(spent, MOST_LABELS - 1)) * MOST_LABELS + number
        hunt.heap_size = push(hunt.heap, hunt.heap_size, key, number)
        hunt.label_count += 1


@inline
def _offer_goal(hunt: Hunt, node: int, deeds: int) -> None:
    """A goal's place is a number of its own, so that no other replaces it, and the node that it ends in."""
    _offer(hunt, GOAL, hunt.label_count * NODES + node, 0, deeds, hunt.label)


@linked
def follow(hunt: Hunt, node: int, hex: int, deeds: int) -> int:
    """Offer each way in which a node could come to hold in a hex, as far back as the next passage."""
    maze = hunt.maze
    row = part(maze.nodes, node, NODE_WORDS)
    if deeds < 0 or hunt.work < 0:
        return 0
    hunt.work -= 1
    if row[ROLE] == LOCAL or _holds(maze, node, hex):
        _offer_goal(hunt, node, _require(hunt, node, hex, 1, deeds))
    elif row[OPERATION] == ANY:
        for at in range(row[FIRST_PART], row[LAST_PART]):
            call(maze.follow, (hunt, maze.parts[at], hex, deeds))
    elif row[OPERATION] == ALL:
        onward = -1  # of several legs that fail, only the first is followed; the caller searches again for the others
        for at in range(row[FIRST_PART], row[LAST_PART]):
            inner = maze.parts[at]
            if maze.nodes[NODE_WORDS * inner + ROLE] == LOCAL:
                deeds = _require(hunt, inner, hex, 1, deeds)
            elif onward < 0 and not _holds(maze, inner, hex):
                onward = inner
        if onward < 0 or (hunt.seeks_relays and row[ROLE] == RELAYING):
            _offer_goal(hunt, node, deeds)
        else:
            call(maze.follow, (hunt, onward, hex, deeds))
    elif hunt.label < 0 or not hunt.seeks_relays:
        place = maze.strips.hexes if maze.passages[row[DETAIL]].anywhere else hex
        _offer(hunt, row[DETAIL], place, 0, deeds, hunt.label)
    return 0


@inline
def _is_open(maze: Maze, leg: Passage, link: int) -> int:
    return maze.open_links[leg.opened].at[link >> 3] >> (link & 7) & 1


@kernel
def _offer_link(hunt: Hunt, leg: Passage, label: I64, link: int, deeds: int) -> None:
    one, other = leg.links.banks[2 * link], leg.links.banks[2 * link + 1]
    freed = _require(hunt, leg.cut, one, 0, deeds)
    if leg.banks_that_cut == 1:
        freed = _require(hunt, leg.cut, other, 0, freed)
    elif freed != deeds:
        freed = _easier(hunt, freed, _require(hunt, leg.cut, other, 0, deeds))
    _offer(hunt, label[STAGE], hunt.maze.strips.hexes + link, label[SPENT], freed, label[CAME_FROM])


@kernel
def _leave_jump(hunt: Hunt, leg: Passage, label: I64) -> None:
    """Go back from a link, a hub or `anywhere` to the places that feed it."""
    maze, deeds = hunt.maze, label[DEEDS]
    link = label[PLACE] - maze.strips.hexes
    hub = link - len(leg.links.kinds)
    if leg.anywhere:
        for hex in range(maze.strips.hexes):
            if _holds(maze, leg.enter, hex):
                _offer(hunt, label[STAGE], hex, 0, deeds, label[CAME_FROM])
        return
    if hub < 0:
        for at in range(4 * link, 4 * link + 4):
            _offer_link(hunt, leg, label, leg.links.joined[at], deeds)
        effort = 0 if _is_open(maze, leg, link) else hunt.efforts[2 * leg.transport + 1]
        deeds = _add_deed(hunt, leg.transport, link, 1, effort, deeds)
        hexes, first, last = leg.links.banks, 2 * link, 2 * link + 2
    else:
        hexes, first, last = leg.hubs.hexes, leg.hubs.firsts[hub], leg.hubs.firsts[hub + 1]
    for at in range(first, last):
        boarded = deeds if hub < 0 else _require(hunt, leg.open_ports, hexes[at], 1, deeds)
        boarded = _require(hunt, leg.leave, hexes[at], 1, boarded)
        _offer(hunt, label[STAGE], hexes[at], label[SPENT], boarded, label[CAME_FROM])


@kernel
def _step_back(hunt: Hunt, leg: Passage, label: I64) -> None:
    """Offer each place from which a leg could enter the label's hex."""
    maze, stage, hex = hunt.maze, label[STAGE], label[PLACE]
    bound, offsets = NO_LIMIT if stage == WALK else leg.bound, offsets_at(maze.strips, hex)
    entered = _require(hunt, leg.enter, hex, 1, label[DEEDS])
    if entered < 0:
        return
    for index in range(len(leg.steps) // STEP_WORDS):
        steps = part(leg.steps, index, STEP_WORDS)
        spent = 0 if bound == NO_LIMIT else label[SPENT] + steps[0]
        sides = maze.masks[steps[1]].at[hex] if spent <= bound else 0
        while sides:
            side, sides = lowest_bit(sides), without_lowest(sides)
            origin = hex + offsets[side]
            if not _is_beaten(hunt, stage, origin, _effort(hunt, entered) + hunt.tolls, spent):
                deeds = _require(hunt, leg.leave, origin, 1, _require(hunt, steps[2 + side], hex, 1, entered))
                _offer(hunt, stage, origin, spent, deeds, label[CAME_FROM])
    if stage == WALK:
        return
    for row in arcs_at(leg.arcs, hex, 0):
        arc = part(leg.arcs.rows, row, ARC)
        origin, spent = arc[OTHER], 0 if bound == NO_LIMIT else label[SPENT] + leg.arc_prices[arc[LIST]]
        if spent <= bound:
            deeds = _require(hunt, arc[OUT_OF], origin, 1, _require(hunt, arc[INTO], hex, 1, entered))
            _offer(hunt, stage, origin, spent, _require(hunt, leg.leave, origin, 1, deeds), label[CAME_FROM])
    for side in range(6 if len(leg.links.at) else 0):
        if leg.links.at[6 * hex + side]:
            _offer_link(hunt, leg, label, leg.links.at[6 * hex + side] - 1, entered)
    port = leg.hubs.at[hex] if len(leg.hubs.at) else -1
    while port >= 0:
        place = maze.strips.hexes + len(leg.links.kinds) + leg.hubs.hubs[port]
        _offer(hunt, stage, place, label[SPENT], _require(hunt, leg.open_ports, hex, 1, entered), label[CAME_FROM])
        port = leg.hubs.others[port]


@entry
def find_ways(hunt: Hunt, hex: int) -> int:
    """Fill `goals` with the labels of the easiest ways to make the test hold in a hex, and return how many there are."""
    maze, found = hunt.maze, 0
    hunt.label, hunt.deed_count = -1, 1
    if hunt.walker < 0:
        call(maze.follow, (hunt, hunt.test, hex, found))
    else:
        _offer(hunt, WALK, hex, found, found, hunt.label)
    while hunt.heap_size and hunt.work >= 0 and found < len(hunt.goals):
        hunt.label = hunt.heap[1]
        hunt.heap_size = drop_least(hunt.heap, hunt.heap_size)
        label = part(hunt.labels, hunt.label, LABEL_WORDS)
        stage, place, deeds = label[STAGE], label[PLACE], label[DEEDS]
        hunt.tolls = label[TOTAL] - _effort(hunt, deeds)
        at = _entry(hunt, stage, place)
        if hunt.table[at] != hunt.label + 1 and _is_beaten(hunt, stage, place, label[TOTAL], label[SPENT]):
            continue
        hunt.table[at] = hunt.label + 1
        if stage == GOAL:
            hunt.goals[found] = hunt.label
            found += 1
            continue
        leg = maze.passages[hunt.walker if stage == WALK else stage]
        if place >= maze.strips.hexes:
            _leave_jump(hunt, leg, label)
            continue
        if stage == WALK:
            has_room = _holds(maze, maze.stand, place) and not maze.stacks[place]
            if has_room and (_holds(maze, hunt.test, place) or not hunt.only_walks):
                call(maze.follow, (hunt, hunt.test, place, deeds))
            hunt.tolls += hunt.toll
        elif leg.bound == NO_LIMIT and _holds(maze, leg.area, place):
            call(maze.follow, (hunt, leg.area, place, deeds))
            continue
        else:
            for at in range(0, len(leg.starts), 2):
                if leg.starts[at] + label[SPENT] <= leg.bound:
                    call(maze.follow, (hunt, leg.starts[at + 1], place, deeds))
        _step_back(hunt, leg, label)
    return found
