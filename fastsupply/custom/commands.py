"""The command that reads a rule set back."""

from fastsupply.cli.options import File, UnitsFile, open_game
from fastsupply.custom.document import LOG
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.sentences import overview, paragraphs
from fastsupply.game.contract import Commands


def check(file: File, units: UnitsFile = None) -> None:
    """Check custom rules, and print them as plain sentences."""
    LOG.disabled = True  # the warnings come last, where they are seen
    try:
        scenario = open_game(file, Scenario, units=units)
    finally:
        LOG.disabled = False
    print(overview(scenario.sides, scenario.weathers, scenario.weather))
    for heading, sentences in paragraphs(scenario.checked.book):
        print(f"\n{heading}", *sentences, sep="\n  ")
    print()
    print("\n".join(f"warning: {file}: {warning}" for warning in scenario.warnings) or "No mistakes were found.")


COMMANDS = Commands(own=[check])
