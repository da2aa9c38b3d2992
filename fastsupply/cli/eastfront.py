"""The commands that only East Front has, and its part in the shared ones."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Any

import typer

from fastsupply import eastfront
from fastsupply.cli.options import File, Format, Next, Style, UnitsFile, Weather, open_game, write_next
from fastsupply.cli.output import Row, print_rows
from fastsupply.eastfront import pool as actions
from fastsupply.errors import ScenarioError, located


class Action(StrEnum):
    merge = "merge"
    mobilise = "mobilise"
    move = "move"
    spend = "spend"
    lose = "lose"
    receive = "receive"


_OPERANDS = {"merge": "COUNTER COUNTER", "move": "COUNTER HEX", "receive": "SIDE"}


def unit_columns(scenario: eastfront.Scenario, supply: eastfront.Supply, units: list[int]) -> dict[str, list[Any]]:
    """What `solve` shows beside the columns that every game has."""
    markers = scenario.units.get("marker")
    marked = [unit for unit in units if markers[unit]]
    effects = dict(zip(marked, eastfront.unit_effects(scenario, units=marked), strict=True))
    return {
        "loc_length": [length if length >= 0 else None for length in supply.loc_length[units].tolist()],
        "marker": [markers[unit] for unit in units],
        "effects": [effects[unit].phrases() if unit in effects else [] for unit in units],
    }


def turn(
    file: str,
    scenario: Any,
    output: Any,
    style: Style,
    side: str | None = None,
    burn: Any = (),
    rescue: bool = False,
    at: str | None = None,
) -> None:
    with located(file):
        if side is None:
            raise ScenarioError("say whose supply phase it is: --side axis or --side soviet")
        phase = eastfront.supply_phase(scenario, side, burn=burn, rescue=rescue, at=at)
    write_next(file, phase.scenario, output)
    print_rows(style, "changes", ("kind", "id", "hex", "before", "after", "note"), [*map(asdict, phase.changes)])


def attack(
    file: File, style: Format = Style.table, output: Next = None, weather: Weather = None, units: UnitsFile = None
) -> None:
    """Find the best use of attack supply for the file's [[attacks]]; --output spends it."""
    scenario = open_game(file, eastfront.Scenario, weather, units)
    with located(file):
        if not scenario.attacks:
            raise ScenarioError("it declares no [[attacks]]")
        allocation = eastfront.allocate(scenario)
    write_next(file, allocation.scenario, output)
    rows: list[Row] = []
    for result in allocation.attacks:
        notes = [f"{name} is out of reach" for name in result.out_of_reach]
        notes += ["too few points in reach"] * (not result.supplied and not notes)
        notes += ["at 9:1 or more, spending is usually needless"] * result.probably_needless
        rows.append(asdict(result) | {"penalties": result.effects.phrases(), "notes": notes})
    print_rows(style, "attacks", ("id", "supplied", "spent", "notes", "penalties"), rows)


def pool(
    file: File,
    action: Annotated[Action | None, typer.Argument(case_sensitive=False, help="Leave it out to list them.")] = None,
    operands: Annotated[list[str] | None, typer.Argument(metavar="[COUNTER|HEX|SIDE]...")] = None,
    by_rail: Annotated[bool, typer.Option("--by-rail", help="With move: check the railway.")] = False,
    at: Annotated[str | None, typer.Option(metavar="HEX", help="With receive: where they arrive.")] = None,
    style: Format = Style.table,
    output: Next = None,
) -> None:
    """Act on attack-supply counters, and list them afterwards.

    merge COUNTER COUNTER, mobilise COUNTER, move COUNTER HEX, spend COUNTER, lose COUNTER, receive SIDE.
    """
    if (by_rail and action is not Action.move) or (at is not None and action is not Action.receive):
        raise typer.BadParameter("--by-rail goes with move, and --at with receive")
    scenario = open_game(file, eastfront.Scenario)
    if action is not None:
        wanted = _OPERANDS.get(action, "COUNTER")
        if len(operands or []) != len(wanted.split()):
            raise typer.BadParameter(f"write: {action} {wanted}")
        options = {"move": {"by_rail": by_rail}, "receive": {"at": at}}.get(action, {})
        with located(file):
            scenario = getattr(actions, action)(scenario, *operands or [], **options)  # type: ignore[arg-type]
    if action is not None or output is not None:
        write_next(file, scenario, output)
    rows = [asdict(counter) | {"hex": scenario.map.grid.label(counter.hex)} for counter in scenario.attack_supply]
    print_rows(style, "attack_supply", ("id", "side", "hex", "points"), rows)
