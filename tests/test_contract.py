"""What every game's scenarios, solvers, results, searches and what-ifs promise, held against fresh solves."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from xml.etree import ElementTree

import numba
import numpy as np
import pytest

import fastsupply as fs
from fastsupply import whatif
from fastsupply.game.registry import PACKAGES, examples_of

ROUTES = fs.Hexside.RAIL | fs.Hexside.MAIN_ROAD | fs.Hexside.MINOR_ROAD
same = np.testing.assert_array_equal


@pytest.fixture(scope="module", params=PACKAGES)
def example(request):
    """The game's first example that has a what-if."""
    return next(each for each in map(fs.load, examples_of(request.param)) if each.what_if.events)


@pytest.fixture(scope="module", params=[0, 1], ids=["as-shipped", "crowded-other-side"])
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def scenario(variant, example):
    """The example; and the example with more plain units, and with every rule that is a switch turned over."""
    if not variant:
        return example
    rng, scenario = np.random.default_rng(0), example
    for side in example.sides * 5:
        reached = np.flatnonzero(example.solve(example.sides[rng.integers(2)]).reach | example.sources[side])
        scenario = with_unit(scenario, side, int(rng.choice(reached if len(reached) else land(example))))
    switches = {name: not value for name, value in vars(example.rules).items() if isinstance(value, bool)}
    return scenario.replace(rules=example.rules.replace(**switches))


@pytest.fixture(scope="module")
def side(variant, scenario):
    return scenario.sides[variant]


@pytest.fixture(scope="module")
def solver(scenario, side):
    return scenario.solver(side)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def weights(scenario):
    return np.random.default_rng(2).integers(-3, 10, len(scenario.units))


def with_unit(scenario, side, hex, like=None):
    """One more unit, last in order: a plain combat unit, or a copy of the one at the index `like`."""
    units = scenario.units
    columns = {"combat": units.combat.tolist(), "zoc": units.zoc.tolist()}
    columns |= {key: list(units.get(key)) for key in units.properties}
    new = {"combat": True, "zoc": True} if like is None else {key: column[like] for key, column in columns.items()}
    more = fs.Units(
        [*units.side, side],
        [*units.hex, hex],
        id=[*units.id, f"extra {len(units)}"],
        **{key: [*column, new.get(key)] for key, column in columns.items()},
    )
    return scenario.replace(units=more)


def land(scenario):
    """Where a new unit may stand."""
    names = [name for name in scenario.map.terrain_names if name in ("water", "sea", "lake")]
    return np.flatnonzero(~np.any([scenario.map.missing, *map(scenario.map.hexes_named, names)], axis=0))


def enemy_of(scenario, side):
    return next(other for other in scenario.sides if other != side)


def random_move(scenario, position, rng):
    """A step, a move onto or beside another unit or a source, a jump to anywhere, or a removal."""
    grid, unit = scenario.map.grid, int(rng.integers(len(position)))
    beside = grid.neighbours(np.array([position[unit], rng.choice(position)]).clip(0))[:, rng.integers(6)]
    source = rng.choice(np.flatnonzero(np.any(list(scenario.sources.values()), axis=0)))
    return unit, int(rng.choice([*beside, rng.choice(position), source, rng.integers(grid.size), -1]))


def random_positions(scenario, rng, worlds):
    positions = np.tile(scenario.units.hex, (worlds, 1))
    for position in positions:
        for _ in range(rng.integers(8)):
            unit, hex = random_move(scenario, position, rng)
            position[unit] = hex
    return positions


def moved(position, unit, hex):
    position = position.copy()
    position[unit] = hex
    return position


def wander(search, scenario, rng, moves):
    for _ in range(moves):
        search.push(*random_move(scenario, search.position, rng))
    return search


def state(search):
    arrays = search.position, search.supplied, search.changed
    return search.depth, search.count, search.key, *(array.tolist() for array in arrays)


