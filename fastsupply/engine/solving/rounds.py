"""When a circle gained each hex. A way back through it must go to ever earlier rounds, or it might never end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program import Area
from fastsupply.engine.solving.supply import Supply
from fastsupply.kernels.circles import time_rounds

NEVER = np.iinfo(np.int32).max


def rounds_of(supply: Supply[Any], areas: Sequence[Area]) -> dict[Area, NDArray[np.int32]]:
    """By flat index, how many rounds had passed when each area gained that hex. Those in a circle must share it."""
    inner = [area for area in dict.fromkeys(areas) if area.circle]
    found = {area: np.where(supply.hexes_in(area).ravel(), 0, NEVER).astype(np.int32) for area in {*areas} - {*inner}}
    if inner:
        rounds = np.full((len(inner), supply.program.builder.grid.size), NEVER, np.int32)
        with supply.solver._probe(inner, supply._slots) as space:
            stage = next(stage for stage in space.inner_runs if space.plan.kept[0] in stage.outputs)
            time_rounds(stage.struct, space.inner_runs[stage], space.job.kept, rounds)
        found.update(zip(inner, rounds, strict=True))
    return found
