"""Searches and batches in which markers and the weather change too, under East Front rules, against one scipy solve."""

from itertools import cycle

import numpy as np
import pytest

import fastsupply as fs
from bench.workloads import SEED, best_in_turns
from fastsupply.benchmark.baseline import ScipyBaseline
from fastsupply.benchmark.rates import MOVES, random_moves

TABLE = "The whole game (against scipy)"
CUTS, PLANS, GAMES = 1000, 200, 1000
FOOT = {"enter": {"woods": 2, "marsh": 3, "swamp": "barred"}, "along": {"main_road": "1/2"}}


def test_whole_game(note, work):
    if work.name not in ("board", "campaign"):
        pytest.skip("a thousand games' masks would not fit in memory")
    scenario, solver, rng = work.scenario, work.solver, np.random.default_rng(SEED)
    baseline, positions = ScipyBaseline(solver.program), cycle(work.positions)
    live_rail = np.flatnonzero(solver.solve(scenario.units.hex).rail & (scenario.map.sides_with(fs.Hexside.RAIL) != 0))
    cuts, moves = rng.choice(live_rail, CUTS).tolist(), random_moves(scenario, MOVES)
    plans = [each[: 20 * PLANS].reshape(PLANS, 20) for each in moves]
    games, weathers = work.jittered(GAMES), rng.choice(scenario.weathers, GAMES).tolist()
    masks = np.zeros((GAMES, scenario.map.grid.size), bool)
    masks[np.arange(GAMES)[:, None], rng.choice(live_rail, (GAMES, 8))] = True
    varied = {"markers": {"rail_cuts": masks.reshape(GAMES, *scenario.map.grid.shape)}, "weather": weathers}
    plain, cutting, both, wandering = solver.search(), solver.search(), scenario.search(), solver.search()
    foot, layers = wandering.costs_number(FOOT), np.empty((GAMES, 3, *scenario.map.grid.shape), bool)

    def cut_each():
        counts = []
        for hex in cuts:
            cutting.push_marker("rail_cuts", hex, True)
            counts.append(cutting.count)
            cutting.pop()
        return counts

    def push_and_pop(push, argument):
        push(argument)
        wandering.pop()

    def expected(hexes, **changes):
        return ScipyBaseline(scenario.replace(**changes).program(work.side)).supplied(hexes)

    worst = np.argmin(counts := cut_each())
    assert counts[worst] == expected(scenario.units.hex, rail_cuts=np.array([cuts[worst]])).sum() < plain.count
    first = expected(games[0], rail_cuts=np.flatnonzero(masks[0]), weather=weathers[0])
    assert np.array_equal(solver.solve_many(games, **varied)[0], first)
    timed = {
        "scipy": (lambda: baseline.supplied(next(positions)), 1),
        "a rail cut pushed, counted and popped": (cut_each, CUTS),
        "`evaluate`, a plan of 20 moves": (lambda: plain.evaluate(*plans), PLANS),
        "`evaluate`, once rail cuts are in use": (lambda: cutting.evaluate(*moves), MOVES),
        "`evaluate`, both sides": (lambda: both.evaluate(*moves), MOVES),
        "`push_weather` and `pop`": (lambda: push_and_pop(wandering.push_weather, "mud"), 1),
        "`push_position` and `pop`": (lambda: push_and_pop(wandering.push_position, next(positions)), 1),
        "`reachable`, 6 points": (lambda: [wandering.reachable(unit, 6, foot) for unit in range(200)], 200),
        "`solve_many`, own cuts and weather": (lambda: solver.solve_many(games, **varied), GAMES),
        "`layers_many`, the same": (lambda: solver.layers_many(games, out=layers, **varied), GAMES),
    }
    times = best_in_turns(timed)
    for row, seconds in times.items():
        note(TABLE, row, work.name, seconds, None if row == "scipy" else times["scipy"])
