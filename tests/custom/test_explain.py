"""Every path is held against the slow reference, and so is every remedy."""

import copy
import json
import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom
from tests.custom.reference import Reference
from tests.custom.worlds import random_world, scenario_of


def check_stretch(reference, stretch, hexes, before):
    leg, limit = reference.legs[stretch.leg], math.inf
    relay = next((unit for unit in reference.units if unit["id"] == stretch.relay), None)
    assert reference.ask(leg["from"], hexes[0], relay)
    first = int(leg.get("exempt") in ("start", "both"))
    last = max(len(hexes) - (leg.get("exempt") in ("end", "both")), 1)
    assert not any(reference.ask(leg["blocked"], hex) for hex in hexes[first:last])
    assert not any(reference.ask(leg["stops"], hex) for hex in hexes[first:-1])
    assert (relay is not None) == ("relay" in leg)
    assert relay is None or (relay["hex"] == hexes[0] and reference.passes(leg["relay"], relay))
    if "limit" in leg:
        limit = reference.ask(leg["limit"], None, relay)
    cost = sum(reference.cheapest(leg, *step) for step in pairwise(hexes))
    if "after" in leg:
        assert before.leg == leg["after"]
        cost += Fraction(before.cost).limit_denominator(100)
    assert cost <= limit and cost < math.inf
    assert (stretch.cost, stretch.limit) == (float(cost), None if limit == math.inf else float(limit))


def check_path(reference, found, unit):
    grid, (first, *_) = reference.world["grid"], found.legs
    places = [[grid.index(label) for label in stretch.hexes] for stretch in found.legs]
    assert places[-1][-1] == unit["hex"]
    assert all(before[-1] == after[0] for before, after in pairwise(places))
    assert (found.path[0], found.path[-1]) == (first.hexes[0], found.hex)
    real = [(each, hexes) for each, hexes in zip(found.legs, places, strict=True) if each.leg not in ("near", "any")]
    assert found.via == (real[-1][0].leg if real else None)
    for (before, _), (stretch, hexes) in pairwise([(None, None), *real]):
        check_stretch(reference, stretch, hexes, before)
    for (before, _), (after, _) in pairwise(real):
        later = reference.legs[after.leg]
        assert before.leg in {*reference.names_in(later["from"]), later.get("after")}
    units = {each["id"]: each for each in reference.units}
    for (stretch, _), client in zip(real, [*(units.get(each.relay) for each, _ in real[1:]), unit], strict=False):
        if "serves" in (leg := reference.legs[stretch.leg]):
            assert reference.tie(leg, "unit", client) == reference.tie(leg, "relay", units[stretch.relay])
    for stretch, hexes in zip(found.legs, places, strict=True):
        if stretch.leg == "near":
            assert all(
                there in reference.around[here] or (here, there) in reference.links for here, there in pairwise(hexes)
            )
            assert len(hexes) - 1 == stretch.cost <= stretch.limit
    # Its far end must not hang on the circle that it begins.
    if real and first is real[0][0] and places[0][0] not in reference.world["sources"][reference.side]:
        circle = {leg for leg in reference.behind(first.leg) if first.leg in reference.behind(leg)}
        bare = copy.copy(reference)
        bare.costs, bare.sets = reference.costs | {leg: {} for leg in circle}, {}
        bare.branches = reference.branches | {leg: {} for leg in circle}
        assert bare.ask(reference.legs[first.leg]["from"], places[0][0], units.get(first.relay)) or "any(" in str(
            reference.legs[first.leg]
        )


def after(world, actions):
    """The world and the position, once the actions have been taken."""
    grid, position = world["grid"], {unit["id"]: unit["hex"] for unit in world["units"]}
    world = world | {key: copy.deepcopy(world[key]) for key in ("markers", "hexside_markers", "units")}
    for action in actions:
        hexes = list(map(grid.index, action.hexes))
        if action.kind in ("move", "remove"):
            position |= dict.fromkeys(action.units, hexes[0] if action.kind == "move" else -1)
        elif action.kind == "place":
            world["units"] += [
                {"id": f"new {hex}", "side": "blue", "hex": hex, "combat": True, "zoc": True} for hex in hexes
            ]
            position |= {f"new {hex}": hex for hex in hexes}
        else:
            marks = (world["markers"] | world["hexside_markers"])[action.name]
            pairs = zip(hexes[::2], hexes[1::2], strict=False)
            places = hexes if action.name == "mined" else [step for pair in pairs for step in (pair, pair[::-1])]
            (marks.update if action.kind == "set-marker" else marks.difference_update)(places)
    return world, list(position.values())