def test_a_result_agrees_with_itself(scenario, side, solver):
    supply, units = scenario.solve(side), scenario.units
    same(supply.position, units.hex)
    same(supply.supplied, solver.solve(units.hex).supplied)
    assert supply.supplied.dtype == supply.layers.dtype == bool
    assert supply.layers.shape[1:] == scenario.map.grid.shape
    assert not supply.supplied[units.side != side].any()
    named = np.array([via is not None for via in supply.via])
    same(named, supply.supplied & (named | (scenario.game.rules != "custom")))  # there, a unit may need no leg
    for unit, name in enumerate(units.id):
        explanation = supply.explain(name)
        assert explanation == supply.explain(unit)
        assert (explanation.unit, explanation.supplied) == (name, supply.supplied[unit])
        assert bool(explanation.causes) != explanation.supplied
        assert str(explanation).startswith(name)


def test_every_game_has_the_same_classes_and_named_layers(scenario, solver):
    supply = solver.solve(scenario.units.hex)
    assert isinstance(solver, fs.Solver) and isinstance(supply, fs.Supply) and isinstance(solver.search(), fs.Search)
    same([supply.layer(name.upper()) for name in supply.layer_names], supply.layers)
    assert (supply.reach.dtype, supply.reach.shape) == (bool, scenario.map.grid.shape)
    assert not (supply.reach & ~supply.layers.any(axis=0)).any()
    assert not supply.reach.flags.writeable and not supply.layer(supply.layer_names[0]).flags.writeable
    assert str(solver.program) or not supply.reach.any()
    with pytest.raises(fs.ScenarioError, match="layer"):
        supply.layer("no such layer")


def test_a_missing_hex_carries_nothing(example):
    side, grid, units = example.sides[0], example.map.grid, example.units
    paths = [example.solve(side).explain(unit).path for unit in range(len(units))]
    used = {grid.index(place) for path in paths for place in path if "/" not in place}
    used |= set(np.flatnonzero(example.solve(side).reach)[::7].tolist())
    holes = sorted(used - {*units.hex.tolist(), *np.flatnonzero(example.sources[side]).tolist()})[::5]
    holed = example.replace(what_if=whatif.WhatIf())
    for hex in holes:
        with suppress(fs.ScenarioError):  # something else of the game's may stand there
            holed = holed.replace(map=holed.map.replace(missing=np.append(np.flatnonzero(holed.map.missing), hex)))
    missing, supply = holed.map.missing, holed.solve(side)
    assert missing.any() and not (supply.layers & missing).any() and not supply.reach[missing].any()
    for unit in range(len(units)):
        found = supply.explain(unit)
        assert bool(found.causes) != found.supplied
        assert not any(missing.flat[grid.index(label)] for place in found.path for label in place.split("/"))
    unit, hole = int(supply.supplied.argmax()), int(missing.argmax())
    search, gone = holed.solver(side).search(), holed.solver(side).solve(moved(units.hex, unit, -1)).supplied
    assert not search.threats()[missing].any() and not search.reliefs()[missing].any()
    search.push(unit, hole)
    same(search.supplied, gone)
    same(holed.solver(side).solve_many([search.position] * 70), [gone] * 70)
    assert_certain(holed, side, [], holed, units.hex)
    with pytest.raises(fs.ScenarioError, match="missing"):
        assert_certain(holed, side, [whatif.Event("move", unit=units.id[unit], to=grid.label(hole))], holed, units.hex)


def test_a_result_never_changes(scenario, solver, rng):
    hexes = scenario.units.hex.copy()
    supply, expected = solver.solve(hexes), solver.solve(scenario.units.hex).layers.copy()
    hexes[:] = -1
    solver.solve(hexes)
    wander(solver.search(), scenario, rng, 5)
    same(supply.position, scenario.units.hex)
    same(supply.layers, expected)
    assert not any(array.flags.writeable for array in (supply.supplied, supply.layers, supply.position))


@pytest.mark.parametrize(("worlds", "threads"), [(0, 3), (1, 1), (70, 1), (70, 3)])
def test_batches_equal_single_solves(scenario, side, solver, rng, worlds, threads):
    positions, batched = random_positions(scenario, rng, worlds), scenario.solver(side, threads=threads)
    supplied, layers = batched.solve_many(positions), batched.layers_many(positions)
    assert supplied.dtype == layers.dtype == bool
    assert supplied.shape == positions.shape
    assert layers.shape == (worlds, *scenario.solve(side).layers.shape)
    for world, supply in enumerate(map(solver.solve, positions)):
        same(supplied[world], supply.supplied)
        same(layers[world], supply.layers)


