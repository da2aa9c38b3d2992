"""A Search as users' own numba functions see it: a few checked methods, and none of its fields."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, models, overload, overload_attribute, overload_method, register_model, unbox

from fastsupply.errors import ScenarioError
from fastsupply.kernels.compiler import call, fingerprint, inline, kernel
from fastsupply.kernels.marches import MOST_POINTS
from fastsupply.kernels.search.asking import ask_gauge
from fastsupply.kernels.search.gauges import COST, COUNT_IN, EVERY_SIDE, GRADE, LAYER_SIZE, SHORTFALL, SLACK
from fastsupply.kernels.search.moves import is_supplied
from fastsupply.kernels.search.reach import mover_at
from fastsupply.kernels.search.records import (
    NO_ROOM,
    NOT_NEIGHBOURS,
    NOT_READY,
    OUT_OF_RANGE,
    WRONG_KIND,
    list_stack,
    play_form,
    play_marker,
    play_position,
    play_weather,
    read_marker,
)
from fastsupply.kernels.search.state import LineState
from fastsupply.kernels.spans import INT64
from fastsupply.kernels.structs import StructType, unbox_struct
from fastsupply.kernels.vectors import float_of_bits

_NO_ROOM = "push: no room for a deeper move; call search.reserve(depth) from Python first"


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
def _line(_: Any, search: Any) -> Any:
    return StructType(LineState)(search), lambda context, builder, signature, arguments: arguments[0]


def _require_integers(what: str, *arguments: Any) -> None:
    if not all(isinstance(argument, types.Integer) for argument in arguments):
        raise TypeError(f"a Search takes {what} as integers, not {', '.join(map(str, arguments))}")


def _is_omitted(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.Omitted | types.NoneType)


def _require_flag(what: str, value: Any) -> None:
    if not isinstance(value, bool | types.Boolean | types.Omitted):
        raise TypeError(f"{what} is True or False, not {value}")


def _unit(search: Any, unit: Any) -> Any:
    """A unit's index, once its type and range are checked. Only the overload below ever runs."""


@overload(_unit)
def _compile_unit(search: Any, unit: Any) -> Any:
    _require_integers("units and hexes", unit)

    def checked(search: Any, unit: Any) -> Any:
        if not 0 <= unit < len(_line(search).hex):
            raise ScenarioError("a unit index is out of range")
        return types.int64(unit)

    return checked


@overload_method(HandleType, "push")
def _push(search: Any, unit: Any, hex: Any) -> Any:
    _require_integers("units and hexes", unit, hex)

    def push(search: Any, unit: Any, hex: Any) -> None:
        line = _line(search)
        if not -1 <= hex < line.strips.hexes:
            raise ScenarioError("push: the hex is out of range")
        if not call(line.push, (line, _unit(search, unit), types.int64(hex))):
            raise ScenarioError(_NO_ROOM)

    return push


@overload_method(HandleType, "pop")
def _pop(search: Any) -> Any:
    def pop(search: Any) -> None:
        if not call(_line(search).pop, (_line(search),)):
            raise IndexError("pop at depth 0: there is no move to take back")

    return pop


def _ends(place: Any) -> Any:
    """How many hexes name a place, and then those hexes, for `find_place`. Only the overload below ever runs."""


@overload(_ends, strict=False)
def _compile_ends(place: Any) -> Any:
    if isinstance(place, types.Integer):
        return lambda place: (1, types.int64(place), types.int64(place))
    is_row = isinstance(place, types.Array) and place.ndim == 1
    parts = place if isinstance(place, types.BaseTuple) else [place.dtype if is_row else place]
    _require_integers("a hex, or a pair of them,", *parts)

    def pair(place: Any) -> tuple[int, int, int]:
        if len(place) != 2:
            raise ScenarioError("a hexside is a pair of hexes")
        return 2, types.int64(place[0]), types.int64(place[1])

    return pair


@kernel
def _checked_marker(result: int) -> int:
    if result == NOT_READY:
        raise ScenarioError("unknown marker: its number must come from this search's marker_number(name)")
    if result == WRONG_KIND:
        raise ScenarioError("a marker of hexes takes one hex, and a marker of hexsides takes a pair")
    if result == OUT_OF_RANGE:
        raise ScenarioError("a marker's hex is out of range")
    if result == NOT_NEIGHBOURS:
        raise ScenarioError("the two hexes of a hexside are not neighbours")
    if result == NO_ROOM:
        raise ScenarioError(_NO_ROOM)
    return result


