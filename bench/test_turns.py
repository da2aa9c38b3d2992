"""East Front bookkeeping on the campaign map."""

import numpy as np
import pytest

from bench.workloads import SEED, SIZES
from fastsupply import eastfront

TABLE = "East Front turns"


def supplied_front(spread):
    """50 attacks by neighbours among the `spread` units nearest to one point, with 40 counters."""
    scenario, rng = eastfront.generate(*SIZES["campaign"], seed=SEED), np.random.default_rng(SEED)
    grid, units = scenario.map.grid, scenario.units
    own = np.flatnonzero(units.side == "axis")
    free = own[np.argsort(grid.distance(units.hex[own], grid.size // 2 + grid.columns // 2))[:spread]]
    attacks = []
    for number in range(50):
        free = free[np.argsort(grid.distance(units.hex[free], units.hex[rng.choice(free)]))]
        attacks.append(eastfront.Attack(str(number), [units.id[unit] for unit in free[:3]], int(rng.integers(1, 4))))
        free = free[3:]
    hexes = [int(units.hex[units.index(attack.units[0])]) for attack in attacks[:40]]
    counters = [eastfront.AttackSupply(str(n), "axis", hex, int(rng.integers(1, 3))) for n, hex in enumerate(hexes)]
    pools = {"axis": eastfront.Pool(counters=50, allotment=4)}
    return scenario.replace(attacks=attacks, attack_supply=counters, pools=pools)


def test_phase(report):
    scenario = supplied_front(1000)
    row = "a supply phase, with rescue by 40 counters"
    report.time(TABLE, row, "campaign", lambda: eastfront.supply_phase(scenario, "axis", rescue=True), against=None)


@pytest.mark.parametrize(("spread", "words"), [(1000, "along the front"), (150, "packed together")])
def test_allocation(report, spread, words):
    scenario = supplied_front(spread)
    assert sum(result.supplied for result in eastfront.allocate(scenario).attacks) > 20
    row = f"50 attacks and 40 counters, {words}"
    report.time(TABLE, row, "campaign", lambda: eastfront.allocate(scenario), against=None)
