"""A game whose sides and unit properties come from the file. Supply goes three hexes."""

import fastsupply as fs
from fastsupply.engine.program import Program
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter
from fastsupply.game.contract import Emblem, Game
from fastsupply.game.hazards import usual_hazard
from fastsupply.game.scenario import hexes_by_side
from fastsupply.render.symbols import SOURCE


class Scenario(fs.Scenario):
    rules_key = "toy"
    result = fs.Supply
    argument_names = ("map", "units", "sides", "sources", "title")
    what_if = fs.whatif.WhatIf()

    def __init__(self, map, units, sides, sources, title):
        self.initialise_board(map, units, title)
        self.initialise(units=units, sides=tuple(sides), sources=hexes_by_side("sources", sources, sides, map.grid))

    def program(self, side, live=None):
        build, friendly = self.builder(live), self.units.side == side
        sources = self.unless_lost(build, build.hexes(self.sources[side]))
        line = build.spread(sources, build.way(open=~build.holding(~friendly, new_enemy=True)), 3).area
        land = ~self.map.missing
        return Program(builder=build, friendly=friendly, layers={"line": line}, reach=line, land=land, sources=sources)

    def hazard(self, event):
        return usual_hazard(self.map, event, lambda: list(self.sources.values()))


def read(top):
    board, sides = BoardReader(top), top.take("sides", list)
    names = {key for unit in top.values["units"] for key in unit} - {"id", "side", "hex"}
    units = board.units(top, sides, dict.fromkeys(names, lambda name, value: value))
    sources = top.table("sources").given(dict.fromkeys(sides, board.hexes))
    return Scenario(board.map, units, sides, sources, top.take("title", str, ""))


def write(scenario, binary):
    board = BoardWriter(scenario.map, binary)
    top = {"title": scenario.title, "sides": list(scenario.sides), "map": board.map()}
    return top | {"sources": board.hex_sets(scenario.sources), "units": board.units(scenario.units)}


GAME = Game(
    rules="toy",
    title="toy",
    scenario=Scenario,
    read=read,
    write=write,
    unit_properties={"badge": "name"},
    any_unit_property=True,
    layers=lambda supply: {"fed": supply.reach},
    unit_columns=lambda scenario, supply, units: {"range": [scenario.units.get("range")[unit] for unit in units]},
    emblems=lambda scenario: [Emblem("toy shop", SOURCE, [0])],
    from_import=lambda found: found | {"sides": ["red", "blue"]},
)
