"""Supply in the East Front Series. docs/east-front.md states the rules."""

from fastsupply.eastfront import pool
from fastsupply.eastfront.attacks import allocate
from fastsupply.eastfront.counters import Attack, AttackSupply, Pool, TurnRecord
from fastsupply.eastfront.effects import advance_markers, attack_effects, defence_modifiers, marker_codes, unit_effects
from fastsupply.eastfront.explanation import Explanation
from fastsupply.eastfront.generator import generate
from fastsupply.eastfront.phase import next_turn, supply_phase
from fastsupply.eastfront.reach import attack_reach
from fastsupply.eastfront.rules import Rules
from fastsupply.eastfront.scenario import Scenario
from fastsupply.eastfront.supply import Supply

__all__ = [
    "Attack",
    "AttackSupply",
    "Explanation",
    "Pool",
    "Rules",
    "Scenario",
    "Supply",
    "TurnRecord",
    "advance_markers",
    "allocate",
    "attack_effects",
    "attack_reach",
    "defence_modifiers",
    "generate",
    "marker_codes",
    "next_turn",
    "pool",
    "supply_phase",
    "unit_effects",
]
