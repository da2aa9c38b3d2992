import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.engine.search import line_of_play
from fastsupply.engine.search import states as search_state
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import SMALL_SHAPES, random_scenario, scenarios, sides

FRONT = eastfront.generate(70, 120, seed=1)


def telling_moves(scenario, hexes, rng, count):
    """Moves of every kind: a step, off the map, into a stack, and onto rail, road, sources and strongpoints."""
    grid, routes = scenario.map.grid, scenario.map.hexsides.reshape(-1, 6)
    places = [hexes, [-1], np.arange(grid.size)]
    places += [np.flatnonzero((routes & kind.value).any(axis=1)) for kind in (fs.Hexside.RAIL, fs.Hexside.MAIN_ROAD)]
    places += [np.flatnonzero(mask) for mask in (*scenario.sources.values(), *scenario.strongpoints.values())]
    units = rng.integers(len(hexes), size=count)
    steps = grid.neighbours(hexes[units].clip(0))[np.arange(count), rng.integers(6, size=count)]
    options = np.array([steps, steps, *(rng.choice(place, count) for place in places if len(place))])
    return units, options[rng.integers(len(options), size=count), np.arange(count)]


def moved(hexes, unit, hex):
    return np.where(np.arange(len(hexes)) == unit, hex, hexes)


class SearchAgainstFreshSolves(RuleBasedStateMachine):
    @initialize(scenario=scenarios().filter(lambda s: len(s.units)), side=sides, seed=st.integers(0, 99))
    def start(self, scenario, side, seed):
        self.scenario, self.side, self.rng = scenario, side, np.random.default_rng(seed)
        self.solver = scenario.solver(side)
        self.weights = self.rng.integers(-2, 9, len(scenario.units))
        self.search, self.line = self.solver.search(weights=self.weights), [scenario.units.hex]
        self.others = []

    @rule(moves=st.integers(1, 6))
    def push(self, moves):
        for unit, hex in zip(*telling_moves(self.scenario, self.line[-1], self.rng, moves), strict=True):
            self.search.push(unit, hex)
            self.line.append(moved(self.line[-1], unit, hex))

    @precondition(lambda self: len(self.line) > 1)
    @rule(moves=st.integers(1, 5))
    def pop(self, moves):
        for _ in range(min(moves, len(self.line) - 1)):
            self.search.pop()
            self.line.pop()

    @rule()
    def branch(self):
        self.others.append((self.search.copy(), list(self.line)))

    @precondition(lambda self: self.others)
    @rule()
    def switch_to_a_copy(self):
        self.others.append((self.search, self.line))
        self.search, self.line = self.others.pop(0)

    @rule(
        move=st.sampled_from([(-1, 0), (10**6, 0), (0, -2), (0, 10**30), (0, 1.0), (True, 0), ("nobody", 0), (0, None)])
    )
    def refused(self, move):
        with pytest.raises(fs.ScenarioError):
            self.search.push(*move)
        with pytest.raises(fs.ScenarioError):
            self.search.evaluate([0, 0, len(self.weights)], [0, -1, 0])
        if len(self.line) == 1:
            with pytest.raises(IndexError, match="depth 0"):
                self.search.pop()

    @rule()
    def evaluate(self):
        units, hexes = telling_moves(self.scenario, self.line[-1], self.rng, 30)
        fresh = [self.solver.solve(moved(self.line[-1], *move)).supplied for move in zip(units, hexes, strict=True)]
        assert self.search.evaluate(units, hexes).tolist() == (fresh @ self.weights).tolist()

    @rule()
    def changed(self):
        now, before = (self.solver.solve(hexes).supplied for hexes in (self.line[-1], self.line[-2:][0]))
        assert self.search.changed.tolist() == np.flatnonzero(now != before).tolist()

    @invariant()
    def equals_a_fresh_solve(self):
        search, fresh = self.search, self.solver.solve(self.line[-1])
        assert (search.position.tolist(), search.depth) == (self.line[-1].tolist(), len(self.line) - 1)
        assert search.supplied.tolist() == fresh.supplied.tolist()
        assert search.count == fresh.supplied @ self.weights
        assert (search.hex_of(0), search.is_supplied(0)) == (self.line[-1][0], fresh.supplied[0])
        assert search.key == self.solver.search(hexes=self.line[-1]).key
        # A wrong hex with no unit in it would show only many moves later.
        plan, memory = self.solver.variants.own.count_plan, search._play.states[0].run.memory
        planes = {facts.name: number for number, facts in enumerate(plan.planes)}
        kept = [name for name in ("rail", "road", "loc") if name in planes]  # a leg with no step to take has no plane
        layers = [plan.layout.unpack(memory[planes[name] * len(plan.exists) :][: len(plan.exists)]) for name in kept]
        assert np.array_equal(layers, [fresh.layer(name) for name in kept])

    def teardown(self):
        if hasattr(self, "search"):
            assert self.search.supplied.tolist() == Reference(self.scenario, self.side, self.line[-1]).supplied


