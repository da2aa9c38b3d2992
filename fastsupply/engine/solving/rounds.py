"""The round in which a circle gained each hex. A path traced back must go to ever earlier rounds, to be sure to end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.stages.circles import CircleStage
from fastsupply.engine.program import Area
from fastsupply.engine.solving.probes import probe
from fastsupply.engine.solving.reading import Reading
from fastsupply.kernels.circles import time_rounds

NEVER = np.iinfo(np.int32).max


def rounds_of(reading: Reading[Any], areas: Sequence[Area]) -> dict[Area, NDArray[np.int32]]:
    """By flat index, the round in which each area gained that hex. The areas may lie in at most one circle."""
    inner = [area for area in dict.fromkeys(areas) if area.circle]
    found = {area: np.where(reading.hexes_in(area).ravel(), 0, NEVER).astype(np.int32) for area in {*areas} - {*inner}}
    if inner:
        rounds = np.full((len(inner), reading.program.builder.grid.size), NEVER, np.int32)
        with probe(reading.conditions, reading.position, tuple(inner)) as (space, _):
            stage = next(stage for stage in space.inner_runs if space.plan.kept[0] in stage.outputs)
            assert isinstance(stage, CircleStage)
            time_rounds(stage.struct, space.inner_runs[stage], space.job.kept, rounds)
        found.update(zip(inner, rounds, strict=True))
    return found
