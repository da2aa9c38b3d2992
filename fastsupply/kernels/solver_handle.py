"""A Solver as users' own numba functions see it: one checked method, and none of its fields."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, models, overload_method, register_model, unbox

from fastsupply.errors import ScenarioError
from fastsupply.kernels.compiler import emit_call, fingerprint
from fastsupply.kernels.desk import Desk
from fastsupply.kernels.spans import INT64, SpanType, make_span
from fastsupply.kernels.structs import StructType, interned, unbox_struct


class SolverType(types.Type):
    def __init__(self) -> None:
        # A user's cached function reads our structs, and must not outlive their layout.
        super().__init__(f"fastsupply.Solver[{fingerprint(__name__)}]")


@register_model(SolverType)
class _SolverModel(models.PrimitiveModel):
    def __init__(self, manager: Any, handle: SolverType) -> None:
        super().__init__(manager, handle, INT64.as_pointer())


@unbox(SolverType)
def _borrow_desk(handle: SolverType, solver: Any, c: Any) -> Any:
    """Each call from Python has a desk to itself until it returns, so threads that share a solver never wait."""
    kind = ir.FunctionType(c.pyapi.pyobj, [c.pyapi.pyobj] * 2, var_arg=True)
    call_method = cgutils.get_or_insert_function(c.builder.module, kind, "PyObject_CallMethodObjArgs")
    desk = c.builder.call(call_method, [solver, interned(c, "lend_bare_desk"), c.pyapi.get_null_object()])
    header = cgutils.alloca_once(c.builder, INT64.as_pointer())
    with c.builder.if_then(cgutils.is_not_null(c.builder, desk), likely=True):
        c.builder.store(unbox_struct(handle, desk, c).value, header)

    def give_back() -> None:
        with c.builder.if_then(cgutils.is_not_null(c.builder, desk), likely=True):
            with c.pyapi.err_push():  # a later argument may have failed
                idle = c.pyapi.object_getattr(solver, interned(c, "idle_bare_desks"))
                c.pyapi.list_append(idle, desk)
                c.pyapi.decref(idle)
            c.pyapi.decref(desk)

    return NativeValue(c.builder.load(header), is_error=cgutils.is_null(c.builder, desk), cleanup=give_back)


@intrinsic
def _desk(_: Any, solver: Any) -> Any:
    return StructType(Desk)(solver), lambda context, builder, signature, arguments: arguments[0]


@intrinsic
def _solve_at(_: Any, address: Any, solver: Any, hexes: Any, supplied: Any) -> Any:
    """Both arrays are contiguous. Spans are made here, since they would not keep their arrays alive."""
    words, flags = SpanType(types.int64), SpanType(types.uint8)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given, filled = (context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (2, 3))
        spans = (words, given.data, given.nitems), (words, given.data, INT64(0)), (flags, filled.data, filled.nitems)
        values = [arguments[1], *(make_span(context, builder, *span) for span in spans)]
        return emit_call(context, builder, arguments[0], [solver, words, words, flags], values)

    return types.int64(address, solver, hexes, supplied), generate


def _is_row_of(array: Any, element: type) -> bool:
    return isinstance(array, types.Array) and array.ndim == 1 and isinstance(array.dtype, element)


def _refusal(cause: str) -> Any:
    def refuse(solver: Any, hexes: Any, supplied: Any) -> None:
        raise ScenarioError(cause)

    return refuse


@overload_method(SolverType, "solve_into", strict=False)
def _solve_into(solver: Any, hexes: Any, supplied: Any) -> Any:
    if not _is_row_of(hexes, types.Integer):
        return _refusal(f"hexes must be a one-dimensional array of integers, not {hexes}")
    if not (_is_row_of(supplied, types.Boolean) and supplied.mutable):
        return _refusal(f"supplied must be a writable one-dimensional array of bool, not {supplied}")
    lowest = -1 if hexes.dtype.signed else 0  # the largest uint64 would pass for -1

    def convert(solver: Any, hexes: Any, supplied: Any) -> None:
        converted = np.empty(len(hexes), np.int64)
        for unit in range(len(hexes)):
            converted[unit] = hexes[unit]
            if converted[unit] < lowest:
                raise ScenarioError("hexes: a hex is out of range")
        solver.solve_into(converted, supplied)

    def solve_into(solver: Any, hexes: Any, supplied: Any) -> None:
        if len(supplied) > 1 and supplied.strides[0] != 1:
            raise ScenarioError("supplied must be contiguous")
        if not _solve_at(_desk(solver).solve_at, solver, hexes, supplied):
            if len(hexes) != len(_desk(solver).supplied):
                raise ScenarioError("hexes must have one entry a unit")
            if len(supplied) != len(_desk(solver).supplied):
                raise ScenarioError("supplied must have one entry a unit")
            raise ScenarioError("hexes: a hex is out of range")

    return solve_into if hexes.dtype == types.int64 and hexes.is_contig else convert
