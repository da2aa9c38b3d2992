"""Read the parts of a document that every game shares: the map, sets of hexes, and units."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import fields
from decimal import Decimal
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid, parse_label
from fastsupply.board.hexsets import directions, hex_mask, hexside_pairs, words
from fastsupply.board.map import ROUTES, Hexside, Map, Terrain
from fastsupply.board.numbering import Numbering
from fastsupply.board.units import MAX_NAME_LENGTH, MAX_UNITS, Properties, Units, a_name
from fastsupply.checks import choose, within
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.npz_file import StoredArray
from fastsupply.formats.table import REQUIRED, Readers, Table, convert, expect, names
from fastsupply.values import Options

TERRAIN_KEYS = {str(kind.name).lower(): kind for kind in Terrain}
ROUTE_KEYS = {str(kind.name).lower(): kind for kind in Hexside if kind & ROUTES}
HEXSIDE_KEYS = {str(kind.name).lower(): kind for kind in Hexside if not kind & ROUTES}
_GRID_KEYS = ("layout", "first", "last", "numbering", "rows_upward")
UNIT_KEYS = ("id", "side", "hex", "combat", "zoc")


def _label(value: Any, width: int) -> str:
    """A label as text. A bare number gets back the leading zeros that TOML cannot hold."""
    if type(value) is int and value >= 0:
        return str(value).zfill(width)
    if type(value) in (str, Decimal):
        return str(value)
    raise ScenarioError(f"expected a hex label, found {shown(value)}")


def _map_table(top: Table) -> Table:
    return top.table("map", (*_GRID_KEYS, "terrain", "routes", "hexsides"), REQUIRED)


def read_grid(top: Table) -> Grid:
    """The map's size and numbering, for which no array is made."""
    table = _map_table(top)
    corners = {key: table.take(key, lambda value: _label(value, 0).strip()) for key in ("first", "last")}
    plain = [key for key, label in corners.items() if "." not in label]
    # A corner in quotes shows the labels' width. A bare one may have lost a leading zero.
    quoted = [len(corners[key]) for key in plain if isinstance(table.values[key], str)]
    width = max(quoted or [len(corners[key]) for key in plain] or [0])
    width += width % 2
    numbering = table.take("numbering", lambda value: Numbering(expect(value, str)), None)
    upward, layout = table.take("rows_upward", bool, False), table.take("layout", str)
    parse, width = (parse_label, width) if numbering is None else (numbering.parse, len(numbering.label(1, 1)))
    (left, top), (right, bottom) = (table.take(key, lambda value: parse(_label(value, width))) for key in corners)
    with table.at():
        rows = top - bottom + 1 if upward else bottom - top + 1
        if right < left or rows < 1:
            hint = "; if rows are counted from the bottom, add rows_upward = true" * (right >= left and not upward)
            raise ScenarioError(f"last = {corners['last']} is above or left of first = {corners['first']}{hint}")
        first = corners["first"] if "." in corners["first"] else f"{left:0{width // 2}}{top:0{width // 2}}"
        first, pattern = (first, None) if numbering is None else (numbering.label(left, top), numbering.pattern)
        return Grid(rows, right - left + 1, layout, first=first, numbering=pattern, rows_upward=upward)


def stored(value: Any) -> StoredArray:
    if not isinstance(value, StoredArray):
        raise ScenarioError(f"expected an array, found {shown(value)}")
    return value


def _column(read: Any, values: Any) -> list[Any]:
    return [None if value is None else convert(value, read) for value in expect(values, list)]


def read_options(top: Table, kind: type[Options]) -> Any:
    options = top.table("options")
    given = options.given({field.name: bool if isinstance(field.default, bool) else int for field in fields(kind)})
    with options.at():
        return kind(**given)


class LabelReader:
    """Turns a file's labels into flat indices and masks."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        digits = f"[0-9]{{1,{len(grid.first) - 1}}}"
        self._short_label = re.compile(rf"(?<![0-9])(?<![0-9]\.){digits}(?![0-9]|\.[0-9])")

    def labels(self, value: Any) -> list[str]:
        items = value if isinstance(value, list) else [value]
        if self.grid.dot and (bare := [item for item in items if type(item) is int]):
            raise ScenarioError(f"{bare[0]} is ambiguous on a map whose labels are dotted, as in {self.grid.first}")
        labels = [_label(item, len(self.grid.first)) for item in items]
        return (
            [self._short_label.sub(self._widened, label) for label in labels] if self.grid.first.isdecimal() else labels
        )

    def _widened(self, match: re.Match[str]) -> str:
        """A label shorter than the map's has either lost its leading zeros, or is in equal halves as it stands."""
        short, readings = match[0], set()
        for label in (short, short.zfill(len(self.grid.first))):
            with suppress(ScenarioError):
                readings.add(self.grid.label(self.grid.index_as_written(label)))
        if len(readings) > 1:
            raise ScenarioError(f"{short} could be {' or '.join(sorted(readings))}; write it in full")
        return readings.pop() if readings else short

    def hex(self, value: Any) -> int:
        return self.grid.index(self.labels([value])[0])

    def hexes(self, value: Any) -> NDArray[np.bool_]:
        if isinstance(value, list) and any(isinstance(part, StoredArray) for part in value):  # twin sides' sources
            return np.logical_or.reduce([self.hexes(part) for part in value])
        is_array = isinstance(value, StoredArray)
        return hex_mask(self.grid, value.read(self.grid.shape) if is_array else self.labels(value))

    def hexsides(self, value: Any) -> NDArray[np.int64]:
        is_array = isinstance(value, StoredArray)
        return hexside_pairs(self.grid, value.read((None, 2), 3 * self.grid.size) if is_array else self.labels(value))

    def by_hex(self, value: Any) -> dict[str, Any]:
        """A table whose keys are labels."""
        entries = {}
        for key, entry in expect(value, dict).items():
            if isinstance(entry, dict):
                raise ScenarioError(f"put quotes round the dotted label that starts {shown(key)}")
            if (label := self.grid.label(self.hex(key))) in entries:
                raise ScenarioError(f"{label} is given twice")
            entries[label] = entry
        return entries


