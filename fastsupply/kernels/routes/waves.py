"""The least cost to every hex on bit planes, for a few small step costs.

It is Dial's algorithm with a plane for each bucket, and a stencil for each cost. A hex's cost is
written in binary across further planes as its wave passes, and unpacked once at the end.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.dense import DenseLeg, step
from fastsupply.kernels.planes import Strips, share_halos
from fastsupply.kernels.spans import I32, I64, INT64, element_pointer, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    any_bit,
    broadcast,
    load,
    lowest_bit,
    shift_down,
    splat,
    store,
    without_lowest,
)

UNREACHED = 2**31 - 1
# The planes: hexes not yet reached, those that were so at first, the wave, the digits of costs, and then the buckets.
FREE, WAS_FREE, WAVE, DIGITS = range(4)
BUCKETS = DIGITS + 31
_ROW = ir.VectorType(ir.IntType(32), 64)


class Waves(Struct):
    strips: Strips  # not transposed, so that a word is a run of flat indices
    ring: int
    legs: list[DenseLeg]  # the steps of each cost, with that cost as their limit; none if waves are not to be used


@intrinsic
def _equal_bits(_: Any, span: Any, index: Any, value: Any) -> Any:
    """A word whose bit n says whether element `index + n` is `value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(element_pointer(context, builder, signature, arguments, 64), _ROW.as_pointer())
        wanted = broadcast(builder, builder.trunc(arguments[2], _ROW.element), 64)
        return builder.bitcast(builder.icmp_signed("==", builder.load(pointer, align=4), wanted), INT64)

    return types.int64(span, types.int64, types.int64), generate


@intrinsic
def _xor_where(_: Any, span: Any, index: Any, word: Any, value: Any) -> Any:
    """Exclusive-or `value` into element `index + n` for each bit n of `word`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(element_pointer(context, builder, signature, arguments, 64), _ROW.as_pointer())
        chosen = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64))
        change = builder.select(chosen, broadcast(builder, builder.trunc(arguments[3], _ROW.element), 64), _ROW(None))
        builder.store(builder.xor(builder.load(pointer, align=4), change), pointer, align=4)
        return context.get_dummy_value()

    return types.none(span, types.int64, types.int64, types.int64), generate


@inline
def _hexes_costing(cost: I32, first: int, value: int) -> int:
    if first + 64 <= len(cost):
        return _equal_bits(cost, first, value)
    word = 0
    for bit in range(len(cost) - first):
        word |= int(cost[first + bit] == value) << bit
    return word


@inline
def _change_costs(cost: I32, first: int, word: int, value: int) -> None:
    if word and first + 64 <= len(cost):
        _xor_where(cost, first, word, value)
        return
    while word:
        cost[first + lowest_bit(word)] ^= value
        word = without_lowest(word)


@kernel
def _advance(waves: Waves, planes: I64, here: int) -> bool:
    """Make the wave those hexes of this cost's bucket that are still free. Returns whether there are any."""
    size, found = waves.strips.size, splat(0)
    free, wave = part(planes, FREE, size), part(planes, WAVE, size)
    bucket = part(planes, BUCKETS + (here & (waves.ring - 1)), size)
    # In Gray code one digit changes at each cost, so a hex's digit is how often it changed while the hex was free.
    digit = part(planes, DIGITS + lowest_bit(here), size)
    for word in range(0, waves.strips.words, LANES):
        still = load(free, word)
        new = load(bucket, word) & still
        store(digit, word, load(digit, word) ^ still)
        store(free, word, still ^ new)
        store(wave, word, new)
        store(bucket, word, splat(0))
        found |= new
    return any_bit(found)


@kernel
def _send_wave(waves: Waves, planes: I64, here: int, limit: int) -> None:
    size = waves.strips.size
    wave = part(planes, WAVE, size)
    for word in range(waves.strips.count * waves.strips.length, size):
        wave[word] = 0  # sharing halos spills into the padding, and would read it back
    share_halos(waves.strips, wave)
    before, now = splat(0), load(wave, 0)
    for word in range(0, waves.strips.words, LANES):
        after = load(wave, word + LANES)
        if any_bit(before | now | after):
            for index in range(len(waves.legs)):
                leg = waves.legs[index]
                if here + leg.limit <= limit:
                    at = (BUCKETS + ((here + leg.limit) & (waves.ring - 1))) * size + word
                    store(planes, at, load(planes, at) | step(leg.stencil, word, before, now, after))
        before, now = now, after


@kernel
def spread_waves(waves: Waves, planes: I64, limit: int, cost: I32) -> None:
    """Fill in the UNREACHED hexes of `cost` from those at 0. The digits and buckets are zero between calls."""
    strips, size = waves.strips, waves.strips.size
    for strip in range(strips.count):
        on_map = shift_down(-1, max(64 - strips.width + strip * strips.core, 0))
        for y in range(strips.length):
            word, first = strip * strips.length + y, y * strips.width + strip * strips.core
            own = on_map & strips.owned[word]
            planes[FREE * size + word] = planes[WAS_FREE * size + word] = _hexes_costing(cost, first, UNREACHED) & own
            planes[WAVE * size + word] = _hexes_costing(cost, first, 0) & own
    here = idle = 0
    while idle < waves.ring and here < limit:
        if not idle:
            _send_wave(waves, planes, here, limit)
        here += 1
        idle = 0 if _advance(waves, planes, here) else idle + 1
    digits = 0
    while here >> digits:
        digits += 1
    for strip in range(strips.count):
        for y in range(strips.length):
            word, first = strip * strips.length + y, y * strips.width + strip * strips.core
            reached, binary = planes[WAS_FREE * size + word] & ~planes[FREE * size + word], 0
            _change_costs(cost, first, reached, UNREACHED)
            for digit in range(digits - 1, -1, -1):
                binary ^= planes[(DIGITS + digit) * size + word]
                planes[(DIGITS + digit) * size + word] = 0
                _change_costs(cost, first, binary & reached, 1 << digit)
