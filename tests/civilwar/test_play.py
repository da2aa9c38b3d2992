"""Rosters, passengers, sieges, lakes, and turns that are played in parts."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import civilwar
from fastsupply.civilwar import Dice, Rules
from tests.civilwar.test_rules import ALL, BOAT, HQ, PORTS, SHIP, STORES, TABLES, depot, fed, theatre, via

INPUTS = Path(__file__).parent / "inputs"
WEST = fs.example("civil-war")
STEPS = ("income", "maintenance", "broadcast")


def on(carrier, **more):
    return {"carrier": carrier, **more}


@pytest.mark.parametrize("named", [["Army", "Corps"], ["Army", "On the roster", "Corps"], ["Corps", "Army", "Army"]])
def test_an_army_fights_with_its_roster(named):
    scenario = fs.load(INPUTS / "roster-in-battle.toml")
    union = civilwar.combat_supply(scenario, [*named, "Rebels"], "battle", Dice(rolls=[1, 1])).sides[0]
    assert (union.factors, union.due, union.paid) == (19, 3, True)


def test_a_roster_takes_in_lower_headquarters_but_not_troops_elsewhere_or_passengers():
    scenario = theatre(
        ("h", "0110", HQ),
        ("wing", None, on("h", kind="headquarters")),
        ("a", None, on("wing", strength=1)),
        ("beside", "0110", on("h", strength=2)),
        ("away", "0120", on("h", strength=4)),
        ("b", "0110", BOAT),
        ("p", None, on("b", strength=8)),
        ("c", "0210"),
        river=ALL,
    )
    named = (["h"], ["wing"], ["h", "b"], ["h", "p"])
    found = [civilwar.combat_supply(scenario, [*each, "c"], 1, Dice()).sides[0].factors for each in named]
    assert found == [3, 1, 3, 11]


def test_a_roster_is_supplied_with_its_headquarters_and_exerts_and_cancels_zones():
    zones, enemy = {"rail": ALL, "rules": Rules(zoc_blocks=True)}, [("ch", "0210", HQ), ("cp", None, on("ch"))]
    assert via(("p", None, on("h")), ("h", "0120", HQ), rail=ALL) == "rail"
    assert (via(("a", "0120"), enemy[0], **zones), via(("a", "0120"), *enemy, **zones)) == ("rail", None)
    guards = [("h", "0110", HQ), ("p", None, on("h")), ("h2", "0109", HQ), ("p2", None, on("h2"))]
    assert via(("a", "0120"), *enemy, *guards, **zones) == "rail"


def test_troops_at_sea_are_on_a_chain_while_an_empty_transport_joins_them_to_a_department():
    scenario = fs.load(INPUTS / "troops-at-sea.toml")
    step = civilwar.maintenance(scenario, "union", Dice())
    assert (step.scenario.pool["union"], step.scenario.units.get("strength")[2]) == (18, 5)
    assert scenario.solve("union").explain("Troops").legs == (("sea", ("0102", "0502", "0503")),)
    for changes in ({"units": scenario.units.replace(hex=[scenario.units.hex[0], -1, -1])}, {"sources": {}}):
        assert civilwar.maintenance(scenario.replace(**changes), "union", Dice()).ledger[0].strength_lost == 1


def test_an_army_at_sea_draws_through_a_port_by_rail_and_only_the_unions_does():
    fleet = [("p", None, on("h")), ("h", None, on("s") | HQ), ("s", "0230", SHIP), ("e", "0230", SHIP)]
    arguments = {"terrain": PORTS | {"coast": "0120"}, "rail": ALL, "pool": {"union": 9}}
    after = civilwar.broadcast(fed(*fleet, rolls=[3], **arguments), "union", {"h": 3}).scenario
    assert (after.pool["union"], after.rail_used["union"], after.units.get("points")[1]) == (4, 5, 3)
    rebels = [("cp", None, on("cs")), ("cs", "0230", SHIP), ("ce", "0230", SHIP)]
    assert via(*rebels, terrain=PORTS, side="confederate") is None


def test_the_points_aboard_a_transport_feed_troops_and_pay_for_a_battle():
    scenario = fs.load(INPUTS / "laden-transport.toml")
    after = civilwar.maintenance(scenario, "union", Dice()).scenario.units
    assert (after.get("strength")[0], after.get("points")[1]) == (5, 4)
    battle = civilwar.combat_supply(scenario, ["u0", "u2"], "battle", Dice())
    assert ([side.paid for side in battle.sides], battle.scenario.units.get("points")[1]) == ([True, False], 4)


def test_a_side_that_cannot_pay_for_a_battle_in_full_spends_what_it_has():
    units = ("a", "0110", {"strength": 7}), ("d", "0111", depot(4)), ("far", "0113", depot(9)), ("c", "0210")
    battle = civilwar.combat_supply(theatre(*units, dropped={"0109": 2}), ["a", "c"], 1, Dice(rolls=[1, 1]))
    assert (battle.sides[0].due, battle.sides[0].paid, battle.sides[0].fights_at) == (7, False, 3)
    assert (battle.scenario.units.get("points")[1:3], dict(battle.scenario.dropped)) == ((0, 9), {})
    assert [entry.points for entry in battle.ledger] == [-2, -4]


def test_a_store_that_is_carried_works_where_its_carrier_stands():
    units = [("a", "0121"), ("h", "0120", HQ), ("t", None, on("h", kind="supply-train", points=4))]
    after = civilwar.drop(fed(*units, rolls=[3]), "t", 1).scenario
    assert (after.units.get("points")[2], [*map(after.map.grid.label, after.dropped)]) == (1, ["0120"])


@pytest.mark.parametrize(
    ("lifted", "held", "beside", "income"),
    [
        (False, "0505 0506", None, 0),
        (False, "0505 0506", "DOT_TOWN", 2),
        (False, "0505 0506", "TOWN", 2),
        (False, "0505", "TOWN", 0),
        (True, "0505..0508", None, 0),
        (True, "0505..0509", None, 2),
    ],
)
def test_a_major_city_needs_a_way_out_to_a_town_or_the_edge(lifted, held, beside, income):
    scenario = fs.load(INPUTS / "besieged-city-earns.toml")
    grid, terrain = scenario.map.grid, scenario.map.terrain.copy()
    terrain.flat[grid.index("0506")] = fs.Terrain[beside] if beside else 0
    scenario = scenario.replace(
        map=fs.Map(grid, terrain, scenario.map.hexsides),
        control={"confederate": held},
        units=scenario.units.replace(hex=[-1, -1]) if lifted else scenario.units,
    )
    assert {entry.hex: entry.points for entry in civilwar.income(scenario, "confederate").ledger}["0505"] == income


@pytest.mark.parametrize(("lake", "overland"), [(None, 2), (1, 3), ("1/2", 2.5), (2, np.inf), ("barred", np.inf)])
def test_a_lake_hexside_costs_what_the_table_says(lake, overland):
    costs = {"clear": 1} | ({"lake": lake} if lake else {})
    scenario = fs.load(INPUTS / "lake-hexside.toml").replace(tables={"infantry_costs": costs})
    assert scenario.solve("union").overland[0] == overland


@pytest.mark.parametrize("propose", [False, True])
@pytest.mark.parametrize("name", ["game.toml", "game.npz"])
def test_a_turn_in_parts_through_a_file_is_the_whole_turn(tmp_path, name, propose):
    whole, dice = civilwar.play_turn(WEST, Dice(seed=1), propose=propose), Dice(seed=1)
    scenario, ledger = WEST, ()
    for side in WEST.sides:
        for step in STEPS:
            assert scenario.turn == 1
            part = civilwar.play_turn(scenario, dice, propose=propose, side=side, steps=step)
            fs.save(part.scenario, tmp_path / name)
            scenario, ledger = fs.load(tmp_path / name), ledger + part.ledger
            assert scenario == part.scenario
    assert (scenario, ledger) == (whole.scenario, whole.ledger)
    assert (scenario.turn, dict(scenario.received), any(scenario.played.values())) == (2, {}, False)


def test_the_rest_of_a_turn_is_played_once():
    dice = Dice(seed=1)
    begun = civilwar.play_turn(WEST, dice, side="Union", steps=["maintenance", "income"]).scenario
    assert dict(begun.played) == {"union": ("income", "maintenance"), "confederate": ()}
    assert civilwar.play_turn(begun, dice).scenario == civilwar.play_turn(WEST, Dice(seed=1)).scenario
    assert {entry.side for entry in civilwar.play_turn(begun, dice, steps="income").ledger} == {"confederate"}
    with pytest.raises(fs.ScenarioError, match="the union side has already played income in turn 1"):
        civilwar.play_turn(begun, dice, side="union", steps=["income", "broadcast"])
    with pytest.raises(fs.ScenarioError, match="already played income, maintenance, broadcast"):
        civilwar.play_turn(civilwar.play_turn(begun, dice, side="union").scenario, dice, side="union")


def test_the_depot_limit_and_the_rail_budget_run_over_the_whole_turn():
    sent = civilwar.broadcast(STORES.replace(pool={"union": 99}), "union", {"d2": 7, "d": 4}).scenario
    for orders, message in (({"d2": 4}, "at most 10 a turn, and it has had 7"), ({"h": 3}, "2 rail points are left")):
        with pytest.raises(fs.ScenarioError, match=message):
            civilwar.play_turn(sent.replace(broadcasts=orders), Dice(), side="union", steps="broadcast")
    assert civilwar.propose_broadcasts(sent, "union") == {"t": 1, "h": 2, "d2": 3}
    assert civilwar.propose_broadcasts(sent.replace(turn=2, rail_used=None), "union") == {"t": 1, "h": 6, "d2": 10}
    assert dict(sent.replace(units=theatre(("d", "0110", depot(0))).units).received) == {"d": 4}


def test_the_command_line_plays_a_step_at_a_time(cli, tmp_path):
    path = tmp_path / "game.toml"
    first = ["--side", "union", "--step", "income", "--step", "maintenance", "--dice", "1,6,5,2,3"]
    run = cli("turn", "example:civil-war", *first, "--output", path)
    assert "union has broadcast still to play in turn 1, and 9 rail points left" in run.out
    run = cli("turn", path, "--side", "union", "--step", "broadcast", "--output", path)
    assert (run.code, run.err, dict(fs.load(path).received)) == (0, "", {"Nashville Depot": 5})
    assert cli("turn", path, *first, "--output", path).code == 2
    assert json.loads(cli("turn", path, "--dice", "345", "--format", "json", "--output", path).out)["turn"] == 2
    assert fs.load(path) == civilwar.play_turn(WEST, Dice(seed=1)).scenario and "# Mobile" in path.read_text()


def test_default_dice_are_repeatable_and_printed_and_differ_from_one_occasion_to_the_next(cli, tmp_path):
    fs.save(WEST.replace(turn=2), later := tmp_path / "later.toml")
    fight, seeds = ["battle", "example:civil-war", "--intensity", "battle", "Hardee"], set()
    commands = [["turn", "example:civil-war"], ["turn", later], ["turn", later, "--side", "union"]]
    for command in [*commands, [*fight, "XIV Corps"], [*fight, "XV Corps"]]:
        run = cli(*command)
        seeds.add(seed := re.search(r"--seed (\d+)", run.err)[1])
        assert run.out == cli(*command).out == cli(*command, "--seed", seed).out
    assert len(seeds) == 5 and "--seed" not in cli(*fight, "XV Corps", "--dice", "1,2").err


def test_a_choice_that_is_not_proven_best_says_so_and_still_pays_whom_it_can(cli, caplog):
    scenario = theatre(("a", "0120"), ("b", "0122"), ("d", "0121", depot(3)))
    for time_limit, proven in ((None, True), (0, False)):
        step = civilwar.maintenance(scenario, "union", Dice(rolls=[3, 3]), time_limit=time_limit)
        assert step.proven == proven != any("not proven best" in entry.note for entry in step.ledger)
        assert (sum(entry.strength_lost for entry in step.ledger), step.scenario.units.get("points")[2]) == (1, 1)
    assert sum(civilwar.propose_broadcasts(STORES, "union", time_limit=0).values()) == 14
    assert "not proven best" in caplog.text
    result = json.loads(cli("turn", "example:civil-war", "--propose", "--time-limit", 0, "--format", "json").out)
    assert not result["proven"] and "broadcast" in {row["step"] for row in result["ledger"] if "proven" in row["note"]}


CALLS = {
    Dice: {"seed": 1, "rolls": [1]},
    civilwar.income: {"scenario": WEST, "side": "union"},
    civilwar.maintenance: {"scenario": WEST, "side": "union", "dice": Dice(), "time_limit": 1},
    civilwar.broadcast: {"scenario": WEST, "side": "union", "orders": {}},
    civilwar.propose_broadcasts: {"scenario": WEST, "side": "union", "time_limit": 1},
    civilwar.play_turn: {"scenario": WEST, "dice": Dice(), "propose": False, "side": "union", "steps": "income"},
    civilwar.combat_supply: {"scenario": WEST, "units": [1, 11], "intensity": "battle", "dice": Dice(), "factors": {}},
    civilwar.drop: {"scenario": WEST, "train": "Wagons", "points": 1},
    civilwar.take: {"scenario": civilwar.drop(WEST, "Wagons", 1).scenario, "unit": "Wagons"},
    WEST.solve: {"side": "union", "threads": 1},
    WEST.solve("union").explain: {"unit": 0},
    WEST.replace: {key: getattr(WEST, key) for key in ("tables", "pool", "dropped", "played", "received", "turn")},
    Rules: {"depot_limit": 1, "zoc_blocks": True},
}
OPTIONAL = ("rolls", "time_limit", "orders", "steps", "factors", "tables", "pool", "dropped", "played", "received")


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)
def test_wrong_arguments_are_refused(function):
    function(**CALLS[function])
    for name in CALLS[function]:
        wrong = [-3, -1.5, "no", [None], {"no": None}, np.array(-3), np.array([[7, 7]]), object()]
        for value in wrong + [None] * (name not in OPTIONAL and (function, name) != (civilwar.play_turn, "side")):
            with pytest.raises(fs.ScenarioError):
                function(**CALLS[function] | {name: value})


def test_arrays_serve_as_lists():
    tables = TABLES | {"union_income": np.array([10, 20])}
    assert theatre(tables=tables) == theatre()
    assert civilwar.combat_supply(WEST, np.array([1, 11]), "battle", Dice(rolls=np.array([2, 5]))).sides[1].roll == 5
