"""What the rest of fastsupply knows of custom rules."""

from fastsupply.board.masks import Hexes
from fastsupply.custom import document
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Supply
from fastsupply.game.contract import Commands, Game


def _layers(supply: Supply) -> dict[str, Hexes]:
    """The nets are the legs that only lead up to those that supply."""
    last = supply.program.compiler.rules.book.supplied.legs
    nets = {name: supply.layer(name) for name in supply.layer_names if name not in (*last, "in supply")}
    return {"in supply": supply.reach, **dict(sorted(nets.items(), key=lambda net: -net[1].sum()))}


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
