"""What the rest of fastsupply knows of the Civil War."""

import math

import numpy as np

from fastsupply.board.steps import step_flags, step_pairs
from fastsupply.checks import int_if_whole
from fastsupply.civilwar import document
from fastsupply.civilwar.rules import AFLOAT, TRANSPORTS
from fastsupply.civilwar.scenario import HEX_MARKERS, UNIT_PROPERTIES, Scenario
from fastsupply.civilwar.supply import Supply
from fastsupply.game.contract import Columns, Emblem, Game, commands_in
from fastsupply.game.drawing import Drawing, Flags, Look, Sign, marker_signs
from fastsupply.render.symbols import AMBER, BLUE, GREEN, INK, POINTS, RED

_LOOKS = {
    "rail_cuts": Look(RED, "cross", "rail cut"),
    "captured": Look(INK, "flag"),
    "blockaded": Look(RED, "bar"),
    "town_and_port": Look(BLUE, "square", "town and port"),
    "west_edge_towns": Look(INK, "wedge", "west-edge town"),
    "union_control": Look("#2f7de1", "outline", "union control"),
    "confederate_control": Look("#a2431f", "outline", "confederate control"),
}


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> Columns:
    points = supply.overland[units].tolist()
    return {"overland": [int_if_whole(each) if math.isfinite(each) else None for each in points]}


def _ships(scenario: Scenario) -> Flags:
    return np.isin(scenario.unit_kinds, AFLOAT)


def _signs(scenario: Scenario, supply: Supply | None) -> list[Sign]:
    markers = {**scenario.marker_masks(), **{name: getattr(scenario, name) for name in HEX_MARKERS}}
    transports, empty, grid = np.isin(scenario.unit_kinds, TRANSPORTS), scenario.is_empty(), scenario.map.grid
    hexes = (scenario.stations() if supply is None else supply.stations).tolist()
    berths = [pair for pair, hex in zip(scenario.units.get("hexside"), hexes, strict=True) if hex in (pair or ())]
    moored = step_flags(grid, step_pairs(grid, np.array(berths, np.int64).reshape(-1, 2)))
    return [
        *marker_signs(markers, _LOOKS),
        Sign("a transport's hexside", moored, Look(BLUE, "circle")),
        Sign("empty transport", transports & empty, Look(GREEN, "waves")),
        Sign("loaded transport", transports & ~empty, Look(AMBER, "diamond")),
        Sign("warship", _ships(scenario) & ~transports, Look(BLUE, "triangle")),
    ]


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="Civil War",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={**dict.fromkeys(UNIT_PROPERTIES, "value"), "carrier": "name", "hexside": "label"},
    layers=lambda supply: {"on a chain": supply.chain, "rail net": supply.rail, "all-water net": supply.water},
    unit_columns=_unit_columns,
    emblems=lambda scenario: [Emblem("supply points", POINTS, list(scenario.dropped), over_units=True)],
    drawing=Drawing(signs=_signs, exempt=_ships),
    commands=commands_in("fastsupply.civilwar.commands"),
)
