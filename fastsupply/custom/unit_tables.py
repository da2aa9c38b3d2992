"""Units with any properties, to and from a document."""

from collections.abc import Collection
from typing import Any

from fastsupply.board.units import Units
from fastsupply.custom.language.arithmetic import FLAGS, number_in, written
from fastsupply.custom.scenario import check_property_names
from fastsupply.errors import fold
from fastsupply.formats.board_reader import UNIT_KEYS, BoardReader
from fastsupply.formats.board_writer import BoardWriter
from fastsupply.formats.npz_file import StoredArray
from fastsupply.formats.table import PlacedTable, Table, expect


def _type_cells(rows: list[PlacedTable]) -> None:
    """In a spreadsheet, a decimal is a number, and a column of nothing but yes and no holds flags."""
    for column in {column for row in rows for column in row if column in row.columns} - set(UNIT_KEYS):
        filled = [row for row in rows if column in row and column in row.columns]
        are_flags = all(fold(str(row[column])) in FLAGS for row in filled)
        for row in filled:
            if are_flags:
                row[column] = FLAGS[fold(str(row[column]))]
            elif isinstance(cell := row[column], str) and "." in cell and (number := number_in(cell)) is not None:
                row[column] = number


def read_units(top: Table, board: BoardReader, sides: Collection[str]) -> Units:
    given = top.values.get("units")
    if isinstance(given, dict) and isinstance(given.get("hex"), StoredArray):
        table = top.table("units").table("properties")
        check_property_names(table.spellings())
        given.pop("properties", None)
        columns = {name: table.take(name, list) for name in table.spellings()}
        units = board.units(top, sides, {})
        with table.at():
            return units.replace(**{name: [_or_none(cell) for cell in cells] for name, cells in columns.items()})
    from_csv = {unit: row for unit, row in enumerate(top.take("units", list, [])) if isinstance(row, PlacedTable)}
    _type_cells(list(from_csv.values()))
    spellings: dict[str, str] = {}
    for unit in top.take("units", list, []):
        with top.at("units"):
            spellings |= {fold(key): key for key in expect(unit, dict) if fold(key) not in spellings}
    names = [name for key, name in spellings.items() if key not in UNIT_KEYS]
    check_property_names(names)
    units = board.units(top, sides, dict.fromkeys(names, lambda _, value: written(value)))
    units.initialise(csv_rows={unit: (row.place, row.columns) for unit, row in from_csv.items()})
    return units


def _or_none(cell: Any) -> Any:
    return None if cell is None else written(cell)


def write_units(units: Units, board: BoardWriter, binary: bool) -> Any:
    """In an .npz file the properties have a table of their own, where no name can clash with one of ours."""
    if not binary:
        return board.units(units)
    plain = Units(**{name: getattr(units, name) for name in Units.argument_names})
    return board.units(plain) | {"properties": {name: list(cells) for name, cells in units.properties.items()}}
