"""Digests over many answers. A change made for speed, or to the engine's shape, must leave them as they are.

After correcting an answer on purpose, `python -m tests.test_signature` writes signatures/digests.txt anew.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import whatif

SIGNATURE = "9b808d885a6394e9"
FOLDER = Path(__file__).parent / "signatures"
DIGESTS = FOLDER / "digests.txt"


def shuffled(scenario, worlds):
    """Positions from plain arithmetic, which no version of numpy's generators can change."""
    hexes = scenario.units.hex
    sides = (np.arange(worlds)[:, None] * 7 + np.arange(len(hexes)) ** 2) * 2654435761 // 1024 % 6
    return scenario.map.grid.neighbours(hexes.clip(0))[np.arange(len(hexes)), sides]


def test_signature():
    digest, here = hashlib.sha256(), Path(__file__).parent
    scenarios = [fs.load(path) for path in [*sorted((here / "cases").glob("*.toml")), here / "signature.npz"]]
    for scenario in [*scenarios, fs.example("spearhead")]:
        for side in scenario.sides:
            for weather in ("dry", "lingering-mud", "snow"):
                solver, positions = scenario.replace(weather=weather).solver(side), shuffled(scenario, 100)
                supply, search = solver.solve(scenario.units.hex), solver.search()
                answers = [supply.layers, supply.loc_length, solver.solve_many(positions), search.threats()]
                answers.append(search.evaluate(np.arange(len(scenario.units)), positions[0]))
                for answer in answers:
                    digest.update(answer.astype("<i8").tobytes())
    digest.update(whatif.run(fs.example("spearhead"), "axis", worlds=40_000).hex_probability.astype("<f8").tobytes())
    assert digest.hexdigest()[:16] == SIGNATURE


def saved(name, costs=None, **options):
    """A scenario of more than 64 hexes each way."""
    scenario = fs.load(FOLDER / f"{name}.npz")
    scenario = scenario.replace(rules=scenario.rules.replace(**options))
    return scenario.replace(tables=costs) if costs else scenario


def on_foot(**options):
    """The theatre with nobody on a roster or aboard."""
    scenario = saved("theatre", **options)
    return scenario.replace(units=scenario.units.replace(carrier=[None] * len(scenario.units)))


def on(*options):
    return dict.fromkeys(options, True)


FRONT_OPTIONS = on("frozen_rivers_open", "swamp_exit_needs_route", "routes_keep_full_loc", "strongpoints_bar_entry")
THEATRE_OPTIONS = on("overland_anywhere", "coast_needs_transport", "either_bank_cuts", "zoc_blocks")
THEATRE_LAKES = {"infantry_costs": {"clear": 1, "woods": "4/3", "river": "barred", "lake": 2}}
FRONTIER_LAKES = {"costs": {"infantry": {"open": "7/2", "lake": 5}, "cavalry": {"lake": "barred"}}}
CASES = {
    "east-front/spearhead": lambda: fs.example("spearhead"),
    "east-front/pocket": lambda: fs.example("pocket"),
    "east-front/front": lambda: saved("front"),
    "east-front/options": lambda: saved("front", rail_limit=30, loc_limit=9, **FRONT_OPTIONS).replace(
        weather="frost", frozen=True
    ),
    "civil-war/example": lambda: fs.example("civil-war"),
    "civil-war/on-foot": on_foot,
    **{f"civil-war/{option}": lambda option=option: on_foot(**on(option)) for option in THEATRE_OPTIONS},
    "civil-war/carried": lambda: saved("theatre"),
    "civil-war/options": lambda: saved("theatre", THEATRE_LAKES, overland_limit=5, **THEATRE_OPTIONS),
    "colonial/example": lambda: fs.example("colonial"),
    "colonial/frontier": lambda: saved("frontier"),
    "colonial/artillery-costs": lambda: saved("frontier", line_days=5, trains_pay_artillery_costs=True),
    "colonial/lakes": lambda: saved("frontier", FRONTIER_LAKES, line_days=2),
}


def strayed(scenario, worlds):
    """Positions in which some units step, some land anywhere, water included, and some leave the map."""
    hexes = scenario.units.hex
    dice = (np.arange(worlds)[:, None] * 7919 + np.arange(len(hexes)) ** 2 + 1) * 2654435761 // 1024
    anywhere = dice // 16 % scenario.map.grid.size
    stepped = np.where(hexes < 0, -1, shuffled(scenario, worlds))
    return np.select([dice % 16 == 0, dice % 16 < 3, dice % 16 < 8], [-1, anywhere, stepped], hexes)


def supplies(scenario, side):
    solver = scenario.solver(side)
    return [solver.solve(hexes) for hexes in (scenario.units.hex, *strayed(scenario, 3))]


def members(*names):
    return lambda scenario, side: [getattr(supply, name) for supply in supplies(scenario, side) for name in names]


def days(scenario, side):
    marches = [("infantry", None, 1), ("infantry", "flying-column", 2), ("cavalry", None, 1), ("artillery", None, 3)]
    return [
        supply.days(arm, formation=formation, stages=stages)
        for supply in supplies(scenario, side)
        for arm, formation, stages in marches
    ]


def evaluate(scenario, side):
    units, positions = np.arange(len(scenario.units)), strayed(scenario, 4)
    search = scenario.solver(side).search(hexes=positions[0], weights=units % 7 - 2)
    return [search.evaluate(units, hexes) for hexes in positions[1:]]


def pushes(scenario, side):
    search, answers = scenario.solver(side).search(), []
    for unit, hex in enumerate(strayed(scenario, 1)[0].tolist()):
        search.push(unit, hex)
        answers += [search.supplied, search.changed]
        if unit % 3 == 0:
            search.pop()
    return answers


