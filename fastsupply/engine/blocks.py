"""Pack a solver for the kernels that trace a block of worlds at once."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Sides
from fastsupply.kernels.nets import Net
from fastsupply.kernels.solve import BYSTANDER
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import FIELDS, BlockLeg, BlockNet, BlockPlan, BlockScratch

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver

Integers = NDArray[np.int64]


def rows_of(hexes: Any) -> NDArray[np.int32]:
    return (LANES * (np.asarray(hexes) + 1)).astype(np.int32)


def _nothing() -> Integers:
    return np.empty(0, np.int64)


@dataclass
class Gates:
    """The steps and sources that exist in some worlds only. Gate n + 1 is that of `codes[n]`."""

    hexes: int
    codes: Integers = field(default_factory=_nothing)

    def code(self, leg: Any, origin: Any, target: Any) -> Integers:
        """A step of a leg, counting nets first. A source is a step of leg -1 from its hex to itself."""
        return ((np.asarray(leg, np.int64) + 1) * self.hexes + origin) * self.hexes + target

    def numbers(self, codes: Integers) -> NDArray[np.int32]:
        """Each code's gate, or 0 if it has none. `self.codes` is sorted."""
        places = np.searchsorted(self.codes, codes)
        return np.where(np.append(self.codes, -1)[places] == codes, places + 1, 0).astype(np.int32)


def pack_blocks(solver: "Solver[Any]", gates: Gates) -> BlockPlan:
    chain, plan = solver._chain, solver._plan
    cells = np.flatnonzero(solver.solve(np.full(solver._position_shape, -1))._hexes(-1))
    neighbours = chain.grid.neighbours(cells)

    def feeders(steps: Sides) -> Integers:
        return np.where(steps.take(cells)[:, None] >> np.arange(6, dtype=np.uint8) & 1, neighbours, cells[:, None])

    def pack_net(number: int, net: Net) -> BlockNet:
        origins = net.hex.repeat(np.diff(net.out_first))
        codes = gates.code(number, origins, net.hex[net.out_node[: len(origins)]])
        return BlockNet(net=net, row=rows_of(net.hex), gate=gates.numbers(codes))

    def pack_leg(number: int, steps: Sides, limit: int) -> BlockLeg:
        origins = feeders(steps)
        gate = gates.numbers(gates.code(number, origins, cells[:, None])) if len(gates.codes) else 0 * origins
        cell, side = np.nonzero(gate)
        gated = np.stack([rows_of(origins[cell, side]), rows_of(cells[cell]), gate[cell, side]], axis=1)
        origins[cell, side] = cells[cell]
        return BlockLeg(limit=limit, feeders=rows_of(origins), gated=gated.astype(np.int32))

    sources, field_size = np.flatnonzero(chain.sources), LANES * (chain.grid.size + 1)
    marks = plan.role != BYSTANDER
    return BlockPlan(
        hexes=chain.grid.size,
        field_size=field_size,
        cells=rows_of(cells),
        controllers=rows_of(feeders(chain.zoc)),
        sources=np.stack([rows_of(sources), gates.numbers(gates.code(-1, sources, sources))], axis=1),
        nets=[pack_net(number, net) for number, net in enumerate(plan.nets)],
        dense=[
            pack_leg(len(plan.nets) + number, leg.steps, packed.limit)
            for number, (leg, packed) in enumerate(zip(chain.dense, plan.dense, strict=True))
        ],
        role_start=(plan.role * marks).astype(np.int32) * np.int32(field_size),
        role_mask=-marks.astype(np.int32),
        friends=np.flatnonzero(chain.friendly).astype(np.int32),
    )


def new_block_scratch(plans: list[BlockPlan]) -> BlockScratch:
    """Room for any of `plans`, which share a grid. Zero its fields when going from one to another."""
    nodes = max((len(net.row) for plan in plans for net in plan.nets), default=0)
    return BlockScratch(
        fields=aligned_zeros(FIELDS * plans[0].field_size),
        frontiers=np.zeros(2 * nodes, np.int32),
        fresh=aligned_zeros(2 * LANES * nodes),
        waiting=np.zeros(nodes // 64 + 1, np.int64),
        listed=np.zeros(nodes, np.int32),
    )
