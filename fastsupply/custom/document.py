"""A custom scenario to and from its document."""

import logging
from collections.abc import Collection
from dataclasses import MISSING
from pathlib import Path
from typing import Any

from fastsupply.board.map import Map
from fastsupply.board.masks import as_sides
from fastsupply.board.steps import step_flags, steps_of_mask
from fastsupply.board.units import Units
from fastsupply.custom.language.arithmetic import FLAGS, number_in, written
from fastsupply.custom.language.limits import MAX_SIDES
from fastsupply.custom.language.rules import LEG_KEYS, Grade, Leg, Rules, distinct_names, place_of
from fastsupply.custom.scenario import Scenario, check_property_names
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats import toml_file
from fastsupply.formats.board_reader import UNIT_KEYS, BoardReader
from fastsupply.formats.board_writer import BoardWriter, plain, without_empties
from fastsupply.formats.files import checked_path, reporting_os_errors
from fastsupply.formats.npz_file import StoredArray
from fastsupply.formats.table import REQUIRED, PlacedTable, Table, as_given, expect, names
from fastsupply.formats.what_if import read_what_if, write_what_if
from fastsupply.game.contract import Document

LOG = logging.getLogger("fastsupply.custom")
_KEYS = ("format", "rules", "title", "sides", "weather", "supply", "map", "sources", "markers", "hexside_markers")


def _entries(table: Table, key: str, readers: dict[str, Any], required: Collection[str]) -> list[dict[str, Any]]:
    entries = table.tables(key)
    for number, entry in enumerate(entries, 1):
        if "name" in entry:
            entry.place = place_of(key, number, entry.take("name", str))
        if strays := [each for each in ("supplied", "needs", "weathers") if each in entry]:
            with entry.at():
                raise ScenarioError(f"{strays[0]!r} belongs at the top of the rules, above their first heading")
    return [entry.given(readers, required) for entry in entries]


def _read_rules(table: Table) -> Rules:
    table.only(Rules.argument_names)
    readers = dict.fromkeys(LEG_KEYS, as_given) | dict.fromkeys(
        ("name", "costs", "direction", "serves", "exempt", "after"), str
    )
    legs = _entries(table, "legs", readers, ["name"])
    return Rules(
        [Leg(**{LEG_KEYS[key].name: value for key, value in leg.items()}) for leg in legs],
        supplied=table.take("supplied", as_given, None),
        needs=table.take("needs", as_given, None),
        costs=table.take("costs", dict, None),
        define=table.take("define", dict, None),
        grades=[Grade(**each) for each in _entries(table, "grades", {"name": str, "when": as_given}, ["name", "when"])],
        turn=table.take("turn", dict, None),
        weathers=table.take("weathers", names, ()),
    )


def _read_rules_file(name: str, beside: Path | None) -> Rules:
    with located("supply"):
        if beside is None or beside.suffix.lower() == ".npz":
            raise ScenarioError(f"only a text file can have its rules in another, as {shown(name)} is")
        path = beside.parent / checked_path(name)
        with located(path), reporting_os_errors():
            if path.exists() and not path.is_file():
                raise ScenarioError("it is not an ordinary file")
            text = toml_file.text_of(path)
    with located(path):
        table = Table(toml_file.parse(text), "supply")
        if "supply" in table:
            raise ScenarioError("a file of rules has their keys at its top, as in [[legs]], with no [supply]")
        rules = _read_rules(table)
    rules.initialise(origin=str(path))
    return rules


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


def _read_units(top: Table, board: BoardReader, sides: Collection[str]) -> Units:
    given = top.values.get("units")
    if isinstance(given, dict) and isinstance(given.get("hex"), StoredArray):
        table = top.table("units").table("properties")
        check_property_names(table.spellings())
        given.pop("properties", None)
        columns = {name: table.take(name, list) for name in table.spellings()}
        units = board.units(top, sides, {})
        with table.at():
            cells = {name: [None if cell is None else written(cell) for cell in columns[name]] for name in columns}
            return units.replace(**cells)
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


