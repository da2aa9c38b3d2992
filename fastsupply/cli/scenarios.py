"""The commands that produce a scenario to start from."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fastsupply import eastfront, examples, formats
from fastsupply.cli.options import Seed, parse_size
from fastsupply.cli.output import print_table
from fastsupply.errors import located
from fastsupply.formats.files import reporting_os_errors, write_atomically

Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="A .toml or .npz file to write.  [default: print TOML]")
]


def example(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    output: Output = None,
) -> None:
    """List the shipped scenarios, or write one."""
    if name is None:
        if output is not None:
            raise typer.BadParameter(f"name the example to write: {', '.join(examples.files())}")
        print_table(("name", "title"), [{"name": n, "title": examples.example(n).title} for n in examples.files()])
    elif output is None:
        sys.stdout.buffer.write(examples.example_path(name).read_bytes())
    elif output.suffix.lower() == ".npz":
        formats.save(examples.example(name), output)
    else:
        text = examples.example_path(name).read_bytes()
        with located(output), reporting_os_errors(), write_atomically(output) as file:
            file.write(text)


def generate(
    size: Annotated[str, typer.Option(metavar="ROWSxCOLUMNS", help="The map's size in hexes.")] = "60x80",
    seed: Seed = 0,
    layout: Annotated[str, typer.Option(help="odd-q, even-q, odd-r or even-r.")] = "odd-q",
    output: Output = None,
) -> None:
    """Make a random East Front scenario of any size."""
    scenario = eastfront.generate(*parse_size(size), seed=seed, layout=layout)
    if output is None:
        sys.stdout.buffer.write(formats.to_toml(scenario))
    else:
        formats.save(scenario, output)
