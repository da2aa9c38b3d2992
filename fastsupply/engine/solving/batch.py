"""`solve_many`: share the blocks of a batch of positions between threads."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.solving.blocks import BlockPlan, suits_blocks
from fastsupply.engine.solving.threads import Spares, share_out
from fastsupply.kernels.solve import solve
from fastsupply.kernels.worlds.block import WORLDS, WorldBlock
from fastsupply.kernels.worlds.positions import GROUP, solve_block, solve_each
from fastsupply.lazy import cached

FEWEST_BLOCK_WORLDS = 48  # a block costs about as much as this many single solves, however few it holds
HEXES_A_TURN = 1 << 22  # the most hexes in a thread's part, when worlds are solved one by one


class Batcher:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._in_blocks = plan, suits_blocks(plan)
        self._spaces = Spares(partial(Workspace, plan))

    @cached
    def _blocks(self) -> Spares[tuple[WorldBlock, NDArray[np.int32]]]:
        blocks, rows = BlockPlan(self._plan), WORLDS * (len(self._plan.program.friendly) + GROUP)
        return Spares(lambda: (blocks.new_block(), np.empty(rows, np.int32)))

    def _solve(self, positions: NDArray[Any], supplied: NDArray[np.bool_]) -> bool:
        hexes = np.ascontiguousarray(positions, np.int64)
        if self._in_blocks and len(hexes) >= FEWEST_BLOCK_WORLDS:
            with self._blocks.lent() as (block, rows):
                return solve_block(block, len(hexes), hexes, rows, supplied)
        with self._spaces.lent() as space:
            return solve_each(solve.address, space.job, len(hexes), hexes, supplied)

    def fill(self, positions: NDArray[Any], supplied: NDArray[np.bool_], threads: int) -> bool:
        """Fill `supplied` for each position. Returns False if a hex is out of range."""
        step = WORLDS if self._in_blocks else min(1 + HEXES_A_TURN // self._plan.layout.grid.size, WORLDS)
        workers = range(max(min(threads, -(-len(positions) // step)), 1))
        return share_out(lambda _, part: self._solve(positions[part], supplied[part]), workers, len(positions), step)
