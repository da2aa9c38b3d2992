"""Read the parts of a document that every game shares: the map, sets of hexes, and units."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.features import KINDS, Feature, Kind, byte_count, within_memory
from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import hex_mask, words
from fastsupply.board.links import MAX_LINKS
from fastsupply.board.map import FIXED_KEYS, Map, check_name_count, read_feature
from fastsupply.board.multi_sheet import SHEET_KEYS
from fastsupply.board.names import MAX_NAME_LENGTH, check_name
from fastsupply.board.numbering import Numbering
from fastsupply.board.sheet import Scheme, Sheet
from fastsupply.board.steps import Steps, hexside_pairs, step_pairs
from fastsupply.board.units import MAX_UNITS, Properties, Units, a_name
from fastsupply.checks import choose, within
from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.npz_file import StoredArray
from fastsupply.formats.table import REQUIRED, PlacedTable, Readers, Table, convert, expect, names

_GRID_KEYS = (*Scheme._fields, "first", "last", "sheets", "missing", "wrap", "places", "links")
UNIT_KEYS = ("id", "side", "hex", "combat", "zoc")
_UNIT_DEFAULTS = {"hex": -1, "combat": True, "zoc": True}


def _label(value: Any, width: int) -> str:
    """A label as text. A bare number gets back the leading zeros that TOML cannot hold."""
    if type(value) is int and value >= 0:
        return str(value).zfill(width)
    if type(value) in (str, Decimal):
        return str(value)
    raise ScenarioError(f"expected a hex label, found {shown(value)}")


def _map_table(top: Table) -> Table:
    table = top.table("map", default=REQUIRED)
    is_binary = isinstance(table.values.get("terrain"), StoredArray)
    return table.only((*_GRID_KEYS, "terrain", "named" if is_binary else "routes", "hexsides"))


def _corners(table: Table, scheme: Scheme) -> dict[str, str]:
    """`first` and `last`, with any leading zeros that a bare number has lost."""
    corners = {key: table.take(key, lambda value: _label(value, 0).strip()) for key in ("first", "last")}
    plain = {key: len(label.replace("-", "")) for key, label in corners.items() if "." not in label}
    # A corner in quotes shows the labels' width.
    quoted = [length for key, length in plain.items() if isinstance(table.values[key], str)]
    width = max(quoted or plain.values(), default=0)
    width = width + width % 2 if scheme.numbering is None else len(scheme.style().label(1, 1))
    style = scheme.style(width // 2)
    numbers = {key: table.take(key, lambda value: style.parse(_label(value, width))) for key in corners}
    with table.at():
        first = corners["first"] if "." in corners["first"] else style.label(*numbers["first"])
    return {"first": first, "last": _label(table.values["last"], width).strip()}


def _sheets(table: Table, scheme: Scheme) -> dict[str, Any]:
    for key in ("first", "last"):
        if key in table:
            raise ScenarioError(f"map.{key}: a map of sheets has none of its own; give it for each sheet")
    sheets = {}
    for prefix, entry in table.take("sheets", dict).items():
        sheet = Table(entry, f"map.sheets.{prefix}").only(SHEET_KEYS)
        sheets[prefix] = sheet.values | _corners(sheet, scheme)
    return sheets


def read_grid(top: Table) -> Grid:
    """The map's size and numbering, for which no array is made."""
    table = _map_table(top)
    grid = _plain_grid(table)
    if "wrap" not in table and "places" not in table:
        return grid
    names, labels = table.table("places"), LabelReader(grid)
    places = {name: names.take(name, lambda value: grid.label(labels.one_hex(value))) for name in names.spellings()}
    wrap = table.take("wrap", bool, False)
    with table.at():
        return grid.replace(wrap=wrap, places=places)


def read_missing(top: Table, grid: Grid) -> NDArray[np.bool_]:
    return _map_table(top).take("missing", LabelReader(grid).hexes, hex_mask(grid, ()))


