"""The command that finds the hexes that matter most."""

from typing import Annotated

import numpy as np
import typer

from fastsupply.cli.options import (
    File,
    Format,
    Side,
    Style,
    Threads,
    UnitsFile,
    Weather,
    chosen_side,
    open_scenario,
    thread_count,
)
from fastsupply.cli.output import print_rows
from fastsupply.cli.progress import progress_bar
from fastsupply.errors import located


def threats(
    file: File,
    side: Side,
    top: Annotated[int, typer.Option(min=0, help="How many hexes to list; 0 lists them all.")] = 10,
    relief: Annotated[
        bool, typer.Option("--relief", help="List instead where one more friendly unit restores the most.")
    ] = False,
    like: Annotated[
        str | None, typer.Option(metavar="UNIT", help="Try a copy of this unit.  [default: a plain combat unit]")
    ] = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
    threads: Threads = None,
) -> None:
    """List the hexes where one enemy unit would cut off the most of a side's units."""
    scenario = open_scenario(file, weather, units)
    side = chosen_side(scenario, side)
    search = scenario.solver(side, threads=thread_count(threads)).search()
    with located(file), progress_bar("hexes tried") as progress:
        scores = (search.reliefs if relief else search.threats)(like=like, progress=progress).ravel()
    hexes = np.flatnonzero(scores)
    worst = hexes[np.argsort(-scores[hexes], kind="stable")][: top or None].tolist()
    affected = search.relieved if relief else search.victims
    rows = [
        {
            "hex": scenario.map.grid.label(hex),
            "count": int(scores[hex]),
            "units": [scenario.units.id[unit] for unit in affected(hex, like=like)],
        }
        for hex in worst
    ]
    if rows or style is not Style.table:
        print_rows(style, "hexes", ("hex", "count", "units"), rows)
    else:
        print(f"No one unit can {'restore' if relief else 'cut off'} any {side} supply.")
