"""What the rest of fastsupply knows of colonial campaigns."""

import math

from fastsupply.colonial import document
from fastsupply.colonial.records import UNIT_PROPERTIES
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.supply import Supply
from fastsupply.game.contract import CellKind, Columns, Commands, Game

_CELLS: dict[str, CellKind] = {"parent": "name", "slowed": "flag"}


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> Columns:
    hexes = supply.position[units].tolist()
    points = [supply.points.item(hex) if hex >= 0 else math.inf for hex in hexes]
    return {
        "points": [None if math.isinf(each) else int(each) if each.is_integer() else each for each in points],
        "stages": [supply.stages.item(hex) or None if hex >= 0 else None for hex in hexes],
    }


def _commands() -> Commands:
    from fastsupply.colonial.commands import COMMANDS

    return COMMANDS


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="colonial",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={name: _CELLS.get(name, "value") for name in UNIT_PROPERTIES},
    layers=lambda supply: {"supply line": supply.line},
    unit_columns=_unit_columns,
    commands=_commands,
)
