"""Supply in War Between the States. docs/civil-war.md states the rules."""

from fastsupply.civilwar.broadcast import broadcast, propose_broadcasts
from fastsupply.civilwar.combat import combat_supply
from fastsupply.civilwar.income import income
from fastsupply.civilwar.ledger import Dice
from fastsupply.civilwar.maintenance import maintenance
from fastsupply.civilwar.rules import Rules
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.stores import drop, take
from fastsupply.civilwar.supply import Supply
from fastsupply.civilwar.turn import play_turn

__all__ = [
    "Dice",
    "Rules",
    "Scenario",
    "Supply",
    "broadcast",
    "combat_supply",
    "drop",
    "income",
    "maintenance",
    "play_turn",
    "propose_broadcasts",
    "take",
]
