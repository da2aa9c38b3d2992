import pickle
from itertools import pairwise

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import whatif
from fastsupply.whatif import Event, WhatIf
from tests.civilwar.reference import Reference
from tests.civilwar.theatres import SIDES, random_scenario, scattered


@pytest.mark.parametrize("seed", range(150))
def test_layers_equal_the_reference_and_paths_are_legal(seed):
    scenario, side = random_scenario(seed, 12), SIDES[seed % 3 == 0]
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
    assert supply.position.tolist() == scenario.units.hex.tolist()
    for unit in range(len(scenario.units)):
        explanation = supply.explain(unit)
        assert bool(explanation.causes) != explanation.supplied == reference.supplied[unit]
        links, spent = {frozenset(link) for link in reference.links(explanation.via == "rail")}, 0
        for mode, places in explanation.legs:
            nodes = [frozenset(map(index, place.split("/"))) if "/" in place else index(place) for place in places]
            assert set(nodes) & reference.closed <= ({reference.hexes[unit]} if mode == "sea" else set())
            if mode == "overland":
                spent += sum(reference.step_cost(*step) for step in pairwise(nodes))
            elif mode == "sea":
                assert reference.at_sea
                assert all(reference.seas_at(here) & reference.seas_at(there) for here, there in pairwise(nodes))
            else:
                assert all(frozenset(step) in links for step in pairwise(nodes))
        if explanation.legs:
            assert scenario.sources[side].flat[index(explanation.legs[0][1][0])]
            assert (spent, explanation.legs[-1][1][-1]) == (reference.overland[unit], explanation.hex)


@pytest.mark.parametrize("seed", range(60))
def test_batches_and_searches_equal_the_reference(seed):
    scenario, side = random_scenario(seed, 7), SIDES[seed % 3 == 0]
    rng, units = np.random.default_rng(seed), scenario.units
    positions = scattered(scenario, rng, 4)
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

    position = units.hex.copy()
    for unit in rng.permutation(len(units))[:5]:
        before, position[unit] = search.supplied.copy(), positions[1, unit]
        search.push(unit, position[unit])
        assert search.position.tolist() == position.tolist()
        assert search.supplied.tolist() == Reference(scenario, side, position).supplied
        assert search.changed.tolist() == np.flatnonzero(before != search.supplied).tolist()

    properties = {name: [*units.get(name), None, None] for name in ("kind", "hexside", "points", "carrier")}
    sides = [*units.side, SIDES[side == "union"], side]
    more = fs.Units(sides, [*units.hex, -1, -1], zoc=[*units.zoc, True, True], **properties)
    joined = scenario.replace(units=more).solver(side)
    for hex, (threat, relief) in enumerate(zip(search.threats().ravel(), search.reliefs().ravel(), strict=True)):
        is_water = scenario.map.terrain.flat[hex] & fs.Terrain.WATER
        barred = is_water or hex in position[units.side == side]
        attacked, helped = joined.solve_many([[*position, -1 if barred else hex, -1], [*position, -1, hex]])[:, :-2]
        assert (threat, relief) == (search.count - attacked @ weights, helped @ weights - search.count)
        assert search.victims(hex).tolist() == np.flatnonzero(attacked != search.supplied).tolist()
        assert search.relieved(hex).tolist() == np.flatnonzero(helped != search.supplied).tolist()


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


@pytest.mark.parametrize("seed", range(12))
def test_a_saved_scenario_loads_back_equal(tmp_path, seed):
    scenario = random_scenario(seed, 12) if seed else fs.example("civil-war")
    for path in (tmp_path / "a.toml", tmp_path / "a.npz"):
        fs.save(scenario, path)
        assert fs.load(path) == scenario
