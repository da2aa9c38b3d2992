"""From a program's graph to a plan's planes and stages."""

from fastsupply.engine.lowering.planes import Lowering

__all__ = ["Lowering"]
