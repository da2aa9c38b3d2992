"""A whole solve for callers outside the engine: it checks lengths, and writes `supplied` only if all is well."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from fastsupply.kernels.compiler import call, entry
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.spans import I32, I64, INT64, U8, SpanType, atomic, make_span, part, rest
from fastsupply.kernels.structs import Struct


class Desk(Struct):
    """The workspace and buffers for one solve at a time."""

    job: SolveJob
    slots: I32  # by unit, for a solve that keeps nothing
    supplied: U8  # by unit; those that no plane is read for stay 0
    busy: I64  # one word
    # The addresses of `solve` and `solve_at`, so that no caller compiles them again.
    solve: int
    solve_at: int


_swap = atomic("xchg")


@intrinsic
def _halves(_: Any, words: Any) -> Any:
    """The same memory, as int32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, size = (builder.extract_value(arguments[0], field) for field in (0, 1))
        return make_span(context, builder, signature.return_type, data, builder.mul(size, INT64(2)))

    return SpanType(types.int32)(words), generate


@entry
def solve_at(desk: Desk, hexes: I64, kept: I64, supplied: U8) -> bool:
    """`kept` is empty, or takes the plan's kept planes and then the slots, two to a word.

    Returns False if a length is wrong or a hex is out of range.
    """
    units, found = len(desk.supplied), desk.supplied
    if len(hexes) != units or len(supplied) != units:
        return False
    words = len(desk.job.kept) * desk.job.run.strips.size if len(kept) else 0
    slots = _halves(rest(kept, words)) if len(kept) else desk.slots
    while _swap(desk.busy, 0, 1):  # only the threads of one `prange` share a desk
        pass
    in_range = call(desk.solve, (desk.job, hexes, slots, part(kept, 0, words), found)) != 0
    for unit in range(units if in_range else 0):
        supplied[unit] = found[unit]
    _swap(desk.busy, 0, 0)
    return in_range
