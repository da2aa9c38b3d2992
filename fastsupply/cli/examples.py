"""The command that gives a shipped scenario to start from."""

from typing import Annotated

import typer

from fastsupply import formats
from fastsupply.cli.options import Force, Output
from fastsupply.cli.output import print_table
from fastsupply.cli.scenarios import check_new_file, write_bytes
from fastsupply.game.registry import example_files, example_path


def example(
    name: Annotated[str | None, typer.Argument(help="The example to write. Leave it out to list them all.")] = None,
    output: Output = None,
    force: Force = False,
) -> None:
    """List the example scenarios, or write one out."""
    check_new_file(output, force)
    if name is None:
        if output is not None:
            raise typer.BadParameter(f"name the example to write: {', '.join(example_files())}")
        rows = [{"name": each, "title": formats.load(example_path(each)).title} for each in example_files()]
        print_table(("name", "title"), rows)
    elif output is not None and output.suffix.lower() == ".npz":
        formats.save(formats.load(example_path(name)), output)
    else:
        write_bytes(example_path(name).read_bytes(), output)
