"""What a game AI asks of a search and of a batch, under the relays shape with two grades."""

from itertools import cycle

import numba
import numpy as np
import pytest

from bench.shapes import in_play
from bench.workloads import SEED, Workload, best_in_turns
from fastsupply import custom
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.benchmark.rates import duration, random_moves

TABLE = "A game AI, under relays (against scipy)"
MOVES, PLIES, GAMES, POINTS = 4000, 2000, 1024, 8


@pytest.fixture(scope="session")
def game(work):
    if work.name not in ("board", "campaign"):
        pytest.skip("these rules name the generated maps' features, and a thousand continents would not fit in memory")
    scenario = in_play(work.scenario)
    rules = scenario.rules.replace(grades=[custom.Grade("full", "draw"), custom.Grade("half", "throw")])
    return Workload(work.name, scenario.replace(rules=rules))


@numba.njit
def worth(search, unit, grade, layer):
    margin = search.slack_of(unit) if search.is_supplied(unit) else -min(search.shortfall_of(unit), 99.0)
    return search.count_in(grade) + search.layer_size(layer, 0) + margin


@numba.njit
def score_moves(search, units, hexes, grade, layer):
    total = 0.0
    for at in range(len(units)):
        search.push(units[at], hexes[at])
        total += worth(search, units[at], grade, layer) if grade >= 0 else search.count
        search.pop()
    return total


@numba.njit
def change_units(search, numbers):
    total = 0
    for number in numbers:
        search.push_unit(number)
        total += search.count
        search.pop()
    return total


@numba.njit
def reach_all(search, units, table):
    total = 0
    for unit in units:
        total += len(search.reachable(unit, POINTS, table))
    return total


@numba.njit
def dial_all(neighbours, prices, is_open, starts, limit):
    """Dial's search over byte tables, with everything prepared. It lists each unit's hexes in the order found."""
    best, found, total = np.full(len(is_open), 255, np.uint8), np.empty(len(is_open), np.int64), 0
    buckets, sizes = np.empty((limit + 1, 4096), np.int32), np.zeros(limit + 1, np.int64)
    for start in starts:
        best[start], buckets[0, 0], sizes[0], count = 0, start, 1, 0
        for cost in range(limit + 1):
            for at in range(sizes[cost]):
                hex = buckets[cost, at]
                if best[hex] == cost:
                    found[count], count = hex, count + 1
                    for side in range(6):
                        further, other = cost + prices[hex, side], neighbours[hex, side]
                        if further <= limit and further < best[other] and is_open[other]:
                            best[other], buckets[further, sizes[further]] = further, other
                            sizes[further] += 1
            sizes[cost] = 0
        hexes = found[:count].copy()
        for hex in hexes:
            best[hex] = 255
        total += len(hexes)
    return total


def dial_tables(game, baseline):
    way, units = game.solver.program.compiler.legs["draw"].spread.way, game.scenario.units
    prices, is_open = np.full((game.grid.size, 6), 200, np.uint8), game.scenario.standing_room("axis").ravel().copy()
    for price, steps in way.prices:
        prices[baseline.targets(steps.mask) >= 0] = price
    is_open[units.hex[units.side != "axis"]] = False
    return baseline.neighbours.clip(0), prices, is_open, way.units(POINTS)


