"""Four 64-bit words as one value, and the bit instructions that numba lacks.

Stating the vectors outright, rather than hoping for LLVM's vectoriser, keeps short loops free of
its alias checks and scalar tails. LLVM maps them to AVX2, or to pairs of SSE or NEON registers.
A *wide* vector has eight words, for loops that are long enough to gain by AVX-512.
Vectors take Python's bit operators, `+`, `-`, `*`, `min` and `max`, with a vector or an integer on
the right. Their shifts bring in zeros, their arithmetic wraps, and `min` and `max` are for words from 0 to 2**31.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.spans import INT64, element_pointer

LANES, WIDE = 4, 8
Vector = Any
_WORDS = ir.VectorType(INT64, LANES)


class _VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector{lanes}")


_vector, _wide = _VectorType(LANES), _VectorType(WIDE)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Any) -> None:
        super().__init__(manager, vector, ir.VectorType(INT64, vector.lanes))


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def broadcast(builder: Any, value: Any, count: int = LANES) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, INT64(0))
    return _shuffle(builder, single, single, [0] * count)


def _define_operator(instruction: str, *operators: Any) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if not isinstance(signature.args[1], _VectorType):
            right = broadcast(builder, context.cast(builder, right, signature.args[1], types.int64), left.type.count)
        if instruction in "<>":
            # AVX2 has these for 32 bits only.
            left, right = (builder.bitcast(each, ir.VectorType(ir.IntType(32), 2 * LANES)) for each in (left, right))
            return builder.bitcast(builder.select(builder.icmp_signed(instruction, left, right), left, right), _WORDS)
        return getattr(builder, instruction)(left, right)

    for symbol in operators:
        type_callable(symbol)(lambda _: lambda left, right: left if isinstance(left, _VectorType) else None)
        lower_builtin(symbol, _VectorType, types.Any)(generate)


_define_operator("and_", operator.and_, operator.iand)
_define_operator("or_", operator.or_, operator.ior)
_define_operator("xor", operator.xor, operator.ixor)
_define_operator("add", operator.add)
_define_operator("sub", operator.sub)
_define_operator("mul", operator.mul)
_define_operator("<", min)
_define_operator(">", max)
_define_operator("shl", operator.lshift)
_define_operator("lshr", operator.rshift)
type_callable(operator.invert)(lambda _: lambda value: value if isinstance(value, _VectorType) else None)
lower_builtin(operator.invert, _VectorType)(
    lambda context, builder, signature, arguments: builder.xor(
        arguments[0], broadcast(builder, INT64(-1), arguments[0].type.count)
    )
)


@intrinsic
def splat(_: Any, word: Any) -> Any:
    """A vector with `word` in every lane."""
    return _vector(types.int64), lambda context, builder, signature, args: broadcast(builder, args[0])


@intrinsic
def splat_wide(_: Any, word: Any) -> Any:
    return _wide(types.int64), lambda context, builder, signature, args: broadcast(builder, args[0], WIDE)


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = context.get_value_type(signature.return_type)
    pointer = element_pointer(context, builder, signature, arguments, words.count)
    return builder.load(builder.bitcast(pointer, words.as_pointer()), align=8)


@intrinsic
def load(_: Any, span: Any, index: Any) -> Any:
    """Words `index` to `index + 3`."""
    return _vector(span, types.int64), _emit_load


@intrinsic
def load_wide(_: Any, span: Any, index: Any) -> Any:
    return _wide(span, types.int64), _emit_load


@intrinsic
def store(_: Any, span: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = element_pointer(context, builder, signature, arguments, vector.lanes)
        builder.store(arguments[2], builder.bitcast(pointer, arguments[2].type.as_pointer()), align=8)
        return context.get_dummy_value()

    return types.none(span, types.int64, vector), generate


@intrinsic
def words_above(_: Any, before: Any, here: Any) -> Any:
    """For each word of `here`, the one that precedes it in memory."""
    lanes = range(here.lanes - 1, 2 * here.lanes - 1)
    return here(here, here), lambda context, builder, signature, args: _shuffle(builder, args[0], args[1], lanes)


@intrinsic
def words_below(_: Any, here: Any, after: Any) -> Any:
    """For each word of `here`, the one that follows it in memory."""
    lanes = range(1, here.lanes + 1)
    return here(here, here), lambda context, builder, signature, args: _shuffle(builder, args[0], args[1], lanes)


@intrinsic
def any_bit(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(64 * vector.lanes)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], whole), whole(0))

    return types.boolean(vector), generate


@intrinsic
def lanes_set(_: Any, vector: Any) -> Any:
    """A number whose bit n says whether word n has any bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(
            builder.bitcast(builder.icmp_unsigned("!=", arguments[0], _WORDS(None)), ir.IntType(LANES)), INT64
        )

    return types.int64(_vector), generate


