"""Several turns, against exact enumeration of every history, each position solved by the slow reference."""

import json
import tracemalloc
from collections import defaultdict
from functools import cache
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import eastfront, whatif
from fastsupply.render.chart import plot
from fastsupply.whatif import Event, WhatIf
from tests.eastfront.reference import Reference
from tests.geometry import neighbour_table
from tests.whatif.test_probabilities import AT, WORLDS, assert_agrees, corridor

BASE = corridor().replace(converted="0100..0109")
BASE = BASE.replace(
    units=BASE.units.replace(marker=[None, "out-of-supply", "emergency", None, "emergency", None, None])
)
IDS, NEIGHBOURS = list(BASE.units.id), neighbour_table(BASE.map.grid)


# A state is a set of facts: (unit, hex), (unit, "gone"), (unit, "came"), or (marker, label).
START = frozenset(zip(IDS, BASE.units.hex.tolist(), strict=True))


def hex_of(state, unit):
    return next(hex for name, hex in state if name == unit and isinstance(hex, int))


def put(state, unit, hex):
    return state if (unit, "gone") in state else state - {(unit, hex_of(state, unit))} | {(unit, hex)}


def maybe(chance, change, turns=range(99)):
    return lambda state, turn: [(chance, change(state)), (1 - chance, state)] if turn in turns else [(1, state)]


def kill(unit):
    return lambda state: put(state, unit, -1) | {(unit, "gone")}


def arrive(unit, label):
    return lambda state: state if (unit, "came") in state else put(state, unit, AT(label)) | {(unit, "came")}


def wander(unit):
    def step(state, _):
        if (hex := hex_of(state, unit)) < 0:
            return [(1, state)]
        hexes = [each for each in (hex, *NEIGHBOURS[hex]) if each not in (None, AT("0016"))]
        return [(1 / len(hexes), put(state, unit, int(each))) for each in hexes]

    return step


def add(*facts):
    return lambda state: state | set(facts)


def drop(*facts):
    return lambda state: state - set(facts)


@cache
def solved(state, weather):
    def places(marker):
        return " ".join(label for name, label in state if name == marker)

    scenario = BASE.replace(
        units=BASE.units.replace(hex=[hex_of(state, unit) for unit in IDS]),
        weather=weather,
        rail_cuts=places("cut") or (),
        blown_bridges=places("blown") or (),
        converted="0100..0109 " + places("converted"),
    )
    reference, hexes = Reference(scenario, "axis"), np.zeros(90)
    hexes[list(reference.loc)] = 1
    return np.array(reference.supplied), (scenario.units.hex >= 0) & (scenario.units.side == "axis"), hexes


def enumerated(steps, first, following, turns):
    histories = {(START, None, (0,) * 7, (0, 2, 1, 0, 1, 0, 0)): 1.0}
    for turn in range(1, turns + 1):
        after, sums = defaultdict(float), defaultdict(float)
        for (state, before, spells, markers), chance in histories.items():
            branches = [(chance, state)]
            for step in steps:
                branches = [(one * other, new) for one, old in branches for other, new in step(old, turn) if other]
            for (share, new), (weather, odds) in product(branches, following.get(before, first).items()):
                supplied, present, _ = solved(new, weather)
                longer = np.where(present & ~supplied, np.add(spells, 1), 0)
                worse = np.where(present, np.where(supplied, 0, np.minimum(np.add(markers, 1), 2)), markers)
                after[new, weather, tuple(longer), tuple(worse)] += share * odds
        for (state, weather, spells, markers), chance in (histories := after).items():
            supplied, present, hexes = solved(state, weather)
            facts = {"probability": supplied, "on_map": present, "hex_probability": hexes.reshape(30, 3)}
            facts["cut_off"] = np.arange(6) == (present & ~supplied).sum()
            facts |= {length: np.array(spells) >= length for length in range(1, turn + 1)}
            facts |= {name: present & np.equal(markers, n) for n, name in ((1, "emergency"), (2, "out-of-supply"))}
            for name, fact in facts.items():
                sums[name] = sums[name] + chance * fact
        yield sums


