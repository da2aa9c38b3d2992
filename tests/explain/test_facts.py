"""What the one explainer promises of any game: the shape of its facts, and its advice in cases that once went wrong."""

import gc
import json
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom, eastfront
from fastsupply.custom import Leg

KEYS = {"kind", "text", "hexes", "units", "name", "cost", "limit", "causes"}


def column(rows, legs, units, *, terrain=None, routes=None, markers=None, columns=1, **rules):
    """The source is at the top. A unit is its id, its hex and its properties, and an id in R is an enemy's."""
    grid = fs.Grid(rows, columns, "odd-q", first="0101")
    names = {name for _, _, more in units for name in more}
    properties = {
        name: [more.get(name, True if name in ("combat", "zoc") else None) for *_, more in units] for name in names
    }
    ids, hexes = [unit[0] for unit in units], [grid.index(unit[1]) for unit in units]
    return custom.Scenario(
        fs.Map.from_features(grid, terrain=terrain, routes=routes),
        fs.Units(["red" if name[0] == "R" else "blue" for name in ids], hexes, id=ids, **properties),
        rules=custom.Rules(legs, **rules),
        sides=["blue", "red"],
        sources={"blue": "0101"},
        markers=markers,
    )


def told(scenario, unit="A"):
    return scenario.solve("blue").explain(unit)


def test_a_fringe_is_not_counted_in_the_cost():
    legs = [Leg("railway", steps="rail"), Leg("hub", relay="unit.trucks", limit=5)]
    units = [("Hub", "0103", {"trucks": 1}), ("A", "0111", {})]
    found = told(column(11, legs, units, routes={"rail": ["0101 0102 0103"]}, supplied="near(railway) or near(hub)"))
    (fact,) = (fact for fact in found.facts if fact.kind == "too-far")
    assert (fact.name, fact.units, fact.cost, fact.limit) == ("hub", ("Hub",), 7, 5)
    assert found.remedies == (("move A to 0109",),)


def test_a_relay_that_is_only_a_test_is_named_and_moved():
    legs = [Leg("haul", limit=3), Leg("draw", from_="source or friend(unit.extender) and near(haul)", limit=2)]
    found = told(column(7, legs, [("Ext", "0106", {"extender": True}), ("A", "0107", {})]))
    assert found.causes == (
        "draw would cost 6, limit 2",
        "Ext is in range but is itself cut off",
        "  haul would cost 4, limit 3",
    )
    assert found.facts[1].units == ("Ext",) and found.facts[1].causes[0].cost == 4
    assert found.remedies == (("move A to 0103",), ("move Ext to 0105",))


def test_a_relay_is_not_moved_away_from_those_that_it_supplies():
    legs = [Leg("draw", limit=9), Leg("throw", relay="unit.hq", limit=1)]
    units = [("HQ", "0103", {"hq": True}), ("A", "0109", {})]
    assert ("move HQ to 0108",) in told(column(9, legs, units, supplied="throw")).remedies
    assert told(column(9, legs, [*units, ("B", "0102", {})], supplied="throw")).remedies == (("move A to 0104",),)


@pytest.mark.parametrize(
    ("water", "leg", "supplied", "end"),
    [("sea", {}, "near(draw)", "0102"), ("lake", {"direction": "inward"}, "draw", "0102")],
)
def test_no_unit_is_moved_to_where_it_cannot_stand(water, leg, supplied, end):
    legs, costs = [Leg("draw", costs="truck", limit=5, **leg)], {"truck": {"enter": {water: "barred"}}}
    found = told(column(5, legs, [("A", "0105", {})], terrain={water: "0103"}, costs=costs, supplied=supplied))
    assert found.remedies == ((f"move A to {end}",),)


@pytest.mark.parametrize(("near", "distance"), [("source", 4), ("depot", 3), ("friend(unit.hq)", 3)])
def test_a_limit_in_hexes_gives_the_distance(near, distance):
    units = [("HQ", "0102", {"hq": True}), ("A", "0105", {})]
    scenario = column(5, [Leg("haul", limit=9)], units, terrain={"depot": "0102"}, supplied=f"haul and near({near}, 2)")
    assert told(scenario).causes == (f"it is {distance} hexes from `{near}`, limit 2",)


