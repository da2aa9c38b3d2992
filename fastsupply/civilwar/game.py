"""What the rest of fastsupply knows of the Civil War."""

import math

from fastsupply.civilwar import document
from fastsupply.civilwar.scenario import UNIT_PROPERTIES, Scenario
from fastsupply.civilwar.supply import Supply
from fastsupply.game.contract import CellKind, Columns, Commands, Emblem, Game
from fastsupply.render.symbols import POINTS

_CELLS: dict[str, CellKind] = {"carrier": "name", "hexside": "label"}


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> Columns:
    points = [each if math.isfinite(each) else None for each in supply.overland[units].tolist()]
    return {"overland": [int(each) if each is not None and each.is_integer() else each for each in points]}


def _commands() -> Commands:
    from fastsupply.civilwar.commands import COMMANDS

    return COMMANDS


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="Civil War",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={name: _CELLS.get(name, "value") for name in UNIT_PROPERTIES},
    layers=lambda supply: {"on a chain": supply.chain, "rail net": supply.rail, "all-water net": supply.water},
    unit_columns=_unit_columns,
    emblems=lambda scenario: [Emblem("supply points", POINTS, list(scenario.dropped), over_units=True)],
    commands=_commands,
)
