"""One digest over many answers. A change made for speed must leave it as it is."""

import hashlib
from pathlib import Path

import numpy as np

import fastsupply as fs
from fastsupply import whatif

SIGNATURE = "9b808d885a6394e9"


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
