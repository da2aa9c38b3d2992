"""The Civil War and colonial layers against scipy, on the campaign map, and simulated marches."""

from itertools import cycle

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

import fastsupply as fs
from bench.shapes import front, frontier, western_theatre
from bench.workloads import best_in_turns
from fastsupply import colonial
from fastsupply.benchmark.rates import MOVES, best_seconds, jittered, random_moves
from fastsupply.board.masks import between
from fastsupply.engine.planning.layout import Layout
from fastsupply.engine.planning.stages.graphs import link_graph

TABLE = "Other games, 200 x 300 (against scipy)"


class Steps:
    """One cost table as a CSR graph, built once. Each position rewrites its weights."""

    def __init__(self, grid, costs):
        entering, origins = costs.entering.reshape(-1, 6), grid.neighbours(np.arange(grid.size))
        hexes, sides = np.nonzero((entering > 0) & (origins >= 0))
        weights = entering[hexes, sides] * float(costs.unit)
        self.graph = csr_array((weights, (origins[hexes, sides], hexes)), shape=(grid.size,) * 2)
        self.weights = self.graph.data.copy()

    def close(self, is_open):
        np.add(self.weights, np.where(is_open, 0, np.inf).take(self.graph.indices), out=self.graph.data)

    def search(self, starts, limit=np.inf):
        return dijkstra(self.graph, indices=np.flatnonzero(starts), min_only=True, limit=limit)


def open_hexes(program, hexes):
    is_open = program.land.ravel().copy()
    is_open[hexes[~program.friendly]] = False
    return is_open


class ChainBaseline:
    """Connected components for the stretches of river and for the two nets, then Dijkstra overland from each."""

    def __init__(self, solver):
        self.program, scenario = solver.program, solver.source.scenario
        grid = scenario.map.grid
        self.steps = Steps(grid, self.program.costs)
        self.hexes = grid.size
        self.held = scenario.control["confederate"].ravel()
        self.sources, self.rivers = scenario.sources["union"].ravel(), link_graph(Layout(grid, 1), self.program.rivers)
        count, coast = len(self.rivers.kinds), scenario.map.hexes_with(fs.Terrain.COAST)
        numbers, self.nodes = grid.size + np.arange(count), grid.size + count

        def pairs(sides):
            hexes, side = np.nonzero(sides.reshape(-1, 1) >> np.arange(6) & 1)
            return np.array([hexes, grid.neighbours(hexes)[np.arange(len(hexes)), side]])

        self.corners = np.array([numbers.repeat(4), grid.size + self.rivers.joined.ravel()])
        water = np.hstack([self.corners, [numbers.repeat(2), self.rivers.banks.ravel()], pairs(between(grid, coast))])
        self.links = water, np.hstack([water, pairs(self.program.rail.mask)])

    def components(self, links, usable):
        ends = tuple(links[:, usable[links[0]] & usable[links[1]]])
        graph = csr_array((np.ones(len(ends[0]), bool), ends), shape=(self.nodes,) * 2)
        return connected_components(graph, directed=False)[1]

    def layers(self, hexes):
        program, size = self.program, self.hexes
        is_open = open_hexes(program, hexes)
        held = self.held | (~is_open & program.land.ravel())
        usable = np.concatenate([is_open, ~held[self.rivers.banks].all(axis=1)])
        stretch, sides = self.components(self.corners, usable), self.rivers.at[hexes[program.rivers.opens >= 0]] - 1
        berths = sides[np.arange(len(sides)), (sides >= 0).argmax(axis=1)]
        usable[size:] &= np.isin(stretch[size:], stretch[size + berths[berths >= 0]])
        self.steps.close(is_open)
        groups = [self.components(links, usable)[:size] for links in self.links]
        nets = [np.isin(group, group[self.sources & is_open]) for group in groups]
        return [*nets, *(np.isfinite(self.steps.search(net, 3)) for net in nets)]


def compare(note, row, scenario, baseline, ours):
    positions = jittered(scenario, 64)
    for expected, found in zip(baseline(positions[0]), ours(positions[0]), strict=True):
        assert np.allclose(expected, found.ravel(), rtol=1e-12)
    positions = cycle(list(positions))
    against = best_seconds(lambda: baseline(next(positions)))
    note(TABLE, row, "scipy", against)
    note(TABLE, row, "fastsupply", best_seconds(lambda: ours(next(positions))), against)


def compare_supplied(note, game, solver, baseline):
    """`baseline` gives the hexes in supply, having worked out every layer that a solve does."""
    scenario, search = solver.source.scenario, solver.search()
    positions, moves = jittered(scenario, 64), random_moves(scenario, MOVES)
    expected = baseline(positions[0])[positions[0]] & solver.program.friendly
    assert np.array_equal(expected, solver.solve(positions[0]).supplied)
    positions = cycle(list(positions))
    times = best_in_turns(
        {
            "scipy": (lambda: baseline(next(positions)), 1),
            "`solve`": (lambda: solver.solve(next(positions)).supplied, 1),
            "`evaluate`": (lambda: search.evaluate(*moves), MOVES),
        }
    )
    for row in ("`solve`", "`evaluate`"):
        note(TABLE, f"{game}: {row}", "scipy", times["scipy"])
        note(TABLE, f"{game}: {row}", "fastsupply", times[row], times["scipy"])


def test_civil_war_units(note):
    solver = western_theatre(front("campaign")).solver("union")
    baseline = ChainBaseline(solver)
    compare_supplied(note, "Civil War", solver, lambda hexes: baseline.layers(hexes)[-1])


def test_colonial_units(note):
    scenario = frontier(front("campaign"))
    solver, steps = scenario.solver("axis"), Steps(scenario.map.grid, scenario.step_costs("infantry"))

    def line(hexes):
        steps.close(is_open := open_hexes(solver.program, hexes))
        return np.isfinite(steps.search(scenario.sources["axis"].ravel() & is_open, 24))

    compare_supplied(note, "colonial", solver, line)


def test_civil_war_chains(note):
    scenario = western_theatre(front("campaign"))
    solver = scenario.solver("union")
    compare(
        note,
        "Civil War: four chain layers",
        scenario,
        ChainBaseline(solver).layers,
        lambda hexes: solver.solve(hexes).layers,
    )


@pytest.mark.parametrize("with_days", [False, True])
def test_colonial_reach(note, with_days):
    scenario = frontier(front("campaign"))
    solver, paces = scenario.solver("axis"), {"infantry": 4, "cavalry": 12, "artillery": 6} if with_days else {}
    steps = {arm: Steps(scenario.map.grid, scenario.step_costs(arm)) for arm in {"infantry", *paces}}

    def baseline(hexes):
        is_open = open_hexes(solver.program, hexes)
        for graph in steps.values():
            graph.close(is_open)
        points = steps["infantry"].search(scenario.sources["axis"].ravel() & is_open)
        stages = np.where(np.isfinite(points), np.maximum(np.ceil(points / 24), 1), 0)
        return [points <= 24, stages, *(steps[arm].search(points <= 24) / pace for arm, pace in paces.items())]

    def ours(hexes):
        supply = solver.solve(hexes)
        return [supply.line, supply.stages, *map(supply.days, paces)]

    compare(note, "colonial: line and stages" + ", and three arms' days" * with_days, scenario, baseline, ours)


def test_simulated_weeks(note):
    scenario = fs.example("colonial")
    assert len(colonial.simulate(scenario, runs=1)) == len(scenario.units)
    note(
        TABLE, "colonial: 100,000 weeks of the example", "fastsupply", best_seconds(lambda: colonial.simulate(scenario))
    )
