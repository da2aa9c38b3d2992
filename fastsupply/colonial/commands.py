"""The commands that only colonial campaigns have, and their part in the shared ones."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from fastsupply import colonial
from fastsupply.cli.dice import chosen_seed, parse_rolls
from fastsupply.cli.options import DiceSeed, File, Format, Rolls, Seed, Side, Style
from fastsupply.cli.output import print_json, print_rows, say
from fastsupply.cli.progress import progress_bar
from fastsupply.cli.scenarios import open_game, write_next
from fastsupply.colonial.dice import MOST_FACES
from fastsupply.colonial.odds import Simulation
from fastsupply.errors import ScenarioError, located
from fastsupply.game.contract import Commands


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def turn(
    file: str,
    scenario: colonial.Scenario,
    output: Path | None,
    style: Style,
    *,
    seed: DiceSeed = None,
    dice: Rolls = None,
) -> None:
    if dice is not None and seed is not None:
        raise ScenarioError("give --dice or --seed, not both")
    rolls = None if dice is None else parse_rolls(dice, MOST_FACES)
    seed = chosen_seed(seed, scenario, "turn") if rolls is None else 0
    with located(file):
        week = colonial.play_week(scenario, seed=seed, rolls=rolls)
    write_next(file, week.scenario, output)
    _warn(week.warnings)
    # A table has the points in the event's words.
    columns = ("day", "unit", "hex", "roll", "event", *["points"] * (style is Style.csv))
    print_rows(style, "log", columns, [*map(asdict, week.log)], warnings=week.warnings)


def sheet(file: File, side: Side, style: Format = Style.table) -> None:
    """Colonial: list the supply and transport that a side needs.

    It also says which units could leave garrison with what the side has on hand.
    """
    scenario = open_game(file, colonial.Scenario)
    with located(file):
        found = colonial.sheet(scenario, side)
    _warn(found.warnings)
    if style is Style.json:
        print_json(asdict(found))
        return
    rows = [asdict(needs) | dict(needs.animals) for needs in (*found.units, found.total)]
    print_rows(style, "units", ("id", "formation", "supply", "transport", *found.total.animals), rows)
    if style is Style.table and found.activations:
        rows = [*map(asdict, found.activations)]
        print()
        print_rows(style, "activations", list(rows[0]), rows)


def compare(
    file: File,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The id of the unit that marches.")],
    to: Annotated[str, typer.Option(metavar="HEX", help="The hex that it marches to.")],
    formation: Annotated[str | None, typer.Option(help="The formation that it marches in.  [default: its own]")] = None,
    stay: Annotated[int, typer.Option(help="How many days it stays there.")] = 0,
    and_back: Annotated[bool, typer.Option("--and-back", help="Include the march back.")] = False,
    style: Format = Style.table,
) -> None:
    """Colonial: compare two ways of feeding one march.

    It gives the transport needed for a supply line, and the transport needed to carry everything.
    """
    scenario = open_game(file, colonial.Scenario)
    with located(file):
        row = asdict(colonial.compare_march(scenario, unit, to, formation=formation, stay=stay, and_back=and_back))
    print_rows(style, "marches", list(row), [row])


def odds(
    file: File,
    runs: Annotated[int, typer.Option(help="How many times to play the march.")] = 100_000,
    days: Annotated[int, typer.Option(help="How many days each run lasts.")] = 7,
    seed: Seed = 0,
    style: Format = Style.table,
) -> None:
    """Colonial: give the odds of how the marches will go.

    It plays the orders many times, and reports each unit's day of arrival, its stragglers, and its chance of running
    out of supply.
    """
    scenario = open_game(file, colonial.Scenario)
    with located(file):
        simulation = Simulation(scenario, runs, days, seed)
    _warn(simulation.warnings)
    with progress_bar("runs", runs) as progress:
        found = simulation.run(progress)
    rows = [asdict(each) for each in found]
    for row in rows:
        row["stragglers"] = [{"men": float(men), "probability": share} for men, share in row["stragglers"].items()]
        arrival = row["arrival"].items()
        if style is Style.json:
            row["arrival"] = [{"day": day, "probability": share} for day, share in arrival]
        else:
            row["arrival"] = [f"{f'day {day}' if day else 'later'} {share:.1%}" for day, share in arrival]
    print_rows(style, "units", ("id", "runs_out", "mean_stragglers", "arrival"), rows, runs=runs)


COMMANDS = Commands(own=(sheet, compare, odds), turn=turn)
