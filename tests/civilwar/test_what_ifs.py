"""What-ifs against the reference, on the scenario that each world's events would make."""

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import whatif
from fastsupply.whatif import Event, WhatIf
from tests.civilwar.reference import ROAD, Reference
from tests.civilwar.test_rules import HQ, TABLES, theatre
from tests.civilwar.theatres import SIDES, random_scenario, scattered, without_routes


def random_events(scenario, rng):
    """Keywords for some events; then the scenario, moves and eliminations that follow if they all happen."""
    hexmap, grid, units = scenario.map, scenario.map.grid, scenario.units
    events, changes, hexsides = [], {}, hexmap.hexsides.reshape(-1, 6)

    def some(places, share):
        return places[rng.random(len(places)) < share]

    crossings = some(np.argwhere(hexsides[:, :3] & (ROAD | fs.Hexside.RAIL).value), 0.5)
    if bridges := [(int(hex), int(grid.neighbours(hex)[way])) for hex, way in crossings]:
        events.append({"kind": "blow-bridge", "hexsides": np.array(bridges)})
        changes["map"] = without_routes(hexmap, bridges)
    if len(cuts := some(np.flatnonzero((hexsides & fs.Hexside.RAIL.value).any(axis=1)), 0.1)):
        events.append({"kind": "cut-rail", "hexes": cuts})
        changes["rail_cuts"] = np.union1d(np.flatnonzero(scenario.rail_cuts), cuts)
    if len(lost := some(np.flatnonzero(scenario.sources["union"] | scenario.sources["confederate"]), 0.1)):
        events.append({"kind": "lose-source", "hexes": lost})
        changes["sources"] = {side: np.setdiff1d(np.flatnonzero(scenario.sources[side]), lost) for side in SIDES}
    moves = {unit: int(rng.integers(grid.size)) for unit in some(np.arange(len(units)), 0.15).tolist()}
    eliminated = some(np.arange(len(units)), 0.12).tolist()
    events += [{"kind": "move", "unit": units.id[unit], "to": grid.label(hex)} for unit, hex in moves.items()]
    events += [{"kind": "eliminate", "unit": units.id[unit]} for unit in eliminated]
    return events, scenario.replace(**changes), moves, eliminated


def facts(reference, side):
    """What an Outcome would hold if every world were this one."""
    units = reference.scenario.units
    present = (np.array(reference.hexes) >= 0) & (units.side == side)
    cut_off = np.arange(np.count_nonzero(units.side == side) + 1) == present.sum() - sum(reference.supplied)
    reached = [hex in reference.by_any for hex in range(len(reference.terrain))]
    return np.concatenate([reference.supplied, present, cut_off, reached]).astype(float)


@pytest.mark.parametrize("seed", range(80))
def test_each_world_is_the_scenario_that_its_events_make(seed):
    scenario, side, rng = random_scenario(seed, 8), SIDES[seed % 3 == 0], np.random.default_rng(seed)
    events, after, moves, eliminated = random_events(scenario, rng)
    start = scattered(scenario, rng, 1)[0] if seed % 4 == 0 else scenario.units.hex
    sampler = (lambda _, count: np.tile(start, (count, 1))) if seed % 4 == 0 else None
    moved = [moves.get(unit, hex) for unit, hex in enumerate(start)]
    if_not = facts(Reference(scenario, side, start), side)
    if_so = facts(Reference(after, side, moved, eliminated), side)

    for chance in (1, 0.5):
        what_if = WhatIf(events=[Event(**event, chance=chance, together="all") for event in events])
        outcome = whatif.run(scenario.replace(what_if=what_if), side, worlds=300, seed=seed, sampler=sampler)
        found = np.concatenate([outcome.probability, outcome.on_map, outcome.cut_off, outcome.hex_probability.ravel()])
        # One share of the worlds, near the chance, must account for every figure.
        differ = np.flatnonzero(if_so != if_not)
        share = abs(found - if_not)[differ[0]] if len(differ) else chance
        assert share == pytest.approx(chance, abs=0.12 * (chance < 1))
        assert found == pytest.approx(share * if_so + (1 - share) * if_not)


def causeway(**costs):
    """Down column 1, a road bridges a river after 0102 and a lake after 0103. Column 2 is water."""
    plain = theatre(("a", "0104"), terrain={"water": " ".join(f"02{row:02}" for row in range(1, 31))})
    hexsides = plain.map.hexsides.copy()
    hexsides[:3, 0, 3] = fs.Hexside.MAIN_ROAD | np.array([0, fs.Hexside.MAJOR_RIVER, fs.Hexside.LAKE])
    hexmap = fs.Map(plain.map.grid, plain.map.terrain, hexsides)
    return plain.replace(map=hexmap, tables=TABLES | {"infantry_costs": {"clear": 1, **costs}})


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ({}, 1),
        ({"river": 1}, 0.7),
        ({"lake": "barred"}, 0.7),
        ({"river": "barred", "lake": 1}, 0.49),
        ({"road": "1/2", "river": 1, "lake": 1}, 0.91),
        ({"road": "1/2", "river": 40}, 0.7),
    ],
)
def test_a_blown_bridge_loses_its_road_and_is_costed_as_unbridged(costs, expected):
    events = [Event("blow-bridge", hexsides="0102/0103 0103/0104", rate=0.3)]
    scenario = causeway(**costs).replace(what_if=WhatIf(events=events))
    one, two = (whatif.run(scenario, "union", worlds=4000, threads=threads).probability[0] for threads in (1, 2))
    assert one == two == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("event", "supplied", "on_map"),
    [
        (Event("move", unit="h", to="0120"), [0, 0], [1, 1]),
        (Event("move", unit="p", to="0120"), [1, 0], [1, 1]),
        (Event("eliminate", unit="h"), [0, 0], [0, 0]),
        (Event("eliminate", unit="p"), [1, 0], [1, 0]),
    ],
)
def test_a_roster_shares_the_fate_of_its_headquarters(event, supplied, on_map):
    scenario = theatre(("h", "0102", HQ), ("p", None, {"carrier": "h"}), what_if=WhatIf(events=[event]))
    outcome = whatif.run(scenario, "union", worlds=10)
    assert (outcome.probability.tolist(), outcome.on_map.tolist()) == (supplied, on_map)
