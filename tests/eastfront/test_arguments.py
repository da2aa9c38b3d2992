"""A plausible wrong argument to any public call is refused by name, and never misread."""

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront
from fastsupply.eastfront import Attack, AttackSupply, Pool, TurnRecord, pool
from tests.eastfront.line import held, line

GAME = line(("ab", 10), ("a", 11), counters=[("m", 5, 1), ("n", 5, 1), ("d", 9, 2)], pools={"axis": Pool(counters=9)})
FLAG = ["no", "", 0, 1, None, [True]]
NAME = [None, 2.5, True, ["m"], {}, b"m", "nobody"]
NAMES = [3, True, [None], [["m"]], b"m", np.array("m"), ["nobody"]]
HEX = [2.5, True, -1, 40, "0140", "x", (0, 5)]
SECONDS = ["10", True, -1, float("nan"), float("inf"), 10**400, [1]]
NUMBER = ["1", 1.5, True, None, 10**30]
SCENARIO = [None, "game.toml", GAME.units]


def attack(**fields):
    return GAME.replace(attacks=[Attack(**{"id": "x", "units": ["a"]} | fields)])


CALLS = {
    "burn": (lambda bad: eastfront.supply_phase(GAME, "axis", burn=bad), [None, *NAMES]),
    "rescue": (lambda bad: eastfront.supply_phase(GAME, "axis", rescue=bad), FLAG),
    "phase at": (lambda bad: eastfront.supply_phase(GAME, "axis", at=bad), HEX),
    "phase side": (lambda bad: eastfront.supply_phase(GAME, bad), NAME),
    "phase time": (lambda bad: eastfront.supply_phase(GAME, "axis", time_limit=bad), SECONDS),
    "attack time": (lambda bad: eastfront.allocate(GAME, time_limit=bad), SECONDS),
    "burnt": (lambda bad: eastfront.attack_reach(GAME, "axis", burnt=bad), FLAG),
    "by_rail": (lambda bad: pool.move(GAME, "m", 5, by_rail=bad), FLAG),
    "move to": (lambda bad: pool.move(GAME, "m", bad), [None, *HEX]),
    "move": (lambda bad: pool.move(GAME, bad, 5), NAME),
    "merge": (lambda bad: pool.merge(GAME, "n", bad), NAME),
    "mobilise": (lambda bad: pool.mobilise(GAME, bad), NAME),
    "lose": (lambda bad: pool.lose(GAME, bad), NAME),
    "spend": (lambda bad: pool.spend(GAME, bad), [None, *NAMES]),
    "receive": (lambda bad: pool.receive(GAME, bad), NAME),
    "unit effects": (lambda bad: eastfront.unit_effects(GAME, units=bad), NAMES),
    "attackers": (lambda bad: eastfront.attack_effects(GAME, bad, True), [None, *NAMES]),
    "supplied": (lambda bad: eastfront.attack_effects(GAME, ["a"], bad), FLAG),
    "defender": (lambda bad: eastfront.defence_modifiers(GAME, bad), NAME),
    "markers": (lambda bad: eastfront.advance_markers(bad, True), [None, "emergency", 3, [0.5]]),
    "where": (lambda bad: eastfront.advance_markers([0], True, where=bad), ["no", None, [0]]),
    "explain": (lambda bad: GAME.solve("axis").explain(bad), NAME),
    "threads": (lambda bad: GAME.solve("axis", threads=bad), ["2", 1.5, 0, True]),
    "size": (lambda bad: eastfront.generate(bad, 5), NUMBER),
    "seed": (lambda bad: eastfront.generate(5, 5, seed=bad), NUMBER),
    "option": (lambda bad: eastfront.Rules(attacks_trace_to_counter=bad), FLAG),
    "frozen": (lambda bad: GAME.replace(frozen=bad), FLAG),
    "declines": (lambda bad: attack(declines_supply=bad), FLAG),
    "attack units": (lambda bad: attack(units=bad), [None, *NAMES]),
    "priority": (lambda bad: attack(priority=bad), NUMBER),
    "odds": (lambda bad: attack(odds=bad), [True, (3, 1), -1, float("nan")]),
    "points": (lambda bad: GAME.replace(attack_supply=[AttackSupply("m", "axis", 5, bad)]), NUMBER),
    "counters": (
        lambda bad: GAME.replace(attack_supply=bad),
        [None, "m", GAME.attack_supply[0], [("m", "axis", 5, 1)]],
    ),
    "pools": (lambda bad: GAME.replace(pools=bad), [Pool(counters=9), {"axis": 9}, {"axis": {"counters": 9}}]),
    "this_turn": (lambda bad: GAME.replace(this_turn=bad), [TurnRecord(), {"axis": True}, {"allies": TurnRecord()}]),
    "received": (lambda bad: GAME.replace(this_turn={"axis": TurnRecord(allotment_received=bad)}), FLAG),
    "fed": (lambda bad: GAME.replace(this_turn={"axis": TurnRecord(fed=bad)}), [None, True, [1]]),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_argument_is_refused(name):
    call, wrong = CALLS[name]
    for value in wrong:
        with pytest.raises(fs.ScenarioError):
            call(value)


@pytest.mark.parametrize(
    ("call", "rest"),
    [
        *[(call, []) for call in (eastfront.allocate, eastfront.next_turn, eastfront.marker_codes)],
        *[(call, []) for call in (eastfront.unit_effects, pool.remove_overrun)],
        *[(call, ["axis"]) for call in (eastfront.supply_phase, eastfront.attack_reach, eastfront.defence_modifiers)],
        *[(call, ["d"]) for call in (pool.mobilise, pool.spend, pool.lose)],
        (pool.receive, ["axis"]),
        (pool.spend, [[]]),
        (pool.merge, ["m", "n"]),
        (pool.move, ["m", 5]),
        (eastfront.attack_effects, [["a"], True]),
    ],
)
def test_the_first_argument_must_be_a_scenario(call, rest):
    for value in SCENARIO:
        with pytest.raises(fs.ScenarioError, match="scenario must be a Scenario"):
            call(value, *rest)


def test_one_id_is_not_a_list_of_letters():
    assert [each.id for each in eastfront.unit_effects(GAME, units="ab")] == ["ab"]
    assert attack(units="ab").attacks[0].units == ("ab",)


@pytest.mark.parametrize("collection", [list, set, iter, np.array])
def test_ids_may_come_in_any_collection_and_letter_case(collection):
    assert held(pool.spend(GAME, collection(["M", "d"]))) == {"n": (5, 1), "d": (9, 1)}
    assert attack(units=collection(["AB"])).attacks[0].units == ("ab",)
