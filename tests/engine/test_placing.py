"""The best damage, the best placement and the farthest advance, against brute force."""

import json
import random
from itertools import combinations, product

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom
from fastsupply.engine.analysis import harm
from tests.engine.changing import Now, scenario_for
from tests.geometry import neighbour_table

CASES = [
    *(("east-front", 3 * seed) for seed in range(4)),
    *(("civil-war", seed) for seed in range(4)),
    *(("generated", seed) for seed in (0, 1, 3, 4, 5, 6, 7, 8)),  # in 2, no unit is on the map
    *(("additions", seed) for seed in range(6)),
    ("colonial", 0),
    ("relays", 1),
]


def counts_after(search, push, choices):
    for choice in choices:
        for each in choice:
            push(*each)
        yield search.count
        for _ in choice:
            search.pop()


def best_side(scenario):
    return max(scenario.sides, key=lambda side: scenario.solve(side).supplied.sum())


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_damage_equals_brute_force(game, seed, monkeypatch):
    monkeypatch.setattr(harm, "MOST_TARGETS", 64 if seed % 4 else 2)
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    now, around = Now.of(scenario), neighbour_table(scenario.map.grid)
    weights = np.array(rng.choices(range(-(seed == 5), 4), k=len(scenario.units)))
    search = scenario.solver(best_side(scenario)).search(weights=weights)
    for _ in range(5):
        search.push_marker(*now.random_mark(rng))
    for marker, value in product([*now.markers, *now.hexside_markers], (True, False)):
        are_hexsides, present = marker in now.hexside_markers, np.flatnonzero(~scenario.map.missing).tolist()

        def places_in(hexes, are_hexsides=are_hexsides):
            pairs = {tuple(sorted((a, b))) for a in hexes for b in around[a] if b is not None}
            return [(marker, place, value) for place in (sorted(pairs) if are_hexsides else hexes)]  # noqa: B023

        singles = [(each,) for each in places_in(present)]
        one = search.best_damage(1, marker, value)
        assert one.loss == search.count - min(search.count, *counts_after(search, search.push_marker, singles))
        where = list({*one.places.ravel().tolist(), *rng.sample(present, min(len(present), 20))})
        k, changes = 2 if are_hexsides else 3, places_in(where)
        choices = (each for size in range(k + 1) for each in combinations(changes, size))
        damage = search.best_damage(k, marker, value, where=np.array(where), time_limit=300)
        assert (damage.loss, damage.proven) == (
            search.count - min(counts_after(search, search.push_marker, choices)),
            True,
        )
        after = search.copy()
        for place in damage.places.tolist():
            after.push_marker(marker, place, value)
        assert (search.count - after.count, len(damage.places) <= k) == (damage.loss, True)
        assert damage.victims.tolist() == np.flatnonzero(search.supplied & ~after.supplied).tolist()


def movable(scenario, side):
    kinds = scenario.units.properties.get("kind", [None] * len(scenario.units))
    is_afloat = np.array(["transport" in str(kind) for kind in kinds]) | ~scenario.standing_room(side).take(
        scenario.units.hex
    )
    return np.flatnonzero((scenario.units.side == side) & (scenario.units.hex >= 0) & ~is_afloat).tolist()


def room_of(scenario, side):
    return np.setdiff1d(
        np.flatnonzero(scenario.standing_room(side)), scenario.units.hex[scenario.units.side != side]
    ).tolist()


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_placements_equal_brute_force(game, seed):
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    side = max(scenario.sides, key=lambda side: len(movable(scenario, side)))
    solver, weights = scenario.solver(side), np.array(rng.choices(range(-(seed == 5), 4), k=len(scenario.units)))
    search, own, room = solver.search(weights=weights), movable(scenario, side), room_of(scenario, side)
    for k, points in ((1, None), (2, 2), (3, None)):
        units, where = rng.sample(own, min(3, len(own))), rng.sample(room, min(len(room), 99 if points else 12))
        options = [
            [*set(where).intersection(search.reachable(unit, points) if points else where), search.hex_of(unit)]
            for unit in units
        ]
        positions = np.tile(scenario.units.hex, (np.prod([*map(len, options)]), 1))
        positions[:, units] = [*product(*options)]
        positions = positions[(positions != scenario.units.hex).sum(axis=1) <= k]
        found = search.best_placement(units, k, where=np.array(where), points=points, time_limit=300)
        assert (found.gain, found.proven) == ((solver.solve_many(positions) @ weights).max() - search.count, True)
        position = search.position
        position[found.units] = found.hexes
        after = solver.solve(position).supplied
        assert (positions == position).all(axis=1).any() and after @ weights == search.count + found.gain
        assert found.restored.tolist() == np.flatnonzero(after > search.supplied).tolist()
        assert found.victims.tolist() == np.flatnonzero(after < search.supplied).tolist()


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_the_farthest_hex_equals_brute_force(game, seed):
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    side = max(scenario.sides, key=lambda side: len(movable(scenario, side)))
    solver, grid, room = scenario.solver(side), scenario.map.grid, room_of(scenario, side)
    search, target = solver.search(), rng.randrange(grid.size)
    for unit in movable(scenario, side)[:3]:
        hexes, costs, _ = search.routes(unit, 5)
        positions = np.tile(scenario.units.hex, (len(hexes), 1))
        positions[:, unit] = hexes
        good = solver.solve_many(positions)[:, unit] & np.isin(hexes, room)
        far, near = search.farthest(unit, 5), search.farthest(unit, 5, towards=target)
        if not good.any():
            assert (far.hex, near.hex, len(far.route)) == (-1, -1, 0)
            continue
        assert {far.hex, near.hex} <= set(hexes[good]) and far.cost == costs[good].max() == len(far.route) - 1
        assert grid.distance(near.hex, target) == grid.distance(hexes[good], target).min()
        assert (far.route[0], far.route[-1]) == (search.hex_of(unit), far.hex)


