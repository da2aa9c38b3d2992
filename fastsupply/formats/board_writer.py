"""Write the parts of a document that every game shares. `binary` keeps the large ones as arrays."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Hexside, Map
from fastsupply.board.units import Units
from fastsupply.formats.board_reader import HEXSIDE_KEYS, ROUTE_KEYS, TERRAIN_KEYS

_WORDS_A_LINE = 12


def _wrapped(words: list[str]) -> str:
    return "\n".join(" ".join(words[at : at + _WORDS_A_LINE]) for at in range(0, len(words), _WORDS_A_LINE))


def without_empties(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if not isinstance(value, str | list | dict) or value}


def plain(value: Any) -> Any:
    """A value as TOML and JSON can hold it. A fraction that is not whole becomes text, such as "1/3"."""
    if isinstance(value, Fraction):
        return value.numerator if value.denominator == 1 else str(value)
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    return [plain(inner) for inner in value] if isinstance(value, tuple | list) else value


class BoardWriter:
    def __init__(self, hexmap: Map, binary: bool) -> None:
        self._map, self._grid, self._binary = hexmap, hexmap.grid, binary

    def hexes(self, mask: NDArray[np.bool_]) -> Any:
        """As text, each run down a column is one `a..b`."""
        if self._binary:
            return mask if mask.any() else ""
        columns, rows = np.nonzero(np.diff(mask.T, prepend=False, append=False))
        firsts = rows[::2] * self._grid.columns + columns[::2]
        lasts = (rows[1::2] - 1) * self._grid.columns + columns[::2]
        runs = zip(firsts.tolist(), lasts.tolist(), strict=True)
        return _wrapped(["..".join(map(self._grid.label, dict.fromkeys(run))) for run in runs])

    def hex_sets(self, masks: Mapping[str, NDArray[np.bool_]]) -> dict[str, Any]:
        return without_empties({name: self.hexes(mask) for name, mask in masks.items()})

    def hexsides(self, pairs: NDArray[np.int64]) -> Any:
        if self._binary and len(pairs):
            return pairs
        return _wrapped(["/".join(map(self._grid.label, pair)) for pair in pairs.tolist()])

    def _pairs(self, kind: Hexside) -> NDArray[np.int64]:
        row, column, direction = np.nonzero(self._map.hexsides[..., :3] & int(kind))
        hexes = row * self._grid.columns + column
        return np.stack([hexes, self._grid.neighbours(hexes)[np.arange(len(hexes)), direction]], axis=1)

    def _chains(self, kind: Hexside) -> list[str]:
        """Cover a route's steps with few chains, by starting at loose ends first."""
        links = defaultdict(list)
        for first, second in self._pairs(kind).tolist():
            links[first].append(second)
            links[second].append(first)
        chains = []
        for start in sorted(links, key=lambda hex: (len(links[hex]) % 2 == 0, hex)):
            while links[start]:
                chain = [start]
                while links[chain[-1]]:
                    chain.append(links[chain[-1]].pop())
                    links[chain[-1]].remove(chain[-2])
                chains.append(" ".join(map(self._grid.label, chain)))
        return chains

    def map(self) -> dict[str, Any]:
        grid, hexmap = self._grid, self._map
        table: dict[str, Any] = {
            "layout": grid.layout,
            "first": grid.first,
            "last": grid.label(grid.size - 1),
        }
        table |= {key: value for key in ("numbering", "rows_upward") if (value := getattr(grid, key))}
        if self._binary:
            return table | {"terrain": hexmap.terrain, "hexsides": np.moveaxis(hexmap.hexsides, -1, 0)[:3]}
        features: dict[str, dict[str, Any]] = {
            "terrain": {key: self.hexes(hexmap.hexes_with(kind)) for key, kind in TERRAIN_KEYS.items()},
            "routes": {key: self._chains(kind) for key, kind in ROUTE_KEYS.items()},
            "hexsides": {key: self.hexsides(self._pairs(kind)) for key, kind in HEXSIDE_KEYS.items()},
        }
        return table | without_empties({name: without_empties(listed) for name, listed in features.items()})

    def record(self, record: Any, hex_fields: Collection[str] = ("hex",)) -> dict[str, Any]:
        """A dataclass as a table, leaving out what has its default."""
        values = {field.name: getattr(record, field.name) for field in fields(record)}
        kept = {field.name for field in fields(record) if values[field.name] != field.default}
        return {
            key: self._grid.label(value) if key in hex_fields else plain(value)
            for key, value in values.items()
            if key in kept
        }

    def units(self, units: Units, converters: Mapping[str, Callable[[Any], Any]] | None = None) -> Any:
        """`converters` give the written form of those properties that need one."""
        properties = {
            key: [None if value is None else (converters or {}).get(key, plain)(value) for value in values]
            for key, values in units.properties.items()
        }
        if self._binary:
            sides, codes = np.unique(units.side, return_inverse=True)
            return {
                "id": np.frombuffer("\n".join([*units.id, ""]).encode(), np.uint8),
                "sides": sides.tolist(),
                "side": codes.astype(np.int32),
                "hex": units.hex,
                "combat": units.combat,
                "zoc": units.zoc,
                **properties,
            }
        tables = []
        for unit, name in enumerate(units.id):
            table: dict[str, Any] = {"id": name, "side": str(units.side[unit])}
            if units.hex[unit] >= 0:
                table["hex"] = self._grid.label(units.hex[unit])
            table |= {key: values[unit] for key, values in properties.items() if values[unit] is not None}
            tables.append(table | {key: False for key in ("combat", "zoc") if not getattr(units, key)[unit]})
        return tables
