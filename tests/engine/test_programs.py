"""Generated programs equal the interpreter, through every call."""

import itertools
import os
import random

import numpy as np
import pytest

from fastsupply import whatif
from fastsupply.engine.analysis.trials import Sweep
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.planning.stages import spreads
from fastsupply.engine.search import states as search_state
from fastsupply.engine.solving.blocks import suits_blocks
from tests.engine.interpreter import Interpreter
from tests.engine.programs import Game, Scenario, scenario_of

SEEDS = range(int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("LAST_SEED", 70)))
# Rare cases: conditions on steps that must not bind links or the hub, and a circle that loses a link.
SEEDS = sorted({*SEEDS, 119, 594, 2597})


def hexes(mask):
    return set(np.flatnonzero(mask).tolist())


def nearby(game, hex, rng):
    if hex < 0 or rng.random() < 0.2:
        return game.somewhere()
    return int(rng.choice([hex, *game.grid.neighbours(hex)]))


@pytest.mark.parametrize("seed", SEEDS)
def test_solve(seed):
    game = Game(seed)
    solver = scenario_of(game).solver("ours")
    for position in (game.position, [game.somewhere() for _ in game.position], [-1] * len(game.position)):
        supply, expected = solver.solve(position), Interpreter(game, position)
        assert [hexes(layer) for layer in supply.layers] == [expected.value(term) for term in game.layers]
        assert hexes(supply.reach) == expected.value(game.reach)
        assert supply.supplied.tolist() == expected.supplied()
        assert supply.position.tolist() == position


@pytest.mark.parametrize("seed", SEEDS)
def test_search(seed, monkeypatch):
    monkeypatch.setattr(search_state, "SPARE_LOG", 100 if seed % 2 else 10_000)
    monkeypatch.setattr(spreads, "LEAST_PATIENCE", 64 if seed % 3 else 1)
    game, rng = Game(seed), random.Random(seed)
    solver, weights = scenario_of(game).solver("ours"), np.arange(len(game.position)) % 4
    search, line = solver.search(weights=weights), [game.position]
    for _ in range(60):
        if len(line) > 1 and rng.random() < 0.3:
            search.pop()
            line.pop()
        else:
            position, unit = list(line[-1]), rng.randrange(len(game.position))
            position[unit] = nearby(game, position[unit], rng)
            before, after = search.supplied, solver.solve(position).supplied
            assert search.evaluate([unit], [position[unit]]) == after @ weights
            search.push(unit, position[unit])
            assert search.changed.tolist() == np.flatnonzero(before != after).tolist()
            line.append(position)
        expected = solver.solve(line[-1]).supplied
        assert (search.supplied.tolist(), search.count) == (expected.tolist(), expected @ weights)
        search._play.states[0].run.stale_repairs += 1000 * (rng.random() < 0.2)
        search = search.copy() if rng.random() < 0.05 else search
    assert search.supplied.tolist() == Interpreter(game, line[-1]).supplied()
    # The repaired planes are right in every hex, and not only where units stand.
    fresh, plan = solver.search(hexes=line[-1]), solver.variants.own.count_plan
    for number in plan.reads:
        planes = [
            each._play.states[0].run.memory.reshape(-1)[number * len(plan.exists) :][: len(plan.exists)]
            for each in (search, fresh)
        ]
        assert np.array_equal(planes[0] & plan.exists, planes[1] & plan.exists)


