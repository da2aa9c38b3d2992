"""What the rest of fastsupply knows of custom rules."""

from fastsupply.custom import document, drawing
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Supply
from fastsupply.game.contract import Commands, Game
from fastsupply.game.drawing import Drawing


def _commands() -> Commands:
    from fastsupply.custom.commands import COMMANDS

    return COMMANDS


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="custom",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={},
    any_unit_property=True,
    any_name=True,
    layers=drawing.layers,
    drawing=Drawing(signs=drawing.signs, looks=drawing.looks),
    unit_columns=lambda scenario, supply, units: {"grade": [supply.grade[unit] for unit in units]},
    commands=_commands,
    from_import=document.from_import,
)
