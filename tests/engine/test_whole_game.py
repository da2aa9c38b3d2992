"""Searches and batches in which markers and the weather change, against scenarios that are built afresh."""

import pickle
import random

import numba
import numpy as np
import pytest

import fastsupply as fs
from fastsupply.engine.search import line_of_play
from fastsupply.engine.search import states as search_state
from tests.engine.changing import Now, scenario_for
from tests.geometry import neighbour_table

CASES = [
    *(("east-front", seed) for seed in range(6)),
    *(("civil-war", seed) for seed in range(6)),
    *(("generated", seed) for seed in range(12)),
    *((example, 0) for example in ("spearhead", "colonial", "relays", "sea-lanes")),
    *(("additions", seed) for seed in range(14)),
    *((example, 0) for example in ("chain-of-command", "round-world")),
]
same = np.testing.assert_array_equal


def somewhere(now, unit, rng):
    around = neighbour_table(now.scenario.map.grid)
    return rng.choice([*(hex for hex in around[now.position[unit]] if hex is not None), rng.randrange(len(around)), -1])


def moved(now, rng, count):
    position = list(now.position)
    for unit in rng.choices(range(len(position)), k=count):
        position[unit] = somewhere(now, unit, rng)
    return now._replace(position=tuple(position))


def push_something(search, now, rng):
    kind = rng.choice(["move", "move", "marker", "marker", "marker", "position", "weather"])
    if kind == "marker" and now.markers:
        search.push_marker(*(mark := now.random_mark(rng)))
        return now.marked(*mark)
    if kind == "weather" and now.weather:
        search.push_weather(weather := rng.choice(now.scenario.weathers))
        return now._replace(weather=weather)
    if kind == "position":
        search.push_position((now := moved(now, rng, rng.choice([0, 3, 100]))).position)
        return now
    unit = rng.randrange(len(now.position))
    search.push(unit, hex := somewhere(now, unit, rng))
    return now._replace(position=(*now.position[:unit], hex, *now.position[unit + 1 :]))


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_any_line_of_play_equals_fresh_solves(game, seed, monkeypatch):
    monkeypatch.setattr(search_state, "SPARE_LOG", 50 if seed % 2 else 10_000)
    monkeypatch.setattr(search_state, "FEWEST_REPAIRS", 16 if seed % 3 else 1)
    monkeypatch.setattr(line_of_play, "INITIAL_DEPTH", 1)
    monkeypatch.setattr("fastsupply.board.masks.FEWEST_INTERNED_BYTES", 0 if seed % 4 < 2 else 10**9)
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    weights = np.arange(len(scenario.units)) % 3
    one_side = scenario.solver(scenario.sides[0])
    search = scenario.search(weights=weights) if seed % 2 == 0 else one_side.search(weights=weights)

    def solved(now):
        fresh = now.replaced()
        return now, [fresh.solver(side).solve(now.position).supplied for side in search.sides]

    line, keys = [solved(Now.of(scenario))], {}
    for _ in range(40):
        if len(line) > 1 and rng.random() < 0.35:
            search.pop()
            line.pop()
        else:
            line.append(solved(push_something(search, line[-1][0], rng)))
        if rng.random() < 0.08:
            search = search.copy() if rng.random() < 0.7 else pickle.loads(pickle.dumps(search))
        (now, by_side), before = line[-1], np.any(line[-2:][0][1], axis=0)
        if rng.random() < 0.3:
            same(search.changed, np.flatnonzero(before != np.any(by_side, axis=0)))
        same(search.supplied, np.any(by_side, axis=0))
        assert search.counts == {side: each @ weights for side, each in zip(search.sides, by_side, strict=True)}
        assert (search.count, search.depth) == (sum(search.counts.values()), len(line) - 1)
        assert (tuple(search.position), search.weather) == (now.position, now.weather)
        state = (now.position, *now.markers.values(), *now.hexside_markers.values(), now.weather)
        assert keys.setdefault(state, search.key) == search.key
    assert len(set(keys.values())) == len(keys)
    for name in (*now.markers, *now.hexside_markers):
        same(search.markers[name], now.mask(name))

    assert search.key == now.replaced().search(hexes=now.position).key
    solvers = [now.replaced().solver(side) for side in search.sides]
    units = np.array([rng.choices(range(len(weights)), k=5) for _ in range(4)])
    hexes = np.array([[somewhere(now, unit, rng) for unit in row] for row in units])
    for length in (1, 5):
        positions = np.tile(now.position, (len(units), 1))
        for move in range(length):
            positions[np.arange(len(units)), units[:, move]] = hexes[:, move]
        expected = np.transpose([solver.solve_many(positions) @ weights for solver in solvers]).squeeze()
        same(search.evaluate(units[:, :length], hexes[:, :length]).squeeze(), expected)
        same(search.evaluate(units[:, 0], hexes[:, 0]).squeeze(), expected) if length == 1 else None
    if seed % 2:
        same(search.threats(), solvers[0].search(hexes=now.position, weights=weights).threats())
    while search.depth:
        search.pop()
    same(search.supplied, np.any(line[0][1], axis=0))


