"""The rules' tables, and a scenario's changes to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Any

from fastsupply.checks import fraction, in_order, keyed, whole_number
from fastsupply.errors import ScenarioError, located
from fastsupply.values import Options

ARMS = ("infantry", "cavalry", "artillery")
GOING = ("open", "rough", "very_rough")
GARRISON, FLYING, DETACHMENT, BARRED = "garrison", "flying-column", "detachment", "barred"
USUAL_FORMATION = {"infantry": "heavy-march", "cavalry": "march", "artillery": "march"}
WEEK = 7


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """The limits and optional rules of a file's `[options]` table. docs/colonial.md explains each one."""

    line_days: int = 3  # of a loaded train, in each stage
    stray_days: int = 3
    detachment_days: int = 3
    rest_days: int = 7
    recovery_percent: int = 5
    loss_percent: int | None = None  # the chance that stragglers in hostile country are lost for good
    trains_pay_artillery_costs: bool = False


def _row(supply: int, integral: int, weekly: int, movement: int, *stragglers: int) -> dict[str, Any]:
    by_roll = (*stragglers, *[0] * (6 - len(stragglers)))
    return {"supply": supply, "integral": integral, "weekly": weekly, "movement": movement, "stragglers": by_roll}


DEFAULTS: dict[str, Any] = {
    "formations": {
        "infantry": {
            GARRISON: _row(1, 0, 0, 0, 10, 5, 5),
            "heavy-march": _row(1, 2, 1, 4, 10, 5, 5),
            "light-march": _row(2, 4, 2, 6, 5, 5),
            FLYING: _row(1, 3, 1, 8, 10, 5),
            DETACHMENT: _row(0, 0, 0, 6, 5, 5),
        },
        "cavalry": {
            GARRISON: _row(1, 0, 0, 0, 10, 5, 5),
            "march": _row(2, 2, 2, 12, 10, 5, 5),
            FLYING: _row(2, 2, 2, 12, 10, 5),
            DETACHMENT: _row(0, 0, 0, 12, 10, 5, 5),
        },
        "artillery": {
            GARRISON: _row(1, 0, 0, 0, 10, 5),
            "march": _row(1, 2, 1, 6, 10, 5),
            "mountain-guns": _row(1, 1, 1, 8, 10, 5),
        },
    },
    "costs": {
        "infantry": {"open": 4, "rough": 6, "very_rough": 8, "lake": 0},
        "cavalry": {"open": 4, "rough": 8, "very_rough": BARRED, "lake": 0},
        "artillery": {"open": 4, "rough": BARRED, "very_rough": BARRED, "lake": 0},
    },
    "forced_march": {"infantry": 2, "cavalry": 4, "artillery": 2},
    "train": {"loaded": 8, "empty": 12},
    "transport_asset": {"horses_or_camels": 100, "mules": 150, "wagons": 10, "trucks": 5},
}


def _percentages(value: Any) -> tuple[int, ...]:
    if len(value := in_order("it", value, 1000)) != 6:
        raise ScenarioError("expected six percentages, one for each face of the die")
    return tuple(whole_number("a percentage", each, 0, 100) for each in value)


def _checker(default: Any, path: tuple[str, ...]) -> Callable[[Any], Any]:
    if isinstance(default, dict):
        return lambda given: keyed(given, {key: _checker(inner, (*path, key)) for key, inner in default.items()})
    if path[-1] == "stragglers":
        return _percentages
    positive = path[0] in ("costs", "train", "transport_asset") and path[-1] != "lake"
    barrable = path[0] == "costs"
    return lambda given: (
        BARRED if barrable and str(given).casefold() == BARRED else fraction("it", given, 10_000, positive=positive)
    )


def is_nothing(given: Any) -> bool:
    return given is None or (isinstance(given, str | list | tuple) and not given)


def checked_changes(given: Any) -> Mapping[str, Any]:
    with located("tables"):
        return _checker(DEFAULTS, ())({} if is_nothing(given) else given)


def merged(changes: Any, default: Any = DEFAULTS) -> Any:
    """The default tables with a scenario's changes applied. Every figure is a Fraction."""
    if isinstance(default, dict):
        return MappingProxyType({key: merged((changes or {}).get(key), inner) for key, inner in default.items()})
    value = default if changes is None else changes
    return Fraction(value) if isinstance(value, int) else value
