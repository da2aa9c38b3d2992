"""The command that plays a turn's supply steps, in any game."""

from dataclasses import asdict
from typing import Annotated

import typer

from fastsupply import eastfront
from fastsupply.cli.options import File, Format, Next, Style, Weather, open_scenario, write_next
from fastsupply.cli.output import print_rows
from fastsupply.errors import ScenarioError, located


def turn(
    file: File,
    side: Annotated[str | None, typer.Option(help="Whose supply phase it is.")] = None,
    output: Next = None,
    style: Format = Style.table,
    weather: Weather = None,
    burn: Annotated[list[str] | None, typer.Option(metavar="COUNTER", help="Burn a point as general supply.")] = None,
    rescue: Annotated[bool, typer.Option("--rescue", help="Burn the fewest points that rescue the most.")] = False,
    at: Annotated[str | None, typer.Option(metavar="HEX", help="Where the allotment arrives.")] = None,
) -> None:
    """Play the supply steps of a turn, report what changed, and write the next scenario."""
    scenario = open_scenario(file, weather)
    with located(file):
        if side is None:
            raise ScenarioError("say whose supply phase it is: --side axis or --side soviet")
        phase = eastfront.supply_phase(scenario, side, burn=burn or (), rescue=rescue, at=at)
    write_next(file, phase.scenario, output)
    print_rows(style, "changes", ("kind", "id", "hex", "before", "after", "note"), [*map(asdict, phase.changes)])
