"""Pack a chain into the structs that the kernels read."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Chain, Leg, Sides
from fastsupply.engine.layout import Layout
from fastsupply.kernels import walks
from fastsupply.kernels.dense import WINDOW, DenseLeg
from fastsupply.kernels.nets import UNLIMITED, Net, NetScratch
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES, Plan, Scratch
from fastsupply.kernels.structs import aligned_zeros


def confine(chain: Chain) -> Chain:
    """The same chain with no step that leaves the map or enters an impassable hex. Kernels rely on it."""
    enterable = chain.grid._inner_sides * chain.passable

    def confined(legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
        return tuple(replace(leg, steps=leg.steps & enterable) for leg in legs)

    return replace(
        chain,
        sources=chain.sources & chain.passable,
        zoc=chain.zoc & enterable,
        nets=confined(chain.nets),
        dense=confined(chain.dense),
    )


def dense_limit(chain: Chain, leg: Leg) -> int:
    """No shortest path has as many steps as the map has hexes."""
    return chain.grid.size if leg.limit is None else min(leg.limit, chain.grid.size)


def _int32(size: int) -> NDArray[np.int32]:
    return np.zeros(size, np.int32)


class Forest:
    """A breadth-first search of one leg, as lists in the order found. See `walks.explore`."""

    def __init__(self, layout: Layout, steps: Sides, limit: int | None, starts: NDArray[np.integer]) -> None:
        self.limit = UNLIMITED if limit is None else limit
        self.found_at = _int32(steps.size)
        lists = np.empty((3, np.count_nonzero(steps) + len(starts)), np.int32)
        count = walks.explore(layout.lattice, steps, self.limit, starts.astype(np.int32), self.found_at, *lists)
        self.hexes, self.parents, self.levels = lists[:, :count]


def _pack_net(layout: Layout, leg: Leg, starts: NDArray[np.integer]) -> Net:
    strips, forest = layout.strips, Forest(layout, leg.steps, leg.limit, starts)
    count, edges = len(forest.hexes), int(np.bitwise_count(leg.steps.take(forest.hexes)).sum())
    net = Net(
        limit=forest.limit,
        nodes=aligned_zeros(strips.size),
        roots=aligned_zeros(strips.size),
        rank_of_word=_int32(strips.size),
        node_of_rank=_int32(count),
        hex=_int32(count),
        slot=_int32(count),
        level=_int32(count),
        end=_int32(count),
        out_first=_int32(count + 1),
        out_node=_int32(edges),
        in_first=_int32(count + 1),
        in_node=_int32(edges),
        cross_first=_int32(count + 1),
        cross_from=_int32(edges),
        cross_to=_int32(edges),
    )
    walks.number_nodes(strips, net, forest.hexes, forest.parents, forest.levels, _int32(2 * count))
    walks.link_nodes(layout.lattice, leg.steps, net, forest.found_at)
    return net


def pack(chain: Chain, layout: Layout) -> Plan:
    """`chain` has been confined."""
    nets: list[Net] = []
    starts = np.flatnonzero(chain.sources)
    for leg in chain.nets:
        if nets:
            starts = np.concatenate([starts, nets[-1].hex[nets[-1].level > 0]])
        nets.append(_pack_net(layout, leg, starts))
    role = np.where(
        chain.friendly,
        np.where(chain.covers, COVERS, BYSTANDER),
        np.where(chain.controls, CONTROLS, OCCUPIES),
    )
    sources = layout.plane(chain.sources)
    sources &= layout.strips.owned
    return Plan(
        strips=layout.strips,
        passable=layout.plane(chain.passable),
        sources=sources,
        zoc=layout.stencil(chain.zoc),
        nets=nets,
        dense=[DenseLeg(limit=dense_limit(chain, leg), stencil=layout.stencil(leg.steps)) for leg in chain.dense],
        role=role.astype(np.uint8),
        friendly=chain.friendly.astype(np.uint8),
    )


def new_scratch(plan: Plan) -> Scratch:
    def for_net(net: Net) -> NetScratch:
        count = len(net.hex)
        return NetScratch(
            level=net.level.copy(),
            damaged=np.zeros(-(-count // 64), np.int64),
            queued=np.zeros(count, np.uint8),
            queue=_int32(1 << count.bit_length()),
            subtrees=_int32(count),
        )

    return Scratch(
        marks=aligned_zeros(4 * plan.strips.size),
        window=aligned_zeros(WINDOW),
        nets=[for_net(net) for net in plan.nets],
    )
