"""The rules, sentence by sentence, on two columns of 30 hexes with a river between them."""

import json
from itertools import product

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import civilwar
from fastsupply.civilwar import Dice, Rules

GRID = fs.Grid(30, 2, "odd-q", first="0101")
TABLES = {
    "infantry_costs": {"clear": 1, "woods": 2},
    "union_income": [10, 20],
    "town_multiple": 2,
    "port_multiple": 5,
    "rail_points": {"union": 6, "confederate": 6},
    "capacities": {"supply-train": 4, "army-hq": 12},
    "consumption": [{"from": 1, "to": 5, "points": [0, 1, 2, 3, 4, 5]}, {"from": 6, "points": [6] * 6}],
    "attrition": [{"from": 1, "to": 2, "loss": 1}, {"from": 3, "to": 5, "loss": 2}, {"from": 6, "loss": 3}],
    "combat_supply": [
        {"intensity": 1, "from": 1, "to": 5, "points": [0, 1, 2, 3, 4, 5]},
        {"intensity": 1, "from": 6, "points": [7] * 6},
    ],
}
BOAT, SHIP, HQ = {"kind": "river-transport"}, {"kind": "naval-transport"}, {"kind": "army-hq"}


def theatre(*units, rail=(), river=(), tidal=(), terrain=None, **arguments):
    """Rail runs down column 1 from each row in `rail`. Ids that start with "c" are Confederate."""
    kinds, sides = np.zeros(GRID.shape, int), np.zeros((*GRID.shape, 6), int)
    for name, labels in (terrain or {}).items():
        kinds.flat[[GRID.index(label) for label in labels.split()]] |= fs.Terrain[name.upper()]
    for rows, ways, kind in ((rail, [3], "RAIL"), (river, [1, 2], "NAVIGABLE_RIVER"), (tidal, [1, 2], "TIDAL_RIVER")):
        for row in rows:
            sides[row - 1, 0, ways] |= fs.Hexside[kind]
    given = [unit[2] if len(unit) > 2 else {} for unit in units]
    columns = {key: [each.get(key) for each in given] for key in set().union(*given)}
    ids, hexes = [unit[0] for unit in units], [GRID.index(unit[1]) if unit[1] else -1 for unit in units]
    forces = fs.Units(["confederate" if name[0] == "c" else "union" for name in ids], hexes, id=ids, **columns)
    defaults = {
        "sources": {"union": "0101", "confederate": "0101"},
        "control": {"union": "0101..0130"},
        "tables": TABLES,
    }
    return civilwar.Scenario(fs.Map(GRID, kinds, sides), forces, **defaults | arguments)


def via(*units, side="union", **arguments):
    return theatre(*units, **arguments).solve(side).via[0]


def depot(points, **more):
    return {"kind": "depot", "points": points, **more}


ALL = range(1, 30)


def test_rail_must_function_and_be_held():
    assert via(("a", "0120"), rail=ALL) == "rail"
    assert via(("a", "0120"), rail=ALL, rail_cuts="0110") is None
    assert via(("a", "0120"), rail=ALL, control={"union": "0101..0109 0111..0130"}) is None


def test_a_river_needs_an_empty_friendly_transport_anywhere_on_its_stretch():
    assert via(("a", "0220"), ("b", "0128", BOAT), river=ALL) == "water"
    assert via(("a", "0220"), river=ALL) is None
    assert via(("a", "0220"), ("c", "0128", BOAT), river=ALL) is None
    assert via(("a", "0220"), ("b", "0128", BOAT | {"points": 1}), river=ALL) is None
    assert via(("a", "0220"), ("b", "0128", BOAT), ("p", None, {"carrier": "b"}), river=ALL) is None
    assert via(("a", "0220"), ("b", "0128", BOAT), river=[*range(1, 24), 28]) is None


def test_a_naval_transport_works_on_tidal_hexsides_only():
    arguments = {"tidal": range(1, 11), "river": range(11, 30)}
    assert [via(("a", at), ("b", "0102", SHIP), **arguments) for at in ("0110", "0120")] == ["water", None]


COAST = {"coast": " ".join(f"01{row:02}" for row in ALL), "water": "0230"}
PORTS = {"coast": "0101 0120", "water": " ".join(f"02{row:02}" for row in range(1, 31))}


def test_coasts_connect_for_either_side_and_by_option_need_a_transport():
    assert via(("a", "0120"), terrain=COAST) == via(("c", "0120"), terrain=COAST, side="confederate") == "water"
    strict = {"terrain": COAST, "rules": Rules(coast_needs_transport=True), "side": "confederate"}
    assert (via(("c", "0120"), **strict), via(("c", "0120"), ("cb", "0230", SHIP), **strict)) == (None, "water")