def test_any_integer_array_is_a_position(scenario, solver, rng):
    positions = random_positions(scenario, rng, 5)
    for given in (positions.astype(np.int16), np.asfortranarray(positions), positions.tolist()):
        same(solver.solve_many(given), solver.solve_many(positions))
        same(solver.solve(given[2]).layers, solver.solve(positions[2]).layers)
        same(solver.search(hexes=given[2]).supplied, solver.solve(positions[2]).supplied)


def test_a_pickled_solver_gives_the_same_answers(scenario, solver, rng):
    twin, positions = pickle.loads(pickle.dumps(solver)), random_positions(scenario, rng, 10)
    same(twin.solve_many(positions), solver.solve_many(positions))
    same(twin.layers_many(positions), solver.layers_many(positions))
    assert twin.solve(positions[0]).explain(0) == solver.solve(positions[0]).explain(0)
    assert state(twin.search()) == state(solver.search())


def test_threads_may_share_a_solver(scenario, solver, rng):
    def answers(position):
        search = solver.search(hexes=position)
        return solver.solve(position).layers.tolist(), search.evaluate(
            np.arange(len(position)), position[::-1]
        ).tolist()

    positions = random_positions(scenario, rng, 24)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(answers, positions)) == list(map(answers, positions))


def test_pushes_and_pops_equal_fresh_solves(scenario, solver, rng, weights):
    line = [random_positions(scenario, rng, 1)[0]]
    search, states = solver.search(hexes=line[0], weights=weights), []
    for _ in range(150):
        if states and rng.random() < 0.4:
            search.pop()
            line.pop()
            assert state(search) == states.pop()
        else:
            states.append(state(search))
            unit, hex = random_move(scenario, line[-1], rng)
            search.push(unit, hex)
            line.append(moved(line[-1], unit, hex))
        supplied, before = (solver.solve(position).supplied for position in (line[-1], line[-2:][0]))
        same(search.position, line[-1])
        same(search.supplied, supplied)
        same(search.changed, np.flatnonzero(supplied != before))
        assert (search.depth, search.count) == (len(states), supplied @ weights)
        unit = int(rng.integers(len(supplied)))
        assert (search.hex_of(unit), search.is_supplied(unit)) == (line[-1][unit], supplied[unit])


@numba.njit
def play_out(search, moves):
    seen = []
    for move in range(len(moves)):
        unit = moves[move, 0]
        search.push(unit, moves[move, 1])
        seen.append(
            (search.depth, search.count, search.key, np.int64(search.hex_of(unit)), np.int64(search.is_supplied(unit)))
        )
    for _ in range(len(moves)):
        search.pop()
    return seen


def test_compiled_code_sees_what_python_does(scenario, solver, rng, weights):
    search, twin = (solver.search(weights=weights) for _ in range(2))
    moves, expected, before = [], [], state(search)
    for _ in range(30):
        moves.append(random_move(scenario, twin.position, rng))
        twin.push(*moves[-1])
        expected.append((twin.depth, twin.count, twin.key, twin.hex_of(moves[-1][0]), twin.is_supplied(moves[-1][0])))
    assert play_out(search, np.array(moves)) == expected
    assert state(search) == before


def test_reserve_makes_room_for_compiled_code(example):
    search = example.solver(example.sides[0]).search()
    moves, before = np.tile([0, example.units.hex[0]], (70_000, 1)), state(search)
    with pytest.raises(fs.ScenarioError, match="reserve"):
        play_out(search.copy(), moves)
    search.reserve(len(moves))
    assert play_out(search, moves)[-1][:3] == (len(moves), search.count, search.key)
    assert state(search) == before
    for depth in (-1, 0.5, 2**62):
        with pytest.raises(fs.ScenarioError, match="depth"):
            search.reserve(depth)


def test_a_search_starts_from_the_scenario_and_counts_units(scenario, side, solver):
    search = solver.search()
    same(search.position, scenario.units.hex)
    assert (search.depth, search.count, len(search.changed)) == (0, scenario.solve(side).supplied.sum(), 0)
    with pytest.raises(IndexError):
        search.pop()