CUT, BRIDGE = ("cut", "0105"), ("blown", "0114/0115")
CASES = {
    "the eliminated stay gone": (
        [Event("eliminate", unit="x", chance=0.3), Event("move", unit="x", to="0113", chance=0.5)],
        [maybe(0.5, lambda state: put(state, "x", AT("0113"))), maybe(0.3, kill("x"))],
    ),
    "a unit arrives once, then moves from where it is": (
        [Event("move", unit="late", within=1), Event("arrive", unit="late", to="0116", chance=0.6)],
        [wander("late"), maybe(0.6, arrive("late", "0116"))],
    ),
    "rail is cut, repaired and converted": (
        [
            Event("cut-rail", hexes="0105", chance=0.4),
            Event("repair-rail", hexes="0105", rate=0.3, turns=[2, 3]),
            Event("convert-rail", hexes="0110..0112", chance=0.5),
        ],
        [
            maybe(0.4, add(CUT)),
            maybe(0.3, drop(CUT), [2, 3]),
            maybe(0.5, add(("converted", "0110..0112"))),
        ],
    ),
    "alternatives in their own turns": (
        [
            Event("convert-rail", hexes="0110..0112"),
            Event("blow-bridge", hexsides="0114/0115", chance=0.7, one_of="raid", turns=2),
            Event("cut-rail", hexes="0105", chance=0.6, one_of="raid", together="both"),
            Event("eliminate", unit="a", together="both", turns=[1, 3]),
        ],
        [
            maybe(1, add(("converted", "0110..0112"))),
            maybe(0.7, add(BRIDGE), [2]),
            maybe(0.6, lambda state: kill("a")(state) | {CUT}, [1, 3]),
        ],
    ),
    "a marker is cleared wherever it was as the turn began": (
        [
            Event("convert-rail", hexes="0110..0112"),
            Event("set-marker", marker="blown_bridges", hexsides="0114/0115", chance=0.5),
            Event("clear-marker", marker="blown_bridges", rate=0.6),
        ],
        [
            maybe(1, add(("converted", "0110..0112"))),
            lambda state, turn: (maybe(0.6, drop(BRIDGE)) if BRIDGE in state else maybe(0.5, add(BRIDGE)))(state, turn),
        ],
    ),
}
TABLE = {"dry": {"dry": 0.6, "mud": 0.4}, "mud": {"snow": 0.7, "dry": 0.3}}
WEATHERS = {
    "afresh": ({"weather": {"dry": 3, "mud": 1}}, {"dry": 0.75, "mud": 0.25}, {}),
    "table": ({"transitions": TABLE}, TABLE["dry"], TABLE | {"snow": {"snow": 1}}),
    "both": ({"weather": {"mud": 1}, "transitions": TABLE}, {"mud": 1}, TABLE | {"snow": {"snow": 1}}),
}


def with_events(scenario, *events, **weather):
    return scenario.replace(what_if=WhatIf(events=events, **weather))


def numbers(outcome):
    spells = {length: outcome.cut_off_for(length) for length in range(1, len(outcome.turns) + 1)}
    plain = {name: getattr(outcome, name) for name in ("probability", "on_map", "hex_probability", "cut_off")}
    return plain | spells | dict(outcome.markers)


@pytest.mark.parametrize(("case", "weather"), list(zip(CASES, [*WEATHERS, "afresh", "table"], strict=True)))
def test_each_turn_agrees_with_enumeration(case, weather):
    (events, steps), (keys, first, following) = CASES[case], WEATHERS[weather]
    scenario = with_events(BASE, *events, **keys)
    outcome, exact = whatif.run(scenario, "axis", worlds=WORLDS, turns=3), list(enumerated(steps, first, following, 3))
    pairs = list(zip(outcome.turns, exact, strict=True))
    if not events[-1].is_anywhere:  # in one turn it would have nothing to clear
        single = with_events(scenario, *events[events[0].is_wander :], **keys)
        pairs.append((whatif.run(single, "axis", worlds=WORLDS), exact[0]))
    assert not np.allclose(exact[0]["hex_probability"], exact[2]["hex_probability"])
    for turn, wanted in pairs:
        assert numbers(turn).keys() == wanted.keys()
        for name, sampled in numbers(turn).items():
            assert_agrees(sampled, wanted[name])


@pytest.mark.parametrize(
    ("layout", "first"), [("odd-q", "0000"), ("odd-q", "0101"), ("even-r", "0000"), ("odd-r", "0000")]
)
def test_a_walk_keeps_to_the_land_of_any_layout(layout, first):
    grid = fs.Grid(6, 7, layout, first=first)
    land = np.random.default_rng(1).random(grid.size) < 0.8
    land[8] = False  # it starts at sea
    hexmap = fs.Map(grid, np.where(land, 0, fs.Terrain.WATER).reshape(grid.shape), np.zeros((6, 7, 6), int))
    units = fs.Units(["soviet"], [8], id=["x"], zoc=[False])
    rules = eastfront.Rules(loc_limit=0)
    scenario = eastfront.Scenario(hexmap, units, sources={"axis": land.reshape(grid.shape)}, rules=rules)
    outcome = whatif.run(with_events(scenario, Event("move", unit="x", within=2)), "axis", worlds=WORLDS, turns=3)
    step = np.eye(grid.size)
    for hex, around in enumerate(neighbour_table(grid)):
        step[hex, [each for each in around if each is not None]] = 1
    reaches, where = (step @ step > 0) & land, np.arange(grid.size) == 8
    for turn in outcome.turns:
        where = where @ (reaches / reaches.sum(axis=1, keepdims=True))
        assert_agrees(turn.hex_probability.ravel(), land - where)


