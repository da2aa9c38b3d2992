"""The `fastsupply` command."""

import io
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import takewhile
from typing import Annotated

import typer

from fastsupply.cli.scenarios import with_hidden_option
from fastsupply.errors import CONTROL_CHARACTER, ScenarioError
from fastsupply.game.registry import all_games
from fastsupply.version import __version__

Command = Callable[..., None]

# The commands that need no game until they have read a file, as module and function.
_COMMON = {
    "solve": ("supply", "solve"),
    "explain": ("supply", "explain"),
    "threats": ("threats", "threats"),
    "cut": ("planning", "cut"),
    "repair": ("planning", "repair"),
    "damage": ("planning", "damage"),
    "place": ("planning", "place"),
    "farthest": ("planning", "farthest"),
    "what-if": ("what_if", "what_if"),
    "example": ("examples", "example"),
    "bench": ("bench", "bench"),
    "warm": ("warm", "warm"),
    "import": ("importing", "import_"),
    "pieces": ("pieces", "pieces"),
    "serve": ("serve", "serve"),
    "render": ("pictures", "render"),
}


def _common(name: str) -> Command:
    module, function = _COMMON[name]
    return getattr(import_module(f"{__name__}.{module}"), function)


def _every_command() -> dict[str, Command]:
    """Every command by its name, in the order in which `--help` lists them."""
    from fastsupply.cli.turn import turn_command

    commands = {name: _common(name) for name in takewhile("example".__ne__, _COMMON)}
    commands["turn"] = turn_command(all_games())
    commands |= {each.__name__.replace("_", "-"): each for game in all_games() for each in game.commands().own}
    return commands | {name: _common(name) for name in _COMMON}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fastsupply {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _new_app(commands: dict[str, Command]) -> typer.Typer:
    app = typer.Typer(
        help="Which units are in supply on a hex wargame map.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    for name, command in commands.items():
        app.command(name)(with_hidden_option(command))
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as our files are, whatever the locale
    named = {name: _common(name) for name in sys.argv[1:2] if name in _COMMON}  # the others would only slow it
    try:
        _new_app(named or _every_command())(prog_name="fastsupply")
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