def test_the_largest_weights_are_exact(scenario, side, solver):
    weights = 10**11 - np.arange(len(scenario.units))
    assert solver.search(weights=weights).count == sum(weights[scenario.solve(side).supplied].tolist())


def test_a_search_shares_no_array_with_its_caller(scenario, solver, rng, weights):
    hexes = scenario.units.hex.copy()
    search, twin = (solver.search(hexes=hexes, weights=weights) for _ in range(2))
    position, supplied, before = search.position, search.supplied, state(search)
    expected = state(wander(twin, scenario, np.random.default_rng(3), 20))
    hexes[:], weights[:] = -1, 0
    assert state(wander(search, scenario, np.random.default_rng(3), 20)) == expected
    assert (position.tolist(), supplied.tolist()) == before[3:5]


def test_the_key_depends_on_the_position_alone(scenario, solver, rng):
    search, keys = solver.search(), {}
    for _ in range(60):
        wander(search, scenario, rng, 1)
        assert -(2**63) <= search.key < 2**63
        assert search.key == solver.search(hexes=search.position).key
        keys[tuple(search.position)] = search.key
    assert len(set(keys.values())) == len(keys)
    swapped = [moved(scenario.units.hex, [0, 1], hexes) for hexes in ([3, 4], [4, 3])]
    assert solver.search(hexes=swapped[0]).key != solver.search(hexes=swapped[1]).key


COPIERS = {
    "method": lambda search: search.copy(),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda search: pickle.loads(pickle.dumps(search)),
}


@pytest.mark.parametrize("way", COPIERS)
def test_a_copy_is_independent_and_has_the_same_moves_to_take_back(scenario, solver, rng, weights, way):
    search, states = solver.search(weights=weights), []
    for _ in range(8):
        states.append(state(search))
        wander(search, scenario, rng, 1)
    twin, before = COPIERS[way](search), state(search)
    assert state(twin) == before
    wander(twin, scenario, rng, 4)
    same(twin.supplied, solver.solve(twin.position).supplied)
    assert state(search) == before
    for _ in range(4):
        twin.pop()
    for each in (search, twin):
        for expected in reversed(states):
            each.pop()
            assert state(each) == expected


def test_evaluate_equals_fresh_solves(scenario, solver, rng, weights):
    search = wander(solver.search(weights=weights), scenario, rng, 4)
    before, position = state(search), search.position
    moves = np.array([random_move(scenario, position, rng) for _ in range(100)])
    expected = [solver.solve(moved(position, unit, hex)).supplied @ weights for unit, hex in moves]
    # Enough of them for every thread to have a share.
    same(search.evaluate(*np.tile(moves.T, 45), threads=3), expected * 45)
    same(search.evaluate(*moves.T), expected)
    assert search.evaluate(*moves[:0].T, threads=3).shape == (0,)
    assert state(search) == before


def trials(scenario, side, position, newcomer, hexes, like=None):
    """[hexes, units]: 1 for a unit that a new one of the side `newcomer` there restores, and -1 for one cut off."""
    solver = with_unit(scenario, newcomer, -1, like).solver(side)
    before, *after = solver.solve_many([[*position, hex] for hex in (-1, *hexes)])[:, :-1]
    return np.array(after, int) - before


def besieged(scenario, side, solver, weights, rng):
    """A search in which an enemy stands beside the hex where it would do most harm."""
    search = wander(solver.search(weights=weights), scenario, rng, 2)
    worst = solver.search(hexes=search.position).threats().argmax()
    search.push(int(np.flatnonzero(scenario.units.side != side)[-1]), int(scenario.map.grid.neighbours(worst).max()))
    return search


def test_threats_and_victims_equal_a_new_enemy_in_each_hex(scenario, side, solver, rng, weights):
    search = wander(solver.search(weights=weights), scenario, rng, 2)
    before, grid = state(search), scenario.map.grid
    free = np.setdiff1d(land(scenario), search.position[scenario.units.side == side])
    lost = np.zeros((grid.size, len(weights)), int)
    lost[free] = -trials(scenario, side, search.position, enemy_of(scenario, side), free)
    for threads in (None, 3):
        same(search.threats(threads=threads), (lost @ weights).reshape(grid.shape))
    assert [search.victims(hex).tolist() for hex in range(grid.size)] == [np.flatnonzero(x).tolist() for x in lost]
    assert state(search) == before


