import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import fastsupply as fs
from fastsupply import eastfront
from tests.eastfront.strategies import LAYOUTS


def test_a_seed_names_one_scenario():
    assert eastfront.generate(30, 40, seed=5) == eastfront.generate(30, 40, seed=5)
    assert eastfront.generate(30, 40, seed=5).map != eastfront.generate(30, 40, seed=6).map


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 1), (1, 90), (90, 1), (3, 3), (7, 200)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_size_generates_and_solves(shape, layout):
    assert eastfront.generate(*shape, layout=layout).solve("axis").loc.shape == shape


def largest_component_share(links):
    nodes, numbered = np.unique(links, return_inverse=True)
    graph = coo_array((np.ones(len(links)), numbered.reshape(-1, 2).T), shape=(len(nodes),) * 2)
    sizes = np.bincount(connected_components(graph, directed=False)[1])
    return np.sort(sizes)[::-1] / len(nodes)


@pytest.mark.parametrize("layout", ["odd-q", "even-r"])
def test_the_map_is_plausible(layout):
    scenario = eastfront.generate(150, 200, seed=1, layout=layout)
    grid, hexsides = scenario.map.grid, scenario.map.hexsides.reshape(-1, 6)
    neighbours = grid.neighbours(np.arange(grid.size))

    hexes, sides = np.nonzero(hexsides & fs.Hexside.RAIL.value)
    assert largest_component_share(np.stack([hexes, neighbours[hexes, sides]], axis=1))[0] > 0.8

    # A corner is named by the sum of the cubes of its three hexes; a river hexside joins two corners.
    hexes, sides = np.nonzero(hexsides & fs.Hexside.MAJOR_RIVER.value)
    banks = hexes**3 + neighbours[hexes, sides] ** 3
    corners = [banks + neighbours[hexes, (sides + turn) % 6] ** 3 for turn in (1, -1)]
    assert largest_component_share(np.stack(corners, axis=1))[:7].sum() > 0.9

    woods = (scenario.map.terrain == fs.Terrain.WOODS).ravel()
    assert woods[neighbours[woods]].mean() > 3 * woods.mean()
    for side in scenario.sides:
        assert 0.4 < scenario.solve(side).supplied[scenario.units.side == side].mean() < 0.95