@pytest.mark.parametrize(("game", "seed"), CASES[::2])
def test_each_world_has_its_own_markers_and_weather(game, seed):
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    side, worlds = scenario.sides[0], [Now.of(scenario)]
    for _ in range(5):
        now = moved(worlds[-1], rng, 2)._replace(weather=rng.choice(scenario.weathers[:3] or [None]))
        for _ in range(6):
            now = now.marked(*now.random_mark(rng))
        worlds.append(now)
    solver, fresh = scenario.solver(side, threads=2), [now.solve(side) for now in worlds]
    positions, names = [now.position for now in worlds], [*now.markers, *now.hexside_markers]
    varied = {"markers": {name: np.array([now.mask(name) for now in worlds]) for name in names}}
    varied["weather"] = [now.weather for now in worlds] if scenario.weathers else None
    same(solver.solve_many(positions, **varied), [supply.supplied for supply in fresh])
    same(solver.layers_many(positions, **varied), [supply.layers for supply in fresh])
    expected = np.array([[supply.reach, supply.layers[0]] for supply in fresh])
    out = np.full_like(np.packbits(expected, axis=-1), 255)
    planes = ["reach", fresh[0].layer_names[0]]
    assert solver.layers_many(positions, planes=planes, packed=True, out=out, **varied) is out
    same(out, np.packbits(expected, axis=-1))

    supply = solver.solve(now.position, markers={name: now.mask(name) for name in names}, weather=now.weather)
    same(supply.supplied, fresh[-1].supplied)
    same([*map(supply.layer, supply.layer_names), supply.reach], [*fresh[-1].layers, fresh[-1].reach])
    assert (supply.via, str(supply.explain(0))) == (fresh[-1].via, str(fresh[-1].explain(0)))
    if scenario.weathers:
        unmarked = [worlds[0]._replace(position=now.position, weather=now.weather).solve(side) for now in worlds]
        same(solver.solve_many(positions, weather=varied["weather"]), [supply.supplied for supply in unmarked])
        same(solver.solve(now.position, weather=now.weather).layers, unmarked[-1].layers)


def test_closed_hexes_and_zones():
    grid = fs.Grid(1, 6, "odd-r")
    hexmap, units = fs.Map.from_features(grid), fs.Units(["axis", "soviet"], [2, 3])
    built_in = fs.eastfront.Scenario(hexmap, units, sources={"axis": np.array([0])})
    own = fs.custom.Scenario(hexmap, units, rules=fs.custom.Rules([fs.custom.Leg("line")]), sides=built_in.sides)
    for scenario, zone in ((built_in, [2, 4]), (own, [3, 4])):
        closed, zones = scenario.solver("axis").layers_many([units.hex], planes=["closed", "zoc"])[0]
        assert (np.flatnonzero(closed).tolist(), np.flatnonzero(zones).tolist()) == ([3, 4], zone)


@pytest.fixture(scope="module")
def spearhead():
    return fs.example("spearhead")


