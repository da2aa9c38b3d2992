"""How kernels see an array: a flat run of integers.

A numba array is seven fields with a reference count and wrap-around on negative indices. A span is
a pointer and a length. Every element reads as int64, so signed and unsigned values never mix.
Indices are checked when NUMBA_BOUNDSCHECK is set.
"""

import operator
from typing import Annotated, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

INT64 = ir.IntType(64)


class SpanType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Span[{element}]")


I64 = Annotated[Any, SpanType(types.int64)]
I32 = Annotated[Any, SpanType(types.int32)]
F64 = Annotated[Any, SpanType(types.float64)]
U8 = Annotated[Any, SpanType(types.uint8)]


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.element)), ("size", types.int64)])


def make_span(context: Any, builder: Any, span: SpanType, data: Any, size: Any) -> Any:
    pointer = builder.bitcast(data, context.get_data_type(span.element).as_pointer())
    return cgutils.make_anonymous_struct(builder, [pointer, size])


def element_pointer(context: Any, builder: Any, signature: Any, arguments: Any, count: int = 1) -> Any:
    """The address of `count` elements, for a call whose first arguments are a span and an index."""
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    if context.enable_boundscheck:
        size = builder.extract_value(arguments[0], 1)
        cgutils.do_boundscheck(context, builder, index, builder.sub(size, INT64(count - 1)))
    return builder.gep(builder.extract_value(arguments[0], 0), [index], inbounds=True)


def _read_as(span: SpanType) -> Any:
    return types.int64 if isinstance(span.element, types.Integer) else span.element


@type_callable(operator.getitem)
def _type_read(_: Any) -> Any:
    return lambda span, index: _read_as(span) if isinstance(span, SpanType) else None


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = builder.load(element_pointer(context, builder, signature, arguments))
    return context.cast(builder, value, signature.args[0].element, signature.return_type)


@type_callable(operator.setitem)
def _type_write(_: Any) -> Any:
    return lambda span, index, value: types.none if isinstance(span, SpanType) else None


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].element)
    builder.store(value, element_pointer(context, builder, signature, arguments))
    return context.get_dummy_value()


@type_callable(len)
def _type_length(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(len, SpanType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@intrinsic
def part(_: Any, span: Any, index: Any, size: Any) -> Any:
    """Row `index` of a span that holds rows of `size` elements."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, row, length = arguments
        start = builder.mul(row, length)
        if context.enable_boundscheck:
            room = builder.sub(builder.extract_value(whole, 1), length)
            cgutils.do_boundscheck(context, builder, start, builder.add(room, INT64(1)))
        return make_span(context, builder, span, builder.gep(builder.extract_value(whole, 0), [start]), length)

    return span(span, types.int64, types.int64), generate


@intrinsic
def rest(_: Any, span: Any, start: Any) -> Any:
    """`span[start:]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, size = (builder.extract_value(arguments[0], field) for field in (0, 1))
        return make_span(context, builder, span, builder.gep(data, [arguments[1]]), builder.sub(size, arguments[1]))

    return span(span, types.int64), generate


def atomic(operation: str) -> Any:
    """Make a kernel that applies an atomic LLVM operation to `words[index]`, and returns the old value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = element_pointer(context, builder, signature, arguments)
        return builder.atomic_rmw(operation, pointer, arguments[2], "acq_rel")

    @intrinsic
    def change(_: Any, words: Any, index: Any, value: Any) -> Any:
        return types.int64(words, types.int64, types.int64), generate

    return change


@unbox(SpanType)
def _from_numpy(span: SpanType, array: Any, c: Any) -> Any:
    """The caller passes a C-contiguous array of the right dtype, with at most four dimensions."""
    kind = types.Array(span.element, 4, "C")
    memory = cgutils.alloca_once(c.builder, c.context.get_value_type(kind), zfill=True)
    status = c.pyapi.numba_array_adaptor(array, c.builder.bitcast(memory, cgutils.voidptr_t))
    view = c.context.make_helper(c.builder, kind, ref=memory)
    wrong_width = c.builder.icmp_signed("!=", view.itemsize, INT64(span.element.bitwidth // 8))
    failed = c.builder.or_(cgutils.is_not_null(c.builder, status), wrong_width)
    with c.builder.if_then(failed, likely=False):
        c.pyapi.err_set_string("PyExc_TypeError", f"a kernel expected an array of {span.element}")
    return NativeValue(make_span(c.context, c.builder, span, view.data, view.nitems), is_error=failed)
