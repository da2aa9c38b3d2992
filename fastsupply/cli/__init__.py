"""The `fastsupply` command."""

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from fastsupply.cli import bench, maps, scenarios, supply, threats, turn, what_if
from fastsupply.errors import CONTROL_CHARACTER, ScenarioError
from fastsupply.game.registry import all_games
from fastsupply.version import __version__

app = typer.Typer(
    help="Which units are in supply on a hex wargame map.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_commands: tuple[Callable[..., None], ...] = (
    supply.solve,
    supply.explain,
    threats.threats,
    what_if.what_if,
    turn.turn_command(all_games()),
    *(command for game in all_games() for command in game.commands().own),
    scenarios.example,
    bench.bench,
)
for command in _commands:
    app.command()(command)
app.command("import")(maps.import_)
app.command()(maps.render)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fastsupply {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as our files are, whatever the locale
    try:
        app(prog_name="fastsupply")
    except ScenarioError as error:
        lines = (CONTROL_CHARACTER.sub("?", line) for line in str(error).split("\n"))
        print("fastsupply:", "\n".join(lines), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"fastsupply: {error}", file=sys.stderr)
        sys.exit(1)
    except MemoryError as error:
        cause = f" ({error})" if str(error) else ""
        print(f"fastsupply: out of memory{cause}; try a smaller map, or fewer --threads", file=sys.stderr)
        sys.exit(1)
