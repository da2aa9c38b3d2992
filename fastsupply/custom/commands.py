"""The command that reads a rule set back, and the turn."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path

from fastsupply.cli.options import File, Style, UnitsFile
from fastsupply.cli.output import print_rows
from fastsupply.cli.scenarios import chosen_side, open_game, write_next
from fastsupply.custom.document import LOG
from fastsupply.custom.language.arithmetic import in_words, scalar
from fastsupply.custom.language.sentences import overview, paragraphs
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.turns import Change, play_turn
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.game.contract import Commands


def _stranded(scenario: Scenario) -> Iterator[str]:
    """Warn of a unit that is cut off on a source which one of the legs leaves from. Only a solve can tell."""
    for side in scenario.sides:
        supply = scenario.solve(side)
        waiting = supply.program.friendly & scenario.needs & ~supply.supplied & supply.units_in(supply.program.sources)
        for leg, area in supply.program.layers.items():
            if leg not in scenario.checked.book.supplied.legs and (stranded := waiting & supply.units_in(area)).any():
                unit = shown(scenario.units.id[int(stranded.argmax())])
                yield f"supply.supplied: {unit} is cut off on its own source; name the leg {leg} too, or exempt it with `needs`"
                break


def _afloat(scenario: Scenario) -> Iterator[str]:
    hexes = scenario.units.hex
    afloat = (hexes >= 0) & ~scenario.standing_room(scenario.sides[0]).take(hexes)
    if afloat.any() and not scenario.checked.book.has_own_stand:
        unit = shown(scenario.units.id[int(afloat.argmax())])
        yield f"units: {unit} is on water, where threats and moves put no unit; to allow that, define `stand = true`"


def check(file: File, units: UnitsFile = None) -> None:
    """Check custom rules, and print them as plain sentences."""
    LOG.disabled = True  # the warnings come last, where they are seen
    try:
        scenario = open_game(file, Scenario, units=units)
    finally:
        LOG.disabled = False
    with located(file):
        scenario.checked.book.check_stand()
    print(overview(scenario.sides, scenario.weathers, scenario.weather))
    for heading, sentences in paragraphs(scenario.checked.book):
        print(f"\n{heading}", *sentences, sep="\n  ")
    print()
    warnings = (*scenario.warnings, *_stranded(scenario), *_afloat(scenario))
    print("\n".join(f"warning: {file}: {warning}" for warning in warnings) or "No mistakes were found.")


def turn(file: str, scenario: Scenario, output: Path | None, style: Style, *, side: str | None = None) -> None:
    if side is None and scenario.rules.turn:
        raise ScenarioError(f"--side is needed: the side that plays, one of {', '.join(scenario.sides)}")
    playing = chosen_side(scenario, side) if side else ""
    with located(file):
        played = play_turn(scenario, playing)
    write_next(file, played.scenario, output)
    rows = [*map(asdict, played.changes)]
    for row in rows if style is not Style.json else ():
        row["values"] = [f"{name} = {in_words(scalar(value))}" for name, value in row["values"].items()]
    print_rows(style, "changes", [field.name for field in fields(Change)], rows)


COMMANDS = Commands(own=[check], turn=turn)
