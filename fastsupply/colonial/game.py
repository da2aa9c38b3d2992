"""What the rest of fastsupply knows of colonial campaigns."""

import math

import numpy as np

from fastsupply.checks import int_if_whole
from fastsupply.colonial import document
from fastsupply.colonial.records import UNIT_PROPERTIES
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.supply import Supply
from fastsupply.colonial.tables import DETACHMENT, FLYING
from fastsupply.game.contract import Columns, Game, commands_in
from fastsupply.game.drawing import Drawing, Look, Sign, marker_signs
from fastsupply.render.symbols import AMBER, BLUE, GREEN, INK, RED

_LOOKS = {"waterless": Look(AMBER, "wedge"), "hostile": Look(RED, "outline", "hostile country")}


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> Columns:
    hexes = supply.position[units].tolist()
    points = [supply.points.item(hex) if hex >= 0 else math.inf for hex in hexes]
    return {
        "points": [None if math.isinf(each) else int_if_whole(each) for each in points],
        "stages": [supply.stages.item(hex) or None if hex >= 0 else None for hex in hexes],
        "unfed": [supply.unfed[unit] for unit in units],
    }


def _signs(scenario: Scenario, supply: Supply | None) -> list[Sign]:
    forces = scenario.forces
    formations = np.array([force.formation for force in forces], object)
    signs = [
        *marker_signs(scenario.marker_masks(), _LOOKS),
        Sign("carries its own supply", np.array([force.stocked for force in forces], bool), Look(GREEN, "square")),
        Sign("detachment", formations == DETACHMENT, Look(BLUE, "diamond")),
        Sign("flying column", formations == FLYING, Look(INK, "triangle")),
    ]
    if supply is not None:
        own = (force for force, friendly in zip(forces, supply.program.friendly, strict=True) if friendly)
        for stages in sorted({force.stages for force in own if force.has_line} - {1}):
            reach = (supply.stages > 0) & (supply.stages <= stages)
            signs.append(Sign(f"within {stages} stages", reach, Look(shape="outline")))
    return signs


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="colonial",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={**dict.fromkeys(UNIT_PROPERTIES, "value"), "parent": "name", "slowed": "flag"},
    layers=lambda supply: {"supply line": supply.line},
    unit_columns=_unit_columns,
    drawing=Drawing(signs=_signs, beyond="beyond one stage"),
    after_slack=("unfed",),
    commands=commands_in("fastsupply.colonial.commands"),
)
