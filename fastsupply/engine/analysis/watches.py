"""How much of a plan a trial unit must repair.

A trial unit by the railway, far behind the front, touches only the railway's lifelines. If that leg keeps all the
hexes where later lifelines start, nobody has been cut off, and the later legs need no repair.
"""

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.lifelines import Tags
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.program.areas import Node
from fastsupply.engine.program.legs import Spread
from fastsupply.kernels.search.trials import EVERY_STAGE, Watch, Watches

_MOST_LEGS = 7  # a tag is a byte, with a bit for each of the first legs and the top bit for all that follows
AT_THE_END = np.uint8(1 << _MOST_LEGS)
NO_WATCHES = Watches(each=[])


class Watcher:
    def __init__(self, plan: Plan) -> None:
        stage_of = {number: at for at, stage in enumerate(plan.stages) for number in stage.outputs}
        self._plan, self._watches = plan, list[Watch]()
        self._legs = [node for node in plan.nodes if isinstance(node, Spread) and not node.circle][:_MOST_LEGS]
        self._last_stages = np.full(256, EVERY_STAGE, np.int32)  # by tag, the stage of the tag's highest bit
        for bit, leg in enumerate(self._legs):
            self._last_stages[1 << bit : 2 << bit] = stage_of[plan.nodes[leg]]

    def retag(self, node: Node, kept: Tags) -> Tags:
        """Watch the hexes that a leg must keep, and tag its lifelines as needing no later stage."""
        if node not in self._legs:
            return kept
        hexes, until = kept != 0, int(self._last_stages[kept.max()])
        self._watches.append(Watch(plane=self._plan.nodes[node], hexes=self._plan.layout.plane(hexes), until=until))
        return hexes * np.uint8(1 << self._legs.index(node))

    @property
    def watches(self) -> Watches:
        return Watches(each=self._watches)

    def last_stages(self, tags: Tags) -> NDArray[np.int32]:
        return self._last_stages[tags]
