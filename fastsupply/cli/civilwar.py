"""The commands that only the Civil War has, and its part in the shared ones."""

import math
import re
from dataclasses import asdict
from typing import Annotated, Any

import typer

from fastsupply import civilwar
from fastsupply.civilwar.ledger import Step
from fastsupply.cli.options import File, Format, Next, Rolls, Seed, Style, open_game, write_next
from fastsupply.cli.output import print_rows
from fastsupply.errors import ScenarioError, located, shown

_LEDGER = ("side", "step", "hex", "roll", "account", "points", "rail", "strength_lost", "note")


def unit_columns(scenario: civilwar.Scenario, supply: civilwar.Supply, units: list[int]) -> dict[str, list[Any]]:
    points = [each if math.isfinite(each) else None for each in supply.overland[units].tolist()]
    return {"overland": [int(each) if each is not None and each.is_integer() else each for each in points]}


def _dice(seed: int, rolls: str | None) -> civilwar.Dice:
    if rolls is not None and not re.fullmatch(r"[1-6,;\s]*", rolls):
        raise ScenarioError(f"--dice: {shown(rolls)} is not a list of rolls from 1 to 6")
    return civilwar.Dice(seed=seed, rolls=None if rolls is None else map(int, re.findall("[1-6]", rolls)))


def _print_ledger(style: Style, before: civilwar.Scenario, step: Step) -> None:
    print_rows(style, "ledger", _LEDGER, [*map(asdict, step.ledger)], pool=dict(step.scenario.pool))
    if style is Style.table:
        print(
            "", *(f"{side} pool: {before.pool[side]} to {step.scenario.pool[side]}" for side in before.sides), sep="\n"
        )


def turn(
    file: str, scenario: Any, output: Any, style: Style, seed: int = 0, dice: str | None = None, propose: bool = False
) -> None:
    rolled = _dice(seed, dice)
    with located(file):
        step = civilwar.play_turn(scenario, rolled, propose=propose)
        rolled._finish()
    write_next(file, step.scenario, output)
    _print_ledger(style, scenario, step)


def battle(
    file: File,
    units: Annotated[list[str], typer.Argument(metavar="UNIT...", help="Both sides' units, the attacker's first.")],
    intensity: Annotated[str, typer.Option(help="The chit, as the combat_supply table names it.")],
    factors: Annotated[list[str] | None, typer.Option(metavar="SIDE=N", help="[default: the units' strength]")] = None,
    seed: Seed = 0,
    dice: Rolls = None,
    style: Format = Style.table,
    output: Next = None,
) -> None:
    """Civil War: roll and pay both sides' combat supply for one battle."""
    scenario, rolled = open_game(file, civilwar.Scenario), _dice(seed, dice)
    given = [re.fullmatch(r"(.+)=([0-9]{1,9})", each) for each in factors or []]
    if not all(given):
        raise typer.BadParameter("write --factors as in union=12")
    with located(file):
        result = civilwar.combat_supply(
            scenario, units, intensity, rolled, factors={m[1]: int(m[2]) for m in given if m}
        )
        rolled._finish()
    write_next(file, result.scenario, output)
    rows = [*map(asdict, result.sides)]
    print_rows(style, "sides", list(rows[0]), rows, ledger=[*map(asdict, result.ledger)])


def stores(
    file: File,
    unit: Annotated[str, typer.Argument(metavar="UNIT")],
    drop: Annotated[int | None, typer.Option(help="Leave this many of a train's points in its hex.")] = None,
    take: Annotated[bool, typer.Option("--take", help="Load the points that lie in the unit's hex.")] = False,
    style: Format = Style.table,
    output: Next = None,
) -> None:
    """Civil War: drop points, or take dropped ones."""
    if take == (drop is not None):
        raise typer.BadParameter("give either --drop N or --take")
    scenario = open_game(file, civilwar.Scenario)
    with located(file):
        step = civilwar.take(scenario, unit) if drop is None else civilwar.drop(scenario, unit, drop)
    write_next(file, step.scenario, output)
    _print_ledger(style, scenario, step)
