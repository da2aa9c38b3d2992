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
