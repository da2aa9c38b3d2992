"""The path finder: every hex's cost as a number, and single paths through a solved position."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes, Sides
from fastsupply.engine.planning.choice import suits_waves
from fastsupply.engine.planning.layout import Layout, Plane
from fastsupply.engine.planning.packer import Packer
from fastsupply.engine.planning.stages.graphs import NO_HUBS, NO_LINKS, StepTable, hub_graph, link_graph
from fastsupply.engine.planning.stages.spreads import new_waves, ring_for
from fastsupply.engine.planning.stages.wiring import Priced, PricedArcs
from fastsupply.engine.program import Area, Steps, Way
from fastsupply.engine.program.arcs import Bundle
from fastsupply.engine.program.areas import Holding, in_order
from fastsupply.engine.program.legs import Points
from fastsupply.engine.solving.threads import Spares
from fastsupply.kernels import lists, walks, wave_costs, windows
from fastsupply.kernels.run import NOTHING, Run
from fastsupply.kernels.stencils import Stencil
from fastsupply.kernels.structs import aligned_zeros
from fastsupply.lazy import cached
from fastsupply.values import read_only

_MOST_WAVES = 8191  # each looks at a byte for every vector, so they lose where there are very many
_REACH, _ENTER, _LEAVE, _PORTS, _EXITS, _STARTS = range(1, 7)  # planes; the open links follow the starts
Place = tuple[int, ...]  # a hex, the two banks of a link, or nothing for a hub


def _new_trail(hexes: int) -> walks.Trail:
    onward, met = np.empty((2, hexes + 1), np.int32)
    heap = np.empty(2 * (6 * hexes + 2), np.int64)
    return walks.Trail(costs=np.zeros(hexes, np.int64), onward=onward, met=met, heap=heap, cost=0)


class _PackedSteps:
    def __init__(self, layout: Layout, way: Way, hexes_in: Callable[[Area], Hexes]) -> None:
        self._layout, self._links, self._hubs = layout, way.links, way.hubs
        self._priced = [(price, _mask_of(steps, hexes_in)) for price, steps in way.prices]
        self._arcs = [PricedArcs(price, open_pairs(bundle, hexes_in), NOTHING, NOTHING) for price, bundle in way.arcs]
        is_plain = not (way.jumps or layout.grid.wrap) and suits_waves(way.all_prices)
        self.ring = ring_for(way.all_prices) if is_plain else None
        self.waves = Spares(partial(new_waves, layout.strips, self.ring or 0, (_MOST_WAVES + 1).bit_length()))
        self.trails = Spares(partial(_new_trail, layout.grid.size))

    @cached
    def table(self) -> StepTable:
        links = link_graph(self._layout, self._links) if self._links else NO_LINKS
        hubs = hub_graph(self._layout, self._hubs) if self._hubs else NO_HUBS
        return StepTable(
            self._layout.grid, [Priced(price, mask, []) for price, mask in self._priced], links, hubs, self._arcs
        )

    @cached
    def stencils(self) -> list[Stencil]:
        return [Stencil.partly(price=price, masks=self._layout.stencil(mask)) for price, mask in self._priced]


def _mask_of(steps: Steps, hexes_in: Callable[[Area], Hexes]) -> Sides:
    if steps.is_fixed:
        return steps.mask
    return steps.mask & np.packbits([hexes_in(area) for area in steps.gates], axis=0, bitorder="little")[0]


def open_pairs(bundle: Bundle, hexes_in: Callable[[Area], Hexes]) -> NDArray[np.int64]:
    pairs = bundle.pairs
    return pairs[hexes_in(bundle.out_of).take(pairs[:, 0]) & hexes_in(bundle.into).take(pairs[:, 1])]


class Tracer:
    """One way in one position. `hexes_in` gives an area's hexes there, and `open_links` has a bit for each link.

    If the markers are the scenario's own, steps that depend on nothing else are packed once for every position.
    """

    def __init__(
        self, packer: Packer, way: Way, hexes_in: Callable[[Area], Hexes], open_links: Plane, *, own_markers: bool
    ) -> None:
        grid = way.builder.grid
        self.way, self.layout = way, packer.packed("plain layout", [], lambda: Layout(grid, 1, may_turn=False))
        self.enter, self.leave, self.open_ports = map(hexes_in, (way.enter, way.leave, way.open_ports))
        self.open_links, self.exits = open_links, None if way.exits is None else hexes_in(way.exits)

        def pack() -> _PackedSteps:
            return _PackedSteps(self.layout, way, hexes_in)

        live = in_order(way.gates)
        is_steady = not live or (own_markers and not any(isinstance(node, Holding) for node in live))
        self.steps = packer.packed("steps", [way], pack) if is_steady else pack()


class Costs:
    """The least cost of every hex, in multiples of `unit`. Nothing is searched until it is read."""

    def __init__(
        self, tracer: Tracer, starts: Sequence[tuple[int, Hexes]], limit: int | None, seeds: Any = None
    ) -> None:
        """In place of `starts` there may be `seeds`: rows of what has been spent and a hex, in rising order."""
        self._seeds = seeds
        self._tracer, self._layout, self._limit, self.unit = tracer, tracer.layout, limit, tracer.way.unit
        way, size, links = tracer.way, tracer.layout.strips.size, tracer.open_links
        memory = aligned_zeros((_STARTS + len(starts)) * size + len(links))
        memory[len(memory) - len(links) :] = links
        leave = NOTHING if way.leave.is_all else _LEAVE
        ports = _PORTS if way.hubs else NOTHING
        numbers = np.arange(_STARTS, _STARTS + len(starts), dtype=np.int32)
        self._exits, exits = NOTHING if tracer.exits is None else _EXITS, tracer.exits
        departure = leave
        if seeds is not None and exits is not None:
            leave, exits = _EXITS, tracer.leave & ~exits
        masks: Any = (tracer.enter, tracer.leave, tracer.open_ports, exits, *(mask for _, mask in starts))
        for number, mask in zip((_ENTER, departure, ports, self._exits, *numbers.tolist()), masks, strict=True):
            if number != NOTHING:
                self._layout.plane(mask, memory[number * size : (number + 1) * size])
        self._run = Run.partly(strips=self._layout.strips, memory=memory)
        heads = np.array([head for head, _ in starts], np.int64)
        self._fields: dict[str, Any] = {
            "starts": numbers,
            "heads": heads,
            "enter": _ENTER,
            "leave": leave,
            "output": _REACH,
        }
        self._jumps = {
            "open_ports": ports,
            "open_links": _STARTS + len(starts) if len(links) else NOTHING,
            "departure": departure,
        }

    def _by_waves(self) -> NDArray[np.int32] | None:
        steps, limit = self._tracer.steps, _MOST_WAVES if self._limit is None else min(self._limit, _MOST_WAVES)
        if steps.ring is None or self._seeds is not None:
            return None
        costs, limits = np.full(self._layout.grid.shape, -1, np.int32), np.array([limit], np.int64)
        leg = windows.PlaneLeg.partly(
            stencils=steps.stencils, limits=limits, outputs=1, ring=steps.ring, **self._fields
        )
        with steps.waves.lent() as waves:
            self._dearest = wave_costs.find_costs(leg, waves, self._run, costs)
        return costs if self._dearest <= limit or limit == self._limit else None

    @cached
    def _graph(self) -> lists.Graph:
        limits = np.array([lists.NO_LIMIT if self._limit is None else self._limit], np.int64)
        return lists.Graph.partly(limits=limits, **self._tracer.steps.table.fields, **self._fields, **self._jumps)

    @cached
    def _by_lists(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """By node, its cost and the node before it."""
        found = self._tracer.steps.table.new_lists(with_origins=True)
        if self._seeds is not None:
            found = found.changed(seeds=np.append(self._seeds, [0, 0]), seeded=self._seeds.size)
        lists.find_costs(self._graph, found, self._run)
        return (found.best >> 1) - 1, found.came_from

    @cached
    def by_hex(self) -> NDArray[Any]:
        """Integers [rows, columns], with -1 where nothing reaches."""
        grid, costs = self._layout.grid, self._by_waves()
        return read_only(self._by_lists[0][: grid.size].reshape(grid.shape) if costs is None else costs)

    def within(self, points: Points | None = None) -> Hexes:
        reached = self.by_hex >= 0
        return reached if points is None else reached & (self.by_hex <= np.int64(self._tracer.way.units(points)))

    def multiples_of(self, unit: Fraction) -> NDArray[np.uint64]:
        """In a smaller unit that divides its own, and above any limit where nothing reaches."""
        return (self.by_hex.astype(np.int64) * max(int(self.unit / unit), 1)).view(np.uint64)

    def points_at(self, hex: int) -> Fraction | None:
        return self.by_hex.item(hex) * self.unit if self.by_hex.item(hex) >= 0 else None

    def converted(self, convert: Callable[[np.ndarray], np.ndarray], unreached: float) -> np.ndarray:
        """`convert` of each hex's cost, as 8-byte values. There are usually few costs, so it goes through a table."""
        costs = self.by_hex
        if costs.dtype != np.int32:
            return read_only(np.where(costs >= 0, convert(costs), unreached))
        table = np.append(convert(np.arange(self._dearest + 1)), unreached)
        values = np.empty(costs.shape, table.dtype)
        wave_costs.look_up(costs, table, values)
        return read_only(values)

    def points(self, per: Points = 1) -> NDArray[np.float64]:
        """Divided by `per`, and infinite where nothing reaches."""
        unit = self.unit / per
        return self.converted(lambda whole: whole * float(unit.numerator) / unit.denominator, np.inf)

    @cached
    def _by_node(self) -> NDArray[np.int64]:
        return self._by_lists[0] if self._tracer.way.jumps else self.by_hex.astype(np.int64).ravel()

    def path(self, end: int) -> list[Place]:
        """A cheapest way from a start to a hex, or an empty list if there is none."""
        hexes, costs, banks = self._layout.grid.size, self._by_node, self._graph.links.banks
        if costs[end] < 0:
            return []
        size = len(costs) + self._tracer.steps.table.hub_count
        onward, queue = np.zeros(size, np.int32), np.empty(size, np.int32)
        length = walks.walk_back(self._graph, self._run, costs, end, onward, queue)
        nodes = queue[:length].tolist()
        return [
            (node,) if node < hexes else tuple(banks[node - hexes].tolist()) if node < len(costs) else ()
            for node in nodes
        ]

    def way_back(
        self, end: int, heads: NDArray[np.int64], since: NDArray[np.int32], latest: int, most: int | None = None
    ) -> tuple[list[int], Fraction]:
        """The cheapest way to a hex from other starts, and its cost. It searches only as far as the nearest of them.

        A start is a hex whose `since` is at most `latest`. `heads` says what has been spent in each, or is -1 where there
        is none. The list is empty if every way would spend more than `most` in all.
        """
        bound = lists.NO_LIMIT if most is None else most + 2
        with self._tracer.steps.trails.lent() as trail:
            length = walks.walk_to_start(self._graph, self._run, trail, heads, since, latest, end, bound, self._exits)
            return trail.met[:length].tolist(), trail.cost * self.unit

    def hexes_to(self, end: int) -> list[int]:
        """The hexes of `path`, without its links and hubs."""
        return [place[0] for place in self.path(end) if len(place) == 1]

    def ways_to(self, tags: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Spread flags or bits from hexes that it reaches, back along one cheapest way to each.

        Returns them on those ways, and where the ways start.
        """
        ends, size = np.flatnonzero(tags != 0), tags.size
        given = tags.take(ends).astype(np.uint64)
        if self.by_hex.dtype == np.int32:  # from waves
            marked, started = np.zeros((2, size), np.uint64)
            walks.mark_ways_by_cost(self._graph, self._run, self.by_hex, ends, given, marked, started)
        else:
            came_from = self._by_lists[1]
            walks.mark_ways(came_from, ends, given, marked := np.zeros(len(came_from), np.uint64))
            started = marked * (came_from < 0)
        ways, starts = (each[:size].reshape(tags.shape).astype(tags.dtype, copy=False) for each in (marked, started))
        return ways, starts
