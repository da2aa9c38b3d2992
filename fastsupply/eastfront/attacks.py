"""The best way to spend attack supply on the declared attacks."""

from collections import defaultdict
from dataclasses import dataclass

from fastsupply.checks import instance
from fastsupply.eastfront import pool
from fastsupply.eastfront.choices import Need, essential
from fastsupply.eastfront.counters import ratio
from fastsupply.eastfront.effects import AttackEffects, Attackers
from fastsupply.eastfront.reach import CounterReach
from fastsupply.eastfront.scenario import Scenario
from fastsupply.eastfront.spending import Claim, best_spending
from fastsupply.errors import ScenarioError
from fastsupply.milp.optimise import checked_time_limit

OVERWHELMING_ODDS = 9


@dataclass(frozen=True, kw_only=True)
class AttackResult:
    """How one attack fared. `spent` lists its counters, and `out_of_reach` its units that no counter reaches.

    If it is unsupplied although every unit is in reach, then either it `declined` supply or there were too few points.
    """

    id: str
    supplied: bool
    spent: tuple[str, ...]
    out_of_reach: tuple[str, ...]
    probably_needless: bool
    effects: AttackEffects
    declined: bool = False


@dataclass(frozen=True)
class Allocation:
    """The result of each attack, and the next `scenario`, in which the points are spent and the attacks are gone.

    `proven` is false if time ran out before the allocation was shown to be the best.
    """

    attacks: tuple[AttackResult, ...]
    scenario: Scenario
    proven: bool = True


def _needs(scenario: Scenario) -> dict[str, Need]:
    """For each attacking unit, the hexes of the counters that reach it."""
    units = scenario.units
    needs: dict[str, Need] = {}
    for side in dict.fromkeys(str(attack.side) for attack in scenario.attacks):
        hexes = {}
        for attack in (attack for attack in scenario.attacks if attack.side == side):
            for name in attack.units:
                hexes[name] = units.hex.item(units.index(name))
                if hexes[name] < 0:
                    raise ScenarioError(f"attack {attack.id!r}: {name!r} is off the map")
        sites = (counter.hex for counter in scenario.attack_supply if counter.side == side)
        reaching = CounterReach(scenario, side).sites_reaching(sites, hexes.values())
        needs |= {name: reaching[hex] for name, hex in hexes.items()}
    return needs


def _spend(scenario: Scenario, needs: dict[str, Need], seconds: float) -> tuple[dict[str, tuple[str, ...]], bool]:
    """The counters spent on each attack that could be supplied, and whether that is proven best."""

    # The two sides' counters may share a hex, so a site is numbered by both.
    def site(side: str | None, hex: int) -> int:
        return 2 * hex + (side == "soviet")

    # A counter's place in the scenario for each of its points, with the first on top.
    points: dict[int, list[int]] = defaultdict(list)
    for place, counter in reversed(list(enumerate(scenario.attack_supply))):
        points[site(counter.side, counter.hex)] += [place] * counter.points
    claims = {
        attack.id: Claim(
            attack.priority,
            essential(frozenset(site(attack.side, hex) for hex in needs[name]) for name in attack.units),
        )
        for attack in scenario.attacks
        if not attack.declines_supply and all(needs[name] for name in attack.units)
    }
    plan, proven = best_spending([*claims.values()], {site: len(held) for site, held in points.items()}, seconds)
    places = (sorted(points[site].pop() for site in sites) for sites in plan)
    counters = (tuple(scenario.attack_supply[place].id for place in each) for each in places)
    return dict(zip(claims, counters, strict=True)), proven


def allocate(scenario: Scenario, *, time_limit: float | None = None) -> Allocation:
    """Share out attack supply among the scenario's attacks.

    It supplies as many attacks of the highest priority as it can, then as many of the next, and so on. Among the ways
    that do so, it spends the fewest points. It looks for `time_limit` seconds, which is 10 by default.
    """
    instance("scenario", scenario, Scenario)
    seconds, needs, attackers = checked_time_limit(time_limit), _needs(scenario), Attackers(scenario.units)
    spent, proven = _spend(scenario, needs, seconds)
    results = tuple(
        AttackResult(
            id=attack.id,
            supplied=bool(spent.get(attack.id)),
            spent=spent.get(attack.id, ()),
            out_of_reach=tuple(name for name in attack.units if not needs[name]),
            probably_needless=attack.odds is not None and ratio(attack.odds) >= OVERWHELMING_ODDS,
            effects=attackers.effects([*map(scenario.units.index, attack.units)], bool(spent.get(attack.id))),
            declined=attack.declines_supply,
        )
        for attack in scenario.attacks
    )
    after = pool.spend(scenario, [counter for result in results for counter in result.spent])
    return Allocation(results, after.replace(attacks=()), proven)
