"""One whole solve: locate and mark the units, close hexes, repair the nets, spread the dense legs, read the units.

A *stage* is one run of a phase, since the phases of a net come once for each. It is cut into tasks that threads can share.
"""

from fastsupply.kernels.compiler import entry, inline, kernel
from fastsupply.kernels.dense import TILE, WINDOW, DenseLeg, spread_dense, step
from fastsupply.kernels.nets import Net, NetScratch, Worker, doubt_subtrees, feed_dead_ends, flag_damage, remove_lost
from fastsupply.kernels.pieces import forget_pieces, join_pieces, label_pieces, spare_joined
from fastsupply.kernels.planes import Strips, fetch_halos, share_halos
from fastsupply.kernels.rescue import rescue, spare_rescued
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.units import locate_units, mark_units, read_units
from fastsupply.kernels.vectors import LANES, any_bit, load, splat, store

# What a unit does to its hex. Each role but the last marks a plane of its own.
COVERS, OCCUPIES, CONTROLS, BYSTANDER = range(4)
# The phases. DAMAGE to REMOVE come once for each net.
LOCATE, MARK, CLOSE, DAMAGE, DOUBT, JOIN, RESCUE, REMOVE, HALOS, SPREAD, READ = range(11)
_TASKS_A_THREAD = 8
_NET_PHASES = HALOS - DAMAGE


class Plan(Struct):
    """All that a solve needs and that does not depend on where the units are."""

    strips: Strips
    passable: I64  # but for the outermost bit of each halo, whose zone of control a strip cannot see
    sources: I64  # without halos
    zoc: I64  # a stencil
    nets: list[Net]
    dense: list[DenseLeg]
    tiles: I32  # pairs of a first and a last word; supply never comes outside them, wherever the units are
    role: U8  # by unit
    # Lists of units.
    by_role: I32
    first_of_role: I64
    friends: I32


class Scratch(Struct):
    """Working memory for one solve at a time."""

    marks: I64  # a plane for each role that marks
    # Planes that stay empty outside the tiles.
    open: I64
    sources: I64
    nets: list[NetScratch]
    worker: Worker  # the calling thread's


@entry
def list_tiles(strips: Strips, starts: I64, margin: int, tiles: I32) -> int:
    """Cover every word within `margin`, a whole number of vectors, of `starts`. Returns the length of `tiles`."""
    share_halos(strips, starts)
    count = covered = 0
    for word in range(0, strips.words, LANES):
        if any_bit(load(starts, word)):
            low, high = max(word - margin, covered), min(word + LANES + margin, strips.words)
            # A short gap costs less to search than a new tile does.
            if count and low - covered <= 2 * margin and low - tiles[count - 2] < TILE:
                count, low = count - 2, tiles[count - 2]
            for first in range(low, high, TILE):
                tiles[count], tiles[count + 1] = first, min(first + TILE, high)
                count += 2
            covered = high
    return count


@inline
def _mark_role(plan: Plan, marks: I64, slots: I32, role: int) -> I64:
    plane = part(marks, role, plan.strips.size)
    mark_units(plan.by_role, slots, plane, plan.first_of_role[role], plan.first_of_role[role + 1])
    return plane


@kernel
def _close_hexes(plan: Plan, marks: I64, open: I64, sources: I64, first: int, last: int) -> None:
    """Turn the marks into the planes of open hexes and open sources."""
    size = plan.strips.size
    covers, occupies, controls = part(marks, COVERS, size), part(marks, OCCUPIES, size), part(marks, CONTROLS, size)
    before, here = load(controls, first - LANES) if first else splat(0), load(controls, first)
    for word in range(first, last, LANES):
        after = load(controls, word + LANES)
        closed = load(occupies, word) | here
        if any_bit(before | here | after):
            closed |= step(plan.zoc, word, before, here, after) & ~load(covers, word)
        is_open = load(plan.passable, word) & ~closed
        store(open, word, is_open)
        store(sources, word, is_open & load(plan.sources, word))
        before, here = here, after


@entry
def close_everywhere(plan: Plan, slots: I32, marks: I64, open: I64, sources: I64) -> None:
    """The open hexes and sources of the whole map, which a solve neither needs nor keeps."""
    for role in range(BYSTANDER):
        share_halos(plan.strips, _mark_role(plan, marks, slots, role))
    _close_hexes(plan, marks, open, sources, 0, plan.strips.words)
    if len(plan.nets) == 0:  # the dense legs start here
        share_halos(plan.strips, sources)


@inline
def stages_of(plan: Plan) -> int:
    return READ + 1 + _NET_PHASES * (len(plan.nets) - 1)