def check_explanations(seed, new_world=random_world):
    world = new_world(seed)
    scenario = scenario_of(world)
    supply, reference = scenario.solve("blue"), Reference(world, "blue", scenario.units.hex.tolist())
    outcomes = {}
    for number, unit in enumerate(reference.units):
        found = supply.explain(number)
        assert (found.supplied, found.grade) == (reference.supplied[number], reference.grade[number])
        assert bool(found.causes) != found.supplied
        assert json.loads(json.dumps(found.to_dict()))["path"] == list(found.path)
        assert str(found).startswith(unit["id"])
        assert found.legs or found.via is None
        if found.legs:
            check_path(reference, found, unit)
        assert not found.blockers or set(found.blockers) == set(found.remedies[0][0].units)
        for actions in found.remedies:
            if actions not in outcomes:
                changed, position = after(world, actions)
                outcomes[actions] = Reference(changed, "blue", position).supplied
            assert outcomes[actions][number], actions


@pytest.mark.parametrize("tens", range(4))
def test_random_rules(tens):
    for seed in range(10 * tens, 10 * tens + 10):
        check_explanations(seed)


def test_no_remedy_both_sets_and_clears_a_marker():
    check_explanations(40)  # one leg needs a hex to be mined, and another needs it clear


@pytest.mark.parametrize("seed", [342, 365])
def test_an_enemy_whose_zone_is_only_cancelled_is_no_blocker(seed):
    check_explanations(seed)


def strip(legs, units, *, supplied=None, markers=None, blown="", **features):
    """One column of twenty hexes, with the source at the top. A unit is its id, its row and its range."""
    grid = fs.Grid(20, 1, "odd-q", first="0101")
    ids, rows, ranges = zip(*units, strict=True)
    sides = ["red" if name.startswith("Foe") else "blue" for name in ids]
    return custom.Scenario(
        fs.Map.from_features(grid, **features),
        fs.Units(sides, np.array(rows) - 1, id=ids, range=ranges),
        rules=custom.Rules(legs, supplied=supplied, costs={"truck": {"along": {"true": "1/2"}}}),
        sides=["blue", "red"],
        sources={"blue": "0101"},
        markers=markers,
        hexside_markers={"blown": blown},
    ).solve("blue")


CHAIN = [
    custom.Leg("draw", limit=3),
    custom.Leg("throw", from_="draw or throw", relay="unit.range", limit="unit.range"),
]


def test_a_chain_of_relays_leads_back_to_the_source():
    found = strip(CHAIN, [("Foot", 11, None), ("B", 8, 5), ("A", 4, 4)]).explain("Foot")
    assert [(each.leg, each.relay, each.cost, each.limit) for each in found.legs] == [
        ("draw", None, 3, 3),
        ("throw", "A", 4, 4),
        ("throw", "B", 3, 5),
    ]
    assert found.path == tuple(f"01{row:02}" for row in range(1, 12))


def test_a_sea_lane_is_a_stretch_of_its_own():
    legs = [custom.Leg("land", from_="source or (port and any(port and land))", limit=2)]
    found = strip(legs, [("Foot", 17, None)], terrain={"port": "0103 0116"}).explain(0)
    assert [(each.leg, *each.hexes) for each in found.legs] == [
        ("land", "0101", "0102", "0103"),
        ("any", "0103", "0116"),
        ("land", "0116", "0117"),
    ]


