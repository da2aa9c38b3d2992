"""The commands that bring maps in, and draw them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply import whatif
from fastsupply.cli.options import (
    File,
    Output,
    Seed,
    Threads,
    UnitsFile,
    Weather,
    in_words,
    open_scenario,
    thread_count,
    write_scenario,
)
from fastsupply.errors import located
from fastsupply.formats.imports import TEMPLATE, import_map
from fastsupply.game.registry import DEFAULT_RULES, PACKAGES
from fastsupply.render import check_picture, draw


def import_(
    file: Annotated[
        Path | None, typer.Argument(help="A Tiled map (.tmx, .tmj, .json), a Text Mapper map, or a terrain CSV.")
    ] = None,
    output: Output = None,
    legend: Annotated[Path | None, typer.Option(help="A TOML file from the map's names or tile ids to ours.")] = None,
    unknown: Annotated[
        str, typer.Option(metavar="error|clear", help="What to do with names not in the legend.")
    ] = "error",
    rules: Annotated[str, typer.Option(help=f"{in_words(list(PACKAGES), 'or')}.")] = DEFAULT_RULES,
    units: Annotated[Path | None, typer.Option(help="A CSV of units to add.")] = None,
    terrain: Annotated[Path | None, typer.Option(help="A CSV of terrain to add.")] = None,
    hexsides: Annotated[Path | None, typer.Option(help="A CSV of routes and hexsides to add.")] = None,
    layout: Annotated[str | None, typer.Option(help="For a CSV map: odd-q, even-q, odd-r or even-r.")] = None,
    first: Annotated[str | None, typer.Option(metavar="LABEL", help="The label of the top left hex.")] = None,
    numbering: Annotated[str | None, typer.Option(metavar="PATTERN", help="As in {row:A}{column}.")] = None,
    rows_upward: Annotated[bool, typer.Option("--rows-upward", help="Rows are counted from the bottom.")] = False,
    template: Annotated[bool, typer.Option("--template", help="Print a Tiled map to start from.")] = False,
) -> None:
    """Make a scenario from a map drawn elsewhere."""
    if template != (file is None) or (template and output):
        raise typer.BadParameter("give a FILE to import, or --template alone")
    if file is None:
        sys.stdout.buffer.write(TEMPLATE.read_bytes())
        return
    options: dict[str, Any] = {"legend": legend, "unknown": unknown, "rules": rules, "units": units, "terrain": terrain}
    scenario = import_map(
        file, hexsides=hexsides, layout=layout, first=first, numbering=numbering, rows_upward=rows_upward, **options
    )
    write_scenario(scenario, output)


def render(
    file: File,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .svg, .html or .png file to write.")],
    side: Annotated[str | None, typer.Option(help="Whose supply to show.  [default: the map and units alone]")] = None,
    unit: Annotated[str | None, typer.Option(help="Show this unit's path.")] = None,
    threats: Annotated[
        bool, typer.Option("--threats", help="Show how many units an enemy in each hex cuts off.")
    ] = False,
    what_if: Annotated[bool, typer.Option("--what-if", help="Show each hex's chance of supply.")] = False,
    worlds: Annotated[int, typer.Option(help="With --what-if: how many to sample.")] = 20_000,
    seed: Seed = 0,
    weather: Weather = None,
    units: UnitsFile = None,
    threads: Threads = None,
    turns: Annotated[int, typer.Option(help="With --what-if: how many turns to play.")] = 1,
    slack: Annotated[bool, typer.Option("--slack", help="Show how much of its limit each unit has to spare.")] = False,
) -> None:
    """Draw the map, with a side's supply on it."""
    if threats + what_if + slack > 1:
        raise typer.BadParameter("choose --threats or --what-if or --slack")
    if side is None and (threats or what_if or slack or unit is not None):
        raise typer.BadParameter("an overlay needs --side")
    scenario = open_scenario(file, weather, units)
    subject: object = scenario
    check_picture(scenario, output)
    overlay: dict[str, Any] = {}
    with located(file):
        if side is not None:
            solver = scenario.solver(side, threads=thread_count(threads))
            subject = supply = solver.solve(scenario.units.hex)
            if slack:
                overlay = {"values": supply.slack, "caption": "slack"}
            if threats:
                overlay = {"values": solver.search().threats(), "caption": "would cut off"}
            if what_if:
                outcome = whatif.run(
                    scenario, side, worlds=worlds, seed=seed, turns=turns, threads=thread_count(threads)
                )
                overlay = {"values": outcome.hex_probability, "caption": "chance of supply"}
    draw(subject, output, unit=unit, **overlay)