def _plain_grid(table: Table) -> Grid:
    given = {
        "layout": table.take("layout", str),
        "numbering": table.take("numbering", lambda value: Numbering(expect(value, str)).pattern, None),
        "rows_upward": table.take("rows_upward", bool, False),
        "columns_leftward": table.take("columns_leftward", bool, False),
        "counting": table.take("counting", str, "plain"),
    }
    with table.at():
        scheme = Scheme(**given).checked()
    if "sheets" in table:
        sheets = _sheets(table, scheme)
        with table.at():
            return Grid.from_sheets(sheets, **given)
    corners = _corners(table, scheme)
    with table.at():
        return Grid.of(Sheet.between(corners["first"], corners["last"], scheme))


def stored(value: Any) -> StoredArray:
    if not isinstance(value, StoredArray):
        raise ScenarioError(f"expected an array, found {shown(value)}")
    return value


def _column(read: Any, values: Any) -> list[Any]:
    return [None if value is None else convert(value, read) for value in expect(values, list)]


def stored_units(table: Table, properties: Readers) -> Units:
    """The units of an .npz file, which has a column for each key."""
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


def _check_distinct(ids: list[str], entries: list[Any]) -> None:
    first: dict[str, str] = {}
    for number, (id, entry) in enumerate(zip(ids, entries, strict=True), 1):
        place = entry.place if isinstance(entry, PlacedTable) else f"units #{number}"
        if id in first:
            raise ScenarioError(f"{place}: duplicate id {shown(id)}; {first[id]} has it too")
        first[id] = place