def test_a_zone_is_named_with_the_unit_that_would_cancel_it():
    found = told(column(6, [Leg("line")], [("A", "0106", {}), ("Red", "0203", {})], columns=2))
    assert [(fact.kind, fact.units) for fact in found.facts] == [("zone", ("Red",))]
    assert found.facts[0].endswith("cancels it") and found.blockers == ("Red",)
    assert [[action.kind for action in remedy] for remedy in found.remedies] == [["remove"], ["place"], ["move"]]


def test_an_enemy_is_named_even_if_the_unit_is_also_too_far_away():
    found = told(column(9, [Leg("line", limit=2)], [("A", "0109", {}), ("Red", "0106", {"zoc": False})]))
    assert [(fact.kind, fact.units) for fact in found.facts] == [("enemy", ("Red",)), ("still-too-far", ())]
    assert found.remedies == (("move A to 0103",),)
    assert found.blockers == ()  # removing it would not be enough


def test_a_unit_that_must_move_anyway_removes_only_the_enemies_that_still_matter():
    units = [("A", "0109", {}), ("Red", "0102", {"zoc": False}), ("Rear", "0106", {"zoc": False})]
    found = told(column(9, [Leg("line", limit=3)], units))
    assert {unit for fact in found.facts for unit in fact.units} == {"Red", "Rear"}
    assert found.remedies == (("remove Red", "move A to 0104"), ("move A to 0101",))


def test_a_relay_has_no_dead_end_once_the_obstacle_is_named():
    legs = [Leg("draw", limit=2), Leg("throw", relay="unit.hq", limit=3)]
    units = [("HQ", "0105", {"hq": True}), ("A", "0107", {}), ("Red", "0101", {"zoc": False})]
    found = told(column(9, legs, units, supplied="draw or throw"))
    assert [fact.kind for top in found.facts for fact in top.walk()] == ["relay", "enemy", "still-too-far"]


def test_what_cuts_off_a_port_is_nested_under_it():
    legs = [Leg("land", from_="source or (port and any(port and land))", limit=3)]
    units = [("A", "0111", {}), ("Red", "0102", {"zoc": False})]
    assert told(column(12, legs, units, terrain={"port": "0103 0110"})).causes == (
        "land could start at 0110, which is itself cut off",
        "  supply could start at 0103, which is itself cut off",
        "    land is cut at 0102 by Red",
    )


@pytest.mark.parametrize("name", ["move", "place", "remove", "marker", "costs", "barred", "named", "hex"])
def test_a_users_name_is_not_taken_for_one_of_the_explainers_own(name):
    def advice(name):
        legs = [Leg("draw", limit=5, blocked=name), Leg("throw", relay="unit.hq", limit=3, blocked="false")]
        units = [("HQ", "0102", {"hq": True}), ("A", "0107", {})]
        scenarios = [
            column(9, legs, units, markers={name: "0103"}, supplied="throw"),
            column(9, legs, [units[0], ("A", "0105", {})], markers={name: "0102"}, supplied="throw"),
            column(9, [Leg("line")], units, terrain={name: "0103"}, supplied=f"line and {name}"),
            column(9, [Leg(name, from_="depot")], units, terrain={"depot": ""}),
        ]
        return [str(told(scenario)) for scenario in scenarios]

    assert advice(name) == [text.replace("xyz", name) for text in advice("xyz")]


@pytest.mark.parametrize(
    ("supplied", "cause"),
    [
        ("source", "`source` does not hold at 0103"),
        ("line and unit.range", "`supplied` is false wherever it stands: it has no range"),
    ],
)
def test_a_test_that_no_leg_could_mend_is_quoted(supplied, cause):
    units = [("A", "0103", {}), ("B", "0101", {"range": 1})]
    assert told(column(3, [Leg("line")], units, supplied=supplied)).causes == (cause,)


