"""Being cut off at any time, weights, advances, and comparing two plans."""

import itertools
import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom, whatif
from fastsupply.whatif import Event, WhatIf
from tests.custom.worlds import random_world, scenario_of
from tests.geometry import neighbour_table

same = np.testing.assert_array_equal


def strip(*events, hexes=(2, 5, -1), weather=None, **columns):
    """Supply runs along one row, from the left. In mud, it gets three hexes."""
    rules = custom.Rules(
        [custom.Leg("line", blocked="enemy or mined", limit="3 if weather == 'mud' else 9")], weathers=["dry", "mud"]
    )
    return custom.Scenario(
        fs.Map.from_features(fs.Grid(1, 12, "odd-r"), terrain={"woods": "0800"}),
        fs.Units(["blue", "blue", "red"], list(hexes), id=["near", "far", "foe"], **columns),
        rules=rules,
        sides=["blue", "red"],
        sources={"blue": "0000"},
        markers={"mined": ""},
        what_if=WhatIf(events=events, weather=weather),
    )


def mines(hex, chance):
    return [
        Event("clear-marker", marker="mined", hexes=hex),
        Event("set-marker", marker="mined", hexes=hex, chance=chance),
    ]


def test_ever_cut_off_is_exact():
    events = [*mines("0400", 0.1), Event("eliminate", unit="far", chance=0.2, turns=[2])]
    outcome = whatif.run(strip(*events, weather={"dry": 4, "mud": 1}), "blue", turns=4, worlds=200_000)
    safe = 0.9 * 0.8
    exact = [1 - safe, *(1 - safe * (0.2 + 0.8 * safe**more) for more in (1, 2, 3))]
    assert [each.ever_cut_off[1] for each in outcome.turns] == pytest.approx(exact, abs=0.004)
    assert outcome.ever_cut_off[[0, 2]].tolist() == [0, 0]
    assert whatif.run(strip(*events), "blue").ever_cut_off[1] == pytest.approx(0.1, abs=0.004)


@pytest.mark.parametrize("weights", [[2, 0.5, 99], {"near": 2, "FAR": 0.5}, "unit.size"])
@pytest.mark.parametrize("turns", [1, 2])
def test_weights(weights, turns):
    scenario = strip(*mines("0400", 0.25), size=[2, 0.5, None])
    outcome = whatif.run(scenario, "blue", weights=weights, turns=turns, worlds=40_000)
    assert outcome.expected == pytest.approx(2 + 0.5 * outcome.probability[1]) == pytest.approx(2.375, abs=0.005)
    assert outcome.expected_high - outcome.expected == pytest.approx(1.96 * 0.5 * math.sqrt(0.25 * 0.75 / 40_000), 0.02)


TABLE = {"enter": {"woods": 2, "hill": "5/2"}, "cross": {"river": 1, "cliff": "barred"}, "along": {"road": "1/3"}}


def price(world, step):
    if step in world["routes"]["road"]:
        return Fraction(1, 3)
    terrain = Fraction(5, 2) if step[1] in world["terrain"]["hill"] else 1 + (step[1] in world["terrain"]["woods"])
    return math.inf if step in world["hexsides"]["cliff"] else terrain + (step in world["hexsides"]["river"])


def ends_of_advances(world, position, unit, target, points):
    """Every hex in which the unit could end, by any cheapest route."""
    present = set(range(world["grid"].size)) - world["missing"]
    around = {hex: present.intersection(neighbour_table(world["grid"])[hex]) for hex in present}
    to_go = {hex: 0 if hex == target else math.inf for hex in present}
    while shorter := {
        a: cost for a in present for b in around[a] if (cost := price(world, (a, b)) + to_go[b]) < to_go[a]
    }:
        to_go |= shorter
    enemies = {
        hex
        for other, hex in zip(world["units"], position, strict=True)
        if other["side"] != world["units"][unit]["side"]
    }

    def ends(hex, left):
        onward = [b for b in around[hex] if price(world, (hex, b)) + to_go[b] == to_go[hex] < math.inf]
        for b in onward:
            cost = price(world, (hex, b))
            yield from [hex] if cost > left or b in enemies else ends(b, left - cost)
        yield from [] if onward else [hex]

    return set(ends(position[unit], points))


