"""What the rest of fastsupply knows of custom rules."""

from fastsupply.board.masks import Hexes
from fastsupply.custom import document
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Supply
from fastsupply.game.contract import Commands, Game


def _layers(supply: Supply) -> dict[str, Hexes]:
    """The nets are the last two legs that lead up to those that supply, if each lies inside the next."""
    layers, outer = {"in supply": supply.reach}, supply.reach
    for name in reversed(supply.layer_names):
        is_net = name not in supply.program.compiler.rules.book.supplied.legs and name not in layers
        if is_net and len(layers) < 3 and not (supply.layer(name) & ~outer).any():
            layers[name] = outer = supply.layer(name)
    return layers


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
    layers=_layers,
    unit_columns=lambda scenario, supply, units: {"grade": [supply.grade[unit] for unit in units]},
    commands=_commands,
    from_import=document.from_import,
)
