"""A custom scenario to and from its document."""

import logging
from collections.abc import Collection
from dataclasses import MISSING
from pathlib import Path
from typing import Any

from fastsupply.board.map import Map
from fastsupply.board.masks import as_sides
from fastsupply.board.steps import step_flags, steps_of_mask
from fastsupply.custom.language.limits import MAX_SIDES
from fastsupply.custom.language.rules import LEG_KEYS, Grade, Leg, Rules, distinct_names, place_of
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.unit_tables import read_units, write_units
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats import toml_file
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, plain, without_empties
from fastsupply.formats.files import checked_path, reporting_os_errors
from fastsupply.formats.table import REQUIRED, Table, as_given, names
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
    readers = dict.fromkeys(LEG_KEYS, as_given) | dict.fromkeys(("name", "costs", "direction"), str)
    legs = _entries(table, "legs", readers, ["name"])
    return Rules(
        [Leg(**{LEG_KEYS[key].name: value for key, value in leg.items()}) for leg in legs],
        supplied=table.take("supplied", as_given, None),
        needs=table.take("needs", as_given, None),
        costs=table.take("costs", dict, None),
        define=table.take("define", dict, None),
        grades=[Grade(**each) for each in _entries(table, "grades", {"name": str, "when": as_given}, ["name", "when"])],
        weathers=table.take("weathers", names, ()),
    )


def _read_rules_file(name: str, beside: Path | None) -> Rules:
    with located("supply"):
        if beside is None:
            raise ScenarioError(f"only a TOML file can have its rules in another, as {shown(name)} is")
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


def read(top: Table) -> Scenario:
    if strays := [key for key in ("legs", "costs", "define", "grades") if key in top]:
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
        read_units(top, board, sides),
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
    return without_empties({"weathers": list(rules.weathers), **tests, **tables, "grades": grades})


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
        "units": write_units(scenario.units, board, binary),
        "what_if": write_what_if(scenario.what_if, scenario.map),
    }
    return without_empties(document)


def from_import(found: Document) -> Document:
    """Complete an imported map with two sides and the shortest possible rule set."""
    return {"sides": ["blue", "red"], **found, "supply": {"legs": [{"name": _unused_name(found["map"])}]}}


def _unused_name(hexmap: Map) -> str:
    taken, name = {fold(feature.name) for feature in hexmap.features}, "line"
    while fold(name) in taken:
        name = f"supply_{name}"
    return name
