"""Any hex game's supply, written as data. docs/custom-reference.md describes the language."""

from fastsupply.custom.language.rules import Grade, Leg, Rules
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Explanation, Supply
from fastsupply.custom.turns import Change, Turn, play_turn

__all__ = ["Change", "Explanation", "Grade", "Leg", "Rules", "Scenario", "Supply", "Turn", "play_turn"]
