import numpy as np
import pytest
from hypothesis import given, settings

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.engine.solving import batch, blocks
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import random_position, scenarios, sides

FRONT = eastfront.generate(60, 80, seed=1)


def jittered(scenario, worlds, seed=0):
    rng, hexes = np.random.default_rng(seed), scenario.units.hex
    steps = scenario.map.grid.neighbours(hexes.clip(0))[
        np.arange(len(hexes)), rng.integers(6, size=(worlds, len(hexes)))
    ]
    return np.where(rng.random(steps.shape) < 0.3, hexes, steps)


def singly(solver, positions):
    return np.array([solver.solve(hexes).supplied for hexes in positions], bool).reshape(positions.shape)


@pytest.mark.parametrize("worlds", [0, 1, 63, 64, 65, 256, 513, 700])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("fewest", [1, batch.FEWEST_BLOCK_WORLDS])
def test_any_number_of_worlds_equals_single_solves(monkeypatch, worlds, threads, fewest):
    monkeypatch.setattr(batch, "FEWEST_BLOCK_WORLDS", fewest)
    solver, positions = FRONT.solver("axis", threads=threads), jittered(FRONT, worlds)
    supplied = solver.solve_many(positions)
    assert supplied.dtype == bool
    assert np.array_equal(supplied, singly(solver, positions))


@settings(max_examples=200)
@given(scenarios(), sides)
def test_random_scenarios(scenario, side):
    rng, solver = np.random.default_rng(0), scenario.solver(side)
    scattered = [random_position(rng, scenario.map.grid, len(scenario.units)) for _ in range(70)]
    for positions in (np.array(scattered), jittered(scenario, 130), np.tile(scenario.units.hex, (64, 1))):
        supplied = solver.solve_many(positions)
        assert np.array_equal(supplied, singly(solver, positions))
    assert supplied[63].tolist() == Reference(scenario, side).supplied


def test_a_map_too_large_for_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_BLOCK_HEXES", 10)
    solver, positions = FRONT.solver("soviet", threads=2), jittered(FRONT, 70)
    assert np.array_equal(solver.solve_many(positions), singly(solver, positions))


@pytest.mark.parametrize("convert", [np.int16, np.asfortranarray, np.ndarray.tolist, lambda a: a[::-1]])
def test_any_integer_array_is_a_batch(convert):
    solver, positions = FRONT.solver("axis"), convert(jittered(FRONT, 70))
    assert np.array_equal(solver.solve_many(positions), singly(solver, np.array(positions)))
    assert solver.solve_many([]).shape == (0, len(FRONT.units))


@pytest.mark.parametrize("world", [5, 299, 520])
@pytest.mark.parametrize("bad", [-2, 4800, 2**32, 2**63 - 1, -(2**63)])
def test_a_hex_out_of_range_is_refused_and_harms_nothing(world, bad):
    solver, positions = FRONT.solver("axis"), jittered(FRONT, 521)
    spoilt = positions.copy()
    spoilt[world, 9] = bad
    with pytest.raises(fs.ScenarioError, match=rf"positions\[{world}, 9\] is {bad}"):
        solver.solve_many(spoilt)
    assert np.array_equal(solver.solve_many(positions), singly(solver, positions))


@pytest.mark.parametrize("bad", [FRONT.units.hex, np.zeros((3, 5), int), np.zeros((3, len(FRONT.units)))])
def test_a_batch_of_the_wrong_shape_or_type(bad):
    with pytest.raises(fs.ScenarioError, match="positions must"):
        FRONT.solver("axis").solve_many(bad)
