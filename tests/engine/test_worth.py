"""What a search says its position is worth, as units move and change, against fresh solves of `search.scenario()`."""

import pickle
import random
from math import inf, nan

import numba
import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom
from fastsupply.engine.search import states as search_state
from fastsupply.engine.solving import models
from tests.engine.changing import Now, scenario_for
from tests.engine.test_whole_game import push_something
from tests.geometry import neighbour_table

same = np.testing.assert_array_equal
CASES = [
    *(("east-front", seed) for seed in range(3)),
    *(("civil-war", seed) for seed in range(4)),
    *(("generated", seed) for seed in range(20, 32)),
    *((example, 1) for example in ("colonial", "relays", "sea-lanes", "nationalities")),
    *(("additions", seed) for seed in range(20, 28)),
]
NEW_VALUES = {"range": [2, 5.5], "stages": [1, 3], "points": [None, 1], "carried": [None, 9], "allowance": [1, 7]}


def some_changes(units, rng):
    choices = {"combat": [True, False], "zoc": [True, False]}
    for name, cells in units.properties.items():
        choices[name] = [*rng.choices(cells, k=3), *NEW_VALUES.get(name, ())]
    return {name: rng.choice(choices[name]) for name in rng.sample(sorted(choices), rng.choice([1, 1, 2]))}


def with_changes(units, unit, changes):
    columns = {name: list(getattr(units, name) if name in ("combat", "zoc") else units.get(name)) for name in changes}
    return units.replace(
        **{name: [*cells[:unit], changes[name], *cells[unit + 1 :]] for name, cells in columns.items()}
    )


def push_a_change(search, now, rng):
    """The scenario has no unit on the map, so that it refuses only what the change itself makes wrong."""
    unit, key = rng.randrange(len(now.position)), search.key
    changes = some_changes(now.scenario.units, rng)
    try:
        changed = now.scenario.replace(units=with_changes(now.scenario.units, unit, changes))
        search.push_unit(unit, **changes)
    except fs.ScenarioError:
        assert search.key == key
        return push_something(search, now, rng)
    return now._replace(scenario=changed)