def threats(scenario, side):
    search = scenario.solver(side).search()
    losses = search.threats()
    return [losses, *map(search.victims, np.flatnonzero(losses)[::10].tolist())]


def reliefs(scenario, side):
    """With enemies beside the side's paths of supply, so that there is something to relieve."""
    search, grid = scenario.solver(side).search(), scenario.map.grid
    trunk = np.flatnonzero(scenario.solve(side).layers[:2].any(axis=0))
    enemies = np.flatnonzero(scenario.units.side != side)[:10]
    for unit, hex in zip(enemies.tolist(), trunk[:: 1 + len(trunk) // 10], strict=False):
        search.push(unit, int(grid.neighbours(hex)[unit % 6]))
    gains = search.reliefs()
    return [gains, *map(search.relieved, np.flatnonzero(gains)[::3].tolist())]


def paths(scenario, side):
    explanations = [
        supply.explain(unit)
        for supply in supplies(scenario, side)[:2]
        for unit in np.flatnonzero(supply.supplied).tolist()
    ]
    # East Front's legs are a mapping, and the other games' are pairs.
    legs = [each.legs.items() if hasattr(each.legs, "items") else each.legs for each in explanations]
    return [" ".join([mode, *places]) for path in legs for mode, places in path]


def texts(chosen):
    def answers(scenario, side):
        supply = scenario.solve(side)
        units = np.flatnonzero(chosen(supply.supplied, scenario.units.side == side)).tolist()
        return [str(supply.explain(unit)) for unit in units[:: 1 + len(units) // 16]]

    return answers


def what_if(*kinds, worlds=100, sampled=False):
    """With no `kinds`, all the events. A hundred worlds are one batch, so that the size of batches does not matter."""

    def answers(scenario, side):
        events = [event for event in scenario.what_if.events if not kinds or event.kind in kinds]
        scenario = scenario.replace(what_if=scenario.what_if.replace(events=events))
        positions, watch = strayed(scenario, 64), np.flatnonzero(scenario.units.side == side)[:24:8].tolist()
        sampler = (lambda rng, count: positions[rng.bit_generator.random_raw(count) % 64]) if sampled else None
        outcome = whatif.run(scenario, side, worlds=worlds, seed=5, watch=watch, sampler=sampler)
        found = [getattr(outcome, name) for name in ("probability", "on_map", "cut_off", "hex_probability")]
        for unit in watch:
            influences = sorted(outcome.influences(unit), key=lambda each: each.event)
            found += [[(each.frequency, each.if_so, each.if_not) for each in influences]]
            found += [" ".join(each.event for each in influences)]
        return found

    return answers


COMMON = {
    "layers": members("layers"),
    "supplied": members("supplied"),
    "via": lambda scenario, side: [" ".join(map(str, supply.via)) for supply in supplies(scenario, side)],
    "solve_many": lambda scenario, side: [scenario.solver(side).solve_many(strayed(scenario, 300))],
    "layers_many": lambda scenario, side: [scenario.solver(side).layers_many(strayed(scenario, 10))],
    "push": pushes,
    "evaluate": evaluate,
    "threats": threats,
    "reliefs": reliefs,
    "paths": paths,
    "text-in-supply": texts(lambda supplied, own: supplied),
    "text-cut-off": texts(lambda supplied, own: own & ~supplied),
    "text-enemy": texts(lambda supplied, own: ~own),
    "what-if-units": what_if("eliminate", "move", "arrive"),
    "what-if-sources": what_if("lose-source"),
    "what-if-sampler": what_if(sampled=True),
}
ROUTES = {"what-if-rail": what_if("cut-rail"), "what-if-bridges": what_if("blow-bridge")}
ANSWERS = {
    "east-front": COMMON | ROUTES | {"loc_length": members("loc_length")},
    "civil-war": COMMON | ROUTES | {"overland": members("overland")},
    "colonial": COMMON | {"points": members("points"), "stages": members("stages"), "days": days},
}
# The size of a batch decides the random numbers, so these pin it.
BATCHES = {"east-front/spearhead": 40_000, "civil-war/example": 16_000, "colonial/example": 29_000}
CHECKS = {(case, kind): answers for case in CASES for kind, answers in ANSWERS[case.split("/")[0]].items()}
CHECKS |= {(case, "what-if-batches"): what_if(worlds=worlds) for case, worlds in BATCHES.items()}


@cache
def scenario_of(case):
    return CASES[case]()


def digest_of(case, kind):
    """Numbers count to nine places, whatever their dtype."""
    digest, scenario = hashlib.sha256(), scenario_of(case)
    for side in scenario.sides:
        for answer in CHECKS[case, kind](scenario, side):
            if isinstance(answer, str):
                digest.update(answer.encode() + b"\0")
            else:
                numbers = np.asarray(answer, float).round(9) + 0.0  # which makes -0.0 plain 0.0
                digest.update(str(numbers.shape).encode() + numbers.astype("<f8").tobytes())
    return digest.hexdigest()[:12]


@cache
def recorded():
    return {(case, kind): digest for case, kind, digest in map(str.split, DIGESTS.read_text().splitlines())}


@pytest.mark.parametrize(("case", "kind"), CHECKS)
def test_answers_are_unchanged(case, kind):
    assert digest_of(case, kind) == recorded()[case, kind]


def test_every_digest_is_checked():
    assert recorded().keys() == CHECKS.keys()


if __name__ == "__main__":
    DIGESTS.write_text("".join(f"{case:32}{kind:18}{digest_of(case, kind)}\n" for case, kind in CHECKS))