@pytest.mark.parametrize(
    ("blocked", "remedy"),
    [
        ("near(enemy, 5)", "remove Red"),
        ("any(enemy)", "remove Red"),
        ("near(mined, 5)", "clear mined at 0201"),
        ("not any(bridged)", "set bridged at 0101"),
    ],
)
def test_what_acts_from_afar_is_found(blocked, remedy):
    units, markers = [("A", "0109", {}), ("Red", "0201", {})], {"mined": "0201", "bridged": ""}
    assert told(column(9, [Leg("line", blocked=blocked)], units, markers=markers, columns=2)).remedies[0] == (remedy,)


def test_two_legs_that_are_both_needed_are_both_opened():
    legs = [Leg("food", blocked="mined"), Leg("fuel", from_="source", blocked="burnt")]
    scenario = column(
        6, legs, [("A", "0106", {})], markers={"mined": "0102", "burnt": "0104"}, supplied="food and fuel"
    )
    assert told(scenario).remedies[0] == ("clear mined at 0102", "clear burnt at 0104")


def test_a_results_own_markers_are_explained():
    scenario = column(6, [Leg("line", steps="not mined")], [("A", "0106", {})], markers={"mined": ""})
    solver = scenario.solver("blue")
    assert solver.solve(scenario.units.hex).explain("A").supplied
    assert solver.solve(scenario.units.hex, markers={"mined": "0103"}).explain("A").remedies[0] == (
        "clear mined at 0103",
    )


@pytest.mark.parametrize("example", ["spearhead", "civil-war", "colonial", "relays"])
def test_facts_and_actions_have_one_shape_in_every_game(example):
    scenario = fs.example(example)
    side, grid, rng = scenario.sides[0], scenario.map.grid, np.random.default_rng(1)
    land = np.flatnonzero(scenario.standing_room(side))
    supply, kinds = scenario.solver(side).solve(rng.choice(land, len(scenario.units))), set()
    for unit in np.flatnonzero(scenario.units.side == side).tolist():
        found = supply.explain(unit)
        plain = found.to_dict()
        assert plain == json.loads(json.dumps(plain))
        assert pickle.loads(pickle.dumps(found)).to_dict() == plain
        everything = [*found.facts, *(action for remedy in found.remedies for action in remedy)]
        for fact, entry in zip(
            everything, [*plain["facts"], *(each for remedy in plain["remedies"] for each in remedy)], strict=True
        ):
            assert entry.keys() == KEYS and entry["text"] == fact.text and fact.text in str(found)
            assert [grid.label(grid.index(label)) for label in fact.hexes] == entry["hexes"]
            assert set(fact.units) <= set(scenario.units.id)
            kinds.add(fact.kind)
    assert "move" in kinds


def test_an_explanation_depends_on_neither_order_nor_threads():
    scenario = eastfront.generate(40, 50, seed=3)
    units, solver = np.flatnonzero(scenario.units.side == "axis").tolist(), scenario.solver("axis")
    alone = [solver.solve(scenario.units.hex).explain(unit).to_dict() for unit in units]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(solver.solve(scenario.units.hex).explain, units[::-1]))[::-1]
    assert [each.to_dict() for each in together] == alone
    assert any(each["remedies"] for each in alone)


@pytest.mark.parametrize("example", ["spearhead", "civil-war", "relays"])
def test_an_explained_result_is_freed_without_the_collector(example):
    scenario = fs.example(example)
    gc.disable()
    try:
        supply = scenario.solver(scenario.sides[0]).solve(scenario.units.hex)
        assert len([supply.explain(unit) for unit in range(len(scenario.units))]) > 1
        parts = [
            weakref.ref(each)
            for each in (supply, supply._explainer, next(iter(supply._explainer._studies.values())).now)
        ]
        del supply
        assert [part() for part in parts] == [None] * 3
    finally:
        gc.enable()
