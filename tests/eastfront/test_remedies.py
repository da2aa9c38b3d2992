"""A player who does just what `explain` prints finds the unit in supply."""

import re

import numpy as np
import pytest

import fastsupply as fs
from tests.eastfront.line import line
from tests.eastfront.reference import Reference
from tests.eastfront.strategies import random_scenario
from tests.geometry import neighbour_table

HEX = r"\d+(?:\.\d+)?"
HEXES, HEXSIDE = rf"({HEX}(?:, {HEX})*)", rf"({HEX})/({HEX})"


class Player:
    def __init__(self, scenario, unit):
        self.scenario, self.unit, self.side = scenario, unit, scenario.units.side[unit]
        self.index = scenario.map.grid.index

    def follow(self, advice):
        actions = {
            rf"rail (?:at |in \d+ hexes \(){HEXES}\)? is not converted; convert it": self.convert,
            rf"rail (?:at |in \d+ hexes \(){HEXES}\)? is converted; convert it back": self.convert_back,
            rf"rail cut at {HEXES}; repair it": self.mend_rail,
            rf".* at {HEXES} by .*; clear the hex": self.clear,
            rf".* at {HEXES} by the zone of control of .*; a combat unit (?:there|in each) cancels it": self.garrison,
            rf".* enemy strongpoint at ({HEX}); destroy it": self.destroy,
            rf"fortified line at {HEXSIDE} bars the \w+; breach it": self.breach,
            rf".* blown bridge at {HEXSIDE}; repair it": self.repair,
            rf".* repair the bridge at {HEXSIDE}": self.repair,
            rf".* build a (?:bridge|causeway|road) at {HEXSIDE}": self.build,
            rf".*; move it to ({HEX})": self.move,
        }
        ((action, match),) = [(act, found) for words, act in actions.items() if (found := re.fullmatch(words, advice))]
        action(*[self.index(label) for group in match.groups() for label in group.split(", ")])
        return action.__name__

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

    def clear(self, *hexes):
        units = self.scenario.units
        self.change(
            units=units.replace(hex=np.where(np.isin(units.hex, hexes) & (units.side != self.side), -1, units.hex))
        )

    def garrison(self, *hexes):
        old, count = self.scenario.units, len(hexes)
        flags = {name: [*getattr(old, name), *[True] * count] for name in ("combat", "zoc")}
        ids = [*old.id, *(f"new {len(old) + number}" for number in range(count))]
        self.change(units=fs.Units([*old.side, *[self.side] * count], [*old.hex, *hexes], id=ids, **flags))

    def destroy(self, hex):
        enemy, forts = "soviet" if self.side == "axis" else "axis", self.scenario.strongpoints
        self.change(strongpoints={**forts, enemy: self.marked(forts[enemy], [hex], False)})

    def breach(self, *pair):
        self.change(breaches=np.array([*self.scenario.breaches, pair]))

    def repair(self, *pair):
        self.change(blown_bridges=np.array([each for each in self.scenario.blown_bridges if set(each) != set(pair)]))

    def build(self, start, end):
        old = self.scenario.map
        hexsides = old.hexsides.copy()
        hexsides.reshape(-1, 6)[start, neighbour_table(old.grid)[start].index(end)] |= fs.Hexside.MINOR_ROAD.value
        self.change(map=fs.Map(old.grid, old.terrain, hexsides))
        self.repair(start, end)

    def move(self, hex):
        self.change(units=self.scenario.units.replace(hex=self.marked(self.scenario.units.hex, [self.unit], hex)))


def follow_each_remedy(scenario, unit):
    """Returns the kinds of action taken."""
    supply = scenario.solve(scenario.units.side[unit])
    explanation, taken = supply.explain(unit), set()
    for label in explanation.too_far[-1].split("in supply at ")[1].split(" or ") if explanation.too_far else ():
        player = Player(scenario, unit)
        player.move(player.index(label))
        assert player.is_supplied(), explanation
    if explanation.obstacles and re.fullmatch(r"[^;]*(water|no source)[^;]*", explanation.obstacles[0]):
        assert not supply.loc.any() or "no source" in explanation.obstacles[0]
    elif explanation.obstacles:
        player = Player(scenario, unit)
        taken = set(map(player.follow, explanation.obstacles))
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
    kinds = "convert convert_back mend_rail clear garrison destroy breach repair build move"
    assert taken == set(kinds.split())


def test_the_spearhead_needs_seven_converted_hexes_and_no_fewer():
    scenario = fs.example("spearhead")
    unit = scenario.units.index("3 Pz")
    assert follow_each_remedy(scenario, unit) == {"convert", "garrison"}
    rail, zone = scenario.solve("axis").explain(unit).obstacles
    assert rail == "rail in 7 hexes (1612, 1711, 1812, 1911, 2011, 2111, 2211) is not converted; convert it"
    player = Player(scenario, unit)
    player.follow(rail.replace(", 2211", ""))
    player.follow(zone)
    assert not player.is_supplied()


@pytest.mark.parametrize("limit", [None, 30])
def test_a_long_remedy_leaves_nothing_out(limit):
    enemies = [(f"s{row}", row, {"zoc": False}) for row in range(2, 28, 2)]
    scenario = line(("a", 35), *enemies, hexsides=dict.fromkeys(range(35), fs.Hexside.RAIL))
    scenario = scenario.replace(rules=scenario.rules.replace(rail_limit=limit))
    assert follow_each_remedy(scenario, 0) == {"convert", "clear"}
    assert len(scenario.solve("axis").explain("a").obstacles) == 14
