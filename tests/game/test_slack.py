"""Slack in every game, held against the slow references."""

import json
import random
from fractions import Fraction
from math import inf, nan

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import colonial, custom
from tests.civilwar import reference as civil_war
from tests.civilwar import theatres
from tests.colonial.test_reach import COSTS, cheapest
from tests.custom import reference as custom_rules
from tests.custom import worlds
from tests.eastfront import reference as east_front
from tests.eastfront import strategies

same = np.testing.assert_array_equal


def best_locs(reference):
    """Every LOC, a step at a time, with whether it has been shortened."""
    best, ends = {}, {(hex, False) for hex in reference.road}
    full = reference.limits["loc"]
    for length in range(full + 1):
        limits = {False: full, True: min(full, reference.rules.shortened_loc_limit)}
        ends = {(hex, short) for hex, short in ends if length <= limits[short]}
        for hex, short in ends:
            best[hex] = max(best.get(hex, 0), limits[short] - length)
        ends = {
            (end, short or reference.shortens(hex, end))
            for hex, short in ends
            for end in reference.neighbours[hex]
            if end is not None and end not in reference.road and reference.may_step("loc", hex, end)
        }
    return best


@pytest.mark.parametrize("seed", range(12))
def test_east_front(seed):
    weather, side = ["dry", "lingering-mud", None][seed % 3], ["axis", "soviet"][seed % 2]
    scenario = strategies.random_scenario((9, 11), seed, weather=weather)
    hexes = strategies.random_position(np.random.default_rng(seed), scenario.map.grid, len(scenario.units))
    best = best_locs(east_front.Reference(scenario, side, hexes))
    expected = [best.get(hex, nan) if own else nan for hex, own in zip(hexes, scenario.units.side == side, strict=True)]
    same(scenario.solver(side).solve(hexes).slack, expected)


def test_a_longer_loc_may_leave_more():
    grid = fs.Grid(3, 8, "odd-r")
    hexmap = fs.Map.from_features(grid, terrain={"marsh": "0101"})
    scenario = fs.eastfront.Scenario(hexmap, fs.Units(["axis"] * 3, [10, 9, 8]), sources={"axis": "0001"})
    supply = scenario.solve("axis")
    assert (supply.loc_length.tolist(), supply.slack.tolist()) == ([2, 1, 0], [7 - 3, 5 - 1, 7])
    assert not supply.slack.flags.writeable
    same(scenario.solver("axis").solve([10, 9, -1], weather="frost").slack, [5, 6, nan])


@pytest.mark.parametrize("seed", range(24))
def test_civil_war(seed):
    scenario, side = theatres.random_scenario(seed, 6), theatres.SIDES[seed % 3 == 0]
    scenario = scenario.replace(rules=scenario.rules.replace(overland_anywhere=seed % 2 == 0))
    solver, limit = scenario.solver(side), scenario.rules.overland_limit
    for hexes in (scenario.units.hex, *theatres.scattered(scenario, np.random.default_rng(seed), 1)):
        reference = civil_war.Reference(scenario, side, hexes)
        costs = reference._costs(rail=True)
        places = zip(reference.hexes, reference.supplied, strict=True)
        same(
            solver.solve(hexes).slack,
            [limit - costs.get(hex, costs.get(reference.sea_of.get(hex))) if ok else nan for hex, ok in places],
        )


@pytest.mark.parametrize("seed", range(6))
def test_colonial(seed):
    rng, grid = np.random.default_rng(seed), fs.Grid(4, 14, "odd-q", first="0101")
    hexmap, stages = strategies.random_map(grid, rng), rng.integers(1, 4, 12).tolist()
    hexmap = hexmap.replace(terrain=hexmap.terrain | rng.choice([0, fs.Terrain.ROUGH], grid.shape))
    units = fs.Units(["ours"] * 10 + ["theirs"] * 2, [-1] * 12, stages=stages)
    bases, hexes = rng.integers(grid.size, size=1), strategies.random_position(rng, grid, 12)
    tables = {"costs": {"infantry": {"rough": Fraction(16, 3)}}}
    scenario = colonial.Scenario(hexmap, units, sources={"ours": bases}, tables=tables)
    points = cheapest(scenario, hexes, [4, Fraction(16, 3), COSTS["infantry"][2]], set(bases))
    left = [24 * count - points[hex] if hex >= 0 else -1 for hex, count in zip(hexes[:10], stages, strict=False)]
    same(scenario.solver("ours").solve(hexes).slack, [float(each) if each >= 0 else nan for each in left] + [nan] * 2)