@pytest.mark.parametrize("example", ["spearhead", "civil-war", "colonial", "road-then-points"])
def test_certain_events_give_each_games_own_solves(example):
    scenario, rng = fs.example(example), np.random.default_rng(2)
    side, there = scenario.sides[0], ~scenario.map.missing
    events, expected, now, positions = [], [], scenario, scenario.units.hex.copy()
    for turn, (name, mask) in enumerate([each for each in scenario.marker_masks().items() if each[1].ndim == 2] * 2, 1):
        hit, value = (rng.random(mask.shape) < 0.15) & there, turn % 3 != 0
        unit, hex = (
            scenario.units.id[turn % len(scenario.units)],
            int(rng.choice(scenario.units.hex[scenario.units.hex >= 0])),
        )
        events += [Event("set-marker" if value else "clear-marker", marker=name, hexes=hit, turns=turn)]
        events += [Event("move", unit=unit, to=scenario.map.grid.label(hex), turns=turn)]
        masks = {name: np.where(hit, value, now.marker_masks()[name])}
        if value and name in scenario.rival_markers:
            masks[scenario.rival_markers[name]] = now.marker_masks()[scenario.rival_markers[name]] & ~hit
        now, positions[scenario.units.index(unit)] = now.with_markers(masks), hex
        expected.append(now.solver(side).solve(positions).supplied.tolist())
    outcome = whatif.run(with_events(scenario, *events), side, worlds=3, turns=len(expected))
    assert [turn.probability.tolist() for turn in outcome.turns] == expected


def test_a_carried_unit_moves_from_where_its_carrier_is():
    scenario = fs.example("civil-war")
    units, grid = scenario.units, scenario.map.grid
    leader = list(units.get("kind")).index("army-hq")
    carrier, side, rider, name = units.id[leader], units.side[leader], len(units), "rider"
    scenario = scenario.added([side], [None], id=[name], carrier=[carrier])
    for hex in np.flatnonzero(scenario.map.terrain.ravel() & fs.Terrain.WATER.value == 0)[::97].tolist():
        events = [Event("move", unit=carrier, to=grid.label(hex), turns=1), Event("move", unit=name, within=0, turns=2)]
        outcome = whatif.run(
            with_events(scenario, *events, Event("eliminate", unit=carrier, turns=3)), side, worlds=2, turns=3
        )
        assert outcome.on_map[rider] == 1
        positions = scenario.units.hex.copy()
        positions[[rider, units.index(carrier)]] = hex, -1
        assert outcome.probability.tolist() == scenario.solver(side).solve(positions).supplied.tolist()


def test_a_samplers_positions_last():
    def sampler(rng, count):
        return np.where(rng.random((count, 1)) < 0.4, -1, BASE.units.hex)

    scenario = with_events(BASE, Event("move", unit="d", within=0, turns=2), weather={"dry": 1, "mud": 1})
    first, second = whatif.run(scenario, "axis", worlds=5000, turns=2, sampler=sampler).turns
    assert first.on_map.tolist() == second.on_map.tolist()
    assert second.cut_off_for(2)[3] == second.on_map[3] == pytest.approx(0.6, abs=0.03)


def test_influences_count_what_has_happened_so_far():
    events = [Event("convert-rail", hexes="0110..0112"), Event("arrive", unit="y", to="0114 0029", chance=0.5)]
    outcome = whatif.run(with_events(BASE, *events), "axis", worlds=WORLDS, turns=2, watch="c")
    found = {each.event: each for each in outcome.influences("c")}
    assert (found["y arrives"].frequency, found["y arrives"].if_so) == pytest.approx((0.75, 0.5), abs=0.01)
    assert (found["y arrives: 0114"].frequency, found["y arrives: 0114"].if_so) == pytest.approx((0.375, 0), abs=0.01)


def test_one_seed_gives_one_result_and_memory_does_not_grow():
    scenario = with_events(BASE, *CASES["the eliminated stay gone"][0], Event("cut-rail", rate=0.1), transitions=TABLE)
    runs = [
        whatif.run(scenario, "axis", worlds=70_001, turns=5, **options)
        for options in ({}, {"threads": 3, "watch": "a"}, {"seed": 1})
    ]
    one, same, other = ([[each.tolist() for each in numbers(turn).values()] for turn in run.turns] for run in runs)
    assert one == same != other
    peaks = []
    for worlds in (55_000, 130_000):
        tracemalloc.start()
        whatif.run(scenario, "axis", worlds=worlds, turns=5)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 2**18


