"""Write a spread out as a graph of nodes with gates, for kernels/graphs.py."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes, Sides
from fastsupply.engine.planning.stages.stage import Stage
from fastsupply.engine.planning.stages.wiring import Priced, Wiring
from fastsupply.kernels.graphs import GAP, NO_LABEL, Gates, NodeGraph, NodeLabels
from fastsupply.kernels.links import LinkGraph
from fastsupply.kernels.run import NOTHING

Numbers = NDArray[np.int32]
MOST_EXACT_COST = 2**28  # a label keeps its lower bits for counting free edges
_FREE_BITS = 31


class _SideSteps(NamedTuple):
    """The steps of one price that enter by one side. Those into `doubtful` hexes are open only where `plane` is set."""

    price: int  # an index into the draft's prices
    origins: NDArray[np.intp]
    targets: NDArray[np.intp]
    plane: int
    doubtful: Hexes | None


class _GraphDraft:
    def __init__(self, stage: Stage, wiring: Wiring, open_ports: int, links: LinkGraph | None) -> None:
        self.plan, self.layout, self.grid = stage.plan, stage.layout, stage.layout.grid
        self.gates, self.bits, self.count = list[Gates](), list[NDArray[np.int64]](), 0
        self.edges = [np.empty((3, 0), np.int32)]
        self.prices = sorted({0, *(each.price for each in wiring.priced)})
        self.ungated = 1  # how many nodes follow those with gates; they are always open
        region = self.layout.unpack(stage.region)
        inside = self.grid.facing(region) * (region & self.ever(wiring.enter))
        steps = [self._steps(priced, side, inside) for priced in wiring.priced for side in range(6)]
        self.used = (self.ever(open_ports) | (links.sides != 0 if links else False)) & region
        for each in steps:
            self.used.flat[each.origins] = self.used.flat[each.targets] = True
        self.hexes = self.exits = self.add_hexes(wiring.enter, self.used)
        if wiring.leave != NOTHING:
            self.exits = self.add_hexes(wiring.leave, self.used)
            self.join(self.hexes, self.exits)
        for each in steps:
            self._add_steps(each)

    def ever(self, number: int) -> Hexes:
        return self.layout.unpack(self.plan.planes[number].ever)

    def add_nodes(self, number: int, slots: Numbers) -> Numbers:
        """A node for each of these bits of a plane."""
        size, order = self.layout.strips.size, slots.argsort(kind="stable")
        marks = np.zeros(64 * size, bool)
        marks[slots] = True
        words = np.packbits(marks, bitorder="little").view("<i8").astype(np.int64)
        counts = np.bitwise_count(words.view(np.uint64)).astype(np.int32)
        first_node = self.count + counts.cumsum(dtype=np.int32) - counts
        self.gates.append(Gates(plane=number, nodes=words, first_node=first_node))
        self.bits.append(slots[order].astype(np.int64) + 64 * size * number)
        nodes = np.empty(len(slots), np.int32)
        nodes[order] = np.arange(self.count, self.count + len(slots))
        self.count += len(slots)
        return nodes

    def add_hexes(self, number: int, hexes: Hexes) -> Numbers:
        """Add a node for each of these hexes. Returns the node by hex, with -1 for any other hex."""
        wanted, nodes = np.flatnonzero(hexes), np.full(self.grid.size, -1, np.int32)
        nodes[wanted] = self.add_nodes(number, self.layout.slots_of(wanted))
        return nodes

    def join(self, origins: Numbers, targets: Numbers, price: int = 0) -> None:
        edges = np.array(np.broadcast_arrays(origins, targets, price), np.int32)
        self.edges.append(edges[:, (edges[:2] >= 0).all(axis=0)])

    def _steps(self, priced: Priced, side: int, inside: Sides) -> _SideSteps:
        entered, number, doubtful = inside >> side & 1 != 0, NOTHING, None
        if priced.mask is None:
            number = priced.sides[side]
            entered &= self.ever(number)
            doubtful = entered & ~self.layout.unpack(self.plan.planes[number].always)
        else:
            entered &= priced.mask >> side & 1 != 0
        targets = np.flatnonzero(entered)
        rows, columns = np.divmod(targets, self.grid.columns)
        origins = targets + self.layout.strips.offsets[rows & 1, columns & 1, side]
        return _SideSteps(self.prices.index(priced.price), origins, targets, number, doubtful)

    def _add_steps(self, steps: _SideSteps) -> None:
        origins = self.exits[steps.origins]
        if steps.doubtful is not None and steps.doubtful.any():
            gates = self.add_hexes(steps.plane, steps.doubtful)[steps.targets]
            self.join(origins, gates)
            origins = np.where(gates < 0, origins, gates)
        self.join(origins, self.hexes[steps.targets], steps.price)

    def add_links(self, links: LinkGraph, planes: range) -> None:
        numbers = np.arange(len(links.kinds), dtype=np.int32)
        plane_of, bits = np.divmod(numbers, 64 * self.layout.strips.size)
        nodes = np.concatenate([self.add_nodes(number, bits[plane_of == at]) for at, number in enumerate(planes)])
        self.join(self.exits[links.banks.ravel()], nodes.repeat(2))
        self.join(nodes.repeat(2), self.hexes[links.banks.ravel()])
        self.join(nodes.repeat(4), np.where(links.joined == numbers[:, None], -1, nodes[links.joined]).ravel())

    def add_hubs(self, ports: NDArray[np.integer], plane: int) -> None:
        """The hubs are the last nodes. Each port is a node too, so that no way between two hubs skips their shared hex."""
        hubs, hexes = ports[(self.used & self.ever(plane)).take(ports[:, 1])].T.astype(np.int32)
        nodes = np.full(len(hexes), -1, np.int32)
        while len(left := np.flatnonzero(nodes < 0)):  # one set of gates has at most one node for a hex
            chosen = left[np.unique(hexes[left], return_index=True)[1]]
            nodes[chosen] = self.add_nodes(plane, self.layout.slots_of(hexes[chosen]))
        self.ungated = int(hubs.max(initial=0)) + 1
        hubs += self.count
        for origins, targets in ((self.exits[hexes], nodes), (nodes, hubs), (hubs, nodes), (nodes, self.hexes[hexes])):
            self.join(origins, targets)

    def edge_lists(self) -> dict[str, Any]:
        edges, lists = np.hstack(self.edges), dict[str, Any]()
        for name, own, other in (("out", edges[0], edges[1]), ("in", edges[1], edges[0])):
            order, counts = own.argsort(kind="stable"), np.bincount(own, minlength=self.count + self.ungated)
            lists[f"{name}_first"] = np.append(0, counts.cumsum()).astype(np.int32)
            lists[f"{name}_node"], lists[f"{name}_price"] = other[order], edges[2, order].astype(np.uint8)
        return lists


def node_graph(
    stage: Stage,
    wiring: Wiring,
    hubs: tuple[NDArray[np.integer], int] | None = None,
    links: tuple[LinkGraph, range] | None = None,
) -> NodeGraph:
    """A spread's graph. `hubs` is the ports and the plane of those that are open; `links` is the like for links."""
    draft = _GraphDraft(stage, wiring, hubs[1] if hubs else NOTHING, links[0] if links else None)
    if links:
        draft.add_links(*links)
    if hubs:
        draft.add_hubs(*hubs)
    exact = bool(wiring.limits)
    return NodeGraph(
        hexes=draft.gates[0],
        others=[gates for gates in draft.gates[1:] if stage.plan.planes[gates.plane].changes],
        slot=(draft.bits[0] % (64 * draft.layout.strips.size)).astype(np.int32),
        gate=np.concatenate([*draft.bits, np.full(draft.ungated, -1)]),
        prices=np.array([max(price << _FREE_BITS, 1) if exact else 1 for price in draft.prices], np.int64),
        gap=0 if exact else GAP,
        starts=np.array(wiring.starts, np.int32),
        heads=np.array(wiring.heads, np.int64) << _FREE_BITS,
        limits=np.array([(limit + 1 << _FREE_BITS) - 1 for limit in wiring.limits] or [NO_LABEL - 1], np.int64),
        output=stage.output,
        **draft.edge_lists(),
    )


def new_labels(graph: NodeGraph, first: int, patience: int) -> NodeLabels:
    count = len(graph.gate)
    return NodeLabels(
        first=first,
        patience=patience,
        touched=np.empty(count, np.int32),
        old=np.empty(count, np.int64),
        count=0,
        flags=np.zeros(count, np.uint8),
        queue=np.empty(1 << count.bit_length(), np.int32),
        heap=np.empty(3 * count + 2 * len(graph.out_node) + 4, np.int64),
    )
