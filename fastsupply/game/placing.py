"""Units moved and added by id and label."""

from collections.abc import Mapping
from typing import Any

from fastsupply.board.label_arrays import cells_of, each_hex, index_or_blank, is_many
from fastsupply.board.map import Map
from fastsupply.board.units import Units
from fastsupply.checks import instance
from fastsupply.errors import ScenarioError, located


def _place(hexmap: Map, hex: Any) -> int:
    """The flat index for a label or an index. It is -1 for empty text, a blank or -1, which all mean off the map."""
    if isinstance(hex, str):
        return hexmap.present_hex(hex) if hex.strip() else -1
    index = index_or_blank("a hex", hex, hexmap.grid.size - 1)
    return hexmap.present_hex(index) if index >= 0 else -1


def places(hexmap: Map, hex: Any) -> Any:
    """One flat index, or an array of them."""
    if is_many(hex):
        return each_hex("hex", cells_of("hex", hex), lambda cell: _place(hexmap, cell))
    return _place(hexmap, hex)


def moved_units(hexmap: Map, units: Units, moves: Mapping[Any, Any]) -> Units:
    hexes, seen = units.hex.copy(), set()
    for name, hex in instance("moves", moves, Mapping).items():
        unit = units.index(name)
        with located(f"unit {units.id[unit]!r}"):
            if unit in seen:
                raise ScenarioError("it is given twice")
            hexes[unit] = _place(hexmap, hex)
        seen.add(unit)
    return units.replace(hex=hexes)