TestSearchAgainstFreshSolves = SearchAgainstFreshSolves.TestCase
TestSearchAgainstFreshSolves.settings = settings(max_examples=120, stateful_step_count=30)


def play_and_take_back(solver, seed, moves):
    search, counts = solver.search(), []
    for unit, hex in zip(*telling_moves(FRONT, FRONT.units.hex, np.random.default_rng(seed), moves), strict=True):
        counts.append(search.count)
        search.push(unit, hex)
        assert np.array_equal(search.supplied, solver.solve(search.position).supplied)
    for count in reversed(counts):
        search.pop()
        assert search.count == count
    return search


def test_a_line_that_outgrows_the_log_and_the_frames(monkeypatch):
    monkeypatch.setattr(search_state, "SPARE_LOG", 300)
    monkeypatch.setattr(line_of_play, "INITIAL_DEPTH", 4)
    search = play_and_take_back(FRONT.solver("axis"), 0, 1500)
    plan, fresh = search._play.variant.count_plan, FRONT.solver("axis").search()
    planes = [each._play.states[0].run.memory[: len(plan.planes) * len(plan.exists)] for each in (search, fresh)]
    assert not ((planes[0] ^ planes[1]).reshape(len(plan.planes), -1) & plan.exists).any()


def test_two_searches_of_one_solver_on_two_threads():
    solver = FRONT.solver("soviet")
    with ThreadPoolExecutor(2) as pool:
        searches = list(pool.map(lambda seed: play_and_take_back(solver, seed, 1500), [1, 2]))
    assert [search.count for search in searches] == [FRONT.solve("soviet").supplied.sum()] * 2


def test_threads_do_not_change_an_evaluation(monkeypatch):
    monkeypatch.setattr("fastsupply.engine.analysis.scoring.MOVES_A_TURN", 50)
    search, rng = FRONT.solver("axis", threads=3).search(), np.random.default_rng(0)
    for _ in range(4):
        units, hexes = telling_moves(FRONT, search.position, rng, 2000)
        assert np.array_equal(search.evaluate(units, hexes), search.evaluate(units, hexes, threads=1))
        for move in zip(units[:40], hexes, strict=False):
            search.push(*move)
    assert search.evaluate([], []).shape == (0,)


def with_one_more(scenario, side):
    units = scenario.units
    more = fs.Units([*units.side, side], [*units.hex, -1], combat=[*units.combat, True], zoc=[*units.zoc, True])
    return scenario.replace(units=more)


def check_threats_and_reliefs(scenario, side):
    weights = np.random.default_rng(0).integers(-1, 5, len(scenario.units))
    search, hexes = scenario.solver(side).search(weights=weights), scenario.units.hex
    now, threats, reliefs = search.supplied, search.threats().ravel(), search.reliefs().ravel()
    attacked = with_one_more(scenario, "axis" if side == "soviet" else "soviet").solver(side)
    helped = with_one_more(scenario, side).solver(side)
    for hex in range(scenario.map.grid.size):
        barred = scenario.map.terrain.flat[hex] & fs.Terrain.WATER or hex in hexes[scenario.units.side == side]
        lost = now & ~attacked.solve(np.append(hexes, -1 if barred else hex)).supplied[:-1]
        won = ~now & helped.solve(np.append(hexes, hex)).supplied[:-1]
        assert (threats[hex], reliefs[hex]) == (lost @ weights, won @ weights)
        if hex % 7 == 0:
            assert search.victims(hex).tolist() == np.flatnonzero(lost).tolist()
            assert search.relieved(hex).tolist() == np.flatnonzero(won).tolist()
    return threats, reliefs


