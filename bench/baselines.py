"""The other rivals. Each is given the solver's step masks, and prepares once what does not move."""

import igraph
import networkx
import numba
import numpy as np

from fastsupply.benchmark.baseline import Baseline


@numba.njit(cache=True)
def _queue_search(targets, is_open, starts, limit, queue):
    reached = np.zeros(len(is_open), np.bool_)
    for index, hex in enumerate(starts):
        reached[hex] = True
        queue[index] = hex
    head, tail = 0, len(starts)
    for _ in range(limit):
        level_end = tail
        if head == level_end:
            break
        while head < level_end:
            hex = queue[head]
            head += 1
            for direction in range(6):
                other = targets[hex, direction]
                if other >= 0 and is_open[other] and not reached[other]:
                    reached[other] = True
                    queue[tail] = other
                    tail += 1
    return reached


@numba.njit(cache=True)
def _open_hexes(passable, zone, hexes, friendly, covers, controls):
    is_open = passable.copy()
    for unit, hex in enumerate(hexes):
        if hex >= 0 and not friendly[unit] and controls[unit]:
            for other in zone[hex]:
                if other >= 0:
                    is_open[other] = False
    for unit, hex in enumerate(hexes):
        if hex >= 0 and friendly[unit] and covers[unit]:
            is_open[hex] = passable[hex]
    for unit, hex in enumerate(hexes):
        if hex >= 0 and not friendly[unit]:
            is_open[hex] = False
    return is_open


class QueueBaseline(Baseline):
    """A plain compiled breadth-first search over a neighbour table."""

    def __init__(self, program):
        super().__init__(program)
        self.tables = {leg: self.targets(leg.way.sides) for leg in (program.rail, program.road, *program.locs)}
        self.queue = np.empty(self.size, np.int32)
        units, self.sources = program.rules.scenario.units, np.flatnonzero(program.sources.fixed)
        self.land, self.zone = program.land.ravel(), self.targets(program.rules.zoc().mask)
        self.roles = program.friendly, units.combat, units.combat & units.zoc

    def search(self, leg, starts, is_open):
        return _queue_search(
            self.tables[leg], is_open, starts, self.size if leg.limit is None else leg.limit, self.queue
        )

    def reach(self, leg, values):
        raise NotImplementedError("it follows East Front's legs itself, so that closing hexes is compiled too")

    def supplied(self, hexes):
        program, is_open = self.program, _open_hexes(self.land, self.zone, hexes, *self.roles)
        starts = self.sources[is_open[self.sources]]
        for leg in (program.rail, program.road):
            starts = np.flatnonzero(self.search(leg, starts, is_open))
        reached = np.zeros(self.size, bool)
        for leg in program.locs:
            reached |= self.search(leg, starts, is_open)
        return reached[hexes] & program.friendly & (hexes >= 0)


@numba.njit(cache=True)
def _dial_search(targets, prices, is_open, starts, limit, buckets):
    """`buckets` is a ring of stacks, one more than the highest price."""
    costs, sizes = np.full(len(is_open), limit + 1, np.int32), np.zeros(len(buckets), np.int64)
    costs[starts], buckets[0, : len(starts)], sizes[0] = 0, starts, len(starts)
    waiting, cost, ring = len(starts), 0, len(buckets)
    while waiting:
        bucket = cost % ring
        for hex in buckets[bucket, : sizes[bucket]]:
            if costs[hex] != cost:
                continue
            for direction in range(6):
                other, price = targets[hex, direction], prices[hex, direction]
                if other >= 0 and is_open[other] and cost + price < costs[other]:
                    later = bucket + price - (ring if bucket + price >= ring else 0)
                    costs[other], buckets[later, sizes[later]] = cost + price, other
                    sizes[later] += 1
                    waiting += 1
        waiting -= sizes[bucket]
        sizes[bucket] = 0
        cost += 1
    return costs <= limit