def test_an_interrupt_keeps_every_turn_of_the_worlds_done():
    def interrupt(_):
        raise KeyboardInterrupt

    outcome = whatif.run(BASE, "axis", worlds=10**9, turns=100, progress=interrupt)
    assert {(turn.stopped, turn.worlds) for turn in outcome.turns} == {("interrupt", outcome.worlds)}
    assert outcome.cut_off_for(100).tolist() == outcome.markers["out-of-supply"].tolist()
    assert outcome.cut_off_for(100)[3] == 1


@pytest.mark.parametrize("suffix", [".toml", ".npz"])
def test_the_new_keys_load_back_equal(tmp_path, suffix):
    scenario = with_events(BASE, *CASES["rail is cut, repaired and converted"][0], transitions={"MUD": {"Snow": 0.25}})
    fs.save(scenario, tmp_path / f"a{suffix}")
    assert fs.load(tmp_path / f"a{suffix}") == scenario
    assert scenario.what_if.transitions == {"mud": {"snow": 0.25}}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: with_events(BASE, transitions={"dry": {"hail": 1}}), "transitions.*hail"),
        (lambda: with_events(BASE, transitions={"fog": {"dry": 1}}), "transitions.*fog"),
        (lambda: with_events(BASE, transitions={"dry": {"dry": 1}, "DRY": {"mud": 1}}), "DRY is given twice"),
        (lambda: WhatIf(transitions={"dry": {"mud": 0}}), "after dry.*all zero"),
        (lambda: WhatIf(transitions={"dry": 1}), "after dry"),
        (lambda: with_events(fs.example("colonial"), transitions=TABLE), "no weather"),
        (lambda: Event("cut-rail", rate=1, turns=0), "a turn must be from 1 to 100"),
        (lambda: Event("cut-rail", rate=1, turns=[]), "turns is empty"),
        (lambda: Event("cut-rail", rate=1, turns="2"), "turns must be a list"),
        (lambda: WhatIf(events=[Event("cut-rail", rate=1, together="a", turns=n) for n in (1, 2)]), "differ in turns"),
        (lambda: WhatIf(events=[Event("cut-rail", rate=1, one_of="a", turns=n) for n in (2, None)]), "in turn 2"),
        (lambda: whatif.run(BASE, "axis", turns=101), "turns must be from 1 to 100"),
        (lambda: whatif.run(BASE, "axis", worlds=1, turns=2).cut_off_for(3), "from 1 to 2"),
        (lambda: whatif.run(with_events(BASE, Event("move", unit="y", within=1)), "axis", turns=2), "needs 'near'"),
        (lambda: whatif.run(with_events(fs.example("civil-war"), Event("convert-rail", rate=1)), "union"), "nothing"),
    ],
)
def test_bad_input_is_refused_by_name(fault, words):
    with pytest.raises(fs.ScenarioError, match=words):
        fault()


def test_the_command_prints_and_plots_each_turn(tmp_path, cli):
    name = "<a> & b"
    scenario = BASE.replace(units=BASE.units.replace(id=[name, *IDS[1:]]), title="</svg>")
    scenario = with_events(scenario, Event("eliminate", unit=name, turns=3))
    fs.save(scenario, tmp_path / "a.toml")
    command = [
        "what-if",
        str(tmp_path / "a.toml"),
        "--side",
        "axis",
        "--worlds",
        "9",
        "--turns",
        "3",
        "--format",
        "json",
    ]
    printed = json.loads(cli(*command, "--unit", name, "--plot", str(tmp_path / "a.svg")).out)
    assert [(row["turn"], row["probability"]) for row in printed["units"] if row["id"] == name] == [
        (1, 1),
        (2, 1),
        (3, 0),
    ]
    assert [row["emergency"] for row in printed["markers"] if row["id"] == "d"] == [1, 0, 0]
    printed = json.loads(cli(*command, "--show", "cut-off-for").out)
    assert {"id": "d", "turns": 3, "probability": 1} in printed["cut_off_for"]
    picture = ElementTree.parse(tmp_path / "a.svg")
    assert name in [text.text for text in picture.findall(".//{*}text")]
    supply, *markers = picture.findall(".//{*}polyline")
    heights = [float(point.split(",")[1]) for point in supply.get("points").split()]
    assert len(markers) == 2
    assert heights[0] == heights[1] < heights[2]
    outcome = whatif.run(scenario, "axis", worlds=1)
    for path, units, words in (("b.png", None, "svg"), ("b.svg", "x", "soviet"), ("no/b.svg", None, "No such")):
        with pytest.raises(fs.ScenarioError, match=words):
            plot(outcome, tmp_path / path, units=units)