@pytest.mark.parametrize("seed", [*range(3), *range(4, 16)])  # in 3, the unit has no way
def test_an_advance_takes_a_cheapest_route_and_stops_at_enemies(seed):
    rng = random.Random(seed)
    world = random_world(seed, fs.Grid(6, 8, rng.choice(["odd-q", "even-r"]), first="0101", wrap=seed % 4 == 0))
    present = sorted(set(range(48)) - world["missing"])
    for unit in world["units"]:
        unit["hex"] = rng.choice(present)
    world["supply"] = {
        "legs": [
            {"name": "line", "from": "friend(unit.id == 'u0') or enemy(unit.id == 'u0')", "limit": 0, "blocked": False}
        ],
        "grades": [],
    }
    scenario, target, points = scenario_of(world), rng.choice(present), Fraction(rng.randrange(3, 12), 3)
    event = Event("advance", units="u0", towards=world["grid"].label(target), points=points, costs=TABLE)
    position = scenario.units.hex.tolist()
    for turn in whatif.run(scenario.replace(what_if=WhatIf(events=[event])), "blue", turns=3, worlds=300).turns:
        (hex,) = np.flatnonzero(turn.hex_probability == 1)  # the leg marks where the unit stands
        assert hex in ends_of_advances(world, position, 0, target, points)
        position[0] = hex


def test_an_advance_meets_each_worlds_own_enemies():
    advance = Event(
        "advance", units=["foe"], towards="0000", points="unit.speed", costs={"enter": {"woods": 3}}, chance=0.5
    )
    scenario = strip(
        Event("eliminate", unit="far", chance=0.3, turns=1), advance, hexes=(2, 5, 9), speed=[None, None, 4]
    )
    outcome = whatif.run(scenario, "blue", turns=3, worlds=100_000, watch="near")
    # It reaches 7, and then stops at 6 before the far unit or at 3 before the near one.
    twice = sum(sum(rolls) >= 2 for rolls in itertools.product((0, 1), repeat=3)) / 8
    assert outcome.hex_probability[0, [2, 3, 6]] == pytest.approx([1, 1 - 0.3 * twice, 1 - twice], abs=0.006)
    once = whatif.run(scenario, "blue", sampler=lambda _, count: np.tile([2, 8, 9], (count, 1)))
    assert once.hex_probability[0, 7] == pytest.approx(1 - 0.3 * 0.5, abs=0.006)


@pytest.mark.parametrize("suffix", [".toml", ".npz"])
def test_an_advance_loads_back_equal(suffix, tmp_path):
    events = [
        Event(
            "advance", units=["foe", "far"], towards="0000", points=2.5, costs={"enter": {"woods": 1.5}, "default": 2}
        ),
        Event("advance", units="foe", towards="0100", points=1 / 3),
    ]
    fs.save(scenario := strip(*events, hexes=(2, 5, 9)), tmp_path / f"game{suffix}")
    assert fs.load(tmp_path / f"game{suffix}") == scenario


@pytest.mark.parametrize(
    ("keys", "more", "message"),
    [
        ({"units": ["fooe"]}, [], "units: unknown unit 'fooe'; did you mean 'foe'"),
        ({"units": []}, [], "units is empty"),
        ({"points": None}, [], "advance needs 'points'"),
        ({"points": -1}, [], "points must be a number that is not negative"),
        ({"points": "unit.speed"}, [], "no unit has any property"),
        ({"towards": "4040"}, [], "towards: .*off the map"),
        ({"costs": "truck"}, [], "events #1: costs: unknown cost table 'truck'"),
        ({"costs": {"enter": {"woods": "barred"}}}, [], "none of its units has a way to '0000'"),
        ({"costs": {"enter": {"mined": 3}}}, mines("0400", 0.5), "the prices depend on mined, which an event changes"),
    ],
)
def test_bad_advances(keys, more, message):
    with pytest.raises(fs.ScenarioError, match=message):
        event = Event("advance", **{"units": "foe", "towards": "0000", "points": 2} | keys)
        whatif.run(strip(event, *more, hexes=(2, 5, 9)), "blue")


@pytest.mark.parametrize("example", ["spearhead", "civil-war", "colonial", "relays"])
def test_a_plan_differs_from_itself_by_nothing(example):
    scenario = fs.example(example)
    found = whatif.compare(scenario, scenario, scenario.sides[0], worlds=2000, turns=2)
    assert (found.difference, found.low, found.high) == (0, 0, 0) and not found.high_by_unit.any()


def test_shared_events_roll_the_same_dice_wherever_they_are_listed():
    shared = [Event("move", unit="far", within=2), Event("set-marker", marker="mined", hexes="0100..0600", rate=0.1)]
    harmless = [Event("set-marker", marker="mined", hexes="1100", rate=0.5), Event("move", unit="foe", to="1000 1100")]
    first, second = (strip(*events, weather={"dry": 1, "mud": 1}) for events in (shared, [*harmless, *shared[::-1]]))
    found = whatif.compare(first, second, "blue", turns=3, worlds=5000)
    assert found.difference == 0 and not found.by_unit.any() and found.high < 0.001
    assert 0.05 < found.first.probability[1] < 0.5