def test_the_open_sea_is_the_unions_while_an_empty_naval_transport_is_at_sea():
    assert [via(("a", "0120"), ("b", at, SHIP), terrain=PORTS) for at in ("0230", "0101")] == ["water", None]
    assert via(("c", "0120"), ("cb", "0230", SHIP), terrain=PORTS, side="confederate") is None


def test_enemies_block_their_hex_and_their_zone_only_by_option():
    assert via(("a", "0120"), ("c", "0110"), rail=ALL) is None
    assert via(("a", "0120"), ("c", "0210"), rail=ALL) == "rail"
    assert via(("a", "0120"), ("c", "0210"), rail=ALL, rules=Rules(zoc_blocks=True)) is None


def test_a_river_is_cut_where_the_enemy_holds_both_banks_or_by_option_either():
    def with_held(hexes, **more):
        return via(("a", "0120"), ("b", "0102", BOAT), river=ALL, control={"confederate": hexes}, **more)

    assert (with_held("0110"), with_held("0110 0210"), with_held("0110", rules=Rules(either_bank_cuts=True))) == (
        "water",
        None,
        None,
    )


def test_a_chain_changes_between_rail_and_water_as_often_as_needed():
    assert via(("a", "0129"), ("b", "0112", BOAT), rail=[*range(1, 10), *range(19, 29)], river=range(10, 20)) == "rail"


def test_three_movement_points_come_last_or_by_option_anywhere():
    assert [via(("a", at)) for at in ("0104", "0105")] == ["water", None]
    assert via(("a", "0104"), terrain={"woods": "0104"}) is None
    gap, anywhere = {"rail": [*range(1, 10), *range(12, 20)]}, Rules(overland_anywhere=True)
    assert [via(("a", "0121"), **gap), *(via(("a", at), rules=anywhere, **gap) for at in ("0121", "0122"))] == [
        None,
        "rail",
        None,
    ]


def fed(*units, rolls, **arguments):
    return civilwar.maintenance(theatre(*units, **arguments), "union", Dice(rolls=rolls)).scenario


def test_rail_costs_a_rail_point_a_point_and_water_is_preferred():
    by_rail = fed(("a", "0120"), rolls=[4], rail=ALL, pool={"union": 9})
    by_either = fed(("a", "0120"), ("b", "0102", BOAT), rolls=[4], rail=ALL, river=ALL, pool={"union": 9})
    assert [(each.pool["union"], each.rail_used["union"]) for each in (by_rail, by_either)] == [(6, 3), (6, 0)]


def earned(side, *units, **arguments):
    step = civilwar.income(theatre(*units, **{"control": {side: "0101..0230"}} | arguments), side)
    assert step.scenario.pool[side] == sum(entry.points for entry in step.ledger) and not step.scenario.rail_used[side]
    return {entry.hex: entry.points for entry in step.ledger}


def test_union_income_is_the_chart_and_captured_towns_with_rail_to_the_north_edge():
    arguments = {"terrain": {"town": "0105 0108 0120"}, "captured": "0108 0120", "rail": range(1, 12)}
    assert earned("union", turn=2, **arguments) == {None: 20, "0108": 2, "0120": 0}


def test_confederate_towns_need_rail_or_river_to_a_major_city_and_dot_towns_never_count():
    arguments = {"terrain": {"major_city": "0105 0128", "town": "0108 0216", "dot_town": "0107"}, "rail": range(5, 10)}
    assert earned("confederate", **arguments) == {"0105": 2, "0108": 2, "0216": 0, "0128": 0}
    assert earned("confederate", ("c", "0112", BOAT), river=range(10, 17), **arguments)["0216"] == 2
    assert earned("confederate", ("c", "0112", SHIP), tidal=range(10, 17), **arguments)["0216"] == 0


def test_ports_blockades_new_orleans_and_the_west_edge():
    terrain = {"major_city": "0105", "town": "0106 0107 0115 0120 0125", "coast": "0105 0106 0107 0115 0120"}
    markers = {"blockaded": "0107", "town_and_port": "0105", "west_edge_towns": "0120"}
    found = earned("confederate", terrain=terrain, rail=[5, 6, 19, 24], **markers)
    assert found == {"0105": 7, "0106": 5, "0107": 2, "0115": 0, "0120": 5, "0125": 0}


