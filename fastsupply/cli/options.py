"""The arguments that several commands share."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply.engine.threads import usable_cores
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.examples import example, files
from fastsupply.formats import load


class Style(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A scenario: a .toml or .npz file, or example:NAME for a shipped one."),
]
Format = Annotated[Style, typer.Option("--format", case_sensitive=False, help="How to print the result.")]
Side = Annotated[str, typer.Option(help="The side whose supply is traced.")]
Weather = Annotated[str | None, typer.Option(help="Use this weather instead of the file's.")]
Threads = Annotated[int | None, typer.Option(help="Threads to use.  [default: all cores]")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]


def open_scenario(file: str, weather: str | None = None) -> Any:
    if file in files() and not Path(file).exists():
        raise ScenarioError(f"{file}: no such file; for the shipped example, write example:{file}")
    scenario = example(file.removeprefix("example:")) if file.startswith("example:") else load(Path(file))
    if weather is None:
        return scenario
    with located("--weather"):
        return scenario.replace(weather=weather)


def thread_count(threads: int | None) -> int:
    return usable_cores() if threads is None else threads


def parse_size(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,18})\s*[xX\N{MULTIPLICATION SIGN}]\s*([0-9]{1,18})\s*", size)
    if match is None:
        raise ScenarioError(f"--size: {shown(size)} is not ROWSxCOLUMNS, as in 60x80")
    return int(match[1]), int(match[2])