@overload_method(HandleType, "push_marker", strict=False)
def _push_marker(search: Any, marker: Any, place: Any, value: Any = True) -> Any:
    _require_integers("markers, from marker_number(name),", marker)
    _require_flag("a marker's value", value)

    def push_marker(search: Any, marker: Any, place: Any, value: Any = True) -> None:
        ends, origin, hex = _ends(place)
        _checked_marker(play_marker(_line(search), types.int64(marker), ends, origin, hex, int(value)))

    return push_marker


@overload_method(HandleType, "has_marker", strict=False)
def _has_marker(search: Any, marker: Any, place: Any) -> Any:
    _require_integers("markers, from marker_number(name),", marker)

    def has_marker(search: Any, marker: Any, place: Any) -> bool:
        ends, origin, hex = _ends(place)
        return _checked_marker(read_marker(_line(search), types.int64(marker), ends, origin, hex)) != 0

    return has_marker


@overload_method(HandleType, "push_weather", strict=False)
def _push_weather(search: Any, weather: Any) -> Any:
    _require_integers("weathers, from weather_number(name),", weather)

    def push_weather(search: Any, weather: Any) -> None:
        result = play_weather(_line(search), types.int64(weather))
        if result == NOT_READY:
            raise ScenarioError("unknown weather: its number must come from this search's weather_number(name)")
        if result == NO_ROOM:
            raise ScenarioError(_NO_ROOM)

    return push_weather


@overload_method(HandleType, "push_unit", strict=False)
def _push_unit(search: Any, unit: Any, number: Any = None) -> Any:
    is_alone = _is_omitted(number)
    _require_integers("units, and numbers from unit_number(unit, ...),", unit, *([] if is_alone else [number]))
    if is_alone:
        return lambda search, unit, number=None: _checked_form(play_form(_line(search), -1, types.int64(unit)))
    return lambda search, unit, number=None: _checked_form(
        play_form(_line(search), _unit(search, unit), types.int64(number))
    )


@kernel
def _checked_form(result: int) -> None:
    if result == NOT_READY:
        raise ScenarioError("push_unit: the number must come from this search's unit_number(unit, ...)")
    if result == WRONG_KIND:
        raise ScenarioError("push_unit: that number is another unit's")
    if result == NO_ROOM:
        raise ScenarioError(_NO_ROOM)


@overload_method(HandleType, "push_position", strict=False)
def _push_position(search: Any, hexes: Any) -> Any:
    if not (isinstance(hexes, types.Array) and hexes.ndim == 1 and isinstance(hexes.dtype, types.Integer)):
        raise TypeError(f"a position is a one-dimensional array of integers, not {hexes}")
    lowest = -1 if hexes.dtype.signed else 0

    def push_position(search: Any, hexes: Any) -> None:
        if len(hexes) != len(_line(search).hex):
            raise ScenarioError("push_position: hexes must have one entry a unit")
        result = play_position(_line(search), hexes, lowest)
        if result == OUT_OF_RANGE:
            raise ScenarioError("push_position: a hex is out of range")
        if result == NO_ROOM:
            raise ScenarioError(_NO_ROOM)

    return push_position


def _march(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any, with_routes: Any) -> Any:
    """Search from a unit, and return its marcher and how many hexes that found. Only the overload below ever runs."""


@overload(_march)
def _compile_march(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any, with_routes: Any) -> Any:
    _require_integers("cost tables, from costs_number(costs),", costs)
    _require_flag("stop_in_zones", stop_in_zones)
    rounding = 1 + 16 * float(np.finfo(np.float32 if points == types.float32 else float).eps)

    def march(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any, with_routes: Any) -> Any:
        line, index = _line(search), _unit(search, unit)
        at = mover_at(line, types.int64(costs), index)
        if at < 0:
            raise ScenarioError("unknown cost table: its number must come from this search's costs_number(costs)")
        if not 0 <= points <= MOST_POINTS:
            raise ScenarioError("points must be from 0 to 1,000,000,000")
        mover = line.movers[at]
        prices = float(points) * mover.marcher.denominator / mover.marcher.numerator
        limit = int(min(prices * rounding, 2.0**60))  # a third of a point may fall just short as a float
        return mover.marcher, call(line.reach, (line, mover, index, limit, int(stop_in_zones), int(with_routes)))

    return march


@overload_method(HandleType, "reachable", strict=False)
def _reachable(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any = False) -> Any:
    def reachable(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any = False) -> Any:
        marcher, count = _march(search, unit, points, costs, stop_in_zones, False)
        hexes = np.empty(count, np.int64)
        for each in range(count):
            hexes[each] = marcher.found[each]
        return hexes

    return reachable