class DialBaseline(Baseline):
    """Dial's search over a neighbour table, or the queue where every step costs the same."""

    def __init__(self, program):
        super().__init__(program)
        self.tables = {}
        for leg in self.legs:
            prices = sum(price * (self.targets(steps.mask) >= 0) for price, steps in leg.way.prices).astype(np.uint8)
            self.tables[leg] = self.targets(leg.way.sides), prices, np.empty((prices.max() + 1, self.size), np.int32)

    def reach(self, leg, values):
        (targets, prices, buckets), is_open = self.tables[leg], values[leg.way.enter]
        starts, limit = np.flatnonzero(values[leg.starts[0][1]]), self.size if leg.limit is None else leg.limit
        if len(buckets) == 2:
            return _queue_search(targets, is_open, starts, limit, buckets[0])
        return _dial_search(targets, prices, is_open, starts, limit, buckets)


@numba.njit(cache=True)
def _relay_search(targets, first, hexes, limit, queue):
    left, idle = np.full(len(targets), -1, np.int8), np.zeros(len(targets), np.bool_)
    idle[hexes] = True
    relays, idle[first] = [first], False
    while relays:
        queue[0], head, tail = relays.pop(), 0, 1
        left[queue[0]] = limit
        while head < tail:
            hex = queue[head]
            head += 1
            for other in targets[hex]:
                if other >= 0 and left[other] < left[hex] - 1:
                    left[other], queue[tail] = left[hex] - 1, other
                    tail += 1
                    if idle[other]:
                        idle[other] = False
                        relays.append(np.int64(other))
    return left[hexes] >= 0


class RelayBaseline:
    """A queue search from each relay as it is reached, for one source, no enemies, and units that all relay."""

    def __init__(self, program):
        grid = program.builder.grid
        self.targets, self.queue = grid.neighbours(np.arange(grid.size)).astype(np.int32), np.empty(grid.size, np.int32)

    def supplied(self, hexes):
        return _relay_search(self.targets, np.int64(hexes[0]), hexes, 6, self.queue)


class NetworkxBaseline(Baseline):
    """Graphs built once, and its bounded search from many starts, told to skip the edges into closed hexes."""

    def __init__(self, program):
        super().__init__(program)
        self.graphs = {leg: networkx.DiGraph(np.transpose(self.edges(leg.way.sides)).tolist()) for leg in self.legs}

    def reach(self, leg, values):
        starts, is_open = np.flatnonzero(values[leg.starts[0][1]]), values[leg.way.enter]
        graph, costs = self.graphs[leg], np.where(is_open, 1, None).tolist()
        reached = np.zeros(self.size, bool)
        reached[starts] = True
        if sources := {hex for hex in starts.tolist() if hex in graph}:
            limit = leg.limit
            found = networkx.multi_source_dijkstra_path_length(graph, sources, limit, lambda _, hex, __: costs[hex])
            reached[list(found)] = True
        return reached


class IgraphBaseline(Baseline):
    """It has no search from many starts, so one extra vertex leads to them all. Closed hexes cost infinity."""

    def __init__(self, program):
        super().__init__(program)
        self.graphs, self.entered = {}, {}
        for leg in self.legs:
            origins, targets = self.edges(leg.way.sides)
            entries = np.unique(origins)
            edges = np.hstack([[origins, targets], [np.full_like(entries, self.size), entries]])
            self.graphs[leg] = igraph.Graph(self.size + 1, edges.T, directed=True)
            self.entered[leg] = targets, entries

    def reach(self, leg, values):
        starts, is_open = np.flatnonzero(values[leg.starts[0][1]]), values[leg.way.enter]
        (targets, entries), limit = self.entered[leg], leg.limit
        started = np.zeros(self.size, bool)
        started[starts] = True
        weights = np.concatenate([np.where(is_open[targets], 1.0, np.inf), np.where(started[entries], 0.0, np.inf)])
        distances = np.array(self.graphs[leg].distances(self.size, weights=weights.tolist())[0][:-1])
        return started | (distances <= (self.size if limit is None else limit))
