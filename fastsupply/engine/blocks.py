"""Pack a solver for the kernels that trace a block of worlds at once."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Sides
from fastsupply.kernels.dense import WINDOW, DenseLeg
from fastsupply.kernels.nets import Net
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES
from fastsupply.kernels.worlds.block import FIELDS, BlockLeg, BlockNet, BlockPlan, BlockScratch
from fastsupply.kernels.worlds.bounds import PLANES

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
    layout, field_size = solver._layout, LANES * (chain.grid.size + 1)
    # The cells in the order of their slots, so that the two kinds of memory are swept together.
    reached = solver.solve(np.full(solver._position_shape, -1))._planes[-1] & plan.strips.owned
    slots = np.flatnonzero(np.unpackbits(reached.astype("<i8").view(np.uint8), bitorder="little")).astype(np.int32)
    cells = layout.hexes_of(slots)
    neighbours = chain.grid.neighbours(cells)

    def feeders(steps: Sides) -> Integers:
        return np.where(steps.take(cells)[:, None] >> np.arange(6, dtype=np.uint8) & 1, neighbours, cells[:, None])

    def pack_net(number: int, net: Net) -> BlockNet:
        origins = net.hex.repeat(np.diff(net.out_first))
        codes = gates.code(number, origins, net.hex[net.out_node[: len(origins)]])
        return BlockNet(net=net, row=rows_of(net.hex), gate=gates.numbers(codes))

    def pack_leg(number: int, steps: Sides, whole: DenseLeg) -> tuple[BlockLeg, DenseLeg]:
        origins = feeders(steps)
        gate = gates.numbers(gates.code(number, origins, cells[:, None])) if len(gates.codes) else 0 * origins
        cell, side = np.nonzero(gate)
        gated = np.stack([rows_of(origins[cell, side]), rows_of(cells[cell]), gate[cell, side]], axis=1)
        origins[cell, side] = cells[cell]
        by_hex = rows_of(np.arange(-1, chain.grid.size)).repeat(6).reshape(-1, 6)
        by_hex[cells + 1] = rows_of(origins)
        sure = whole
        if len(cell):
            steps = steps.copy()
            np.bitwise_and.at(steps.reshape(-1), cells[cell], ~(1 << side).astype(np.uint8))
            sure = DenseLeg(limit=whole.limit, stencil=layout.stencil(steps))
        return BlockLeg(limit=whole.limit, feeders=by_hex, gated=gated.astype(np.int32)), sure

    legs = [
        pack_leg(len(plan.nets) + number, leg.steps, whole)
        for number, (leg, whole) in enumerate(zip(chain.dense, plan.dense, strict=True))
    ]
    sources, controllers = np.flatnonzero(chain.sources), feeders(chain.zoc)
    fringe = np.zeros(chain.grid.size, bool)
    fringe[controllers] = True
    fringe[cells] = False
    return BlockPlan(
        single=plan,
        field_size=field_size,
        cells=rows_of(cells),
        slots=slots,
        fringe=rows_of(np.flatnonzero(fringe)),
        sure=[sure for _, sure in legs],
        controllers=rows_of(controllers),
        sources=np.stack([rows_of(sources), gates.numbers(gates.code(-1, sources, sources))], axis=1),
        nets=[pack_net(number, net) for number, net in enumerate(plan.nets)],
        dense=[leg for leg, _ in legs],
        role_start=plan.role.astype(np.int32) * np.int32(field_size),
        friends=np.flatnonzero(chain.friendly).astype(np.int32),
    )


def new_block_scratch(plans: list[BlockPlan]) -> BlockScratch:
    """Room for any of `plans`, which share a grid. Zero its fields when going from one to another."""
    nodes = max((len(net.row) for plan in plans for net in plan.nets), default=0)
    rows, plane = plans[0].field_size // LANES, max(plan.single.strips.size for plan in plans)
    return BlockScratch(
        fields=aligned_zeros(FIELDS * LANES * rows),
        planes=aligned_zeros(PLANES * plane),
        window=aligned_zeros(WINDOW + plane),
        spare=aligned_zeros(2 * LANES),
        cone=np.zeros(rows + 1, np.int32),
        cone_sizes=np.zeros(max(leg.limit for plan in plans for leg in plan.dense) + 1, np.int32),
        in_cone=np.zeros(rows, np.uint8),
        frontiers=np.zeros(2 * nodes, np.int32),
        fresh=aligned_zeros(2 * LANES * nodes),
        waiting=np.zeros(nodes // 64 + 1, np.int64),
        listed=np.zeros(nodes, np.int32),
    )
