"""Monte Carlo what-ifs. docs/what-if.md is the guide."""

from fastsupply.game.events import Event, WhatIf
from fastsupply.whatif.comparison import Comparison, compare
from fastsupply.whatif.outcome import Influence, Outcome
from fastsupply.whatif.runner import run

__all__ = ["Comparison", "Event", "Influence", "Outcome", "WhatIf", "compare", "run"]
