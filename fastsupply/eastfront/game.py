"""What the rest of fastsupply knows of East Front."""

import numpy as np

from fastsupply.board.map import Hexside
from fastsupply.eastfront import document
from fastsupply.eastfront.effects import unit_effects
from fastsupply.eastfront.generator import generate
from fastsupply.eastfront.rules import EMERGENCY, OUT_OF_SUPPLY, UNIT_PROPERTIES
from fastsupply.eastfront.scenario import Scenario
from fastsupply.eastfront.supply import Supply
from fastsupply.game.contract import Columns, Emblem, Game, commands_in
from fastsupply.game.drawing import Drawing, Look, Sign, marker_signs
from fastsupply.render.symbols import AMBER, GREEN, INK, POINTS, RED

_LOOKS = {
    "converted": Look(GREEN, "bar", "converted rail"),
    "rail_cuts": Look(RED, "cross", "rail cut"),
    "captured": Look(INK, "flag"),
    "breaches": Look(GREEN, "diamond", "breach"),
    "blown_bridges": Look(RED, "star", "blown bridge"),
    "axis_strongpoints": Look(INK, "ring", "axis strongpoint"),
    "soviet_strongpoints": Look(RED, "ring", "soviet strongpoint"),
}


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> Columns:
    markers = scenario.units.get("marker")
    fed = {name for _, name in scenario.fed_units}
    marked = [unit for unit in units if markers[unit] or scenario.units.id[unit] in fed]
    if marked:  # the surrender modifier depends on the position, which a solver may have been given
        scenario = scenario.replace(units=scenario.units.replace(hex=supply.stations))
    effects = dict(zip(marked, unit_effects(scenario, units=marked), strict=True))
    return {
        "loc_length": [length if length >= 0 else None for length in supply.loc_length[units].tolist()],
        "marker": [markers[unit] for unit in units],
        "effects": [effects[unit].phrases() if unit in effects else [] for unit in units],
    }


def _emblems(scenario: Scenario) -> list[Emblem]:
    return [Emblem("supply points", POINTS, [counter.hex for counter in scenario.attack_supply], over_units=True)]


def _signs(scenario: Scenario, supply: Supply | None) -> list[Sign]:
    units, markers = scenario.units, np.array(scenario.units.get("marker"), object)
    railways = scenario.map.sides_with(Hexside.RAIL) != 0  # the gauge means nothing elsewhere
    fed = np.array([unit in scenario.fed_units for unit in zip(units.side.tolist(), units.id, strict=True)], bool)
    emergency = np.any([*scenario.emergency_strongpoints.values()], axis=0)
    return [
        *marker_signs({**scenario.marker_masks(), "converted": scenario.converted & railways}, _LOOKS),
        Sign("strongpoint on emergency supply", emergency, Look(AMBER, "wedge")),
        Sign("emergency supply marker", markers == EMERGENCY, Look(AMBER, "hourglass")),
        Sign("out-of-supply marker", markers == OUT_OF_SUPPLY, Look(RED, "square")),
        Sign("fed by a burnt point", fed, Look(GREEN, "triangle")),
    ]


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="East Front",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={**dict.fromkeys(UNIT_PROPERTIES, "value"), "division": "name"},
    layers=lambda supply: {"in supply": supply.loc, "road net": supply.road, "rail net": supply.rail},
    unit_columns=_unit_columns,
    always_shown=("loc_length",),
    emblems=_emblems,
    drawing=Drawing(signs=_signs, conditions=lambda scenario: ["frozen"] if scenario.frozen else []),
    commands=commands_in("fastsupply.eastfront.commands"),
    generate=generate,
)
