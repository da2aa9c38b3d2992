"""Stages that work a hex at a time: any leg at all, and the links and hubs that it may use."""

import numpy as np

from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.graphs import NO_HUBS, NO_LINKS, StepTable, hub_graph, link_numbers
from fastsupply.engine.planning.stages.spreads import SpreadStage
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.engine.planning.stages.wiring import Wiring
from fastsupply.engine.program import Hubs, Links
from fastsupply.kernels import graphs, lists
from fastsupply.kernels import links as link_kernels
from fastsupply.kernels.links import LinkGraph
from fastsupply.kernels.run import NOTHING, Run
from fastsupply.lazy import cached

SPARE_OPENERS = 8


class ListsStage(SpreadStage):
    nodes_a_word = 2

    def __init__(
        self, plan: PlaneTable, wiring: Wiring, hubs: Hubs | None, open_ports: int, links: "LinksStage | None"
    ) -> None:
        self._hubs, self._open_ports, self._links = hubs, open_ports, links
        self.kernel = "lists" if wiring.limits or wiring.in_circle else "walk"
        if wiring.limits and hubs is None and links is None and not wiring.arcs and min(wiring.prices, default=0):
            self.radius = min(wiring.limits[-1] // wiring.prices[0], plan.layout.grid.size)
        super().__init__(plan, wiring, plan.exists, (open_ports, *(links.outputs if links else ())))

    @property
    def has_worlds_form(self) -> bool:  # type: ignore[override]
        return self._hubs is None and self._links is None and super().has_worlds_form

    @cached
    def _table(self) -> StepTable:
        links = self._links.struct.graph if self._links else NO_LINKS
        hubs = hub_graph(self.layout, self._hubs) if self._hubs else NO_HUBS
        return StepTable(self.layout.grid, self.wiring.priced, links, hubs, self.wiring.arcs)

    @cached
    def graph(self) -> lists.Graph:
        link_planes = self._links.outputs if self._links else ()
        return self._graph(
            open_ports=self._open_ports,
            open_links=self._links.output if self._links else NOTHING,
            barriers=self.plan.changing([*self.wiring.barriers, self._open_ports, *link_planes]),
        )

    @cached
    def _routes(self) -> graphs.Routes:
        leg, size = self._nodes, self.layout.grid.size
        hexes, others = np.flatnonzero(leg.entering & graphs.ALL_SIDES | leg.leaving), np.arange(leg.nodes - size)
        nodes, number = np.append(hexes, size + others).astype(np.int32), np.zeros(leg.nodes, np.int32)
        number[nodes] = np.arange(len(nodes))
        links = np.where(others < len(self.graph.links.kinds), others, -1)
        routes = graphs.Routes(
            leg=leg,
            number=number,
            node=nodes,
            gate=np.append(self.layout.slots_of(hexes), links).astype(np.int32),
            first=np.zeros(len(nodes) + 1, np.int32),
            targets=np.empty(0, np.int32),
            hexes=len(hexes),
        )
        arguments = np.empty(2 * self._table.most_edges, np.int64), Run.partly(strips=self.layout.strips)
        graphs.list_routes(routes, *arguments)
        routes.targets = np.empty(routes.first[-1], np.int32)
        graphs.list_routes(routes, *arguments)
        return routes

    def passes(self, space: Memory) -> list[Call]:
        if self.kernel == "lists":
            return [Call(lists.evaluate, self.graph, self._table.new_lists())]
        nodes, edges = len(self._routes.node), np.empty(2 * self._table.most_edges, np.int64)
        walk = graphs.Walk(seen=np.zeros(nodes, np.uint8), queue=np.empty(nodes + 1, np.int32), edges=edges)
        return [Call(graphs.evaluate, self._routes, walk)]

    def repair(self, passes: list[Call]) -> Call | None:
        return passes[0]._replace(kernel=lists.repair)


class LinksStage(Stage):
    kernel = "links"
    has_worlds_form = False

    def __init__(self, plan: PlaneTable, links: Links, graph: LinkGraph, cut: int) -> None:
        size, grid = plan.layout.strips.size, plan.layout.grid
        super().__init__(plan, [cut], links.name, [plan.exists] * (len(graph.kinds) // (64 * size) + 1))
        self.links, self.units = links, np.flatnonzero(links.opens >= 0)
        self.members = np.append(links.opens >= 0, [False, False])
        preferred = link_numbers(grid, graph, links.preferred[self.units])
        self.struct = link_kernels.LinkOpening(
            graph=graph,
            output=self.output,
            words=size * len(self.outputs),
            cut=cut,
            banks_that_cut=links.banks_that_cut,
            openers=np.stack([self.units, 1 << links.opens[self.units], preferred], axis=1).astype(np.int32),
        )

    def ask_of_inputs(self) -> None:
        self.plan.planes[self.inputs[0]].need(self.layout.plane(self.struct.graph.sides != 0) & self.plan.exists)

    def passes(self, space: Memory) -> list[Call]:
        count = len(self.struct.graph.kinds)
        memory = link_kernels.Stretches(opened=np.zeros(count, np.uint8), stack=np.empty(count, np.int32))
        struct = self.struct
        if self.links.idle is not None:  # spare rows, which open nothing until the check of a remedy fills them in
            spare = np.tile(np.array([0, 0, -1], np.int32), (SPARE_OPENERS, 1))
            struct = struct.changed(openers=np.vstack([spare, struct.openers]))
            space.openers[self] = struct.openers[:SPARE_OPENERS]
        return [Call(link_kernels.evaluate, struct, memory)]

    def repair(self, passes: list[Call]) -> Call:
        return passes[0]._replace(kernel=link_kernels.repair)

    def words(self) -> str:
        return f"opened by {len(self.units)} units, cut by {self.plan.name_of(self.inputs[0])}"
