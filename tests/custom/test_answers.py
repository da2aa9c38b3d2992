"""Answers, held against worked cases, the East Front game and a slow reference."""

import json
import math
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import fastsupply as fs
from fastsupply import custom, eastfront
from fastsupply.board.map import HEXSIDE_KEYS, ROUTE_KEYS, TERRAIN_KEYS
from tests.custom.reference import Reference
from tests.custom.worlds import random_world, scenario_of
from tests.eastfront.strategies import scenarios, sides

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text())
same = np.testing.assert_array_equal


@pytest.mark.parametrize("name", EXPECTED)
def test_worked_cases(name, cli):
    scenario, expected = fs.load(CASES / f"{name}.toml"), EXPECTED[name]
    for side, legs in expected["legs"].items():
        supply = scenario.solve(side)
        assert supply.layer_names == tuple(legs)
        for leg, labels in legs.items():
            assert sorted(map(scenario.map.grid.label, np.flatnonzero(supply.layer(leg)))) == labels.split()
    rows = json.loads(cli("solve", CASES / f"{name}.toml", "--format", "json").out)["units"]
    needs = ["needs"] * (name == "needs-none") + ["place"] * bool(scenario.map.grid.places)
    assert all(list(row) == ["id", "side", "hex", "supplied", "via", "grade", "slack", *needs] for row in rows)
    assert {row["id"]: {"supplied": row["supplied"], "grade": row["grade"]} for row in rows} == expected["units"]
    assert all((row["via"] is not None) == row["supplied"] for row in rows) or name == "on-a-route"


def as_custom(game):
    rules = tomllib.loads((CASES / "east-front-rules.toml").read_text())
    rules["define"]["frozen"] = game.frozen
    rules["legs"] = [custom.Leg(**{"from_": leg.pop("from", None)}, **leg) for leg in rules["legs"]]
    hexmap = fs.Map.from_features(
        game.map.grid,
        terrain={name: game.map.hexes_with(kind) for name, kind in TERRAIN_KEYS.items()},
        routes={name: game.map.hexsides & kind.value != 0 for name, kind in ROUTE_KEYS.items()},
        hexsides={name: game.map.hexsides & kind.value != 0 for name, kind in HEXSIDE_KEYS.items()},
    )
    markers = {name: getattr(game, name) for name in ("converted", "rail_cuts", "captured")}
    return custom.Scenario(
        hexmap,
        game.units,
        rules=custom.Rules(**rules),
        sides=game.sides,
        sources=game.sources,
        markers=markers | {f"{side}_strongpoints": hexes for side, hexes in game.strongpoints.items()},
        hexside_markers={"breaches": game.breaches, "blown_bridges": game.blown_bridges},
        weather=game.weather,
    )


@settings(max_examples=60)
@given(scenarios(), sides)
def test_east_front_as_data_equals_the_game(game, side):
    game = game.replace(rules=eastfront.Rules())
    expected, found = game.solve(side), as_custom(game).solve(side)
    same(found.reach, expected.reach)
    same(found.supplied, expected.supplied)


def check_solves(seed, new_world=random_world):
    world = new_world(seed)
    scenario, size = scenario_of(world), world["grid"].size
    for side in ("blue", "red"):
        supply, expected = scenario.solve(side), Reference(world, side, scenario.units.hex.tolist())
        for leg, costs in expected.costs.items():
            assert set(np.flatnonzero(supply.layer(leg))) == set(costs), leg
            assert supply.cost(leg).ravel().tolist() == [float(costs.get(hex, math.inf)) for hex in range(size)], leg
        assert supply.supplied.tolist() == expected.supplied
        assert list(supply.grade) == expected.grade
        test = world["supply"].get("supplied", supply.layer_names[-1])
        named = expected.names_in(test) & expected.legs.keys()
        assert all(
            via is None or (supplied and via in named)
            for via, supplied in zip(supply.via, expected.supplied, strict=True)
        )
        if "unit." not in without_counters(test) and not any("serves" in expected.legs[leg] for leg in named):
            reach = {hex for hex in expected.hexes if expected.ask(test, hex)}
        else:
            reach = set().union(*(expected.costs[leg] for leg in named))
        assert set(np.flatnonzero(supply.reach)) == reach
        for number, unit in enumerate(expected.units):
            own = {hex for hex in expected.hexes if expected.passes(test, unit | {"hex": hex})}
            assert set(np.flatnonzero(supply.reach_of(number))) == own


def without_counters(test):
    """The test with each `friend(...)` and `enemy(...)` cut out, which leaves what it asks of the unit itself."""
    for call in ("friend(", "enemy("):
        while call in test:
            start = test.index(call)
            end = next(
                n
                for n in range(start + len(call), len(test) + 1)
                if test.count("(", start, n) == test.count(")", start, n)
            )
            test = test[:start] + test[end:]
    return test


def check_batches_and_searches(seed, new_world=random_world):
    world, rng = new_world(seed), np.random.default_rng(seed)
    scenario, size = scenario_of(world), world["grid"].size
    solver, position = scenario.solver("blue"), scenario.units.hex.tolist()
    search, positions, answers = solver.search(), [], []
    for _ in range(4):
        unit, hex = int(rng.integers(len(position))), int(rng.integers(-1, size))
        position[unit] = hex
        positions.append(list(position))
        answers.append(Reference(world, "blue", position).supplied)
        search.push(unit, hex)
        assert (search.supplied.tolist(), search.count) == (answers[-1], sum(answers[-1]))
    assert solver.solve_many(positions * 17).tolist() == answers * 17
    threats, reliefs = search.threats().ravel(), search.reliefs().ravel()
    present = [unit for unit, hex in zip(world["units"], position, strict=True) if hex >= 0]
    for hex in set(rng.integers(size, size=1).tolist()) - set(position) - world["missing"]:
        changes = {True: [], False: []}
        for unit in [{"side": "red"}, {"side": "blue"}, *present]:
            more = Reference(world | {"units": [*world["units"], unit]}, "blue", [*position, hex])
            changes[unit["side"] == "blue"].append(sum(more.supplied[:-1]) - sum(answers[-1]))
        assert (-threats[hex], reliefs[hex]) == (min(changes[False]), max(changes[True]))
    for answer in reversed(answers[:-1]):
        search.pop()
        assert search.supplied.tolist() == answer


def check_markers_that_may_change(seed, new_world=random_world):
    world = new_world(seed)
    scenario = scenario_of(world)
    empty = scenario.replace(markers={"mined": ""}, hexside_markers={"blown": ""})
    free = empty.solver("blue").solve(scenario.units.hex, markers=scenario.marker_masks())
    same(free.slack, scenario.solve("blue").slack)
    fixed = scenario.solve("blue")
    same(free.layers, fixed.layers)
    assert (free.supplied.tolist(), free.grade, free.via) == (fixed.supplied.tolist(), fixed.grade, fixed.via)


@pytest.mark.parametrize("check", [check_solves, check_batches_and_searches, check_markers_that_may_change])
@pytest.mark.parametrize("tens", range(3))
def test_random_rules_equal_the_reference(check, tens):
    for seed in range(10 * tens, 10 * tens + 10):
        check(seed)
