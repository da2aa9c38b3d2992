"""What blown bridges take away from an East Front chain, for what-ifs."""

from typing import TYPE_CHECKING

import numpy as np

from fastsupply.board.hexsets import directions
from fastsupply.eastfront.legs import SideRules
from fastsupply.engine.blocks import Integers

if TYPE_CHECKING:
    from fastsupply.eastfront.scenario import Scenario


def steps_lost_with_bridges(scenario: "Scenario", side: str, bridges: Integers) -> Integers:
    """As `whatif.hazards.lost_steps`. A bridge bears only on its own hexside, so all can be blown at once."""
    blown = SideRules(scenario.replace(blown_bridges=np.vstack([scenario.blown_bridges, bridges])), side).chain()
    steps, numbers = [], np.arange(len(bridges))
    for pairs in (bridges, bridges[:, ::-1]):
        entered_by = directions(scenario.map.grid, pairs[:, ::-1])
        for index, leg in enumerate(blown.nets + blown.dense):
            lost = leg.steps.take(pairs[:, 1]) >> entered_by & 1 == 0
            steps.append(np.stack([numbers, np.full_like(numbers, index), *pairs.T])[:, lost])
    return np.hstack(steps)
