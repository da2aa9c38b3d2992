"""How far attack-supply counters reach."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.checks import flag, instance
from fastsupply.eastfront.legs import SideRules
from fastsupply.eastfront.scenario import Scenario
from fastsupply.engine.chain import Hexes, Sides
from fastsupply.engine.solver import Solver
from fastsupply.engine.supply import Supply


def _backwards(grid: Grid, steps: Sides) -> Sides:
    """The same steps, each taken the other way."""
    turned = np.zeros(grid.shape, np.uint8)
    for side in range(6):
        turned |= grid.facing((steps >> (side + 3) % 6 & 1).astype(bool)) & np.uint8(1 << side)
    return turned


class CounterReach:
    """LOCs between one side's counters and the hexes round them. A counter in a closed hex gives nothing."""

    def __init__(self, scenario: Scenario, side: str, *, burnt: bool = False) -> None:
        rules = SideRules(scenario, side, loc_limit=scenario.rules.burnt_loc_limit if burnt else None)
        self._grid, self._limit = rules.grid, rules.loc_limit
        chain = replace(rules.chain(), nets=())
        if scenario.rules.attacks_trace_to_counter and not burnt:
            legs = tuple(replace(leg, steps=_backwards(self._grid, leg.steps)) for leg in chain.dense)
            chain = replace(chain, dense=legs)
        self._supply = Solver(chain, Supply, scenario, side, 1).solve(scenario.units.hex)

    def is_open(self, hex: int) -> bool:
        return self._supply._open().item(hex)

    def layer(self, sites: Iterable[int]) -> Hexes:
        """What counters in these hexes reach."""
        starts = np.zeros(self._grid.shape, bool)
        starts.flat[list(sites)] = True
        return self._supply._dense_reach_from(starts)

    def sites_reaching(self, sites: Iterable[int], hexes: Iterable[int]) -> dict[int, frozenset[int]]:
        """For each of `hexes`, those of `sites` from which a counter reaches it."""
        # Sites a whole number of periods apart reach no hex in common, so one trace serves them all.
        period, columns = 2 * self._limit + 1, self._grid.columns
        batches = defaultdict(list)
        for site in set(sites):
            batches[site // columns % period, site % columns % period].append(site)
        reaching: dict[int, list[int]] = {hex: [] for hex in hexes}
        wanted = np.array(list(reaching), np.int64)
        for phase, batch in batches.items() if reaching else ():
            reached = wanted[self.layer(batch).take(wanted)]
            row, column = (
                at + (offset - at + self._limit) % period - self._limit
                for at, offset in zip(np.divmod(reached, columns), phase, strict=True)
            )
            for hex, site in zip(reached.tolist(), (row * columns + column).tolist(), strict=True):
                reaching[hex].append(site)
        return {hex: frozenset(found) for hex, found in reaching.items()}


def attack_reach(scenario: Scenario, side: str, *, burnt: bool = False) -> Hexes:
    """Bool [rows, columns]: within a LOC of any of the side's counters, or with `burnt`, their general supply."""
    instance("scenario", scenario, Scenario)
    side = scenario.side_named(side)
    reach = CounterReach(scenario, side, burnt=flag("burnt", burnt))
    return reach.layer(counter.hex for counter in scenario.attack_supply if counter.side == side)
