"""Sampled probabilities against exact enumeration, each world solved by the slow reference."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import binomtest

import fastsupply as fs
from fastsupply import eastfront, whatif
from fastsupply.whatif import Event, WhatIf
from fastsupply.whatif.outcome import wilson
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import SMALL_SHAPES, scenarios, sides
from tests.geometry import neighbour_table

WORLDS = 60_000


def corridor():
    """Rail down column 1 from a source, road on from its end, a bridged river, and a second source in the east."""
    grid = fs.Grid(30, 3, "odd-q")
    terrain, hexsides = np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int)
    terrain[16, 0] = fs.Terrain.WATER
    hexsides[:12, 1, 3] = fs.Hexside.RAIL
    hexsides[12:22, 1, 3] = fs.Hexside.MAIN_ROAD
    hexsides[14, :, 3] |= fs.Hexside.MAJOR_RIVER
    hexsides[14, 1, [2, 4]] |= fs.Hexside.MAJOR_RIVER
    places = {"a": "0209", "b": "0014", "c": "0218", "d": "0129", "late": None, "x": "0020", "y": None}
    units = fs.Units(
        ["axis"] * 5 + ["soviet"] * 2, [grid.index(at) if at else -1 for at in places.values()], id=list(places)
    )
    return eastfront.Scenario(
        fs.Map(grid, terrain, hexsides), units, sources={"axis": "0100 0204"}, converted="0100..0112"
    )


BASE = corridor()
AT = BASE.map.grid.index


def put(unit, label):
    def change(scenario):
        hexes = scenario.units.hex.copy()
        hexes[scenario.units.index(unit)] = AT(label) if label else -1
        return scenario.replace(units=scenario.units.replace(hex=hexes))

    return change


def marked(name, label, value=True):
    def change(scenario):
        mask = (scenario.sources["axis"] if name == "sources" else getattr(scenario, name)).copy()
        mask.flat[AT(label)] = value
        return scenario.replace(**{name: {"axis": mask} if name == "sources" else mask})

    return change


def maybe(chance, *changes):
    return [(chance, changes), (1 - chance, ())]


def blow(scenario):
    return scenario.replace(blown_bridges="0114/0115")


def near(label):
    """The hex and its neighbours on land."""
    hexes = [hex for hex in (AT(label), *neighbour_table(BASE.map.grid)[AT(label)]) if hex not in (None, AT("0016"))]
    return [BASE.map.grid.label(hex) for hex in hexes]


# The events, and the same again as independent lists of (chance, changes), applied in order.
CASES = {
    "eliminate": (
        [Event("eliminate", unit="x", chance=0.25), Event("eliminate", unit="a", chance=0.1)],
        [maybe(0.25, put("x", None)), maybe(0.1, put("a", None))],
    ),
    "weighted move": (
        [Event("move", unit="x", to={"0103": 1, "0113": 2, "0025": 0, "0229": 5}, chance=0.8)],
        [[(0.1, [put("x", "0103")]), (0.2, [put("x", "0113")]), (0.5, [put("x", "0229")]), (0.2, [])]],
    ),
    "move within": (
        [Event("move", unit="d", within=1), Event("eliminate", unit="x")],
        [[(1 / len(near("0129")), [put("d", at), put("x", None)]) for at in near("0129")]],
    ),
    "arrive": (
        [Event("arrive", unit="y", within=1, near="0115"), Event("arrive", unit="late", to="0120 0229", chance=0.5)],
        [
            [(1 / len(near("0115")), [put("y", at)]) for at in near("0115")],
            [(0.25, [put("late", "0120")]), (0.25, [put("late", "0229")]), (0.5, [])],
        ],
    ),
    "elimination beats a move, and a later move an earlier one": (
        [
            Event("eliminate", unit="x", chance=0.3),
            Event("move", unit="x", to="0103", chance=0.5),
            Event("move", unit="x", to="0113", chance=0.4),
        ],
        [maybe(0.5, put("x", "0103")), maybe(0.4, put("x", "0113")), maybe(0.3, put("x", None))],
    ),
    "named rail cuts": (
        [Event("cut-rail", hexes="0100 0110", chance=0.3), Event("cut-rail", hexes="0110", chance=0.5)],
        [maybe(0.3, marked("rail_cuts", "0100"), marked("rail_cuts", "0110")), maybe(0.5, marked("rail_cuts", "0110"))],
    ),
    "a rate of rail cuts": (
        [Event("cut-rail", hexes="0008..0211", rate=0.2)],
        [maybe(0.2, marked("rail_cuts", f"01{row:02}")) for row in range(8, 12)],
    ),
    "bridge": ([Event("blow-bridge", hexsides="0114/0115", chance=0.35)], [maybe(0.35, blow)]),
    "every bridge at a rate": ([Event("blow-bridge", rate=0.5, chance=0.5)], [maybe(0.25, blow)]),
    "sources": (
        [Event("lose-source", hexes="0100 0204", rate=0.4)],
        [maybe(0.4, marked("sources", at, False)) for at in ("0100", "0204")],
    ),
    "alternatives, one of them two events together": (
        [
            Event("blow-bridge", hexsides="0114/0115", chance=0.2, one_of="raid"),
            Event("eliminate", unit="x", together="swap"),
            Event("lose-source", hexes="0100", chance=0.3, one_of="raid"),
            Event("arrive", unit="y", to="0106", chance=0.5, one_of="raid", together="swap"),
        ],
        [[(0.2, [blow]), (0.3, [marked("sources", "0100", False)]), (0.5, [put("x", None), put("y", "0106")])]],
    ),
}


def enumerated(factors, weathers):
    units, on_map, hexes, cut_off = np.zeros(7), np.zeros(7), np.zeros(90), np.zeros(6)
    for weather, *outcomes in product(weathers, *factors):
        scenario, chance = BASE.replace(weather=weather), weathers[weather]
        for share, changes in outcomes:
            chance *= share
            for change in changes:
                scenario = change(scenario)
        reference, present = Reference(scenario, "axis"), (scenario.units.hex >= 0) & (scenario.units.side == "axis")
        units += chance * np.array(reference.supplied)
        on_map += chance * present
        hexes[list(reference.loc)] += chance
        cut_off[present.sum() - sum(reference.supplied)] += chance
    return units, on_map, hexes.reshape(30, 3), cut_off


def assert_agrees(sampled, exact):
    deviation = np.sqrt((exact * (1 - exact)).clip(0) / WORLDS)
    assert np.all(abs(sampled - exact) <= 4.5 * deviation + 1e-9)


@pytest.mark.parametrize(
    "weathers", [{"dry": 1}, {"dry": 0.5, "mud": 0.3, "snow": 0.2, "frost": 0}], ids=["dry", "mixed"]
)
@pytest.mark.parametrize("case", CASES)
def test_sampling_agrees_with_enumeration(case, weathers):
    events, factors = CASES[case]
    outcome = whatif.run(BASE.replace(what_if=WhatIf(weather=weathers, events=events)), "axis", worlds=WORLDS, seed=1)
    exact = enumerated(factors, weathers)
    assert np.any((exact[2] > 0.01) & (exact[2] < 0.99)) or case == "move within"
    for sampled, wanted in zip(
        (outcome.probability, outcome.on_map, outcome.hex_probability, outcome.cut_off), exact, strict=True
    ):
        assert_agrees(sampled, wanted)


@settings(max_examples=120)
@given(scenarios(SMALL_SHAPES), sides)
def test_certain_hazards_equal_the_same_markers(scenario, side):
    rng, hexsides = np.random.default_rng(0), scenario.map.hexsides.reshape(-1, 6)
    hexes, ways = np.nonzero((hexsides & 7 != 0) & (rng.random(hexsides.shape) < 0.1))
    bridges = np.stack([hexes, scenario.map.grid.neighbours(hexes)[np.arange(len(hexes)), ways]], axis=1)
    shape = scenario.map.grid.shape
    cuts = (hexsides & fs.Hexside.RAIL.value).any(axis=1).reshape(shape) & (rng.random(shape) < 0.1)
    lost = scenario.sources[side] & (rng.random(shape) < 0.3)
    events = [Event("blow-bridge", hexsides=bridges)] * bool(len(bridges))
    events += [Event("cut-rail", hexes=cuts)] * bool(cuts.any()) + [Event("lose-source", hexes=lost)] * bool(lost.any())
    outcome = whatif.run(scenario.replace(what_if=WhatIf(events=events)), side, worlds=70)
    damaged = scenario.replace(
        blown_bridges=np.vstack([scenario.blown_bridges, bridges]),
        rail_cuts=scenario.rail_cuts | cuts,
        sources={side: scenario.sources[side] & ~lost},
        captured=scenario.captured | lost,
    )
    reference = Reference(damaged, side)
    assert outcome.hex_probability.ravel().tolist() == [hex in reference.loc for hex in range(scenario.map.grid.size)]
    assert outcome.probability.tolist() == reference.supplied


def test_a_users_sampler_gives_the_positions_that_events_act_on():
    def sampler(rng, count):
        positions = np.tile(BASE.units.hex, (count, 1))
        positions[rng.random(count) < 0.4, 6] = AT("0113")
        positions[rng.random(count) < 0.5, 1] = -1
        return positions

    scenario = BASE.replace(what_if=WhatIf(events=[Event("eliminate", unit="y", chance=0.5)]))
    outcome = whatif.run(scenario, "axis", worlds=WORLDS, sampler=sampler)
    exact = enumerated([maybe(0.2, put("y", "0113")), maybe(0.5, put("b", None))], {"dry": 1})
    for sampled, wanted in zip(
        (outcome.probability, outcome.on_map, outcome.hex_probability, outcome.cut_off), exact, strict=True
    ):
        assert_agrees(sampled, wanted)


def test_influences_rank_what_matters_to_a_unit():
    events = [
        Event("eliminate", unit="a", chance=0.5),
        Event("blow-bridge", hexsides="0114/0115", chance=0.4),
        Event("arrive", unit="y", to={"0114": 1, "0029": 9}),
    ]
    outcome = whatif.run(BASE.replace(what_if=WhatIf(events=events)), "axis", worlds=WORLDS, watch=["c"])
    first, *others = outcome.influences("c")
    assert (first.event, first.if_so) == ("bridge blown at 0114/0115", 0)
    assert (first.frequency, first.if_not) == pytest.approx((0.4, 0.9), abs=0.01)
    assert {influence.event for influence in others[:2]} == {"y arrives: 0114", "y arrives: 0029"}
    assert (others[2].event, others[2].strength) == ("a is eliminated", pytest.approx(0, abs=0.005))
    with pytest.raises(fs.ScenarioError, match="watch"):
        outcome.influences("b")


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (3, 10), (10, 10), (517, 1000)])
def test_the_interval_is_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson(np.array(successes), trials) == pytest.approx(tuple(expected))
