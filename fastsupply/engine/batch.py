"""`solve_many`: share the blocks of a batch of positions between threads."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.blocks import Gates, new_block_scratch, pack_blocks
from fastsupply.engine.threads import Spares, share_out
from fastsupply.errors import ScenarioError
from fastsupply.kernels.worlds.block import WORLDS, BlockPlan, BlockScratch
from fastsupply.kernels.worlds.positions import GROUP, solve_block
from fastsupply.lazy import cached

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver

# A block takes 256 bytes a hex and a kilobyte a unit. Past these it has left the cache, and single solves win.
MOST_BLOCK_HEXES = 500_000
MOST_BLOCK_UNITS = 100_000
FEWEST_BLOCK_WORLDS = 48  # a block costs about as much as this many single solves, however few it holds


class Batcher:
    def __init__(self, solver: "Solver[Any]") -> None:
        self._solver, self._units = solver, solver._position_shape[0]
        self._spares = Spares(self._new_memory)

    @cached
    def _plan(self) -> BlockPlan:
        return pack_blocks(self._solver, Gates(self._solver._chain.grid.size))

    @cached
    def _serial(self) -> "Solver[Any]":
        """The threads take whole worlds, so each solves alone."""
        serial = object.__new__(type(self._solver))
        serial.__dict__.update(self._solver.__dict__, _helpers=[])
        return serial

    def _new_memory(self) -> tuple[BlockScratch, NDArray[np.int32]]:
        return new_block_scratch([self._plan]), np.empty(WORLDS * (self._units + GROUP), np.int32)

    def _solve_block(self, positions: NDArray[Any], supplied: NDArray[np.bool_]) -> bool:
        with self._spares.lent() as (scratch, rows):
            hexes = np.ascontiguousarray(positions, np.int64)
            return solve_block(self._plan, scratch, len(hexes), hexes, rows, supplied)

    def _solve_singly(self, positions: NDArray[Any], supplied: NDArray[np.bool_]) -> bool:
        try:
            for world, hexes in enumerate(positions):
                supplied[world] = self._serial.solve(hexes).supplied
        except ScenarioError:
            return False
        return True

    def solve(self, positions: NDArray[Any], threads: int) -> NDArray[np.bool_]:
        supplied = np.zeros(positions.shape, bool)
        fits = self._solver._chain.grid.size <= MOST_BLOCK_HEXES and self._units <= MOST_BLOCK_UNITS
        step = WORLDS if fits else 1

        def work(_: int, block: slice) -> bool:
            solve = self._solve_block if len(positions[block]) >= FEWEST_BLOCK_WORLDS else self._solve_singly
            return solve(positions[block], supplied[block])

        if not share_out(work, range(max(min(threads, -(-len(positions) // step)), 1)), len(positions), step):
            self._solver._refuse("positions", positions)
        return supplied