def test_reliefs_and_relieved_equal_a_new_friend_in_each_hex(scenario, side, solver, rng, weights):
    search = besieged(scenario, side, solver, weights, rng)
    before, grid = state(search), scenario.map.grid
    won = np.zeros((grid.size, len(weights)), int)
    won[land(scenario)] = trials(scenario, side, search.position, side, land(scenario))
    for threads in (None, 3):
        same(search.reliefs(threads=threads), (won @ weights).reshape(grid.shape))
    assert [search.relieved(hex).tolist() for hex in range(grid.size)] == [np.flatnonzero(x).tolist() for x in won]
    assert state(search) == before


def test_a_trial_unit_may_copy_any_kind_of_unit(scenario, side, solver, rng, weights, monkeypatch):
    monkeypatch.setattr("fastsupply.engine.analysis.scoring.MOVES_A_TURN", 4)  # so that helpers take part
    search, units = besieged(scenario, side, solver, weights, rng), scenario.units
    plain = search.threats(threads=2), search.reliefs(threads=2)
    # A copy of a unit with a carrier or a parent would be one of that family, which a trial unit is not.
    alone = [unit for unit in range(len(units)) if not (units.get("carrier")[unit] or units.get("parent")[unit])]
    kinds = {(units.side[unit], units.combat[unit], units.zoc[unit], units.get("kind")[unit]): unit for unit in alone}
    for like in kinds.values():
        is_friend, change = units.side[like] == side, np.zeros((scenario.map.grid.size, len(weights)), int)
        scores, affected = (search.reliefs, search.relieved) if is_friend else (search.threats, search.victims)
        if is_friend and units.get("kind")[like] in ("river-transport", "naval-transport"):
            with pytest.raises(fs.ScenarioError, match="opens hexsides"):
                scores(like=like)
            continue
        hexes = np.setdiff1d(land(scenario), [] if is_friend else search.position[units.side == side])
        change[hexes] = trials(scenario, side, search.position, units.side[like], hexes, like)
        expected = change @ weights * (1 if is_friend else -1)
        same(scores(like=units.id[like], threads=2).ravel(), expected)
        hex = int(abs(expected).argmax())
        same(affected(hex, like=like), np.flatnonzero(change[hex]))
        with pytest.raises(fs.ScenarioError, match=r"like: unit .* is not a"):
            (search.threats if is_friend else search.reliefs)(like=like)
    for each in (search.copy(), search):
        same((each.threats(threads=2), each.reliefs(threads=2)), plain)
    for like in ("nobody", len(units), -1, 0.5):
        with pytest.raises(fs.ScenarioError, match="like"):
            search.threats(like=like)


def bad_positions(scenario):
    home = scenario.units.hex
    past = [moved(home, -1, hex) for hex in (-2, scenario.map.grid.size, 2**32, 2**62)]
    return [*past, home[1:], [*home, 0], home + 0.5, home >= 0, home.astype(str), [None] * len(home), "0101", 3]


def test_a_solver_refuses_bad_input(scenario, side, solver):
    home = scenario.units.hex
    for position in bad_positions(scenario):
        for call, given in (
            (solver.solve, position),
            (solver.solve_many, [position]),
            (solver.layers_many, [position]),
        ):
            with pytest.raises(fs.ScenarioError):
                call(given)
        with pytest.raises(fs.ScenarioError):
            solver.search(hexes=position)
    for weights in (home[1:], home + 0.5, np.full(len(home), 10**11 + 1), np.full(len(home), -(10**11) - 1), "1"):
        with pytest.raises(fs.ScenarioError, match="weights"):
            solver.search(weights=weights)
    for call, given in [
        (solver.solve, [home]),
        (solver.solve_many, home),
        (solver.layers_many, home),
        (scenario.solver, "nobody"),
        (scenario.solve, None),
        *((lambda threads: scenario.solver(side, threads=threads), threads) for threads in (0, 1.5, "2")),
        *((solver.solve(home).explain, unit) for unit in ("nobody", len(home), -1, 0.5, None)),
    ]:
        with pytest.raises(fs.ScenarioError):
            call(given)


