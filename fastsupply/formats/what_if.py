"""The `[what_if]` table to and from a WhatIf."""

from collections.abc import Mapping
from typing import Any

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, without_empties
from fastsupply.formats.table import Table
from fastsupply.game.events import Event, WhatIf


def read_what_if(top: Table, board: BoardReader) -> WhatIf:
    def destinations(value: Any) -> Any:
        return board.by_hex(value) if isinstance(value, dict) else board.hexes(value)

    def near(value: Any) -> str:
        return board.grid.label(board.hex(value))

    table = top.table("what_if", ("weather", "transitions", "events"))
    readers = {"to": destinations, "near": near, "towards": near, "hexes": board.hexes, "hexsides": board.hexsides}
    events = [entry.record(Event, **readers) for entry in table.tables("events")]
    weather = table.take("weather", dict, None)
    transitions = table.take("transitions", dict, None)
    with table.at():
        return WhatIf(weather=weather, events=events, transitions=transitions)


def write_what_if(what_if: WhatIf, hexmap: Map) -> dict[str, Any]:
    board = BoardWriter(hexmap, binary=False)

    def written(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if key in ("to", "hexes"):
            return board.hexes(hex_mask(hexmap.grid, value))
        if key == "hexsides":
            return board.hexsides(value)
        return list(value) if key in ("turns", "units") else value

    events = [
        {key: written(key, value) for key, value in event.arguments().items() if value is not None}
        for event in what_if.events
    ]
    transitions = what_if.arguments()["transitions"] or {}
    return without_empties({"weather": dict(what_if.weather or {}), "transitions": transitions, "events": events})