def check_worth(search, now, weights, rng):
    fresh = now.replaced()
    for side in search.sides:
        supply = fresh.solver(side).solve(now.position)
        own = np.flatnonzero(fresh.units.side == side).tolist()
        grades = getattr(supply, "grade", [None] * len(weights))
        assert [search.grade_of(unit) for unit in own] == [grades[unit] for unit in own]
        same([search.slack_of(unit) for unit in own], supply.slack[own])
        same([search.shortfall_of(unit) for unit in own], supply.shortfall[own])
        same([search.is_supplied(unit) for unit in own], supply.supplied[own])
        assert search.count_of(side) == weights @ supply.supplied
        for grade in supply.program.grades():
            assert search.count_in(grade, side) == weights @ [each == grade for each in grades]
        assert [search.layer_size(name, side) for name in supply.layer_names] == supply.layers.sum(axis=(1, 2)).tolist()
        layer, hex = rng.choice(supply.layer_names), rng.randrange(fresh.map.grid.size)
        assert (search.cost_at(layer, hex, side) < inf) == supply.layer(layer).item(hex)
        if fresh.rules_key == "custom":
            assert search.cost_at(layer, hex, side) == supply.cost(layer).item(hex)
    mine = search.supply(side)
    same([mine.supplied, mine.slack, mine.shortfall], [supply.supplied, supply.slack, supply.shortfall])
    same(mine.layers, supply.layers)
    hex = max(rng.choice(now.position), 0)
    if not fresh.map.missing.item(hex):
        same(search.units_in(hex), np.flatnonzero(supply.stations == hex))
    return supply


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_any_line_of_play_is_worth_what_a_fresh_solve_says(game, seed, monkeypatch):
    monkeypatch.setattr(search_state, "SPARE_LOG", 50 if seed % 3 else 10_000)
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    weights = np.arange(len(scenario.units)) % 3 + 1
    search = (
        scenario.search(weights=weights) if seed % 2 else scenario.solver(scenario.sides[0]).search(weights=weights)
    )
    empty = scenario.with_units(scenario.units.replace(hex=np.full(len(weights), -1)))
    line, keys = [Now.of(scenario)._replace(scenario=empty)], [search.key]
    for step in range(30):
        if len(line) > 1 and rng.random() < 0.3:
            search.pop()
            line.pop(), keys.pop()
            assert search.key == keys[-1]
        else:
            line.append((push_a_change if rng.random() < 0.45 else push_something)(search, line[-1], rng))
            keys.append(search.key)
            assert keys[-1] != keys[-2] or line[-1] == line[-2]
        if rng.random() < 0.1:
            search = search.copy() if rng.random() < 0.7 else pickle.loads(pickle.dumps(search))
        if step % 3 == 2:
            supply = check_worth(search, line[-1], weights, rng)
    now = line[-1]
    try:
        scenario = search.scenario()
    except fs.ScenarioError as error:
        assert "off navigable water" in str(error)  # a search does not check moves, but a scenario does
    else:
        same(scenario.solve(search.sides[-1]).supplied, supply.supplied)
        assert scenario.units.properties.keys() - {"hexside"} == now.scenario.units.properties.keys() - {"hexside"}
    if len(search.sides) == 1:
        same(search.threats(), supply.solver.search(hexes=now.position, weights=weights).threats())
    unit = rng.randrange(len(weights))
    same(
        search.reachable(unit, 3, None, True), now.replaced().search(hexes=now.position).reachable(unit, 3, None, True)
    )
    if worths := {grade: rng.randrange(-3, 9) for grade in supply.program.grades()}:
        units, hexes = np.array([rng.choices(range(most), k=12) for most in (len(weights), scenario.map.grid.size)])
        for shape in ((12,), (4, 3)):
            scores = search.evaluate(units.reshape(shape), hexes.reshape(shape), grades=worths).reshape(shape[0], -1)
            for score, moved, targets in zip(
                scores, units.reshape(shape[0], -1), hexes.reshape(shape[0], -1), strict=True
            ):
                position = np.array(now.position)
                position[moved] = targets
                assert score[-1] == weights @ [worths.get(each, 0) for each in supply.with_position(position).grade]


@pytest.mark.parametrize(("game", "seed"), CASES[::2])
def test_each_world_has_its_own_units(game, seed):
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    solver, search = scenario.solver(scenario.sides[0], threads=2), scenario.search()
    empty = scenario.with_units(scenario.units.replace(hex=np.full(len(scenario.units), -1)))
    worlds = [Now.of(scenario)._replace(scenario=empty)]
    for _ in range(7):
        worlds.append(push_something(search, push_a_change(search, worlds[-1], rng), rng))
    fresh, positions = [now.solve(solver.side) for now in worlds], [now.position for now in worlds]
    names = {"combat", "zoc"}.union(*(now.scenario.units.properties for now in worlds)) - {"hexside"}
    rows = {
        name: [[now.scenario.units.cell(unit, name) for unit in range(len(now.position))] for now in worlds]
        for name in names
    }
    varied = {
        "properties": rows | {"zoc": np.array(rows["zoc"])},
        "markers": {
            name: np.array([now.mask(name) for now in worlds])
            for name in (*worlds[0].markers, *worlds[0].hexside_markers)
        },
        "weather": [now.weather for now in worlds],
    }
    supplied = np.ones(np.shape(positions), bool)
    same(solver.solve_many(positions, **varied), [supply.supplied for supply in fresh])
    same(solver.layers_many(positions, supplied=supplied, **varied), [supply.layers for supply in fresh])
    same(supplied, [supply.supplied for supply in fresh])

    layer, marker, side = fresh[0].layer_names[-1], next(iter(worlds[0].markers), "reach"), scenario.sides[-1]
    planes = solver.layers_many(positions, planes=[layer, f"cost({layer})", marker, side], **varied)
    units = [rng.randrange(len(scenario.units)) for _ in worlds]
    moves = solver.reachable_many(positions, units, [2, 3.5] * 4, None, True, **varied)
    for at, (now, supply) in enumerate(zip(worlds, fresh, strict=True)):
        alone = now.replaced().search(hexes=now.position)
        costs = [alone.cost_at(layer, hex, solver.side) for hex in range(scenario.map.grid.size)]
        same(planes[at, 0], supply.layer(layer))
        same(planes[at, 1].ravel(), np.array(costs, np.float32))
        same(planes[at, 2], supply.reach if marker == "reach" else now.mask(marker) & ~scenario.map.missing)
        same(np.flatnonzero(planes[at, 3]), sorted({*supply.stations[scenario.units.side == side].tolist()} - {-1}))
        same(np.flatnonzero(moves[at]), alone.reachable(units[at], [2, 3.5][at % 2], None, True))


