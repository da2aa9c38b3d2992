"""The best cut and the best repair, against every choice that there is."""

import random
from itertools import combinations

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.engine.analysis import best_repair, harm
from tests.engine.changing import Now, scenario_for
from tests.geometry import neighbour_table

CASES = [
    *(("east-front", 3 * seed) for seed in range(8)),
    *(("civil-war", seed) for seed in range(8)),
    *(("generated", seed) for seed in (0, 1, 3, 4, 5, 6, 7)),  # 2 allows no unit that lacks a range
    *(("additions", seed) for seed in (0, 1, 3, 4)),
]


def with_enemies(scenario, side, count, model=None):
    """Plain units, or copies of the unit `model`. They are last in order, and off the map."""
    units, enemy = scenario.units, next(other for other in scenario.sides if other != side)
    if model is None:
        return scenario.added([enemy] * count, [None] * count).solver(side)
    columns = {"combat": units.combat, "zoc": units.zoc, **units.properties}
    copies = {name: [cells[model]] * count for name, cells in columns.items()}
    return scenario.added([units.side[model]] * count, [None] * count, **copies).solver(side)


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_cuts_equal_brute_force(game, seed, monkeypatch):
    monkeypatch.setattr(harm, "MOST_TARGETS", 64 if seed % 4 else 2)
    scenario, rng = scenario_for(game, seed), np.random.default_rng(seed)
    side = max(scenario.sides, key=lambda side: scenario.solve(side).supplied.sum())
    units, k = scenario.units, 1 + seed % 3
    weights = rng.integers(-1 if seed == 5 else 0, 4, len(units))
    search, land = scenario.solver(side).search(weights=weights), scenario.program(side).land
    free = np.setdiff1d(np.flatnonzero(land), units.hex[units.side == side])
    k = min(k, len(free))
    where = rng.permutation(free)[:40]
    sizes = [k] if k == 1 else range(1, k + 1)
    choices = np.array([[*each, *[-1] * (k - size)] for size in sizes for each in combinations(sorted(where), size)])
    positions = np.hstack([np.tile(units.hex, (len(choices), 1)), choices])
    models = [
        None,
        *np.flatnonzero((units.side != side) & (units.hex >= 0)).tolist() * (scenario.rules_key == "custom"),
    ]
    solvers = {model: with_enemies(scenario, side, k, model) for model in models}
    supplied = np.array([solver.solve_many(positions)[:, :-k] for solver in solvers.values()])
    losses = (search.count - supplied @ weights).max(axis=0)
    cut, is_pure = search.best_cut(k, where=where, time_limit=300), k == 1 or len(search.trial_units()) == 1
    after = solvers[cut.like].solve([*units.hex, *cut.hexes, *[-1] * (k - len(cut.hexes))]).supplied[:-k]
    assert (cut.loss, cut.proven, cut.stopped) == (max(losses.max(), 0), is_pure, None if is_pure else "kinds")
    assert (search.count - after @ weights, set(cut.hexes) <= set(where)) == (cut.loss, True)
    assert cut.victims.tolist() == np.flatnonzero(search.supplied & ~after).tolist()
    assert search.best_cut(k, where=where, time_limit=0).loss >= search.threats(where=where).max()
    if k == 1:
        assert np.array_equal(search.exposed(where=where), (search.supplied & ~supplied).any(axis=(0, 1)))
        threats = search.threats(where=where)
        assert (threats.take(choices[:, 0]).tolist(), abs(threats).sum()) == (losses.tolist(), abs(losses).sum())


@pytest.mark.parametrize(("game", "seed"), CASES)
def test_repairs_equal_brute_force(game, seed, monkeypatch):
    monkeypatch.setattr(best_repair, "_FEWEST_BOUNDED", 0)
    scenario, rng = scenario_for(game, seed), random.Random(seed)
    now, side, around = Now.of(scenario), scenario.sides[0], neighbour_table(scenario.map.grid)
    search = scenario.solver(side).search()
    for _ in range(12):
        search.push_marker(*now.random_mark(rng))
    for marker in rng.sample([*now.markers, *now.hexside_markers], 2):
        where = rng.sample(np.flatnonzero(~scenario.map.missing).tolist(), min((~scenario.map.missing).sum(), 30))
        places, k = where, 3
        if marker in now.hexside_markers:
            places, k = sorted({tuple(sorted((a, b))) for a in where for b in around[a] if b is not None}), 2
        for value in (True, False):
            repair = search.best_repair(k, marker, value, where=np.array(where), time_limit=300)
            assert (repair.gain, repair.proven) == (most_after(search, marker, value, places, k) - search.count, True)
            after = search.copy()
            for place in repair.places.tolist():
                after.push_marker(marker, place, value)
            assert (after.count - search.count, len(repair.places) <= k) == (repair.gain, True)
            assert repair.restored.tolist() == np.flatnonzero(after.supplied & ~search.supplied).tolist()


