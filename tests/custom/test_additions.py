"""Own HQs, exempt ends, shared allowances, bonds, stacks, wrap-around, links and places, mixed at random."""

import random

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom, whatif
from fastsupply.custom.language import compiler
from tests.custom.full_worlds import full_world, wide_world
from tests.custom.reference import Reference
from tests.custom.test_answers import check_batches_and_searches, check_markers_that_may_change, check_solves
from tests.custom.test_explain import check_explanations
from tests.custom.test_files import check_round_trip
from tests.custom.worlds import scenario_of
from tests.geometry import neighbour_table

same = np.testing.assert_array_equal
CHECKS = [check_solves, check_batches_and_searches, check_markers_that_may_change, check_explanations]


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("seed", range(18))
def test_random_rules_equal_the_reference(check, seed, monkeypatch):
    monkeypatch.setattr(compiler, "MOST_BRANCHES", 0 if seed % 3 else 99)
    check(seed, full_world)


@pytest.mark.parametrize("seed", range(4))
def test_maps_of_several_words_equal_the_reference(seed):
    world, rng = wide_world(seed), random.Random(seed)
    scenario = scenario_of(world)
    solver, position = scenario.solver("blue"), scenario.units.hex.tolist()
    search = solver.search()
    for _ in range(12):
        unit = rng.randrange(len(position))
        position[unit] = rng.choice([hex for hex in neighbour_table(world["grid"])[position[unit]] if hex is not None])
        search.push(unit, position[unit])
        same(search.supplied, solver.solve(position).supplied)
    expected, supply = Reference(world, "blue", position), search.supply()
    assert search.supplied.tolist() == expected.supplied
    for leg, costs in expected.costs.items():
        assert set(np.flatnonzero(supply.layer(leg))) == set(costs), leg


@pytest.mark.parametrize("seed", range(40))
def test_many_hqs_have_the_slack_of_a_few(seed, monkeypatch):
    """A few HQs get a leg each, and those legs are held against slow references elsewhere."""
    found = []
    for most in (0, 99):
        monkeypatch.setattr(compiler, "MOST_BRANCHES", most)
        supply = scenario_of(full_world(seed)).solve("blue")
        found.append([supply.supplied, supply.slack, supply.shortfall])
    same(*found)


@pytest.mark.parametrize("seed", range(12))
def test_random_scenarios_are_saved_checked_and_drawn(seed, tmp_path, cli):
    check_round_trip(scenario := scenario_of(full_world(seed)), tmp_path)
    assert cli("check", tmp_path / "saved.toml").out.count("\nLeg ") == len(scenario.rules.legs)
    fs.draw(scenario.solve("blue"), tmp_path / "picture.svg", unit=0)
    is_shown = not scenario.map.missing.item(scenario.map.grid.index("Capital"))
    assert (">Capital<" in (tmp_path / "picture.svg").read_text(encoding="utf-8")) == is_shown


@pytest.mark.parametrize("layout", ["odd-q", "even-q", "odd-r", "even-r"])
@pytest.mark.parametrize(("within", "turns"), [(1, 1), (1, 2), (4, 1), (4, 2)])
def test_a_unit_wanders_across_the_seam(layout, within, turns):
    grid = fs.Grid(7, 6, layout, wrap=True)
    around, steps = neighbour_table(grid), np.zeros((grid.size, grid.size))
    for start in range(grid.size):
        disc = {start}
        for _ in range(within):
            disc |= {near for hex in disc for near in around[hex]} - {None}
        steps[start, list(disc)] = 1 / len(disc)
    scenario = custom.Scenario(
        fs.Map.from_features(grid),
        fs.Units(["blue"], [18], id=["scout"]),
        rules=custom.Rules([], supplied="source"),
        sides=["blue", "red"],
        sources={"blue": np.array([17, 23, 29, 3])},
        what_if=whatif.WhatIf(events=[whatif.Event("move", unit="scout", within=within)]),
    )
    exact = np.linalg.matrix_power(steps, turns)[18, [17, 23, 29, 3]].sum()
    assert whatif.run(scenario, "blue", worlds=200_000, turns=turns).probability[0] == pytest.approx(exact, abs=0.004)
