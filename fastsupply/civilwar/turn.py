"""The supply steps of one strategic turn."""

from fastsupply.civilwar.broadcast import broadcast, propose_broadcasts
from fastsupply.civilwar.income import income
from fastsupply.civilwar.ledger import Dice, Entry, Step
from fastsupply.civilwar.maintenance import maintenance
from fastsupply.civilwar.rules import SIDES
from fastsupply.civilwar.scenario import Scenario
from fastsupply.errors import flag


def play_turn(scenario: Scenario, dice: Dice, *, propose: bool = False) -> Step:
    """Income, maintenance and broadcast, for the Union and then the Confederacy.

    With `propose`, the best broadcasts take the place of the scenario's orders.
    """
    ledger: list[Entry] = []
    for side in SIDES:
        earned = income(scenario, side)
        fed = maintenance(earned.scenario, side, dice)
        sent = broadcast(
            fed.scenario, side, propose_broadcasts(fed.scenario, side) if flag("propose", propose) else None
        )
        scenario = sent.scenario
        ledger += earned.ledger + fed.ledger + sent.ledger
    return Step(scenario.replace(turn=scenario.turn + 1, rail_used=None), tuple(ledger))
