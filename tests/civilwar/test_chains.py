import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsupply as fs
from fastsupply import civilwar, whatif
from fastsupply.whatif import Event, WhatIf
from tests.civilwar.reference import RIVER, Reference
from tests.eastfront.strategies import LAYOUTS, random_map, random_position

SIDES = ("union", "confederate")


def random_scenario(rows, columns, layout, seed):
    rng = np.random.default_rng(seed)
    grid = fs.Grid(rows, columns, layout, first=["0101", "0202"][seed % 2])
    hexmap = random_map(grid, rng)
    terrain, hexsides = hexmap.terrain.copy(), hexmap.hexsides.copy()
    terrain[rng.random(grid.shape) < 0.05] |= fs.Terrain.WATER.value
    for kind, share in ((fs.Hexside.NAVIGABLE_RIVER, 0.2), (fs.Hexside.TIDAL_RIVER, 0.1)):
        hexsides[rng.random(hexsides.shape) < share] |= kind.value
    hexmap, count = fs.Map(grid, terrain, hexsides), int(rng.integers(2, 14))
    kinds = rng.choice(["combat", "combat", "leader", "naval", "river-transport", "naval-transport"], count).tolist()
    hexes, berths = random_position(rng, grid, count), [None] * count
    for unit in (unit for unit, kind in enumerate(kinds) if kind.endswith("transport")):
        water = RIVER if kinds[unit] == "river-transport" else fs.Hexside.TIDAL_RIVER
        places, sea = (
            np.argwhere(hexmap.hexsides.reshape(-1, 6) & water.value),
            np.flatnonzero(terrain & fs.Terrain.WATER.value),
        )
        hexes[unit] = -1
        if kinds[unit] == "naval-transport" and len(sea) and rng.random() < 0.5:
            hexes[unit] = rng.choice(sea)
        elif len(places):
            hexes[unit], way = rng.choice(places)
            berths[unit] = (hexes[unit], grid.neighbours(hexes[unit])[way]) if rng.random() < 0.7 else None
    points = [1 if kind.endswith("transport") and rng.random() < 0.2 else None for kind in kinds]
    units = fs.Units(
        rng.choice(SIDES, count), hexes, zoc=rng.random(count) < 0.8, kind=kinds, hexside=berths, points=points
    )
    owner = rng.choice(3, grid.shape, p=rng.dirichlet([1, 1, 0.3]))
    costs = {
        key: [1, 2, 3, "1/2", "barred"][rng.integers(5)]
        for key in ("woods", "rough", "road", "river")
        if rng.random() < 0.7
    }
    options = ("overland_anywhere", "coast_needs_transport", "either_bank_cuts", "zoc_blocks")
    return civilwar.Scenario(
        hexmap,
        units,
        sources={side: rng.integers(grid.size, size=2) for side in SIDES},
        control={side: owner == number for number, side in enumerate(SIDES)},
        rail_cuts=rng.random(grid.shape) < 0.03,
        tables={"infantry_costs": {"clear": 1, **costs}},
        rules=civilwar.Rules(
            overland_limit=int(rng.choice([0, 1, 3, 3])), **{name: bool(rng.random() < 0.3) for name in options}
        ),
    )


def scenarios(most=13):
    return st.builds(
        random_scenario, st.integers(1, most), st.integers(1, most), st.sampled_from(LAYOUTS), st.integers(0, 2**32)
    )


@settings(max_examples=200)
@given(scenarios(), st.sampled_from(SIDES))
def test_layers_equal_the_reference_and_paths_are_legal(scenario, side):
    supply, reference, index = scenario.solve(side), Reference(scenario, side), scenario.map.grid.index
    free = [{hex for hex, cost in costs.items() if not cost} for costs in (reference.by_water, reference.by_any)]
    assert [set(np.flatnonzero(layer).tolist()) for layer in supply.layers] == [
        *free,
        set(reference.by_water),
        set(reference.by_any),
    ]
    assert (supply.supplied.tolist(), list(supply.via), supply.overland.tolist()) == (
        reference.supplied,
        reference.via,
        reference.overland,
    )
    for unit in range(len(scenario.units)):
        explanation = supply.explain(unit)
        assert bool(explanation.causes) != explanation.supplied == reference.supplied[unit]
        links, spent = {frozenset(link) for link in reference.links(explanation.via == "rail")}, 0
        for mode, places in explanation.legs:
            nodes = [frozenset(map(index, place.split("/"))) if "/" in place else index(place) for place in places]
            assert not set(nodes) & reference.closed
            if mode == "overland":
                spent += sum(reference.step_cost(*step) for step in pairwise(nodes))
            else:
                assert all(frozenset(step) in links or (mode == "sea" and reference.at_sea) for step in pairwise(nodes))
        if explanation.legs:
            assert scenario.sources[side].flat[index(explanation.legs[0][1][0])]
            assert (spent, explanation.legs[-1][1][-1]) == (reference.overland[unit], explanation.hex)


