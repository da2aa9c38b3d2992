"""A Civil War scenario to and from its document."""

from typing import Any

from fastsupply.civilwar.rules import SIDES, Rules
from fastsupply.civilwar.scenario import HEX_MARKERS, UNIT_CHECKS, Scenario
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, plain, without_empties
from fastsupply.formats.table import Table
from fastsupply.formats.what_if import read_what_if, write_what_if

_KEYS = ("format", "rules", "title", "turn", "options", "map", "sources", "control", "markers", "tables", "pool")

_PLAIN_TABLES = ("tables", "pool", "rail_used", "broadcasts", "received", "played")  # which the scenario checks


def read(top: Table) -> Scenario:
    top.only((*_KEYS, "rail_used", "dropped", "broadcasts", "played", "received", "units", "what_if"))
    board = BoardReader(top)

    def hexside(_: str, value: Any) -> Any:
        pairs = board.hexsides(value).tolist()
        return pairs[0] if len(pairs) == 1 else value

    return Scenario(
        board.map,
        board.units(top, SIDES, UNIT_CHECKS | {"hexside": hexside}),
        **{name: top.table(name).given(dict.fromkeys(SIDES, board.hexes)) for name in ("sources", "control")},
        **top.table("markers").given(dict.fromkeys(HEX_MARKERS, board.hexes)),
        **{name: top.take(name, dict, None) for name in _PLAIN_TABLES},
        dropped=top.take("dropped", board.by_hex, None),
        turn=top.take("turn", int, 1),
        rules=top.table("options").record(Rules),
        title=top.take("title", str, ""),
        what_if=read_what_if(top, board),
    )


def write(scenario: Scenario, binary: bool) -> dict[str, Any]:
    board, label = BoardWriter(scenario.map, binary), scenario.map.grid.label
    document = {
        "title": scenario.title,
        "turn": scenario.turn,
        "options": scenario.rules.changes(),
        "map": board.map(),
        **{name: board.hex_sets(getattr(scenario, name)) for name in ("sources", "control")},
        "markers": board.hex_sets({name: getattr(scenario, name) for name in HEX_MARKERS}),
        "tables": plain(scenario.tables),
        "pool": dict(scenario.pool),
        "rail_used": {side: used for side, used in scenario.rail_used.items() if used},
        "played": {side: list(steps) for side, steps in scenario.played.items() if steps},
        "received": dict(scenario.received),
        "dropped": {label(hex): points for hex, points in scenario.dropped.items()},
        "broadcasts": dict(scenario.broadcasts),
        "units": board.units(scenario.units, {"hexside": lambda pair: "/".join(map(label, pair))}),
        "what_if": write_what_if(scenario.what_if, scenario.map),
    }
    return without_empties(document)
