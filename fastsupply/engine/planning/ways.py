"""A way as the kernels that search from one hex read it, over planes that a plan keeps."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastsupply.board.masks import reverse
from fastsupply.engine.planning.choice import suits_waves
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.packer import Packer
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.stages.graphs import NO_HUBS, NO_LINKS, StepTable, hub_graph, link_graph
from fastsupply.engine.planning.stages.spreads import ring_for
from fastsupply.engine.planning.stages.wave_steps import fixed_wave_steps
from fastsupply.engine.planning.stages.wiring import priced_in_planes
from fastsupply.engine.program import Area, Way
from fastsupply.kernels.graphs import NodeGraph
from fastsupply.kernels.lists import Graph
from fastsupply.kernels.ripples import HEADER, RING, Ripples
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.kernels.wave_steps import WaveSteps
from fastsupply.lazy import cached


class PlannedWay:
    def __init__(self, packer: Packer, plan: Plan, way: Way) -> None:
        """The plan must keep all of `way.inputs`."""
        self._packer, self._plan, self._way = packer, plan, way
        layout, priced = packer.layout, priced_in_planes(way.prices, plan.kept_at.__getitem__)
        links = packer.packed("links", [way.links], lambda: link_graph(layout, way.links)) if way.links else NO_LINKS  # type: ignore[arg-type]
        self.table = StepTable(layout.grid, priced, links, hub_graph(layout, way.hubs) if way.hubs else NO_HUBS)

    def graph(self, leave: Area | None = None, **fields: Any) -> Graph:
        """With `leave`, the hexes that may be left are those and not the way's own."""
        way, plan, leave = self._way, self._plan, leave or self._way.leave
        return Graph.partly(
            enter=plan.kept_at[way.enter],
            leave=NOTHING if leave.is_all else plan.kept_at[leave] or plan.empty_plane,
            open_ports=plan.kept_at[way.open_ports],
            open_links=plan.kept_at[way.links] if way.links else NOTHING,
            **self.table.fields,
            **fields,
        )

    @cached
    def nodes(self) -> NodeGraph:
        graph = self.graph()
        return NodeGraph.partly(prices=graph.prices, **self.table.node_fields(graph))

    def ripples(self, graph: Graph, goals: Sequence[int] = (), *, backward: bool = False) -> Ripples:
        """The same search as one of this way's graphs, by waves if its steps suit them."""
        way, layout = self._way, self._packer.layout
        prices, masks = tuple(price for price, _ in way.prices), [steps.mask for _, steps in way.prices]
        is_fixed = all(steps.is_fixed for _, steps in way.prices)
        if way.jumps or graph.enter == NOTHING or not (is_fixed and layout.is_padded and suits_waves(list(prices))):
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


def new_window(plan: Plan, ripples: Iterable[Ripples]) -> Plane:
    """Memory in which any of these can search. Only the part that a search covers is ever touched."""
    return aligned_zeros(HEADER + (RING + max((each.ring for each in ripples), default=0)) * plan.layout.strips.size)