def wide_country(layout, shape, seed):
    """Larger than the window of a search from one hex, with roads that carry supply far across it."""
    rng, grid = np.random.default_rng(seed), fs.Grid(*shape, layout)
    terrain = {name: rng.random(grid.shape) < share for name, share in (("woods", 0.3), ("open", 0.55), ("bog", 0.08))}
    legs = [
        custom.Leg(
            "draw", costs="truck", limit=rng.choice([6, 25]).item(), stops="woods and open" if seed % 2 else None
        ),
        custom.Leg("throw", relay="unit.range", costs="truck", limit="unit.range"),
    ]
    truck = {"enter": {"woods": 2, "bog": "barred"}, "along": {"into(open)": "1/2"}}
    ranges = [None, None, None, 4, 9.25, 20] * 10
    return custom.Scenario(
        fs.Map.from_features(grid, terrain=terrain),
        fs.Units(["blue"] * 48 + ["red"] * 12, rng.integers(grid.size, size=60), range=ranges),
        rules=custom.Rules(legs, supplied="draw or throw", costs={"truck": truck}),
        sides=["blue", "red"],
        sources={"blue": rng.integers(grid.size, size=4)},
    )


@pytest.mark.parametrize(("seed", "layout"), [*enumerate(["odd-q", "even-q", "odd-r", "even-r"] * 3)])
def test_searches_from_one_hex_equal_those_of_the_whole_map(seed, layout, monkeypatch):
    scenario = wide_country(layout, [(61, 150), (150, 57), (3, 400)][seed // 4], seed)
    search, supply = scenario.solver("blue").search(), scenario.solve("blue")
    slack = supply.slack
    monkeypatch.setattr("fastsupply.engine.solving.unit_slack.slack_by_unit", lambda *_: None)
    same(slack, scenario.solve("blue").slack)
    same([search.slack_of(unit) for unit in range(60)], slack)
    same([search.shortfall_of(unit) for unit in range(60)], supply.shortfall)
    hexes = range(0, scenario.map.grid.size, 37)
    for leg in supply.layer_names:
        same([search.cost_at(leg, hex) for hex in hexes], supply.cost(leg).ravel()[hexes])
    around = neighbour_table(scenario.map.grid)
    for unit, points in zip(range(60), [3, 8, 12.5, 30] * 15, strict=True):
        hexes, costs, previous = search.routes(unit, points, "truck", unit % 2 == 0)
        same(search.reachable(unit, points, "truck", unit % 2 == 0), hexes)
        cost_of = dict(zip(hexes.tolist(), costs.tolist(), strict=True))
        assert (previous == -1).tolist() == (hexes == search.hex_of(unit)).tolist()
        for hex, before in zip(hexes[previous >= 0].tolist()[::9], previous[previous >= 0].tolist()[::9], strict=True):
            price = (
                0.5 if scenario.map.hexes_named("open").item(hex) else 1 + scenario.map.hexes_named("woods").item(hex)
            )
            assert (before in around[hex], cost_of[hex]) == (True, cost_of[before] + price)


def small_game(**rules):
    """A row of hexes. The HQ in hex 2 passes supply on for 3, and there is an enemy well in hex 10."""
    legs = [custom.Leg("draw", limit=2), custom.Leg("throw", relay="unit.range", limit="unit.range")]
    grades = [custom.Grade("full", "draw"), custom.Grade("half", "throw")]
    define = {"blocked": "enemy(unit.combat)", "mire": "bog"}
    return custom.Scenario(
        fs.Map.from_features(fs.Grid(1, 14, "odd-r"), terrain={"bog": np.array([8])}),
        fs.Units(
            ["blue"] * 3 + ["red"],
            [2, 4, 7, 10],
            id=["HQ", "Near", "Far", "Well"],
            combat=[True] * 3 + [False],
            range=[3, None, None, None],
        ),
        rules=custom.Rules(legs, **{"supplied": "draw or throw", "grades": grades, "define": define} | rules),
        sides=["blue", "red"],
        sources={"blue": "0000"},
    )


@numba.njit
def worth(search, number, grade, leg):
    search.push_unit(number)
    search.push_unit(0, number)
    units = (
        search.grade_of(2),
        search.slack_of(1),
        search.shortfall_of(2),
        search.slack_of(3),
        len(search.units_in(7)),
    )
    totals = (search.count_in(grade), search.count_in(grade, 0), search.layer_size(leg), search.cost_at(leg, 5))
    search.pop()
    search.pop()
    return units, totals


@pytest.mark.parametrize("supplied", ["draw or throw", "near(draw, 0) or throw"])  # the second is answered by Python
def test_compiled_code(supplied):
    search = small_game(supplied=supplied).solver("blue").search()
    half, throw = search.grade_number("half"), search.layer_number("Throw")
    short, long = search.unit_number("HQ"), search.unit_number("HQ", range=5.5)
    np.testing.assert_equal(worth(search, short, half, throw), ((-1, 1, 2, nan, 1), (1, 1, 6, 3)))
    np.testing.assert_equal(worth(search.copy(), long, half, throw), ((half, 3.5, 0, nan, 1), (2, 2, 8, 3)))
    for arguments, words in [
        ((99, half, throw), "unit_number"),
        ((0, half, throw), "unit_number"),
        ((search.unit_number("Far", zoc=False), half, throw), "another unit's"),
        ((short, 2, throw), "unknown grade"),
        ((short, half, -1), "unknown layer"),
    ]:
        with pytest.raises(fs.ScenarioError, match=words):
            worth(search.copy(), *arguments)
    hexes, costs, previous = numba.njit(lambda search, table: search.routes(2, 2, table))(
        search, search.costs_number(stops="bog")
    )
    assert (hexes.tolist(), costs.tolist(), previous.tolist()) == ([5, 6, 7, 8], [2, 1, 0, 1], [6, 7, -1, 7])


def test_a_unit_becomes_a_relay_and_stops_being_one():
    search = small_game().solver("blue").search()
    search.push("Near", 1)
    search.push_unit("Near", Range=6)
    assert (search.changed.tolist(), search.slack_of("Far")) == ([2], 0)
    search.push_unit("Near", zoc=False)
    assert search.scenario().units.get("range") == (3, 6, None, None)
    key = search.key
    search.push_unit("Near", range=None)
    assert (search.count, search.shortfall_of("Far")) == (2, 2)
    search.push_unit("Near", range=6.0)
    assert search.key == key


def test_no_changes_change_nothing_and_numbers_mean_the_same_in_every_copy():
    search = small_game().solver("blue").search()
    copy = search.copy()
    longer, weaker = search.unit_number("HQ", range=5), copy.unit_number("Near", zoc=False)
    copy.push_unit(np.int16(longer))
    key = copy.key
    copy.push_unit("HQ")
    copy.push_unit(0)
    assert (longer != weaker, copy.count, copy.key, copy.depth) == (True, 3, key, 3)
    assert (copy.layer_size(np.int8(1)), search.count) == (8, 2)


def test_a_solver_forgets_the_kinds_of_unit_of_earlier_batches(monkeypatch):
    monkeypatch.setattr(models, "MAX_SPARES", 12)
    monkeypatch.setattr(models, "_MOST_KEPT_SPARES", 4)
    scenario = small_game()
    solver = scenario.solver("blue")
    for first in range(0, 20, 4):
        ranges = np.ma.masked_less([[first + world, -1, -1, -1] for world in range(4)], 0)
        supplied = solver.solve_many([scenario.units.hex] * 4, properties={"range": ranges})
        same(supplied[:, 2], ranges[:, 0] >= 5)


def test_the_caller_names_what_blocks_and_what_stops():
    scenario = small_game()
    search, solver = scenario.search(), scenario.solver("blue")
    assert search.reachable("Far", 4).max() == 9
    assert search.reachable("Far", 4, blocked="blocked").max() == 11
    assert search.reachable("Far", 4, blocked="blocked", stops="mire").max() == 8
    assert search.reachable("Well", 9, blocked="blue").min() == 8
    assert np.flatnonzero(solver.reachable_many([scenario.units.hex], "Far", 4, blocked="blocked")).max() == 11
    assert np.flatnonzero(solver.layers_many([scenario.units.hex], planes="mire")).tolist() == [8]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda search: search.push_unit("HQ", rang=2),
            "unit 'HQ': unknown unit property 'rang'; did you mean 'range'",
        ),
        (lambda search: search.push_unit("HQ", side="red"), "its side is not a property that can change"),
        (lambda search: search.push_unit("HQ", range=-1), "for unit 'HQ': .*a limit may not be negative"),
        (lambda search: search.push_unit("HQ", range=[1]), "range"),
        (lambda search: search.push_unit("HQ", zoc=None), "zoc must be true or false"),
        (lambda search: search.push_unit("HQ", 0, zoc=False), "not both"),
        (lambda search: search.push_unit(77), "unit_number"),
        (lambda search: search.count_in("ful"), "did you mean 'full'"),
        (lambda search: search.count_in("full", 2), "side must be from 0 to 1"),
        (lambda search: search.layer_size("draw"), "several sides"),
        (lambda search: search.supply(), "several sides"),
        (lambda search: search.cost_at("drew", 0, "blue"), "unknown layer"),
        (lambda search: search.cost_at("draw", -1, "blue"), "hex must be from 0"),
        (lambda search: search.units_in(14), "hex must be from 0"),
        (lambda search: search.evaluate([0], [1], grades={"full": 0.5}), "grades.full: it must be a whole number"),
        (lambda search: search.evaluate([0], [99], grades={"full": 1}), "outside"),
        (lambda search: search.reachable(0, 1, blocked="moor"), "blocked: unknown name 'moor'"),
        (lambda search: search.routes(0, 1, search.costs_number(), stops="mire"), "costs_number instead"),
        (lambda search: fs.example("spearhead").search().count_in("full"), "no grades"),
        (lambda search: fs.example("civil-war").search().push_unit(0, carrier="Hardee"), "carrier cannot change"),
        (
            lambda search: fs.example("colonial").search().push_unit("1st Foot", parent="1st Foot"),
            "parent cannot change",
        ),
    ],
)
def test_a_refusal_changes_nothing(call, words):
    search = small_game().search()
    search.push_unit("Near", range=1)
    before = search.key, search.depth, search.counts, search.count_in("half")
    with pytest.raises(fs.ScenarioError, match=words):
        call(search)
    assert (search.key, search.depth, search.counts, search.count_in("half")) == before
