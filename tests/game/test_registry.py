"""What holds for every game in the registry."""

import json
from collections import Counter
from inspect import Parameter, signature
from itertools import pairwise

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.explain.facts import Explanation
from fastsupply.game.registry import PACKAGES, all_games, examples_of, game_for

EXAMPLES = [pytest.param(rules, path, id=path.stem) for rules in PACKAGES for path in examples_of(rules)]


@pytest.mark.parametrize("rules", PACKAGES)
def test_a_game_is_exported_and_has_examples(rules):
    game, name = game_for(rules), PACKAGES[rules].removeprefix("fastsupply.")
    assert game.rules == game.scenario.rules_key == rules
    assert getattr(fs, name).Scenario is game.scenario
    assert name in fs.__all__ and name in dir(fs)
    assert examples_of(rules)


def test_games_do_not_clash():
    commands = [game.commands() for game in all_games()]
    assert max(Counter(path.stem for rules in PACKAGES for path in examples_of(rules)).values()) == 1
    assert max(Counter(command.__name__ for each in commands for command in each.own).values()) == 1
    first = {}
    for turn in (each.turn for each in commands if each.turn):
        for name, option in signature(turn).parameters.items():
            if option.kind is Parameter.KEYWORD_ONLY:
                assert option.default is None or option.default is False
                assert first.setdefault(name, option) == option


@pytest.mark.parametrize(("rules", "path"), EXAMPLES)
def test_scenarios(rules, path, tmp_path):
    scenario = fs.example(path.stem)
    assert isinstance(scenario, fs.Scenario) and scenario.game is game_for(rules)
    assert isinstance(scenario.what_if, fs.whatif.WhatIf)
    assert set(scenario.sources) == set(scenario.sides) >= set(scenario.units.side)
    assert scenario.weather in (scenario.weathers or [""])
    for name in ("saved.toml", "saved.npz"):
        fs.save(scenario, tmp_path / name)
        assert fs.load(tmp_path / name) == scenario
    for side in scenario.sides:
        supply, own = scenario.solve(side), np.flatnonzero(scenario.units.side == side).tolist()
        assert all(len(column) == len(own) for column in scenario.game.unit_columns(scenario, supply, own).values())
        for outer, inner in pairwise(scenario.game.layers(supply).values()):
            assert rules == "custom" or not (inner & ~outer).any()  # its legs need not lie one inside another


@pytest.mark.parametrize(("rules", "path"), EXAMPLES)
def test_explanations(rules, path, cli):
    scenario = fs.load(path)
    units, grid = scenario.units, scenario.map.grid
    supplies = {side: scenario.solve(side) for side in scenario.sides}
    for unit, side in enumerate(units.side):
        found = supplies[side].explain(unit)
        assert isinstance(found, Explanation)
        assert (found.unit, found.supplied) == (units.id[unit], supplies[side].supplied[unit])
        assert bool(found.causes) != found.supplied
        assert not (found.blockers if found.supplied else found.path)
        assert all(units.side[units.index(name)] != side for name in found.blockers)
        assert found.path or supplies[side].via[unit] in (None, "carried", "detachment")
        if found.path:
            start = grid.index(found.path[0])  # a Soviet major city is a source without being listed
            assert scenario.sources[side].flat[start] or scenario.map.terrain.flat[start] & fs.Terrain.MAJOR_CITY
            assert found.path[-1] == found.hex
            assert all(here != there for here, there in pairwise(found.path))
        assert found.to_dict().keys() >= {"unit", "hex", "supplied", "causes", "path", "blockers"}
        assert found.to_dict()["path"] == list(found.path)
    assert json.loads(cli("explain", path, found.unit, "--json").out) == found.to_dict()
