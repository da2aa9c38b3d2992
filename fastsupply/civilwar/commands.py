"""The commands that only the Civil War has, and its part in the shared ones."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply import civilwar
from fastsupply.civilwar.ledger import Books, Step
from fastsupply.civilwar.rules import MAINTENANCE, STEPS
from fastsupply.civilwar.turn import agenda
from fastsupply.cli.dice import chosen_seed, parse_rolls
from fastsupply.cli.options import DiceSeed, File, Format, Next, Rolls, Style, TimeLimit
from fastsupply.cli.output import print_rows
from fastsupply.cli.scenarios import open_game, write_next
from fastsupply.errors import ScenarioError, located
from fastsupply.game.contract import Commands

_LEDGER = ("side", "step", "hex", "roll", "account", "points", "rail", "strength_lost", "note")


def _dice(seed: int | None, rolls: str | None, scenario: civilwar.Scenario, *command: object) -> civilwar.Dice:
    if rolls is not None:
        return civilwar.Dice(seed=seed or 0, rolls=parse_rolls(rolls, 6))
    return civilwar.Dice(seed=chosen_seed(seed, scenario, *command))


def _print_ledger(style: Style, before: civilwar.Scenario, step: Step, **more: Any) -> None:
    print_rows(style, "ledger", _LEDGER, [*map(asdict, step.ledger)], pool=dict(step.scenario.pool), **more)
    if style is Style.table:
        changes = (f"{side} pool: {before.pool[side]} to {step.scenario.pool[side]}" for side in before.sides)
        print("", *changes, sep="\n")


def _print_what_is_left(scenario: civilwar.Scenario) -> None:
    for side in scenario.sides:
        steps = ", ".join(step for step in STEPS if step not in scenario.played[side]) or "nothing"
        try:
            rail = f", and {Books(scenario, side, 'turn').rail_left()} rail points left"
        except ScenarioError:  # a side that has used no rail need have no budget
            rail = ""
        print(f"{side} has {steps} still to play in turn {scenario.turn}{rail}")


def turn(
    file: str,
    scenario: civilwar.Scenario,
    output: Path | None,
    style: Style,
    *,
    side: str | None = None,
    seed: DiceSeed = None,
    dice: Rolls = None,
    propose: Annotated[
        bool, typer.Option("--propose", help="Civil War: make the best broadcasts in place of the file's.")
    ] = False,
    step: Annotated[
        list[str] | None,
        typer.Option(help="Civil War: play only income, maintenance or broadcast. You may repeat this."),
    ] = None,
    time_limit: TimeLimit = None,
) -> None:
    with located(file):
        pairs = agenda(scenario, side, step)
    if seed is None and all(name != MAINTENANCE for _, name in pairs):
        seed = 0  # nothing is rolled, so there is no seed to print
    rolled = _dice(seed, dice, scenario, "turn", pairs)
    with located(file):
        result = civilwar.play_turn(scenario, rolled, propose=propose, side=side, steps=step, time_limit=time_limit)
        rolled.finish()
    after = result.scenario
    write_next(file, after, output)
    _print_ledger(style, scenario, result, turn=after.turn, played=dict(after.played), proven=result.proven)
    if style is Style.table and after.turn == scenario.turn:
        _print_what_is_left(after)


def battle(
    file: File,
    units: Annotated[
        list[str], typer.Argument(metavar="UNIT...", help="The ids of both sides' units, with the attacker's first.")
    ],
    intensity: Annotated[str, typer.Option(help="The battle's intensity chit, as the combat_supply table names it.")],
    factors: Annotated[
        list[str] | None,
        typer.Option(metavar="SIDE=N", help="A side's combat factors.  [default: its units' total strength]"),
    ] = None,
    seed: DiceSeed = None,
    dice: Rolls = None,
    style: Format = Style.table,
    output: Next = None,
) -> None:
    """Civil War: roll and pay combat supply for one battle."""
    scenario = open_game(file, civilwar.Scenario)
    given = [re.fullmatch(r"(.+)=([0-9]{1,9})", each) for each in factors or []]
    if not all(given):
        raise typer.BadParameter("write --factors as in union=12")
    with located(file):
        named = [scenario.units.index(unit) for unit in units]
    rolled = _dice(seed, dice, scenario, "battle", named, intensity.casefold())
    by_side = {match[1]: int(match[2]) for match in given if match}
    with located(file):
        result = civilwar.combat_supply(scenario, units, intensity, rolled, factors=by_side)
        rolled.finish()
    write_next(file, result.scenario, output)
    rows = [*map(asdict, result.sides)]
    print_rows(style, "sides", list(rows[0]), rows, ledger=[*map(asdict, result.ledger)])


def stores(
    file: File,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The id of a supply train, depot or army HQ.")],
    drop: Annotated[int | None, typer.Option(help="Leave this many of a train's points in its hex.")] = None,
    take: Annotated[bool, typer.Option("--take", help="Load the points that lie in the unit's hex.")] = False,
    style: Format = Style.table,
    output: Next = None,
) -> None:
    """Civil War: drop supply points in a hex, or pick them up."""
    if take == (drop is not None):
        raise typer.BadParameter("give either --drop N or --take")
    scenario = open_game(file, civilwar.Scenario)
    with located(file):
        step = civilwar.take(scenario, unit) if drop is None else civilwar.drop(scenario, unit, drop)
    write_next(file, step.scenario, output)
    _print_ledger(style, scenario, step)


COMMANDS = Commands(own=(battle, stores), turn=turn)