@inline
def phase_at(plan: Plan, stage: int) -> tuple[int, int]:
    """The phase that comes at a stage of the solve, and how many nets are finished before it.

    With two nets, stages 3 to 7 and 8 to 12 are both DAMAGE to REMOVE, and 13 is HALOS.
    """
    if stage < DAMAGE:
        return stage, 0
    finished = min((stage - DAMAGE) // _NET_PHASES, len(plan.nets))
    return stage - _NET_PHASES * (finished - (finished == len(plan.nets))), finished


@inline
def tasks_in(plan: Plan, stage: int, threads: int) -> int:
    phase, number = phase_at(plan, stage)
    if phase == MARK:
        return BYSTANDER
    if phase == JOIN or phase == REMOVE:
        return int(phase == REMOVE or plan.nets[number].two_way != 0)
    # A task of DOUBT reads again the start of its first tree, which may be most of the net.
    return threads if threads == 1 or phase == DOUBT else _TASKS_A_THREAD * threads


@inline
def share_of(total: int, task: int, shares: int) -> tuple[int, int]:
    return (0, total) if shares == 1 else (total * task // shares, total * (task + 1) // shares)


@inline
def _repair(
    net: Net, scratch: NetScratch, worker: Worker, before: I64, layer: I64, phase: int, first: int, last: int
) -> None:
    if phase == DOUBT:
        doubt_subtrees(net, scratch, first, last)
        if net.two_way:
            label_pieces(net, scratch, first, last)
    elif phase == JOIN:
        join_pieces(net, scratch.piece)
    elif phase == RESCUE:
        if net.two_way:
            spare_joined(net, scratch, first, last)
        else:
            rescue(net, scratch, worker, first, last)
    else:
        if net.two_way:
            forget_pieces(scratch.piece)
        else:
            spare_rescued(scratch)
        remove_lost(net, scratch.lost, before, layer)
        feed_dead_ends(net, scratch.closed, layer)


@inline
def run_task(
    plan: Plan,
    scratch: Scratch,
    worker: Worker,
    hexes: I64,
    slots: I32,
    layers: I64,
    supplied: U8,
    stage: int,
    task: int,
    shares: int,
) -> bool:
    """Do part `task` of a stage that is cut into `shares`. It fills `layer` from `before`: the last one, or the sources.

    Returns False if it found a hex out of range. Later tasks are safe to run all the same.
    """
    strips, tiles, open = plan.strips, plan.tiles, scratch.open
    phase, number = phase_at(plan, stage)
    before = part(layers, number - 1, strips.size) if number else scratch.sources
    layer = part(layers, number, strips.size)
    total = len(slots) if phase == LOCATE else len(plan.friends) if phase == READ else len(tiles) // 2
    first, last = share_of(total, task, shares)
    if phase == LOCATE:
        return locate_units(strips, hexes, slots, first, last)
    if phase == MARK:
        marks = _mark_role(plan, scratch.marks, slots, task)
        for at in range(0, len(tiles), 2):
            fetch_halos(strips, marks, tiles[at] - 1, tiles[at + 1] + 1)
    elif phase == CLOSE:
        for at in range(2 * first, 2 * last, 2):
            _close_hexes(plan, scratch.marks, open, scratch.sources, tiles[at], tiles[at + 1])
    elif phase == DAMAGE:
        net, flags = plan.nets[number], scratch.nets[number].flags
        for at in range(2 * first, 2 * last, 2):
            flag_damage(net, flags, worker, open, before, layer, tiles[at], tiles[at + 1])
    elif phase <= REMOVE:
        first, last = share_of(len(scratch.nets[number].lost), task, shares)
        _repair(plan.nets[number], scratch.nets[number], worker, before, layer, phase, first, last)
    elif phase == HALOS:
        for at in range(2 * first, 2 * last, 2):
            fetch_halos(strips, before, tiles[at], tiles[at + 1])
    elif phase == READ:
        read_units(plan.friends, slots, layer, supplied, first, last)
    elif len(worker.window) > WINDOW:  # some leg is longer than the halo, and there is one thread
        spread_dense(strips, plan.dense, open, before, layer, 0, strips.words, worker.window)
    else:
        for at in range(2 * first, 2 * last, 2):
            spread_dense(strips, plan.dense, open, before, layer, tiles[at], tiles[at + 1], worker.window)
    return True


@entry
def solve(plan: Plan, scratch: Scratch, hexes: I64, slots: I32, layers: I64, supplied: U8) -> bool:
    """Fill `slots`, and `layers` and `supplied`, which come zeroed. Returns False if a hex is out of range."""
    for stage in range(stages_of(plan)):
        for task in range(tasks_in(plan, stage, 1)):
            if not run_task(plan, scratch, scratch.worker, hexes, slots, layers, supplied, stage, task, 1):
                return False
    return True
