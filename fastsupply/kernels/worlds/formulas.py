"""Formulas, world by world."""

from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.formulas import Formula
from fastsupply.kernels.planes import first_hex, hex_at, offsets_at, slot_of
from fastsupply.kernels.rings import Ring, made_by
from fastsupply.kernels.run import plane
from fastsupply.kernels.spans import I32, U8
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, Vector, choose, load, lowest_bit, splat, store, without_lowest
from fastsupply.kernels.worlds.block import (
    EVERY_WORLD,
    NO_WORLD,
    WorldBlock,
    doubts_in,
    field,
    place_of,
    row_of_hex,
)


class WorldFormula(Struct):
    formula: Formula
    operands: I32  # the planes of a, b, near and beside
    sides: U8  # by hex, those by which its step enters; empty if it takes none
    near_is_role: int  # so that its field is right in every hex


@inline
def _bounds(block: WorldBlock, number: int, word: int) -> tuple[int, int, int]:
    """The bits of a word that are certain and those in doubt, and where the plane's field starts."""
    return plane(block.lower, number)[word], doubts_in(block, number, word), block.field_of[number]


@inline
def _operand(block: WorldBlock, bounds: tuple[int, int, int], bit: int, row: int) -> Vector:
    always, doubts, start = bounds
    return load(block.fields, choose(doubts >> bit & 1 != 0, start + row, EVERY_WORLD * (always >> bit & 1)))


@inline
def _stepped(stage: WorldFormula, block: WorldBlock, hex: int) -> Vector:
    strips, number, entered = block.upper.strips, stage.operands[2], splat(0)
    offsets, sides, start = offsets_at(strips, hex), stage.sides[hex], block.field_of[number]
    if stage.near_is_role:
        for side in range(6):
            entered |= load(
                block.fields, choose(sides >> side & 1 != 0, start + row_of_hex(hex + offsets[side]), NO_WORLD)
            )
        return entered
    while sides:
        origin = hex + offsets[lowest_bit(sides)]
        sides &= sides - 1
        entered |= load(block.fields, place_of(block, number, slot_of(strips, origin), origin))
    return entered


@linked
def resolve(stage: WorldFormula, block: WorldBlock) -> None:
    formula, strips = stage.formula, block.upper.strips
    output, tiles = field(block, formula.output), formula.tiles
    for at in range(0, len(tiles), 2):
        for word in range(tiles[at], tiles[at + 1]):
            bits = doubts_in(block, formula.output, word)
            if not bits:
                continue
            first, stride = first_hex(strips, word)
            a, b = _bounds(block, stage.operands[0], word), _bounds(block, stage.operands[1], word)
            near, beside = _bounds(block, stage.operands[2], word), _bounds(block, stage.operands[3], word)
            while bits:
                bit = lowest_bit(bits)
                bits = without_lowest(bits)
                row = row_of_hex(first + stride * bit)
                here = _operand(block, near, bit, row)
                if len(stage.sides):
                    here = here & formula.itself | _stepped(stage, block, first + stride * bit)
                either = (_operand(block, a, bit, row) ^ formula.not_a) | (_operand(block, b, bit, row) ^ formula.not_b)
                both = (here ^ formula.not_near) & (_operand(block, beside, bit, row) ^ formula.not_beside)
                store(output, row, (either | both) ^ formula.flip)


@linked
def resolve_ring(ring: Ring, block: WorldBlock) -> None:
    strips, around = block.upper.strips, block.upper.worker.window
    for output in range(len(ring.numbers)):
        for word in range(strips.words):
            bits = doubts_in(block, ring.output + output, word)
            while bits:
                hex, bits = hex_at(strips, 64 * word + lowest_bit(bits)), without_lowest(bits)
                for side in range(6):
                    other, exists = hex + offsets_at(strips, hex)[side], strips.inner[hex] >> side & 1
                    place = place_of(block, ring.input, slot_of(strips, other), other) if exists else NO_WORLD
                    store(around, LANES * side, load(block.fields, place))
                store(field(block, ring.output + output), row_of_hex(hex), made_by(ring, around, output) ^ ring.flip)
