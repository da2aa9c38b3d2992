"""From a program's graph to a plan's planes and stages."""

from fastsupply.engine.planning.lowering.planes import Lowering

__all__ = ["Lowering"]