@overload_method(HandleType, "routes", strict=False)
def _routes(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any = False) -> Any:
    def routes(search: Any, unit: Any, points: Any, costs: Any, stop_in_zones: Any = False) -> Any:
        marcher, count = _march(search, unit, points, costs, stop_in_zones, True)
        hexes, spent, previous = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
        for each in range(count):
            hexes[each], previous[each] = marcher.found[each], marcher.lists.came_from[marcher.found[each]]
            spent[each] = float(marcher.costs[each]) * marcher.numerator / marcher.denominator
        return hexes, spent, previous

    return routes


def _side(side: Any) -> Any:
    """A side's place, or EVERY_SIDE if none is given. Only the overload below ever runs."""


@overload(_side, strict=False)
def _compile_side(side: Any) -> Any:
    if _is_omitted(side):
        return lambda side: EVERY_SIDE
    _require_integers("sides, by their places in search.sides,", side)
    return lambda side: types.int64(side) if side >= 0 else EVERY_SIDE - 1


@overload_method(HandleType, "grade_of", strict=False)
def _grade_of(search: Any, unit: Any) -> Any:
    return lambda search, unit: ask_gauge(_line(search), GRADE, _unit(search, unit), 0, 0)


@overload_method(HandleType, "slack_of", strict=False)
def _slack_of(search: Any, unit: Any) -> Any:
    return lambda search, unit: float_of_bits(ask_gauge(_line(search), SLACK, _unit(search, unit), 0, 0))


@overload_method(HandleType, "shortfall_of", strict=False)
def _shortfall_of(search: Any, unit: Any) -> Any:
    return lambda search, unit: float_of_bits(ask_gauge(_line(search), SHORTFALL, _unit(search, unit), 0, 0))


@overload_method(HandleType, "count_in", strict=False)
def _count_in(search: Any, grade: Any, side: Any = None) -> Any:
    _require_integers("grades, from grade_number(name),", grade)
    return lambda search, grade, side=None: ask_gauge(_line(search), COUNT_IN, types.int64(grade), 0, _side(side))


@overload_method(HandleType, "layer_size", strict=False)
def _layer_size(search: Any, layer: Any, side: Any = None) -> Any:
    _require_integers("layers, from layer_number(name),", layer)
    return lambda search, layer, side=None: ask_gauge(_line(search), LAYER_SIZE, types.int64(layer), 0, _side(side))


@overload_method(HandleType, "cost_at", strict=False)
def _cost_at(search: Any, leg: Any, hex: Any, side: Any = None) -> Any:
    _require_integers("hexes, and legs from layer_number(name),", leg, hex)

    def cost_at(search: Any, leg: Any, hex: Any, side: Any = None) -> Any:
        return float_of_bits(ask_gauge(_line(search), COST, types.int64(leg), types.int64(hex), _side(side)))

    return cost_at


@overload_method(HandleType, "units_in", strict=False)
def _units_in(search: Any, hex: Any) -> Any:
    _require_integers("units and hexes", hex)

    def units_in(search: Any, hex: Any) -> Any:
        line = _line(search)
        if not 0 <= hex < line.strips.hexes:
            raise ScenarioError("units_in: the hex is out of range")
        units = np.empty(list_stack(line, types.int64(hex)), np.int64)
        for each in range(len(units)):
            units[each] = line.listed[each]
        return units

    return units_in


@inline
def _is_supplied_by_any(line: LineState, unit: int) -> bool:
    supplied = False
    for side in range(line.sides):
        supplied |= is_supplied(line.states[line.first + side], unit)
    return supplied


@overload_method(HandleType, "hex_of", strict=False)
def _hex_of(search: Any, unit: Any) -> Any:
    return lambda search, unit: _line(search).hex[_unit(search, unit)]


@overload_method(HandleType, "is_supplied", strict=False)
def _is_supplied(search: Any, unit: Any) -> Any:
    return lambda search, unit: _is_supplied_by_any(_line(search), _unit(search, unit))


@overload_method(HandleType, "count_of", strict=False)
def _count_of(search: Any, side: Any) -> Any:
    _require_integers("sides, by their places in search.sides,", side)

    def count_of(search: Any, side: Any) -> int:
        line = _line(search)
        if not 0 <= side < line.sides:
            raise ScenarioError("count_of: the side is out of range")
        return line.states[line.first + types.int64(side)].count

    return count_of


overload_attribute(HandleType, "count")(lambda search: lambda search: _line(search).count)
overload_attribute(HandleType, "depth")(lambda search: lambda search: _line(search).depth)
overload_attribute(HandleType, "key")(lambda search: lambda search: _line(search).key)
