"""An East Front scenario to and from its document."""

from dataclasses import asdict
from typing import Any

from fastsupply.eastfront.rules import SIDES, WEATHERS, Rules
from fastsupply.eastfront.scenario import HEX_MARKERS, HEXSIDE_MARKERS, Scenario
from fastsupply.errors import choose
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter, without_empties
from fastsupply.formats.table import Table
from fastsupply.formats.what_if import read_what_if, write_what_if

_KEYS = (
    "format",
    "rules",
    "title",
    "weather",
    "frozen",
    "options",
    "map",
    "sources",
    "markers",
    "strongpoints",
)
_STANDARD = asdict(Rules())


def _read_rules(top: Table) -> Rules:
    options = top.table("options", _STANDARD)
    given = {
        name: options.take(name, bool if isinstance(standard, bool) else int, standard)
        for name, standard in _STANDARD.items()
    }
    with options.at():
        return Rules(**given)


def read(top: Table) -> Scenario:
    top.only((*_KEYS, "units", "what_if"))
    board = BoardReader(top)
    markers = top.table("markers", HEX_MARKERS + HEXSIDE_MARKERS)
    sources, strongpoints = top.table("sources", SIDES), top.table("strongpoints", SIDES)
    return Scenario(
        board.map,
        board.units(top, SIDES),
        sources={side: sources.take(side, board.hexes, ()) for side in SIDES},
        strongpoints={side: strongpoints.take(side, board.hexes, ()) for side in SIDES},
        **{name: markers.take(name, board.hexes, ()) for name in HEX_MARKERS},
        **{name: markers.take(name, board.hexsides, ()) for name in HEXSIDE_MARKERS},
        weather=top.take("weather", lambda value: choose("weather", value, WEATHERS), "dry"),
        frozen=top.take("frozen", bool, False),
        rules=_read_rules(top),
        title=top.take("title", str, ""),
        what_if=read_what_if(top, board),
    )


def write(scenario: Scenario, binary: bool) -> dict[str, Any]:
    board = BoardWriter(scenario.map, binary)
    markers = {name: board.hexes(getattr(scenario, name)) for name in HEX_MARKERS}
    markers |= {name: board.hexsides(getattr(scenario, name)) for name in HEXSIDE_MARKERS}
    document = {
        "title": scenario.title,
        "weather": scenario.weather,
        "frozen": scenario.frozen,
        "options": {name: value for name, value in asdict(scenario.rules).items() if value != _STANDARD[name]},
        "map": board.map(),
        "sources": without_empties({side: board.hexes(scenario.sources[side]) for side in SIDES}),
        "markers": without_empties(markers),
        "strongpoints": without_empties({side: board.hexes(scenario.strongpoints[side]) for side in SIDES}),
        "units": board.units(scenario.units),
        "what_if": write_what_if(scenario.what_if, scenario.map),
    }
    return without_empties(document)