def test_colonial_units_without_a_line():
    units = fs.Units(
        ["ours"] * 4,
        [0, 1, 9, 9],
        formation=["flying-column", "flying-column", "flying-column", "detachment"],
        carried=[None, None, 1, None],
        parent=[None, None, None, "0"],
    )
    scenario = colonial.Scenario(fs.Map.from_features(fs.Grid(1, 10, "odd-r")), units, sources={"ours": "0000"})
    same(scenario.solve("ours").slack, [0, nan, inf, inf])


class Dearer(custom_rules.Reference):
    """Slack by trial: every leg is made dearer, a little at a time, until the unit fails."""

    def slacks(self, test):
        costs, left, slacks = self.costs, {name: self.left_on(leg) for name, leg in self.legs.items()}, {}
        waiting = [unit for unit in self.units if self.passes(test, unit)]
        for twelfths in range(12 * 9 + 1):
            extra, self.sets = Fraction(2 * twelfths + 1, 24), {}
            self.costs = {
                name: {hex: cost + extra for hex, cost in costs[name].items() if left[name][hex] >= extra}
                for name in self.legs
            }
            slacks |= {unit["id"]: twelfths / 12 for unit in waiting if not self.passes(test, unit)}
            if not (waiting := [unit for unit in waiting if unit["id"] not in slacks]):
                break
        return [inf if unit in waiting else slacks.get(unit["id"], nan) for unit in self.units]

    def left_on(self, leg):
        """By hex, the most that any one relay, or the leg as a whole, has left."""
        if "unit" not in str(leg.get("limit")):
            limit = self.ask(leg["limit"]) if "limit" in leg else inf
            return {hex: limit - cost for hex, cost in self.costs[leg["name"]].items()}
        left = {}
        for unit in (unit for unit in self.units if self.passes(leg["relay"], unit)):
            limit = self.ask(leg["limit"], None, unit)
            for hex, cost in self.spread(leg | {"relay": f"unit.id == '{unit['id']}'"}).get("all", {}).items():
                left[hex] = max(left.get(hex, 0), limit - cost)
        return left


def random_test(rng, legs):
    writer, names = worlds.Writer(rng), [leg["name"] for leg in legs]
    costed = [leg["name"] for leg in legs if "unit" not in str(leg.get("limit"))]

    def term(_):
        leg, other = rng.choice(names), rng.choice(names)
        terms = [leg, leg, f"not {leg}", writer.near(f"{leg} or {other} and hill"), f"any({leg} and woods)"]
        if costed:
            bound = rng.choice(["2", "1.5", "4", "unit.allowance", "(2 if hill else unit.range)"])
            terms += [f"cost({rng.choice(costed)}) {rng.choice(worlds.SIGNS)} {bound}"] * 4
        return f"({rng.choice([*terms, writer.unit_test(0), 'woods'])})"

    return writer.logic(term, rng.randrange(3))


@pytest.mark.parametrize("seed", range(30))
def test_custom(seed):
    rng, candidates = random.Random(seed), map(worlds.random_world, range(100 * seed, 100 * seed + 100))
    world = next(each for each in candidates if 8 <= each["grid"].size <= 20 and len(each["supply"]["legs"]) <= 3)
    rules = world["supply"]
    rules |= {"supplied": random_test(rng, rules["legs"]), "grades": []}
    world["sources"]["blue"] |= set(range(0, world["grid"].size, 9)) - world["missing"]
    hexes = [rng.randrange(-1, world["grid"].size) for _ in world["units"]]
    reference = Dearer(world, "blue", hexes)
    relays = np.array(
        [any(reference.passes(leg.get("relay", False), unit) for leg in rules["legs"]) for unit in reference.units]
    )
    expected = np.array(reference.slacks(rules["supplied"]))
    slack = worlds.scenario_of(world).solver("blue").solve(hexes).slack
    same(slack[~relays], expected[~relays])
    same(np.isnan(slack), np.isnan(expected))
    assert not (slack > expected).any()


