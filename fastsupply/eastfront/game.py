"""What the rest of fastsupply knows of East Front."""

from fastsupply.eastfront import document
from fastsupply.eastfront.effects import unit_effects
from fastsupply.eastfront.generator import generate
from fastsupply.eastfront.rules import UNIT_PROPERTIES
from fastsupply.eastfront.scenario import Scenario
from fastsupply.eastfront.supply import Supply
from fastsupply.game.contract import CellKind, Columns, Commands, Emblem, Game
from fastsupply.render.symbols import INK, POINTS, Mark, ring

_STRONGPOINT = [Mark(ring(21, 8, 22.5), INK, 2.4)]
_CELLS: dict[str, CellKind] = {"division": "name"}


def _unit_columns(scenario: Scenario, supply: Supply, units: list[int]) -> Columns:
    markers = scenario.units.get("marker")
    fed = {name for _, name in scenario._fed}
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
    points = Emblem("supply points", POINTS, [counter.hex for counter in scenario.attack_supply], over_units=True)
    return [*(Emblem("strongpoint", _STRONGPOINT, hexes) for hexes in scenario.strongpoints.values()), points]


def _commands() -> Commands:
    from fastsupply.eastfront.commands import COMMANDS

    return COMMANDS


GAME = Game[Scenario, Supply](
    rules=Scenario.rules_key,
    title="East Front",
    scenario=Scenario,
    read=document.read,
    write=document.write,
    unit_properties={name: _CELLS.get(name, "value") for name in UNIT_PROPERTIES},
    layers=lambda supply: {"in supply": supply.loc, "road net": supply.road, "rail net": supply.rail},
    unit_columns=_unit_columns,
    always_shown=("loc_length",),
    emblems=_emblems,
    commands=_commands,
    generate=generate,
)
