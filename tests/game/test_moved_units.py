"""A scenario whose units have only moved shares what was packed, and is in every way what a new one would be."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsupply as fs
from fastsupply import custom, eastfront
from fastsupply.engine.planning.planner import Planner
from fastsupply.game.registry import PACKAGES, examples_of
from fastsupply.render import for_notebook

same = np.testing.assert_array_equal
EVERY_GAME = pytest.mark.parametrize("rules", PACKAGES)


def relays():
    hexmap = fs.Map.from_features(fs.Grid(8, 12, "odd-q"), terrain={"woods": "0303..0305"}, missing="0600..0604")
    units = fs.Units(["red"] * 4 + ["blue"] * 2, [26, 41, 69, 80, 52, 11], hq=[True, None, True, None, None, None])
    legs = [custom.Leg("main", from_="source", limit=4), custom.Leg("thrown", from_="main", relay="unit.hq", limit=3)]
    rules = custom.Rules(legs=legs, supplied="main or thrown")
    return custom.Scenario(hexmap, units, rules=rules, sides=["red", "blue"], sources={"red": "0003", "blue": "1107"})


def examples(rules):
    found = [fs.load(path) for path in examples_of(rules)] + ([relays()] if rules == "custom" else [])
    if rules == "colonial":  # an order refuses most moves of its unit
        found += [each.replace(orders=()) for each in found]
    return found


kept_examples = cache(examples)


def afresh(scenario, hexes):
    """By the constructors alone."""
    return type(scenario)(**scenario.arguments() | {"units": fs.Units(**scenario.units.arguments() | {"hex": hexes})})


def moved(scenario, hexes):
    return scenario.replace(units=scenario.units.replace(hex=hexes))


def outcome(make, *arguments):
    try:
        return make(*arguments)
    except fs.ScenarioError as error:
        return str(error)


def one_step(scenario):
    """The first scenario that is legal after one unit has gone to a neighbouring hex."""
    hexes = scenario.units.hex
    for unit in np.flatnonzero(hexes >= 0):
        for hex in scenario.map.grid.neighbours(hexes[unit]):
            if not isinstance(
                found := outcome(moved, scenario, np.where(np.arange(len(hexes)) == unit, hex, hexes)), str
            ):
                return found
    raise AssertionError("no unit can move")


@pytest.fixture
def packings(monkeypatch):
    made, plan = [], Planner.for_solves
    monkeypatch.setattr(Planner, "for_solves", lambda self: made.append(None) or plan(self))
    return made


@EVERY_GAME
@settings(max_examples=25)
@given(data=st.data())
def test_as_if_it_were_new(rules, data):
    scenario = data.draw(st.sampled_from(kept_examples(rules)))
    units, size = st.integers(0, len(scenario.units) - 1), scenario.map.grid.size
    for _ in range(3):
        side = data.draw(st.sampled_from(scenario.sides))
        earlier, hexes = scenario.solve(side), scenario.units.hex.copy()
        near = scenario.map.grid.neighbours(hexes[hexes >= 0]).ravel().tolist()
        for unit in data.draw(st.lists(units, min_size=1, max_size=4)):
            hexes[unit] = data.draw(st.sampled_from([-1, *near]) | st.integers(-2, size))
        found, wanted = outcome(moved, scenario, hexes), outcome(afresh, scenario, hexes)
        assert found == wanted
        if isinstance(found, str):
            continue
        for name, value in vars(wanted).items():
            if isinstance(value, list):  # what a game derives by unit
                assert getattr(found, name) == value
        supply, fresh = found.solve(side), wanted.solver(side).solve(hexes)
        assert supply.scenario is found and supply.program is earlier.program
        for name in ("supplied", "layers", "position", "via"):
            same(getattr(supply, name), getattr(fresh, name))
        own = np.flatnonzero(found.units.side == side).tolist()
        assert found.game.unit_columns(found, supply, own) == found.game.unit_columns(wanted, fresh, own)
        for each in (unit, data.draw(units)):
            assert supply.explain(each) == fresh.explain(each)
        same(supply.solver.search().position, hexes)
        same(earlier.position, scenario.units.hex)
        same(earlier.supplied, scenario.solve(side).supplied)
        scenario = found


@EVERY_GAME
def test_pictures_and_pickles_are_of_the_new_scenario(rules):
    first = examples(rules)[-1]
    side, size = first.sides[0], len(pickle.dumps(first))
    first.solve(side)
    assert len(pickle.dumps(first)) == size
    second = one_step(first)
    supply = second.solve(side)
    assert for_notebook(supply) == for_notebook(afresh(first, second.units.hex).solve(side))
    assert for_notebook(supply) != for_notebook(first.solve(side))
    assert pickle.loads(pickle.dumps(supply)).scenario == second


@EVERY_GAME
def test_each_side_is_packed_once(rules, packings):
    first = examples(rules)[-1]
    second = one_step(first)  # before anything is packed
    rebuilt = fs.Units(**first.units.arguments())
    shouted = rebuilt.replace(side=[side.upper() for side in rebuilt.side])
    others = [first.replace(units=rebuilt, map=first.map), first.replace(units=shouted), one_step(second)]
    packings.clear()
    for threads, scenario in enumerate([second, first, *others], 1):
        for side in first.sides:
            assert scenario.solve(side.upper(), threads=threads).solver.threads == threads
    assert len(packings) == len(first.sides)
    with pytest.raises(fs.ScenarioError, match="threads"):
        first.solve(side, threads=True)


@EVERY_GAME
def test_any_other_change_is_packed_again(rules):
    first = examples(rules)[-1]
    side, units = first.sides[0], first.units
    program = first.solve(side).program
    changes = [{"units": units.replace(**{flag: ~getattr(units, flag)})} for flag in ("combat", "zoc")]
    changes += [{"units": units, "sources": dict.fromkeys(first.sides, "")}, {"rules": first.rules.replace()}]
    for change in changes:
        assert first.replace(**change).solve(side).program is not program
    with pytest.raises(fs.ScenarioError, match="unknown argument"):
        first.replace(units=units, game=first.game)


def test_a_property_of_one_is_not_one_of_true():
    first = relays()
    counted = first.units.replace(hq=[cell and 1 for cell in first.units.get("hq")])
    assert first.replace(units=counted).solve("red").program is not first.solve("red").program


def test_civil_war_points_received_are_kept_and_a_berth_is_checked():
    first = fs.example("civil-war")
    first = first.replace(received={first.units.id[0]: 1})
    second = one_step(first)
    assert second.received == first.received and second.solve("union").program is first.solve("union").program
    boat = next(unit for unit, kind in enumerate(first.units.get("kind")) if kind == "river-transport")
    with pytest.raises(fs.ScenarioError, match=r"navigable|bank"):
        moved(first, np.where(np.arange(len(first.units)) == boat, 0, first.units.hex))


def test_a_colonial_order_is_checked_from_the_new_hex():
    first = fs.example("colonial")
    unit = first.units.index(first.orders[0].unit)
    with pytest.raises(fs.ScenarioError, match="off the map"):
        moved(first, np.where(np.arange(len(first.units)) == unit, -1, first.units.hex))
    hex = int(first.map.grid.neighbours(first.units.hex[unit]).max())
    marching = first.replace(orders=[replace(first.orders[0], route=[hex], to=())])
    assert moved(marching, np.where(np.arange(len(first.units)) == unit, hex, first.units.hex)).orders[0].route == ()


def test_a_subclass_is_built_afresh():
    class Depot(eastfront.Scenario):
        def __init__(self, map, units, **arguments):
            super().__init__(map, units, **arguments | {"sources": {"axis": units.hex[:1]}})

    first = Depot(fs.Map.from_features(fs.Grid(1, 30, "odd-q")), fs.Units(["axis"] * 2, [0, 29]))
    assert first.solve("axis").supplied.tolist() == [True, False]
    assert moved(first, [28, 29]).solve("axis").supplied.tolist() == [True, True]


@EVERY_GAME
def test_nothing_outlives_the_scenarios(rules):
    first = examples(rules)[-1]
    side, second = first.sides[0], one_step(first)
    planner, scenario = weakref.ref(first.solve(side).solver._planner), weakref.ref(first)
    del first
    gc.collect()
    assert scenario() is None and planner() is second.solve(side).solver._planner
    del second
    gc.collect()
    assert planner() is None


@EVERY_GAME
def test_threads_may_share_what_is_packed(rules):
    first, rng = examples(rules)[-1], np.random.default_rng(0)
    hexes, side = first.units.hex, first.sides[0]
    positions = np.where(rng.random((200, len(hexes))) < 0.3, -1, hexes)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda hexes: moved(first, hexes).solve(side).supplied, positions))
    same(found, first.solver(side).solve_many(positions))
