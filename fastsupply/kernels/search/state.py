"""A solved position that can be edited, and the log that undoes the edits.

All that a move changes, bar the units' own lists, lies in `memory`: the planes, then each net's
levels. Its content depends on the position alone, not on the moves that led there. So a move can be
undone either by the log, which is quick, or by the opposite move, which lets the log be dropped.
"""

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.planes import Strips
from fastsupply.kernels.solve import BYSTANDER, Plan
from fastsupply.kernels.spans import I32, I64, U8, part
from fastsupply.kernels.structs import Struct, Variable

# The planes: one a role, the open hexes, the open sources, then a solve's layers.
OPEN_PLANE, SOURCE_PLANE = BYSTANDER + 1, BYSTANDER + 2
FRAME = 4  # words a move: the unit, the hex it left, the log's length and the count before it


class State(Struct):
    plan: Plan
    memory: I64
    first_level: I64  # by net, where its levels start in `memory`
    # By unit. After the scenario's come two that `threats` and `reliefs` try out.
    role: U8
    weight: I64
    hex: I32
    slot: I32
    # The units in each hex, as the chains of a hash table; -1 ends a chain.
    first_unit: I32
    next_unit: I32
    count: Variable
    key: Variable
    # The moves made. Those below `logged_depth` have lost their part of the log.
    frames: I64
    depth: Variable
    logged_depth: Variable
    log: I64  # pairs of an index into `memory` and its old value
    logged: Variable
    longest_move: int  # the most words that one move can add to the log
    # What the move in hand has changed.
    flips: I32  # slots that opened or closed, then those that changed in each layer in turn
    flipped: Variable
    changed_units: I32
    changes: Variable
    dirty: I64  # a bit a word whose surroundings need a new dense search; zero between moves
    # Working memory.
    touched: I32
    old_level: I32
    node_flags: U8  # zero between moves
    queue: I32
    windows: I64
    spare_planes: I64


@inline
def plane(state: State, number: int) -> I64:
    return part(state.memory, number, state.plan.strips.size)


@inline
def reach_plane(state: State) -> int:
    return SOURCE_PLANE + len(state.plan.nets) + 1


@inline
def write(state: State, index: int, value: int) -> None:
    logged = state.logged
    state.log[logged], state.log[logged + 1] = index, state.memory[index]
    state.logged = logged + 2
    state.memory[index] = value


@inline
def twin_of(strips: Strips, slot: int) -> int:
    """The same hex in the halo of a neighbouring strip, or -1."""
    word, bit = slot >> 6, slot & 63
    if bit < 2 * strips.halo and word >= strips.length:
        return slot - strips.across
    if bit >= strips.core and word < (strips.count - 1) * strips.length:
        return slot + strips.across
    return -1


@inline
def flip(state: State, number: int, slot: int) -> None:
    """Invert a hex in one plane, in both strips if it lies in two."""
    strips = state.plan.strips
    index = number * strips.size + (slot >> 6)
    write(state, index, state.memory[index] ^ 1 << (slot & 63))
    twin = twin_of(strips, slot)
    if twin >= 0:
        index = number * strips.size + (twin >> 6)
        write(state, index, state.memory[index] ^ 1 << (twin & 63))


@inline
def flip_and_list(state: State, number: int, slot: int) -> None:
    flip(state, number, slot)
    state.flips[state.flipped] = slot
    state.flipped += 1


@inline
def bucket_of(state: State, slot: int) -> int:
    return ((slot & 0x7FFFFFFF) * 0x61C88647 >> 29) & (len(state.first_unit) - 1)
