"""The command that draws a map."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply import whatif
from fastsupply.cli.options import File, Seed, Threads, UnitsFile, Weather, thread_count
from fastsupply.cli.scenarios import open_scenario
from fastsupply.errors import located
from fastsupply.render import check_picture, draw
from fastsupply.wording import counted


def render(
    file: File,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .svg, .html or .png file to write.")],
    side: Annotated[str | None, typer.Option(help="Whose supply to show.  [default: the map and units alone]")] = None,
    unit: Annotated[str | None, typer.Option(help="Show this unit's path.")] = None,
    threats: Annotated[
        bool, typer.Option("--threats", help="Show how many units an enemy in each hex cuts off.")
    ] = False,
    what_if: Annotated[bool, typer.Option("--what-if", help="Show each hex's chance of supply.")] = False,
    worlds: Annotated[int, typer.Option(help="With --what-if: how many to sample.")] = 100_000,
    seed: Seed = 0,
    weather: Weather = None,
    units: UnitsFile = None,
    threads: Threads = None,
    turns: Annotated[int, typer.Option(help="With --what-if: how many turns to play.")] = 1,
    slack: Annotated[bool, typer.Option("--slack", help="Show how much of its limit each unit has to spare.")] = False,
    region: Annotated[
        str | None, typer.Option(help="Draw only the rectangle that holds these hexes, as in 0101..2015.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(help="For .svg and .png: the longer side in pixels, or WIDTHxHEIGHT.")
    ] = None,
    exposed: Annotated[
        bool, typer.Option("--exposed", help="Mark the units that one enemy unit could cut off.")
    ] = False,
) -> None:
    """Draw the map, with a side's supply on it."""
    if threats + what_if + slack > 1:
        raise typer.BadParameter("choose --threats or --what-if or --slack")
    if side is None and (threats or what_if or slack or exposed or unit is not None):
        raise typer.BadParameter("an overlay needs --side")
    if turns != 1 and not what_if:
        raise typer.BadParameter("--turns needs --what-if")
    scenario = open_scenario(file, weather, units)
    subject: object = scenario
    check_picture(scenario, output, region, size)
    overlay: dict[str, Any] = {}
    with located(file):
        if side is not None:
            threads = thread_count(threads)
            solver = scenario.solver(side, threads=threads)
            subject = supply = solver.solve(scenario.units.hex)
            if slack:
                overlay = {"values": supply.slack, "caption": "slack"}
            if threats:
                overlay = {"values": solver.search().threats(), "caption": "would cut off"}
            if what_if:
                outcome = whatif.run(scenario, side, worlds=worlds, seed=seed, turns=turns, threads=threads)
                if outcome.stopped == "interrupt":  # fewer worlds would give other numbers than those asked for
                    raise KeyboardInterrupt
                caption = scenario.game.drawing.chance_of_reach(scenario) + (f" in turn {turns}" if turns > 1 else "")
                note = f"chances from {counted(f'{outcome.worlds:,}', 'world')}, seed {seed}"
                overlay = {"values": outcome, "caption": caption, "note": note}
            if exposed:
                overlay["answer"] = solver.search().exposed()
    draw(subject, output, unit=unit, region=region, size=size, **overlay)