def test_a_search_refuses_bad_input_and_stays_as_it_was(scenario, solver, rng):
    search, units, hexes = wander(solver.search(), scenario, rng, 3), len(scenario.units), scenario.map.grid.size
    before, wrong = state(search), [2**32, 2**64, 0.5, "nowhere", None, True]
    calls = [(search.evaluate, [0, 1], [0]), (search.evaluate, 0, 0)]
    for unit in (-1, units, units + 1, *wrong):
        calls += [(search.push, unit, 0), (search.hex_of, unit), (search.is_supplied, unit)]
        calls += [(search.evaluate, [unit], [0])]
    for hex in (-2, hexes, *wrong):
        calls += [(search.push, 0, hex), (search.evaluate, [0], [hex]), (search.victims, hex), (search.relieved, hex)]
    calls += [(search.victims, -1), (search.relieved, -1)]
    for call, *arguments in calls:
        with pytest.raises(fs.ScenarioError):
            call(*arguments)
        assert state(search) == before
    for threads in (0, -1, 1.5, "2"):
        for call, *arguments in [(search.threats,), (search.reliefs,), (search.evaluate, [0], [0])]:
            with pytest.raises(fs.ScenarioError, match="threads"):
                call(*arguments, threads=threads)
    assert state(search) == before


@pytest.mark.parametrize("ending", ["toml", "npz"])
def test_a_saved_scenario_loads_equal(scenario, ending, tmp_path):
    fs.save(scenario, tmp_path / f"game.{ending}")
    for twin in (fs.load(tmp_path / f"game.{ending}"), pickle.loads(pickle.dumps(scenario))):
        assert twin == scenario
        assert type(twin) is type(scenario)
        for side in scenario.sides:
            same(twin.solve(side).layers, scenario.solve(side).layers)
            assert twin.solve(side).via == scenario.solve(side).via


