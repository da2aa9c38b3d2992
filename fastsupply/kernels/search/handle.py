"""A Search as users' own numba functions see it: a few checked methods, and none of its fields."""

from typing import Any

from numba import types
from numba.extending import intrinsic, models, overload_attribute, overload_method, register_model, unbox

from fastsupply.errors import ScenarioError
from fastsupply.kernels.compiler import call, fingerprint
from fastsupply.kernels.search.moves import is_supplied
from fastsupply.kernels.search.state import State
from fastsupply.kernels.spans import INT64
from fastsupply.kernels.structs import StructType, unbox_struct


class HandleType(types.Type):
    def __init__(self) -> None:
        # A user's cached function reads our structs, and must not outlive their layout.
        super().__init__(f"fastsupply.Search[{fingerprint(__name__)}]")


@register_model(HandleType)
class _HandleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, handle: HandleType) -> None:
        super().__init__(manager, handle, INT64.as_pointer())


unbox(HandleType)(unbox_struct)


@intrinsic
def _state(_: Any, search: Any) -> Any:
    return StructType(State)(search), lambda context, builder, signature, arguments: arguments[0]


def _require_integers(*arguments: Any) -> None:
    if not all(isinstance(argument, types.Integer) for argument in arguments):
        raise TypeError(f"a Search takes units and hexes as integers, not {', '.join(map(str, arguments))}")


@overload_method(HandleType, "_unit")
def _unit(search: Any, unit: Any) -> Any:
    _require_integers(unit)

    def checked(search: Any, unit: Any) -> Any:
        if not 0 <= unit < _state(search).units:
            raise ScenarioError("a unit index is out of range")
        return types.int64(unit)

    return checked


@overload_method(HandleType, "push")
def _push(search: Any, unit: Any, hex: Any) -> Any:
    _require_integers(unit, hex)

    def push(search: Any, unit: Any, hex: Any) -> None:
        state = _state(search)
        if not -1 <= hex < state.run.strips.hexes:
            raise ScenarioError("push: the hex is out of range")
        if not call(state.push, (state, search._unit(unit), types.int64(hex))):
            raise ScenarioError("push: no room for a deeper move; call search.reserve(depth) from Python first")

    return push


@overload_method(HandleType, "pop")
def _pop(search: Any) -> Any:
    def pop(search: Any) -> None:
        if not call(_state(search).pop, (_state(search),)):
            raise IndexError("pop at depth 0: there is no move to take back")

    return pop


@overload_method(HandleType, "hex_of", strict=False)
def _hex_of(search: Any, unit: Any) -> Any:
    return lambda search, unit: _state(search).hex[search._unit(unit)]


@overload_method(HandleType, "is_supplied", strict=False)
def _is_supplied(search: Any, unit: Any) -> Any:
    return lambda search, unit: is_supplied(_state(search), search._unit(unit))


overload_attribute(HandleType, "count")(lambda search: lambda search: _state(search).count)
overload_attribute(HandleType, "depth")(lambda search: lambda search: _state(search).depth)
overload_attribute(HandleType, "key")(lambda search: lambda search: _state(search).key)