class BoardReader(LabelReader):
    """Reads the `[map]` table, unless an importer has put a Map there; its methods then read other values."""

    def __init__(self, top: Table) -> None:
        if isinstance(hexmap := top.values.get("map"), Map):
            super().__init__(hexmap.grid)
            self.map = hexmap
            return
        table = _map_table(top)
        super().__init__(grid := read_grid(top))
        if isinstance(table.values.get("terrain"), StoredArray):
            table.only((*_GRID_KEYS, "terrain", "hexsides"))
            terrain = table.take("terrain", lambda value: value.read(grid.shape))
            planes = table.take("hexsides", lambda value: stored(value).read((3, *grid.shape)))
            hexsides = np.moveaxis(np.concatenate([planes, np.zeros_like(planes)]), 0, -1)
        else:
            terrain, hexsides = self._terrain(table), self._hexsides(table)
        with table.at():
            self.map = Map(grid, terrain, hexsides)

    def _chains(self, value: Any) -> Iterator[list[str]]:
        entries = value if isinstance(value, list) else [value]
        chains = [[word for text in self.labels(entry) for word in words(text)] for entry in entries]
        # A flat list of single labels can only mean one chain.
        if all(len(chain) == 1 and not isinstance(entry, list) for chain, entry in zip(chains, entries, strict=True)):
            chains = [[chain[0] for chain in chains]]
        yield from chains

    def _route_steps(self, value: Any) -> NDArray[np.int64]:
        steps = [np.empty((0, 2), np.int64)]
        for number, chain in enumerate(self._chains(value), 1):
            with located(f"chain {number}"):
                for word in (word for word in chain if ".." in word):
                    raise ScenarioError(f"{shown(word)} is a rectangle; a route lists each of its hexes in order")
                if len(chain) == 1:
                    raise ScenarioError(f"{shown(chain[0])} is one hex; a route joins at least two")
                steps.append(np.array(list(pairwise(map(self.grid.index, chain))), np.int64).reshape(-1, 2))
                directions(self.grid, steps[-1])
        return np.concatenate(steps)

    def _terrain(self, table: Table) -> NDArray[np.uint16]:
        terrain = np.zeros(self.grid.shape, np.uint16)
        listed = table.table("terrain", TERRAIN_KEYS)
        for key, kind in TERRAIN_KEYS.items():
            if key in listed:
                terrain[listed.take(key, self.hexes)] |= np.uint16(kind)
        return terrain

    def _hexsides(self, table: Table) -> NDArray[np.uint8]:
        hexsides = np.zeros((self.grid.size, 6), np.uint8)
        for name, keys, read in (
            ("routes", ROUTE_KEYS, self._route_steps),
            ("hexsides", HEXSIDE_KEYS, self.hexsides),
        ):
            listed = table.table(name, keys)
            for key, kind in keys.items():
                if key in listed:
                    pairs = listed.take(key, read)
                    with listed.at(key):
                        hexsides[pairs[:, 0], directions(self.grid, pairs)] |= np.uint8(kind)
        return hexsides.reshape(*self.grid.shape, 6)

    def units(self, top: Table, sides: Collection[str] | None, checks: Properties) -> Units:
        """`sides` is None where the scenario names them."""
        properties: Readers = {key: partial(check, key) for key, check in checks.items()}
        if isinstance(columns := top.values.get("units"), dict) and isinstance(columns.get("hex"), StoredArray):
            return self._unit_columns(top.table("units", (*UNIT_KEYS, "sides", *properties)), properties)
        read_side = str if sides is None else lambda value: choose("side", value, sides)
        rows = [
            (
                unit.take("id", lambda value: a_name("id", expect(value, str))),
                unit.take("side", read_side),
                unit.take("hex", self.hex, -1),
                unit.take("combat", bool, True),
                unit.take("zoc", bool, True),
                *(unit.take(key, read, None) for key, read in properties.items()),
            )
            for unit in top.tables("units", (*UNIT_KEYS, *properties))
        ]
        with top.at("units"):
            return Units(**{key: [row[n] for row in rows] for n, key in enumerate((*UNIT_KEYS, *properties))})

    def _unit_columns(self, table: Table, properties: Readers) -> Units:
        more = {key: table.take(key, partial(_column, read)) for key, read in properties.items() if key in table}
        hexes = table.take("hex", lambda value: value.read((None,), MAX_UNITS))
        side, combat, zoc = (
            table.take(key, lambda value: stored(value).read(hexes.shape)) for key in ("side", "combat", "zoc")
        )
        sides = table.take("sides", names)
        text = table.take("id", lambda value: stored(value).read((None,), len(hexes) * (4 * MAX_NAME_LENGTH + 1)))
        with table.at():
            within("side", side, 0, len(sides) - 1)
            try:
                ids = text.tobytes().decode().split("\n")[:-1]
            except UnicodeDecodeError:
                raise ScenarioError("the ids are not UTF-8 text") from None
            return Units([sides[code] for code in side.tolist()], hexes, id=ids, combat=combat, zoc=zoc, **more)
