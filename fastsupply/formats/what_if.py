"""The `[what_if]` table to and from a WhatIf."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsupply.board.map import Map
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, without_empties
from fastsupply.formats.table import Table, as_given, expect
from fastsupply.game.events import COMMON_KEYS, OWN_KEYS, Event, WhatIf


def read_what_if(top: Table, board: BoardReader) -> WhatIf:
    def destinations(value: Any) -> Any:
        return board.by_hex(value) if isinstance(value, dict) else board.hexes(value)

    readers: dict[str, Any] = dict.fromkeys(COMMON_KEYS + OWN_KEYS, str)
    readers |= {
        "chance": as_given,
        "rate": as_given,
        "turns": as_given,
        "within": int,
        "near": lambda value: board.grid.label(board.hex(value)),
        "to": destinations,
    }
    readers |= {"hexes": board.hexes, "hexsides": board.hexsides}
    table, events = top.table("what_if", ("weather", "transitions", "events")), []
    for entry in table.tables("events"):
        given = entry.given(readers, ["kind"])
        with entry.at():
            events.append(Event(**given))
    weather = table.take("weather", lambda value: expect(value, dict), None)
    transitions = table.take("transitions", dict, None)
    with table.at():
        return WhatIf(weather=weather, events=events, transitions=transitions)


def write_what_if(what_if: WhatIf, hexmap: Map) -> dict[str, Any]:
    board, grid = BoardWriter(hexmap, binary=False), hexmap.grid

    def written(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if key in ("to", "hexes"):
            mask = np.zeros(grid.size, bool)
            mask[value] = True
            return board.hexes(mask.reshape(grid.shape))
        if key == "hexsides":
            return board.hexsides(value)
        return list(value) if key == "turns" else value

    events = [
        {key: written(key, value) for key, value in event.arguments().items() if value is not None}
        for event in what_if.events
    ]
    transitions = what_if.arguments()["transitions"] or {}
    return without_empties({"weather": dict(what_if.weather or {}), "transitions": transitions, "events": events})
