"""How a user's compiled code asks a gauge, and calls back into Python for what no gauge can answer yet."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastsupply.errors import ScenarioError
from fastsupply.kernels.compiler import call, kernel
from fastsupply.kernels.search.gauges import COST, SHORTFALL, SLACK, TOO_HARD
from fastsupply.kernels.search.state import LineState
from fastsupply.kernels.spans import INT64

PREPARE = -1  # asks Python to add the gauges
INTERRUPTED, FAILED = -1, -2  # what Python may answer; as floats, they are NaNs that no answer is


class CompiledInterruptError(KeyboardInterrupt, Exception):
    """Ctrl-C, in the only form in which numba can raise it."""


@intrinsic
def _call_c(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = builder.inttoptr(values[0], ir.FunctionType(INT64, [INT64] * len(arguments)).as_pointer())
        return builder.call(function, cgutils.unpack_tuple(builder, values[1]))

    return types.int64(types.int64, types.UniTuple(types.int64, len(arguments))), generate


@kernel
def _ask_python(line: LineState, question: int, which: int, hex: int, side: int) -> int:
    answer = _call_c(line.call_owner, (line.owner, question, which, hex, side))
    if answer == INTERRUPTED:
        raise CompiledInterruptError
    if answer == FAILED:
        raise ScenarioError("this search could not answer; ask it the same from Python, to see why")
    return answer


@kernel
def ask_gauge(line: LineState, question: int, which: int, hex: int, side: int) -> int:
    if not line.ask:
        _ask_python(line, PREPARE, 0, 0, 0)
    answer = call(line.ask, (line, question, which, hex, side))
    is_too_hard = answer == TOO_HARD and question in (SLACK, SHORTFALL, COST)
    return _ask_python(line, question, which, hex, side) if is_too_hard else answer
