"""Events that set and clear markers, held against exact probabilities; and trial units that copy another."""

import math
from itertools import product

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import whatif
from fastsupply.whatif import Event
from tests.custom.files import leg, scenario_file
from tests.custom.reference import Reference
from tests.custom.worlds import random_world, scenario_of

WORLDS = 40_000


def assert_close(found, exact):
    exact = np.clip(exact, 0, 1)
    assert (abs(found - exact) <= 5 * np.sqrt(exact * (1 - exact) / WORLDS) + 1e-9).all()


@pytest.mark.parametrize("seed", range(12))
def test_random_events_have_their_exact_probabilities(seed):
    world, rng = random_world(seed) | {"missing": set()}, np.random.default_rng(seed)
    for each in world["supply"]["legs"][:1]:
        each["steps"] = f"({each.get('steps', 'true')}) and not (mined or blown)"
        test = world["supply"].get("supplied", world["supply"]["legs"][-1]["name"])
        world["supply"]["supplied"] = f"({test}) and ({each['name']} or true)"  # so that some rule reads the markers
    scenario, grid = scenario_of(world), world["grid"]
    start = min(world["sources"]["blue"])
    around = [hex for hex in grid.neighbours(start).tolist() if hex >= 0]
    events, choices = [], []
    for kind, marker in rng.permutation(list(product(("set-marker", "clear-marker"), ("mined", "blown"))))[:3].tolist():
        hexes, rate = around[:2], 0.3 if not events else None
        places = [{hex} if marker == "mined" else {(start, hex), (hex, start)} for hex in hexes]
        given = {"hexes": np.array(hexes)} if marker == "mined" else {"hexsides": np.array([[start, h] for h in hexes])}
        events.append(Event(kind, marker=marker.upper(), chance=0.6, rate=rate, **given))
        outcomes = [(0.4, set())]
        for hits in product((False, True), repeat=len(places)) if rate else [[True] * len(places)]:
            chance = math.prod(rate if hit else 1 - rate for hit in hits) if rate else 1
            outcomes.append((0.6 * chance, set().union(*(p for p, hit in zip(places, hits, strict=True) if hit))))
        choices.append([(chance, kind, marker, hit) for chance, hit in outcomes])
    exact = np.zeros(len(scenario.units))
    for case in product(*choices):
        marks = world["markers"] | world["hexside_markers"]
        for _, kind, marker, hit in case:
            marks[marker] = marks[marker] | hit if kind == "set-marker" else marks[marker] - hit
        changed = world | {"markers": {"mined": marks["mined"]}, "hexside_markers": {"blown": marks["blown"]}}
        supplied = Reference(changed, "blue", scenario.units.hex.tolist()).supplied
        exact += math.prod(chance for chance, *_ in case) * np.array(supplied)
    outcome = whatif.run(scenario.replace(what_if=whatif.WhatIf(events=events)), "blue", worlds=WORLDS)
    assert_close(outcome.probability, exact)


def with_events(folder, *events):
    path = scenario_file(folder, leg('steps = "not (mined or blown)"'))
    path.write_text(path.read_text() + "".join(f"\n[[what_if.events]]\n{event}\n" for event in events))
    return path


REPAIR = 'kind = "clear-marker"\nmarker = "blown"\nrate = 0.5'
MINES = 'kind = "set-marker"\nmarker = "mined"\nrate = 0.1'
SWEEP = 'kind = "clear-marker"\nmarker = "mined"\nhexes = "0102..0104"'
RAIDS = 'kind = "set-marker"\nmarker = "blown"\nrate = 0.1'


@pytest.mark.parametrize(
    ("events", "exact"),
    [
        ([REPAIR], [0.5, 0.5]),
        ([REPAIR, MINES], [0.5 * 0.9**3, 0.5 * 0.9**6]),
        ([REPAIR, MINES, SWEEP], [0.5, 0.5 * 0.9**3]),
        ([REPAIR, SWEEP, MINES], [0.5 * 0.9**3, 0.5 * 0.9**6]),
        ([RAIDS, REPAIR], [0.5 * 0.9**2, 0.5 * 0.9**5]),
    ],
)
def test_events_in_a_file(events, exact, tmp_path):
    scenario = fs.load(with_events(tmp_path, *events))
    outcome = whatif.run(scenario, "blue", worlds=WORLDS, watch=["HQ"])
    assert_close(outcome.probability[:2], exact)
    assert outcome.influences("HQ")[0].event == "blown cleared: 0102/0103"
    for name in ("saved.toml", "saved.npz"):
        fs.save(scenario, tmp_path / name)
        assert fs.load(tmp_path / name) == scenario


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('marker = "mind"\nrate = 1', "mind.*mined"),
        ('marker = "woods"\nrate = 1', "woods"),
        ("rate = 1", "needs 'marker'"),
        ('marker = "mined"', "either 'hexes' or 'hexsides'"),
        ('marker = "mined"\nhexes = "0101"\nhexsides = "0101/0102"', "either 'hexes' or 'hexsides'"),
        ('marker = "mined"\nhexsides = "0101/0102"', "takes 'hexes'"),
        ('marker = "blown"\nhexes = "0101"', "takes 'hexsides'"),
        ('marker = "blown"\nhexsides = "0101>0102"', "0101>0102"),
        ('marker = "mined"\nrate = 1', "nowhere on the map to clear mined"),
    ],
)
def test_mistakes(keys, message, tmp_path):
    with pytest.raises(fs.ScenarioError, match=f"what_if.events #1.*{message}"):
        whatif.run(fs.load(with_events(tmp_path, f'kind = "clear-marker"\n{keys}')), "blue", worlds=1)


@pytest.mark.parametrize("example", ["spearhead", "civil-war", "colonial"])
def test_other_games_refuse_them(example):
    scenario = fs.example(example).replace(what_if=whatif.WhatIf(events=[Event("set-marker", marker="x", rate=1)]))
    with pytest.raises(fs.ScenarioError, match="set-marker"):
        whatif.run(scenario, scenario.sides[0], worlds=1)


@pytest.mark.parametrize("seed", range(20))
def test_a_trial_unit_may_copy_another(seed):
    world = random_world(seed)
    scenario, size = scenario_of(world), world["grid"].size
    search, position = scenario.solver("blue").search(), scenario.units.hex.tolist()
    free = sorted(set(range(size)) - set(position) - world["missing"])
    for model in world["units"][:3]:
        if model["id"] == "u1":  # some rules ask for it by name
            continue
        more = scenario_of(world | {"units": [*world["units"], model | {"id": "copy"}]}).solver("blue")
        counts = more.solve_many([[*position, hex] for hex in free])[:, :-1].sum(axis=1)
        gains = search.reliefs(like=model["id"]) if model["side"] == "blue" else -search.threats(like=model["id"])
        assert gains.take(np.array(free, int)).tolist() == (counts - search.count).tolist()
