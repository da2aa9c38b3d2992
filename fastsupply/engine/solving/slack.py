"""What paths leave unspent of a limit."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program.legs import Points
from fastsupply.engine.solving.paths import Costs

Slack = NDArray[np.float64]


def left_of(limit: Points, costs: Costs, hexes: NDArray[np.integer]) -> Slack:
    """The limit less the cost of each hex, or minus infinity for -1 and for a hex that is not reached.

    Each is the float nearest to the exact fraction, so a limit that is just spent leaves 0.
    """
    spent, which = np.unique(np.where(hexes >= 0, costs.by_hex.take(hexes), -1), return_inverse=True)
    return np.array([float(limit - each * costs.unit) if each >= 0 else -np.inf for each in spent.tolist()])[which]