@settings(max_examples=80)
@given(scenarios(SMALL_SHAPES), sides)
def test_threats_and_reliefs_equal_one_solve_a_hex(scenario, side):
    check_threats_and_reliefs(scenario, side)


@pytest.mark.parametrize("side", ["axis", "soviet"])
def test_threats_and_reliefs_on_a_front(side):
    threats, reliefs = check_threats_and_reliefs(FRONT, side)
    assert threats.any() and reliefs.any()


def test_copies_and_pickles_are_independent_and_keep_their_moves():
    search = FRONT.solver("axis").search()
    search.push(3, 100)
    for other in (copy.copy(search), copy.deepcopy(search), pickle.loads(pickle.dumps(search))):
        assert (other.key, other.depth) == (search.key, 1)
        other.pop()
        assert (other.hex_of(3), search.hex_of(3)) == (FRONT.units.hex[3], 100)


def test_keys_tell_positions_apart():
    search, keys = FRONT.solver("axis").search(hexes=np.full(len(FRONT.units), -1)), set()
    for unit in range(60):
        for hex in range(60):
            search.push(unit, hex)
            keys.add(search.key)
            search.pop()
    assert len(keys) == 3600


@pytest.mark.parametrize("weights", [[1], np.ones(len(FRONT.units)), np.full(len(FRONT.units), 2**62)])
def test_bad_weights(weights):
    with pytest.raises(fs.ScenarioError, match="weights"):
        FRONT.solver("axis").search(weights=weights)


@numba.njit
def play(search, units, hexes, keep):
    seen = []
    for unit, hex in zip(units, hexes):  # noqa: B905
        search.push(unit, hex)
        seen.append((search.count, search.key, search.depth, search.hex_of(unit), int(search.is_supplied(unit))))
    while search.depth > keep:
        search.pop()
    return seen


def test_compiled_code_sees_what_python_sees():
    units, hexes = telling_moves(FRONT, FRONT.units.hex, np.random.default_rng(5), 300)
    compiled, plain = FRONT.solver("axis").search(), FRONT.solver("axis").search()
    assert play(compiled, units, hexes, 100) == play.py_func(plain, units, hexes, 100)
    assert np.array_equal(compiled.supplied, plain.supplied)


def test_compiled_code_is_checked(monkeypatch):
    monkeypatch.setattr(line_of_play, "INITIAL_DEPTH", 4)
    search = FRONT.solver("axis").search()
    for unit, hex in [(-1, 0), (len(FRONT.units), 0), (0, -2), (0, FRONT.map.grid.size)]:
        with pytest.raises(fs.ScenarioError, match="out of range"):
            play(search, np.array([unit]), np.array([hex]), 0)
    with pytest.raises(fs.ScenarioError, match="out of range"):
        numba.njit(lambda search, hex: search.push(0, hex))(search, np.uint64(2**64 - 1))
    with pytest.raises(IndexError, match="depth 0"):
        play(search, np.array([0]), np.array([0]), -1)
    with pytest.raises(TypeError, match="as integers"):
        numba.njit(lambda search: search.push(0, 1.5))(search)
    assert np.array_equal(search.position, FRONT.units.hex)
    with pytest.raises(fs.ScenarioError, match="reserve"):
        play(search, np.arange(5), np.arange(5), 0)
    search.reserve(9)
    assert len(play(search, np.arange(5), np.arange(5), 0)) == 5


@pytest.mark.parametrize("shape", [(9, 70), (70, 9), (66, 130)])
def test_stacked_layers(shape):
    scenario = random_scenario(shape, 11)
    solver, positions = scenario.solver("soviet"), np.array([scenario.units.hex, scenario.units.hex[::-1]])
    expected = [[supply.rail, supply.road, supply.loc] for supply in map(solver.solve, positions)]
    assert np.array_equal(solver.layers_many(positions), expected)
    assert solver.layers_many(positions[:0]).shape == (0, 3, *shape)
