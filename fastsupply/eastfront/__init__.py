"""Supply in the East Front Series. docs/east-front.md states the rules."""

from fastsupply.eastfront.explanation import Explanation
from fastsupply.eastfront.generator import generate
from fastsupply.eastfront.rules import Rules
from fastsupply.eastfront.scenario import Scenario
from fastsupply.eastfront.supply import Supply

__all__ = ["Explanation", "Rules", "Scenario", "Supply", "generate"]
