"""The game's charts. They are the scenario's to give, and are checked when it is made."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import Any

from fastsupply.board.map import Terrain
from fastsupply.checks import fraction, keyed, optional_table, whole_number
from fastsupply.civilwar.rules import MAX_POINTS, SIDES
from fastsupply.errors import ScenarioError, located
from fastsupply.game.scenario import by_side
from fastsupply.wording import counted

TERRAINS = {str(kind.name).lower(): kind for kind in Terrain if kind != Terrain.WATER}
COST_KEYS = ("clear", *TERRAINS, "road", "river", "lake")
BARRED = "barred"


def _points(value: Any) -> int:
    return whole_number("it", value, 0, MAX_POINTS)


def none_if_empty(given: Any) -> Any:
    return None if isinstance(given, list | tuple) and not given else given


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def _entries(value: Any) -> list[Any]:
    if not _is_list(value) or not len(value):
        raise ScenarioError("expected a list that is not empty")
    return list(value)


def _by_turn(value: Any) -> int | tuple[int, ...]:
    return tuple(map(_points, _entries(value))) if _is_list(value) else _points(value)


def _costs(value: Any) -> Mapping[str, Any]:
    def cost(given: Any) -> Any:
        return BARRED if str(given).casefold() == BARRED else fraction("a cost", given, 1000, positive=True)

    return keyed(value, dict.fromkeys(COST_KEYS, cost), ["clear"])


def _results(value: Any) -> tuple[int, ...]:
    if len(_entries(value)) != 6:
        raise ScenarioError(f"expected six results, one for each face of the die, found {len(value)}")
    return tuple(map(_points, value))


def _bands(**columns: Callable[[Any], Any]) -> Callable[[Any], tuple[Mapping[str, Any], ...]]:
    def check(value: Any) -> tuple[Mapping[str, Any], ...]:
        bands = []
        for number, band in enumerate(_entries(value), 1):
            with located(f"band {number}"):
                bands.append(keyed(band, {"from": _points, "to": _points, **columns}, ["from", *columns]))
                if bands[-1].get("to", MAX_POINTS) < bands[-1]["from"]:
                    raise ScenarioError("'to' is below 'from'")
        for row in dict.fromkeys(band.get("intensity") for band in bands):
            with located("its bands" if row is None else f"intensity {row}"):
                _check_cover(sorted((b["from"], b.get("to", MAX_POINTS)) for b in bands if b.get("intensity") == row))
        return tuple(bands)

    return check


def _check_cover(ranges: list[tuple[int, int]]) -> None:
    for (_, end), (start, _) in pairwise([(0, min(ranges[0][0], 1) - 1), *ranges]):
        if start <= end:
            raise ScenarioError(f"overlap: two bands hold {start}")
        if start > end + 1:
            raise ScenarioError(f"gap: no band holds {end + 1}")


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "infantry_costs": _costs,
    "union_income": _by_turn,
    "town_multiple": _by_turn,
    "port_multiple": _by_turn,
    "rail_points": lambda value: MappingProxyType(by_side("it", value, SIDES, _by_turn)),
    "capacities": lambda value: keyed(value, dict.fromkeys(("supply-train", "army-hq"), _points)),
    "consumption": _bands(points=_results),
    "attrition": _bands(loss=_points),
    "combat_supply": _bands(intensity=lambda value: str(value).casefold(), points=_results),
}


def checked_tables(given: Any) -> Mapping[str, Any]:
    given = optional_table("tables", none_if_empty(given))
    with located("tables"):
        return keyed(given, _CHECKS)


def needed(tables: Mapping[str, Any], step: str, *keys: str) -> Any:
    """The table, or the entry of one, that a step cannot do without."""
    found: Any = tables
    for key in keys:
        if key not in found:
            raise ScenarioError(f"{step} needs tables.{'.'.join(keys)}, which is missing")
        found = found[key]
    return found


def for_turn(tables: Mapping[str, Any], step: str, turn: int, *keys: str) -> int:
    figures = needed(tables, step, *keys)
    if isinstance(figures, int):
        return figures
    if turn > len(figures):
        length = counted(len(figures), "turn")
        raise ScenarioError(f"{step} needs tables.{'.'.join(keys)} for turn {turn}, but it has {length}")
    return figures[turn - 1]


def band(
    tables: Mapping[str, Any], step: str, name: str, value: int, intensity: str | None = None
) -> Mapping[str, Any]:
    for each in needed(tables, step, name):
        if each.get("intensity") == intensity and each["from"] <= value <= each.get("to", value):
            return each
    row = "" if intensity is None else f" at intensity {intensity!r}"
    raise ScenarioError(f"{step} needs a band of tables.{name} that holds {value}{row}")
