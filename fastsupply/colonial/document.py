"""A colonial scenario to and from its document."""

from typing import Any

from fastsupply.board.hexsets import words
from fastsupply.checks import fraction
from fastsupply.colonial.records import UNIT_PROPERTIES, Order, Stores
from fastsupply.colonial.scenario import HEX_MARKERS, Scenario
from fastsupply.colonial.tables import Rules
from fastsupply.errors import ScenarioError, warn
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, plain, without_empties
from fastsupply.formats.table import Table
from fastsupply.formats.twin_sides import join_twin_sides
from fastsupply.formats.what_if import read_what_if, write_what_if

_KEYS = ("format", "rules", "title", "week", "options", "map", "sources", "markers", "tables", "stores", "units")


def _both_stores(first: Any, second: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        raise ScenarioError("a side is given twice")
    stores = second | first
    for key in first.keys() & second.keys():
        try:
            stores[key] = plain(fraction(key, first[key], 10**18) + fraction(key, second[key], 10**18))
        except ScenarioError:
            warn(f"{key} = {first[key]!r} is kept, and {second[key]!r} cannot be added to it")
    return stores


def read(top: Table) -> Scenario:
    join_twin_sides(top, "stores", _both_stores)
    top.only((*_KEYS, "orders", "what_if"))
    board, sources, stores = BoardReader(top), top.table("sources"), top.table("stores")

    def route(value: Any) -> list[int]:
        return [board.grid.index(word) for text in board.labels(value) for word in words(text)]

    return Scenario(
        board.map,
        board.units(top, None, UNIT_PROPERTIES),
        sources={side: sources.take(side, board.hexes) for side in sources.spellings()},
        **top.table("markers").given(dict.fromkeys(HEX_MARKERS, board.hexes)),
        stores={side: stores.table(side).record(Stores) for side in stores.spellings()},
        orders=[entry.record(Order, route=route, to=route) for entry in top.tables("orders")],
        tables=top.take("tables", dict, None),
        week=top.take("week", int, 1),
        rules=top.table("options").record(Rules),
        title=top.take("title", str, ""),
        what_if=read_what_if(top, board),
    )


def write(scenario: Scenario, binary: bool) -> dict[str, Any]:
    board, label = BoardWriter(scenario.map, binary), scenario.map.grid.label

    def routes(order: Order) -> dict[str, str]:
        return {key: " ".join(map(label, getattr(order, key))) for key in ("route", "to")}

    document = {
        "title": scenario.title,
        "week": scenario.week,
        "options": scenario.rules.changes(),
        "map": board.map(),
        "sources": {side: board.hexes(bases) for side, bases in scenario.sources.items()},
        "markers": board.hex_sets(scenario.marker_masks()),
        "tables": plain(scenario.tables),
        "stores": {side: board.record(stores) for side, stores in scenario.stores.items()},
        "units": board.units(scenario.units),
        "orders": [without_empties(board.record(order) | routes(order)) for order in scenario.orders],
        "what_if": write_what_if(scenario.what_if, scenario.map),
    }
    return without_empties(document)