LINE = custom.Leg("line", steps="not mined and not blown")
CUT_OFF = {
    "too far": (
        lambda: strip([custom.Leg("draw", costs="truck", limit=5)], [("Foot", 14, None)]),
        ["draw would cost 6½, limit 5", "remedy: move Foot to 0111"],
    ),
    "past its own allowance": (
        lambda: strip([custom.Leg("draw")], [("Foot", 5, 4)], supplied="cost(draw) < unit.range"),
        ["draw would cost 4, limit under 4", "remedy: move Foot to 0104"],
    ),
    "two costs": (
        lambda: strip(
            [custom.Leg("a", limit=2), custom.Leg("b", from_="source", limit=4)],
            [("Foot", 3, 4)],
            supplied="cost(a) + cost(b) <= 3",
        ),
        ["`cost(a) + cost(b) <= 3` does not hold at 0103, where a costs 2 and b costs 2", "remedy: move Foot to 0102"],
    ),
    "relays that feed only each other": (
        lambda: strip(CHAIN, [("Foot", 11, None), ("B", 8, 3), ("A", 5, 4)]),
        [
            "B is in range but is itself cut off",
            "  draw would cost 7, limit 3",
            "  A is in range but is itself cut off",
            "    draw would cost 4, limit 3",
            "remedy: move A to 0104",
        ],
    ),
    "a relay behind an enemy": (
        lambda: strip(CHAIN, [("Foot", 7, None), ("A", 4, 4), ("Foe", 2, None)]),
        [
            "A is in range but is itself cut off",
            "  draw is cut at 0102 by Foe",
            "remedy: remove Foe",
        ],
    ),
    "markers": (
        lambda: strip([LINE], [("Foot", 9, None)], markers={"mined": "0103 0115"}, blown="0105/0106"),
        [
            "line is cut at 0103 by the marker mined",
            "line is cut at 0105/0106 by the marker blown",
            "remedy: clear mined at 0103; clear blown at 0105/0106",
            "or: move Foot to 0102",
        ],
    ),
    "a marker that is lacking": (
        lambda: strip([custom.Leg("rail", steps="built")], [("Foot", 4, None)], markers={"built": "0102"}),
        [
            "rail is cut at 0103 and 0104 by the lack of the marker built",
            "remedy: set built at 0103 and 0104",
            "or: move Foot to 0102",
        ],
    ),
    "terrain": (
        lambda: strip([custom.Leg("line", steps="not bog")], [("Foot", 9, None)], terrain={"bog": "0104"}),
        ["line can get no nearer than 0103: the step to 0104 fails `not bog`", "remedy: move Foot to 0103"],
    ),
    "never": (
        lambda: strip([custom.Leg("line")], [("Foot", 9, 1)], supplied="line and unit.range > 1"),
        ["`supplied` is false wherever it stands: its range is 1"],
    ),
}


@pytest.mark.parametrize("case", CUT_OFF)
def test_causes_and_remedies(case):
    solve, lines = CUT_OFF[case]
    found = solve().explain("Foot")
    assert str(found).split("\n  ")[1:] == lines
    assert found.blockers == (("Foe",) if "enemy" in case else ())


def test_a_barred_step_names_the_key_that_bars_it():
    rules = custom.Rules([custom.Leg("line", costs="mp")], costs={"mp": {"enter": {"hill": 2, "peak": "barred"}}})
    scenario = strip(CHAIN, [("Foot", 9, None)], terrain={"hill": "0104", "peak": "0104"}).scenario
    (cause,) = scenario.replace(rules=rules).solve("blue").explain("Foot").causes
    assert cause.endswith("the step to 0104 is barred by mp (`peak`)")


def test_a_unit_is_told_of_the_weathers_that_would_supply_it():
    legs = [custom.Leg("line", limit="1 if weather == 'storm' else 3 if weather == 'rain' else 5")]
    scenario = strip(CHAIN, [("Near", 3, None), ("Far", 5, None), ("Lost", 9, None)]).scenario
    solver = scenario.replace(rules=custom.Rules(legs, weathers=["fair", "rain", "storm"])).solver("blue")
    stormy = solver.solve(scenario.units.hex, weather="storm")
    assert [stormy.explain(unit).causes[1:] for unit in range(3)] == [
        ("it would be in supply if the weather were fair or rain, and not storm",),
        ("it would be in supply if the weather were fair, and not storm",),
        (),
    ]


def test_a_side_with_no_source_is_told_so_if_its_legs_need_one():
    scenario = strip(CHAIN, [("Foot", 9, 1)], terrain={"depot": "0101"}).scenario.replace(sources={})
    assert scenario.solve("blue").explain("Foot").causes[0] == "its side has no source"
    from_depots = scenario.replace(rules=custom.Rules([custom.Leg("line", from_="depot", limit=2)]))
    assert from_depots.solve("blue").explain("Foot").causes == ("line would cost 8, limit 2",)


@pytest.mark.parametrize(("limit", "words"), [("1/3", "⅓"), (0.7, "0.7"), ("15/7", "2 1/7"), ("1/7", "1/7")])
def test_numbers_are_exact(limit, words):
    supply = strip([custom.Leg("line", limit=limit)], [("Near", 1, None), ("Far", 9, None)])
    assert f"line  0 of {words}  0101" in str(supply.explain("Near"))
    assert supply.explain("Far").causes == (f"line would cost 8, limit {words}",)
    assert supply.explain("Near").legs[0].limit == float(Fraction(str(limit)))
