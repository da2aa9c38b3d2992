import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsupply as fs
from fastsupply import colonial, whatif
from tests.eastfront.strategies import LAYOUTS, random_map, random_position
from tests.geometry import neighbour_table

COSTS = {"infantry": [4, 6, 8], "cavalry": [4, 8, math.inf], "artillery": [4, math.inf, math.inf]}


def cheapest(scenario, hexes, costs, starts):
    """The slow reference: relax every step until nothing changes."""
    terrain, hexsides = scenario.map.terrain.ravel().tolist(), scenario.map.hexsides.reshape(-1, 6).tolist()
    closed = {hex for hex, side in zip(hexes, scenario.units.side, strict=True) if side != "ours"}
    closed |= {hex for hex, kind in enumerate(terrain) if kind & fs.Terrain.WATER}
    best = [0 if hex in starts and hex not in closed else math.inf for hex in range(len(terrain))]
    while True:
        before = list(best)
        for start, row in enumerate(neighbour_table(scenario.map.grid)):
            for way, end in enumerate(row):
                if end is not None and end not in closed:
                    level = 2 if terrain[end] & fs.Terrain.VERY_ROUGH else 1 if terrain[end] & fs.Terrain.ROUGH else 0
                    road = bool(hexsides[start][way] & (fs.Hexside.MAIN_ROAD | fs.Hexside.MINOR_ROAD))
                    best[end] = min(best[end], best[start] + costs[max(level - road, 0)])
        if best == before:
            return best


@settings(max_examples=25)
@given(
    st.integers(1, 12),
    st.integers(1, 18) | st.sampled_from([63, 64, 65, 126, 127]),
    st.sampled_from(LAYOUTS),
    st.integers(0, 2**32),
)
def test_reach_equals_the_reference(rows, columns, layout, seed):
    rng, grid = np.random.default_rng(seed), fs.Grid(rows, columns, layout, first="0101")
    hexmap, stages = random_map(grid, rng), rng.integers(1, 3, 9).tolist()
    hexmap = hexmap.replace(
        terrain=hexmap.terrain | rng.choice([0, 0, fs.Terrain.ROUGH, fs.Terrain.VERY_ROUGH], grid.shape)
    )
    units = fs.Units(rng.choice(["ours", "theirs", "third"], 9), random_position(rng, grid, 9), stages=stages)
    wagons, rough = bool(rng.random() < 0.2), [6, 6, Fraction(21, 4)][seed % 3]
    costs = COSTS | {"infantry": [4, rough, 8]}
    scenario = colonial.Scenario(
        hexmap,
        units,
        sources={"ours": (bases := rng.integers(grid.size, size=2))},
        tables={"costs": {"infantry": {"rough": rough}}},
        rules=colonial.Rules(trains_pay_artillery_costs=wagons),
    )
    supply, points = (
        scenario.solve("ours"),
        cheapest(scenario, units.hex, costs["artillery" if wagons else "infantry"], set(bases)),
    )
    assert supply.points.ravel().tolist() == points
    assert supply.stages.ravel().tolist() == [
        0 if math.isinf(each) else max(math.ceil(each / 24), 1) for each in points
    ]
    line = {hex for hex, each in enumerate(points) if each <= 24}
    assert set(np.flatnonzero(supply.line).tolist()) == line
    for arm, pace in (("infantry", 4), ("cavalry", 12), ("artillery", 6)):
        assert supply.days(arm).ravel().tolist() == [
            float(each / pace) for each in cheapest(scenario, units.hex, costs[arm], line)
        ]
    expected = [
        side == "ours" and hex >= 0 and points[hex] <= 24 * n
        for side, hex, n in zip(units.side, units.hex, stages, strict=True)
    ]
    solver = scenario.solver("ours")
    assert (
        supply.supplied.tolist()
        == solver.solve_many([units.hex])[0].tolist()
        == solver.search().supplied.tolist()
        == expected
    )
    assert [not supply.explain(unit).causes for unit in range(9)] == expected
    for unit in np.flatnonzero(units.side == "ours").tolist():
        blockers = [*map(units.index, supply.explain(unit).blockers)]

        def traces_without(gone, unit=unit):
            return solver.solve(np.where(np.isin(range(9), gone), -1, units.hex)).supplied[unit]

        assert bool(blockers) == (not expected[unit] and traces_without(np.flatnonzero(units.side != "ours")))
        assert not blockers or traces_without(blockers)
        assert not any(traces_without([other for other in blockers if other != kept]) for kept in blockers)


def test_a_what_if_agrees_with_every_world():
    scenario = fs.example("colonial")
    hexes, grid = scenario.units.hex.copy(), scenario.map.grid
    hexes[1] = grid.index("0806")
    scenario = scenario.replace(units=scenario.units.replace(hex=hexes), orders=())
    near = (grid.distance(np.arange(grid.size), hexes[-1]) <= 12) & (scenario.map.terrain.ravel() != fs.Terrain.WATER)
    exact = scenario.solver("empire").solve_many([[*hexes[:-1], hex] for hex in np.flatnonzero(near)]).mean(axis=0)
    assert 0.9 < exact[1] < 0.99
    assert whatif.run(scenario, "empire", worlds=20_000).probability == pytest.approx(exact, abs=0.005)


def test_one_solve_leaves_nothing_behind_for_the_next():
    """Two full strips, whose last words spill into the planes' padding."""
    grid = fs.Grid(2, 126, "odd-q")
    blank = fs.Map(grid, np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int))
    solver = colonial.Scenario(blank, fs.Units(["theirs"], [-1]), sources={"ours": np.array([0, 125])}).solver("ours")
    assert solver.solve([-1]).points[0, 123] == 8
    assert solver.solve([125]).points[0, 123] == 4 * 123
