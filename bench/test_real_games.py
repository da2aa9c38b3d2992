"""Own HQs, zone bonds and wrap-around on the campaign, each beside its plain shape and scipy doing the same work."""

import time
from itertools import cycle

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from bench.shapes import SHAPES, front, shaped, with_bonds, with_own_hqs, wrapped
from bench.test_shapes import calls, check
from bench.workloads import Workload, best_in_turns
from fastsupply.benchmark.baseline import ScipyBaseline

TABLE = "Additions to custom rules (against scipy)"


class OwnHqBaseline(ScipyBaseline):
    """The plain shape's legs up to `draw`, and then one bounded search from each HQ that has supply."""

    def __init__(self, scenario, side):
        drawing = scenario.rules.replace(legs=scenario.rules.legs[:2], supplied="draw")
        super().__init__(scenario.replace(rules=drawing).program(side))
        self.parents = np.array([scenario.units.index(each) for each in scenario.units.get("parent")])
        self.ranges = np.array([2 * (each or 0) for each in scenario.units.get("range")])  # in halves, as prices are

    def supplied(self, hexes):
        drawn = super().supplied(hexes)
        hqs = np.intersect1d(self.parents, np.flatnonzero(drawn))
        graph = self._graphs[self.legs[-1]][0]  # its weights are those of this position
        costs, row = dijkstra(graph, indices=hexes[hqs], limit=self.ranges.max()), np.full(len(hexes), -1)
        row[hqs] = np.arange(len(hqs))
        thrown = (row[self.parents] >= 0) & (costs[row[self.parents], hexes] <= self.ranges[self.parents])
        return drawn | (thrown & self.program.friendly & (hexes >= 0))


class BondBaseline(ScipyBaseline):
    """The plain shape, with the bonds worked out from the enemy's hexes by numpy."""

    def __init__(self, plain, side):
        super().__init__(plain.program(side))
        self.pairs = {leg: (origins, graph.indices) for leg, (graph, _, origins) in self._graphs.items()}
        self.steps = {
            leg: 6 * origins + (self.neighbours[origins] == ends[:, None]).argmax(axis=1)
            for leg, (origins, ends) in self.pairs.items()
        }

    def values(self, hexes):
        enemies = hexes[~self.program.friendly & (hexes >= 0)]
        held, ours = self._marked(enemies), self._marked(hexes[self.program.friendly])
        near = np.setdiff1d(self.neighbours[enemies], [-1])
        ring = np.append(held, False)[self.neighbours[near]]
        self.bonded = self._marked(near[(ring[:, :3] & ring[:, 3:]).any(axis=1)]) & ~ours
        self.flanked = np.zeros((self.size, 6), bool)
        self.flanked[near] = np.roll(ring, 1, axis=1) & np.roll(ring, -1, axis=1)
        return super().values(hexes)

    def reach(self, leg, values):
        (graph, prices, _), is_open = self._graphs[leg], values[leg.way.enter] & ~self.bonded
        allowed = is_open.take(graph.indices) & ~self.flanked.take(self.steps[leg])
        graph.data[:] = np.where(allowed, 1 if prices is None else prices, np.inf)
        starts = np.flatnonzero(values[leg.starts[0][1]] & is_open)
        return np.isfinite(dijkstra(graph, indices=starts, min_only=True, limit=leg.limit or 2**62))


ADDITIONS = {
    "own HQs": ("relays", with_own_hqs, lambda plain, added: OwnHqBaseline(added, "axis")),
    "zone bonds": ("points", with_bonds, lambda plain, added: BondBaseline(plain, "axis")),
    **{
        f"{shape}, wrapped": (shape, wrapped, lambda plain, added: ScipyBaseline(added.program("axis")))
        for shape in SHAPES
    },
}


@pytest.mark.parametrize("name", ADDITIONS)
def test_addition(note, name):
    shape, add, rival = ADDITIONS[name]
    plain = Workload("campaign", shaped(shape, front("campaign")))
    work = Workload("campaign", add(plain.scenario))
    baseline, positions = rival(plain.scenario, work.scenario), cycle(work.positions)
    check(work, baseline)
    ours, theirs = calls(work), {(row, "plain"): call for row, call in calls(plain).items()}
    times = best_in_turns({"scipy": (lambda: baseline.supplied(next(positions)), 1)} | ours | theirs)
    for row in ours:
        note(TABLE, f"{name}: {row}", work.name, times[row], times["scipy"])
        note("Additions (against the plain shape)", f"{name}: {row}", work.name, times[row], times[row, "plain"])


@pytest.mark.parametrize("hqs", [50, 500, 5000])
def test_preparing(note, hqs):
    plain = shaped("relays", front("campaign"))
    hexes = np.random.default_rng(0).choice(plain.units.hex[plain.units.side == "axis"], 10 * hqs)
    is_hq = np.arange(10 * hqs) % 10 == 0
    units = type(plain.units)(
        ["axis"] * len(hexes), hexes, hq=is_hq.tolist(), range=[8 if it else None for it in is_hq]
    )
    with_own_hqs(plain).solve("axis")
    crowded = with_own_hqs(plain.replace(units=units))
    started = time.perf_counter()
    crowded.replace().solve("axis")
    note("Preparing own HQs", f"{hqs:,} HQs, with ten units each", "campaign", time.perf_counter() - started, None)
