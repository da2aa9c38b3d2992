"""Small scenarios on one column of hexes, 0100 to 0139, with a source for each side at its two ends."""

import numpy as np

import fastsupply as fs
from fastsupply import eastfront


def line(*units, terrain=None, hexsides=None, counters=(), **arguments):
    """A unit is (id, row) or (id, row, properties). Ids that start with "s" are Soviet."""
    grid = fs.Grid(40, 1, "odd-q", first="0100")
    kinds, sides = np.zeros(grid.shape, int), np.zeros((*grid.shape, 6), int)
    for row, kind in (terrain or {}).items():
        kinds[row] = kind
    for row, kind in (hexsides or {}).items():
        sides[row, 0, 3] = kind
    given = [unit[2] if len(unit) > 2 else {} for unit in units]
    defaults = {"combat": True, "zoc": True}
    columns = {key: [each.get(key, defaults.get(key)) for each in given] for key in set().union(*given)}
    ids = [unit[0] for unit in units]
    return eastfront.Scenario(
        fs.Map(grid, kinds, sides),
        fs.Units([side_of(name) for name in ids], [unit[1] for unit in units], id=ids, **columns),
        attack_supply=[eastfront.AttackSupply(name, side_of(name), row, points) for name, row, points in counters],
        **{"sources": {"axis": "0100", "soviet": "0139"}} | arguments,
    )


def side_of(name):
    return "soviet" if name.startswith("s") else "axis"


def held(scenario):
    return {counter.id: (counter.hex, counter.points) for counter in scenario.attack_supply}
