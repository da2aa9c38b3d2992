"""The command that brings a map in."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply.cli.options import (
    Output,
    in_words,
    write_scenario,
)
from fastsupply.formats.imports import TEMPLATE, import_map
from fastsupply.game.registry import DEFAULT_RULES, PACKAGES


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