def test_ids_labels_and_one_unit_with_many_destinations(spearhead):
    search, grid = spearhead.solver("axis").search(), spearhead.map.grid
    unit, hexes = spearhead.units.index("21 Tank"), np.arange(0, grid.size, 7)
    same(search.evaluate("21 Tank", hexes), search.evaluate(np.full(len(hexes), unit), hexes))
    same(
        search.evaluate([unit, 0], np.stack([hexes, hexes], 1)),
        search.evaluate([[unit, 0]] * len(hexes), np.stack([hexes, hexes], 1)),
    )
    search.push("21 tank", "3412")
    search.push_marker("Blown Bridges", "0101/0102")
    assert search.hex_of("21 Tank") == grid.index("3412")
    assert search.has_marker("blown_bridges", ("0102", "0101"))
    assert not search.has_marker("breaches", ("0102", "0101"))


def test_threads_share_plans_in_the_present_markers_and_weather(spearhead, monkeypatch):
    monkeypatch.setattr("fastsupply.engine.analysis.scoring.MOVES_A_TURN", 6)
    search, rng = spearhead.search(), np.random.default_rng(0)
    plans = rng.integers(len(spearhead.units), size=(60, 3)), rng.integers(spearhead.map.grid.size, size=(60, 3))
    search.marker_number("converted"), search.weather_number("mud")
    before = search.evaluate(*plans, threads=3)
    search.push_weather("mud")
    search.push_marker("converted", int(np.flatnonzero(spearhead.converted)[5]), False)
    same(after := search.evaluate(*plans, threads=3), search.evaluate(*plans))
    assert (before != after).any()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda search: search.push_marker("rail_cut", 0, True), "did you mean 'rail_cuts'"),
        (lambda search: search.push_marker("rail_cuts", -1, True), "rail_cuts: a hex must be from 0"),
        (lambda search: search.push_marker("rail_cuts", (0, 1), True), "whole number"),
        (lambda search: search.push_marker("rail_cuts", 0, 2), "true or false"),
        (lambda search: search.push_marker("breaches", 0, True), "not a hexside"),
        (lambda search: search.push_marker("breaches", (0, 5), True), "not neighbours"),
        (lambda search: search.push_weather("fog"), "unknown weather"),
        (lambda search: search.push_position([0]), "shape"),
        (lambda search: search.push_position(search.position + 10**6), "outside"),
        (lambda search: search.evaluate([[0, 1]], [[0, 1, 2]]), "shape"),
        (lambda search: search.evaluate([[0, 999]], [[0, 1]]), r"units\[0, 1\] is 999"),
        (lambda search: search.threats(), "one side"),
        (lambda search: search.reachable(0, -1), "points"),
        (lambda search: search.reachable(0, 3, "truck"), "no cost table"),
        (lambda search: search.reachable(0, 3, {"enter": {"wods": 2}}), "costs: enter: unknown name 'wods'"),
    ],
)
def test_a_refused_push_changes_nothing(spearhead, call, words):
    search = spearhead.search()
    search.push_marker("rail_cuts", 3)
    before = (search.key, search.depth, search.counts)
    with pytest.raises(fs.ScenarioError, match=words):
        call(search)
    assert (search.key, search.depth, search.counts) == before


def test_a_refused_batch(spearhead):
    solver, shape = spearhead.solver("axis"), spearhead.map.grid.shape
    positions, one_way = [spearhead.units.hex] * 2, np.zeros((2, *shape, 6), bool)
    one_way[1, 3, 3, 0] = True
    for words, arguments in {
        "unknown marker": {"markers": {"mines": ""}},
        r"must be bool \[2, ": {"markers": {"rail_cuts": np.zeros((3, *shape), bool)}},
        "not int64": {"markers": {"rail_cuts": np.zeros((2, *shape), int)}},
        "one side only": {"markers": {"breaches": one_way}},
        "1 names for 2 worlds": {"weather": ["mud"]},
        "unknown weather None": {"weather": ["mud", None]},
        "order matters": {"weather": {"mud", "dry"}},
        "or one for each world": {"markers": {"rail_cuts": ["0111", ""]}},
        "unknown plane": {"planes": ["rails"]},
        "cannot be packed": {"planes": ["cost(loc)"], "packed": True},
        "supplied must be": {"supplied": np.empty(3, bool)},
        "unknown unit property": {"properties": {"range": spearhead.units.hex}},
        "zoc must be true or false": {"properties": {"zoc": spearhead.units.hex}},
        "properties.zoc: it must have shape": {"properties": {"zoc": [True]}},
        "out must be": {"out": np.empty((2, 3, *shape), np.uint8)},
        "contiguous": {"out": np.empty((4, 3, *shape), bool)[::2]},
    }.items():
        with pytest.raises(fs.ScenarioError, match=words):
            solver.layers_many(positions, **arguments)
    theatre = fs.example("civil-war")
    solver, hexes = theatre.solver("union"), theatre.units.hex
    with pytest.raises(fs.ScenarioError, match="no weather"):
        solver.solve(hexes, weather="mud")
    with pytest.raises(fs.ScenarioError, match="both hold"):
        solver.solve(hexes, markers=dict.fromkeys(("union_control", "confederate_control"), np.array([0])))


