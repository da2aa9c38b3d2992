"""How far attack-supply counters reach."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.masks import Hexes
from fastsupply.checks import flag, instance
from fastsupply.eastfront.scenario import Scenario


class CounterReach:
    """LOCs between one side's counters and the hexes round them. A counter in a closed hex gives nothing."""

    def __init__(self, scenario: Scenario, side: str, *, burnt: bool = False) -> None:
        self._supply, self._grid = scenario.solve(side), scenario.map.grid
        program, inward = self._supply.program, scenario.rules.attacks_trace_to_counter and not burnt
        self._limit = scenario.rules.burnt_loc_limit if burnt else program.rules.loc_limit
        self._locs = [
            (program.builder.way(steps.reversed() if inward else steps, open=program.open), limit)
            for steps, limit in program.rules.locs(self._limit)
        ]

    def is_open(self, hex: int) -> bool:
        return self._supply.hexes_in(self._supply.program.open).item(hex)

    def layer(self, sites: Iterable[int]) -> Hexes:
        """The hexes that counters at these sites would reach."""
        starts = hex_mask(self._grid, np.fromiter(sites, np.int64))
        return np.any([self._supply.trace(way, starts, limit).within() for way, limit in self._locs], axis=0)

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
    """The hexes within a LOC of any of the side's counters, as bool [rows, columns].

    With `burnt`, it gives the hexes that they would reach if they were burnt as general supply.
    """
    instance("scenario", scenario, Scenario)
    side = scenario.side_named(side)
    reach = CounterReach(scenario, side, burnt=flag("burnt", burnt))
    return reach.layer(counter.hex for counter in scenario.attack_supply if counter.side == side)