@pytest.mark.parametrize("seed", range(24))
def test_a_relay_has_the_slack_that_it_would_have_as_any_other_unit(seed):
    world = worlds.random_world(seed + 500)
    writer, rng = worlds.Writer(random.Random(seed)), random.Random(seed)
    throw = {"name": "throw", "relay": "unit.range > 1", "limit": rng.choice(["unit.range", 3]), "costs": "truck"}
    test = rng.choice(["draw or throw", "near(throw) or near(draw)", "draw or throw and not woods or throw"])
    legs = [{"name": "draw", "limit": 4, "blocked": "enemy"}, throw | {"direction": rng.choice(["inward", "outward"])}]
    world["supply"] |= {"legs": legs, "supplied": test, "grades": [], "costs": {"truck": writer.table()}}
    slack, hexes = worlds.scenario_of(world).solve("blue").slack, [unit["hex"] for unit in world["units"]]
    for number, unit in enumerate(world["units"]):
        others = legs[1] | {"relay": f"unit.range > 1 and unit.id != '{unit['id']}'"}
        without = world | {"supply": world["supply"] | {"legs": [legs[0], others]}}
        if unit["side"] == "blue":
            same(slack[number], Dearer(without, "blue", hexes).slacks(test)[number])


@pytest.mark.parametrize(
    ("supplied", "start", "expected"),
    [
        ("throw", "draw", [1, nan, nan]),
        ("draw or throw", "draw or throw", [1, 1, 0]),
        ("throw", "draw or throw", [1, 1, 0]),
        ("last", "draw or throw", [1, 1, 0]),
    ],
)
def test_a_relay_owes_nothing_to_those_that_it_feeds(supplied, start, expected):
    legs = [
        custom.Leg("draw", limit=3),
        custom.Leg("throw", from_=start, relay="unit.range", limit="unit.range"),
        custom.Leg("last", limit=0),
    ]
    scenario = custom.Scenario(
        fs.Map.from_features(fs.Grid(1, 30, "odd-r")),
        fs.Units(["blue"] * 3, [2, 4, 13], range=[3 if "or" in start else 1, 9, 20]),
        rules=custom.Rules(legs, supplied=supplied),
        sides=["blue"],
        sources={"blue": "0000"},
    )
    same(scenario.solve("blue").slack, np.minimum(expected, 0) if supplied == "last" else expected)


def strip(supplied):
    """Hexes in a row from a source. Those at 2 and 3 hold relays, of which the further back has the longer range."""
    legs = [
        custom.Leg("draw", costs="tenths", limit="7/2"),
        custom.Leg("throw", relay="unit.range", limit="unit.range"),
        custom.Leg("walk", from_="source", limit=10),
        custom.Leg("line", from_="source"),
    ]
    return custom.Scenario(
        fs.Map.from_features(fs.Grid(1, 9, "odd-r")),
        fs.Units(["blue"] * 5, [0, 2, 3, 4, 7], range=[None, 3.25, 1, None, None]),
        rules=custom.Rules(legs, supplied=supplied, costs={"tenths": {"default": 1.1}}),
        sides=["blue"],
        sources={"blue": "0000"},
    )


@pytest.mark.parametrize(
    ("supplied", "expected"),
    [
        ("draw", [3.5, 1.3, 0.2, nan, nan]),
        ("draw or throw", [3.5, 1.3, 2.25, 1.25, nan]),
        ("draw and throw", [1.25, 1.3, 0.2, nan, nan]),
        ("draw or unit.range == 1", [3.5, 1.3, inf, nan, nan]),
        ("line", [inf] * 5),
        ("cost(line) <= 4", [4, 2, 1, 0, nan]),
        ("cost(line) < 4", [4, 2, 1, nan, nan]),
        ("not cost(line) > 4", [4, 2, 1, 0, nan]),
        ("cost(draw) <= 9", [3.5, 1.3, 0.2, nan, nan]),
        ("cost(line) <= 2 or 2 < cost(line) <= 4", [4, 2, 1, 0, nan]),
        ("cost(walk) + cost(line) <= 8", [4, 2, 1, 0, nan]),
        ("near(draw)", [3.5, 2.4, 1.3, 0.2, nan]),
        ("any(throw)", [3.25] * 5),
    ],
)
def test_custom_readings(supplied, expected):
    same(strip(supplied).solve("blue").slack, expected)


def test_the_column_in_each_format(cli, tmp_path):
    scenario = strip("draw or unit.range == 1 or cost(line) == 4")
    fs.save(scenario, path := tmp_path / "strip.toml")
    assert scenario.solve("blue").to_columns()["slack"] == [3.5, 1.3, inf, 0, None]
    table, sheet = (cli("solve", path, "--format", style).out.splitlines()[:6] for style in ("table", "csv"))
    assert [line.split()[-1] for line in table] == ["slack", "3.5", "1.3", "inf", "0", "-"]
    assert [line.split(",")[-1] for line in sheet] == ["slack", "3.5", "1.3", "Infinity", "0", ""]
    rows = json.loads(cli("solve", path, "--format", "json").out)["units"]
    assert [row["slack"] for row in rows] == [3.5, 1.3, "Infinity", 0, None]


