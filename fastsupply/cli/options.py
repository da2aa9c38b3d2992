"""The arguments that several commands share."""

import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fastsupply.engine.solving.threads import usable_cores
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats import load, save, to_toml
from fastsupply.formats.files import is_same_file, reporting_os_errors, write_atomically
from fastsupply.game.contract import GameScenario
from fastsupply.game.registry import example_files, example_path, game_for
from fastsupply.game.scenario import Scenario


class Style(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def _spare_units_file(context: typer.Context, output: Path | None) -> Path | None:
    """The next scenario may replace the one that it follows, but not the CSV file. `--units` is eager, so it is known."""
    units = context.params.get("units")
    if output is not None and units is not None and is_same_file(output, Path(units)):
        raise ScenarioError(f"{output}: it is the --units file; give --output another name")
    return output


File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A scenario: a .toml or .npz file, or example:NAME for one of the examples."),
]
Format = Annotated[Style, typer.Option("--format", case_sensitive=False, help="How to print the result.")]
Side = Annotated[str, typer.Option(help="The side whose supply is traced.")]
Weather = Annotated[str | None, typer.Option(help="Use this weather instead of the file's.")]
Threads = Annotated[int | None, typer.Option(help="How many threads to use.  [default: all cores]")]
Next = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        callback=_spare_units_file,
        help="Where to write the next scenario. Without this, nothing is saved.",
    ),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="A .toml or .npz file to write.  [default: print TOML]")
]
Force = Annotated[bool, typer.Option("--force", help="Replace the --output file if it exists.")]
Rolls = Annotated[str | None, typer.Option("--dice", help="Use your own die rolls, in order, as in 3,5,1.")]
UnitsFile = Annotated[
    Path | None,
    typer.Option(
        "--units", is_eager=True, help="Use the units in this CSV file. Each keeps what the file has no column for."
    ),
]
Seed = Annotated[int, typer.Option(help="The random seed. The same seed gives the same result.")]
DiceSeed = Annotated[
    int | None, typer.Option(help="The seed for the dice.  [default: made from the scenario and the command]")
]
Like = Annotated[
    str | None, typer.Option(metavar="UNIT", help="Try a copy of this unit.  [default: a plain combat unit]")
]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="How long to look for the best choice.")]


def _path_of(file: str) -> Path:
    if file in example_files() and not Path(file).exists():
        raise ScenarioError(f"{file}: no such file; for the shipped example, write example:{file}")
    return example_path(file.removeprefix("example:")) if file.startswith("example:") else Path(file)


def write_next(file: str, scenario: Scenario, output: Path | None) -> None:
    """Save the scenario that `file` has become, keeping its comments."""
    if output is None:
        print("fastsupply: nothing is saved without --output", file=sys.stderr)
    else:
        save(scenario, output, like=_path_of(file))


def check_new_file(output: Path | None, force: bool) -> None:
    """A command that starts a scenario calls this first, since a file of that name may be a game in progress."""
    if output is not None and not force and os.path.lexists(output):
        raise ScenarioError(f"{output}: the file exists; choose another name, or give --force to replace it")


def write_bytes(data: bytes, output: Path | None) -> None:
    """Save a file as it is, or else print it."""
    if output is None:
        sys.stdout.buffer.write(data)
    else:
        with located(output), reporting_os_errors(), write_atomically(output) as file:
            file.write(data)


def write_scenario(scenario: Scenario, output: Path | None) -> None:
    """Save a new scenario, or else print it."""
    if output is None:
        sys.stdout.buffer.write(to_toml(scenario))
    else:
        save(scenario, output)


def open_scenario(file: str, weather: str | None = None, units: Path | None = None) -> Scenario:
    scenario = load(_path_of(file), units=units)
    if weather is None:
        return scenario
    with located("--weather"):
        if not scenario.weathers:
            raise ScenarioError(f"{scenario.game.title} rules have no weather")
        return scenario.replace(weather=weather)


def open_game(
    file: str, kind: type[GameScenario], weather: str | None = None, units: Path | None = None
) -> GameScenario:
    scenario = open_scenario(file, weather, units)
    if not isinstance(scenario, kind):
        raise ScenarioError(f"{file}: this command is for {game_for(kind.rules_key).title} scenarios")
    return scenario


def chosen_side(scenario: Scenario, side: str) -> str:
    with located("--side"):
        return scenario.side_named(side)


def thread_count(threads: int | None) -> int:
    return usable_cores() if threads is None else threads


def parse_size(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,18})\s*[xX\N{MULTIPLICATION SIGN}]\s*([0-9]{1,18})\s*", size)
    if match is None:
        raise ScenarioError(f"--size: {shown(size)} is not ROWSxCOLUMNS, as in 60x80")
    return int(match[1]), int(match[2])
