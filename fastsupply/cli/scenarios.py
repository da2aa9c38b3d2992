"""How a command opens, makes and saves its scenario."""

import os
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any

from fastsupply.cli.options import Hidden, UnitsFile
from fastsupply.cli.output import say
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats import load, save, to_toml
from fastsupply.formats.files import reporting_os_errors, write_atomically
from fastsupply.game.contract import GameScenario
from fastsupply.game.registry import example_files, example_path, game_for
from fastsupply.game.scenario import Scenario

_WITH_HIDDEN = ContextVar("with_hidden", default=False)


def with_hidden_option(command: Callable[..., None]) -> Callable[..., None]:
    """Give `--hidden` to a command that takes `--units`, so that no game's commands need to know of it."""
    parameters = [*signature(command).parameters.values()]
    if not any(each.annotation == UnitsFile for each in parameters):
        return command

    @wraps(command)
    def run(*, hidden: bool, **arguments: Any) -> None:
        token = _WITH_HIDDEN.set(hidden)
        try:
            command(**arguments)
        finally:
            _WITH_HIDDEN.reset(token)

    parameters.append(Parameter("hidden", Parameter.KEYWORD_ONLY, default=False, annotation=Hidden))
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def path_of(file: str) -> Path:
    if file in example_files() and not Path(file).exists():
        raise ScenarioError(f"{file}: no such file; for the shipped example, write example:{file}")
    return example_path(file.removeprefix("example:")) if file.startswith("example:") else Path(file)


def write_next(file: str, scenario: Scenario, output: Path | None) -> None:
    """Save the scenario that `file` has become, keeping its comments."""
    if output is None:
        say("nothing is saved without --output")
    else:
        save(scenario, output, like=path_of(file))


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
    scenario = load(path_of(file), units=units, hidden=_WITH_HIDDEN.get())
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


def parse_size(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,18})\s*[xX\N{MULTIPLICATION SIGN}]\s*([0-9]{1,18})\s*", size)
    if match is None:
        raise ScenarioError(f"--size: {shown(size)} is not ROWSxCOLUMNS, as in 60x80")
    return int(match[1]), int(match[2])
