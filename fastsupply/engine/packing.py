"""Pack a chain into the structs that the kernels read."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.chain import Chain, Leg, Sides
from fastsupply.engine.layout import Layout, Plane
from fastsupply.kernels import walks
from fastsupply.kernels.dense import TILE, WINDOW, DenseLeg
from fastsupply.kernels.nets import UNLIMITED, Net, NetScratch, Worker
from fastsupply.kernels.pieces import FIRST_SEGMENT, cut_segments
from fastsupply.kernels.solve import BYSTANDER, CONTROLS, COVERS, OCCUPIES, Plan, Scratch, list_tiles
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.vectors import LANES

_ROLES = np.arange(BYSTANDER + 1)


def confine(chain: Chain) -> Chain:
    """The same chain with no step that leaves the map or enters an impassable hex. Kernels rely on it."""
    enterable = chain.grid.inner_sides * chain.passable

    def confined(legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
        return tuple(Leg(leg.name, leg.steps & enterable, leg.limit) for leg in legs)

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
        two_way=leg.limit is None,
        dead_ends=_int32(0),
        nodes=aligned_zeros(strips.size),
        roots=aligned_zeros(strips.size),
        rank_of_word=_int32(strips.size),
        node_of_rank=_int32(count),
        hex=_int32(count),
        slot=_int32(count),
        level=_int32(count),
        end=_int32(count),
        root_word=_int32(count // 64 + 1),
        out_first=_int32(count + 1),
        out_node=_int32(edges),
        in_first=_int32(count + 1),
        in_node=_int32(edges),
        cross_first=_int32(count + 1),
        cross_from=_int32(edges),
        cross_to=_int32(edges),
        segment_ends=np.zeros(count // 64 + 1, np.int64),
        first_segment=_int32(count // 64 + 1),
        segment_first=_int32(0),
        segment_parent=_int32(0),
        joins=_int32(0),
    )
    walks.number_nodes(strips, net, forest.hexes, forest.parents, forest.levels, _int32(2 * count))
    while not walks.link_nodes(layout.lattice, leg.steps, net, forest.found_at):
        net.two_way = False
    if net.two_way:
        net.dead_ends = (net.out_first[1:] == net.out_first[:-1]).nonzero()[0].astype(np.int32)
        net.segment_first, net.segment_parent = np.zeros((2, FIRST_SEGMENT + count + 1), np.int32)
        net.joins = _int32(net.cross_first[-1])
        segments = cut_segments(net, _int32(count))
        net.segment_first, net.segment_parent = net.segment_first[: segments + 1], net.segment_parent[:segments]
    return net


def _tiles(layout: Layout, sources: Plane, nets: list[Net], longest_leg: int) -> NDArray[np.int32]:
    strips = layout.strips
    if longest_leg > strips.halo:  # it may cross whole strips
        return np.arange(0, strips.words + TILE, TILE, dtype=np.int32).clip(0, strips.words).repeat(2)[1:-1]
    starts, tiles = sources.copy(), _int32(strips.words // 2)
    for net in nets:
        starts |= net.nodes
    return tiles[: list_tiles(strips, starts, -(-longest_leg // LANES) * LANES, tiles)]


def pack(chain: Chain, layout: Layout) -> Plan:
    """`chain` has been confined."""
    nets: list[Net] = []
    starts = np.flatnonzero(chain.sources)
    for leg in chain.nets:
        if nets:
            starts = np.concatenate([starts, nets[-1].hex[nets[-1].level > 0]])
        nets.append(_pack_net(layout, leg, starts))
    own, enemy = np.where(chain.covers, COVERS, BYSTANDER), np.where(chain.controls, CONTROLS, OCCUPIES)
    role = np.where(chain.friendly, own, enemy).astype(np.uint8)
    sources = layout.plane(chain.sources)
    sources &= layout.strips.owned
    passable = layout.plane(chain.passable)
    passable &= layout.strips.owned | 0x7FFFFFFFFFFFFFFE
    by_role = role.argsort(kind="stable").astype(np.int32)
    dense = [DenseLeg(limit=dense_limit(chain, leg), stencil=layout.stencil(leg.steps)) for leg in chain.dense]
    return Plan(
        strips=layout.strips,
        passable=passable,
        sources=sources,
        zoc=layout.stencil(chain.zoc),
        nets=nets,
        dense=dense,
        tiles=_tiles(layout, sources, nets, max(leg.limit for leg in dense)),
        role=role,
        by_role=by_role,
        first_of_role=role[by_role].searchsorted(_ROLES),
        friends=chain.friendly.nonzero()[0].astype(np.int32),
    )


def fits_halo(plan: Plan) -> bool:
    """Whether any run of words can be searched by itself."""
    return all(leg.limit <= plan.strips.halo for leg in plan.dense)


def new_worker(plan: Plan) -> Worker:
    nodes = max((len(net.hex) for net in plan.nets if not net.two_way), default=0)
    return Worker(
        window=aligned_zeros(WINDOW + (0 if fits_halo(plan) else plan.strips.size)),
        damage=aligned_zeros(TILE),
        pending=_int32(TILE),
        steps_left=_int32(nodes),
        queue=_int32(1 << nodes.bit_length()),
        listed=_int32(nodes + 1),
    )


def new_scratch(plan: Plan) -> Scratch:
    def for_net(net: Net) -> NetScratch:
        words = len(net.hex) // 64 + 1
        damaged, closed, lost = np.zeros((3, words), np.int64)
        flags, piece = np.zeros(64 * words, np.uint8), _int32(len(net.segment_parent))
        return NetScratch(flags=flags, damaged=damaged, closed=closed, lost=lost, piece=piece)

    return Scratch(
        marks=aligned_zeros(BYSTANDER * plan.strips.size),
        open=aligned_zeros(plan.strips.size),
        sources=aligned_zeros(plan.strips.size),
        nets=[for_net(net) for net in plan.nets],
        worker=new_worker(plan),
    )
