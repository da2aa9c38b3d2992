"""Write the parts of a document that every game shares. `binary` keeps the large ones as arrays."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.features import KINDS, Feature
from fastsupply.board.hexsets import directions
from fastsupply.board.map import Map
from fastsupply.board.multi_sheet import Sheets
from fastsupply.board.sheet import Scheme
from fastsupply.board.steps import Steps, steps_of_mask, two_way
from fastsupply.board.units import Units
from fastsupply.values import changed_fields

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


def _stored(feature: Feature) -> dict[str, Any]:
    arrays = {} if feature.marks is None else {"at": feature.marks.at, "bytes": feature.marks.values}
    return {"kind": feature.kind, "name": feature.name} | {key: a for key, a in arrays.items() if a is not None}


class BoardWriter:
    """It writes whatever names the map has, since the scenario has already refused those that its game does not allow."""

    def __init__(self, hexmap: Map, binary: bool) -> None:
        self._map, self._grid, self._binary = hexmap, hexmap.grid, binary

    def hexes(self, mask: NDArray[np.bool_]) -> Any:
        """As text, each run down a column is one `a..b`."""
        if self._binary:
            return mask if mask.any() else ""
        numbers = np.arange(self._grid.columns), np.arange(self._grid.rows) * self._grid.columns
        # A sheet that is staggered against the map has the same rows of pointy-top hexes, but not the same columns.
        along_rows = self._grid.sheets is not None and not self._grid.flat_top
        starts, steps = numbers[::-1] if along_rows else numbers
        lines, ends = np.nonzero(np.diff(mask if along_rows else mask.T, prepend=False, append=False))
        firsts, lasts = starts[lines[::2]] + steps[ends[::2]], starts[lines[::2]] + steps[ends[1::2] - 1]
        runs = self._grid.label(np.stack([firsts, lasts], axis=1)).tolist()
        return _wrapped(["..".join(dict.fromkeys(run)) for run in runs])

    def hex_sets(self, masks: Mapping[str, NDArray[np.bool_]]) -> dict[str, Any]:
        return without_empties({name: self.hexes(mask) for name, mask in masks.items()})

    def hexsides(self, pairs: NDArray[np.int64]) -> Any:
        if self._binary and len(pairs):
            return pairs
        return _wrapped(self._joined("/", pairs))

    def _joined(self, sign: str, pairs: NDArray[np.int64]) -> list[str]:
        return [sign.join(labels) for labels in self._grid.label(pairs).tolist()]

    def _sides_and_one_way(self, steps: Steps) -> tuple[Steps, list[str]]:
        """Each whole hexside once, by hex and then direction, and the other steps as text."""
        both, sides = two_way(self._grid, steps), directions(self._grid, steps)
        order = np.lexsort((sides, steps[:, 0]))
        one_way = self._joined(">", steps[~both])
        return steps[order[(both & (sides < 3))[order]]], one_way

    def steps(self, steps: Steps) -> Any:
        """Ordered pairs. As text, a step and its reverse are one `a/b`, and a step alone is `a>b`."""
        if self._binary and len(steps):
            return steps
        pairs, one_way = self._sides_and_one_way(steps)
        return _wrapped(self._joined("/", pairs) + one_way)

    def _links(self, pairs: Steps) -> Any:
        if self._binary and len(pairs):
            return pairs
        both = two_way(self._grid, pairs)
        return _wrapped(self._joined("/", pairs[both & (pairs[:, 0] < pairs[:, 1])]) + self._joined(">", pairs[~both]))

    def _chains(self, pairs: NDArray[np.int64]) -> list[str]:
        """Cover a route's steps with few chains, by starting at loose ends first."""
        links = defaultdict(list)
        for first, second in pairs.tolist():
            links[first].append(second)
            links[second].append(first)
        labels = dict(zip(links, self._grid.label(np.fromiter(links, np.int64)).tolist(), strict=True))
        chains = []
        for start in sorted(links, key=lambda hex: (len(links[hex]) % 2 == 0, hex)):
            while links[start]:
                chain = [start]
                while links[chain[-1]]:
                    chain.append(links[chain[-1]].pop())
                    links[chain[-1]].remove(chain[-2])
                chains.append(" ".join(labels[hex] for hex in chain))
        return chains

    def map(self) -> dict[str, Any]:
        grid, hexmap = self._grid, self._map
        table: dict[str, Any] = {"layout": grid.layout}
        if grid.sheets is None:
            table |= {"first": grid.first, "last": grid.label(grid.size - 1)}
        unusual = {key: getattr(grid, key) for key in Scheme._fields}
        table |= {key: value for key, value in unusual.items() if value and value != "plain"}
        missing = hexmap.missing
        if isinstance(grid.labelling, Sheets):
            table["sheets"], missing = plain(grid.sheets), missing & ~grid.labelling.uncovered()
        if hexmap.has_missing and missing.any():
            table["missing"] = self.hexes(missing)
        links = {name: self._links(pairs) for name, pairs in hexmap.links.items()}
        table |= without_empties({"wrap": grid.wrap or "", "places": dict(grid.places), "links": links})
        if self._binary:
            table |= {"terrain": hexmap.terrain, "hexsides": np.moveaxis(hexmap.hexsides, -1, 0)[:3]}
            return table | without_empties({"named": [_stored(feature) for feature in hexmap.written_features]})
        listed: dict[str, Any] = {
            kind: {feature.name: self._listed(feature) for feature in hexmap.features if feature.kind == kind}
            for kind in KINDS
        }
        return table | without_empties(listed)

    def _listed(self, feature: Feature) -> Any:
        if feature.kind == "terrain":
            return self.hexes(self._map.hexes_named(feature.name))
        steps = steps_of_mask(self._grid, self._map.steps_named(feature.name))
        if feature.kind == "hexsides":
            return self.steps(steps)
        pairs, one_way = self._sides_and_one_way(steps)
        return self._chains(pairs) + one_way

    def record(self, record: Any, hex_fields: Collection[str] = ("hex",)) -> dict[str, Any]:
        """A dataclass as a table, leaving out what has its default."""
        values = changed_fields(record)
        return {key: self._grid.label(value) if key in hex_fields else plain(value) for key, value in values.items()}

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
        labels = self._grid.label(units.hex).tolist()
        tables = []
        for unit, name in enumerate(units.id):
            table: dict[str, Any] = {"id": name, "side": str(units.side[unit])}
            if labels[unit] is not None:
                table["hex"] = labels[unit]
            table |= {key: values[unit] for key, values in properties.items() if values[unit] is not None}
            tables.append(table | {key: False for key in ("combat", "zoc") if not getattr(units, key)[unit]})
        return tables
