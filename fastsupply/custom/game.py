"""What the rest of fastsupply knows of custom rules."""

from typing import Any

from fastsupply.custom import document, drawing
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Supply
from fastsupply.game.contract import Game, commands_in
from fastsupply.game.drawing import Drawing


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> dict[str, list[Any]]:
    grades = {"grade": [supply.grade[unit] for unit in units]}
    return grades if scenario.rules.needs is None else {**grades, "needs": scenario.needs[units].tolist()}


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
    drawing=Drawing(
        signs=drawing.signs,
        looks=drawing.looks,
        chance_of_reach=drawing.chance_of_reach,
        exempt=lambda scenario: ~scenario.needs,
    ),
    unit_columns=_unit_columns,
    after_slack=("needs",),
    commands=commands_in("fastsupply.custom.commands"),
    from_import=document.from_import,
)