@numba.njit
def push_all(search, marker, hex, hexside_marker, pair, weather, position):
    search.push_marker(marker, hex, True)
    search.push_marker(hexside_marker, pair)
    search.push_weather(weather)
    search.push_position(position)
    return search.count_of(0), search.count_of(1), search.key, search.has_marker(marker, hex), search.is_supplied(0)


def test_compiled_code(spearhead):
    search, plain = spearhead.search(), spearhead.search()
    cut = search.marker_number("rail_cuts")
    blown = search.marker_number("blown_bridges")
    mud = search.weather_number("mud")
    good = [cut, int(np.flatnonzero(spearhead.converted)[5]), blown, (0, 1), mud, spearhead.units.hex[::-1].copy()]
    assert push_all(search, *good) == push_all.py_func(plain, *good)
    same(search.supplied, plain.supplied)
    for at, value, words, depth in [
        (0, 99, "unknown marker", 0),
        (0, cut + 1, "marker_number", 0),
        (0, blown, "takes a pair", 0),
        (1, -1, "out of range", 0),
        (3, (0, 5), "not neighbours", 1),
        (3, (0, 10**6), "out of range", 1),
        (4, mud + 1, "weather_number", 2),
        (4, -1, "unknown weather", 2),
        (5, good[5][1:], "one entry a unit", 3),
        (5, good[5] - 10**6, "out of range", 3),
    ]:
        with pytest.raises(fs.ScenarioError, match=words):
            push_all(search, *good[:at], value, *good[at + 1 :])
        assert search.depth == 4 + depth
        for _ in range(depth):
            search.pop()
        assert search.key == plain.key


def test_a_search_s_markers_and_weather_can_be_handed_back():
    scenario = fs.example("spearhead")
    search, grid = scenario.solver("axis").search(), scenario.map.grid
    search.push_marker("blown_bridges", "1512/1612")
    mask = search.markers["blown_bridges"].copy()
    pairs = scenario.replace(blown_bridges=mask).blown_bridges.tolist()
    assert pairs == sorted([*scenario.blown_bridges.tolist(), sorted(grid.index(["1512", "1612"]).tolist())])
    with pytest.raises(fs.ScenarioError, match=rf"must have the shape \[{grid.rows}, {grid.columns}, 6\], not"):
        scenario.replace(blown_bridges=mask[..., :3])
    mask.reshape(-1, 6)[grid.index("1512")] = False
    with pytest.raises(fs.ScenarioError, match="1612/1512 is marked on one side only"):
        scenario.replace(blown_bridges=mask)
    solver = fs.example("civil-war").solver("union")
    search = solver.search()
    many = solver.solve_many(np.stack([search.position] * 2), weather=[search.weather] * 2)
    assert many.tolist() == [search.supplied.tolist()] * 2


