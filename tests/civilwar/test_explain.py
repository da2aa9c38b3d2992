"""Explanations, and their remedies carried out from their actions."""

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import civilwar
from tests.civilwar.reference import SHIPS, Reference, standing
from tests.civilwar.test_rules import ALL, BOAT, PORTS, SHIP, theatre
from tests.civilwar.theatres import SIDES, WATER, random_scenario

COLUMNS = ("kind", "hexside", "points", "carrier")


def carried_out(scenario, unit, actions):
    units, grid, side = scenario.units, scenario.map.grid, str(scenario.units.side[unit])
    stations = standing(units, units.hex)
    rows = [
        {"side": units.side[n], "hex": units.hex[n], "zoc": units.zoc[n]} | {key: units.get(key)[n] for key in COLUMNS}
        for n in range(len(units))
    ]
    control, cuts = {name: held.copy() for name, held in scenario.control.items()}, scenario.rail_cuts.copy()
    for action in actions:
        hexes = list(map(grid.index, action.hexes))
        if action.kind == "remove":
            for enemy in map(units.index, action.units):
                assert units.side[enemy] != side and stations[enemy] in hexes
                rows[enemy] |= {"hex": -1, "carrier": None}
        elif (action.kind, action.name) == ("set-marker", f"{side}_control"):
            assert not control[side].flat[hexes].any()
            for name, held in control.items():
                held.flat[hexes] = name == side
        elif (action.kind, action.name) == ("clear-marker", "rail_cuts"):
            assert cuts.flat[hexes].all()
            cuts.flat[hexes] = False
        elif action.kind == "unload":
            for name in action.units:
                rows[units.index(name)]["points"] = None
                for n in (n for n, carrier in enumerate(units.get("carrier")) if carrier == name):
                    rows[n] |= {"hex": stations[n], "carrier": None}
        elif action.kind == "bring":
            rows.append(
                {"side": side, "hex": hexes[0], "zoc": True, "kind": "river-transport", "hexside": tuple(hexes)}
            )
        elif action.kind == "launch":
            assert scenario.map.terrain.flat[hexes[0]] & WATER
            rows.append({"side": side, "hex": hexes[0], "zoc": True, "kind": "naval-transport"})
        elif action.kind == "place":
            rows += [{"side": side, "hex": hex, "zoc": True, "kind": "combat"} for hex in hexes]
        else:
            assert (action.kind, action.units) == ("move", (units.id[unit],))
            rows[unit]["hex"] = hexes[0]
    columns = {key: [row.get(key) for row in rows] for key in rows[0]}
    return scenario.replace(units=fs.Units(**columns), control=control, rail_cuts=cuts)


def mended_by_brute_force(scenario, side):
    """Who has a chain with the enemy gone, and every railway held and whole."""
    units, everywhere = scenario.units, np.ones(scenario.map.grid.shape, bool)
    easiest = scenario.replace(control={side: everywhere}, rail_cuts=())
    return Reference(easiest, side, np.where(units.side == side, units.hex, -1)).supplied


@pytest.mark.parametrize("seed", range(120))
def test_every_remedy_restores_supply(seed):
    scenario, side = random_scenario(seed, 9), SIDES[seed % 3 == 0]
    supply, mendable = scenario.solve(side), mended_by_brute_force(scenario, side)
    for unit in np.flatnonzero(scenario.units.side == side).tolist():
        explanation = supply.explain(unit)
        assert all(scenario.units.side[scenario.units.index(name)] != side for name in explanation.blockers)
        assert explanation.path[-1:] == ((explanation.hex,) if explanation.supplied else ())
        if explanation.supplied or scenario.units.get("kind")[unit] in SHIPS:
            assert not explanation.remedies
        elif mendable[unit]:
            assert explanation.remedies
        for actions in explanation.remedies:
            assert "; ".join(actions) in str(explanation)
            assert Reference(carried_out(scenario, unit, actions), side).supplied[unit]


LOADED, ABOARD = BOAT | {"points": 1}, ("a", None, {"carrier": "s"})
BANKS = {"union": "0101", "confederate": "0110 0210"}


@pytest.mark.parametrize(
    ("units", "arguments", "remedy"),
    [
        ([("a", "0106")], {}, ("move to 0104",)),
        ([("a", "0120"), ("c", "0110"), ("c2", "0110")], {"rail": ALL}, ("clear 0110 of c and c2",)),
        ([("a", "0120"), ("c", "0210")], {"rail": ALL, "rules": civilwar.Rules(zoc_blocks=True)}, ("clear 0210 of c",)),
        (
            [("a", "0120"), ("c", "0105")],
            {"rail": ALL, "rail_cuts": "0108 0110", "control": {"union": "0101..0109 0111..0130"}},
            ("clear 0105 of c", "take control of 0110", "repair the railway at 0108 and 0110"),
        ),
        ([("a", "0120"), ("b", "0128", LOADED)], {"river": ALL}, ("unload b",)),
        ([("a", "0120")], {"river": ALL}, ("bring an empty river transport to 0101/0202",)),
        ([("a", "0120"), ("b", "0128", BOAT)], {"river": ALL, "control": BANKS}, ("take control of 0110",)),
        ([ABOARD, ("s", "0230", SHIP)], {"terrain": PORTS}, ("put an empty naval transport to sea",)),
        ([("a", "0120"), ("c", "0115"), ("c2", "0215")], {}, ("move to 0104",)),
    ],
)
def test_the_remedy_names_each_action_and_no_more(units, arguments, remedy):
    assert remedy in theatre(*units, **arguments).solve("union").explain("a").remedies


def test_a_way_by_rail_and_a_way_by_water_are_both_offered():
    scenario = fs.example("civil-war")
    points = [1 if name == "River Fleet" else None for name in scenario.units.id]
    supply = scenario.replace(units=scenario.units.replace(points=points), rail_cuts="1403").solve("union")
    explanation = supply.explain("XIII Corps")
    assert {("repair the railway at 1403",), ("unload River Fleet",)} < set(explanation.remedies)
    assert "rail is cut at 1403" in explanation.causes
    assert "the river needs an empty transport, and River Fleet is loaded" in explanation.causes
    assert "overland would be 5 movement points, limit 3; in supply at 1405" in supply.explain("XIV Corps").causes


def test_an_enemy_or_a_ship_is_not_called_out_of_supply():
    supply = fs.example("civil-war").solve("union")
    assert str(supply.explain("Hardee")) == "Hardee at 1508: it is confederate, and this is union supply"
    assert str(supply.explain("Gulf Squadron")) == "Gulf Squadron at 1420: it is a ship, and needs no supply"
