"""A block of 256 worlds.

Most hexes come out the same in every world. So each stage is first run twice in the ordinary way, to bound its planes:
the `lower` run holds the hexes that are set in every world, and the `upper` run those that are set in any. Only the
hexes between the two are in *doubt*, and only they are worked out world by world:

    def resolve(stage, block) -> None

Their vectors lie in the plane's *field*, where a hex's *row* is `LANES * (hex + 1)`, and row 0 stands for off the map.
"""

from fastsupply.kernels.compiler import call, inline, kernel
from fastsupply.kernels.planes import Strips, bit_at, clear_words, fetch_halos, first_hex, slot_of
from fastsupply.kernels.run import Run, plane, run_passes
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.structs import Struct, Variable
from fastsupply.kernels.vectors import (
    LANES,
    Vector,
    any_bit,
    choose,
    load,
    lowest_bit,
    shift_down,
    splat,
    store,
    without_lowest,
)

WORLDS = 64 * LANES
NO_WORLD, EVERY_WORLD, FIRST_FIELD = 0, LANES, 2 * LANES  # where these lie among the fields
KERNEL, STAGE, FIRST_PASS, LAST_PASS, STEP = range(5)  # the words that describe a stage


class Role(Struct):
    plane: int
    runs: I32  # pairs of a first and a last hex, in fours, that cover where it matters. Its field is zero there between blocks.
    halo_tiles: I32


class Cone(Struct):
    """Working memory for spreads.py."""

    around: I64  # a stencil of every step
    # Planes: the hexes that are nodes, and the latest ring of them.
    listed: I64
    edge: I64
    node_of: I32  # by hex; zero between searches
    # By node.
    hex: I32
    slot: I32
    neighbours: I32  # six each
    gates: I32  # six each
    prices: U8  # six each
    vectors: I64
    gated: I32
    sizes: I32
    rows: I64


class WorldBlock(Struct):
    lower: Run
    upper: Run
    fields: I64
    field_of: I32  # by plane, where its field starts
    stages: I64
    roles: list[Role]
    read_planes: I32
    cone: Cone
    used: I64  # a vector of the worlds in use
    everywhere: Variable  # results are wanted in every hex, and not only where friendly units stand
    # By unit, where the fields of its first role and of the plane that it reads start.
    role_start: I32
    read_start: I32
    further_roles: I32  # [n, 2]: a unit, in rising order, and where another role's field starts
    friends: I32


@inline
def row_of_hex(hex: int) -> int:
    return (hex + 1) * LANES


@inline
def first_worlds(worlds: int, lane: int) -> int:
    """One lane of the vector that holds the first `worlds` worlds."""
    used = min(worlds - 64 * lane, 64)
    return shift_down(-1, 64 - used) if used > 0 else 0


@inline
def field(block: WorldBlock, number: int) -> I64:
    return rest(block.fields, block.field_of[number])


@inline
def place_of(block: WorldBlock, number: int, slot: int, hex: int) -> int:
    """Where in `fields` to find the worlds in which a plane holds a hex."""
    always, ever = bit_at(plane(block.lower, number), slot), bit_at(plane(block.upper, number), slot)
    return choose(ever != always, block.field_of[number] + row_of_hex(hex), EVERY_WORLD * always)


@inline
def worlds_at(block: WorldBlock, number: int, slot: int, hex: int) -> Vector:
    return load(block.fields, place_of(block, number, slot, hex))


@inline
def doubts_in(block: WorldBlock, number: int, word: int) -> int:
    return plane(block.upper, number)[word] & ~plane(block.lower, number)[word] & block.upper.strips.owned[word]


@inline
def friends_in(block: WorldBlock, word: int) -> int:
    upper = block.upper
    return (plane(upper, upper.friends)[word] | plane(upper, upper.other_friends)[word]) & upper.strips.owned[word]


@kernel
def _bound_role(block: WorldBlock, role: Role) -> None:
    strips, marks, used = block.upper.strips, field(block, role.plane), load(block.used, 0)
    lower, upper = plane(block.lower, role.plane), plane(block.upper, role.plane)
    clear_words(lower, 0, strips.words)
    clear_words(upper, 0, strips.words)
    count, found = 0, block.cone.hex
    for at in range(0, len(role.runs), 2):
        for first in range(role.runs[at], role.runs[at + 1], LANES):
            row = row_of_hex(first)
            if any_bit(load(marks, row) | load(marks, row + 4) | load(marks, row + 8) | load(marks, row + 12)):
                for lane in range(LANES):
                    found[count] = first + lane
                    count += any_bit(load(marks, row + LANES * lane))
    for index in range(count):
        slot = slot_of(strips, found[index])
        is_always = int(not any_bit(used & ~load(marks, row_of_hex(found[index]))))
        upper[slot >> 6] |= 1 << (slot & 63)
        lower[slot >> 6] |= is_always << (slot & 63)
    for at in range(0, len(role.halo_tiles), 2):
        fetch_halos(strips, lower, role.halo_tiles[at], role.halo_tiles[at + 1])
        fetch_halos(strips, upper, role.halo_tiles[at], role.halo_tiles[at + 1])


@inline
def _fill(strips: Strips, vectors: I64, word: int, bits: int, value: int) -> None:
    """Give each hex of `bits` every world or none, as its bit in `value` says."""
    if bits:
        first, stride = first_hex(strips, word)
        while bits:
            store(vectors, row_of_hex(first + stride * lowest_bit(bits)), splat(-(value >> lowest_bit(bits) & 1)))
            bits = without_lowest(bits)


@kernel
def trace_block(block: WorldBlock) -> None:
    """From the roles' fields, which it wipes, fill those that units read wherever a friendly unit stands."""
    strips = block.upper.strips
    for index in range(len(block.roles)):
        _bound_role(block, block.roles[index])
    for at in range(len(block.stages) // STEP):
        words = part(block.stages, at, STEP)
        for run in (block.lower, block.upper):
            run_passes(run, words[FIRST_PASS], words[LAST_PASS], run.slots)
        if words[KERNEL]:
            call(words[KERNEL], (words[STAGE], block))
    for index in range(len(block.read_planes)):
        number = block.read_planes[index]
        for word in range(strips.words):
            certain = friends_in(block, word) & ~doubts_in(block, number, word)
            _fill(strips, field(block, number), word, certain, plane(block.lower, number)[word])
    for index in range(len(block.roles)):
        number = block.roles[index].plane
        for word in range(strips.words):
            _fill(strips, field(block, number), word, plane(block.upper, number)[word] & strips.owned[word], 0)