def test_a_chain_of_dumps_whose_first_links_gain_nothing():
    legs = [custom.Leg("draw", limit=6), custom.Leg("throw", from_="draw or throw", relay="unit.dump", limit=7)]
    scenario = custom.Scenario(
        fs.Map.from_features(grid := fs.Grid(60, 80, "odd-r")),
        fs.Units(["blue"] * 6, [0] * 4 + grid.index(["4030", "4031"]).tolist(), dump=[True] * 4 + [False] * 2),
        rules=custom.Rules(legs, supplied="draw or throw", needs="not unit.dump"),
        sides=["blue", "red"],
        sources={"blue": "1030"},
    )
    found = scenario.solver("blue").search().best_placement(range(4), time_limit=300)
    assert (found.gain, found.proven, len(found.units)) == (2, True, 4)


def test_bridges_alone_may_be_tried():
    scenario = fs.example("spearhead")
    search, bridges = scenario.solver("axis").search(), scenario.bridges()
    damage = search.best_damage(2, "blown_bridges", where=bridges, time_limit=300)
    pairs = combinations([("blown_bridges", pair, True) for pair in bridges], 2)
    assert damage.loss == search.count - min(counts_after(search, search.push_marker, pairs)) > 0
    assert {frozenset(each) for each in damage.places.tolist()} <= {frozenset(each) for each in bridges.tolist()}


def test_an_interrupt_gives_the_best_so_far():
    def stop(*_):
        if not calls.pop():
            raise KeyboardInterrupt

    search = fs.example("spearhead").solver("axis").search()
    key, calls = search.key, [0] + [1] * 20
    assert (damage := search.best_damage(3, "rail_cuts", progress=stop)).stopped == "interrupt" and damage.loss >= 6
    calls = [0] + [1] * 20
    assert search.key == key
    search.push_weather("mud")
    assert (
        found := search.best_placement(["3 Pz", "4 Pz", "17 Pz"], progress=stop)
    ).stopped == "interrupt" and found.gain


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda search: search.best_damage(0, "rail_cuts"), "k must be from 1 to 32"),
        (lambda search: search.best_damage(1, "blown_bridge"), "did you mean 'blown_bridges'"),
        (lambda search: search.best_damage(1, "rail_cuts", where="1711/1812"), "this is a marker of hexes"),
        (lambda search: search.best_placement([]), "units: name at least one"),
        (lambda search: search.best_placement("21 Tank"), "'21 Tank' is not a friendly unit"),
        (lambda search: search.best_placement("3 Pz", costs={}), "need points"),
        (lambda search: search.best_placement("3 Pz", points="far"), "points must be a number"),
        (lambda search: search.farthest("3 Pz", towards="9999"), "towards: .*off the map"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(fs.ScenarioError, match=words):
        call(fs.example("spearhead").solver("axis").search())


@pytest.mark.parametrize(
    ("command", "words", "legend"),
    [
        (
            ["damage", "--side", "blue", "--marker", "wrecked"],
            "Setting wrecked in 0206 cuts off 5 units.",
            "set wrecked",
        ),
        (["place", "II Corps", "--side", "blue", "--within", 4], "restores 1 unit.", "move II Corps here"),
        (
            ["farthest", "1st Division", "--towards", "Aldport"],
            "can go to 0106 (Aldport) for 13 points",
            "the route of 1st",
        ),
    ],
)
def test_commands(command, words, legend, cli, tmp_path):
    arguments = (command[0], "example:chain-of-command", *command[1:])
    assert words in cli(*arguments, "--draw", tmp_path / "map.svg").out
    assert legend in (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert (
        set(cli(*arguments, "--format", "csv").out.split("\n")[0].split(","))
        <= json.loads(cli(*arguments, "--format", "json").out).keys()
    )


def test_answers_say_what_was_asked():
    scenario = fs.example("spearhead")
    search = scenario.solver("axis").search(weights=np.full(len(scenario.units), 10))
    assert "restores 1 unit (by weight, 10)." in str(search.best_placement("3 Pz", points=3))
    assert "by clearing rail_cuts in one place" in str(search.best_damage(1, "rail_cuts", False))
    assert "than to stay" in str(search.farthest("4 Pz", 0))


def test_an_answer_is_drawn_only_on_its_own_scenario(tmp_path):
    answer = fs.example("relays").solver("north").search().farthest("I Corps", 3)
    with pytest.raises(fs.ScenarioError, match="another map"):
        fs.draw(fs.example("spearhead").solve("axis"), tmp_path / "map.svg", answer=answer)
    with pytest.raises(fs.ScenarioError, match="as `answer`"):
        fs.draw(fs.example("relays").solve("north"), tmp_path / "map.svg", values=answer)
