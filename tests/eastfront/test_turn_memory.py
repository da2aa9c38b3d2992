import json

import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.eastfront import Attack, Pool, TurnRecord, pool
from tests.eastfront.line import held, line

POOLS = {side: Pool(counters=20, allotment=2) for side in ("axis", "soviet")}
FRONT = line(("a", 15), ("b", 25), ("c", 26), ("s", 39), counters=[("d", 20, 2)], pools=POOLS)


def phase(scenario, side="axis", **arguments):
    return eastfront.supply_phase(scenario, side, **arguments).scenario


def arrived(scenario, side="axis"):
    return sum(name.startswith(side) for name in held(scenario))


@pytest.mark.parametrize("sides", [["axis"] * 3, ["axis", "soviet"] * 3, ["soviet", "axis", "axis", "axis"]])
def test_each_phase_brings_an_allotment(sides):
    scenario = FRONT
    for side in sides:
        scenario = phase(scenario, side)
    assert (arrived(scenario), arrived(scenario, "soviet")) == (6, 2 * sides.count("soviet"))


@pytest.mark.parametrize("first", [phase, pool.receive])
def test_a_second_allotment_waits_for_the_next_turn(first):
    scenario = first(FRONT, "axis")
    with pytest.raises(fs.ScenarioError, match=r"has had this turn's allotment.*next-turn"):
        pool.receive(scenario, "axis")
    assert arrived(pool.receive(scenario, "soviet"), "soviet") == 2
    assert arrived(pool.receive(eastfront.next_turn(scenario), "axis")) == 4


def test_a_phase_after_an_early_allotment_gives_no_more():
    played = eastfront.supply_phase(pool.receive(FRONT, "axis"), "axis")
    assert (arrived(played.scenario), played.changes[-1].note) == (2, "already received")
    assert arrived(phase(played.scenario)) == 4


def test_units_stay_fed_until_their_next_turn():
    fed = phase(FRONT, burn=["d"])
    assert fed.this_turn["axis"] == TurnRecord(allotment_received=True, fed=("a", "b"))
    assert [each.fed for each in eastfront.unit_effects(phase(fed, "soviet"))] == [True, True, False, False]
    assert str(fed.solve("axis").explain("a")).startswith("a at 0115 cannot trace supply, but a burnt point has fed it")
    assert phase(fed).this_turn["axis"].fed == eastfront.next_turn(fed).this_turn["axis"].fed == ()


def test_a_fed_unit_may_be_lost():
    survivors = phase(FRONT, burn="d").replace(units=fs.Units(["axis"] * 2, [26, 25], id=["c", "b"]))
    assert [each.fed for each in eastfront.unit_effects(survivors)] == [False, True]


@pytest.mark.parametrize("suffix", ["toml", "npz"])
def test_the_new_keys_are_saved(tmp_path, suffix):
    scenario = pool.receive(phase(FRONT, burn=["d"]), "soviet").replace(
        attacks=[Attack("x", ["a"], declines_supply=True)], rules=eastfront.Rules(attacks_trace_to_counter=True)
    )
    fs.save(scenario, tmp_path / f"game.{suffix}")
    assert fs.load(tmp_path / f"game.{suffix}") == scenario != eastfront.next_turn(scenario)


def test_turns_on_the_command_line(cli, tmp_path):
    game = tmp_path / "game.toml"
    fs.save(FRONT, game)
    game.write_text("# my game\n" + game.read_text())
    assert cli("turn", game, "--side", "axis", "--burn", "d", "-o", game).code == 0
    rows = json.loads(cli("solve", game, "--format", "json").out)["units"]
    assert [row["effects"] for row in rows[:3]] == [["fed by a burnt point"]] * 2 + [[]]
    assert "this turn's allotment" in cli("pool", game, "receive", "axis", "-o", game).err
    for command in (
        ["pool", game, "next-turn"],
        ["pool", game, "receive", "axis"],
        *[["turn", game, "--side", "axis"]] * 2,
    ):
        assert cli(*command, "-o", game).code == 0
    assert arrived(fs.load(game)) == 6
    assert game.read_text().startswith("# my game\n")
