"""Units from a CSV file, laid over those of a scenario's document."""

from collections.abc import Collection
from typing import Any

from fastsupply.board.names import NameIndex
from fastsupply.board.units import Units
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats.board_reader import LabelReader, read_grid, stored_units
from fastsupply.formats.npz_file import StoredArray
from fastsupply.formats.table import PlacedTable, Table

Row = dict[str, Any]


def _stored_rows(table: Table) -> dict[str, Row]:
    """The units of an .npz file, whose properties are lists, in this table or in one called `properties`."""
    units = stored_units(table, {})
    columns = {"combat": units.combat.tolist(), "zoc": units.zoc.tolist()}
    inner = table.table("properties")
    own = [key for key in table.spellings() if fold(key) not in (*Units.argument_names, "sides", "properties")]
    for holder, keys in ((table, own), (inner, inner.spellings())):
        for key in keys:
            columns[key] = holder.take(key, list)
            if len(columns[key]) != len(units):
                raise ScenarioError(f"units: {key} has {len(columns[key])} entries for {len(units)} units")
    return {
        id: {key: cells[unit] for key, cells in columns.items() if cells[unit] is not None}
        for unit, id in enumerate(units.id)
    }


def own_rows(top: Table) -> dict[str, Row]:
    """The document's units, by id."""
    given = top.values.get("units")
    if isinstance(given, dict) and isinstance(given.get("hex"), StoredArray):
        return _stored_rows(top.table("units"))
    rows = {}
    for unit in top.tables("units"):
        if (id := unit.take("id", str)) in rows:
            raise ScenarioError(f"{unit.place}: duplicate id {shown(id)}")
        rows[id] = {key: unit.values[fold(key)] for key in unit.spellings()}
    return rows


def _has_left(labels: LabelReader, row: PlacedTable, hexside: Any) -> bool:
    return "hex" in row and labels.hex(row["hex"]) not in labels.hexsides(hexside)


def with_kept_values(top: Table, rows: list[PlacedTable], hexside_keys: Collection[str]) -> list[PlacedTable]:
    """Give each row whatever the document's unit of that id has, and the CSV file has no column for.

    An id in another letter case takes the document's spelling, unless the CSV file also names that unit exactly.
    `hexside_keys` say which side of its hex a unit stands on, and are not kept by a unit that is now elsewhere.
    """
    own = own_rows(top)
    named = {row.get("id") for row in rows}
    others = [id for id in own if id not in named]
    index = NameIndex(others)
    alike = set(map(fold, others))
    labels = LabelReader(read_grid(top))
    old_keys = {fold(key) for unit in own.values() for key in unit}
    columns = {column: column not in old_keys for row in rows[:1] for column in row.columns}
    for row in rows:
        row.columns = columns
        with located(row.place):
            if (id := row.get("id", "")) not in own and fold(id) in alike:
                id = row["id"] = others[index.index("unit", id)]
            for key, value in own.get(id, {}).items():
                if fold(key) not in row.columns and not (fold(key) in hexside_keys and _has_left(labels, row, value)):
                    row[key] = value
    return rows
