"""The arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fastsupply.errors import ScenarioError
from fastsupply.formats.files import is_same_file
from fastsupply.kernels.cores import usable_cores


class Style(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def _spare_units_file(context: typer.Context, output: Path | None) -> Path | None:
    """The next scenario may replace the one that it follows, but not the file of units. `--units` is eager, so it is known."""
    units = context.params.get("units")
    if output is not None and units is not None and is_same_file(output, Path(units)):
        raise ScenarioError(f"{output}: it is the --units file; give --output another name")
    return output


File = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="A scenario: a .toml, .json or .npz file, or example:NAME for one of the examples."
    ),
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
    Path | None, typer.Option("--output", "-o", help="A .toml, .json or .npz file to write.  [default: print TOML]")
]
Force = Annotated[bool, typer.Option("--force", help="Replace the --output file if it exists.")]
Rolls = Annotated[str | None, typer.Option("--dice", help="Use your own die rolls, in order, as in 3,5,1.")]
UnitsFile = Annotated[
    Path | None,
    typer.Option(
        "--units", is_eager=True, help="Use the units in this CSV file, or the pieces in this VASSAL .vsav or .vlog."
    ),
]
Hidden = Annotated[bool, typer.Option("--hidden", help="Include the hidden and masked pieces of a VASSAL game.")]
Seed = Annotated[int, typer.Option(help="The random seed. The same seed gives the same result.")]
DiceSeed = Annotated[
    int | None, typer.Option(help="The seed for the dice.  [default: made from the scenario and the command]")
]
Like = Annotated[
    str | None, typer.Option(metavar="UNIT", help="Try a copy of this unit.  [default: a plain combat unit]")
]
Picture = Annotated[Path | None, typer.Option("--draw", help="Also draw the answer, as .svg, .html or .png.")]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="How long to look for the best choice.")]


def thread_count(threads: int | None) -> int:
    return usable_cores() if threads is None else threads
