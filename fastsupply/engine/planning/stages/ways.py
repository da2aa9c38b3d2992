"""A way as the kernels that search from one hex read it, over the planes of a plan."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fastsupply.board.masks import reverse
from fastsupply.engine.planning.choice import suits_waves
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.packer import Packer
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.graphs import NO_HUBS, NO_LINKS, StepTable, hub_graph, link_graph
from fastsupply.engine.planning.stages.packed_steps import fixed_wave_steps
from fastsupply.engine.planning.stages.spreads import ring_for
from fastsupply.engine.planning.stages.wiring import arcs_in_planes, priced_in_planes
from fastsupply.engine.program import Area, Way
from fastsupply.engine.program.areas import Node
from fastsupply.kernels.frontiers import Frontier
from fastsupply.kernels.graphs import NodeGraph
from fastsupply.kernels.lists import Graph
from fastsupply.kernels.ripples import HEADER, RING, Ripples
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.wave_steps import WaveSteps
from fastsupply.lazy import cached


class PlannedWay:
    def __init__(self, packer: Packer, plan: PlaneTable, way: Way, plane_of: Callable[[Node], int]) -> None:
        """`plane_of` must know all of `way.inputs`."""
        self._packer, self._plan, self._way, self._plane_of = packer, plan, way, plane_of
        layout, priced = packer.layout, priced_in_planes(way.prices, plane_of)
        links = packer.packed("links", [way.links], lambda: link_graph(layout, way.links)) if way.links else NO_LINKS  # type: ignore[arg-type]
        self.table = StepTable(
            layout.grid,
            priced,
            links,
            hub_graph(layout, way.hubs) if way.hubs else NO_HUBS,
            arcs_in_planes(way, plane_of),
        )

    def graph(self, leave: Area | None = None, **fields: Any) -> Graph:
        """With `leave`, the hexes that may be left are those and not the way's own."""
        way, plane_of, leave = self._way, self._plane_of, leave or self._way.leave
        return Graph.partly(
            enter=plane_of(way.enter),
            leave=NOTHING if leave.is_all else plane_of(leave) or self._plan.empty_plane,
            open_ports=plane_of(way.open_ports),
            open_links=plane_of(way.links) if way.links else NOTHING,
            **self.table.fields,
            **fields,
        )

    @cached
    def nodes(self) -> NodeGraph:
        return self.nodes_leaving(self._way.leave)

    def nodes_leaving(self, leave: Area) -> NodeGraph:
        graph = self.graph(leave)
        return NodeGraph.partly(prices=graph.prices, **self.table.node_fields(graph))

    def ripples(self, graph: Graph, goals: Sequence[int] = (), *, backward: bool = False) -> Ripples:
        """The same search as one of this way's graphs, by waves if its steps suit them."""
        way, layout = self._way, self._packer.layout
        prices, masks = tuple(price for price, _ in way.prices), [steps.mask for _, steps in way.prices]
        is_fixed = all(steps.is_fixed for _, steps in way.prices)
        suits = is_fixed and layout.is_padded and suits_waves(list(prices))
        if way.jumps or layout.grid.wrap or graph.enter == NOTHING or not suits:
            return Ripples.partly()

        def pack() -> WaveSteps:
            return fixed_wave_steps(
                layout, prices, [reverse(layout.grid, mask) for mask in masks] if backward else masks
            )

        steps = self._packer.packed(("backward", prices) if backward else prices, masks, pack)
        enter, leave = (graph.leave, graph.enter) if backward else (graph.enter, graph.leave)
        return Ripples(
            steps=steps, ring=ring_for(list(prices)), enter=enter, leave=leave, goals=np.array(goals, np.int32)
        )


def new_frontier(ways: Sequence[PlannedWay], starts: int = 1) -> Frontier:
    """Memory in which any of these can search from so many starts."""
    nodes = max((way.table.nodes + way.table.hub_count for way in ways), default=0)
    jumps = max((len(way.table.fields["hubs"].hexes) + way.table.arc_count for way in ways), default=0)
    return Frontier(
        met=np.empty(nodes, np.int32),
        costs=np.empty(nodes, np.int64),
        count=0,
        place=np.empty(nodes, np.int32),
        heap=np.empty(2 * (14 * nodes + 2 * jumps + 2 * starts + 2), np.int64),  # two entries for each edge
        edges=np.empty(2 * max((way.table.most_edges for way in ways), default=0), np.int64),
    )


def new_window(plan: PlaneTable, ripples: Iterable[Ripples]) -> Plane:
    """Memory in which any of these can search. Only the part that a search covers is ever touched."""
    return aligned_zeros(HEADER + (RING + max((each.ring for each in ripples), default=0)) * plan.layout.strips.size)