def test_scenarios_and_results_can_be_drawn(example, tmp_path):
    side = example.sides[0]
    unit = int(np.flatnonzero(example.units.side == side)[0])
    far = np.flatnonzero(example.solve(side).reach)[-1]
    supply, traced = example.solver(side).solve(moved(example.units.hex, unit, far)), example.units.id[unit]
    overlays = {"values": supply.layers.sum(axis=0), "caption": "layers"}
    pictures = set()
    for subject, options in [(example, {}), (supply, {}), (supply, {"unit": traced}), (supply, overlays)]:
        fs.draw(subject, tmp_path / "map.svg", **options)
        assert ElementTree.parse(tmp_path / "map.svg").getroot().tag.endswith("svg")
        pictures.add((tmp_path / "map.svg").read_bytes())
    assert len(pictures) == 4
    fs.draw(supply, tmp_path / "map.html")
    assert traced in (tmp_path / "map.html").read_text(encoding="utf-8")
    fs.draw(supply, tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def assert_certain(scenario, side, events, after, position, sampler=None):
    """A what-if whose events are certain gives what `after` does, solved directly."""
    scenario = scenario.replace(what_if=whatif.WhatIf(events=events))
    outcome = whatif.run(scenario, side, worlds=3, sampler=sampler)
    supply, present = after.solver(side).solve(position), (scenario.units.side == side) & (position >= 0)
    same(outcome.probability, supply.supplied)
    same(outcome.hex_probability, supply.reach)
    same(outcome.on_map, present)
    assert outcome.cut_off[np.count_nonzero(present & ~supply.supplied)] == 1


def test_a_what_if_with_no_events_is_a_solve(scenario, side):
    assert_certain(scenario, side, [], scenario, scenario.units.hex)


def test_certain_moves_and_eliminations_equal_a_solve(scenario, side, rng):
    ids, label = scenario.units.id, scenario.map.grid.label
    for _ in range(4):
        units, hexes = rng.choice(len(ids), 4, replace=False), [-1, *rng.choice(land(scenario), 3).tolist()]
        events = [
            whatif.Event("eliminate", unit=ids[units[0]]),
            whatif.Event("move", unit=ids[units[0]], to=label(hexes[1])),
            whatif.Event("move", unit=ids[units[1]], to=label(hexes[1])),
            whatif.Event("arrive", unit=ids[units[2]], to={label(hexes[2]): 1}),
            whatif.Event("move", unit=ids[units[3]], within=0, near=label(hexes[3])),
            whatif.Event("eliminate", unit=ids[units[3]], chance=0),
        ]
        assert_certain(scenario, side, events, scenario, moved(scenario.units.hex, units, hexes))
        start = random_positions(scenario, rng, 1)[0]

        def sampler(_, count, start=start):
            return np.tile(start, (count, 1))

        assert_certain(scenario, side, events, scenario, moved(start, units, hexes), sampler)


def test_a_certain_loss_of_sources_equals_a_solve(scenario, side, rng):
    for share in (0.5, 1):
        sources = np.flatnonzero(np.any(list(scenario.sources.values()), axis=0))
        lost = np.zeros(scenario.map.grid.shape, bool)
        lost.flat[rng.choice(sources, int(np.ceil(share * len(sources))), replace=False)] = True
        after = scenario.replace(sources={each: hexes & ~lost for each, hexes in scenario.sources.items()})
        assert_certain(scenario, side, [whatif.Event("lose-source", hexes=lost)], after, scenario.units.hex)


def test_certain_rail_cuts_equal_a_solve(scenario, side, rng):
    railway = (scenario.map.hexsides & fs.Hexside.RAIL.value).any(axis=2)
    if not hasattr(scenario, "rail_cuts"):
        with pytest.raises(fs.ScenarioError, match=r"cut-rail|no railway"):
            assert_certain(scenario, side, [whatif.Event("cut-rail", rate=1)], scenario, scenario.units.hex)
        return
    for share in (0.05, 0.2, 1):
        cuts = railway & (rng.random(railway.shape) < share)
        after = scenario.replace(rail_cuts=scenario.rail_cuts | cuts)
        assert_certain(scenario, side, [whatif.Event("cut-rail", hexes=cuts)], after, scenario.units.hex)


def test_certain_blown_bridges_equal_a_map_without_those_routes(scenario, side, rng):
    hexmap, grid = scenario.map, scenario.map.grid
    if not hasattr(scenario, "rail_cuts"):
        with pytest.raises(fs.ScenarioError, match=r"blow-bridge|no bridge"):
            assert_certain(scenario, side, [whatif.Event("blow-bridge", rate=1)], scenario, scenario.units.hex)
        return
    hexes, ways = np.nonzero(hexmap.hexsides.reshape(-1, 6)[:, :3] & ROUTES.value)
    for share in (0.1, 0.3, 1):
        chosen = rng.permutation(len(hexes)) < share * len(hexes)
        here, way = hexes[chosen], ways[chosen]
        there, hexsides = grid.neighbours(here)[np.arange(len(here)), way], hexmap.hexsides.reshape(-1, 6).copy()
        for ends, sides in ((here, way), (there, way + 3)):
            hexsides[ends, sides] ^= hexsides[ends, sides] & ROUTES.value
        after = scenario.replace(map=hexmap.replace(hexsides=hexsides.reshape(*grid.shape, 6)))
        events = [whatif.Event("blow-bridge", hexsides=np.stack([here, there], axis=1))]
        assert_certain(scenario, side, events, after, scenario.units.hex)


def test_a_sampler_gives_the_mean_of_its_worlds(scenario, side, solver, rng):
    positions = random_positions(scenario, rng, 64)
    outcome = whatif.run(
        scenario.replace(what_if=whatif.WhatIf()), side, worlds=64, sampler=lambda _, count: positions[:count]
    )
    same(outcome.probability, solver.solve_many(positions).mean(axis=0))
    same(outcome.hex_probability, np.mean([solver.solve(position).reach for position in positions], axis=0))


def test_a_what_if_depends_on_its_seed_and_not_its_threads(example):
    one, three, other = (
        whatif.run(example, example.sides[0], worlds=34_000, seed=seed, threads=threads)
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    for name in ("probability", "low", "high", "on_map", "cut_off", "hex_probability"):
        same(getattr(one, name), getattr(three, name))
    assert (one.hex_probability != other.hex_probability).any()