@settings(max_examples=40)
@given(scenarios(7), st.sampled_from(SIDES))
def test_batches_and_searches_equal_the_reference(scenario, side):
    rng, units = np.random.default_rng(0), scenario.units
    positions = np.array([random_position(rng, scenario.map.grid, len(units)) for _ in range(4)])
    solver, weights = pickle.loads(pickle.dumps(scenario.solver(side, threads=2))), np.arange(len(units))
    assert solver.solve_many(positions).tolist() == [Reference(scenario, side, hexes).supplied for hexes in positions]
    search = solver.search(weights=weights)
    counts, untouched = search.evaluate(range(len(units)), positions[0]), search.copy()
    for unit, hex in enumerate(positions[0]):
        search.push(unit, hex)
        assert search.count == counts[unit] == solver.solve(search.position).supplied @ weights
        search.pop()
    assert (search.key, search.depth, search.supplied.tolist()) == (
        untouched.key,
        0,
        Reference(scenario, side).supplied,
    )

    properties = {name: [*units.get(name), None] for name in ("kind", "hexside", "points")}
    more = fs.Units([*units.side, SIDES[side == "union"]], [*units.hex, -1], zoc=[*units.zoc, True], **properties)
    attacked = scenario.replace(units=more).solver(side)
    for hex, threat in enumerate(search.threats().ravel()):
        barred = scenario.map.terrain.flat[hex] & fs.Terrain.WATER or hex in units.hex[units.side == side]
        assert threat == search.count - attacked.solve([*units.hex, -1 if barred else hex]).supplied[:-1] @ weights


def test_what_ifs_sink_transports_and_cut_railways():
    events = [
        Event("eliminate", unit="River Fleet", chance=0.3),
        Event("cut-rail", hexes="1403 1404", rate=0.2),
        Event("lose-source", hexes="2218", chance=0.1),
        Event("move", unit="Grierson", to={"1405": 1, "1213": 1}),
    ]
    scenario = fs.example("civil-war").replace(what_if=WhatIf(events=events))
    outcome = whatif.run(scenario, "union", worlds=8000, watch="XV Corps")
    found = {
        name: outcome.probability[scenario.units.index(name)] for name in ("XV Corps", "XIV Corps", "Gulf Division")
    }
    # The river and the railway each reach the two corps, by way of Memphis.
    assert found == pytest.approx(
        {"XV Corps": 1 - 0.3 * 0.36, "XIV Corps": 1 - 0.3 * 0.36, "Gulf Division": 0.9}, abs=0.015
    )
    assert outcome.hex_probability.flat[scenario.map.grid.index("0911")] == found["XV Corps"]
    assert outcome.influences("XV Corps")[0].event == "River Fleet is eliminated"
    assert np.array_equal(outcome.cut_off, whatif.run(scenario, "union", worlds=8000, threads=2).cut_off)


@settings(max_examples=20)
@given(scenarios())
def test_a_saved_scenario_loads_back_equal(tmp_path_factory, scenario):
    for path in (tmp_path_factory.mktemp("saved") / name for name in ("a.toml", "a.npz")):
        for each in (scenario, fs.example("civil-war")):
            fs.save(each, path)
            assert fs.load(path) == each


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rail_cuts": "1403"}, "rail at 1403 is cut or not held"),
        ({"rail_cuts": "1403"}, "needs an empty transport; loaded: River Fleet"),
        ({"rail_cuts": "1403"}, "overland would be 5 movement points, limit 3; in supply at 1405"),
    ],
)
def test_the_cause_is_named(change, cause):
    scenario = fs.example("civil-war")
    points = [1 if name == "River Fleet" else None for name in scenario.units.id]
    explanation = (
        scenario.replace(units=scenario.units.replace(points=points), **change).solve("union").explain("XIV Corps")
    )
    assert cause in str(explanation)
