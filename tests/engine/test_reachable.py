"""Where a unit can go, against a plain search that prices each step as it comes to it."""

import math
import random
from fractions import Fraction

import numba
import numpy as np
import pytest

import fastsupply as fs
from fastsupply.engine.solving.movement import Movement
from tests.custom import worlds
from tests.engine.changing import Now
from tests.geometry import neighbour_table

TABLE = {
    "default": 1,
    "enter": {"woods": 2, "hill": "5/2", "mined": "barred"},
    "cross": {"river": 1, "blown": 3, "cliff": "barred"},
    "along": {"road": "1/3"},
}


def price(world, now, step):
    if step in world["routes"]["road"]:
        return Fraction(1, 3)
    if step[1] in now.markers["mined"] or step in world["hexsides"]["cliff"]:
        return math.inf
    terrain = (
        Fraction(5, 2) if step[1] in world["terrain"]["hill"] else 2 if step[1] in world["terrain"]["woods"] else 1
    )
    return terrain + (step in world["hexsides"]["river"]) + 3 * (step in now.hexside_markers["blown"])


def slowly(world, now, unit, points, stop):
    around, side, start = neighbour_table(world["grid"]), world["units"][unit]["side"], now.position[unit]
    if start < 0 or start in world["missing"]:
        return []
    placed = [(each, hex) for each, hex in zip(world["units"], now.position, strict=True) if hex >= 0]
    enemies = [(each, hex) for each, hex in placed if each["side"] != side and hex not in world["missing"]]
    zone = {near for each, hex in enemies if each["combat"] and each["zoc"] for near in around[hex]}
    zone -= {hex for each, hex in placed if each["side"] == side and each["combat"]}
    closed, costs, waiting = {None, *world["missing"], *(hex for _, hex in enemies)}, {start: 0}, [start]
    for hex in waiting:
        for other in set(around[hex]) - closed if hex == start or not (stop and hex in zone) else ():
            if (cost := costs[hex] + price(world, now, (hex, other))) <= points and cost < costs.get(other, math.inf):
                costs[other] = cost
                waiting.append(other)
    return sorted(costs)


@numba.njit
def compiled(search, unit, points, costs, stop):
    return search.reachable(unit, points, costs, stop_in_zones=stop)


@pytest.mark.parametrize("seed", range(12))
def test_against_a_plain_search(seed):
    world, rng = worlds.random_world(seed), random.Random(seed)
    world["supply"] = {"legs": [{"name": "line"}], "grades": [], "costs": {"foot": TABLE}}
    scenario = worlds.scenario_of(world)
    search, now = scenario.solver("blue").search(), Now.of(scenario)
    for _ in range(30):
        unit, points, stop = rng.randrange(len(now.position)), Fraction(rng.randrange(18), 3), rng.random() < 0.5
        expected = slowly(world, now, unit, points, stop)
        assert (
            search.reachable(
                unit, points, rng.choice(["foot", scenario.rules.costs["foot"]]), stop_in_zones=stop
            ).tolist()
            == expected
        )
        assert search.reachable(unit, float(points), "foot", stop).tolist() == expected
        assert compiled(search, unit, float(points), search.costs_number("foot"), stop).tolist() == expected
        if rng.random() < 0.3 and world["grid"].size > 1:
            search.push_marker(*(mark := now.random_mark(rng)))
            now = now.marked(*mark)
        else:
            search.push(unit, rng.randrange(-1, world["grid"].size))
            now = now._replace(position=tuple(search.position.tolist()))
    for bad in ((0, -1.0, 0), (0, np.nan, 0), (0, 1.0, 7), (999, 1.0, 0)):
        with pytest.raises(fs.ScenarioError):
            compiled(search, *bad, False)


def test_east_front():
    grid = fs.Grid(1, 8, "odd-r", first="0101")
    features = {"routes": {"main_road": ["0101 0201 0301"]}, "hexsides": {"major_river": "0201/0301"}}
    units = fs.Units(["axis", "soviet"], [0, 6])
    search = fs.eastfront.Scenario(fs.Map.from_features(grid, **features), units).solver("axis").search()
    table = {"enter": {"swamp": 3}, "cross": {"major_river": "barred"}, "along": {"main_road": 0}}
    assert search.reachable(0, 2).tolist() == [0, 1, 2]
    assert search.reachable(0, 2, table).tolist() == [0, 1, 2, 3, 4]
    assert search.reachable(0, 0, table).tolist() == [0, 1, 2]
    search.push_marker("blown_bridges", (1, 2))
    assert search.reachable(0, 2, table).tolist() == [0, 1]
    assert search.reachable(1, 9, stop_in_zones=True).tolist() == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(("example", "costs"), [("civil-war", "infantry"), ("colonial", "cavalry")])
def test_a_games_own_table(example, costs):
    scenario = fs.example(example)
    unit = int(np.argmax(scenario.units.hex >= 0))
    supply, start = scenario.solve(str(scenario.units.side[unit])), np.zeros(scenario.map.grid.shape, bool)
    start.flat[scenario.units.hex[unit]] = True
    way = supply.program.overland if example == "civil-war" else supply.program.march(costs)
    expected = np.flatnonzero(supply.trace(way, start, 4).within())
    assert len(expected) > 3
    assert scenario.search().reachable(unit, 4, costs).tolist() == expected.tolist()


def test_only_troops_stop_a_civil_war_march():
    theatre = fs.example("civil-war")
    theatre = theatre.moved(dict.fromkeys(set(theatre.units.id) - {"River Fleet", "Hardee"}) | {"Hardee": "0805"})
    search = theatre.search()
    assert search.reachable("Hardee", 3, stop_in_zones=True).tolist() == search.reachable("Hardee", 3).tolist()


def test_a_further_cost_table_builds_only_its_own_movers(monkeypatch):
    scenario, built, new_marcher = fs.example("relays"), [], Movement.new_marcher
    monkeypatch.setattr(Movement, "new_marcher", lambda *arguments: built.append(1) or new_marcher(*arguments))
    search, fresh = scenario.search(), scenario.search()
    for cost in range(1, 9):
        search.reachable(0, 8, {"default": cost})
        search.push(cost, -1)
    assert len(built) == 8 * len(scenario.sides)
    fresh.push_position(search.position)
    for cost in range(1, 9):
        assert search.reachable(0, 8, {"default": cost}).tolist() == fresh.reachable(0, 8, {"default": cost}).tolist()
