"""The command that brings a map in."""

import re
import sys
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply.board.counting import COUNTINGS
from fastsupply.cli.options import Force, Output
from fastsupply.cli.output import say
from fastsupply.cli.scenarios import check_new_file, write_bytes, write_scenario
from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.imports import TEMPLATE, import_map
from fastsupply.formats.imports.readings import QUESTIONS
from fastsupply.game.registry import DEFAULT_RULES, PACKAGES
from fastsupply.wording import enumerated


def _sheets(given: list[str]) -> dict[str, dict[str, Any]]:
    """Each is a prefix and then any of the keys of a sheet in a file, as in "B right=34 down=0"."""
    sheets: dict[str, dict[str, Any]] = {}
    for text in given:
        parts = re.split(r"[\s,]+", text.strip())
        prefix = "" if "=" in parts[0] else parts.pop(0)
        settings = {key.lower(): value for key, _, value in (part.partition("=") for part in parts)}
        if prefix in sheets or len(settings) < len(parts) or not all(settings.values()):
            raise ScenarioError(
                f'--sheet: {shown(text)} is not a new prefix with its settings, as in "B right=34 down=0"'
            )
        sheets[prefix] = {
            key: int(value) if key in ("right", "down") and re.fullmatch(r"[-+]?[0-9]{1,18}", value) else value
            for key, value in settings.items()
        }
    return sheets


def _pairs(option: str, given: list[str] | None, example: str) -> dict[str, list[str]]:
    """The values of each key, from text such as "hex=Field"."""
    values: dict[str, list[str]] = {}
    for text in given or ():
        key, _, value = text.partition("=")
        if not (key.strip() and value.strip()):
            raise ScenarioError(f"{option}: {shown(text)} is not two words with = between them, as in {example}")
        values.setdefault(key.strip(), []).append(value.strip())
    return values


def _readings(given: list[str] | None) -> dict[str, str]:
    answers = _pairs("--reading", given, "repeats=last")
    if twice := [question for question, values in answers.items() if len(set(values)) > 1]:
        raise ScenarioError(f"--reading: {shown(twice[0])} is given two answers")
    return {question: values[0] for question, values in answers.items()}


def import_(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(help="A Tiled map (.tmx, .tmj, .json), a Text Mapper map, a terrain CSV or a VASSAL module."),
    ] = None,
    output: Output = None,
    force: Force = False,
    legend: Annotated[Path | None, typer.Option(help="A TOML file from the map's names or tile ids to ours.")] = None,
    unknown: Annotated[
        str, typer.Option(metavar="error|clear", help="What to do with names not in the legend.")
    ] = "error",
    unlisted: Annotated[
        str | None,
        typer.Option(
            metavar="clear|missing",
            help="What hexes with no tile or entry become.  [default: missing under custom rules, otherwise clear]",
        ),
    ] = None,
    rules: Annotated[str, typer.Option(help=f"{enumerated(list(PACKAGES), 'or')}.")] = DEFAULT_RULES,
    units: Annotated[Path | None, typer.Option(help="A CSV of units to add.")] = None,
    terrain: Annotated[Path | None, typer.Option(help="A CSV of terrain to add.")] = None,
    hexsides: Annotated[Path | None, typer.Option(help="A CSV of routes and hexsides to add.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=HEADING", help="What a CSV's column holds, as in hex=Field, or hex=1 by its number."
        ),
    ] = None,
    reading: Annotated[
        list[str] | None,
        typer.Option(
            metavar="QUESTION=ANSWER", help=f"Settles what a file leaves open: {enumerated(list(QUESTIONS), 'or')}."
        ),
    ] = None,
    exit_order: Annotated[
        str | None,
        typer.Option(
            metavar="DIRECTIONS",
            help="The sides that an exit mask's bits stand for, from the lowest. Write - to skip a bit.",
        ),
    ] = None,
    layout: Annotated[str | None, typer.Option(help="For a CSV map: odd-q, even-q, odd-r or even-r.")] = None,
    first: Annotated[str | None, typer.Option(metavar="LABEL", help="The label of the top left hex.")] = None,
    numbering: Annotated[str | None, typer.Option(metavar="PATTERN", help="As in {row:A}{column}.")] = None,
    rows_upward: Annotated[bool, typer.Option("--rows-upward", help="Rows are counted from the bottom.")] = False,
    columns_leftward: Annotated[
        bool, typer.Option("--columns-leftward", help="Columns are counted from the right.")
    ] = False,
    counting: Annotated[str | None, typer.Option(help=f"How the numbers run: {enumerated(COUNTINGS, 'or')}.")] = None,
    sheet: Annotated[
        list[str] | None,
        typer.Option(help='A sheet\'s prefix and place, as in "B right=34 down=0". Give it for each sheet.'),
    ] = None,
    board: Annotated[str | None, typer.Option(help="For a VASSAL module: the name of the board to import.")] = None,
    template: Annotated[bool, typer.Option("--template", help="Write a Tiled map to start from.")] = False,
) -> None:
    """Make a scenario from a map drawn elsewhere, and say what was made and dropped."""
    if template != (file is None):
        raise typer.BadParameter("give either a FILE to import or --template")
    check_new_file(output, force)
    if file is None:
        return write_bytes(TEMPLATE.read_bytes(), output)
    # Most options are arguments of `import_map` as they stand.
    options = {name: value for name, value in context.params.items() if name in signature(import_map).parameters}
    options |= {"columns": _pairs("--column", column, "hex=Field"), "readings": _readings(reading)}
    scenario, summary = import_map(file, **options, sheets=_sheets(sheet) if sheet else None, return_summary=True)
    write_scenario(scenario, output)
    sys.stdout.flush()
    for line in str(summary).split("\n"):
        say(line)  # standard output may hold the scenario
