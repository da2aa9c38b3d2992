"""Stages that work a hex at a time: any leg at all, and the links and hubs that it may use."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.masks import reverse
from fastsupply.engine.planning.layout import Layout
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.graphs import node_graph
from fastsupply.engine.planning.stages.spreads import SpreadStage, by_hex_and_side
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.engine.planning.stages.wiring import Priced, Wiring
from fastsupply.engine.program import Hubs, Links
from fastsupply.kernels import graphs, lists
from fastsupply.kernels import links as link_kernels
from fastsupply.kernels.links import LinkGraph
from fastsupply.kernels.run import NOTHING
from fastsupply.lazy import cached

_NO_NUMBERS, _NO_BYTES = np.empty(0, np.int32), np.empty(0, np.uint8)
NO_LINKS = LinkGraph(
    at=_NO_NUMBERS, sides=_NO_BYTES, banks=_NO_NUMBERS, bank_slots=_NO_NUMBERS, joined=_NO_NUMBERS, kinds=_NO_BYTES
)
SPARE_OPENERS = 8
NO_HUBS = lists.HubGraph.partly(firsts=np.zeros(1, np.int32))


def hub_graph(layout: Layout, hubs: Hubs) -> lists.HubGraph:
    numbers, hexes = np.ascontiguousarray(hubs.ports[np.lexsort(hubs.ports.T[::-1])].T, np.int32)
    by_hex = hexes.argsort(kind="stable")
    repeats = np.diff(hexes[by_hex], prepend=-1) == 0
    at = np.full(layout.grid.size, -1, np.int32)
    at[hexes[by_hex[~repeats]]] = by_hex[~repeats]
    others = np.full(len(hexes), -1, np.int32)
    others[by_hex[np.flatnonzero(repeats) - 1]] = by_hex[repeats]
    firsts = np.append(0, np.bincount(numbers).cumsum()).astype(np.int32)
    return lists.HubGraph(at=at, firsts=firsts, hexes=hexes, slots=layout.slots_of(hexes), hubs=numbers, others=others)


def link_graph(layout: Layout, links: Links) -> LinkGraph:
    grid, every = layout.grid, links.kinds[0]
    marked = np.flatnonzero(every & 0b111)
    row, sides = np.nonzero(every.take(marked)[:, None] >> np.arange(3) & 1)
    hexes, others, numbers = marked[row], grid.neighbours(marked)[row, sides], np.arange(len(row))
    at = np.zeros((grid.size, 6), np.int32)
    at[hexes, sides] = at[others, sides + 3] = numbers + 1
    # The two ends of a hexside are each shared with the next side round, on both banks.
    ends = [at[bank, (side + turn) % 6] for bank, side in ((hexes, sides), (others, sides + 3)) for turn in (1, -1)]
    banks = np.stack([hexes, others], axis=1).astype(np.int32)
    kinds = reduce(or_, ((kind.take(hexes) >> sides & 1) << bit for bit, kind in enumerate(links.kinds)))
    return LinkGraph(
        at=at,
        sides=np.ascontiguousarray(every),
        banks=banks,
        bank_slots=layout.slots_of(banks),
        joined=np.stack([np.where(end == 0, numbers, end - 1) for end in ends], axis=1).astype(np.int32),
        kinds=kinds.astype(np.uint8),
    )


def link_numbers(grid: Grid, graph: LinkGraph, pairs: NDArray[np.integer]) -> NDArray[np.integer]:
    """The link between each pair of hexes, given as [n, 2]. A pair of -1 gives -1."""
    here, there = pairs.T
    side = (grid.neighbours(here.clip(0)) == there[:, None]).argmax(axis=1)
    return np.where(here < 0, -1, graph.at[here, side] - 1)


class StepTable:
    """Priced steps as lists.py reads them."""

    def __init__(self, grid: Grid, priced: list[Priced], links: LinkGraph, hubs: lists.HubGraph = NO_HUBS) -> None:
        prices = sorted({0, *(each.price for each in priced)})
        fixed = [(prices.index(each.price), reverse(grid, each.mask)) for each in priced if each.mask is not None]
        one_price = all(number == len(prices) - 1 for number, _ in fixed)
        self.fields: dict[str, Any] = {
            "leaving": reduce(or_, (mask for _, mask in fixed), np.zeros(grid.shape, np.uint8)),
            "lists": _NO_BYTES if one_price else by_hex_and_side(grid.shape, fixed),
            "changing": np.array([[prices.index(each.price), *each.sides] for each in priced if each.sides], np.int32),
            "prices": np.array(prices, np.int64),
            "links": links,
            "hubs": hubs,
        }
        self.hub_count = len(hubs.firsts) - 1
        # A node joins each list at most once, and only if one of that list's steps enters it.
        self.nodes = grid.size + len(links.kinds)
        room = {each.price: grid.size if each.mask is None else int(np.count_nonzero(each.mask)) for each in priced}
        self._firsts = np.cumsum([0, self.nodes, *(room[price] for price in prices[1:])], dtype=np.int64)

    def new_lists(self, *, with_origins: bool = False) -> lists.Lists:
        heads, tails = np.zeros((2, len(self._firsts) - 1), np.int64)
        return lists.Lists(
            best=np.zeros(self.nodes, np.int64),
            came_from=np.empty(self.nodes if with_origins else 0, np.int32),
            nodes=np.empty(self._firsts[-1], np.int32),
            firsts=self._firsts,
            heads=heads,
            tails=tails,
            searches=0,
            crossed=np.zeros(self.hub_count, np.int64),
            known=NOTHING,
        )


class ListsStage(SpreadStage):
    nodes_a_word = 2

    def __init__(
        self, plan: PlaneTable, wiring: Wiring, hubs: Hubs | None, open_ports: int, links: "LinksStage | None"
    ) -> None:
        self._hubs, self._open_ports, self._links = hubs, open_ports, links
        self.kernel = "lists" if wiring.limits or wiring.in_circle else "walk"
        if wiring.limits and hubs is None and links is None and wiring.priced[0].price:
            self.radius = min(wiring.limits[-1] // wiring.priced[0].price, plan.layout.grid.size)
        super().__init__(plan, wiring, plan.exists, (open_ports, *(links.outputs if links else ())))

    @property
    def has_worlds_form(self) -> bool:  # type: ignore[override]
        return self._hubs is None and self._links is None and super().has_worlds_form

    @cached
    def _table(self) -> StepTable:
        links = self._links.struct.graph if self._links else NO_LINKS
        hubs = hub_graph(self.layout, self._hubs) if self._hubs else NO_HUBS
        return StepTable(self.layout.grid, self.wiring.priced, links, hubs)

    @cached
    def struct(self) -> lists.Graph:
        link_planes = self._links.outputs if self._links else ()
        return lists.Graph(
            open_ports=self._open_ports,
            open_links=self._links.output if self._links else NOTHING,
            limits=np.array(self.wiring.limits or [lists.NO_LIMIT], np.int64),
            barriers=self.plan.changing([*self.wiring.barriers, self._open_ports, *link_planes]),
            **self._table.fields,
            **self._shared_fields(),
        )

    @cached
    def graph(self) -> graphs.NodeGraph:
        hubs = (self._hubs.ports, self._open_ports) if self._hubs else None
        links = (self._links.struct.graph, self._links.outputs) if self._links else None
        return node_graph(self, self.wiring, hubs, links)

    def passes(self, space: Memory) -> list[Call]:
        if self.kernel == "lists":
            return [Call(lists.evaluate, self.struct, self._table.new_lists())]
        nodes = len(self.graph.gate)
        walk = graphs.Walk(seen=np.zeros(nodes, np.uint8), queue=np.empty(nodes + 1, np.int32))
        return [Call(graphs.evaluate, self.graph, walk)]

    def repair(self, passes: list[Call]) -> Call | None:
        return passes[0]._replace(kernel=lists.repair)


class LinksStage(Stage):
    kernel = "links"
    has_worlds_form = False

    def __init__(self, plan: PlaneTable, links: Links, graph: LinkGraph, cut: int) -> None:
        size, grid = plan.layout.strips.size, plan.layout.grid
        super().__init__(plan, [cut], links.name, [plan.exists] * (len(graph.kinds) // (64 * size) + 1))
        self.links, self.units = links, np.flatnonzero(links.opens >= 0)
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
