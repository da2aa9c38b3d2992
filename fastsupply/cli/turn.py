"""The command that plays a turn's supply steps, in any game."""

import inspect
from typing import Annotated

import typer

from fastsupply.cli.games import commands_for
from fastsupply.cli.options import (
    DiceSeed,
    File,
    Format,
    Next,
    Rolls,
    Style,
    TimeLimit,
    UnitsFile,
    Weather,
    open_scenario,
)
from fastsupply.errors import ScenarioError


def turn(
    file: File,
    output: Next = None,
    style: Format = Style.table,
    side: Annotated[str | None, typer.Option(help="East Front and Civil War: the side that plays.")] = None,
    weather: Weather = None,
    units: UnitsFile = None,
    burn: Annotated[list[str] | None, typer.Option(metavar="COUNTER", help="East Front: burn a point.")] = None,
    rescue: Annotated[bool, typer.Option("--rescue", help="East Front: burn the fewest that rescue the most.")] = False,
    at: Annotated[str | None, typer.Option(metavar="HEX", help="East Front: where the allotment arrives.")] = None,
    seed: DiceSeed = None,
    dice: Rolls = None,
    propose: Annotated[bool, typer.Option("--propose", help="Civil War: make the best broadcasts.")] = False,
    step: Annotated[list[str] | None, typer.Option(help="Civil War: play only this step; may repeat.")] = None,
    time_limit: TimeLimit = None,
) -> None:
    """Play the supply steps of a turn, report what changed, and write the next scenario."""
    scenario = open_scenario(file, weather, units)
    play = commands_for(scenario).turn
    options: dict[str, object] = {"side": side, "burn": burn, "rescue": rescue, "at": at, "seed": seed, "dice": dice}
    options |= {"propose": propose, "step": step, "time_limit": time_limit}
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    for name in sorted(given.keys() - inspect.signature(play).parameters):
        raise ScenarioError(f"{file}: --{name.replace('_', '-')} does not apply to {scenario._game} rules")
    play(file, scenario, output, style, **given)