def test_calls(note, game):
    """On the campaign, the goals are 1,000 for a scored move, 10 for all the slack, and 1.5 for `reachable`."""
    solver, units, positions = game.solver, game.scenario.units, cycle(game.positions)
    baseline, (movers, hexes) = ScipyBaseline(solver.program), random_moves(game.scenario, 2 * MOVES)
    own = units.side[movers] == "axis"
    plain, scored, changing, marching, whole = (solver.search() for _ in range(5))
    moves, grade, layer = (movers[own], hexes[own]), scored.grade_number("full"), scored.layer_number("throw")
    numbers = np.array([changing.unit_number(unit, zoc=False, combat=False) for unit in movers[:MOVES]])
    *tables, limit = dial_tables(game, baseline)
    truck, marchers = marching.costs_number("truck"), moves[0][:500]
    assert reach_all(marching, marchers, truck) == dial_all(*tables, units.hex[marchers], limit)
    next_move = cycle(zip(*moves, strict=True))

    def all_slack():
        whole.push(*next(next_move))
        slack = whole.supply().slack
        whole.pop()
        return slack

    timed = {
        "scipy": (lambda: baseline.supplied(next(positions)), 1),
        "a move pushed, counted and popped": (lambda: score_moves(plain, movers, hexes, -1, -1), len(movers)),
        "a friend's move, scored by `count_in`, `layer_size` and its slack or shortfall": (
            lambda: score_moves(scored, *moves, grade, layer),
            own.sum(),
        ),
        "`push_unit`, counted and popped": (lambda: change_units(changing, numbers), MOVES),
        "`evaluate` by grades": (lambda: scored.evaluate(movers, hexes, grades={"full": 2, "half": 1}), len(movers)),
        "`search.supply().slack`": (all_slack, 1),
        "Dial": (lambda: dial_all(*tables, units.hex[marchers], limit), len(marchers)),
        "reachable": (lambda: reach_all(marching, marchers, truck), len(marchers)),
    }
    times = best_in_turns(timed, 3)
    scipy, dial, reachable = (times.pop(name) for name in ("scipy", "Dial", "reachable"))
    for row, seconds in times.items():
        note(TABLE, row, game.name, seconds, scipy)
    note(TABLE, "`reachable`, 8 truck points (against Dial's search)", game.name, reachable, dial)


@numba.njit
def play_out(search, units, hexes, losses, truck, grade, layer, calls):
    """Each ply moves a unit, and every fourth costs it a step. It plays given moves, with only the first `calls` kinds."""
    total = 0.0
    for ply in range(len(units)):
        if calls > 2:
            total += len(search.reachable(units[ply], POINTS, truck))
        search.push(units[ply], hexes[ply])
        if calls > 1 and ply % 4 == 0:
            search.push_unit(losses[ply])
        if calls > 3:
            total += worth(search, units[ply], grade, layer)
    while search.depth:
        search.pop()
    return total


def shares(times):
    whole = sum(times.values())
    return f"{duration(whole)}: " + ", ".join(f"{name} {seconds / whole:.0%}" for name, seconds in times.items())


def test_a_playout(note, game):
    """A call's share is what the playout gains in time when that call is added to those before it."""
    search, rng = game.scenario.search(), np.random.default_rng(SEED)
    units, truck, hexes = rng.integers(len(game.scenario.units), size=PLIES), search.costs_number("truck"), []
    losses = np.array([search.unit_number(unit, zoc=False) for unit in units])
    for unit in units:
        hexes.append(rng.choice(search.reachable(unit, POINTS, truck)))
        search.push(unit, hexes[-1])
    while search.depth:
        search.pop()
    plies = (units, np.array(hexes), losses, truck, search.grade_number("full"), search.layer_number("throw"))
    names = ("`push` and `pop`", "`push_unit`", "`reachable`", "scoring")
    times = best_in_turns({name: (lambda n=n: play_out(search, *plies, n), PLIES) for n, name in enumerate(names, 1)})
    added = dict(zip(names, np.diff([0, *times.values()]).clip(0), strict=True))
    note(TABLE, "one ply of a playout, for both sides", game.name, shares(added))


def test_a_step_of_many_games(note, game):
    solver, units, rng = game.solver, game.scenario.units, np.random.default_rng(SEED)
    games, movers = game.jittered(GAMES), rng.integers(len(units), size=GAMES)
    world = {
        "markers": {"rail_cuts": rng.choice(np.flatnonzero(game.scenario.markers["converted"]), (GAMES, 8))},
        "weather": rng.choice(game.scenario.weathers, GAMES).tolist(),
        "properties": {"zoc": units.zoc & (rng.random(games.shape) < 0.8)},
    }
    planes, supplied = ["railway", "throw", "rail_cuts", "axis", "soviet"], np.empty(games.shape, bool)
    seen, legal = np.empty((GAMES, len(planes), *game.grid.shape), bool), np.empty((GAMES, *game.grid.shape), bool)
    calls = {
        "`layers_many`": (lambda: solver.layers_many(games, planes=planes, out=seen, supplied=supplied, **world), 1),
        "`reachable_many`": (lambda: solver.reachable_many(games, movers, POINTS, "truck", out=legal, **world), 1),
    }
    note(TABLE, "a step of 1,024 games", game.name, shares(best_in_turns(calls)))