class LabelReader:
    """Turns a file's labels into flat indices and masks."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid

    def labels(self, value: Any) -> list[str]:
        items = value if isinstance(value, list) else [value]
        if self.grid.dot and (bare := [item for item in items if type(item) is int]):
            raise ScenarioError(f"{bare[0]} is ambiguous on a map whose labels are dotted, as in {self.grid.first}")
        return [_label(item, len(self.grid.first)) for item in items]

    def hex(self, value: Any) -> int:
        return self.grid.index(self.labels([value])[0])

    def one_hex(self, value: Any) -> int:
        if isinstance(value, list) or (isinstance(value, str) and len(words(value)) > 1):
            raise ScenarioError(f"a place is one hex, not {shown(value)}; name several hexes as terrain or a marker")
        return self.hex(value)

    def links(self, value: Any) -> Any:
        return value.read((None, 2), MAX_LINKS) if isinstance(value, StoredArray) else self.labels(value)

    def hexes(self, value: Any) -> NDArray[np.bool_]:
        if isinstance(value, list) and any(isinstance(part, StoredArray) for part in value):  # twin sides' sources
            return np.logical_or.reduce([self.hexes(part) for part in value])
        is_array = isinstance(value, StoredArray)
        return hex_mask(self.grid, value.read(self.grid.shape) if is_array else self.labels(value))

    def hexsides(self, value: Any) -> NDArray[np.int64]:
        is_array = isinstance(value, StoredArray)
        return hexside_pairs(self.grid, value.read((None, 2), 3 * self.grid.size) if is_array else self.labels(value))

    def steps(self, value: Any) -> Steps:
        """Ordered pairs, from hexsides that may be one-way: `a/b` gives two and `a>b` one."""
        is_array = isinstance(value, StoredArray)
        given = value.read((None, 2), 6 * self.grid.size) if is_array else self.labels(value)
        return step_pairs(self.grid, given, ordered=True)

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
    """Reads the `[map]` table, unless an importer has put a Map there; its methods then read other values.

    With `any_name`, the map's terrain, routes and hexsides may have any names, and steps may be one-way.
    """

    def __init__(self, top: Table, *, any_name: bool = False) -> None:
        if isinstance(hexmap := top.values.get("map"), Map):
            super().__init__(hexmap.grid)
            self.map = hexmap
            return
        table = _map_table(top)
        super().__init__(grid := read_grid(top))
        missing = read_missing(top, grid)
        if isinstance(table.values.get("terrain"), StoredArray):
            terrain = table.take("terrain", lambda value: value.read(grid.shape))
            planes = table.take("hexsides", lambda value: stored(value).read((3, *grid.shape)))
            hexsides = np.moveaxis(np.concatenate([planes, np.zeros_like(planes)]), 0, -1)
            features = within_memory(self._stored_features(table))
        else:
            terrain, hexsides = np.zeros(grid.shape, np.uint16), np.zeros((*grid.shape, 6), np.uint8)
            listed = {kind: table.table(kind, None if any_name else FIXED_KEYS[kind]) for kind in KINDS}
            features = within_memory(self._listed_features(listed))
        kinds = table.table("links")
        links = {name: kinds.take(name, self.links) for name in kinds.spellings()}
        with table.at():
            self.map = Map(grid, terrain, hexsides, missing=missing, links=links, _named=features)
        if not any_name and features:
            self.map = self.map.with_fixed_names()

    def _listed_features(self, listed: dict[Kind, Table]) -> Iterator[Feature]:
        for kind, table in listed.items():
            with table.at():
                check_name_count(kind, len(table.values))
                for name in table.spellings():
                    check_name("a name", name)
            for name in table.spellings():
                yield table.take(name, partial(self._listed_feature, kind, name))

    def _listed_feature(self, kind: Kind, name: str, value: Any) -> Feature:
        if kind != "routes":
            return read_feature(self.grid, kind, name, self.hexes(value) if kind == "terrain" else self.labels(value))
        entries = value if isinstance(value, list) else [value]
        chains = [self.labels(entry) if isinstance(entry, list) else self.labels(entry)[0] for entry in entries]
        return read_feature(self.grid, kind, name, chains)

    def _stored_features(self, table: Table) -> Iterator[Feature]:
        entries = table.tables("named", ("kind", "name", "at", "bytes"))
        kinds = [entry.take("kind", lambda value: choose("kind", value, KINDS)) for entry in entries]
        for kind in KINDS:
            with table.at("named"):
                check_name_count(kind, kinds.count(kind))
        for kind, entry in zip(kinds, entries, strict=True):
            name = entry.take("name", str)
            yield self._stored_feature(kind, name, entry) if "bytes" in entry else Feature(kind, name, None)

    def _stored_feature(self, kind: Kind, name: str, entry: Table) -> Feature:
        grid, data = self.grid, np.zeros(byte_count(self.grid, kind), np.uint8)
        at = entry.take("at", lambda value: stored(value).read((None,), len(data)), None)
        values = entry.take("bytes", lambda value: stored(value).read(data.shape if at is None else at.shape))
        with entry.at():
            within("bytes", values, 0, 255 if kind == "terrain" else 63)
            if at is not None:
                within("at", at, 0, len(data) - 1)
                if at.dtype == bool or (at[1:] <= at[:-1]).any():
                    raise ScenarioError("`at` must be whole numbers in rising order")
        data[slice(None) if at is None else at] = values
        if kind == "terrain":
            return Feature.of(grid, kind, name, np.unpackbits(data, count=grid.size))
        return Feature.of(grid, kind, name, data.reshape(grid.shape) & grid.inner_sides)

    def units(self, top: Table, sides: Collection[str] | None, checks: Properties) -> Units:
        """`sides` is None where the scenario names them."""
        properties: Readers = {key: partial(check, key) for key, check in checks.items()}
        if isinstance(columns := top.values.get("units"), dict) and isinstance(columns.get("hex"), StoredArray):
            return stored_units(top.table("units", (*UNIT_KEYS, "sides", *properties)), properties)
        readers: Readers = {
            "id": lambda value: a_name("id", expect(value, str)),
            "side": str if sides is None else lambda value: choose("side", value, sides),
            "hex": self.hex,
            **dict.fromkeys(("combat", "zoc"), bool),
            **properties,
        }
        rows = [unit.given(readers, ("id", "side")) for unit in top.tables("units")]
        _check_distinct([row["id"] for row in rows], top.take("units", list, []))
        with top.at("units"):
            return Units(**{key: [row.get(key, _UNIT_DEFAULTS.get(key)) for row in rows] for key in readers})