@pytest.mark.parametrize(("game", "seed"), CASES[1::3])
def test_blocks_of_worlds_with_their_own_markers_equal_single_solves(game, seed):
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    solver, start = scenario.solver(scenario.sides[0]), Now.of(scenario)
    names = [*start.markers, *start.hexside_markers]
    for count in (330, 70):  # the second batch finds the memory as the first left it
        kinds = [start]
        for _ in range(12):
            now = moved(rng.choice(kinds), rng, 2)._replace(weather=rng.choice(scenario.weathers[:2] or [None]))
            kinds.append(now.marked(*now.random_mark(rng)).marked(*now.random_mark(rng)))
        masks = {name: np.array([now.mask(name) for now in kinds]) for name in names}
        expected = [
            solver.solve(now.position, markers={name: masks[name][at] for name in names}, weather=now.weather).supplied
            for at, now in enumerate(kinds)
        ]
        which = sorted(rng.choices(range(len(kinds)), k=count), key=lambda at: at % 3)
        positions = np.array([kinds[at].position for at in which], rng.choice([np.int32, np.int64]))
        markers, weather = {name: each[which] for name, each in masks.items()}, [kinds[at].weather for at in which]
        same(solver.solve_many(positions, markers=markers, weather=weather), np.array(expected)[which])
        for name in start.markers:
            most = 1 + max(len(now.markers[name]) for now in kinds)
            markers[name] = np.array([[*kinds[at].markers[name], *[-1] * most][:most] for at in which])
        same(solver.solve_many(positions, markers=markers, weather=weather), np.array(expected)[which])
        same(
            solver.solve_many(positions, markers={name: masks[name][-1] for name in names})[0],
            solver.solve(positions[0], markers={name: masks[name][-1] for name in names}).supplied,
        )


@pytest.mark.parametrize(
    ("cuts", "words"),
    [([[0, -2], [1, 2]], "outside"), ([[0, 10**6], [1, 2]], "outside"), ([[0, 1]] * 3, "shape")],
)
def test_a_refused_list_of_places(spearhead, cuts, words):
    with pytest.raises(fs.ScenarioError, match=f"markers.rail_cuts: .*{words}"):
        spearhead.solver("axis").solve_many([spearhead.units.hex] * 2, markers={"rail_cuts": np.array(cuts)})


def test_a_search_can_be_prepared_for_markers_and_weathers_at_once(spearhead, monkeypatch):
    plain = spearhead.search()
    search = spearhead.search(markers=["Rail Cuts", "blown_bridges", "rail_cuts"], weathers=("mud", "dry"))
    for each in (plain, search):
        each.push_marker("rail_cuts", "0111")
        each.push_marker("blown_bridges", "1512/1612")
        each.push_weather("mud")
        monkeypatch.delattr(line_of_play.LineOfPlay, "also_ready", raising=False)
    assert (search.counts, search.key) == (plain.counts, plain.key)
    for wrong, words in (({"markers": ["mines"]}, "unknown marker"), ({"weathers": "fog"}, "unknown weather")):
        with pytest.raises(fs.ScenarioError, match=words):
            spearhead.solver("axis").search(**wrong)


def test_a_search_past_the_limit_of_size(spearhead, monkeypatch):
    monkeypatch.setattr(line_of_play, "MAX_STATE_HEXES", spearhead.map.grid.size)
    search = spearhead.solver("axis").search()
    for call in (spearhead.search, lambda: search.push_weather("mud")):
        with pytest.raises(fs.ScenarioError, match="this search is too large"):
            call()
    assert (search.depth, search.count) == (0, 25)


def test_copies_share_nothing_that_a_push_writes(spearhead):
    search, rng = spearhead.search(markers="rail_cuts", weathers="mud"), np.random.default_rng(0)
    search.costs_number()
    family = [search]
    for _ in range(60):
        parent = family[rng.integers(len(family))]
        before = [(each.key, each.counts, each.reachable(0, 3).tolist()) for each in family]
        child = parent.copy()
        child.reserve(int(rng.integers(70_000)))
        child.push(int(rng.integers(9)), int(rng.integers(spearhead.map.grid.size)))
        child.push_weather(rng.choice(["dry", "mud"]))
        child.push_marker("rail_cuts", int(rng.choice(np.flatnonzero(spearhead.converted))))
        assert [(each.key, each.counts, each.reachable(0, 3).tolist()) for each in family] == before
        family = [*family[-3:], child]
    fresh = spearhead.solver("axis").solve(child.position, markers=child.markers, weather=child.weather)
    assert child.count_of("axis") == fresh.supplied.sum()
    while child.depth:
        child.pop()
    assert (child.key, child.counts) == (spearhead.search().key, {"axis": 25, "soviet": 17})