def test_the_interval_covers_the_true_difference():
    first = strip(*mines("0100", 0.3), *mines("0400", 0.2), weather={"dry": 3, "mud": 1})
    second = strip(*mines("0100", 0.25), hexes=(2, 4, -1), weather={"dry": 2, "mud": 1}).added("blue", "0100", id="new")
    by_unit = np.array([0.05, 0.75 * 2 / 3 - 0.7 * 0.8 * 0.75, 0.75])
    found = [whatif.compare(first, second, "blue", worlds=500, seed=seed, weights={"new": 2}) for seed in range(200)]
    assert 0.91 < np.mean([each.low < by_unit @ [1, 1, 2] < each.high for each in found]) < 0.99
    assert 0.92 < np.mean([(each.low_by_unit < by_unit) & (by_unit < each.high_by_unit) for each in found]) < 0.99
    assert found[0].to_columns()["id"] == ["near", "far", "new"]


def test_one_seed_gives_one_comparison_on_any_threads():
    first = fs.example("spearhead")
    advance = Event("advance", units=["21 Tank", "8 Tank"], towards="1711", points=4, chance=0.5)
    second = first.replace(what_if=first.what_if.replace(events=[*first.what_if.events, advance]))
    one, two = (
        whatif.compare(first, second, "axis", turns=2, threads=threads, weights=np.arange(len(first.units)) / 7)
        for threads in (1, 3)
    )
    assert (one.difference, one.low, one.to_columns()) == (two.difference, two.low, two.to_columns())
    assert one.difference != 0

    def stop(_):
        raise KeyboardInterrupt

    stopped = whatif.compare(first, second, "axis", worlds=10**9, progress=stop)
    assert stopped.stopped == "interrupt" and stopped.low < stopped.high


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2], "one for each of the 3 units"),
        ([1, math.nan, 1], "that of 'far' must be a number"),
        ({"far": "heavy"}, "that of 'far' must be a number"),
        ({"fra": 2}, "unknown unit 'fra'"),
        ("size", "as in unit.strength"),
        ("unit.size", "unit 'far' lacks 'size'"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(fs.ScenarioError, match=message):
        whatif.run(strip(size=[1, None, None]), "blue", weights=weights)


def test_the_command(cli, tmp_path):
    for name, chance in (("a", 0.5), ("b", 0.25)):
        fs.save(strip(*mines("0400", chance)), tmp_path / f"{name}.toml")
    common = ("what-if", tmp_path / "a.toml", "--side", "blue", "--weights", "far=4", "--draw", tmp_path / "map.svg")
    found = json.loads(cli(*common, "--against", tmp_path / "b.toml", "--format", "json").out)
    assert found["low"] < 1 < found["high"] and [row["id"] for row in found["units"]] == ["near", "far"]
    assert "gain in chance of supply" in (tmp_path / "map.svg").read_text()
    found = json.loads(cli(*common, "--turns", 2, "--format", "json").out)
    assert found["ever_cut_off"][-1] == {"turn": 2, "id": "far", "probability": pytest.approx(0.75, abs=0.01)}
    assert found["expected"][-1]["weight"] == pytest.approx(3, abs=0.03)
    assert "ever cut off" in cli(*common, "--turns", 2).out
    assert "never being cut off" in (tmp_path / "map.svg").read_text()


@pytest.mark.parametrize("ship", ["River Fleet", "Gulf Squadron"])
def test_a_ship_does_not_advance_over_land(ship):
    advancing = WhatIf(events=[Event("advance", units=[ship], towards="1407", points=99)])
    with pytest.raises(fs.ScenarioError, match="is on water"):
        whatif.run(fs.example("civil-war").replace(what_if=advancing), "union", worlds=1)


def test_weights_for_the_enemy_alone_are_refused():
    assert whatif.run(strip(), "blue", worlds=1, weights={"near": 2, "foe": 5}).expected == 3
    with pytest.raises(fs.ScenarioError, match="'foe' is not of the side"):
        whatif.run(strip(), "blue", worlds=1, weights={"foe": 5})


def test_a_weighted_comparison_says_so():
    headings = [
        whatif.compare(strip(), strip(), "blue", worlds=1, weights=each).heading() for each in (None, {"far": 2})
    ]
    assert [each.startswith("By weight") for each in headings] == [False, True]
