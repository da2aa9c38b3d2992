"""The commands that only East Front has, and its part in the shared ones."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import Annotated, Any, Literal

import typer

from fastsupply import eastfront
from fastsupply.checks import choose
from fastsupply.cli.options import File, Force, Format, Next, Output, Seed, Style, TimeLimit, UnitsFile, Weather
from fastsupply.cli.output import Row, print_rows, say
from fastsupply.cli.progress import BETWEEN_LINES
from fastsupply.cli.scenarios import check_new_file, open_game, parse_size, write_next, write_scenario
from fastsupply.eastfront import pool as actions
from fastsupply.errors import ScenarioError, located
from fastsupply.game.contract import Commands
from fastsupply.milp.optimise import checked_time_limit

Action = Literal["merge", "mobilise", "move", "spend", "lose", "receive", "next-turn"]


_OPERANDS = {"merge": "COUNTER COUNTER", "move": "COUNTER HEX", "receive": "SIDE", "next-turn": ""}
_QUIET_FOR = 3.0  # seconds


@contextmanager
def _searching(goal: str, time_limit: float | None) -> Iterator[None]:
    """Show signs of life if the work inside is slow."""
    done, start = Event(), monotonic()
    with located("--time-limit"):
        seconds = checked_time_limit(time_limit)

    def report() -> None:
        pause = _QUIET_FOR
        while not done.wait(pause):
            say(f"looking for {goal}: {monotonic() - start:.0f} s of about {seconds:g}")
            pause = BETWEEN_LINES

    reporter = Thread(target=report)
    reporter.start()
    try:
        yield
    finally:
        done.set()
        reporter.join()


def _warn_unless(proven: bool, doubt: str) -> None:
    if not proven:
        say(f"time ran out, so this is not proven best; {doubt} with a longer --time-limit")


def turn(
    file: str,
    scenario: eastfront.Scenario,
    output: Path | None,
    style: Style,
    *,
    side: str | None = None,
    burn: Annotated[
        list[str] | None,
        typer.Option(metavar="COUNTER", help="East Front: spend a point of this counter as general supply."),
    ] = None,
    rescue: Annotated[
        bool,
        typer.Option("--rescue", help="East Front: feed as many cut-off units as possible, with the fewest points."),
    ] = False,
    at: Annotated[
        str | None, typer.Option(metavar="HEX", help="East Front: the hex where new counters arrive.")
    ] = None,
    time_limit: TimeLimit = None,
) -> None:
    if side is None:
        raise ScenarioError(f"{file}: say whose supply phase it is: --side axis or --side soviet")
    watched = _searching("the fewest points to burn", time_limit) if rescue else nullcontext()
    with watched, located(file):
        phase = eastfront.supply_phase(scenario, side, burn=burn or (), rescue=rescue, at=at, time_limit=time_limit)
    write_next(file, phase.scenario, output)
    rows = [*map(asdict, phase.changes)]
    print_rows(style, "changes", ("kind", "id", "hex", "before", "after", "note"), rows, proven=phase.proven)
    _warn_unless(phase.proven, "fewer points might rescue as many")


def _declining(scenario: eastfront.Scenario, names: list[str]) -> eastfront.Scenario:
    attacks = {each.id: each for each in scenario.attacks}
    with located("--decline"):
        declined = {choose("attack", name, attacks) for name in names}
    return scenario.replace(
        attacks=[replace(each, declines_supply=True) if name in declined else each for name, each in attacks.items()]
    )


def attack(
    file: File,
    style: Format = Style.table,
    output: Next = None,
    weather: Weather = None,
    units: UnitsFile = None,
    decline: Annotated[
        list[str] | None, typer.Option(metavar="ATTACK", help="Make this attack without supply. You may repeat this.")
    ] = None,
    time_limit: TimeLimit = None,
) -> None:
    """East Front: find the best use of attack supply.

    It shares the points among the file's [[attacks]]. With --output, it also spends them.
    """
    scenario = open_game(file, eastfront.Scenario, weather, units)
    with _searching("the best allocation", time_limit), located(file):
        if not scenario.attacks:
            raise ScenarioError("it declares no [[attacks]]")
        allocation = eastfront.allocate(_declining(scenario, decline) if decline else scenario, time_limit=time_limit)
    write_next(file, allocation.scenario, output)
    rows: list[Row] = []
    for result in allocation.attacks:
        notes = ["declines supply"] if result.declined else [f"{name} is out of reach" for name in result.out_of_reach]
        if not result.supplied and not notes:
            notes.append("too few points in reach")
        if result.probably_needless and not result.declined:
            notes.append("at 9:1 or more, spending is usually needless")
        rows.append(asdict(result) | {"penalties": result.effects.phrases(), "notes": notes})
    print_rows(style, "attacks", ("id", "supplied", "spent", "notes", "penalties"), rows, proven=allocation.proven)
    _warn_unless(allocation.proven, "a better allocation might be found")


def pool(
    file: File,
    action: Annotated[
        Action | None, typer.Argument(case_sensitive=False, help="What to do. Leave it out just to list the counters.")
    ] = None,
    operands: Annotated[
        list[str] | None, typer.Argument(metavar="[COUNTER|HEX|SIDE]...", help="What the action applies to.")
    ] = None,
    by_rail: Annotated[
        bool, typer.Option("--by-rail", help="With move: go by rail, which needs an open, usable line.")
    ] = False,
    at: Annotated[
        str | None, typer.Option(metavar="HEX", help="With receive: the hex where the counters arrive.")
    ] = None,
    style: Format = Style.table,
    output: Next = None,
) -> None:
    """East Front: list attack-supply counters, or act on them.

    \b
    merge COUNTER COUNTER  Turn two mobile counters into a dump.
    mobilise COUNTER       Make a dump mobile, which loses a point.
    move COUNTER HEX       Move a mobile counter.
    spend COUNTER          Spend a point.
    lose COUNTER           Destroy a counter.
    receive SIDE           Take the side's allotment for this turn.
    next-turn              Begin a new turn for both sides.
    """
    if (by_rail and action != "move") or (at is not None and action != "receive"):
        raise typer.BadParameter("--by-rail goes with move, and --at with receive")
    scenario = open_game(file, eastfront.Scenario)
    if action is not None:
        wanted = _OPERANDS.get(action, "COUNTER")
        if len(operands or []) != len(wanted.split()):
            raise typer.BadParameter(f"write: {action} {wanted}".rstrip())
        options = {"move": {"by_rail": by_rail}, "receive": {"at": at}}.get(action, {})
        act: Any = eastfront.next_turn if action == "next-turn" else getattr(actions, action)
        with located(file):
            scenario = act(scenario, *operands or [], **options)  # type: ignore[arg-type]
    if action is not None or output is not None:
        write_next(file, scenario, output)
    rows = [asdict(counter) | {"hex": scenario.map.grid.label(counter.hex)} for counter in scenario.attack_supply]
    print_rows(style, "attack_supply", ("id", "side", "hex", "points"), rows)


def generate(
    size: Annotated[str, typer.Option(metavar="ROWSxCOLUMNS", help="The map's size in hexes.")] = "60x80",
    seed: Seed = 0,
    layout: Annotated[str, typer.Option(help="The layout of the hexes: odd-q, even-q, odd-r or even-r.")] = "odd-q",
    output: Output = None,
    force: Force = False,
) -> None:
    """Make a random East Front scenario of any size."""
    check_new_file(output, force)
    write_scenario(eastfront.generate(*parse_size(size), seed=seed, layout=layout), output)


COMMANDS = Commands(own=(attack, pool, generate), turn=turn)