def test_a_hex_rolls_by_its_total_strength_and_off_a_chain_draws_on_neighbours():
    after = fed(
        ("a", "0120", {"strength": 3}),
        ("b", "0120", {"strength": 3}),
        ("h", "0121", HQ | {"points": 4}),
        ("d", "0120", depot(3)),
        rolls=[1],
        pool={"union": 9},
    )
    assert (after.pool["union"], sum(filter(None, after.units.get("points")))) == (9, 1)


def test_a_hex_that_cannot_get_its_points_suffers_attrition():
    after = fed(
        ("a", "0120", {"strength": 4}), ("b", "0125"), ("d", "0122", depot(9)), ("e", "0120", depot(1)), rolls=[3, 2]
    )
    assert (after.units.get("strength")[:2], after.units.hex[1], after.units.get("points")[3]) == ((2, 0), -1, 1)


def test_exempt_kinds_do_not_roll_but_troops_that_are_carried_do():
    exempt = [
        (f"u{kind}", "0120", {"kind": kind})
        for kind in ("naval", "army-hq", "headquarters", "leader", "siege-train", "railway-repair")
    ]
    assert civilwar.maintenance(theatre(*exempt), "union", Dice(rolls=[])).ledger == ()
    carried = [
        ("b", "0125", BOAT),
        ("p", None, {"carrier": "b", "strength": 4}),
        ("q", None, {"carrier": "uarmy-hq", "strength": 4}),
    ]
    assert fed(*exempt, *carried, rolls=[6, 6], river=[25]).units.get("strength")[-2:] == (2, 2)


@pytest.mark.parametrize("seed", range(25))
def test_stores_are_shared_so_that_the_least_strength_is_lost(seed):
    rng = np.random.default_rng(seed)
    strengths, rolls, stock = (
        rng.integers(1, 6, 4).tolist(),
        rng.integers(2, 7, 4).tolist(),
        rng.integers(0, 7, 3).tolist(),
    )
    troops = [(f"u{n}", f"01{20 + 2 * n}", {"strength": each}) for n, each in enumerate(strengths)]
    after = fed(*troops, *[(f"d{n}", f"01{21 + 2 * n}", depot(each)) for n, each in enumerate(stock)], rolls=rolls)

    def lost(southward):
        got = [left + right for left, right in zip([0, *southward], [*np.subtract(stock, southward), 0], strict=True)]
        return sum(
            1 + (strength > 2)
            for strength, roll, points in zip(strengths, rolls, got, strict=True)
            if points < roll - 1
        )

    assert sum(strengths) - sum(after.units.get("strength")[:4]) == min(
        map(lost, product(*(range(each + 1) for each in stock)))
    )


def test_combat_supply_is_local_and_paid_once_and_a_side_without_it_suffers():
    units = [
        ("a", "0101", {"strength": 2}),
        ("b", "0102", {"strength": 3}),
        ("h", "0103", HQ | {"points": 5}),
        ("c", "0201", {"strength": 7}),
    ]
    battle = civilwar.combat_supply(theatre(*units, pool={"confederate": 50}), ["a", "b", "c"], 1, Dice(rolls=[4, 1]))
    assert [(each.due, each.paid, each.fights_at, each.loss_multiple, each.may_advance) for each in battle.sides] == [
        (3, True, 5, 1, True),
        (7, False, 3, 2, False),
    ]
    assert (battle.scenario.units.get("points")[2], battle.scenario.pool["confederate"]) == (2, 50)


STORES = theatre(
    ("d", "0110", depot(30)), ("t", "0101", {"kind": "supply-train", "points": 3}), ("h", "0112", HQ), ("far", "0212", HQ),
    ("a", "0101"), ("d2", "0101", depot(0)), rail=ALL, pool={"union": 14},
)  # fmt: skip


def test_broadcast_and_its_best_orders():
    after = civilwar.broadcast(STORES, "union", {"d": 4, "t": 1}).scenario
    assert (after.units.get("points")[:2], after.pool["union"], after.rail_used["union"]) == ((34, 4), 9, 4)
    assert civilwar.propose_broadcasts(STORES, "union") == {"t": 1, "h": 6, "d2": 7}


def test_dropped_points_go_to_whoever_enters():
    scenario = theatre(("t", "0120", {"kind": "supply-train", "points": 4}), ("c", "0125", HQ))
    dropped = civilwar.drop(scenario, "t", 3).scenario
    taken = civilwar.take(dropped.replace(units=dropped.units.replace(hex=[0, GRID.index("0120")])), "c").scenario
    assert (dict(dropped.dropped), taken.units.get("points"), dict(taken.dropped)) == (
        {GRID.index("0120"): 3},
        (1, 3),
        {},
    )


