"""Every hex's cost as a number, from a search by waves."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fastsupply.kernels.compiler import entry, inline
from fastsupply.kernels.long_waves import Waves, search
from fastsupply.kernels.planes import first_hex
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I32, I64, element_pointer
from fastsupply.kernels.vectors import broadcast, lowest_bit, without_lowest
from fastsupply.kernels.windows import PlaneLeg

_ROW = ir.VectorType(ir.IntType(32), 64)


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
def _change(costs: I32, first: int, word: int, value: int) -> None:
    if word and first + 64 <= len(costs):
        _xor_where(costs, first, word, value)
        return
    while word:
        costs[first + lowest_bit(word)] ^= value
        word = without_lowest(word)


@entry
def find_costs(leg: PlaneLeg, waves: Waves, run: Run, costs: I32) -> int:
    """Fill in `costs`, which is -1 by hex, and return what `search` does.

    The strips are not transposed, so a word is a run of flat indices.
    """
    strips, size, reach = run.strips, run.strips.size, plane(run, leg.output)
    last = search(leg, waves, run)
    digits = 0
    while last >> digits:
        digits += 1
    for word in range(strips.words):
        if reach[word]:
            first = first_hex(strips, word)[0]
            _change(costs, first, reach[word], -1)
            for digit in range(digits):
                _change(costs, first, waves.digits[digit * size + word], 1 << digit)
                waves.digits[digit * size + word] = 0
    return last


@entry
def look_up(costs: I32, table: I64, values: I64) -> None:
    """Any 8-byte values, by cost. The last of `table` serves for -1."""
    for hex in range(len(costs)):
        values[hex] = table[min(costs[hex] & 0xFFFFFFFF, len(table) - 1)]
