"""The stage that repairs a net."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import directions
from fastsupply.board.masks import Sides
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.spreads import SpreadStage
from fastsupply.engine.planning.stages.stage import Call, Memory, Scratch
from fastsupply.engine.planning.stages.wiring import Wiring
from fastsupply.kernels.nets import building, passes
from fastsupply.kernels.nets.forest import NO_STEP_LIMIT, Net, NetScratch
from fastsupply.kernels.nets.pieces import FIRST_SEGMENT, cut_segments
from fastsupply.kernels.planes import TILE
from fastsupply.kernels.solve import TASKS_A_THREAD
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.lazy import cached


def _int32(size: int) -> NDArray[np.int32]:
    return np.zeros(size, np.int32)


def build_net(layout: Layout, steps: Sides, limit: int | None, starts: NDArray[np.integer], is_gated: bool) -> Net:
    """Build the net that these steps reach from the starts. Each plan fills in its own planes and tiles."""
    strips = layout.strips
    most = NO_STEP_LIMIT if limit is None else min(limit, NO_STEP_LIMIT)
    found_at, lists = _int32(steps.size), np.empty((3, np.count_nonzero(steps) + len(starts)), np.int32)
    count = building.explore(strips, steps, most, starts.astype(np.int32), found_at, *lists)
    hexes, parents, depths = lists[:, :count]
    edges, words = int(np.bitwise_count(steps.take(hexes)).sum()), count // 64 + 1
    sizes = dict.fromkeys(("tiles", "dead_ends", "segment_first", "segment_parent", "joins"), 0)
    sizes |= dict.fromkeys(("node_of_rank", "hex", "slot", "level", "end"), count)
    sizes |= dict.fromkeys(("out_first", "in_first", "cross_first"), count + 1)
    sizes |= dict.fromkeys(("out_node", "in_node", "cross_from", "cross_to"), edges)
    sizes |= {"rank_of_word": strips.size, "root_word": words, "first_segment": words}
    fields: dict[str, Any] = {name: _int32(size) for name, size in sizes.items()}
    fields |= {"nodes": aligned_zeros(strips.size), "roots": aligned_zeros(strips.size)}
    fields |= dict.fromkeys(("gates", "cross_side", "out_side"), _int32(0)) | {"fed_by": np.empty(0, np.int64)}
    is_two_way = limit is None and not is_gated
    net = Net(
        starts=0, enter=0, output=0, limit=most, two_way=is_two_way, segment_ends=np.zeros(words, np.int64), **fields
    )
    building.number_nodes(strips, net, hexes, parents, depths, _int32(2 * count))
    while not building.link_nodes(strips, steps, net, found_at):
        net.two_way = False
    if net.two_way:
        net.dead_ends = (net.out_first[1:] == net.out_first[:-1]).nonzero()[0].astype(np.int32)
        net.segment_first, net.segment_parent = np.zeros((2, FIRST_SEGMENT + count + 1), np.int32)
        net.joins = _int32(net.cross_first[-1])
        segments = cut_segments(net, _int32(count))
        net.segment_first, net.segment_parent = net.segment_first[: segments + 1], net.segment_parent[:segments]
    if is_gated:
        _add_sides(layout, net, hexes[depths > 0], hexes[parents[depths > 0]])
    return net


def _add_sides(layout: Layout, net: Net, children: NDArray[np.int32], parents: NDArray[np.int32]) -> None:
    """Note the side by which each edge enters its hex."""

    def sides(entered: NDArray[np.int32], left: NDArray[np.int32]) -> NDArray[np.int32]:
        return directions(layout.grid, np.stack([entered, left], axis=1).astype(np.int64)).astype(np.int32)

    crossing, fed_by = slice(net.cross_first[-1]), np.zeros(layout.grid.shape, np.uint8)
    net.cross_side = sides(net.hex[net.cross_to[crossing]], net.hex[net.cross_from[crossing]])
    net.out_side = sides(net.hex[net.out_node[: net.out_first[-1]]], net.hex.repeat(np.diff(net.out_first)))
    fed_by.flat[children] = 1 << sides(children, parents)
    net.fed_by = np.array([layout.plane(fed_by >> side & 1 != 0) & layout.strips.owned for side in range(6)])


class NetStage(SpreadStage):
    kernel = "net"

    def __init__(self, plan: PlaneTable, wiring: Wiring, net: Net) -> None:
        super().__init__(plan, wiring, net.nodes)
        self._net = net
        self.scratch = Scratch(window=2 * TILE, net_nodes=0 if net.two_way else len(net.hex))

    @cached
    def region(self) -> Plane:
        """Another plan may have built the net, with nodes that this one knows to be closed. They must be checked too."""
        return self.plan.planes[self.output].ever | self._net.nodes

    @cached
    def struct(self) -> Net:
        gates = np.array(self.wiring.priced[0].sides, np.int32)
        return self._net.changed(
            gates=gates, starts=self.wiring.starts[0], enter=self.wiring.enter, output=self.output, tiles=self.tiles
        )

    @cached
    def _phases(self) -> list[tuple[passes.NetPass, int]]:
        # A task of DOUBT reads again the start of its first tree, which may be most of the net.
        many = TASKS_A_THREAD
        splits = {passes.DAMAGE: many, passes.DOUBT: 1, passes.JOIN: 0, passes.RESCUE: many, passes.REMOVE: 0}
        wanted = [phase for phase in splits if phase != passes.JOIN or self._net.two_way]
        return [(passes.NetPass(net=self.struct, phase=phase), splits[phase]) for phase in wanted]

    def passes(self, space: Memory) -> list[Call]:
        words = len(self._net.hex) // 64 + 1
        damaged, closed, lost = np.zeros((3, words), np.int64)
        flags, piece = np.zeros(64 * words, np.uint8), _int32(len(self._net.segment_parent))
        scratch = NetScratch(flags=flags, damaged=damaged, closed=closed, lost=lost, piece=piece)
        return [Call(passes.evaluate, phase, scratch, split) for phase, split in self._phases]
