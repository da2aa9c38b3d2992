"""A file may list one side twice, with its accents encoded in two ways. Saved files of format 1 can have this."""

from collections.abc import Callable
from typing import Any

from fastsupply.errors import composed, fold, warn
from fastsupply.formats.table import Table


def both_sources(first: Any, second: Any) -> list[Any]:
    return [item for hexes in (first, second) for item in (hexes if isinstance(hexes, list) else [hexes])]


def join_twin_sides(top: Table, key: str, both: Callable[[Any, Any], Any]) -> None:
    """In the table `key`, which is by side, `both` makes one value of the two."""
    if not isinstance(by_side := top.values.get(key), dict):
        return
    joined: dict[str, Any] = {}
    first_spelling: dict[str, str] = {}
    for side, value in by_side.items():
        first = first_spelling.setdefault(fold(side), side)
        if first != side and (composed(first) != first or composed(side) != side):
            warn(f"[{key}] spells {first} in two ways; they are read as one side")
            with top.at(key):
                joined[first] = both(joined[first], value)
        else:
            joined[side] = value
    top.values[key] = joined
