"""How far attack-supply counters reach."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fastsupply.eastfront.counters import AttackSupply
from fastsupply.eastfront.legs import SideRules
from fastsupply.eastfront.scenario import Scenario
from fastsupply.engine.chain import Hexes
from fastsupply.engine.solver import Solver
from fastsupply.engine.supply import Supply
from fastsupply.errors import instance


class CounterReach:
    """LOCs traced outward from one side's counters. A counter in a closed hex gives nothing."""

    def __init__(self, scenario: Scenario, side: str, *, burnt: bool = False) -> None:
        rules = SideRules(scenario, side, loc_limit=scenario.rules.burnt_loc_limit if burnt else None)
        self._shape = rules.grid.shape
        self._supply = Solver(replace(rules.chain(), nets=()), Supply, scenario, side, 1).solve(scenario.units.hex)

    def layer(self, counters: Iterable[AttackSupply]) -> Hexes:
        starts = np.zeros(self._shape, bool)
        starts.flat[[counter.hex for counter in counters]] = True
        return self._supply._dense_reach_from(starts)

    def covers(self, counters: Iterable[AttackSupply], hexes: np.ndarray) -> np.ndarray:
        """Bool [counters, hexes]."""
        rows = [self.layer([counter]).take(hexes) for counter in counters]
        return np.array(rows, bool).reshape(len(rows), len(hexes))


def attack_reach(scenario: Scenario, side: str, *, burnt: bool = False) -> Hexes:
    """Bool [rows, columns]: within a LOC of any of the side's counters, or with `burnt`, their general supply."""
    instance("scenario", scenario, Scenario)
    side = scenario._side(side)
    return CounterReach(scenario, side, burnt=burnt).layer(each for each in scenario.attack_supply if each.side == side)