def most_after(search, marker, value, places, k):
    most = search.count
    for at, place in enumerate(places if k else ()):
        search.push_marker(marker, place, value)
        most = max(most, most_after(search, marker, value, places[at + 1 :], k - 1))
        search.pop()
    return most


def test_a_ring_whose_first_hex_gains_nothing():
    grid = fs.Grid(7, 9, "odd-r")
    hexmap, units = fs.Map.from_features(grid), fs.Units(["blue"] * 3, grid.index(["0701", "0703", "0705"]))
    rules = fs.custom.Rules([fs.custom.Leg("line")])
    search = (
        fs.custom.Scenario(hexmap, units, rules=rules, sides=["blue", "red"], sources={"blue": "0000..0006"})
        .solver("blue")
        .search()
    )
    west = np.tile(np.arange(9) < 5, (7, 1))
    cuts = [search.best_cut(k, where=west, time_limit=300) for k in (1, 2, 3)]
    assert [(cut.loss, len(cut.hexes)) for cut in cuts] == [(0, 0), (0, 0), (3, 3)]


def test_the_next_hexes_of_rail():
    grid = fs.Grid(1, 12, "odd-r")
    hexmap = fs.Map.from_features(grid, routes={"rail": [grid.label(range(12)).tolist()]})
    rules = eastfront.Rules(loc_limit=2)
    scenario = eastfront.Scenario(
        hexmap, fs.Units(["axis"] * 2, [7, 11]), sources={"axis": np.array([0])}, converted=np.arange(3), rules=rules
    )
    search = scenario.solver("axis").search()
    repairs = [search.best_repair(k, "converted") for k in (2, 5, 7)]
    assert [(each.gain, each.places.tolist()) for each in repairs] == [
        (0, []),
        (1, [3, 4, 5]),
        (2, [3, 4, 5, 6, 7, 8, 9]),
    ]
    assert repairs[1].value
    assert not search.best_repair(1, "rail_cuts").value


@pytest.fixture(scope="module")
def spearhead():
    return fs.example("spearhead").solver("axis").search()


def stop_after(calls):
    def progress(*_):
        calls.pop()
        if not calls:
            raise KeyboardInterrupt

    return progress


def test_a_long_chain_is_found_from_a_wide_edge():
    """It is stopped after 1,000 looks at the clock, which is too soon to have tried every chain of five."""
    search = fs.example("civil-war").solver("union").search()
    repair = search.best_repair(6, "union_control", time_limit=300, progress=stop_after([0] * 1000))
    assert (repair.gain, len(repair.places), repair.proven) == (1, 5, True)


def test_an_interrupt_gives_the_best_so_far(spearhead):
    """It counts looks at the clock, so that the test does not depend on the machine's speed."""
    key, cut = spearhead.key, spearhead.best_cut(3, time_limit=300, progress=stop_after([0] * 100))
    assert (cut.loss >= 23, len(cut.victims), cut.proven, cut.stopped) == (True, cut.loss, False, "interrupt")
    assert (spearhead.key, spearhead.count) == (key, 25)
    assert spearhead.best_cut(3, time_limit=0).stopped == "time"


def test_where_the_enemy_can_reach(spearhead):
    reach = spearhead.enemy_reach(3)
    assert reach.sum() > spearhead.enemy_reach(3, stop_in_zones=True).sum() > 17
    assert reach.take(spearhead.best_cut(2, where=reach, time_limit=0.2).hexes).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda search: search.best_cut(0), "k must be from 1 to 32"),
        (lambda search: search.best_repair(33, "converted"), "k must be"),
        (lambda search: search.best_cut(2, where=[]), "where: it is empty"),
        (lambda search: search.threats(where=""), "where: it is empty"),
        (lambda search: search.best_cut(2, where=search.position[:1]), "where: an enemy could stand in none"),
        (lambda search: search.threats(where=[1211]), "could be a label or an index"),
        (lambda search: search.best_cut(2, time_limit=-1), "time_limit"),
        (lambda search: search.best_repair(2, "conversion"), "did you mean 'converted'"),
    ],
)
def test_refusals(spearhead, call, words):
    with pytest.raises(fs.ScenarioError, match=words):
        call(spearhead)