@pytest.mark.parametrize("seed", range(6))
def test_east_front_shortfall_is_what_the_limits_must_gain(seed):
    weather, side = ["dry", "lingering-mud"][seed % 2], ["axis", "soviet"][seed % 3 == 0]
    rules = fs.eastfront.Rules(loc_limit=2, shortened_loc_limit=1)
    scenario = strategies.random_scenario((6, 11), seed, weather=weather).replace(rules=rules)
    hexes = strategies.random_position(np.random.default_rng(seed), scenario.map.grid, len(scenario.units))
    expected = np.where(scenario.units.side == side, inf, nan)
    for gain in range(30, -1, -1):
        longer = scenario.replace(rules=rules.replace(loc_limit=2 + gain, shortened_loc_limit=1 + gain))
        reached = best_locs(east_front.Reference(longer, side, hexes))
        expected[np.isin(hexes, list(reached)) & (scenario.units.side == side)] = gain
    same(scenario.solver(side).solve(hexes).shortfall, expected)


@pytest.mark.parametrize("seed", range(8))
def test_civil_war_shortfall_is_what_the_limit_must_gain(seed):
    scenario, side = theatres.random_scenario(seed, 6), theatres.SIDES[seed % 3 == 0]
    scenario = scenario.replace(rules=scenario.rules.replace(overland_anywhere=seed % 2 == 0, overland_limit=0))
    (hexes,) = theatres.scattered(scenario, np.random.default_rng(seed), 1)
    reference = civil_war.Reference(scenario.replace(rules=scenario.rules.replace(overland_limit=999)), side, hexes)
    costs, supply = reference._costs(rail=True), scenario.solver(side).solve(hexes)
    places = zip(reference.hexes, reference.supplied, strict=True)
    expected = [float(costs.get(hex, costs.get(reference.sea_of.get(hex)))) if ok else inf for hex, ok in places]
    same(supply.shortfall, np.where(scenario.units.side == side, expected, nan))


@pytest.mark.parametrize("seed", range(16))
def test_custom_shortfall_is_what_the_limits_must_gain(seed):
    """No leg starts from one whose limit grows, so the reference can simply be given longer limits."""
    world, rng = worlds.random_world(seed + 700), random.Random(seed)
    test = rng.choice(
        ["draw or throw", "draw and walk", "near(throw) or walk and not woods", "any(draw and hill) and walk"]
    )
    costs, limit = {"truck": worlds.Writer(rng).table()}, Fraction(rng.randrange(5), 2)

    def with_gain(gain):
        legs = [
            {"name": "base", "limit": 3},
            {"name": "draw", "from": "source", "limit": str(limit + gain), "costs": "truck"},
            {"name": "walk", "from": "base", "limit": str(gain), "blocked": "enemy"},
            {"name": "throw", "from": "base", "relay": "unit.range > 1", "limit": f"unit.range / 2 + {gain}"},
        ]
        return world | {"supply": world["supply"] | {"legs": legs, "supplied": test, "grades": [], "costs": costs}}

    def passes(gain, unit):
        reference = custom_rules.Reference(with_gain(gain), "blue", hexes)
        return reference.passes(test, reference.units[unit])

    hexes = [rng.randrange(-1, world["grid"].size) for _ in world["units"]]
    shortfall = worlds.scenario_of(with_gain(0)).solver("blue").solve(hexes).shortfall
    same(np.isnan(shortfall), [unit["side"] != "blue" for unit in world["units"]])
    for unit in np.flatnonzero(~np.isnan(shortfall))[:4].tolist():
        least = Fraction(min(shortfall[unit], 9999)).limit_denominator(1000)
        assert passes(least, unit) == (shortfall[unit] < inf)
        assert least == 0 or not passes(least - Fraction(1, 1000), unit)


@pytest.mark.parametrize(
    ("supplied", "expected"),
    [
        ("draw", [0, 0, 0, 0.9, 4.2]),
        ("draw or throw", [0, 0, 0, 0, 1.75]),
        ("line and unit.range", [inf, 0, 0, inf, inf]),
        ("cost(line) < 4", [0, 0, 0, 1, 4]),
        ("cost(line) == 3", [inf, inf, 0, 1, 4]),
        ("throw and not draw", [inf, inf, inf, 0, 1.75]),
        ("near(draw)", [0, 0, 0, 0, 3.1]),
    ],
)
def test_custom_readings_of_shortfall(supplied, expected):
    scenario = strip(supplied)
    same(scenario.solve("blue").shortfall, expected)
    same([*map(scenario.search().shortfall_of, range(5))], expected)