@pytest.mark.parametrize("seed", SEEDS)
def test_threats_and_reliefs(seed):
    game = Game(seed)
    search, count = scenario_of(game).solver("ours").search(), len(game.position)
    for trial, gains in enumerate((-search.threats().ravel(), search.reliefs().ravel())):
        results = []
        for each in search._trials(trial, None):
            tried = np.flatnonzero(each.may_stand(np.arange(game.grid.size)))
            apart = [Sweep.in_full(hex) for hex in tried[:, None]]  # with no shortcut, and no step from hex to hex
            changes = np.concatenate([search._scorer.after_trials(count, one, 1, None) for one in apart]) - search.count
            results.append(changes)
            if each.model is None:
                hex = int(tried[abs(changes).argmax()])
                position = [*game.position, *([hex, -1] if trial == 0 else [-1, hex])]
                assert changes[abs(changes).argmax()] == sum(Interpreter(game, position).supplied()) - search.count
        assert gains[tried].tolist() == (np.max if trial else np.min)(results, axis=0).tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_solve_many(seed):
    game, rng = Game(seed, plain=seed % 4 > 0), random.Random(seed)
    solver = scenario_of(game).solver("ours")
    for moving in (1, 0.1):
        positions = [
            [nearby(game, hex, rng) if rng.random() < moving else hex for hex in game.position] for _ in range(70)
        ]
        supplied = solver.solve_many(positions)
        assert supplied.tolist() == [solver.solve(position).supplied.tolist() for position in positions]
    assert supplied[-1].tolist() == Interpreter(game, positions[-1]).supplied()


@pytest.mark.parametrize("seed", SEEDS)
def test_what_if(seed):
    """Exactly one of three bundles of events happens in each world, and an outcome says how often each did."""
    game, rng = Game(seed, plain=seed % 4 > 0), random.Random(seed)
    label, present = game.grid.label, sorted(set(range(game.grid.size)) - game.missing)
    events, worlds = [], []
    for bundle in range(3):
        cut, cleared, bridges = rng.sample(present, 4), rng.sample(present, 6), rng.sample(game.pairs, 12)
        unit, hex = rng.randrange(len(game.position)), rng.choice(present)
        same = {"together": str(bundle), "one_of": "all", "chance": 0.25 + 0.25 * (bundle == 0), "name": str(bundle)}
        events += [
            whatif.Event("cut-rail", hexes=[*map(label, cut)], **same),
            whatif.Event("lose-source", hexes=[*map(label, cleared)], **same),
            whatif.Event("blow-bridge", hexsides=[f"{label(a)}/{label(b)}" for a, b in bridges], **same),
            whatif.Event("move", unit=str(unit), to=label(hex), **same),
        ]
        markers = {
            "cuts": game.markers["cuts"] | {*cut},
            "flags": game.markers["flags"] - {*cleared},
            "bridges": game.markers["bridges"] | {*bridges} | {(b, a) for a, b in bridges},
        }
        worlds.append(
            Interpreter(game, [hex if each == unit else at for each, at in enumerate(game.position)], markers)
        )
    watched = min(game.friends, default=None)
    if watched is None:
        return
    outcome = whatif.run(Scenario(game, events), "ours", worlds=300, watch=[watched])
    shares = [next(each.frequency for each in outcome.influences(watched) if each.event == str(n)) for n in range(3)]
    reached = [np.isin(np.arange(game.grid.size), list(world.value(game.reach))) for world in worlds]
    on_map = [[unit in game.friends and hex is not None for unit, hex in enumerate(world.stations)] for world in worlds]
    assert np.allclose(outcome.hex_probability.ravel(), np.dot(shares, reached))
    assert np.allclose(outcome.probability, np.dot(shares, [world.supplied() for world in worlds]))
    assert np.allclose(outcome.on_map, np.dot(shares, on_map))


def test_the_programs_use_every_kernel_in_solves_and_in_blocks():
    kernels, in_blocks = set(), set()
    for seed, plain in itertools.product(range(100), (False, True)):
        plan = Planner(scenario_of(Game(seed, plain=plain)).program("ours")).for_counts()
        kernels |= {stage.kernel for stage in plan.every_stage()}
        in_blocks |= {stage.kernel for stage in plan.stages if suits_blocks(plan)}
    assert in_blocks >= {"formula", "stencil", "net", "dense", "waves in windows", "waves", "flood"}
    assert kernels == in_blocks | {"any", "links", "lists", "repeat", "walk"}