def banded(*bands):
    return theatre(tables={"attrition": [{"from": low, "to": high, "loss": 1} for low, high in bands]})


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: civilwar.broadcast(STORES, "union", {"a": 1}), "'a': only a friendly depot"),
        (lambda: civilwar.broadcast(STORES, "union", {"far": 1}), "no chain of rail and water alone"),
        (lambda: civilwar.broadcast(STORES, "union", {"d2": 11}), "a depot takes at most 10"),
        (lambda: civilwar.broadcast(STORES, "union", {"t": 2}), "room for 1"),
        (lambda: civilwar.broadcast(STORES, "union", {"d": 4, "h": 3}), "'h': 2 rail points are left"),
        (lambda: civilwar.broadcast(STORES, "union", {"d2": 10, "h": 5}), "the pool has 4 left"),
        (lambda: civilwar.drop(STORES, "t", 4), "from 0 to 3"),
        (lambda: civilwar.drop(STORES, "d", 1), "not a supply-train"),
        (
            lambda: civilwar.income(theatre(tables={"infantry_costs": {"clear": 1}}), "union"),
            "union income needs tables.union_income",
        ),
        (lambda: civilwar.income(theatre(turn=3), "union"), "for turn 3, but it has 2 turns"),
        (lambda: theatre(tables={}).solve("union"), "tracing supply needs tables.infantry_costs"),
        (lambda: fed(("a", "0101"), rolls=[]), "too few: the next is for union maintenance at 0101"),
        (lambda: banded((1, 4), (6, 9)), "attrition: its bands: gap: no band holds 5"),
        (lambda: banded((2, 4)), "no band holds 1"),
        (lambda: banded((1, 4), (4, 9)), "overlap: two bands hold 4"),
        (lambda: theatre(("b", "0105", BOAT)), "unit 'b': this transport is off navigable water"),
        (lambda: theatre(("b", "0105", SHIP), river=ALL), "0105 has no tidal hexside"),
        (lambda: theatre(control={"union": "0105", "confederate": "0105"}), "both sides hold 0105"),
    ],
)
def test_bad_input_is_refused_by_name(action, message):
    with pytest.raises(fs.ScenarioError, match=message):
        action()


def total(scenario):
    return (
        sum(scenario.pool.values()) + sum(scenario.dropped.values()) + sum(filter(None, scenario.units.get("points")))
    )


@pytest.mark.parametrize("seed", range(4))
def test_every_ledger_balances_and_no_budget_is_overspent(seed):
    scenario, dice = civilwar.drop(fs.example("civil-war"), "Wagons", 2).scenario, Dice(seed=seed)
    for turn in range(6):
        step = civilwar.play_turn(scenario, dice, propose=turn > 0)
        assert total(step.scenario) - total(scenario) == sum(entry.points for entry in step.ledger)
        assert sum(entry.points for entry in step.ledger if entry.step == "broadcast") == 0
        strength = [sum(filter(None, each.units.get("strength"))) for each in (scenario, step.scenario)]
        assert strength[0] - strength[1] == sum(entry.strength_lost for entry in step.ledger)
        for side, budget in scenario.tables["rail_points"].items():
            assert sum(entry.rail for entry in step.ledger if entry.side == side) <= budget
        scenario = step.scenario


def test_the_command_line_plays_the_same_turn_and_keeps_comments(cli, tmp_path, caplog):
    run = cli("turn", "example:civil-war", "--seed", 5, "--format", "json", "--output", tmp_path / "next.toml")
    expected = civilwar.play_turn(fs.example("civil-war"), Dice(seed=5)).scenario
    assert (fs.load(tmp_path / "next.toml"), json.loads(run.out)["pool"]) == (expected, dict(expected.pool))
    assert cli("stores", tmp_path / "next.toml", "Wagons", "--drop", 1, "--output", tmp_path / "next.toml").code == 0
    assert "# Mobile" in (tmp_path / "next.toml").read_text() and "could not keep" not in caplog.text
    for flags in (["--dice", "1,2"], ["--dice", "1" * 40], ["--rescue"]):
        assert cli("turn", "example:civil-war", *flags, "--output", tmp_path / "no.toml").code == 2
    assert not (tmp_path / "no.toml").exists()


def test_messages_for_carried_troops_and_a_side_with_no_strength():
    scenario = theatre(("h", "0101", HQ), ("p", None, {"carrier": "h"}), ("c", "0201"))
    assert "p at 0101 is in supply\n  it is with h" in str(scenario.solve("union").explain("p"))
    with pytest.raises(fs.ScenarioError, match="the union units in this battle have no strength"):
        civilwar.combat_supply(theatre(("h", "0101", HQ), ("c", "0201")), ["h", "c"], 1, Dice())