@intrinsic
def test_bytes(_: Any, span: Any, index: Any, mask: Any) -> Any:
    """A word whose bit n says whether byte `index + n` has any bit of `mask`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(8), 64)
        pointer = element_pointer(context, builder, signature, arguments, 64)
        values = builder.load(builder.bitcast(pointer, row.as_pointer()), align=1)
        wanted = broadcast(builder, builder.trunc(arguments[2], row.element), 64)
        return builder.bitcast(builder.icmp_unsigned("!=", builder.and_(values, wanted), row(None)), INT64)

    return types.int64(span, types.int64, types.int64), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""
    true = ir.IntType(1)(1)
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], true)


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    """The position of the highest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(INT64(63), builder.ctlz(arguments[0], ir.IntType(1)(1)))

    return types.int64(types.int64), generate


@intrinsic
def choose(_: Any, test: Any, if_so: Any, if_not: Any) -> Any:
    """`if_so if test else if_not`, which LLVM is told not to turn into a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@inline
def bits_below(count: int) -> int:
    """A word with its lowest `count` bits set. `count` may be negative, or past 64."""
    return choose(count < 64, ~(-1 << (max(count, 0) & 63)), -1)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def shift_down(_: Any, word: Any, places: Any) -> Any:
    """`word >> places`, bringing in zeros."""
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.lshr(*args)


@intrinsic
def wrapping_add(_: Any, left: Any, right: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.add(*args)


@intrinsic
def without_lowest(_: Any, word: Any) -> Any:
    """`word & (word - 1)`. Numba tells LLVM that signed arithmetic never wraps, and at bit 63 this does."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], INT64(1)))

    return types.int64(types.int64), generate


@intrinsic
def scramble(_: Any, key: Any, counter: Any) -> Any:
    """Output number `counter` of the SplitMix64 generator seeded with `key`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.add(arguments[0], builder.mul(arguments[1], INT64(0x9E3779B97F4A7C15)))
        for places, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            value = builder.mul(builder.xor(value, builder.lshr(value, INT64(places))), INT64(factor))
        return value

    return types.int64(types.int64, types.int64), generate


@intrinsic
def store_bits_as_bytes(_: Any, span: Any, index: Any, word: Any) -> Any:
    """Set byte `index + n` to bit n of `word`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(8), 64)
        values = builder.zext(builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64)), row)
        pointer = element_pointer(context, builder, signature, arguments, 64)
        builder.store(values, builder.bitcast(pointer, row.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(span, types.int64, types.int64), generate


@intrinsic
def store_narrow(_: Any, span: Any, index: Any, vector: Any, test: Any, otherwise: Any) -> Any:
    """Store each word's low half in a span of int32, or the number `otherwise` where `test` is negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow = ir.VectorType(ir.IntType(32), LANES)
        wide = ir.VectorType(narrow.element, 2 * LANES)
        words, tests = (builder.bitcast(arguments[at], wide) for at in (2, 3))
        halves, signs = _shuffle(builder, words, words, range(0, 8, 2)), _shuffle(builder, tests, tests, range(1, 8, 2))
        others = broadcast(builder, builder.trunc(arguments[4], narrow.element))
        halves = builder.select(builder.icmp_signed("<", signs, narrow(None)), others, halves)
        pointer = element_pointer(context, builder, signature, arguments, LANES)
        builder.store(halves, builder.bitcast(pointer, narrow.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(span, types.int64, _vector, _vector, types.int64), generate


@intrinsic
def prefetch(_: Any, span: Any, index: Any) -> Any:
    """Ask for an element to be brought into the second-level cache. It may lie past the span's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, address = ir.IntType(32), builder.gep(builder.extract_value(arguments[0], 0), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), number(0), number(2), number(1)])
        return context.get_dummy_value()

    return types.none(span, types.int64), generate


def _emit_bitcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def bits_of_float(_: Any, number: Any) -> Any:
    """A kernel that is called by its address can return only an integer."""
    return types.int64(types.float64), _emit_bitcast


@intrinsic
def float_of_bits(_: Any, word: Any) -> Any:
    return types.float64(types.int64), _emit_bitcast


@intrinsic
def bits_of_single(_: Any, number: Any) -> Any:
    return types.int32(types.float32), _emit_bitcast
