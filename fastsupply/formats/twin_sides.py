"""A file may list one side twice, with its accents encoded in two ways. Version 0.1.0 saved such files."""

import logging
from typing import Any

from fastsupply.errors import ScenarioError, composed, fold, fraction
from fastsupply.formats.board_writer import plain
from fastsupply.formats.table import Table

_warn = logging.getLogger("fastsupply").warning


def _both_sources(first: Any, second: Any) -> list[Any]:
    return [item for hexes in (first, second) for item in (hexes if isinstance(hexes, list) else [hexes])]


def _both_stores(first: Any, second: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        raise ScenarioError("a side is given twice")
    stores = second | first
    for key in first.keys() & second.keys():
        try:
            stores[key] = plain(fraction(key, first[key], 10**18) + fraction(key, second[key], 10**18))
        except ScenarioError:
            _warn("fastsupply: %s = %r is kept, and %r cannot be added to it", key, first[key], second[key])
    return stores


def join_twin_sides(top: Table) -> None:
    for key, both in (("sources", _both_sources), ("stores", _both_stores)):
        if not isinstance(by_side := top.values.get(key), dict):
            continue
        joined: dict[str, Any] = {}
        first_spelling: dict[str, str] = {}
        for side, value in by_side.items():
            first = first_spelling.setdefault(fold(side), side)
            if first != side and (composed(first) != first or composed(side) != side):
                _warn("fastsupply: [%s] spells %s in two ways; they are read as one side", key, first)
                with top.at(key):
                    joined[first] = both(joined[first], value)
            else:
                joined[side] = value
        top.values[key] = joined
