"""The command that plays a turn's supply steps, in any game."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from fastsupply.cli.options import File, Format, Next, Style, TimeLimit, UnitsFile, Weather
from fastsupply.cli.scenarios import open_scenario
from fastsupply.errors import ScenarioError
from fastsupply.game.contract import Game
from fastsupply.wording import enumerated


def _options(game: Game[Any, Any]) -> dict[str, Parameter]:
    play = game.commands().turn
    parameters = signature(play).parameters if play else {}
    return {name: each for name, each in parameters.items() if each.kind is Parameter.KEYWORD_ONLY}


def turn_command(games: Sequence[Game[Any, Any]]) -> Callable[..., None]:
    """Make the `turn` command, with the options of all these games. The first game to take an option describes it."""
    by_side = enumerated([game.title for game in games if "side" in _options(game)])

    def turn(
        file: File,
        output: Next = None,
        style: Format = Style.table,
        *,
        side: Annotated[str | None, typer.Option(help=f"{by_side}: the side that plays.")] = None,
        weather: Weather = None,
        units: UnitsFile = None,
        time_limit: TimeLimit = None,
        **options: Any,
    ) -> None:
        """Play the supply steps of a turn.

        It reports what changed, and writes the next scenario if you give --output.
        """
        scenario = open_scenario(file, weather, units)
        game = scenario.game
        if (play := game.commands().turn) is None:
            raise ScenarioError(f"{file}: {game.title} rules have no turn to play")
        options |= {"side": side, "time_limit": time_limit}
        given = {name: value for name, value in options.items() if value is not None and value is not False}
        if strays := given.keys() - _options(game).keys():
            raise ScenarioError(f"{file}: --{min(strays).replace('_', '-')} does not apply to {game.title} rules")
        play(file, scenario, output, style, **given)

    *shared, time_limit, _ = signature(turn).parameters.values()
    parameters = {each.name: each for each in shared}
    for game in games:
        for name, option in _options(game).items():
            parameters.setdefault(name, option)
    parameters.pop(time_limit.name, None)
    turn.__signature__ = Signature([*parameters.values(), time_limit])  # type: ignore[attr-defined]
    turn.__annotations__ = {each.name: each.annotation for each in signature(turn).parameters.values()}
    return turn
