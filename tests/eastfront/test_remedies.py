"""A player who does just what a remedy's actions say finds the unit in supply."""

import numpy as np
import pytest

import fastsupply as fs
from tests.eastfront.line import line
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import random_scenario
from tests.geometry import neighbour_table


class Player:
    def __init__(self, scenario, unit):
        self.scenario, self.unit, self.side = scenario, unit, scenario.units.side[unit]
        self.index = scenario.map.grid.index

    def follow(self, action):
        """Returns the name of what was done."""
        hexes = [self.index(label) for label in action.hexes]
        by_hex = {"converted": self.convert if action.kind == "set-marker" else self.convert_back}
        by_hex |= {"rail_cuts": self.mend_rail, "captured": self.retake, "place": self.garrison, "move": self.move}
        by_hex |= {"axis_strongpoints": self.destroy, "soviet_strongpoints": self.destroy}
        by_hexside = {"breaches": self.breach, "blown_bridges": self.repair, "build": self.build}
        key = action.name or action.kind
        if key == "remove":
            self.remove(action.units)
            return key
        if key in by_hex:
            by_hex[key](*hexes)
            return by_hex[key].__name__
        for pair in zip(hexes[::2], hexes[1::2], strict=True):
            by_hexside[key](*pair)
        return by_hexside[key].__name__

    def is_supplied(self):
        return Reference(self.scenario, self.side).supplied[self.unit]

    def change(self, **changes):
        self.scenario = self.scenario.replace(**changes)

    def marked(self, mask, hexes, value):
        mask = mask.copy()
        mask.flat[list(hexes)] = value
        return mask

    def convert(self, *hexes):
        self.change(converted=self.marked(self.scenario.converted, hexes, True))

    def convert_back(self, *hexes):
        self.change(converted=self.marked(self.scenario.converted, hexes, False))

    def mend_rail(self, *hexes):
        self.change(rail_cuts=self.marked(self.scenario.rail_cuts, hexes, False))

    def retake(self, *hexes):
        self.change(captured=self.marked(self.scenario.captured, hexes, False))

    def remove(self, ids):
        assert all(self.scenario.units.side[self.scenario.units.index(name)] != self.side for name in ids)
        self.scenario = self.scenario.moved(dict.fromkeys(ids))

    def garrison(self, *hexes):
        old, count = self.scenario.units, len(hexes)
        flags = {name: [*getattr(old, name), *[True] * count] for name in ("combat", "zoc")}
        ids = [*old.id, *(f"new {len(old) + number}" for number in range(count))]
        self.change(units=fs.Units([*old.side, *[self.side] * count], [*old.hex, *hexes], id=ids, **flags))

    def destroy(self, *hexes):
        enemy, forts = "soviet" if self.side == "axis" else "axis", self.scenario.strongpoints
        self.change(strongpoints={**forts, enemy: self.marked(forts[enemy], hexes, False)})

    def breach(self, *pair):
        self.change(breaches=np.array([*self.scenario.breaches, pair]))

    def repair(self, *pair):
        self.change(blown_bridges=np.array([each for each in self.scenario.blown_bridges if set(each) != set(pair)]))

    def build(self, start, end):
        old = self.scenario.map
        hexsides = old.hexsides.copy()
        hexsides.reshape(-1, 6)[start, neighbour_table(old.grid)[start].index(end)] |= fs.Hexside.MINOR_ROAD.value
        self.change(map=fs.Map(old.grid, old.terrain, hexsides))

    def move(self, hex):
        self.change(units=self.scenario.units.replace(hex=self.marked(self.scenario.units.hex, [self.unit], hex)))


def follow_each_remedy(scenario, unit):
    """Returns the kinds of action taken."""
    supply = scenario.solve(scenario.units.side[unit])
    explanation, taken = supply.explain(unit), set()
    assert explanation.remedies or not supply.loc.any()
    for remedy in explanation.remedies:
        player = Player(scenario, unit)
        taken |= set(map(player.follow, remedy))
        assert player.is_supplied(), explanation
    return taken


def test_every_remedy_restores_supply():
    taken = set()
    for seed in range(100):
        rng = np.random.default_rng(seed)
        scenario = random_scenario([(9, 9), (3, 30), (14, 12), (40, 2)][seed % 4], seed)
        cut_off = ~(scenario.solve("axis").supplied | scenario.solve("soviet").supplied) & (scenario.units.hex >= 0)
        for unit in rng.permutation(np.flatnonzero(cut_off))[:3].tolist():
            taken |= follow_each_remedy(scenario, unit)
    kinds = "convert convert_back mend_rail retake remove garrison destroy breach repair build move"
    assert taken == set(kinds.split())


def test_the_spearhead_needs_seven_converted_hexes_and_no_fewer():
    scenario = fs.example("spearhead")
    unit = scenario.units.index("3 Pz")
    assert follow_each_remedy(scenario, unit) == {"move", "convert", "garrison", "remove"}
    rail, zone = scenario.solve("axis").explain(unit).remedies[1]
    assert rail.hexes == ("1612", "1711", "1812", "1911", "2011", "2111", "2211")
    player = Player(scenario, unit)
    player.convert(*map(player.index, rail.hexes[:-1]))
    player.follow(zone)
    assert not player.is_supplied()


@pytest.mark.parametrize("limit", [None, 30])
def test_a_long_remedy_leaves_nothing_out(limit):
    enemies = [(f"s{row}", row, {"zoc": False}) for row in range(2, 28, 2)]
    scenario = line(("a", 35), *enemies, hexsides=dict.fromkeys(range(35), fs.Hexside.RAIL))
    scenario = scenario.replace(rules=scenario.rules.replace(rail_limit=limit))
    assert follow_each_remedy(scenario, 0) == {"convert", "remove", "move"}
    assert len(scenario.solve("axis").explain("a").obstacles) == 14
