"""Each kind of stage: what it knows of its planes, what it asks of its inputs, and the kernels that run it."""

from fastsupply.engine.planning.stages.stage import Call, Stage

__all__ = ["Call", "Stage"]
