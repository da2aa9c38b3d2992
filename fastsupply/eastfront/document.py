"""An East Front scenario to and from its document."""

from typing import Any

from fastsupply.checks import choose
from fastsupply.eastfront.counters import Attack, AttackSupply, Pool, TurnRecord
from fastsupply.eastfront.rules import SIDES, UNIT_PROPERTIES, WEATHERS, Rules
from fastsupply.eastfront.scenario import HEX_MARKERS, HEXSIDE_MARKERS, Scenario
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, without_empties
from fastsupply.formats.table import Table, names
from fastsupply.formats.what_if import read_what_if, write_what_if

_KEYS = ("format", "rules", "title", "weather", "frozen", "options", "map", "sources", "markers", "strongpoints")
_BY_SIDE = ("sources", "strongpoints", "emergency_strongpoints")


def read(top: Table) -> Scenario:
    top.only((*_KEYS, "units", "what_if", "emergency_strongpoints", "pools", "attack_supply", "attacks", "this_turn"))
    board = BoardReader(top)
    markers = top.table("markers", HEX_MARKERS + HEXSIDE_MARKERS)
    by_side, pools = {name: top.table(name, SIDES) for name in _BY_SIDE}, top.table("pools", SIDES)
    this_turn = top.table("this_turn", SIDES)
    return Scenario(
        board.map,
        board.units(top, SIDES, UNIT_PROPERTIES),
        **{name: table.given(dict.fromkeys(SIDES, board.hexes)) for name, table in by_side.items()},
        pools={side: pools.table(side).record(Pool, entry=board.hex) for side in SIDES if side in pools},
        attack_supply=[entry.record(AttackSupply, hex=board.hex) for entry in top.tables("attack_supply")],
        attacks=[entry.record(Attack, units=names) for entry in top.tables("attacks")],
        **{name: markers.take(name, board.hexes, ()) for name in HEX_MARKERS},
        **{name: markers.take(name, board.hexsides, ()) for name in HEXSIDE_MARKERS},
        weather=top.take("weather", lambda value: choose("weather", value, WEATHERS), "dry"),
        frozen=top.take("frozen", bool, False),
        rules=top.table("options").record(Rules),
        title=top.take("title", str, ""),
        what_if=read_what_if(top, board),
        this_turn={side: this_turn.table(side).record(TurnRecord, fed=names) for side in SIDES if side in this_turn},
    )


def write(scenario: Scenario, binary: bool) -> dict[str, Any]:
    board = BoardWriter(scenario.map, binary)
    markers = {name: board.hexes(getattr(scenario, name)) for name in HEX_MARKERS}
    markers |= {name: board.hexsides(getattr(scenario, name)) for name in HEXSIDE_MARKERS}
    document = {
        "title": scenario.title,
        "weather": scenario.weather,
        "frozen": scenario.frozen,
        "options": scenario.rules.changes(),
        "map": board.map(),
        "markers": without_empties(markers),
        **{name: board.hex_sets(getattr(scenario, name)) for name in _BY_SIDE},
        "pools": {side: board.record(pool, ["entry"]) for side, pool in scenario.pools.items()},
        "this_turn": without_empties({side: board.record(record) for side, record in scenario.this_turn.items()}),
        "units": board.units(scenario.units),
        "attack_supply": [board.record(counter) for counter in scenario.attack_supply],
        "attacks": [board.record(attack) for attack in scenario.attacks],
        "what_if": write_what_if(scenario.what_if, scenario.map),
    }
    return without_empties(document)
