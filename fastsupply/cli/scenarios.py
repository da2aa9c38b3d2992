"""The command that gives a shipped scenario to start from."""

import sys
from typing import Annotated

import typer

from fastsupply import formats
from fastsupply.cli.options import Output
from fastsupply.cli.output import print_table
from fastsupply.errors import located
from fastsupply.formats.files import reporting_os_errors, write_atomically
from fastsupply.game.registry import example_files, example_path


def example(
    name: Annotated[str | None, typer.Argument(help="The example to write. Leave it out to list them all.")] = None,
    output: Output = None,
) -> None:
    """List the example scenarios, or write one out."""
    if name is None:
        if output is not None:
            raise typer.BadParameter(f"name the example to write: {', '.join(example_files())}")
        print_table(
            ("name", "title"), [{"name": n, "title": formats.load(path).title} for n, path in example_files().items()]
        )
    elif output is None:
        sys.stdout.buffer.write(example_path(name).read_bytes())
    elif output.suffix.lower() == ".npz":
        formats.save(formats.load(example_path(name)), output)
    else:
        text = example_path(name).read_bytes()
        with located(output), reporting_os_errors(), write_atomically(output) as file:
            file.write(text)
