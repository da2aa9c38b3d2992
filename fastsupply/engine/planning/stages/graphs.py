"""A spread as kernels/lists.py and kernels/labels.py read it: tables by hex, and the links and hubs that it may use."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.masks import Sides, reverse
from fastsupply.engine.planning.layout import Layout
from fastsupply.engine.planning.stages.wiring import Priced, PricedArcs
from fastsupply.engine.program import Hubs, Links
from fastsupply.kernels import graphs, lists
from fastsupply.kernels.links import LinkGraph
from fastsupply.kernels.run import NOTHING

_NO_NUMBERS, _NO_BYTES = np.empty(0, np.int32), np.empty(0, np.uint8)
NO_LINKS = LinkGraph(
    at=_NO_NUMBERS, sides=_NO_BYTES, banks=_NO_NUMBERS, bank_slots=_NO_NUMBERS, joined=_NO_NUMBERS, kinds=_NO_BYTES
)
NO_HUBS = lists.HubGraph.partly(firsts=np.zeros(1, np.int32))
NO_ARCS = lists.ArcGraph.partly()


def arc_graph(hexes: int, arcs: Sequence[PricedArcs], prices: list[int]) -> lists.ArcGraph:
    """An arc's list is the place of its price among `prices`."""
    if not arcs:
        return NO_ARCS
    pairs = np.concatenate([each.pairs for each in arcs])
    details = [(prices.index(each.price), each.out_of, each.into) for each in arcs]
    details = np.repeat(details, [len(each.pairs) for each in arcs], axis=0)  # type: ignore[assignment]
    rows = [np.column_stack([pairs[:, 1 - own], details])[pairs[:, own].argsort(kind="stable")] for own in (1, 0)]
    counts = np.array([np.append(0, np.bincount(pairs[:, own], minlength=hexes)) for own in (1, 0)])
    return lists.ArcGraph(first=counts.cumsum().astype(np.int32), rows=np.concatenate(rows).astype(np.int32))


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


def by_hex_and_side(shape: tuple[int, int], masks: list[tuple[int, Sides]]) -> np.ndarray:
    """A table [hex, side] of the number paired with whichever mask has that step, or 0."""
    table = np.zeros((6, *shape), np.uint8)
    for number, mask in masks:
        for side in range(6):
            table[side] |= (mask >> side & 1) * np.uint8(number)
    return np.ascontiguousarray(np.moveaxis(table, 0, -1))


class StepTable:
    """Priced steps as lists.py reads them."""

    def __init__(
        self,
        grid: Grid,
        priced: list[Priced],
        links: LinkGraph,
        hubs: lists.HubGraph = NO_HUBS,
        arcs: Sequence[PricedArcs] = (),
    ) -> None:
        prices = sorted({0, *(each.price for each in priced), *(each.price for each in arcs)})
        fixed = [(prices.index(each.price), reverse(grid, each.mask)) for each in priced if not each.sides]
        masks = [each.mask for each in priced if not each.sides] or [np.zeros(grid.shape, np.uint8)]
        gated = [each.mask for each in priced if each.sides]
        self.entering = np.ascontiguousarray(reduce(or_, masks))
        self._unusual = reduce(or_, gated + [reverse(grid, mask) for mask in gated], np.uint8(0)) != 0
        self._arc_ends = np.concatenate([np.empty((0, 2), np.int64), *(each.pairs for each in arcs)])
        one_price = all(number == len(prices) - 1 for number, _ in fixed)
        self.fields: dict[str, Any] = {
            "leaving": reduce(or_, [mask for _, mask in fixed] or masks),
            "lists": _NO_BYTES if one_price else by_hex_and_side(grid.shape, fixed),
            "changing": np.array([[prices.index(each.price), *each.sides] for each in priced if each.sides], np.int32),
            "gated": np.array(gated, np.uint8),
            "arcs": arc_graph(grid.size, arcs, prices),
            "prices": np.array(prices, np.int64),
            "links": links,
            "hubs": hubs,
        }
        self.hub_count = len(hubs.firsts) - 1
        self.most_edges = 13 + 6 * len(self.fields["changing"]) + len(hubs.hexes)  # of one node
        self.arc_count = len(self._arc_ends)
        self.most_edges += int(np.bincount(self._arc_ends.ravel()).max(initial=0))
        # A node joins each list at most once, and only if one of that list's steps enters it.
        self.nodes = grid.size + len(links.kinds)
        room = dict.fromkeys(prices, 0) | {each.price: int(np.count_nonzero(each.mask)) for each in priced}
        for each in arcs:
            room[each.price] += len(each.pairs)
        self._firsts = np.cumsum([0, self.nodes, *(room[price] for price in prices[1:])], dtype=np.int64)

    def node_fields(self, graph: lists.Graph) -> dict[str, Any]:
        """What a `NodeGraph` needs to list the edges of a graph with these steps."""
        leaving = graph.leaving | self._unusual * np.uint8(graphs.UNUSUAL)
        leaving.flat[graph.links.banks] |= graphs.BANK
        if graph.leave:
            leaving |= (leaving | self.entering != 0) * np.uint8(graphs.UNUSUAL)
        leaving.flat[self._arc_ends] |= graphs.UNUSUAL
        leaving.flat[graph.hubs.hexes] |= graphs.UNUSUAL
        rows, columns = (np.arange(count).astype(np.uint8) & 1 for count in leaving.shape)
        entering = self.entering | rows[:, None] << 7 | columns << 6
        return {"graph": graph, "entering": entering, "leaving": leaving, "nodes": self.nodes + self.hub_count}

    def new_lists(self, *, with_origins: bool = False, seeds: int = 0) -> lists.Lists:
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
            seeds=np.empty(2 * seeds + 2, np.int64),
            seeded=0,
        )