def _write_units(units: Units, board: BoardWriter, binary: bool) -> Any:
    """In an .npz file the properties have a table of their own, where no name can clash with one of ours."""
    if not binary:
        return board.units(units)
    bare = Units(**{name: getattr(units, name) for name in Units.argument_names})
    return board.units(bare) | {"properties": {name: list(cells) for name, cells in units.properties.items()}}


def read(top: Table) -> Scenario:
    if strays := [key for key in ("legs", "costs", "define", "grades", "turn") if key in top]:
        raise ScenarioError(f"in a scenario, the heading for {strays[0]!r} begins with supply, as in [[supply.legs]]")
    top.only((*_KEYS, "looks", "units", "what_if"))
    supply, sides = top.values.get("supply"), distinct_names("sides", top.take("sides", names), MAX_SIDES)
    is_apart = isinstance(supply, str)
    rules = _read_rules_file(str(supply), top.path) if is_apart else _read_rules(top.table("supply", default=REQUIRED))
    board = BoardReader(top, any_name=True)

    def each(key: str, read: Any) -> dict[str, Any]:
        table = top.table(key)
        return {name: table.take(name, read) for name in table.spellings()}

    scenario = Scenario(
        board.map,
        _read_units(top, board, sides),
        rules=rules,
        sides=sides,
        sources=each("sources", board.hexes),
        markers=each("markers", board.hexes),
        hexside_markers=each("hexside_markers", lambda value: step_flags(board.grid, board.steps(value))),
        weather=top.take("weather", str, None),
        title=top.take("title", str, ""),
        what_if=read_what_if(top, board),
        looks=each("looks", as_given),
    )
    for warning in scenario.warnings:
        LOG.warning("fastsupply: warning: %s%s", f"{top.path}: " if top.path else "", warning)
    return scenario


def _written_leg(leg: Leg) -> dict[str, Any]:
    values = ((key, getattr(leg, field.name), field.default) for key, field in LEG_KEYS.items())
    return {key: value for key, value, default in values if default is MISSING or repr(value) != repr(default)}


def _written_rules(rules: Rules) -> dict[str, Any]:
    tests = {key: getattr(rules, key) for key in ("supplied", "needs") if getattr(rules, key) is not None}
    tables = {"define": plain(rules.define), "costs": plain(rules.costs), "legs": list(map(_written_leg, rules.legs))}
    grades = [{"name": grade.name, "when": grade.when} for grade in rules.grades]
    return without_empties(
        {"weathers": list(rules.weathers), **tests, **tables, "grades": grades, "turn": plain(rules.turn)}
    )


def write(scenario: Scenario, binary: bool) -> Document:
    """Empty markers are kept, since they define their names."""
    board, grid = BoardWriter(scenario.map, binary), scenario.map.grid
    document = {
        "title": scenario.title,
        "sides": list(scenario.sides),
        "weather": scenario.weather,
        "supply": _written_rules(scenario.rules),
        "map": board.map(),
        "sources": board.hex_sets(scenario.sources),
        "markers": {name: board.hexes(hexes) for name, hexes in scenario.markers.items()},
        "hexside_markers": {
            name: board.steps(steps_of_mask(grid, as_sides(flags))) for name, flags in scenario.hexside_markers.items()
        },
        "looks": plain(scenario.looks),
        "units": _write_units(scenario.units, board, binary),
        "what_if": write_what_if(scenario.what_if, scenario.map),
    }
    return without_empties(document)


def from_import(found: Document) -> Document:
    """Complete an imported map with two sides and the shortest possible rule set."""
    return {"sides": ["blue", "red"], **found, "supply": {"legs": [{"name": _unused_name(found["map"])}]}}


def _unused_name(hexmap: Map) -> str:
    names = (*(feature.name for feature in hexmap.features), *hexmap.links, *hexmap.grid.places)
    taken, name = set(map(fold, names)), "line"
    while fold(name) in taken:
        name = f"supply_{name}"
    return name
